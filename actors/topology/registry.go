package topology

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"troupe/storage/disk"
)

const (
	fileName = "topology.json"
	// A request to a bucket whose leader has gone is never answered.
	attemptTimeout = time.Second
	retryDelay     = 50 * time.Millisecond
)

// Bucket is one value that a majority of hosts keeps.
type Bucket interface {
	// Get may return an old value.
	Get(context.Context) (value []byte, revision uint64, err error)
	// Swap replaces the value if it has a revision. If it fails, it may have done so, or may yet.
	Swap(ctx context.Context, value []byte, revision uint64) error
}

// Registry is a node's way to the topology. It keeps the latest that it knows in the node's folder.
type Registry struct {
	dir string
	// bucket is nil if the node is the whole cluster.
	bucket Bucket
	// turn keeps the node's own changes from racing each other.
	turn chan struct{}

	mu     sync.Mutex
	latest atomic.Pointer[known]
}

type known struct {
	topology *Topology
	outdated chan struct{}
}

// Read returns the topology in a folder.
func Read(dir string) (*Topology, error) {
	encoded, err := os.ReadFile(filepath.Join(dir, fileName))
	if err != nil {
		return nil, err
	}
	t, err := Decode(encoded)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be used: %w", filepath.Join(dir, fileName), err)
	}
	return t, nil
}

// Decode is the inverse of Encode.
func Decode(encoded []byte) (*Topology, error) {
	t := new(Topology)
	if err := json.Unmarshal(encoded, t); err != nil {
		return nil, err
	}
	if t.Format != Format {
		return nil, fmt.Errorf("it has format version %d, and this release reads version %d", t.Format, Format)
	} else if len(t.Segments) == 0 || len(t.Coordinator.Copies) == 0 {
		return nil, errors.New("it names no segments")
	}
	return t, nil
}

// Encode returns the topology as it is stored and sent.
func (t *Topology) Encode() []byte {
	encoded, _ := json.Marshal(t) // It fails only for a time past the year 9999.
	return encoded
}

// Write durably puts the topology in a folder.
func (t *Topology) Write(dir string) error {
	return disk.WriteFile(filepath.Join(dir, fileName), t.Encode(), nil)
}

// NewRegistry returns the registry of a node whose folder has a topology.
func NewRegistry(dir string, t *Topology, bucket Bucket) *Registry {
	r := &Registry{dir: dir, bucket: bucket, turn: make(chan struct{}, 1)}
	r.latest.Store(&known{t, make(chan struct{})})
	return r
}

// Current returns the latest topology that the node knows.
func (r *Registry) Current() *Topology { return r.latest.Load().topology }

// Watch is Current, with a channel that is closed when there is a later one.
func (r *Registry) Watch() (*Topology, <-chan struct{}) {
	k := r.latest.Load()
	return k.topology, k.outdated
}

// Adopt takes a topology that has been in the bucket, if it is news.
func (r *Registry) Adopt(t *Topology) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	old := r.latest.Load()
	if t.Cluster != old.topology.Cluster {
		return fmt.Errorf("the registry is that of cluster %s, and %s belongs to cluster %s", t.Cluster, r.dir, old.topology.Cluster)
	} else if t.Version <= old.topology.Version {
		return nil
	} else if err := t.Write(r.dir); err != nil {
		return err
	}
	r.latest.Store(&known{t, make(chan struct{})})
	close(old.outdated)
	return nil
}

// Update changes the topology by compare-and-set, and tries until it has, or change refuses, or the context ends.
// Change may be given a topology that it has changed already. Even if it changes nothing a new version is written,
// so what it saw was the truth, and no earlier attempt can still succeed.
func (r *Registry) Update(ctx context.Context, change func(*Topology) error) (*Topology, error) {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	for {
		t, settled, err := r.attempt(ctx, change)
		if settled {
			return t, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(retryDelay):
		}
	}
}

func (r *Registry) attempt(ctx context.Context, change func(*Topology) error) (t *Topology, settled bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	var revision uint64
	if t = r.Current(); r.bucket != nil {
		var encoded []byte
		if encoded, revision, err = r.bucket.Get(ctx); err != nil {
			return nil, false, err
		}
		if t, err = Decode(encoded); err == nil {
			err = r.Adopt(t)
		}
		if err != nil || t.Version < r.Current().Version {
			return nil, err != nil, err
		}
	}
	t = t.clone()
	if err := change(t); err != nil {
		return nil, true, err
	}
	if t.Version++; r.bucket != nil {
		if err := r.bucket.Swap(ctx, t.Encode(), revision); err != nil {
			return nil, false, err
		}
	}
	return t, true, r.Adopt(t)
}
