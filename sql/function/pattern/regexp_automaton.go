package pattern

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// The budgets of one Regexp. When its cache is full it starts again with an empty one.
const (
	maxInstructions = 500_000
	maxCacheBytes   = 4 << 20
	// maxLookaroundBytes bounds what is remembered of a text, which is a bit for each byte and each lookaround.
	maxLookaroundBytes = 256 << 20
)

// scanMode says how an automaton reads the text.
type scanMode uint8

const (
	forward  scanMode = 0
	backward scanMode = 1
	// anywhere lets a match begin at every position that is passed.
	anywhere scanMode = 2
)

// instruction passes to next if its node matches. With no node it passes to both next and other.
type instruction struct {
	node        *node
	next, other int32
}

// accept is the instruction that ends a match.
const accept = 0

// automaton finds where a node matches. It takes a back reference to match whatever its group could.
// It follows all paths at once, and remembers the sets of them that it meets as states.
type automaton struct {
	mode    scanMode
	program []instruction
	entry   int32
	states  map[string]*state
	initial [otherCharacter + 1]*state

	// visited holds the round in which each instruction was last reached.
	visited        []int
	round          int
	stack, pending []int32
	key            []byte
}

// state is the instructions that are pending at a position, and the character that led to them.
type state struct {
	pending []int32
	last    neighbour
	// matched says that a match ended just before that character.
	matched bool
	ascii   [utf8.RuneSelf]*state
	others  map[rune]*state
}

// endOfText is read as a character, so that the state after it says whether a match ended there. No text has a NUL.
const endOfText = 0

func (re *Regexp) automatonOf(n *node, mode scanMode) *automaton {
	if n.automata[mode] != nil {
		return n.automata[mode]
	}
	a := &automaton{mode: mode, program: []instruction{accept: {}}, states: map[string]*state{}}
	a.entry = re.compile(a, n, accept, false)
	a.visited = make([]int, len(a.program))
	if re.instructions > maxInstructions {
		re.err = errTooComplex
		return a
	}
	n.automata[mode], re.automata = a, append(re.automata, a)
	return a
}

func (a *automaton) emit(i instruction) int32 {
	a.program = append(a.program, i)
	return int32(len(a.program) - 1)
}

// compile returns the first of the instructions that match a node and go on to next.
// In a copy, which stands for a back reference, assertions do not hold.
func (re *Regexp) compile(a *automaton, n *node, next int32, isCopy bool) int32 {
	if re.instructions++; re.instructions > maxInstructions {
		return next
	}
	switch n.kind {
	case sequence, capture:
		for i := range n.parts {
			if a.mode&backward == 0 {
				i = len(n.parts) - 1 - i
			}
			next = re.compile(a, n.parts[i], next, isCopy)
		}
		return next
	case alternatives:
		entry := re.compile(a, n.parts[0], next, isCopy)
		for _, part := range n.parts[1:] {
			entry = a.emit(instruction{next: entry, other: re.compile(a, part, next, isCopy)})
		}
		return entry
	case backReference:
		return re.compileRepeated(a, n.target, n.min, n.max, next, true)
	case repetition:
		return re.compileRepeated(a, n.parts[0], n.min, n.max, next, isCopy)
	}
	if isCopy && n.kind != oneCharacter {
		return next
	}
	return a.emit(instruction{node: n, next: next})
}

func (re *Regexp) compileRepeated(a *automaton, n *node, least, most int, next int32, isCopy bool) int32 {
	entry := next
	if most > maxCount {
		loop := a.emit(instruction{other: next})
		body := re.compile(a, n, loop, isCopy)
		if a.program[loop].next, entry = body, loop; least > 0 {
			entry, least = body, least-1
		}
		most = least
	}
	for range most - least {
		entry = a.emit(instruction{next: re.compile(a, n, entry, isCopy), other: next})
	}
	for range least {
		entry = re.compile(a, n, entry, isCopy)
	}
	return entry
}

// stateOf returns the state of a.pending.
func (re *Regexp) stateOf(a *automaton, last neighbour, matched bool) *state {
	slices.Sort(a.pending)
	a.pending, a.key = slices.Compact(a.pending), append(a.key[:0], byte(last))
	if matched {
		a.key[0] |= 0x80
	}
	for _, at := range a.pending {
		a.key = binary.LittleEndian.AppendUint32(a.key, uint32(at))
	}
	s := a.states[string(a.key)]
	if s == nil {
		re.reserveCache(8*utf8.RuneSelf + 128 + 2*len(a.key))
		s = &state{pending: slices.Clone(a.pending), last: last, matched: matched}
		a.states[string(a.key)] = s
	}
	return s
}

func (re *Regexp) reserveCache(size int) {
	if re.cacheSize += size; re.cacheSize > maxCacheBytes {
		for _, a := range re.automata {
			clear(a.states)
			clear(a.initial[:])
		}
		re.cacheSize = size
	}
}

