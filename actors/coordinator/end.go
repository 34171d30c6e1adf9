package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"troupe/actors/link"
	"troupe/actors/message"
	"troupe/dtx/commit"
	"troupe/dtx/lock"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/storage/kv"
)

const (
	// retryDelay is the pause before a request that failed is sent again.
	retryDelay = 200 * time.Millisecond
	// answerTimeout is how long a segment has to answer one.
	answerTimeout = time.Minute
	// outcomeTimeout is how long a client waits to hear whether it has committed. It is above the time of any failover.
	outcomeTimeout = 30 * time.Second
	// maxForgotten bounds the old decisions that are deleted along with a new one.
	maxForgotten = 1000
)

// ending drives the commit machine of one transaction, inside the actor.
type ending struct {
	*Coordinator
	txn     *Transaction
	machine *commit.Machine
	// decided says that the store has a record of the transaction.
	decided bool
	// complained says that a failed request has been logged.
	complained bool
	refusal    error
	outcome    chan error
}

// Commit ends the transaction. If it returns nil, the transaction is durable and every later snapshot sees it.
func (t *Transaction) Commit() error {
	for _, generation := range t.retired {
		t.footprint.Written[generation] = true
	}
	err := t.end(t.doomed)
	if err == nil && len(t.stats)+len(t.retired) > 0 {
		t.coordinator.stats.commit(t.stats, t.retired)
	}
	return err
}

// Rollback ends the transaction and removes what it wrote.
func (t *Transaction) Rollback() {
	// It fails only if the coordinator has stopped, which aborts the transaction too.
	_ = t.end(errRolledBack)
}

var (
	errRolledBack      = sqlerr.New(sqlerr.TransactionRollback, "the transaction was rolled back")
	errNotSerializable = sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to read/write dependencies among transactions").
				WithDetail("A table that the transaction read has changed since its snapshot.").WithHint("The transaction might succeed if retried.")
)

// end commits the transaction, unless it is given a reason not to.
func (t *Transaction) end(refusal error) error {
	if !t.askedForLocks {
		return nil
	}
	e := &ending{Coordinator: t.coordinator, txn: t, refusal: refusal, outcome: make(chan error, 1)}
	e.send(func() {
		if e.refusal == nil && !e.validator.Validate(&t.footprint) {
			e.refusal = errNotSerializable
		}
		var actions []commit.Action
		if e.refusal == nil {
			e.machine, actions = commit.Start(sortedKeys(t.writers), len(t.changes) > 0)
		} else {
			e.machine, actions = commit.Rollback(sortedKeys(t.touched))
		}
		e.perform(actions)
	})
	if t.stamp.XID == 0 && len(t.changes) == 0 {
		return nil // Whatever comes next is behind this in the actor's mailbox.
	}
	return e.await()
}

// await returns the outcome, or fails with 08007 if that is not to be had. The transaction then ends in its own time.
func (e *ending) await() error {
	check := time.NewTicker(retryDelay)
	defer check.Stop()
	for started := time.Now(); ; {
		var cause error
		select {
		case err := <-e.outcome:
			return link.Retryable(err)
		case <-e.life.Done():
			cause = context.Cause(e.life)
		case <-check.C:
			if cause = e.Link.CutOff(); cause == nil && time.Since(started) > outcomeTimeout {
				cause = errors.New("a segment or the standby does not answer")
			}
		}
		if cause != nil {
			return sqlerr.New(sqlerr.TransactionResolutionUnknown, "the outcome of the transaction is unknown: %v", cause)
		}
	}
}

func (e *ending) perform(actions []commit.Action) {
	for _, action := range actions {
		switch action.Step {
		case commit.Decide:
			e.decide()
		case commit.Finish:
			e.finish()
		case commit.Forget:
			if delete(e.unsettled, e.txn.stamp.XID); e.decided {
				e.forgotten = append(e.forgotten, e.txn.stamp.XID)
			}
		default:
			e.ask(action)
		}
	}
}

