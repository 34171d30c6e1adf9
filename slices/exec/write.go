package exec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"troupe/dtx/snapshot"
	"troupe/slices/measure"
	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/eval"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/storage/table"
)

// storedColumn returns a table's column at a position, or the row id.
func storedColumn(t *catalog.Table, at int) table.Column {
	if at == logical.RowIDColumn {
		return table.RowIDColumn
	}
	col := t.Columns[at]
	return table.Column{ID: col.ID, Type: col.Type, Missing: col.Missing, Compression: *cmp.Or(col.Compression, &t.Compression)}
}

// chooser returns the function that picks the rows that a write applies to.
func (q *QE) chooser(n *plan.Node) func(*vector.Batch) (vector.Selection, error) {
	if n.Test == nil {
		return func(b *vector.Batch) (vector.Selection, error) { return vector.AllRows(b.Rows), nil }
	}
	return eval.CompilePredicate([]*logical.Expr{n.Test}, n.Input().Output, &q.Env).Select
}

func (q *QE) claim(n *plan.Node, out emit) error {
	w, claims := n.Write, q.newClaims(n)
	choose, idAt, buffer := q.chooser(n), claims.idAt, new(vector.Batch)
	own := claimedIDs{}
	err := q.run(n.Input(), func(b *vector.Batch) error {
		rows, err := choose(b)
		if ids := b.Cols[idAt]; ids.HasNulls() {
			rows = slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return ids.Nulls[row] })
		}
		if err != nil {
			return err
		} else if len(rows) == 0 {
			return out(b)
		}
		switch fresh, err := claims.claim(b, rows); {
		case err != nil:
			return underPolicy(w, err)
		case w.Contested && !own.cover(b.Cols[idAt].Words, rows, fresh):
			return sqlerr.New(sqlerr.CardinalityViolation, "two parts of a statement cannot change the same row of replicated table \"%s\"", w.Table.Name)
		case len(fresh) == len(rows) || w.Claim < logical.Replace:
			return out(b)
		case w.Command != "":
			return repeatedRow(w)
		case len(fresh) == 0:
			return nil
		default:
			return out(subset(buffer, b, fresh))
		}
	})
	if err != nil {
		return err
	}
	return claims.finish()
}

// claimedIDs has the rows that one operator has claimed.
type claimedIDs map[int64]bool

// cover adds the rows that have just been claimed, and reports whether it now has all that were wanted.
func (c claimedIDs) cover(ids []int64, wanted, fresh vector.Selection) bool {
	for _, row := range fresh {
		c[ids[row]] = true
	}
	return !slices.ContainsFunc(wanted, func(row int32) bool { return !c[ids[row]] })
}

func repeatedRow(w *logical.Write) error {
	return sqlerr.New(sqlerr.CardinalityViolation, "%s command cannot affect row a second time", w.Command).
		WithHint("Ensure that no two of the statement's rows have the same key.")
}

// underPolicy applies NOWAIT and SKIP LOCKED to a conflict.
func underPolicy(w *logical.Write, err error) error {
	var conflict *snapshot.Conflict
	switch {
	case !errors.As(err, &conflict) || conflict.Committed:
	case w.Wait == logical.NoWait:
		return sqlerr.New(sqlerr.LockNotAvailable, "could not obtain lock on row in relation \"%s\"", w.Table.Name)
	case w.Wait == logical.SkipLocked:
		return &snapshot.Conflict{} // The next attempt's scan will pass the row by.
	}
	return err
}

// tableWriter stores and measures the rows that an insertion adds to one table or leaf.
type tableWriter struct {
	*table.Writer
	qe        *QE
	write     *logical.Write
	collector *measure.Collector
}

func (q *QE) newTableWriter(w *logical.Write) *tableWriter {
	t := w.Table
	stored := make([]table.Column, 0, len(t.Columns)+len(w.Prior))
	for at := range t.Columns {
		stored = append(stored, storedColumn(t, at))
	}
	for _, at := range w.Prior {
		stored = append(stored, table.Column{ID: t.Columns[at].ID | logical.PriorColumnBit, Type: t.Columns[at].Type})
	}
	return &tableWriter{q.Store.NewWriter(t.Generation, stored, q.Snapshot.Own), q, w, measure.NewCollector(len(t.Columns), false)}
}

func (w *tableWriter) add(values *vector.Batch) error {
	w.collector.Add(&vector.Batch{Rows: values.Rows, Cols: values.Cols[:len(w.write.Table.Columns)]})
	return w.Append(values)
}

// finish adds the rows to the transaction, checks their keys, and completes an outcome.
func (w *tableWriter) finish(outcome Outcome) error {
	// A segment that got no row takes no part in the commit.
	if outcome.Rows, outcome.Summary = int64(w.collector.Stats.Rows), w.collector.Summary; outcome.Rows == 0 {
		return nil
	} else if err := w.qe.Task.Block(w.Finish); err != nil {
		return err
	}
	return w.qe.checkKeys(w.write, w.qe.Snapshot.Own.Command, outcome)
}

