package exec

import (
	"cmp"

	"troupe/slices/plan"
	"troupe/slices/spill"
	"troupe/slices/task"
	"troupe/sql/catalog"
	"troupe/sql/eval"
	"troupe/sql/logical"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/storage/column"
)

const (
	// maxOpenLeaves bounds the files that one insertion has open.
	maxOpenLeaves = 64
	// spoolBytes is about the most memory that a spool holds.
	spoolBytes = 128 << 10
	// maxSketches keeps the statistics of an insertion into very many leaves within one message.
	maxSketches = 4096
)

// routedInsert stores rows in the leaves of a partitioned table. The first leaves to get rows have a writer at once, as many as
// there is memory for. The rows of the others wait in spools and are written leaf by leaf, so every leaf gets whole row groups.
type routedInsert struct {
	*QE
	node    *plan.Node
	leaves  []*leafInsert
	buckets buckets
	buffer  *vector.Batch
	checks  []*eval.List

	open     []*leafInsert
	maxOpen  int
	memory   *task.Reservation
	file     *spill.File
	spools   []*spill.Spool
	spooled  int64
	waiting  *task.Reservation
	sketches int
}

// leafInsert has a writer or a spool.
type leafInsert struct {
	write  *logical.Write
	writer *tableWriter
	spool  *spill.Spool
	// pending gathers rows for the writer, which is slow to measure a few at a time.
	pending *vector.Batch
}

func (l *leafInsert) add(rows *vector.Batch) error {
	if l.spool != nil {
		return l.spool.Append(rows)
	} else if l.pending.Rows+rows.Rows > vector.BatchRows || l.pending.FlatBytes() > spoolBytes {
		if err := l.flush(); err != nil {
			return err
		}
	}
	l.pending.Append(rows)
	return nil
}

func (l *leafInsert) flush() error {
	defer l.pending.Reset()
	return l.writer.add(l.pending)
}

func (q *QE) insertRouted(n *plan.Node, out emit) error {
	t, layout := n.Write.Table, n.Input().Output
	r := &routedInsert{QE: q, node: n, leaves: make([]*leafInsert, len(n.Partitions.Leaves)), buffer: q.newBatch(n.Cols), memory: q.reserve(n), waiting: q.reserve(n), file: q.newFile(n)}
	defer r.release()
	for _, check := range n.Partitions.Checks {
		r.checks = append(r.checks, eval.CompileList([]*logical.Expr{check}, tableLayout(t), &q.Env))
	}
	choose, repeats, fence, router := q.chooser(n), q.newRepeatFinder(n), q.fenceChecker(n, t), q.newRouter(n.Partitions.Root, t)
	columns, buffer, ids := newPicker(layout, n.Cols), q.newBatch(layout), vector.New(types.ClassInt)
	err := q.run(n.Input(), func(b *vector.Batch) error {
		rows, err := choose(b)
		if rows = repeats.firstOnly(b, rows); err != nil || len(rows) == 0 {
			return err
		}
		b = subset(buffer, b, rows)
		values := columns.from(b)
		if err := fence(values); err != nil {
			return err
		}
		leaves, err := router.route(values)
		if err != nil {
			return err
		} else if err := r.add(values, leaves, repeats.sizeBytes()); err != nil {
			return err
		}
		ids.Reset(0)
		for _, leaf := range leaves {
			ids.AppendWord(int64(n.Partitions.Leaves[leaf].ID))
		}
		return out(&vector.Batch{Rows: b.Rows, Cols: append(b.Cols[:len(b.Cols):len(b.Cols)], ids)})
	})
	if err != nil {
		return err
	}
	return r.finish()
}

