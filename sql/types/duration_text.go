package types

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"troupe/sql/sqlerr"
)

// Append appends d's text form, in IntervalStyle postgres.
func (d Duration) Append(dst []byte) []byte {
	start, afterNegative := len(dst), false
	begin := func(n int64) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if afterNegative && n > 0 {
			dst = append(dst, '+')
		}
		afterNegative = n < 0
	}
	for i, n := range [...]int32{d.Months / MonthsPerYear, d.Months % MonthsPerYear, d.Days} {
		if n != 0 {
			begin(int64(n))
			dst = append(strconv.AppendInt(dst, int64(n), 10), [...]string{" year", " mon", " day"}[i]...)
			if n != 1 {
				dst = append(dst, 's')
			}
		}
	}
	if d.Micros == 0 && len(dst) > start {
		return dst
	}
	begin(d.Micros)
	if d.Micros < 0 {
		return appendClock(append(dst, '-'), -uint64(d.Micros))
	}
	return appendClock(dst, uint64(d.Micros))
}

func (d Duration) String() string { return string(d.Append(nil)) }

// parseDuration reads PostgreSQL's, SQL's and ISO 8601's forms. The type's fields say what a bare number is.
func parseDuration(t Type, text string) (Duration, error) {
	var sum durationSum
	fields, _ := t.intervalBounds()
	err := sum.addTokens(text, fields)
	if errors.Is(err, errBadFormat) {
		sum = durationSum{}
		err = sum.addISO(text)
	}
	switch {
	case sum.overflowed || errors.Is(err, errFieldOverflow):
		return Duration{}, sqlerr.New(sqlerr.IntervalFieldOverflow, `interval field value out of range: "%s"`, text)
	case err != nil:
		return Duration{}, invalidSyntax(sqlerr.InvalidDatetimeFormat, "interval", text)
	}
	return checkedDuration(sum.years*MonthsPerYear+sum.months, sum.days, sum.micros, true)
}

// durationSum adds up the quantities in an interval's text.
type durationSum struct {
	years, months, days, micros int64
	overflowed                  bool
	// seen has a bit for each Unit that has been given.
	seen uint16
}

// accumulate adds n times a factor to a total, which must fit 32 bits unless it is the microseconds.
func (s *durationSum) accumulate(total *int64, n, factor int64) {
	sum, ok := addChecked(*total, n*factor)
	if !ok || n*factor/factor != n || total != &s.micros && !fitsInt32(sum) {
		s.overflowed = true
	}
	*total = sum
}

// add takes in a number of units. A fraction of a year becomes whole months; others spill into finer parts.
func (s *durationSum) add(unit Unit, whole int64, fraction float64) {
	length := unit.Length()
	switch {
	case unit >= Year:
		s.accumulate(&s.years, whole, int64(length.Months/MonthsPerYear))
		s.accumulate(&s.months, int64(math.RoundToEven(fraction*float64(length.Months))), 1)
		return
	case unit == Month:
		s.accumulate(&s.months, whole, 1)
		length.Days = DaysPerMonth
	case unit >= Day:
		s.accumulate(&s.days, whole, int64(length.Days))
	default:
		s.accumulate(&s.micros, whole, length.Micros)
	}
	if length.Days != 0 {
		var days float64
		days, fraction = math.Modf(fraction * float64(length.Days))
		s.accumulate(&s.days, int64(days), 1)
		length.Micros = MicrosPerDay
	}
	micros, remainder := math.Modf(fraction * float64(length.Micros))
	if math.Abs(remainder) > 0.5 {
		micros += math.Round(remainder)
	}
	s.accumulate(&s.micros, int64(micros), 1)
}

// claim records the units from finest to coarsest, which must be new.
func (s *durationSum) claim(finest, coarsest Unit) error {
	units := uint16(2<<coarsest - 1<<finest)
	if s.seen&units != 0 {
		return errBadFormat
	}
	s.seen |= units
	return nil
}

var unitOfField = map[fieldSet]Unit{yearField: Year, monthField: Month, dayField: Day, hourField: Hour, minuteField: Minute, secondField: Second}

