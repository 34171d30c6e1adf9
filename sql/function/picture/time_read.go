package picture

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// Reading is what a template has found in a text. The range of its date is yet to be checked.
type Reading struct {
	Date, SinceMidnight int64
	// Zone is nil unless the text gives one.
	Zone *types.Zone
}

// reader holds the fields that have been read. As in PostgreSQL, one that is 0 counts as absent.
type reader struct {
	rest string

	year, century, month, day, dayOfYear, week, weekOfMonth, weekday, julian int64
	hour, minute, second, secondOfDay, micros                                int64
	afternoon, beforeChrist, zoneSign, zoneHour, zoneMinute                  int64

	yearDigits, precision      int
	twelveHour, iso, gregorian bool
}

const blanks = " \t\n\r\v\f"

var (
	numericKeys   = strings.Fields("CC DDD DD D FF1 FF2 FF3 FF4 FF5 FF6 HH24 HH12 HH IDDD ID IW IYYY IYY IY I J MI MM MS Q SSSSS SSSS SS TZM US WW W Y,YYY YYYY YYY YY Y")
	gregorianKeys = strings.Fields("DDD DD D MM MONTH MON RM WW W Y,YYY YYYY YYY YY Y")
)

func badFormat(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidDatetimeFormat, format, args...)
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isSeparator(c byte) bool {
	return strings.IndexByte(blanks, c) >= 0 || c > ' ' && c < 0x7f && !isDigit(c) && !unicode.IsLetter(rune(c))
}

// Read takes a text apart. Unless FX is given, blanks and separators need not match the template's.
func (t Time) Read(text string) (Reading, error) {
	r := reader{rest: text}
	// spare counts the characters that have been skipped, and that the template's text has yet to account for.
	exact, spare := false, 0
	for i, it := range t {
		if r.rest == "" {
			break
		}
		if !exact && it.key != "FX" && (it.key != "" || i == 0) {
			spare += r.skipBlanks()
		}
		switch {
		case it.key == "FX":
			exact = true
		case it.key != "":
			if err := r.field(it, t.endsNumber(i), spare > 0 && strings.HasSuffix(text[:len(text)-len(r.rest)], "-")); err != nil {
				return Reading{}, err
			}
			if !exact {
				spare = r.skipBlanks()
			}
		case exact:
			r.skipCharacter()
		case !it.quoted && isSeparator(it.written[0]):
			if r.rest != "" && isSeparator(r.rest[0]) {
				r.skipCharacter()
			} else {
				spare--
			}
		case spare > 0:
			spare--
		default:
			r.skipCharacter()
		}
	}
	return r.reading(text)
}

// endsNumber reports whether no digit is to follow an item, which may then have any number of them.
func (t Time) endsNumber(i int) bool {
	return t[i].trim || t[i].ordinal != "" || i == len(t)-1 || !slices.Contains(numericKeys, t[i+1].key) && !isDigit(t[i+1].written[0])
}

func (r *reader) skipBlanks() (skipped int) {
	before := len(r.rest)
	r.rest = strings.TrimLeft(r.rest, blanks)
	return before - len(r.rest)
}

func (r *reader) skipCharacter() {
	_, size := utf8.DecodeRuneInString(r.rest)
	r.rest = r.rest[size:]
}

func set(field *int64, value int64, it item) error {
	if *field != 0 && *field != value {
		return badFormat(`conflicting values for "%s" field in formatting string`, it.written)
	}
	*field = value
	return nil
}

// integer reads a number of a width or, if free, of any. It also returns how many characters that took.
func (r *reader) integer(it item, width int, free bool) (n int64, used int, err error) {
	used = r.skipBlanks()
	shown := strings.ToValidUTF8(r.rest[:min(width, len(r.rest))], "")
	end := 0
	for end < len(r.rest) && (free || end < width) && (isDigit(r.rest[end]) || end == 0 && (r.rest[0] == '+' || r.rest[0] == '-')) {
		end++
	}
	n, err = strconv.ParseInt(r.rest[:end], 10, 32)
	switch {
	case !free && len(r.rest) < width:
		return 0, 0, badFormat(`source string too short for "%s" formatting field`, it.written)
	case end == 0 || !isDigit(r.rest[end-1]) || !free && end < width:
		return 0, 0, badFormat(`invalid value "%s" for "%s"`, shown, it.written)
	case err != nil:
		return 0, 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, `value for "%s" in source string is out of range`, it.written)
	}
	r.rest = r.rest[end:]
	return n, used + end, nil
}

