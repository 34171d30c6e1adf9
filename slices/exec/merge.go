package exec

import (
	"slices"

	"troupe/sql/types"
	"troupe/sql/vector"
)

// cursor is the place of a merge in one sender's rows.
type cursor struct {
	sender int
	rows   *vector.Batch
	at     int
}

// merge interleaves the sorted rows of some senders, which are QEs or runs on disk, and favours the first in a tie.
// In each round it takes rows until some sender's batch is used up, and then copies them a column at a time.
func (q *QE) merge(columns []types.Type, order ordering, count int, next func(sender int) (*vector.Batch, error), out emit) error {
	compare := func(a, b *cursor) int {
		if c := order.compare(a.rows, a.at, b.rows, b.at); c != 0 {
			return c
		}
		return a.sender - b.sender
	}
	// queue has the senders that have rows, by their next row.
	var queue []*cursor
	refill := func(c *cursor) (err error) {
		if c.rows, err = next(c.sender); err == nil && c.rows != nil {
			c.at = 0
			place, _ := slices.BinarySearchFunc(queue, c, compare)
			queue = slices.Insert(queue, place, c)
		}
		return err
	}
	for sender := range count {
		if err := refill(&cursor{sender: sender}); err != nil {
			return err
		}
	}
	pool, result := vector.NewBatch(columns), vector.NewBatch(columns)
	starts := make([]int, count)
	var senders, picks vector.Selection
	for len(queue) > 0 {
		for _, c := range queue {
			starts[c.sender] = c.at
		}
		senders = takeInOrder(queue, compare, senders[:0])
		pool.Reset()
		for _, c := range queue {
			taken := c.rows.View(starts[c.sender], c.at)
			starts[c.sender] = pool.Rows
			pool.Append(taken)
		}
		picks = picks[:0]
		for _, sender := range senders {
			picks = append(picks, int32(starts[sender]))
			starts[sender]++
		}
		result.Gather(pool, picks)
		if err := q.emitAll(result, out); err != nil {
			return err
		}
		if first := queue[0]; first.at == first.rows.Rows {
			queue = slices.Delete(queue, 0, 1)
			if err := refill(first); err != nil {
				return err
			}
		}
	}
	return nil
}

// takeInOrder lists the senders of the next rows, until a batch is full or the first cursor is at its end.
func takeInOrder(queue []*cursor, compare func(a, b *cursor) int, senders vector.Selection) vector.Selection {
	for len(senders) < vector.BatchRows {
		first := queue[0]
		senders = append(senders, int32(first.sender))
		if first.at++; first.at == first.rows.Rows {
			break
		}
		place, _ := slices.BinarySearchFunc(queue[1:], first, compare)
		copy(queue, queue[1:place+1])
		queue[place] = first
	}
	return senders
}
