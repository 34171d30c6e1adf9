package command

import (
	"context"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"troupe/actors/message"
	"troupe/gateway/pgwire"
	"troupe/slices/exec"
	"troupe/slices/optimize"
	"troupe/slices/plan"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
)

// maxShownBytes is how much of a statement's text the live view keeps.
const maxShownBytes = 8 << 10

// bindQuery binds a SELECT, an INSERT, or a CREATE TABLE AS, whose table it creates.
// The query is nil if there is nothing more to do.
func (s *Scope) bindQuery(ctx context.Context, node *pg.Node) (*logical.Query, error) {
	selected, into := withoutInto(node)
	switch create, insert := node.GetCreateTableAsStmt(), node.GetInsertStmt(); {
	case create != nil && create.Objtype != pg.ObjectType_OBJECT_TABLE:
		return nil, sqlerr.Unsupported("a materialized view")
	case create != nil:
		return s.createTableAs(ctx, create.Into, create.Query, create.IfNotExists)
	case into != nil:
		return s.createTableAs(ctx, into, selected, false)
	case insert == nil && node.GetSelectStmt() == nil:
		return nil, sqlerr.Unsupported("%s", statementName(node))
	}
	q, err := bind.Query(s.binding(ctx), node)
	if err != nil || q.Target == nil {
		return q, err
	}
	if err := s.checkWritable("INSERT"); err != nil {
		return nil, err
	}
	_, err = s.writable(ctx, bind.WrittenName(node.GetInsertStmt().Relation))
	return q, err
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
	return optimize.Cluster{Segments: len(s.Server.Node.Coordinator.Segments), Stats: s.Txn.Stats}
}

func (s *Scope) plan(q *logical.Query) (*plan.Plan, error) {
	return optimize.Plan(q, s.cluster(), &s.Env)
}

func (s *Scope) query(ctx context.Context) (pgwire.Result, error) {
	q, err := s.bindQuery(ctx, s.Node)
	if err != nil || q == nil {
		return Done("CREATE TABLE AS"), err
	}
	if q.Target == nil {
		return s.startQuery(q)
	}
	p, err := s.plan(q)
	if err != nil {
		return nil, err
	}
	_, rows, err := s.execute(ctx, message.Dispatch{Plan: p})
	if s.Node.GetInsertStmt() != nil {
		return counted("INSERT 0", rows), err
	}
	return counted("SELECT", rows), err
}

// startQuery starts a query that gives rows.
func (s *Scope) startQuery(q *logical.Query) (pgwire.Result, error) {
	p, err := s.plan(q)
	if err != nil {
		return nil, err
	}
	dispatch, err := s.prepare(message.Dispatch{Plan: p})
	if err != nil {
		return nil, err
	}
	return startStream(columnsOf(q), func(ctx context.Context, write batchWriter) error {
		dispatch.Client = exec.Client{Write: write}
		_, err := s.dispatch(ctx, dispatch)
		return err
	}), nil
}

// prepare gives a dispatch its snapshot, now that the statement holds its locks.
func (s *Scope) prepare(d message.Dispatch) (_ message.Dispatch, err error) {
	var writesOn []int
	if d.Plan.Writes() {
		writesOn = d.Plan.Slices[0].Segments
	}
	d.Env, d.Incarnations = s.Env, s.Txn.Incarnations()
	d.Snapshot, err = s.Txn.Snapshot(writesOn)
	return d, err
}

func (s *Scope) dispatch(ctx context.Context, d message.Dispatch) ([]message.Answer, error) {
	text := s.Text
	if len(text) > maxShownBytes {
		text = strings.ToValidUTF8(text[:maxShownBytes], "") + "..."
	}
	return s.Server.Node.Dispatcher.Run(ctx, text, d)
}

// execute runs a plan to its end, and returns how many rows it has stored.
func (s *Scope) execute(ctx context.Context, d message.Dispatch) (answers []message.Answer, stored int64, err error) {
	if d, err = s.prepare(d); err != nil {
		return nil, 0, err
	}
	if answers, err = s.dispatch(ctx, d); err != nil || !d.Plan.Writes() {
		return answers, 0, err
	}
	table := d.Plan.Slices[0].Root.Table
	var added []*catalog.Stats
	for _, answer := range answers {
		if answer.Summary.Stats == nil {
			continue
		}
		if s.Txn.Wrote(answer); len(added) == 0 || table.Distribution.Policy != catalog.Replicated {
			added, stored = append(added, answer.Summary.Stats), stored+int64(answer.Summary.Stats.Rows)
		}
	}
	s.Txn.AddStats(table, added)
	return answers, stored, nil
}
