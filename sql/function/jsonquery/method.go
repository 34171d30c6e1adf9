package jsonquery

import (
	"math"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/types/jsonb"
	"troupe/sql/types/jsonpath"
	"troupe/sql/types/jsontext"
)

// This file has the steps that compute new items.

func (it item) typeName() string {
	if it.moment != nil {
		return it.moment.typeName()
	}
	return it.Kind().Name()
}

func (it item) decimal() types.Decimal {
	d, _ := types.ParseDecimal(string(it.Scalar())) // A jsonb holds only valid ones.
	return d
}

func number(d types.Decimal, err error) (item, error) {
	if err != nil {
		return item{}, dataFault{err}
	}
	return item{Value: jsonb.NewNumber(d.Append(nil))}, nil
}

func onlyNumber(items []item) bool { return len(items) == 1 && items[0].Kind() == jsontext.Number }

func (q *Query) subscript(n *jsonpath.Node, s scope) (int, error) {
	defer q.release(q.held)
	items, err := q.collect(nil, n, s, false)
	if err != nil {
		return 0, err
	}
	if !onlyNumber(items) {
		return 0, fault(sqlerr.InvalidJSONSubscript, "jsonpath array subscript is not a single numeric value")
	}
	index, fits := items[0].decimal().Trunc(0).Int64()
	if !fits || index != int64(int32(index)) {
		return 0, fault(sqlerr.InvalidJSONSubscript, "jsonpath array subscript is out of integer range")
	}
	return int(index), nil
}

var operators = map[jsonpath.Op]func(a, b types.Decimal) (types.Decimal, error){
	jsonpath.Add: types.Decimal.Add, jsonpath.Subtract: types.Decimal.Sub,
	jsonpath.Multiply: types.Decimal.Mul, jsonpath.Divide: types.Decimal.Div, jsonpath.Modulo: types.Decimal.Mod,
}

func (q *Query) arithmetic(n *jsonpath.Node, s scope) (_ item, err error) {
	defer q.release(q.held)
	var operands [2][]item
	for i, operand := range [...]*jsonpath.Node{n.Left, n.Right} {
		if operands[i], err = q.collect(nil, operand, s, true); err != nil {
			return item{}, err
		}
	}
	for i, side := range [...]string{"left", "right"} {
		if !onlyNumber(operands[i]) {
			return item{}, fault(sqlerr.SingletonJSONItemRequired, "%s operand of jsonpath operator %s is not a single numeric value", side, n.Op)
		}
	}
	return number(operators[n.Op](operands[0][0].decimal(), operands[1][0].decimal()))
}

func (q *Query) signed(n *jsonpath.Node, s scope, out sink) error {
	defer q.release(q.held)
	items, err := q.collect(nil, n.Left, s, true)
	for i := 0; err == nil && i < len(items); i++ {
		switch it := items[i]; {
		case it.Kind() == jsontext.Number:
			if n.Op == jsonpath.Minus {
				it, _ = number(it.decimal().Neg(), nil)
			}
			err = q.chain(n.Next, it, s, out)
		case out != nil || n.Next != nil: // PostgreSQL overlooks the fault when it only looks for some result.
			err = fault(sqlerr.JSONNumberNotFound, "operand of unary jsonpath operator %s is not a numeric value", n.Op)
		}
	}
	return err
}

func rounded(op jsonpath.Op, it item) (item, error) {
	switch {
	case it.Kind() != jsontext.Number:
		return it, fault(sqlerr.NonNumericJSONItem, "jsonpath item method .%s() can only be applied to a numeric value", op)
	case op == jsonpath.Floor:
		return number(it.decimal().Floor())
	case op == jsonpath.Ceiling:
		return number(it.decimal().Ceil())
	}
	return number(it.decimal().Abs(), nil)
}

func double(it item) (item, error) {
	const sureDigits = 15
	if it.Kind() != jsontext.Number && !it.isString() {
		return it, fault(sqlerr.NonNumericJSONItem, "jsonpath item method .double() can only be applied to a string or numeric value")
	}
	v, err := types.Parse(types.Float8, it.Scalar())
	switch valid := err == nil && !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0); {
	case valid && it.isString():
		return number(types.DecimalOfFloat(v.Float(), sureDigits), nil)
	case valid:
		return it, nil
	case it.isString():
		return it, fault(sqlerr.NonNumericJSONItem, "string argument of jsonpath item method .double() is not a valid representation of a double precision number")
	}
	return it, fault(sqlerr.NonNumericJSONItem, "numeric argument of jsonpath item method .double() is out of range for type double precision")
}

// origin is a value that objects are parts of: 0 is the document, 1 the variables, and the rest are made by keyvalue().
type origin struct {
	number int64
	value  jsonb.Value
}

func (q *Query) keyValues(n *jsonpath.Node, it item, s scope, out sink) error {
	const idsPerOrigin = 10_000_000_000
	if it.Kind() != jsontext.Object {
		return fault(sqlerr.JSONObjectNotFound, "jsonpath item method .keyvalue() can only be applied to an object")
	}
	from := origin{0, q.root}
	if it.origin != nil {
		from = *it.origin
	}
	id := integer(from.number*idsPerOrigin + int64(it.OffsetIn(from.value)))
	var b jsonb.Builder
	for key, value := range it.Members() {
		b.Begin(nil)
		b.Open(jsontext.Object)
		b.Member([]byte("id"), id.Value)
		b.Member([]byte("key"), jsonb.NewString(string(key)))
		b.Member([]byte("value"), value)
		b.Close()
		stored, err := b.Finish()
		if q.made++; err == nil {
			pair := jsonb.Open(stored)
			err = q.chain(n.Next, item{Value: pair, origin: &origin{1 + q.made, pair}}, s, out)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
