package types

import (
	"cmp"
	"encoding/binary"
	"strings"

	"troupe/sql/sqlerr"
)

// The types of a time of day.
const (
	TimeOID   OID = 1083
	TimetzOID OID = 1266
)

// A Time is the microseconds since midnight, up to and including 24:00. A Timetz is an encoded ZonedTime.
var (
	Time   = Of(TimeOID)
	Timetz = Of(TimetzOID)
)

// ZonedTime is a time of day at an offset, in seconds east of Greenwich.
type ZonedTime struct{ Micros, Offset int64 }

// UTC returns the time at Greenwich, which may be that of the day before or after.
func (z ZonedTime) UTC() int64 { return z.Micros - z.Offset*MicrosPerSecond }

// Encode appends the stored form: UTC in 8 bytes, and then the seconds west of Greenwich in 4.
// Both are big-endian with the sign bit inverted, so that the bytes order as the values do.
func (z ZonedTime) Encode(dst []byte) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(dst, uint64(z.UTC())^1<<63), uint32(-z.Offset)^1<<31)
}

// DecodeZonedTime is the inverse of Encode.
func DecodeZonedTime(data []byte) ZonedTime {
	offset := -int64(int32(binary.BigEndian.Uint32(data[8:]) ^ 1<<31))
	return ZonedTime{int64(binary.BigEndian.Uint64(data)^1<<63) + offset*MicrosPerSecond, offset}
}

func init() {
	for _, d := range []declaration{
		{oid: TimeOID, array: 1183, internalName: "time", sqlName: "time without time zone", size: 8,
			appendText:   func(dst []byte, _ Type, v Value, _ Zone) []byte { return appendClock(dst, uint64(v.Word)) },
			appendBinary: appendBinaryWord},
		{oid: TimetzOID, array: 1270, internalName: "timetz", sqlName: "time with time zone", size: 12, class: ClassBytes,
			appendText: func(dst []byte, _ Type, v Value, _ Zone) []byte {
				z := DecodeZonedTime([]byte(v.Bytes))
				return appendOffset(appendClock(dst, uint64(z.Micros)), z.Offset)
			},
			appendBinary: func(dst []byte, _ Type, v Value) []byte {
				z := DecodeZonedTime([]byte(v.Bytes))
				return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(dst, uint64(z.Micros)), uint32(-z.Offset))
			}},
	} {
		d.category, d.sessionInput, d.withModifiers, d.modifiedName = DatetimeCategory, true, Type.withPrecision, Type.nameWithPrecision
		d.parse, d.parseBinary = parseTimeOfDay, parseBinaryTimeOfDay
		declare(d)
	}
}

// timeValue returns a value of either type, at the type's precision.
func (t Type) timeValue(z ZonedTime) Value {
	if z.Micros = t.FitTimestamp(z.Micros); t.OID == TimeOID {
		return IntValue(z.Micros)
	}
	return Value{Bytes: string(z.Encode(nil))}
}

func parseBinaryTimeOfDay(t Type, data []byte) (Value, error) {
	if err := checkBinarySize(data, int(t.Size())); err != nil {
		return Null, err
	}
	z := ZonedTime{Micros: int64(binary.BigEndian.Uint64(data))}
	if t.OID == TimetzOID {
		z.Offset = -int64(int32(binary.BigEndian.Uint32(data[8:])))
	}
	switch {
	case uint64(z.Micros) > MicrosPerDay:
		return Null, sqlerr.New(sqlerr.DatetimeFieldOverflow, "time out of range")
	case max(z.Offset, -z.Offset) >= (maxOffsetHours+1)*3600:
		return Null, sqlerr.New(sqlerr.InvalidTimeZoneDisplacement, "time zone displacement out of range")
	}
	return t.timeValue(z), nil
}

