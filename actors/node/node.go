// Package node assembles one process of a cluster: the bus, the scheduler, a keeper for each copy that the host has,
// and the tree of actors in which the node supervises those copies that are primaries.
package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"troupe/actors/agent"
	"troupe/actors/bus"
	"troupe/actors/coordinator"
	"troupe/actors/message"
	"troupe/actors/probe"
	"troupe/actors/topology"
	"troupe/slices/motion"
	"troupe/slices/plan"
	"troupe/slices/task"
	"troupe/storage/column"
	"troupe/storage/disk"
	"troupe/storage/table"
)

// Config describes a node.
type Config struct {
	// Dir is the data folder, which the caller has locked, and which has a topology.
	Dir string
	// Host is the node's number in that. Network is nil if it is the whole cluster, and can never be joined.
	Host    int
	Network *bus.Network
	// Reach has the address to dial for each host that is not reached at its own.
	Reach map[string]string
	// Verifier is the superuser's stored password, if the cluster has never run.
	Verifier string
	// Lead is called whenever the node has become the coordinator. It is to return once the context has ended.
	Lead func(context.Context, *Leader) error
	// MemoryBytes is shared between the queries and the cache of column chunks.
	MemoryBytes int64
	// Cores is how many tasks compute at once.
	Cores   int
	Log     *slog.Logger
	Testing Testing
}

// Testing is what tests may change or watch. Its zero value is the product.
type Testing struct {
	Window   motion.Window
	Trace    disk.Trace
	BeforeQE func(d *message.Dispatch, slice, segment int)
}

// Node is a running node.
type Node struct {
	Registry *topology.Registry
	Watch    *probe.Watch
	Agent    *agent.Agent

	config    Config
	bus       *bus.Bus
	bucket    *bus.Bucket
	scheduler *task.Scheduler
	cache     *column.Cache
	tree      *tree
	site      motion.Site

	life context.Context
	end  context.CancelCauseFunc
	// The node stops in these stages, in this order, since each needs the later ones.
	leading, serving, watching stage

	mu        sync.RWMutex
	keepers   map[int]*probe.Keeper
	hubs      map[int]*motion.Hub
	primaries map[int]primary
}

// stage is goroutines that are stopped together.
type stage struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func (s *stage) run(work func(context.Context)) { s.running.Go(func() { work(s.ctx) }) }

func (n *Node) stages() []*stage { return []*stage{&n.leading, &n.serving, &n.watching} }

// FolderOf returns the folder of a segment, or of the coordinator, within a data folder.
func FolderOf(dir, cluster string, number int) probe.Folder {
	dir = SegmentDir(dir, number)
	if number == plan.Coordinator {
		return probe.Folder{Cluster: cluster, Segment: number, Dir: dir, Records: dir}
	}
	return probe.Folder{Cluster: cluster, Segment: number, Dir: dir, Records: table.RecordsDir(dir), Files: table.FilesDir(dir)}
}

// SegmentDir returns the path of that folder.
func SegmentDir(dir string, number int) string {
	if number == plan.Coordinator {
		return filepath.Join(dir, "coordinator")
	}
	return filepath.Join(dir, "segment"+strconv.Itoa(number))
}

// Start starts a node. Its copies take up their roles in the background, once a majority of the hosts is there.
func Start(config Config) (*Node, error) {
	if config.Testing.Window == (motion.Window{}) {
		config.Testing.Window = motion.DefaultWindow
	}
	t, err := topology.Read(config.Dir)
	if err != nil {
		return nil, err
	}
	for number := range t.All {
		if _, err := FolderOf(config.Dir, t.Cluster, number).Labelled(); err != nil {
			return nil, err
		}
	}
	// Half is for queries, a third for the cache, and the rest for Motions, Badger and the collector.
	n := &Node{
		config: config, scheduler: task.NewScheduler(config.Cores, config.MemoryBytes/2), cache: column.NewCache(config.MemoryBytes / 3),
		keepers: map[int]*probe.Keeper{}, hubs: map[int]*motion.Hub{}, primaries: map[int]primary{},
	}
	// With both full, the collector would have too little room to work in.
	n.cache.Wanted = func() int64 { return n.scheduler.ReservedBytes() / 2 }
	n.Agent = agent.New(n.scheduler, config.Dir)
	if n.bus, err = bus.Start(filepath.Join(config.Dir, "bus"), config.Network, config.Log); err != nil {
		return nil, err
	}
	n.life, n.end = context.WithCancelCause(context.Background())
	for _, s := range n.stages() {
		s.ctx, s.cancel = context.WithCancel(context.Background())
	}
	n.tree = newTree(config.Log)
	if err := n.join(t); err != nil {
		n.Close()
		return nil, err
	}
	n.watching.run(n.Watch.Run)
	n.watching.run(func(ctx context.Context) { every(ctx, time.Second, n.Agent.Sample) })
	n.leading.run(n.keepCopies)
	return n, nil
}

func (n *Node) reach(address string) string {
	if other, ok := n.config.Reach[address]; ok {
		return other
	}
	return address
}

