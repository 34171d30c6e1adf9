package function

import (
	"context"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// AdvisoryKey is one bigint or two integers, which never name the same lock. Parts says which.
type AdvisoryKey struct {
	Parts  int
	Values [2]int64
}

// AdvisoryLock is a lock whose meaning is the application's.
type AdvisoryLock struct {
	Key AdvisoryKey
	// UntilEnd says that it lasts as long as the transaction, rather than until it is unlocked.
	Shared, UntilEnd bool
}

// AdvisoryLocks are those of a session.
type AdvisoryLocks interface {
	// Lock takes a lock. If it may not wait, it reports whether it could.
	Lock(ctx context.Context, lock AdvisoryLock, wait bool) (bool, error)
	// Unlock undoes one Lock, and reports whether there was one.
	Unlock(AdvisoryLock) bool
	UnlockAll()
}

func init() {
	for _, args := range [][]types.Type{{types.Int8}, {types.Int4, types.Int4}} {
		for suffix, shared := range map[string]bool{"": false, "_shared": true} {
			for name, untilEnd := range map[string]bool{"advisory_lock": false, "advisory_xact_lock": true} {
				lock := AdvisoryLock{Shared: shared, UntilEnd: untilEnd}
				defineAdvisory("pg_"+name+suffix, types.Text, lock, args, func(ctx context.Context, locks AdvisoryLocks, l AdvisoryLock) (bool, error) {
					return locks.Lock(ctx, l, true)
				})
				defineAdvisory("pg_try_"+name+suffix, types.Bool, lock, args, func(ctx context.Context, locks AdvisoryLocks, l AdvisoryLock) (bool, error) {
					return locks.Lock(ctx, l, false)
				})
			}
			defineAdvisory("pg_advisory_unlock"+suffix, types.Bool, AdvisoryLock{Shared: shared}, args, func(_ context.Context, locks AdvisoryLocks, l AdvisoryLock) (bool, error) {
				return locks.Unlock(l), nil
			})
		}
	}
	defineAdvisory("pg_advisory_unlock_all", types.Text, AdvisoryLock{}, nil, func(_ context.Context, locks AdvisoryLocks, _ AdvisoryLock) (bool, error) {
		locks.UnlockAll()
		return true, nil
	})
}

// defineAdvisory declares a function that acts on the lock that its arguments name. Empty text stands for void.
func defineAdvisory(name string, result types.Type, kind AdvisoryLock, args []types.Type, act func(context.Context, AdvisoryLocks, AdvisoryLock) (bool, error)) {
	run := func(c *Call, row int) (done bool, err error) {
		if c.Env.Advisory == nil || c.Env.Block == nil {
			return false, sqlerr.Unsupported("%s in this place", name)
		}
		lock := kind
		lock.Key.Parts = len(args)
		for i := range args {
			lock.Key.Values[i] = c.Args[i].Words[row]
		}
		err = c.Env.Block(func(ctx context.Context) (err error) {
			done, err = act(ctx, c.Env.Advisory, lock)
			return err
		})
		return done, err
	}
	kernel := perRow(asBool, run)
	if result == types.Text {
		kernel = perRow(asText, func(c *Call, row int) ([]byte, error) {
			_, err := run(c, row)
			return nil, err
		})
	}
	define(name, result, kernel, args...).withVolatility(Volatile).OnCoordinator = true
}
