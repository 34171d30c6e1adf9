package command

import (
	"cmp"
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/actors/message"
	"troupe/dtx/lock"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/partition"
	"troupe/sql/sqlerr"
)

// This file creates partitioned tables and their partitions.

// PostgreSQL has the first limit too.
const (
	maxPartitionKeys = 32
	maxPartitions    = 32_767
)

var strategies = map[pg.PartitionStrategy]partition.Strategy{
	pg.PartitionStrategy_PARTITION_STRATEGY_RANGE: partition.Range, pg.PartitionStrategy_PARTITION_STRATEGY_LIST: partition.List, pg.PartitionStrategy_PARTITION_STRATEGY_HASH: partition.Hash,
}

func invalidDefinition(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidObjectDefinition, format, args...)
}

func invalidTable(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidTableDefinition, format, args...)
}

// partitionNew applies a statement's PARTITION BY, if it has one, to the table that it has just created.
func (s *Scope) partitionNew(ctx context.Context, key catalog.Key, spec *pg.PartitionSpec) (err error) {
	var p *catalog.Partitioning
	switch {
	case spec != nil && s.Partitions != nil:
		return sqlerr.New(sqlerr.SyntaxError, "only one PARTITION BY clause is allowed")
	case spec != nil:
		p, err = s.partitioning(ctx, s.current(key), spec, s.PartitionKeyQueries())
	case s.Partitions != nil:
		if p, err = s.partitioning(ctx, s.current(key), s.Partitions.Levels[0].Spec, nil); err != nil {
			return withoutPosition(err)
		}
	}
	if p == nil {
		return err
	}
	return s.editTable(ctx, key, func(t *catalog.Table) { t.Partitioning = p })
}

// partitioning reads a key. Texts has a SELECT of each expression, and is nil for the classic syntax, which has none.
func (s *Scope) partitioning(ctx context.Context, table *catalog.Object, spec *pg.PartitionSpec, texts []string) (*catalog.Partitioning, error) {
	p := &catalog.Partitioning{Strategy: strategies[spec.Strategy]}
	switch {
	case table.Table.Distribution.Policy == catalog.Replicated:
		return nil, invalidTable("PARTITION BY clause cannot be used with DISTRIBUTED REPLICATED clause")
	case len(spec.PartParams) > maxPartitionKeys:
		return nil, sqlerr.New(sqlerr.TooManyColumns, "cannot partition using more than %d columns", maxPartitionKeys)
	case len(spec.PartParams) > 1 && p.Strategy == partition.List:
		return nil, invalidDefinition("cannot use \"list\" partition strategy with more than one column")
	}
	for i, node := range spec.PartParams {
		e := node.GetPartitionElem()
		text := "SELECT " + parse.QuoteIdentifier(e.Name)
		if len(e.Collation)+len(e.Opclass) > 0 {
			return nil, sqlerr.Unsupported("a collation or operator class in a partition key").At(e.Location)
		} else if e.Expr != nil && texts == nil {
			return nil, sqlerr.Unsupported("an expression as the key of classic partitions")
		} else if e.Expr != nil {
			text = texts[i]
		} else if table.Table.ColumnIndex(e.Name) < 0 {
			return nil, sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" named in partition key does not exist", e.Name).At(e.Location)
		}
		key, err := s.partitionKey(ctx, table, cmp.Or(e.Expr, pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(e.Name)}, e.Location)), text)
		if err != nil {
			return nil, err
		}
		p.Keys = append(p.Keys, key)
	}
	return p, nil
}

func (s *Scope) partitionKey(ctx context.Context, table *catalog.Object, expr *pg.Node, text string) (key catalog.PartitionKey, _ error) {
	bound, err := bind.OverRow(s.definitionBinding(ctx), table, expr, "partition key expression")
	switch {
	case err != nil:
		return key, err
	case !isImmutable(bound):
		return key, invalidDefinition("functions in partition key expression must be marked IMMUTABLE")
	case bound.Columns().Empty():
		return key, invalidDefinition("cannot use constant expression as partition key")
	case bound.OnCoordinator() || slices.Contains(positionsIn(table.Table, expr), -1):
		return key, sqlerr.Unsupported("a whole row, or a function that needs the session, in a partition key")
	case slices.ContainsFunc(positionsIn(table.Table, expr), func(at int) bool { return table.Table.Columns[at].Generated == catalog.Stored }):
		return key, invalidDefinition("cannot use generated column in partition key")
	}
	key.Type = bound.Type.Underlying()
	if err := firstError(checkStorable("partition key", key.Type), checkKeyTypes(&catalog.Table{Columns: []catalog.Column{{Type: key.Type}}}, []int{0})); err != nil {
		return key, err
	}
	key.Text, err = s.pinned(ctx, table.Key, expr, text)
	return key, err
}

