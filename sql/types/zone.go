package types

import "time"

// Zone is a time zone. The zero value is UTC. Offsets are seconds east of Greenwich.
type Zone struct {
	name string
	// rules is nil if offset and abbreviation hold at all times. With rules, an abbreviation
	// such as MSK limits them to the offsets that have had that name.
	rules        *time.Location
	offset       int64
	abbreviation string
	// yearly marks the rules of a POSIX form.
	yearly bool
}

// FixedZone returns the zone that always has one offset.
func FixedZone(offset int64) Zone {
	east := string(appendOffset(nil, offset))
	west := string(appendOffset(nil, -offset))
	if offset == 0 {
		west = "-00"
	}
	return Zone{name: "<" + east + ">" + west, offset: offset, abbreviation: east}
}

// Name returns the name as PostgreSQL shows it, which LoadZone accepts.
func (z Zone) Name() string {
	if z.name == "" {
		return "UTC"
	}
	return z.name
}

// Place returns the zone with all its offsets, if it was named by an abbreviation that stands for some of them.
func (z Zone) Place() Zone {
	if z.rules != nil {
		z.abbreviation = ""
	}
	return z
}

// IsFixed reports whether the offset is known never to change.
func (z Zone) IsFixed() bool { return z.rules == nil }

func (z Zone) at(instant int64) time.Time {
	seconds, _ := floorDivMod(instant, MicrosPerSecond)
	if z.yearly {
		// Package time is a day out with such rules before 1970. The calendar repeats, so ask about a later cycle.
		_, seconds = floorDivMod(seconds, daysPerCycle*SecondsPerDay)
	}
	return time.Unix(seconds-UnixEpoch*SecondsPerDay, 0).In(z.rules)
}

// Offset returns the offset at a finite instant.
func (z Zone) Offset(instant int64) int64 {
	if z.rules == nil {
		return z.offset
	}
	t := z.at(instant)
	if z.abbreviation != "" {
		t = nearestCalled(z.abbreviation, t)
	}
	_, offset := t.Zone()
	return int64(offset)
}

// nearestCalled returns the last time up to t at which its zone used an abbreviation, or else the first. There must be one.
func nearestCalled(abbreviation string, t time.Time) time.Time {
	for forwards := false; ; {
		if name, _ := t.Zone(); name == abbreviation {
			return t
		}
		start, end := t.ZoneBounds()
		if forwards = forwards || start.IsZero(); forwards {
			t = end
		} else {
			t = start.Add(-time.Second)
		}
	}
}

// Abbreviation returns what the time is called at a finite instant, such as CEST.
func (z Zone) Abbreviation(instant int64) string {
	switch {
	case z.rules != nil:
		name, _ := z.at(instant).Zone()
		return name
	case z.name == "":
		return "UTC"
	}
	return z.abbreviation
}

// Local returns what the zone's clocks show at an instant, which may be a little out of range. An infinity stays as it is.
func (z Zone) Local(instant int64) int64 {
	if !IsFiniteTimestamp(instant) {
		return instant
	}
	return instant + z.Offset(instant)*MicrosPerSecond
}

// Instant returns when the zone's clocks show a time, if that is in range. As in PostgreSQL, a time that
// they skip is read with the offset before the change, and one that they repeat with the offset after it.
func (z Zone) Instant(local int64) (instant int64, ok bool) {
	if !IsFiniteTimestamp(local) {
		return local, true
	}
	offset := z.Offset(local + MicrosPerDay)
	if z.Offset(local-offset*MicrosPerSecond) != offset {
		offset = z.Offset(local - MicrosPerDay)
	}
	instant = local - offset*MicrosPerSecond
	return instant, TimestampInRange(instant)
}

// InstantOn is Instant for some microseconds after the midnight of a finite date.
func (z Zone) InstantOn(days, sinceMidnight int64) (instant int64, ok bool) {
	if days < JulianEpoch-1 || days > timestampEnd {
		return 0, false
	}
	return z.Instant(days*MicrosPerDay + sinceMidnight)
}

// appendOffset appends a sign and HH, and then minutes and seconds as far as they are needed.
func appendOffset(dst []byte, offset int64) []byte {
	sign := byte('+')
	if offset < 0 {
		sign, offset = '-', -offset
	}
	dst = appendPadded(append(dst, sign), uint64(offset/3600), 2)
	if offset%3600 != 0 {
		dst = appendPair(dst, ':', uint64(offset/60%60))
	}
	if offset%60 != 0 {
		dst = appendPair(dst, ':', uint64(offset%60))
	}
	return dst
}

// Clock is what the text of a date or time may leave to the session.
type Clock struct {
	Zone Zone
	// Now is the start of the transaction. If it is 0, input such as 'today' fails with ErrNeedsClock.
	Now int64
}
