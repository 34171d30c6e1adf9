package table

import (
	"slices"
	"sort"
	"sync"

	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/storage/column"
)

// blockRows is the size at which a block of the row store takes no more records.
const blockRows = vector.BatchRows

// origin says who wrote some rows.
type origin struct {
	// by is nil once every snapshot sees them.
	by *statement
	// order is their place among the table's writes.
	order uint64
}

// group is some rows that lie together: a row group of a file, or a block of the row store.
// The table's lock guards all that can change.
type group struct {
	rows         int
	columnIDs    []uint32
	minID, maxID RowID
	// consecutive says that the ids count up from minID. Otherwise a column holds them.
	consecutive bool

	file   *file
	stored *column.Group
	// block holds the rows of records, and grows until it is sealed.
	block   *vector.Batch
	records []blockRecord
	sealed  bool

	// dead marks the rows that no snapshot sees, and claims has what may still matter of the others.
	dead     bitmap
	deadRows int
	claims   claimPages

	// orders has the group's rows sorted by each key that it has been searched by.
	orders sync.Map
}

// blockRecord is the rows of one record, which end at a place in the block.
type blockRecord struct {
	key []byte
	end int
	origin
}

type bitmap []uint64

func newBitmap(bits int) bitmap   { return make(bitmap, (bits+63)/64) }
func (b bitmap) has(bit int) bool { return bit/64 < len(b) && b[bit/64]>>(bit%64)&1 != 0 }
func (b bitmap) set(bit int)      { b[bit/64] |= 1 << (bit % 64) }

func (g *group) markDead(row int) {
	if missing := row/64 + 1 - len(g.dead); missing > 0 {
		g.dead = append(g.dead, make(bitmap, missing)...)
	}
	if !g.dead.has(row) {
		g.dead.set(row)
		g.deadRows++
	}
}

func (g *group) originOf(row int) origin {
	if g.file != nil {
		return g.file.origin
	}
	return g.records[sort.Search(len(g.records), func(i int) bool { return g.records[i].end > row })].origin
}

// addRecord puts a record's rows in the row store. The caller holds t.mu.
func (t *table) addRecord(key []byte, columnIDs []uint32, rows *vector.Batch, first RowID, from origin) {
	columnIDs = append(slices.Clip(columnIDs), RowIDColumn.ID)
	at := slices.IndexFunc(t.groups, func(g *group) bool {
		return g.block != nil && !g.sealed && slices.Equal(g.columnIDs, columnIDs) &&
			slices.EqualFunc(g.block.Cols[:len(rows.Cols)], rows.Cols, func(a, b *vector.Vector) bool { return a.Class == b.Class })
	})
	if at < 0 {
		g := &group{columnIDs: columnIDs, minID: first, block: &vector.Batch{}}
		for _, col := range rows.Cols {
			g.block.Cols = append(g.block.Cols, vector.New(col.Class))
		}
		g.block.Cols = append(g.block.Cols, vector.New(types.ClassInt))
		at, t.groups = len(t.groups), append(slices.Clip(t.groups), g)
	}
	g := t.groups[at]
	for i, col := range rows.Cols {
		g.block.Cols[i].Append(col)
	}
	for id := first; id < first+RowID(rows.Rows); id++ {
		g.block.Cols[len(rows.Cols)].AppendWord(int64(id))
	}
	g.rows += rows.Rows
	g.block.Rows, g.records = g.rows, append(g.records, blockRecord{key, g.rows, from})
	g.minID, g.maxID = min(g.minID, first), max(g.maxID, first+RowID(rows.Rows)-1)
	g.sealed = g.rows >= blockRows || usedBytes(g.block) >= maxBlockBytes
}

// maxBlockBytes seals a block of wide rows early.
const maxBlockBytes = 1 << 20

// position returns the place of a column among the group's, or -1.
func (g *group) position(col Column) int {
	at := slices.Index(g.columnIDs, col.ID)
	// An id that was given out by a transaction that aborted may come again with another type.
	if at >= 0 && g.block != nil && g.block.Cols[at].Class != col.Type.Class() {
		return -1
	}
	return at
}

// read sets out to a column's values in some rows. For a block, the caller holds
// the table's lock for as long as it uses them.
func (g *group) read(out *vector.Vector, col Column, rows vector.Selection) error {
	switch at := g.position(col); {
	case at >= 0 && g.block != nil:
		out.Gather(g.block.Cols[at], rows)
	case at >= 0:
		chunk, err := g.stored.Chunk(at)
		if err != nil {
			return err
		}
		chunk.ReadRows(out, 0, rows)
	case col.ID == RowIDColumn.ID:
		out.Class = types.ClassInt
		out.Reset(len(rows))
		for i, row := range rows {
			out.Words[i] = int64(g.minID) + int64(row)
		}
	default:
		out.Class = col.Type.Class()
		out.Fill(col.missing(), len(rows))
	}
	return nil
}

func (c Column) missing() types.Value {
	if c.Missing == nil {
		return types.Null
	}
	return *c.Missing
}

// bounds returns what is known of a column of a file's group.
func (g *group) bounds(col Column) column.Bounds {
	switch at := g.position(col); {
	case at >= 0:
		return g.stored.Bounds(at)
	case col.ID == RowIDColumn.ID:
		return column.Bounds{Known: true, Min: types.IntValue(int64(g.minID)), Max: types.IntValue(int64(g.maxID))}
	case col.missing().Null:
		return column.Bounds{Nulls: g.rows}
	}
	return column.Bounds{Known: true, Min: *col.Missing, Max: *col.Missing}
}
