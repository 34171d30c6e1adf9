package picture

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// Time is a template for dates, times and intervals.
type Time []item

var (
	timeKeywords = spellings(`A.D. A.M. AD AM B.C. BC CC Day DDD DD Dy D FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH IDDD ID IW IYYY IYY IY I J
		MI MM Month Mon MS OF P.M. PM Q RM SSSSS SSSS SS TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y`)
	calendarKeys = strings.Fields("A.D. AD B.C. BC DAY DY D ID MONTH MON OF TZH TZM TZ")
)

// NewTime reads a template. Every text is one.
func NewTime(template string) (t Time) {
	cut := func(words ...string) string {
		for _, word := range words {
			if rest, ok := strings.CutPrefix(template, word); ok {
				template = rest
				return word
			}
		}
		return ""
	}
	for template != "" {
		trim, at := cut("FM", "fm", "TM", "tm") != "", len(t)
		if t, template = cutItems(t, template, timeKeywords); len(t) > at && t[at].key != "" {
			if t[at].trim, t[at].ordinal = trim, cut("TH", "th"); t[at].ordinal == "" {
				cut("SP")
			}
		}
	}
	return t
}

// Fields is a value taken apart.
type Fields struct {
	types.Civil
	date, dayOfYear, micros int64
	isInterval              bool
	// Offset and Abbreviation are those of a time zone, if the value has one.
	Offset       int64
	Abbreviation string
}

// TimestampFields takes a finite timestamp apart.
func TimestampFields(timestamp int64) Fields {
	date, micros := types.SplitTimestamp(timestamp)
	civil := types.CivilOf(date)
	return Fields{Civil: civil, date: date, dayOfYear: date - types.NewYear(civil.Year) + 1, micros: micros}
}

// IntervalFields takes an interval apart.
func IntervalFields(d types.Duration) Fields {
	months, days := int64(d.Months), int64(d.Days)
	return Fields{Civil: types.Civil{Year: months / types.MonthsPerYear, Month: months % types.MonthsPerYear, Day: days},
		dayOfYear: months*types.DaysPerMonth + days, micros: d.Micros, isInterval: true}
}

// Append appends a value's text.
func (t Time) Append(dst []byte, f *Fields) ([]byte, error) {
	for _, it := range t {
		switch {
		case it.key == "":
			dst = append(dst, it.written...)
			continue
		case !f.isInterval:
		case slices.Contains(calendarKeys, it.key):
			return nil, sqlerr.New(sqlerr.InvalidDatetimeFormat, "invalid format specification for an interval value").
				WithHint("Intervals are not tied to specific calendar dates.")
		case it.key[0] == 'I' || it.key == "J":
			return nil, sqlerr.Unsupported("%s for an interval", it.key)
		}
		start := len(dst)
		if n, width, ok := f.number(it.key); ok {
			if it.trim && !isFraction(it.key) {
				width = 0
			}
			dst = appendPadded(dst, n, width)
		} else if dst = f.appendWord(dst, it); it.key != "Y,YYY" {
			continue
		}
		if it.ordinal != "" {
			dst = append(dst, ordinalSuffix(string(dst[start:]), it.ordinal)...)
		}
	}
	return dst, nil
}

func isFraction(key string) bool { return key == "MS" || key == "US" || strings.HasPrefix(key, "FF") }

func fractionDigits(key string) int {
	switch key {
	case "MS":
		return 3
	case "US":
		return 6
	}
	return int(key[2] - '0')
}

// appendPadded pads with zeros to a width that includes any sign.
func appendPadded(dst []byte, n int64, width int) []byte {
	if n < 0 {
		dst, n, width = append(dst, '-'), -n, width-1
	}
	for ; width > 1 && n < types.Pow10(width-1); width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, n, 10)
}

// shownYear counts the years before Christ from 1.
func (f *Fields) shownYear(year int64) int64 {
	if year <= 0 && !f.isInterval {
		return 1 - year
	}
	return year
}

func (f *Fields) century() int64 {
	switch {
	case f.isInterval:
		return f.Year / 100
	case f.Year > 0:
		return (f.Year-1)/100 + 1
	}
	return f.Year/100 - 1
}

