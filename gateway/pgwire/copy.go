package pgwire

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/jackc/pgproto3/v2"

	"troupe/sql/sqlerr"
)

var errCopyClosed = sqlerr.New(sqlerr.QueryCanceled, "COPY from stdin has ended")

func (s CopyShape) format() byte {
	if s.Binary {
		return pgproto3.BinaryFormat
	}
	return pgproto3.TextFormat
}

// CopyIn implements Client.
func (c *conn) CopyIn(ctx context.Context, shape CopyShape) (io.ReadCloser, error) {
	c.out.send(&pgproto3.CopyInResponse{OverallFormat: shape.format(), ColumnFormatCodes: slices.Repeat([]uint16{uint16(shape.format())}, shape.Columns)})
	if err := c.out.flush(ctx); err != nil {
		return nil, err
	}
	r := &copyReader{in: c.in}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	c.copyIn = r
	return r, nil
}

// closeCopyIn takes the input back from a COPY, whose remaining messages will then be ignored.
func (c *conn) closeCopyIn() {
	if c.copyIn != nil {
		c.copyIn.stop()
		c.copyIn = nil
	}
}

// finishCopyIn waits for the client to end a COPY that stopped early, at an end-of-data marker.
// Until then the client may still call it off.
func (c *conn) finishCopyIn(ctx context.Context) error {
	r := c.copyIn
	if r == nil {
		return nil
	}
	c.closeCopyIn()
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.end == nil {
		if err := r.nextMessage(ctx); err != nil {
			return err
		}
	}
	if errors.Is(r.end, io.EOF) {
		return nil
	}
	return r.end
}

// copyReader joins the bodies of CopyData messages into one stream.
type copyReader struct {
	in     *input
	ctx    context.Context
	cancel context.CancelCauseFunc

	// mu is held during a Read, for Close to wait on.
	mu sync.Mutex
	// inData says that the input's current message is a CopyData.
	inData bool
	// end is io.EOF after CopyDone, and an error after CopyFail.
	end error
}

func (r *copyReader) Read(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for {
		switch {
		case r.end != nil:
			return 0, r.end
		case r.ctx.Err() != nil:
			return 0, context.Cause(r.ctx)
		case r.inData && r.in.unread > 0:
			return r.in.readSome(r.ctx, p)
		}
		if err := r.nextMessage(r.ctx); err != nil {
			return 0, err
		}
	}
}

func (r *copyReader) nextMessage(ctx context.Context) error {
	kind, err := r.in.next(ctx)
	if err != nil {
		return err
	}
	r.inData = kind == 'd'
	switch kind {
	case 'd':
	case 'H', 'S': // Drivers send these after every Execute, without knowing that it began a COPY.
	case 'c':
		r.end = io.EOF
	case 'f':
		var m pgproto3.CopyFail
		if r.end = r.in.decode(ctx, &m); r.end == nil {
			r.end = sqlerr.New(sqlerr.QueryCanceled, "COPY from stdin failed: %s", m.Message)
		}
	default:
		r.end = r.in.lostFraming(protocolError("unexpected message type 0x%02X during COPY from stdin", kind))
	}
	return nil
}

// stop interrupts a Read, and waits for it. No later one touches the input.
func (r *copyReader) stop() {
	r.cancel(errCopyClosed)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inData = false
}

func (r *copyReader) Close() error {
	r.stop()
	return nil
}

// CopyOut implements Client.
func (c *conn) CopyOut(shape CopyShape) (io.WriteCloser, error) {
	c.out.send(&pgproto3.CopyOutResponse{OverallFormat: shape.format(), ColumnFormatCodes: slices.Repeat([]uint16{uint16(shape.format())}, shape.Columns)})
	return &copyWriter{out: &c.out, ctx: c.request}, nil
}

type copyWriter struct {
	out    *output
	ctx    context.Context
	row    pgproto3.CopyData
	closed bool
}

func (w *copyWriter) Write(row []byte) (int, error) {
	if len(row) > maxRowBytes {
		return 0, errRowTooLarge
	}
	w.row.Data = row
	w.out.send(&w.row)
	return len(row), w.out.flushIfFull(w.ctx)
}

func (w *copyWriter) Close() error {
	if !w.closed {
		w.closed = true
		w.out.send(&pgproto3.CopyDone{})
	}
	return nil
}
