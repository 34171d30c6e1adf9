package bind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
)

// Strings returns the names in a list of String nodes.
func Strings(nodes []*pg.Node) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.GetString_().GetSval()
	}
	return names
}

// WrittenName returns a relation's name as the statement gives it.
func WrittenName(v *pg.RangeVar) catalog.Key {
	return catalog.Key{Database: v.Catalogname, Schema: v.Schemaname, Name: v.Relname}
}

// builtinName drops the schema that all builtins are in, and keeps any other.
func builtinName(nodes []*pg.Node) string {
	return strings.TrimPrefix(strings.Join(Strings(nodes), "."), "pg_catalog.")
}

// NodeKind returns the grammar's name for a node, such as "GroupingSet".
func NodeKind(node *pg.Node) string {
	message := node.ProtoReflect()
	return string(message.WhichOneof(message.Descriptor().Oneofs().Get(0)).Message().Name())
}

// locate returns the position at which an expression starts.
func locate(node *pg.Node) int32 {
	switch n := node.GetNode().(type) {
	case nil:
		return nowhere
	case *pg.Node_AExpr:
		return earliest(locate(n.AExpr.Lexpr), n.AExpr.Location)
	case *pg.Node_TypeCast:
		return earliest(locate(n.TypeCast.Arg), earliest(n.TypeCast.Location, n.TypeCast.TypeName.Location))
	case *pg.Node_BoolExpr:
		return earliest(locate(n.BoolExpr.Args[0]), n.BoolExpr.Location)
	case *pg.Node_AIndirection:
		return locate(n.AIndirection.Arg)
	case *pg.Node_NullTest:
		return locate(n.NullTest.Arg)
	case *pg.Node_BooleanTest:
		return locate(n.BooleanTest.Arg)
	case *pg.Node_SubLink:
		return earliest(locate(n.SubLink.Testexpr), n.SubLink.Location)
	}
	message := node.ProtoReflect()
	inner := message.Get(message.WhichOneof(message.Descriptor().Oneofs().Get(0))).Message().Interface()
	if located, ok := inner.(interface{ GetLocation() int32 }); ok {
		return located.GetLocation()
	}
	return nowhere
}

func earliest(a, b int32) int32 {
	if a == nowhere || b == nowhere {
		return max(a, b)
	}
	return min(a, b)
}

const unnamedColumn = "?column?"

// columnName picks the name of an output column that has been bound and has no alias. A weak name, such as
// a type's, gives way to one from further out.
func (b *binder) columnName(node *pg.Node) (name string, strong bool) {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		names := Strings(n.ColumnRef.Fields)
		return cmp.Or(last(names), names[max(len(names)-2, 0)]), true
	case *pg.Node_FuncCall:
		return last(Strings(n.FuncCall.Funcname)), true
	case *pg.Node_CollateClause:
		return b.columnName(n.CollateClause.Arg)
	case *pg.Node_AIndirection:
		for _, step := range slices.Backward(n.AIndirection.Indirection) {
			if step.GetString_() != nil {
				return step.GetString_().Sval, true
			}
		}
		return b.columnName(n.AIndirection.Arg)
	case *pg.Node_AArrayExpr:
		return "array", true
	case *pg.Node_RowExpr:
		return "row", true
	case *pg.Node_GroupingFunc:
		return "grouping", true
	case *pg.Node_CoalesceExpr:
		return "coalesce", true
	case *pg.Node_MinMaxExpr:
		return minMaxName(n.MinMaxExpr), true
	case *pg.Node_SqlvalueFunction:
		return valueFunctionName(n.SqlvalueFunction), true
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif", true
		}
	case *pg.Node_TypeCast:
		if name, strong = b.columnName(n.TypeCast.Arg); !strong {
			name = last(Strings(n.TypeCast.TypeName.Names))
		}
		return name, strong
	case *pg.Node_CaseExpr:
		if name, strong = b.columnName(n.CaseExpr.Defresult); !strong {
			name = "case"
		}
		return name, strong
	case *pg.Node_SubLink:
		if name, ok := b.subLinkNames[n.SubLink]; ok {
			return name, true
		}
	}
	name = jsonColumnName(node)
	return cmp.Or(name, unnamedColumn), name != ""
}

func (b *binder) targetName(target *pg.ResTarget) string {
	if target.Name != "" {
		return target.Name
	}
	name, _ := b.columnName(target.Val)
	return name
}

func minMaxName(e *pg.MinMaxExpr) string {
	return strings.ToLower(strings.TrimPrefix(e.Op.String(), "IS_"))
}

func valueFunctionName(f *pg.SQLValueFunction) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(f.Op.String(), "SVFOP_"), "_N"))
}

func last[T any](list []T) T { return list[len(list)-1] }