// number returns a field and its width, if the keyword is that of a plain number.
func (f *Fields) number(key string) (n int64, width int, ok bool) {
	hour, year := f.micros/types.MicrosPerHour, f.Year
	// whole is the field of which n is a part. If it is negative, the sign gets a place of its own.
	var whole int64
	switch key {
	case "HH24":
		n, width, whole = hour, 2, hour
	case "HH", "HH12":
		if n, width, whole = hour%12, 2, hour; n == 0 {
			n = 12
		}
	case "MI":
		n = f.micros / types.MicrosPerMinute % 60
		width, whole = 2, n
	case "SS":
		n = f.micros / types.MicrosPerSecond % 60
		width, whole = 2, n
	case "SSSS", "SSSSS":
		n = f.micros / types.MicrosPerSecond
	case "MS", "US", "FF1", "FF2", "FF3", "FF4", "FF5", "FF6":
		width = fractionDigits(key)
		n = f.micros % types.MicrosPerSecond / types.Pow10(6-width)
	case "CC":
		n, width, whole = f.century(), 2, f.century()
	case "IYYY", "IYY", "IY", "I":
		year, _ = types.ISOWeek(f.date)
		fallthrough
	case "YYYY", "YYY", "YY", "Y":
		if n, width, whole = f.shownYear(year), len(key), f.shownYear(year); width < 4 {
			n %= types.Pow10(width)
		}
		if width == 1 {
			whole = 0
		}
	case "Q":
		return (f.Month-1)/3 + 1, 0, f.Month != 0
	case "MM":
		n, width, whole = f.Month, 2, f.Month
	case "WW":
		n, width = (f.dayOfYear-1)/7+1, 2
	case "IW":
		_, n = types.ISOWeek(f.date)
		width = 2
	case "W":
		n = (f.Day-1)/7 + 1
	case "DDD":
		n, width = f.dayOfYear, 3
	case "IDDD":
		_, week := types.ISOWeek(f.date)
		n, width = 7*(week-1)+types.Weekday(f.date)+1, 3
	case "DD":
		n, width = f.Day, 2
	case "D":
		n = types.Weekday(f.date+1) + 1
	case "ID":
		n = types.Weekday(f.date) + 1
	case "J":
		n = f.date - types.JulianEpoch
	default:
		return 0, 0, false
	}
	if whole < 0 {
		width++
	}
	return n, width, true
}

// pairOf returns the two words, such as AM and PM, between which a keyword chooses.
func pairOf(key string) []string {
	for _, pair := range [][]string{{"AM", "PM"}, {"A.M.", "P.M."}, {"AD", "BC"}, {"A.D.", "B.C."}} {
		if slices.Contains(pair, key) {
			return pair
		}
	}
	return nil
}

func (f *Fields) appendWord(dst []byte, it item) []byte {
	word, width, sign, offset := "", 0, '+', f.Offset
	if offset < 0 {
		sign, offset = '-', -offset
	}
	switch it.key {
	case "AM", "PM", "A.M.", "P.M.":
		word = pairOf(it.key)[max(f.micros/types.MicrosPerHour%24/12, 0)]
	case "AD", "BC", "A.D.", "B.C.":
		word = pairOf(it.key)[types.BoolValue(f.Year <= 0).Word]
	case "MONTH":
		word, width = time.Month(f.Month).String(), len("September")
	case "MON":
		word = time.Month(f.Month).String()[:3]
	case "DAY":
		word, width = time.Weekday(types.Weekday(f.date+1)).String(), len("Wednesday")
	case "DY":
		word = time.Weekday(types.Weekday(f.date + 1)).String()[:3]
	case "RM":
		switch {
		case f.Month > 0:
			word, width = roman(f.Month), len("VIII")
		case f.Month < 0:
			word, width = roman(13+f.Month), len("VIII")
		case f.Year > 0:
			word, width = "XII", len("VIII")
		case f.Year < 0:
			word, width = "I", len("VIII")
		}
	case "Y,YYY":
		return fmt.Appendf(dst, "%d,%03d", f.shownYear(f.Year)/1000, f.shownYear(f.Year)%1000)
	case "TZ":
		if word = f.Abbreviation; it.written == it.key {
			return append(dst, word...)
		}
	case "TZH":
		return fmt.Appendf(dst, "%c%02d", sign, offset/3600)
	case "TZM":
		return appendPadded(dst, offset/60%60, 2)
	case "OF":
		if width = 2; it.trim {
			width = 0
		}
		if dst = appendPadded(append(dst, byte(sign)), offset/3600, width); offset%3600 != 0 {
			dst = appendPadded(append(dst, ':'), offset/60%60, 2)
		}
		return dst
	}
	dst = append(dst, inCaseOf(it.written, word)...)
	for n := len(word); n < width && !it.trim; n++ {
		dst = append(dst, ' ')
	}
	return dst
}
