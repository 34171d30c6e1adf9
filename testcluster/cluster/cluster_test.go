package cluster

import (
	"os"
	"testing"

	"troupe/actors/message"
	"troupe/actors/node"
)

func TestUsageCountsTheActorsOfAQuery(t *testing.T) {
	entered, release := make(chan struct{}, 8), make(chan struct{})
	c := Start(t, Options{Segments: 1, Testing: node.Testing{BeforeQE: func(d *message.Dispatch, _, _ int) {
		if len(d.Plan.Slices) == 2 {
			entered <- struct{}{}
			<-release
		}
	}}})
	if usage := c.Usage(t); usage != (node.Usage{}) {
		t.Errorf("a new cluster holds %+v", usage)
	}
	conn := c.Connect(t)
	Run(t, conn, "create table t (a int)")
	done := make(chan error)
	go func() { _, err := Try(conn, "select a, random() from t"); done <- err }()
	Await(t, "a QE", func() bool { return len(entered) > 0 })
	Await(t, "a supervisor and a QE on the segment and on the coordinator", func() bool {
		usage := c.Usage(t)
		return usage.Actors == 4 && usage.Exchanges == 2
	})
	close(release)
	if err := <-done; err != nil {
		t.Error(err)
	}
}

func TestAProcessKeepsItsDataAndStopsOnInterrupt(t *testing.T) {
	p := StartProcess(t, "--segments", "2")
	Run(t, p.Connect(t), "create table t as select 7 as a")
	p.Restart(t)
	Expect(t, p.Connect(t), "select a from t", "7")
	if err := p.Signal(os.Interrupt); err != nil {
		t.Errorf("after Ctrl-C: %v", err)
	}
}
