package exec

import (
	"math"
	"slices"

	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/storage/column"
)

// cutoff is the first sort key of the last row that a top-N still wants. A row that sorts after it need not be read.
type cutoff struct {
	// key names the scan's column.
	key logical.SortKey
	// value is NULL until there is one.
	value types.Value
}

// cutoffFor returns the cutoff of a sort, and tells the scan below of it if dropping its rows changes no others.
func (q *QE) cutoffFor(sort *plan.Node) *cutoff {
	if sort.Count == logical.NoLimit || len(sort.Keys) > 0 || len(sort.Order) == 0 {
		return nil
	}
	c := &cutoff{key: sort.Order[0], value: types.Null}
	for n := sort.Input(); n.Gives(c.key.Col) && !slices.ContainsFunc(n.Exprs(), (*logical.Expr).Volatile); n = n.Input() {
		switch {
		case n.Op == plan.Scan && n.Table.Distribution.Policy != catalog.Replicated:
			if q.cutoffs == nil {
				q.cutoffs = map[*plan.Node]*cutoff{}
			}
			q.cutoffs[n] = c
			return c
		case n.Op == plan.Project && n.Items[slices.Index(n.Output, c.key.Col)].Expr.Kind == logical.KindColumn:
			c.key.Col = n.Items[slices.Index(n.Output, c.key.Col)].Expr.Col
		case n.Op != plan.Filter && (n.Op != plan.Join || n.Join == plan.FullJoin || n.Join >= plan.RightJoin):
			return c
		}
	}
	return c
}

// appliesTo reports whether rows within some bounds can be judged by their values alone.
func (c *cutoff) appliesTo(bounds column.Bounds) bool { return bounds.Nulls == 0 || !c.key.NullsFirst }

func (c *cutoff) excludes(class types.Class, bounds column.Bounds) bool {
	if c.value.Null || !bounds.Known || !c.appliesTo(bounds) {
		return false
	} else if c.key.Descending {
		return types.Compare(class, bounds.Max, c.value) < 0
	}
	return types.Compare(class, bounds.Min, c.value) > 0
}

// words returns the range of ints that are wanted.
func (c *cutoff) words() (low, high int64) {
	if c.key.Descending {
		return c.value.Word, math.MaxInt64
	}
	return math.MinInt64, c.value.Word
}

// candidates lists, in a buffer, the rows of a batch that may be wanted.
func (c *cutoff) candidates(rows vector.Selection, b *vector.Batch, o ordering) vector.Selection {
	if c == nil || c.value.Null || b.Cols[o.positions[0]].Class != types.ClassInt || b.Cols[o.positions[0]].HasNulls() {
		return append(rows[:0], vector.AllRows(b.Rows)...)
	}
	low, high := c.words()
	rows = rows[:0]
	for row, word := range b.Cols[o.positions[0]].Words[:b.Rows] {
		if word >= low && word <= high {
			rows = append(rows, int32(row))
		}
	}
	return rows
}
