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
	// committedKey and a transaction id say that it committed.
	committedKey keyKind = 'c'
	// preparedKey and a transaction id say that it is prepared.
	preparedKey keyKind = 'p'
	// fileKey, a generation and a file's number hold the stamp of the file's rows.
	fileKey keyKind = 'f'
	// rowsKey, a generation and a first row id hold a stamp, the number of columns, their ids,
	// and an encoded batch.
	rowsKey keyKind = 'r'
)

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

// eraser deletes any number of keys, in order but not atomically.
type eraser struct {
	records *kv.Store
	batch   kv.Batch
}

func (e *eraser) erase(key []byte) error {
	e.batch.Delete(bytes.Clone(key))
	if e.batch.SizeBytes() < kv.MaxBatchBytes/2 {
		return nil
	}
	return e.flush()
}

func (e *eraser) flush() error {
	err := e.records.Write(&e.batch)
	e.batch = kv.Batch{}
	return err
}
