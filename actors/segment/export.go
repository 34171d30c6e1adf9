package segment

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"troupe/actors/message"
	"troupe/sql/sqlerr"
	"troupe/storage/disk"
	"troupe/storage/table"
)

const (
	exportPieceBytes = 1 << 20
	// exportPatience ends an export whose coordinator has gone quiet, so that its files can go.
	exportPatience = time.Hour
)

// exports has the backups that are reading the segment. It is safe for concurrent use.
type exports struct {
	mu   sync.Mutex
	open map[uint64]*export
}

type export struct {
	*table.Export
	paths  map[string]string
	expiry *time.Timer
}

func (all *exports) step(ctx context.Context, store *table.Store, step *message.Export) (got *message.Exported, err error) {
	if step.Snapshot != nil {
		return all.begin(ctx, store, step)
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	got = &message.Exported{}
	switch e := all.open[step.ID]; {
	case e == nil:
		return nil, sqlerr.New(sqlerr.InterconnectError, "a segment restarted or failed over during the backup")
	case step.File != "":
		e.expiry.Reset(exportPatience)
		got.Data, err = readPiece(e.paths[step.File], step.Offset)
	case step.RecordsFrom != nil:
		e.expiry.Reset(exportPatience)
		got.Records, err = e.Records(step.RecordsFrom, exportPieceBytes)
	default:
		all.end(step.ID)
	}
	return got, err
}

func (all *exports) begin(ctx context.Context, store *table.Store, step *message.Export) (*message.Exported, error) {
	pinned, err := store.Export(ctx, step.Snapshot, step.Generations)
	if err != nil {
		return nil, err
	}
	e, got := &export{Export: pinned, paths: map[string]string{}}, &message.Exported{}
	for _, path := range pinned.Files {
		fingerprint, err := disk.Fingerprint(path)
		if err != nil {
			pinned.Close()
			return nil, err
		}
		name := fmt.Sprintf("%016x-%s", fingerprint, filepath.Base(path))
		e.paths[name], got.Files = path, append(got.Files, name)
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open == nil {
		all.open = map[uint64]*export{}
	}
	all.open[step.ID], e.expiry = e, time.AfterFunc(exportPatience, func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		all.end(step.ID)
	})
	return got, nil
}

// end needs all.mu.
func (all *exports) end(id uint64) {
	if e := all.open[id]; e != nil {
		e.expiry.Stop()
		e.Close()
		delete(all.open, id)
	}
}

func (all *exports) closeAll() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for id := range all.open {
		all.end(id)
	}
}

func readPiece(path string, offset int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	piece := make([]byte, exportPieceBytes)
	n, err := f.ReadAt(piece, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return piece[:n], err
}
