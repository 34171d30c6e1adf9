package logical

import (
	"slices"

	"troupe/sql/function"
	"troupe/sql/types"
)

// ExprKind says what an expression computes.
type ExprKind uint8

// The kinds of expression.
const (
	KindConst  ExprKind = iota // Value
	KindColumn                 // Col
	KindCall                   // Func(Args...)
	// KindCompare compares two arguments of one class by Op.
	KindCompare
	// KindSame is IS NOT DISTINCT FROM.
	KindSame
	// KindIn tests Args[0] against the other arguments, which are constants of its class.
	KindIn
	KindAnd
	KindOr
	KindNot
	KindIsNull
	// KindCase has conditions and results in turn, and then the ELSE result.
	KindCase
	KindCoalesce
	// KindLet computes Args[0] once, and then Args[1] with that value as column Col.
	KindLet
	// KindParam is parameter number Value.Word of a statement that is being described, or planned before its values are known.
	KindParam
	// KindScalar is Args[0] for the one row of Subquery, which is all NULL if there is none.
	// Those in one projection that have the same Subquery share one run of it.
	KindScalar
	// KindExists is whether Subquery has a row.
	KindExists
	// KindAny is the OR of Args[0] over the rows of Subquery.
	KindAny
)

// Expr is a scalar expression. Plans carry it to the segments, by which time it has no subquery.
type Expr struct {
	_        struct{} `cbor:",toarray"`
	Kind     ExprKind
	Type     types.Type
	Value    types.Value
	Col      ColumnID
	Func     function.ID
	Op       function.Comparison
	Args     []*Expr
	Subquery *Node `cbor:"-"`
}

// The boolean constants.
var (
	True  = Const(types.BoolValue(true), types.Bool)
	False = Const(types.BoolValue(false), types.Bool)
)

// Const returns a constant.
func Const(v types.Value, t types.Type) *Expr { return &Expr{Kind: KindConst, Type: t, Value: v} }

// Null returns the NULL of a type.
func Null(t types.Type) *Expr { return Const(types.Null, t) }

// Column returns a reference to a column.
func Column(id ColumnID, t types.Type) *Expr { return &Expr{Kind: KindColumn, Type: t, Col: id} }

// Call returns a call of a function, or the comparison that it stands for.
func Call(f *function.Func, args ...*Expr) *Expr {
	if f.Comparison != 0 {
		return Compare(f.Comparison, args[0], args[1])
	}
	return &Expr{Kind: KindCall, Type: f.Result, Func: f.ID, Args: args}
}

// Compare returns a comparison.
func Compare(op function.Comparison, a, b *Expr) *Expr {
	return &Expr{Kind: KindCompare, Type: types.Bool, Op: op, Args: []*Expr{a, b}}
}

// Predicate returns a boolean expression of a kind that has nothing but arguments.
func Predicate(kind ExprKind, args ...*Expr) *Expr {
	return &Expr{Kind: kind, Type: types.Bool, Args: args}
}

// Not returns the negation of e.
func Not(e *Expr) *Expr { return Predicate(KindNot, e) }

// And returns the conjunction of any number of terms.
func And(terms ...*Expr) *Expr { return connect(KindAnd, True, terms) }

// Or returns the disjunction of any number of terms.
func Or(terms ...*Expr) *Expr { return connect(KindOr, False, terms) }

func connect(kind ExprKind, neutral *Expr, terms []*Expr) *Expr {
	var flat []*Expr
	for _, term := range terms {
		flat = append(flat, term.Terms(kind)...)
	}
	switch len(flat) {
	case 0:
		return neutral
	case 1:
		return flat[0]
	}
	return Predicate(kind, flat...)
}

// Case returns CASE WHEN cond THEN then ELSE otherwise END.
func Case(cond, then, otherwise *Expr) *Expr {
	return &Expr{Kind: KindCase, Type: otherwise.Type, Args: []*Expr{cond, then, otherwise}}
}

// Coalesce returns the first of its arguments, all of one type, that is not NULL.
func Coalesce(args ...*Expr) *Expr { return &Expr{Kind: KindCoalesce, Type: args[0].Type, Args: args} }

// Scalar returns a value of the one row of a subquery.
func Scalar(subquery *Node, value *Expr) *Expr {
	return &Expr{Kind: KindScalar, Type: value.Type, Args: []*Expr{value}, Subquery: subquery}
}

// Terms returns the operands of an AND or OR, or e alone if it is of another kind.
func (e *Expr) Terms(kind ExprKind) []*Expr {
	if e.Kind == kind {
		return slices.Clip(e.Args)
	}
	return []*Expr{e}
}

// Function returns the function that a call names.
func (e *Expr) Function() *function.Func { return function.ByID(e.Func) }

