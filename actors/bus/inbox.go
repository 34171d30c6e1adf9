package bus

import (
	"context"
	"fmt"
	"slices"
	"strconv"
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

// inbox is one segment's long-lived stream of rows.
type inbox struct {
	recipient Recipient
	stream    jetstream.Stream
	consuming jetstream.ConsumeContext
}

// Recipient takes what arrives at an inbox, and hears of what the node has sent in vain. It must not block.
type Recipient interface {
	Deliver(message []byte)
	Lost(message []byte, cause error)
}

func rowsSubject(segment int) string   { return "troupe.motion." + strconv.Itoa(segment) }
func signalSubject(segment int) string { return "troupe.signal." + strconv.Itoa(segment) }

// OpenInbox creates a segment's stream on this node, and delivers from it until the bus is closed.
func (b *Bus) OpenInbox(ctx context.Context, segment int, to Recipient) (err error) {
	in := &inbox{recipient: to}
	in.stream, err = b.Local.publisher.CreateStream(ctx, jetstream.StreamConfig{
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
	b.mu.Lock()
	b.inboxes = append(b.inboxes, in)
	b.mu.Unlock()
	return subscribe(b.Local.control, signalSubject(segment), func(m *nats.Msg) { to.Deliver(m.Data) })
}

func (b *Bus) openInboxes() []*inbox {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clip(b.inboxes)
}

func (b *Bus) lost(message []byte, cause error) {
	for _, in := range b.openInboxes() {
		in.recipient.Lost(message, cause)
	}
}

// Send puts a message in a segment's stream.
func (l *Line) Send(segment int, message []byte) error {
	_, err := l.publisher.PublishAsync(rowsSubject(segment), message, jetstream.WithRetryAttempts(0))
	return err
}

// Signal sends a segment a message past its stream.
func (l *Line) Signal(segment int, message []byte) error {
	return l.control.Publish(signalSubject(segment), message)
}

// Traffic returns how many messages are in the node's streams, and how many have ever been.
func (b *Bus) Traffic(ctx context.Context) (waiting, total uint64, err error) {
	for _, in := range b.openInboxes() {
		info, err := in.stream.Info(ctx)
		if err != nil {
			return 0, 0, err
		}
		waiting, total = waiting+info.State.Msgs, total+info.State.LastSeq
	}
	return waiting, total, nil
}