func mustBePartitioned(table *catalog.Object) error {
	if table.Table == nil {
		return wrongKind(table.Key.Name, "table")
	} else if table.Table.Partitioning == nil {
		return invalidDefinition("table \"%s\" is not partitioned", table.Key.Name)
	}
	return nil
}

func checkLifetimes(parent, child catalog.Key) error {
	if words := map[bool]string{false: "permanent", true: "temporary"}; parent.Temporary() != child.Temporary() {
		return sqlerr.New(sqlerr.WrongObjectType, "a %s relation cannot be a partition of %s relation \"%s\"", words[child.Temporary()], words[parent.Temporary()], parent.Name)
	}
	return nil
}

// createPartitionOf is CREATE TABLE ... PARTITION OF.
func (s *Scope) createPartitionOf(ctx context.Context, stmt *pg.CreateStmt, into *pg.IntoClause) error {
	// The parent is locked before the new name, as it is before any partition.
	parent, err := s.ownObject(ctx, bind.WrittenName(stmt.InhRelations[0].GetRangeVar()), lock.AccessExclusive)
	if err != nil {
		return err
	}
	n, err := s.startTable(ctx, into, stmt.IfNotExists)
	if n == nil {
		return err
	} else if err := firstError(mustBePartitioned(parent), checkLifetimes(parent.Key, n.key)); err != nil {
		return err
	} else if n.table.OnCommit != catalog.PreserveRows {
		return sqlerr.Unsupported("ON COMMIT for a partition")
	}
	given, _ := readStorageOptions(into.Options) // startTable has read them too.
	if n.table, err = partitionLike(parent.Table, into.AccessMethod, given, s.Encodings); err != nil {
		return err
	} else if s.Distribution != nil {
		if d, err := s.distribution(n.table, nil); err != nil {
			return err
		} else if d.Policy != n.table.Distribution.Policy || !slices.Equal(d.Key, n.table.Distribution.Key) {
			return otherDistribution(n.key, parent.Key)
		}
	}
	bound, err := s.declaredBound(ctx, parent, stmt.Partbound, n.key.Name)
	if err != nil {
		return err
	} else if err := s.checkBounds(parent, []string{n.key.Name}, []*partition.Bound{&bound}); err != nil {
		return err
	} else if err := n.readColumnOptions(stmt.TableElts); err != nil {
		return err
	} else if err := s.putPartition(parent, n.key, n.table, bound, nil); err != nil {
		return err
	}
	if err := s.partitionNew(ctx, n.key, stmt.Partspec); err != nil {
		return err
	} else if err := s.inherit(ctx, parent, n.key, trusted, false); err != nil {
		return err
	} else if err := s.completeTable(ctx, n); err != nil {
		return err
	}
	return s.checkDefault(ctx, parent, bound)
}

// readColumnOptions reads the list of a PARTITION OF, whose columns have no types.
func (n *newTable) readColumnOptions(elements []*pg.Node) error {
	for _, element := range elements {
		def := element.GetColumnDef()
		if def == nil {
			n.constraints = append(n.constraints, element.GetConstraint())
			continue
		}
		at, own := n.table.ColumnIndex(def.Colname), []*pg.Node{pg.MakeStrNode(def.Colname)}
		if at < 0 {
			return sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" does not exist", def.Colname)
		}
		for _, node := range def.Constraints {
			switch c := node.GetConstraint(); {
			case c.Contype == pg.ConstrType_CONSTR_NULL:
			case c.Contype == pg.ConstrType_CONSTR_NOTNULL:
				n.table.Columns[at].NotNull = true
			case c.Contype == pg.ConstrType_CONSTR_DEFAULT && n.table.Columns[at].Generated == 0:
				n.columns = append(n.columns, newColumn{name: def.Colname, value: c})
			case isKeyConstraint(c) || c.Contype == pg.ConstrType_CONSTR_CHECK || c.Contype == pg.ConstrType_CONSTR_FOREIGN:
				c.Keys, c.FkAttrs, n.constraints = own, own, append(n.constraints, c)
			default:
				return sqlerr.Unsupported("this clause on a column of a partition").At(c.Location)
			}
		}
	}
	return nil
}

