package exec

import (
	"slices"

	"troupe/slices/plan"
	"troupe/sql/eval"
	"troupe/sql/remotesql"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// remoteInsertBytes is about the size of one INSERT that is sent to another server.
const remoteInsertBytes = 256 << 10

// remoteScan tests all its conditions, since the other server may have let more rows through.
func (q *QE) remoteScan(n *plan.Node, out emit) error {
	rows, buffer, passes := q.newBatch(n.Cols), q.newBatch(n.Cols), eval.CompilePredicate(n.Conds, n.Cols, &q.Env)
	for {
		var fetched [][][]byte
		err := q.Task.Block(func() (err error) {
			fetched, err = n.Remote.Server.Fetch(q.Task.Context())
			return err
		})
		if err != nil || len(fetched) == 0 {
			return err
		}
		for some := range slices.Chunk(fetched, vector.BatchRows) {
			if err := q.parseRemote(rows, n, some); err != nil {
				return err
			}
			passing, err := passes.Select(rows)
			if err == nil && len(passing) > 0 {
				err = q.emitAll(subset(buffer, rows, passing), out)
			}
			if err != nil {
				return err
			}
		}
	}
}

func (q *QE) parseRemote(into *vector.Batch, n *plan.Node, rows [][][]byte) error {
	into.Reset()
	into.Rows = len(rows)
	clock, field := q.Env.Clock(), 0
	for i, at := range n.Source {
		if at < 0 {
			into.Cols[i].Fill(types.IntValue(int64(q.Env.Segment)), len(rows))
			continue
		}
		col := n.Table.Columns[at]
		t := col.Type.Underlying()
		for _, row := range rows {
			value, err := types.Null, error(nil)
			if field >= len(row) {
				err = sqlerr.New(sqlerr.ProtocolViolation, "the foreign server has sent too few columns")
			} else if row[field] != nil {
				value, err = clock.Parse(t, row[field])
			}
			if err != nil {
				return sqlerr.From(err).WithDetail("It is in column \"%s\" of foreign table \"%s\".", col.Name, n.Table.Name)
			}
			into.Cols[i].AppendValue(value)
		}
		field++
	}
	return nil
}

func (q *QE) remoteInsert(n *plan.Node, out emit) error {
	columns, outcome := newPicker(n.Output, n.Cols), Outcome{Node: n.ID}
	var text []byte
	send := func() error {
		if len(text) == 0 {
			return nil
		}
		stored, err := n.Remote.Server.Insert(q.Task.Context(), string(text[1:]))
		outcome.Rows, text = outcome.Rows+stored, text[:0]
		return err
	}
	err := q.run(n.Input(), func(b *vector.Batch) error {
		values := columns.from(b)
		for row := range b.Rows {
			if text = remotesql.AppendRow(append(text, ','), n.Write.Table, values, row); len(text) < remoteInsertBytes {
				continue
			} else if err := q.Task.Block(send); err != nil {
				return err
			}
		}
		return out(b)
	})
	if err == nil {
		err = q.Task.Block(send)
	}
	q.Outcomes = append(q.Outcomes, outcome)
	return err
}
