package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file binds the syntax of SQL/JSON, and the subscripts of jsonb.

// jsonSyntax returns nil for a node that is not SQL/JSON.
func (b *binder) jsonSyntax(node *pg.Node, s *scope) *logical.Expr {
	switch n := node.Node.(type) {
	case *pg.Node_JsonIsPredicate:
		return b.isJSON(n.JsonIsPredicate, s)
	case *pg.Node_JsonObjectConstructor:
		c := n.JsonObjectConstructor
		return b.jsonConstructor(function.JSONContainer{Object: true, DropNulls: c.AbsentOnNull, Unique: c.Unique}, c.Exprs, c.Output, c.Location, s)
	case *pg.Node_JsonArrayConstructor:
		c := n.JsonArrayConstructor
		return b.jsonConstructor(function.JSONContainer{DropNulls: c.AbsentOnNull}, c.Exprs, c.Output, c.Location, s)
	case *pg.Node_JsonObjectAgg:
		c := n.JsonObjectAgg
		args := []*logical.Expr{b.expr(c.Arg.Key, s), b.jsonValue(c.Arg.Value, s)}
		return b.jsonAggregate(function.JSONContainer{Object: true, DropNulls: c.AbsentOnNull, Unique: c.Unique}, args, c.Constructor, s)
	case *pg.Node_JsonArrayAgg:
		c := n.JsonArrayAgg
		return b.jsonAggregate(function.JSONContainer{DropNulls: c.AbsentOnNull}, []*logical.Expr{b.jsonValue(c.Arg, s)}, c.Constructor, s)
	case *pg.Node_JsonArrayQueryConstructor:
		return b.jsonArrayOfRows(n.JsonArrayQueryConstructor, s)
	}
	return nil
}

// jsonColumnName returns "" for a node that is no constructor of SQL/JSON.
func jsonColumnName(node *pg.Node) string {
	switch node.GetNode().(type) {
	case *pg.Node_JsonObjectConstructor:
		return "json_object"
	case *pg.Node_JsonArrayConstructor, *pg.Node_JsonArrayQueryConstructor:
		return "json_array"
	case *pg.Node_JsonObjectAgg:
		return "json_objectagg"
	case *pg.Node_JsonArrayAgg:
		return "json_arrayagg"
	}
	return ""
}

func (b *binder) isJSON(p *pg.JsonIsPredicate, s *scope) *logical.Expr {
	e := b.jsonText(b.settle(b.expr(p.Expr, s)), p.Location)
	if !e.Type.IsJSON() && e.Type.Category() != types.StringCategory {
		return b.fail(p.Location, sqlerr.DatatypeMismatch, "cannot use type %s in IS JSON predicate", e.Type.Base())
	}
	kind := strings.ToLower(strings.TrimPrefix(p.ItemType.String(), "JS_TYPE_"))
	return construct(function.IsJSON, types.Bool, b.explicit(e, types.Text, p.Location),
		logical.Const(types.TextValue(kind), types.Text), logical.Const(types.BoolValue(p.UniqueKeys), types.Bool))
}

func utf8Name() *logical.Expr { return logical.Const(types.TextValue("UTF8"), types.Unknown) }

// jsonText decodes a bytea, and leaves any other value as it is.
func (b *binder) jsonText(e *logical.Expr, at int32) *logical.Expr {
	if e.Type.OID == types.ByteaOID {
		return b.function("convert_from", at, e, utf8Name())
	}
	return e
}

// jsonValue binds a value, which FORMAT JSON marks as being JSON already.
func (b *binder) jsonValue(v *pg.JsonValueExpr, s *scope) *logical.Expr {
	e, at := b.settle(b.expr(v.RawExpr, s)), locate(v.RawExpr)
	if v.RawExpr.GetColumnRef() == jsonRow && b.err == nil {
		if len(e.Type.Fields()) != 1 {
			return b.fail(at, sqlerr.SyntaxError, "subquery must return only one column")
		}
		e = fieldOf(e, 0)
	}
	switch encoding := v.Format.GetEncoding(); {
	case v.Format.GetFormatType() != pg.JsonFormatType_JS_FORMAT_JSON:
		return e
	case encoding > pg.JsonEncoding_JS_ENC_DEFAULT && e.Type.OID != types.ByteaOID:
		return b.fail(at, sqlerr.DatatypeMismatch, "JSON ENCODING clause is only allowed for bytea input type")
	case encoding > pg.JsonEncoding_JS_ENC_UTF8:
		return b.unsupported(at, "a JSON encoding other than UTF8")
	case e.Type.IsJSON():
		return e
	}
	if e = b.jsonText(e, at); e.Type.Category() != types.StringCategory {
		return b.fail(at, sqlerr.DatatypeMismatch, "cannot use non-string types with explicit FORMAT JSON clause")
	}
	return b.explicit(e, types.JSON, at)
}

