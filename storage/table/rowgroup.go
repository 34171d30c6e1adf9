package table

import (
	"cmp"

	"troupe/dtx/snapshot"
	"troupe/sql/vector"
	"troupe/storage/column"
)

// RowGroup is from 1 to column.MaxRows rows of a scan. Its columns are numbered as the scan's are.
type RowGroup struct {
	Rows int

	scan *Scan
	// The rows are either a whole group of a file, or gathered from several sources.
	whole    *group
	gathered *vector.Batch
	sources  []source
	chunks   []*column.Chunk
}

type source struct {
	group *group
	rows  vector.Selection
}

// Gathered returns the rows if they are in memory, all of them wanted. Otherwise it is nil.
func (g *RowGroup) Gathered() *vector.Batch {
	if g.gathered != nil {
		g.gathered.Rows = g.Rows
	}
	return g.gathered
}

// Share returns a group that is not Gathered, for another goroutine to read at the same time.
func (g *RowGroup) Share() *RowGroup { return &RowGroup{Rows: g.Rows, scan: g.scan, whole: g.whole} }

// Unwanted has a bit set for each row that is not part of the scan's result. It may be short, or nil.
func (g *RowGroup) Unwanted() []uint64 {
	if g.whole == nil {
		return nil
	}
	g.scan.table.mu.RLock()
	defer g.scan.table.mu.RUnlock()
	unclaimed := g.scan.wantsWith(nil)
	if g.whole.deadRows == 0 && g.whole.claims == nil && unclaimed {
		return nil
	}
	unwanted := newBitmap(g.Rows)
	copy(unwanted, g.whole.dead)
	var last *claim
	wanted := unclaimed
	test := func(row int, c *claim) {
		if c != last {
			last, wanted = c, g.scan.wantsWith(c)
		}
		if !wanted {
			unwanted.set(row)
		}
	}
	if unclaimed {
		g.whole.claims.each(g.Rows, test)
	}
	for row := 0; !unclaimed && row < g.Rows; row++ {
		test(row, g.whole.claims.of(row))
	}
	return unwanted
}

// Bounds returns the bounds of a column, without reading from disk.
func (g *RowGroup) Bounds(i int) column.Bounds {
	if g.whole == nil {
		return column.BoundsOf(g.gathered.Cols[i])
	}
	return g.whole.bounds(g.scan.Columns[i])
}

// ReadRows sets a batch, which has the scan's columns, to some rows.
func (g *RowGroup) ReadRows(out *vector.Batch, rows vector.Selection) error {
	if g.whole == nil {
		out.Gather(g.gathered, rows)
		return nil
	}
	out.Rows = len(rows)
	for i, col := range g.scan.Columns {
		if err := g.whole.read(out.Cols[i], col, rows); err != nil {
			return err
		}
	}
	return nil
}

// Chunk returns a column, loading it on first use.
func (g *RowGroup) Chunk(i int) (_ *column.Chunk, err error) {
	if g.chunks == nil {
		g.chunks = make([]*column.Chunk, len(g.scan.Columns))
	}
	if g.chunks[i] == nil {
		g.chunks[i], err = g.load(i)
	}
	return g.chunks[i], err
}

func (g *RowGroup) load(i int) (*column.Chunk, error) {
	if g.whole == nil {
		return column.NewChunk(g.gathered.Cols[i])
	}
	col := g.scan.Columns[i]
	if at := g.whole.position(col); at >= 0 {
		return g.whole.stored.Chunk(at)
	}
	var values vector.Vector
	if err := g.whole.read(&values, col, vector.AllRows(g.Rows)); err != nil {
		return nil, err
	}
	return column.NewChunk(&values)
}

// Standing is how a row bears on a key that the scan's command has written too.
type Standing uint8

const (
	// Gone rows do not hold their key. Nor does a later write that is in progress, which will itself wait.
	Gone Standing = iota
	// Vacated rows have been removed by the scan's own transaction. All others who write their key wait for it.
	Vacated
	// Own rows are the command's.
	Own
	// Seen and Unseen rows hold their key for good, and the snapshot does or does not see them.
	Seen
	Unseen
	// Undecided rows hang on a transaction in progress.
	Undecided
)

// Standing judges a Contending row by the latest state, and names the other statement that it hangs on.
func (g *RowGroup) Standing(row int) (Standing, snapshot.Stamp) {
	s, at := g.scan, g.whole
	for _, from := range g.sources {
		if row < len(from.rows) {
			at, row = from.group, int(from.rows[row])
			break
		}
		row -= len(from.rows)
	}
	s.table.mu.RLock()
	defer s.table.mu.RUnlock()
	certain := func(st *statement) bool { return st == nil || st.XID == s.Snapshot.Own.XID || st.txn.committed.Load() }
	from, c := at.originOf(row), at.claims.of(row)
	switch {
	case at.dead.has(row) || from.by != nil && from.by.undone():
		return Gone, snapshot.Stamp{}
	case c.removes() && c.by.XID == s.Snapshot.Own.XID:
		return Vacated, snapshot.Stamp{}
	// A later removal will not do even if it has committed: the scan may have missed the row's next version.
	case c.removes() && certain(c.by) && cmp.Or(s.Snapshot.Latest, s.Snapshot).Finished(c.by.XID):
		return Gone, snapshot.Stamp{}
	case !certain(from.by) && from.order > s.own:
		return Gone, snapshot.Stamp{}
	case !certain(from.by):
		return Undecided, from.by.Stamp
	case c.removes():
		return Undecided, c.by.Stamp
	case from.by.is(s.stamp()):
		return Own, snapshot.Stamp{}
	case from.by.seenBy(s.Snapshot):
		return Seen, snapshot.Stamp{}
	}
	return Unseen, from.by.Stamp
}
