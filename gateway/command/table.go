package command

import (
	"cmp"
	"context"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// newTable is what CREATE TABLE has read from its list. The table is first created with bare
// columns, and then given the rest as ALTER TABLE would.
type newTable struct {
	key         catalog.Key
	table       *catalog.Table
	columns     []newColumn
	constraints []*pg.Constraint
	// indexes are those that LIKE copies, and liked the first table that it names.
	indexes []catalog.Index
	liked   *catalog.Distribution
}

func (s *Scope) createTable(ctx context.Context, stmt *pg.CreateStmt) error {
	into := &pg.IntoClause{Rel: stmt.Relation, AccessMethod: stmt.AccessMethod, Options: stmt.Options, TableSpaceName: stmt.Tablespacename, OnCommit: stmt.Oncommit}
	if stmt.Partbound != nil {
		return s.createPartitionOf(ctx, stmt, into)
	} else if len(stmt.InhRelations) > 0 || stmt.OfTypename != nil {
		return sqlerr.Unsupported("INHERITS or OF")
	}
	n, err := s.startTable(ctx, into, stmt.IfNotExists)
	if n == nil {
		return err
	}
	for _, element := range stmt.TableElts {
		switch e := element.Node.(type) {
		case *pg.Node_Constraint:
			n.constraints = append(n.constraints, e.Constraint)
		case *pg.Node_TableLikeClause:
			err = s.like(ctx, n, e.TableLikeClause)
		default:
			err = s.readColumn(ctx, n, element.GetColumnDef())
		}
		if err != nil {
			return err
		}
	}
	if err := s.addTable(n); err != nil {
		return err
	} else if err := s.partitionNew(ctx, n.key, stmt.Partspec); err != nil {
		return err
	}
	return s.completeTable(ctx, n)
}

// completeTable gives a table that is in the catalog its defaults, its constraints and the partitions that it lists.
func (s *Scope) completeTable(ctx context.Context, n *newTable) error {
	for _, col := range n.columns {
		if err := s.defineValue(ctx, n.key, col); err != nil {
			return err
		}
	}
	if err := s.addConstraints(ctx, n, trusted); err != nil {
		return err
	}
	return s.createClassic(ctx, n.key)
}

var onCommitActions = map[pg.OnCommitAction]catalog.OnCommit{
	pg.OnCommitAction_ONCOMMIT_DELETE_ROWS: catalog.DeleteRows, pg.OnCommitAction_ONCOMMIT_DROP: catalog.DropTable,
}

// startTable claims a table's name and reads its options. It returns nil if there is nothing to create.
func (s *Scope) startTable(ctx context.Context, into *pg.IntoClause, ifNotExists bool) (*newTable, error) {
	key, existing, err := s.claim(ctx, into.Rel)
	switch {
	case err != nil:
		return nil, err
	case existing != nil:
		return nil, s.alreadyExists(sqlerr.DuplicateTable, "relation", key.Name, ifNotExists)
	case into.OnCommit != pg.OnCommitAction_ONCOMMIT_NOOP && !key.Temporary():
		return nil, sqlerr.New(sqlerr.InvalidTableDefinition, "ON COMMIT can only be used on temporary tables")
	}
	table := &catalog.Table{Name: key.Name, OnCommit: onCommitActions[into.OnCommit]}
	s.Local.actsOnCommit = s.Local.actsOnCommit || table.OnCommit != catalog.PreserveRows
	given, err := readStorageOptions(into.Options)
	if err = cmp.Or(err, s.newStorage(table, into.AccessMethod, given), s.distributeBy(given), checkTablespace(into.TableSpaceName)); err != nil {
		return nil, err
	}
	return &newTable{key: key, table: table}, nil
}

func checkTablespace(name string) error {
	if name != "" && name != "pg_default" {
		return sqlerr.Unsupported("TABLESPACE")
	}
	return nil
}

func duplicateColumn(name string) error {
	return sqlerr.New(sqlerr.DuplicateColumn, "column \"%s\" specified more than once", name)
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

// checkTableColumns is checkColumns for a table, which has a hidden column too.
func checkTableColumns(columns []catalog.Column) error {
	for _, col := range columns {
		if col.Name == bind.SegmentColumnName {
			return sqlerr.New(sqlerr.DuplicateColumn, "column name \"%s\" conflicts with a system column name", col.Name)
		} else if err := checkStorable(col.Name, col.Type); err != nil {
			return err
		}
	}
	return checkColumns(columns)
}

func checkStorable(column string, t types.Type) error {
	switch {
	case t.IsArray():
		return checkStorable(column, t.Element())
	case t.IsReference():
		return sqlerr.Unsupported("a column of type %s", t)
	case t.OID == types.UnknownOID || t.OID == types.RecordOID || t == types.Void:
		return sqlerr.New(sqlerr.InvalidTableDefinition, "column \"%s\" has pseudo-type %s", column, t)
	}
	return nil
}

// addTable distributes a table, and puts it in the catalog.
func (s *Scope) addTable(n *newTable) error {
	if err := firstError(checkTableColumns(n.table.Columns), setEncodings(n.table, s.Encodings)); err != nil {
		return err
	}
	keys, err := n.uniqueKeys()
	if err != nil {
		return err
	}
	if n.liked != nil && s.Distribution == nil {
		n.table.Distribution = *n.liked
		s.notice("table doesn't have 'DISTRIBUTED BY' clause, defaulting to distribution columns from LIKE table")
	} else if n.table.Distribution, err = s.distribution(n.table, keys); err != nil || s.planOnly {
		return err
	}
	id, err := s.Txn.NewID()
	if err != nil {
		return err
	}
	n.table.Generation = catalog.Generation(id)
	s.put(&catalog.Object{Key: n.key, ID: id, Table: n.table})
	return nil
}

func (n *newTable) uniqueKeys() (keys [][]int, err error) {
	for _, c := range n.constraints {
		if isKeyConstraint(c) {
			index, err := keyIndex(n.table, c)
			if err != nil {
				return nil, err
			}
			keys = append(keys, index.Columns)
		}
	}
	for _, index := range n.indexes {
		if index.Unique {
			keys = append(keys, index.Columns)
		}
	}
	return keys, nil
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
	if err := s.checkWritable("CREATE TABLE AS"); err != nil {
		return nil, err
	}
	n, err := s.startTable(ctx, into, ifNotExists)
	if n == nil {
		return nil, err
	}
	q, err := s.bindPlain(ctx, query)
	if err != nil {
		return nil, err
	}
	columns, err := namedColumns(q, into.ColNames)
	if err != nil {
		return nil, err
	}
	for _, col := range columns {
		n.table.AddColumn(col)
	}
	if err := s.addTable(n); err != nil || into.SkipData {
		return nil, err
	}
	q.Store(n.key, n.table)
	return q, nil
}
