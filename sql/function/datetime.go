package function

import (
	"cmp"
	"math"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

func init() {
	declareDateArithmetic()
	declareIntervalArithmetic()
	define2("age", asTimestamp, asTimestamp, asInterval, func(a, b int64) (types.Duration, error) { return ageBetween(types.Zone{}, a, b) })
	define("age", types.Interval, perRow(asInterval, func(c *Call, row int) (types.Duration, error) {
		return ageBetween(types.Zone{}, c.Env.today()*types.MicrosPerDay, c.Args[0].Words[row])
	}), types.Timestamp).withVolatility(Stable)
	defineSafe1("isfinite", asDate, asBool, types.IsFiniteDate)
	defineSafe1("isfinite", asTimestamp, asBool, types.IsFiniteTimestamp)
	defineSafe1("isfinite", asInterval, asBool, func(types.Duration) bool { return true })
	int4 := types.Int4
	define("make_date", types.Date, perRow(asDate, makeDate), int4, int4, int4).named("year", "month", "day")
	define("make_timestamp", types.Timestamp, perRow(asTimestamp, makeTimestamp), int4, int4, int4, int4, int4, types.Float8).
		named("year", "month", "mday", "hour", "min", "sec")
	define("make_interval", types.Interval, perRow(asInterval, makeInterval), int4, int4, int4, int4, int4, int4, types.Float8).
		named("years", "months", "weeks", "days", "hours", "mins", "secs").withDefaults(make([]types.Value, 7)...)
}

func datetimeOverflow(format string, args ...any) error {
	return sqlerr.New(sqlerr.DatetimeFieldOverflow, format, args...)
}

func declareDateArithmetic() {
	defineCommutative("+", asDate, asInt4, asDate, addDays)
	define2("-", asDate, asInt4, asDate, func(date, days int64) (int64, error) { return addDays(date, -days) })
	define2("-", asDate, asDate, asInt4, func(a, b int64) (int64, error) {
		if !types.IsFiniteDate(a) || !types.IsFiniteDate(b) {
			return 0, datetimeOverflow("cannot subtract infinite dates")
		}
		return a - b, nil
	})
	define2("-", asTimestamp, asTimestamp, asInterval, timeBetween)
	for _, as := range []goType[int64]{asDate, asTimestamp} {
		shifted := func(sign int64) func(int64, types.Duration) (int64, error) {
			return func(moment int64, d types.Duration) (_ int64, err error) {
				if as.Type == types.Date {
					if moment, err = timestampOfDate(moment); err != nil {
						return 0, err
					}
				}
				return shiftInstant(types.Zone{}, moment, d, sign)
			}
		}
		defineCommutative("+", as, asInterval, asTimestamp, shifted(1))
		define2("-", as, asInterval, asTimestamp, shifted(-1))
	}
}

func addDays(date, days int64) (int64, error) {
	switch {
	case !types.IsFiniteDate(date):
		return date, nil
	case !types.DateInRange(date + days):
		return 0, types.ErrDateRange
	}
	return date + days, nil
}

var errDateBeyondTimestamps = datetimeOverflow("date out of range for timestamp")

func timestampOfDate(date int64) (int64, error) {
	switch micros, ok := types.JoinTimestamp(date, 0); {
	case ok:
		return micros, nil
	case date == types.DateInfinity:
		return types.TimestampInfinity, nil
	case date == types.DateMinusInfinity:
		return types.TimestampMinusInfinity, nil
	}
	return 0, errDateBeyondTimestamps
}

// datesToTimestamps owns its loop because every comparison of a date with a timestamp runs it.
func datesToTimestamps(convert func(date int64) (int64, error)) Kernel {
	return func(c *Call) (err error) {
		const safeDayBits = 21 // Every date within 2^21 days of the year 2000 has a timestamp.
		dates := c.Args[0].Words
		if addConstant(c.Out.Words, dates, types.MicrosPerDay, 0) < 1<<safeDayBits {
			return nil
		}
		for row := 0; err == nil && row < len(dates); row++ {
			c.Out.Words[row], err = convert(dates[row])
		}
		return err
	}
}

// defineComparisonCast declares what ComparisonCast returns.
func defineComparisonCast(from, to types.Type, kernel Kernel) *Func {
	f := define("::"+to.InternalName()+" to compare", to, kernel, from).infallible()
	comparisonCasts[conversion{from.OID, to.OID}] = f
	return f
}

// outOfRange stands for a moment that no timestamp can hold. It leaves room to add a zone's offset.
func outOfRange(moment int64) int64 {
	return int64(cmp.Compare(moment, 0)) * (math.MaxInt64 - 4*types.MicrosPerDay)
}

func dateOfTimestamp(micros int64) int64 {
	switch micros {
	case types.TimestampInfinity:
		return types.DateInfinity
	case types.TimestampMinusInfinity:
		return types.DateMinusInfinity
	}
	date, _ := types.SplitTimestamp(micros)
	return date
}

func timeBetween(a, b int64) (types.Duration, error) {
	if !types.IsFiniteTimestamp(a) || !types.IsFiniteTimestamp(b) {
		return types.Duration{}, datetimeOverflow("cannot subtract infinite timestamps")
	}
	d, err := types.Duration{Micros: a}.Sub(types.Duration{Micros: b})
	if err != nil {
		return d, err
	}
	return justifyHours(d)
}

// ageBetween subtracts field by field. A borrowed month is as long as that of the earlier timestamp.
func ageBetween(z types.Zone, later, earlier int64) (types.Duration, error) {
	switch {
	case !types.IsFiniteTimestamp(later) || !types.IsFiniteTimestamp(earlier):
		return types.Duration{}, types.ErrTimestampRange
	case later < earlier:
		d, _ := ageBetween(z, earlier, later)
		return d.Neg()
	}
	toDate, toTime := types.SplitTimestamp(z.Local(later))
	fromDate, fromTime := types.SplitTimestamp(z.Local(earlier))
	to, from := types.CivilOf(toDate), types.CivilOf(fromDate)
	borrowedDays, micros := types.SplitTimestamp(toTime - fromTime)
	months, days := (to.Year-from.Year)*types.MonthsPerYear+to.Month-from.Month, to.Day-from.Day+borrowedDays
	if days < 0 {
		months, days = months-1, days+from.MonthLength()
	}
	return types.Duration{Months: int32(months), Days: int32(days), Micros: micros}, nil
}

func declareIntervalArithmetic() {
	define2("+", asInterval, asInterval, asInterval, types.Duration.Add)
	define2("-", asInterval, asInterval, asInterval, types.Duration.Sub)
	define1("-", asInterval, asInterval, types.Duration.Neg)
	defineCommutative("*", asInterval, asFloat8, asInterval, types.Duration.Mul)
	define2("/", asInterval, asFloat8, asInterval, types.Duration.Div)
	define1("justify_hours", asInterval, asInterval, justifyHours)
	define1("justify_days", asInterval, asInterval, func(d types.Duration) (types.Duration, error) {
		days := int64(d.Months)*types.DaysPerMonth + int64(d.Days)
		return durationOf(days/types.DaysPerMonth, days%types.DaysPerMonth, d.Micros)
	})
	define1("justify_interval", asInterval, asInterval, func(d types.Duration) (types.Duration, error) {
		days, micros := daysAndTime(d)
		return durationOf(days/types.DaysPerMonth, days%types.DaysPerMonth, micros)
	})
}

func durationOf(months, days, micros int64) (types.Duration, error) {
	d := types.Duration{Months: int32(months), Days: int32(days), Micros: micros}
	if int64(d.Months) != months || int64(d.Days) != days {
		return d, types.ErrIntervalRange
	}
	return d, nil
}

// daysAndTime returns d's length as days and less than a day, both of one sign.
func daysAndTime(d types.Duration) (days, micros int64) {
	if days, micros = d.Normalized(); days < 0 && micros > 0 {
		return days + 1, micros - types.MicrosPerDay
	}
	return days, micros
}

func justifyHours(d types.Duration) (types.Duration, error) {
	days, micros := daysAndTime(types.Duration{Days: d.Days, Micros: d.Micros})
	return durationOf(int64(d.Months), days, micros)
}

// makeDate reads a call's first three arguments. A negative year is BC.
func makeDate(c *Call, row int) (int64, error) {
	date := types.Civil{Year: c.Args[0].Words[row], Month: c.Args[1].Words[row], Day: c.Args[2].Words[row]}
	hasYear := date.Year != 0
	if date.Year < 0 {
		date.Year++
	}
	switch {
	case !hasYear || !date.Exists():
		return 0, datetimeOverflow("date field value out of range: %d-%02d-%02d", date.Year, date.Month, date.Day)
	case !types.DateInRange(date.Days()):
		return 0, datetimeOverflow("date out of range: %d-%02d-%02d", date.Year, date.Month, date.Day)
	}
	return date.Days(), nil
}

func makeTimestamp(c *Call, row int) (int64, error) {
	date, err := makeDate(c, row)
	if err != nil {
		return 0, err
	}
	sinceMidnight, err := makeTime(c, 3, row)
	if err != nil {
		return 0, err
	}
	if micros, ok := types.JoinTimestamp(date, sinceMidnight); ok {
		return micros, nil
	}
	return 0, types.ErrTimestampRange
}

func makeInterval(c *Call, row int) (types.Duration, error) {
	arg := func(i int) int64 { return c.Args[i].Words[row] }
	micros := math.RoundToEven(c.Args[6].Floats()[row] * types.MicrosPerSecond)
	d, err := durationOf(arg(0)*types.MonthsPerYear+arg(1), 7*arg(2)+arg(3), arg(4)*types.MicrosPerHour+arg(5)*types.MicrosPerMinute)
	if err != nil || !(math.Abs(micros) < 1<<63) {
		return d, types.ErrIntervalRange
	}
	return d.Add(types.Duration{Micros: int64(micros)})
}
