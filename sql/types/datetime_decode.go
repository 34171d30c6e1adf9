package types

import (
	"cmp"
	"errors"
	"math"
	"strings"

	"troupe/sql/sqlerr"
)

// moment is a date and time as written, before its range is checked.
type moment struct {
	days, sinceMidnight int64
	infinity            int
	// zone is the session's unless one is written.
	zone Zone
}

// More fields that a date may give only once.
const (
	zoneField fieldSet = 1 << (16 + iota)
	eraField
	meridiemField
	weekdayField
	specialField
)

var (
	errFieldOrder   = errors.New("month or day out of range")
	errZoneOverflow = errors.New("time zone out of range")
)

func numberedNames(names ...string) map[string]int64 {
	numbers := map[string]int64{}
	for i, spellings := range names {
		for _, spelling := range strings.Fields(spellings) {
			numbers[spelling] = int64(i + 1)
		}
	}
	return numbers
}

var (
	monthNames = numberedNames("jan january", "feb february", "mar march", "apr april", "may", "jun june", "jul july",
		"aug august", "sep sept september", "oct october", "nov november", "dec december")
	weekdayNames = numberedNames("mon monday", "tue tues tuesday", "wed weds wednesday", "thu thur thurs thursday",
		"fri friday", "sat saturday", "sun sunday")
)

// decodeMoment reads the forms that PostgreSQL takes with DateStyle MDY.
func (c Clock) decodeMoment(typeName, text string) (moment, error) {
	d := momentDecoder{moment: moment{zone: c.Zone}, clock: c}
	m, err := d.decode(text)
	return m, momentError(err, typeName, text)
}

// momentError words a decoder's fault.
func momentError(err error, typeName, text string) error {
	overflow := func() *sqlerr.Error {
		return sqlerr.New(sqlerr.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, text)
	}
	switch {
	case errors.Is(err, errBadFormat):
		return invalidSyntax(sqlerr.InvalidDatetimeFormat, typeName, text)
	case errors.Is(err, errFieldOverflow):
		return overflow()
	case errors.Is(err, errFieldOrder):
		return overflow().WithHint(`Perhaps you need a different "datestyle" setting.`)
	case errors.Is(err, errZoneOverflow):
		return sqlerr.New(sqlerr.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, text)
	}
	return err
}

// momentDecoder gives each token the meaning that the fields before it leave open.
type momentDecoder struct {
	moment
	clock     Clock
	seen      fieldSet
	date      Civil
	dayOfYear int64
	// label is "j" or "t" while the token that it announces is awaited.
	label    string
	meridiem string

	shortYear, namedMonth, beforeChrist, julian bool
}

func (d *momentDecoder) decode(text string) (moment, error) {
	tokens, err := scanTokens(text)
	for i := 0; err == nil && i < len(tokens); i++ {
		err = d.take(tokens[i])
	}
	switch {
	case err != nil:
		return moment{}, err
	case d.label != "":
		return moment{}, errBadFormat
	case d.seen&specialField != 0:
		return moment{days: UnixEpoch, infinity: d.infinity}, nil
	}
	if err := d.settleDate(); err != nil {
		return moment{}, err
	}
	err = d.settleMeridiem()
	return d.moment, err
}

func (d *momentDecoder) settleMeridiem() error {
	if d.meridiem == "" {
		return nil
	}
	if d.sinceMidnight >= 13*MicrosPerHour {
		return errFieldOverflow
	}
	if d.sinceMidnight %= 12 * MicrosPerHour; d.meridiem == "pm" {
		d.sinceMidnight += 12 * MicrosPerHour
	}
	return nil
}

func (d *momentDecoder) has(fields fieldSet) bool { return d.seen&fields == fields }

// claim records fields, which must be new.
func (d *momentDecoder) claim(fields fieldSet) error {
	if d.seen&fields != 0 {
		return errBadFormat
	}
	d.seen |= fields
	return nil
}

func (d *momentDecoder) take(t token) (err error) {
	label := d.label
	d.label = ""
	switch {
	case label == "j" && t.kind == numberToken:
		return d.takeJulianDay(t.text)
	case label == "j" || label == "t" && (t.kind == wordToken || t.kind == signedToken):
		return errBadFormat
	case t.kind == wordToken:
		return d.takeWord(t.text)
	case t.kind == signedToken:
		return d.takeZoneOffset(t.text)
	case t.kind == clockToken:
		if d.sinceMidnight, err = parseClock(t.text, false); err == nil && d.sinceMidnight > MicrosPerDay {
			return errFieldOverflow
		}
		return cmp.Or(err, d.claim(timeFields))
	case t.kind == joinedToken && d.has(monthField|dayField):
		return d.takeZone(t.text)
	}
	point := strings.IndexByte(t.text, '.')
	switch {
	case t.kind == joinedToken || point >= 0 && d.seen&dateFields == 0:
		return d.takeJoinedDate(t.text)
	case label == "t" || point > 2 || len(t.text) >= 6 && (d.seen&dateFields == 0 || d.seen&timeFields == 0):
		return d.takeRunTogether(t.text)
	}
	return d.takeNumber(t.text)
}

