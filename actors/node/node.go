// Package node assembles one process of a cluster: the bus, the scheduler, and the tree of actors
// in which the node supervises the coordinator and the segments.
package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"

	"github.com/asynkron/protoactor-go/actor"

	"troupe/actors/bus"
	"troupe/actors/coordinator"
	"troupe/actors/dispatch"
	"troupe/actors/gang"
	"troupe/actors/message"
	"troupe/actors/segment"
	"troupe/slices/motion"
	"troupe/slices/plan"
	"troupe/slices/task"
	"troupe/sql/sqlerr"
	"troupe/storage/column"
	"troupe/storage/disk"
	"troupe/storage/table"
)

// Config describes a node that holds a whole cluster.
type Config struct {
	// Dir is the data folder, which the caller has locked, and Store the coordinator's store in it.
	Dir   string
	Store *coordinator.Store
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
	Coordinator *coordinator.Coordinator
	Dispatcher  *dispatch.Dispatcher

	config    Config
	bus       *bus.Bus
	scheduler *task.Scheduler
	system    *actor.ActorSystem
	root      *actor.PID
	// coordinatorPID and supervisors are set once the root has started.
	coordinatorPID *actor.PID
	supervisors    map[int]*actor.PID
	hubs           []*motion.Hub
}

// CoordinatorDir returns the coordinator's folder within a data folder.
func CoordinatorDir(dir string) string { return filepath.Join(dir, "coordinator") }

// SegmentDir returns the folder of a segment, or of the coordinator, within a data folder.
func SegmentDir(dir string, number int) string {
	if number == plan.Coordinator {
		return CoordinatorDir(dir)
	}
	return filepath.Join(dir, "segment"+strconv.Itoa(number))
}

// SegmentDir returns the folder of one of the node's segments.
func (n *Node) SegmentDir(number int) string { return SegmentDir(n.config.Dir, number) }

// Start starts a node, and returns once it has recovered.
func Start(ctx context.Context, config Config) (n *Node, err error) {
	if config.Testing.Window == (motion.Window{}) {
		config.Testing.Window = motion.DefaultWindow
	}
	// Half is for queries, a third for the cache, and the rest for Motions, Badger and the collector.
	n = &Node{config: config, scheduler: task.NewScheduler(config.Cores, config.MemoryBytes/2), supervisors: map[int]*actor.PID{}}
	if n.bus, err = bus.Start(filepath.Join(config.Dir, "bus"), config.Store.Cluster.Segments+1, config.Log); err != nil {
		return nil, err
	}
	if err := n.start(ctx); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

func (n *Node) start(ctx context.Context) (err error) {
	if n.Coordinator, err = coordinator.New(n.config.Store, n.bus, n.config.Log); err != nil {
		return err
	}
	if err := n.checkFolders(); err != nil {
		return err
	}
	cache, configs := column.NewCache(n.config.MemoryBytes/3), map[int]segment.Config{}
	// With both full, the collector would have too little room to work in.
	cache.Wanted = func() int64 { return n.scheduler.ReservedBytes() / 2 }
	for number := plan.Coordinator; number < len(n.Coordinator.Segments); number++ {
		if configs[number], err = n.segmentConfig(ctx, number, cache); err != nil {
			return err
		}
	}
	n.spawn(configs)
	for _, number := range n.Coordinator.Segments {
		if err := n.bus.Serve(number, func(encoded []byte, answer func([]byte) error) { n.receive(number, encoded, answer) }); err != nil {
			return err
		}
	}
	n.Dispatcher = dispatch.New(n.Coordinator.Link, n.Coordinator.Segments, func(request message.Request, answer func(message.Answer)) {
		n.system.Root.Send(n.supervisors[plan.Coordinator], segment.Request{Request: request, Answer: answer})
	})
	return n.Coordinator.Recover(ctx)
}

// checkFolders keeps a segment that has lost its folder from starting empty, and giving wrong answers.
func (n *Node) checkFolders() error {
	for _, number := range n.Coordinator.Segments {
		entries, err := os.ReadDir(n.SegmentDir(number))
		if len(entries) == 0 && (err == nil || errors.Is(err, os.ErrNotExist)) && n.Coordinator.HadWriters {
			return fmt.Errorf("%s is missing or empty, but the cluster has stored rows; restore it", n.SegmentDir(number))
		}
	}
	return nil
}

func (n *Node) segmentConfig(ctx context.Context, number int, cache *column.Cache) (segment.Config, error) {
	inbox, testing := n.bus.NewInbox(), n.config.Testing
	hub := motion.NewHub(number, inbox, testing.Window, n.config.Dir)
	n.hubs = append(n.hubs, hub)
	config := segment.Config{Host: gang.Host{Segment: number, Hub: hub, Scheduler: n.scheduler, Log: n.config.Log, BeforeQE: testing.BeforeQE}}
	if number != plan.Coordinator {
		config.Open = func() (*table.Store, error) {
			return table.Open(n.SegmentDir(number), table.Options{Cache: cache, Trace: testing.Trace})
		}
	}
	return config, inbox.Open(ctx, number, hub)
}

// spawn starts the tree of actors.
func (n *Node) spawn(configs map[int]segment.Config) {
	// The library would log every failure and every message to a stopped actor, both of which are routine.
	n.system = actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }))
	started := make(chan struct{})
	n.root = n.system.Root.Spawn(actor.PropsFromFunc(func(ctx actor.Context) {
		if _, ok := ctx.Message().(*actor.Started); ok {
			n.coordinatorPID = n.Coordinator.Spawn(ctx)
			for number, config := range configs {
				n.supervisors[number] = ctx.Spawn(segment.Props(config))
			}
			close(started)
		}
	}, actor.WithSupervisor(n)))
	<-started
}

