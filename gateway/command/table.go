package command

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/gateway/sysview"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// claim locks the name of a relation that is to be created, and returns what has that name now, if anything.
func (s *Scope) claim(ctx context.Context, relation *pg.RangeVar) (key catalog.Key, existing *catalog.Object, err error) {
	key = bind.WrittenName(relation)
	if err := s.checkDatabase(key); err != nil {
		return key, nil, err
	}
	switch schemas := s.searchPath(); {
	case relation.Relpersistence == "t" || key.Schema == "pg_temp":
		return key, nil, sqlerr.Unsupported("a temporary table or view").At(relation.Location)
	case key.Schema == sysview.Schema:
		return key, nil, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to create \"%s\"", written(key))
	case key.Schema != "":
	case len(schemas) == 0:
		return key, nil, sqlerr.New(sqlerr.InvalidSchemaName, "no schema has been selected to create in").At(relation.Location)
	default:
		key.Schema = schemas[0]
	}
	key.Database = s.Env.Database
	if err := s.lock(ctx, key.Parent(), lock.AccessShare); err != nil {
		return key, nil, err
	}
	if s.Txn.Catalog().Get(key.Parent()) == nil {
		return key, nil, sqlerr.From(undefinedSchema(key.Schema)).At(relation.Location)
	}
	// A name that is taken needs no exclusive lock, which would wait for its readers.
	if existing = s.Txn.Catalog().Get(key); existing == nil {
		err = s.lock(ctx, key, lock.AccessExclusive)
	}
	return key, s.Txn.Catalog().Get(key), err
}

func undefinedSchema(name string) error {
	return sqlerr.New(sqlerr.InvalidSchemaName, "schema \"%s\" does not exist", name)
}

func duplicateColumn(name string) error {
	return sqlerr.New(sqlerr.DuplicateColumn, "column \"%s\" specified more than once", name)
}

// alreadyExists reports a name that is taken: as a notice if that was foreseen, and otherwise as an error.
func (s *Scope) alreadyExists(code sqlerr.Code, kind, name string, foreseen bool) error {
	if !foreseen {
		return sqlerr.New(code, "%s \"%s\" already exists", kind, name)
	}
	s.Notify("NOTICE", sqlerr.New(code, "%s \"%s\" already exists, skipping", kind, name))
	return nil
}

func (s *Scope) createTable(ctx context.Context, stmt *pg.CreateStmt) error {
	switch {
	case stmt.Partspec != nil || stmt.Partbound != nil:
		return sqlerr.Unsupported("partitioning")
	case len(stmt.InhRelations) > 0 || stmt.OfTypename != nil:
		return sqlerr.Unsupported("INHERITS or OF")
	}
	if err := checkStorage(stmt.AccessMethod, stmt.Options, stmt.Tablespacename, stmt.Oncommit); err != nil {
		return err
	}
	key, existing, err := s.claim(ctx, stmt.Relation)
	if err != nil {
		return err
	} else if existing != nil {
		return s.alreadyExists(sqlerr.DuplicateTable, "relation", key.Name, stmt.IfNotExists)
	}
	var columns []catalog.Column
	for _, element := range stmt.TableElts {
		if constraint := element.GetConstraint(); constraint != nil {
			return unsupportedConstraint(constraint)
		} else if element.GetColumnDef() == nil {
			return sqlerr.Unsupported("CREATE TABLE with LIKE")
		}
		col, err := s.defineColumn(ctx, element.GetColumnDef())
		if err != nil {
			return err
		}
		columns = append(columns, col)
	}
	_, err = s.addTable(key, columns)
	return err
}

// storageOptions are accepted because they say how rows are stored, which changes no result.
var storageOptions = strings.Fields("appendonly appendoptimized orientation compresstype compresslevel blocksize checksum fillfactor autovacuum_enabled")

func checkStorage(method string, given []*pg.Node, tablespace string, onCommit pg.OnCommitAction) error {
	switch {
	case !slices.Contains([]string{"", "heap", "ao_row", "ao_column", "pax"}, method):
		return sqlerr.New(sqlerr.UndefinedObject, "access method \"%s\" does not exist", method)
	case tablespace != "" && tablespace != "pg_default":
		return sqlerr.Unsupported("TABLESPACE")
	case onCommit != pg.OnCommitAction_ONCOMMIT_NOOP:
		return sqlerr.Unsupported("ON COMMIT")
	}
	for _, o := range options(given) {
		if !slices.Contains(storageOptions, o.Name) {
			return sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized parameter \"%s\"", o.Name)
		}
	}
	return nil
}

func unsupportedConstraint(c *pg.Constraint) error {
	kind := strings.TrimPrefix(c.Contype.String(), "CONSTR_")
	if kind == "PRIMARY" || kind == "FOREIGN" {
		kind += " KEY"
	}
	return sqlerr.Unsupported("%s", strings.ReplaceAll(kind, "_", " ")).At(c.Location)
}

