package exec

import (
	"troupe/slices/motion"
	"troupe/slices/plan"
)

func (q *QE) receive(n *plan.Node, out emit) error {
	receiver := q.Port.Receiver(n.Slice)
	if len(n.Order) > 0 && receiver.Senders() > 1 {
		return q.merge(q.Plan.TypesOf(n.Output), newOrdering(n.Output, n.Order), receiver.Senders(), receiver.Next, out)
	}
	for {
		rows, err := receiver.Next(motion.AnySender)
		if err != nil || rows == nil {
			return err
		}
		if err := q.emitAll(rows, out); err != nil {
			return err
		}
	}
}
