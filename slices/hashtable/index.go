package hashtable

import (
	"slices"

	"troupe/sql/types"
	"troupe/sql/vector"
)

// Index finds the rows that have a key. The rows of one key lie together, so a key with
// many rows costs no more to find than a unique one.
type Index struct {
	// Keys that fit a word are found through words, and any others through others.
	words   *wordIndex
	packing *packing
	others  *Keys

	keys *vector.Batch
	// rows[starts[id]:starts[id+1]] have key number id. If every key is unique, starts is nil
	// and rows[id] is the key's row; rows is nil too if that is always id.
	starts, rows []int32
}

// NewIndex indexes rows by all their columns, which must not change while it is used. Between batches it calls check, which may end the work.
func NewIndex(key []types.Type, keys *vector.Batch, check func(sizeBytes int64) error) (*Index, error) {
	x, ids := &Index{keys: keys}, vector.Make[int32](keys.Rows)
	defer vector.Free(ids)
	count, err := x.number(key, func(step func(ids []int32, keys *vector.Batch)) error {
		for from := 0; from < keys.Rows; from += vector.BatchRows {
			to := min(from+vector.BatchRows, keys.Rows)
			step(ids[from:to], keys.View(from, to))
			if err := check(x.sizeBytes() + 12*int64(keys.Rows)); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		x.arrange(ids, count)
	}
	return x, err
}

// number gives each row's key a number, in one or two passes, and returns how many keys there are.
func (x *Index) number(key []types.Type, pass func(step func(ids []int32, keys *vector.Batch)) error) (int, error) {
	rows := x.keys.Rows
	low, high, fits := x.wordRange(key)
	if !fits {
		x.others = &Keys{Rows: vector.NewBatch(key).Private(), tagged: taggedIndex{expected: rows}}
		if len(key) > 0 {
			x.others.tagged.makeRoom(rows)
		}
		err := pass(func(ids []int32, keys *vector.Batch) { x.others.Insert(ids, keys) })
		return x.others.Len(), err
	}
	w := newWordIndex(rows)
	x.words = w
	if span := uint64(high - low); low <= high && span >= uint64(freePlaces+maxJoinSparseness*rows) && suitsRanks(span, rows) {
		w.ranks = rankIndex{base: low, blocks: vector.Make[rankBlock](int(span/32 + 1))}
		nulls := false
		if err := pass(func(_ []int32, keys *vector.Batch) {
			v := x.packing.wordsOf(keys)
			w.ranks.add(v)
			nulls = nulls || slices.Contains(v.Nulls, true)
		}); err != nil {
			return 0, err
		}
		if w.count = w.ranks.finish(); nulls {
			w.null, w.count = w.count, w.count+1
		}
		return int(w.count), pass(x.Find)
	}
	w.makeRoom(low, high, rows)
	var fresh vector.Selection
	err := pass(func(ids []int32, keys *vector.Batch) { fresh = w.add(ids, x.packing.wordsOf(keys), fresh[:0]) })
	return int(w.count), err
}

// maxJoinSparseness is the places per key beyond which ranks beat an array.
const maxJoinSparseness = 4

// wordRange bounds the keys as words, if they can be that.
func (x *Index) wordRange(key []types.Type) (low, high int64, fits bool) {
	if !areInts(key) {
		return 0, 0, false
	}
	if x.packing = newPacking(key); x.packing == nil {
		low, high = x.keys.Cols[0].WordRange()
		return low, high, true
	}
	_, fits = x.packing.cover(x.keys, false)
	return 0, x.packing.limit() - 1, fits
}

// arrange lists the rows of each key.
func (x *Index) arrange(ids []int32, count int) {
	if count == len(ids) {
		if !slices.IsSorted(ids) {
			x.rows = vector.Make[int32](len(ids))
			for row, id := range ids {
				x.rows[id] = int32(row)
			}
		}
		return
	}
	starts, rows := vector.Make[int32](count+2), vector.Make[int32](len(ids))
	for _, id := range ids {
		starts[id+2]++
	}
	for id := 2; id < len(starts); id++ {
		starts[id] += starts[id-1]
	}
	for row, id := range ids {
		rows[starts[id+1]] = int32(row)
		starts[id+1]++
	}
	x.starts, x.rows = starts[:count+1], rows
}

func (x *Index) sizeBytes() int64 {
	if x.words != nil {
		return x.words.sizeBytes()
	}
	return x.others.SizeBytes()
}

// Free gives up the memory of an index that nobody will search again, through any share.
func (x *Index) Free() {
	if x.words != nil {
		x.words.free()
	} else {
		x.others.Free()
	}
	vector.Free(x.starts)
	vector.Free(x.rows)
	*x = Index{}
}

// Share returns the index with buffers of its own, so that another task can search it at the same time.
func (x *Index) Share() *Index {
	share := &Index{keys: x.keys, starts: x.starts, rows: x.rows}
	if w := x.words; w == nil {
		share.others = &Keys{Rows: x.others.Rows, tagged: taggedIndex{slots: x.others.tagged.slots, shift: x.others.tagged.shift}}
	} else {
		share.words = &wordIndex{null: w.null, base: w.base, direct: w.direct, ranks: w.ranks, slots: w.slots, shift: w.shift}
	}
	if x.packing != nil {
		share.packing = &packing{digits: x.packing.digits}
	}
	return share
}

// Find sets ids to the number of each row's key, or to Absent.
func (x *Index) Find(ids []int32, keys *vector.Batch) {
	if x.words != nil {
		x.words.find(ids, x.packing.wordsOf(keys))
	} else {
		x.others.Find(ids, keys)
	}
}

// Len returns how many keys there are.
func (x *Index) Len() int {
	if x.Unique() {
		return x.keys.Rows
	}
	return len(x.starts) - 1
}

// Values returns one column of the keys, with a row for each.
func (x *Index) Values(column int) *vector.Vector {
	if x.Unique() {
		return x.keys.Cols[column]
	}
	values, firsts := new(vector.Vector), vector.Make[int32](x.Len())
	defer vector.Free(firsts)
	for id := range firsts {
		firsts[id] = x.rows[x.starts[id]]
	}
	values.Gather(x.keys.Cols[column], firsts)
	return values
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
