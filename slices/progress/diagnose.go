package progress

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"troupe/slices/plan"
	"troupe/slices/task"
)

// Below these, nothing is worth a user's attention. docs/monitoring.md lists them.
const (
	// A segment is skewed, or a host slow, at unevenness times the average of the others.
	unevenness = 2.5
	manyRows   = 20_000
	// An estimate is bad if there are misjudgement times as many rows.
	misjudgement   = 20
	broadcastBytes = 16 << 20
	// Noticeable is how long a wait must have lasted.
	Noticeable = 500 * time.Millisecond
)

func (m *merged) diagnose() (all []Advice) {
	// The order is by gravity, and puts causes before their effects.
	for _, find := range []func() *Advice{m.client, m.skew, m.slowHost, m.spill, m.broadcast, m.misestimate, m.starved} {
		if advice := find(); advice != nil {
			all = append(all, *advice)
		}
	}
	return all
}

// Advise returns some advice.
func Advise(cause Cause, node int, format string, args ...any) *Advice {
	return &Advice{Cause: cause, Node: node, Text: fmt.Sprintf(format, args...)}
}

// name is a node's title without its slice.
func name(n *Node) string {
	title, _, _ := strings.Cut(n.Title, "  (slice")
	return title
}

// worst returns the advice with the highest score that a test gives any node.
func (m *merged) worst(test func(Step, *Node) (score float64, _ *Advice)) (worst *Advice) {
	var highest float64
	for i, step := range m.Steps {
		if score, advice := test(step, &m.nodes[i]); advice != nil && score > highest {
			highest, worst = score, advice
		}
	}
	return worst
}

func (m *merged) client() *Advice {
	for _, qe := range m.QEs {
		waited := qe.Spent[task.OnClient]
		if waited < Noticeable || waited < m.Elapsed/2 && qe.State != task.OnClient || waited < m.Elapsed/20 {
			continue
		}
		for _, step := range m.Steps {
			if step.Op == plan.Client && step.In == qe.Slice {
				return Advise(Client, step.ID, "The client is not sending rows fast enough: the query has waited %s for it.", Duration(waited.Seconds()))
			}
		}
		return Advise(Client, NoNode, "The client is not reading its rows: the query has waited %s for it.", Duration(waited.Seconds()))
	}
	return nil
}

// imbalance is how far one segment's rows stand out.
type imbalance struct {
	at              int
	most, all, rest float64
}

func imbalanceOf(rows []int64) (b imbalance, skewed bool) {
	if len(rows) < 2 {
		return b, false
	}
	for i, n := range rows {
		if b.all += float64(n); float64(n) > b.most {
			b.at, b.most = i, float64(n)
		}
	}
	b.rest = (b.all - b.most) / float64(len(rows)-1)
	return b, b.most >= manyRows && b.most >= unevenness*b.rest
}

func (b imbalance) String() string {
	share := fmt.Sprintf("%.0f%% of the %s rows", 100*b.most/b.all, Count(int64(b.all)))
	if b.rest*1000 < b.most {
		return share + ", and the others almost none"
	}
	return fmt.Sprintf("%s, %.1f times the average of the others", share, b.most/b.rest)
}

// skew uses only figures that do not depend on which segment happens to be ahead.
func (m *merged) skew() *Advice {
	return m.worst(func(step Step, n *Node) (float64, *Advice) {
		segments := m.Plan.Slices[step.In].Segments
		rows, parts := make([]int64, len(segments)), m.parts[step.ID]
		if step.Op == plan.Motion {
			for _, sender := range m.bySlice[step.Slice] {
				for i, routed := range sender.Routed {
					rows[i] += routed
				}
			}
			b, skewed := imbalanceOf(rows)
			if !skewed || len(step.Keys) == 0 {
				return 0, nil
			}
			return b.most, Advise(Skew, n.ID, "Segment %d is skewed: %s sends it %s, since some value of %s is very common.", segments[b.at], name(n), b, detail(n, "Hash Key"))
		}
		if len(parts) < len(segments) || !step.Placement.Partitioned() {
			return 0, nil
		}
		unfinished := 0
		for i, p := range parts {
			if rows[i] = p.Stored; n.Segments[i].State != Done {
				unfinished++
			}
			if step.Op == plan.Scan && p.Stored == 0 && n.Segments[i].State != Done {
				return 0, nil
			}
		}
		if b, skewed := imbalanceOf(rows); skewed && step.Op == plan.Scan && parts[b.at].Scanned >= manyRows/10 {
			return b.most, Advise(Skew, n.ID, "Segment %d is skewed: %s finds there %s; choose a more even distribution key.", parts[b.at].qe.Segment, name(n), b)
		}
		for i, p := range parts {
			rows[i] = p.Rows
		}
		b, skewed := imbalanceOf(rows)
		if !skewed || step.Op != plan.Join || unfinished > 1 || unfinished == 1 && n.Segments[b.at].State == Done || m.hasLimit() {
			return 0, nil
		}
		// A join that only passes on its input's skew says nothing new.
		return b.most / unevenness, Advise(Skew, n.ID, "Segment %d is skewed: %s gives there %s.", parts[b.at].qe.Segment, name(n), b)
	})
}

