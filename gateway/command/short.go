package command

import (
	"context"
	"slices"

	"troupe/actors/message"
	"troupe/dtx/lock"
	"troupe/gateway/pgwire"
	"troupe/slices/optimize"
	"troupe/slices/plan"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// maxInlineEstimate is the most rows that a query may be expected to give, and still be run as a short one.
const maxInlineEstimate = 1000

// PlanCache keeps the plan of a statement that is run again and again, if it is a short one.
// Other statements are planned each time, for the values that they have.
type PlanCache struct {
	runs int
	// The rest is valid for one catalog, role and number of segments, and the same settings and types of parameters.
	catalog  *catalog.Catalog
	segments int
	role     catalog.RoleID
	settings [2]string
	params   []types.Type

	// template is nil if the statement is not short.
	template *message.Template
	locks    []takenLock
	columns  []pgwire.Column
}

type takenLock struct {
	key  catalog.Key
	mode lock.Mode
}

func (s *Scope) bindingSettings() [2]string {
	return [2]string{s.Settings.Get("search_path"), s.Settings.Get("timezone")}
}

func (c *PlanCache) validIn(s *Scope) bool {
	return c.catalog == s.Txn.Catalog() && c.role == s.Role && c.segments == s.Server.Node.Coordinator.Link.Segments() && c.settings == s.bindingSettings() && slices.Equal(c.params, s.Params)
}

// renew plans the statement with no values. If that fails, planning it with them will say why.
func (c *PlanCache) renew(ctx context.Context, s *Scope) {
	*c = PlanCache{runs: c.runs, catalog: s.Txn.Catalog(), role: s.Role, segments: s.Server.Node.Coordinator.Link.Segments(), settings: s.bindingSettings(), params: s.Params}
	generic := *s
	generic.taken = &c.locks
	binding := generic.binding(ctx)
	binding.Params, binding.Describing = slices.Clone(s.Params), true
	q, err := bind.Query(binding, s.Node)
	if err != nil || binding.Incomplete || generic.lockTargets(ctx, q) != nil {
		return
	}
	if q.Names != nil {
		c.columns = columnsOf(q)
	}
	if p, err := optimize.Template(ctx, q, s.cluster()); err == nil && p != nil {
		c.template, c.segments = message.NewTemplate(p), p.PlannedFor
	}
}

// runCached runs the statement from its cached plan. The result is nil if it cannot.
func (s *Scope) runCached(ctx context.Context) (pgwire.Result, error) {
	c := s.Cache
	if c == nil || !bind.IsQuery(s.Node) || s.Node.GetSelectStmt().GetIntoClause() != nil || !s.Txn.SeesLatestCatalog() {
		return nil, nil
	}
	if c.runs++; c.runs > 1 && !c.validIn(s) {
		c.renew(ctx, s)
	}
	if c.template == nil {
		return nil, nil
	}
	for _, l := range c.locks {
		if err := s.lock(ctx, l.key, l.mode); err != nil {
			return nil, err
		}
	}
	s.noteSchema()
	p := optimize.Route(c.template.Plan, s.Values, &s.Env, c.segments)
	if p == nil || !s.Server.Node.Coordinator.Link.Up(p.Slices[0].Segments[0]) || c.catalog != s.Txn.Catalog() || !s.Txn.SeesLatestCatalog() {
		return nil, nil
	}
	d := message.Dispatch{Plan: p, Template: c.template, Params: s.Values}
	if c.columns != nil {
		result, err := s.runInline(ctx, d, c.columns)
		if result == nil && err == nil {
			c.template = nil // Its results are too large.
		}
		return result, err
	}
	if err := s.checkWritable(commandName(s.Node)); err != nil {
		return nil, err
	}
	done, err := s.complete(ctx, d, false)
	return counted(s.tag(), done.counted), err
}

// runInline runs a query of one slice on one segment, whose rows ride on the segment's answer.
// The result is nil if they are too many for that.
func (s *Scope) runInline(ctx context.Context, d message.Dispatch, columns []pgwire.Column) (pgwire.Result, error) {
	if !repeatable(d.Plan) {
		return nil, nil
	}
	d.Inline = true
	d, err := s.prepare(d)
	if err != nil {
		return nil, err
	}
	answers, err := s.dispatch(ctx, d)
	if err != nil || answers[0].Overflowed {
		return nil, err
	}
	rows := &heldRows{}
	for _, encoded := range answers[0].Rows {
		rows.batches = append(rows.batches, new(vector.Batch))
		if err := rows.batches[len(rows.batches)-1].Decode(encoded); err != nil {
			return nil, err
		}
	}
	return &returned{tag: "SELECT", columns: columns, rows: rows}, nil
}

// repeatable reports whether nobody could tell if a plan were started twice.
func repeatable(p *plan.Plan) bool {
	pure := len(p.Foreign()) == 0
	p.Slices[0].Root.Walk(func(n *plan.Node) { pure = pure && !slices.ContainsFunc(n.Exprs(), (*logical.Expr).Volatile) })
	return pure
}
