// Package activity knows the coordinator's sessions and their statements, now and in the recent past.
// Sessions tell it what they do, at the cost of a lock of their own. Reports are made only when somebody asks.
package activity

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"troupe/actors/node"
	"troupe/sql/catalog"
)

// idsPerEpoch keeps a statement's id apart from those of other starts, and above every pid.
const idsPerEpoch = 10_000_000_000

// Registry belongs to one epoch. It is safe for concurrent use.
type Registry struct {
	node    *node.Leader
	history *history
	// begun counts the statements, and failed those that ended with an error.
	begun, failed atomic.Int64

	mu       sync.Mutex
	sessions map[*Session]bool
}

// Open reads the history, and keeps it stored until the function returned is called.
func Open(leader *node.Leader, log *slog.Logger) (_ *Registry, closeHistory func(), err error) {
	r := &Registry{node: leader, sessions: map[*Session]bool{}}
	if r.history, err = loadHistory(r); err != nil {
		return nil, nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	var saving sync.WaitGroup
	saving.Go(func() { r.history.keepSaving(ctx, log) })
	return r, func() { stop(); saving.Wait() }, nil
}

// Counts returns how many statements have begun in the epoch, and how many have failed.
func (r *Registry) Counts() (begun, failed int64) { return r.begun.Load(), r.failed.Load() }

// Sessions lists them, by pid.
func (r *Registry) Sessions() []*Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Keys(r.sessions), func(a, b *Session) int { return cmp.Compare(a.PID, b.PID) })
}

// Session returns the one with a pid, or nil.
func (r *Registry) Session(pid int32) *Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	for s := range r.sessions {
		if s.PID == pid {
			return s
		}
	}
	return nil
}

// Viewer is who asks.
type Viewer struct {
	Catalog *catalog.Catalog
	Role    catalog.RoleID
}

// Sees reports whether the viewer may see what a role does.
func (v Viewer) Sees(role catalog.RoleID) bool {
	return v.Catalog.HasRightsOf(v.Role, role) || v.Catalog.HasRightsOf(v.Role, catalog.ReadAllStats)
}

// Signals reports whether the viewer may cancel or end the sessions of a role.
func (v Viewer) Signals(role catalog.RoleID) bool {
	if v.Catalog.IsSuperuser(role) {
		return v.Catalog.IsSuperuser(v.Role)
	}
	return v.Catalog.HasRightsOf(v.Role, role) || v.Catalog.HasRightsOf(v.Role, catalog.SignalBackend)
}
