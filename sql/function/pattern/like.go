// Package pattern compiles and matches PostgreSQL's LIKE patterns and regular expressions.
// Patterns and texts are valid UTF-8 without NULs.
package pattern

import (
	"bytes"
	"encoding/binary"
	"unicode"
	"unicode/utf8"

	"troupe/sql/sqlerr"
)

// likePattern is a compiled LIKE pattern.
type likePattern struct {
	// pieces are what lies around and between the % signs. There is always at least one.
	pieces     []piece
	ignoreCase bool
	// dangles marks a pattern that ends in an escape, which is an error only for a text that gets that far.
	dangles bool
	lowered []byte
	meter
}

// piece matches a fixed number of characters.
type piece struct {
	// bytes has anyCharacter for each _.
	bytes   []byte
	literal bool
}

const anyCharacter = 0

// CompileLike returns the function that reports whether a whole text matches a pattern whose escape
// is the backslash. The function has a buffer, so one task uses it at a time. It calls checkCancelled during a long search.
func CompileLike(pattern []byte, ignoreCase bool, checkCancelled func() error) func(text []byte) (bool, error) {
	if sought := bytes.Clone(bytes.Trim(pattern, "%")); !ignoreCase && !bytes.ContainsAny(sought, `%_\`) {
		switch openStart, openEnd := bytes.HasPrefix(pattern, []byte("%")), bytes.HasSuffix(pattern, []byte("%")); {
		case openStart && openEnd:
			return func(text []byte) (bool, error) { return bytes.Contains(text, sought), nil }
		case openStart:
			return func(text []byte) (bool, error) { return bytes.HasSuffix(text, sought), nil }
		case openEnd:
			return func(text []byte) (bool, error) { return bytes.HasPrefix(text, sought), nil }
		}
	}
	like := parseLike(pattern, ignoreCase)
	like.CheckCancelled = checkCancelled
	return like.match
}

// LikeNeeds returns the longest run of bytes between two % signs, which every match holds. It is nil if there is none.
func LikeNeeds(pattern []byte) (longest []byte) {
	like := parseLike(pattern, false)
	for i := 1; i < len(like.pieces)-1 && !like.dangles; i++ {
		if p := like.pieces[i]; p.literal && len(p.bytes) > len(longest) {
			longest = p.bytes
		}
	}
	return longest
}

func parseLike(pattern []byte, ignoreCase bool) *likePattern {
	if ignoreCase {
		pattern = appendLower(nil, pattern)
	}
	like := &likePattern{ignoreCase: ignoreCase}
	var current []byte
	endPiece := func() {
		like.pieces = append(like.pieces, piece{current, bytes.IndexByte(current, anyCharacter) < 0})
		current = nil
	}
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '%':
			endPiece()
		case c == '_':
			current = append(current, anyCharacter)
		case c != '\\':
			current = append(current, c)
		case i+1 < len(pattern):
			i++
			current = append(current, pattern[i])
		default:
			like.dangles, current = true, append(current, anyCharacter)
			endPiece()
		}
	}
	endPiece()
	return like
}

func appendLower(dst, text []byte) []byte {
	for len(text) > 0 {
		const highBits, ones = 0x8080808080808080, 0x0101010101010101
		if len(text) >= 8 && binary.LittleEndian.Uint64(text)&highBits == 0 {
			// Adding to a byte of ASCII sets its high bit if it is at least a certain letter.
			word := binary.LittleEndian.Uint64(text)
			upper := (word + (0x80-'A')*ones) &^ (word + (0x80-'Z'-1)*ones) & highBits
			dst, text = binary.LittleEndian.AppendUint64(dst, word|upper>>2), text[8:]
			continue
		}
		r, size := utf8.DecodeRune(text)
		dst, text = utf8.AppendRune(dst, unicode.ToLower(r)), text[size:]
	}
	return dst
}

func (l *likePattern) match(text []byte) (bool, error) {
	if l.ignoreCase {
		l.lowered = appendLower(l.lowered[:0], text)
		text = l.lowered
	}
	l.err = nil
	matches := l.matchPieces(text)
	if matches && l.dangles {
		return false, sqlerr.New(sqlerr.InvalidEscapeSequence, "LIKE pattern must not end with escape character")
	}
	return matches, l.err
}

// matchPieces never backtracks: the earliest place for a piece leaves the most room for the rest.
func (l *likePattern) matchPieces(text []byte) bool {
	last := len(l.pieces) - 1
	text, ok := l.pieces[0].cutPrefix(text)
	if last == 0 {
		return ok && len(text) == 0
	}
	for i := 1; ok && i < last; i++ {
		text, ok = l.pieces[i].cutThrough(text, &l.meter)
	}
	return ok && l.pieces[last].isSuffixOf(text)
}

func (p *piece) cutPrefix(text []byte) (rest []byte, ok bool) {
	if p.literal {
		return bytes.CutPrefix(text, p.bytes)
	}
	for _, c := range p.bytes {
		size := 1
		switch {
		case len(text) == 0:
			return nil, false
		case c == anyCharacter:
			_, size = utf8.DecodeRune(text)
		case c != text[0]:
			return nil, false
		}
		text = text[size:]
	}
	return text, true
}

// cutThrough returns what follows the first match.
func (p *piece) cutThrough(text []byte, m *meter) (rest []byte, ok bool) {
	if p.literal {
		_, rest, ok = bytes.Cut(text, p.bytes)
		return rest, ok
	}
	for at := 0; !ok && at+len(p.bytes) <= len(text) && m.spend(len(p.bytes)); at++ {
		if utf8.RuneStart(text[at]) {
			rest, ok = p.cutPrefix(text[at:])
		}
	}
	return rest, ok
}

func (p *piece) isSuffixOf(text []byte) bool {
	if p.literal {
		return bytes.HasSuffix(text, p.bytes)
	}
	start := len(text)
	for range utf8.RuneCount(p.bytes) {
		_, size := utf8.DecodeLastRune(text[:start])
		start -= size
	}
	_, ok := p.cutPrefix(text[start:])
	return ok
}

// AppendStandardLike appends a pattern that has another escape character, or none, rewritten to use the backslash.
func AppendStandardLike(dst, pattern, escape []byte) ([]byte, error) {
	if utf8.RuneCount(escape) > 1 {
		return nil, sqlerr.New(sqlerr.InvalidEscapeSequence, "invalid escape string").WithHint("Escape string must be empty or one character.")
	}
	mark, size := utf8.DecodeRune(escape)
	escaped := false
	for _, r := range string(pattern) {
		switch {
		case escaped:
			escaped = false
		case size > 0 && r == mark:
			r, escaped = '\\', true
		case r == '\\':
			dst = append(dst, '\\')
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, nil
}
