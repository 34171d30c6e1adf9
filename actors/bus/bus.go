// Package bus is a node's embedded NATS server, and all that travels over it.
// Requests and signals use core NATS, and rows use JetStream on a connection of their own,
// so that a cancel never queues behind data. It knows nothing of what the bytes mean.
package bus

import (
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// MaxMessageBytes is the size of the largest message.
const MaxMessageBytes = 32 << 20

// Bus is a running server with this node's connections to it.
type Bus struct {
	server        *server.Server
	control, data *nats.Conn
	inboxes       []*Inbox
	// conversations has the function of each that is open, by the subject of its answers.
	conversations    sync.Map
	lastConversation atomic.Uint64
}

// Start starts a server that listens on no port, with room for some inboxes.
// It needs a folder, although its streams are in memory.
func Start(dir string, inboxes int, log *slog.Logger) (b *Bus, err error) {
	b = &Bus{}
	b.server, err = server.NewServer(&server.Options{
		ServerName: "troupe", DontListen: true, NoSigs: true, NoLog: true,
		JetStream: true, StoreDir: dir, JetStreamMaxMemory: int64(inboxes+1) * inboxBytes, JetStreamMaxStore: 1 << 20,
		// Credits bound what is in flight, so a busy node must not be taken for a slow consumer.
		MaxPayload: MaxMessageBytes + 1<<10, MaxPending: 1 << 30, WriteDeadline: time.Hour,
		StreamMaxBufferedSize: inboxBytes,
	})
	if err != nil {
		return nil, fmt.Errorf("configure NATS: %w", err)
	}
	b.server.Start()
	if !b.server.ReadyForConnections(time.Minute) {
		b.Close()
		return nil, errors.New("NATS did not start")
	}
	for _, conn := range []**nats.Conn{&b.control, &b.data} {
		*conn, err = nats.Connect("", nats.InProcessServer(b.server), nats.NoReconnect(), nats.Timeout(time.Minute), nats.FlusherTimeout(time.Hour),
			nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Error("bus", "error", err) }))
		if err != nil {
			b.Close()
			return nil, fmt.Errorf("connect to NATS: %w", err)
		}
	}
	err = b.subscribe(answerSubject+"*", func(m *nats.Msg) {
		if answered, open := b.conversations.Load(m.Subject); open {
			answered.(func([]byte))(m.Data)
		}
	})
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Close stops the server.
func (b *Bus) Close() {
	for _, inbox := range b.inboxes {
		inbox.close()
	}
	b.control.Close()
	b.data.Close()
	b.server.Shutdown()
	b.server.WaitForShutdown()
}

const answerSubject = "troupe.answer."

func requestSubject(segment int) string { return "troupe.request." + strconv.Itoa(segment) }

// Serve hands a segment's requests to a function, in the order that each sender sent them.
// A request may be answered later, from any goroutine, and more than once.
func (b *Bus) Serve(segment int, handle func(request []byte, answer func([]byte) error)) error {
	return b.subscribe(requestSubject(segment), func(m *nats.Msg) {
		handle(m.Data, func(reply []byte) error {
			if m.Reply == "" {
				return nil
			}
			return m.Respond(reply)
		})
	})
}

func (b *Bus) subscribe(subject string, handle nats.MsgHandler) error {
	subscription, err := b.control.Subscribe(subject, handle)
	if err != nil {
		return err
	}
	return subscription.SetPendingLimits(-1, -1)
}

// Tell sends a request that has no answer.
func (b *Bus) Tell(segment int, request []byte) error {
	return b.control.Publish(requestSubject(segment), request)
}

// Conversation is a series of requests whose answers all go to one function.
type Conversation struct {
	bus     *Bus
	subject string
}

// Converse starts a conversation, whose function must not block. An empty answer means that nobody serves the segment asked.
func (b *Bus) Converse(answered func(answer []byte)) *Conversation {
	c := &Conversation{b, answerSubject + strconv.FormatUint(b.lastConversation.Add(1), 36)}
	b.conversations.Store(c.subject, answered)
	return c
}

// Ask sends a request.
func (c *Conversation) Ask(segment int, request []byte) error {
	return c.bus.control.PublishRequest(requestSubject(segment), c.subject, request)
}

// Close drops later answers.
func (c *Conversation) Close() { c.bus.conversations.Delete(c.subject) }