func (q *QE) insert(n *plan.Node, out emit) error {
	if n.Routes() {
		return q.insertRouted(n, out)
	} else if n.Write.Table.Partitioning != nil {
		return fmt.Errorf("invalid plan: rows for partitioned table %s are not routed", n.Write.Table.Name)
	}
	writer, memory := q.newTableWriter(n.Write), q.reserve(n)
	defer writer.Abandon()
	defer memory.Release()
	writer.NextID = table.RowID(q.FirstIDs[n.ID])
	choose, repeats, check := q.chooser(n), q.newRepeatFinder(n), q.rowChecker(n, n.Write.Table)
	columns, buffer := newPicker(n.Output, n.Cols), new(vector.Batch)
	err := q.run(n.Input(), func(b *vector.Batch) error {
		rows, err := choose(b)
		if rows = repeats.firstOnly(b, rows); err != nil || len(rows) == 0 {
			return err
		}
		b = subset(buffer, b, rows)
		if err := check(b); err != nil {
			return err
		}
		if err := cmp.Or(writer.add(columns.from(b)), memory.Resize(writer.SizeBytes()+repeats.sizeBytes())); err != nil {
			return err
		}
		return out(b)
	})
	if err != nil {
		return err
	}
	return writer.finish(Outcome{Node: n.ID})
}

func (q *QE) checkConstraints(n *plan.Node, out emit) error {
	check := q.rowChecker(n, n.Table)
	return q.run(n.Input(), func(b *vector.Batch) error {
		if err := check(b); err != nil {
			return err
		}
		return out(b)
	})
}

// rowChecker returns the function that fails unless a node's Cols and Conds make valid rows of a table.
func (q *QE) rowChecker(n *plan.Node, t *catalog.Table) emit {
	checks, columns, fence := eval.CompileList(n.Conds, n.Output, &q.Env), newPicker(n.Output, n.Cols), q.fenceChecker(n, t)
	check := func(b *vector.Batch, outcomes []*vector.Vector) error {
		rows := columns.from(b)
		if err := q.checkRows(t, rows, outcomes); err != nil {
			return err
		}
		return fence(rows)
	}
	return func(b *vector.Batch) error { return checks.Each(b, check) }
}

// checkRows enforces NOT NULL, and the checks whose outcomes are given.
func (q *QE) checkRows(t *catalog.Table, rows *vector.Batch, outcomes []*vector.Vector) error {
	for i, col := range t.Columns {
		if row := slices.Index(rows.Cols[i].Nulls, true); col.NotNull && row >= 0 {
			return q.failingRow(sqlerr.New(sqlerr.NotNullViolation, "null value in column \"%s\" of relation \"%s\" violates not-null constraint", col.Name, t.Name), t, rows, row).
				About(sqlerr.Subject{Table: t.Name, Column: col.Name})
		}
	}
	for i, outcome := range outcomes {
		if err := q.checkOutcome(t, t.Checks[i], rows, outcome); err != nil {
			return err
		}
	}
	return nil
}

func (q *QE) checkOutcome(t *catalog.Table, check catalog.Check, rows *vector.Batch, outcome *vector.Vector) error {
	for row, word := range outcome.Words {
		if word == 0 && !outcome.IsNull(row) {
			return q.failingRow(sqlerr.New(sqlerr.CheckViolation, "new row for relation \"%s\" violates check constraint \"%s\"", t.Name, check.Name), t, rows, row).
				About(sqlerr.Subject{Table: t.Name, Constraint: check.Name})
		}
	}
	return nil
}

func (q *QE) failingRow(err *sqlerr.Error, t *catalog.Table, rows *vector.Batch, row int) *sqlerr.Error {
	return err.WithDetail("Failing row contains (%s).", q.describeRow(t, rows, row))
}

// describeRow is describeValues for all of a table's columns.
func (q *QE) describeRow(t *catalog.Table, rows *vector.Batch, row int) string {
	all := make([]int, len(t.Columns))
	for i := range all {
		all[i] = i
	}
	return q.describeValues(t, all, rows, row)
}

// describeValues writes a row of a batch that has the columns of a table at some positions.
func (q *QE) describeValues(t *catalog.Table, positions []int, b *vector.Batch, row int) string {
	const longest = 64
	texts := make([]string, len(positions))
	for i, at := range positions {
		if texts[i] = "null"; !b.Cols[i].IsNull(row) {
			texts[i] = string(types.AppendText(nil, t.Columns[at].Type, b.Cols[i].Value(row), q.Env.Zone()))
		}
		if len(texts[i]) > longest {
			texts[i] = strings.ToValidUTF8(texts[i][:longest], "") + "..."
		}
	}
	return strings.Join(texts, ", ")
}

func (q *QE) analyze(n *plan.Node) error {
	collector := measure.NewCollector(len(n.Input().Output), true)
	err := q.run(n.Input(), func(b *vector.Batch) error {
		collector.Add(b)
		return nil
	})
	q.Outcomes = append(q.Outcomes, Outcome{Node: n.ID, Summary: collector.Summary})
	return err
}
