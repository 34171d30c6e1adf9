package pattern

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"
)

// maxRounds bounds the rounds of a repeated back reference that are remembered in order to go back on them.
const maxRounds = 1 << 22

// divide places the groups of a node whose automaton has matched text[from:to], and reports whether its back references agree.
func (re *Regexp) divide(n *node, from, to int) bool {
	if !n.captures() && !n.refers {
		return true
	}
	if !re.spend(16) {
		return false
	}
	switch {
	case n.kind == backReference:
		return re.repeatsGroup(n, re.text[from:to])
	case n.kind == repetition:
		return re.divideRounds(n, from, to)
	case n.kind == alternatives:
		return slices.ContainsFunc(n.parts, func(part *node) bool {
			return re.reach(part, from, to, false) == to && re.divideOrForget(part, from, to)
		})
	case len(n.parts) == 2:
		return re.dividePair(n.parts[0], n.parts[1], from, to)
	case !re.divide(n.parts[0], from, to):
		return false
	case n.kind == capture:
		re.bounds[2*n.group], re.bounds[2*n.group+1] = from, to
	}
	return true
}

func (re *Regexp) divideOrForget(n *node, from, to int) bool {
	ok := re.divide(n, from, to)
	if !ok {
		re.forgetGroups(n)
	}
	return ok
}

func (re *Regexp) forgetGroups(n *node) {
	for i := 2 * (n.groupsFrom + 1); i < 2*(n.groupsTo+1); i++ {
		re.bounds[i] = -1
	}
}

// startsOf returns the positions, from one on, at which a node matches up to another.
func (re *Regexp) startsOf(n *node, from, to int) (starts positions) {
	starts.reset(from, to)
	re.spend(len(starts.words))
	re.scan(re.automatonOf(n, backward), to, from, scanGoal{record: &starts})
	return starts
}

// tryEnds offers the ends of a node's matches from a position, in the order that it prefers, until one is taken.
func (re *Regexp) tryEnds(n *node, from, limit int, take func(end int) bool) bool {
	ends := positions{base: from}
	re.scan(re.automatonOf(n, forward), from, limit, scanGoal{record: &ends})
	end, step, seek := limit, -1, ends.previous
	if n.prefers == shortest {
		end, step, seek = from, 1, ends.next
	}
	for end = seek(end); end >= 0 && re.spend(1); end = seek(end + step) {
		if take(end) {
			return true
		}
		re.forgetGroups(n)
	}
	return false
}

func (re *Regexp) dividePair(left, right *node, from, to int) bool {
	if left.refers || right.refers {
		return re.tryEnds(left, from, to, func(middle int) bool {
			// A back reference checks itself, and faster than its automaton does.
			return (right.kind == backReference || re.reach(right, middle, to, false) == to) &&
				re.divide(left, from, middle) && re.divideOrForget(right, middle, to)
		})
	}
	starts := re.startsOf(right, from, to)
	middle := re.scan(re.automatonOf(left, forward), from, to, scanGoal{among: &starts, first: left.prefers == shortest})
	return middle >= 0 && re.divide(left, from, middle) && re.divide(right, middle, to)
}

// divideRounds cuts a repetition into rounds, each as long or as short as the repeated node prefers.
// A round is empty only if the least number of them calls for that, and never after the text is used up.
func (re *Regexp) divideRounds(n *node, from, to int) bool {
	part := n.parts[0]
	if from == to && n.min == 0 {
		if part.prefers != shortest && re.reach(part, from, to, false) == to {
			re.divideOrForget(part, from, to)
		}
		return true
	}
	if n.anyNumber == nil {
		n.anyNumber = repeat(part, 0, unbounded, 0)
	}
	starts := re.startsOf(n.anyNumber, from, to)
	// Unless there is a reason to go back on a round, only the last is kept.
	backtracks := n.refers || n.max <= maxCount
	ends, tried := []int{from}, -1
	for re.err == nil {
		start, round := ends[len(ends)-1], len(ends)
		end := re.nextRoundEnd(part, start, to, tried, &starts)
		tried = end
		switch isLast := end == to && round >= n.min; {
		case end < 0 && round == 1:
			return false
		case end < 0:
			ends, tried = ends[:round-1], start
		case !isLast && (round == n.max || end == to || end == start && (round >= n.min || n.min-round < re.charactersUpTo(end, to, n.min))):
		case (isLast || n.refers) && !re.divideAnew(part, start, end):
		case isLast:
			return true
		case round > maxRounds:
			re.err = errTooComplex
		case backtracks:
			ends, tried = append(ends, end), -1
		default:
			ends[0], tried = end, -1
		}
	}
	return false
}

func (re *Regexp) divideAnew(n *node, from, to int) bool {
	re.forgetGroups(n)
	return re.divideOrForget(n, from, to)
}

// nextRoundEnd returns the end that a node prefers after the one tried, if that is not -1, among those from which the rest can match.
func (re *Regexp) nextRoundEnd(n *node, from, to, tried int, among *positions) int {
	a := re.automatonOf(n, forward)
	switch {
	case tried < 0:
		return re.scan(a, from, to, scanGoal{among: among, first: n.prefers == shortest})
	case n.prefers == shortest:
		return re.scan(a, from, to, scanGoal{among: among, least: tried + 1, first: true})
	case tried == from:
		return -1
	}
	_, distance := re.characterAt(tried, backward)
	return re.scan(a, from, tried+distance, scanGoal{among: among})
}

// repeatsGroup reports whether some text is as many copies of a group as a back reference allows.
func (re *Regexp) repeatsGroup(n *node, text []byte) bool {
	start, end := re.bounds[2*n.group], re.bounds[2*n.group+1]
	if start < 0 || start == end {
		return start >= 0 && len(text) == 0
	}
	copies, group := 0, re.text[start:end]
	if !re.ignoreCase && (len(text)%len(group) != 0 || len(text)/len(group) > n.max) {
		return false
	}
	for ; len(text) > 0; copies++ {
		var ok bool
		if text, ok = re.cutCopy(text, group); !ok || !re.spend(len(group)) {
			return false
		}
	}
	return copies >= n.min && copies <= n.max
}

func (re *Regexp) cutCopy(text, group []byte) (rest []byte, ok bool) {
	if !re.ignoreCase {
		return bytes.CutPrefix(text, group)
	}
	for _, want := range string(group) {
		r, size := utf8.DecodeRune(text)
		if size == 0 || unicode.ToLower(r) != unicode.ToLower(want) {
			return nil, false
		}
		text = text[size:]
	}
	return text, true
}

// charactersUpTo counts those of a stretch of the text, exactly if there are no more than a limit.
func (re *Regexp) charactersUpTo(from, to, limit int) int {
	return utf8.RuneCount(re.text[from:min(to, from+utf8.UTFMax*limit)])
}
