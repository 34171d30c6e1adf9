package failover

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"troupe/testcluster/bank"
	"troupe/testcluster/cluster"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of the long run")
	rounds = flag.Int("faults", 0, "how many random faults the long run has")
)

// excused are the errors of a client whose coordinator is lost or cut off, or whose segment is for long.
var excused = []string{"08007", "57P01", "57P03", "25006", "58M01"}

// trial is a bank at work on three hosts.
type trial struct {
	*cluster.Hosts
	*bank.Bank
	t *testing.T
	// worst is the longest that commits have stopped after the loss of one host.
	worst time.Duration
}

func runTrial(t *testing.T, seed uint64, faults func(*trial)) {
	h := cluster.StartHosts(t, 3, 4)
	tr := &trial{Hosts: h, Bank: bank.Open(t, h.Connect()), t: t}
	tr.Excused, tr.Rest = excused, 10*time.Millisecond
	stop := tr.Work(h.URL(), seed)
	tr.AwaitWork()
	faults(tr)
	stop()
	tr.Check(h.Connect())
	t.Logf("%d transfers; after the loss of one host, commits stopped for at most %v", tr.Transfers(), tr.worst.Round(100*time.Millisecond))
}

// lose has the bank go on without a host, and then with it again.
func (tr *trial) lose(what string, number int, fault func() (mend func())) {
	tr.t.Logf("%s host %d", what, number)
	// A client of a frozen coordinator waits for it, so others must come.
	mend := fault()
	stop := tr.Work(tr.URL(), uint64(tr.Transfers()))
	stopped := tr.AwaitTransfer()
	tr.t.Logf("commits resumed after %v", stopped.Round(100*time.Millisecond))
	tr.worst = max(tr.worst, stopped)
	tr.AwaitRows(fmt.Sprintf("select count(*) from gp_segment_configuration where address = '%s' and (role = 'p' or status = 'u')", tr.Address(number)), "0")
	mend()
	stop()
	tr.settle()
}

func (tr *trial) settle() {
	tr.AwaitHealthy()
	tr.AwaitWork()
}

func (tr *trial) kill(number int) {
	tr.lose("killing", number, func() func() {
		tr.Kill(number)
		return func() { tr.Start(number) }
	})
}

func (tr *trial) killAll() {
	tr.t.Log("killing all hosts")
	tr.Kill(0, 1, 2)
	tr.Start(rand.Perm(3)...)
	tr.settle()
}

// strand opens sessions with a host, if it is the coordinator. Once that has been replaced, they try to read, and to commit what they began.
func (tr *trial) strand(number int) (check func()) {
	if tr.Coordinator() != number {
		return func() {}
	}
	sessions := map[string]*pgx.Conn{}
	for _, sql := range []string{"select count(*) from accounts where gp_segment_id = 0", "select count(*) from pg_class", "select nextval('tickets')", "commit"} {
		sessions[sql] = tr.Connect()
	}
	cluster.Run(tr.t, sessions["commit"], "create sequence if not exists tickets; select nextval('tickets')")
	cluster.Run(tr.t, sessions["commit"], "begin; insert into transfers values (-1, 1, 401, 7)")
	return func() {
		for sql, conn := range sessions {
			if rows, err := cluster.Try(conn, sql); err == nil {
				tr.t.Errorf("the old coordinator answered %q to %s", rows, sql)
			}
		}
	}
}

// cut breaks just the way between two hosts, of which one must give up its primaries.
func (tr *trial) cut(one int) {
	tr.t.Logf("cutting host %d from the next", one)
	heal := tr.Cut(one, (one+1)%3)
	tr.AwaitRows("select count(distinct address), bool_and(status = 'u') from gp_segment_configuration where role = 'p'", "2|t")
	tr.AwaitWork()
	heal()
	tr.settle()
}

func (tr *trial) pause(number int) {
	check := tr.strand(number)
	tr.lose("pausing", number, func() func() {
		resume := tr.Pause(number)
		return func() { resume(); check() }
	})
}

func (tr *trial) isolate(number int) {
	check := tr.strand(number)
	tr.lose("isolating", number, func() func() {
		heal := tr.Isolate(number)
		return func() { check(); heal() }
	})
}

func (tr *trial) recover() {
	cluster.Troupe(tr.t, true, []string{"recover", "--data", tr.Dir}, "in its preferred role")
	cluster.Expect(tr.t, tr.Connect(), "select count(*) from gp_segment_configuration where role <> preferred_role", "0")
	tr.settle()
}

// One of the three leads NATS's consensus when it is killed: the leader only changes with such a kill.
func TestBankThroughKills(t *testing.T) {
	t.Parallel()
	runTrial(t, 1, func(tr *trial) {
		for number := range 3 {
			tr.kill(number)
		}
		tr.killAll()
		tr.recover()
	})
}

func TestBankThroughAPauseAndAPartition(t *testing.T) {
	t.Parallel()
	runTrial(t, 2, func(tr *trial) {
		tr.pause(tr.Coordinator())
		tr.isolate(tr.Coordinator())
	})
}

func TestBankThroughACutBetweenTwoHosts(t *testing.T) {
	t.Parallel()
	runTrial(t, 3, func(tr *trial) { tr.cut(1) })
}

func TestBankThroughRandomFaults(t *testing.T) {
	if *rounds == 0 {
		t.Skip("it is long; ask for it with -faults")
	}
	random := rand.New(rand.NewPCG(*seed, 0))
	runTrial(t, *seed, func(tr *trial) {
		for round := 0; round < *rounds && !t.Failed(); round++ {
			number := random.IntN(3)
			time.Sleep(time.Duration(random.IntN(1000)) * time.Millisecond)
			[]func(int){
				tr.kill, tr.kill, tr.pause, tr.isolate, tr.cut, func(int) { tr.killAll() }, func(int) { tr.recover() },
				func(number int) { tr.blink(number, time.Duration(random.IntN(5000))*time.Millisecond, random.IntN(3)) },
			}[random.IntN(8)](number)
		}
	})
}

// blink loses a host for so short a time that it may come back in the middle of a failover.
func (tr *trial) blink(number int, lasts time.Duration, way int) {
	tr.t.Logf("losing host %d for %v, in way %d", number, lasts, way)
	mend := []func(int) func(){tr.Pause, tr.Isolate, func(int) func() { tr.Kill(number); return func() { tr.Start(number) } }}[way](number)
	time.Sleep(lasts)
	mend()
	tr.AwaitTransfer()
	tr.settle()
}
