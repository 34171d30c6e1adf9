// Package table is one segment's table engine. A bulk write goes to a column file and a small one
// to the row store, and a scan gives both as row groups. A transaction's writes count only once
// its commit record is on disk; that record follows or accompanies all that it wrote, and a file
// is synced before any record names it. So opening a store only has to remove what no prepared
// or committed transaction wrote. The package knows nothing of catalogs, locks or other segments.
//
// Locks are taken in this order: transaction.mu, Store.flushing, Store.mu.
package table

import (
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"troupe/dtx/snapshot"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/storage/column"
	"troupe/storage/disk"
	"troupe/storage/kv"
)

// Generation identifies one storage generation of a table. It needs no creating:
// one that was never written is empty.
type Generation uint64

// Column is a column to write or to read. Rows written without it read as NULL.
type Column struct {
	ID   uint32
	Type types.Type
}

// Options are a store's surroundings. Both may be nil.
type Options struct {
	Cache *column.Cache
	Trace disk.Trace
}

// Store is the tables of one segment. It is safe for concurrent use.
type Store struct {
	options  Options
	filesDir string
	records  *kv.Store
	rowIDs   rowIDs
	closed   chan struct{}
	closing  sync.Once

	// flushing is shared while records are written, so that Drop can wait them out.
	flushing sync.RWMutex
	dropping sync.Mutex

	mu           sync.RWMutex
	tables       map[Generation]*table
	transactions map[snapshot.XID]*transaction
	committed    xidSet
	// aborted holds only the aborts of this run.
	aborted xidSet
}

// table is what memory holds of a generation. Store.mu guards it.
type table struct {
	generation Generation
	// files holds those of unfinished transactions too.
	files []*file
	// committedRecords counts the row store's records of committed transactions.
	committedRecords int
	// dropped is set with Store.flushing held as well.
	dropped bool
}

var (
	errClosed  = sqlerr.New(sqlerr.AdminShutdown, "the segment's storage is closed")
	errDropped = sqlerr.New(sqlerr.UndefinedTable, "the table was dropped or truncated while in use")
)

// Open opens the store in a folder, creating both if need be, and recovers from a crash.
func Open(dir string, options Options) (*Store, error) {
	records, err := kv.Open(filepath.Join(dir, "kv"), options.Trace)
	if err != nil {
		return nil, err
	}
	s := &Store{
		options:      options,
		filesDir:     filepath.Join(dir, "files"),
		records:      records,
		rowIDs:       rowIDs{records: records},
		closed:       make(chan struct{}),
		tables:       map[Generation]*table{},
		transactions: map[snapshot.XID]*transaction{},
		committed:    xidSet{},
		aborted:      xidSet{},
	}
	if err := s.load(); err != nil {
		return nil, errors.Join(err, records.Close())
	}
	return s, nil
}

// Close closes the store. Transactions that are not prepared are lost, as in a crash.
func (s *Store) Close() error {
	s.closing.Do(func() { close(s.closed) })
	s.mu.RLock()
	for _, t := range s.tables {
		for _, f := range t.files {
			f.evict()
		}
	}
	s.mu.RUnlock()
	return s.records.Close()
}

// Err says why the store takes no more writes until it is opened again, or is nil if it does.
func (s *Store) Err() error { return s.records.Err() }

func (s *Store) checkOpen() error {
	select {
	case <-s.closed:
		return errClosed
	default:
		return nil
	}
}

// tableOf returns a generation's table, adding it if it is new. The caller holds s.mu.
func (s *Store) tableOf(generation Generation) *table {
	t := s.tables[generation]
	if t == nil {
		t = &table{generation: generation}
		s.tables[generation] = t
	}
	return t
}

// Generations lists, in order, those that hold rows, even if only of unfinished transactions.
func (s *Store) Generations() []Generation {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var generations []Generation
	for generation, t := range s.tables {
		if len(t.files) > 0 || t.committedRecords > 0 {
			generations = append(generations, generation)
		}
	}
	for _, txn := range s.transactions {
		for t := range txn.rowRecords {
			if !t.dropped {
				generations = append(generations, t.generation)
			}
		}
	}
	slices.Sort(generations)
	return slices.Compact(generations)
}

// Drop removes a generation for good, whoever wrote its rows. Open scans read on to their end,
// and open writers fail. If Drop fails or the process dies, a part may remain, to be dropped again.
func (s *Store) Drop(generation Generation) error {
	s.dropping.Lock()
	defer s.dropping.Unlock()
	s.flushing.Lock()
	s.mu.Lock()
	t := s.tableOf(generation)
	t.dropped = true
	s.mu.Unlock()
	s.flushing.Unlock()

	eraser := eraser{records: s.records}
	for _, kind := range []keyKind{fileKey, rowsKey} {
		err := s.records.Scan(kind.key(uint64(generation)), func(key, _ []byte) error { return eraser.erase(key) })
		if err != nil {
			return err
		}
	}
	if err := eraser.flush(); err != nil {
		return err
	}

	s.mu.Lock()
	files := t.files
	t.files = nil
	delete(s.tables, generation)
	s.mu.Unlock()
	release(files)
	return nil
}
