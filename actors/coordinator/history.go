package coordinator

import (
	"bytes"
	"encoding/binary"

	"troupe/storage/kv"
)

// ReadHistory visits the stored reports on past queries, by id.
func (c *Coordinator) ReadHistory(visit func(id uint64, report []byte)) error {
	return c.store.kv.Scan([]byte{historyRecord}, func(key, report []byte) error {
		visit(binary.BigEndian.Uint64(key[1:]), bytes.Clone(report))
		return nil
	})
}

// WriteHistory stores some reports, and removes those that are nil.
func (c *Coordinator) WriteHistory(reports map[uint64][]byte) error {
	out := kv.Loader{Write: func(changes []kv.Change) error {
		var batch kv.Batch
		for _, change := range changes {
			if change.Value == nil {
				batch.Delete(change.Key)
			} else {
				batch.Set(change.Key, change.Value)
			}
		}
		return c.store.kv.Write(&batch)
	}}
	for id, report := range reports {
		if err := out.Add(kv.Change{Key: numberedKey(historyRecord, id), Value: report}); err != nil {
			return err
		}
	}
	return out.Flush()
}
