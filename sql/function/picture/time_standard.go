package picture

import (
	"slices"
	"strings"
)

// ReadStandard is Read by the SQL standard's rules, which jsonpath follows: the text must match the template exactly.
func (t Time) ReadStandard(text string) (Reading, error) {
	r := reader{rest: text}
	for i, it := range t {
		switch {
		case r.rest == "":
			return Reading{}, badFormat("input string is too short for datetime format")
		case it.key == "FX":
		case it.key != "":
			if err := r.field(it, t.endsNumber(i), false); err != nil {
				return Reading{}, err
			}
		case !strings.HasPrefix(r.rest, it.written):
			return Reading{}, badFormat(`unmatched format character "%s"`, it.written)
		default:
			r.skipCharacter()
		}
	}
	if r.skipBlanks(); r.rest != "" {
		return Reading{}, badFormat("trailing characters remain in input string after datetime format")
	}
	return r.reading(text)
}

// CheckStandard refuses a template with text that is neither quoted nor one of the standard's separators.
func (t Time) CheckStandard() error {
	for _, it := range t {
		if it.key == "" && !it.quoted && !strings.Contains("-./,':; ", it.written) {
			return badFormat(`invalid datetime format separator: "%s"`, it.written)
		}
	}
	return nil
}

var (
	zoneKeys  = strings.Fields("TZ OF TZH TZM")
	clockKeys = strings.Fields("A.M. P.M. AM PM HH HH12 HH24 MI SS MS US FF1 FF2 FF3 FF4 FF5 FF6 SSSS SSSSS")
)

// Parts reports whether the template has fields of a date, of a time of day, and of a zone.
func (t Time) Parts() (dated, timed, zoned bool) {
	for _, it := range t {
		switch {
		case slices.Contains(zoneKeys, it.key):
			zoned = true
		case slices.Contains(clockKeys, it.key):
			timed = true
		case it.key != "" && it.key != "FX":
			dated = true
		}
	}
	return dated, timed, zoned
}
