package message

import (
	"context"

	"troupe/actors/bus"
	"troupe/sql/sqlerr"
)

// Link is the coordinator's way to the segments.
type Link struct {
	Bus   *bus.Bus
	Epoch uint64
}

// Conversation collects the answers to a series of requests.
type Conversation struct {
	link         Link
	conversation *bus.Conversation
	Answers      chan Answer
}

// Converse starts a conversation that will get at most some number of answers.
func (l Link) Converse(answers int) *Conversation {
	c := &Conversation{link: l, Answers: make(chan Answer, answers)}
	c.conversation = l.Bus.Converse(func(encoded []byte) {
		answer, err := Decode[Answer](encoded)
		if err != nil {
			answer.Err = unreachable(err)
		}
		c.Answers <- answer
	})
	return c
}

func unreachable(err error) *sqlerr.Error {
	return sqlerr.New(sqlerr.InterconnectError, "a segment could not be reached: %v", err)
}

// Ask sends a request to some segments.
func (c *Conversation) Ask(segments []int, request Request) error {
	return c.link.send(segments, request, c.conversation.Ask)
}

// Close drops later answers.
func (c *Conversation) Close() { c.conversation.Close() }

// Tell sends some segments a request that has no answer.
func (l Link) Tell(segments []int, request Request) error {
	return l.send(segments, request, l.Bus.Tell)
}

func (l Link) send(segments []int, request Request, publish func(int, []byte) error) error {
	if len(segments) == 0 {
		return nil
	}
	request.Epoch = l.Epoch
	encoded, err := Encode(request)
	if err != nil {
		return err
	}
	for _, segment := range segments {
		if err := publish(segment, encoded); err != nil {
			return unreachable(err)
		}
	}
	return nil
}

// Ask sends a request to some segments and waits for their answers, which come in any order.
// It returns those that it has along with the first error.
func (l Link) Ask(ctx context.Context, segments []int, request Request) (answers []Answer, err error) {
	c := l.Converse(len(segments))
	defer c.Close()
	if err := c.Ask(segments, request); err != nil {
		return nil, err
	}
	for range segments {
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
