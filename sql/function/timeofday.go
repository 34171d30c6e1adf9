package function

import (
	"math"
	"time"

	"troupe/sql/function/picture"
	"troupe/sql/types"
	"troupe/sql/vector"
)

var (
	asTime   = asWord(types.Time)
	asTimetz = asEncoded(types.Timetz, types.DecodeZonedTime, func(dst []byte, z types.ZonedTime) []byte { return z.Encode(dst) })
)

func init() {
	declareTimeCasts()
	declareTimeArithmetic()
	for _, t := range []types.Type{types.Time, types.Timetz} {
		define("extract", types.Numeric, extracting(t), types.Text, t)
		define("date_part", types.Float8, extracting(t), types.Text, t)
	}
	define("make_time", types.Time, perRow(asTime, func(c *Call, row int) (int64, error) { return makeTime(c, 0, row) }),
		types.Int4, types.Int4, types.Float8).named("hour", "min", "sec")
	for zone, volatility := range map[types.Type]Volatility{types.Text: Stable, types.Interval: Immutable} {
		define("timezone", types.Timetz, inZoneArg(0, asTimetz, func(c *Call, z types.Zone, row int) (types.ZonedTime, error) {
			offset := z.Offset(c.Env.Clock().Now)
			return types.ZonedTime{Micros: timeOfDay(asTimetz.get(c.Args[1], row).UTC() + offset*types.MicrosPerSecond), Offset: offset}, nil
		}), zone, types.Timetz).withVolatility(volatility)
	}
	defineFromEnv("localtime", types.Time, func(env *Env) types.Value {
		return types.IntValue(zonedTimeAt(env.Zone(), env.TransactionStart).Micros)
	})
	defineFromEnv("current_time", types.Timetz, func(env *Env) types.Value {
		return types.Value{Bytes: string(zonedTimeAt(env.Zone(), env.TransactionStart).Encode(nil))}
	})
	calendarForm := picture.NewTime("Dy Mon DD HH24:MI:SS.US YYYY TZ")
	define("timeofday", types.Text, inZone(asText, func(_ *Call, z types.Zone, _ int) ([]byte, error) {
		now := types.TimestampOf(time.Now())
		fields := picture.TimestampFields(z.Local(now))
		fields.Abbreviation = z.Abbreviation(now)
		return calendarForm.Append(nil, &fields)
	})).withVolatility(Volatile)
}

// timeOfDay drops whole days.
func timeOfDay(micros int64) int64 {
	_, sinceMidnight := types.SplitTimestamp(micros)
	return sinceMidnight
}

func zonedTimeAt(z types.Zone, instant int64) types.ZonedTime {
	return types.ZonedTime{Micros: timeOfDay(z.Local(instant)), Offset: z.Offset(instant)}
}

func declareTimeCasts() {
	defineCast(types.Time, types.Interval, Implicit,
		lift1(asTime, asInterval, func(micros int64) (types.Duration, error) { return types.Duration{Micros: micros}, nil })).infallible()
	defineCast(types.Interval, types.Time, Assignment,
		lift1(asInterval, asTime, func(d types.Duration) (int64, error) { return timeOfDay(d.Micros), nil })).infallible()
	defineCast(types.Timetz, types.Time, Assignment,
		lift1(asTimetz, asTime, func(z types.ZonedTime) (int64, error) { return z.Micros, nil })).infallible()
	defineCast(types.Time, types.Timetz, Implicit, inZone(asTimetz, func(c *Call, z types.Zone, row int) (types.ZonedTime, error) {
		micros, midnight := c.Args[0].Words[row], c.Env.today()*types.MicrosPerDay
		instant, err := instantOf(z, midnight+micros)
		return types.ZonedTime{Micros: micros, Offset: (midnight + micros - instant) / types.MicrosPerSecond}, err
	})).withVolatility(Stable)

	defineCast(types.Timestamp, types.Time, Assignment, nullIfInfinite(
		lift1(asTimestamp, asTime, func(micros int64) (int64, error) { return timeOfDay(micros), nil }))).infallible()
	defineCast(types.Timestamptz, types.Time, Assignment, nullIfInfinite(inZone(asTime, func(c *Call, z types.Zone, row int) (int64, error) {
		return timeOfDay(z.Local(c.Args[0].Words[row])), nil
	}))).infallible().withVolatility(Stable)
	defineCast(types.Timestamptz, types.Timetz, Assignment, nullIfInfinite(inZone(asTimetz, func(c *Call, z types.Zone, row int) (types.ZonedTime, error) {
		return zonedTimeAt(z, c.Args[0].Words[row]), nil
	}))).infallible().withVolatility(Stable)

	defineModifierCast("", types.Time, perRow(asTime, func(c *Call, row int) (int64, error) {
		return c.Result.FitTimestamp(c.Args[0].Words[row]), nil
	}), false, true).infallible()
	defineModifierCast("", types.Timetz, perRow(asTimetz, func(c *Call, row int) (types.ZonedTime, error) {
		z := asTimetz.get(c.Args[0], row)
		z.Micros = c.Result.FitTimestamp(z.Micros)
		return z, nil
	}), false, true).infallible()
}

