package function

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"sync"

	"troupe/sql/function/libm"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// Random is a session's sequence of random numbers. Once seeded, it is the one that PostgreSQL
// gives for that seed: xoroshiro128**, started by SplitMix64. A nil one is never seeded.
type Random struct {
	mutex  sync.Mutex
	seeded bool
	state  [2]uint64
}

// seededForms has the overloads that draw on the session's sequence, and so must run on the coordinator.
var seededForms = map[ID]*Func{}

func init() {
	float8 := types.Float8
	declare := func(name string, draw func(c *Call, row int) float64, args ...types.Type) {
		kernel := perRow(asFloat8, func(c *Call, row int) (float64, error) { return draw(c, row), nil })
		f := define(name, float8, kernel, args...).infallible().withVolatility(Volatile)
		seeded := *f
		seeded.Name, seeded.OnCoordinator = "seeded "+name, true
		seededForms[f.ID] = register(seeded)
	}
	declare("random", func(c *Call, _ int) float64 { return c.Env.Random.next() })
	for _, args := range [][]types.Type{nil, {float8}, {float8, float8}} {
		declare("random_normal", drawNormal, args...)
	}
	// PostgreSQL's setseed returns void, which prints as an empty string.
	define("setseed", types.Text, perRow(asText, func(c *Call, row int) ([]byte, error) {
		return nil, c.Env.Random.seed(c.Args[0].Floats()[row])
	}), float8).withVolatility(Volatile).OnCoordinator = true
}

// drawNormal uses the transform of Box and Muller.
func drawNormal(c *Call, row int) float64 {
	meanAndDeviation := [2]float64{0, 1}
	for i, arg := range c.Args {
		meanAndDeviation[i] = arg.Floats()[row]
	}
	radius := math.Sqrt(-2 * libm.Log(1-c.Env.Random.next()))
	return meanAndDeviation[0] + float64(meanAndDeviation[1]*(radius*libm.Sin(2*math.Pi*(1-c.Env.Random.next()))))
}

// Form returns the overload to call in place of f, which differs if f would draw on a sequence that has been seeded.
func (r *Random) Form(f *Func) *Func {
	if seeded := seededForms[f.ID]; seeded != nil && r != nil {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if r.seeded {
			return seeded
		}
	}
	return f
}

const fractionBits = 52

func (r *Random) seed(seed float64) error {
	switch {
	case !(math.Abs(seed) <= 1):
		return sqlerr.New(sqlerr.InvalidParameterValue, "setseed parameter %s is out of allowed range [-1,1]",
			types.AppendText(nil, types.Float8, types.FloatValue(seed), types.Zone{}))
	case r == nil:
		return sqlerr.Unsupported("setseed outside a session's query")
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	counter := uint64(int64((1<<fractionBits - 1) * seed))
	for i := range r.state {
		counter += 0x9e3779b97f4a7c15
		mixed := (counter ^ counter>>30) * 0xbf58476d1ce4e5b9
		mixed = (mixed ^ mixed>>27) * 0x94d049bb133111eb
		r.state[i] = mixed ^ mixed>>31
	}
	r.seeded = true
	return nil
}

// next returns a number from 0 to just below 1.
func (r *Random) next() float64 {
	if r == nil {
		return rand.Float64()
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !r.seeded {
		return rand.Float64()
	}
	first, both := r.state[0], r.state[0]^r.state[1]
	r.state = [2]uint64{bits.RotateLeft64(first, 24) ^ both ^ both<<16, bits.RotateLeft64(both, 37)}
	return float64(bits.RotateLeft64(first*5, 7)*9>>(64-fractionBits)) / (1 << fractionBits)
}
