// Package bus is a node's embedded NATS servers, and all that travels over them. It knows nothing of what the bytes mean.
//
// Each node has a server of its own for what is sent to it, and the others are that server's clients. So a message makes
// one hop, and none waits for an election. Only the bucket that holds the topology is on servers that form a NATS cluster.
package bus

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nuid"
)

// MaxMessageBytes is the size of the largest message.
const MaxMessageBytes = 32 << 20

// The ports that follow the one for clients.
const (
	busPort = iota + 1
	bucketPort
	routePort
	// Ports is how many a host uses, counting that one.
	Ports
)

const (
	tlsTimeout = 10 * time.Second
	// maxInboxes is above the number of segments that a cluster can have.
	maxInboxes = 128
)

// Network is how a node meets the others. All speak mutual TLS under one configuration.
type Network struct {
	// Address is the node's own, and Port the one for clients, which is the same on all hosts.
	Address string
	Port    int
	TLS     *tls.Config
}

func (n *Network) endpoint(address string, offset int) string {
	return net.JoinHostPort(address, strconv.Itoa(n.Port+offset))
}

// Bus is a running server, with this node's connections to it.
type Bus struct {
	// Local is the line to the node itself.
	Local *Line

	server  *server.Server
	network *Network
	log     *slog.Logger
	// answerPrefix is new with each start, so that no answer to an earlier one is taken for this one's.
	answerPrefix string
	// conversations has the function of each that is open, by the subject of its answers.
	conversations    sync.Map
	lastConversation atomic.Uint64
	// requests serves those of the node's own coordinator at once, which spares each of them four hops between goroutines.
	requests atomic.Pointer[Handler]

	mu      sync.Mutex
	inboxes []*inbox
}

// Start starts a server, which listens on no port if there is no network. It needs a folder, although its streams are in memory.
func Start(dir string, network *Network, log *slog.Logger) (b *Bus, err error) {
	b = &Bus{network: network, log: log, answerPrefix: "troupe.answer." + nuid.Next() + "."}
	options := &server.Options{
		ServerName: "troupe", DontListen: true, StoreDir: dir, JetStreamMaxMemory: maxInboxes * inboxBytes, JetStreamMaxStore: 1 << 20,
		// Credits bound what is in flight, so a busy node must not be taken for a slow consumer.
		MaxPayload: MaxMessageBytes + 1<<10, MaxPending: 1 << 30, WriteDeadline: time.Hour,
		StreamMaxBufferedSize: inboxBytes,
	}
	if network != nil {
		network.listen(options, busPort)
	}
	if b.server, err = startServer(options); err != nil {
		return nil, err
	}
	if b.Local, err = b.connect(context.Background(), "", func(*Line) nats.Option { return nats.InProcessServer(b.server) }); err != nil {
		stopServer(b.server)
		return nil, fmt.Errorf("connect to NATS: %w", err)
	}
	return b, nil
}

func (n *Network) listen(options *server.Options, offset int) {
	options.DontListen, options.Host, options.Port = false, n.Address, n.Port+offset
	options.TLSConfig, options.TLSVerify, options.TLSTimeout = n.TLS, true, tlsTimeout.Seconds()
}

func startServer(options *server.Options) (*server.Server, error) {
	options.JetStream, options.NoSigs = true, true
	s, err := server.NewServer(options)
	if err != nil {
		return nil, fmt.Errorf("configure NATS: %w", err)
	}
	fatal := make(fatalLog, 1)
	s.SetLogger(fatal, false, false)
	s.Start()
	for deadline := time.Now().Add(time.Minute); len(fatal) == 0 && time.Now().Before(deadline); {
		if s.ReadyForConnections(50 * time.Millisecond) {
			return s, nil
		}
	}
	stopServer(s)
	if len(fatal) == 0 {
		return nil, errors.New("NATS did not start")
	}
	return nil, fmt.Errorf("NATS did not start: %s", <-fatal)
}

func stopServer(s *server.Server) {
	s.Shutdown()
	s.WaitForShutdown()
}

// fatalLog keeps the first reason why a server cannot run. The rest of its log is about contacts lost and made, which the node reports itself.
type fatalLog chan string

func (l fatalLog) Fatalf(format string, args ...any) {
	select {
	case l <- fmt.Sprintf(format, args...):
	default:
	}
}

func (fatalLog) Noticef(string, ...any) {}
func (fatalLog) Warnf(string, ...any)   {}
func (fatalLog) Errorf(string, ...any)  {}
func (fatalLog) Debugf(string, ...any)  {}
func (fatalLog) Tracef(string, ...any)  {}

// Close stops the server.
func (b *Bus) Close() {
	for _, in := range b.openInboxes() {
		in.consuming.Stop()
	}
	b.Local.Close(errors.New("the node has stopped"))
	stopServer(b.server)
}

// Service is a kind of request.
type Service string

// Copies has a connection of its own, as rows do, so that neither a cancel nor a heartbeat queues behind data.
const (
	Requests   Service = "request"
	Heartbeats Service = "heartbeat"
	Copies     Service = "copy"
	Agents     Service = "agent"
)

// Address is whom a request is for: a segment, in one of its terms.
type Address struct {
	Segment int
	Term    uint64
}

func (s Service) subject(to Address) string {
	return "troupe." + string(s) + "." + strconv.Itoa(to.Segment) + "." + strconv.FormatUint(to.Term, 10)
}

// Handler takes a request. It must not block.
type Handler = func(to Address, request []byte, answer func([]byte) error)

// Serve hands a service's requests to a function, in the order that each sender sent them.
// A request may be answered later, from any goroutine, and more than once. An answer is never empty.
func (b *Bus) Serve(service Service, handle Handler) error {
	if service == Requests {
		b.requests.Store(&handle)
	}
	prefix := "troupe." + string(service) + "."
	return subscribe(b.Local.connFor(service), prefix+">", func(m *nats.Msg) {
		segment, term, _ := strings.Cut(m.Subject[len(prefix):], ".")
		// What is not a number becomes 0, and nothing is served in term 0.
		var to Address
		to.Segment, _ = strconv.Atoi(segment)
		to.Term, _ = strconv.ParseUint(term, 10, 64)
		handle(to, m.Data, func(reply []byte) error {
			if m.Reply == "" {
				return nil
			}
			return m.Respond(reply)
		})
	})
}

func subscribe(conn *nats.Conn, subject string, handle nats.MsgHandler) error {
	subscription, err := conn.Subscribe(subject, handle)
	if err != nil {
		return err
	}
	if err := subscription.SetPendingLimits(-1, -1); err != nil {
		return err
	}
	return conn.Flush()
}