// join offers the node's services to the other hosts.
func (n *Node) join(t *topology.Topology) (err error) {
	var bucket topology.Bucket
	if n.config.Network != nil {
		var voters []string
		for _, address := range t.Hosts[:t.Voters] {
			voters = append(voters, n.reach(address))
		}
		if n.bucket, err = bus.OpenBucket(filepath.Join(n.config.Dir, "registry"), n.config.Network, n.config.Host, voters); err != nil {
			return err
		}
		bucket = n.bucket
	}
	n.Registry = topology.NewRegistry(n.config.Dir, t, bucket)
	n.Watch = probe.NewWatch(probe.Config{Self: n.config.Host, Bus: n.bus, Registry: n.Registry, Reach: n.reach, Log: n.config.Log, Refused: n.end})
	return errors.Join(n.bus.Serve(bus.Requests, n.receive), n.bus.Serve(bus.Copies, n.receiveCopy), n.bus.Serve(bus.Agents, n.receiveWatch), n.Watch.Listen())
}

// keepCopies starts a keeper for each copy that the host has, or is given later.
func (n *Node) keepCopies(ctx context.Context) {
	if n.bucket != nil {
		// The folder's own topology may be an old one, in which a segment that has data has never run.
		if err := n.readBucket(ctx); err != nil {
			n.end(err)
			return
		}
	}
	for number := plan.Coordinator; n.Watch.Await(ctx, func(t *topology.Topology) bool { return number < len(t.Segments) }) == nil; number++ {
		t := n.Registry.Current()
		if !t.Segment(number).On(n.config.Host) {
			continue
		}
		k := &probe.Keeper{Watch: n.Watch, Folder: FolderOf(n.config.Dir, t.Cluster, number), Serve: n.serveSegment}
		if number == plan.Coordinator {
			k.Serve, k.Create = n.serveCoordinator, func() error { return coordinator.CreateStore(k.Folder.Dir, n.config.Verifier) }
		}
		n.mu.Lock()
		n.keepers[number] = k
		n.mu.Unlock()
		if number == plan.Coordinator {
			n.leading.run(k.Run)
		} else {
			n.serving.run(k.Run)
		}
	}
}

const (
	// seedTimeout bounds one attempt to create the bucket, and voterTimeout the wait for the host's own replica.
	seedTimeout  = 2 * time.Second
	voterTimeout = 10 * time.Second
)

// readBucket waits for the latest topology. If the bucket has none, the first host gives it the latest of all hosts:
// each keeps a change in its folder before acting on it, so nothing rests on a later one.
func (n *Node) readBucket(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if n.config.Host == 0 {
		n.leading.running.Go(func() {
			for n.Watch.Await(ctx, n.hearsAll) == nil && ctx.Err() == nil {
				attempt, cancel := context.WithTimeout(ctx, seedTimeout)
				err := n.bucket.Seed(attempt, n.Registry.Current().Encode())
				if cancel(); err == nil {
					return
				}
				time.Sleep(seedTimeout / 20)
			}
		})
	}
	if _, err := n.Registry.Update(ctx, func(*topology.Topology) error { return nil }); err != nil {
		return err
	}
	// Mirrors that show as in sync should mean that the cluster can lose another host.
	brief, cancel := context.WithTimeout(ctx, voterTimeout)
	defer cancel()
	if len(n.Registry.Current().Hosts) > 1 && n.Watch.Await(brief, func(*topology.Topology) bool { return n.bucket.Current() }) != nil && ctx.Err() == nil {
		n.config.Log.Warn("this host's replica of the topology has not caught up")
	}
	return nil
}

// hearsAll reports whether every host that may have changed the topology can be reached.
func (n *Node) hearsAll(t *topology.Topology) bool {
	for _, s := range t.All {
		if slices.ContainsFunc(s.Copies, func(c topology.Copy) bool { return n.Watch.Line(c.Host) == nil }) {
			return false
		}
	}
	return len(n.Watch.Silent(t.Voters)) == 0
}

// Life returns the context that ends when the node stops. If it cannot go on, the cause says why.
func (n *Node) Life() context.Context { return n.life }

// Failure returns why one of the node's copies has failed, or nil if none has.
func (n *Node) Failure() error {
	n.mu.RLock()
	defer n.mu.RUnlock()
	for _, k := range n.keepers {
		if state, err := k.State(); state == probe.Failed {
			return fmt.Errorf("%s: %w", topology.Name(k.Folder.Segment), err)
		}
	}
	return nil
}

// Close stops the coordinator, then the segments, and then the bus.
func (n *Node) Close() {
	n.end(context.Canceled)
	for _, s := range n.stages() {
		s.cancel()
		s.running.Wait()
	}
	n.tree.close()
	if n.bucket != nil {
		n.bucket.Close()
	}
	n.bus.Close()
}

// Reserve returns a reservation of memory for what a session holds outside any query.
func (n *Node) Reserve() *task.Reservation {
	return n.scheduler.NewTask(context.Background(), new(task.Budget)).Reserve(new(task.Meter))
}

// Usage is what queries hold on a node. All but the last are 0 when it is idle.
type Usage struct {
	Actors, Exchanges int
	ReservedBytes     int64
	// Waiting counts the Motion messages that are in JetStream, and Carried those that ever were.
	Waiting, Carried uint64
}

// Usage returns what queries hold now.
func (n *Node) Usage(ctx context.Context) (u Usage, err error) {
	n.mu.RLock()
	for _, hub := range n.hubs {
		u.Exchanges += hub.Runs()
	}
	n.mu.RUnlock()
	u.Actors, u.ReservedBytes = n.tree.descendants(), n.scheduler.ReservedBytes()
	u.Waiting, u.Carried, err = n.bus.Traffic(ctx)
	return u, err
}
