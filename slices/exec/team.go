package exec

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"troupe/slices/plan"
	"troupe/slices/task"
	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/storage/table"
)

// minTeamRows is the size of the smallest table that is worth several workers.
const minTeamRows = 100_000

// team is a QE, which leads, and its helpers, all running one tree. Each takes some of a scan's row groups.
// They pass rows to each other where an operator needs them together, and share what a join has hashed.
// An operator that knows nothing of teams runs in the leader alone, which is also the only one to touch Motions.
type team struct {
	members []*member
	failure atomic.Pointer[error]

	mu sync.Mutex
	// common has what the members share at each step.
	common map[step]any
	scans  []*table.Scan
}

// step is a point that every member comes to: an operator's, and a number that tells the operator's steps apart.
type step struct {
	node   int
	number uint64
}

// member is one worker's place in a team. The leader has rank 0.
type member struct {
	*team
	rank int
	task *task.Task
	wake chan struct{}
	// dealers has its end of each handover that it is in, the outermost first.
	dealers []*dealer
}

func (q *QE) leads() bool { return q.member == nil || q.member.rank == 0 }

// size returns how many workers run the tree.
func (m *member) size() int {
	if m == nil {
		return 1
	}
	return len(m.members)
}

func isTeamwork(n *plan.Node) bool {
	switch n.Op {
	case plan.Scan:
		// The copies of a replicated table must give their rows in one order.
		if n.Lookup != nil || n.Changes != nil || n.SkipFor != 0 || n.Table.Distribution.Policy == catalog.Replicated || n.Table.Generation == catalog.EverySegmentGeneration {
			return false
		}
	case plan.Sort:
		return n.Count != logical.NoLimit
	case plan.Window:
		// Rows that no team would disorder keep their order, which copies of them may rely on.
		if len(n.Keys) == 0 || n.Input().Op != plan.Sort || len(sharedScans(n.Input().Input(), nil)) == 0 {
			return false
		}
	case plan.Filter, plan.Project, plan.Join, plan.Aggregate, plan.Append:
	default:
		return false
	}
	return !slices.ContainsFunc(n.Exprs(), (*logical.Expr).Volatile)
}

// wantsTeam reports whether a tree that has none yet should get one.
func (q *QE) wantsTeam(n *plan.Node) bool {
	// Rows are stored in the order in which they come, and a table's bounds profit from that of its source.
	return q.Workers > 1 && q.Store != nil && q.work == nil && isTeamwork(n) && slices.ContainsFunc(sharedScans(n, nil), q.isLarge) && !q.Plan.Slices[q.Slice].Root.Writes()
}

// sharedScans adds those of a tree that a team would share.
func sharedScans(n *plan.Node, found []*plan.Node) []*plan.Node {
	switch {
	case n.Op == plan.Window && len(n.Keys) > 0 && n.Input().Op == plan.Sort:
		return sharedScans(n.Input().Input(), found)
	case n.Op == plan.Window || !isTeamwork(n):
		return found
	case n.Op == plan.Scan:
		return append(found, n)
	}
	for _, input := range n.Inputs {
		found = sharedScans(input, found)
	}
	return found
}

func (q *QE) isLarge(n *plan.Node) bool {
	if q.Task.Budget().Workers > 0 {
		return true
	}
	generations, rows := []table.Generation{n.Table.Generation}, int64(0)
	for i := 0; n.Routes() && i < len(n.Partitions.Leaves); i++ {
		generations = append(generations, n.Partitions.Leaves[i].Generation)
	}
	for _, size := range q.Store.Sizes(generations) {
		rows += size.Rows
	}
	return rows >= minTeamRows
}

// inTeam runs an operator with helpers, and gives the rows of all.
func (q *QE) inTeam(n *plan.Node, out emit) error {
	ctx, dismiss := context.WithCancel(q.Task.Context())
	t, workers := &team{common: map[step]any{}}, []*QE{q}
	for len(workers) < q.Workers {
		helper := &QE{Plan: q.Plan, Slice: q.Slice, Env: q.Env, Snapshot: q.Snapshot, Task: q.Task.Helper(ctx), Store: q.Store, Port: q.Port}
		helper.Counters, helper.started = q.Counters, q.started
		helper.at.Store(int32(n.ID))
		helper.lendTask()
		workers = append(workers, helper)
	}
	for rank, w := range workers {
		w.member = &member{team: t, rank: rank, task: w.Task, wake: make(chan struct{}, 1)}
		t.members = append(t.members, w.member)
	}
	work := func(w *QE, out emit) error {
		return w.deal(step{node: -1}, n.Output, nil, func(out emit) error { return w.operator(n, out) })(out)
	}
	var helping sync.WaitGroup
	for _, helper := range workers[1:] {
		helping.Go(func() { t.fail(helper.help(func() error { return work(helper, nil) })) })
	}
	defer func() {
		dismiss()
		helping.Wait() // They need no worker to end.
		for _, scan := range t.scans {
			scan.Close()
		}
		q.member = nil
	}()
	return work(q, out)
}

// crash is a helper's panic, which the leader repeats.
type crash string

func (c crash) Error() string { return string(c) }

func (q *QE) help(work func() error) (err error) {
	defer func() {
		if reason := recover(); reason != nil {
			err = crash(fmt.Sprintf("%v\n%s", reason, debug.Stack()))
		}
	}()
	return q.Task.Help(work)
}

func (t *team) fail(err error) {
	if err != nil && t.failure.CompareAndSwap(nil, &err) {
		t.wakeAll()
	}
}

func (t *team) wakeAll() {
	for _, m := range t.members {
		select {
		case m.wake <- struct{}{}:
		default:
		}
	}
}

// change changes what the members share, and has them look at it.
func (t *team) change(do func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	do()
	t.wakeAll()
}

// check fails if another member has, and takes in the rows that wait for this one.
func (m *member) check() error {
	if failure := m.failure.Load(); failure != nil {
		if c, crashed := errors.AsType[crash](*failure); crashed {
			panic(c)
		}
		return *failure
	}
	// Another member may still be in an earlier input of an Append, and sending to a handover further out.
	for _, d := range m.dealers {
		if err := d.receive(); err != nil {
			return err
		}
	}
	return nil
}

// await waits for a state of what the members share. It keeps taking rows, so that those who send them get on.
func (m *member) await(ready func() bool) error {
	for {
		if err := m.check(); err != nil {
			return err
		}
		m.mu.Lock()
		done := ready()
		if m.mu.Unlock(); done {
			return nil
		}
		if _, err := m.task.Wait(task.OnTeam, m.wake, false); err != nil {
			return err
		}
	}
}

// commonAt returns the team's value for a step, which starts as the zero value.
func commonAt[T any](t *team, at step) *T {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.common[at] == nil {
		t.common[at] = new(T)
	}
	return t.common[at].(*T)
}

// fromLeader returns the value that the leader gives. A QE with no team gets its own.
func fromLeader[T any](m *member, at step, value T) (T, error) {
	if m == nil {
		return value, nil
	}
	given := commonAt[*T](m.team, at)
	if m.rank == 0 {
		m.change(func() { *given = &value })
	} else if err := m.await(func() bool { return *given != nil }); err != nil {
		return value, err
	}
	return **given, nil
}
