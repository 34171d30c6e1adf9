package pgwire

import (
	"context"
	"net"
	"time"

	"troupe/sql/sqlerr"
)

// errClientGone ends a connection on which nothing more should be sent.
var errClientGone = sqlerr.New(sqlerr.ConnectionFailure, "connection to client lost")

// socket is a connection whose reads and writes end with a context, and may then be resumed.
// One read and one write may run at a time.
type socket struct {
	net.Conn
	// end ends the session. Any failure of the connection calls it.
	end              context.CancelCauseFunc
	reading, writing *alarm
}

func newSocket(c net.Conn, end context.CancelCauseFunc) socket {
	return socket{c, end, &alarm{setDeadline: c.SetReadDeadline}, &alarm{setDeadline: c.SetWriteDeadline}}
}

// alarm interrupts transfers in one direction when a context ends. It stays set between them, since most have the same context.
type alarm struct {
	// Setting a deadline fails only on a closed connection, which the transfer reports.
	setDeadline func(time.Time) error
	ctx         context.Context
	stop        func() bool
	rung        chan struct{}
}

func (a *alarm) set(ctx context.Context) {
	if ctx == a.ctx {
		return
	} else if a.ctx != nil && !a.stop() {
		<-a.rung
		_ = a.setDeadline(time.Time{})
	}
	rung := make(chan struct{})
	a.ctx, a.rung, a.stop = ctx, rung, context.AfterFunc(ctx, func() {
		_ = a.setDeadline(time.Unix(1, 0))
		close(rung)
	})
}

func (s socket) read(ctx context.Context, p []byte) (int, error) {
	return s.transfer(ctx, p, s.Read, s.reading)
}

func (s socket) write(ctx context.Context, p []byte) (int, error) {
	return s.transfer(ctx, p, s.Write, s.writing)
}

func (s socket) transfer(ctx context.Context, p []byte, move func([]byte) (int, error), alarm *alarm) (int, error) {
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	alarm.set(ctx)
	n, err := move(p)
	switch {
	case err == nil:
		return n, nil
	case ctx.Err() != nil:
		return n, context.Cause(ctx)
	}
	s.end(errClientGone)
	return n, errClientGone
}
