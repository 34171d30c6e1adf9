// Package pgwire serves version 3.0 of PostgreSQL's protocol: start-up, simple and extended
// queries, COPY and cancellation. It owns the socket, prepared statements and portals, and
// leaves the meaning of SQL to a Backend.
//
// One goroutine serves a connection, and every wait on its socket ends with a context, so no client
// can hold up a cancel or a shutdown. Start reading at session.go, then conn.go.
package pgwire

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"log/slog"
	"math"
	"net"
	"sync"
	"time"

	"troupe/gateway/auth"
	"troupe/sql/sqlerr"
)

const (
	// maxLoggingIn bounds the clients that have yet to log in. More wait in the listener's queue.
	maxLoggingIn = 1024

	defaultLoginTimeout = time.Minute
	acceptRetryDelay    = 50 * time.Millisecond
)

var (
	errShutdown = sqlerr.New(sqlerr.AdminShutdown, "terminating connection due to administrator command")
	ErrCanceled = sqlerr.New(sqlerr.QueryCanceled, "canceling statement due to user request")
)

// Config is what a Server needs.
type Config struct {
	Backend Backend
	// Admit refuses a client, or returns the password that it must prove, which is nil if it is trusted.
	Admit func(auth.Attempt) (*auth.Verifier, error)
	// TLS is nil if clients cannot have it.
	TLS *tls.Config
	// LoginTimeout is how long a client has to log in; 0 means a minute.
	LoginTimeout time.Duration
	// Logger may be nil.
	Logger *slog.Logger
}

// Server accepts clients until it is closed.
type Server struct {
	config    Config
	listener  net.Listener
	ctx       context.Context
	stop      context.CancelCauseFunc
	running   sync.WaitGroup
	loggingIn chan struct{}

	mu       sync.Mutex
	sessions map[int32]*conn
	lastPID  int32
}

// Serve starts serving l, which it now owns, in the background.
func Serve(l net.Listener, config Config) *Server {
	if config.LoginTimeout <= 0 {
		config.LoginTimeout = defaultLoginTimeout
	}
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	s := &Server{config: config, listener: l, loggingIn: make(chan struct{}, maxLoggingIn), sessions: map[int32]*conn{}}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	s.running.Go(s.accept)
	return s
}

// Close stops listening, ends every session with 57P01 and waits for them.
func (s *Server) Close() {
	s.stop(errShutdown)
	_ = s.listener.Close() // It fails only if it is closed already.
	s.running.Wait()
}

// Adopt serves a connection that has not come through the listener, and which it now owns.
func (s *Server) Adopt(socket net.Conn, encrypted bool) {
	c := newConn(s, socket)
	c.encrypted = encrypted
	s.loggingIn <- struct{}{}
	s.running.Go(c.serve)
}

func (s *Server) accept() {
	for {
		socket, err := s.listener.Accept()
		if err == nil {
			s.Adopt(socket, false)
			continue
		}
		if s.ctx.Err() != nil || errors.Is(err, net.ErrClosed) {
			return
		}
		s.config.Logger.Warn("could not accept a connection", "error", err)
		time.Sleep(acceptRetryDelay)
	}
}

func (s *Server) session(pid int32) *conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sessions[pid]
}

// register gives a client that has logged in its pid and its cancel key.
func (s *Server) register(c *conn) {
	var secret [4]byte
	rand.Read(secret[:])
	s.mu.Lock()
	defer s.mu.Unlock()
	for c.pid == 0 || s.sessions[c.pid] != nil {
		s.lastPID = s.lastPID%math.MaxInt32 + 1
		c.pid = s.lastPID
	}
	c.secret = binary.BigEndian.Uint32(secret[:])
	s.sessions[c.pid] = c
}

func (s *Server) unregister(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, c.pid)
}
