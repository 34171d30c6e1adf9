package crash

import (
	"testing"

	"troupe/testcluster/bank"
	"troupe/testcluster/cluster"
)

func TestBankTransfersThroughKills(t *testing.T) {
	p := cluster.StartProcess(t, "--segments", "3")
	b := bank.Open(t, p.Connect(t))
	kills := uint64(6)
	if testing.Short() {
		kills = 2
	}
	for kill := uint64(0); kill < kills && !t.Failed(); kill++ {
		stop := b.Work(p.URL(), kill)
		b.AwaitWork()
		p.Kill()
		stop()
		p.Restart(t)
		b.Check(p.Connect(t))
	}
}
