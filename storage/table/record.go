package table

import (
	"bytes"
	"encoding/binary"
	"math"

	"troupe/dtx/snapshot"
	"troupe/sql/sqlerr"
	"troupe/storage/kv"
)

// keyKind is the first byte of a key. Big-endian 64-bit numbers follow it.
type keyKind byte

const (
	// rowIDsKey holds the first row id that is not reserved.
	rowIDsKey keyKind = 'i'
	// runningKey and a transaction id say that its records do not count yet.
	runningKey keyKind = 'u'
	// committedKey and a transaction id say that it committed, for as long as anyone may ask.
	committedKey keyKind = 'c'
	// preparedKey and a transaction id say that it is prepared.
	preparedKey keyKind = 'p'
	// fileKey, a generation and a file's number hold the stamp of the file's rows.
	fileKey keyKind = 'f'
	// rowsKey, a generation and a first row id hold a stamp, the number of columns, their ids,
	// and an encoded batch.
	rowsKey keyKind = 'r'
	// removalKey, a generation and a number hold a stamp, and the ids of the rows that it removed:
	// for each run of them, its zigzag distance from the end of the last, and its length.
	removalKey keyKind = 'd'
)

// tableKeys are the kinds that belong to a generation.
var tableKeys = []keyKind{fileKey, rowsKey, removalKey}

// recordVersion is the first byte of every value. Uvarints follow it.
const recordVersion = 1

var errDamagedRecord = sqlerr.New(sqlerr.DataCorrupted, "a record of the segment's storage is damaged")

func (k keyKind) key(numbers ...uint64) []byte {
	key := append(make([]byte, 0, 1+8*len(numbers)), byte(k))
	for _, n := range numbers {
		key = binary.BigEndian.AppendUint64(key, n)
	}
	return key
}

// parseKey is the inverse of keyKind.key.
func parseKey(key []byte, numbers ...*uint64) error {
	if len(key) != 1+8*len(numbers) {
		return errDamagedRecord
	}
	for i, n := range numbers {
		*n = binary.BigEndian.Uint64(key[1+8*i:])
	}
	return nil
}

func newValue(numbers ...uint64) []byte {
	value := []byte{recordVersion}
	for _, n := range numbers {
		value = binary.AppendUvarint(value, n)
	}
	return value
}

// stampedValue starts a value. A stamp of 0 is that of a change which every snapshot sees.
func stampedValue(stamp snapshot.Stamp) []byte {
	return newValue(uint64(stamp.XID), uint64(stamp.Command))
}

// valueReader reads the fields of a value. After a read fails, the rest give zeros.
type valueReader struct {
	rest []byte
	err  error
}

func readValue(value []byte) valueReader {
	switch {
	case len(value) == 0:
		return valueReader{err: errDamagedRecord}
	case value[0] != recordVersion:
		return valueReader{err: sqlerr.Unsupported("version %d of a storage record", value[0])}
	}
	return valueReader{rest: value[1:]}
}

func (r *valueReader) number(limit uint64) uint64 {
	value, n := binary.Uvarint(r.rest)
	if r.err == nil && (n <= 0 || value > limit) {
		r.err = errDamagedRecord
	}
	if r.err != nil {
		return 0
	}
	r.rest = r.rest[n:]
	return value
}

func (r *valueReader) stamp() snapshot.Stamp {
	return snapshot.Stamp{XID: snapshot.XID(r.number(math.MaxUint64)), Command: snapshot.Command(r.number(math.MaxUint32))}
}

// idRuns is a list of row ids, in runs.
type idRuns []idRun

type idRun struct{ first, end RowID }

func (r *idRuns) add(id RowID) {
	if n := len(*r); n > 0 && (*r)[n-1].end == id {
		(*r)[n-1].end++
	} else {
		*r = append(*r, idRun{id, id + 1})
	}
}

// maxRecordRuns keeps a record of removals far below the size of a batch.
const maxRecordRuns = 1 << 14

func (r idRuns) appendTo(value []byte) []byte {
	var last RowID
	for _, run := range r {
		value = binary.AppendUvarint(binary.AppendVarint(value, int64(run.first-last)), uint64(run.end-run.first))
		last = run.end
	}
	return value
}

func (r *valueReader) runs() (runs idRuns) {
	for last := RowID(0); len(r.rest) > 0 && r.err == nil; {
		zigzag := r.number(math.MaxUint64)
		first := last + RowID(zigzag>>1^-(zigzag&1))
		last = first + RowID(r.number(math.MaxInt64))
		runs = append(runs, idRun{first, last})
	}
	return runs
}

// eraser deletes any number of keys, in order but not atomically. After an error it deletes no more.
type eraser struct {
	records *kv.Store
	batch   kv.Batch
	err     error
}

func (e *eraser) erase(key []byte) error {
	e.batch.Delete(bytes.Clone(key))
	if e.batch.SizeBytes() < kv.MaxBatchBytes/2 {
		return nil
	}
	return e.flush()
}

func (e *eraser) flush() error {
	if e.err == nil {
		e.err = e.records.Write(&e.batch)
	}
	e.batch = kv.Batch{}
	return e.err
}
