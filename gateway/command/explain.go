package command

import (
	"context"
	"fmt"
	"maps"
	"time"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/actors/message"
	"troupe/gateway/pgwire"
	"troupe/slices/explain"
	"troupe/slices/plan"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

var planColumns = []pgwire.Column{{Name: "QUERY PLAN", Type: types.Text}}

func explainOptions(given []*pg.Node) (map[string]bool, error) {
	chosen := map[string]bool{}
	for _, o := range options(given) {
		switch o.Name {
		case "analyze", "verbose", "costs", "timing", "summary", "buffers", "settings", "wal":
			on, err := isOn(o)
			if chosen[o.Name] = on; err != nil {
				return nil, err
			}
		case "format":
			if o.Value != "text" {
				return nil, sqlerr.Unsupported("EXPLAIN in the format \"%s\"", o.Value)
			}
		default:
			return nil, sqlerr.New(sqlerr.SyntaxError, "unrecognized EXPLAIN option \"%s\"", o.Name)
		}
	}
	all := map[string]bool{"costs": true, "timing": true, "summary": chosen["analyze"]}
	maps.Copy(all, chosen)
	return all, nil
}

func (s *Scope) explain(ctx context.Context, stmt *pg.ExplainStmt) (pgwire.Result, error) {
	on, err := explainOptions(stmt.Options)
	if err != nil {
		return nil, err
	}
	started := time.Now()
	s.planOnly = !on["analyze"]
	q, err := s.bindQuery(ctx, stmt.Query)
	if err != nil || q == nil {
		return texts("EXPLAIN", planColumns, []string{"Utility statements have no plan structure"}), err
	}
	p, err := s.plan(ctx, q)
	if err != nil {
		return nil, err
	}
	planning, shown := time.Since(started), explain.Options{Costs: on["costs"], Verbose: on["verbose"], Timing: on["timing"], Zone: s.Env.Zone()}
	var qes []message.QE
	if on["analyze"] {
		done, err := s.complete(ctx, message.Dispatch{Plan: p, Measure: true}, false)
		if err != nil {
			return nil, err
		}
		for _, answer := range done.answers {
			qes = append(qes, answer.QEs...)
		}
		shown.Actual = actuals(qes)
	}
	running := time.Since(started) - planning
	lines := append(explain.Lines(p, shown), "Optimizer: Troupe")
	if on["summary"] {
		if lines = append(lines, "Planning Time: "+explain.Milliseconds(planning)+" ms"); on["analyze"] {
			lines = append(append(lines, sliceMemory(p, qes)...), "Execution Time: "+explain.Milliseconds(running)+" ms")
		}
	}
	rows := make([][]string, len(lines))
	for i := range lines {
		rows[i] = lines[i : i+1]
	}
	return texts("EXPLAIN", planColumns, rows...), nil
}

// actuals combines each operator's counters from the segments that ran it.
func actuals(qes []message.QE) map[int]explain.Actual {
	all := map[int]explain.Actual{}
	for _, qe := range qes {
		for _, o := range qe.Operators {
			if o.End == 0 {
				continue
			}
			a := all[o.ID]
			if a.Workers == 0 || o.Rows > a.Rows {
				a.Rows, a.Removed, a.FirstRow, a.End, a.Segment = o.Rows, o.Removed, o.FirstRow, o.End, qe.Segment
			}
			a.Workers, a.TotalRows = a.Workers+1, a.TotalRows+o.Rows
			a.Memory.Add(qe.Segment, o.PeakBytes)
			a.Spilled.Add(qe.Segment, o.SpilledBytes)
			all[o.ID] = a
		}
	}
	return all
}

func sliceMemory(p *plan.Plan, qes []message.QE) (lines []string) {
	for slice, s := range p.Slices {
		total, largest := int64(0), message.QE{Segment: s.Segments[0]}
		for _, qe := range qes {
			if qe.Slice != slice {
				continue
			}
			if total += qe.PeakBytes; qe.PeakBytes > largest.PeakBytes {
				largest = qe
			}
		}
		memory := fmt.Sprintf("%dK bytes", total/int64(len(s.Segments))>>10)
		if !s.OnCoordinator() {
			memory += fmt.Sprintf(" avg x %d workers, %dK bytes max (seg%d)", len(s.Segments), largest.PeakBytes>>10, largest.Segment)
		}
		lines = append(lines, fmt.Sprintf("  (slice%d)    Executor memory: %s.", slice, memory))
	}
	return lines
}
