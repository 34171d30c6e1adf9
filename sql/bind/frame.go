package bind

import (
	"math"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/eval"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// The bits of WindowDef.FrameOptions. Each bit for a frame's start is followed by that for its end.
const (
	frameNonDefault         = 0x00001
	frameRange              = 0x00002
	frameGroups             = 0x00008
	frameUnboundedPreceding = 0x00020
	frameUnboundedFollowing = 0x00080
	framePreceding          = 0x00800
	frameExcludeCurrentRow  = 0x08000
	frameExcludeGroup       = 0x10000
	frameExcludeTies        = 0x20000
)

func (b *binder) frame(w *windowCall, def *pg.WindowDef, s *scope) {
	has := func(bit int32) bool { return def.FrameOptions&bit != 0 }
	if has(frameRange) {
		w.window.Unit = logical.Range
	} else if has(frameGroups) {
		if w.window.Unit = logical.Groups; len(w.order) == 0 {
			b.fail(def.Location, sqlerr.WindowingError, "GROUPS mode requires an ORDER BY clause")
		}
	}
	for bit, exclusion := range map[int32]logical.Exclusion{frameExcludeCurrentRow: logical.ExcludeCurrentRow, frameExcludeGroup: logical.ExcludeGroup, frameExcludeTies: logical.ExcludeTies} {
		if has(bit) {
			w.window.Exclude = exclusion
		}
	}
	for end, bound := range []*logical.FrameBound{&w.window.Start, &w.window.End} {
		bound.Unbounded = has(frameUnboundedPreceding<<end) || has(frameUnboundedFollowing<<end)
		node, preceding := []*pg.Node{def.StartOffset, def.EndOffset}[end], has(framePreceding<<end)
		if node == nil || b.stopped() {
			continue
		}
		offset := b.expr(node, s)
		switch {
		case offset.Columns().Intersects(s.owned):
			b.fail(locate(node), sqlerr.InvalidColumnReference, "argument of a window frame must not contain variables")
		case !offset.Columns().Empty() || offset.HasSubquery():
			b.unsupported(locate(node), "a frame offset that is not constant")
		case w.window.Unit != logical.Range:
			// No partition has more rows, and the sums stay far from overflow.
			if bound.Offset = min(b.frameOffset(b.require(offset, types.Int8, "a window frame", locate(node))).Word, math.MaxInt32); preceding {
				bound.Offset = -bound.Offset
			}
		case len(w.order) != 1:
			b.fail(def.Location, sqlerr.WindowingError, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column")
		default:
			bound.ByValue = true
			descending := w.order[0].key.Descending
			w.bounds = append(w.bounds, b.rangeBound(w.orderBy[0], offset, preceding != descending, (end == 1) != descending, locate(node))...)
		}
	}
}

// frameOffset computes an offset, which must be neither NULL nor negative.
func (b *binder) frameOffset(e *logical.Expr) types.Value {
	if e.Nests() {
		b.unsupported(nowhere, "a frame offset from a function that needs the session")
	}
	if b.err != nil || b.ctx.Describing {
		b.ctx.Incomplete = true
		return types.Value{}
	}
	value, err := eval.Value(e, b.ctx.Env)
	zero, _ := types.Parse(e.Type.Base(), []byte("0"))
	switch {
	case err != nil:
		b.report(nowhere, err)
	case value.Null:
		b.fail(nowhere, sqlerr.NullValueNotAllowed, "frame offset must not be null")
	case types.Compare(e.Type.Class(), value, zero) < 0:
		b.fail(nowhere, sqlerr.InvalidPrecedingOrFollowingSize, "frame offset must not be negative")
	}
	return value
}

// rangeBound returns a sort key and its value at an offset, both in a type that the sum cannot overflow.
// isUpper says that the frame has the keys up to that value, rather than those from it on.
func (b *binder) rangeBound(key, offset *logical.Expr, subtract, isUpper bool, at int32) []*logical.Expr {
	key = withoutDomain(key)
	keyType, offsetType, sumType := key.Type.Base(), key.Type.Base(), key.Type.Base()
	switch class := key.Type.Class(); {
	case keyType == types.Int2 || keyType == types.Int4 || keyType == types.Int8:
		keyType, offsetType, sumType = types.Numeric, types.Int8, types.Numeric
	case class == types.ClassFloat:
		keyType, offsetType, sumType = types.Float8, types.Float8, types.Float8
	case keyType == types.Date:
		keyType, offsetType, sumType = types.Timestamp, types.Interval, types.Interval
	case keyType.Category() == types.DatetimeCategory:
		offsetType, sumType = types.Interval, types.Interval
	case keyType != types.Numeric && keyType != types.Interval:
		b.unsupported(at, "RANGE with an offset for a column of type "+keyType.String())
		return nil
	}
	f, err := function.ResolveOperator(map[bool]string{true: "-", false: "+"}[subtract], []types.Type{keyType, sumType})
	if offset = b.convert(offset, offsetType, function.Implicit, at); err != nil || offset == nil {
		b.unsupported(at, "RANGE with this offset for a column of type "+key.Type.Base().String())
		return nil
	}
	if keyType == types.Time || keyType == types.Timetz {
		offset = logical.Call(function.ClockOffset, offset)
		if b.frameOffset(offset); subtract {
			offset = b.operator("-", at, offset)
		}
		return []*logical.Expr{key, logical.Call(function.ClockBound, key, offset).WithType(keyType)}
	}
	size := b.frameOffset(offset)
	key = b.implicit(key, keyType, at)
	bound := b.apply(f, at, []*logical.Expr{key, offset})
	if b.err != nil || b.ctx.Describing || offsetType != types.Float8 && offsetType != types.Numeric {
		return []*logical.Expr{key, bound}
	}
	infinity := func(positive bool) *logical.Expr {
		return b.implicit(logical.Const(types.TextValue(map[bool]string{true: "inf", false: "-inf"}[positive]), types.Unknown), keyType, at)
	}
	switch order := types.Compare(keyType.Class(), size, infinity(true).Value); {
	case order > 0:
		b.fail(at, sqlerr.InvalidPrecedingOrFollowingSize, "frame offset must not be NaN")
	case order == 0:
		// Where the two infinities cancel, the bound admits every number.
		bound = logical.Case(logical.Compare(function.Equal, key, infinity(subtract)), infinity(isUpper), bound)
	}
	return []*logical.Expr{key, bound}
}
