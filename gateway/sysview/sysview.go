// Package sysview defines the virtual tables of pg_catalog. Their rows are made
// when a statement is bound, and then run through the ordinary executor.
package sysview

import (
	"context"
	"slices"
	"strings"
	"time"

	"troupe/actors/node"
	"troupe/slices/explain"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/types"
)

// Schema is where the virtual tables are.
const Schema = "pg_catalog"

// Server is what the tables describe.
type Server struct {
	Node *node.Leader
	// Port is where clients connect.
	Port int
}

// Reader is a transaction's view of a server.
type Reader struct {
	Server
	Catalog  *catalog.Catalog
	Database string
}

type row = []types.Value

type view struct {
	columns []catalog.Column
	rows    func(Reader, context.Context) []row
}

var views = map[string]view{
	"gp_segment_configuration": {
		slices.Concat(columns(types.Int2, "dbid content"), columns(types.Text, "role preferred_role mode status"),
			columns(types.Int4, "port"), columns(types.Text, "hostname address datadir")),
		Reader.segments,
	},
	"gp_configuration_history": {slices.Concat(columns(types.Timestamptz, "time"), columns(types.Int2, "dbid"), columns(types.Text, "desc")), Reader.history},
	"gp_distribution_policy": {
		slices.Concat(columns(types.ObjectID, "localoid"), columns(types.Text, "policytype"), columns(types.Int4, "numsegments"), columns(types.Text, "distkey")),
		Reader.policies,
	},
	"troupe_copies": {
		slices.Concat(columns(types.Int2, "dbid"), columns(types.Text, "state problem"), columns(types.Int8, "copied_bytes total_bytes")),
		Reader.copies,
	},
	"troupe_hosts":          {slices.Concat(columns(types.Int4, "host"), columns(types.Text, "address"), columns(types.Bool, "up voter")), Reader.hosts},
	"troupe_settings":       {columns(types.Text, "name setting"), Reader.settings},
	"troupe_lagging_tables": {slices.Concat(columns(types.Text, "datname nspname relname"), columns(types.Int4, "numsegments")), Reader.lagging},
	"pg_class": {
		slices.Concat(columns(types.ObjectID, "oid"), columns(types.Text, "relname"), columns(types.ObjectID, "relnamespace"),
			columns(types.Text, "relkind relpersistence"), columns(types.Bool, "relhasindex")),
		Reader.classes,
	},
	"pg_namespace": {slices.Concat(columns(types.ObjectID, "oid"), columns(types.Text, "nspname")), Reader.namespaces},
	"troupe_gangs": {
		slices.Concat(columns(types.Int8, "query_id"), columns(types.Int4, "pid"), columns(types.Text, "usename datname query"),
			columns(types.Float8, "seconds"), columns(types.Int4, "slice"), columns(types.Text, "slice_kind"), columns(types.Int4, "segment"),
			columns(types.Text, "state"), columns(types.Int8, "rows_in rows_out peak_bytes")),
		Reader.gangs,
	},
}

func columns(t types.Type, names string) (all []catalog.Column) {
	for name := range strings.FieldsSeq(names) {
		all = append(all, catalog.Column{Name: name, Type: t})
	}
	return all
}

// Find returns a virtual table.
func (r Reader) Find(ctx context.Context, name string) (bind.Relation, bool) {
	v, ok := views[name]
	if !ok {
		return bind.Relation{}, false
	}
	object := &catalog.Object{Key: catalog.Key{Database: r.Database, Schema: Schema, Name: name}, Table: &catalog.Table{Name: name, Columns: v.columns}}
	return bind.Relation{Object: object, Rows: func() []row { return v.rows(r, ctx) }}, true
}

func number[N int | int32 | int64 | uint64](n N) types.Value { return types.IntValue(int64(n)) }

func (r Reader) gangs(ctx context.Context) (rows []row) {
	text := types.TextValue
	for _, q := range r.Node.Dispatcher.Queries(ctx) {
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
