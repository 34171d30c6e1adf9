package types

import (
	"bytes"
	"cmp"

	"troupe/sql/sqlerr"
)

// This file has the text and binary forms of ranges.

func rangeValue(t Type, bounds [2]Bound) (Value, error) {
	r, err := t.NewRange(bounds[0], bounds[1])
	return Value{Bytes: string(r.AppendEncoded(nil, t))}, err
}

func emptyRangeValue(t Type) Value { return Value{Bytes: string(EmptyRange.AppendEncoded(nil, t))} }

func parseRange(c Clock, t Type, text []byte) (_ Value, err error) {
	malformed := func() (Value, error) {
		return Null, sqlerr.New(sqlerr.InvalidTextRepresentation, `malformed range literal: "%s"`, text).
			WithDetail(`A range is "empty", or two bounds with a comma between them, in brackets or parentheses.`)
	}
	whole := bytes.Trim(text, whitespace)
	if bytes.EqualFold(whole, []byte("empty")) {
		return emptyRangeValue(t), nil
	} else if len(whole) == 0 || whole[0] != '[' && whole[0] != '(' {
		return malformed()
	}
	var written [2][]byte
	var lengths [2]int
	rest := whole[1:]
	for i := range written {
		if written[i], lengths[i] = scanField(rest, ",)]"); lengths[i] < 0 || (rest[lengths[i]] == ',') != (i == 0) {
			return malformed()
		}
		rest = rest[lengths[i]+1:]
	}
	if len(rest) > 0 {
		return malformed()
	}
	var bounds [2]Bound
	for i, inclusive := range []bool{whole[0] == '[', whole[len(whole)-1] == ']'} {
		v := Null
		if lengths[i] > 0 {
			if v, err = c.Parse(t.Subtype(), written[i]); err != nil {
				return Null, err
			}
		}
		bounds[i] = NewBound(v, i == 1, inclusive)
	}
	return rangeValue(t, bounds)
}

func appendRange(dst []byte, t Type, v Value, z Zone) []byte {
	r := DecodeRange([]byte(v.Bytes))
	if r.Empty {
		return append(dst, "empty"...)
	}
	appendBound := func(dst []byte, b Bound) []byte {
		start := len(dst)
		if b.Value.Null {
			return dst
		} else if dst = AppendText(dst, t.Subtype(), b.Value, z); bytes.ContainsRune(dst[start:], ' ') {
			return quoteFrom(dst, start, fieldEscapes)
		}
		return dst
	}
	dst = appendBound(append(dst, "[("[r.Lower.Side&1]), r.Lower)
	return append(appendBound(append(dst, ','), r.Upper), "])"[r.Upper.Side&1])
}

// The binary form is a byte of flags, and then the bounds that have values. Each flag of the lower bound is followed by the upper's.
const (
	emptyFlag     = 1
	inclusiveFlag = 2
	unboundedFlag = 8
)

func parseBinaryRange(t Type, data []byte) (Value, error) {
	if len(data) == 0 {
		return Null, errShortBinary
	}
	flags, r := data[0], binaryReader{rest: data[1:]}
	if flags&emptyFlag != 0 {
		return emptyRangeValue(t), r.finish()
	}
	var bounds [2]Bound
	for i := range bounds {
		v := Null
		if flags&(unboundedFlag<<i) == 0 {
			if v = r.item(t.Subtype()); v.Null {
				return Null, cmp.Or[error](r.err, errShortBinary)
			}
		}
		bounds[i] = NewBound(v, i == 1, flags&(inclusiveFlag<<i) != 0)
	}
	if err := r.finish(); err != nil {
		return Null, err
	}
	return rangeValue(t, bounds)
}

func appendBinaryRange(dst []byte, t Type, v Value) []byte {
	r, flagsAt := DecodeRange([]byte(v.Bytes)), len(dst)
	if r.Empty {
		return append(dst, emptyFlag)
	}
	dst = append(dst, 0)
	for i, b := range []Bound{r.Lower, r.Upper} {
		if b.Value.Null {
			dst[flagsAt] |= unboundedFlag << i
		} else if dst = appendBinaryItem(dst, t.Subtype(), b.Value); b.Side == 0 {
			dst[flagsAt] |= inclusiveFlag << i
		}
	}
	return dst
}
