package function

import (
	"troupe/sql/function/pattern"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/sql/vector/simd"
)

func init() {
	text := types.Text
	// The padding of a char takes part in matching, so it must not be cast to text first.
	for _, subject := range []types.Type{text, types.Char} {
		for suffix, ignoreCase := range map[string]bool{"": false, "*": true} {
			likeNeeds := pattern.LikeNeeds
			if ignoreCase {
				likeNeeds = needsNothing
			}
			for prefix, negated := range map[string]bool{"": false, "!": true} {
				define(prefix+"~~"+suffix, types.Bool, matching(negated, likeNeeds, func(env *Env, source []byte) (matcher, error) {
					return pattern.CompileLike(source, ignoreCase, env.CheckCancelled), nil
				}), subject, text)
				define(prefix+"~"+suffix, types.Bool, matching(negated, needsNothing, func(env *Env, source []byte) (matcher, error) {
					re, err := compileRegexp(env, source, pattern.Flags{IgnoreCase: ignoreCase})
					return re.Match, err
				}), subject, text)
			}
		}
	}
	define("like_escape", text, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		return pattern.AppendStandardLike(dst, c.text(0, row), c.text(1, row))
	}), text, text)
}

type matcher = func(text []byte) (bool, error)

// matchMemo keeps the latest pattern, and its results for the entries of the latest dictionary.
type matchMemo struct {
	source string
	match  matcher
	// needs is some bytes that every match holds, or nil.
	needs      []byte
	dictionary *vector.Vector
	// byEntry holds one more than the result, or 0 for an entry that no row has used yet.
	byEntry []int8
}

func needsNothing([]byte) []byte { return nil }

// matching returns the kernel of an operator that tests a string against a pattern.
func matching(negated bool, needs func(source []byte) []byte, compile func(env *Env, source []byte) (matcher, error)) Kernel {
	return func(c *Call) (err error) {
		m, subject, patterns := memoOf[matchMemo](c), c.Args[0], c.Args[1]
		run := 1
		if patterns.Const {
			run = c.Rows
		}
		for from := 0; err == nil && from < c.Rows; from += run {
			if source := patterns.Bytes(from); m.match == nil || m.source != string(source) {
				match, err := compile(c.Env, source)
				if err != nil {
					return err
				}
				*m = matchMemo{source: string(source), match: match, needs: needs(source)}
			}
			if patterns.Const && subject.Dict != nil {
				err = m.matchEntries(c.Out.Words, subject, negated)
			} else if patterns.Const && len(m.needs) > 1 && adjoin(subject.Words) {
				err = m.matchAdjoining(c.Out.Words, subject, negated)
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

// adjoin reports whether some values lie in the order of their rows, with few bytes between them.
func adjoin(spans []int64) bool {
	first, _ := vector.SpanBounds(spans[0])
	end, total := first, 0
	for _, span := range spans {
		offset, length := vector.SpanBounds(span)
		if offset < end {
			return false
		}
		end, total = offset+length, total+length
	}
	return end-first <= 4*total
}

// matchAdjoining searches all values at once for what a match needs, and tries the pattern only on those that have it.
func (m *matchMemo) matchAdjoining(out []int64, subject *vector.Vector, negated bool) error {
	offset, length := vector.SpanBounds(subject.Words[len(out)-1])
	text, found := subject.Heap[:offset+length], -1
	for row, span := range subject.Words[:len(out)] {
		if offset, length = vector.SpanBounds(span); found < offset {
			if found = simd.Index(text[offset:], m.needs); found < 0 {
				found = len(text)
			}
			found += offset
		}
		if out[row] = oneIf(negated); found+len(m.needs) <= offset+length {
			if err := m.matchRows(out[row:row+1], subject.Words[row:], text, negated); err != nil {
				return err
			}
		}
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