// step works out the state that follows another, for the character at a position.
func (re *Regexp) step(a *automaton, s *state, r rune, position int) *state {
	ahead := textEdge
	if r != endOfText {
		ahead = neighbourOf(r)
	}
	before, after := s.last, ahead
	if a.mode&backward != 0 {
		before, after = after, before
	}
	matched, reusable, work := false, true, 0
	a.round++
	a.stack, a.pending = append(a.stack[:0], s.pending...), a.pending[:0]
	for len(a.stack) > 0 {
		at := a.stack[len(a.stack)-1]
		if a.stack, work = a.stack[:len(a.stack)-1], work+8; a.visited[at] == a.round {
			continue
		}
		a.visited[at] = a.round
		switch i := a.program[at]; {
		case at == accept:
			matched = true
		case i.node == nil:
			a.stack = append(a.stack, i.next, i.other)
		case i.node.kind == oneCharacter:
			if re.spend(len(i.node.set.ranges)+len(i.node.set.classes)) && i.node.set.has(r) {
				a.pending = append(a.pending, i.next)
			}
		case i.node.kind == lookaround:
			if reusable = false; re.looksAround(i.node, position) {
				a.stack = append(a.stack, i.next)
			}
		case i.node.holds.between(before, after):
			a.stack = append(a.stack, i.next)
		}
	}
	if a.mode&anywhere != 0 {
		a.pending = append(a.pending, a.entry)
	}
	next := re.stateOf(a, ahead, matched)
	switch {
	case !re.spend(work) || !reusable:
	case r < utf8.RuneSelf:
		s.ascii[r] = next
	default:
		if re.reserveCache(48); s.others == nil {
			s.others = map[rune]*state{}
		}
		s.others[r] = next
	}
	return next
}

// looksAround reports whether a lookaround holds at a position. One scan answers for the whole text.
func (re *Regexp) looksAround(n *node, position int) bool {
	found, known := re.lookarounds[n]
	if !known {
		if (len(re.lookarounds)+1)*(len(re.text)/8) > maxLookaroundBytes {
			re.err = errTooComplex
			return false
		}
		found.reset(0, len(re.text))
		re.lookarounds[n] = found
		if n.behind {
			re.scan(re.automatonOf(n.parts[0], forward|anywhere), 0, len(re.text), scanGoal{record: &found})
		} else {
			re.scan(re.automatonOf(n.parts[0], backward|anywhere), len(re.text), 0, scanGoal{record: &found})
		}
	}
	return found.has(position) != n.negated
}

// scanGoal says what to do with the positions at which an automaton matches.
type scanGoal struct {
	// among, if set, has the only ones that count. first stops at the first, and record is given them all.
	among, record *positions
	first         bool
	// Those before least do not count either.
	least int
}

// characterAt returns the character that is read from a position in a direction, and the signed distance past it.
func (re *Regexp) characterAt(position int, direction scanMode) (r rune, distance int) {
	if direction == forward {
		r, distance = utf8.DecodeRune(re.text[position:])
	} else {
		r, distance = utf8.DecodeLastRune(re.text[:position])
	}
	if distance == 0 {
		return endOfText, 0
	}
	return r, distance * (1 - 2*int(direction))
}

func (re *Regexp) initialState(a *automaton, position int) *state {
	last := textEdge
	if r, _ := re.characterAt(position, a.mode&backward^backward); r != endOfText {
		last = neighbourOf(r)
	}
	if a.initial[last] == nil {
		a.pending = append(a.pending[:0], a.entry)
		a.initial[last] = re.stateOf(a, last, false)
	}
	return a.initial[last]
}

// scan reads the text from one position to another, and returns the last at which the goal was met, or -1.
func (re *Regexp) scan(a *automaton, from, to int, goal scanGoal) int {
	const stride = 1 << 12
	found, text, direction := -1, re.text, a.mode&backward
	s, lag, unit := re.initialState(a, from), int(direction), 1-2*int(direction)
	for position, steps := from, 0; ; steps++ {
		var next *state
		distance := unit
		if at := position - lag; uint(at) < uint(len(text)) && text[at] < utf8.RuneSelf {
			next = s.ascii[text[at]]
		}
		if next == nil || steps == stride {
			if !re.spend(steps) {
				return -1
			}
			steps = 0
			next, distance = re.follow(a, s, position)
		}
		done := position == to || len(next.pending) == 0
		if s = next; s.matched && position >= goal.least && (goal.among == nil || goal.among.has(position)) {
			if found, done = position, done || goal.first; goal.record != nil {
				goal.record.add(position)
			}
		}
		if done {
			re.spend(steps + 16)
			return found
		}
		position += distance
	}
}

// follow is a scan's step for any character.
func (re *Regexp) follow(a *automaton, s *state, position int) (next *state, distance int) {
	r, distance := re.characterAt(position, a.mode&backward)
	if r < utf8.RuneSelf {
		next = s.ascii[r]
	} else {
		next = s.others[r]
	}
	if next == nil {
		next = re.step(a, s, r, position)
	}
	return next, distance
}

// reach returns where a node's shortest or longest match from a position ends, up to a limit, or -1.
func (re *Regexp) reach(n *node, from, limit int, shortest bool) int {
	return re.scan(re.automatonOf(n, forward), from, limit, scanGoal{first: shortest})
}
