// Package bank is clients that move money between accounts while a test does its worst to their cluster.
// Any lost commit, half of a commit or stale read shows in the books.
package bank

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"troupe/testcluster/cluster"
)

// There are enough accounts for files, and transfers use a few of them so that they meet.
const create = `create table accounts (id int primary key, balance int, audits int) distributed by (id);
	insert into accounts select g, 100, 0 from generate_series(1, 12000) g;
	create table transfers (number int primary key, source int, target int, amount int) distributed by (number)`

// audit gives the totals, the number of accounts whose balance the recorded transfers do not explain,
// and whether it sees at least so many transfers.
const (
	audit = `select count(*), sum(balance), count(distinct audits), count(*) filter (where balance <> 100 + coalesce(net, 0)),
			(select count(*) from transfers) >= %d
		from accounts left join (select id, sum(amount) as net from
			(select target as id, amount from transfers union all select source, -amount from transfers) sides group by id) moved using (id)`
	soundAudit = "12000|1200000|1|0|t"
)

// Bank is the books, as the clients have been told them.
type Bank struct {
	// Excused lists the SQLSTATEs that a client may get, besides those of a conflict. With one it connects again.
	Excused []string
	// Rest is how long each client pauses between statements.
	Rest time.Duration

	t     *testing.T
	begun atomic.Int64
	// outcomes says of each transfer whether it has committed, if its client was told.
	outcomes sync.Map
	// transfers, readings and rewrites count what has succeeded.
	transfers, readings, rewrites atomic.Int64
	// lastBegun is the number of the last transfer between accounts that has.
	lastBegun atomic.Int64
}

// Open creates the tables.
func Open(t *testing.T, conn *pgx.Conn) *Bank {
	cluster.Run(t, conn, create)
	return &Bank{t: t}
}

// try runs statements, and reports whether the connection is worth keeping.
func (b *Bank) try(conn *pgx.Conn, sql string) (rows string, keep bool, err error) {
	rows, err = cluster.Try(conn, sql)
	switch code := cluster.Code(err); {
	case code == "40001" || code == "40P01":
		_, ended := cluster.Try(conn, "rollback")
		return "", ended == nil, err
	case code != "" && !slices.Contains(b.Excused, code):
		b.t.Errorf("%s: %v", sql, err)
	}
	return rows, err == nil, err
}

func (b *Bank) transfer(conn *pgx.Conn, random *rand.Rand) (keep bool) {
	number, source, target := b.begun.Add(1), 1+random.IntN(30)*400, 1+random.IntN(30)*400
	sql := fmt.Sprintf(`begin isolation level %s;
		update accounts set balance = balance - %[4]d where id = %[2]d;
		savepoint s; delete from accounts where id = %[3]d; rollback to s;
		update accounts set balance = balance + %[4]d where id = %[3]d;
		insert into transfers values (%[5]d, %[2]d, %[3]d, %[4]d); commit`,
		[]string{"read committed", "repeatable read"}[random.IntN(2)], source, target, 1+random.IntN(50), number)
	onePhase := random.IntN(4) == 0
	if onePhase {
		sql = fmt.Sprintf("insert into transfers values (%d, %d, %[2]d, 0)", number, source)
	}
	_, keep, err := b.try(conn, sql)
	if err == nil {
		b.outcomes.Store(number, true)
		b.transfers.Add(1)
		if !onePhase {
			b.lastBegun.Store(number)
		}
	} else if strings.HasPrefix(cluster.Code(err), "40") {
		b.outcomes.Store(number, false)
	}
	return keep
}

func (b *Bank) read(conn *pgx.Conn, _ *rand.Rand) (keep bool) {
	rows, keep, err := b.try(conn, fmt.Sprintf(audit, b.transfers.Load()))
	if err != nil {
		return keep
	} else if b.readings.Add(1); rows != soundAudit {
		b.t.Errorf("a reader saw %s, want %s", rows, soundAudit)
	}
	return keep
}

// rewrite keeps the mover and compaction at work, so that faults meet them.
func (b *Bank) rewrite(conn *pgx.Conn, random *rand.Rand) (keep bool) {
	_, keep, err := b.try(conn, []string{"update accounts set audits = audits + 1", "vacuum", "vacuum", "vacuum"}[random.IntN(4)])
	if err == nil {
		b.rewrites.Add(1)
	}
	time.Sleep(10 * b.Rest)
	return keep
}

// Work runs clients, which connect again whenever they must, until the function that it returns is called.
func (b *Bank) Work(url string, seed uint64) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var clients sync.WaitGroup
	for i, act := range []func(*pgx.Conn, *rand.Rand) bool{b.transfer, b.transfer, b.transfer, b.transfer, b.read, b.rewrite} {
		random := rand.New(rand.NewPCG(seed, uint64(i)))
		clients.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
				if conn, err := pgx.Connect(ctx, url); err == nil {
					for ctx.Err() == nil && act(conn, random) {
						time.Sleep(b.Rest)
					}
					_ = conn.PgConn().Conn().Close() // The server may have.
				}
			}
		})
	}
	stop = func() { cancel(); clients.Wait() }
	b.t.Cleanup(stop)
	return stop
}

// AwaitTransfer waits until one has succeeded that began after the call, and returns how long that took.
func (b *Bank) AwaitTransfer() time.Duration {
	b.t.Helper()
	started, begun := time.Now(), b.begun.Load()
	cluster.Await(b.t, "a transfer", func() bool { return b.t.Failed() || b.lastBegun.Load() > begun })
	return time.Since(started)
}

// AwaitWork waits until every kind of client has succeeded some more.
func (b *Bank) AwaitWork() {
	b.t.Helper()
	transfers, readings, rewrites := b.transfers.Load()+25, b.readings.Load()+2, b.rewrites.Load()+3
	cluster.Await(b.t, "some work", func() bool {
		return b.t.Failed() || b.transfers.Load() >= transfers && b.readings.Load() >= readings && b.rewrites.Load() >= rewrites
	})
}

// Transfers returns how many have been acknowledged.
func (b *Bank) Transfers() int64 { return b.transfers.Load() }

// Audit checks that a cluster's books add up, and have at least so many transfers.
func (b *Bank) Audit(conn *pgx.Conn, transfers int64) {
	b.t.Helper()
	cluster.Expect(b.t, conn, fmt.Sprintf(audit, transfers), soundAudit)
}

// Check is Audit for the bank's own cluster, once the clients have stopped. What each was told must be what happened.
func (b *Bank) Check(conn *pgx.Conn) {
	b.t.Helper()
	b.Audit(conn, b.Transfers())
	recorded := map[string]bool{}
	for number := range strings.SplitSeq(cluster.Run(b.t, conn, "select number from transfers"), "\n") {
		recorded[number] = true
	}
	for number, committed := range b.outcomes.Range {
		if recorded[fmt.Sprint(number)] != committed {
			b.t.Errorf("transfer %d: its client was told that committed is %t, and the books say otherwise", number, committed)
		}
	}
}
