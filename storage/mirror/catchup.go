package mirror

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/zeebo/xxh3"

	"troupe/storage/disk"
	"troupe/storage/kv"
)

// drainRounds is how often the kept steps are sent while writes go on. Then writes wait for the last few.
const drainRounds = 4

// catchUp brings a replica that is recorded as out of sync level, and makes its session live.
func (p *Primary) catchUp(s *session) error {
	begun, err := s.ask(Request{Op: opBegin})
	if err != nil {
		return err
	}
	p.copied.Store(0)
	theirs := map[string]uint64{}
	maps.Copy(theirs, begun.Files)
	// The bulk goes first, so that no steps need be kept meanwhile.
	if err := p.levelFiles(s, theirs); err != nil {
		return err
	}
	var view *kv.View
	p.records.Between(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.current.Store(s)
		view, err = p.records.View()
	})
	if err != nil {
		return err
	}
	defer view.Close()
	if err := p.levelFiles(s, theirs); err != nil {
		return err
	}
	if err := p.levelRecords(s, view); err != nil {
		return err
	}
	for range drainRounds {
		p.mu.Lock()
		kept := s.takeKept()
		p.mu.Unlock()
		if err := p.sendKept(s, kept); err != nil {
			return err
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.sendKept(s, s.takeKept()); err != nil {
		return err
	}
	if err := s.tell(Request{Op: opCaughtUp}); err != nil {
		return err
	}
	s.live.Store(true)
	return context.Cause(s.life)
}

// levelFiles gives the replica the files that the store has now, and keeps theirs up to date.
func (p *Primary) levelFiles(s *session, theirs map[string]uint64) error {
	p.mu.Lock()
	names := slices.Sorted(maps.Keys(p.files))
	p.mu.Unlock()
	for name := range theirs {
		if _, found := slices.BinarySearch(names, name); found {
			continue
		} else if err := s.tell(Request{Op: opRemove, Name: name}); err != nil {
			return err
		}
		delete(theirs, name)
	}
	var missing []string
	total := p.copied.Load()
	for _, name := range names {
		path := filepath.Join(p.filesDir, name)
		ours, err := disk.Fingerprint(path)
		if known, has := theirs[name]; has && err == nil && known == ours {
			continue
		}
		// Sending tells a file that is gone from one that cannot be read.
		if missing, theirs[name] = append(missing, name), ours; err == nil {
			if info, err := os.Stat(path); err == nil {
				total += info.Size()
			}
		}
	}
	p.total.Store(total)
	for _, name := range missing {
		if err := s.sendFile(filepath.Join(p.filesDir, name), p.count); err != nil {
			return err
		}
	}
	return nil
}

func (p *Primary) count(bytes int) { p.copied.Add(int64(bytes)) }

// levelRecords makes the replica's records those of a view.
func (p *Primary) levelRecords(s *session, view *kv.View) error {
	theirs := map[string]xxh3.Uint128{}
	for from := []byte{}; ; {
		answer, err := s.ask(Request{Op: opDigests, Data: from})
		if err != nil {
			return err
		} else if len(answer.Digests) == 0 {
			break
		}
		for _, d := range answer.Digests {
			theirs[string(d.Key)], from = d.Hash, append(d.Key, 0)
		}
	}
	out := kv.Loader{Write: s.sendRecords}
	err := view.Scan(nil, func(key, value []byte) error {
		hash, has := theirs[string(key)]
		if delete(theirs, string(key)); has && hash == xxh3.Hash128(value) {
			return nil
		}
		p.count(len(key) + len(value))
		return out.Add(kv.Change{Key: bytes.Clone(key), Value: bytes.Clone(value)})
	})
	if err != nil {
		return err
	}
	for key := range theirs {
		_ = out.Add(kv.Change{Key: []byte(key), Deletes: true}) // The flush reports it.
	}
	return out.Flush()
}

func (s *session) takeKept() (kept []step) {
	kept, s.kept, s.keptBytes = s.kept, nil, 0
	return kept
}

// sendKept merges writes, or it would be no faster than they came. Order between records and files matters only once the replica is in sync.
func (p *Primary) sendKept(s *session, kept []step) error {
	out := kv.Loader{Write: s.sendRecords}
	for _, st := range kept {
		for _, c := range st.changes {
			_ = out.Add(c) // The flush reports it.
		}
		if st.changes == nil {
			if err := p.send(s, st); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}