// IsNull reports whether e is the constant NULL.
func (e *Expr) IsNull() bool { return e.Kind == KindConst && e.Value.Null }

// IsBool reports whether e, a boolean, is the given constant.
func (e *Expr) IsBool(b bool) bool { return e.Kind == KindConst && e.Value == types.BoolValue(b) }

// WithType returns a copy of e with another type.
func (e *Expr) WithType(t types.Type) *Expr {
	c := *e
	c.Type = t
	return &c
}

// WithArgs returns a copy of e with other arguments.
func (e *Expr) WithArgs(args ...*Expr) *Expr {
	c := *e
	c.Args = args
	return &c
}

// MapArgs returns e with f applied to each argument, or e itself if that changes nothing.
func (e *Expr) MapArgs(f func(*Expr) *Expr) *Expr {
	var args []*Expr
	for i, arg := range e.Args {
		if mapped := f(arg); mapped != arg {
			if args == nil {
				args = slices.Clone(e.Args)
			}
			args[i] = mapped
		}
	}
	if args == nil {
		return e
	}
	return e.WithArgs(args...)
}

// Substitute replaces columns, also where a subquery refers to them.
func (e *Expr) Substitute(with map[ColumnID]*Expr) *Expr {
	if e.Kind == KindColumn && with[e.Col] != nil {
		return with[e.Col]
	}
	e = e.MapArgs(func(arg *Expr) *Expr { return arg.Substitute(with) })
	if e.Subquery != nil {
		c := *e
		c.Subquery = e.Subquery.SubstituteOuter(with)
		return &c
	}
	return e
}

// Contains reports whether e or any expression inside it, outside subqueries, passes a test.
func (e *Expr) Contains(test func(*Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Contains(test) })
}

// Size counts the nodes of e, up to a limit.
func (e *Expr) Size(limit int) int {
	size := 0
	e.Contains(func(*Expr) bool { size++; return size >= limit })
	return size
}

// HasSubquery reports whether e holds a subquery.
func (e *Expr) HasSubquery() bool { return e.Contains(func(x *Expr) bool { return x.Subquery != nil }) }

// Volatile reports whether two evaluations on the same row may differ.
func (e *Expr) Volatile() bool {
	return e.Contains(func(x *Expr) bool {
		return x.Kind == KindCall && x.Function().Volatility == function.Volatile ||
			x.Subquery != nil && x.Subquery.Volatile()
	})
}

// OnCoordinator reports whether only the coordinator can compute e.
func (e *Expr) OnCoordinator() bool {
	return e.Contains(func(x *Expr) bool { return x.Kind == KindCall && x.Function().OnCoordinator })
}

// Nests reports whether e calls a function that runs statements.
func (e *Expr) Nests() bool {
	return e.Contains(func(x *Expr) bool { return x.Kind == KindCall && x.Function().Nests })
}

// MayWrite reports whether e calls a function whose statements may change data, so that it matters for just which rows it is computed.
func (e *Expr) MayWrite() bool {
	return e.Contains(func(x *Expr) bool {
		return x.Kind == KindCall && x.Function().Nests && x.Function().Volatility == function.Volatile
	})
}

// MayFail reports whether some row could make e raise an error.
func (e *Expr) MayFail() bool {
	return e.Contains(func(x *Expr) bool {
		return x.Kind == KindCall && !x.Function().NeverFails || x.Subquery != nil
	})
}

// Columns returns the columns that e reads from outside itself.
func (e *Expr) Columns() Set {
	var s Set
	e.addColumns(&s)
	return s
}

func (e *Expr) addColumns(s *Set) {
	switch {
	case e.Kind == KindColumn:
		s.Add(e.Col)
	case e.Kind == KindLet:
		s.AddAll(ColumnsOf(e.Args).Minus(SetOf(e.Col)))
	case e.Subquery != nil:
		s.AddAll(ColumnsOf(e.Args).Minus(e.Subquery.OutputSet()))
		s.AddAll(e.Subquery.Outer())
	default:
		for _, arg := range e.Args {
			arg.addColumns(s)
		}
	}
}

// ColumnsOf returns the columns that any of the expressions reads.
func ColumnsOf(exprs []*Expr) Set {
	var s Set
	for _, e := range exprs {
		e.addColumns(&s)
	}
	return s
}

// Equal reports whether two expressions are written the same.
func (e *Expr) Equal(other *Expr) bool {
	return e == other || e.Kind == other.Kind && e.Type == other.Type && e.Value == other.Value &&
		e.Col == other.Col && e.Func == other.Func && e.Op == other.Op && e.Subquery == other.Subquery &&
		slices.EqualFunc(e.Args, other.Args, (*Expr).Equal)
}
