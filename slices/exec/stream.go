package exec

import (
	"slices"

	"troupe/slices/plan"
	"troupe/sql/eval"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/vector"
)

func (q *QE) filter(n *plan.Node, out emit) error {
	predicate := eval.CompilePredicate(n.Conds, n.Input().Output, &q.Env)
	output, buffer := newPicker(n.Input().Output, n.Output), new(vector.Batch)
	return q.run(n.Input(), paced(n, func(b *vector.Batch) error {
		rows, err := predicate.Select(b)
		if err != nil || len(rows) == 0 {
			return err
		}
		return out(subset(buffer, output.from(b), rows))
	}))
}

// paced gives an operator one row at a time if its calls must finish one row before they start the next, or stop where a limit does.
func paced(n *plan.Node, compute emit) emit {
	if exprs := n.Exprs(); sessionCalls(exprs) > 1 || slices.ContainsFunc(exprs, (*logical.Expr).MayWrite) {
		return inPieces(1, compute)
	}
	return compute
}

// sessionCalls counts the calls that may change the session's state or see it change, as those on sequences do.
func sessionCalls(exprs []*logical.Expr) (calls int) {
	(&logical.Expr{Args: exprs}).Contains(func(e *logical.Expr) bool {
		if e.Kind == logical.KindCall && e.Function().OnCoordinator && e.Function().Volatility == function.Volatile {
			calls++
		}
		return false
	})
	return calls
}

func (q *QE) project(n *plan.Node, out emit) error {
	exprs := eval.CompileList(n.Exprs(), n.Input().Output, &q.Env)
	var result vector.Batch
	memory := q.reserve(n)
	defer memory.Release()
	pass := func(b *vector.Batch, values []*vector.Vector) error {
		// Only a single row can be over the allowance that every operator has for a batch.
		if excess := exprs.BuiltBytes() - vector.BatchBytes; excess > 0 {
			if err := memory.Resize(int64(excess)); err != nil {
				return err
			}
		}
		result = vector.Batch{Rows: b.Rows, Cols: values}
		return out(&result)
	}
	return q.run(n.Input(), paced(n, func(b *vector.Batch) error { return exprs.Each(b, pass) }))
}

func (q *QE) appendInputs(n *plan.Node, out emit) error {
	for k, input := range n.Inputs {
		output := newPicker(input.Output, n.From[k])
		if err := q.run(input, func(b *vector.Batch) error { return out(output.from(b)) }); err != nil {
			return err
		}
	}
	return nil
}