// HandleFailure is the supervision strategy: a segment restarts from disk, and
// the coordinator, whose state is the cluster's, stops the node.
func (n *Node) HandleFailure(_ *actor.ActorSystem, root actor.Supervisor, failed *actor.PID, _ *actor.RestartStatistics, reason, _ any) {
	n.config.Log.Error("an actor failed", "actor", failed.Id, "reason", reason)
	if failed.Equal(n.coordinatorPID) {
		n.Coordinator.Halt(fmt.Errorf("the coordinator failed: %v", reason))
		root.StopChildren(failed)
	} else {
		root.RestartChildren(failed)
	}
}

// receive passes a request from the bus to a segment's supervisor.
func (n *Node) receive(number int, encoded []byte, respond func([]byte) error) {
	answer := func(a message.Answer) {
		reply, err := message.Encode(a)
		if err != nil {
			reply, err = message.Encode(message.Answer{Segment: number, Err: sqlerr.From(err)})
		}
		if err == nil {
			err = respond(reply)
		}
		if err != nil && n.Coordinator.Life().Err() == nil {
			n.config.Log.Error("answering the coordinator", "segment", number, "error", err)
		}
	}
	if request, err := message.Decode[message.Request](encoded); err != nil {
		answer(message.Answer{Segment: number, Err: sqlerr.From(err)})
	} else {
		n.system.Root.Send(n.supervisors[number], segment.Request{Request: request, Answer: answer})
	}
}

// Close stops every actor and the bus. The coordinator's store stays open.
func (n *Node) Close() (err error) {
	if n.system != nil {
		err = n.system.Root.StopFuture(n.root).Wait()
		n.system.Shutdown()
	}
	n.bus.Close()
	return err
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
	for _, shard := range n.system.ProcessRegistry.LocalPIDs.LocalPIDs {
		u.Actors += shard.Count()
	}
	// The root, the coordinator, and the library's dead letter and event stream processes are always there.
	u.Actors -= len(n.supervisors) + 4
	for _, hub := range n.hubs {
		u.Exchanges += hub.Runs()
	}
	u.ReservedBytes = n.scheduler.ReservedBytes()
	u.Waiting, u.Carried, err = n.bus.Traffic(ctx)
	return u, err
}