// choice reads the longest of some words, and sets a field to its number, counted from first.
func (r *reader) choice(it item, field *int64, first int64, words []string) error {
	best := -1
	for i, word := range words {
		if len(r.rest) >= len(word) && strings.EqualFold(r.rest[:len(word)], word) && (best < 0 || len(word) > len(words[best])) {
			best = i
		}
	}
	if best < 0 {
		shown, _, _ := strings.Cut(r.rest, " ")
		return badFormat(`invalid value "%s" for "%s"`, shown, it.written)
	}
	r.rest = r.rest[len(words[best]):]
	return set(field, first+int64(best), it)
}

// names lists the words of each keyword for months or weekdays.
var names = func() map[string][]string {
	all := map[string][]string{}
	for month := time.January; month <= time.December; month++ {
		all["MONTH"], all["MON"] = append(all["MONTH"], month.String()), append(all["MON"], month.String()[:3])
		all["RM"] = append(all["RM"], roman(int64(month)))
	}
	for day := time.Sunday; day <= time.Saturday; day++ {
		all["DAY"], all["DY"] = append(all["DAY"], day.String()), append(all["DY"], day.String()[:3])
	}
	return all
}()

func (r *reader) field(it item, free, skippedMinus bool) error {
	r.iso, r.gregorian = r.iso || it.key[0] == 'I', r.gregorian || slices.Contains(gregorianKeys, it.key)
	if r.iso && r.gregorian {
		return badFormat("invalid combination of date conventions")
	}
	switch it.key {
	case "AM", "PM", "A.M.", "P.M.":
		r.twelveHour = true
		return r.choice(it, &r.afternoon, 0, pairOf(it.key))
	case "AD", "BC", "A.D.", "B.C.":
		return r.choice(it, &r.beforeChrist, 0, pairOf(it.key))
	case "MONTH", "MON", "RM":
		return r.choice(it, &r.month, 1, names[it.key])
	case "DAY", "DY":
		return r.choice(it, &r.weekday, 1, names[it.key])
	case "TZ", "OF":
		return sqlerr.New(sqlerr.FeatureNotSupported, `formatting field "%s" is only supported in to_char`, it.written)
	case "TZH":
		r.zoneSign = 1
		if strings.HasPrefix(r.rest, "-") || skippedMinus && !strings.HasPrefix(r.rest, "+") {
			r.zoneSign = -1
		}
		if r.rest != "" && strings.Contains("+- ", r.rest[:1]) {
			r.skipCharacter()
		}
	case "TZM":
		r.zoneSign = cmp.Or(r.zoneSign, 1)
	}
	err := r.number(it, free)
	for range len(it.ordinal) {
		r.skipCharacter()
	}
	return err
}

// numberField returns where a keyword's number goes, and its width.
func (r *reader) numberField(key string) (field *int64, width int) {
	switch key {
	case "HH", "HH12", "HH24":
		r.twelveHour = r.twelveHour || key != "HH24"
		return &r.hour, 2
	case "MI":
		return &r.minute, 2
	case "SS":
		return &r.second, 2
	case "SSSS", "SSSSS":
		return &r.secondOfDay, len(key)
	case "TZH":
		return &r.zoneHour, 2
	case "TZM":
		return &r.zoneMinute, 2
	case "CC":
		return &r.century, 2
	case "Q":
		return new(int64), 1
	case "MM":
		return &r.month, 2
	case "WW", "IW":
		return &r.week, 2
	case "W":
		return &r.weekOfMonth, 1
	case "DDD", "IDDD":
		return &r.dayOfYear, 3
	case "DD":
		return &r.day, 2
	case "D", "ID":
		return &r.weekday, 1
	case "J":
		return &r.julian, 1
	}
	if isFraction(key) {
		return &r.micros, fractionDigits(key)
	}
	r.yearDigits = len(key)
	return &r.year, len(key)
}

func (r *reader) number(it item, free bool) error {
	field, width := r.numberField(it.key)
	n, used, err := r.integer(it, width, free || it.key == "Y,YYY")
	switch {
	case err != nil:
		return err
	case it.key == "Y,YYY":
		r.rest = strings.TrimPrefix(r.rest, ",")
		units, _, err := r.integer(it, 3, false)
		return cmp.Or(err, set(field, 1000*n+units, it))
	case it.key == "ID":
		n = n%7 + 1
	case it.key == "MS":
		n *= types.Pow10(max(6-used, 3))
	case field == &r.micros:
		if n *= types.Pow10(max(6-used, 0)); it.key != "US" {
			r.precision = width
		}
	case field != &r.year || width == 4 || used >= 4:
	// A short year is the one nearest to 2020.
	case n < 70, n >= 100 && n < 520:
		n += 2000
	case n < 100:
		n += 1900
	default:
		n += 1000
	}
	return set(field, n, it)
}

