package kv

import (
	"errors"

	"github.com/dgraph-io/badger/v4"

	"troupe/sql/sqlerr"
	"troupe/storage/disk"
)

// ErrStop, returned by a scan's callback, ends the scan without an error.
var ErrStop = errors.New("stop scanning")

// View is the store as it was at one moment. It is for one goroutine at a time.
type View struct {
	store *Store
	txn   *badger.Txn
}

// View pins the present state until the view is closed.
func (s *Store) View() (*View, error) {
	if err := s.enter(); err != nil {
		return nil, err
	}
	defer s.calls.Done()
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	if len(s.log.unapplied) > 0 {
		if full := s.space.Check(s.dir, disk.RecordsReserveBytes); sqlerr.Is(full, sqlerr.DiskFull) {
			// Writing to Badger might kill the process, so the log goes into a transaction that is never committed.
			txn := s.db.NewTransaction(true)
			if stage(txn, s.log.pending()) != nil {
				txn.Discard()
				return nil, full
			}
			return &View{s, txn}, nil
		}
	}
	if err := s.log.apply(s.commit); err != nil {
		err = failure("write to", s.dir, err)
		s.breakDown(err)
		return nil, err
	}
	return &View{s, s.db.NewTransaction(false)}, nil
}

// Close releases the view.
func (v *View) Close() {
	if v.store.enter() == nil {
		defer v.store.calls.Done()
		v.txn.Discard()
	}
}

// Get returns a copy of a key's value, if it has one.
func (v *View) Get(key []byte) (value []byte, found bool, err error) {
	if err := v.store.enter(); err != nil {
		return nil, false, err
	}
	defer v.store.calls.Done()
	item, err := v.txn.Get(key)
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, failure("read", v.store.dir, err)
	}
	value, err = v.valueOf(item, nil)
	return value, err == nil, err
}

// valueOf copies an item's value into buffer.
func (v *View) valueOf(item *badger.Item, buffer []byte) ([]byte, error) {
	value, err := item.ValueCopy(buffer)
	if err == nil && len(value) == 0 && item.ValueSize() > 0 {
		// Badger only logs a failure to read its value log.
		err = errors.New("a large value is missing or fails its checksum")
	}
	if err != nil {
		return nil, failure("read", v.store.dir, err)
	}
	return value, nil
}

// Scan visits the keys that have a prefix, in order, until visit fails.
// The key and the value are borrowed.
func (v *View) Scan(prefix []byte, visit func(key, value []byte) error) error {
	return v.ScanFrom(prefix, prefix, visit)
}

// ScanFrom is Scan for the keys from start on.
func (v *View) ScanFrom(prefix, start []byte, visit func(key, value []byte) error) error {
	if err := v.store.enter(); err != nil {
		return err
	}
	defer v.store.calls.Done()
	it := v.txn.NewIterator(badger.IteratorOptions{Prefix: prefix})
	defer it.Close()
	var value []byte
	var err error
	for it.Seek(start); it.Valid() && err == nil; it.Next() {
		item := it.Item()
		if value, err = v.valueOf(item, value); err == nil {
			err = visit(item.Key(), value)
		}
	}
	if errors.Is(err, ErrStop) {
		return nil
	}
	return err
}

// Get is View.Get on the present state.
func (s *Store) Get(key []byte) (value []byte, found bool, err error) {
	view, err := s.View()
	if err != nil {
		return nil, false, err
	}
	defer view.Close()
	return view.Get(key)
}

// Scan is View.Scan on the present state.
func (s *Store) Scan(prefix []byte, visit func(key, value []byte) error) error {
	view, err := s.View()
	if err != nil {
		return err
	}
	defer view.Close()
	return view.Scan(prefix, visit)
}