// hasLimit reports whether some QEs may have been stopped early.
func (m *merged) hasLimit() bool {
	return slices.ContainsFunc(m.Steps, func(s Step) bool {
		return s.Op == plan.Limit && s.Input().Op != plan.Sort && len(s.Input().Order) == 0
	})
}

func detail(n *Node, label string) string {
	for _, line := range n.Details {
		if text, found := strings.CutPrefix(line, label+": "); found {
			return text
		}
	}
	return "its key"
}

// slowHost compares the time that hosts take for a row.
func (m *merged) slowHost() *Advice {
	seconds, rows := map[string]float64{}, map[string]float64{}
	var allSeconds, allRows float64
	for _, qe := range m.QEs {
		if qe.Segment == plan.Coordinator {
			continue
		}
		host, took := m.Host(qe.Segment), (qe.Spent[task.Running] + qe.Spent[task.OnStorage]).Seconds()
		seconds[host], allSeconds = seconds[host]+took, allSeconds+took
		for _, o := range qe.Operators {
			rows[host], allRows = rows[host]+float64(o.Rows+o.Scanned), allRows+float64(o.Rows+o.Scanned)
		}
	}
	for _, host := range slices.Sorted(maps.Keys(seconds)) {
		if seconds[host] < 4*Noticeable.Seconds() || rows[host] < manyRows || allRows-rows[host] < rows[host]/2 {
			continue
		}
		if ratio := seconds[host] / rows[host] / ((allSeconds - seconds[host]) / (allRows - rows[host])); ratio >= unevenness {
			return Advise(SlowHost, NoNode, "Host %s is slow: it takes %.1f times as long for a row as the others.", host, ratio)
		}
	}
	return nil
}

func (m *merged) spill() *Advice {
	return m.worst(func(step Step, n *Node) (float64, *Advice) {
		// A Motion spills to avoid a deadlock, however much memory there is.
		if n.SpilledBytes == 0 || step.Op == plan.Motion {
			return 0, nil
		}
		return float64(n.SpilledBytes), Advise(Spill, n.ID, "%s has spilled %s to disk; give it more memory with statement_mem, its resource group or --memory.", name(n), Bytes(n.SpilledBytes))
	})
}

func (m *merged) broadcast() *Advice {
	return m.worst(func(step Step, n *Node) (float64, *Advice) {
		if step.Op != plan.Motion || step.Motion != plan.Broadcast || n.MotionBytes < broadcastBytes {
			return 0, nil
		}
		return float64(n.MotionBytes), Advise(Broadcast, n.ID, "A large broadcast has sent %s to copy %s rows to every segment; ANALYZE the tables, or distribute them by the join's key.",
			Bytes(n.MotionBytes), Count(n.RowsOut/int64(max(len(n.Segments), 1))))
	})
}

// misestimate names the node in which the error arises. Too few rows do no harm, and may be a join filter's doing.
func (m *merged) misestimate() *Advice {
	factor := func(n *Node) float64 { return float64(n.RowsOut) / float64(n.Estimate) }
	for i, step := range slices.Backward(m.Steps) {
		n := &m.nodes[i]
		if n.RowsOut < 5*manyRows || factor(n) < misjudgement || step.Op == plan.Motion || step.Stage == plan.Partial {
			continue
		}
		// With nothing above it that chose a method by the estimate, it has cost nothing.
		depth := n.Depth
		for _, above := range slices.Backward(m.Steps[:i]) {
			if above.Depth >= depth {
				continue
			} else if depth = above.Depth; above.Op == plan.Join || step.Op == plan.Join || step.Op == plan.Scan {
				return Advise(Estimate, n.ID, "The estimate for %s is bad: it has given %s rows, %s times the %s expected; ANALYZE the tables, or simplify the condition.",
					name(n), Count(n.RowsOut), Count(int64(factor(n))), Count(n.Estimate))
			}
		}
	}
	return nil
}

// starved compares a host's work with the time for which some QE there has wanted a core.
func (m *merged) starved() *Advice {
	worked, waited := map[string]time.Duration{}, map[string]time.Duration{}
	for _, qe := range m.QEs {
		host := m.Host(qe.Segment)
		worked[host], waited[host] = worked[host]+qe.Spent[task.Running], max(waited[host], qe.Spent[task.Ready])
	}
	hosts := slices.SortedFunc(maps.Keys(waited), func(a, b string) int {
		return cmp.Or(cmp.Compare(waited[b]-worked[b], waited[a]-worked[a]), cmp.Compare(a, b))
	})
	// A query's own QEs keep each other waiting for no longer than they work.
	if len(hosts) == 0 || waited[hosts[0]] < worked[hosts[0]]+Noticeable {
		return nil
	}
	return Advise(CPU, NoNode, "The query has waited %s for a core: other queries have them, or its resource group is at its cap.", Duration(waited[hosts[0]].Seconds()))
}
