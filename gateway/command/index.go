package command

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
)

// maxIndexColumns is PostgreSQL's limit.
const maxIndexColumns = 32

func (s *Scope) createIndex(ctx context.Context, stmt *pg.IndexStmt) error {
	if stmt.Concurrent {
		if err := s.checkAlone("CREATE INDEX CONCURRENTLY"); err != nil {
			return err
		}
	}
	table, err := s.ownObject(ctx, bind.WrittenName(stmt.Relation), lock.ShareRowExclusive)
	if err != nil {
		return err
	} else if table.Table == nil || table.IsForeign() {
		return sqlerr.New(sqlerr.WrongObjectType, "cannot create index on relation \"%s\"", table.Key.Name)
	}
	if err := firstError(checkIndexMethod(stmt), checkTablespace(stmt.TableSpace)); err != nil {
		return err
	}
	index := catalog.Index{Name: stmt.Idxname, Unique: stmt.Unique, NullsEqual: stmt.NullsNotDistinct}
	if stmt.AccessMethod != catalog.DefaultIndexMethod {
		index.Method = stmt.AccessMethod
	}
	var labels []string
	for i, node := range slices.Concat(stmt.IndexParams, stmt.IndexIncludingParams) {
		label, read, err := s.indexElement(ctx, table, node.GetIndexElem(), stmt.Unique)
		if err != nil {
			return err
		}
		if labels = append(labels, label); i >= len(stmt.IndexParams) {
			index.Included = append(index.Included, read...)
		} else {
			index.Columns = append(index.Columns, slices.DeleteFunc(read, func(at int) bool { return slices.Contains(index.Columns, at) })...)
		}
	}
	switch {
	case len(index.Columns) == 0:
		return sqlerr.Unsupported("an index on no column")
	case stmt.WhereClause != nil && stmt.Unique:
		return sqlerr.Unsupported("a partial unique index")
	case stmt.WhereClause != nil:
		if err := bind.CheckCondition(s.definitionBinding(ctx), table, stmt.WhereClause, "index predicate", "WHERE"); err != nil {
			return err
		}
		index.Included = append(index.Included, positionsIn(table.Table, stmt.WhereClause)...)
	}
	if index.Written, err = s.writtenIndex(ctx, table.Key, stmt, len(index.Columns)); err != nil {
		return err
	}
	if stmt.IfNotExists {
		if existing, err := s.claimKey(ctx, table.Key.Sibling(index.Name)); err != nil {
			return err
		} else if existing != nil {
			return s.alreadyExists(sqlerr.DuplicateTable, "relation", index.Name, true)
		}
	}
	if _, err := s.lockMembers(ctx, table, lock.ShareRowExclusive); err != nil {
		return err
	} else if err := s.addIndex(ctx, table.Key, index, labels, unchecked); err != nil {
		return err
	}
	return s.handDown(ctx, table.Key, !stmt.Relation.Inh)
}

// writtenIndex returns how an index on so many columns was declared, or nil if they tell it all.
func (s *Scope) writtenIndex(ctx context.Context, table catalog.Key, stmt *pg.IndexStmt, columns int) (_ *catalog.WrittenIndex, err error) {
	keys, predicate := s.IndexQueries()
	w, plain := &catalog.WrittenIndex{Keys: len(keys)}, predicate == "" && columns == len(keys)
	for i, node := range slices.Concat(stmt.IndexParams, stmt.IndexIncludingParams) {
		e := node.GetIndexElem()
		element := catalog.IndexElement{Text: "SELECT " + parse.QuoteIdentifier(e.Name), Descending: e.Ordering == pg.SortByDir_SORTBY_DESC}
		element.NullsFirst = e.NullsOrdering == pg.SortByNulls_SORTBY_NULLS_FIRST || element.Descending && e.NullsOrdering != pg.SortByNulls_SORTBY_NULLS_LAST
		if e.Expr != nil && i >= len(keys) {
			return nil, sqlerr.New(sqlerr.FeatureNotSupported, "expressions are not supported in included columns")
		} else if e.Expr != nil {
			if element.Text, err = s.pinned(ctx, table, e.Expr, keys[i]); err != nil {
				return nil, err
			}
		}
		w.Elements, plain = append(w.Elements, element), plain && e.Expr == nil && !element.Descending && !element.NullsFirst
	}
	if plain {
		return nil, nil
	} else if predicate != "" {
		w.Predicate, err = s.pinned(ctx, table, stmt.WhereClause, predicate)
	}
	return w, err
}

