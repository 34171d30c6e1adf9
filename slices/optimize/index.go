package optimize

import (
	"slices"

	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/types"
)

const (
	// maxIndexSelectivity is generous, since a scan reads a row group whole if it finds many rows there.
	maxIndexSelectivity = 0.1
	maxLookupRanges     = 1024
)

// chooseIndex gives a scan the lookup that narrows it most, if any is worth it,
// and returns the share of the rows that it will read.
func (p *planner) chooseIndex(scan *plan.Node) float64 {
	best := 1.0
	for i, index := range scan.Table.Indexes {
		lookup, used, whole := lookupFor(scan, index)
		if share := p.selectivity(used); len(used) > 0 && (share <= maxIndexSelectivity || whole && index.Unique) && (share < best || scan.Lookup == nil) {
			lookup.Index, scan.Lookup, best = i, lookup, share
		}
	}
	return best
}

// lookupFor returns the ranges of an index that a scan's conditions allow, the conditions that
// say so, and whether they fix the whole key: equalities on its first columns, and bounds on the next.
func lookupFor(scan *plan.Node, index catalog.Index) (l *plan.Lookup, used []*expr, whole bool) {
	l = &plan.Lookup{Low: [][]types.Value{nil}}
	for _, position := range index.Columns {
		cond := fixingCond(scan, position)
		if cond == nil || len(l.Low)*len(cond.Args[1:]) > maxLookupRanges {
			l.High = slices.Clone(l.Low)
			for side, ends := range [][][]types.Value{l.Low, l.High} {
				bound := condOn(scan, position, func(c *expr) bool { return c.Kind == logical.KindCompare && isBound(c.Op) && !c.Op.Accepts(2*side-1) })
				for i := 0; bound != nil && i < len(ends); i++ {
					ends[i] = append(slices.Clip(ends[i]), bound.Args[1].Value)
				}
				if bound != nil {
					used = append(used, bound)
				}
			}
			return l, used, false
		}
		var longer [][]types.Value
		for _, prefix := range l.Low {
			for _, value := range cond.Args[1:] {
				longer = append(longer, append(slices.Clip(prefix), value.Value))
			}
		}
		l.Low, used = longer, append(used, cond)
	}
	l.High = l.Low
	return l, used, true
}

// condOn returns a scan's first condition that compares a column with constants and passes a test.
func condOn(scan *plan.Node, position int, test func(*expr) bool) *expr {
	for _, cond := range scan.Conds {
		if id := testedColumn(cond); id != 0 && scan.Source[slices.Index(scan.Cols, id)] == position && test(cond) {
			return cond
		}
	}
	return nil
}

// fixingCond returns the condition that lists a column's possible values, or nil.
func fixingCond(scan *plan.Node, position int) *expr {
	return condOn(scan, position, func(cond *expr) bool { return cond.Kind == logical.KindIn || cond.Op == function.Equal })
}

// indexOn returns an index that starts with one of a scan's columns, or -1.
func indexOn(scan *plan.Node, col columnID) int {
	position := scan.Source[slices.Index(scan.Cols, col)]
	return slices.IndexFunc(scan.Table.Indexes, func(index catalog.Index) bool { return index.Columns[0] == position })
}
