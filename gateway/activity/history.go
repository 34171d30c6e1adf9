package activity

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/klauspost/compress/snappy"

	"troupe/slices/progress"
	"troupe/sql/catalog"
)

// The history has two parts, so that a stream of brief statements cannot push out the long ones. Each has these bounds.
const (
	maxEntries = 500
	maxBytes   = 16 << 20
	longTime   = time.Second
	// A statement that is quicker than keptTime is kept only if it has failed or been watched.
	keptTime = 10 * time.Millisecond
	// At most briefPerSave brief ones are kept in each saveInterval.
	briefPerSave = 50
	saveInterval = time.Second
	// maxPlanBytes is the size of the largest plan that is kept, once compressed.
	maxPlanBytes = 1 << 20
)

// entry is a stored report. Its Summary is JSON, as is its Plan before compression.
type entry struct {
	Role, PlanRole catalog.RoleID
	Summary, Plan  []byte

	query progress.Query
}

func (e *entry) size() int { return len(e.Summary) + len(e.Plan) }

type history struct {
	registry *Registry

	// Sessions take only arriving, so none waits while reports are made.
	arriving sync.Mutex
	arrived  []view
	brief    int

	mu sync.Mutex
	// parts has the brief entries and the long ones, each in the order in which they ended.
	parts   [2][]*entry
	bytes   [2]int
	unsaved map[uint64][]byte
}

// worthKeeping needs the session's lock.
func (st *Statement) worthKeeping() bool {
	return !st.onlyWatches(st.ended) && (st.err != nil || st.seen.Load() || st.ended.Sub(st.Started) >= keptTime)
}

func loadHistory(r *Registry) (*history, error) {
	h := &history{registry: r, unsaved: map[uint64][]byte{}}
	return h, r.node.Coordinator.ReadHistory(func(id uint64, stored []byte) {
		if e := new(entry); cbor.Unmarshal(stored, e) == nil && json.Unmarshal(e.Summary, &e.query) == nil {
			h.insert(e)
		} else {
			h.unsaved[id] = nil
		}
	})
}

func (h *history) add(v view) {
	h.arriving.Lock()
	defer h.arriving.Unlock()
	if v.ended.Sub(v.Started) < longTime && !v.seen.Load() {
		if h.brief++; h.brief > briefPerSave {
			return
		}
	}
	h.arrived = append(h.arrived, v)
}

// settle turns the statements that have arrived into entries. The caller holds h.mu.
func (h *history) settle() {
	h.arriving.Lock()
	arrived := h.arrived
	h.arrived = nil
	h.arriving.Unlock()
	for _, v := range arrived {
		e := &entry{Role: v.session.Role, PlanRole: v.session.Role, query: (&Moment{registry: h.registry}).report(v).Query}
		if v.shown != nil {
			plan, _ := json.Marshal(e.query.Plan) // A report is plain data with finite numbers.
			if e.PlanRole, e.Plan = v.shown.role, snappy.Encode(nil, plan); len(e.Plan) > maxPlanBytes {
				e.Plan = nil
			}
		}
		e.query.Plan, e.Plan = nil, slices.Clone(e.Plan)
		e.Summary, _ = json.Marshal(e.query)
		h.unsaved[uint64(v.ID)], _ = cbor.Marshal(e)
		h.insert(e)
	}
}

func (h *history) insert(e *entry) {
	part := 0
	if e.query.Seconds >= longTime.Seconds() {
		part = 1
	}
	h.parts[part], h.bytes[part] = append(h.parts[part], e), h.bytes[part]+e.size()
	for len(h.parts[part]) > maxEntries || h.bytes[part] > maxBytes {
		oldest := h.parts[part][0]
		h.parts[part], h.bytes[part] = slices.Delete(h.parts[part], 0, 1), h.bytes[part]-oldest.size()
		h.unsaved[uint64(oldest.query.ID)] = nil
	}
}

func (h *history) keepSaving(ctx context.Context, log *slog.Logger) {
	ticker := time.NewTicker(saveInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
		h.arriving.Lock()
		h.brief = 0
		h.arriving.Unlock()
		h.mu.Lock()
		h.settle()
		unsaved := h.unsaved
		h.unsaved = map[uint64][]byte{}
		h.mu.Unlock()
		if len(unsaved) == 0 {
			continue
		} else if err := h.registry.node.Coordinator.WriteHistory(unsaved); err != nil && ctx.Err() == nil {
			log.Warn("saving the history of queries", "error", err)
		}
	}
}

// Past is a statement that has ended. Its report has no plan until WithPlan.
type Past struct {
	progress.Query
	plan []byte
}

// History returns the statements that a viewer may see, latest first.
func (r *Registry) History(viewer Viewer) (all []Past) {
	h := r.history
	h.mu.Lock()
	h.settle()
	entries := slices.Concat(h.parts[:]...)
	h.mu.Unlock()
	for _, e := range entries {
		if !viewer.Sees(e.Role) {
			continue
		}
		past := Past{e.query, e.Plan}
		if !viewer.Sees(e.PlanRole) {
			past.plan, past.Advice = nil, []progress.Advice{}
		}
		all = append(all, past)
	}
	slices.SortFunc(all, func(a, b Past) int { return cmp.Compare(b.ID, a.ID) })
	return all
}

// WithPlan returns the whole report.
func (p Past) WithPlan() (progress.Query, error) {
	if p.plan == nil {
		return p.Query, nil
	}
	plan, err := snappy.Decode(nil, p.plan)
	if err == nil {
		err = json.Unmarshal(plan, &p.Plan)
	}
	return p.Query, err
}

// Find reports on the statement with an id or, given a pid, on that session's latest which is running or has been kept.
func (r *Registry) Find(ctx context.Context, viewer Viewer, id int64) (_ progress.Query, found bool, _ error) {
	wanted := func(own int64, pid int32) bool {
		return own == id || int64(pid) == id && own/idsPerEpoch == int64(r.node.Coordinator.Link.Epoch)
	}
	if slices.ContainsFunc(r.running(), func(v view) bool { return wanted(v.ID, v.session.PID) }) {
		if running := r.Observe(ctx, viewer).Running(wanted); len(running) > 0 {
			// A FETCH has no plan, and its cursor does.
			at := slices.IndexFunc(running, func(r Running) bool { return r.Plan != nil })
			if last := len(running) - 1; at < 0 || running[last].Plan != nil || len(running[last].Advice) > 0 {
				at = last
			}
			return running[at].Query, true, nil
		}
	}
	for _, past := range r.History(viewer) {
		if wanted(past.ID, past.PID) {
			q, err := past.WithPlan()
			return q, true, err
		}
	}
	return progress.Query{}, false, nil
}