// add takes rows, given the leaf of each and the memory that the insertion holds besides.
func (r *routedInsert) add(rows *vector.Batch, leaves []int, bytes int64) error {
	rowBytes := int64(rows.FlatBytes()/rows.Rows + 1)
	if r.maxOpen == 0 {
		r.maxOpen = int(min(max(r.memory.Room()/(2*rowBytes*column.MaxRows), 1), maxOpenLeaves))
	}
	r.buckets.reset(len(r.leaves))
	for row, leaf := range leaves {
		r.buckets.add(leaf, int32(row))
	}
	for _, at := range r.buckets.used {
		leaf, own := r.leaf(at), subset(r.buffer, rows, r.buckets.rows[at])
		if err := r.checkLeaf(at, own); err != nil {
			return err
		} else if err := leaf.add(own); err != nil {
			return err
		} else if leaf.spool != nil {
			r.spooled += 2 * rowBytes * int64(own.Rows)
		}
	}
	for _, leaf := range r.open {
		bytes += leaf.writer.SizeBytes() + leaf.pending.SizeBytes()
	}
	if !r.waiting.Fit(min(r.spooled, int64(len(r.spools))*spoolBytes)) {
		if err := r.flushSpools(); err != nil {
			return err
		}
	}
	return r.memory.Resize(bytes)
}

func (r *routedInsert) leaf(at int) *leafInsert {
	if r.leaves[at] == nil {
		leaf := &leafInsert{write: r.node.WriteTo(at)}
		if r.leaves[at] = leaf; len(r.open) < r.maxOpen {
			leaf.writer, leaf.pending = r.newTableWriter(leaf.write), r.newBatch(r.node.Cols)
			r.open = append(r.open, leaf)
		} else {
			leaf.spool = r.file.NewSpool(r.Plan.TypesOf(r.node.Cols))
			r.spools = append(r.spools, leaf.spool)
		}
	}
	return r.leaves[at]
}

// checkLeaf enforces a leaf's NOT NULL and CHECK constraints.
func (r *routedInsert) checkLeaf(at int, rows *vector.Batch) error {
	t := r.leaves[at].write.Table
	err := r.checkRows(t, rows, nil)
	for i, check := range r.node.Partitions.Leaves[at].Checks {
		if err == nil {
			err = r.checks[check.Condition].Each(rows, func(piece *vector.Batch, outcome []*vector.Vector) error {
				return r.checkOutcome(t, t.Checks[i], piece, outcome[0])
			})
		}
	}
	return err
}

func (r *routedInsert) flushSpools() (err error) {
	for _, spool := range r.spools {
		err = cmp.Or(err, spool.Flush())
	}
	r.spooled = 0
	r.waiting.Release()
	return err
}

func (r *routedInsert) finish() error {
	// Those with writers go first, which frees their memory.
	for _, spooled := range []bool{false, true} {
		for at, leaf := range r.leaves {
			if leaf != nil && (leaf.spool != nil) == spooled {
				if err := r.finishLeaf(at, leaf); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (r *routedInsert) finishLeaf(at int, leaf *leafInsert) error {
	writer := leaf.writer
	if r.leaves[at] = nil; writer == nil {
		writer = r.newTableWriter(leaf.write)
		defer writer.Abandon()
		err := r.reading(leaf.spool)(func(b *vector.Batch) error { return cmp.Or(writer.add(b), r.memory.Resize(writer.SizeBytes())) })
		if err != nil {
			return err
		}
	} else if err := leaf.flush(); err != nil {
		return err
	}
	if r.sketches += len(leaf.write.Table.Columns); r.sketches > maxSketches {
		dropSketches(writer.collector.Stats)
	}
	return writer.finish(Outcome{Node: r.node.ID, Leaf: at})
}

func dropSketches(stats *catalog.Stats) {
	stats.Unsketched = stats.Rows
	for i := range stats.Columns {
		stats.Columns[i].Sketch = nil
	}
}

func (r *routedInsert) release() {
	for _, leaf := range r.open {
		leaf.writer.Abandon()
	}
	r.file.Close()
	r.memory.Release()
	r.waiting.Release()
}
