package coordinator

import (
	"slices"

	"github.com/fxamacker/cbor/v2"
	"github.com/klauspost/compress/zstd"

	"troupe/actors/message"
	"troupe/dtx/lock"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/storage/kv"
)

// A change to a table with many partitions is more records than one atomic write holds. They are then committed as the value
// of a single record, a journal, and put in their places while the transaction still has its locks, or else at the next start.

// maxRecordBytes keeps a record well within one message to the standby.
const maxRecordBytes = 16 << 20

// recordsOf returns the records for some changes. Only an object's last change counts.
func recordsOf(changes []catalog.Change) (records []kv.Change, err error) {
	seen := map[catalog.Key]bool{}
	for _, change := range slices.Backward(changes) {
		if seen[change.Key] {
			continue
		}
		seen[change.Key] = true
		record := kv.Change{Key: objectKey(change.Key), Deletes: change.Object == nil}
		if !record.Deletes {
			if record.Value, err = cbor.Marshal(change.Object); err != nil {
				return nil, err
			}
		}
		records = append(records, record)
	}
	return records, nil
}

func addRecords(batch *kv.Batch, records []kv.Change) {
	for _, record := range records {
		if record.Deletes {
			batch.Delete(record.Key)
		} else {
			batch.Set(record.Key, record.Value)
		}
	}
}

// writeChanges writes a batch, and with it some changes of the catalog. If it fails once those have taken effect, so does the store.
func (s *Store) writeChanges(batch kv.Batch, changes []catalog.Change, by lock.Owner) error {
	records, err := recordsOf(changes)
	if err != nil {
		return err
	}
	whole := batch
	if addRecords(&whole, records); whole.SizeBytes() <= kv.MaxBatchBytes {
		return s.kv.Write(&whole)
	}
	encoded, err := cbor.Marshal(records)
	if err != nil {
		return err
	}
	// Partitions are much alike, so they take little room once compressed.
	key, journal := numberedKey(journalRecord, by), zstd.EncodeTo(nil, encoded)
	if len(journal) > maxRecordBytes {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "the transaction changes too much of the catalog")
	}
	batch.Set(key, journal)
	if err := s.kv.Write(&batch); err != nil {
		return err
	}
	return s.replay(key, records)
}

// loader returns a writer of any number of records, which are not written atomically.
func loader(db *kv.Store) *kv.Loader {
	return &kv.Loader{Write: func(records []kv.Change) error {
		var batch kv.Batch
		addRecords(&batch, records)
		return db.Write(&batch)
	}}
}

func (s *Store) replay(journal []byte, records []kv.Change) error {
	out := loader(s.kv)
	for _, record := range append(records, kv.Change{Key: journal, Deletes: true}) {
		_ = out.Add(record) // Flush returns the error.
	}
	return out.Flush()
}

// replayJournals completes the commits that a crash has interrupted.
func (s *Store) replayJournals() error {
	journals := map[string][]kv.Change{}
	err := s.kv.Scan([]byte{journalRecord}, func(key, journal []byte) error {
		var records []kv.Change
		encoded, err := zstd.DecodeTo(nil, journal)
		if err == nil {
			err = message.Unmarshal(encoded, &records)
		}
		journals[string(key)] = records
		return err
	})
	for key, records := range journals {
		if err == nil {
			err = s.replay([]byte(key), records)
		}
	}
	return err
}
