// Package dev runs a whole cluster in one process, on loopback.
package dev

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"troupe/actors/node"
	"troupe/actors/topology"
	"troupe/ops/host"
	"troupe/slices/plan"
)

// What a cluster has unless it is told otherwise.
const (
	Host            = "127.0.0.1"
	DefaultSegments = 4
)

// Config describes a cluster.
type Config struct {
	host.Options
	// Port may be 0, for any that is free.
	Port int
	// Segments is 0 for what the folder has, or the default in a new one. A cluster that has been expanded opens with its earlier number too.
	Segments int
	// Password is the superuser's, in a new folder. If it is empty, a random one is made.
	Password string
}

// Cluster is a running cluster.
type Cluster struct {
	// Node is as it was in the first epoch.
	Node *node.Leader
	// Access is how to connect. It has no password if the folder's pgpass file has been removed.
	Access host.Access
	server *host.Server
}

// Start opens or creates the cluster in a folder, and returns once it takes clients.
func Start(ctx context.Context, config Config) (*Cluster, error) {
	fresh, err := host.NewTopology([]string{Host}, cmp.Or(config.Segments, DefaultSegments))
	if err != nil {
		return nil, err
	} else if len(host.Folders(config.Dir)) > 0 {
		return nil, fmt.Errorf("%s is of a cluster that \"troupe init\" has made; run its hosts with \"troupe node\"", config.Dir)
	} else if _, err := topology.Read(config.Dir); errors.Is(err, fs.ErrNotExist) && host.CheckEmpty(config.Dir) != nil {
		return nil, fmt.Errorf("%s is not empty and holds no cluster; choose another folder with --data", config.Dir)
	}
	c := &Cluster{}
	if c.server, err = host.Claim(config.Options, Host, config.Port); err != nil {
		return nil, err
	}
	verifier, err := c.prepare(config, fresh)
	if err == nil {
		err = c.server.Run(node.Config{Verifier: verifier})
	}
	if err == nil {
		err = c.awaitSegments(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// prepare gives a new folder a topology, notes how to reach the cluster, and returns the verifier for its first start.
func (c *Cluster) prepare(config Config, fresh *topology.Topology) (verifier string, err error) {
	dir := c.server.Dir
	t, err := topology.Read(dir)
	if errors.Is(err, fs.ErrNotExist) {
		t, err = fresh, fresh.Write(dir)
	}
	if err != nil {
		return "", err
	} else if config.Segments != 0 && (config.Segments < t.FirstSegments || config.Segments > len(t.Segments)) {
		return "", fmt.Errorf("the cluster in %s has %d segments, not %d; leave out --segments, or choose another folder with --data", dir, len(t.Segments), config.Segments)
	}
	created, err := node.FolderOf(dir, t.Cluster, plan.Coordinator).Labelled()
	if err != nil {
		return "", err
	} else if !created && t.Coordinator.Term == 0 {
		verifier, err = c.Access.SetPassword(config.Password)
	} else if c.Access, err = host.ReadAccess(dir); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err != nil {
		return "", err
	}
	// The password is safe on disk before it is needed to log in.
	c.Access.Hosts, c.Access.Port = []string{Host}, c.server.Port
	return verifier, c.Access.Write(dir)
}

// awaitSegments waits until every segment is up, or anything has failed to open.
func (c *Cluster) awaitSegments(ctx context.Context) error {
	poll := time.NewTicker(2 * time.Millisecond)
	defer poll.Stop()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case c.Node = <-c.server.Leaders:
		case <-poll.C:
		}
		if err := c.server.Node.Failure(); err != nil {
			return err
		} else if c.Node != nil && c.Node.Coordinator.Link.AllUp() {
			return nil
		}
	}
}

// PageURL returns where the web page is, or "" if there is none.
func (c *Cluster) PageURL() string { return c.server.PageURL() }

// Close ends every session and stops the cluster.
func (c *Cluster) Close() error { return c.server.Close() }
