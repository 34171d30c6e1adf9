package function

import (
	"troupe/sql/types"
	"troupe/sql/vector"
)

type intervalTotal struct {
	sum   types.Duration
	count int64
}

// intervalSums is sum and avg of intervals. Its state is the sum and the count.
type intervalSums struct {
	mean   bool
	totals []intervalTotal
}

func (a *intervalSums) Grow(n int) { a.totals = growGroups(a.totals, n, intervalTotal{}) }

func (a *intervalSums) Add(groups []int32, args []*vector.Vector) error {
	return a.add(groups, args[0], func(int) int64 { return 1 })
}

func (a *intervalSums) Merge(groups []int32, state []*vector.Vector) error {
	return a.add(groups, state[0], func(i int) int64 { return state[1].Words[i] })
}

func (a *intervalSums) add(groups []int32, v *vector.Vector, count func(row int) int64) (err error) {
	for i, g := range groups {
		if v.IsNull(i) {
			continue
		}
		t := &a.totals[g]
		if t.sum, err = t.sum.Add(types.DecodeDuration(v.Bytes(i))); err != nil {
			return err
		}
		t.count += count(i)
	}
	return nil
}

func (a *intervalSums) State(out []*vector.Vector, from, to int) {
	out[0].Reset(0)
	out[1].Reset(0)
	for _, t := range a.totals[from:to] {
		out[0].AppendValue(types.DurationValue(t.sum))
		out[1].AppendWord(t.count)
	}
}

func (a *intervalSums) Result(out *vector.Vector, from, to int) (err error) {
	out.Reset(0)
	for _, t := range a.totals[from:to] {
		if t.count == 0 {
			out.AppendNull()
			continue
		}
		if a.mean {
			if t.sum, err = t.sum.Div(float64(t.count)); err != nil {
				return err
			}
		}
		out.AppendValue(types.DurationValue(t.sum))
	}
	return nil
}

func (a *intervalSums) SizeBytes() int64 { return groupBytes(a.totals) }
