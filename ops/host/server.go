// Package host makes the folders of a cluster's hosts, and runs one: its node, and its port for clients.
package host

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"troupe/actors/bus"
	"troupe/actors/node"
	"troupe/actors/topology"
	"troupe/gateway/activity"
	"troupe/gateway/auth"
	"troupe/gateway/pgwire"
	"troupe/gateway/schedule"
	"troupe/gateway/session"
	"troupe/gateway/sysview"
	"troupe/ops/web"
	"troupe/sql/sqlerr"
	"troupe/storage/disk"
)

// MinMemoryBytes is the least that a node can work in.
const MinMemoryBytes = 128 << 20

// cores is read before a command can raise GOMAXPROCS.
var cores = runtime.GOMAXPROCS(0)

// Options are what may differ from one start of a node to the next.
type Options struct {
	Dir         string
	MemoryBytes int64
	// Page is the address of the web page, or DefaultPage, or empty for none.
	Page    string
	Log     *slog.Logger
	Testing node.Testing
}

// Server is a host's folder and port, and the node that runs in them.
type Server struct {
	Options
	Node *node.Node
	Port int
	// Leaders gets the node each time that it has become the coordinator, if there is room.
	Leaders chan *node.Leader

	// socket stays open, so that no client finds the port closed between roles.
	socket  *os.File
	address string
	tls     *tls.Config
	unlock  func() error
	// refusing answers clients while the node is not the coordinator. If it is nil, they wait.
	refusing *pgwire.Server
	started  chan struct{}

	page      *web.Server
	fixedPort bool
	roleLock  sync.RWMutex
	role      role
}

// Claim locks a folder and listens on a port, which may be 0 for any that is free.
func Claim(options Options, address string, port int) (s *Server, err error) {
	if options.MemoryBytes < MinMemoryBytes {
		return nil, fmt.Errorf("a node needs at least %d MB of memory", MinMemoryBytes>>20)
	}
	s = &Server{Options: options, address: address, fixedPort: port != 0, Leaders: make(chan *node.Leader, 1), started: make(chan struct{})}
	if s.Dir, err = filepath.Abs(s.Dir); err != nil {
		return nil, err
	}
	if s.unlock, err = disk.LockFolder(s.Dir); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(address, strconv.Itoa(port)))
	if errors.Is(err, syscall.EADDRINUSE) {
		err = fmt.Errorf("port %d is already in use; choose another with --port", port)
	} else if errors.Is(err, syscall.EADDRNOTAVAIL) {
		err = fmt.Errorf("%s is for host %s, which is not an address of this machine", s.Dir, address)
	} else if err == nil {
		defer listener.Close()
		s.Port = listener.Addr().(*net.TCPAddr).Port
		s.socket, err = listener.(*net.TCPListener).File()
	}
	if err != nil {
		return nil, errors.Join(err, s.unlock())
	}
	return s, nil
}

// Start runs the host whose folder Init has made. It returns without waiting for the others.
func Start(options Options) (_ *Server, _ Identity, err error) {
	id, err := ReadIdentity(options.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, id, fmt.Errorf("%s is not a host's folder; \"troupe init\" makes one for each host", options.Dir)
	} else if err != nil {
		return nil, id, err
	}
	t, err := topology.Read(options.Dir)
	if err != nil {
		return nil, id, err
	}
	config := node.Config{Host: slices.Index(t.Hosts, id.Address), Network: &bus.Network{Address: id.Address, Port: id.Port}, Reach: id.Reach, Verifier: id.Verifier}
	if config.Host < 0 {
		return nil, id, fmt.Errorf("cluster %s has no host %s", t.Cluster, id.Address)
	} else if config.Network.TLS, err = readKeys(options.Dir, t.Cluster); err != nil {
		return nil, id, err
	}
	s, err := Claim(options, id.Address, id.Port)
	if err != nil {
		return nil, id, err
	}
	if err = s.Run(config); err == nil {
		return s, id, nil
	}
	return nil, id, errors.Join(err, s.Close())
}

