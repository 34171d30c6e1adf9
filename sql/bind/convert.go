package bind

import (
	"errors"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// convert returns e as another type, or nil if the context allows no such cast.
// A target with no modifier accepts a value with any.
func (b *binder) convert(e *logical.Expr, to types.Type, context function.Coercion, at int32) *logical.Expr {
	switch {
	case e.Type == to:
		return e
	case to.Domain() != 0:
		if e = b.convert(e, to.Underlying(), context, at); e == nil {
			return nil
		}
		return b.constrained(e, to)
	case e.Type.Domain() != 0:
		return b.convert(withoutDomain(e), to, context, at)
	case e.Type.OID == to.OID && e.Type.Shape == to.Shape, to == types.Record && e.Type.IsRecord():
	case e.Type.IsRecord() && to.IsRecord() && (e.Type.OID == types.RecordOID || to.OID == types.RecordOID || context == function.Explicit && isConstruct(e, function.MakeRecord)):
		return b.convertRecord(e, to, context, at)
	case e.Type.OID == types.RecordArrayOID && to.OID == types.RecordArrayOID:
		return b.convertRecordArray(e, to, at)
	case e.Type == types.Unknown && to.IsReference():
		return b.convert(b.settle(e), to, function.Explicit, at)
	case e.Type == types.Unknown && to.IsArray() && to.Element().IsReference():
		return b.convert(b.typeLiteral(e, types.ArrayOf(types.Text), at), to, function.Explicit, at)
	case e.Type == types.Unknown:
		e = b.typeLiteral(e, to, at)
	default:
		cast := function.FindConversion(e.Type, to, context)
		if cast == nil {
			return nil
		}
		if cast.NeedsModifier {
			return logical.Call(cast, e).WithType(to)
		}
		e = logical.Call(cast, e).WithType(to.Base())
	}
	if to.Mod == types.NoMod || to == e.Type {
		return e
	}
	return logical.Call(function.ModifierCast(to.OID, context == function.Explicit), e).WithType(to)
}

func (b *binder) typeLiteral(e *logical.Expr, to types.Type, at int32) *logical.Expr {
	// An interval's fields say how to read the text; other modifiers apply afterwards.
	if to.OID != types.IntervalOID {
		to = to.Base()
	}
	if e.Kind == logical.KindParam {
		param := &b.ctx.Params[e.Value.Word]
		if *param != types.Unknown && param.OID != to.OID {
			b.report(at, sqlerr.New(sqlerr.AmbiguousParameter, "inconsistent types deduced for parameter $%d", e.Value.Word+1).
				WithDetail("%s versus %s", *param, to))
		}
		*param = to.Base()
		return e.WithType(to)
	}
	if e.IsNull() || b.err != nil {
		return logical.Null(to)
	}
	value, err := types.Clock{Zone: b.ctx.Env.Zone()}.Parse(to, []byte(e.Value.Bytes))
	isRelative := errors.Is(err, types.ErrNeedsClock)
	if isRelative {
		b.ctx.Incomplete = true
		value, err = b.ctx.Env.Clock().Parse(to, []byte(e.Value.Bytes))
	}
	if err != nil {
		if place, ok := b.places[e]; ok {
			at = place
		}
		b.report(at, err)
		return logical.Null(to)
	}
	if literal := b.literals[e]; literal != nil && (isRelative || to.OutputNeedsSession()) {
		b.ctx.Moments[literal] = string(types.AppendText(nil, to, value, types.Zone{}))
	}
	constant := logical.Const(value, to)
	if place, ok := b.places[e]; ok && b.storedLiterals != nil && b.stored == 1 {
		b.storedLiterals[place] = constant
	}
	return constant
}

// implicit converts e to a type that resolution has chosen for it.
func (b *binder) implicit(e *logical.Expr, to types.Type, at int32) *logical.Expr {
	if converted := b.convert(e, to, function.Implicit, at); converted != nil {
		return converted
	}
	b.fail(at, sqlerr.CannotCoerce, "could not convert type %s to %s", e.Type.Base(), to.Base())
	return logical.Null(to)
}

func (b *binder) explicit(e *logical.Expr, to types.Type, at int32) *logical.Expr {
	if converted := b.convert(e, to, function.Explicit, at); converted != nil && (to == types.Record || to == types.ArrayOf(types.Record)) {
		return converted
	} else if converted != nil {
		return relabel(converted, to)
	}
	return b.fail(at, sqlerr.CannotCoerce, "cannot cast type %s to %s", e.Type.Base(), to.Base())
}

// relabel drops the modifier of e's type, if t has none.
func relabel(e *logical.Expr, t types.Type) *logical.Expr {
	if e.Type == t {
		return e
	}
	// A cast applies the modifier of its own type, so wrap it rather than change that.
	return logical.Coalesce(e).WithType(t)
}

// require converts the argument of a clause to the type that the clause takes.
func (b *binder) require(e *logical.Expr, t types.Type, clause string, at int32) *logical.Expr {
	if converted := b.convert(e, t, function.Assignment, at); converted != nil {
		return converted
	}
	b.fail(at, sqlerr.DatatypeMismatch, "argument of %s must be type %s, not type %s", clause, t, e.Type.Base())
	return logical.Null(t)
}

func (b *binder) condition(node *pg.Node, s *scope, clause string) *logical.Expr {
	e := b.expr(node, s)
	if e.Type == types.Bool {
		return e
	}
	return b.require(e, types.Bool, clause, locate(node))
}

// unify converts expressions to their common type. If set, at gives the position of each.
func (b *binder) unify(construct string, exprs []*logical.Expr, at func(i int) int32) ([]*logical.Expr, types.Type) {
	candidates := logical.TypesOf(exprs)
	common, err := function.CommonType(construct, candidates)
	if err != nil {
		place := int32(nowhere)
		for i := 1; at != nil && place == nowhere && i < min(len(exprs), 1000); i++ {
			if _, early := function.CommonType(construct, candidates[:i+1]); early != nil {
				place = at(i)
			}
		}
		b.report(place, err)
		return exprs, types.Text
	}
	if slices.ContainsFunc(candidates, func(t types.Type) bool { return t != common }) {
		common = common.Base()
	}
	converted := make([]*logical.Expr, len(exprs))
	for i, e := range exprs {
		converted[i] = b.implicit(e, common, nowhere)
	}
	return converted, common
}
