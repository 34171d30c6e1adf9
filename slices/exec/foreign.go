package exec

import (
	"fmt"
	"slices"

	"troupe/slices/plan"
	"troupe/sql/eval"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/storage/external"
	"troupe/storage/external/exttable"
)

// ForeignOutcome is what a scan of a foreign table has met on one segment, even if it has failed or been stopped.
type ForeignOutcome struct {
	// Seen is exttable.Scan's.
	Seen     map[int]uint64
	Rejected int64
	BadRows  []external.BadRow
}

func (q *QE) shareOf(n *plan.Node) (exttable.Share, error) {
	definition, err := exttable.Define(n.ForeignTable())
	return exttable.Share{
		Definition: definition, Segment: q.Env.Segment, Token: n.Reach.Token, Users: n.Reach.Segments, Clock: q.Env.Clock(), Block: q.Task.Block,
		Env: []string{
			fmt.Sprint("GP_SEGMENT_ID=", q.Env.Segment), fmt.Sprint("GP_SEGMENT_COUNT=", len(n.Reach.Hosts)), fmt.Sprint("GP_SESSION_ID=", q.Env.BackendPID),
			"GP_XID=" + n.Reach.Token, "GP_DATABASE=" + q.Env.Database, "GP_USER=" + q.Env.User,
		},
	}, err
}

func (q *QE) foreignScan(n *plan.Node, out emit) error {
	if n.Remote != nil {
		return q.remoteScan(n, out)
	}
	share, err := q.shareOf(n)
	if err != nil {
		return err
	}
	scan := exttable.Scan{Share: share}
	var wanted []logical.ColumnID
	for i, at := range n.Source {
		if at != logical.SegmentColumn {
			scan.Wanted, wanted = append(scan.Wanted, at), append(wanted, n.Cols[i])
		}
	}
	scan.MayMatch = func(column int, bounds *vector.Vector) bool {
		return !slices.ContainsFunc(n.Conds, func(cond *logical.Expr) bool { return rulesOut(cond, wanted[column], bounds) })
	}
	rows, buffer, passes := q.newBatch(n.Cols), q.newBatch(n.Cols), eval.CompilePredicate(n.Conds, n.Cols, &q.Env)
	scan.Emit = func(b *vector.Batch) error {
		read := b.Cols
		for i, at := range n.Source {
			if at == logical.SegmentColumn {
				rows.Cols[i].Fill(types.IntValue(int64(q.Env.Segment)), b.Rows)
			} else {
				rows.Cols[i], read = read[0], read[1:]
			}
		}
		rows.Rows = b.Rows
		passing, err := passes.Select(rows)
		if err != nil {
			return err
		} else if len(passing) == 0 {
			return q.check()
		}
		return q.emitAll(subset(buffer, rows, passing), out)
	}
	err = scan.Run(q.Task.Context())
	outcome := &ForeignOutcome{Seen: scan.Seen}
	if scan.Rejects != nil {
		outcome.Rejected, outcome.BadRows = scan.Rejects.Count, scan.Rejects.Rows
	}
	q.Outcomes = append(q.Outcomes, Outcome{Node: n.ID, Foreign: outcome})
	return err
}

// rulesOut reports whether a condition holds for no value of a column between two bounds.
func rulesOut(cond *logical.Expr, column logical.ColumnID, bounds *vector.Vector) bool {
	op := cond.Op
	switch cond.Kind {
	case logical.KindOr:
		return !slices.ContainsFunc(cond.Args, func(arg *logical.Expr) bool { return !rulesOut(arg, column, bounds) })
	case logical.KindAnd:
		return slices.ContainsFunc(cond.Args, func(arg *logical.Expr) bool { return rulesOut(arg, column, bounds) })
	case logical.KindIn:
		op = function.Equal
	case logical.KindCompare:
	default:
		return false
	}
	if tested := cond.Args[0]; tested.Kind != logical.KindColumn || tested.Col != column || tested.Type.Class() != bounds.Class {
		return false
	}
	return !slices.ContainsFunc(cond.Args[1:], func(arg *logical.Expr) bool {
		if arg.Kind != logical.KindConst || arg.Value.Null {
			return true
		}
		least, greatest := types.Compare(bounds.Class, bounds.Value(0), arg.Value), types.Compare(bounds.Class, bounds.Value(1), arg.Value)
		return op.Accepts(least) || op.Accepts(greatest) || least < 0 && greatest > 0
	})
}

func (q *QE) foreignInsert(n *plan.Node, out emit) error {
	if n.Remote != nil {
		return q.remoteInsert(n, out)
	}
	share, err := q.shareOf(n)
	if err != nil {
		return err
	}
	sink, columns, outcome := exttable.Sink{Share: share}, newPicker(n.Output, n.Cols), Outcome{Node: n.ID}
	defer sink.Abandon()
	err = q.run(n.Input(), func(b *vector.Batch) error {
		outcome.Rows += int64(b.Rows)
		if err := sink.Write(q.Task.Context(), columns.from(b)); err != nil {
			return err
		}
		return out(b)
	})
	if err != nil {
		return err
	}
	q.Outcomes = append(q.Outcomes, outcome)
	return sink.Finish()
}