func (d *momentDecoder) takeWord(word string) error {
	switch word {
	case "at", "on":
		return nil
	case "t":
		if d.label = word; !d.has(dateFields) {
			return errBadFormat
		}
		return nil
	case "j", "jd", "julian":
		d.label = "j"
		return nil
	case "am", "pm":
		d.meridiem = word
		return d.claim(meridiemField)
	case "ad", "bc":
		d.beforeChrist = word == "bc"
		return d.claim(eraField)
	case "allballs":
		d.zone = Zone{}
		return d.claim(timeFields | zoneField)
	case "epoch":
		return d.claim(specialField)
	case "infinity", "+infinity":
		d.infinity = 1
		return d.claim(specialField)
	case "-infinity":
		d.infinity = -1
		return d.claim(specialField)
	case "now", "today", "tomorrow", "yesterday":
		return d.takePresent(word)
	}
	switch {
	case monthNames[word] != 0:
		return d.takeMonthName(monthNames[word])
	case weekdayNames[word] != 0:
		return d.claim(weekdayField)
	case d.takeZoneName(word) != nil:
		return errBadFormat
	}
	return nil
}

// ErrNeedsClock is the error for input such as 'today' where there is no transaction to give it a value.
var ErrNeedsClock = sqlerr.Unsupported("a date or time that depends on the present")

func (d *momentDecoder) takePresent(word string) error {
	if d.clock.Now == 0 {
		return ErrNeedsClock
	}
	offset := d.clock.Zone.Offset(d.clock.Now)
	days, sinceMidnight := SplitTimestamp(d.clock.Now + offset*MicrosPerSecond)
	fields := dateFields
	switch word {
	case "now":
		d.sinceMidnight, d.zone, fields = sinceMidnight, Zone{offset: offset}, dateFields|timeFields|zoneField
	case "tomorrow":
		days++
	case "yesterday":
		days--
	}
	d.date = CivilOf(days)
	return d.claim(fields)
}

func (d *momentDecoder) takeZoneName(name string) (err error) {
	d.zone, err = FindZone(name)
	return cmp.Or(err, d.claim(zoneField))
}

func (d *momentDecoder) takeMonthName(month int64) error {
	field := monthField
	if d.has(monthField) && !d.namedMonth && d.date.Month >= 1 && d.date.Month <= 31 {
		// In "8 January", the number that looked like a month was the day.
		d.date.Day, field = d.date.Month, dayField
	}
	d.date.Month, d.namedMonth = month, true
	return d.claim(field)
}

func (d *momentDecoder) takeJulianDay(text string) error {
	day, rest, overflow := cutInteger(text, 32)
	fraction, err := parseFraction(rest)
	d.date, d.julian = CivilOf(day+JulianEpoch), true
	if rest != "" {
		d.sinceMidnight = int64(fraction * MicrosPerDay)
		err = cmp.Or(err, d.claim(timeFields))
	}
	return cmp.Or(overflow, err, d.claim(dateFields))
}

func (d *momentDecoder) takeZoneOffset(text string) (err error) {
	d.zone, err = offsetZone(text)
	return cmp.Or(err, d.claim(zoneField))
}

// ParseZoneOffset reads an offset, which is not empty, as it is written in a timestamp.
func ParseZoneOffset(text string) (Zone, error) {
	if isDigit(text[0]) {
		return Zone{}, invalidSyntax(sqlerr.InvalidParameterValue, "numeric time zone", text)
	}
	z, err := offsetZone(text)
	switch {
	case errors.Is(err, errZoneOverflow):
		return z, sqlerr.New(sqlerr.InvalidParameterValue, `numeric time zone "%s" out of range`, text)
	case err != nil:
		return FindZone(text)
	}
	return z, nil
}

const maxOffsetHours = 15

