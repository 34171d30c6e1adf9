package logical

import (
	"slices"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// Op is a relational operator.
type Op uint8

// The operators, with the fields of Node that each uses.
const (
	// OpScan reads Table, known as Name: Cols[i] is its column Source[i], or a hidden one. With Partitions it reads the table's leaves.
	OpScan Op = iota
	// OpValues gives Rows as Cols. Its expressions read no column and hold no subquery.
	OpValues
	// OpClient gives the rows that the client sends as Cols.
	OpClient
	// OpVirtual reads Virtual: Cols[i] is its column Source[i].
	OpVirtual
	// OpForeign is OpScan for a foreign table, which has no row ids and may not give the same rows twice.
	OpForeign
	// OpShared reads Query.Shares[Share]: Cols[i] is its Output[Source[i]].
	OpShared
	// OpFilter keeps the rows for which all Conds are true.
	OpFilter
	// OpProject gives just its Items.
	OpProject
	// OpExpand repeats each row for the values of the set-returning calls in Items, which run in step until all have ended.
	OpExpand
	// OpJoin joins two inputs on Conds. The right one may refer to columns of the left.
	OpJoin
	// OpAggregate groups by Keys and computes Aggs.
	// With no keys it gives exactly one row.
	OpAggregate
	// OpWindow adds Aggs, which are calls of window functions, for partitions by Keys that are in Order.
	OpWindow
	// OpSort puts rows in Order.
	OpSort
	// OpLimit sorts by Order, skips Offset rows and keeps Count, for each value of Keys.
	// If it has Cols, those two columns of its input give the offset and the count instead.
	OpLimit
	// OpUnion appends its inputs: Cols[i] is column From[k][i] of input k.
	OpUnion
	// OpRecursive is an OpUnion of two inputs. It runs the second again and again, on what the round before gave,
	// until that is nothing. If it is Distinct, it drops each row that it has given before.
	OpRecursive
	// OpWorkTable reads the round before: Cols[i] is Cols[Source[i]] of the OpRecursive that has the same Loop.
	// Loop is a column with no value, so that a tree with a work table counts as referring to an outer query.
	OpWorkTable
	// OpClaim locks or removes the stored row whose id is Keys[0] and whose segment is Keys[1], if its table
	// is not replicated. With Partitions, Keys[2] is the id of the row's leaf. It does so where Test is true or absent, and passes on all rows but repeats of a removal.
	OpClaim
	// OpInsert stores Keys, which are the table's columns and then Write.Prior, where Test is true or absent.
	// Conds are the table's checks. It passes on the rows that it has stored, and adds the id of each one's leaf if it has Cols.
	OpInsert
	// OpCheck passes on its rows, and fails where an OpInsert into Table with its Keys and Conds would find one invalid.
	OpCheck
)

// Among a scan's sources, SegmentColumn stands for gp_segment_id, RowIDColumn for the row version's id and TableIDColumn for tableoid.
const (
	SegmentColumn = -1
	RowIDColumn   = -2
	TableIDColumn = -3
)

// NoLimit is the Count that keeps all rows.
const NoLimit = -1

// Bounds returns the Offset and Count for the values of OFFSET and LIMIT.
func Bounds(offset, count types.Value) (int64, int64, error) {
	if offset.Null {
		offset = types.IntValue(0)
	}
	switch {
	case offset.Word < 0:
		return 0, 0, sqlerr.New(sqlerr.InvalidRowCountInOffset, "OFFSET must not be negative")
	case count.Null:
		return offset.Word, NoLimit, nil
	case count.Word < 0:
		return 0, 0, sqlerr.New(sqlerr.InvalidRowCountInLimit, "LIMIT must not be negative")
	}
	return offset.Word, count.Word, nil
}

// JoinKind says what a join gives for each left row.
type JoinKind uint8

// The kinds of join. Semi, anti and mark joins give no column of the right input.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	FullJoin
	SemiJoin
	// AntiJoin keeps the left rows whose mark would be false.
	AntiJoin
	// MarkJoin adds the column Cols[0]: the OR of Test (true, if there is none) over the matches.
	MarkJoin
	// SingleJoin is a left join that fails if a row has two matches.
	SingleJoin
)

// GivesRight reports whether the join outputs the right input's columns.
func (k JoinKind) GivesRight() bool { return k != SemiJoin && k != AntiJoin && k != MarkJoin }

// Item defines a column.
type Item struct {
	Col  ColumnID
	Expr *Expr
}

// Agg is one aggregate call.
type Agg struct {
	Col  ColumnID
	Func function.ID
	Args []ColumnID
	// ArgTypes may be left out unless the function is polymorphic.
	ArgTypes []types.Type
	Distinct bool
	// Filter, if set, is a boolean column that picks the rows to aggregate.
	Filter ColumnID
	// Window is set in an OpWindow. Bounds has two columns for each end of its frame that is
	// ByValue: the sort key, and its value at that end.
	Window *Window
	Bounds []ColumnID
	// Order, if set, is the order in which it sees the rows of each group.
	Order []SortKey
}

// Inputs returns the columns that the call takes from each row: its arguments, and then its bounds or sort keys.
func (a Agg) Inputs() []ColumnID {
	ids := slices.Concat(a.Args, a.Bounds)
	for _, key := range a.Order {
		ids = append(ids, key.Col)
	}
	return ids
}

