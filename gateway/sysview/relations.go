package sysview

import (
	"context"
	"strconv"
	"strings"

	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/types"
)

// schemaID is the oid of pg_catalog, as in PostgreSQL.
const schemaID = 11

// relationKinds has pg_class's letter for each kind of object.
var relationKinds = map[string]string{"table": "r", "view": "v", "sequence": "S", "index": "i"}

func (r Reader) classes(context.Context) (rows []row) {
	text := types.TextValue
	for _, o := range r.Catalog.Inside(catalog.Key{Database: r.Database}) {
		kind, isRelation := relationKinds[o.Kind()]
		if !isRelation {
			continue
		}
		persistence := "p"
		if o.Key.Temporary() {
			persistence = "t"
		}
		schema := r.Catalog.Get(o.Key.Parent())
		rows = append(rows, row{number(o.ID), text(o.Key.Name), number(schema.ID), text(kind), text(persistence), types.BoolValue(o.Table != nil && len(o.Table.Indexes) > 0)})
	}
	return rows
}

func (r Reader) namespaces(context.Context) []row {
	rows := []row{{number(schemaID), types.TextValue(Schema)}}
	for _, o := range r.Catalog.Inside(catalog.Key{Database: r.Database}) {
		if o.Key.Name == "" {
			rows = append(rows, row{number(o.ID), types.TextValue(o.Key.Schema)})
		}
	}
	return rows
}

func (r Reader) policies(context.Context) (rows []row) {
	for _, o := range r.Catalog.Inside(catalog.Key{Database: r.Database}) {
		if o.Table == nil {
			continue
		}
		d, kind := o.Table.Distribution, "p"
		if d.Policy == catalog.Replicated {
			kind = "r"
		}
		var key []string
		for _, at := range d.Key {
			key = append(key, strconv.Itoa(at+1))
		}
		rows = append(rows, row{number(o.ID), types.TextValue(kind), number(d.Segments), types.TextValue(strings.Join(key, " "))})
	}
	return rows
}

// lagging lists the tables of all databases that an expansion has yet to reach. Temporary ones are left as they are.
func (r Reader) lagging(context.Context) (rows []row) {
	text := types.TextValue
	for _, o := range r.Catalog.Inside(catalog.Key{}) {
		if o.Table != nil && !o.Key.Temporary() && plan.Lags(o.Table, r.Node.Coordinator.Link.Segments()) {
			rows = append(rows, row{text(o.Key.Database), text(o.Key.Schema), text(o.Key.Name), number(o.Table.Distribution.Segments)})
		}
	}
	return rows
}
