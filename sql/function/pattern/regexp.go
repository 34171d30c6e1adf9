package pattern

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode/utf8"

	"troupe/sql/sqlerr"
)

// Flags are the options of a regular expression.
type Flags struct {
	IgnoreCase bool
	// Global asks for every match. It does not affect compiling.
	Global bool
	// literal takes the pattern as plain text.
	literal bool
	// linesEndDots keeps . and [^x] from matching a newline; linesAnchor lets ^ and $ match beside one.
	linesEndDots, linesAnchor bool
}

// ParseFlags reads the flags argument of a function.
func ParseFlags(letters string) (Flags, error) { return Flags{}.with(letters) }

func (f Flags) with(letters string) (Flags, error) {
	for _, letter := range letters {
		switch letter {
		case 'g':
			f.Global = true
		case 'i', 'c':
			f.IgnoreCase = letter == 'i'
		case 'q':
			f.literal = true
		case 'n', 'm', 'p', 'w', 's':
			f.linesEndDots, f.linesAnchor = letter != 's' && letter != 'w', letter != 's' && letter != 'p'
		case 't':
		case 'b', 'e', 'x':
			return f, sqlerr.Unsupported(`regular expression option "%c"`, letter)
		default:
			return f, sqlerr.New(sqlerr.InvalidParameterValue, `invalid regular expression option: "%c"`, letter)
		}
	}
	return f, nil
}

func invalidRegexp(reason string) error {
	return sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %s", reason)
}

const (
	badEscape   = `invalid escape \ sequence`
	badOperand  = "quantifier operand invalid"
	badCount    = "invalid repetition count(s)"
	badBrackets = "brackets [] not balanced"
	maxCount    = 255
)

var embeddedFlags = regexp.MustCompile(`^\(\?([a-z]+)\)`)

// CompileRegexp translates one of PostgreSQL's advanced regular expressions to Go's, which match in
// linear time. Back references, lookaround and word boundaries have no equivalent, and are refused.
func CompileRegexp(pattern string, flags Flags) (*Regexp, error) {
	if rest, ok := strings.CutPrefix(pattern, "***="); ok && !flags.literal {
		pattern, flags.literal = rest, true
	}
	if found := embeddedFlags.FindStringSubmatch(pattern); found != nil && !flags.literal {
		var err error
		if flags, err = flags.with(found[1]); sqlerr.Is(err, sqlerr.FeatureNotSupported) {
			return nil, err
		} else if err != nil {
			return nil, invalidRegexp("invalid embedded option")
		}
		pattern = pattern[len(found[0]):]
	}
	t := translator{rest: pattern, flags: flags}
	for option, on := range map[string]bool{"(?i)": flags.IgnoreCase, "(?s)": !flags.linesEndDots, "(?m)": flags.linesAnchor} {
		if on {
			t.out.WriteString(option)
		}
	}
	for t.rest != "" {
		if err := t.next(); err != nil {
			return nil, err
		}
	}
	re, err := regexp.Compile(t.out.String())
	resumed, resumedErr := regexp.Compile(`(?s:.)(` + t.out.String() + `)`)
	var fault *syntax.Error
	switch {
	case !errors.As(cmp.Or(err, resumedErr), &fault):
	case fault.Code == syntax.ErrMissingParen || fault.Code == syntax.ErrUnexpectedParen:
		return nil, invalidRegexp("parentheses () not balanced")
	case fault.Code == syntax.ErrInvalidCharRange:
		return nil, invalidRegexp("invalid character range")
	default:
		return nil, invalidRegexp("regular expression is too complex")
	}
	// PostgreSQL takes the longest match, unless the first quantifier is lazy.
	if !t.startsLazy {
		re.Longest()
		resumed.Longest()
	}
	return &Regexp{re, resumed}, nil
}

// Regexp is a compiled regular expression.
type Regexp struct {
	*regexp.Regexp
	// resumed is the expression after any one character. Go cannot start a search in the middle
	// of a text, so this one starts a character early, where anchors can see what came before.
	resumed *regexp.Regexp
}

// Matches yields the bounds of each match and of its groups. Unlike Go's FindAll, and like
// PostgreSQL, it finds an empty match that touches the one before.
func (re *Regexp) Matches(text []byte) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		found := re.FindSubmatchIndex(text)
		for found != nil && yield(found) {
			start := found[1]
			if found[0] < start {
				_, size := utf8.DecodeLastRune(text[:start])
				start -= size
			}
			if found = re.resumed.FindSubmatchIndex(text[start:]); found != nil {
				found = found[2:]
			}
			for i, at := range found {
				if at >= 0 {
					found[i] += start
				}
			}
		}
	}
}

// translator writes Go's form of a pattern, in which it escapes every literal.
type translator struct {
	rest  string
	flags Flags
	out   strings.Builder

	afterAtom, seenQuantifier, startsLazy bool
}

func (t *translator) skip(prefix string) (ok bool) {
	t.rest, ok = strings.CutPrefix(t.rest, prefix)
	return ok
}

func (t *translator) character() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

func literal(r rune) string { return fmt.Sprintf(`\x{%x}`, r) }

func (t *translator) write(text string, isAtom bool) error {
	t.out.WriteString(text)
	t.afterAtom = isAtom
	return nil
}

