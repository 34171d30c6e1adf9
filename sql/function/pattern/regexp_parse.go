package pattern

import (
	"cmp"
	"strings"
	"unicode/utf8"
)

const (
	badEscape      = `invalid escape \ sequence`
	badOperand     = "quantifier operand invalid"
	badCount       = "invalid repetition count(s)"
	badBrackets    = "brackets [] not balanced"
	badParentheses = "parentheses () not balanced"
	badRange       = "invalid character range"
	badReference   = "invalid backreference number"

	maxCount = 255
	// maxPieces and maxNesting bound the tree's size and depth.
	maxPieces  = 100_000
	maxNesting = 5_000
)

// parser keeps its first error, after which it finds the pattern at its end.
type parser struct {
	Flags
	rest string
	// groups has each capture once it is closed.
	groups          []*node
	pieces, nesting int
	inLookaround    bool
	err             error
}

func (p *parser) fail(reason string) {
	p.err, p.rest = cmp.Or(p.err, invalidRegexp(reason)), ""
}

func (p *parser) skip(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

func (p *parser) character() rune {
	r, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	return r
}

// spelled returns an operator as the dialect writes it.
func (p *parser) spelled(operator string) string {
	if p.dialect == basic {
		return `\` + operator
	}
	return operator
}

func (p *parser) pattern() *node {
	switch {
	case p.dialect == plainText && (p.expanded || p.linesAnchor || p.linesEndDots):
		p.fail("invalid argument to regex function")
	case p.dialect == plainText:
	case p.skip("***="):
		p.dialect = plainText
	case p.skip("***:"):
		p.dialect = advanced
	case p.skip("***?"):
		p.fail("invalid regexp (reg version 0.8)")
	}
	if p.dialect == advanced && len(p.rest) > 2 && p.rest[:2] == "(?" && isAlpha(rune(p.rest[2])) {
		letters, rest, closed := strings.Cut(p.rest[2:], ")")
		flags, err := p.with(letters)
		if p.Flags, p.rest = flags, rest; !closed || err != nil || strings.Contains(letters, "g") {
			p.fail("invalid embedded option")
		}
	}
	root := p.alternatives()
	if p.rest != "" {
		p.fail(badParentheses)
	}
	return root
}

// skipIgnored passes over comments and, in the expanded syntax, blanks.
func (p *parser) skipIgnored() {
	for p.dialect != plainText {
		p.skipBlanks()
		if p.dialect != advanced || !p.skip("(?#") {
			return
		}
		_, p.rest, _ = strings.Cut(p.rest, ")")
	}
}

func (p *parser) skipBlanks() {
	for p.expanded {
		if p.rest = strings.TrimLeftFunc(p.rest, isSpace); !p.skip("#") {
			return
		}
		_, p.rest, _ = strings.Cut(p.rest, "\n")
	}
}

func (p *parser) alternatives() *node {
	branches := []*node{p.branch()}
	for p.dialect < basic && p.skip("|") {
		branches = append(branches, p.branch())
	}
	if len(branches) == 1 {
		return branches[0]
	}
	return compose(alternatives, longest, branches...)
}

func (p *parser) atBranchEnd() bool {
	if p.skipIgnored(); p.rest == "" || p.dialect == plainText {
		return p.rest == ""
	}
	return p.dialect != basic && p.rest[0] == '|' || strings.HasPrefix(p.rest, p.spelled(")")) && (p.dialect != extended || p.nesting > 0)
}

func (p *parser) branch() *node {
	var pieces []*node
	for {
		if p.pieces++; p.pieces > maxPieces || p.nesting > maxNesting {
			p.err, p.rest = cmp.Or(p.err, errTooComplex), ""
		}
		if p.atBranchEnd() {
			return concatenate(pieces)
		}
		piece := p.atom(pieces)
		if piece.kind != assertion && piece.kind != lookaround && p.dialect != plainText {
			piece = p.quantified(piece)
		}
		pieces = append(pieces, piece)
	}
}

// startsBound reads the brace that opens {m,n}.
func (p *parser) startsBound() bool {
	before := p.rest
	if !p.skip(p.spelled("{")) {
		return false
	}
	if p.skipBlanks(); p.dialect == basic || p.rest != "" && isDigit(rune(p.rest[0])) {
		return true
	}
	p.rest = before
	return false
}

func (p *parser) quantified(atom *node) *node {
	least, most, prefers := 0, unbounded, longest
	switch p.skipIgnored(); {
	case p.skip("*"):
	case p.dialect != basic && p.skip("+"):
		least = 1
	case p.dialect != basic && p.skip("?"):
		most = 1
	case p.startsBound():
		if least = p.count(0); p.skip(",") {
			most = p.count(unbounded)
		} else {
			most, prefers = least, 0
		}
		if p.rest == "" {
			p.fail("braces {} not balanced")
		} else if least > most || !p.skip(p.spelled("}")) {
			p.fail(badCount)
		}
	default:
		return atom
	}
	if p.dialect == advanced && p.skip("?") && prefers != 0 {
		prefers = shortest
	}
	return quantify(atom, least, most, prefers)
}

func (p *parser) count(ifNone int) int {
	n, digits := 0, 0
	for p.skipBlanks(); p.rest != "" && isDigit(rune(p.rest[0])); p.skipBlanks() {
		if n, digits = 10*n+int(p.character()-'0'), digits+1; n > maxCount {
			p.fail(badCount)
		}
	}
	if digits == 0 {
		return ifNone
	}
	return n
}

func (p *parser) literal(r rune) *node {
	return &node{set: &characterSet{ranges: [][2]rune{{r, r}}, ignoreCase: p.IgnoreCase}}
}

func asserting(c condition) *node { return &node{kind: assertion, holds: c} }

func (p *parser) anchor(ofText, ofLine condition) *node {
	if p.linesAnchor {
		return asserting(ofLine)
	}
	return asserting(ofText)
}

// atom reads what follows some pieces of a branch.
func (p *parser) atom(before []*node) *node {
	switch {
	case p.dialect == plainText:
		return p.literal(p.character())
	case p.skip("[[:<:]]"):
		return asserting(atWordStart)
	case p.skip("[[:>:]]"):
		return asserting(atWordEnd)
	case p.skip(p.spelled("(")):
		return p.parenthesized()
	case p.startsBound():
		p.fail(badOperand)
	}
	r := p.character()
	switch isBasic := p.dialect == basic; {
	case r == '[':
		return &node{set: p.bracket()}
	case r == '\\':
		return p.escaped()
	case r == '.':
		return &node{set: p.complement(&characterSet{})}
	case r == '^' && (!isBasic || len(before) == 0):
		return p.anchor(atTextStart, atLineStart)
	case r == '$' && (!isBasic || p.atBranchEnd()):
		return p.anchor(atTextEnd, atLineEnd)
	case isBasic && r == '*' && (len(before) == 0 || len(before) == 1 && before[0].kind == assertion && before[0].holds < atWordStart):
	case r == '*' || !isBasic && (r == '+' || r == '?'):
		p.fail(badOperand)
	}
	return p.literal(r)
}

func (p *parser) complement(set *characterSet) *characterSet {
	if set.negated = true; p.linesEndDots {
		set.add('\n')
	}
	return set
}

func (p *parser) parenthesized() *node {
	isAdvanced, wasInLookaround := p.dialect == advanced, p.inLookaround
	inside := func() *node {
		p.nesting++
		n := p.alternatives()
		if p.nesting--; !p.skip(p.spelled(")")) {
			p.fail(badParentheses)
		}
		p.inLookaround = wasInLookaround
		return n
	}
	for _, opening := range []string{"?=", "?!", "?<=", "?<!"} {
		if isAdvanced && p.skip(opening) {
			p.inLookaround = true
			return &node{kind: lookaround, parts: []*node{inside()}, behind: opening[1] == '<', negated: strings.HasSuffix(opening, "!")}
		}
	}
	if isAdvanced && p.skip("?:") || p.inLookaround {
		return compose(sequence, 0, inside())
	}
	p.groups = append(p.groups, nil)
	number := len(p.groups)
	n := compose(capture, 0, inside())
	n.group, n.groupsFrom, n.groupsTo = number, number-1, len(p.groups)
	p.groups[number-1] = n
	return n
}

func (p *parser) reference(group int) *node {
	if p.inLookaround || group > len(p.groups) || p.groups[group-1] == nil {
		p.fail(badReference)
		return compose(sequence, 0)
	}
	return &node{kind: backReference, group: group, target: p.groups[group-1], min: 1, max: 1, refers: true}
}
