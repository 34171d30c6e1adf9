package cluster

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"troupe/ops/host"
)

// hostsPort lies below those that the system hands out. Each cluster has addresses of its own, so all can use it.
const hostsPort = 25432

// Hosts is a cluster of `troupe node` processes, on addresses of the loopback network. They reach each other through proxies.
type Hosts struct {
	// Dir is the folder that `troupe init` made.
	Dir string

	t       testing.TB
	network string
	nodes   map[int]*exec.Cmd
	proxies *proxies
}

// InitHosts makes the folders of a cluster, and starts nothing.
func InitHosts(t testing.TB, hosts, segments int) *Hosts {
	t.Helper()
	h := &Hosts{Dir: t.TempDir(), t: t, network: fmt.Sprintf("127.%d.%d.", 1+rand.IntN(254), rand.IntN(256)), nodes: map[int]*exec.Cmd{}}
	probe, err := net.Listen("tcp", h.Address(0)+":0")
	if err != nil {
		t.Skipf("this system has only one loopback address: %v", err)
	}
	_ = probe.Close() // Nobody has used it.
	h.proxies = newProxies(t)
	t.Cleanup(func() {
		for number := range h.nodes {
			h.Kill(number)
		}
	})
	var addresses []string
	for number := range hosts {
		addresses = append(addresses, h.Address(number))
	}
	Troupe(t, true, []string{"init", "--dir", h.Dir, "--hosts", strings.Join(addresses, ","), "--segments", fmt.Sprint(segments), "--port", fmt.Sprint(hostsPort)})
	for from := range hosts {
		id, err := host.ReadIdentity(h.Folder(from))
		id.Reach = map[string]string{}
		for to := range hosts {
			if via := fmt.Sprint(h.network, 16*(from+1)+to); to != from {
				id.Reach[h.Address(to)] = via
				h.proxies.add(from, to, via, h.Address(to))
			}
		}
		if err != nil || id.Write(h.Folder(from)) != nil {
			t.Fatalf("configure host %d: %v", from, err)
		}
	}
	return h
}

// StartHosts starts a new cluster, and returns once every mirror is in sync.
func StartHosts(t testing.TB, hosts, segments int) *Hosts {
	t.Helper()
	h := InitHosts(t, hosts, segments)
	for _, number := range rand.Perm(hosts) {
		h.Start(number)
	}
	h.AwaitHealthy()
	return h
}

// Address returns that of a host, counting from 0.
func (h *Hosts) Address(number int) string { return fmt.Sprint(h.network, number+1) }

// Folder returns a host's data folder.
func (h *Hosts) Folder(number int) string { return filepath.Join(h.Dir, h.Address(number)) }

// prefixed marks the lines that a process writes.
type prefixed struct {
	t      testing.TB
	prefix string
}

var outputMu sync.Mutex

func (p prefixed) Write(text []byte) (int, error) {
	outputMu.Lock()
	defer outputMu.Unlock()
	for line := range strings.Lines(string(text)) {
		if _, err := fmt.Fprint(p.t.Output(), p.prefix, line); err != nil {
			return 0, err
		}
	}
	return len(text), nil
}

// Start starts hosts, and does not wait for them.
func (h *Hosts) Start(numbers ...int) {
	h.t.Helper()
	for _, number := range numbers {
		cmd := Command(h.t, "node", "--data", h.Folder(number), "--memory", "1GB")
		cmd.Stderr = prefixed{h.t, fmt.Sprintf("host %d: ", number)}
		if err := cmd.Start(); err != nil {
			h.t.Fatalf("start host %d: %v", number, err)
		}
		h.nodes[number] = cmd
	}
}

func (h *Hosts) signal(number int, signal os.Signal) {
	h.t.Helper()
	if err := h.nodes[number].Process.Signal(signal); err != nil && h.t.Context().Err() == nil {
		h.t.Errorf("signal host %d: %v", number, err)
	}
}

// Kill is kill -9 of some hosts at once. It returns when they are gone, and fails the test if one had exited by itself.
func (h *Hosts) Kill(numbers ...int) {
	h.t.Helper()
	for _, number := range numbers {
		h.signal(number, os.Kill)
	}
	for _, number := range numbers {
		if err := h.nodes[number].Wait(); h.nodes[number].ProcessState.Exited() {
			h.t.Errorf("host %d had exited: %v", number, err)
		}
		delete(h.nodes, number)
	}
}

// Stop stops a host in good order.
func (h *Hosts) Stop(number int) {
	h.t.Helper()
	h.signal(number, syscall.SIGTERM)
	if err := h.nodes[number].Wait(); err != nil {
		h.t.Errorf("stop host %d: %v", number, err)
	}
	delete(h.nodes, number)
}

// Pause freezes a host until the function that it returns is called.
func (h *Hosts) Pause(number int) (resume func()) {
	h.signal(number, syscall.SIGSTOP)
	return func() { h.signal(number, syscall.SIGCONT) }
}

// Isolate silently holds up all that passes between a host and the others, until the function that it returns is called. Clients still reach it.
func (h *Hosts) Isolate(number int) (heal func()) {
	return h.proxies.sever(func(from, _ int) bool { return from == number })
}

// Cut is Isolate between two hosts alone.
func (h *Hosts) Cut(one, other int) (heal func()) {
	return h.proxies.sever(func(from, to int) bool { return from == one && to == other })
}

func (h *Hosts) url(addresses ...string) string {
	return host.Access{Hosts: addresses, Port: hostsPort, Password: Password}.URL() + "&connect_timeout=1"
}

// URL returns the connection string of a client that follows the coordinator.
func (h *Hosts) URL() string {
	return h.url(h.Address(0), h.Address(1)) + "&target_session_attrs=read-write"
}

// URLOf returns that of one host.
func (h *Hosts) URLOf(number int) string { return h.url(h.Address(number)) }

// Connect opens a session with the coordinator, once there is one. It is closed when the test ends.
func (h *Hosts) Connect() (conn *pgx.Conn) {
	h.t.Helper()
	Await(h.t, "a coordinator", func() bool {
		var err error
		if conn, err = pgx.Connect(context.Background(), h.URL()); err != nil {
			time.Sleep(50 * time.Millisecond)
		}
		return err == nil
	})
	h.t.Cleanup(func() { _ = conn.PgConn().Conn().Close() }) // The test, or the server, may have closed it.
	return conn
}

// AwaitRows waits until a query gives some rows on the coordinator, whichever that is by then.
func (h *Hosts) AwaitRows(sql, want string) {
	h.t.Helper()
	conn := h.Connect()
	Await(h.t, fmt.Sprintf("%q from %s", want, sql), func() bool {
		got, err := Try(conn, sql)
		if err != nil || got != want {
			time.Sleep(50 * time.Millisecond)
			_ = conn.Close(context.Background()) // It may be with a coordinator that is cut off.
			conn = h.Connect()
		}
		return err == nil && got == want
	})
}

// AwaitHealthy waits until every copy is up, and every mirror in sync.
func (h *Hosts) AwaitHealthy() {
	h.t.Helper()
	h.AwaitRows("select count(*) from gp_segment_configuration where status = 'd' or role = 'm' and mode = 'n'", "0")
}

// Coordinator returns the number of the host that is the coordinator.
func (h *Hosts) Coordinator() int {
	h.t.Helper()
	if Run(h.t, h.Connect(), "select address from gp_segment_configuration where content = -1 and role = 'p'") == h.Address(0) {
		return 0
	}
	return 1
}
