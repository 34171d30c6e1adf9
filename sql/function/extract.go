package function

import (
	"slices"
	"strings"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

func init() {
	for _, t := range []types.Type{types.Date, types.Timestamp, types.Interval} {
		define("extract", types.Numeric, extracting(t), types.Text, t)
	}
	define("extract", types.Numeric, extracting(types.Timestamptz), types.Text, types.Timestamptz).withVolatility(Stable)
	define("date_part", types.Float8, extracting(types.Timestamptz), types.Text, types.Timestamptz).withVolatility(Stable)
	for _, t := range []types.Type{types.Timestamp, types.Interval} {
		define("date_part", types.Float8, extracting(t), types.Text, t)
	}
	define("date_part", types.Float8, partOfDates, types.Text, types.Date)
}

// partOfDates takes dates as timestamps: unlike extract, date_part gives the hour of a date.
func partOfDates(c *Call) error {
	inner := memoOf[Call](c)
	if inner.Args == nil {
		inner.Args = []*vector.Vector{nil, vector.New(types.ClassInt)}
	}
	inner.Args[0], inner.Result, inner.Rows, inner.Out = c.Args[0], c.Result, c.Rows, c.Out
	inner.Args[1].Reset(c.Rows)
	if err := datesToTimestamps(timestampOfDate)(&Call{Args: c.Args[1:], Rows: c.Rows, Out: inner.Args[1]}); err != nil {
		return err
	}
	return extracting(types.Timestamp)(inner)
}

// timeField is what extract or date_trunc is asked for: a unit, or else one of the otherFields.
type timeField struct {
	unit types.Unit
	// name is in lower case, and written is as the call gave it.
	name, written string
}

var otherFields = strings.Fields("epoch dow isodow doy isoyear julian")

// fieldOf reads a call's first argument, and remembers it for the next row.
func fieldOf(c *Call, row int) *timeField {
	f := memoOf[timeField](c)
	if written := c.text(0, row); f.written != string(written) {
		name := strings.ToLower(string(written))
		*f = timeField{types.UnitNamed(name), name, string(written)}
	}
	return f
}

func (f *timeField) unsupported(t types.Type) *sqlerr.Error {
	return sqlerr.New(sqlerr.FeatureNotSupported, `unit "%s" not supported for type %s`, f.name, t)
}

func (f *timeField) notAUnit(t types.Type) error {
	if f.isOfZone() {
		return f.unsupported(t)
	}
	return sqlerr.New(sqlerr.InvalidParameterValue, `unit "%s" not recognized for type %s`, f.name, t)
}

// refusal is the error for a field that a type does not have.
func (f *timeField) refusal(t types.Type) error {
	if f.unit != types.NoUnit || slices.Contains(otherFields, f.name) {
		return f.unsupported(t)
	}
	return f.notAUnit(t)
}

func (f *timeField) isOfZone() bool {
	return f.name == "timezone" || f.name == "timezone_hour" || f.name == "timezone_minute"
}

func (f *timeField) ofOffset(seconds int64) int64 {
	switch f.name {
	case "timezone_hour":
		return seconds / 3600
	case "timezone_minute":
		return seconds / 60 % 60
	}
	return seconds
}

// rises reports whether the field grows with time, and so is infinite for an infinity. The others are NULL.
func (f *timeField) rises() bool {
	return f.unit >= types.Year || f.name == "epoch" || f.name == "isoyear" || f.name == "julian"
}

func floorDiv(a, b int64) int64 { return (a - (a%b+b)%b) / b }

// ordinalPeriod numbers periods of some years from 1 AD on, and from -1 back: there is no year or century 0.
func ordinalPeriod(year, length int64) int64 {
	if year > 0 {
		return (year-1)/length + 1
	}
	return year/length - 1
}

// ofDate returns the function that gives the field of a finite date, or nil if dates have no such field.
func (f *timeField) ofDate() func(date int64) int64 {
	switch f.unit {
	case types.Day:
		return func(date int64) int64 { return types.CivilOf(date).Day }
	case types.Week:
		return func(date int64) int64 { _, week := types.ISOWeek(date); return week }
	case types.Month:
		return func(date int64) int64 { return types.CivilOf(date).Month }
	case types.Quarter:
		return func(date int64) int64 { return (types.CivilOf(date).Month + 2) / 3 }
	case types.Year:
		return func(date int64) int64 { return ordinalPeriod(types.CivilOf(date).Year, 1) }
	case types.Decade:
		return func(date int64) int64 { return floorDiv(types.CivilOf(date).Year, 10) }
	case types.Century:
		return func(date int64) int64 { return ordinalPeriod(types.CivilOf(date).Year, 100) }
	case types.Millennium:
		return func(date int64) int64 { return ordinalPeriod(types.CivilOf(date).Year, 1000) }
	}
	switch f.name {
	case "dow":
		return func(date int64) int64 { return types.Weekday(date + 1) }
	case "isodow":
		return func(date int64) int64 { return types.Weekday(date) + 1 }
	case "doy":
		return func(date int64) int64 { return date - types.NewYear(types.CivilOf(date).Year) + 1 }
	case "isoyear":
		return func(date int64) int64 { year, _ := types.ISOWeek(date); return ordinalPeriod(year, 1) }
	case "epoch":
		return func(date int64) int64 { return (date - types.UnixEpoch) * types.SecondsPerDay }
	case "julian":
		return func(date int64) int64 { return date - types.JulianEpoch }
	}
	return nil
}

func (f *timeField) isOfClock() bool { return f.unit != types.NoUnit && f.unit < types.Day }

// ofClock returns a field that is finer than a day, as the digits of a numeric. Seconds include their fraction.
func (f *timeField) ofClock(micros int64) (unscaled int64, scale int) {
	switch f.unit {
	case types.Hour:
		return micros / types.MicrosPerHour, 0
	case types.Minute:
		return micros / types.MicrosPerMinute % 60, 0
	}
	return micros % types.MicrosPerMinute, 3 * int(f.unit-types.Microsecond)
}

// extracting returns the kernel of extract and date_part, which differ in their result type.
func extracting(t types.Type) Kernel {
	return func(c *Call) error {
		var z types.Zone
		if t == types.Timestamptz {
			z = c.Env.Zone()
		}
		if c.Args[0].Const && (t == types.Date || t.IsTimestamp()) && extractWhole(c, t, z) {
			return nil
		}
		c.Out.Reset(0)
		for row := range c.Rows {
			f := fieldOf(c, row)
			d, err := f.of(c, t, z, row)
			switch {
			case err != nil:
				return err
			case !d.IsFinite() && !f.rises():
				c.Out.AppendNull()
			case c.Result == types.Numeric:
				c.Out.AppendDecimal(d)
			case t == types.Interval && f.name == "epoch":
				asFloat8.add(c.Out, floatSeconds(asInterval.get(c.Args[1], row)))
			case t == types.Timetz && f.name == "epoch":
				z := asTimetz.get(c.Args[1], row)
				asFloat8.add(c.Out, float64(z.Micros)/types.MicrosPerSecond-float64(z.Offset))
			default:
				asFloat8.add(c.Out, f.float(d))
			}
		}
		return nil
	}
}

// extractWhole is the loop for a constant field that is a whole number. It gives up on anything else.
func extractWhole(c *Call, t types.Type, z types.Zone) bool {
	f, out := fieldOf(c, 0), c.Out.Words
	field, isFinite := f.ofDate(), types.IsFiniteDate
	if t.IsTimestamp() {
		ofDate := field
		switch isFinite = types.IsFiniteTimestamp; {
		case f.unit == types.Hour || f.unit == types.Minute:
			field = func(micros int64) int64 {
				_, sinceMidnight := types.SplitTimestamp(z.Local(micros))
				n, _ := f.ofClock(sinceMidnight)
				return n
			}
		case ofDate == nil || f.name == "epoch" || f.name == "julian":
			return false
		default:
			field = func(micros int64) int64 { return ofDate(dateOfTimestamp(z.Local(micros))) }
		}
	}
	for row, word := range c.Args[1].Words[:len(out)] {
		if field == nil || !isFinite(word) {
			return false
		}
		out[row] = field(word)
	}
	if c.Result == types.Float8 {
		for row, n := range out {
			c.Out.Floats()[row] = float64(n)
		}
	}
	return true
}

// of returns the field of a call's second argument. That of an infinity is the infinity.
func (f *timeField) of(c *Call, t types.Type, z types.Zone, row int) (types.Decimal, error) {
	if t == types.Interval {
		return f.ofInterval(asInterval.get(c.Args[1], row))
	}
	if t == types.Time || t == types.Timetz {
		return f.ofTime(t, c.Args[1], row)
	}
	word, ofDate := c.Args[1].Words[row], f.ofDate()
	date, sinceMidnight := word, int64(0)
	if t.IsTimestamp() {
		local := word
		if f.name != "epoch" {
			local = z.Local(word)
		}
		_, sinceMidnight = types.SplitTimestamp(local)
		date = dateOfTimestamp(local)
	}
	switch {
	case !types.IsFiniteDate(date) && (ofDate != nil || t.IsTimestamp() && (f.isOfClock() || f.isOfZone())):
		return types.DecimalInf(int(date)), nil
	case t.IsTimestamp() && f.isOfClock():
		return types.NewDecimal(f.ofClock(sinceMidnight)), nil
	case t == types.Timestamptz && f.isOfZone():
		return types.NewDecimal(f.ofOffset(z.Offset(word)), 0), nil
	case ofDate == nil:
		return types.Decimal{}, f.refusal(t)
	}
	whole := types.NewDecimal(ofDate(date), 0)
	switch {
	case t.IsTimestamp() && f.name == "epoch":
		return whole.Add(types.NewDecimal(sinceMidnight, 6))
	case t.IsTimestamp() && f.name == "julian":
		fraction, _ := types.NewDecimal(sinceMidnight, 0).Div(types.NewDecimal(types.MicrosPerDay, 0))
		return whole.Add(fraction)
	}
	return whole, nil
}

func (f *timeField) ofInterval(d types.Duration) (types.Decimal, error) {
	years, months, days := int64(d.Months/types.MonthsPerYear), int64(d.Months%types.MonthsPerYear), int64(d.Days)
	switch {
	case f.isOfClock():
		return types.NewDecimal(f.ofClock(d.Micros)), nil
	case f.unit == types.Day:
		return types.NewDecimal(days, 0), nil
	case f.unit == types.Month:
		return types.NewDecimal(months, 0), nil
	case f.unit == types.Quarter:
		return types.NewDecimal(months/3+1, 0), nil
	case f.unit >= types.Year:
		return types.NewDecimal(int64(d.Months/f.unit.Length().Months), 0), nil
	case f.name == "epoch":
		seconds := years*secondsPerYear + (months*types.DaysPerMonth+days)*types.SecondsPerDay
		return types.NewDecimal(seconds, 0).Add(types.NewDecimal(d.Micros, 6))
	}
	return types.Decimal{}, f.refusal(types.Interval)
}

const secondsPerYear = 365.25 * types.SecondsPerDay

// floatSeconds adds up an interval's parts in PostgreSQL's order, which shows in the last digit.
func floatSeconds(d types.Duration) float64 {
	years, months := int64(d.Months/types.MonthsPerYear), int64(d.Months%types.MonthsPerYear)
	return float64(d.Micros)/types.MicrosPerSecond + float64(years*secondsPerYear) +
		float64(months*types.DaysPerMonth*types.SecondsPerDay) + float64(int64(d.Days)*types.SecondsPerDay)
}

// float converts a field for date_part. PostgreSQL adds a second's fraction as a float, which shows in the last digit.
func (f *timeField) float(d types.Decimal) float64 {
	if micros, scale, ok := d.Narrow(); ok && f.isOfClock() {
		fraction, divisor := micros%types.MicrosPerSecond, float64(types.Pow10(scale))
		return float64(micros-fraction)/divisor + float64(fraction)/divisor
	}
	return d.Float64()
}
