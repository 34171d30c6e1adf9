package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/logical"
	"troupe/sql/sqlerr"
)

// maxCopiedColumns bounds the WITH queries that refer to an outer query. They are copied for
// each reader, so a chain of them can double at every link.
const maxCopiedColumns = 10_000

// cte is a query of a WITH clause.
type cte struct {
	def *pg.CommonTableExpr
	// scope is that of its WITH clause.
	scope  *scope
	clause *pg.WithClause
	// rel has no node until the query has been bound.
	rel relation
	// share is its number among the query's shares, unless it refers to an outer query.
	share int
	reads int
	// silent marks a data-modifying statement with no RETURNING.
	silent bool
	writes []*logical.Write

	// While a recursive query is bound, work has the columns of its work table, of which SEARCH and CYCLE
	// have added the last few, and misplaced says why that cannot be read now.
	loop      logical.ColumnID
	work      []column
	added     int
	misplaced string
}

// with binds a WITH clause, and returns the scope that has its names.
func (b *binder) with(clause *pg.WithClause, outer *scope) *scope {
	if clause == nil {
		return outer
	}
	s := &scope{parent: outer, ctes: map[string]*cte{}}
	var all []*cte
	for _, node := range clause.Ctes {
		with := &cte{def: node.GetCommonTableExpr(), scope: s, clause: clause}
		if s.ctes[with.def.Ctename] != nil {
			b.fail(with.def.Location, sqlerr.DuplicateAlias, "WITH query name \"%s\" specified more than once", with.def.Ctename)
		} else if !clause.Recursive {
			b.bindCTE(with)
		}
		s.ctes[with.def.Ctename], all = with, append(all, with)
	}
	// In WITH RECURSIVE a query may read a later one, which is then bound first.
	for _, with := range all {
		if with.rel.node == nil {
			b.bindCTE(with)
		}
	}
	return s
}

func (b *binder) bindCTE(with *cte) {
	def, modifies := with.def, writes(with.def.Ctequery)
	recursive := with.clause.Recursive && isRecursive(def)
	switch {
	case def.Ctequery.GetMergeStmt() != nil:
		b.unsupported(def.Location, "MERGE in a WITH query")
	case modifies && with.clause != b.top:
		b.fail(def.Location, sqlerr.FeatureNotSupported, "WITH clause containing a data-modifying statement must be at the top level")
	case (def.SearchClause != nil || def.CycleClause != nil) && !recursive:
		b.fail(def.Location, sqlerr.SyntaxError, "WITH query is not recursive")
	}
	writesBefore := len(b.writes)
	b.ctes = append(b.ctes, with)
	var rel relation
	if recursive {
		rel = b.recursive(with)
	} else {
		rel = b.statement(def.Ctequery, with.scope)
	}
	rel = b.materialize(rel)
	b.ctes, with.added = b.ctes[:len(b.ctes)-1], 0
	rel.columns = b.renamed(rel.columns, def.Aliascolnames, "WITH query \""+def.Ctename+"\"", def.Location)
	with.rel, with.share, with.silent, with.writes = rel, len(b.shares), modifies && len(rel.columns) == 0, b.writes[writesBefore:]
	if b.withReads = append(b.withReads, rel.node.Outer()); rel.node.Outer().Empty() {
		// A recursive query may be endless, and so must be read as it is computed.
		materialized := def.Ctematerialized == pg.CTEMaterialize_CTEMaterializeAlways && !recursive
		b.shares = append(b.shares, logical.Share{Root: rel.node, Output: rel.ids(), Materialized: materialized, Modifies: modifies})
	}
}

func (s *scope) findCTE(v *pg.RangeVar) *cte {
	for ; s != nil && v.Schemaname == ""; s = s.parent {
		if found := s.ctes[v.Relname]; found != nil {
			return found
		}
	}
	return nil
}

func (b *binder) readCTE(with *cte, at int32) relation {
	if slices.Contains(b.ctes, with) {
		return b.readWorkTable(with, at)
	} else if with.rel.node == nil {
		b.bindCTE(with)
	}
	if with.silent {
		b.fail(at, sqlerr.FeatureNotSupported, "a WITH query that has no RETURNING clause cannot be read")
	}
	b.awaited, with.writes = append(b.awaited, with.writes...), nil
	var node *logical.Node
	var ids []logical.ColumnID
	if with.rel.node.Outer().Empty() {
		node = &logical.Node{Op: logical.OpShared, Share: with.share}
		for i, col := range with.rel.columns {
			node.Cols, node.Source = append(node.Cols, b.columns.Computed(col.expr.Type)), append(node.Source, i)
		}
		ids = node.Cols
	} else {
		if with.reads++; with.reads > 1 && with.rel.node.Volatile() {
			b.unsupported(at, "reading a volatile WITH query twice when it refers to an outer query")
		}
		before := b.columns.Len()
		node, ids = b.columns.Clone(with.rel.node, with.rel.ids())
		if b.copiedColumns += b.columns.Len() - before; b.copiedColumns > maxCopiedColumns {
			b.fail(at, sqlerr.StatementTooComplex, "statement is too complex: WITH queries that refer to an outer query are read too often")
		}
	}
	columns := slices.Clone(with.rel.columns)
	for i, id := range ids {
		columns[i].expr = b.columns.Ref(id)
	}
	return relation{node, columns}
}
