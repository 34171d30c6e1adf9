package hashtable

import (
	"slices"

	"troupe/sql/types"
	"troupe/sql/vector"
)

// Index finds the rows that have a key. The rows of one key lie together, so a key with
// many rows costs no more to find than a unique one.
type Index struct {
	*Keys
	// rows[starts[id]:starts[id+1]] have key number id. If every key is unique, starts is nil
	// and rows[id] is the key's row; rows is nil too if that is always id.
	starts, rows []int32
}

// NewIndex indexes rows by all their columns. Between batches it calls check, which may end the work.
func NewIndex(key []types.Type, keys *vector.Batch, check func(sizeBytes int64) error) (*Index, error) {
	x := &Index{Keys: NewKeys(key, keys.Rows)}
	if len(key) == 1 {
		x.ExpectWords(keys.Cols[0])
	}
	if x.words == nil && len(key) > 0 {
		x.tagged.makeRoom(keys.Rows)
	}
	ids := vector.Make[int32](keys.Rows)
	for from := 0; from < keys.Rows; from += vector.BatchRows {
		to := min(from+vector.BatchRows, keys.Rows)
		x.Insert(ids[from:to], keys.View(from, to))
		if err := check(x.SizeBytes() + 12*int64(keys.Rows)); err != nil {
			return nil, err
		}
	}
	if x.Len() == keys.Rows {
		if !slices.IsSorted(ids) {
			x.rows = vector.Make[int32](len(ids))
			for row, id := range ids {
				x.rows[id] = int32(row)
			}
		}
		return x, nil
	}
	x.starts, x.rows = vector.Make[int32](x.Len()+2), vector.Make[int32](keys.Rows)
	for _, id := range ids {
		x.starts[id+2]++
	}
	for id := 2; id < len(x.starts); id++ {
		x.starts[id] += x.starts[id-1]
	}
	for row, id := range ids {
		x.rows[x.starts[id+1]] = int32(row)
		x.starts[id+1]++
	}
	return x, nil
}

// Share returns the index with buffers of its own, so that another task can search it at the same time.
func (x *Index) Share() *Index {
	keys := &Keys{Rows: x.Rows, tagged: taggedIndex{slots: x.tagged.slots, shift: x.tagged.shift}}
	if w := x.words; w != nil {
		keys.words = &wordIndex{null: w.null, base: w.base, direct: w.direct, slots: w.slots, shift: w.shift}
	}
	return &Index{Keys: keys, starts: x.starts, rows: x.rows}
}

// Unique reports whether each key has one row.
func (x *Index) Unique() bool { return x.starts == nil }

// RowOf returns the row of a key, in an index that is unique.
func (x *Index) RowOf(id int32) int32 {
	if x.rows == nil {
		return id
	}
	return x.rows[id]
}

// RowsOf returns the rows of a key, in an index that is not unique.
func (x *Index) RowsOf(id int32) vector.Selection { return x.rows[x.starts[id]:x.starts[id+1]] }
