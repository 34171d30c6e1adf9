package bus

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	bucketName = "TOPOLOGY"
	bucketKey  = "topology"
	// A connection is given up after some pings in vain. TCP alone would take minutes to find a healed partition.
	bucketPing  = time.Second
	bucketPings = 4
)

// Bucket is one value in a JetStream key-value bucket, which the voters replicate and always sync.
// The voters never change, since changing NATS's membership during a fault has lost acknowledged writes.
type Bucket struct {
	// server is nil on a host that is no voter.
	server   *server.Server
	conn     *nats.Conn
	streams  jetstream.JetStream
	replicas int
	values   atomic.Pointer[jetstream.KeyValue]
}

// OpenBucket joins the voters, who are at some addresses. The host is one of them if its number is below their count.
func OpenBucket(dir string, network *Network, host int, voters []string) (_ *Bucket, err error) {
	b := &Bucket{replicas: len(voters)}
	options := []nats.Option{nats.MaxReconnects(-1), nats.RetryOnFailedConnect(true), nats.ReconnectBufSize(-1), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})}
	var urls []string
	if host < len(voters) {
		if b.server, err = startServer(voterOptions(dir, network, host, voters)); err != nil {
			return nil, err
		}
		options = append(options, nats.InProcessServer(b.server), nats.Timeout(time.Minute))
	} else {
		for _, voter := range voters {
			urls = append(urls, "tls://"+network.endpoint(voter, bucketPort))
		}
		options = append(options, nats.Secure(network.TLS), nats.PingInterval(bucketPing), nats.MaxPingsOutstanding(bucketPings/2), nats.ReconnectWait(bucketPing/4))
	}
	if b.conn, err = nats.Connect(strings.Join(urls, ","), options...); err == nil {
		b.streams, err = jetstream.New(b.conn)
	}
	if err != nil {
		b.Close()
		return nil, fmt.Errorf("connect to the registry: %w", err)
	}
	return b, nil
}

func voterOptions(dir string, network *Network, host int, voters []string) *server.Options {
	options := &server.Options{ServerName: fmt.Sprint("voter", host), StoreDir: dir, SyncAlways: true, JetStreamMaxMemory: 1 << 20, JetStreamMaxStore: 1 << 30}
	if network.listen(options, bucketPort); len(voters) == 1 {
		return options
	}
	options.Cluster = server.ClusterOpts{
		Name: "troupe", Host: network.Address, Port: network.Port + routePort, TLSConfig: network.TLS, TLSTimeout: tlsTimeout.Seconds(),
		PoolSize: -1, PingInterval: bucketPing, MaxPingsOut: bucketPings, NoAdvertise: true,
		// Every voter is told of every other, perhaps at an address of its own. What they would tell each other leads nowhere.
		Advertise: network.endpoint(network.Address, busPort),
	}
	for other, voter := range voters {
		if other != host {
			options.Routes = append(options.Routes, &url.URL{Scheme: "nats-route", Host: network.endpoint(voter, routePort)})
		}
	}
	return options
}

// Close leaves the voters.
func (b *Bucket) Close() {
	if b.conn != nil {
		b.conn.Close()
	}
	if b.server != nil {
		stopServer(b.server)
	}
}

// Seed creates the bucket with a value, unless it has one.
func (b *Bucket) Seed(ctx context.Context, value []byte) error {
	values, err := b.streams.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: bucketName, Replicas: b.replicas, Storage: jetstream.FileStorage})
	if err != nil {
		return err
	}
	if _, err = values.Create(ctx, bucketKey, value); errors.Is(err, jetstream.ErrKeyExists) {
		return nil
	}
	return err
}

// Current reports whether the host's own replica has caught up, if it is a voter. One that is empty cannot help to elect a leader.
func (b *Bucket) Current() bool {
	return b.server == nil || b.server.JetStreamIsStreamCurrent(server.DEFAULT_GLOBAL_ACCOUNT, "KV_"+bucketName)
}

// open remembers the bucket, since looking it up needs a leader.
func (b *Bucket) open(ctx context.Context) (jetstream.KeyValue, error) {
	if values := b.values.Load(); values != nil {
		return *values, nil
	}
	values, err := b.streams.KeyValue(ctx, bucketName)
	if err == nil {
		b.values.Store(&values)
	}
	return values, err
}

// Get returns the value and its revision, perhaps from a voter that is behind.
func (b *Bucket) Get(ctx context.Context) ([]byte, uint64, error) {
	values, err := b.open(ctx)
	if err != nil {
		return nil, 0, err
	}
	entry, err := values.Get(ctx, bucketKey)
	if err != nil {
		return nil, 0, err
	}
	return entry.Value(), entry.Revision(), nil
}

// Swap replaces the value if it has a revision.
func (b *Bucket) Swap(ctx context.Context, value []byte, revision uint64) error {
	values, err := b.open(ctx)
	if err == nil {
		_, err = values.Update(ctx, bucketKey, value, revision)
	}
	return err
}
