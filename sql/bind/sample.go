package bind

import (
	"math/rand/v2"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// sampled binds TABLESAMPLE. Both methods choose row by row, by a hash of the seed and the row's address.
func (b *binder) sampled(sample *pg.RangeTableSample, s *scope) (*logical.Node, source) {
	node, from := b.named(sample.Relation.GetRangeVar(), s)
	switch method := builtinName(sample.Method); {
	case from.stored == nil:
		b.fail(locate(sample.Relation), sqlerr.FeatureNotSupported, "TABLESAMPLE clause can only be applied to tables")
	case method != "system" && method != "bernoulli":
		b.fail(sample.Location, sqlerr.UndefinedObject, "tablesample method %s does not exist", method)
	case len(sample.Args) != 1:
		b.fail(sample.Location, sqlerr.InvalidTablesampleArgument, "tablesample method %s requires 1 argument, not %d", method, len(sample.Args))
	}
	if b.err != nil {
		return node, from
	}
	percent, seed := b.require(b.expr(sample.Args[0], s), types.Float4, "TABLESAMPLE", sample.Location), logical.Const(types.FloatValue(rand.Float64()), types.Float8)
	if sample.Repeatable != nil {
		seed = b.require(b.expr(sample.Repeatable, s), types.Float8, "REPEATABLE", sample.Location)
	} else {
		b.ctx.Incomplete = true
	}
	address, segment := from.stored.address(), logical.Const(types.IntValue(0), types.Int4)
	if len(address) > 1 {
		segment = b.columns.Ref(address[1])
	}
	from = b.aliased(node, from, sample.Relation.GetRangeVar().Alias)
	return logical.Filter(node, logical.Builtin("troupe_sampled", b.columns.Ref(address[0]), segment, percent, seed)), from
}
