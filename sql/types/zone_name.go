package types

import (
	"encoding/binary"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	_ "time/tzdata" // One binary must know the time zones on any host.

	"troupe/sql/sqlerr"
)

const (
	maxZoneNameBytes = 255
	// maxCachedZones is needed because there is no end to the POSIX forms.
	maxCachedZones = 4096
)

var (
	zoneCache   sync.Map
	cachedZones atomic.Int64
)

// FindZone returns the zone that a value or AT TIME ZONE names: by an abbreviation, or else as LoadZone does.
func FindZone(name string) (Zone, error) {
	upper := strings.ToUpper(name)
	known, ok := abbreviations[upper]
	switch {
	case !ok:
		return LoadZone(name)
	case known.place == "":
		return Zone{name: upper, offset: known.offset, abbreviation: upper}, nil
	}
	z, err := LoadZone(known.place)
	if z.Abbreviation(0) == upper {
		z.abbreviation = upper
	}
	return z, err
}

// LoadZone returns a zone by its IANA name, in any case, or in a POSIX form such as UTC+3 or CET-1CEST.
func LoadZone(name string) (Zone, error) {
	if name == "UTC" {
		return Zone{}, nil
	}
	if z, ok := zoneCache.Load(name); ok {
		return z.(Zone), nil
	}
	for _, load := range []func(string) (Zone, bool){ianaZone, posixZone} {
		if len(name) > maxZoneNameBytes {
			break
		}
		if z, ok := load(name); ok {
			if cachedZones.Add(1) <= maxCachedZones {
				zoneCache.Store(name, z)
			}
			return z, nil
		}
	}
	return Zone{}, sqlerr.New(sqlerr.InvalidParameterValue, `time zone "%s" not recognized`, name)
}

var (
	ianaName = regexp.MustCompile(`^[a-z][a-z0-9_+-]*(/[a-z][a-z0-9_+-]*)*$`)
	ianaWord = regexp.MustCompile(`[a-z]+`)
	// irregularWords are those of IANA's names that do not have just an initial capital.
	irregularWords = strings.Fields(`ACT BajaNorte BajaSur CDT CET CHAT CST ComodRivadavia DeNoronha DumontDUrville EDT EET EST
		EasterIsland GB GMT HST IN LHI MDT MET MST McMurdo NSW NZ PDT PRC PST ROC ROK SU UCT US UTC WET au es of`)
)

func ianaZone(name string) (Zone, bool) {
	if name = strings.ToLower(name); !ianaName.MatchString(name) || name == "local" {
		return Zone{}, false
	}
	name = ianaWord.ReplaceAllStringFunc(name, func(word string) string {
		for _, spelling := range irregularWords {
			if strings.EqualFold(word, spelling) {
				return spelling
			}
		}
		return strings.ToUpper(word[:1]) + word[1:]
	})
	rules, err := time.LoadLocation(name)
	if err != nil {
		return Zone{}, false
	}
	t := time.Unix(0, 0).In(rules)
	if start, end := t.ZoneBounds(); start.IsZero() && end.IsZero() {
		abbreviation, offset := t.Zone()
		return Zone{name: name, offset: int64(offset), abbreviation: abbreviation}, true
	}
	return Zone{name: name, rules: rules}, true
}

const (
	posixName   = `(<[^>]*>|[^-+,<0-9][^-+,0-9]*)`
	posixOffset = `([-+]?\d{1,3}(?::[0-5]?\d){0,2})`
	posixRule   = `,(?:M(?:[1-9]|1[0-2])\.[1-5]\.[0-6]|J?\d{1,3})(?:/[-+]?\d{1,3}(?::[0-5]?\d){0,2})?`
	// maxPOSIXOffset is a week, in seconds.
	maxPOSIXOffset = 7 * SecondsPerDay
)

var posixForm = regexp.MustCompile(`^` + posixName + `?` + posixOffset + `(?:` + posixName + posixOffset + `?(` + posixRule + posixRule + `)?)?$`)

// posixZone reads a form whose offsets count westwards.
func posixZone(name string) (Zone, bool) {
	name = strings.ToUpper(name)
	parts := posixForm.FindStringSubmatch(name)
	if parts == nil {
		return Zone{}, false
	}
	standard, offset, summer := strings.Trim(parts[1], "<>"), parts[2], strings.Trim(parts[3], "<>")
	unsigned, isEast := cutSign(offset)
	var seconds int64
	for i, part := range strings.Split(unsigned, ":") {
		seconds += fixedNumber([]byte(part)) * [...]int64{3600, 60, 1}[i]
	}
	if seconds >= maxPOSIXOffset {
		return Zone{}, false
	}
	if !isEast {
		seconds = -seconds
	}
	if parts[3] == "" {
		return Zone{name: name, offset: seconds, abbreviation: standard}, true
	}
	rules, err := time.LoadLocationFromTZData(name, zoneFile("<"+standard+">"+offset+"<"+summer+">"+parts[4]+parts[5]))
	z := Zone{name: name, rules: rules, yearly: true}
	// Package time passes over a rule that it cannot read, and falls back on the file's nameless offset.
	return z, err == nil && z.Abbreviation(0) != ""
}

// zoneFile returns a TZif file (RFC 8536) that leaves all to its footer, the only place where package time reads a POSIX form.
func zoneFile(footer string) []byte {
	block := append([]byte("TZif2"), make([]byte, 15)...)
	for _, count := range []uint32{0, 0, 0, 0, 1, 1} { // The last two count offsets, and the bytes of their names.
		block = binary.BigEndian.AppendUint32(block, count)
	}
	block = append(block, make([]byte, 7)...)
	return []byte(string(block) + string(block) + "\n" + footer + "\n")
}
