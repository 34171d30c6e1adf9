package table

import (
	"context"
	"slices"

	"troupe/dtx/snapshot"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/vector"
	"troupe/storage/column"
)

// Which says what rows a scan gives.
type Which uint8

const (
	// Visible rows are those that the snapshot sees.
	Visible Which = iota
	// Written rows are those that one command of the snapshot's transaction added, and Deleted those that it deleted.
	Written
	Deleted
	// Contending rows are all that may hold a key, whoever wrote them. RowGroup.Standing tells more.
	Contending
)

// Request describes a scan.
type Request struct {
	Generation Generation
	Columns    []Column
	Snapshot   *snapshot.Snapshot
	Which      Which
	// Command is the one that Written and Deleted mean, and that contends with the Contending rows.
	Command snapshot.Command
	// Span, if set, narrows or widens the Visible rows by what has been done from Command on.
	Span logical.Span
	// SkipFor, if set, leaves out the rows on which such a claim would meet a conflict.
	SkipFor logical.ClaimKind
	Lookup  *Lookup
	// Backward gives the last row groups first.
	Backward bool
}

// Scan hands out the row groups of a table as it was at the start. One goroutine uses it at a time, and any other may use a group.
type Scan struct {
	Request
	table *table
	// files are pinned until Close.
	files  []*file
	groups []*group
	// own is the place of the command's last write among the table's, and published that of anyone's.
	own, published uint64
	closed         bool
	scratch        vector.Vector
}

// maxGatheredBytes ends a row group of gathered rows early, to bound memory.
const maxGatheredBytes = 8 << 20

var errScanClosed = sqlerr.New(sqlerr.QueryCanceled, "the table scan is closed")

