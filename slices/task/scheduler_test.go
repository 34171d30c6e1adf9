package task

import (
	"context"
	"math"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// These run on a simulated clock, on which a sleep stands for work. So they measure the policy, and not the machine.

type simulation struct {
	*Scheduler
	ctx     context.Context
	running sync.WaitGroup
}

func simulate(t *testing.T, scenario func(*simulation)) {
	synctest.Test(t, func(t *testing.T) {
		defer func(real time.Time) { clockStart = real }(clockStart)
		clockStart = time.Now()
		ctx, stop := context.WithCancel(t.Context())
		s := &simulation{Scheduler: NewScheduler(2, 1<<30), ctx: ctx}
		scenario(s)
		stop()
		if s.running.Wait(); len(s.working)+len(s.queries)+s.displaced > 0 {
			t.Errorf("the scheduler is left with %d workers in use, %d queries and %d displaced", len(s.working), len(s.queries), s.displaced)
		}
	})
}

// work runs a task for a time, a millisecond between checks.
func (s *simulation) work(query uint64, share Share, total time.Duration) {
	t := s.NewTask(s.ctx, &Budget{Limits: Limits{Share: share}})
	_ = t.Run(query, func() (err error) {
		for ; total > 0 && err == nil; total -= time.Millisecond {
			time.Sleep(time.Millisecond)
			err = t.Check()
		}
		return err
	})
}

func (s *simulation) saturate(query uint64, share Share, tasks int) {
	for range tasks {
		s.running.Go(func() { s.work(query, share, time.Hour) })
	}
}

// expectCores checks how many of them groups 1 and 2 get for a while.
func (s *simulation) expectCores(t *testing.T, first, second float64) {
	t.Helper()
	worked := func() (by [3]time.Duration) {
		for _, u := range s.Usage() {
			by[u.Group] = u.Worked
		}
		return by
	}
	time.Sleep(time.Second)
	before := worked()
	time.Sleep(4 * time.Second)
	for group, want := range map[int]float64{1: first, 2: second} {
		if got := (worked()[group] - before[group]).Seconds() / 4; math.Abs(got-want) > 0.03 {
			t.Errorf("group %d got %.2f cores, want %.2f", group, got, want)
		}
	}
}

func TestWeightsAndCapsShareOutTheCores(t *testing.T) {
	simulate(t, func(s *simulation) {
		heavy, light := Share{Group: 1, Weight: 300}, Share{Group: 2, Weight: 100}
		s.saturate(1, light, 20)
		s.expectCores(t, 0, 2)
		s.saturate(2, heavy, 3)
		s.expectCores(t, 1.5, 0.5)
		heavy.CapPercent = 20
		s.Regroup(heavy, nil)
		s.expectCores(t, 0.4, 1.6)
		s.Regroup(heavy, []uint64{1})
		s.expectCores(t, 0.4, 0)
		heavy.CapPercent = 0
		s.Regroup(heavy, nil)
		s.Regroup(light, []uint64{1})
		s.expectCores(t, 1.5, 0.5)
	})
}

func TestAShortQueryDoesNotWaitForAnotherGroup(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.saturate(1, Share{Group: 1}, 50)
		for query := range uint64(20) {
			time.Sleep(203 * time.Millisecond)
			started := time.Now()
			if s.work(10+query, Share{Group: 2}, 30*time.Millisecond); time.Since(started) != 30*time.Millisecond {
				t.Errorf("30 ms of work took %v", time.Since(started))
			}
		}
	})
}

func TestYoungQueriesGoFirstButStarveNobody(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.saturate(1, Share{}, 50)
		time.Sleep(time.Second)
		started := time.Now()
		if s.work(2, Share{}, time.Millisecond); time.Since(started) > 3*timeSlice {
			t.Errorf("a short query waited %v in its own group", time.Since(started))
		}
	})
	simulate(t, func(s *simulation) {
		for client := range uint64(8) {
			s.running.Go(func() {
				for query := client << 32; s.ctx.Err() == nil; query++ {
					s.work(query+10, Share{}, time.Millisecond)
				}
			})
		}
		started := time.Now()
		if s.work(1, Share{}, time.Second); time.Since(started) > 2500*time.Millisecond {
			t.Errorf("a second of work took %v among short queries", time.Since(started))
		}
	})
}
