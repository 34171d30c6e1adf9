package crash

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/testcluster/cluster"
)

// There are enough accounts for files, and transfers use a few of them so that they meet.
const createBank = `create table accounts (id int primary key, balance int, audits int) distributed by (id);
	insert into accounts select g, 100, 0 from generate_series(1, 12000) g;
	create table transfers (number int primary key, source int, target int, amount int) distributed by (number)`

// bank is the clients of a server that is about to be killed.
type bank struct {
	t            *testing.T
	begun        atomic.Int64
	acknowledged sync.Map
	// transfers, readings and rewrites count what has succeeded.
	transfers, readings, rewrites atomic.Int64
}

// try reports whether statements succeeded, and whether the server is still there.
func (b *bank) try(conn *pgx.Conn, sql string) (rows string, ok, alive bool) {
	rows, err := cluster.Try(conn, sql)
	switch code := cluster.Code(err); code {
	case "":
		return rows, err == nil, err == nil
	case "40001", "40P01":
		_, err = cluster.Try(conn, "rollback")
		return "", false, err == nil
	}
	b.t.Errorf("%s: %v", sql, err)
	return "", false, false
}

func (b *bank) transfer(conn *pgx.Conn, random *rand.Rand) (alive bool) {
	number, source, target := b.begun.Add(1), 1+random.IntN(30)*400, 1+random.IntN(30)*400
	_, ok, alive := b.try(conn, fmt.Sprintf(`begin isolation level %s;
		update accounts set balance = balance - %[4]d where id = %[2]d;
		savepoint s; delete from accounts where id = %[3]d; rollback to s;
		update accounts set balance = balance + %[4]d where id = %[3]d;
		insert into transfers values (%[5]d, %[2]d, %[3]d, %[4]d); commit`,
		[]string{"read committed", "repeatable read"}[random.IntN(2)], source, target, 1+random.IntN(50), number))
	if ok {
		b.acknowledged.Store(number, true)
		b.transfers.Add(1)
	}
	return alive
}

// audit gives the totals, and the number of accounts whose balance the recorded transfers do not explain.
const (
	audit = `select count(*), sum(balance), count(distinct audits), count(*) filter (where balance <> 100 + coalesce(net, 0))
		from accounts left join (select id, sum(amount) as net from
			(select target as id, amount from transfers union all select source, -amount from transfers) sides group by id) moved using (id)`
	soundAudit = "12000|1200000|1|0"
)

func (b *bank) read(conn *pgx.Conn) (alive bool) {
	rows, ok, alive := b.try(conn, audit)
	if b.readings.Add(1); ok && rows != soundAudit {
		b.t.Errorf("a reader saw %s, want %s", rows, soundAudit)
	}
	return alive
}

// rewrite keeps the mover and compaction at work, so that kills meet them.
func (b *bank) rewrite(conn *pgx.Conn, random *rand.Rand) (alive bool) {
	_, _, alive = b.try(conn, []string{"update accounts set audits = audits + 1", "vacuum", "vacuum", "vacuum"}[random.IntN(4)])
	b.rewrites.Add(1)
	return alive
}

func TestBankTransfersThroughKills(t *testing.T) {
	p, b := cluster.StartProcess(t, "--segments", "3"), &bank{t: t}
	cluster.Run(t, p.Connect(t), createBank)
	kills := uint64(6)
	if testing.Short() {
		kills = 2
	}
	for kill := uint64(0); kill < kills && !t.Failed(); kill++ {
		transfers, readings, rewrites := b.transfers.Load()+25, b.readings.Load()+2, b.rewrites.Load()+3
		var clients sync.WaitGroup
		read := func(conn *pgx.Conn, _ *rand.Rand) bool { return b.read(conn) }
		for i, act := range []func(*pgx.Conn, *rand.Rand) bool{b.transfer, b.transfer, b.transfer, b.transfer, read, b.rewrite} {
			conn, random := p.Connect(t), rand.New(rand.NewPCG(kill, uint64(i)))
			clients.Go(func() {
				for alive := true; alive; {
					alive = act(conn, random)
				}
			})
		}
		cluster.Await(t, "some work", func() bool {
			return t.Failed() || b.transfers.Load() >= transfers && b.readings.Load() >= readings && b.rewrites.Load() >= rewrites
		})
		p.Kill()
		clients.Wait()
		p.Restart(t)

		conn := p.Connect(t)
		cluster.Expect(t, conn, audit, soundAudit)
		recorded := "\n" + cluster.Run(t, conn, "select number from transfers") + "\n"
		for number := range b.acknowledged.Range {
			if !strings.Contains(recorded, fmt.Sprintf("\n%d\n", number)) {
				t.Errorf("transfer %d was acknowledged, and is lost", number)
			}
		}
	}
}