// fullYear combines year, century and era. Year 0 is 1 BC.
func (r *reader) fullYear() int64 {
	sign := 1 - 2*r.beforeChrist
	year, century := sign*r.year, sign*r.century
	switch inCentury := r.year % 100; {
	case century == 0 || r.year != 0 && r.yearDigits > 2:
		return year + types.BoolValue(year < 0).Word
	case r.year == 0 && century > 0:
		return 100*century - 99
	case r.year == 0:
		return 100*century + 1
	case inCentury == 0:
		return 100*century + types.BoolValue(century < 0).Word
	case century > 0:
		return 100*(century-1) + inCentury
	default:
		return 100*(century+1) - inCentury + 1
	}
}

// date also reports whether the fields are in range.
func (r *reader) date() (days int64, ok bool, err error) {
	const maxYear = 1 << 30
	c, dayOfYear := types.Civil{Year: r.fullYear(), Month: 1, Day: 1}, r.dayOfYear
	if max(c.Year, -c.Year) > maxYear {
		return 0, false, nil
	}
	january4 := types.NewYear(c.Year) + 3
	firstMonday := january4 - types.Weekday(january4)
	switch {
	case r.week != 0 && r.iso:
		c = types.CivilOf(firstMonday + 7*(r.week-1) + (cmp.Or(r.weekday, 2)+5)%7)
	case r.week != 0:
		dayOfYear = 7*(r.week-1) + 1
	case r.julian != 0:
		c = types.CivilOf(r.julian + types.JulianEpoch)
	}
	if c.Month, c.Day = cmp.Or(r.month, c.Month), cmp.Or(r.day, c.Day); r.weekOfMonth != 0 {
		c.Day = 7*(r.weekOfMonth-1) + 1
	}
	switch {
	case dayOfYear == 0 || c.Month > 1 && c.Day > 1:
	case c.Year == 0 && r.beforeChrist == 0:
		return 0, false, badFormat("cannot calculate day of year without year information")
	case r.iso:
		c = types.CivilOf(firstMonday + dayOfYear - 1)
	default:
		counted := types.CivilOf(types.NewYear(c.Year) + dayOfYear - 1)
		if counted.Year != c.Year {
			return 0, false, nil
		}
		if c.Month <= 1 {
			c.Month = counted.Month
		}
		if c.Day <= 1 {
			c.Day = counted.Day
		}
	}
	if !c.Exists() {
		return 0, false, nil
	}
	return c.Days(), true, nil
}

func (r *reader) reading(text string) (Reading, error) {
	hour, minute, second := cmp.Or(r.hour, r.secondOfDay/3600), cmp.Or(r.minute, r.secondOfDay/60%60), cmp.Or(r.second, r.secondOfDay%60)
	if r.twelveHour {
		if hour < 1 || hour > 12 {
			return Reading{}, badFormat(`hour "%d" is invalid for the 12-hour clock`, hour)
		}
		hour = hour%12 + 12*r.afternoon
	}
	date, ok, err := r.date()
	switch {
	case err != nil:
		return Reading{}, err
	case !ok || uint64(hour) > 23 || uint64(minute) > 59 || uint64(second) > 59 || uint64(r.micros) >= types.MicrosPerSecond:
		return Reading{}, sqlerr.New(sqlerr.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, text)
	case uint64(r.zoneHour) > 15 || uint64(r.zoneMinute) > 59:
		return Reading{}, sqlerr.New(sqlerr.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, text)
	}
	found := Reading{Date: date, SinceMidnight: (3600*hour+60*minute+second)*types.MicrosPerSecond + r.micros}
	if r.precision != 0 {
		found.SinceMidnight = types.Type{OID: types.TimestampOID, Mod: int32(r.precision)}.FitTimestamp(found.SinceMidnight)
	}
	if r.zoneSign != 0 {
		found.Zone = new(types.FixedZone(r.zoneSign * (3600*r.zoneHour + 60*r.zoneMinute)))
	}
	return found, nil
}
