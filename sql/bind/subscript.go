package bind

import (
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file binds the paths into a value, of subscripts and field names, for reading and for assigning.

// follow returns the part of a value that a path leads to.
func (b *binder) follow(value *logical.Expr, path []*pg.Node, s *scope, at int32) *logical.Expr {
	for len(path) > 0 && !b.stopped() {
		var indices []*pg.A_Indices
		switch indices, path = leadingIndices(path); {
		case len(indices) > 0:
			value = b.subscripted(value, indices, s, at)
		case path[0].GetAStar() != nil:
			return b.unsupported(at, "row expansion via \"*\" in this place")
		default:
			if field := b.fieldNamed(value.Type, path[0].GetString_().Sval, at); field >= 0 {
				value, path = fieldOf(value, field), path[1:]
			}
		}
	}
	return value
}

func leadingIndices(path []*pg.Node) (indices []*pg.A_Indices, rest []*pg.Node) {
	for ; len(path) > 0 && path[0].GetAIndices() != nil; path = path[1:] {
		indices = append(indices, path[0].GetAIndices())
	}
	return indices, path
}

func (b *binder) subscripted(value *logical.Expr, indices []*pg.A_Indices, s *scope, at int32) *logical.Expr {
	if value.Type.OID == types.JSONBOID {
		steps, _ := b.jsonSubscripts(indices, s, at)
		return readJSONSubscripts(value, steps)
	} else if value.Type.OID == types.NameOID && len(indices) == 1 && !indices[0].IsSlice {
		return construct(function.NameByte, types.Letter, value, b.require(b.expr(indices[0].Uidx, s), types.Int4, "a subscript", at))
	}
	subscripts, isSlice := b.subscripts(value.Type, indices, s, at)
	return readSubscripts(value, subscripts, isSlice)
}

func readSubscripts(array *logical.Expr, subscripts []*logical.Expr, isSlice bool) *logical.Expr {
	args := append([]*logical.Expr{array}, subscripts...)
	if isSlice {
		return construct(function.ArraySlice, types.ArrayOf(array.Type.Element()), args...)
	}
	return construct(function.ArrayElement, array.Type.Element(), args...)
}

// subscripts binds those of an array: one for each dimension or, if any is a slice, two.
func (b *binder) subscripts(of types.Type, indices []*pg.A_Indices, s *scope, at int32) (exprs []*logical.Expr, isSlice bool) {
	if !of.IsArray() {
		b.fail(at, sqlerr.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting", of.Base())
	} else if err := types.CheckRank(len(indices)); err != nil {
		b.report(at, err)
	}
	bound := func(node *pg.Node, omitted int64) *logical.Expr {
		if node == nil {
			return logical.Int8(omitted)
		} else if e := b.convert(b.expr(node, s), types.Int4, function.Assignment, locate(node)); e != nil {
			return e
		}
		return b.fail(locate(node), sqlerr.DatatypeMismatch, "array subscript must have type integer")
	}
	isSlice = slices.ContainsFunc(indices, func(i *pg.A_Indices) bool { return i.IsSlice })
	for _, i := range indices {
		if i.IsSlice {
			exprs = append(exprs, bound(i.Lidx, math.MinInt64))
		} else if isSlice {
			exprs = append(exprs, logical.Int8(1))
		}
		exprs = append(exprs, bound(i.Uidx, math.MaxInt64))
	}
	return exprs, isSlice
}

// assignPart returns the value of a column, which was whole, after a target's path into it is given a value.
// It is not yet checked against the column's domain.
func (b *binder) assignPart(whole *logical.Expr, col catalog.Column, target *pg.ResTarget, value *logical.Expr, s *scope) *logical.Expr {
	var replaced func(old *logical.Expr, path []*pg.Node) *logical.Expr
	replaced = func(old *logical.Expr, path []*pg.Node) *logical.Expr {
		if len(path) == 0 || b.stopped() {
			return b.assign(value, catalog.Column{Name: col.Name, Type: old.Type}, "expression", target.Location)
		}
		return b.once(old, func(old *logical.Expr) *logical.Expr {
			if indices, rest := leadingIndices(path); len(indices) > 0 && old.Type.OID == types.JSONBOID {
				steps, indexed := b.jsonSubscripts(indices, s, target.Location)
				return assignJSONSubscripts(old, replaced(readJSONSubscripts(old, steps), rest), steps, indexed)
			} else if len(indices) > 0 {
				subscripts, isSlice := b.subscripts(old.Type, indices, s, target.Location)
				setter := function.SetArrayElement
				if b.stopped() {
					return old
				} else if isSlice {
					setter = function.SetArraySlice
				}
				return construct(setter, old.Type, append([]*logical.Expr{old, replaced(readSubscripts(old, subscripts, isSlice), rest)}, subscripts...)...)
			} else if path[0].GetAStar() != nil {
				return b.unsupported(target.Location, "row expansion via \"*\" in this place")
			} else if !old.Type.IsRecord() {
				return b.fail(target.Location, sqlerr.DatatypeMismatch, "cannot assign to a field of column \"%s\" because its type %s is not a composite type", col.Name, old.Type.Base())
			}
			changed, fields := b.fieldNamed(old.Type, path[0].GetString_().Sval, target.Location), make([]*logical.Expr, len(old.Type.Fields()))
			for i := range fields {
				if fields[i] = fieldOf(old, i); i == changed {
					fields[i] = replaced(fields[i], path[1:])
				}
			}
			return construct(function.MakeRecord, old.Type, fields...)
		})
	}
	return replaced(withoutDomain(whole), target.Indirection)
}
