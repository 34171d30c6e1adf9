package pgwire

import (
	"context"
	"errors"
	"maps"
	"net"
	"reflect"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgproto3/v2"

	"troupe/sql/sqlerr"
)

// farewellTimeout is how long a client that has stopped reading can delay its last message.
const farewellTimeout = 500 * time.Millisecond

// conn is one client's connection.
type conn struct {
	server *Server
	socket socket
	in     *input
	out    output
	// ctx ends with the connection, and its cause is the FATAL error.
	ctx context.Context

	encrypted bool
	pid       int32
	secret    uint32
	// cancel ends request. It is the only thing that other connections change.
	cancel atomic.Pointer[context.CancelCauseFunc]
	// request is the context of the message being handled, and ctx between messages.
	request context.Context
	// source is the SQL text that the offsets of errors and notices point into.
	source string

	session       Session
	reported      map[string]string
	statements    map[string]*prepared
	portals       map[string]*portal
	portalsOpened int
	copyIn        *copyReader
	// skipping is set from an error in the extended protocol until the next Sync.
	skipping bool
	// idle is set from a ReadyForQuery until the next message.
	idle bool
}

func newConn(server *Server, netConn net.Conn) *conn {
	ctx, end := context.WithCancelCause(server.ctx)
	s := newSocket(netConn, end)
	return &conn{
		server: server, socket: s, in: newInput(s), out: output{socket: s}, ctx: ctx, request: ctx,
		statements: map[string]*prepared{}, portals: map[string]*portal{},
	}
}

func (c *conn) serve() {
	c.guard(func() { c.socket.end(c.run()) })
	// The transaction's locks and the session's place are free before the client hears of the end.
	c.guard(c.closeCopyIn)
	c.guard(c.dropPortals)
	if c.session != nil {
		c.guard(c.session.Close)
	}
	c.server.unregister(c)
	c.sayFarewell()
}

// guard confines a panic to this connection.
func (c *conn) guard(f func()) {
	defer func() {
		if p := recover(); p != nil {
			c.server.config.Logger.Error("session panicked", "pid", c.pid, "panic", p, "stack", string(debug.Stack()))
			c.socket.end(sqlerr.New(sqlerr.InternalError, "terminating connection due to an internal error: %v", p))
		}
	}()
	f()
}

func (c *conn) sayFarewell() {
	if cause := sqlerr.From(context.Cause(c.ctx)); !errors.Is(cause, errClientGone) {
		if !errors.Is(cause, errShutdown) {
			c.server.config.Logger.Info("connection ended", "client", c.socket.RemoteAddr(), "code", cause.Code, "error", cause.Message)
		}
		c.out.send(c.out.errorResponse("FATAL", cause, ""))
	}
	ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
	defer cancel()
	// There is nobody left to tell of a failure.
	_ = c.out.flush(ctx)
	_ = c.socket.Close()
}

// run serves the connection, and returns why it ended.
func (c *conn) run() error {
	login, err := c.logIn()
	if err != nil {
		return err
	}
	c.server.register(c)
	c.server.running.Go(func() { c.in.watch(c.ctx) })
	login.PID, login.Signals = c.pid, c
	session, err := c.server.config.Backend.Open(c.ctx, login, c)
	if err != nil {
		return err
	}
	c.session = session
	c.reportSettings()
	c.out.send(&pgproto3.BackendKeyData{ProcessID: uint32(c.pid), SecretKey: c.secret})
	for err = c.ready(); err == nil && c.ctx.Err() == nil; {
		err = c.serveMessage()
	}
	return err
}

var errIdle = sqlerr.New(sqlerr.IdleInTransactionSessionTimeout, "terminating connection due to idle-in-transaction timeout")

func (c *conn) awaitMessage() (kind byte, _ error) {
	ctx := c.ctx
	if limit := c.session.IdleLimit(); limit > 0 && c.idle {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, limit, errIdle)
		defer stop()
	}
	c.idle = false
	return c.in.next(ctx)
}

