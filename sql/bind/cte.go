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
	// rel has no node while the query is still to be bound.
	rel relation
	// share is its number among the query's shares, unless it refers to an outer query.
	share int
	reads int
	// silent marks a data-modifying statement with no RETURNING.
	silent bool
	writes []*logical.Write
}

// with binds a WITH clause, and returns the scope that has its names.
func (b *binder) with(clause *pg.WithClause, outer *scope) *scope {
	if clause == nil {
		return outer
	}
	s := &scope{parent: outer, ctes: map[string]*cte{}}
	for _, node := range clause.Ctes {
		if clause.Recursive {
			s.ctes[node.GetCommonTableExpr().Ctename] = &cte{}
		}
	}
	for _, node := range clause.Ctes {
		def := node.GetCommonTableExpr()
		if earlier := s.ctes[def.Ctename]; earlier != nil && earlier.rel.node != nil {
			b.fail(def.Location, sqlerr.DuplicateAlias, "WITH query name \"%s\" specified more than once", def.Ctename)
		}
		modifies := writes(def.Ctequery)
		if def.Ctequery.GetMergeStmt() != nil {
			b.unsupported(def.Location, "MERGE in a WITH query")
		} else if modifies && clause != b.top {
			b.fail(def.Location, sqlerr.FeatureNotSupported, "WITH clause containing a data-modifying statement must be at the top level")
		}
		if def.SearchClause != nil || def.CycleClause != nil {
			b.unsupported(def.Location, "a recursive query")
		}
		wasInWith, writesBefore := b.inWith, len(b.writes)
		b.inWith = true
		rel := b.materialize(b.statement(def.Ctequery, s))
		b.inWith = wasInWith
		rel.columns = b.renamed(rel.columns, def.Aliascolnames, "WITH query \""+def.Ctename+"\"", def.Location)
		s.ctes[def.Ctename] = &cte{rel: rel, share: len(b.shares), silent: modifies && len(rel.columns) == 0, writes: b.writes[writesBefore:]}
		if rel.node.Outer().Empty() {
			materialized := def.Ctematerialized == pg.CTEMaterialize_CTEMaterializeAlways
			b.shares = append(b.shares, logical.Share{Root: rel.node, Output: rel.ids(), Materialized: materialized, Modifies: modifies})
		}
	}
	return s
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
	if with.rel.node == nil {
		b.unsupported(at, "a recursive query")
		return failedRelation()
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
