package picture

import (
	"fmt"
	"strconv"
	"strings"

	"troupe/sql/sqlerr"
)

// Number is a template for numbers.
type Number struct {
	items []item
	// Scale is the number of places after the point, and Shift the power of ten that V multiplies by.
	Scale, Shift int
	// Scientific marks a template that ends in EEEE.
	Scientific bool
	places     int
	// Zeros fill the places from firstZero on, if that is not -1. FM keeps those before zerosEnd.
	firstZero, zerosEnd int
	// signAt is the number of places before an S.
	signAt int

	point, blank, trim, shifts, roman, anchored, plus, minus, brackets bool
}

var numberKeywords = spellings(", . 0 9 B C D EEEE FM G L MI PL PR RN SG SP S TH V")

// NewNumber reads a template.
func NewNumber(template string) (*Number, error) {
	n := &Number{firstZero: -1}
	for template != "" {
		n.items, template = cutItems(n.items, template, numberKeywords)
	}
	for _, it := range n.items {
		if fault := n.conflict(it.key); fault != "" {
			return nil, sqlerr.New(sqlerr.SyntaxError, "%s", fault)
		}
		n.note(it.key)
	}
	n.places += n.Shift
	return n, nil
}

// conflict says why a keyword cannot follow those that have been noted.
func (n *Number) conflict(key string) string {
	isPoint, hasSign := key == "." || key == "D", n.plus || n.minus
	switch {
	case key != "" && n.Scientific:
		return `"EEEE" must be the last pattern used`
	case key == "EEEE" && (n.blank || n.trim || n.anchored || n.brackets || hasSign || n.roman || n.shifts):
		return `"EEEE" is incompatible with other formats`
	case (key == "9" || key == "0") && n.brackets:
		return `"` + key + `" must be ahead of "PR"`
	case isPoint && n.point:
		return "multiple decimal points"
	case isPoint && n.shifts, key == "V" && n.point:
		return `cannot use "V" and decimal point together`
	case key == "S" && n.anchored:
		return `cannot use "S" twice`
	case key == "S" && (hasSign || n.brackets):
		return `cannot use "S" and "PL"/"MI"/"SG"/"PR" together`
	case (key == "MI" || key == "PL" || key == "SG") && n.anchored:
		return `cannot use "S" and "` + key + `" together`
	case key == "PR" && (hasSign || n.anchored):
		return `cannot use "PR" and "S"/"PL"/"MI"/"SG" together`
	}
	return ""
}

func (n *Number) note(key string) {
	switch key {
	case "9", "0":
		if key == "0" && n.firstZero < 0 && !n.point {
			n.firstZero = n.places
		}
		switch {
		case n.shifts && key == "9":
			n.Shift++
		case n.point:
			n.Scale++
		default:
			n.places++
		}
		if key == "0" {
			n.zerosEnd = n.places + n.Scale
		}
	case ".", "D":
		n.point = true
	case "S":
		n.anchored, n.signAt = true, n.places
	case "MI", "PL", "SG":
		n.plus, n.minus = n.plus || key != "MI", n.minus || key != "PL"
	case "PR":
		n.brackets = true
	case "FM":
		n.trim = true
	case "B":
		n.blank = true
	case "EEEE":
		n.Scientific = true
	case "RN":
		n.roman = true
	case "V":
		n.shifts = true
	}
}

// Append appends a number, given as text that has been shifted and has at most Scale places after its point.
func (n *Number) Append(dst []byte, text string) []byte {
	w := n.newWriter(text)
	for _, it := range n.items {
		switch it.key {
		case "":
			dst = append(dst, it.written...)
		case "9", "0", ".", "D":
			if n.roman {
				continue
			}
			var more bool
			if dst, more = w.place(dst, it.key); !more {
				return dst
			}
		case ",", "G":
			dst = n.appendIf(dst, w.afterDigit, ',')
		case "L":
			dst = append(dst, ' ')
		case "MI":
			dst = n.appendIf(dst, w.sign == '-', '-')
		case "PL":
			dst = n.appendIf(dst, w.sign == '+', '+')
		case "SG":
			dst = append(dst, w.sign)
		case "RN":
			dst = n.appendRoman(dst, text, it)
		case "TH":
			if !n.roman && !n.point && w.sign == '+' && isDigit(w.digits[0]) {
				dst = append(dst, ordinalSuffix(w.digits, it.written)...)
			}
		}
	}
	return dst
}

