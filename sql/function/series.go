package function

import (
	"cmp"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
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

func intSeries(_ *Env, args []types.Value, batchRows int, emit func(*vector.Vector) error) error {
	next, stop, step := args[0].Word, args[1].Word, int64(1)
	if len(args) > 2 {
		step = args[2].Word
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
	out := vector.New(types.ClassInt)
	for ; ; stepsLeft -= uint64(batchRows) {
		out.Reset(int(min(stepsLeft, uint64(batchRows-1))) + 1)
		for i := range out.Words {
			out.Words[i] = next
			next += step
		}
		if err := emit(out); err != nil || stepsLeft < uint64(batchRows) {
			return err
		}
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

func (s stepping[T]) generate(batchRows int, emit func(*vector.Vector) error) (err error) {
	if s.direction == 0 {
		return errZeroStep
	}
	out := vector.New(s.as.Class())
	for value := s.start; err == nil && s.compare(value, s.stop) != s.direction; value, err = s.advance(value) {
		if out.Len() == batchRows {
			if err := emit(out); err != nil {
				return err
			}
			out.Reset(0)
		}
		s.as.add(out, value)
	}
	if err != nil || out.Len() == 0 {
		return err
	}
	return emit(out)
}

func numericSeries(_ *Env, args []types.Value, batchRows int, emit func(*vector.Vector) error) error {
	step := types.NewDecimal(1, 0)
	for i, arg := range args {
		switch d, name := arg.Decimal(), [...]string{"start value", "stop value", "step size"}[i]; {
		case d.IsNaN():
			return sqlerr.New(sqlerr.InvalidParameterValue, "%s cannot be NaN", name)
		case !d.IsFinite():
			return sqlerr.New(sqlerr.InvalidParameterValue, "%s cannot be infinity", name)
		case i == 2:
			step = d
		}
	}
	return stepping[types.Decimal]{asNumeric, args[0].Decimal(), args[1].Decimal(), step.Sign(), types.Decimal.Cmp, step.Add}.
		generate(batchRows, emit)
}

func timestampSeries(_ *Env, args []types.Value, batchRows int, emit func(*vector.Vector) error) error {
	return timeSteps(types.Zone{}, args).generate(batchRows, emit)
}

func instantSeries(env *Env, args []types.Value, batchRows int, emit func(*vector.Vector) error) (err error) {
	z := env.Zone()
	if len(args) > 3 {
		if z, err = types.FindZone(args[3].Bytes); err != nil {
			return err
		}
	}
	return timeSteps(z, args).generate(batchRows, emit)
}

func timeSteps(z types.Zone, args []types.Value) stepping[int64] {
	step := args[2].Duration()
	advance := func(micros int64) (int64, error) { return shiftInstant(z, micros, step, 1) }
	return stepping[int64]{asTimestamp, args[0].Word, args[1].Word, step.Cmp(types.Duration{}), cmp.Compare[int64], advance}
}
