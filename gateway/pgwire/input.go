package pgwire

import (
	"bufio"
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgproto3/v2"

	"troupe/sql/sqlerr"
)

const (
	// MaxMessageBytes limits a Query, Parse or Bind message. COPY data is streamed, and has no limit.
	MaxMessageBytes = 256 << 20
	// maxSmallMessageBytes limits every other message, and all before login, as in PostgreSQL.
	maxSmallMessageBytes = 10000

	readBufferBytes = 32 << 10
	// keptBufferBytes is the largest buffer that a connection keeps after an unusually large message.
	keptBufferBytes = 1 << 20

	// A lost client is noticed within two intervals.
	probeInterval = 250 * time.Millisecond
	probeWait     = 5 * time.Millisecond
)

var errMalformed = protocolError("invalid message format")

func protocolError(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.ProtocolViolation, format, args...)
}

// input cuts what the client sends into messages. It keeps its place if a read is interrupted.
type input struct {
	// mu is held while reading, so that the probe stays out of the way.
	mu     sync.Mutex
	source contextReader
	buffer *bufio.Reader
	// unread is what is left of the current message's body.
	unread int
	body   []byte
	// active says that there has been a read since the last probe.
	active bool
}

type contextReader struct {
	socket socket
	ctx    context.Context
}

func (r *contextReader) Read(p []byte) (int, error) { return r.socket.read(r.ctx, p) }

func newInput(s socket) *input {
	in := &input{source: contextReader{socket: s}}
	in.buffer = bufio.NewReaderSize(&in.source, readBufferBytes)
	return in
}

func (in *input) lock(ctx context.Context) {
	in.mu.Lock()
	in.source.ctx, in.active = ctx, true
}

// next skips the rest of the current message, and returns the type of the next.
func (in *input) next(ctx context.Context) (byte, error) { return in.readHeader(ctx, 5) }

// nextStartup is next for the first messages of a connection, which have no type.
func (in *input) nextStartup(ctx context.Context) error {
	_, err := in.readHeader(ctx, 4)
	return err
}

func (in *input) readHeader(ctx context.Context, size int) (first byte, err error) {
	in.lock(ctx)
	defer in.mu.Unlock()
	if cap(in.body) > keptBufferBytes {
		in.body = nil
	}
	skipped, err := in.buffer.Discard(in.unread)
	if in.unread -= skipped; err != nil {
		return 0, err
	}
	header, err := in.buffer.Peek(size)
	if err != nil {
		return 0, err
	}
	length := int32(binary.BigEndian.Uint32(header[size-4:]))
	if length < 4 {
		return 0, in.lostFraming(protocolError("invalid message length"))
	}
	first, in.unread = header[0], int(length)-4
	_, err = in.buffer.Discard(size)
	return first, err
}

// lostFraming ends the session, since there is no telling where the next message starts.
func (in *input) lostFraming(err *sqlerr.Error) error {
	in.source.socket.end(err)
	return err
}

// readSome reads a part of the current message's body.
func (in *input) readSome(ctx context.Context, p []byte) (int, error) {
	in.lock(ctx)
	defer in.mu.Unlock()
	n, err := in.buffer.Read(p[:min(len(p), in.unread)])
	in.unread -= n
	return n, err
}

// readBody returns the current message's body, valid until the next message.
// The buffer grows as bytes arrive, whatever length the client claimed.
func (in *input) readBody(ctx context.Context) ([]byte, error) {
	for in.body = in.body[:0]; in.unread > 0; {
		filled := len(in.body)
		if filled == cap(in.body) {
			in.body = slices.Grow(in.body, min(in.unread, max(filled, readBufferBytes)))
		}
		n, err := in.readSome(ctx, in.body[filled:cap(in.body)])
		if err != nil {
			return nil, err
		}
		in.body = in.body[:filled+n]
	}
	return slices.Clip(in.body), nil
}

// decode reads the current message into m.
func (in *input) decode(ctx context.Context, m pgproto3.FrontendMessage) error {
	switch m.(type) {
	case *pgproto3.Query, *pgproto3.Parse, *pgproto3.Bind:
		if in.unread > MaxMessageBytes {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "message is longer than %d MiB", MaxMessageBytes>>20).
				WithHint("Load large amounts of data with COPY.")
		}
	default:
		if in.unread > maxSmallMessageBytes {
			return in.lostFraming(protocolError("invalid message length"))
		}
	}
	body, err := in.readBody(ctx)
	if err != nil {
		return err
	}
	return decodeBody(m, body)
}

// decodeBody guards against pgproto3, which panics on several malformed messages.
func decodeBody(m pgproto3.FrontendMessage, body []byte) (err error) {
	defer func() {
		if recover() != nil {
			err = errMalformed
		}
	}()
	if m.Decode(body) != nil {
		return errMalformed
	}
	return nil
}

// watch notices a client that leaves while a statement runs. It returns when ctx ends.
func (in *input) watch(ctx context.Context) {
	ticker := time.NewTicker(probeInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			in.probe(ctx)
		}
	}
}

// probe reads ahead if nobody else is reading, which makes the socket end the session if
// the client has gone. It cannot see past a buffer full of pipelined messages.
func (in *input) probe(ctx context.Context) {
	if !in.mu.TryLock() {
		return
	}
	defer in.mu.Unlock()
	if in.active {
		in.active = false
		return
	}
	ctx, cancel := context.WithTimeout(ctx, probeWait)
	defer cancel()
	in.source.ctx = ctx
	_, _ = in.buffer.Peek(readBufferBytes) // The usual outcome is the timeout.
}
