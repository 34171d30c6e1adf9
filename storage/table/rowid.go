package table

import (
	"math"
	"sync"

	"troupe/storage/kv"
)

// RowID identifies a row version within its segment. It never changes and is never reused.
type RowID uint64

// rowIDsPerReservation makes reservations rare, and leaves room for 2^28 restarts.
const rowIDsPerReservation = 1 << 36

// rowIDs hands out ids from a range reserved on disk. Files are numbered from it too.
type rowIDs struct {
	records *kv.Store

	mu          sync.Mutex
	next, limit uint64
}

// load skips all that earlier runs reserved, and reports whether there was such a run.
func (r *rowIDs) load() (found bool, err error) {
	value, found, err := r.records.Get(rowIDsKey.key())
	if !found {
		return false, err
	}
	in := readValue(value)
	r.limit = in.number(math.MaxUint64)
	r.next = r.limit
	return true, in.err
}

// take returns the first of n consecutive ids.
func (r *rowIDs) take(n int) (uint64, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.next+uint64(n) >= r.limit {
		var batch kv.Batch
		batch.Set(rowIDsKey.key(), newValue(r.limit+rowIDsPerReservation))
		if err := r.records.Write(&batch); err != nil {
			return 0, err
		}
		r.limit += rowIDsPerReservation
	}
	r.next += uint64(n)
	return r.next - uint64(n), nil
}
