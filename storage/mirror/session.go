package mirror

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/fxamacker/cbor/v2"

	"troupe/storage/kv"
)

// maxKeptBytes bounds the writes that wait for a replica to catch up. Past that it starts again, with the files that it has by then.
const maxKeptBytes = 64 << 20

var errOutrun = errors.New("the writes outran the copy")

// step is one thing that has happened to a store: changes to its records, or a file added or removed.
type step struct {
	changes        []kv.Change
	added, removed string
}

// session is one unbroken spell of contact with the replica.
type session struct {
	id   uint64
	call Call
	life context.Context
	end  context.CancelCauseFunc
	// live is set once the replica has caught up, and so may be recorded as in sync.
	live atomic.Bool
	// released is closed once it no longer is.
	released chan struct{}

	// kept has the steps that wait until then. Primary.mu guards it.
	kept      []step
	keptBytes int
}

func newSession(ctx context.Context, call Call) *session {
	s := &session{id: rand.Uint64(), call: call, released: make(chan struct{})}
	s.life, s.end = context.WithCancelCause(ctx)
	return s
}

func (s *session) endWith(other context.Context) {
	stop := context.AfterFunc(other, func() { s.end(context.Cause(other)) })
	context.AfterFunc(s.life, func() { stop() })
}

// keep copies a step, since the writer may use its slices again.
func (s *session) keep(st step) {
	if s.life.Err() != nil {
		return
	}
	st.changes = slices.Clone(st.changes)
	for i, c := range st.changes {
		st.changes[i].Key, st.changes[i].Value = slices.Clone(c.Key), slices.Clone(c.Value)
		s.keptBytes += kv.ChangeOverheadBytes + len(c.Key) + len(c.Value)
	}
	if s.kept = append(s.kept, st); s.keptBytes > maxKeptBytes {
		s.end(errOutrun)
	}
}

func (s *session) ask(r Request) (Answer, error) {
	if s.life.Err() != nil {
		return Answer{}, context.Cause(s.life)
	}
	r.Session = s.id
	return s.call(s.life, r)
}

func (s *session) tell(r Request) error {
	_, err := s.ask(r)
	return err
}

func (s *session) sendRecords(changes []kv.Change) error {
	rest, err := cbor.Marshal(changes)
	for len(rest) > 0 && err == nil {
		n := min(len(rest), pieceBytes)
		err, rest = s.tell(Request{Op: opRecords, Data: rest[:n], Last: n == len(rest)}), rest[n:]
	}
	return err
}

// sendFile skips a file that is gone, since no record names it any more.
func (s *session) sendFile(path string, sent func(bytes int)) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	buffer := make([]byte, min(info.Size(), pieceBytes))
	for r := (Request{Op: opFile, Name: filepath.Base(path)}); !r.Last; r.Offset += int64(len(r.Data)) {
		r.Data = buffer[:min(info.Size()-r.Offset, pieceBytes)]
		if _, err := io.ReadFull(f, r.Data); err != nil {
			return err
		}
		r.Last = r.Offset+int64(len(r.Data)) == info.Size()
		if err := s.tell(r); err != nil {
			return err
		}
		sent(len(r.Data))
	}
	return nil
}