// Run starts the node, filling in the configuration.
func (s *Server) Run(config node.Config) (err error) {
	defer close(s.started)
	if _, err := readRules(s.Dir); err != nil {
		return err
	} else if s.tls, err = clientTLS(s.Dir, s.address); err != nil {
		return err
	}
	config.Dir, config.MemoryBytes, config.Cores, config.Log, config.Testing, config.Lead = s.Dir, s.MemoryBytes, cores, s.Log, s.Testing, s.lead
	if s.Node, err = node.Start(config); err != nil {
		return err
	} else if err := s.servePage(); err != nil || config.Network == nil {
		return err
	}
	return s.refuse()
}

func (s *Server) serve(config pgwire.Config) (*pgwire.Server, error) {
	listener, err := net.FileListener(s.socket)
	if err != nil {
		return nil, err
	}
	config.TLS = s.tls
	return pgwire.Serve(listener, config), nil
}

// refuse gives clients the error at which they try their next host.
func (s *Server) refuse() (err error) {
	s.refusing, err = s.serve(pgwire.Config{Admit: func(auth.Attempt) (*auth.Verifier, error) { return nil, s.refusal() }})
	s.setRole(role{clients: s.refusing})
	return err
}

func (s *Server) refusal() error {
	t := s.Node.Registry.Current()
	if leader := t.Coordinator.Primary().Host; leader != s.Node.Watch.Self {
		return sqlerr.New(sqlerr.CannotConnectNow, "this host is not the coordinator").WithHint("The coordinator is on %s.", t.Hosts[leader])
	}
	reason := ""
	if s.Node.Failure() != nil {
		reason = ", and a copy has failed, as the node's log says"
	} else if silent := s.Node.Watch.Silent(len(t.Hosts)); len(silent) > 0 {
		reason = ", and cannot reach " + strings.Join(silent, ", ")
	}
	return sqlerr.New(sqlerr.CannotConnectNow, "the database system is starting up%s", reason)
}

// lead takes clients, and runs tasks, for one epoch.
func (s *Server) lead(ctx context.Context, leader *node.Leader) (err error) {
	if <-s.started; s.refusing != nil {
		s.setRole(role{})
		s.refusing.Close()
		s.Log.Info("this host is the coordinator, and takes clients", "epoch", leader.Coordinator.Link.Epoch)
		defer func() { err = errors.Join(err, s.refuse()) }()
	}
	sessions, closeHistory, err := activity.Open(leader, s.Log)
	if err != nil {
		return err
	}
	defer closeHistory()
	backend := &session.Backend{Server: sysview.Server{Node: leader, Activity: sessions, Port: s.Port}, Rules: func() (auth.Rules, error) {
		rules, err := readRules(s.Dir)
		if err != nil {
			s.Log.Error("no client can connect", "error", err)
			return nil, sqlerr.New(sqlerr.InvalidAuthorization, "could not load %s; the server's log says why", rulesName)
		}
		return rules, nil
	}}
	server, err := s.serve(pgwire.Config{Backend: backend, Admit: backend.Admit, Logger: s.Log})
	if err != nil {
		return err
	}
	defer server.Close()
	s.setRole(role{server, leader, sessions})
	defer s.setRole(role{})
	select {
	case s.Leaders <- leader:
	default:
	}
	(&schedule.Scheduler{Coordinator: leader.Coordinator, Open: backend.OpenAs, Log: s.Log}).Run(ctx)
	return nil
}

// Close ends every session and stops the node. Repeating it does nothing.
func (s *Server) Close() error {
	if s.unlock == nil {
		return nil
	}
	if s.Node != nil {
		s.Node.Close()
	}
	if s.setRole(role{}); s.page != nil {
		s.page.Close()
	}
	if s.refusing != nil {
		s.refusing.Close()
	}
	unlock := s.unlock
	s.unlock = nil
	return errors.Join(s.socket.Close(), unlock())
}
