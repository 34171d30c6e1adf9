// Package terminal makes users' text safe to print.
package terminal

import (
	"strings"
	"unicode"
)

// Printable keeps users' text from steering the terminal, and puts it on one line.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.Join(strings.Fields(text), " "))
}
