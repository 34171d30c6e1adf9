package types

import (
	"math"
	"time"

	"troupe/sql/sqlerr"
)

// The infinities of dates and timestamps.
const (
	DateInfinity           = math.MaxInt32
	DateMinusInfinity      = math.MinInt32
	TimestampInfinity      = math.MaxInt64
	TimestampMinusInfinity = math.MinInt64
)

// Landmarks, in days since 2000-01-01.
const (
	// JulianEpoch is 4714-11-24 BC: Julian day 0, and the first date.
	JulianEpoch = -2451545
	// UnixEpoch is 1970-01-01.
	UnixEpoch = -10957
	// dateEnd is 5874898-01-01, the day after the last date.
	dateEnd = 2145031949
	// timestampEnd is 294277-01-01, the day after the last timestamp.
	timestampEnd = 106751983
)

// The errors of a result that does not fit.
var (
	ErrDateRange      = sqlerr.New(sqlerr.DatetimeFieldOverflow, "date out of range")
	ErrTimestampRange = sqlerr.New(sqlerr.DatetimeFieldOverflow, "timestamp out of range")
)

// IsFiniteDate reports whether a date is not an infinity.
func IsFiniteDate(days int64) bool { return days != DateInfinity && days != DateMinusInfinity }

// IsFiniteTimestamp reports whether a timestamp is not an infinity.
func IsFiniteTimestamp(micros int64) bool {
	return micros != TimestampInfinity && micros != TimestampMinusInfinity
}

// DateInRange reports whether a number of days is a finite date.
func DateInRange(days int64) bool { return days >= JulianEpoch && days < dateEnd }

// TimestampInRange reports whether a number of microseconds is a finite timestamp.
func TimestampInRange(micros int64) bool {
	return micros >= JulianEpoch*MicrosPerDay && micros < timestampEnd*MicrosPerDay
}

// TimestampOf returns an instant as a timestamp in UTC.
func TimestampOf(t time.Time) int64 { return t.UnixMicro() + UnixEpoch*MicrosPerDay }

// SplitTimestamp returns a finite timestamp's date, and its microseconds since midnight.
func SplitTimestamp(micros int64) (days, sinceMidnight int64) {
	return floorDivMod(micros, MicrosPerDay)
}

// JoinTimestamp returns the timestamp at some microseconds from a date's midnight, if that is in range.
func JoinTimestamp(days, sinceMidnight int64) (micros int64, ok bool) {
	micros, ok = addChecked(days*MicrosPerDay, sinceMidnight)
	return micros, ok && days >= JulianEpoch && days <= timestampEnd && TimestampInRange(micros)
}

// Civil is a date of the proleptic Gregorian calendar. Year 0 is 1 BC.
type Civil struct{ Year, Month, Day int64 }

// The conversions count years from March, which puts the leap day last. They shift time by whole
// cycles of 400 years, so that no count is negative and every division is a multiplication.
const (
	daysPerCycle  = 146097
	shiftedCycles = 1 << 24
	shiftedYears  = 400*shiftedCycles - 2000
	shiftedDays   = daysPerCycle*shiftedCycles - 60 // 2000-03-01 is day 60.
)

// CivilOf returns the calendar date of a finite date.
func CivilOf(days int64) Civil {
	quarterDays := 4*uint64(days+shiftedDays) + 3
	century, ofCentury := quarterDays/daysPerCycle, quarterDays%daysPerCycle|3
	year, ofYear := int64(100*century+ofCentury/1461)-shiftedYears, ofCentury%1461/4
	month := (5*ofYear + 2) / 153
	day := int64(ofYear-(153*month+2)/5) + 1
	if month >= 10 {
		return Civil{year + 1, int64(month) - 9, day}
	}
	return Civil{year, int64(month) + 3, day}
}

// Days is the inverse of CivilOf. The month must be from 1 to 12, and the year must fit 32 bits.
func (c Civil) Days() int64 {
	year, month := uint64(c.Year+shiftedYears), uint64(c.Month-3)
	if c.Month < 3 {
		year, month = year-1, month+12
	}
	return int64(365*year+year/4-year/100+year/400+(153*month+2)/5) + c.Day - 1 - shiftedDays
}

// MonthLength returns the number of days in c's month, which must be from 1 to 12.
func (c Civil) MonthLength() int64 {
	if c.Month == 2 && c.Year%4 == 0 && (c.Year%100 != 0 || c.Year%400 == 0) {
		return 29
	}
	return [...]int64{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[c.Month-1]
}

// Exists reports whether the calendar has c's month and day.
func (c Civil) Exists() bool {
	return c.Month >= 1 && c.Month <= MonthsPerYear && c.Day >= 1 && c.Day <= c.MonthLength()
}

// AddMonths returns the same day of another month, or its last if it is too short.
func (c Civil) AddMonths(months int64) Civil {
	years, month := floorDivMod(c.Month-1+months, MonthsPerYear)
	c.Year, c.Month = c.Year+years, month+1
	c.Day = min(c.Day, c.MonthLength())
	return c
}

// Weekday counts from 0 for Monday.
func Weekday(date int64) int64 { return ((date+5)%7 + 7) % 7 }

// ISOWeek returns the week of a date, which belongs to the year of its Thursday.
func ISOWeek(date int64) (year, week int64) {
	thursday := date - Weekday(date) + 3
	year = CivilOf(thursday).Year
	return year, (thursday-NewYear(year))/7 + 1
}

// NewYear returns the first day of a year.
func NewYear(year int64) int64 { return Civil{Year: year, Month: 1, Day: 1}.Days() }
