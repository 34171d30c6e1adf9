// Package dev runs a whole cluster in one process, on loopback.
package dev

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"troupe/actors/coordinator"
	"troupe/actors/node"
	"troupe/gateway/auth"
	"troupe/gateway/pgwire"
	"troupe/gateway/session"
	"troupe/gateway/sysview"
	"troupe/storage/disk"
)

// What a cluster has unless it is told otherwise, and its limits.
const (
	Host            = "127.0.0.1"
	Superuser       = "gpadmin"
	DefaultSegments = 4
	MaxSegments     = 64
	MinMemoryBytes  = 128 << 20
)

// cores is read before a command can raise GOMAXPROCS.
var cores = runtime.GOMAXPROCS(0)

// Config describes a cluster.
type Config struct {
	Dir string
	// Port may be 0, for any that is free.
	Port int
	// Segments is 0 for what the folder has, or the default in a new one.
	Segments    int
	MemoryBytes int64
	// Password is the superuser's, in a new folder. If it is empty, a random one is made.
	Password string
	Log      *slog.Logger
	Testing  node.Testing
}

// Cluster is a running cluster.
type Cluster struct {
	Node *node.Node
	// Access is how to connect. It has no password if the folder's pgpass file has been removed.
	Access Access
	// closers undo the start, last first.
	closers []func() error
}

// Start opens or creates the cluster in a folder, and returns once it takes clients.
func Start(ctx context.Context, config Config) (*Cluster, error) {
	if config.Segments < 0 || config.Segments > MaxSegments {
		return nil, fmt.Errorf("a cluster has from 1 to %d segments", MaxSegments)
	}
	if config.MemoryBytes < MinMemoryBytes {
		return nil, fmt.Errorf("a cluster needs at least %d MB of memory", MinMemoryBytes>>20)
	}
	c := &Cluster{}
	if err := c.start(ctx, config); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, config Config) (err error) {
	if config.Dir, err = filepath.Abs(config.Dir); err != nil {
		return err
	}
	if err := checkFolder(config.Dir); err != nil {
		return err
	}
	unlock, err := disk.LockFolder(config.Dir)
	if err != nil {
		return err
	}
	c.closers = append(c.closers, unlock)
	listener, err := net.Listen("tcp", net.JoinHostPort(Host, strconv.Itoa(config.Port)))
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("port %d is already in use; choose another with --port", config.Port)
	} else if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = listener.Close() // The first error says more.
		}
	}()
	store, err := coordinator.OpenStore(node.CoordinatorDir(config.Dir), config.Testing.Trace)
	if err != nil {
		return err
	}
	c.closers = append(c.closers, store.Close)
	verifier, err := c.initialize(store, config, listener.Addr().(*net.TCPAddr).Port)
	if err != nil {
		return err
	}
	c.Node, err = node.Start(ctx, node.Config{Dir: config.Dir, Store: store, MemoryBytes: config.MemoryBytes, Cores: cores, Log: config.Log, Testing: config.Testing})
	if err != nil {
		return err
	}
	server := pgwire.Serve(listener, pgwire.Config{
		Backend:  session.Backend{Server: sysview.Server{Node: c.Node, Host: Host, Port: c.Access.Port}},
		Verifier: func(user string) (auth.Verifier, bool) { return verifier, user == Superuser },
		Logger:   config.Log,
	})
	c.closers = append(c.closers, c.Node.Close, func() error { server.Close(); return nil })
	return nil
}

// checkFolder keeps a mistyped path from filling somebody's folder with a cluster.
func checkFolder(dir string) error {
	if _, err := os.Stat(node.CoordinatorDir(dir)); err == nil {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() != disk.LockName && e.Name() != "lost+found" }) {
		return fmt.Errorf("%s is not empty and holds no cluster; choose another folder with --data", dir)
	}
	return err
}

// initialize creates the cluster if it is new, notes how to reach it, and returns the superuser's verifier.
func (c *Cluster) initialize(store *coordinator.Store, config Config, port int) (verifier auth.Verifier, err error) {
	if have := store.Cluster.Segments; have > 0 {
		if config.Segments != 0 && config.Segments != have {
			return verifier, fmt.Errorf("the cluster in %s has %d segments, not %d; leave out --segments, or choose another folder with --data", config.Dir, have, config.Segments)
		}
		if c.Access, err = ReadAccess(config.Dir); err != nil && !errors.Is(err, os.ErrNotExist) {
			return verifier, err
		}
		c.Access.Port = port
		if err := c.Access.write(config.Dir); err != nil {
			return verifier, err
		}
		return auth.ParseVerifier(store.Cluster.Verifier)
	}
	// A new cluster would take the rows of an old one for those of dropped tables, and remove them.
	if _, err := os.Stat(node.SegmentDir(config.Dir, 0)); err == nil {
		return verifier, fmt.Errorf("%s holds segments, but %s has lost its records; restore it", config.Dir, node.CoordinatorDir(config.Dir))
	}
	c.Access = Access{Port: port, Password: cmp.Or(config.Password, auth.RandomPassword())}
	if verifier, err = auth.NewVerifier(c.Access.Password); err != nil {
		return verifier, err
	}
	// The password is safe on disk before it is needed to log in.
	if err := c.Access.write(config.Dir); err != nil {
		return verifier, err
	}
	return verifier, store.Create(cmp.Or(config.Segments, DefaultSegments), verifier.String())
}

// Close ends every session and stops the cluster.
func (c *Cluster) Close() (err error) {
	for _, undo := range slices.Backward(c.closers) {
		err = errors.Join(err, undo())
	}
	c.closers = nil
	return err
}
