package optimize

import (
	"math"

	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/types"
)

// facts is what is believed about a column.
type facts struct {
	// distinct counts the values left after filters on the column's own table. domain and
	// tableRows count values and rows before any filter, which is what a join's matches depend on.
	distinct, domain, tableRows float64
	nullFraction, width         float64
	stats                       *catalog.ColumnStats
}

const (
	// unknownDistinct is PostgreSQL's guess too.
	unknownDistinct  = 200
	unknownTextWidth = 24
)

func (p *planner) factsOf(id columnID) facts {
	if known, ok := p.facts[id]; ok {
		return known
	}
	return guessFacts(p.columns.Info(id).Type, unknownDistinct)
}

// guessFacts describes a column of a type whose rows may all differ.
func guessFacts(t types.Type, rows float64) facts {
	f := facts{distinct: rows, domain: rows, tableRows: rows, width: bytesPerWord}
	if t.Class() > types.ClassNumeric {
		f.width = unknownTextWidth
	} else if t == types.Bool {
		f.distinct, f.domain = 2, 2
	}
	return f
}

func storedFacts(t types.Type, table *catalog.Stats, at int) facts {
	stats, rows := &table.Columns[at], clampRows(table.Rows)
	f := guessFacts(t, rows)
	f.stats, f.nullFraction = stats, stats.Nulls/rows
	f.domain = max(table.DistinctIn(at), 1)
	f.distinct = f.domain
	if t.Class() > types.ClassNumeric {
		f.width = 2 + stats.Bytes/rows
	}
	return f
}

// computedFacts describes an expression, which has at most as many values as its arguments have.
func (p *planner) computedFacts(e *expr, rows float64) facts {
	if e.Kind == logical.KindColumn {
		return p.factsOf(e.Col)
	}
	f := guessFacts(e.Type, rows)
	if !e.Volatile() {
		f.distinct = min(f.distinct, p.groups(e.Columns().List(), rows))
		f.domain = f.distinct
	}
	return f
}

// groups estimates the distinct combinations of some columns among a number of rows.
func (p *planner) groups(ids []columnID, rows float64) float64 {
	// Columns of one table, which its row count stands for here, have no more combinations than it has rows.
	perTable := map[float64]float64{}
	for _, id := range ids {
		f := p.factsOf(id)
		perTable[f.tableRows] = min(max(perTable[f.tableRows], 1)*f.distinct, max(f.tableRows, f.distinct))
	}
	combinations := 1.0
	for _, n := range perTable {
		combinations = min(combinations*n, rows)
	}
	return clampRows(combinations)
}

// restrict returns how many rows pass some conditions, and notes what that does to their columns.
func (p *planner) restrict(rows float64, conds []*expr) float64 {
	passing := rows * p.selectivity(conds)
	for _, cond := range conds {
		if tested := testedColumn(cond); tested != 0 {
			f := p.factsOf(tested)
			f.distinct = clampRows(f.distinct * p.condSelectivity(cond))
			p.facts[tested] = f
		}
	}
	return passing
}

// thin notes that a random fraction of the rows of some columns is left.
func (p *planner) thin(ids []columnID, rows, fraction float64) {
	for _, id := range ids {
		f := p.factsOf(id)
		f.distinct = clampRows(min(f.distinct, f.domain*(1-math.Pow(1-fraction, rows/f.domain))))
		p.facts[id] = f
	}
}
