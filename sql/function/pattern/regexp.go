package pattern

import (
	"strings"
	"unicode/utf8"

	"troupe/sql/sqlerr"
)

// A regular expression is parsed to a tree (regexp_parse.go). Automata, which take time in proportion to the
// text, find where a part of the tree matches (regexp_automaton.go). Only to place groups and check back
// references is a match divided among the parts, which may backtrack (regexp_divide.go).

// dialect is one of the syntaxes of a pattern.
type dialect uint8

const (
	advanced dialect = iota
	extended
	basic
	plainText
)

// Flags are the options of a regular expression.
type Flags struct {
	IgnoreCase bool
	// Global asks for every match. It does not affect compiling.
	Global  bool
	dialect dialect
	// expanded ignores blanks and comments.
	expanded bool
	// linesEndDots keeps . and [^x] from matching a newline; linesAnchor lets ^ and $ match beside one.
	linesEndDots, linesAnchor bool
}

// ParseFlags reads the flags argument of a function. As in PostgreSQL, e there means the same as b.
func ParseFlags(letters string) (Flags, error) {
	return Flags{}.with(strings.ReplaceAll(letters, "e", "b"))
}

func (f Flags) with(letters string) (Flags, error) {
	for _, letter := range letters {
		switch letter {
		case 'g':
			f.Global = true
		case 'i', 'c':
			f.IgnoreCase = letter == 'i'
		case 'x', 't':
			f.expanded = letter == 'x'
		case 'q':
			f.dialect = plainText
		case 'b':
			f.dialect = basic
		case 'e':
			f.dialect = extended
		case 'n', 'm', 'p', 'w', 's':
			f.linesEndDots, f.linesAnchor = letter != 's' && letter != 'w', letter != 's' && letter != 'p'
		default:
			return f, sqlerr.New(sqlerr.InvalidParameterValue, `invalid regular expression option: "%c"`, letter)
		}
	}
	return f, nil
}

func invalidRegexp(reason string) error {
	return sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %s", reason)
}

var errTooComplex = invalidRegexp("regular expression is too complex")

// Regexp is one of PostgreSQL's regular expressions, compiled. It is not safe for concurrent use.
type Regexp struct {
	meter
	root       *node
	groups     int
	ignoreCase bool
	// automata are built when they are first needed. They share the budgets that the two counts measure.
	automata                []*automaton
	instructions, cacheSize int

	// The rest is about the text in hand.
	text []byte
	// lookarounds has the positions at which each has matched, and starts those at which a match may begin.
	lookarounds map[*node]positions
	starts      positions
	bounds      []int
}

// CompileRegexp compiles a pattern.
func CompileRegexp(pattern string, flags Flags) (*Regexp, error) {
	p := parser{rest: pattern, Flags: flags}
	root := p.pattern()
	if p.err != nil {
		return nil, p.err
	}
	re := &Regexp{root: root, groups: len(p.groups), ignoreCase: p.IgnoreCase, lookarounds: map[*node]positions{}}
	re.bounds = make([]int, 2*(re.groups+1))
	if re.automatonOf(root, forward); re.err != nil {
		return nil, re.err
	}
	return re, nil
}

// Groups returns the number of capturing groups.
func (re *Regexp) Groups() int { return re.groups }

func (re *Regexp) begin(text []byte) {
	re.text, re.err, re.starts.words = text, nil, re.starts.words[:0]
	if len(re.lookarounds) > 0 {
		clear(re.lookarounds)
	}
}

// Match reports whether the expression matches anywhere in a text.
func (re *Regexp) Match(text []byte) (found bool, err error) {
	if re.begin(text); re.root.refers {
		found = re.search(0)
	} else if re.root.anchored() {
		found = re.reach(re.root, 0, len(text), true) >= 0
	} else {
		found = re.scan(re.automatonOf(re.root, forward|anywhere), 0, len(text), scanGoal{first: true}) >= 0
	}
	return found, re.err
}

// Each passes visit the matches that start at or after an offset, until it returns false. A match is the
// offsets at which it and then each group start and end, or -1, and is borrowed. An empty match may touch the one before.
func (re *Regexp) Each(text []byte, from int, visit func(bounds []int) bool) error {
	re.begin(text)
	for from <= len(text) && re.search(from) && re.err == nil && visit(re.bounds) {
		if from = re.bounds[1]; from == re.bounds[0] {
			_, size := utf8.DecodeRune(text[from:])
			from += max(size, 1)
		}
	}
	return re.err
}

// search sets bounds to the first match from an offset on.
func (re *Regexp) search(from int) bool {
	if re.root.anchored() {
		return from == 0 && re.matchAt(0)
	}
	if len(re.starts.words) == 0 {
		re.starts.reset(from, len(re.text))
		re.scan(re.automatonOf(re.root, backward|anywhere), len(re.text), from, scanGoal{record: &re.starts})
	}
	for start := re.starts.next(from); start >= 0 && re.err == nil; start = re.starts.next(start + 1) {
		if re.matchAt(start) {
			return true
		}
	}
	return false
}

func (re *Regexp) matchAt(start int) bool {
	re.forgetGroups(&node{groupsTo: re.groups})
	matchesTo := func(end int) bool {
		re.bounds[0], re.bounds[1] = start, end
		return end >= 0 && re.divide(re.root, start, end)
	}
	if !re.root.refers {
		return matchesTo(re.reach(re.root, start, len(re.text), re.root.prefers == shortest))
	}
	return re.tryEnds(re.root, start, len(re.text), matchesTo)
}
