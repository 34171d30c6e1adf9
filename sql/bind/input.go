package bind

import (
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// inputTest resolves the type that a call of pg_input_is_valid names, since segments have no catalog.
func (b *binder) inputTest(call *logical.Expr, at int32) *logical.Expr {
	name := call.Args[1]
	if name.Kind != logical.KindConst || name.IsNull() {
		return call
	}
	statements, err := parse.Parse("SELECT NULL::" + name.Value.Bytes)
	if err != nil || len(statements) != 1 || len(statements[0].Node.GetSelectStmt().GetTargetList()) != 1 {
		return b.fail(at, sqlerr.SyntaxError, `invalid type name "%s"`, name.Value.Bytes)
	}
	query := statements[0].Node.GetSelectStmt()
	target := query.TargetList[0].GetResTarget()
	cast := target.Val.GetTypeCast()
	if !cast.GetArg().GetAConst().GetIsnull() || target.Name != "" || query.FromClause != nil || query.WhereClause != nil {
		return b.fail(at, sqlerr.SyntaxError, `invalid type name "%s"`, name.Value.Bytes)
	}
	cast.TypeName.Location = at
	t := b.typeName(cast.TypeName)
	if t.Domain() != 0 || t == types.Regclass {
		return b.unsupported(at, "pg_input_is_valid for type "+t.String())
	}
	return construct(function.ValidInput, types.Bool, call.Args[0], logical.Null(t))
}
