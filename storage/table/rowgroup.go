package table

import (
	"sort"
	"sync"

	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/storage/column"
)

// RowGroup is from 1 to column.MaxRows rows, all of which the scan's snapshot sees.
// Its columns are numbered as the scan's are. It is safe for concurrent use.
type RowGroup struct {
	Rows int

	cols []Column
	runs []idRun
	// The rows are either in a file, where positions finds each column, or coalesced.
	stored    *column.Group
	positions []int
	coalesced *vector.Batch

	mu     sync.Mutex
	chunks []*column.Chunk
}

// idRun says that ids are consecutive from a row on.
type idRun struct {
	row int
	id  RowID
}

func (g *RowGroup) addRun(first RowID, rows int) {
	if g.Rows == 0 || g.RowID(g.Rows-1)+1 != first {
		g.runs = append(g.runs, idRun{g.Rows, first})
	}
	g.Rows += rows
}

// RowID returns the id of a row.
func (g *RowGroup) RowID(row int) RowID {
	run := g.runs[sort.Search(len(g.runs), func(i int) bool { return g.runs[i].row > row })-1]
	return run.id + RowID(row-run.row)
}

// Bounds returns the bounds of a column, without reading from disk.
func (g *RowGroup) Bounds(i int) column.Bounds {
	switch {
	case g.stored == nil:
		return column.BoundsOf(g.coalesced.Cols[i])
	case g.positions[i] < 0:
		return column.Bounds{Nulls: g.Rows}
	}
	return g.stored.Bounds(g.positions[i])
}

// Chunk returns a column, loading it on first use.
func (g *RowGroup) Chunk(i int) (*column.Chunk, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.chunks == nil {
		g.chunks = make([]*column.Chunk, len(g.cols))
	}
	var err error
	if g.chunks[i] == nil {
		g.chunks[i], err = g.load(i)
	}
	return g.chunks[i], err
}

func (g *RowGroup) load(i int) (*column.Chunk, error) {
	switch {
	case g.stored == nil:
		return column.NewChunk(g.coalesced.Cols[i])
	case g.positions[i] < 0:
		nulls := vector.New(g.cols[i].Type.Class())
		nulls.Fill(types.Null, g.Rows)
		return column.NewChunk(nulls)
	}
	return g.stored.Chunk(g.positions[i])
}
