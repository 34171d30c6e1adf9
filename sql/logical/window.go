package logical

// WindowFunc is a function that only windows have.
type WindowFunc uint8

// The window functions. An ordinary aggregate is the zero value.
const (
	RowNumber WindowFunc = iota + 1
	Rank
	DenseRank
	PercentRank
	CumeDist
	Ntile
	Lag
	Lead
	FirstValue
	LastValue
	NthValue
)

// WindowFuncNames has their names in SQL.
var WindowFuncNames = []string{"", "row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile", "lag", "lead", "first_value", "last_value", "nth_value"}

// FrameUnit is what the offsets of a frame count.
type FrameUnit uint8

// The units of ROWS, RANGE and GROUPS.
const (
	Rows FrameUnit = iota
	Range
	Groups
)

// Exclusion is the rows that a frame leaves out.
type Exclusion uint8

// The forms of EXCLUDE.
const (
	ExcludeNone Exclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)

// FrameBound is one end of a frame.
type FrameBound struct {
	Unbounded bool
	// Offset counts rows or groups from the current one, and is negative for PRECEDING.
	Offset int64
	// ByValue says that the end is a value of the sort key, which the call's Bounds give.
	ByValue bool
}

// Window is what makes an Agg a call of a window function.
type Window struct {
	Func       WindowFunc
	Unit       FrameUnit
	Start, End FrameBound
	Exclude    Exclusion
}
