package function

import (
	"cmp"

	"troupe/sql/types"
	"troupe/sql/vector"
)

// This file has the functions of regular expressions that give arrays or sets.

func init() {
	text := types.Text
	for _, args := range [][]types.Type{{text, text}, {text, text, text}} {
		define("regexp_match", textArray, nesting(firstMatchArray), args...)
		defineRows("regexp_matches", textArray, matchArrays, args...)
		define("regexp_split_to_array", textArray, nesting(func(c *Call, row int, b *types.Builder) error {
			re, err := regexpOf(c, row, 2, "regexp_split_to_array")
			if err != nil {
				return err
			}
			if err := re.split(c.text(0, row), func(field []byte) error {
				b.AddBytes(field)
				return c.checkRoom(nil, b.Size())
			}); err != nil {
				return err
			}
			return c.addArray(b)
		}), args...)
		defineRows("regexp_split_to_table", text, func(s *Series) error {
			re, err := seriesRegexp(s, "regexp_split_to_table")
			if err != nil {
				return err
			}
			return re.split([]byte(s.Args[0].Bytes), func(field []byte) error {
				s.Out.AppendBytes(field)
				return s.Added()
			})
		}, args...)
	}
}

func seriesRegexp(s *Series, withoutGlobal string) (*lastRegexp, error) {
	if s.Memo == nil {
		s.Memo = new(lastRegexp)
	}
	var letters string
	if len(s.Args) > 2 {
		letters = s.Args[2].Bytes
	}
	re := s.Memo.(*lastRegexp)
	return re, re.compile(s.Env, []byte(s.Args[1].Bytes), []byte(letters), withoutGlobal)
}

// addGroups adds what each group matched, or the whole match if there is no group.
func addGroups(b *types.Builder, text []byte, bounds []int) error {
	for at := min(2, len(bounds)-2); at < len(bounds); at += 2 {
		switch from, to := bounds[at], bounds[at+1]; {
		case from < 0:
			b.AddNull()
		case b.Size()+to-from > vector.MaxValueBytes/2:
			return errStringTooLong
		default:
			b.AddBytes(text[from:to])
		}
	}
	return nil
}

func firstMatchArray(c *Call, row int, b *types.Builder) error {
	re, err := regexpOf(c, row, 2, "regexp_match")
	if err != nil {
		return err
	}
	searchErr := re.Each(c.text(0, row), 0, func(bounds []int) bool {
		err = addGroups(b, c.text(0, row), bounds)
		return false
	})
	switch err = cmp.Or(searchErr, err); {
	case err != nil:
		return err
	case b.Len() == 0:
		return c.addNull()
	}
	return c.addArray(b)
}

func matchArrays(s *Series) error {
	re, err := seriesRegexp(s, "")
	if err != nil {
		return err
	}
	var b types.Builder
	text := []byte(s.Args[0].Bytes)
	searchErr := re.Each(text, 0, func(bounds []int) bool {
		b.Reset()
		if err = addGroups(&b, text, bounds); err == nil {
			s.Out.AppendBytes(b.AppendArray(nil, types.ClassText))
			err = s.Added()
		}
		return err == nil && re.flags.Global
	})
	return cmp.Or(searchErr, err)
}

// split passes add the fields between matches. An empty match counts only within a field.
func (re *lastRegexp) split(text []byte, add func(field []byte) error) (err error) {
	start := 0
	searchErr := re.Each(text, 0, func(bounds []int) bool {
		if bounds[0] < len(text) && bounds[1] > start {
			err, start = add(text[start:bounds[0]]), bounds[1]
		}
		return err == nil
	})
	if err = cmp.Or(searchErr, err); err != nil {
		return err
	}
	return add(text[start:])
}
