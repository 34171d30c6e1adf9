package mirror

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"troupe/sql/sqlerr"
	"troupe/storage/kv"
)

// The pause between sessions doubles from the first of these to the second while they keep failing.
const (
	firstPause   = 100 * time.Millisecond
	longestPause = 3 * time.Second
)

var (
	errNoSession = errors.New("the store has only just been opened")
	errClosed    = sqlerr.New(sqlerr.AdminShutdown, "the store is closed")
)

// Primary sends a store's writes to its replica. A nil one is that of a store with none, and does nothing.
type Primary struct {
	peer Peer
	// life ends, with the reason, once no write can be acknowledged any more.
	life context.Context
	end  context.CancelCauseFunc
	done chan struct{}

	// records and filesDir are set before attached is closed.
	attached chan struct{}
	records  *kv.Store
	filesDir string

	copied, total atomic.Int64
	acknowledged  atomic.Uint64
	// first stands for whatever the replica had before the store was opened. It takes no request.
	first *session
	// current is nil while the replica is recorded as out of sync and nothing is kept for it. It changes with mu held.
	current atomic.Pointer[session]
	mu      sync.Mutex
	// files has the names of those that are whole.
	files map[string]bool
}

// NewPrimary returns the primary of a store that is about to be opened. Until that is written to or attached,
// the replica stays as it is recorded, so it can take over from a store that fails to open.
func NewPrimary(ctx context.Context, peer Peer) *Primary {
	p := &Primary{peer: peer, done: make(chan struct{}), attached: make(chan struct{}), files: map[string]bool{}}
	p.life, p.end = context.WithCancelCause(ctx)
	p.first = newSession(p.life, func(context.Context, Request) (Answer, error) { return Answer{}, errNoSession })
	p.first.live.Store(true)
	p.current.Store(p.first)
	go func() {
		defer close(p.done)
		p.end(p.run(p.first))
	}()
	return p
}

// Close ends the sessions. Later writes may fail.
func (p *Primary) Close() {
	if p != nil {
		p.end(errClosed)
		<-p.done
	}
}

// Attach starts to bring the replica level with a store that has been opened. It has no files if filesDir is empty.
// The store may hold a write that the replica never got, so nothing may be read from it until this has returned.
func (p *Primary) Attach(records *kv.Store, filesDir string) error {
	if p == nil {
		return nil
	}
	names, err := listFiles(filesDir)
	if err != nil {
		return err
	}
	p.mu.Lock()
	for _, name := range names {
		p.files[name] = true
	}
	p.records, p.filesDir = records, filesDir
	close(p.attached)
	p.mu.Unlock()
	return p.forward(p.life, routedStep{session: p.first})
}

// listFiles returns the names in a folder, or none if dir is empty.
func listFiles(dir string) (names []string, err error) {
	if dir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

// run is the one goroutine that starts sessions and has the replica's state recorded.
func (p *Primary) run(s *session) error {
	for pause := firstPause; ; {
		if s.live.Load() {
			if <-s.life.Done(); p.life.Err() != nil {
				return nil //nolint:nilerr // Being stopped is no failure.
			}
			if err := p.peer.Record(p.life, false); err != nil {
				return err
			}
			pause = 0
		}
		p.mu.Lock()
		p.current.Store(nil)
		p.mu.Unlock()
		close(s.released)
		if cause := context.Cause(s.life); !errors.Is(cause, errNoSession) && p.life.Err() == nil {
			p.peer.Failed(cause)
		}
		select {
		case <-p.life.Done():
			return nil
		case <-time.After(pause):
			pause = min(max(2*pause, firstPause), longestPause)
		}
		select {
		case <-p.life.Done():
			return nil
		case <-p.attached:
		}
		reachable, call, err := p.peer.Connect(p.life)
		if err != nil {
			return err
		}
		s = newSession(p.life, call)
		s.endWith(reachable)
		if err := p.catchUp(s); err != nil {
			s.end(err)
		} else if err := p.peer.Record(s.life, true); err != nil {
			s.end(err)
		}
	}
}

// Follower returns the function that the store's records are to be opened with.
func (p *Primary) Follower() kv.Follower {
	if p == nil {
		return nil
	}
	return func(changes []kv.Change, position uint64) error {
		err := p.forward(p.life, p.route(step{changes: changes}))
		if err == nil {
			p.acknowledged.Store(position)
		}
		return err
	}
}

// Acknowledged returns the position of the last write that anyone may rely on, or 0 if there has been none since the opening.
func (p *Primary) Acknowledged() uint64 {
	if p == nil {
		return 0
	}
	return p.acknowledged.Load()
}

// Stuck reports whether the store's own disk has kept a write waiting for longer than some time.
func (p *Primary) Stuck(patience time.Duration) bool {
	if p == nil {
		return false
	}
	select {
	case <-p.attached:
		return p.records.Syncing() > patience
	default:
		return false
	}
}

// FileAdded sends a file that has been synced, before any record names it.
func (p *Primary) FileAdded(path string) error {
	if p == nil {
		return nil
	}
	return p.forward(p.life, p.route(step{added: filepath.Base(path)}))
}

// FileRemoved frees the space of a file that no record names. It does not wait.
func (p *Primary) FileRemoved(path string) {
	if p != nil {
		if routed := p.route(step{removed: filepath.Base(path)}); routed.session != nil {
			go func() { _ = p.forward(p.life, routed) }() // The next session removes what this one could not.
		}
	}
}

// Confirm returns nil only if the replica had not taken over when it was called.
func (p *Primary) Confirm(ctx context.Context) error {
	if p == nil {
		return nil
	}
	if s := p.current.Load(); s != nil && s.live.Load() {
		return p.forward(ctx, routedStep{session: s})
	}
	// The replica is recorded as out of sync, and such a one never takes over.
	return context.Cause(p.life)
}

// InDoubt reports whether writes are waiting for the loss of the replica to be recorded.
func (p *Primary) InDoubt() bool {
	if p == nil {
		return false
	}
	s := p.current.Load()
	return s != nil && s.live.Load() && s.life.Err() != nil
}

// Progress returns how many bytes the latest catching up has sent, and how many it is known to need.
func (p *Primary) Progress() (copied, total int64) {
	if p == nil {
		return 0, 0
	}
	return p.copied.Load(), max(p.copied.Load(), p.total.Load())
}

// routedStep is a step with the session that must have it now, if any must.
type routedStep struct {
	step
	session *session
}

func (p *Primary) route(st step) routedStep {
	p.mu.Lock()
	defer p.mu.Unlock()
	if delete(p.files, st.removed); st.added != "" {
		p.files[st.added] = true
	}
	s := p.current.Load()
	if s != nil && !s.live.Load() {
		s.keep(st)
		return routedStep{}
	}
	return routedStep{st, s}
}

// forward returns nil once the replica has a step, or is recorded as out of sync.
func (p *Primary) forward(ctx context.Context, r routedStep) error {
	if r.session == nil {
		return nil
	}
	err := p.send(r.session, r.step)
	if err == nil {
		return nil
	}
	r.session.end(err)
	select {
	case <-r.session.released:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-p.life.Done():
		return context.Cause(p.life)
	}
}

func (p *Primary) send(s *session, st step) error {
	switch {
	case st.changes != nil:
		return s.sendRecords(st.changes)
	case st.added != "":
		return s.sendFile(filepath.Join(p.filesDir, st.added), func(int) {})
	case st.removed != "":
		return s.tell(Request{Op: opRemove, Name: st.removed})
	}
	return s.tell(Request{Op: opConfirm})
}
