package logical

import (
	"context"

	"troupe/sql/types"
)

// Virtual is a table whose rows the coordinator makes while it is read.
type Virtual struct {
	// Rows is about how many it has, and Distinct, by position, how many values the columns with few have.
	Rows     float64
	Distinct map[int]float64
	// Read hands emit some columns of each row, in a slice that it may reuse. Fixed has, by position, the
	// values that conditions and joins allow a column; it is only a hint, so rows that have others may be given too.
	Read func(ctx context.Context, columns []int, fixed map[int][]types.Value, emit func([]types.Value) error) error
}

// VirtualRow returns a table of one row, which is made when it is read.
func VirtualRow(row func() []types.Value) *Virtual {
	return &Virtual{Rows: 1, Read: func(_ context.Context, columns []int, _ map[int][]types.Value, emit func([]types.Value) error) error {
		all, picked := row(), make([]types.Value, len(columns))
		for i, at := range columns {
			picked[i] = all[at]
		}
		return emit(picked)
	}}
}
