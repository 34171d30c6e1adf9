package pgwire

import (
	"context"
	"crypto/tls"
	"net"
	"sync"
	"time"

	"troupe/sql/sqlerr"
)

// sealed lies below TLS, and holds what that has encrypted until the socket sends it.
// A TLS write that timed out could never be resumed, and a cancel may interrupt any write.
type sealed struct {
	net.Conn
	// handshaking passes writes straight on.
	handshaking bool

	// mu is needed because reading may make TLS write too.
	mu      sync.Mutex
	pending []byte
}

func (s *sealed) Write(p []byte) (int, error) {
	if s.handshaking {
		return s.Conn.Write(p)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending = append(s.pending, p...); len(s.pending) > maxSealedBytes {
		return 0, protocolError("the client does not read what TLS sends it")
	}
	return len(p), nil
}

// sealBytes is how much is encrypted at once. Only a client that makes TLS answer it, and never reads, gets past maxSealedBytes.
const (
	sealBytes      = 256 << 10
	maxSealedBytes = 4 * sealBytes
)

// drain sends what is pending, and keeps what it could not.
func (s *sealed) drain() error {
	s.mu.Lock()
	sending := s.pending
	s.mu.Unlock()
	if len(sending) == 0 {
		return nil
	}
	n, err := s.Conn.Write(sending)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending = s.pending[:copy(s.pending, s.pending[n:])]
	return err
}

// secure is a TLS connection whose writes can be resumed.
type secure struct {
	*tls.Conn
	below *sealed
	// taken is how many bytes of an interrupted write have been encrypted, though not reported as written.
	taken int
}

// Write reports bytes as written only once they have been sent. After an error the next call must start with the rest.
func (s *secure) Write(p []byte) (n int, err error) {
	for {
		if err := s.below.drain(); err != nil {
			return n, err
		}
		if n, s.taken = n+s.taken, 0; n == len(p) {
			return n, nil
		}
		if s.taken, err = s.Conn.Write(p[n:min(n+sealBytes, len(p))]); err != nil {
			return n, err
		}
	}
}

// Close sends TLS's farewell, unless that would mean waiting.
func (s *secure) Close() error {
	_, _ = s.CloseWrite(), s.below.SetWriteDeadline(time.Now().Add(probeWait)) // The socket is closed whatever happens.
	_ = s.below.drain()
	return s.below.Close()
}

// startTLS answers a request for encryption, and shakes hands.
func (c *conn) startTLS(ctx context.Context) error {
	// Such bytes could be those of someone in between, and would pass for the client's own.
	if c.in.buffer.Buffered() > 0 {
		return protocolError("received unencrypted data after SSL request")
	}
	if _, err := c.socket.write(ctx, []byte{'S'}); err != nil {
		return err
	}
	below := &sealed{Conn: c.socket.Conn, handshaking: true}
	above := tls.Server(below, c.server.config.TLS)
	if err := above.HandshakeContext(ctx); err != nil {
		c.server.config.Logger.Info("a TLS handshake failed", "client", c.socket.RemoteAddr(), "error", sqlerr.From(err).Message)
		return errClientGone
	}
	below.handshaking, c.encrypted = false, true
	c.socket.Conn = &secure{Conn: above, below: below}
	c.in.source.socket, c.out.socket = c.socket, c.socket
	return nil
}
