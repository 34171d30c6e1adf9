package coordinator

import (
	"fmt"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/klauspost/compress/zstd"

	"troupe/sql/catalog"
	"troupe/storage/kv"
)

func TestAnInterruptedJournalIsReplayed(t *testing.T) {
	dir := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(CreateStore(dir, ""))
	store, err := OpenStore(dir, nil, nil)
	must(err)
	defer store.Close()
	changes := []catalog.Change{{Key: catalog.Key{Database: FirstDatabase, Schema: DefaultSchema}}}
	for i := range 100 {
		key := catalog.Key{Database: FirstDatabase, Schema: fmt.Sprint(i)}
		changes = append(changes, catalog.Change{Key: key, Object: &catalog.Object{Key: key}})
	}
	records, err := recordsOf(changes)
	must(err)
	encoded, err := cbor.Marshal(records)
	must(err)
	// The crash came when half of the records were in place.
	var batch kv.Batch
	batch.Set(numberedKey(journalRecord, uint64(7)), zstd.EncodeTo(nil, encoded))
	addRecords(&batch, records[:50])
	must(store.kv.Write(&batch))
	must(store.replayJournals())
	schemas := 0
	must(scanRecords(store.kv, objectRecord, func(_ []byte, o *catalog.Object) {
		if o.Key.Database == FirstDatabase && o.Key.Schema != "" {
			schemas++
		}
	}))
	if _, left, _ := store.kv.Get(numberedKey(journalRecord, uint64(7))); schemas != 100 || left {
		t.Errorf("got %d schemas, want 100; the journal is left: %v", schemas, left)
	}
}
