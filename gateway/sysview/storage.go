package sysview

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/types"
)

// This file shows how and where tables are stored. That is told in the options that CREATE TABLE takes, so stock pg_dump keeps it.

// indexMethodIDs has the oids of the indexes' access methods.
var indexMethodIDs = map[string]int{"btree": 403, "hash": 405, "brin": 3580, "bitmap": 7013}

// methodIDs has the oids of the tables' access methods.
var methodIDs = map[string]int{"heap": 2, "ao_row": 3434, "ao_column": 3435, "pax": 7047}

func init() {
	var methods []row
	for _, name := range slices.Sorted(maps.Keys(indexMethodIDs)) {
		methods = append(methods, fields{"oid": number(indexMethodIDs[name]), "amname": text(name), "amtype": text("i")})
	}
	for _, name := range slices.Sorted(maps.Keys(methodIDs)) {
		methods = append(methods, fields{"oid": number(methodIDs[name]), "amname": text(name)})
	}
	sources["pg_am"] = listed(methods...)
	sources["pg_tablespace"] = listed(fields{"oid": number(1663), "spcname": text("pg_default")}, fields{"oid": number(1664), "spcname": text("pg_global")})
	sources["gp_distribution_policy"] = source{each: (*Reader).policies, key: "localoid"}
	sources["troupe_lagging_tables"] = source{rows: (*Reader).lagging}
	ofObject("pg_get_table_distributedby(oid) text", isStored, func(_ *Reader, o *catalog.Object, _ values) types.Value {
		if policy := o.Table.Distribution.Policy; policy != catalog.Hashed {
			return text("DISTRIBUTED " + strings.ToUpper(policyNames[policy]))
		}
		return text("DISTRIBUTED BY (" + columnList(o.Table, o.Table.Distribution.Key) + ")")
	})
}

var policyNames = map[catalog.Policy]string{catalog.Random: "randomly", catalog.Replicated: "replicated"}

func isStored(o *catalog.Object) bool { return o.Table != nil && !o.IsForeign() && !isSystem(o) }

func columnList(t *catalog.Table, positions []int) string {
	return strings.Join(each(t.Names(positions), parse.QuoteIdentifier), ", ")
}

func (r *Reader) showsStorage() bool { return r.Settings.Enabled("troupe.show_storage") }

// accessMethod returns that of a table. One that asked for none shows the first that takes its options.
func (r *Reader) accessMethod(o *catalog.Object) string {
	switch t := o.Table; {
	case t == nil || t.Foreign != nil:
		return ""
	case !r.showsStorage():
		return "heap"
	case t.Compression.Method != "" || slices.ContainsFunc(t.Columns, func(c catalog.Column) bool { return c.Compression != nil }):
		return cmp.Or(t.AccessMethod, "ao_column")
	default:
		return cmp.Or(t.AccessMethod, "heap")
	}
}

func compressionOptions(c catalog.Compression) []string {
	if c.Method == "" {
		return []string{"compresstype=none"}
	}
	return []string{"compresstype=" + c.Method, "compresslevel=" + strconv.Itoa(c.Level)}
}

func (r *Reader) tableOptions(t *catalog.Table) (options []string) {
	if !r.showsStorage() {
		return nil
	} else if t.Compression.Method != "" {
		options = compressionOptions(t.Compression)
	}
	if options = append(options, upkeepOptions(t.Materialized)...); t.Distribution.Policy != catalog.Hashed {
		return append(options, "distributed="+policyNames[t.Distribution.Policy])
	}
	return append(options, "distributed_by="+columnList(t, t.Distribution.Key))
}

func (r *Reader) columnOptions(c *catalog.Column) []string {
	if c.Compression == nil || !r.showsStorage() {
		return nil
	}
	return compressionOptions(*c.Compression)
}

func (r *Reader) policies(o *catalog.Object) []row {
	if !isStored(o) {
		return nil
	}
	d := o.Table.Distribution
	classes := each(d.Key, func(at int) types.Value { return operatorClassID(o.Table.Columns[at].Type) })
	return []row{values{
		number(o.ID), text(either(d.Policy == catalog.Replicated, "r", "p")), number(d.Segments), types.VectorValue(attnums(d.Key)...), types.VectorValue(classes...),
	}}
}

// lagging lists the tables of all databases that an expansion has yet to reach. Temporary ones are left as they are.
func (r *Reader) lagging(context.Context) (rows []row) {
	for _, o := range r.Catalog.Inside(catalog.Key{}) {
		if o.Table != nil && o.Table.Partition == nil && !o.Key.Temporary() && plan.Lags(o.Table, r.Node.Coordinator.Link.Segments()) {
			rows = append(rows, values{text(o.Key.Database), text(o.Key.Schema), text(o.Key.Name), number(o.Table.Distribution.Segments)})
		}
	}
	return rows
}