func (e *ending) ask(action commit.Action) {
	end := &message.End{Step: action.Step, XID: e.txn.stamp.XID}
	if !e.decided {
		end.Incarnation = e.txn.writers[action.Segment]
	}
	answered := func(committed bool, err error) { e.send(func() { e.answered(action, committed, err) }) }
	if e.Link.Post(action.Segment, message.Request{End: end}, func(a message.Answer) { answered(a.Committed, a.Failure()) }) {
		return
	}
	e.work.Go(func() {
		ctx, cancel := context.WithTimeout(e.life, answerTimeout)
		defer cancel()
		answers, err := e.Link.Ask(ctx, []int{action.Segment}, message.Request{End: end})
		answered(len(answers) > 0 && answers[0].Committed, err)
	})
}

func (e *ending) answered(action commit.Action, committed bool, err error) {
	if e.perform(e.machine.Answered(action, committed, err)); err == nil || !slices.Contains(e.machine.Pending(), action) {
		return
	}
	if !e.complained && !sqlerr.Is(err, sqlerr.InterconnectError) {
		e.complained = true
		e.log.Warn("ending a transaction; will try again", "xid", e.txn.stamp.XID, "segment", action.Segment, "error", err)
	}
	time.AfterFunc(retryDelay, func() { e.send(func() { e.ask(action) }) })
}

// decide writes the record that commits the transaction.
func (e *ending) decide() {
	var batch kv.Batch
	old := e.forgotten[:min(len(e.forgotten), maxForgotten)]
	for _, xid := range old {
		batch.Delete(numberedKey(decisionRecord, xid))
	}
	if e.forgotten = e.forgotten[len(old):]; len(e.txn.writers) > 0 {
		batch.Set(numberedKey(decisionRecord, e.txn.stamp.XID), nil)
	}
	e.work.Go(func() {
		err := e.store.writeChanges(batch, e.txn.changes, e.txn.owner)
		if broken := e.store.kv.Err(); err != nil && broken != nil {
			// The record may be on disk or not, and only recovery can tell.
			e.halt(fmt.Errorf("the coordinator cannot write: %w", broken))
			return
		}
		e.send(func() {
			e.decided = err == nil && len(e.txn.writers) > 0
			e.perform(e.machine.Decided(err))
		})
	})
}

// retirement is storage that no table has any more, with the transactions that may still read it.
type retirement struct {
	generations []catalog.Generation
	readers     map[lock.Owner]bool
}

func (e *ending) finish() {
	t := e.txn
	delete(e.inProgress, t.stamp.XID)
	delete(e.pins, t.owner)
	delete(e.pids, t.owner)
	delete(e.readers, t.owner)
	e.validator.Finish(&t.footprint, e.machine.Committed)
	e.openGates(t.owner)
	if e.machine.Committed {
		e.widest.Store(max(e.widest.Load(), int64(t.widened)))
		if e.catalog.Store(e.Catalog().Apply(t.changes...)); len(t.retired) > 0 {
			e.retired = append(e.retired, retirement{t.retired, maps.Clone(e.pins)})
		}
	}
	e.wake(e.locks.Release(t.owner))
	e.outcome <- cmp.Or(e.refusal, e.machine.Err)
	e.retired = slices.DeleteFunc(e.retired, func(r retirement) bool {
		if delete(r.readers, t.owner); len(r.readers) == 0 {
			for _, generation := range r.generations {
				e.validator.Forget(generation)
			}
			e.work.Go(func() { e.drop(r.generations) })
		}
		return len(r.readers) == 0
	})
}

// drop frees storage on every segment, as each can be reached.
func (c *Coordinator) drop(generations []catalog.Generation) {
	for left := c.Link.All(); ; {
		answers, _ := c.Link.Ask(c.life, left, message.Request{Drop: generations}) // Each answer has its own error.
		left = nil
		for _, answer := range answers {
			if sqlerr.Is(answer.Failure(), sqlerr.InterconnectError) {
				left = append(left, answer.Segment)
			} else if answer.Err != nil {
				c.log.Warn("dropped tables keep their space until the next start", "error", answer.Err)
			}
		}
		if len(left) == 0 {
			return
		}
		select {
		case <-c.life.Done():
			return
		case <-time.After(5 * retryDelay):
		}
	}
}
