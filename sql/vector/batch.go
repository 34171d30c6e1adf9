package vector

import "troupe/sql/types"

// Batch is some rows, held as columns of equal length. It may have rows but no columns.
type Batch struct {
	Rows int
	Cols []*Vector
}

// NewBatch returns an empty batch with a column of each type.
func NewBatch(columns []types.Type) *Batch {
	return BatchOf(len(columns), func(i int) types.Class { return columns[i].Class() })
}

// BatchOf returns an empty batch with so many columns, of the classes that a function gives.
func BatchOf(columns int, class func(int) types.Class) *Batch {
	b, vectors := &Batch{Cols: make([]*Vector, columns)}, make([]Vector, columns)
	for i := range vectors {
		b.Cols[i], vectors[i].Class = &vectors[i], class(i)
	}
	return b
}

// Reset empties the batch and keeps its buffers.
func (b *Batch) Reset() {
	b.Rows = 0
	for _, col := range b.Cols {
		col.Reset(0)
	}
}

// Append adds a copy of all rows of src.
func (b *Batch) Append(src *Batch) {
	for i, col := range b.Cols {
		col.Append(src.Cols[i])
	}
	b.Rows += src.Rows
}

// AppendRows adds a copy of the given rows of src.
func (b *Batch) AppendRows(src *Batch, rows Selection) {
	for i, col := range b.Cols {
		col.AppendRows(src.Cols[i], rows)
	}
	b.Rows += len(rows)
}

// AppendValues adds one row.
func (b *Batch) AppendValues(row ...types.Value) {
	for i, col := range b.Cols {
		col.AppendValue(row[i])
	}
	b.Rows++
}

// Gather sets the batch to the given rows of src, and is valid only while src is. The zero Batch gets src's columns.
func (b *Batch) Gather(src *Batch, rows Selection) {
	if b.Cols == nil {
		*b = *BatchOf(len(src.Cols), func(i int) types.Class { return src.Cols[i].Class })
	}
	for i, col := range b.Cols {
		col.Gather(src.Cols[i], rows)
	}
	b.Rows = len(rows)
}

// View returns rows [from, to) without copying them. The view must not be written to.
func (b *Batch) View(from, to int) *Batch {
	views := make([]Vector, len(b.Cols))
	view := &Batch{Rows: to - from, Cols: make([]*Vector, len(b.Cols))}
	for i, col := range b.Cols {
		views[i] = col.View(from, to)
		view.Cols[i] = &views[i]
	}
	return view
}

// SizeBytes returns the memory that the batch holds.
func (b *Batch) SizeBytes() int64 {
	var size int64
	for _, col := range b.Cols {
		size += col.SizeBytes()
	}
	return size
}

// FlatBytes returns the size of the rows of a batch that shares no heap.
func (b *Batch) FlatBytes() (bytes int) {
	for _, col := range b.Cols {
		bytes += 8*len(col.Words) + len(col.Heap)
	}
	return bytes
}

// Split passes use the batch, in as many pieces as keep each within BatchBytes or to one row.
func (b *Batch) Split(use func(*Batch) error) error {
	total := 0
	for _, col := range b.Cols {
		total += col.SpanBytes()
	}
	if total <= BatchBytes || b.Rows == 1 {
		return use(b)
	}
	if err := b.View(0, b.Rows/2).Split(use); err != nil {
		return err
	}
	return b.View(b.Rows/2, b.Rows).Split(use)
}
