package schedule

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"troupe/actors/coordinator"
	"troupe/gateway/pgwire"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

const (
	// tick is how late a run may start, or a change of a task be noticed.
	tick = 100 * time.Millisecond
	// maxRunning is how many tasks run at once, and maxRunningEach how many of one role's. Others that are due wait.
	maxRunning     = 32
	maxRunningEach = 8
)

var (
	errDropped  = sqlerr.New(sqlerr.QueryCanceled, "canceling the task, since it has been dropped")
	errShutdown = sqlerr.New(sqlerr.AdminShutdown, "the coordinator stopped during the run")
)

// Scheduler runs the tasks of a coordinator.
type Scheduler struct {
	Coordinator *coordinator.Coordinator
	// Open starts the session of a run. The owner of a dynamic table need not be able to log in.
	Open func(ctx context.Context, login pgwire.Login, client pgwire.Client, needsLogin bool) (pgwire.Session, error)
	Log  *slog.Logger

	seen *catalog.Catalog
	jobs map[uint64]*job
	work sync.WaitGroup
}

// job is a task, with when it is due and its latest run.
type job struct {
	object *catalog.Object
	task   catalog.Task
	next   Schedule
	due    time.Time
	// running ends with the run.
	running context.Context
	stop    context.CancelCauseFunc
}

func (j *job) isRunning() bool { return j.running != nil && j.running.Err() == nil }

// Run starts tasks as they become due, until the context ends. It then stops them, and waits.
func (s *Scheduler) Run(ctx context.Context) {
	runs, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer s.work.Wait()
	defer stop(errShutdown)
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			now := time.Now()
			s.follow(s.Coordinator.Catalog(), now)
			s.startDue(runs, now)
		}
	}
}

// follow makes the jobs those of a catalog.
func (s *Scheduler) follow(objects *catalog.Catalog, now time.Time) {
	if objects == s.seen {
		return
	}
	jobs := map[uint64]*job{}
	for _, o := range objects.Scheduled() {
		j, task := s.jobs[o.ID], o.AsTask()
		if j == nil {
			j = &job{}
		}
		if task.Schedule != j.task.Schedule || task.Paused != j.task.Paused {
			var err error
			if j.next, err = Parse(task.Schedule); err != nil {
				s.Log.Warn("a task will not run", "task", task.Name, "error", err)
			}
			if j.due = (time.Time{}); err == nil && !task.Paused {
				j.due = j.next(now)
			}
		}
		j.object, j.task, jobs[o.ID] = o, task, j
	}
	s.seen = objects
	for id, j := range s.jobs {
		if jobs[id] == nil && j.running != nil {
			j.stop(errDropped)
		}
	}
	s.jobs = jobs
	if err := s.Coordinator.TaskRuns.Keep(func(task uint64) bool { return jobs[task] != nil }); err != nil {
		s.Log.Warn("could not delete the history of a task", "error", err)
	}
}

// startDue starts those that have waited longest first. A task never runs twice at once.
func (s *Scheduler) startDue(ctx context.Context, now time.Time) {
	running, byRole := 0, map[catalog.RoleID]int{}
	waiting := slices.DeleteFunc(slices.Collect(maps.Values(s.jobs)), func(j *job) bool {
		if j.isRunning() {
			running, byRole[j.object.Owner()] = running+1, byRole[j.object.Owner()]+1
			return true
		}
		return j.due.IsZero() || j.due.After(now)
	})
	slices.SortFunc(waiting, func(a, b *job) int { return a.due.Compare(b.due) })
	for _, j := range waiting {
		owner := s.seen.Role(j.object.Owner())
		if owner == nil || running == maxRunning || byRole[j.object.Owner()] == maxRunningEach {
			continue
		}
		running, byRole[j.object.Owner()] = running+1, byRole[j.object.Owner()]+1
		// Counting from when it was due keeps an interval from drifting. Times that have passed meanwhile are left out.
		if j.due = j.next(j.due); !j.due.After(now) {
			j.due = j.next(now)
		}
		j.running, j.stop = context.WithCancelCause(ctx)
		started := *j
		s.work.Go(func() {
			defer started.stop(nil)
			s.perform(started.running, started, owner)
		})
	}
}
