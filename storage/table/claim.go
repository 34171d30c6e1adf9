package table

import (
	"cmp"

	"troupe/dtx/snapshot"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/vector"
)

// claim is a list of the claims on a row, newest first. It never changes, so rows share it.
// Nothing is put above a removal that may count, so only the first claim can hide a row.
type claim struct {
	by   *statement
	kind logical.ClaimKind
	next *claim
}

func (c *claim) removes() bool { return c != nil && c.kind >= logical.Replace && !c.by.undone() }

const pageRows = 256

// claimPages holds a group's claims. A page whose rows all have the same takes no room,
// so claiming a whole table costs little.
type claimPages []claimPage

type claimPage struct {
	all  *claim
	each *[pageRows]*claim
}

func (p claimPages) of(row int) *claim {
	switch {
	case row/pageRows >= len(p):
		return nil
	case p[row/pageRows].each == nil:
		return p[row/pageRows].all
	}
	return p[row/pageRows].each[row%pageRows]
}

func (p *claimPages) set(row int, c *claim) {
	if missing := row/pageRows + 1 - len(*p); missing > 0 {
		*p = append(*p, make(claimPages, missing)...)
	}
	page := &(*p)[row/pageRows]
	if page.each == nil {
		page.each = new([pageRows]*claim)
		for i := range page.each {
			page.each[i] = page.all
		}
	}
	if page.each[row%pageRows] = c; page.each[0] == c && page.each[pageRows-1] == c {
		page.collapse()
	}
}

func (p *claimPage) collapse() {
	for _, c := range p.each {
		if c != p.each[0] {
			return
		}
	}
	p.all, p.each = p.each[0], nil
}

// each visits the claimed rows among the first n.
func (p claimPages) each(n int, visit func(row int, c *claim)) {
	for at, page := range p {
		for row := at * pageRows; (page.each != nil || page.all != nil) && row < min(n, (at+1)*pageRows); row++ {
			if c := p.of(row); c != nil {
				visit(row, c)
			}
		}
	}
}

// obstacle returns the claim of another transaction that keeps a statement from making one of a kind.
// A lock holds until the coordinator has seen its transaction end, since what that did under
// the lock is not visible before.
func (c *claim) obstacle(kind logical.ClaimKind, snap *snapshot.Snapshot) *claim {
	for latest := cmp.Or(snap.Latest, snap); c != nil; c = c.next {
		switch {
		case c.by.XID == snap.Own.XID || c.by.undone():
		case c.removes(), !latest.Finished(c.by.XID) && max(kind, c.kind) > logical.ForShare:
			return c
		}
	}
	return nil
}

// Claimer locks or removes rows for one statement. One goroutine uses it at a time.
type Claimer struct {
	store *Store
	table *table
	snap  *snapshot.Snapshot
	kind  logical.ClaimKind

	finder finder
	// made remembers the claim that was put above each other one.
	made    map[*claim]*claim
	removed idRuns
	fresh   vector.Selection
}

// NewClaimer returns a claimer for the statement of a snapshot.
func (s *Store) NewClaimer(generation Generation, kind logical.ClaimKind, snap *snapshot.Snapshot) *Claimer {
	return &Claimer{store: s, table: s.tableOf(generation), snap: snap, kind: kind, made: map[*claim]*claim{}}
}

// Claim claims some rows that the snapshot sees, and returns those of them that the transaction had not
// removed already. It fails with a *snapshot.Conflict at a row that another transaction holds or has removed.
// The statement must then be voided, or its transaction aborted.
func (c *Claimer) Claim(ids []int64, rows vector.Selection) (vector.Selection, error) {
	st, err := c.store.statementOf(c.snap.Own, c.table)
	if err == nil {
		err = c.claimAll(st, ids, rows)
	}
	if err == nil && len(c.removed) >= maxRecordRuns {
		err = c.Finish()
	}
	return c.fresh, err
}

func (c *Claimer) claimAll(st *statement, ids []int64, rows vector.Selection) error {
	t := c.table
	t.mu.Lock()
	defer t.mu.Unlock()
	t.untidy, c.fresh, c.finder.last = true, c.fresh[:0], nil
	for _, at := range rows {
		id := RowID(ids[at])
		g, row, err := c.finder.find(t, id)
		if err != nil {
			return err
		} else if g == nil || g.dead.has(row) {
			return sqlerr.New(sqlerr.InternalError, "row %d is gone, although a snapshot sees it", id)
		}
		held := g.claims.of(row)
		if other := held.obstacle(c.kind, c.snap); other != nil {
			return other.conflict()
		} else if held.removes() {
			continue
		}
		if c.fresh = append(c.fresh, at); c.made[held] == nil {
			c.made[held] = c.above(held, st)
		}
		if g.claims.set(row, c.made[held]); c.kind >= logical.Replace {
			c.removed.add(id)
		}
	}
	return nil
}

func (c *claim) conflict() *snapshot.Conflict {
	return &snapshot.Conflict{With: c.by.Stamp, Committed: c.removes() && c.by.txn.committed.Load()}
}

// above returns the list of a statement's claim and those of the earlier ones that still hold.
func (c *Claimer) above(earlier *claim, st *statement) *claim {
	var kept *claim
	covered := false
	for latest := cmp.Or(c.snap.Latest, c.snap); earlier != nil; earlier = earlier.next {
		own := earlier.by.XID == st.XID
		if !earlier.by.undone() && (own || !latest.Finished(earlier.by.XID)) {
			kept, covered = &claim{earlier.by, earlier.kind, kept}, covered || own && earlier.kind >= c.kind
		}
	}
	if covered {
		return kept
	}
	return &claim{st, c.kind, kept}
}

// Finish adds the claims so far to the transaction.
func (c *Claimer) Finish() error {
	t, r := c.table, record{table: c.table}
	if len(c.removed) > 0 {
		number, err := c.store.rowIDs.take(1)
		if err != nil {
			return err
		}
		r.key, r.value = removalKey.key(uint64(t.generation), number), c.removed.appendTo(stampedValue(c.snap.Own))
		c.removed = c.removed[:0]
	}
	return c.store.add(c.snap.Own, r, func(st *statement) {
		t.removals, t.untidy = append(t.removals, removal{r.key, st, len(r.value)}), true
	})
}
