package sysview

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/types"
)

func init() {
	sources["pg_index"] = source{key: "indrelid", each: func(r *Reader, o *catalog.Object) []row {
		if o.Table == nil {
			return nil
		}
		return each(o.Table.Indexes, func(index catalog.Index) row {
			return lazy(func(column string) types.Value { return r.indexCell(o, index, column) })
		})
	}}
	ofObject("pg_get_indexdef(oid) text", isIndex, func(r *Reader, o *catalog.Object, _ values) types.Value { return text(r.indexDefinition(o, false)) })
	ofObject("pg_get_indexdef(oid, int4, bool) text", isIndex, func(r *Reader, o *catalog.Object, args values) types.Value {
		table, index := r.indexOf(o)
		switch n, parts := int(args[1].Word), partsOf(table.Table, index); {
		case n == 0:
			return text(r.indexDefinition(o, args.isTrue(2)))
		case n > 0 && n <= len(parts):
			return text(r.partText(table, parts[n-1], args.isTrue(2)))
		}
		return text("")
	})
}

func isIndex(o *catalog.Object) bool { return o.IndexOf != "" }

// indexOf returns an index's table, and its definition.
func (r *Reader) indexOf(o *catalog.Object) (*catalog.Object, catalog.Index) {
	table := r.get(o.Key.Sibling(o.IndexOf))
	return table, table.Table.Indexes[table.Table.FindIndex(o.Key.Name)]
}

// indexMethod shows bitmap only with the storage options, since PostgreSQL lacks both.
func (r *Reader) indexMethod(index catalog.Index) string {
	if index.Method == "" || index.Method == "bitmap" && !r.showsStorage() {
		return catalog.DefaultIndexMethod
	}
	return index.Method
}

// indexPart is a key or an included column. At is its position in the table, or -1 for an expression.
type indexPart struct {
	*catalog.IndexElement
	at int
	// function is the name of the one that an expression is a call of, if any.
	function string
}

func keyCount(index catalog.Index) int {
	if index.Written != nil {
		return index.Written.Keys
	}
	return len(index.Columns)
}

func partsOf(t *catalog.Table, index catalog.Index) (parts []indexPart) {
	if index.Written == nil {
		return each(slices.Concat(index.Columns, index.Included), func(at int) indexPart { return indexPart{IndexElement: &catalog.IndexElement{}, at: at} })
	}
	for i, element := range index.Written.Elements {
		part := indexPart{IndexElement: &index.Written.Elements[i], at: -1}
		if expr, _ := parse.StoredExpression(element.Text); expr.GetColumnRef() != nil {
			part.at = t.ColumnIndex(parse.ColumnNames(expr)[0])
		} else if name := bind.Strings(expr.GetFuncCall().GetFuncname()); len(name) > 0 {
			part.function = name[len(name)-1]
		}
		parts = append(parts, part)
	}
	return parts
}

func (r *Reader) indexColumns(table *catalog.Object, index catalog.Index) []catalog.Column {
	return each(partsOf(table.Table, index), func(part indexPart) catalog.Column {
		if part.at >= 0 {
			return catalog.Column{Name: table.Table.Columns[part.at].Name, Type: table.Table.Columns[part.at].Type}
		}
		column := catalog.Column{Name: either(part.function != "", part.function, "expr"), Type: types.Unknown}
		if expr, err := parse.StoredExpression(part.Text); err == nil {
			if bound, err := bind.OverRow(r.binding(), table, expr, "index expression"); err == nil {
				column.Type = bound.Type
			}
		}
		return column
	})
}

func (r *Reader) indexCell(table *catalog.Object, index catalog.Index, column string) types.Value {
	ofKeys := func(f func(catalog.Column) types.Value) types.Value {
		return types.VectorValue(each(r.indexColumns(table, index)[:keyCount(index)], f)...)
	}
	switch column {
	case "indexrelid":
		return number(r.get(table.Key.Sibling(index.Name)).ID)
	case "indrelid":
		return number(table.ID)
	case "indnatts":
		return number(len(partsOf(table.Table, index)))
	case "indnkeyatts":
		return number(keyCount(index))
	case "indisunique":
		return flag(index.Unique)
	case "indnullsnotdistinct":
		return flag(index.NullsEqual)
	case "indisprimary":
		return flag(index.Primary)
	case "indkey":
		return types.VectorValue(each(partsOf(table.Table, index), func(part indexPart) types.Value { return number(part.at + 1) })...)
	case "indcollation":
		return ofKeys(func(c catalog.Column) types.Value { return layoutCell(c.Type, "collation") })
	case "indclass":
		return ofKeys(func(c catalog.Column) types.Value { return operatorClassID(c.Type) })
	case "indoption":
		return types.VectorValue(each(partsOf(table.Table, index)[:keyCount(index)], func(part indexPart) types.Value {
			return number(either(part.Descending, 1, 0) | either(part.NullsFirst, 2, 0))
		})...)
	case "indexprs":
		computed := slices.DeleteFunc(partsOf(table.Table, index), func(part indexPart) bool { return part.at >= 0 })
		return textOrNull(strings.Join(each(computed, func(part indexPart) string { return r.expression(table, &part.Text, false) }), ", "))
	case "indpred":
		if index.Written != nil && index.Written.Predicate != "" {
			return nodeTree(table, &index.Written.Predicate)
		}
	}
	return unset
}

func (r *Reader) partText(table *catalog.Object, part indexPart, pretty bool) string {
	if part.at >= 0 {
		return parse.QuoteIdentifier(table.Table.Columns[part.at].Name)
	}
	shown := parse.Unwrapped(r.expression(table, &part.Text, true))
	if expr, _ := parse.StoredExpression(part.Text); part.function != "" && expr.GetFuncCall().Funcformat == pg.CoercionForm_COERCE_EXPLICIT_CALL {
		return shown
	}
	return either(pretty, "("+shown+")", "(("+shown+"))")
}

func (r *Reader) indexDefinition(o *catalog.Object, pretty bool) string {
	table, index := r.indexOf(o)
	parts := each(partsOf(table.Table, index), func(part indexPart) string {
		return r.partText(table, part, pretty) + clause(part.Descending, "DESC") + clause(part.Descending != part.NullsFirst, either(part.NullsFirst, "NULLS FIRST", "NULLS LAST"))
	})
	keys, included := parts[:keyCount(index)], parts[keyCount(index):]
	definition := "CREATE" + clause(index.Unique, "UNIQUE") + " INDEX " + parse.QuoteIdentifier(index.Name) + " ON " + either(isPartitioned(table), "ONLY ", "") + either(pretty, r.shortName(table), r.fullName(table)) +
		" USING " + r.indexMethod(index) + " (" + strings.Join(keys, ", ") + ")" + clause(len(included) > 0, "INCLUDE ("+strings.Join(included, ", ")+")") + clause(index.NullsEqual, "NULLS NOT DISTINCT")
	if index.Written != nil && index.Written.Predicate != "" {
		definition += " WHERE " + r.expression(table, &index.Written.Predicate, pretty)
	}
	return definition
}