// Scan starts to read. It first waits, until ctx ends, for the outcome of any writer of the table
// that the snapshot calls finished but that is still committing here.
func (s *Store) Scan(ctx context.Context, request Request) (*Scan, error) {
	t, err := s.awaitOutcomes(ctx, request.Generation, request.Snapshot)
	scan := &Scan{Request: request, table: t}
	if err != nil || t == nil {
		return scan, err
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.damage != nil {
		return nil, t.damage
	}
	scan.files, scan.groups, scan.published = slices.Clone(t.files), t.groups, t.published
	if request.Backward {
		scan.groups = slices.Clone(t.groups)
		slices.Reverse(scan.groups)
	}
	for _, f := range t.files {
		f.holders.Add(1)
	}
	for i := 0; request.Which == Contending && i < len(t.groups); i++ {
		scan.own = max(scan.own, t.groups[i].lastWrite(request.stamp()))
	}
	return scan, nil
}

func (r *Request) stamp() snapshot.Stamp {
	return snapshot.Stamp{XID: r.Snapshot.Own.XID, Command: r.Command}
}

// lastWrite returns the place of a statement's last write to the group, or 0.
func (g *group) lastWrite(stamp snapshot.Stamp) uint64 {
	if g.file != nil && g.file.by.is(stamp) {
		return g.file.order
	}
	for _, r := range slices.Backward(g.records) {
		if r.by.is(stamp) {
			return r.order
		}
	}
	return 0
}

func (st *statement) is(stamp snapshot.Stamp) bool { return st != nil && st.Stamp == stamp }

// awaitOutcomes settles what the snapshot sees. A writer that it calls finished and that has
// not begun to commit here has aborted.
func (s *Store) awaitOutcomes(ctx context.Context, generation Generation, snap *snapshot.Snapshot) (*table, error) {
	var awaited []*transaction
	s.mu.RLock()
	t := s.tables[generation]
	for xid, txn := range s.transactions {
		if txn.mayCommit && !txn.hasEnded() && xid != snap.Own.XID && snap.Finished(xid) && txn.tables[t] {
			awaited = append(awaited, txn)
		}
	}
	if t != nil && t.dropped {
		t = nil
	}
	s.mu.RUnlock()
	for _, txn := range awaited {
		select {
		case <-txn.ended:
		case <-s.closed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return t, s.checkOpen()
}

// wantsFrom reports whether the scan may want rows of an origin, whatever their claims.
func (s *Scan) wantsFrom(from origin) bool {
	switch {
	case from.order > s.published:
		return false
	case s.Which == Written:
		return from.by.is(s.stamp())
	case s.Which == Visible:
		return from.by.seenBy(s.Snapshot) && (s.Span == 0 || s.isRecent(from.by) == (s.Span == logical.Added))
	}
	return from.by == nil || !from.by.undone()
}

// isRecent reports whether a statement is the transaction's own, from Command on.
func (r *Request) isRecent(st *statement) bool {
	return st != nil && st.XID == r.Snapshot.Own.XID && st.Command >= r.Command
}

// wantsWith reports whether the scan wants a row that has some claims, or none.
func (s *Scan) wantsWith(c *claim) bool {
	switch s.Which {
	case Deleted:
		return c != nil && c.kind == logical.Delete && c.by.is(s.stamp())
	case Contending:
		return true
	}
	removed := c.removes() && c.by.seenBy(s.Snapshot)
	if s.Span == logical.Removed || s.Span == logical.Earlier && removed {
		return removed && s.isRecent(c.by)
	}
	return !removed && (s.SkipFor == 0 || c.obstacle(s.SkipFor, s.Snapshot) == nil)
}

// Next returns the next row group, or nil at the end. Groups can be read until Close.
// The few rows that a lookup finds in a group, and those of the row store, are gathered into one.
func (s *Scan) Next() (*RowGroup, error) {
	if s.closed {
		return nil, errScanClosed
	}
	gathered := &RowGroup{scan: s}
	for ; len(s.groups) > 0 && !gathered.full(); s.groups = s.groups[1:] {
		g := s.groups[0]
		var rows vector.Selection
		if g.file != nil {
			s.table.mu.RLock()
			wanted := s.wantsFrom(g.file.origin) && g.deadRows < g.rows && (g.claims != nil || s.wantsWith(nil))
			s.table.mu.RUnlock()
			if !wanted {
				continue
			}
			few := false
			if !s.wantsWith(nil) {
				rows, few = s.claimedRows(g)
			} else if s.Lookup != nil {
				var err error
				if rows, few, err = g.searchStored(s.Lookup); err != nil {
					return nil, err
				}
			}
			if !few && gathered.Rows > 0 {
				break
			} else if !few {
				s.groups = s.groups[1:]
				return &RowGroup{Rows: g.rows, scan: s, whole: g}, nil
			} else if len(rows) == 0 {
				continue
			}
		}
		if err := s.gather(gathered, g, rows); err != nil {
			return nil, err
		}
	}
	if gathered.Rows == 0 {
		return nil, nil
	}
	return gathered, nil
}

// claimedRows returns the rows of a file's group whose claims make them wanted, or false if they are many.
func (s *Scan) claimedRows(g *group) (rows vector.Selection, few bool) {
	s.table.mu.RLock()
	defer s.table.mu.RUnlock()
	g.claims.each(g.rows, func(row int, c *claim) {
		if len(rows) <= vector.BatchRows && s.wantsWith(c) {
			rows = append(rows, int32(row))
		}
	})
	return rows, len(rows) <= vector.BatchRows
}

func (g *RowGroup) full() bool {
	return g.Rows+2*blockRows > column.MaxRows || g.Rows > 0 && usedBytes(g.gathered) >= maxGatheredBytes
}

// gather copies the wanted rows of a block, or those among some of a file's group.
func (s *Scan) gather(into *RowGroup, g *group, candidates vector.Selection) error {
	s.table.mu.RLock()
	defer s.table.mu.RUnlock()
	if g.block != nil && g.claims == nil && !s.wantsWith(nil) {
		return nil
	} else if g.block != nil {
		candidates = s.candidates(g)
	}
	var rows vector.Selection
	for _, row := range candidates {
		if !g.dead.has(int(row)) && s.wantsWith(g.claims.of(int(row))) && (g.file != nil || s.wantsFrom(g.originOf(int(row)))) {
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		return nil
	}
	if into.gathered == nil {
		into.gathered = newBatch(s.Columns)
	}
	for i, col := range s.Columns {
		if err := g.read(&s.scratch, col, rows); err != nil {
			return err
		}
		into.gathered.Cols[i].Append(&s.scratch)
	}
	into.Rows += len(rows)
	into.sources = append(into.sources, source{g, rows})
	return nil
}

func (s *Scan) candidates(block *group) (rows vector.Selection) {
	switch {
	case s.Lookup != nil:
		return block.searchBlock(s.Lookup, block.rows)
	case s.Which != Written && s.Span != logical.Added:
		return vector.AllRows(block.rows)
	}
	from := 0
	for _, r := range block.records {
		for row := from; s.isRecent(r.by) && row < r.end; row++ {
			rows = append(rows, int32(row))
		}
		from = r.end
	}
	return rows
}

// Close releases what the scan pins. Repeating it does nothing.
func (s *Scan) Close() {
	release(s.files)
	s.files, s.closed = nil, true
}
