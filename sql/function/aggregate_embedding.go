package function

import (
	"encoding/binary"
	"math"

	"troupe/sql/types"
	"troupe/sql/vector"
)

func init() {
	for name, mean := range map[string]bool{"sum": false, "avg": true} {
		register(Func{Name: name, Args: []types.Type{types.Embedding}, Result: types.Embedding, Aggregate: &Aggregate{
			State: []types.Type{types.Int8, types.Bytea}, OfNoRows: types.Null, OrderMatters: true, New: func() Accumulator { return &embeddingTotals{mean: mean} },
		}})
	}
}

// embeddingTotals adds embeddings up in double precision. Its state is the count, and the bits of the sums.
type embeddingTotals struct {
	mean   bool
	counts []int64
	sums   [][]float64
	held   int64
}

func (a *embeddingTotals) Grow(n int) {
	a.counts, a.sums = growGroups(a.counts, n, 0), growGroups(a.sums, n, nil)
}

func (a *embeddingTotals) add(group int32, count int64, length int, value func(at int) float64) error {
	if a.counts[group] == 0 {
		a.sums[group], a.held = make([]float64, length), a.held+8*int64(length)
	} else if err := checkSameDimensions(len(a.sums[group]), length); err != nil {
		return err
	}
	a.counts[group] += count
	for at := range length {
		a.sums[group][at] += value(at)
	}
	return nil
}

func (a *embeddingTotals) Add(groups []int32, args []*vector.Vector) (err error) {
	for row := 0; row < len(groups) && err == nil; row++ {
		if !args[0].IsNull(row) {
			e := args[0].Bytes(row)
			err = a.add(groups[row], 1, types.Dimensions(e), func(at int) float64 { return float64(types.Coordinate(e, at)) })
		}
	}
	return err
}

func (a *embeddingTotals) Merge(groups []int32, state []*vector.Vector) (err error) {
	for row := 0; row < len(groups) && err == nil; row++ {
		if count, sums := state[0].Words[row], state[1].Bytes(row); count > 0 {
			err = a.add(groups[row], count, len(sums)/8, func(at int) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(sums[8*at:])) })
		}
	}
	return err
}

func (a *embeddingTotals) State(out []*vector.Vector, from, to int) {
	out[0].Reset(0)
	out[1].Reset(0)
	var bits []byte
	for group := from; group < to; group++ {
		bits = bits[:0]
		for _, sum := range a.sums[group] {
			bits = binary.LittleEndian.AppendUint64(bits, math.Float64bits(sum))
		}
		out[0].AppendWord(a.counts[group])
		out[1].AppendBytes(bits)
	}
}

func (a *embeddingTotals) Result(out *vector.Vector, from, to int) (err error) {
	out.Reset(0)
	var e []byte
	for group := from; group < to; group++ {
		sums, divisor := a.sums[group], 1.0
		if a.mean {
			divisor = float64(a.counts[group])
		}
		if a.counts[group] == 0 {
			out.AppendNull()
		} else if e, err = appendComputed(e[:0], len(sums), func(at int) float32 { return float32(sums[at] / divisor) }); err != nil {
			return err
		} else {
			out.AppendBytes(e)
		}
	}
	return nil
}

func (a *embeddingTotals) SizeBytes() int64 {
	return groupBytes(a.counts) + groupBytes(a.sums) + a.held
}
