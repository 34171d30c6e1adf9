package external

import (
	"bytes"
	"slices"

	"troupe/sql/types"
	"troupe/sql/vector/simd"
)

// splitter splits lines into fields.
type splitter struct {
	format *Format
	// fields are those of the last line, up to their capacity. A NULL is nil.
	fields [][]byte
	// count includes the fields that did not fit.
	count int
	// decoded holds the fields that had quotes or escapes. The others stay in the line.
	decoded []byte
	// delimiters is room for those of a line that is not very long, which are found in one pass.
	delimiters [4 << 10]int32
}

func (s *splitter) split(line []byte) (err error) {
	f := s.format
	special := f.escape
	if f.csv {
		special = f.quote
	}
	s.fields, s.count, s.decoded = s.fields[:0], 0, s.decoded[:0]
	nextSpecial := indexFrom(line, 0, special)
	if nextSpecial < len(line) {
		s.decoded = slices.Grow(s.decoded, len(line))
	}
	var delimiters []int32
	if len(line) <= len(s.delimiters) {
		delimiters = simd.Positions(s.delimiters[:], line, f.delimiter)
	}
	for start := 0; start <= len(line); s.count++ {
		for len(delimiters) > 0 && int(delimiters[0]) < start {
			delimiters = delimiters[1:]
		}
		var end int
		if len(delimiters) > 0 {
			end = int(delimiters[0])
		} else {
			end = indexFrom(line, start, f.delimiter)
		}
		field := line[start:end]
		if nextSpecial < end {
			if f.csv {
				field, end, err = s.unquote(line, start)
			} else {
				field, end, err = s.unescape(line, start)
			}
			if err != nil {
				return err
			}
			nextSpecial = indexFrom(line, end, special)
		} else if string(field) == f.null {
			field = nil
		}
		if len(s.fields) < cap(s.fields) {
			s.fields = append(s.fields, field)
		}
		start = end + 1
	}
	return nil
}

// indexFrom returns the position of the first c from start on, or else the end of the line.
func indexFrom(line []byte, start int, c byte) int {
	if i := bytes.IndexByte(line[start:], c); i >= 0 {
		return start + i
	}
	return len(line)
}

// unquote decodes the CSV field at line[at]. Quotes may open and close anywhere in it.
func (s *splitter) unquote(line []byte, at int) (field []byte, end int, err error) {
	delimiter, quote, escape := s.format.delimiter, s.format.quote, s.format.escape
	// Most such fields are one pair of quotes around plain text.
	if closing := indexFrom(line, at+1, quote); line[at] == quote && escape == quote && closing < len(line) && (closing+1 == len(line) || line[closing+1] == delimiter) {
		return line[at+1 : closing], closing + 1, nil
	}
	out, quoted, start := s.decoded, false, at
	for ; at < len(line) && (quoted || line[at] != delimiter); at++ {
		switch c := line[at]; {
		case c == escape && quoted && at+1 < len(line) && (line[at+1] == escape || line[at+1] == quote):
			at++
			out = append(out, line[at])
		case c == quote:
			quoted = !quoted
		default:
			out = append(out, c)
		}
	}
	if quoted {
		return nil, 0, badData("unterminated CSV quoted field")
	}
	// PostgreSQL takes this, and so makes one row of those between two marks for inches.
	if written := bytes.TrimLeft(line[start:at], " \t"); len(written) > 0 && written[0] != quote && bytes.ContainsAny(written, "\r\n") {
		return nil, 0, badData("a quote inside a CSV field is not closed on its line").
			WithHint("If the quote is part of the value, put the field in quotes and double it. If the data quotes no fields, name a QUOTE that it does not hold.")
	}
	field, s.decoded = out[len(s.decoded):], out
	return field, at, nil
}

// unescape decodes the text field at line[start].
func (s *splitter) unescape(line []byte, start int) (field []byte, end int, err error) {
	out, at := s.decoded, start
	for at < len(line) && line[at] != s.format.delimiter {
		c, size := line[at], 1
		if c == s.format.escape {
			if at++; at == len(line) {
				break
			}
			if line[at] == '.' {
				return nil, 0, badData("end-of-copy marker corrupt").
					WithHint(`Put \. alone on its line to end the data, and write a backslash in a value as \\.`)
			}
			c, size = escapedByte(line[at:])
		}
		out = append(out, c)
		at += size
	}
	if string(line[start:at]) == s.format.null {
		return nil, at, nil
	}
	field, s.decoded = out[len(s.decoded):], out
	// Octal and hexadecimal escapes can spell any bytes.
	return field, at, types.CheckText(field)
}

// The control characters that the text format writes as a backslash and a letter.
const (
	controlBytes   = "\b\t\n\v\f\r"
	controlLetters = "btnvfr"
)

// escapedByte decodes what follows a backslash, and returns how many bytes that took.
func escapedByte(text []byte) (c byte, size int) {
	if c, size = leadingNumber(text, 8, 3); size > 0 {
		return c, size
	}
	if text[0] == 'x' {
		if c, size = leadingNumber(text[1:], 16, 2); size > 0 {
			return c, 1 + size
		}
	}
	if i := bytes.IndexByte([]byte(controlLetters), text[0]); i >= 0 {
		return controlBytes[i], 1
	}
	return text[0], 1
}

func leadingNumber(text []byte, base byte, maxDigits int) (value byte, digits int) {
	for ; digits < min(len(text), maxDigits); digits++ {
		digit := base
		if c := text[digits]; '0' <= c && c <= '9' {
			digit = c - '0'
		} else if c |= 'a' - 'A'; 'a' <= c && c <= 'f' {
			digit = c - 'a' + 10
		}
		if digit >= base {
			break
		}
		value = value*base + digit
	}
	return value, digits
}