// serveMessage handles the next message. An error ends the connection.
func (c *conn) serveMessage() error {
	kind, err := c.awaitMessage()
	if err != nil {
		return err
	}
	var handle func(context.Context) error
	switch kind {
	case 'Q':
		handle = c.handleQuery
	case 'P':
		handle = c.handleParse
	case 'B':
		handle = c.handleBind
	case 'D':
		handle = c.handleDescribe
	case 'E':
		handle = c.handleExecute
	case 'C':
		handle = c.handleClose
	case 'S':
		handle, c.skipping = c.sync, false
	case 'F':
		handle = func(context.Context) error { return sqlerr.Unsupported("the fast-path function call interface") }
	case 'H':
		return c.out.flush(c.ctx)
	case 'd', 'c', 'f': // What the client still sends of a COPY that has failed.
		return nil
	case 'X':
		return errClientGone
	default:
		return protocolError("invalid frontend message type %d", kind)
	}
	if c.skipping {
		return nil
	}
	endsExchange := kind == 'Q' || kind == 'S' || kind == 'F'
	switch err := c.cancelably(handle); {
	case c.ctx.Err() != nil:
		return context.Cause(c.ctx)
	case err != nil:
		return c.fail(sqlerr.From(err), endsExchange)
	case endsExchange:
		return c.ready()
	}
	return c.out.flushIfFull(c.ctx)
}

// cancelably calls handle with a context that a cancel request ends.
func (c *conn) cancelably(handle func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(c.ctx)
	c.request, c.source, c.out.encoding = ctx, "", c.session.Encoding()
	c.cancel.Store(&cancel)
	err := handle(ctx)
	c.request = c.ctx
	cancel(nil)
	return err
}

// takeSource notes the SQL text of a message, as UTF-8.
func (c *conn) takeSource(text string) error {
	if c.source = text; c.out.encoding.Charmap == nil {
		return nil
	}
	decoded, err := c.out.encoding.Decode([]byte(text))
	c.source = string(decoded)
	return err
}

// Cancel implements Signals. It does nothing to an idle session, whose last request has ended already.
func (c *conn) Cancel() {
	if cancel := c.cancel.Load(); cancel != nil {
		(*cancel)(ErrCanceled)
	}
}

// Terminate implements Signals.
func (c *conn) Terminate() { c.socket.end(errShutdown) }

// fail aborts the transaction and then reports e, so a client that does not read holds no locks.
func (c *conn) fail(e *sqlerr.Error, endsExchange bool) error {
	if e.Code == sqlerr.InternalError {
		c.server.config.Logger.Error("internal error", "pid", c.pid, "error", e.Message)
	}
	c.closeCopyIn()
	c.session.Fail()
	c.out.send(c.out.errorResponse("ERROR", e, c.source))
	if !endsExchange {
		c.skipping = true
		return c.out.flush(c.ctx)
	}
	if err := c.sync(c.ctx); err != nil {
		return err
	}
	return c.ready()
}

// sync ends an implicit transaction, and the portals with it.
func (c *conn) sync(ctx context.Context) error {
	if c.session.Status() == Idle {
		c.dropPortals()
	}
	return c.session.Sync(ctx)
}

func (c *conn) ready() error {
	c.reportSettings()
	c.out.send(&pgproto3.ReadyForQuery{TxStatus: c.session.Status()})
	err := c.out.flush(c.ctx)
	c.out.shrink()
	c.source, c.idle = "", true
	return err
}

func (c *conn) reportSettings() {
	settings := c.session.Reported()
	c.out.encoding = c.session.Encoding()
	// The map is never changed, and seldom replaced.
	if reflect.ValueOf(settings).UnsafePointer() == reflect.ValueOf(c.reported).UnsafePointer() {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if old, known := c.reported[name]; !known || old != settings[name] {
			c.out.send(&pgproto3.ParameterStatus{Name: name, Value: c.out.cleanText(settings[name])})
		}
	}
	c.reported = settings
}

// Notice implements Client.
func (c *conn) Notice(severity string, notice *sqlerr.Error) {
	c.out.send((*pgproto3.NoticeResponse)(c.out.errorResponse(severity, notice, c.source)))
	// A failure ends the session's context, which is how it finds out.
	_ = c.out.flush(c.request)
}
