package function

import (
	"strings"

	"troupe/sql/types"
)

// This file has the functions between arrays and delimited strings.

func init() {
	text := types.Text
	register(Func{Name: "string_to_array", Args: []types.Type{text, text, text}, Result: textArray,
		Kernel: nesting(func(c *Call, row int, b *types.Builder) error {
			if c.Args[0].IsNull(row) {
				return c.addNull()
			}
			err := splitString(c.Args[0].Value(row), c.Args[1].Value(row), c.Args[2].Value(row), func(field types.Value) error {
				b.Add(types.ClassText, field)
				return c.checkRoom(nil, b.Size())
			})
			if err != nil {
				return err
			}
			return c.addArray(b)
		})}).withDefaults(types.Null)
	defineRows("string_to_table", text, func(s *Series) error { return splitString(s.Args[0], s.Args[1], s.Args[2], s.Add) }, text, text, text).
		withDefaults(types.Null).Strict = false
	register(Func{Name: "array_to_string", Args: []types.Type{AnyArray, text, text}, Result: text, Volatility: Stable, Kernel: eachRow(joinElements)}).
		withDefaults(types.Null)
}

// splitString passes add each field, with NULL for those that equal null. A NULL delimiter splits between characters.
func splitString(text, delimiter, null types.Value, add func(types.Value) error) error {
	fields := strings.SplitSeq(text.Bytes, delimiter.Bytes)
	if text.Bytes == "" {
		return nil
	} else if delimiter == types.TextValue("") {
		fields = func(yield func(string) bool) { yield(text.Bytes) }
	}
	for field := range fields {
		value := types.TextValue(field)
		if value == null {
			value = types.Null
		}
		if err := add(value); err != nil {
			return err
		}
	}
	return nil
}

func joinElements(c *Call, row int) error {
	if c.Args[0].IsNull(row) || c.Args[1].IsNull(row) {
		return c.addNull()
	}
	a, element, zone, joined := c.Args[0].Array(row), c.ArgTypes[0].Element(), c.Env.Zone(), memoOf[[]byte](c)
	text, first := (*joined)[:0], true
	for i := range a.Len() {
		if a.IsNull(i) && c.Args[2].IsNull(row) {
			continue
		}
		if !first {
			text = append(text, c.text(1, row)...)
		}
		if first = false; a.IsNull(i) {
			text = append(text, c.text(2, row)...)
		} else {
			text = types.AppendText(text, element, a.Value(i), zone)
		}
		if err := c.checkRoom(text, 0); err != nil {
			return err
		}
	}
	*joined = text
	c.Out.AppendBytes(text)
	return nil
}
