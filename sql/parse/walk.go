package parse

import (
	"slices"

	pg_query "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Walk visits a tree from the top down, and leaves out what is below a node for which visit returns false.
func Walk(tree proto.Message, visit func(proto.Message) bool) {
	if !visit(tree) {
		return
	}
	tree.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range value.List().Len() {
				Walk(value.List().Get(i).Message().Interface(), visit)
			}
		default:
			Walk(value.Message().Interface(), visit)
		}
		return true
	})
}

// All returns the nodes of one kind in a tree.
func All[N proto.Message](tree proto.Message) (found []N) {
	Walk(tree, func(m proto.Message) bool {
		if node, ok := m.(N); ok {
			found = append(found, node)
		}
		return true
	})
	return found
}

// Relations returns the names in a query's FROM clauses, other than those of WITH queries.
func Relations(query *pg_query.Node) []*pg_query.RangeVar { return relationsOutside(query, nil) }

func relationsOutside(tree proto.Message, withNames []string) (found []*pg_query.RangeVar) {
	var with *pg_query.WithClause
	if stmt, ok := tree.(*pg_query.SelectStmt); ok {
		with = stmt.WithClause
	}
	for _, node := range with.GetCtes() {
		if with.Recursive {
			withNames = append(slices.Clip(withNames), node.GetCommonTableExpr().Ctename)
		}
	}
	for _, node := range with.GetCtes() {
		found = append(found, relationsOutside(node.GetCommonTableExpr().Ctequery, withNames)...)
		withNames = append(slices.Clip(withNames), node.GetCommonTableExpr().Ctename)
	}
	Walk(tree, func(m proto.Message) bool {
		switch n := m.(type) {
		case *pg_query.WithClause, *pg_query.LockingClause:
			return false
		case *pg_query.SelectStmt:
			if m != tree {
				found = append(found, relationsOutside(n, withNames)...)
				return false
			}
		case *pg_query.RangeVar:
			if n.Schemaname != "" || !slices.Contains(withNames, n.Relname) {
				found = append(found, n)
			}
		}
		return true
	})
	return found
}

// sequenceCalls returns the calls of the functions whose first argument names a sequence.
func sequenceCalls(tree *pg_query.Node) []*pg_query.FuncCall {
	return slices.DeleteFunc(All[*pg_query.FuncCall](tree), func(call *pg_query.FuncCall) bool {
		return len(call.Args) == 0 || !slices.Contains([]string{"nextval", "currval", "setval"}, lastName(call.Funcname))
	})
}

// uncastSequences removes the casts to regclass from sequences' names, which Troupe takes as text.
func uncastSequences(tree *pg_query.Node) {
	for _, call := range sequenceCalls(tree) {
		if cast := call.Args[0].GetTypeCast(); cast != nil && lastName(cast.TypeName.Names) == "regclass" {
			call.Args[0] = cast.Arg
		}
	}
}

// SequenceNames returns the literals in a tree that name a sequence.
func SequenceNames(tree *pg_query.Node) (names []*pg_query.A_Const) {
	for _, call := range sequenceCalls(tree) {
		if name := call.Args[0].GetAConst(); name.GetSval() != nil {
			names = append(names, name)
		}
	}
	return names
}

func lastName(names []*pg_query.Node) string { return names[len(names)-1].GetString_().GetSval() }
