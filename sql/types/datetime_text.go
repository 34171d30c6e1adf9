package types

import (
	"bytes"

	"troupe/sql/sqlerr"
)

// This file has the ISO forms of dates and timestamps. The other forms of input are in datetime_decode.go.

const (
	isoDateLength      = len("2000-01-01")
	isoTimestampLength = len("2000-01-01 00:00:00")
)

func (c Clock) parseDate(text []byte) (int64, error) {
	if days, ok := isoDate(text); ok {
		return days, nil
	}
	m, err := c.decodeMoment("date", string(text))
	switch {
	case err != nil:
		return 0, err
	case m.infinity > 0:
		return DateInfinity, nil
	case m.infinity < 0:
		return DateMinusInfinity, nil
	case !DateInRange(m.days):
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, `date out of range: "%s"`, string(text))
	}
	return m.days, nil
}

func (c Clock) parseTimestamp(text []byte) (int64, error) {
	if micros, ok := isoTimestamp(text); ok {
		return micros, nil
	}
	m, err := c.decodeMoment("timestamp", string(text))
	switch {
	case err != nil:
		return 0, err
	case m.infinity > 0:
		return TimestampInfinity, nil
	case m.infinity < 0:
		return TimestampMinusInfinity, nil
	}
	micros, ok := JoinTimestamp(m.days, m.sinceMidnight)
	if !ok {
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, `timestamp out of range: "%s"`, string(text))
	}
	return micros, nil
}

func (c Clock) parseInstant(text []byte) (int64, error) {
	if instant, ok := c.isoInstant(text); ok {
		return instant, nil
	}
	m, err := c.decodeMoment("timestamp with time zone", string(text))
	switch {
	case err != nil:
		return 0, err
	case m.infinity > 0:
		return TimestampInfinity, nil
	case m.infinity < 0:
		return TimestampMinusInfinity, nil
	}
	instant, ok := m.zone.InstantOn(m.days, m.sinceMidnight)
	if !ok {
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, `timestamp out of range: "%s"`, string(text))
	}
	return instant, nil
}

// isoInstant reads what isoTimestamp does, and then nothing, Z, +HH or +HH:MM.
func (c Clock) isoInstant(text []byte) (instant int64, ok bool) {
	z := c.Zone
	if at := bytes.LastIndexAny(text, "+-Z"); at >= isoTimestampLength {
		var hours, minutes int64
		switch suffix := text[at:]; {
		case suffix[0] == 'Z' && len(suffix) == 1:
		case suffix[0] != 'Z' && len(suffix) == len("+00"):
			hours = fixedNumber(suffix[1:])
		case suffix[0] != 'Z' && len(suffix) == len("+00:00") && suffix[3] == ':':
			hours, minutes = fixedNumber(suffix[1:3]), fixedNumber(suffix[4:])
		default:
			return 0, false
		}
		if hours|minutes < 0 || hours > maxOffsetHours || minutes > 59 {
			return 0, false
		}
		if z = (Zone{offset: 3600*hours + 60*minutes}); text[at] == '-' {
			z.offset = -z.offset
		}
		text = text[:at]
	}
	local, ok := isoTimestamp(text)
	if !ok {
		return 0, false
	}
	return z.Instant(local)
}

// fixedNumber reads a few digits, and gives -1 if there is anything else.
func fixedNumber(digits []byte) (n int64) {
	for _, c := range digits {
		if !isDigit(c) {
			return -1
		}
		n = n*10 + int64(c-'0')
	}
	return n
}

// isoDate reads a valid YYYY-MM-DD.
func isoDate(text []byte) (days int64, ok bool) {
	if len(text) != isoDateLength || text[4] != '-' || text[7] != '-' {
		return 0, false
	}
	c := Civil{fixedNumber(text[:4]), fixedNumber(text[5:7]), fixedNumber(text[8:10])}
	if c.Year < 1 || !c.Exists() {
		return 0, false
	}
	return c.Days(), true
}

// isoTimestamp reads a valid YYYY-MM-DD HH:MM:SS, with up to six more digits after a point.
func isoTimestamp(text []byte) (micros int64, ok bool) {
	if len(text) < isoTimestampLength || text[10] != ' ' && text[10] != 'T' || text[13] != ':' || text[16] != ':' {
		return 0, false
	}
	if fraction := text[isoTimestampLength:]; len(fraction) > 0 {
		if fraction[0] != '.' || len(fraction) == 1 || len(fraction) > 1+maxSecondDigits {
			return 0, false
		}
		micros = fixedNumber(fraction[1:]) * Pow10(1+maxSecondDigits-len(fraction))
	}
	days, ok := isoDate(text[:isoDateLength])
	hour, minute, second := fixedNumber(text[11:13]), fixedNumber(text[14:16]), fixedNumber(text[17:19])
	if !ok || hour|minute|second|micros < 0 || hour > 23 || minute > 59 || second > 59 {
		return 0, false
	}
	return days*MicrosPerDay + hour*MicrosPerHour + minute*MicrosPerMinute + second*MicrosPerSecond + micros, true
}

func appendInfinity(dst []byte, sign int64) []byte {
	if sign < 0 {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

func appendDate(dst []byte, days int64) []byte {
	if !IsFiniteDate(days) {
		return appendInfinity(dst, days)
	}
	dst, era := appendCivil(dst, CivilOf(days))
	return append(dst, era...)
}

func appendTimestamp(dst []byte, micros int64) []byte {
	if !IsFiniteTimestamp(micros) {
		return appendInfinity(dst, micros)
	}
	days, sinceMidnight := SplitTimestamp(micros)
	dst, era := appendCivil(dst, CivilOf(days))
	return append(appendClock(append(dst, ' '), uint64(sinceMidnight)), era...)
}

func appendInstant(dst []byte, instant int64, z Zone) []byte {
	if !IsFiniteTimestamp(instant) {
		return appendInfinity(dst, instant)
	}
	offset := z.Offset(instant)
	days, sinceMidnight := SplitTimestamp(instant + offset*MicrosPerSecond)
	dst, era := appendCivil(dst, CivilOf(days))
	return append(appendOffset(appendClock(append(dst, ' '), uint64(sinceMidnight)), offset), era...)
}

// appendCivil also returns the suffix that must end the value.
func appendCivil(dst []byte, c Civil) (_ []byte, era string) {
	if c.Year < 1 {
		c.Year, era = 1-c.Year, " BC"
	}
	dst = appendPadded(dst, uint64(c.Year), 4)
	return appendPair(appendPair(dst, '-', uint64(c.Month)), '-', uint64(c.Day)), era
}

func appendPair(dst []byte, separator byte, n uint64) []byte {
	return append(dst, separator, '0'+byte(n/10), '0'+byte(n%10))
}

// appendClock appends HH:MM:SS, and the fraction of a second if there is one.
func appendClock(dst []byte, micros uint64) []byte {
	dst = appendPadded(dst, micros/MicrosPerHour, 2)
	dst = appendPair(appendPair(dst, ':', micros/MicrosPerMinute%60), ':', micros/MicrosPerSecond%60)
	if fraction := micros % MicrosPerSecond; fraction != 0 {
		dst = bytes.TrimRight(appendPadded(append(dst, '.'), fraction, maxSecondDigits), "0")
	}
	return dst
}
