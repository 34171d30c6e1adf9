package agent

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"troupe/slices/motion"
	"troupe/slices/plan"
	"troupe/slices/progress"
	"troupe/slices/task"
)

const hosts, segments, sliceCount, nodesPerSlice = 30, 300, 25, 4

// simulation has real agents, whose gangs run a chain of slices.
type simulation struct {
	Collector
	progress.Run
	messages, bytes atomic.Int64
	silent          atomic.Int64
}

func simulate(dir string, edit func(*progress.QE)) *simulation {
	s := &simulation{Run: progress.Run{Plan: &plan.Plan{Nodes: sliceCount * nodesPerSlice}, Host: func(segment int) string { return fmt.Sprint("host", segment%hosts) }}}
	s.silent.Store(-1)
	all := make([]int, segments)
	for segment := range all {
		all[segment] = segment
	}
	for slice := range sliceCount {
		nodes := make([]*plan.Node, nodesPerSlice)
		for i := nodesPerSlice - 1; i >= 0; i-- {
			if nodes[i] = (&plan.Node{ID: slice*nodesPerSlice + i, Op: plan.Filter, EstimatedRows: 1e8}); i < nodesPerSlice-1 {
				nodes[i].Inputs = nodes[i+1 : i+2]
			} else if slice < sliceCount-1 {
				nodes[i].Op, nodes[i].Motion, nodes[i].Slice, nodes[i].Keys = plan.Motion, plan.Redistribute, slice+1, append(nodes[i].Keys, 1)
			}
		}
		for _, n := range nodes {
			s.Steps = append(s.Steps, progress.Step{Node: n, In: slice, Depth: n.ID, Title: "Node"})
		}
		s.Plan.Slices = append(s.Plan.Slices, plan.Slice{Root: nodes[0], Segments: all, Parent: slice - 1})
	}
	var agents []*Agent
	var addresses []string
	for host := range hosts {
		agents, addresses = append(agents, New(task.NewScheduler(1, 1), dir)), append(addresses, s.Host(host))
	}
	for segment := range segments {
		agents[segment%hosts].Add(&Gang{Segment: segment, Progress: func() []progress.QE { return gangOf(segment, edit) }})
	}
	s.Hosts = func() []string { return addresses }
	s.Call = func(ctx context.Context, host int, request []byte) ([]byte, error) {
		if int64(host) == s.silent.Load() {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		answer, err := agents[host].Answer(request)
		s.messages.Add(1)
		s.bytes.Add(int64(len(answer)))
		return answer, err
	}
	return s
}

func gangOf(segment int, edit func(*progress.QE)) (qes []progress.QE) {
	for slice := range sliceCount {
		qe := progress.QE{Slice: slice, Segment: segment, State: task.Running, SentBytes: 1 << 20, Routed: make([]int64, segments)}
		for to := range qe.Routed {
			qe.Routed[to] = 1000
		}
		for i := range nodesPerSlice {
			qe.Operators = append(qe.Operators, progress.Operator{ID: slice*nodesPerSlice + i, Rows: 300_000, PeakBytes: 1 << 20, Worked: time.Second, Began: 1})
		}
		qe.Spent[task.Running] = nodesPerSlice * time.Second
		edit(&qe)
		qes = append(qes, qe)
	}
	return qes
}

func (s *simulation) describe(collected Collection) (q progress.Query) {
	s.QEs = collected.QEs(motion.Run{}, nil)
	q.Describe(s.Run)
	return q
}

func TestACollectionCostsOneMessageForEachHost(t *testing.T) {
	for want, edit := range map[string]func(*progress.QE){
		"": func(*progress.QE) {},
		"Segment 17 is skewed: Node sends it 3% of the 92.7M rows, 10.0 times": func(qe *progress.QE) {
			if qe.Slice == 9 {
				qe.Routed[17] *= 10
			}
		},
		"Host host4 is slow: it takes 3.0 times": func(qe *progress.QE) {
			if qe.Segment%hosts == 4 {
				qe.Spent[task.Running] *= 3
			}
		},
	} {
		// On a simulated clock, no host is late because the machine is busy.
		synctest.Test(t, func(t *testing.T) {
			s := simulate(t.TempDir(), edit)
			q := s.describe(s.Collect(t.Context(), Request{}))
			if n := q.Plan[50]; s.messages.Load() != hosts || len(n.Segments) != segments || n.RowsOut != segments*300_000 {
				t.Errorf("%d messages gave %d segments with %d rows", s.messages.Load(), len(n.Segments), n.RowsOut)
			}
			if !strings.HasPrefix(q.Headline(), want) || want == "" && q.Advice != nil {
				t.Errorf("got %q, want %q", q.Headline(), want)
			}
		})
	}
}

func TestALargeBroadcastIsNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := simulate(t.TempDir(), func(*progress.QE) {})
		s.Steps[nodesPerSlice-1].Motion = plan.Broadcast
		if q := s.describe(s.Collect(t.Context(), Request{})); !strings.HasPrefix(q.Headline(), "A large broadcast has sent 300 MiB to copy 300.0k rows") {
			t.Error(q.Advice)
		}
	})
}

func TestASilentHostIsStaleAndKeepsItsFigures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := simulate(t.TempDir(), func(*progress.QE) {})
		s.Collect(t.Context(), Request{})
		s.silent.Store(7)
		collected := s.Collect(t.Context(), Request{})
		for _, segment := range s.describe(collected).Plan[0].Segments {
			if segment.Stale != (segment.Host == "host7") || segment.RowsOut == 0 {
				t.Fatalf("%+v", segment)
			}
		}
		if !collected[7].Stale || collected[8].Stale || len(s.QEs) != segments*sliceCount {
			t.Errorf("%d QEs; the wrong hosts may be stale", len(s.QEs))
		}
	})
}

// BenchmarkMerge is the coordinator's part of a collection: decoding, merging and diagnosing.
func BenchmarkMerge(b *testing.B) {
	s, answers := simulate(b.TempDir(), func(*progress.QE) {}), make([][]byte, hosts)
	for host := range answers {
		answers[host], _ = s.Call(b.Context(), host, []byte{0xa0})
	}
	s.Call = func(_ context.Context, host int, _ []byte) ([]byte, error) { return answers[host], nil }
	for b.Loop() {
		s.describe(s.Collect(b.Context(), Request{}))
	}
	b.ReportMetric(float64(s.messages.Load()), "messages")
	b.ReportMetric(float64(s.bytes.Load()/hosts), "bytes/message")
}
