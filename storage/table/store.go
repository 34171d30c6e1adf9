// Package table is one segment's table engine. A bulk write goes to a column file and a small one
// to the row store, and a scan gives both as row groups. Rows never change: an update claims
// the old version and writes a new one. Tidy later moves small writes into files and drops dead rows.
//
// Memory holds the state, and Badger the records from which Open rebuilds it. A transaction's
// records count unless a marker says that it is running or prepared; the marker goes in the same
// atomic write as the last of them. A file is synced before any record names it.
// The package knows nothing of catalogs or of other segments, and never waits for a row.
//
// Locks are taken in this order: Store.tidying, Store.dropping, transaction.mu, Store.flushing, Store.mu, table.mu.
package table

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"troupe/dtx/snapshot"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/storage/column"
	"troupe/storage/disk"
	"troupe/storage/kv"
	"troupe/storage/mirror"
)

// Generation identifies one storage generation of a table. It needs no creating:
// one that was never written is empty.
type Generation = catalog.Generation

// Column is a column to write or to read.
type Column struct {
	ID   uint32
	Type types.Type
	// Missing is its value in rows that were written without it, or nil for NULL.
	Missing     *types.Value
	Compression catalog.Compression
}

// RowIDColumn reads as each row's id.
var RowIDColumn = Column{ID: 0, Type: types.Int8}

// Options are a store's surroundings. Each may be nil.
type Options struct {
	Cache  *column.Cache
	Trace  disk.Trace
	Mirror *mirror.Primary
}

// RecordsDir returns where the store in a folder keeps its records.
func RecordsDir(dir string) string { return filepath.Join(dir, "kv") }

// FilesDir returns where the store in a folder keeps its column files.
func FilesDir(dir string) string { return filepath.Join(dir, "files") }

// Store is the tables of one segment. It is safe for concurrent use.
type Store struct {
	space    disk.Gauge
	options  Options
	filesDir string
	records  *kv.Store
	rowIDs   rowIDs
	closed   chan struct{}
	closing  sync.Once

	tidying, dropping sync.Mutex
	// flushing is shared while records are written, so that Drop can wait them out.
	flushing sync.RWMutex

	mu           sync.RWMutex
	tables       map[Generation]*table
	transactions map[snapshot.XID]*transaction
	// outcomes says, of the ended transactions from horizon on, whether each committed.
	outcomes map[snapshot.XID]bool
	horizon  snapshot.XID
}

// table is what memory holds of a generation.
type table struct {
	generation Generation
	// dropped is set with Store.flushing and Store.mu held.
	dropped bool

	mu sync.RWMutex
	// groups is replaced, never changed, so a scan can keep it. It has unfinished transactions' rows too.
	groups []*group
	files  []*file
	// published counts the writes that have been added.
	published uint64
	removals  []removal
	// foldedBytes is the size of the removals as they were last folded.
	foldedBytes int
	// untidy says that Tidy may have work here.
	untidy      bool
	compression map[uint32]catalog.Compression
	// damage is why the table could not be loaded. It can then only be dropped.
	damage error
}

// removal is a record of removed rows.
type removal struct {
	key   []byte
	by    *statement
	bytes int
}

var (
	errClosed  = sqlerr.New(sqlerr.AdminShutdown, "the segment's storage is closed")
	errDropped = sqlerr.New(sqlerr.UndefinedTable, "the table was dropped or truncated while in use")
)

// Open opens the store in a folder, creating both if need be, and recovers from a crash.
func Open(dir string, options Options) (*Store, error) {
	records, err := kv.Open(RecordsDir(dir), kv.Options{Trace: options.Trace, Follower: options.Mirror.Follower()})
	if err != nil {
		return nil, err
	}
	s := &Store{
		options:      options,
		filesDir:     FilesDir(dir),
		records:      records,
		rowIDs:       rowIDs{records: records},
		closed:       make(chan struct{}),
		tables:       map[Generation]*table{},
		transactions: map[snapshot.XID]*transaction{},
		outcomes:     map[snapshot.XID]bool{},
	}
	if err = s.load(); err == nil {
		err = options.Mirror.Attach(records, s.filesDir)
	}
	if err != nil {
		return nil, errors.Join(err, records.Close())
	}
	return s, nil
}

// Close closes the store. Transactions that are not prepared are lost, as in a crash.
func (s *Store) Close() error {
	s.closing.Do(func() { close(s.closed) })
	s.tidying.Lock()
	defer s.tidying.Unlock()
	for _, t := range s.allTables() {
		t.mu.RLock()
		for _, f := range t.files {
			f.evict()
		}
		t.mu.RUnlock()
	}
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

// tableOf returns a generation's table, adding it if it is new.
func (s *Store) tableOf(generation Generation) *table {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tables[generation]
	if t == nil {
		t = &table{generation: generation, compression: map[uint32]catalog.Compression{}}
		s.tables[generation] = t
	}
	return t
}

func (s *Store) allTables() []*table {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.tables))
}

// Generations lists, in order, those that hold anything, even if only of unfinished transactions.
func (s *Store) Generations() (generations []Generation) {
	for _, t := range s.allTables() {
		t.mu.RLock()
		if len(t.groups)+len(t.files)+len(t.removals) > 0 || t.damage != nil {
			generations = append(generations, t.generation)
		}
		t.mu.RUnlock()
	}
	slices.Sort(generations)
	return generations
}

// Drop removes a generation for good, whoever wrote its rows. Open scans read on to their end,
// and open writers fail. If Drop fails or the process dies, a part may remain, to be dropped again.
func (s *Store) Drop(generation Generation) error {
	s.dropping.Lock()
	defer s.dropping.Unlock()
	t := s.tableOf(generation)
	s.flushing.Lock()
	s.mu.Lock()
	t.dropped = true
	s.mu.Unlock()
	s.flushing.Unlock()

	eraser := eraser{records: s.records}
	for _, kind := range tableKeys {
		err := s.records.Scan(kind.key(uint64(generation)), func(key, _ []byte) error { return eraser.erase(key) })
		if err != nil {
			return err
		}
	}
	if err := eraser.flush(); err != nil {
		return err
	}
	s.mu.Lock()
	delete(s.tables, generation)
	s.mu.Unlock()
	release(t.removeFiles(func(*file) bool { return true }))
	return nil
}
