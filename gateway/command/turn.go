package command

import (
	"context"
	"errors"
	"time"

	"troupe/dtx/snapshot"
	"troupe/slices/plan"
	"troupe/sql/catalog"
)

const (
	// A statement takes precedence over other writers after this many attempts, or sooner if it is not a short one.
	patientAttempts     = 12
	patientLongAttempts = 3
	// firstPrecedence is how long it keeps them out while it only waits.
	firstPrecedence = 100 * time.Millisecond
)

var errPrecedenceOver = errors.New("the statement has kept other writers out for long enough")

// turn is how a statement waits between its attempts. One that keeps losing holds new writers back, but
// lets them on if it is itself kept waiting: an idle transaction must not stop the writers of other rows.
type turn struct {
	*Scope
	tables []catalog.Key
	// patience is the attempts left before it takes precedence.
	patience int
	// allowed doubles whenever it runs out, so the statement gets past a stream of transactions of any length.
	allowed  time.Duration
	precedes bool
}

func (s *Scope) newTurn(p *plan.Plan, tables []catalog.Key) turn {
	t := turn{Scope: s, tables: tables, patience: patientLongAttempts, allowed: firstPrecedence}
	if len(p.Segments()) == 1 {
		t.patience = patientAttempts
	}
	return t
}

// await returns once the statement that was in the way no longer is.
func (t *turn) await(ctx context.Context, other snapshot.Stamp) error {
	if t.patience--; t.patience > 0 {
		return t.awaitStatement(ctx, other)
	}
	return t.waiting(ctx, func(ctx context.Context) error {
		t.precedes = true
		if err := t.Txn.TakePrecedence(ctx, t.tables); err != nil {
			return err
		}
		brief, cancel := context.WithTimeoutCause(ctx, t.allowed, errPrecedenceOver)
		defer cancel()
		if err := t.Txn.AwaitStatement(brief, other); !errors.Is(err, errPrecedenceOver) {
			return firstError(context.Cause(ctx), err)
		}
		t.yield()
		t.allowed *= 2
		return t.Txn.AwaitStatement(ctx, other)
	})
}

func (t *turn) yield() {
	if t.precedes {
		t.precedes = false
		t.Txn.YieldPrecedence()
	}
}

func (s *Scope) awaitStatement(ctx context.Context, other snapshot.Stamp) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return s.waiting(ctx, func(ctx context.Context) error { return s.Txn.AwaitStatement(ctx, other) })
}