// offsetZone reads a sign and then H, HMM, H:M or H:M:S.
func offsetZone(text string) (Zone, error) {
	var parts [3]int64
	rest, more := text[1:], true
	for i := 0; more && i < len(parts); i++ {
		var err error
		if parts[i], rest, err = cutInteger(rest, 32); err != nil {
			return Zone{}, errZoneOverflow
		}
		rest, more = strings.CutPrefix(rest, ":")
	}
	if rest == "" && len(text) > 3 && !strings.Contains(text, ":") {
		parts[0], parts[1] = parts[0]/100, parts[0]%100
	}
	switch {
	case parts[0] > maxOffsetHours || parts[1] > 59 || parts[2] > 59 || parts[0]|parts[1]|parts[2] < 0:
		return Zone{}, errZoneOverflow
	case rest != "" || more:
		return Zone{}, errBadFormat
	}
	offset := 3600*parts[0] + 60*parts[1] + parts[2]
	if text[0] == '-' {
		offset = -offset
	}
	return Zone{offset: offset}, nil
}

// takeZone reads a zone such as Europe/Paris or UTC+3, or a time and an offset such as 040506-08.
func (d *momentDecoder) takeZone(text string) error {
	sign := strings.IndexAny(text, "+-")
	switch {
	case isDigit(text[0]) && sign < 0:
		return errBadFormat
	case isDigit(text[0]):
		return cmp.Or(d.takeRunTogether(text[:sign]), d.takeZoneOffset(text[sign:]))
	}
	return d.takeZoneName(text)
}

// takeJoinedDate reads a whole date with separators. A month's name comes first, since it says what the numbers are.
func (d *momentDecoder) takeJoinedDate(text string) error {
	var numbers []string
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("+-/_.:", r) }) {
		switch {
		case strings.TrimLeft(part, digitChars) == "":
			numbers = append(numbers, part)
		case monthNames[part] == 0 || d.claim(monthField) != nil:
			return errBadFormat
		default:
			d.date.Month, d.namedMonth = monthNames[part], true
		}
	}
	for _, number := range numbers {
		if err := d.takeNumber(number); err != nil {
			return err
		}
	}
	if d.seen&^zoneField != dateFields {
		return errBadFormat
	}
	return nil
}

// takeRunTogether reads [YY]YYMMDD, or HHMM[SS[.F]] once there is a date.
func (d *momentDecoder) takeRunTogether(text string) error {
	digits, _, hasPoint := strings.Cut(text, ".")
	n, _, overflow := cutInteger(digits, 64)
	fraction, err := parseFraction(text[len(digits):])
	switch {
	case !hasPoint && !d.has(dateFields) && len(digits) >= 6:
		if overflow != nil || n/10000 > math.MaxInt32 {
			return errFieldOverflow
		}
		d.date, d.shortYear = Civil{n / 10000, n / 100 % 100, n % 100}, len(digits) == 6
		return d.claim(dateFields)
	case len(digits) == 4:
		n *= 100
	case len(digits) != 6:
		return errBadFormat
	}
	d.sinceMidnight = n/10000*MicrosPerHour + n/100%100*MicrosPerMinute + n%100*MicrosPerSecond +
		int64(math.RoundToEven(fraction*MicrosPerSecond))
	return cmp.Or(err, d.claim(timeFields))
}

// takeNumber reads one field of a date.
func (d *momentDecoder) takeNumber(text string) error {
	n, rest, err := cutInteger(text, 32)
	seen, isLong := d.seen&dateFields, len(text) > 2
	switch {
	case err != nil:
		return err
	case seen == dateFields:
		return d.takeRunTogether(text)
	case rest != "":
		return errBadFormat
	case seen == yearField && len(text) == 3 && n >= 1 && n <= 366:
		d.dayOfYear = n
		return d.claim(monthField | dayField)
	case seen == monthField|dayField, isLong && (seen == 0 || seen == monthField && d.namedMonth):
		d.date.Year, d.shortYear = n, !isLong
		return d.claim(yearField)
	case seen&monthField == 0:
		d.date.Month = n
		return d.claim(monthField)
	}
	d.date.Day = n
	return d.claim(dayField)
}

// settleDate checks the fields of the date, and counts its days.
func (d *momentDecoder) settleDate() error {
	date := d.date
	switch {
	case !d.has(yearField) || d.julian:
	case d.shortYear && !d.beforeChrist:
		date.Year = 1970 + (date.Year+30)%100
	case date.Year < 1:
		return errFieldOverflow
	case d.beforeChrist:
		date.Year = 1 - date.Year
	}
	switch {
	case d.dayOfYear != 0:
		date.Month, date.Day = 1, d.dayOfYear
	case d.has(monthField) && (date.Month < 1 || date.Month > MonthsPerYear), d.has(dayField) && (date.Day < 1 || date.Day > 31):
		return errFieldOrder
	case !d.has(dateFields):
		return errBadFormat
	case !date.Exists():
		return errFieldOverflow
	}
	d.days = date.Days()
	return nil
}
