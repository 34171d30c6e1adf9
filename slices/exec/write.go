package exec

import (
	"slices"

	"troupe/slices/measure"
	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/sql/vector"
	"troupe/storage/table"
)

func storedColumn(col catalog.Column) table.Column { return table.Column{ID: col.ID, Type: col.Type} }

func (q *QE) insert(n *plan.Node) error {
	var stored []table.Column
	for _, col := range n.Table.Columns {
		stored = append(stored, storedColumn(col))
	}
	writer := q.Store.NewWriter(table.Generation(n.Table.Generation), stored, q.Snapshot.Own)
	defer writer.Abandon()
	memory, collector := q.Task.Reserve(), measure.NewCollector(len(stored), false)
	columns := newPicker(n.Input().Output, n.Cols)
	err := q.run(n.Input(), func(b *vector.Batch) error {
		b = columns.from(b)
		for i, col := range n.Table.Columns {
			if col.NotNull && slices.Contains(b.Cols[i].Nulls, true) {
				return sqlerr.New(sqlerr.NotNullViolation, "null value in column \"%s\" of relation \"%s\" violates not-null constraint", col.Name, n.Table.Name)
			}
		}
		collector.Add(b)
		q.Counters[n.ID].Rows.Add(int64(b.Rows))
		if err := writer.Append(b); err != nil {
			return err
		}
		return memory.Resize(writer.SizeBytes())
	})
	// A segment that got no row takes no part in the commit.
	if err != nil || collector.Stats.Rows == 0 {
		return err
	}
	q.Summary = collector.Summary
	return q.Task.Block(writer.Finish)
}

func (q *QE) analyze(n *plan.Node) error {
	collector := measure.NewCollector(len(n.Input().Output), true)
	err := q.run(n.Input(), func(b *vector.Batch) error {
		collector.Add(b)
		return nil
	})
	q.Summary = collector.Summary
	return err
}
