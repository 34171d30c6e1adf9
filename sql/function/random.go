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
	declare := func(f Func, draw func(c *Call, row int) float64) {
		f.Result, f.Strict, f.NeverFails, f.Volatility = float8, true, true, Volatile
		f.Kernel = perRow(asFloat8, func(c *Call, row int) (float64, error) { return draw(c, row), nil })
		id := register(f).ID
		f.Name, f.Syntax, f.OnCoordinator = "seeded_"+f.Name, Construct, true
		seededForms[id] = register(f)
	}
	declare(Func{Name: "random"}, func(c *Call, _ int) float64 { return c.Env.Random.next() })
	declare(Func{Name: "random_normal", Args: []types.Type{float8, float8}, Names: []string{"mean", "stddev"},
		Defaults: []types.Value{types.FloatValue(0), types.FloatValue(1)}}, drawNormal)
	// PostgreSQL's setseed returns void, which prints as an empty string.
	define("setseed", types.Text, perRow(asText, func(c *Call, row int) ([]byte, error) {
		return nil, c.Env.Random.seed(c.Args[0].Floats()[row])
	}), float8).withVolatility(Volatile).OnCoordinator = true
}

// drawNormal uses the transform of Box and Muller.
func drawNormal(c *Call, row int) float64 {
	mean, deviation := c.Args[0].Floats()[row], c.Args[1].Floats()[row]
	radius := math.Sqrt(-2 * libm.Log(1-c.Env.Random.next()))
	return mean + float64(deviation*(radius*libm.Sin(2*math.Pi*(1-c.Env.Random.next()))))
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
