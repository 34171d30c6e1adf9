package types

import (
	"cmp"
	"encoding/binary"
	"math"

	"troupe/sql/sqlerr"
)

// Units of time. Where an interval must relate months to days, a month has DaysPerMonth.
const (
	MicrosPerSecond = 1_000_000
	MicrosPerMinute = 60 * MicrosPerSecond
	MicrosPerHour   = 60 * MicrosPerMinute
	MicrosPerDay    = 24 * MicrosPerHour
	SecondsPerDay   = MicrosPerDay / MicrosPerSecond
	DaysPerMonth    = 30
	MonthsPerYear   = 12
)

// ErrIntervalRange is the error of an interval that does not fit.
var ErrIntervalRange = sqlerr.New(sqlerr.DatetimeFieldOverflow, "interval out of range")

// Duration is an interval. Its parts are kept apart, since months differ in length.
type Duration struct {
	Months, Days int32
	Micros       int64
}

// Encode appends the stored form, which is also PostgreSQL's binary form: microseconds, days
// and months, big-endian. Another layout would have another length.
func (d Duration) Encode(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint64(dst, uint64(d.Micros))
	dst = binary.BigEndian.AppendUint32(dst, uint32(d.Days))
	return binary.BigEndian.AppendUint32(dst, uint32(d.Months))
}

// DecodeDuration is the inverse of Encode. No bytes, which is what a NULL holds, give zero.
func DecodeDuration(data []byte) Duration {
	if len(data) == 0 {
		return Duration{}
	}
	return Duration{
		Micros: int64(binary.BigEndian.Uint64(data)),
		Days:   int32(binary.BigEndian.Uint32(data[8:])),
		Months: int32(binary.BigEndian.Uint32(data[12:])),
	}
}

// Normalized returns the length by which intervals compare, as days and from 0 to less than a day.
func (d Duration) Normalized() (days, micros int64) {
	days, micros = floorDivMod(d.Micros, MicrosPerDay)
	return days + int64(d.Months)*DaysPerMonth + int64(d.Days), micros
}

func floorDivMod(a, b int64) (quotient, remainder int64) {
	quotient, remainder = a/b, a%b
	if remainder < 0 {
		return quotient - 1, remainder + b
	}
	return quotient, remainder
}

// Cmp orders intervals by their normalized length.
func (d Duration) Cmp(other Duration) int {
	days, micros := d.Normalized()
	otherDays, otherMicros := other.Normalized()
	return cmp.Or(cmp.Compare(days, otherDays), cmp.Compare(micros, otherMicros))
}

func addChecked(a, b int64) (sum int64, ok bool) {
	sum = a + b
	return sum, (a^sum)&(b^sum) >= 0
}

func subChecked(a, b int64) (difference int64, ok bool) {
	difference = a - b
	return difference, (a^b)&(a^difference) >= 0
}

func fitsInt32(n int64) bool { return n == int64(int32(n)) }

// checkedDuration builds an interval, unless a part has overflowed.
func checkedDuration(months, days, micros int64, microsFit bool) (Duration, error) {
	if !microsFit || !fitsInt32(months) || !fitsInt32(days) {
		return Duration{}, ErrIntervalRange
	}
	return Duration{int32(months), int32(days), micros}, nil
}

// Add returns the sum, part by part.
func (d Duration) Add(other Duration) (Duration, error) {
	micros, ok := addChecked(d.Micros, other.Micros)
	return checkedDuration(int64(d.Months)+int64(other.Months), int64(d.Days)+int64(other.Days), micros, ok)
}

// Sub returns the difference, part by part.
func (d Duration) Sub(other Duration) (Duration, error) {
	micros, ok := subChecked(d.Micros, other.Micros)
	return checkedDuration(int64(d.Months)-int64(other.Months), int64(d.Days)-int64(other.Days), micros, ok)
}

// Neg returns -d.
func (d Duration) Neg() (Duration, error) { return Duration{}.Sub(d) }

// Mul returns d times a factor.
func (d Duration) Mul(factor float64) (Duration, error) {
	return spreadFractions(float64(float64(d.Months)*factor), float64(float64(d.Days)*factor), float64(float64(d.Micros)*factor))
}

// Div returns d divided by a number.
func (d Duration) Div(divisor float64) (Duration, error) {
	if divisor == 0 {
		return Duration{}, ErrDivisionByZero
	}
	return spreadFractions(float64(d.Months)/divisor, float64(d.Days)/divisor, float64(d.Micros)/divisor)
}

// spreadFractions moves the fraction of a month into days, and that of a day into the time.
// The float64 conversions forbid fused multiply-adds, which would round differently.
func spreadFractions(months, days, micros float64) (Duration, error) {
	if !(math.Abs(months+0.5) < 1<<31) || !(math.Abs(days+0.5) < 1<<31) {
		return Duration{}, ErrIntervalRange
	}
	toMillionths := func(f float64) float64 { return math.RoundToEven(f*1e6) / 1e6 }
	wholeMonths, monthFraction := math.Modf(months)
	wholeDays, dayFraction := math.Modf(days)
	monthDays := toMillionths(monthFraction * DaysPerMonth)
	seconds := toMillionths((dayFraction + monthDays - math.Trunc(monthDays)) * SecondsPerDay)
	carriedDays := math.Trunc(seconds / SecondsPerDay)
	seconds -= carriedDays * SecondsPerDay
	micros = math.RoundToEven(micros + float64(seconds*MicrosPerSecond))
	return checkedDuration(int64(wholeMonths), int64(wholeDays+carriedDays+math.Trunc(monthDays)),
		int64(micros), micros >= -(1<<63) && micros < 1<<63)
}
