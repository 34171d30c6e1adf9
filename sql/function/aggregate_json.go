package function

import (
	"troupe/sql/types"
	"troupe/sql/vector"
)

// AggregateName returns the name of the aggregate that makes the container.
func (k JSONContainer) AggregateName() string { return k.name("agg") }

func (k JSONContainer) declareAggregate() {
	args := []types.Type{AnyElement}
	if k.Object {
		args = []types.Type{Any, Any}
	}
	register(Func{Name: k.AggregateName(), Args: args, Result: k.result(), Aggregate: &Aggregate{OrderMatters: true, For: func(args []types.Type) Aggregate {
		return Aggregate{
			// The parts are not JSON, but that type holds any bytes.
			State: []types.Type{types.JSON}, OfNoRows: types.Null, OrderMatters: true,
			New: func() Accumulator { return &jsonParts{container: k, args: args} },
		}
	}}})
}

// jsonParts holds the parts of each group's container.
type jsonParts struct {
	groupStrings
	container JSONContainer
	args      []types.Type
	converter jsonConverter
}

func (a *jsonParts) useZone(z types.Zone) { a.converter.zone = z }

func (a *jsonParts) Add(groups []int32, args []*vector.Vector) (err error) {
	j := &a.converter
	for row, g := range groups {
		j.parts = j.parts[:0]
		for i, t := range a.args {
			if j.parts, err = a.container.addPart(j, j.parts, i, t, args[i].Value(row)); err != nil {
				return err
			}
		}
		if err := a.extend(g, j.parts); err != nil {
			return err
		}
	}
	return nil
}

func (a *jsonParts) extend(g int32, parts []byte) error {
	if len(a.values[g])+len(parts) > vector.MaxValueBytes {
		return errStringTooLong
	}
	a.write(g, len(a.values[g]), parts)
	return nil
}

func (a *jsonParts) Merge(groups []int32, state []*vector.Vector) (err error) {
	for row := 0; err == nil && row < len(groups); row++ {
		if !state[0].IsNull(row) {
			err = a.extend(groups[row], state[0].Bytes(row))
		}
	}
	return err
}

func (a *jsonParts) State(out []*vector.Vector, from, to int) { setStrings(out[0], a.values[from:to]) }

func (a *jsonParts) Result(out *vector.Vector, from, to int) (err error) {
	var spacing jsonSpacing
	if a.container.Object {
		spacing.insideBrackets = " "
	} else if a.args[0].IsArray() || a.args[0].IsRecord() {
		spacing.beforeValue = "\n "
	}
	var j jsonConverter
	out.Reset(0)
	for _, parts := range a.values[from:to] {
		if parts == nil {
			out.AppendNull()
			continue
		}
		j.text, err = a.container.appendText(j.text[:0], parts, spacing)
		value := j.text
		if a.container.Binary && err == nil {
			j.parts, err = j.builder.Parse(j.parts[:0], j.text)
			value = j.parts
		}
		if err != nil {
			return err
		} else if len(value) > vector.MaxValueBytes {
			return errStringTooLong
		}
		out.AppendBytes(value)
	}
	return nil
}

func (a *jsonParts) SizeBytes() int64 {
	return a.groupStrings.SizeBytes() + int64(cap(a.converter.parts)+cap(a.converter.scalar))
}
