package jsonquery

import (
	"strconv"

	"troupe/sql/sqlerr"
	"troupe/sql/types/jsonb"
	"troupe/sql/types/jsonpath"
	"troupe/sql/types/jsontext"
)

// chain applies the steps from n on to an item.
func (q *Query) chain(n *jsonpath.Node, it item, s scope, out sink) error {
	switch err := q.tick(); {
	case err != nil:
		return err
	case n == nil && out == nil:
		return errEnough
	case n == nil:
		return out(it)
	case q.depth >= maxRunningSteps:
		return sqlerr.New(sqlerr.StatementTooComplex, "stack depth limit exceeded")
	}
	q.depth++
	defer func() { q.depth-- }()
	if q.Path.Strict || it.Kind() != jsontext.Array || !unwraps(n.Op) {
		return q.step(n, it, s, out)
	}
	for i := range it.Len() {
		if err := q.step(n, it.part(it.Child(i)), s, out); err != nil {
			return err
		}
	}
	return nil
}

// unwraps reports whether a lax step is applied to an array's elements rather than to the array.
func unwraps(op jsonpath.Op) bool {
	return op == jsonpath.Member || op == jsonpath.AnyMember || op == jsonpath.Filter || op >= jsonpath.Abs
}

func (q *Query) step(n *jsonpath.Node, it item, s scope, out sink) (err error) {
	switch n.Op {
	case jsonpath.Literal:
		it = item{Value: n.Value}
	case jsonpath.Root:
		it = item{Value: q.root}
	case jsonpath.Current:
		it = s.current
	case jsonpath.Last:
		it = integer(int64(s.last))
	case jsonpath.Variable:
		it, err = q.variable(n.Value.Scalar())
	case jsonpath.Member:
		field := it.Field(n.Value.Scalar())
		switch {
		case field != nil:
			it = it.part(field)
		case it.Kind() == jsontext.Object && !s.lenient:
			return fault(sqlerr.JSONMemberNotFound, `JSON object does not contain key "%s"`, n.Value.Scalar())
		default:
			return s.misfit(sqlerr.JSONMemberNotFound, "member accessor", "an object")
		}
	case jsonpath.AnyMember:
		if it.Kind() != jsontext.Object {
			return s.misfit(sqlerr.JSONObjectNotFound, "wildcard member accessor", "an object")
		}
		return q.children(n.Next, it, 0, it.Len()-1, s, out)
	case jsonpath.AnyElement, jsonpath.Elements:
		return q.elements(n, it, s, out)
	case jsonpath.Descendants:
		s.lenient = true
		return q.descend(n, it, 0, s, out)
	case jsonpath.Filter:
		inner := s
		inner.current = it
		if truth, err := q.test(n.Left, inner); truth != True || err != nil {
			return err
		}
	case jsonpath.Add, jsonpath.Subtract, jsonpath.Multiply, jsonpath.Divide, jsonpath.Modulo:
		it, err = q.arithmetic(n, s)
	case jsonpath.Plus, jsonpath.Minus:
		return q.signed(n, s, out)
	case jsonpath.KeyValue:
		return q.keyValues(n, it, s, out)
	case jsonpath.Size:
		switch {
		case it.Kind() == jsontext.Array:
			it = integer(int64(it.Len()))
		case q.Path.Strict:
			return s.misfit(sqlerr.JSONArrayNotFound, "item method .size()", "an array")
		default:
			it = integer(1)
		}
	case jsonpath.Type:
		it = item{Value: jsonb.NewString(it.typeName())}
	case jsonpath.Abs, jsonpath.Floor, jsonpath.Ceiling:
		it, err = rounded(n.Op, it)
	case jsonpath.Double:
		it, err = double(it)
	case jsonpath.Datetime:
		it, err = datetime(it, n.Value)
	default:
		var truth Truth
		truth, err = q.test(n, s)
		it = item{Value: [...]jsonb.Value{False: jsonb.False, True: jsonb.True, Unknown: jsonb.Null}[truth]}
	}
	if err != nil {
		return err
	}
	return q.chain(n.Next, it, s, out)
}

func (s scope) misfit(code sqlerr.Code, step, needs string) error {
	if s.lenient {
		return nil
	}
	return fault(code, "jsonpath %s can only be applied to %s", step, needs)
}

func integer(n int64) item {
	return item{Value: jsonb.NewNumber(strconv.AppendInt(make([]byte, 0, 8), n, 10))}
}

// variable gives null if there are no variables at all, as PostgreSQL's operators do.
func (q *Query) variable(name []byte) (item, error) {
	if q.Variables == nil {
		return item{Value: jsonb.Null}, nil
	}
	value := q.Variables.Field(name)
	if value == nil {
		return item{}, sqlerr.New(sqlerr.UndefinedObject, `could not find jsonpath variable "%s"`, name)
	}
	return item{Value: value, origin: &origin{1, q.Variables}}, nil
}

// children passes on those from one index to another.
func (q *Query) children(next *jsonpath.Node, it item, from, to int, s scope, out sink) (err error) {
	for i := from; i <= to && err == nil; i++ {
		err = q.chain(next, it.part(it.Child(i)), s, out)
	}
	return err
}

func (q *Query) elements(n *jsonpath.Node, it item, s scope, out sink) error {
	isArray, last := it.Kind() == jsontext.Array, 0
	switch {
	case isArray:
		last = it.Len() - 1
	case q.Path.Strict && n.Op == jsonpath.AnyElement:
		return s.misfit(sqlerr.JSONArrayNotFound, "wildcard array accessor", "an array")
	case q.Path.Strict:
		return s.misfit(sqlerr.JSONArrayNotFound, "array accessor", "an array")
	}
	visit := func(from, to int) error {
		if !isArray && from <= to { // A lax path takes it for an array of one.
			return q.chain(n.Next, it, s, out)
		}
		return q.children(n.Next, it, from, to, s, out)
	}
	if n.Op == jsonpath.AnyElement {
		return visit(0, last)
	}
	s.last = last
	for _, r := range n.Ranges {
		from, err := q.subscript(r.From, s)
		to := from
		if r.To != nil && err == nil {
			to, err = q.subscript(r.To, s)
		}
		if err == nil && !s.lenient && (from < 0 || from > to || to > last) {
			err = fault(sqlerr.InvalidJSONSubscript, "jsonpath array subscript is out of bounds")
		}
		if err == nil {
			err = visit(max(from, 0), min(to, last))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (q *Query) descend(n *jsonpath.Node, it item, level int, s scope, out sink) (err error) {
	isLeaf := it.Kind().IsScalar()
	if level >= n.FromLevel || level > 0 && isLeaf && n.FromLevel == jsonpath.LastLevel && n.ToLevel == jsonpath.LastLevel {
		err = q.chain(n.Next, it, s, out)
	}
	if isLeaf || level >= n.ToLevel {
		return err
	}
	q.depth++
	defer func() { q.depth-- }()
	for i := 0; err == nil && i < it.Len(); i++ {
		if err = q.tick(); err == nil {
			err = q.descend(n, it.part(it.Child(i)), level+1, s, out)
		}
	}
	return err
}
