package sysview

import (
	"context"

	"troupe/sql/catalog"
	"troupe/sql/types"
)

// This file has the tables that describe schemas, relations and their columns.

func init() {
	sources["pg_namespace"] = source{rows: (*Reader).namespaces}
	sources["pg_class"] = source{each: (*Reader).classes, key: "oid", name: "relname"}
	sources["pg_attribute"] = source{each: (*Reader).attributes, key: "attrelid", perObject: 5}
	sources["pg_attrdef"] = source{each: (*Reader).defaults, key: "adrelid"}
	sources["pg_sequence"] = source{key: "seqrelid", each: func(_ *Reader, o *catalog.Object) []row {
		q := o.Sequence
		if q == nil {
			return nil
		}
		return []row{values{number(o.ID), number(q.Type.OID), number(q.Start), number(q.Increment), number(q.Max), number(q.Min), number(1), flag(q.Cycle)}}
	}}
	sources["pg_rewrite"] = source{key: "ev_class", each: func(_ *Reader, o *catalog.Object) []row {
		if o.Definition() == nil {
			return nil
		}
		return []row{fields{"oid": number(o.ID), "ev_class": number(o.ID), "ev_qual": text("<>"), "ev_action": text(o.Definition().Query)}}
	}}
}

func isSchema(o *catalog.Object) bool { return o.Key.Schema != "" && o.Key.Name == "" }

func (r *Reader) namespaces(context.Context) []row {
	return each(append([]*catalog.Object{r.schema(Schema), r.schema(InformationSchema)}, r.contents().Schemas...), func(o *catalog.Object) row {
		return values{number(o.ID), text(o.Key.Schema), number(o.Owner()), r.aclOf(o)}
	})
}

func isComposite(o *catalog.Object) bool {
	return o.Type != nil && o.Type.Of.IsRecord() && o.Type.Of.Domain() == 0
}

// relationKind returns pg_class's letter for an object, or "" if it is not there.
func relationKind(o *catalog.Object) string {
	switch {
	case o.IsMaterialized():
		return "m"
	case o.IsForeign():
		return "f"
	case o.Table != nil:
		return "r"
	case o.View != nil:
		return "v"
	case o.IndexOf != "":
		return "i"
	case o.Sequence != nil:
		return "S"
	case isComposite(o):
		return "c"
	}
	return ""
}

func isRelation(o *catalog.Object) bool { return relationKind(o) != "" }

// columnsOf returns those of anything that is in pg_class.
func (r *Reader) columnsOf(o *catalog.Object) []catalog.Column {
	switch relationKind(o) {
	case "r", "m", "f":
		return o.Table.Columns
	case "v":
		return viewOf(o).Columns
	case "S":
		return each(o.Columns(), func(c catalog.Column) catalog.Column {
			return catalog.Column{Name: c.Name, Type: c.Type, NotNull: true}
		})
	case "c":
		return each(o.Type.Of.Fields(), func(f types.Field) catalog.Column { return catalog.Column{Name: f.Name, Type: f.Type} })
	case "i":
		return r.indexColumns(r.indexOf(o))
	}
	return nil
}

func (r *Reader) classes(o *catalog.Object) []row {
	kind := relationKind(o)
	if kind == "" {
		return nil
	}
	return []row{lazy(func(column string) types.Value {
		switch column {
		case "oid":
			return number(o.ID)
		case "relname":
			return text(o.Key.Name)
		case "relnamespace":
			return number(r.schemaOf(o).ID)
		case "reltype":
			return number(either(o.IsType() && !isSystem(o), o.TypeOID(), 0))
		case "relowner":
			if kind == "i" {
				return number(r.get(o.Key.Sibling(o.IndexOf)).Owner())
			}
			return number(o.Owner())
		case "relam":
			if kind == "i" {
				_, index := r.indexOf(o)
				return number(indexMethodIDs[r.indexMethod(index)])
			}
			return number(methodIDs[r.accessMethod(o)])
		case "relpersistence":
			return text(either(o.Key.Temporary(), "t", "p"))
		case "relkind":
			if r.hasParts(o) {
				return text(either(kind == "i", "I", "p"))
			}
			return text(kind)
		case "relispartition", "relhassubclass", "relpartbound":
			return r.partitionCell(o, column)
		case "relnatts":
			return number(len(r.columnsOf(o)))
		case "relhasrules":
			return flag(o.Definition() != nil)
		case "relacl":
			return either(kind == "c", types.Null, r.aclOf(o))
		}
		if kind != "r" && kind != "m" || isSystem(o) {
			return unset
		}
		return r.tableCell(o, column)
	})}
}

