package function

import (
	"bytes"
	"cmp"

	"troupe/sql/function/pattern"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// This file has the functions of regular expressions. The operators are in match.go.

func init() {
	text, int4 := types.Text, types.Int4
	// All but the first so many arguments may be left out.
	declare := func(name string, result types.Type, kernel Kernel, required int, args ...types.Type) {
		for n := required; n <= len(args); n++ {
			define(name, result, kernel, args[:n]...)
		}
	}
	declare("regexp_like", types.Bool, perRow(asBool, matchesRegexp), 2, text, text, text)
	declare("regexp_count", int4, perRow(asInt4, countMatches), 2, text, text, int4, text)
	declare("regexp_instr", int4, perRow(asInt4, locateMatch), 2, text, text, int4, int4, int4, text, int4)
	declare("regexp_substr", text, slicingOrNull(chosenMatch), 2, text, text, int4, int4, text, int4)
	declare("regexp_replace", text, building(appendRegexpReplaced), 3, text, text, text, text)
	declare("regexp_replace", text, building(appendRegexpReplaced), 4, text, text, text, int4, int4, text)
	declare("similar_to_escape", text, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		if len(c.Args) == 1 {
			return pattern.AppendSimilar(dst, c.text(0, row), []byte(`\`))
		}
		return pattern.AppendSimilar(dst, c.text(0, row), c.text(1, row))
	}), 1, text, text)
	define("substring", text, slicingOrNull(func(c *Call, row int) (int, int, error) { return firstCapture(c, row, c.text(1, row)) }), text, text)
	define("substring", text, slicingOrNull(func(c *Call, row int) (int, int, error) {
		source, err := pattern.AppendSimilar(nil, c.text(1, row), c.text(2, row))
		if err != nil {
			return 0, 0, err
		}
		return firstCapture(c, row, source)
	}), text, text, text)
}

// slicingOrNull is slicing for a function that may fail, and that gives NULL by a negative offset.
func slicingOrNull(choose func(c *Call, row int) (from, to int, err error)) Kernel {
	return func(c *Call) error {
		c.Out.ShareHeap(c.Args[0].Heap)
		for row, word := range c.Args[0].Words {
			offset, _ := vector.SpanBounds(word)
			switch from, to, err := choose(c, row); {
			case err != nil:
				return err
			case from < 0:
				c.Out.SetNull(row)
			default:
				c.Out.Words[row] = vector.Span(offset+from, to-from)
			}
		}
		return nil
	}
}

// lastRegexp is the latest regular expression of a call.
type lastRegexp struct {
	source, letters string
	flags           pattern.Flags
	*pattern.Regexp
}

func compileRegexp(env *Env, source []byte, flags pattern.Flags) (*pattern.Regexp, error) {
	re, err := pattern.CompileRegexp(string(source), flags)
	if err != nil {
		return nil, err
	}
	re.CheckCancelled = env.CheckCancelled
	return re, env.CheckCancelled()
}

// compile refuses the flag g if it is given the name of a function.
func (re *lastRegexp) compile(env *Env, source, letters []byte, withoutGlobal string) error {
	if re.Regexp != nil && re.source == string(source) && re.letters == string(letters) {
		return nil
	}
	flags, err := pattern.ParseFlags(string(letters))
	*re = lastRegexp{source: string(source), letters: string(letters), flags: flags}
	switch {
	case err != nil:
	case flags.Global && withoutGlobal != "":
		err = sqlerr.New(sqlerr.InvalidParameterValue, `%s() does not support the "global" option`, withoutGlobal)
	default:
		re.Regexp, err = compileRegexp(env, source, flags)
	}
	return err
}

// regexpOf compiles the second argument, with the flags in another if the call has so many.
func regexpOf(c *Call, row, flagsArg int, withoutGlobal string) (*lastRegexp, error) {
	var letters []byte
	if flagsArg < len(c.Args) {
		letters = c.text(flagsArg, row)
	}
	re := memoOf[lastRegexp](c)
	return re, re.compile(c.Env, c.text(1, row), letters, withoutGlobal)
}

// regexpOptions reads the integer arguments of one row, and keeps the first error.
type regexpOptions struct {
	*Call
	row int
	err error
}

func (o *regexpOptions) number(arg int, name string, least, most, ifAbsent int) int {
	if arg >= len(o.Args) {
		return ifAbsent
	}
	n := o.integer(arg, o.row)
	if (n < least || n > most) && o.err == nil {
		o.err = sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for parameter "%s": %d`, name, n)
	}
	return n
}

const noLimit = 1 << 31

// start returns the offset at which to search, which is past the end if the text is too short.
func (o *regexpOptions) start(arg int) int {
	skipped := max(o.number(arg, "start", 1, noLimit, 1)-1, 0)
	offset, characters := types.CharacterOffset(o.text(0, o.row), skipped)
	return offset + skipped - characters
}

// find returns the bounds of a group in the nth match from an offset, or -1.
func (re *lastRegexp) find(text []byte, start, n, group int) (from, to int, err error) {
	from, to = -1, -1
	if re.Groups() == 0 && group == 1 {
		group = 0
	}
	err = re.Each(text, start, func(bounds []int) bool {
		if n--; n == 0 && group <= re.Groups() {
			from, to = bounds[2*group], bounds[2*group+1]
		}
		return n > 0
	})
	return from, to, err
}

func (o *regexpOptions) find(name string, start, n, flagsArg int) (from, to int, err error) {
	group := o.number(flagsArg+1, "subexpr", 0, noLimit, 0)
	re, err := regexpOf(o.Call, o.row, flagsArg, name)
	if err = cmp.Or(o.err, err); err != nil {
		return 0, 0, err
	}
	return re.find(o.text(0, o.row), start, n, group)
}

func matchesRegexp(c *Call, row int) (bool, error) {
	re, err := regexpOf(c, row, 2, "regexp_like")
	if err != nil {
		return false, err
	}
	return re.Match(c.text(0, row))
}

func countMatches(c *Call, row int) (count int64, err error) {
	o := regexpOptions{Call: c, row: row}
	start := o.start(2)
	re, err := regexpOf(c, row, 3, "regexp_count")
	if err = cmp.Or(o.err, err); err == nil {
		err = re.Each(c.text(0, row), start, func([]int) bool { count++; return true })
	}
	return count, err
}

func locateMatch(c *Call, row int) (int64, error) {
	o := regexpOptions{Call: c, row: row}
	start, n, atEnd := o.start(2), o.number(3, "n", 1, noLimit, 1), o.number(4, "endoption", 0, 1, 0)
	from, to, err := o.find("regexp_instr", start, n, 5)
	if err != nil || from < 0 {
		return 0, err
	}
	return int64(countCharacters(c.text(0, row)[:from+atEnd*(to-from)]) + 1), nil
}

func chosenMatch(c *Call, row int) (from, to int, err error) {
	o := regexpOptions{Call: c, row: row}
	return o.find("regexp_substr", o.start(2), o.number(3, "n", 1, noLimit, 1), 4)
}

// firstCapture finds what the first group matched, or the whole match if there is no group.
func firstCapture(c *Call, row int, source []byte) (from, to int, err error) {
	re := memoOf[lastRegexp](c)
	if err := re.compile(c.Env, source, nil, ""); err != nil {
		return 0, 0, err
	}
	return re.find(c.text(0, row), 0, 1, 1)
}

func appendRegexpReplaced(dst []byte, c *Call, row int) ([]byte, error) {
	// Only the nth match is replaced, or all for 0.
	o, start, n, flagsArg := regexpOptions{Call: c, row: row}, 0, -1, 3
	if len(c.Args) > 3 && c.ArgTypes[3].Class() == types.ClassInt {
		start, n, flagsArg = o.start(3), o.number(4, "n", 0, noLimit, -1), 5
	}
	re, err := regexpOf(c, row, flagsArg, "")
	if err = cmp.Or(o.err, err); err != nil {
		return nil, err
	}
	if n < 0 {
		n = int(oneIf(!re.flags.Global))
	}
	s, copied, seen := c.text(0, row), 0, 0
	searchErr := re.Each(s, start, func(bounds []int) bool {
		if seen++; seen >= n {
			dst, err = c.appendReplacement(append(dst, s[copied:bounds[0]]...), c.text(2, row), s, bounds)
			copied = bounds[1]
		}
		return err == nil && seen != n
	})
	return append(dst, s[copied:]...), cmp.Or(searchErr, err)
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
