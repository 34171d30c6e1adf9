// Package kv is a durable, ordered map of bytes, kept in Badger. Every change passes through
// Store.Write, which is atomic, returns only once the change is synced, and merges concurrent
// calls into one sync. Reads see only synced changes. It knows nothing of SQL or transactions.
package kv

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dgraph-io/badger/v4"
	badgeroptions "github.com/dgraph-io/badger/v4/options"

	"troupe/sql/sqlerr"
	"troupe/storage/disk"
)

// The format file names the layout of the folder, and is checked before Badger touches it.
const (
	formatName = "FORMAT"
	format     = "troupe kv 2\n"
	// formatWithoutLog becomes the present one by getting a log.
	formatWithoutLog = "troupe kv 1\n"
)

const (
	memtableBytes = 16 << 20
	// Values of valueLogThreshold or more go to Badger's value log.
	valueLogThreshold = 1 << 20
	valueLogBytes     = 64 << 20
)

var errClosed = sqlerr.New(sqlerr.AdminShutdown, "the store is closed")

// Options are a store's surroundings. Both may be nil.
type Options struct {
	Trace    disk.Trace
	Follower Follower
}

// Store is an open folder. It is safe for concurrent use.
type Store struct {
	dir     string
	db      *badger.DB
	log     *changeLog
	options Options
	unlock  func() error
	space   disk.Gauge

	// calls counts those under way: Badger unmaps its files on closing, whoever is reading them.
	calls sync.WaitGroup
	// turn is held by the caller of Write that is writing for all who wait.
	turn chan struct{}
	// position is the durable value of positionKey. Only the holder of turn changes it.
	position atomic.Uint64
	// folderSynced belongs to whoever writes to Badger, which the log lets only one do at a time.
	folderSynced time.Time
	// syncingSince is set while the disk has a write.
	syncingSince atomic.Pointer[time.Time]

	mu      sync.Mutex
	waiting []*request
	closed  bool
	broken  error
}

// Open opens the store in a folder, creating both if need be.
func Open(dir string, options Options) (*Store, error) {
	unlock, err := disk.LockFolder(dir)
	if err != nil {
		return nil, err
	}
	db, err := openBadger(dir, options.Trace)
	if err != nil {
		return nil, errors.Join(err, unlock())
	}
	log, err := openLog(dir)
	if err != nil {
		return nil, errors.Join(err, db.Close(), unlock())
	}
	s := &Store{dir: dir, db: db, log: log, options: options, unlock: unlock, turn: make(chan struct{}, 1)}
	if err := log.renew(s.commit); err != nil {
		s.breakDown(err)
		return nil, errors.Join(failure("write to", dir, err), s.Close())
	}
	position, _, err := s.Get(positionKey)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.position.Store(decodePosition(position))
	return s, nil
}

func openBadger(dir string, trace disk.Trace) (*badger.DB, error) {
	if err := checkFormat(dir, trace); err != nil {
		return nil, err
	}
	if err := removeEmptyLogs(dir); err != nil {
		return nil, err
	}
	if err := checkTableEnds(dir); err != nil {
		return nil, err
	}
	db, err := badger.Open(badger.DefaultOptions(dir).
		WithSyncWrites(true).
		WithChecksumVerificationMode(badgeroptions.OnTableAndBlockRead).
		WithVerifyValueChecksum(true).
		WithDetectConflicts(false).
		WithCompression(badgeroptions.None).
		WithBlockCacheSize(0).
		WithMemTableSize(memtableBytes).
		WithNumMemtables(2).
		// Most records are deleted within seconds, and compacting early gives their space back.
		WithNumLevelZeroTables(1).
		WithNumCompactors(2).
		WithValueThreshold(valueLogThreshold).
		WithValueLogFileSize(valueLogBytes).
		WithMetricsEnabled(false).
		WithLogger(errorLogger{dir}))
	if err != nil {
		return nil, failure("open", dir, err)
	}
	return db, nil
}

// failure gives one of Badger's errors a SQLSTATE. Badger flattens causes into text.
func failure(verb, dir string, err error) error {
	code := sqlerr.IOError
	if strings.Contains(strings.ToLower(err.Error()), "checksum") {
		code = sqlerr.DataCorrupted
	}
	return sqlerr.New(code, "could not %s the store in %q: %v", verb, dir, err)
}

// enter starts a call, which ends with s.calls.Done.
func (s *Store) enter() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errClosed
	}
	s.calls.Add(1)
	return nil
}

// Close waits for the calls under way and closes the store. Later calls fail.
func (s *Store) Close() error {
	s.mu.Lock()
	closed := s.closed
	s.closed = true
	s.mu.Unlock()
	if closed {
		return nil
	}
	s.calls.Wait()
	var err error
	if s.broken == nil {
		err = s.log.reset(s.commit)
	}
	return errors.Join(err, s.log.file.Close(), s.db.Close(), s.unlock())
}
