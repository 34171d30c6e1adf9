package types

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"troupe/sql/sqlerr"
)

// arrayScanner splits the text of an array into the texts of its elements, and keeps its first error.
type arrayScanner struct {
	text, rest []byte
	texts      Builder
	buffer     []byte
	// lengths has an entry for each level of braces, which is -1 until the first list of that level ends.
	lengths []int
	// rank is the level at which elements are, once one was met.
	rank int
	err  error
}

func parseArray(c Clock, t Type, text []byte) (Value, error) {
	s := arrayScanner{text: text, rest: text}
	dims := s.scan()
	if s.err != nil {
		return Null, s.err
	} else if _, err := CountElements(dims); err != nil {
		return Null, err
	}
	var b Builder
	element, texts := t.Element(), Items{ends: s.texts.ends, data: s.texts.data}
	of := element.declaration()
	for i := range texts.Len() {
		if texts.IsNull(i) {
			b.AddNull()
		} else if v, err := of.parse(c, element, texts.Bytes(i)); err != nil {
			return Null, err
		} else {
			b.Add(of.class, v)
		}
	}
	return Value{Bytes: string(b.AppendArray(nil, of.class, dims...))}, nil
}

func (s *arrayScanner) malformed(detail string) {
	if s.err == nil {
		s.err = sqlerr.New(sqlerr.InvalidTextRepresentation, `malformed array literal: "%s"`, s.text).WithDetail("%s", detail)
	}
}

func (s *arrayScanner) unexpected() {
	if len(s.rest) == 0 {
		s.malformed("Unexpected end of input.")
	} else if strings.IndexByte(`{},\`, s.rest[0]) >= 0 {
		s.malformed(fmt.Sprintf(`Unexpected "%c" character.`, s.rest[0]))
	}
	s.malformed("Unexpected array element.")
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

// take skips blanks, and then c if it is next.
func (s *arrayScanner) take(c byte) bool {
	for len(s.rest) > 0 && isSpace(s.rest[0]) {
		s.rest = s.rest[1:]
	}
	if s.err != nil || len(s.rest) == 0 || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *arrayScanner) scan() (dims []Dimension) {
	declared := s.bounds()
	if !s.take('{') {
		s.malformed(`Array value must start with "{" or dimension information.`)
		return nil
	}
	if s.list(1); len(bytes.TrimLeft(s.rest, whitespace)) > 0 {
		s.malformed("Junk after closing right brace.")
	}
	for i := 0; s.texts.Len() > 0 && i < len(s.lengths); i++ {
		dims = append(dims, Dimension{1, s.lengths[i]})
	}
	if declared == nil {
		return dims
	} else if !slices.EqualFunc(dims, declared, func(a, b Dimension) bool { return a.Length == b.Length }) {
		s.malformed("Specified array dimensions do not match array contents.")
	}
	return declared
}

// bounds reads a prefix such as [0:2][3]=.
func (s *arrayScanner) bounds() (dims []Dimension) {
	for s.take('[') {
		inside, rest, closed := bytes.Cut(s.rest, []byte("]"))
		first, second, both := strings.Cut(string(inside), ":")
		if !both {
			first, second = "1", first
		}
		lower, badLower := strconv.ParseInt(first, 10, 32)
		upper, badUpper := strconv.ParseInt(second, 10, 32)
		s.rest, dims = rest, append(dims, Dimension{int(lower), int(upper-lower) + 1})
		switch {
		case !closed || badLower != nil || badUpper != nil:
			s.malformed(`"[" must introduce explicitly-specified array dimensions.`)
		case upper < lower:
			s.err = sqlerr.New(sqlerr.ArraySubscriptError, "upper bound cannot be less than lower bound")
		default:
			s.err = CheckRank(len(dims))
		}
	}
	if dims != nil && !s.take('=') {
		s.malformed(`Missing "=" after array dimensions.`)
	}
	return dims
}

// list reads what follows an opening brace.
func (s *arrayScanner) list(level int) {
	const ragged = "Multidimensional arrays must have sub-arrays with matching dimensions."
	if s.err = CheckRank(level); level > len(s.lengths) {
		s.lengths = append(s.lengths, -1)
	}
	length := 0
	for ; s.err == nil && !s.take('}'); length++ {
		if length > 0 && !s.take(',') {
			s.unexpected()
		} else if s.take('{') {
			s.list(level + 1)
		} else if s.element(); s.rank == 0 || s.rank == level {
			s.rank = level
		} else {
			s.malformed(ragged)
		}
	}
	if length == 0 && level > 1 {
		s.malformed(`Unexpected "}" character.`)
	}
	if known := s.lengths[level-1]; known >= 0 && known != length || s.rank > 0 && s.rank < len(s.lengths) {
		s.malformed(ragged)
	}
	s.lengths[level-1] = length
}

func (s *arrayScanner) element() {
	quoted := s.take('"')
	// Blanks at the end count only if they are quoted or escaped.
	text, significant, literal := s.buffer[:0], 0, quoted
	for ; len(s.rest) > 0; s.rest = s.rest[1:] {
		c := s.rest[0]
		if c == '"' || !quoted && (c == ',' || c == '{' || c == '}') {
			break
		}
		escaped := c == '\\' && len(s.rest) > 1
		if escaped {
			s.rest, literal = s.rest[1:], true
		}
		if text = append(text, s.rest[0]); quoted || escaped || !isSpace(c) {
			significant = len(text)
		}
	}
	switch s.buffer, text = text, text[:significant]; {
	case quoted && !s.take('"') || !literal && len(text) == 0:
		s.unexpected()
	case !literal && bytes.EqualFold(text, []byte("NULL")):
		s.texts.AddNull()
	default:
		s.texts.AddBytes(text)
	}
}

// AppendBounds appends the dimensions of an array, as in [0:2][1:3].
func (a Array) AppendBounds(dst []byte) []byte {
	for _, d := range a.Dimensions() {
		dst = fmt.Appendf(dst, "[%d:%d]", d.Lower, d.Upper())
	}
	return dst
}

var elementEscapes = strings.NewReplacer(`"`, `\"`, `\`, `\\`)

func appendArray(dst []byte, t Type, v Value, z Zone) []byte {
	a, element, next := v.Array(), t.Element(), 0
	dims, write := a.Dimensions(), element.declaration().appendText
	if len(dims) == 0 {
		return append(dst, "{}"...)
	} else if slices.ContainsFunc(dims, func(d Dimension) bool { return d.Lower != 1 }) {
		dst = append(a.AppendBounds(dst), '=')
	}
	var appendLevel func(dims []Dimension)
	appendLevel = func(dims []Dimension) {
		if start := len(dst); len(dims) == 0 {
			if a.IsNull(next) {
				dst = append(dst, "NULL"...)
			} else if dst = write(dst, element, a.Value(next), z); needsArrayQuotes(dst[start:]) {
				dst = quoteFrom(dst, start, elementEscapes)
			}
			next++
			return
		}
		dst = append(dst, '{')
		for range dims[0].Length {
			appendLevel(dims[1:])
			dst = append(dst, ',')
		}
		dst[len(dst)-1] = '}'
	}
	appendLevel(dims)
	return dst
}

func needsArrayQuotes(text []byte) bool {
	return len(text) == 0 || bytes.EqualFold(text, []byte("NULL")) || bytes.ContainsAny(text, `"\{},`+whitespace)
}