// nullIfInfinite makes a kernel give NULL for a timestamp that has no time of day.
func nullIfInfinite(kernel Kernel) Kernel {
	return func(c *Call) error {
		if err := kernel(c); err != nil {
			return err
		}
		for row, micros := range c.Args[0].Words {
			if !types.IsFiniteTimestamp(micros) {
				c.Out.SetNull(row)
			}
		}
		return nil
	}
}

func declareTimeArithmetic() {
	shifted := func(sign int64) func(int64, types.Duration) (int64, error) {
		return func(micros int64, d types.Duration) (int64, error) {
			return timeOfDay(micros + sign*timeOfDay(d.Micros)), nil
		}
	}
	zoneShifted := func(sign int64) func(types.ZonedTime, types.Duration) (types.ZonedTime, error) {
		return func(z types.ZonedTime, d types.Duration) (_ types.ZonedTime, err error) {
			z.Micros, err = shifted(sign)(z.Micros, d)
			return z, err
		}
	}
	defineCommutative("+", asTime, asInterval, asTime, shifted(1))
	define2("-", asTime, asInterval, asTime, shifted(-1))
	defineCommutative("+", asTimetz, asInterval, asTimetz, zoneShifted(1))
	define2("-", asTimetz, asInterval, asTimetz, zoneShifted(-1))
	defineSafe2("-", asTime, asTime, asInterval, func(a, b int64) types.Duration { return types.Duration{Micros: a - b} })
	defineCommutative("+", asDate, asTime, asTimestamp, func(date, micros int64) (int64, error) {
		midnight, err := timestampOfDate(date)
		if err != nil {
			return 0, err
		}
		return shiftInstant(types.Zone{}, midnight, types.Duration{Micros: micros}, 1)
	})
	defineCommutative("+", asDate, asTimetz, asInstant, func(date int64, z types.ZonedTime) (int64, error) {
		if !types.IsFiniteDate(date) {
			return timestampOfDate(date)
		}
		if instant, ok := types.JoinTimestamp(date, z.UTC()); ok {
			return instant, nil
		}
		return 0, errDateBeyondTimestamps
	})
}

// RANGE frames over times of day use only the hours, minutes and seconds of their offsets, and do not go round the clock.
var (
	// ClockOffset gives that part of an interval, cut to a length that already reaches every time.
	ClockOffset = defineClockFunction("clock offset", types.Interval, lift1(asInterval, asInterval, func(d types.Duration) (types.Duration, error) {
		return types.Duration{Micros: min(d.Micros, 3*types.MicrosPerDay)}, nil
	}))
	// ClockBound adds an interval to a time or a timetz, and gives the same type.
	ClockBound = defineClockFunction("clock bound", Any, eachRow(func(c *Call, row int) error {
		micros := asInterval.get(c.Args[1], row).Micros
		if c.Result.OID == types.TimeOID {
			c.Out.AppendWord(c.Args[0].Words[row] + micros)
			return nil
		}
		z := asTimetz.get(c.Args[0], row)
		z.Micros += micros
		asTimetz.add(c.Out, z)
		return nil
	}))
)

func defineClockFunction(name string, result types.Type, kernel Kernel) *Func {
	f := defineConstruct(name, true, kernel)
	f.Result = result
	return f
}

// makeTime reads hours, minutes and seconds from a call's arguments, starting at one of them.
func makeTime(c *Call, arg, row int) (int64, error) {
	hour, minute, seconds := c.Args[arg].Words[row], c.Args[arg+1].Words[row], c.Args[arg+2].Floats()[row]
	sinceMidnight := hour*types.MicrosPerHour + minute*types.MicrosPerMinute + int64(math.RoundToEven(seconds*types.MicrosPerSecond))
	if uint64(hour) > 24 || uint64(minute) > 59 || !(seconds >= 0 && seconds <= 60) || sinceMidnight > types.MicrosPerDay {
		return 0, datetimeOverflow("time field value out of range: %d:%02d:%02.6g", hour, minute, seconds)
	}
	return sinceMidnight, nil
}

// ofTime returns a field of a time or a timetz.
func (f *timeField) ofTime(t types.Type, v *vector.Vector, row int) (types.Decimal, error) {
	z := types.ZonedTime{Micros: v.Words[row]}
	if t == types.Timetz {
		z = asTimetz.get(v, row)
	}
	switch {
	case f.isOfClock():
		return types.NewDecimal(f.ofClock(z.Micros)), nil
	case f.name == "epoch":
		return types.NewDecimal(z.UTC(), 6), nil
	case f.isOfZone() && t == types.Timetz:
		return types.NewDecimal(f.ofOffset(z.Offset), 0), nil
	case f.unit != types.NoUnit || f.ofDate() != nil:
		return types.Decimal{}, f.unsupported(t)
	}
	return types.Decimal{}, f.notAUnit(t)
}
