package function

import (
	"strconv"

	"troupe/sql/types"
	"troupe/sql/types/jsonb"
	"troupe/sql/types/jsontext"
)

// This file turns SQL values into JSON text. A function that returns jsonb then parses that, so both types follow one set of rules.

func init() {
	define("to_json", types.JSON, building(appendAsJSON), AnyElement).withVolatility(Stable)
	define("to_jsonb", types.JSONB, buildingJSON(appendAsJSON), AnyElement).withVolatility(Stable)
	for name, t := range map[string]types.Type{"array_to_json": AnyArray, "row_to_json": types.Record} {
		define(name, types.JSON, building(appendAsJSON), t).withVolatility(Stable)
		define(name, types.JSON, building(appendAsJSON), t, types.Bool).withVolatility(Stable)
	}
}

// appendAsJSON puts the outermost items on lines of their own if a second argument says so.
func appendAsJSON(dst []byte, c *Call, row int) ([]byte, error) {
	comma := ","
	if len(c.Args) > 1 && c.integer(1, row) != 0 {
		comma = ",\n "
	}
	return c.jsonConverter().append(dst, c.ArgTypes[0], c.Args[0].Value(row), comma), nil
}

// buildingJSON is building for a builder of JSON text, whose result may be json or jsonb.
func buildingJSON(build func(dst []byte, c *Call, row int) ([]byte, error)) Kernel {
	return building(func(dst []byte, c *Call, row int) (_ []byte, err error) {
		if c.Result.OID == types.JSONOID {
			return build(dst, c, row)
		}
		j := c.jsonConverter()
		if j.text, err = build(j.text[:0], c, row); err != nil {
			return nil, err
		}
		return j.builder.Parse(dst, j.text)
	})
}

// jsonConverter has the session's zone, and buffers that last from row to row.
type jsonConverter struct {
	zone                types.Zone
	scalar, parts, text []byte
	builder             jsonb.Builder
}

func (c *Call) jsonConverter() *jsonConverter {
	if c.Memo == nil {
		c.Memo = &jsonConverter{zone: c.Env.Zone()}
	}
	return c.Memo.(*jsonConverter)
}

// append separates the outermost items of an array or record with comma.
func (j *jsonConverter) append(dst []byte, t types.Type, v types.Value, comma string) []byte {
	switch {
	case v.Null:
		return append(dst, "null"...)
	case t.IsJSON():
		return types.AppendText(dst, t, v, j.zone)
	case t.IsArray():
		return j.appendAxis(dst, t.Element(), v.Array(), 0, new(int), comma)
	case t.IsRecord():
		dst = append(dst, '{')
		values := v.Record()
		for i, field := range t.Fields() {
			if i > 0 {
				dst = append(dst, comma...)
			}
			dst = j.append(append(jsontext.Quote(dst, []byte(field.Name)), ':'), field.Type, values.Value(i), ",")
		}
		return append(dst, '}')
	}
	text := j.plain(t, v)
	switch t.OID {
	case types.BoolOID:
		return append(dst, text...)
	case types.Int2OID, types.Int4OID, types.Int8OID, types.Float4OID, types.Float8OID, types.NumericOID:
		if jsontext.IsNumber(text) {
			return append(dst, text...)
		}
	}
	return jsontext.Quote(dst, text)
}

// plain returns the text of a scalar, which lasts until the next call.
func (j *jsonConverter) plain(t types.Type, v types.Value) []byte {
	switch {
	case t.OID == types.BoolOID:
		j.scalar = strconv.AppendBool(j.scalar[:0], v.Word != 0)
	case t.IsTimestamp():
		j.scalar = types.AppendJSONTimestamp(j.scalar[:0], t, v.Word, j.zone)
	default:
		j.scalar = types.AppendText(j.scalar[:0], t, v, j.zone)
	}
	return j.scalar
}

// appendAxis takes elements from next on, and advances it.
func (j *jsonConverter) appendAxis(dst []byte, element types.Type, a types.Array, axis int, next *int, comma string) []byte {
	dst = append(dst, '[')
	for i := 0; a.Rank() > 0 && i < a.Dimension(axis).Length; i++ {
		if i > 0 {
			dst = append(dst, comma...)
		}
		if axis+1 < a.Rank() {
			dst = j.appendAxis(dst, element, a, axis+1, next, ",")
		} else {
			dst = j.append(dst, element, a.Value(*next), ",")
			*next++
		}
	}
	return append(dst, ']')
}
