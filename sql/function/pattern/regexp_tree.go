package pattern

import (
	"cmp"
	"slices"
	"unicode"
)

type nodeKind uint8

const (
	oneCharacter nodeKind = iota
	sequence
	alternatives
	repetition
	capture
	backReference
	assertion
	lookaround
)

// preference says which of the matches at one place a node takes, if it has a choice.
type preference uint8

const (
	longest preference = 1 << iota
	shortest
)

const unbounded = 1 << 40

// node is a part of a regular expression.
type node struct {
	kind nodeKind
	// parts has one node for a repetition, a capture and a lookaround.
	parts []*node
	set   *characterSet
	// min and max bound a repetition or a back reference.
	min, max int
	// group is the number of a capture or of the one that is referred to, which is then target.
	group           int
	target          *node
	holds           condition
	behind, negated bool

	prefers preference
	// mixed marks a node that has both preferences within it, and refers one that has a back reference.
	mixed, refers bool
	// The groups within it are those above groupsFrom, up to groupsTo.
	groupsFrom, groupsTo int

	automata [4]*automaton
	// anyNumber is a repetition without its bounds.
	anyNumber *node
}

func (n *node) captures() bool { return n.groupsTo > 0 }

// compose returns a node with its parts, from which it takes its preference unless it is given one.
func compose(kind nodeKind, prefers preference, parts ...*node) *node {
	n := &node{kind: kind, prefers: prefers, parts: parts}
	for _, part := range parts {
		n.mixed = n.mixed || part.mixed || n.prefers|part.prefers == longest|shortest
		n.prefers, n.refers = cmp.Or(n.prefers, part.prefers), n.refers || part.refers
		if !n.captures() {
			n.groupsFrom = part.groupsFrom
		}
		n.groupsTo = max(n.groupsTo, part.groupsTo)
	}
	return n
}

func repeat(atom *node, least, most int, prefers preference) *node {
	n := compose(repetition, prefers, atom)
	n.min, n.max = least, most
	return n
}

// quantify applies a quantifier.
func quantify(atom *node, least, most int, prefers preference) *node {
	switch {
	case most == 0:
		return compose(sequence, 0)
	case atom.kind == backReference:
		atom.min, atom.max, atom.prefers = least, most, prefers
		return atom
	case least == 1 && most == 1 && (prefers == 0 || atom.prefers == 0 || prefers == atom.prefers):
		return compose(sequence, prefers, atom)
	case least > 0 && atom.captures() && !atom.refers:
		// Groups show the last round, which takes what the others leave.
		others := repeat(atom, least-1, most-1, cmp.Or(prefers, atom.prefers))
		others.groupsFrom, others.groupsTo = 0, 0
		return compose(sequence, 0, others, atom)
	}
	return repeat(atom, least, most, prefers)
}

// concatenate joins the pieces of a branch. Neighbours that have no groups and agree in their preference
// choose their length together; any other piece chooses by itself, before those that follow it.
func concatenate(pieces []*node) *node {
	var units, run []*node
	var runPrefers preference
	for _, piece := range pieces {
		if runPrefers |= piece.prefers; !piece.mixed && !piece.refers && !piece.captures() && runPrefers != longest|shortest {
			run = append(run, piece)
			continue
		}
		if len(run) > 0 {
			units = append(units, compose(sequence, 0, run...))
		}
		units, run, runPrefers = append(units, piece), nil, 0
	}
	if len(run) > 0 || len(units) == 0 {
		units = append(units, compose(sequence, 0, run...))
	}
	joined := units[len(units)-1]
	for _, unit := range slices.Backward(units[:len(units)-1]) {
		joined = compose(sequence, 0, unit, joined)
	}
	return joined
}

// anchored reports whether a node is known to match only at the start of the text.
func (n *node) anchored() bool {
	for (n.kind == sequence || n.kind == capture) && len(n.parts) > 0 {
		n = n.parts[0]
	}
	return n.kind == assertion && n.holds == atTextStart
}

// neighbour is what an assertion knows of the character on one side of a position.
type neighbour uint8

const (
	textEdge neighbour = iota
	newline
	wordCharacter
	otherCharacter
)

func neighbourOf(r rune) neighbour {
	switch {
	case r == '\n':
		return newline
	case isWord(r):
		return wordCharacter
	}
	return otherCharacter
}

// condition is what an assertion requires of a position.
type condition uint8

const (
	atTextStart condition = iota
	atTextEnd
	atLineStart
	atLineEnd
	atWordStart
	atWordEnd
	atWordEdge
	offWordEdge
)

func (c condition) between(before, after neighbour) bool {
	wordBefore, wordAfter := before == wordCharacter, after == wordCharacter
	return [...]bool{
		atTextStart: before == textEdge, atTextEnd: after == textEdge, atLineStart: before <= newline, atLineEnd: after <= newline,
		atWordStart: !wordBefore && wordAfter, atWordEnd: wordBefore && !wordAfter,
		atWordEdge: wordBefore != wordAfter, offWordEdge: wordBefore == wordAfter,
	}[c]
}

// characterSet is what one character of the text may be.
type characterSet struct {
	ranges              [][2]rune
	classes             []func(rune) bool
	negated, ignoreCase bool
}

func (s *characterSet) add(r rune) { s.ranges = append(s.ranges, [2]rune{r, r}) }

func (s *characterSet) inRanges(r rune) bool {
	return slices.ContainsFunc(s.ranges, func(bounds [2]rune) bool { return bounds[0] <= r && r <= bounds[1] })
}

func (s *characterSet) has(r rune) bool {
	found := s.inRanges(r) || slices.ContainsFunc(s.classes, func(class func(rune) bool) bool { return class(r) })
	for other := unicode.SimpleFold(r); s.ignoreCase && !found && other != r; other = unicode.SimpleFold(other) {
		found = (unicode.ToLower(other) == r || unicode.ToUpper(other) == r) && s.inRanges(other)
	}
	return found != s.negated
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

// isAlpha counts the digits of other scripts, as the C library does.
func isAlpha(r rune) bool {
	return unicode.IsLetter(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Nd, unicode.Nl, unicode.Other_Alphabetic)
}

func isAlnum(r rune) bool { return isDigit(r) || isAlpha(r) }

func isWord(r rune) bool { return r == '_' || isAlnum(r) }

// isSpace leaves out the spaces that do not break a line.
func isSpace(r rune) bool {
	return unicode.IsSpace(r) && r != 0x85 && r != 0xa0 && r != 0x2007 && r != 0x202f
}

func isPrint(r rune) bool { return unicode.IsGraphic(r) || unicode.In(r, unicode.Cf, unicode.Co) }

func isGraph(r rune) bool { return isPrint(r) && !isSpace(r) }

var classes = map[string]func(rune) bool{
	"alpha": isAlpha, "digit": isDigit, "alnum": isAlnum, "word": isWord, "space": isSpace, "print": isPrint, "graph": isGraph,
	"cntrl": unicode.IsControl,
	"upper": func(r rune) bool {
		return unicode.ToLower(r) != r || unicode.In(r, unicode.Lu, unicode.Other_Uppercase)
	},
	"lower": func(r rune) bool {
		return unicode.ToUpper(r) != r || unicode.In(r, unicode.Ll, unicode.Other_Lowercase)
	},
	"blank":  func(r rune) bool { return r == ' ' || r == '\t' },
	"punct":  func(r rune) bool { return isGraph(r) && !isAlnum(r) },
	"xdigit": func(r rune) bool { return unicode.Is(unicode.ASCII_Hex_Digit, r) },
	"ascii":  func(r rune) bool { return r <= unicode.MaxASCII },
}
