package bind

import (
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/parse"
	"troupe/sql/types"
)

// inputTest resolves the type that a call of pg_input_is_valid names, since segments have no catalog.
func (b *binder) inputTest(call *logical.Expr, at int32) *logical.Expr {
	name := call.Args[1]
	if name.Kind != logical.KindConst || name.IsNull() {
		return call
	}
	written, err := parse.TypeName(name.Value.Bytes)
	if err != nil {
		return b.report(at, err)
	}
	written.Location = at
	t := b.typeName(written)
	if t.Domain() != 0 || t.IsReference() {
		return b.unsupported(at, "pg_input_is_valid for type "+t.String())
	}
	return construct(function.ValidInput, types.Bool, call.Args[0], logical.Null(t))
}
