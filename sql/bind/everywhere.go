package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file binds Greenplum's gp_dist_random, which reads each segment's own copy of a relation.

// distRandomCall returns the call that an item of FROM consists of, if it is of gp_dist_random.
func distRandomCall(f *pg.RangeFunction) *pg.FuncCall {
	if len(f.Functions) != 1 || f.Ordinality {
		return nil
	} else if call := f.Functions[0].GetList().Items[0].GetFuncCall(); call != nil && builtinName(call.Funcname) == "gp_dist_random" {
		return call
	}
	return nil
}

func (b *binder) distRandom(call *pg.FuncCall) (*logical.Node, source) {
	if len(call.Args) != 1 || call.Args[0].GetAConst().GetSval() == nil {
		b.fail(call.Location, sqlerr.SyntaxError, "gp_dist_random takes the name of a relation, as a string constant")
		return logical.OneRow(), source{}
	}
	parts, err := parse.QualifiedName(call.Args[0].GetAConst().GetSval().Sval)
	if err != nil || len(parts) > 2 {
		b.fail(call.Location, sqlerr.InvalidName, "invalid name syntax")
		return logical.OneRow(), source{}
	}
	name := &pg.RangeVar{Relname: last(parts), Inh: true, Location: call.Location}
	if len(parts) == 2 {
		name.Schemaname = parts[0]
	}
	id := b.columns.Computed(types.Int4)
	segments := &logical.Node{Op: logical.OpScan, Table: catalog.EverySegment(), Cols: []logical.ColumnID{id}, Source: []int{logical.SegmentColumn}}
	segment := column{name: SegmentColumnName, expr: b.columns.Ref(id)}
	if name.Relname == "gp_id" && (name.Schemaname == "" || name.Schemaname == "pg_catalog") {
		gpname := column{name: "gpname", expr: logical.Const(types.TextValue("Greenplum"), types.Name)}
		return segments, source{name: "gp_id", columns: []column{gpname}, hidden: []column{segment}, segment: segment.expr}
	}
	node, from := b.named(name, nil)
	switch {
	case b.err != nil:
	case from.object == nil || from.object.View != nil && from.schema != "pg_catalog" || from.object.IsForeign():
		b.unsupported(call.Location, "gp_dist_random of a view or an external table")
	case b.ctx.Moments != nil && from.schema != "pg_catalog":
		// A stored definition follows its tables through renames and dumps, which a string cannot.
		b.unsupported(call.Location, "gp_dist_random of a table in a view")
	case node.Op == logical.OpScan && node.Table.Distribution.Policy != catalog.Replicated:
		from.segment = from.hidden[0].expr
	default:
		// Segments have no catalog, and the copies of a replicated table are equal.
		node, from.hidden, from.segment = logical.Join(logical.InnerJoin, node, segments), []column{segment}, segment.expr
	}
	return node, from
}

// segmentForms has the functions that measure just one segment when they are called for its rows.
var segmentForms = map[string]string{
	"pg_relation_size": "troupe_relation_size_on", "pg_table_size": "troupe_relation_size_on", "pg_total_relation_size": "troupe_relation_size_on",
	"pg_database_size": "troupe_database_size_on",
}

// onOwnSegment returns such a form of a call, if the query reads gp_dist_random, or else nil.
func (b *binder) onOwnSegment(c *pg.FuncCall, name string, args []*logical.Expr, s *scope) *logical.Expr {
	if segmentForms[name] == "" {
		return nil
	}
	for ; s != nil; s = s.parent {
		if at := slices.IndexFunc(s.sources, func(from source) bool { return from.segment != nil }); at >= 0 {
			return b.function(segmentForms[name], c.Location, append(slices.Clip(args), s.sources[at].segment)...)
		}
	}
	return nil
}
