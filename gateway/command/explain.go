package command

import (
	"context"
	"maps"
	"time"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/actors/message"
	"troupe/gateway/pgwire"
	"troupe/slices/explain"
	"troupe/slices/progress"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// planColumns returns those of an EXPLAIN. If its options are wrong, running it will say so.
func planColumns(stmt *pg.ExplainStmt) []pgwire.Column {
	if on, _ := explainOptions(stmt.Options); on["json"] {
		return []pgwire.Column{{Name: "QUERY PLAN", Type: types.JSON}}
	}
	return []pgwire.Column{{Name: "QUERY PLAN", Type: types.Text}}
}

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
			if chosen["json"] = o.Value == "json"; o.Value != "text" && o.Value != "json" {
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
		text := "Utility statements have no plan structure"
		if on["json"] {
			text = `["Utility Statement"]`
		}
		return texts("EXPLAIN", planColumns(stmt), []string{text}), err
	}
	p, err := s.plan(ctx, q)
	if err != nil {
		return nil, err
	}
	planning, shown := time.Since(started), explain.Options{Costs: on["costs"], Verbose: on["verbose"], Timing: on["timing"], Zone: s.Env.Zone()}
	var qes []progress.QE
	var summary explain.Summary
	if on["analyze"] {
		var done completed
		summary.Advice, err = s.Activity.AdviseOn(p, func() (err error) {
			done, err = s.complete(ctx, message.Dispatch{Plan: p}, false)
			return err
		})
		if err != nil {
			return nil, err
		}
		for _, answer := range done.answers {
			qes = append(qes, answer.QEs...)
		}
		if shown.Actual = explain.Actuals(qes); on["summary"] {
			summary.Execution = time.Since(started) - planning
		}
	}
	if on["summary"] {
		summary.Planning = planning
	}
	if on["json"] {
		return texts("EXPLAIN", planColumns(stmt), []string{explain.JSON(p, shown, summary)}), nil
	}
	lines := append(explain.Lines(p, shown), "Optimizer: Troupe")
	if on["summary"] {
		if lines = append(lines, "Planning Time: "+explain.Milliseconds(planning)+" ms"); on["analyze"] {
			lines = append(append(lines, explain.SliceMemory(p, qes)...), "Execution Time: "+explain.Milliseconds(summary.Execution)+" ms")
		}
	}
	for _, advice := range summary.Advice {
		lines = append(lines, "Advice: "+advice.Text)
	}
	rows := make([][]string, len(lines))
	for i := range lines {
		rows[i] = lines[i : i+1]
	}
	return texts("EXPLAIN", planColumns(stmt), rows...), nil
}
