package function

import (
	"cmp"
	"math"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has timestamptz. Its value is an instant; what needs a calendar takes the session's time zone, and so is Stable.

func init() {
	declareZonedCasts()
	declareZonedArithmetic()
	declareAtTimeZone()
	text, int4 := types.Text, types.Int4
	defineSafe1("isfinite", asInstant, asBool, types.IsFiniteTimestamp)
	define1("to_timestamp", asFloat8, asInstant, instantOfEpoch)
	for _, zoneArg := range [][]types.Type{nil, {text}} {
		define("make_timestamptz", types.Timestamptz, inZoneArg(6, asInstant, func(c *Call, z types.Zone, row int) (int64, error) {
			local, err := makeTimestamp(c, row)
			if err != nil {
				return 0, err
			}
			return instantOf(z, local)
		}), append([]types.Type{int4, int4, int4, int4, int4, types.Float8}, zoneArg...)...).withVolatility(Stable).
			named([]string{"year", "month", "mday", "hour", "min", "sec", "timezone"}[:6+len(zoneArg)]...)
	}
	define("date_trunc", types.Timestamptz, inZone(asInstant, truncateInstant), text, types.Timestamptz).withVolatility(Stable)
	define("date_trunc", types.Timestamptz, inZoneArg(2, asInstant, truncateInstant), text, types.Timestamptz, text)
}

// inZone is perRow for a function of the session's time zone.
func inZone[R any](result goType[R], compute func(c *Call, z types.Zone, row int) (R, error)) Kernel {
	return func(c *Call) error {
		z := c.Env.Zone()
		return perRow(result, func(c *Call, row int) (R, error) { return compute(c, z, row) })(c)
	}
}

// inZoneArg is inZone, unless the call has an argument at a position, which then gives the zone.
func inZoneArg[R any](arg int, result goType[R], compute func(c *Call, z types.Zone, row int) (R, error)) Kernel {
	return func(c *Call) error {
		if arg >= len(c.Args) {
			return inZone(result, compute)(c)
		}
		var z types.Zone
		var written string
		return perRow(result, func(c *Call, row int) (none R, err error) {
			if row == 0 || written != string(c.text(arg, row)) {
				written = string(c.text(arg, row))
				if z, err = zoneArgument(c, arg, row); err != nil {
					return none, err
				}
			}
			return compute(c, z, row)
		})(c)
	}
}

func zoneArgument(c *Call, arg, row int) (types.Zone, error) {
	if c.ArgTypes[arg].OID != types.IntervalOID {
		name := string(c.text(arg, row))
		// Only make_timestamptz reads an offset as a literal does, rather than as POSIX does.
		if len(c.Args) > 3 && name != "" && (name[0] == '+' || name[0] == '-' || name[0]-'0' <= 9) {
			return types.ParseZoneOffset(name)
		}
		return types.FindZone(name)
	}
	d := asInterval.get(c.Args[arg], row)
	if d.Months != 0 || d.Days != 0 {
		return types.Zone{}, sqlerr.New(sqlerr.InvalidParameterValue, `interval time zone "%s" must not include months or days`, d.Append(nil))
	}
	return types.FixedZone(int64(int32(d.Micros / types.MicrosPerSecond))), nil
}

func instantOf(z types.Zone, local int64) (int64, error) {
	if instant, ok := z.Instant(local); ok {
		return instant, nil
	}
	return 0, types.ErrTimestampRange
}

func localOf(z types.Zone, instant int64) (int64, error) {
	local := z.Local(instant)
	if types.IsFiniteTimestamp(instant) && !types.TimestampInRange(local) {
		return 0, types.ErrTimestampRange
	}
	return local, nil
}

func instantOfDate(z types.Zone, date int64) (int64, error) {
	if instant, ok := z.InstantOn(date, 0); ok {
		return instant, nil
	}
	if !types.IsFiniteDate(date) {
		return timestampOfDate(date)
	}
	return 0, errDateBeyondTimestamps
}

func instantOfEpoch(seconds float64) (int64, error) {
	micros := math.RoundToEven((seconds + types.UnixEpoch*types.SecondsPerDay) * types.MicrosPerSecond)
	switch {
	case math.IsNaN(seconds):
		return 0, datetimeOverflow("timestamp cannot be NaN")
	case math.IsInf(seconds, 1):
		return types.TimestampInfinity, nil
	case math.IsInf(seconds, -1):
		return types.TimestampMinusInfinity, nil
	case math.Abs(micros) >= 1<<63 || !types.TimestampInRange(int64(micros)):
		return 0, datetimeOverflow(`timestamp out of range: "%.6g"`, seconds)
	}
	return int64(micros), nil
}

func declareZonedCasts() {
	type converter = func(types.Zone, int64) (int64, error)
	converting := func(convert converter) Kernel {
		return func(c *Call) (err error) {
			z := c.Env.Zone()
			for row := 0; err == nil && row < c.Rows; row++ {
				c.Out.Words[row], err = convert(z, c.Args[0].Words[row])
			}
			return err
		}
	}
	cast := func(from, to types.Type, context Coercion, convert converter) *Func {
		return defineCast(from, to, context, converting(convert)).withVolatility(Stable)
	}
	for from, convert := range map[types.Type]converter{types.Date: instantOfDate, types.Timestamp: instantOf} {
		cast(from, types.Timestamptz, Implicit, convert)
		defineComparisonCast(from, types.Timestamptz, converting(func(z types.Zone, local int64) (int64, error) {
			if instant, err := convert(z, local); err == nil {
				return instant, nil
			}
			return outOfRange(local), nil
		})).withVolatility(Stable)
	}
	cast(types.Timestamptz, types.Timestamp, Assignment, localOf)
	cast(types.Timestamptz, types.Date, Assignment, func(z types.Zone, instant int64) (int64, error) {
		return dateOfTimestamp(z.Local(instant)), nil
	}).infallible()
}

func declareAtTimeZone() {
	for _, zone := range []types.Type{types.Text, types.Interval} {
		define("timezone", types.Timestamp, inZoneArg(0, asTimestamp, func(c *Call, z types.Zone, row int) (int64, error) {
			return localOf(z, c.Args[1].Words[row])
		}), zone, types.Timestamptz)
		define("timezone", types.Timestamptz, inZoneArg(0, asInstant, func(c *Call, z types.Zone, row int) (int64, error) {
			return instantOf(z, c.Args[1].Words[row])
		}), zone, types.Timestamp)
	}
}

func declareZonedArithmetic() {
	instant, interval := types.Timestamptz, types.Interval
	shifting := func(instantArg int, sign int64) Kernel {
		return inZoneArg(2, asInstant, func(c *Call, z types.Zone, row int) (int64, error) {
			return shiftInstant(z, c.Args[instantArg].Words[row], asInterval.get(c.Args[1-instantArg], row), sign)
		})
	}
	define("+", instant, shifting(0, 1), instant, interval).withVolatility(Stable).alias("date_add")
	define("+", instant, shifting(1, 1), interval, instant).withVolatility(Stable)
	define("-", instant, shifting(0, -1), instant, interval).withVolatility(Stable).alias("date_subtract")
	define("date_add", instant, shifting(0, 1), instant, interval, types.Text)
	define("date_subtract", instant, shifting(0, -1), instant, interval, types.Text)
	define2("-", asInstant, asInstant, asInterval, timeBetween)
	define("age", interval, inZone(asInterval, func(c *Call, z types.Zone, row int) (types.Duration, error) {
		return ageBetween(z, c.Args[0].Words[row], c.Args[1].Words[row])
	}), instant, instant).withVolatility(Stable)
	define("age", interval, inZone(asInterval, func(c *Call, z types.Zone, row int) (types.Duration, error) {
		midnight, _ := z.InstantOn(c.Env.today(), 0)
		return ageBetween(z, midnight, c.Args[0].Words[row])
	}), instant).withVolatility(Stable)
}

// shiftInstant adds or subtracts an interval: its months and then its days on the zone's calendar, and then its time.
func shiftInstant(z types.Zone, instant int64, d types.Duration, sign int64) (int64, error) {
	if !types.IsFiniteTimestamp(instant) {
		return instant, nil
	}
	z, ok := z.Place(), true
	if d.Months != 0 {
		date, sinceMidnight := types.SplitTimestamp(z.Local(instant))
		instant, ok = z.InstantOn(types.CivilOf(date).AddMonths(sign*int64(d.Months)).Days(), sinceMidnight)
	}
	if ok && d.Days != 0 {
		date, sinceMidnight := types.SplitTimestamp(z.Local(instant))
		instant, ok = z.InstantOn(date+sign*int64(d.Days), sinceMidnight)
	}
	shifted := instant + sign*d.Micros
	if !ok || !types.TimestampInRange(shifted) || cmp.Compare(shifted, instant) != int(sign)*cmp.Compare(d.Micros, 0) {
		return 0, types.ErrTimestampRange
	}
	return shifted, nil
}
