package coordinator

import (
	"context"
	"fmt"
	"slices"
	"time"

	"troupe/actors/link"
	"troupe/actors/message"
	"troupe/dtx/snapshot"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

// tidyInterval is the pause between rounds of clean-up.
const tidyInterval = 400 * time.Millisecond

// horizon returns the first transaction that some snapshot, or some segment, may not know to have ended.
func (c *Coordinator) horizon() snapshot.XID {
	horizon := snapshot.XID(c.xids.next)
	for _, oldest := range c.readers {
		horizon = min(horizon, oldest)
	}
	for xid := range c.unsettled {
		horizon = min(horizon, xid)
	}
	return horizon
}

// keepTidy has the segments clean up behind the horizon, whenever they may have something to do.
func (c *Coordinator) keepTidy() {
	var tidied snapshot.XID
	var idle bool
	var lastFailure string
	for {
		select {
		case <-c.life.Done():
			return
		case <-time.After(tidyInterval):
		}
		if broken := c.store.kv.Err(); broken != nil {
			c.halt(fmt.Errorf("the coordinator cannot write: %w", broken))
		}
		horizon, err := c.currentHorizon()
		if err != nil || idle && horizon == tidied {
			continue
		}
		tidied = horizon
		if idle, err = c.tidy(c.life, horizon, nil); err != nil && c.life.Err() == nil && !sqlerr.Is(err, sqlerr.InterconnectError) && err.Error() != lastFailure {
			lastFailure = err.Error()
			c.log.Warn("cleaning up; will try again", "error", err)
		}
	}
}

func (c *Coordinator) currentHorizon() (snapshot.XID, error) {
	horizon := make(chan snapshot.XID, 1)
	if err := c.do(func() error { horizon <- c.horizon(); return nil }); err != nil {
		return 0, err
	}
	return <-horizon, nil
}

func (c *Coordinator) tidy(ctx context.Context, horizon snapshot.XID, thorough []catalog.Generation) (idle bool, err error) {
	answers, err := c.Link.Ask(ctx, c.Link.All(), message.Request{Tidy: &message.Tidy{Horizon: horizon, Thorough: thorough}})
	return err == nil && !slices.ContainsFunc(answers, func(a message.Answer) bool { return !a.Idle }), err
}

// Vacuum does now what the background does in time, and leaves some tables no dead row that it can remove.
func (c *Coordinator) Vacuum(ctx context.Context, generations []catalog.Generation) error {
	if err := c.Link.Await(ctx, c.Link.All()); err != nil {
		return err
	}
	horizon, err := c.currentHorizon()
	if err == nil {
		_, err = c.tidy(ctx, horizon, generations)
	}
	return link.Retryable(err)
}
