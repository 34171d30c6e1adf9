package session

import (
	"context"
	"time"

	"troupe/actors/coordinator"
	"troupe/gateway/command"
	"troupe/sql/function"
)

// advisoryLocks keeps a statement's waits for advisory locks to its lock_timeout.
type advisoryLocks struct {
	*coordinator.Advisory
	timeout time.Duration
}

func (a advisoryLocks) Lock(ctx context.Context, lock function.AdvisoryLock, wait bool) (bool, error) {
	if wait && a.timeout > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, a.timeout, command.ErrLockTimeout)
		defer stop()
	}
	return a.Advisory.Lock(ctx, lock, wait)
}
