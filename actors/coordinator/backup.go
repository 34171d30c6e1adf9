package coordinator

import (
	"bytes"
	"context"
	"math/rand/v2"

	"github.com/fxamacker/cbor/v2"

	"troupe/actors/link"
	"troupe/actors/message"
	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/storage/kv"
)

// Archive takes a backup as it is made: for the coordinator and then for each segment, its records and its files.
type Archive interface {
	// Records is called at least once for each.
	Records(segment int, records []kv.Change) error
	// Wants is told of every file, and reports whether it needs the bytes. Data then gives them, in order.
	Wants(segment int, file string) (bool, error)
	Data(segment int, file string, data []byte) error
}

// Backup gives an archive the cluster as one snapshot sees it. It takes no lock, so nobody waits for it.
func (c *Coordinator) Backup(ctx context.Context, to Archive) error {
	t := c.Begin()
	defer t.Rollback()
	if err := t.Pin(false); err != nil {
		return err
	}
	var objects []*catalog.Object
	begin := message.Export{ID: rand.Uint64(), Snapshot: t.pinned}
	for _, object := range t.pinnedCatalog.Inside(catalog.Key{}) {
		if object.Key.Temporary() {
			continue
		}
		if objects = append(objects, object); object.Table != nil {
			begin.Generations = append(begin.Generations, object.Table.Generation)
		}
	}
	if err := c.exportRecords(objects, to); err != nil {
		return err
	}
	for _, segment := range c.Link.All() {
		if err := c.Link.Await(ctx, []int{segment}); err != nil {
			return err
		}
		if err := c.exportSegment(ctx, segment, begin, to); err != nil {
			return link.Retryable(err)
		}
	}
	return nil
}

// exportRecords gives the snapshot's catalog. The rest is as it is now, which puts every counter ahead of the snapshot's.
func (c *Coordinator) exportRecords(objects []*catalog.Object, to Archive) error {
	out := kv.Loader{Write: func(records []kv.Change) error { return to.Records(plan.Coordinator, records) }}
	for _, kind := range []byte{clusterRecord, sequenceRecord, statsRecord, counterRecord, settingRecord} {
		err := c.store.kv.Scan([]byte{kind}, func(key, value []byte) error {
			return out.Add(kv.Change{Key: bytes.Clone(key), Value: bytes.Clone(value)})
		})
		if err != nil {
			return err
		}
	}
	for _, object := range objects {
		encoded, err := cbor.Marshal(object)
		if err == nil {
			err = out.Add(kv.Change{Key: objectKey(object.Key), Value: encoded})
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}

func (c *Coordinator) exportSegment(ctx context.Context, segment int, begin message.Export, to Archive) error {
	ask := func(ctx context.Context, step message.Export) (*message.Exported, error) {
		step.ID = begin.ID
		answers, err := c.Link.Ask(ctx, []int{segment}, message.Request{Export: &step})
		if err != nil {
			return nil, err
		}
		return answers[0].Exported, nil
	}
	defer func() { _, _ = ask(c.life, message.Export{}) }() // An export that is left open ends by itself.
	begun, err := ask(ctx, begin)
	if err != nil {
		return err
	}
	for from := []byte{0}; from != nil; {
		got, err := ask(ctx, message.Export{RecordsFrom: from})
		if err == nil {
			err = to.Records(segment, got.Records)
		}
		if from = nil; err != nil {
			return err
		} else if n := len(got.Records); n > 0 {
			from = append(got.Records[n-1].Key, 0)
		}
	}
	for _, file := range begun.Files {
		wanted, err := to.Wants(segment, file)
		for offset := int64(0); wanted && err == nil; {
			var got *message.Exported
			if got, err = ask(ctx, message.Export{File: file, Offset: offset}); err == nil {
				wanted, offset = len(got.Data) > 0, offset+int64(len(got.Data))
				err = to.Data(segment, file, got.Data)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