// AppendScientific appends a number that is given in that notation, with Scale places, or that is not finite.
func (n *Number) AppendScientific(dst []byte, text string) []byte {
	if !isDigit(text[len(text)-1]) {
		return fmt.Appendf(dst, " %s.%s", strings.Repeat("#", n.places), strings.Repeat("#", n.Scale+len("e+00")))
	}
	if text[0] != '-' {
		dst = append(dst, ' ')
	}
	return append(dst, text...)
}

// appendIf appends a character, or else the blank that FM leaves out.
func (n *Number) appendIf(dst []byte, wanted bool, c byte) []byte {
	switch {
	case wanted:
		return append(dst, c)
	case n.trim:
		return dst
	}
	return append(dst, ' ')
}

func (n *Number) appendRoman(dst []byte, text string, it item) []byte {
	const width = 15
	letters := strings.Repeat("#", width)
	if value, err := strconv.ParseInt(text, 10, 64); err == nil && value >= 1 && value <= 3999 {
		letters = inCaseOf(it.written, roman(value))
	}
	if n.trim {
		return append(dst, letters...)
	}
	return fmt.Appendf(dst, "%*s", width, letters)
}

// numberWriter fills the places of a template in turn.
type numberWriter struct {
	*Number
	sign   byte
	digits string
	// padding is the number of places before the first digit. lastKept is the last of digits that FM keeps, or -1.
	padding, lastKept int
	// at counts places, next counts digits, and a closing sign comes after end places.
	at, next, end                 int
	signDone, closing, afterDigit bool
}

func (n *Number) newWriter(text string) *numberWriter {
	w := &numberWriter{Number: n, sign: '+', digits: text, lastKept: -1}
	if text[0] == '-' {
		w.sign, w.digits = '-', text[1:]
	}
	whole, fraction, _ := strings.Cut(w.digits, ".")
	scale := n.Scale
	if isDigit(whole[0]) {
		scale = len(fraction)
	}
	if w.padding = n.places - len(whole); w.padding < 0 {
		w.padding, w.digits = 0, strings.Repeat("#", n.places)+"."+strings.Repeat("#", scale)
	}
	if n.trim && n.point && strings.Contains(w.digits, ".") {
		w.lastKept = max(len(strings.TrimRight(w.digits, "0"))-1, min(len(w.digits)-1, n.zerosEnd-w.padding))
	}
	w.closing = n.brackets && (w.sign == '-' || !n.trim)
	w.signDone = n.minus || w.sign == '+' && n.trim && !n.anchored && !n.plus
	if w.end = n.places + scale - 1; w.padding > 0 || !w.signDone {
		w.end++
	}
	if n.point {
		w.end++
	}
	return w
}

// place also reports whether the text goes on: it ends where a float runs out of digits.
func (w *numberWriter) place(dst []byte, key string) (_ []byte, more bool) {
	zeroFilled := w.firstZero >= 0 && w.at >= w.firstZero
	// The 0 of 0.5 is left out, unless FM would then leave just a point.
	loneZero := w.firstZero < 0 && w.next == 0 && w.digits[0] == '0' && w.Scale > 0
	onlyPoint := w.lastKept >= 0 && w.digits[w.lastKept] == '.'
	signLast := w.anchored && w.signAt == w.places
	if !w.signDone && !signLast && (w.at >= w.padding || zeroFilled) && (!loneZero || onlyPoint) {
		if w.signDone = true; w.closing {
			dst = append(dst, w.bracket('<'))
		} else {
			dst = w.appendIf(dst, w.sign == '-' || w.anchored, w.sign)
		}
	}
	w.afterDigit = false
	switch {
	case w.at < w.padding:
		dst, w.afterDigit = w.appendIf(dst, zeroFilled, '0'), zeroFilled
	case w.lastKept >= 0 && w.next > w.lastKept && key != "0":
	case w.next >= len(w.digits):
		return dst, false
	case loneZero:
		dst = w.appendIf(dst, onlyPoint, '0')
	default:
		dst, w.afterDigit = append(dst, w.digits[w.next]), w.digits[w.next] != '.'
	}
	if w.at >= w.padding && w.next < len(w.digits) {
		w.next++
	}
	w.at++
	switch {
	case w.at != w.end || w.next == w.lastKept:
	case w.closing && w.signDone:
		dst = append(dst, w.bracket('>'))
	case signLast:
		dst = append(dst, w.sign)
	}
	return dst, true
}

func (w *numberWriter) bracket(c byte) byte {
	if w.sign == '+' {
		return ' '
	}
	return c
}
