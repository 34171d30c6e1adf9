package bus

import (
	"context"
	"errors"
	"net"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// dialTimeout is short, since an attempt that began during a partition would outlast it.
const dialTimeout = 2 * time.Second

var errHungUp = errors.New("the connection was closed")

// Line is the connections to one host's server. It never reconnects: while it lives, nothing sent over it has been lost.
type Line struct {
	bus                   *Bus
	control, rows, copies *nats.Conn
	publisher             jetstream.JetStream
	life                  context.Context
	end                   context.CancelCauseFunc
}

// Dial opens a line to another host. It lives no longer than the context.
func (b *Bus) Dial(ctx context.Context, address string) (*Line, error) {
	return b.connect(ctx, "tls://"+b.network.endpoint(address, busPort), func(l *Line) nats.Option {
		return func(o *nats.Options) error {
			o.Secure, o.TLSConfig, o.CustomDialer, o.Timeout = true, b.network.TLS, dialer{l.life}, dialTimeout
			return nil
		}
	})
}

// dialer closes its sockets when its context ends. Closing the client would wait for a write to a host that has stopped reading.
type dialer struct{ life context.Context }

func (d dialer) Dial(network, address string) (net.Conn, error) {
	socket, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(d.life, network, address)
	if err == nil {
		context.AfterFunc(d.life, func() { _ = socket.Close() }) // The client may have closed it.
	}
	return socket, err
}

func (b *Bus) connect(ctx context.Context, url string, transport func(*Line) nats.Option) (_ *Line, err error) {
	l := &Line{bus: b}
	l.life, l.end = context.WithCancelCause(ctx)
	defer func() {
		if err != nil {
			l.end(err)
		}
	}()
	for _, conn := range []**nats.Conn{&l.control, &l.rows, &l.copies} {
		*conn, err = nats.Connect(url, nats.NoReconnect(), nats.Timeout(time.Minute), nats.FlusherTimeout(time.Hour), transport(l),
			nats.ClosedHandler(func(*nats.Conn) { l.end(errHungUp) }),
			nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
				if l.life.Err() == nil && url == "" {
					b.log.Error("bus", "error", err)
				} else {
					l.end(err)
				}
			}))
		if err != nil {
			return nil, err
		}
		context.AfterFunc(l.life, (*conn).Close)
	}
	l.publisher, err = jetstream.New(l.rows, jetstream.WithPublishAsyncMaxPending(maxInFlight),
		jetstream.WithPublishAsyncErrHandler(func(_ jetstream.JetStream, m *nats.Msg, err error) { b.lost(m.Data, err) }))
	if err != nil {
		return nil, err
	}
	return l, subscribe(l.control, b.answerPrefix+"*", func(m *nats.Msg) { b.answer(m.Subject, m.Data) })
}

func (b *Bus) answer(subject string, answer []byte) {
	if answered, open := b.conversations.Load(subject); open {
		answered.(func([]byte))(answer)
	}
}

// Life returns the context that ends, with the reason, when the line breaks.
func (l *Line) Life() context.Context { return l.life }

// Close breaks the line.
func (l *Line) Close(reason error) { l.end(reason) }

func (l *Line) connFor(service Service) *nats.Conn {
	if service == Copies {
		return l.copies
	}
	return l.control
}

// Call sends a request and waits for its one answer.
func (l *Line) Call(ctx context.Context, service Service, to Address, request []byte) ([]byte, error) {
	answer, err := l.connFor(service).RequestWithContext(ctx, service.subject(to), request)
	if ctx.Err() != nil && err != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, err
	}
	return answer.Data, nil
}

// Tell sends a request that has no answer.
func (l *Line) Tell(to Address, request []byte) error { return l.request(to, "", request) }

// request sends one whose answers go to a subject, if it is given one.
func (l *Line) request(to Address, reply string, request []byte) error {
	handle := l.bus.requests.Load()
	if l != l.bus.Local || handle == nil || l.life.Err() != nil {
		return l.control.PublishMsg(&nats.Msg{Subject: Requests.subject(to), Reply: reply, Data: request})
	}
	(*handle)(to, request, func(answer []byte) error {
		l.bus.answer(reply, answer)
		return nil
	})
	return nil
}

// Conversation is a series of requests whose answers all go to one function.
type Conversation struct {
	bus     *Bus
	subject string
}

// Converse starts a conversation, whose function must not block. An empty answer means that a host serves no requests.
func (b *Bus) Converse(answered func(answer []byte)) *Conversation {
	c := &Conversation{b, b.answerPrefix + strconv.FormatUint(b.lastConversation.Add(1), 36)}
	b.conversations.Store(c.subject, answered)
	return c
}

// Ask sends a request.
func (c *Conversation) Ask(over *Line, to Address, request []byte) error {
	return over.request(to, c.subject, request)
}

// Close drops later answers.
func (c *Conversation) Close() { c.bus.conversations.Delete(c.subject) }
