package eval

import (
	"errors"

	"troupe/sql/function"
	"troupe/sql/vector"
)

// program is what the nodes of a compiled expression share. It bounds the bytes that they build for
// one batch: an attempt that would pass vector.BatchBytes is dropped, and made again on half the rows.
type program struct {
	env *function.Env
	// bounded is set during an attempt on several rows. One row may build values of any legal size.
	bounded    bool
	builtBytes int
	// pieceRows is the most rows to attempt, or 0 if there has been no need for a limit.
	pieceRows int
	replays   []*replay
}

// inPieces runs attempt on consecutive ranges of some rows, until it has succeeded for them all.
// An attempt that fails with function.ErrBatchTooLarge must have had no effect.
func (p *program) inPieces(rows int, attempt func(from, to int) error) error {
	for from := 0; from < rows; {
		count := rows - from
		if p.pieceRows > 0 {
			count = min(count, p.pieceRows)
		}
		p.begin(count > 1)
		switch err := attempt(from, from+count); {
		case err == nil:
			if from += count; count == p.pieceRows && p.builtBytes < vector.BatchBytes/4 {
				p.pieceRows *= 2
			}
		case count > 1 && errors.Is(err, function.ErrBatchTooLarge):
			p.pieceRows = count / 2
			for _, r := range p.replays {
				r.next = r.settled
			}
		default:
			return err
		}
		if from < rows || p.builtBytes > vector.BatchBytes {
			if err := p.env.CheckCancelled(); err != nil {
				return err
			}
		}
	}
	return nil
}

// begin starts an attempt.
func (p *program) begin(bounded bool) {
	p.bounded, p.builtBytes = bounded, 0
	for _, r := range p.replays {
		if r.settled = r.next; r.next == r.results.Len() {
			r.results.Reset(0)
			r.next, r.settled = 0, 0
		}
	}
}

// room returns the Room of the next kernel.
func (p *program) room() int {
	if !p.bounded {
		return 0
	}
	return max(vector.BatchBytes-p.builtBytes, 1)
}

// charge counts bytes against the attempt.
func (p *program) charge(bytes int) error {
	if p.builtBytes += bytes; p.bounded && p.builtBytes > vector.BatchBytes {
		return function.ErrBatchTooLarge
	}
	return nil
}

// replay keeps the results of one volatile call, so that it runs once for a row however often that row
// is attempted. Given the same results, the same rows reach the call in the same order, so a queue will do.
type replay struct {
	results vector.Vector
	// Results before settled went to attempts that succeeded, and those before next to the present one.
	settled, next int
	args          []vector.Vector
	view          vector.Vector
}

// run answers from the queue, which it first fills up by calling the kernel on the last rows.
func (r *replay) run(c *call, args []*vector.Vector, rows int) (*vector.Vector, error) {
	if known := r.results.Len() - r.next; known < rows {
		rest := make([]*vector.Vector, len(args))
		for i, arg := range args {
			r.args[i] = arg.View(known, rows)
			rest[i] = &r.args[i]
		}
		if err := c.runKernel(rest, rows-known); err != nil {
			return nil, err
		}
		r.results.Append(c.call.Out)
	}
	r.view = r.results.View(r.next, r.next+rows)
	r.next += rows
	return &r.view, nil
}
