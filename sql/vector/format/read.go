// Package format moves values between vectors and PostgreSQL's text and binary forms. Package types
// defines those forms; this one chooses a function once per column, and spares the common cases an allocation.
package format

import (
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// TextReader returns a function that appends a row to a vector, from the text form of a value that is
// not NULL. It checks the encoding and applies the type's modifier as an assignment does, and appends
// nothing if it fails. It keeps no state, and no reference to the text.
func TextReader(t types.Type, clock types.Clock) func(out *vector.Vector, text []byte) error {
	switch t.OID {
	case types.Int2OID, types.Int4OID, types.Int8OID:
		return intReader(t)
	case types.NumericOID:
		return numericReader(t)
	case types.TextOID, types.VarcharOID, types.CharOID:
		return stringReader(t)
	}
	return func(out *vector.Vector, text []byte) error { return readAnyForm(out, t, text, clock) }
}

func readAnyForm(out *vector.Vector, t types.Type, text []byte, clock types.Clock) error {
	value, err := clock.Parse(t, text)
	if err == nil {
		out.AppendValue(value)
	}
	return err
}

// plainNumber reads a minus, digits and a point, if there is nothing else and they surely fit a word.
// The scale is -1 if there is no point.
func plainNumber(text []byte) (unscaled int64, scale int, ok bool) {
	sign := int64(1)
	if len(text) > 0 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	scale, digits := -1, len(text)
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			unscaled = unscaled*10 + int64(c-'0')
		case c == '.' && scale < 0:
			scale, digits = len(text)-1-i, digits-1
		default:
			return 0, 0, false
		}
	}
	return sign * unscaled, scale, digits > 0 && digits <= types.MaxNarrowDigits
}

func intReader(t types.Type) func(*vector.Vector, []byte) error {
	unusedBits := uint(64-t.IntBits()) & 63
	return func(out *vector.Vector, text []byte) error {
		if n, scale, ok := plainNumber(text); ok && scale < 0 && n<<unusedBits>>unusedBits == n {
			out.AppendWord(n)
			return nil
		}
		return readAnyForm(out, t, text, types.Clock{})
	}
}

func numericReader(t types.Type) func(*vector.Vector, []byte) error {
	precision, columnScale := t.NumericBounds()
	digits := min(precision, types.MaxNarrowDigits)
	return func(out *vector.Vector, text []byte) error {
		unscaled, scale, ok := plainNumber(text)
		if !ok {
			return readAnyForm(out, t, text, types.Clock{})
		}
		scale = max(scale, 0)
		if missing := columnScale - scale; t.Mod != types.NoMod && missing >= 0 && missing <= digits &&
			!out.Wide && out.Scale == columnScale && max(unscaled, -unscaled) < types.Pow10(digits-missing) {
			out.AppendWord(unscaled * types.Pow10(missing))
			return nil
		}
		d, err := t.FitDecimal(types.NewDecimal(unscaled, scale))
		if err == nil {
			out.AppendDecimal(d)
		}
		return err
	}
}

func stringReader(t types.Type) func(*vector.Vector, []byte) error {
	return func(out *vector.Vector, text []byte) error {
		if err := types.CheckText(text); err != nil {
			return err
		}
		start := len(out.Heap)
		heap, err := t.AppendFitted(vector.Grow(out.Heap, len(text)), text, false)
		if err != nil {
			return err
		}
		if len(heap)-start > vector.MaxValueBytes {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "a value cannot exceed %d bytes", vector.MaxValueBytes)
		}
		out.Heap = heap
		out.AppendWord(vector.Span(start, len(heap)-start))
		return nil
	}
}
