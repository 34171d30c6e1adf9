package link

import (
	"context"
	"errors"
	"slices"
	"sync"

	"troupe/actors/bus"
	"troupe/actors/message"
	"troupe/sql/sqlerr"
)

var errDown = errors.New("it is down")

// Conversation is a series of requests to the same primaries.
type Conversation struct {
	Answers chan message.Answer

	link         *Link
	routes       map[int]*route
	segments     []int
	conversation *bus.Conversation
	unwatch      []func() bool

	mu sync.Mutex
	// owing lists the segments that have yet to give their last answer to the latest request.
	owing []int
}

// Converse starts a conversation with some segments that will get at most some number of answers.
func (l *Link) Converse(segments []int, answers int) *Conversation {
	return l.converse(*l.routes.Load(), segments, answers)
}

func (l *Link) converse(routes map[int]*route, segments []int, answers int) *Conversation {
	c := &Conversation{link: l, routes: routes, segments: segments, Answers: make(chan message.Answer, answers)}
	for _, segment := range segments {
		if r := routes[segment]; r != nil {
			c.unwatch = append(c.unwatch, context.AfterFunc(r.life, func() { c.lose(segment, context.Cause(r.life)) }))
		}
	}
	return c
}

// overBus opens the conversation there, if it has not.
func (c *Conversation) overBus() *bus.Conversation {
	if c.conversation == nil {
		c.conversation = c.link.watch.Bus.Converse(func(encoded []byte) {
			answer, err := message.Decode[message.Answer](encoded)
			if err == nil {
				c.answered(answer)
				return
			}
			// Nothing says who sent it.
			for _, segment := range c.segments {
				c.lose(segment, err)
			}
		})
	}
	return c.conversation
}

func (c *Conversation) answered(answer message.Answer) {
	if r := c.routes[answer.Segment]; answer.Absent && r != nil {
		r.end(answer.Err)
	}
	c.deliver(answer)
}

func (c *Conversation) deliver(answer message.Answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if at := slices.Index(c.owing, answer.Segment); at >= 0 {
		if !answer.Admitted {
			c.owing = slices.Delete(c.owing, at, at+1)
		}
		c.Answers <- answer
	}
}

func (c *Conversation) lose(segment int, reason error) {
	c.deliver(lost(segment, reason))
}

func lost(segment int, reason error) message.Answer {
	return message.Answer{Segment: segment, Err: sqlerr.New(sqlerr.InterconnectError, "segment %d was lost: %v", segment, reason)}
}

// Hosts returns the host of the coordinator, and then that of each segment up to the last in the conversation.
// It is nil if all are on the coordinator's.
func (c *Conversation) Hosts() []int {
	self := c.link.watch.Self
	if !slices.ContainsFunc(c.segments, func(segment int) bool { return c.routes[segment] != nil && c.routes[segment].host != self }) {
		return nil
	}
	hosts := slices.Repeat([]int{self}, slices.Max(c.segments)+2)
	for _, segment := range c.segments {
		if r := c.routes[segment]; r != nil {
			hosts[segment+1] = r.host
		}
	}
	return hosts
}

// IsLocal reports whether the conversation is with one segment, on the coordinator's own node.
func (c *Conversation) IsLocal() bool {
	return len(c.segments) == 1 && c.routes[c.segments[0]] != nil && c.routes[c.segments[0]].host == c.link.watch.Self
}

// Ask sends every segment a request. Unless that fails, each gives a last answer, if only that it was lost.
func (c *Conversation) Ask(request message.Request) (err error) {
	var encoded []byte
	direct := request.IsShort() && c.IsLocal()
	if request.Epoch = c.link.Epoch; !direct {
		if encoded, err = c.encode(request); err != nil {
			return err
		}
	}
	c.mu.Lock()
	c.owing = append(c.owing[:0], c.segments...)
	c.mu.Unlock()
	for _, segment := range c.segments {
		if r := c.routes[segment]; r == nil {
			c.lose(segment, errDown)
		} else if !r.up() {
			c.lose(segment, context.Cause(r.life))
		} else if direct {
			c.link.local(r.to, request, c.answered)
		} else if err := c.overBus().Ask(r.line, r.to, encoded); err != nil {
			c.lose(segment, err)
		}
	}
	return nil
}

// Tell sends every segment that it can reach a request that has no answer.
func (c *Conversation) Tell(request message.Request) error {
	encoded, err := c.encode(request)
	for _, segment := range c.segments {
		if r := c.routes[segment]; r != nil && err == nil {
			_ = r.line.Tell(r.to, encoded) // The line has broken, which fails what was asked before.
		}
	}
	return err
}

func (c *Conversation) encode(request message.Request) ([]byte, error) {
	if len(c.segments) == 0 {
		return nil, nil
	}
	request.Epoch = c.link.Epoch
	return message.Encode(request)
}

// Close drops later answers.
func (c *Conversation) Close() {
	if c.conversation != nil {
		c.conversation.Close()
	}
	for _, stop := range c.unwatch {
		stop()
	}
}

// Ask sends a request to some segments and waits for their answers, which come in any order.
// It returns those that it has along with the first error. It does not wait for a segment that is down.
func (l *Link) Ask(ctx context.Context, segments []int, request message.Request) ([]message.Answer, error) {
	return l.Converse(segments, len(segments)).askAll(ctx, request)
}

// Post is Ask for a short request that need not be waited for, and never blocks. Its one answer may come on any goroutine.
// It does nothing, and says so, unless the segment is up on the coordinator's own node.
func (l *Link) Post(segment int, request message.Request, answered func(message.Answer)) bool {
	r := (*l.routes.Load())[segment]
	if !r.up() || r.host != l.watch.Self {
		return false
	}
	stop := context.AfterFunc(r.life, func() { answered(lost(segment, context.Cause(r.life))) })
	request.Epoch = l.Epoch
	l.local(r.to, request, func(answer message.Answer) {
		if answer.Absent {
			r.end(answer.Err)
		} else if stop() {
			answered(answer)
		}
	})
	return true
}

func (c *Conversation) askAll(ctx context.Context, request message.Request) (answers []message.Answer, err error) {
	defer c.Close()
	if err := c.Ask(request); err != nil {
		return nil, err
	}
	for range c.segments {
		select {
		case answer := <-c.Answers:
			if answers = append(answers, answer); err == nil {
				err = answer.Failure()
			}
		case <-ctx.Done():
			return answers, context.Cause(ctx)
		}
	}
	return answers, err
}

// Retryable turns the loss of a segment into the error at which clients run a transaction again. It leaves other errors alone.
func Retryable(err error) error {
	if !sqlerr.Is(err, sqlerr.InterconnectError) {
		return err
	}
	return sqlerr.New(sqlerr.SerializationFailure, "%v", err).WithHint("The transaction might succeed if retried.")
}