func (t *translator) next() error {
	r := t.character()
	switch {
	case t.flags.literal:
	case r == '*' || r == '+' || r == '?':
		return t.quantifier(string(r))
	case r == '{' && t.rest != "" && t.rest[0]-'0' <= 9:
		return t.bound()
	case r == '[':
		return t.bracket()
	case r == '(' && t.skip("?:"):
		return t.write("(?:", false)
	case r == '(' && (t.skip("?=") || t.skip("?!") || t.skip("?<=") || t.skip("?<!")):
		return sqlerr.Unsupported("lookaround in a regular expression")
	case strings.ContainsRune("(|^$", r):
		return t.write(string(r), false)
	case r == '.' || r == ')':
		return t.write(string(r), true)
	case r == '\\' && t.skip("A"):
		return t.write(`\A`, false)
	case r == '\\' && t.skip("Z"):
		return t.write(`\z`, false)
	case r == '\\' && t.skip("W"):
		return t.write("[^"+classes["word"]+"]", true)
	case r == '\\' && t.skip("S"):
		return t.write("[^"+classes["space"]+"]", true)
	case r == '\\':
		members, err := t.escape()
		if err != nil {
			return err
		}
		return t.write("["+members+"]", true)
	}
	return t.write(literal(r), true)
}

func (t *translator) quantifier(text string) error {
	if !t.afterAtom {
		return invalidRegexp(badOperand)
	}
	lazy := t.skip("?")
	if lazy {
		text += "?"
	}
	if isExactCount := text[0] == '{' && !strings.Contains(text, ","); !t.seenQuantifier && !isExactCount {
		t.seenQuantifier, t.startsLazy = true, lazy
	}
	return t.write(text, false)
}

func (t *translator) bound() error {
	inside, rest, closed := strings.Cut(t.rest, "}")
	if !closed {
		return invalidRegexp("braces {} not balanced")
	}
	t.rest = rest
	lowText, highText, isRange := strings.Cut(inside, ",")
	low, lowErr := strconv.ParseUint(lowText, 10, 64)
	high, highErr := strconv.ParseUint(highText, 10, 64)
	switch {
	case lowErr != nil || low > maxCount || highText != "" && (highErr != nil || high > maxCount || high < low):
		return invalidRegexp(badCount)
	case !isRange:
		return t.quantifier(fmt.Sprintf("{%d}", low))
	case highText == "":
		return t.quantifier(fmt.Sprintf("{%d,}", low))
	}
	return t.quantifier(fmt.Sprintf("{%d,%d}", low, high))
}

// classes gives the members of each named class, as the inside of a bracket.
var classes = map[string]string{
	"alpha": `\pL`, "digit": `0-9`, "alnum": `\pL\p{Nd}`, "word": `\pL\p{Nd}_`, "upper": `\p{Lu}`, "lower": `\p{Ll}`,
	"space": `\t-\r \x{1680}\x{2000}-\x{2006}\x{2008}-\x{200a}\x{2028}\x{2029}\x{205f}\x{3000}`, "blank": `\t `,
	"punct": `\pP\pS`, "xdigit": `0-9A-Fa-f`, "cntrl": `\p{Cc}`, "ascii": `\x00-\x7f`,
	"graph": `\pL\pM\pN\pP\pS`, "print": `\pL\pM\pN\pP\pS\p{Zs}`,
}

var escapes = map[rune]string{
	'd': classes["digit"], 's': classes["space"], 'w': classes["word"], 'D': `\D`,
	'a': `\a`, 'b': `\x08`, 'B': `\\`, 'e': `\x1b`, 'f': `\f`, 'n': `\n`, 'r': `\r`, 't': `\t`, 'v': `\v`,
}

// escape reads what follows a backslash, and returns what it matches as the inside of a bracket.
func (t *translator) escape() (string, error) {
	if t.rest == "" {
		return "", invalidRegexp(badEscape)
	}
	switch r := t.character(); {
	case escapes[r] != "":
		return escapes[r], nil
	case r == 'x' || r == 'u' || r == 'U':
		digits := len(t.rest) - len(strings.TrimLeft(t.rest, "0123456789abcdefABCDEF"))
		needed := map[rune]int{'x': digits, 'u': 4, 'U': 8}[r]
		code, err := strconv.ParseInt(t.rest[:min(digits, needed)], 16, 32)
		if err != nil || digits < needed || code > utf8.MaxRune {
			return "", invalidRegexp(badEscape)
		}
		t.rest = t.rest[needed:]
		return literal(rune(code)), nil
	case strings.ContainsRune("0123456789cmMyYSW", r):
		return "", sqlerr.Unsupported(`\%c in a regular expression`, r)
	case r|0x20 >= 'a' && r|0x20 <= 'z':
		return "", invalidRegexp(badEscape)
	default:
		return literal(r), nil
	}
}

func (t *translator) bracket() error {
	t.out.WriteByte('[')
	if t.skip("^") {
		if t.out.WriteByte('^'); t.flags.linesEndDots {
			t.out.WriteString(`\n`)
		}
	}
	for first := true; first || !t.skip("]"); first = false {
		members, err := t.bracketItem(first)
		if err != nil {
			return err
		}
		t.out.WriteString(members)
	}
	return t.write("]", true)
}

func (t *translator) bracketItem(first bool) (string, error) {
	switch {
	case t.rest == "":
		return "", invalidRegexp(badBrackets)
	case t.skip("[:"):
		name, rest, closed := strings.Cut(t.rest, ":]")
		switch t.rest = rest; {
		case !closed:
			return "", invalidRegexp(badBrackets)
		case name == "<" || name == ">":
			return "", sqlerr.Unsupported("a word boundary in a regular expression")
		case classes[name] == "":
			return "", invalidRegexp("invalid character class")
		}
		return classes[name], nil
	case t.skip("[.") || t.skip("[="):
		return "", sqlerr.Unsupported("a collating element in a regular expression")
	case t.skip(`\`):
		return t.escape()
	case !first && !strings.HasPrefix(t.rest, "-]") && t.skip("-"):
		return "-", nil
	}
	return literal(t.character()), nil
}
