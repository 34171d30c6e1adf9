package kv

import (
	"bytes"
	"cmp"
	"os"
	"time"

	"github.com/dgraph-io/badger/v4"

	"troupe/sql/sqlerr"
	"troupe/storage/disk"
)

const (
	// MaxBatchBytes bounds a batch's SizeBytes. Badger allows a transaction 15% of a memtable.
	MaxBatchBytes = memtableBytes / 7
	// ChangeOverheadBytes is charged for each change, so that a batch is also within Badger's
	// limit on the number of changes.
	ChangeOverheadBytes = 128
	maxKeyBytes         = 65000
	reservedPrefix      = "!badger!"
)

const patience = 10 * time.Millisecond

// Change sets or deletes a key.
type Change struct {
	_          struct{} `cbor:",toarray"`
	Key, Value []byte
	Deletes    bool
}

// Batch is a list of changes that take effect together, in order. Its zero value is empty.
// It keeps the slices that it is given, which must not change until Write returns.
type Batch struct {
	// Patient says that the batch may wait a moment, to share the sync of one that is in a hurry.
	Patient bool

	changes   []Change
	sizeBytes int
}

// Set gives a key a value.
func (b *Batch) Set(key, value []byte) { b.add(Change{Key: key, Value: value}) }

// Delete removes a key, if it exists.
func (b *Batch) Delete(key []byte) { b.add(Change{Key: key, Deletes: true}) }

func (b *Batch) add(c Change) {
	b.changes = append(b.changes, c)
	b.sizeBytes += ChangeOverheadBytes + len(c.Key)
	if len(c.Value) < valueLogThreshold {
		b.sizeBytes += len(c.Value)
	}
}

// SizeBytes returns how much of MaxBatchBytes the batch takes.
func (b *Batch) SizeBytes() int { return b.sizeBytes }

// check refuses what Badger would, so that a bad batch cannot fail those merged with it.
// It returns the bytes to be written.
func (b *Batch) check() (total int64, err error) {
	if b.sizeBytes > MaxBatchBytes {
		return 0, sqlerr.New(sqlerr.ProgramLimitExceeded, "atomic write of %d bytes exceeds the limit of %d", b.sizeBytes, MaxBatchBytes)
	}
	for _, c := range b.changes {
		switch {
		case len(c.Key) == 0 || bytes.HasPrefix(c.Key, []byte(reservedPrefix)):
			return 0, sqlerr.New(sqlerr.InternalError, "invalid key %q", c.Key)
		case len(c.Key) > maxKeyBytes || len(c.Value) > valueLogBytes:
			return 0, sqlerr.New(sqlerr.ProgramLimitExceeded, "record of %d bytes is too large to store", len(c.Key)+len(c.Value))
		}
		total += int64(len(c.Key) + len(c.Value))
	}
	return total, nil
}

type request struct {
	batch *Batch
	done  chan error
}

// Write applies a batch atomically and durably. If it fails, nothing was written, unless Err
// fails too: then only reopening the store tells.
func (s *Store) Write(b *Batch) error {
	if err := s.enter(); err != nil {
		return err
	}
	defer s.calls.Done()
	total, err := b.check()
	if err != nil || len(b.changes) == 0 {
		return err
	}
	if err := s.space.Check(s.dir, disk.RecordsReserveBytes+total); err != nil {
		return err
	}
	r := &request{b, make(chan error, 1)}
	s.mu.Lock()
	s.waiting = append(s.waiting, r)
	s.mu.Unlock()
	if b.Patient {
		select {
		case err := <-r.done:
			return err
		case <-time.After(patience):
		}
	}
	for {
		select {
		case err := <-r.done:
			return err
		case s.turn <- struct{}{}:
			s.takeTurn(r)
		}
	}
}

// Err says why the store takes no more writes, or is nil if it does.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errClosed
	}
	return s.broken
}

// breakDown ends all writing: after a failed sync nobody knows what the disk holds, so nothing may build on it.
func (s *Store) breakDown(reason error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.broken = cmp.Or(s.broken, reason)
}

var errInterrupted = sqlerr.New(sqlerr.InternalError, "a write to the store was interrupted")

// takeTurn writes as many waiting batches as fit one transaction, oldest first, unless a request has been written meanwhile.
func (s *Store) takeTurn(own *request) {
	defer func() { <-s.turn }()
	if len(own.done) > 0 {
		return
	}
	s.mu.Lock()
	n, size := 0, 0
	for ; n < len(s.waiting) && size+s.waiting[n].batch.sizeBytes <= MaxBatchBytes; n++ {
		size += s.waiting[n].batch.sizeBytes
	}
	group, err := s.waiting[:n], s.broken
	s.waiting = s.waiting[n:]
	s.mu.Unlock()

	// Even after a panic, nobody is left waiting.
	finished := false
	defer func() {
		if !finished {
			err = errInterrupted
		}
		if err != nil {
			s.breakDown(err)
		}
		for _, r := range group {
			r.done <- err
		}
		clear(group)
	}()
	if err == nil {
		err = s.writeGroup(group)
	}
	finished = true
}

func (s *Store) writeGroup(group []*request) error {
	count := 1
	for _, r := range group {
		count += len(r.batch.changes)
	}
	changes := make([]Change, 0, count)
	for _, r := range group {
		changes = append(changes, r.batch.changes...)
	}
	if s.options.Follower != nil {
		changes = append(changes, s.nextPosition())
	}
	if err := s.persist(changes); err != nil {
		return failure("write to", s.dir, err)
	}
	s.notePosition(changes)
	if s.options.Trace.Emit(disk.KVSynced, s.dir); s.options.Follower != nil {
		return s.options.Follower(changes, s.Position())
	}
	return nil
}

func (s *Store) persist(changes []Change) error {
	s.syncingSince.Store(new(time.Now()))
	defer s.syncingSince.Store(nil)
	small := suitsLog(changes)
	if !small || s.log.isFull() {
		if err := s.log.reset(s.commit); err != nil {
			return err
		}
	}
	if small {
		return s.log.add(changes)
	}
	return s.commit(changes)
}

// commit writes to Badger, durably.
func (s *Store) commit(changes []Change) error {
	if err := s.db.Update(func(txn *badger.Txn) error { return stage(txn, changes) }); err != nil {
		return err
	}
	return s.syncNewLogs()
}

// stage makes changes in a transaction.
func stage(txn *badger.Txn, changes []Change) (err error) {
	for _, c := range changes {
		if c.Deletes {
			err = txn.Delete(c.Key)
		} else {
			err = txn.Set(c.Key, c.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fileClockLag is how far a file's time may trail the clock: the kernel updates it once a tick.
const fileClockLag = 20 * time.Millisecond

// syncNewLogs syncs the folder if it may have changed, as Badger does not on starting a log.
func (s *Store) syncNewLogs() error {
	now := time.Now()
	info, err := os.Stat(s.dir)
	if err != nil || info.ModTime().Before(s.folderSynced.Add(-fileClockLag)) {
		return err
	}
	s.folderSynced = now
	return disk.SyncFolder(s.dir, nil)
}
