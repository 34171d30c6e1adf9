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
	end context.CancelCauseFunc
}

func (s socket) read(ctx context.Context, p []byte) (int, error) {
	return s.transfer(ctx, p, s.Read, s.SetReadDeadline)
}

func (s socket) write(ctx context.Context, p []byte) (int, error) {
	return s.transfer(ctx, p, s.Write, s.SetWriteDeadline)
}

func (s socket) transfer(ctx context.Context, p []byte, move func([]byte) (int, error), setDeadline func(time.Time) error) (int, error) {
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	// Setting a deadline fails only on a closed connection, which move reports.
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = setDeadline(time.Unix(1, 0))
		close(interrupted)
	})
	n, err := move(p)
	if !stop() {
		<-interrupted
		_ = setDeadline(time.Time{})
		if err != nil {
			return n, context.Cause(ctx)
		}
	}
	if err != nil {
		s.end(errClientGone)
		return n, errClientGone
	}
	return n, nil
}
