package dispatch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"troupe/actors/message"
	"troupe/slices/plan"
)

const inspectTimeout = 2 * time.Second

// Query describes a statement that is running.
type Query struct {
	ID             uint64
	PID            int32
	User, Database string
	Text           string
	Started        time.Time
	Plan           *plan.Plan
	QEs            []message.QE
}

// Inspect returns the status of every segment that answers in time, the coordinator first.
func (d *Dispatcher) Inspect(ctx context.Context) []message.Answer {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	own := make(chan message.Answer, 1)
	d.local(message.Request{Inspect: true}, func(answer message.Answer) { own <- answer })
	// A segment that fails or is silent shows as one with no status.
	answers, _ := d.link.Ask(ctx, d.link.All(), message.Request{Inspect: true})
	select {
	case answer := <-own:
		answers = append(answers, answer)
	case <-time.After(inspectTimeout):
	}
	answers = slices.DeleteFunc(answers, func(a message.Answer) bool { return a.Status == nil })
	slices.SortFunc(answers, func(a, b message.Answer) int { return a.Segment - b.Segment })
	return answers
}

// Queries returns the statements that are running, oldest first, each with its QEs by slice and segment.
func (d *Dispatcher) Queries(ctx context.Context) []Query {
	d.mu.Lock()
	running := maps.Clone(d.running)
	d.mu.Unlock()
	for _, answer := range d.Inspect(ctx) {
		for _, qe := range answer.Status.QEs {
			same := func(known message.QE) bool { return known.Slice == qe.Slice && known.Segment == qe.Segment }
			if query, ok := running[qe.Run]; ok && !slices.ContainsFunc(query.QEs, same) {
				query.QEs = append(slices.Clip(query.QEs), qe)
				running[qe.Run] = query
			}
		}
	}
	queries := slices.SortedFunc(maps.Values(running), func(a, b Query) int { return cmp.Compare(a.ID, b.ID) })
	for i := range queries {
		queries[i].QEs = slices.Clone(queries[i].QEs)
		slices.SortFunc(queries[i].QEs, func(a, b message.QE) int { return cmp.Or(a.Slice-b.Slice, a.Segment-b.Segment) })
	}
	return queries
}
