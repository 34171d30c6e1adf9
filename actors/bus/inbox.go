package bus

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// inboxBytes is a backstop. An inbox holds only what is on its way, since it is emptied at once.
	inboxBytes = 512 << 20
	// maxInFlight is far above what the senders' windows allow.
	maxInFlight = 1 << 16
)

// Inbox is one segment's long-lived stream of rows, and its way to send to the others.
type Inbox struct {
	bus       *Bus
	publisher jetstream.JetStream
	stream    jetstream.Stream
	consuming jetstream.ConsumeContext
}

// Recipient takes what arrives at an inbox, and hears of what it sent in vain. It must not block.
type Recipient interface {
	Deliver(message []byte)
	Lost(message []byte, cause error)
}

func rowsSubject(segment int) string   { return fmt.Sprintf("troupe.motion.%d", segment) }
func signalSubject(segment int) string { return fmt.Sprintf("troupe.signal.%d", segment) }

// NewInbox returns an inbox that has yet to be opened.
func (b *Bus) NewInbox() *Inbox {
	b.inboxes = append(b.inboxes, &Inbox{bus: b})
	return b.inboxes[len(b.inboxes)-1]
}

// Open creates a segment's stream, and starts to deliver.
func (in *Inbox) Open(ctx context.Context, segment int, to Recipient) (err error) {
	in.publisher, err = jetstream.New(in.bus.data, jetstream.WithPublishAsyncMaxPending(maxInFlight),
		jetstream.WithPublishAsyncErrHandler(func(_ jetstream.JetStream, m *nats.Msg, err error) { to.Lost(m.Data, err) }))
	if err != nil {
		return err
	}
	in.stream, err = in.publisher.CreateStream(ctx, jetstream.StreamConfig{
		Name: fmt.Sprintf("MOTION_%d", segment), Subjects: []string{rowsSubject(segment)},
		Storage: jetstream.MemoryStorage, Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew, MaxBytes: inboxBytes,
	})
	if err != nil {
		return fmt.Errorf("create the inbox of segment %d: %w", segment, err)
	}
	consumer, err := in.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: "hub", AckPolicy: jetstream.AckExplicitPolicy, AckWait: time.Hour, MaxAckPending: maxInFlight, MemoryStorage: true,
	})
	if err != nil {
		return fmt.Errorf("read the inbox of segment %d: %w", segment, err)
	}
	in.consuming, err = consumer.Consume(func(m jetstream.Msg) {
		to.Deliver(m.Data())
		_ = m.Ack() // At worst the message comes again, and is dropped for its number.
	})
	if err != nil {
		return err
	}
	return in.bus.subscribe(signalSubject(segment), func(m *nats.Msg) { to.Deliver(m.Data) })
}

// Send puts a message in a segment's stream.
func (in *Inbox) Send(to int, message []byte) error {
	_, err := in.publisher.PublishAsync(rowsSubject(to), message, jetstream.WithRetryAttempts(0))
	return err
}

// Signal sends a message past the streams.
func (in *Inbox) Signal(to int, message []byte) error {
	return in.bus.control.Publish(signalSubject(to), message)
}

func (in *Inbox) close() {
	if in.consuming != nil {
		in.consuming.Stop()
	}
}

// Traffic returns how many messages are in the streams, and how many have ever been.
func (b *Bus) Traffic(ctx context.Context) (waiting, total uint64, err error) {
	for _, in := range b.inboxes {
		info, err := in.stream.Info(ctx)
		if err != nil {
			return 0, 0, err
		}
		waiting, total = waiting+info.State.Msgs, total+info.State.LastSeq
	}
	return waiting, total, nil
}
