// Package differential makes random schemas and statements, whose answers its test compares with PostgreSQL's.
//
// Whatever it makes has one right answer: a LIMIT sorts by every column, floats are multiples of a quarter
// so that their sums are exact in any order, and whatever could raise an error is guarded.
//
// The grammar is lists of productions, one list to a file. A new feature adds a production to one of them.
package differential

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Generator makes the same statements for the same seed.
type Generator struct {
	random *rand.Rand
	tables []table
	// names counts the aliases of the present statement, and bigReads the big tables that it may still read.
	names, bigReads int
	// params is not empty while a statement is being written for PREPARE.
	params []parameter
}

// New returns a generator.
func New(seed uint64) *Generator { return &Generator{random: rand.New(rand.NewPCG(seed, 0))} }

// production is one way to write something, with its share of the choices.
type production[F any] struct {
	weight int
	write  F
}

func choose[F any](g *Generator, productions []production[F]) F {
	total := 0
	for _, p := range productions {
		total += p.weight
	}
	at := 0
	for n := g.random.IntN(total); n >= productions[at].weight; at++ {
		n -= productions[at].weight
	}
	return productions[at].write
}

func pick[T any](g *Generator, items []T) T { return items[g.random.IntN(len(items))] }

func (g *Generator) oneOf(texts ...string) string { return pick(g, texts) }

func (g *Generator) chance(percent int) bool { return g.random.IntN(100) < percent }

// between includes both ends.
func (g *Generator) between(low, high int) int { return low + g.random.IntN(high-low+1) }

func (g *Generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

// list writes n items with commas between them.
func list(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ", ")
}