func (r *Reader) tableCell(o *catalog.Object, column string) types.Value {
	const pageBytes = 8192
	switch t := o.Table; column {
	case "relfilenode":
		return number(either(t.Partitioning == nil, t.Generation, 0))
	case "relpages":
		return number(min((r.bytesOf(o)+pageBytes-1)/pageBytes, 1<<31-1))
	case "reltuples":
		if stats := r.Node.Coordinator.Stats(t); stats != nil {
			return real4(stats.Rows)
		}
	case "relhasindex":
		return flag(len(t.Indexes) > 0)
	case "relchecks":
		return number(len(t.Checks))
	case "relhastriggers": // PostgreSQL's foreign keys are triggers, and its tools look for none without this.
		return flag(len(t.ForeignKeys)+len(t.Referrers) > 0)
	case "relispopulated":
		return flag(t.Materialized == nil || t.Materialized.Populated)
	case "relreplident":
		return text("d")
	case "reloptions":
		return textArray(r.tableOptions(t))
	}
	return unset
}

func (r *Reader) attributes(o *catalog.Object) []row {
	columns := r.columnsOf(o)
	rows := make([]row, len(columns))
	for at := range columns {
		rows[at] = lazy(func(column string) types.Value { return r.attributeCell(o, &columns[at], at, column) })
	}
	return rows
}

func hasDefault(c *catalog.Column) bool {
	return c.Default != "" && (c.Generated == 0 || c.Generated == catalog.Stored)
}

func (r *Reader) attributeCell(o *catalog.Object, c *catalog.Column, at int, column string) types.Value {
	switch column {
	case "attrelid":
		return number(o.ID)
	case "attname":
		return text(c.Name)
	case "atttypid":
		return number(c.Type.OwnOID())
	case "attnum":
		return number(at + 1)
	case "atttypmod":
		return number(modifierOf(c.Type))
	case "attndims":
		return number(either(isPlainArray(c.Type), 1, 0))
	case "attlen", "attbyval", "attalign", "attstorage", "attcollation":
		return layoutCell(c.Type, column[len("att"):])
	case "attislocal":
		return flag(!isPartition(o))
	case "attinhcount":
		return number(either(isPartition(o), 1, 0))
	case "attnotnull":
		return flag(c.NotNull)
	case "atthasdef":
		return flag(hasDefault(c))
	case "attidentity":
		return text([]string{catalog.IdentityByDefault: "d", catalog.IdentityAlways: "a", catalog.Stored: ""}[c.Generated])
	case "attgenerated":
		return text(either(c.Generated == catalog.Stored, "s", ""))
	case "attacl":
		return either(len(c.Grants) > 0, r.acl(c.Grants), types.Null)
	case "attfdwoptions":
		return either(c.RemoteName == "", types.Null, textArray([]string{"column_name=" + c.RemoteName}))
	case "attoptions":
		return textArray(r.columnOptions(c))
	}
	return unset
}

func (r *Reader) defaults(o *catalog.Object) (rows []row) {
	for at := 0; o.Table != nil && at < len(o.Table.Columns); at++ {
		if c := &o.Table.Columns[at]; hasDefault(c) {
			rows = append(rows, values{partID(o, at), number(o.ID), number(at + 1), nodeTree(o, &c.Default)})
		}
	}
	return rows
}
