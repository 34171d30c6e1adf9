package coordinator

import (
	"context"

	"troupe/actors/link"
	"troupe/actors/message"
	"troupe/sql/catalog"
	"troupe/storage/table"
)

// Sizes returns, for each segment, what its primary holds of each of some generations.
func (c *Coordinator) Sizes(ctx context.Context, generations []catalog.Generation) ([][]table.Size, error) {
	segments := c.Link.All()
	if err := c.Link.Await(ctx, segments); err != nil {
		return nil, err
	}
	answers, err := c.Link.Ask(ctx, segments, message.Request{Measure: generations})
	if err != nil {
		return nil, link.Retryable(err)
	}
	sizes := make([][]table.Size, len(segments))
	for _, answer := range answers {
		sizes[answer.Segment] = answer.Sizes
	}
	return sizes, nil
}
