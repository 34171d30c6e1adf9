package pattern

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file parses escapes and bracket expressions.

var (
	escapedAssertions = map[rune]condition{'A': atTextStart, 'Z': atTextEnd, 'm': atWordStart, 'M': atWordEnd, 'y': atWordEdge, 'Y': offWordEdge}
	escapedCharacters = map[rune]rune{'a': '\a', 'b': '\b', 'B': '\\', 'e': 0x1b, 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v'}
	escapedClasses    = map[byte]func(rune) bool{'d': isDigit, 's': isSpace, 'w': isWord}
)

// escaped reads what follows a backslash outside brackets.
func (p *parser) escaped() *node {
	if p.rest == "" {
		p.fail(badEscape)
	}
	if p.dialect != advanced {
		switch r := p.character(); {
		case p.dialect == basic && r == '<':
			return asserting(atWordStart)
		case p.dialect == basic && r == '>':
			return asserting(atWordEnd)
		case p.dialect == basic && r >= '1' && r <= '9':
			return p.reference(int(r - '0'))
		default:
			return p.literal(r)
		}
	}
	next, _ := utf8.DecodeRuneInString(p.rest)
	if c, ok := escapedAssertions[next]; ok {
		p.character()
		return asserting(c)
	}
	if class := p.escapedClass(); class != nil {
		return &node{set: &characterSet{classes: []func(rune) bool{class}}}
	}
	if group := p.escapedGroup(); group > 0 {
		return p.reference(group)
	}
	return p.literal(p.escapedCharacter())
}

func (p *parser) escapedClass() func(rune) bool {
	if p.rest == "" || escapedClasses[p.rest[0]|0x20] == nil {
		return nil
	}
	class := escapedClasses[p.rest[0]|0x20]
	if unicode.IsUpper(p.character()) {
		return func(r rune) bool { return !class(r) }
	}
	return class
}

// escapedGroup reads the number of a back reference, or returns 0. Several digits that number no group are octal.
func (p *parser) escapedGroup() int {
	digits := p.rest[:len(p.rest)-len(strings.TrimLeftFunc(p.rest, isDigit))]
	group, err := strconv.Atoi(digits)
	if err != nil || digits[0] == '0' || len(digits) > 1 && group > len(p.groups) {
		return 0
	}
	p.rest = p.rest[len(digits):]
	return group
}

func (p *parser) escapedCharacter() rune {
	const maxCode = 0x7ffffffe
	code := func(digits string, least, most int) rune {
		length := min(len(p.rest)-len(strings.TrimLeft(p.rest, digits)), most)
		base := min(len(digits), 16)
		if base == 8 && length == 3 && p.rest[0] > '3' {
			length--
		}
		n, err := strconv.ParseInt(p.rest[:length], base, 32)
		if p.rest = p.rest[length:]; err != nil || length < least || n > maxCode {
			p.fail(badEscape)
		}
		return rune(n)
	}
	if p.rest == "" || isDigit(rune(p.rest[0])) {
		return code("01234567", 1, 3)
	}
	const hexDigits = "0123456789abcdefABCDEF"
	r := p.character()
	switch {
	case escapedCharacters[r] != 0:
		return escapedCharacters[r]
	case r == 'c' && p.rest != "":
		return p.character() & 0x1f
	case r == 'x':
		return code(hexDigits, 1, 255)
	case r == 'u':
		return code(hexDigits, 4, 4)
	case r == 'U':
		return code(hexDigits, 8, 8)
	case r <= unicode.MaxASCII && isAlpha(r):
		p.fail(badEscape)
	}
	return r
}

// bracket reads what follows [.
func (p *parser) bracket() *characterSet {
	set := &characterSet{ignoreCase: p.IgnoreCase}
	if p.skip("^") {
		p.complement(set)
	}
	startsRange := func() bool { return strings.HasPrefix(p.rest, "-") && !strings.HasPrefix(p.rest, "-]") }
	for first := true; p.err == nil && (first || !p.skip("]")); first = false {
		if p.pieces++; p.pieces > maxPieces {
			p.err, p.rest = errTooComplex, ""
		} else if !first && startsRange() {
			p.fail(badRange)
		}
		low, isCharacter := p.bracketItem(set)
		high := low
		if isCharacter && startsRange() {
			p.character()
			if high, isCharacter = p.bracketItem(set); !isCharacter || high < low {
				p.fail(badRange)
			}
		}
		if isCharacter {
			set.ranges = append(set.ranges, [2]rune{low, high})
		}
	}
	return set
}

// bracketItem returns a character that may bound a range, or else adds a class to a set.
func (p *parser) bracketItem(set *characterSet) (r rune, isCharacter bool) {
	until := func(closing string) string {
		name, rest, closed := strings.Cut(p.rest, closing)
		if p.rest = rest; !closed {
			p.fail(badBrackets)
		}
		return name
	}
	switch {
	case p.rest == "":
		p.fail(badBrackets)
	case p.skip("[."):
		return p.namedCharacter(until(".]")), true
	case p.skip("[="):
		set.add(p.namedCharacter(until("=]")))
	case p.skip("[:"):
		name := until(":]")
		if p.IgnoreCase && (name == "upper" || name == "lower") {
			name = "alpha"
		}
		if set.classes = append(set.classes, classes[name]); classes[name] == nil {
			p.fail("invalid character class")
		}
	case p.dialect == advanced && p.skip(`\`):
		if class := p.escapedClass(); class != nil {
			set.classes = append(set.classes, class)
			break
		}
		if p.escapedGroup() > 0 {
			p.fail(badEscape)
		}
		return p.escapedCharacter(), true
	default:
		return p.character(), true
	}
	return 0, false
}

// characterNames are POSIX's, in runs of consecutive characters. A slash separates the names of one.
var characterNames = map[rune]string{
	0: `NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab LF/newline VT/vertical-tab FF/form-feed CR/carriage-return
		SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC IS4/FS IS3/GS IS2/RS IS1/US space exclamation-mark quotation-mark
		number-sign dollar-sign percent-sign ampersand apostrophe left-parenthesis right-parenthesis asterisk plus-sign comma
		hyphen/hyphen-minus period/full-stop slash/solidus zero one two three four five six seven eight nine colon semicolon
		less-than-sign equals-sign greater-than-sign question-mark commercial-at`,
	'[': "left-square-bracket backslash/reverse-solidus right-square-bracket circumflex/circumflex-accent underscore/low-line grave-accent",
	'{': "left-brace/left-curly-bracket vertical-line right-brace/right-curly-bracket tilde DEL",
}

func (p *parser) namedCharacter(name string) rune {
	if r, size := utf8.DecodeRuneInString(name); size == len(name) && size > 0 {
		return r
	}
	for first, run := range characterNames {
		for i, names := range strings.Fields(run) {
			if one, other, _ := strings.Cut(names, "/"); name != "" && (name == one || name == other) {
				return first + rune(i)
			}
		}
	}
	p.fail("invalid collating element")
	return 0
}