func (s *Scope) defineColumn(ctx context.Context, def *pg.ColumnDef) (col catalog.Column, err error) {
	col.Name = def.Colname
	if col.Type, err = bind.Type(def.TypeName); err != nil {
		return col, err
	}
	if def.CollClause != nil {
		return col, sqlerr.Unsupported("COLLATE on a column").At(def.CollClause.Location)
	}
	for i, node := range def.Constraints {
		switch c := node.GetConstraint(); c.Contype {
		case pg.ConstrType_CONSTR_NULL:
		case pg.ConstrType_CONSTR_NOTNULL:
			col.NotNull = true
		case pg.ConstrType_CONSTR_DEFAULT:
			if err := bind.CheckDefault(s.binding(ctx), c.RawExpr, col); err != nil {
				return col, err
			}
			if col.Default, err = s.DefaultQuery(def, i); err != nil {
				return col, err
			}
		default:
			return col, unsupportedConstraint(c)
		}
	}
	return col, nil
}

func checkColumns(columns []catalog.Column) error {
	if len(columns) > catalog.MaxColumns {
		return sqlerr.New(sqlerr.TooManyColumns, "tables can have at most %d columns", catalog.MaxColumns)
	}
	seen := map[string]bool{}
	for _, col := range columns {
		if seen[col.Name] {
			return duplicateColumn(col.Name)
		}
		seen[col.Name] = true
	}
	return nil
}

func (s *Scope) addTable(key catalog.Key, columns []catalog.Column) (*catalog.Table, error) {
	if err := checkColumns(columns); err != nil {
		return nil, err
	}
	table := &catalog.Table{Name: key.Name, Columns: columns}
	for i, col := range columns {
		if columns[i].ID = uint32(i + 1); col.Name == bind.SegmentColumnName {
			return nil, sqlerr.New(sqlerr.DuplicateColumn, "column name \"%s\" conflicts with a system column name", col.Name)
		} else if col.Type.OID == types.UnknownOID {
			return nil, sqlerr.New(sqlerr.InvalidTableDefinition, "column \"%s\" has pseudo-type unknown", col.Name)
		}
	}
	if err := s.distribute(table); err != nil || s.planOnly {
		return table, err
	}
	id, err := s.Txn.NewID()
	if err != nil {
		return nil, err
	}
	table.Generation = catalog.Generation(id)
	s.Txn.Change(catalog.Change{Key: key, Object: &catalog.Object{Key: key, ID: id, Table: table}})
	return table, nil
}

func (s *Scope) distribute(table *catalog.Table) error {
	d, clause := &table.Distribution, s.Distribution
	d.Segments, d.HashVersion = s.cluster().Segments, vector.HashVersion
	switch {
	case clause == nil && (len(table.Columns) == 0 || s.Settings.Enabled("gp_create_table_random_default_distribution")):
		d.Policy = catalog.Random
	case clause == nil:
		d.Key = []int{0}
		s.Notify("NOTICE", sqlerr.New(sqlerr.SuccessfulCompletion,
			"Table doesn't have 'DISTRIBUTED BY' clause -- Using column named '%s' as the data distribution key for this table.", table.Columns[0].Name).
			WithHint("The key decides which segment holds each row. Choose one with many distinct values."))
	case clause.Kind == parse.Randomly:
		d.Policy = catalog.Random
	case clause.Kind == parse.Replicated:
		d.Policy = catalog.Replicated
	default:
		for i, name := range clause.Columns {
			if d.Key = append(d.Key, table.ColumnIndex(name)); d.Key[i] < 0 {
				return sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" named in DISTRIBUTED BY clause does not exist", name).At(clause.Locations[i])
			}
		}
	}
	return nil
}

// namedColumns returns a query's columns, the first of them renamed.
func namedColumns(q *logical.Query, names []*pg.Node) ([]catalog.Column, error) {
	if len(names) > len(q.Output) {
		return nil, sqlerr.New(sqlerr.SyntaxError, "too many column names were specified")
	}
	var columns []catalog.Column
	for _, col := range columnsOf(q) {
		columns = append(columns, catalog.Column{Name: col.Name, Type: col.Type})
	}
	for i, name := range bind.Strings(names) {
		columns[i].Name = name
	}
	return columns, nil
}

// createTableAs creates a table, and returns the query that fills it, if any.
func (s *Scope) createTableAs(ctx context.Context, into *pg.IntoClause, query *pg.Node, ifNotExists bool) (*logical.Query, error) {
	if err := firstError(s.checkWritable("CREATE TABLE AS"), checkStorage(into.AccessMethod, into.Options, into.TableSpaceName, into.OnCommit)); err != nil {
		return nil, err
	}
	key, existing, err := s.claim(ctx, into.Rel)
	if err != nil {
		return nil, err
	} else if existing != nil {
		return nil, s.alreadyExists(sqlerr.DuplicateTable, "relation", key.Name, ifNotExists)
	}
	q, err := s.bindPlain(ctx, query)
	if err != nil {
		return nil, err
	}
	columns, err := namedColumns(q, into.ColNames)
	if err != nil {
		return nil, err
	}
	table, err := s.addTable(key, columns)
	if err != nil || into.SkipData {
		return nil, err
	}
	q.Store(table)
	return q, nil
}

func (s *Scope) truncate(ctx context.Context, stmt *pg.TruncateStmt) error {
	for _, relation := range stmt.Relations {
		old, err := s.table(ctx, bind.WrittenName(relation.GetRangeVar()), lock.AccessExclusive)
		if err != nil {
			return err
		}
		id, err := s.Txn.NewID()
		if err != nil {
			return err
		}
		emptied := *old.Table
		emptied.Generation = catalog.Generation(id)
		s.Txn.Change(catalog.Change{Key: old.Key, Object: &catalog.Object{Key: old.Key, ID: old.ID, Table: &emptied}})
	}
	return nil
}
