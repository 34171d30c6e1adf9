package function

import (
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/types/jsonb"
	"troupe/sql/types/jsontext"
	"troupe/sql/vector"
)

// This file turns JSON into SQL records and arrays.

func init() {
	textJSON.declareRecords(func(v jsontext.Value) []byte { return v })
	binaryJSON.declareRecords(func(v jsonb.Value) []byte { return v.AppendText(nil) })
}

func (j jsonType[V]) declareRecords(text func(V) []byte) {
	// The document is the first argument, or else follows a record that has the defaults.
	for name, args := range map[string][]types.Type{"_to_record": {j.Type}, "_populate_record": {AnyElement, j.Type}} {
		at, result := len(args)-1, types.Record
		if at > 0 {
			result = AnyElement
		}
		register(Func{Name: j.name + name, Args: args, Result: result, Volatility: Stable, Kernel: eachRow(func(c *Call, row int) error {
			base, p := types.Null, populator[V]{c.Env.Clock(), text}
			if at > 0 {
				base = c.Args[0].Value(row)
			}
			err := checkPopulated(c.Result)
			if !c.Args[at].IsNull(row) && err == nil {
				var v V
				if v, err = j.open(c.text(at, row)); err == nil {
					base, err = p.record(c.Result, v, base)
				}
			}
			c.Out.AppendValue(base)
			return err
		})})
		register(Func{Name: j.name + name + "set", Args: args, Result: result, Volatility: Stable, Rows: func(s *Series) error {
			base, p := types.Null, populator[V]{s.Env.Clock(), text}
			if at > 0 {
				base = s.Args[0]
			}
			if err := checkPopulated(s.Result); err != nil || s.Args[at].Null {
				return err
			}
			v, err := j.open([]byte(s.Args[at].Bytes))
			if err != nil {
				return err
			}
			return p.records(s, v, base)
		}})
	}
}

func checkPopulated(t types.Type) error {
	switch {
	case !t.IsRecord():
		return sqlerr.New(sqlerr.DatatypeMismatch, "the first argument must be a row type")
	case t.Base() == types.Record:
		return sqlerr.New(sqlerr.FeatureNotSupported, "could not determine row type for the result of a JSON function").
			WithHint("Provide a non-null record argument, or call the function in the FROM clause using a column definition list.")
	}
	return nil
}

type populator[V jsonValue[V]] struct {
	clock types.Clock
	text  func(V) []byte
}

func (p populator[V]) records(s *Series, array V, base types.Value) error {
	if array.Kind() != jsontext.Array {
		return badJSON("cannot make a set of records from %s", describeMisfit(array.Kind(), "an object"))
	}
	for element := range array.Elements() {
		record, err := p.record(s.Result, element, base)
		if err == nil {
			err = s.Add(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// record takes the fields that the object lacks from base.
func (p populator[V]) record(t types.Type, object V, base types.Value) (_ types.Value, err error) {
	if object.Kind() != jsontext.Object {
		return types.Null, badJSON("cannot make a record from %s", describeMisfit(object.Kind(), "an array"))
	}
	var defaults types.Items
	if !base.Null {
		defaults = base.Record()
	}
	values := make([]types.Value, len(t.Fields()))
	for i, field := range t.Fields() {
		if values[i] = types.Null; !base.Null {
			values[i] = defaults.Value(i)
		}
		if v := object.Field([]byte(field.Name)); v != nil {
			if values[i], err = p.value(field.Type, v, values[i]); err != nil {
				return types.Null, err
			}
		}
	}
	return types.RecordValue(t, values...), nil
}

func (p populator[V]) value(t types.Type, v V, base types.Value) (types.Value, error) {
	switch kind := v.Kind(); {
	case kind == jsontext.Null:
		return types.Null, nil
	case t.IsJSON():
		return p.clock.Parse(t, p.text(v))
	case t.IsArray() && kind != jsontext.String:
		return p.array(t.Element(), v)
	case t.IsRecord() && kind != jsontext.String:
		return p.record(t, v, base)
	}
	return p.clock.Parse(t, v.AppendPlain(nil))
}

// array has as many dimensions as there are arrays around the first element.
func (p populator[V]) array(element types.Type, v V) (types.Value, error) {
	var dims []types.Dimension
	for first := v; first != nil && first.Kind() == jsontext.Array && len(dims) <= types.MaxDimensions; first = first.Element(0) {
		dims = append(dims, types.Dimension{Lower: 1, Length: first.Len()})
	}
	if _, err := types.CountElements(dims); err != nil {
		return types.Null, err
	} else if dims == nil {
		return types.Null, errExpectedJSONArray
	}
	var b types.Builder
	err := p.addElements(&b, element, v, dims)
	return types.Value{Bytes: string(b.AppendArray(nil, element.Class(), dims...))}, err
}

var errExpectedJSONArray = sqlerr.New(sqlerr.InvalidTextRepresentation, "expected JSON array")

func (p populator[V]) addElements(b *types.Builder, t types.Type, v V, dims []types.Dimension) error {
	switch {
	case len(dims) == 0:
		value, err := p.value(t, v, types.Null)
		if b.Add(t.Class(), value); b.Size() > vector.MaxValueBytes {
			return errStringTooLong
		}
		return err
	case v.Kind() != jsontext.Array:
		return errExpectedJSONArray
	case v.Len() != dims[0].Length:
		return sqlerr.New(sqlerr.InvalidTextRepresentation, "malformed JSON array").
			WithDetail("Multidimensional arrays must have sub-arrays with matching dimensions.")
	}
	for element := range v.Elements() {
		if err := p.addElements(b, t, element, dims[1:]); err != nil {
			return err
		}
	}
	return nil
}
