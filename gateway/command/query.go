package command

import (
	"context"
	"errors"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"troupe/actors/dispatch"
	"troupe/actors/message"
	"troupe/actors/node"
	"troupe/gateway/pgwire"
	"troupe/slices/exec"
	"troupe/slices/optimize"
	"troupe/slices/plan"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// bindQuery binds a query, a statement that changes rows, or a CREATE TABLE AS, whose table it creates.
// The query is nil if there is nothing more to do.
func (s *Scope) bindQuery(ctx context.Context, node *pg.Node) (*logical.Query, error) {
	selected, into := withoutInto(node)
	switch create := node.GetCreateTableAsStmt(); {
	case create != nil && create.Objtype != pg.ObjectType_OBJECT_TABLE:
		return nil, sqlerr.Unsupported("EXPLAIN of CREATE MATERIALIZED VIEW")
	case create != nil:
		return s.createTableAs(ctx, create.Into, create.Query, create.IfNotExists)
	case into != nil:
		return s.createTableAs(ctx, into, selected, false)
	case !bind.IsQuery(node):
		return nil, sqlerr.Unsupported("%s", statementName(node))
	}
	return s.bindPlain(ctx, node)
}

// bindPlain binds a statement for which bind.IsQuery holds, and takes its locks.
func (s *Scope) bindPlain(ctx context.Context, node *pg.Node) (*logical.Query, error) {
	q, err := bind.Query(s.binding(ctx), node)
	if err != nil || len(q.Writes) == 0 {
		return q, err
	}
	return q, firstError(s.checkWritable(commandName(node)), s.lockTargets(ctx, q))
}

func commandName(node *pg.Node) string {
	switch node.Node.(type) {
	case *pg.Node_InsertStmt:
		return "INSERT"
	case *pg.Node_UpdateStmt:
		return "UPDATE"
	case *pg.Node_DeleteStmt:
		return "DELETE"
	case *pg.Node_MergeStmt:
		return "MERGE"
	}
	return "SELECT"
}

// withoutInto splits a SELECT INTO.
func withoutInto(node *pg.Node) (*pg.Node, *pg.IntoClause) {
	into := node.GetSelectStmt().GetIntoClause()
	if into != nil {
		node = proto.CloneOf(node)
		node.GetSelectStmt().IntoClause = nil
	}
	return node, into
}

func (s *Scope) cluster() optimize.Cluster {
	link := s.Server.Node.Coordinator.Link
	return optimize.Cluster{Segments: link.Segments(), Up: link.Up, Off: s.Settings.RulesOff(), Stats: func(table *catalog.Table, changes *logical.Changes) *catalog.Stats {
		if changes == nil || changes.Span == logical.Kept || changes.Span == logical.Earlier {
			return s.Txn.Stats(table)
		}
		return s.reading.stats(table, changes)
	}}
}

func (s *Scope) plan(ctx context.Context, q *logical.Query) (*plan.Plan, error) {
	return optimize.Plan(ctx, q, s.cluster(), &s.Env)
}

var errOutgrown = sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent expansion of the cluster")

func (s *Scope) query(ctx context.Context) (pgwire.Result, error) {
	before, remoteWrites := s.Txn.Savepoint(), s.Local.Remote.Writes
	result, err := s.planAndStart(ctx)
	if errors.Is(err, errOutgrown) && s.Local.Remote.Writes == remoteWrites {
		if err := s.Txn.RollBackTo(before); err != nil {
			return nil, err
		}
		return s.planAndStart(ctx)
	}
	return result, err
}

func (s *Scope) planAndStart(ctx context.Context) (pgwire.Result, error) {
	if result, err := s.runCached(ctx); result != nil || err != nil {
		return result, err
	}
	q, err := s.bindQuery(ctx, s.Node)
	if err != nil || q == nil {
		return Done("CREATE TABLE AS"), err
	}
	return s.startQuery(ctx, q)
}

// startQuery starts a query. One that writes runs to its end at once.
func (s *Scope) startQuery(ctx context.Context, q *logical.Query) (pgwire.Result, error) {
	p, err := s.plan(ctx, q)
	if err != nil {
		return nil, err
	}
	d := message.Dispatch{Plan: p}
	if len(q.Writes) > 0 || s.calls.nests(p) {
		done, err := s.complete(ctx, d, q.Names != nil)
		if err != nil {
			return nil, err
		}
		if q.Names == nil {
			return counted(s.tag(), done.counted), nil
		}
		return &returned{tag: s.tag(), columns: columnsOf(q), rows: done.rows}, nil
	}
	if inline := p.Inline(); inline != nil && len(inline.Segments()) == 1 && p.Slices[0].Root.EstimatedRows <= maxInlineEstimate {
		if result, err := s.runInline(ctx, message.Dispatch{Plan: inline}, columnsOf(q)); result != nil || err != nil {
			return result, err
		}
	}
	if d, err = s.prepare(d); err != nil {
		return nil, err
	} else if err := s.reachRemote(ctx, p); err != nil {
		return nil, err
	}
	s.Activity.Hold()
	return startStream(columnsOf(q), s.noticeRejects, func(ctx context.Context, write batchWriter) error {
		defer s.Activity.End(nil)
		d.Client = exec.Client{Write: write}
		_, err := s.dispatch(ctx, d)
		return err
	}), nil
}

// tag returns the statement's command tag, but for the count.
func (s *Scope) tag() string {
	if s.Node.GetInsertStmt() != nil {
		return "INSERT 0"
	}
	return commandName(s.Node)
}

// Arguments computes the parameters of an EXECUTE.
func (s *Scope) Arguments(ctx context.Context, given []*pg.Node, params []types.Type) ([]types.Value, error) {
	s.offerCatalog()
	return bind.Arguments(s.binding(ctx), given, params)
}

// prepare gives a dispatch its snapshot, now that the statement holds its locks.
func (s *Scope) prepare(d message.Dispatch) (_ message.Dispatch, err error) {
	scans := false
	for _, slice := range d.Plan.Slices {
		slice.Root.Walk(func(n *plan.Node) {
			// Troupe's own statements see the latest rows, and lock those that they rely on.
			if scans = scans || n.Op == plan.Scan; n.Op == plan.Scan && !s.latest {
				for _, table := range n.Tables() {
					s.Txn.Read(table)
				}
				err = firstError(err, checkPopulated(n))
			}
		})
	}
	if err != nil {
		return d, err
	}
	d.Env, d.Limits, d.Incarnations = s.Env, s.Settings.Limits(), s.Txn.Incarnations()
	if d.Snapshot, err = s.Txn.Snapshot(d.Plan.WritesOn(), s.latest); err == nil && scans && s.Txn.Outgrown(d.Plan.PlannedFor) {
		err = errOutgrown
	}
	if err == nil {
		d.Snapshot, err = s.shareSight(d.Plan, d.Snapshot)
	}
	return d, firstError(err, s.reachForeign(d.Plan))
}

func (s *Scope) dispatch(ctx context.Context, d message.Dispatch) (answers []message.Answer, err error) {
	defer closeRemote(d.Plan)
	if group := s.Server.Node.Coordinator.Catalog().Group(s.Activity.Group()); group != nil {
		// Costs are shown, and so given, in microseconds.
		if d.Limits.Share = node.ShareOf(group); d.Plan.Slices[0].Root.Cost/1000 < float64(group.Group.MinCost) && s.standsAlone(d) {
			s.Activity.Bypass()
		}
	}
	err = s.Activity.Fly(ctx, d.Plan, s.Role, func(ctx context.Context, flight *dispatch.Flight) (err error) {
		answers, err = s.Server.Node.Dispatcher.Run(ctx, flight, d)
		return err
	})
	return answers, withSchema(s.settleForeign(d.Plan, answers, err), d.Plan)
}

// standsAlone reports whether a dispatch is the main work of its transaction.
func (s *Scope) standsAlone(d message.Dispatch) bool {
	return !s.InBlock && !s.InPipeline && !d.Nests && !s.isOwnStatement() && s.variables == nil
}

// withSchema completes the subject of an error from a segment, which knows a table only by its name.
func withSchema(err error, p *plan.Plan) error {
	e := sqlerr.From(err)
	if e == nil || e.Subject.Table == "" || e.Subject.Schema != "" {
		return err
	}
	subject, ambiguous := e.Subject, false
	for _, slice := range p.Slices {
		slice.Root.Walk(func(n *plan.Node) {
			for _, name := range n.Written() {
				if name.Name == subject.Table {
					ambiguous, subject.Schema = ambiguous || subject.Schema != "" && subject.Schema != name.Schema, name.Schema
				}
			}
		})
	}
	if ambiguous {
		return err
	}
	return e.About(subject)
}
