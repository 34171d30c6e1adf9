// Package sysview defines the virtual tables of pg_catalog. Their rows are made
// when a statement is bound, and then run through the ordinary executor.
package sysview

import (
	"context"
	"slices"
	"strings"
	"time"

	"troupe/actors/message"
	"troupe/actors/node"
	"troupe/slices/explain"
	"troupe/slices/plan"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/types"
)

// Schema is where the virtual tables are.
const Schema = "pg_catalog"

// Server is what the tables describe.
type Server struct {
	Node *node.Node
	// Host and Port are where clients connect.
	Host string
	Port int
}

type row = []types.Value

type view struct {
	columns []catalog.Column
	rows    func(Server, context.Context) []row
}

var views = map[string]view{
	"gp_segment_configuration": {
		slices.Concat(columns(types.Int2, "dbid content"), columns(types.Text, "role preferred_role mode status"),
			columns(types.Int4, "port"), columns(types.Text, "hostname address datadir")),
		Server.segments,
	},
	"troupe_gangs": {
		slices.Concat(columns(types.Int8, "query_id"), columns(types.Int4, "pid"), columns(types.Text, "usename datname query"),
			columns(types.Float8, "seconds"), columns(types.Int4, "slice"), columns(types.Text, "slice_kind"), columns(types.Int4, "segment"),
			columns(types.Text, "state"), columns(types.Int8, "rows_in rows_out peak_bytes")),
		Server.gangs,
	},
}

func columns(t types.Type, names string) (all []catalog.Column) {
	for name := range strings.FieldsSeq(names) {
		all = append(all, catalog.Column{Name: name, Type: t})
	}
	return all
}

// Find returns a virtual table as seen from a database.
func (s Server) Find(ctx context.Context, database, name string) (bind.Relation, bool) {
	v, ok := views[name]
	if !ok {
		return bind.Relation{}, false
	}
	object := &catalog.Object{Key: catalog.Key{Database: database, Schema: Schema, Name: name}, Table: &catalog.Table{Name: name, Columns: v.columns}}
	return bind.Relation{Object: object, Rows: func() []row { return v.rows(s, ctx) }}, true
}

func number[N int | int32 | int64 | uint64](n N) types.Value { return types.IntValue(int64(n)) }

func (s Server) segments(ctx context.Context) (rows []row) {
	text, answers := types.TextValue, s.Node.Dispatcher.Inspect(ctx)
	for content := plan.Coordinator; content < len(s.Node.Coordinator.Segments); content++ {
		status := "d"
		if slices.ContainsFunc(answers, func(a message.Answer) bool { return a.Segment == content }) {
			status = "u"
		}
		rows = append(rows, row{
			number(content + 2), number(content), text("p"), text("p"), text("n"), text(status),
			number(s.Port), text(s.Host), text(s.Host), text(s.Node.SegmentDir(content)),
		})
	}
	return rows
}

func (s Server) gangs(ctx context.Context) (rows []row) {
	text := types.TextValue
	for _, q := range s.Node.Dispatcher.Queries(ctx) {
		seconds := types.FloatValue(time.Since(q.Started).Seconds())
		for _, qe := range q.QEs {
			rows = append(rows, row{
				number(q.ID), number(q.PID), text(q.User), text(q.Database), text(q.Text), seconds,
				number(qe.Slice), text(explain.SliceTitle(q.Plan, qe.Slice)), number(qe.Segment),
				text(string(qe.State)), number(qe.RowsRead), number(qe.Rows), number(qe.PeakBytes),
			})
		}
	}
	return rows
}