// jsonOutput returns the type that RETURNING names. Without one it is jsonb if an argument is, and otherwise json.
func (b *binder) jsonOutput(output *pg.JsonOutput, args []*logical.Expr) types.Type {
	if output == nil {
		if slices.ContainsFunc(args, func(arg *logical.Expr) bool { return arg.Type.OID == types.JSONBOID }) {
			return types.JSONB
		}
		return types.JSON
	}
	t, format := b.typeName(output.TypeName), output.Returning.GetFormat()
	switch encoding, isBytea := format.GetEncoding(), t.OID == types.ByteaOID; {
	case format.GetFormatType() != pg.JsonFormatType_JS_FORMAT_JSON:
	case encoding > pg.JsonEncoding_JS_ENC_DEFAULT && !isBytea, encoding > pg.JsonEncoding_JS_ENC_UTF8:
		b.unsupported(format.Location, "a JSON encoding other than UTF8 for bytea")
	}
	return t
}

func (b *binder) jsonReturning(e *logical.Expr, t types.Type, at int32) *logical.Expr {
	if t.OID == types.ByteaOID {
		e = b.function("convert_to", at, b.explicit(e, types.Text, at), utf8Name())
	}
	return b.explicit(e, t, at)
}

func (b *binder) jsonConstructor(k function.JSONContainer, items []*pg.Node, output *pg.JsonOutput, at int32, s *scope) *logical.Expr {
	var args []*logical.Expr
	for _, item := range items {
		if pair := item.GetJsonKeyValue(); pair != nil {
			args = append(args, b.settle(b.expr(pair.Key, s)), b.jsonValue(pair.Value, s))
		} else {
			args = append(args, b.jsonValue(item.GetJsonValueExpr(), s))
		}
	}
	t := b.jsonOutput(output, args)
	k.Binary = t.OID == types.JSONBOID
	return b.jsonReturning(logical.Call(k.Constructor(), args...), t, at)
}

// jsonAggregate calls an ordinary aggregate. Which one depends on the arguments' types, so they have been bound.
func (b *binder) jsonAggregate(k function.JSONContainer, args []*logical.Expr, c *pg.JsonAggConstructor, s *scope) *logical.Expr {
	t := b.jsonOutput(c.Output, args)
	k.Binary = t.OID == types.JSONBOID
	call := &pg.FuncCall{Funcname: []*pg.Node{pg.MakeStrNode(k.AggregateName())}, AggOrder: c.AggOrder, AggFilter: c.AggFilter, Over: c.Over, Location: c.Location}
	for _, arg := range args {
		call.Args = append(call.Args, b.standIn(arg))
	}
	return b.jsonReturning(b.call(call, s), t, c.Location)
}

// jsonRow refers to the row of the query in JSON_ARRAY(query), and stands for its only column.
var jsonRow = &pg.ColumnRef{Fields: []*pg.Node{pg.MakeStrNode("*JSON_ARRAY*")}, Location: nowhere}

// jsonArrayOfRows binds (SELECT JSON_ARRAYAGG(the column) FROM (query)).
func (b *binder) jsonArrayOfRows(c *pg.JsonArrayQueryConstructor, s *scope) *logical.Expr {
	aggregate := &pg.JsonArrayAgg{
		Constructor:  &pg.JsonAggConstructor{Output: c.Output, Location: c.Location},
		Arg:          &pg.JsonValueExpr{RawExpr: &pg.Node{Node: &pg.Node_ColumnRef{ColumnRef: jsonRow}}, Format: c.Format},
		AbsentOnNull: c.AbsentOnNull,
	}
	rows := &pg.RangeSubselect{Subquery: c.Query, Alias: &pg.Alias{Aliasname: Strings(jsonRow.Fields)[0]}}
	query := &pg.SelectStmt{
		Op:         pg.SetOperation_SETOP_NONE,
		TargetList: []*pg.Node{pg.MakeResTargetNodeWithVal(&pg.Node{Node: &pg.Node_JsonArrayAgg{JsonArrayAgg: aggregate}}, c.Location)},
		FromClause: []*pg.Node{{Node: &pg.Node_RangeSubselect{RangeSubselect: rows}}},
	}
	return b.subLink(&pg.SubLink{SubLinkType: pg.SubLinkType_EXPR_SUBLINK, Subselect: &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: query}}, Location: c.Location}, s)
}

// jsonSubscripts returns them as texts, and whether the first is an integer.
func (b *binder) jsonSubscripts(indices []*pg.A_Indices, s *scope, at int32) (steps []*logical.Expr, indexed bool) {
	for i, index := range indices {
		if index.IsSlice {
			b.fail(at, sqlerr.DatatypeMismatch, "jsonb subscript does not support slices")
			break
		}
		written := b.expr(index.Uidx, s)
		step := b.convert(written, types.Text, function.Implicit, at)
		if step == nil && b.convert(written, types.Int4, function.Implicit, at) != nil {
			step, indexed = b.explicit(written, types.Text, at), indexed || i == 0
		} else if step == nil {
			step = b.fail(locate(index.Uidx), sqlerr.DatatypeMismatch, "subscript type %s is not supported: a jsonb takes integer or text", written.Type.Base())
		}
		steps = append(steps, step)
	}
	return steps, indexed
}

func readJSONSubscripts(value *logical.Expr, steps []*logical.Expr) *logical.Expr {
	return construct(function.JSONSubscript, types.JSONB, append([]*logical.Expr{value}, steps...)...)
}

func assignJSONSubscripts(old, value *logical.Expr, steps []*logical.Expr, indexed bool) *logical.Expr {
	return construct(function.JSONAssign, types.JSONB, append([]*logical.Expr{old, value, logical.Const(types.BoolValue(indexed), types.Bool)}, steps...)...)
}