// Aggregate returns the definition of the call's function.
func (a Agg) Aggregate() *function.Aggregate {
	declared := function.ByID(a.Func).Aggregate
	if declared.For == nil {
		return declared
	}
	own := declared.For(a.ArgTypes)
	return &own
}

// SortKey is one column of an order.
type SortKey struct {
	Col                    ColumnID
	Descending, NullsFirst bool
}

// Node is an operator with its inputs.
type Node struct {
	Op     Op
	Inputs []*Node
	Cols   []ColumnID

	Table   *catalog.Table
	Virtual *Virtual
	Name    string
	Share   int
	Source  []int
	Rows    [][]*Expr
	From    [][]ColumnID

	Loop     ColumnID
	Distinct bool

	// Changes and SkipFor change which rows a scan gives. The latter leaves out those that others hold against such a claim.
	Changes *Changes
	SkipFor ClaimKind
	Write   *Write

	TableID    uint64
	Partitions *Partitions

	Items []Item
	Conds []*Expr
	Join  JoinKind
	Test  *Expr

	Keys          []ColumnID
	Aggs          []Agg
	Order         []SortKey
	Offset, Count int64

	derived *derived
}

// Query is a bound statement.
type Query struct {
	Root    *Node
	Columns *Columns
	// Output lists the result's columns, and Names their names. Names is nil if it gives no rows.
	Output []ColumnID
	Names  []string
	// Origins is as long as Names.
	Origins []Origin
	// Shares are computed once each, however many nodes read them. As bound, one reads only earlier ones.
	Shares []Share
	// Writes lists what the statement claims and inserts.
	Writes []*Write
}

// Origin is the column of a table or view that a result column shows unchanged, as pg_attribute numbers it, or else zero.
type Origin struct {
	Relation uint32
	Number   uint16
}

// Share is a subquery with a result that several nodes may read.
type Share struct {
	Root *Node
	// Output lists the columns that readers pick from.
	Output []ColumnID
	// Materialized forbids merging the subquery into its readers.
	Materialized bool
	// Modifies says that it runs to its end even if nothing reads it.
	Modifies bool
}

// OneRow returns a row with no columns, which a SELECT with no FROM reads.
func OneRow() *Node { return &Node{Op: OpValues, Rows: [][]*Expr{nil}} }

// Filter returns the rows of input that pass all conditions.
func Filter(input *Node, conds ...*Expr) *Node {
	if len(conds) == 0 {
		return input
	}
	return &Node{Op: OpFilter, Inputs: []*Node{input}, Conds: conds}
}

// Project returns a projection.
func Project(input *Node, items []Item) *Node {
	return &Node{Op: OpProject, Inputs: []*Node{input}, Items: items}
}

// Join returns a join.
func Join(kind JoinKind, left, right *Node, conds ...*Expr) *Node {
	return &Node{Op: OpJoin, Join: kind, Inputs: []*Node{left, right}, Conds: conds}
}

// Aggregate returns a grouping.
func Aggregate(input *Node, keys []ColumnID, aggs ...Agg) *Node {
	return &Node{Op: OpAggregate, Inputs: []*Node{input}, Keys: keys, Aggs: aggs}
}

// Extend returns input with more columns.
func (c *Columns) Extend(input *Node, items ...Item) *Node {
	if len(items) == 0 {
		return input
	}
	return Project(input, append(c.Pass(input.Output()), items...))
}

// Input returns the first input.
func (n *Node) Input() *Node { return n.Inputs[0] }

// Copy returns a shallow copy, whose fields the caller may replace before anything reads it.
func (n *Node) Copy() *Node {
	c := *n
	c.derived = nil
	return &c
}

// With returns a copy of n with other inputs.
func (n *Node) With(inputs ...*Node) *Node {
	c := n.Copy()
	c.Inputs = inputs
	return c
}

// MapInputs returns n with f applied to each input, or n itself if that changes nothing.
func (n *Node) MapInputs(f func(*Node) *Node) *Node {
	inputs := make([]*Node, len(n.Inputs))
	for i, input := range n.Inputs {
		inputs[i] = f(input)
	}
	if slices.Equal(inputs, n.Inputs) {
		return n
	}
	return n.With(inputs...)
}

// Exprs returns the node's own expressions, other than those of Rows.
func (n *Node) Exprs() []*Expr {
	exprs := slices.Clone(n.Conds)
	for _, item := range n.Items {
		exprs = append(exprs, item.Expr)
	}
	if n.Test != nil {
		exprs = append(exprs, n.Test)
	}
	return exprs
}

// MapExprs returns a copy of n with f applied to each of Exprs.
func (n *Node) MapExprs(f func(*Expr) *Expr) *Node {
	c := n.Copy()
	c.Conds, c.Items = slices.Clone(n.Conds), slices.Clone(n.Items)
	for i, cond := range n.Conds {
		c.Conds[i] = f(cond)
	}
	for i, item := range n.Items {
		c.Items[i].Expr = f(item.Expr)
	}
	if n.Test != nil {
		c.Test = f(n.Test)
	}
	return c
}

// SubstituteOuter replaces the tree's references to columns from outside it.
func (n *Node) SubstituteOuter(with map[ColumnID]*Expr) *Node {
	if !slices.ContainsFunc(n.Outer().List(), func(id ColumnID) bool { return with[id] != nil }) {
		return n
	}
	return n.MapInputs(func(input *Node) *Node { return input.SubstituteOuter(with) }).
		MapExprs(func(e *Expr) *Expr { return e.Substitute(with) })
}
