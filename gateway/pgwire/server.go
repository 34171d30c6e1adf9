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
	// DefaultMaxConnections is the limit on sessions if Config sets none.
	DefaultMaxConnections = 250
	// maxLoggingIn bounds the clients that have yet to log in. More wait in the listener's queue.
	maxLoggingIn = 1024

	defaultLoginTimeout = time.Minute
	acceptRetryDelay    = 50 * time.Millisecond
)

var (
	errShutdown = sqlerr.New(sqlerr.AdminShutdown, "terminating connection due to administrator command")
	errCanceled = sqlerr.New(sqlerr.QueryCanceled, "canceling statement due to user request")
)

// Config is what a Server needs.
type Config struct {
	Backend Backend
	// Admit refuses a client, or returns the password that it must prove, which is nil if it is trusted.
	Admit func(auth.Attempt) (*auth.Verifier, error)
	// TLS is nil if clients cannot have it.
	TLS *tls.Config
	// MaxConnections limits the sessions. Clients that have not logged in do not count.
	MaxConnections int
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
	if config.MaxConnections <= 0 {
		config.MaxConnections = DefaultMaxConnections
	}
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

// Cancel cancels the statement that a session is running, if any, and reports whether the session exists.
func (s *Server) Cancel(pid int32) bool {
	c := s.session(pid)
	if c != nil {
		c.cancelRequest()
	}
	return c != nil
}

func (s *Server) accept() {
	for {
		socket, err := s.listener.Accept()
		if err == nil {
			s.loggingIn <- struct{}{}
			s.running.Go(newConn(s, socket).serve)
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

// register gives a client that has logged in its place, its pid and its cancel key.
func (s *Server) register(c *conn) error {
	var secret [4]byte
	rand.Read(secret[:])
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.sessions) >= s.config.MaxConnections {
		return sqlerr.New(sqlerr.TooManyConnections, "sorry, too many clients already")
	}
	for c.pid == 0 || s.sessions[c.pid] != nil {
		s.lastPID = s.lastPID%math.MaxInt32 + 1
		c.pid = s.lastPID
	}
	c.secret = binary.BigEndian.Uint32(secret[:])
	s.sessions[c.pid] = c
	return nil
}

func (s *Server) unregister(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, c.pid)
}