// partitionLike returns a new partition's definition, with its parent's columns and, unless it is given other, storage.
func partitionLike(parent *catalog.Table, using string, given storageOptions, encodings []parse.Encoding) (*catalog.Table, error) {
	t := &catalog.Table{Distribution: parent.Distribution, LastColumnID: parent.LastColumnID, AccessMethod: parent.AccessMethod, Compression: parent.Compression}
	for _, col := range parent.Columns {
		t.Columns = append(t.Columns, inheritedColumn(col))
	}
	return t, firstError(setStorage(t, using, given), setEncodings(t, encodings))
}

// inheritedColumn returns a parent's column as a partition gets it. An identity stays the parent's own.
func inheritedColumn(col catalog.Column) catalog.Column {
	if col.Comment, col.Grants = "", nil; isIdentity(col) {
		col.Generated, col.Default = 0, ""
	}
	return col
}

// putPartition puts a new table, whose name and parent are locked, in the catalog. With no traits it is the current role's.
func (s *Scope) putPartition(parent *catalog.Object, key catalog.Key, t *catalog.Table, bound partition.Bound, traits *catalog.Traits) error {
	id, err := s.Txn.NewID()
	if err == nil {
		t.Name, t.Generation, t.Partition = key.Name, catalog.Generation(id), &catalog.Partition{Parent: parent.ID, Bound: bound}
		s.put(&catalog.Object{Key: key, ID: id, Table: t, Traits: traits})
	}
	return err
}

// checkBounds refuses new partitions that would share a key with each other, or with those that a table has.
func (s *Scope) checkBounds(parent *catalog.Object, names []string, bounds []*partition.Bound) error {
	var allNames []string
	var all []*partition.Bound
	for _, part := range s.Txn.Catalog().Partitions(parent) {
		allNames, all = append(allNames, part.Key.Name), append(all, &part.Table.Partition.Bound)
	}
	allNames, all = append(allNames, names...), append(all, bounds...)
	level := partition.NewLevel(parent.Table.Partitioning.Scheme(), all)
	switch earlier, later, collide := level.Collision(); {
	case len(all) > maxPartitions:
		return errTooManyPartitions
	case !level.ModuliDivide():
		return invalidDefinition("every hash partition modulus must be a factor of the next larger modulus")
	case collide && all[later].Default:
		return invalidDefinition("partition \"%s\" conflicts with existing default partition \"%s\"", allNames[later], allNames[earlier])
	case collide:
		return invalidDefinition("partition \"%s\" would overlap partition \"%s\"", allNames[later], allNames[earlier])
	}
	return nil
}

var errTooManyPartitions = sqlerr.New(sqlerr.ProgramLimitExceeded, "a table can have, and a statement can create, at most %d partitions", maxPartitions)

func (s *Scope) defaultPartition(parent *catalog.Object) *catalog.Object {
	for _, part := range s.Txn.Catalog().Partitions(parent) {
		if part.Table.Partition.Bound.Default {
			return part
		}
	}
	return nil
}

// checkDefault makes sure that a table's default partition has no row that belongs to a partition which has just been added.
func (s *Scope) checkDefault(ctx context.Context, parent *catalog.Object, added partition.Bound) error {
	fallback := s.defaultPartition(parent)
	if fallback == nil || added.Default {
		return nil
	}
	return s.checkWithinBounds(ctx, fallback, "updated partition constraint for default partition \"%s\" would be violated by some row")
}

// checkWithinBounds reads the keys of all rows at or below a partition. The message takes the name of a leaf with one that is out of place.
func (s *Scope) checkWithinBounds(ctx context.Context, part *catalog.Object, complaint string) error {
	members, err := s.lockMembers(ctx, part, lock.AccessExclusive)
	for _, leaf := range members {
		if err == nil && leaf.Table.Partitioning == nil {
			if err = s.scanBounds(ctx, leaf); sqlerr.Is(err, sqlerr.CheckViolation) {
				return sqlerr.New(sqlerr.CheckViolation, complaint, leaf.Key.Name).About(sqlerr.Subject{Schema: leaf.Key.Schema, Table: leaf.Key.Name})
			}
		}
	}
	return err
}

func (s *Scope) scanBounds(ctx context.Context, leaf *catalog.Object) error {
	inner := *s
	inner.latest, inner.calls, inner.own = true, nil, s.Node
	q, err := bind.WithinBounds(inner.binding(ctx), leaf)
	if err != nil {
		return err
	}
	p, err := inner.plan(ctx, q)
	if err == nil {
		_, err = inner.complete(ctx, message.Dispatch{Plan: p}, false)
	}
	return err
}

// keyColumn stands for a part of a key where a value is assigned to it.
func keyColumn(key catalog.PartitionKey) catalog.Column {
	return catalog.Column{Name: parse.Unwrapped(parse.Operand(key.Text)), Type: key.Type}
}
