package host

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"syscall"

	"troupe/actors/node"
	"troupe/gateway/activity"
	"troupe/gateway/pgwire"
	"troupe/ops/web"
)

// DefaultPage puts the page on loopback, at pageOffset above the port for clients, or at any port if that one is taken.
const (
	DefaultPage = "auto"
	pageOffset  = 3000
)

// role is how the host treats clients now. It has no leader while it refuses them.
type role struct {
	clients  *pgwire.Server
	leader   *node.Leader
	sessions *activity.Registry
}

// setRole returns once the page can start nothing more in the role before.
func (s *Server) setRole(now role) {
	s.roleLock.Lock()
	defer s.roleLock.Unlock()
	s.role = now
}

func (s *Server) listenForPage() (net.Listener, error) {
	if s.Page != DefaultPage {
		return net.Listen("tcp", s.Page)
	}
	address := "127.0.0.1"
	if own, err := netip.ParseAddr(s.address); err == nil && own.IsLoopback() {
		address = s.address
	}
	// A port that the system chose says that nobody expects the page at a fixed one.
	if port := s.Port + pageOffset; s.fixedPort && port < 1<<16 {
		if listener, err := net.Listen("tcp", net.JoinHostPort(address, strconv.Itoa(port))); !errors.Is(err, syscall.EADDRINUSE) {
			return listener, err
		}
	}
	return net.Listen("tcp", net.JoinHostPort(address, "0"))
}

func (s *Server) servePage() error {
	if s.Page == "" {
		return nil
	}
	listener, err := s.listenForPage()
	if err != nil {
		return fmt.Errorf("the page: %w; choose another address with --web, or --web off", err)
	}
	s.page = web.Serve(listener, web.Config{
		Node: s.Node, TLS: s.tls, Log: s.Log,
		Leader: func() (*node.Leader, *activity.Registry) {
			s.roleLock.RLock()
			defer s.roleLock.RUnlock()
			return s.role.leader, s.role.sessions
		},
		Adopt: func(socket net.Conn, encrypted bool) {
			s.roleLock.RLock()
			defer s.roleLock.RUnlock()
			if s.role.clients == nil {
				_ = socket.Close() // Its other end reports that.
			} else {
				s.role.clients.Adopt(socket, encrypted)
			}
		},
	})
	return nil
}

// PageURL returns where the page is, or "" if there is none.
func (s *Server) PageURL() string {
	if s.page == nil {
		return ""
	}
	return s.page.URL
}
