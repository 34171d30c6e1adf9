package function

import (
	"bytes"

	"troupe/sql/function/pattern"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

func init() {
	text := types.Text
	// The padding of a char takes part in matching, so it must not be cast to text first.
	for _, subject := range []types.Type{text, types.Char} {
		for suffix, ignoreCase := range map[string]bool{"": false, "*": true} {
			for prefix, negated := range map[string]bool{"": false, "!": true} {
				define(prefix+"~~"+suffix, types.Bool, matching(negated, func(source []byte) (matcher, error) {
					return pattern.CompileLike(source, ignoreCase), nil
				}), subject, text)
				define(prefix+"~"+suffix, types.Bool, matching(negated, func(source []byte) (matcher, error) {
					re, err := pattern.CompileRegexp(string(source), pattern.Flags{IgnoreCase: ignoreCase})
					return func(s []byte) (bool, error) { return re.Match(s), nil }, err
				}), subject, text)
			}
		}
	}
	define("like_escape", text, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		return pattern.AppendStandardLike(dst, c.text(0, row), c.text(1, row))
	}), text, text)
	define("substring", text, firstCaptures, text, text)
	define("regexp_like", types.Bool, perRow(asBool, matchesRegexp), text, text)
	define("regexp_like", types.Bool, perRow(asBool, matchesRegexp), text, text, text)
	define("regexp_replace", text, building(appendRegexpReplaced), text, text, text)
	define("regexp_replace", text, building(appendRegexpReplaced), text, text, text, text)
}

type matcher = func(text []byte) (bool, error)

// matchMemo keeps the latest pattern, and its results for the entries of the latest dictionary.
type matchMemo struct {
	source     string
	match      matcher
	dictionary *vector.Vector
	// byEntry holds one more than the result, or 0 for an entry that no row has used yet.
	byEntry []int8
}

// matching returns the kernel of an operator that tests a string against a pattern.
func matching(negated bool, compile func(source []byte) (matcher, error)) Kernel {
	return func(c *Call) (err error) {
		m, subject, patterns := memoOf[matchMemo](c), c.Args[0], c.Args[1]
		run := 1
		if patterns.Const {
			run = c.Rows
		}
		for from := 0; err == nil && from < c.Rows; from += run {
			if source := patterns.Bytes(from); m.match == nil || m.source != string(source) {
				match, err := compile(source)
				if err != nil {
					return err
				}
				*m = matchMemo{source: string(source), match: match}
			}
			if patterns.Const && subject.Dict != nil {
				err = m.matchEntries(c.Out.Words, subject, negated)
			} else {
				err = m.matchRows(c.Out.Words[from:from+run], subject.Words[from:], subject.Heap, negated)
			}
		}
		return err
	}
}

func (m *matchMemo) matchRows(out, spans []int64, heap []byte, negated bool) error {
	for i, span := range spans[:len(out)] {
		offset, length := vector.SpanBounds(span)
		matches, err := m.match(heap[offset : offset+length])
		if err != nil {
			return err
		}
		out[i] = oneIf(matches != negated)
	}
	return nil
}

func (m *matchMemo) matchEntries(out []int64, subject *vector.Vector, negated bool) error {
	if m.dictionary != subject.Dict {
		m.dictionary, m.byEntry = subject.Dict, make([]int8, subject.Dict.Len())
	}
	for row, code := range subject.Codes[:len(out)] {
		if m.byEntry[code] == 0 {
			if err := m.matchRows(out[row:row+1], subject.Words[row:], subject.Heap, negated); err != nil {
				return err
			}
			m.byEntry[code] = int8(out[row]) + 1
		}
		out[row] = int64(m.byEntry[code]) - 1
	}
	return nil
}

// compiledRegexp is the latest regular expression of a call.
type compiledRegexp struct {
	source, letters string
	flags           pattern.Flags
	*pattern.Regexp
}

// regexpOf compiles the second argument, with the flags in another if the call has so many.
func regexpOf(c *Call, row, flagsArg int) (*compiledRegexp, error) {
	re, source := memoOf[compiledRegexp](c), c.text(1, row)
	var letters []byte
	if flagsArg < len(c.Args) {
		letters = c.text(flagsArg, row)
	}
	if re.Regexp != nil && re.source == string(source) && re.letters == string(letters) {
		return re, nil
	}
	flags, err := pattern.ParseFlags(string(letters))
	*re = compiledRegexp{source: string(source), letters: string(letters), flags: flags}
	if err == nil {
		re.Regexp, err = pattern.CompileRegexp(re.source, flags)
	}
	return re, err
}

func matchesRegexp(c *Call, row int) (bool, error) {
	re, err := regexpOf(c, row, 2)
	switch {
	case err != nil:
		return false, err
	case re.flags.Global:
		return false, sqlerr.New(sqlerr.InvalidParameterValue, `regexp_like() does not support the "global" option`)
	}
	return re.Match(c.text(0, row)), nil
}

// firstCaptures gives what the first group matched, or the whole match if there is no group.
func firstCaptures(c *Call) error {
	for row := range c.Rows {
		re, err := regexpOf(c, row, len(c.Args))
		if err != nil {
			return err
		}
		s := c.text(0, row)
		if found, at := re.FindSubmatchIndex(s), 2*min(re.NumSubexp(), 1); found == nil || found[at] < 0 {
			c.Out.SetNull(row)
		} else {
			c.Out.SetBytes(row, s[found[at]:found[at+1]])
		}
	}
	return nil
}

func appendRegexpReplaced(dst []byte, c *Call, row int) ([]byte, error) {
	re, err := regexpOf(c, row, 3)
	if err != nil {
		return nil, err
	}
	s, copied := c.text(0, row), 0
	for found := range re.Matches(s) {
		if dst, err = c.appendReplacement(append(dst, s[copied:found[0]]...), c.text(2, row), s, found); err != nil {
			return nil, err
		}
		if copied = found[1]; !re.flags.Global {
			break
		}
	}
	return append(dst, s[copied:]...), nil
}

// appendReplacement expands \1 to \9, \& and \\ in a template, for a match in s.
func (c *Call) appendReplacement(dst, template, s []byte, found []int) ([]byte, error) {
	for {
		before, after, _ := bytes.Cut(template, []byte(`\`))
		if len(after) == 0 {
			return append(dst, template...), c.checkRoom(dst, len(template))
		}
		dst, template = append(dst, before...), after[1:]
		switch group := bytes.IndexByte([]byte("&123456789"), after[0]); {
		case after[0] == '\\':
			dst = append(dst, '\\')
		case group < 0:
			dst = append(dst, '\\', after[0])
		case 2*group < len(found) && found[2*group] >= 0:
			dst = append(dst, s[found[2*group]:found[2*group+1]]...)
		}
		if err := c.checkRoom(dst, 0); err != nil {
			return nil, err
		}
	}
}