// indexElement returns what an element adds to an index's name, and the positions of the columns that it reads.
// An expression is indexed by those columns.
func (s *Scope) indexElement(ctx context.Context, table *catalog.Object, e *pg.IndexElem, unique bool) (label string, read []int, _ error) {
	switch {
	case unique && (e.Expr != nil || len(e.Opclass)+len(e.Collation) > 0):
		return "", nil, sqlerr.Unsupported("a unique index with an expression, collation or operator class")
	case e.Expr == nil && table.Table.ColumnIndex(e.Name) < 0:
		return "", nil, sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" does not exist", e.Name)
	case e.Expr == nil:
		return e.Name, []int{table.Table.ColumnIndex(e.Name)}, nil
	}
	if bound, err := bind.OverRow(s.definitionBinding(ctx), table, e.Expr, "index expression"); err != nil {
		return "", nil, err
	} else if !isImmutable(bound) {
		return "", nil, sqlerr.New(sqlerr.InvalidObjectDefinition, "functions in index expression must be marked IMMUTABLE")
	}
	name := append([]string{"expr"}, bind.Strings(e.Expr.GetFuncCall().GetFuncname())...)
	return name[len(name)-1], positionsIn(table.Table, e.Expr), nil
}

func positionsIn(table *catalog.Table, expr *pg.Node) (positions []int) {
	for _, name := range parse.ColumnNames(expr) {
		positions = append(positions, table.ColumnIndex(name))
	}
	return positions
}

// addIndex adds an index to a locked table. One with no name is named after the labels, or else its columns.
func (s *Scope) addIndex(ctx context.Context, key catalog.Key, index catalog.Index, labels []string, rows rowState) error {
	table := s.current(key)
	t := table.Table
	if filled, err := s.fillPlaceholder(ctx, table, index); filled {
		return err
	} else if labels == nil {
		labels = t.Names(slices.Concat(index.Columns, index.Included))
	}
	switch {
	case index.Primary && t.PrimaryKey() != nil:
		return sqlerr.New(sqlerr.InvalidTableDefinition, "multiple primary keys for table \"%s\" are not allowed", t.Name)
	case len(labels) > maxIndexColumns:
		return sqlerr.New(sqlerr.TooManyColumns, "cannot use more than %d columns in an index", maxIndexColumns)
	case index.Name != "":
	case index.Primary:
		index.Name = s.chooseName(table, nil, "pkey")
	case index.Constraint:
		index.Name = s.chooseName(table, labels, "key")
	default:
		index.Name = s.chooseName(table, labels, "idx")
	}
	if err := checkKeyTypes(t, index.Columns); err != nil {
		return err
	} else if err := s.suitUniqueKey(ctx, table, index); err != nil {
		return err
	}
	t = s.current(key).Table
	if err := firstError(checkUniqueKey(t, index), s.claimNew(ctx, key.Sibling(index.Name))); err != nil {
		return err
	} else if index.Constraint && t.HasConstraint(index.Name) {
		return duplicateConstraint(t, index.Name)
	}
	if index.Unique && rows == unchecked {
		if err := s.validateUnique(ctx, key, t, index); err != nil {
			return err
		}
	}
	for _, at := range index.Columns {
		if index.Primary {
			if err := s.setNotNull(ctx, s.current(key), at, rows); err != nil {
				return err
			}
		}
	}
	id, err := s.Txn.NewID()
	if err != nil {
		return err
	}
	s.put(&catalog.Object{Key: key.Sibling(index.Name), ID: id, IndexOf: key.Name})
	return s.editTable(ctx, key, func(t *catalog.Table) { t.Indexes = append(t.Indexes, index) })
}