func parseTimeOfDay(c Clock, t Type, text []byte) (Value, error) {
	d := momentDecoder{moment: moment{zone: c.Zone}, clock: c}
	err := d.decodeTimeOfDay(string(text))
	z, name := ZonedTime{Micros: d.sinceMidnight}, "time"
	if t.OID == TimetzOID {
		if name = "time with time zone"; err == nil {
			z.Offset, err = d.offsetOfTime()
		}
	}
	if err != nil {
		return Null, momentError(err, name, string(text))
	}
	return t.timeValue(z), nil
}

// decodeTimeOfDay reads a time, which may have a date before it and a zone after it.
func (d *momentDecoder) decodeTimeOfDay(text string) error {
	tokens, err := scanTokens(text)
	for i := 0; err == nil && i < len(tokens); i++ {
		mayBeDate := i == 0 && len(tokens) > 1 && (tokens[1].kind == clockToken || tokens[len(tokens)-1].kind == joinedToken)
		err = d.takeOfTime(tokens[i], mayBeDate)
	}
	if err == nil && d.seen&dateFields != 0 {
		err = d.settleDate()
	}
	switch err = cmp.Or(err, d.settleMeridiem()); {
	case err != nil:
		return err
	case d.sinceMidnight > MicrosPerDay:
		return errFieldOverflow
	case d.label != "" || !d.has(timeFields) || d.has(zoneField) && !d.has(dateFields) && d.zone.needsDate():
		return errBadFormat
	}
	return nil
}

// needsDate reports whether the zone is a place whose offset has ever changed.
func (z Zone) needsDate() bool {
	if z.rules == nil || z.abbreviation != "" {
		return false
	}
	start, end := z.at(0).ZoneBounds()
	return !start.IsZero() || !end.IsZero()
}

func (d *momentDecoder) takeOfTime(t token, mayBeDate bool) error {
	switch {
	case d.label == "j" || t.kind == clockToken || t.kind == signedToken:
		return d.take(t)
	case t.kind == joinedToken && mayBeDate:
		return d.takeJoinedDate(t.text)
	case t.kind != wordToken && isDigit(t.text[0]):
		d.label = ""
		sign := strings.IndexByte(t.text, '-')
		if sign < 0 {
			return d.takeCompactTime(t.text)
		}
		return cmp.Or(d.takeCompactTime(t.text[:sign]), d.takeZoneOffset(t.text[sign:]))
	case t.kind == joinedToken:
		return d.takeZoneName(t.text)
	case t.text == "t":
		d.label = t.text
		return nil
	case t.kind == numberToken || monthNames[t.text] != 0 || weekdayNames[t.text] != 0 || dayWords[strings.TrimLeft(t.text, "+-")] != 0:
		return errBadFormat
	}
	return d.take(t)
}

// dayWords stand for a date or a timestamp, and not for a time.
var dayWords = numberedNames("today tomorrow yesterday epoch infinity")

// takeCompactTime reads HHMM or HHMMSS, with any fraction of a second.
func (d *momentDecoder) takeCompactTime(text string) error {
	digits, _, _ := strings.Cut(text, ".")
	if len(digits) != 4 && len(digits) != 6 || fixedNumber([]byte(digits)) < 0 {
		return errBadFormat
	}
	return d.take(token{clockToken, digits[:2] + ":" + digits[2:4] + ":" + cmp.Or(digits[4:], "00") + text[len(digits):]})
}

// offsetOfTime returns the zone's offset on the date given, or else today.
func (d *momentDecoder) offsetOfTime() (int64, error) {
	days := d.days
	if !d.has(dateFields) && !d.zone.IsFixed() {
		if d.clock.Now == 0 {
			return 0, ErrNeedsClock
		}
		days, _ = SplitTimestamp(d.clock.Zone.Local(d.clock.Now))
	}
	instant, ok := d.zone.InstantOn(days, d.sinceMidnight)
	if !ok {
		return d.zone.Offset(0), nil
	}
	return (days*MicrosPerDay + d.sinceMidnight - instant) / MicrosPerSecond, nil
}