// addTokens reads from the end, so that a unit is known before its number.
func (s *durationSum) addTokens(text string, fields fieldSet) error {
	tokens, err := scanTokens(text)
	unit, ago := unitOfField[fields.finest()], false
	for _, t := range slices.Backward(tokens) {
		switch {
		case t.text == "ago":
			unit, ago = NoUnit, true
		case t.kind == wordToken:
			if unit = UnitNamed(t.text); unit == NoUnit {
				err = errBadFormat
			}
		case t.kind == clockToken || t.kind == signedToken && strings.Contains(t.text, ":"):
			unit, err = Day, s.addClock(t.text, fields == minuteField|secondField)
		default:
			unit, err = s.addQuantity(t.text, unit)
		}
		if err != nil {
			return err
		}
	}
	if ago {
		for _, total := range []*int64{&s.years, &s.months, &s.days, &s.micros} {
			s.overflowed = s.overflowed || *total == math.MinInt64
			*total = -*total
			s.accumulate(total, 0, 1)
		}
	}
	if s.seen == 0 {
		return errBadFormat
	}
	return nil
}

func (s *durationSum) addClock(text string, minutesFirst bool) error {
	unsigned, isNegative := cutSign(text)
	micros, err := parseClock(unsigned, minutesFirst)
	switch {
	case err != nil && unsigned != text:
		return errBadFormat
	case isNegative:
		micros = -micros
	}
	s.accumulate(&s.micros, micros, 1)
	return cmp.Or(err, s.claim(Microsecond, Hour))
}

// addQuantity reads a number or YEARS-MONTHS, and returns the unit of a bare number before it.
func (s *durationSum) addQuantity(text string, unit Unit) (Unit, error) {
	whole, rest, err := cutInteger(text, 64)
	if err != nil {
		return unit, err
	}
	sign := int64(1)
	if text[0] == '-' {
		sign = -1
	}
	if monthText, ok := strings.CutPrefix(rest, "-"); ok {
		months, rest, err := cutInteger(monthText, 32)
		switch {
		case err != nil || months < 0 || months >= MonthsPerYear:
			return unit, errFieldOverflow
		case rest != "":
			return unit, errBadFormat
		}
		s.accumulate(&s.months, whole, MonthsPerYear)
		s.accumulate(&s.months, months, sign)
		return Month, s.claim(Month, Month)
	}
	fraction, err := parseFraction(rest)
	if err != nil || unit == NoUnit || unit == Quarter {
		return unit, errBadFormat
	}
	s.add(unit, whole, fraction*float64(sign))
	switch {
	case unit == Second && fraction != 0:
		return unit, s.claim(Microsecond, Second)
	case unit == Hour:
		return Day, s.claim(Hour, Hour)
	}
	return unit, s.claim(unit, unit)
}

// isoHalf describes the part of an ISO 8601 interval before or after its T.
type isoHalf struct {
	designators string
	// units are those of the designators. The first three are also those of the forms without any.
	units []Unit
	// separator and packedDigits describe the forms 0001-02-03 and 00010203.
	separator    string
	packedDigits int
}

var (
	isoDateHalf = isoHalf{"YMDW", []Unit{Year, Month, Day, Week}, "-", 8}
	isoTimeHalf = isoHalf{"HMS", []Unit{Hour, Minute, Second}, ":", 6}
)

func (s *durationSum) addISO(text string) error {
	if len(text) < 2 || text[0] != 'P' {
		return errBadFormat
	}
	date, clock, _ := strings.Cut(text[1:], "T")
	return cmp.Or(s.addISOHalf(date, isoDateHalf), s.addISOHalf(clock, isoTimeHalf))
}

func (s *durationSum) addISOHalf(text string, half isoHalf) error {
	designated := strings.ContainsAny(text, half.designators)
	if !designated && len(text) == half.packedDigits && strings.TrimLeft(text, digitChars) == "" {
		n := len(text)
		text = text[:n-4] + half.separator + text[n-4:n-2] + half.separator + text[n-2:]
	}
	for i := 0; text != ""; i++ {
		rest := strings.TrimLeft(strings.TrimPrefix(text, "-"), digitChars+".")
		number, err := strconv.ParseFloat(text[:len(text)-len(rest)], 64)
		which := i
		switch {
		case err != nil, designated && rest == "":
			return errBadFormat
		case math.Abs(number) > 1e15:
			return errFieldOverflow
		case designated:
			which, text = strings.IndexByte(half.designators, rest[0]), rest[1:]
		case i > 2 || rest == half.separator || rest != "" && rest[:1] != half.separator:
			return errBadFormat
		default:
			text = strings.TrimPrefix(rest, half.separator)
		}
		if which < 0 {
			return errBadFormat
		}
		whole, fraction := math.Modf(number)
		s.add(half.units[which], int64(whole), fraction)
	}
	return nil
}
