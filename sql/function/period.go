package function

import (
	"bytes"
	"cmp"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has the functions of periods of time: OVERLAPS and date_bin.

func init() {
	for _, as := range []goType[int64]{asTimestamp, asInstant} {
		define("date_bin", as.Type, perRow(as, binStart), types.Interval, as.Type, as.Type)
	}
	declareOverlaps(asTimestamp, cmp.Compare, func(_ types.Zone, start int64, d types.Duration) (int64, error) {
		return shiftInstant(types.Zone{}, start, d, 1)
	})
	declareOverlaps(asInstant, cmp.Compare, func(z types.Zone, start int64, d types.Duration) (int64, error) {
		return shiftInstant(z, start, d, 1)
	})
	declareOverlaps(asTime, cmp.Compare, func(_ types.Zone, start int64, d types.Duration) (int64, error) {
		return timeOfDay(start + timeOfDay(d.Micros)), nil
	})
	declareOverlaps(asBytes(types.Timetz), bytes.Compare, nil)
}

// period has its ends in order. If only one is known, that is its start.
type period[T any] struct {
	ends  [2]T
	known int
}

// declareOverlaps lets an interval stand for the end of a period, if it is given how to add one.
func declareOverlaps[T any](as goType[T], compare func(a, b T) int, add func(types.Zone, T, types.Duration) (T, error)) {
	read := func(c *Call, z types.Zone, arg, row int) (p period[T], err error) {
		for i, v := range c.Args[arg : arg+2] {
			switch isLength := c.ArgTypes[arg+i].OID == types.IntervalOID; {
			case v.IsNull(row) || isLength && p.known == 0:
				continue
			case isLength:
				p.ends[1], err = add(z, p.ends[0], asInterval.get(v, row))
			default:
				p.ends[p.known] = as.get(v, row)
			}
			p.known++
		}
		if p.known == 2 && compare(p.ends[0], p.ends[1]) > 0 {
			p.ends[0], p.ends[1] = p.ends[1], p.ends[0]
		}
		return p, err
	}
	kernel := func(c *Call) error {
		z := c.Env.Zone()
		for row := range c.Rows {
			first, err := read(c, z, 0, row)
			second, secondErr := read(c, z, 2, row)
			if err = cmp.Or(err, secondErr); err != nil {
				return err
			}
			overlap, known := first.overlaps(second, compare)
			if c.Out.Words[row] = oneIf(overlap); !known {
				c.Out.SetNull(row)
			}
		}
		return nil
	}
	ends := []types.Type{as.Type}
	if add != nil {
		ends = append(ends, types.Interval)
	}
	for _, first := range ends {
		for _, second := range ends {
			f := define("overlaps", types.Bool, kernel, as.Type, first, as.Type, second)
			if f.Strict = false; as.Type == types.Timestamptz && (first != as.Type || second != as.Type) {
				f.Volatility = Stable
			}
		}
	}
}

func (p period[T]) overlaps(other period[T], compare func(a, b T) int) (overlap, known bool) {
	if p.known == 0 || other.known == 0 {
		return false, false
	}
	switch order := compare(p.ends[0], other.ends[0]); {
	case order > 0:
		return other.overlaps(p, compare)
	case order < 0 && p.known == 2 && compare(other.ends[0], p.ends[1]) < 0:
		return true, true
	default:
		return order == 0, p.known == 2 && other.known == 2
	}
}

func binStart(c *Call, row int) (int64, error) {
	stride, moment, origin := asInterval.get(c.Args[0], row), c.Args[1].Words[row], c.Args[2].Words[row]
	width, widthErr := types.Duration{Micros: stride.Micros}.Add(types.Duration{Micros: int64(stride.Days) * types.MicrosPerDay})
	distance, distanceErr := types.Duration{Micros: moment}.Sub(types.Duration{Micros: origin})
	const mostDays = (1<<63 - 1) / types.MicrosPerDay
	switch {
	case !types.IsFiniteTimestamp(moment):
		return moment, nil
	case !types.IsFiniteTimestamp(origin):
		return 0, datetimeOverflow("origin out of range")
	case stride.Months != 0:
		return 0, sqlerr.New(sqlerr.FeatureNotSupported, "timestamps cannot be binned into intervals containing months or years")
	case widthErr != nil || absolute(int64(stride.Days)) > mostDays:
		return 0, types.ErrIntervalRange
	case width.Micros <= 0:
		return 0, datetimeOverflow("stride must be greater than zero")
	case distanceErr != nil:
		return 0, distanceErr
	}
	into := distance.Micros % width.Micros
	if into < 0 {
		into += width.Micros
	}
	return shiftInstant(types.Zone{}, moment, types.Duration{Micros: into}, -1)
}
