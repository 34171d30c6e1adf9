package function

import (
	"cmp"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

var errZeroStep = sqlerr.New(sqlerr.InvalidParameterValue, "step size cannot equal zero")

func init() {
	declare := func(rows Generator, args ...types.Type) *Func {
		return register(Func{Name: "generate_series", Args: args, Result: args[0], Strict: true, Rows: rows})
	}
	for t, rows := range map[types.Type]Generator{types.Int4: intSeries, types.Int8: intSeries, types.Numeric: numericSeries} {
		declare(rows, t, t)
		declare(rows, t, t, t)
	}
	declare(timestampSeries, types.Timestamp, types.Timestamp, types.Interval)
	declare(instantSeries, types.Timestamptz, types.Timestamptz, types.Interval).withVolatility(Stable)
	declare(instantSeries, types.Timestamptz, types.Timestamptz, types.Interval, types.Text)
}

func intSeries(s *Series) error {
	next, stop, step := s.Args[0].Word, s.Args[1].Word, int64(1)
	if len(s.Args) > 2 {
		step = s.Args[2].Word
	}
	// Counting the steps in advance, unsigned, means that the end of int64 needs no care.
	var stepsLeft uint64
	switch {
	case step == 0:
		return errZeroStep
	case step > 0 && next <= stop:
		stepsLeft = uint64(stop-next) / uint64(step)
	case step < 0 && next >= stop:
		stepsLeft = uint64(next-stop) / uint64(-step)
	default:
		return nil
	}
	for {
		count := min(stepsLeft, uint64(s.BatchRows-s.Out.Len()-1)) + 1
		for range count {
			s.Out.Words = append(s.Out.Words, next)
			next += step
		}
		if err := s.Added(); err != nil || count > stepsLeft {
			return err
		}
		stepsLeft -= count
	}
}

// stepping is a series whose values each follow from the one before.
type stepping[T any] struct {
	as          goType[T]
	start, stop T
	// direction is the sign of the step.
	direction int
	compare   func(a, b T) int
	advance   func(T) (T, error)
}

func (s stepping[T]) generate(series *Series) (err error) {
	if s.direction == 0 {
		return errZeroStep
	}
	for value := s.start; err == nil && s.compare(value, s.stop) != s.direction; value, err = s.advance(value) {
		s.as.add(series.Out, value)
		if err := series.Added(); err != nil {
			return err
		}
	}
	return err
}

func numericSeries(s *Series) error {
	step := types.NewDecimal(1, 0)
	for i, arg := range s.Args {
		switch d, name := arg.Decimal(), [...]string{"start value", "stop value", "step size"}[i]; {
		case d.IsNaN():
			return sqlerr.New(sqlerr.InvalidParameterValue, "%s cannot be NaN", name)
		case !d.IsFinite():
			return sqlerr.New(sqlerr.InvalidParameterValue, "%s cannot be infinity", name)
		case i == 2:
			step = d
		}
	}
	return stepping[types.Decimal]{asNumeric, s.Args[0].Decimal(), s.Args[1].Decimal(), step.Sign(), types.Decimal.Cmp, step.Add}.
		generate(s)
}

func timestampSeries(s *Series) error {
	return timeSteps(types.Zone{}, s.Args).generate(s)
}

func instantSeries(s *Series) (err error) {
	z := s.Env.Zone()
	if len(s.Args) > 3 {
		if z, err = types.FindZone(s.Args[3].Bytes); err != nil {
			return err
		}
	}
	return timeSteps(z, s.Args).generate(s)
}

func timeSteps(z types.Zone, args []types.Value) stepping[int64] {
	step := args[2].Duration()
	advance := func(micros int64) (int64, error) { return shiftInstant(z, micros, step, 1) }
	return stepping[int64]{asTimestamp, args[0].Word, args[1].Word, step.Cmp(types.Duration{}), cmp.Compare[int64], advance}
}
