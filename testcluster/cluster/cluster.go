// Package cluster starts real clusters for tests, on loopback and in temporary folders.
// Start runs one inside the test's process, where it can be watched and given faults.
// StartProcess runs the troupe command, which can be killed. StartHosts runs several, which can also be paused and cut off.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"runtime/pprof"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"troupe/actors/message"
	"troupe/actors/node"
	"troupe/ops/dev"
	"troupe/ops/host"
)

// Patience is how long a test waits for anything before it calls it stuck.
const Patience = 60 * time.Second

// Options describes a cluster. The zero value is a new one with the default number of segments.
type Options struct {
	// Dir is the data folder to open, if it is not to be a new one.
	Dir         string
	Segments    int
	MemoryBytes int64
	Testing     node.Testing
}

// Cluster is a cluster in the test's own process.
type Cluster struct {
	*dev.Cluster
	Dir string

	config  dev.Config
	stopped bool
}

// Start starts a cluster. When the test ends, it checks that queries have left nothing behind, and stops it.
func Start(t testing.TB, options Options) *Cluster {
	t.Helper()
	c := &Cluster{Dir: cmp.Or(options.Dir, t.TempDir())}
	c.config = dev.Config{Segments: options.Segments, Options: host.Options{
		Dir: c.Dir, MemoryBytes: cmp.Or(options.MemoryBytes, 1<<30), Log: slog.New(slog.NewTextHandler(t.Output(), nil)), Testing: options.Testing,
	}}
	c.open(t)
	t.Cleanup(func() {
		defer c.Stop(t)
		if !t.Failed() && !c.stopped {
			c.AwaitIdle(t)
		}
	})
	return c
}

func (c *Cluster) open(t testing.TB) {
	t.Helper()
	started, err := dev.Start(context.Background(), c.config)
	if err != nil {
		t.Fatalf("start a cluster: %v", err)
	}
	c.Cluster, c.stopped = started, false
}

// Stop stops the cluster in good order, unless it has been.
func (c *Cluster) Stop(t testing.TB) {
	t.Helper()
	c.stopped = true
	if err := c.Close(); err != nil {
		t.Errorf("stop the cluster: %v", err)
	}
}

// Restart stops the cluster in good order, and starts it again on another port.
func (c *Cluster) Restart(t testing.TB) {
	t.Helper()
	c.Stop(t)
	c.open(t)
}

// URL returns the superuser's connection string.
func (c *Cluster) URL() string { return c.Access.URL() }

// Connect opens a session that is closed when the test ends.
func (c *Cluster) Connect(t testing.TB) *pgx.Conn {
	t.Helper()
	return Connect(t, c.URL())
}

// Usage returns what queries hold now.
func (c *Cluster) Usage(t testing.TB) node.Usage {
	t.Helper()
	usage, err := c.Node.Usage(context.Background())
	if err != nil {
		t.Fatalf("read the node's usage: %v", err)
	}
	return usage
}

// AwaitIdle waits until no query holds an actor, a message or any memory.
func (c *Cluster) AwaitIdle(t testing.TB) {
	t.Helper()
	var usage node.Usage
	if !eventually(func() bool { usage = c.Usage(t); return usage == node.Usage{Carried: usage.Carried} }) {
		stuck(t, fmt.Sprintf("the cluster to be idle, but it holds %+v", usage))
	}
}

// Inspect returns the status of every segment that is up.
func (c *Cluster) Inspect(t testing.TB) []message.Answer {
	link := c.Node.Coordinator.Link
	answers, _ := link.Ask(t.Context(), link.All(), message.Request{Inspect: true})
	return slices.DeleteFunc(answers, func(a message.Answer) bool { return a.Status == nil })
}

// AwaitSettled waits until the second phase of every commit is over.
func (c *Cluster) AwaitSettled(t testing.TB) {
	t.Helper()
	Await(t, "the second phase", func() bool {
		return !slices.ContainsFunc(c.Inspect(t), func(a message.Answer) bool { return len(a.Status.InDoubt) > 0 })
	})
}

// Await waits until something holds.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !eventually(holds) {
		stuck(t, what)
	}
}

func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func stuck(t testing.TB, what string) {
	t.Helper()
	_ = pprof.Lookup("goroutine").WriteTo(t.Output(), 1) // The stacks only help to explain the failure.
	t.Fatalf("waited in vain for %s", what)
}
