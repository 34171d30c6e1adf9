package function

import "troupe/sql/types"

func init() {
	define("date_trunc", types.Timestamp, perRow(asTimestamp, func(c *Call, row int) (int64, error) {
		return truncateInstant(c, types.Zone{}, row)
	}), types.Text, types.Timestamp)
	define("date_trunc", types.Interval, perRow(asInterval, truncateInterval), types.Text, types.Interval)
}

func truncateInstant(c *Call, z types.Zone, row int) (int64, error) {
	z = z.Place()
	f, micros := fieldOf(c, row), c.Args[1].Words[row]
	date, sinceMidnight := types.SplitTimestamp(z.Local(micros))
	switch {
	case !types.IsFiniteTimestamp(micros):
		return micros, nil
	case f.unit == types.NoUnit:
		return 0, f.notAUnit(c.Result)
	case f.isOfClock():
		return instantOf(types.Zone{}, micros-sinceMidnight%f.unit.Length().Micros)
	}
	if truncated, ok := z.InstantOn(periodStart(date, f.unit), 0); ok {
		return truncated, nil
	}
	return 0, types.ErrTimestampRange
}

// periodStart returns the first day of the day, week or longer unit that holds a date.
func periodStart(date int64, unit types.Unit) int64 {
	switch unit {
	case types.Day:
		return date
	case types.Week:
		return date - types.Weekday(date)
	}
	civil, length := types.CivilOf(date), int64(unit.Length().Months)
	// Decades start with a year that ends in 0; centuries and millennia with one that ends in 1.
	var firstYear int64
	if unit > types.Decade {
		firstYear = 1
	}
	months := (civil.Year-firstYear)*types.MonthsPerYear + civil.Month - 1
	return types.Civil{Year: firstYear, Month: 1, Day: 1}.AddMonths(floorDiv(months, length) * length).Days()
}

func truncateInterval(c *Call, row int) (types.Duration, error) {
	f, d := fieldOf(c, row), asInterval.get(c.Args[1], row)
	switch length := f.unit.Length(); {
	case f.unit == types.NoUnit:
		return d, f.notAUnit(types.Interval)
	case f.unit == types.Week:
		return d, f.unsupported(types.Interval).WithDetail("Months usually have fractional weeks.")
	case f.unit == types.Day:
		d.Micros = 0
	case f.isOfClock():
		d.Micros -= d.Micros % length.Micros
	default:
		d = types.Duration{Months: d.Months - d.Months%length.Months}
	}
	return d, nil
}
