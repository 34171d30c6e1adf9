package sysview

import (
	"fmt"
	"slices"
	"strings"

	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/parse"
	"troupe/sql/partition"
	"troupe/sql/types"
)

// This file shows partitioned tables and their partitions.

func init() {
	sources["pg_inherits"] = source{key: "inhrelid", each: func(r *Reader, o *catalog.Object) []row {
		if parent := r.parentOf(o); parent != nil {
			return []row{values{number(o.ID), number(parent.ID), number(1), flag(false)}}
		}
		return nil
	}}
	sources["pg_partitioned_table"] = source{key: "partrelid", each: (*Reader).partitionedTables}
	sources["troupe_partitions"] = source{key: "rootid", each: (*Reader).treeRows}
	ofObject("pg_get_partkeydef(oid) text", isPartitioned, func(r *Reader, o *catalog.Object, _ values) types.Value {
		return text(strings.ToUpper(o.Table.Partitioning.Strategy.String()) + " (" + strings.Join(r.keyTexts(o), ", ") + ")")
	})
	ofObject("pg_get_partition_constraintdef(oid) text", isPartition, func(r *Reader, o *catalog.Object, _ values) types.Value {
		return textOrNull(r.partitionConstraint(o))
	})
	ofObject("pg_partition_root(regclass) regclass", isRelation, func(r *Reader, o *catalog.Object, _ values) types.Value {
		if line := r.lineage(o); line != nil {
			return r.regclass(line[len(line)-1])
		}
		return types.Null
	})
	ancestors, _ := readSignature("pg_partition_ancestors(regclass) ")
	ancestors.Result, ancestors.Column, ancestors.Rows = types.Regclass, "relid", func(s *function.Series) error {
		r, err := readerOf(s.Env, ancestors.Name)
		if err != nil {
			return err
		}
		for _, o := range r.lineage(r.referenced(s.Args[0])) {
			if err := s.Add(r.regclass(o)); err != nil {
				return err
			}
		}
		return nil
	}
	function.Declare(ancestors)
	declareRows("pg_partition_tree(regclass) relid:regclass parentrelid:regclass isleaf:bool level:int4", (*Reader).partitionTree)
}

func isPartitioned(o *catalog.Object) bool { return o.Table.PartitionKeys() != nil }

func isPartition(o *catalog.Object) bool { return o.Table != nil && o.Table.Partition != nil }

// hasParts reports whether an object is a partitioned table, or an index of one.
func (r *Reader) hasParts(o *catalog.Object) bool {
	if isIndex(o) {
		o, _ = r.indexOf(o)
	}
	return isPartitioned(o)
}

// parentOf returns that of a partition, or of a partition's index, or nil.
func (r *Reader) parentOf(o *catalog.Object) *catalog.Object {
	if isPartition(o) {
		return r.Catalog.Partitioned(o.Table.Partition.Parent)
	} else if isIndex(o) {
		if _, index := r.indexOf(o); index.Inherits != 0 {
			return r.Catalog.ByID(index.Inherits)
		}
	}
	return nil
}

// partsBelow returns the objects whose parentOf is a table or an index.
func (r *Reader) partsBelow(o *catalog.Object) (parts []*catalog.Object) {
	if !isIndex(o) {
		return r.Catalog.Partitions(o)
	}
	table, _ := r.indexOf(o)
	for _, part := range r.Catalog.Partitions(table) {
		for _, index := range part.Table.Indexes {
			if index.Inherits == o.ID {
				parts = append(parts, r.get(part.Key.Sibling(index.Name)))
			}
		}
	}
	return parts
}

// lineage returns an object and those above it, or nil if there is none or it is in no tree.
func (r *Reader) lineage(o *catalog.Object) (line []*catalog.Object) {
	if o == nil || !r.hasParts(o) && r.parentOf(o) == nil {
		return nil
	}
	for ; o != nil; o = r.parentOf(o) {
		line = append(line, o)
	}
	return line
}

func (r *Reader) referenced(regclass types.Value) *catalog.Object {
	id, _ := types.SplitReference([]byte(regclass.Bytes))
	return r.object(int64(id))
}

func (r *Reader) regclass(o *catalog.Object) types.Value {
	if o == nil {
		return types.Null
	}
	return types.ReferenceValue(uint32(o.ID), r.shortName(o))
}

func (r *Reader) partitionTree(s *function.Series) error {
	top := r.referenced(s.Args[0])
	above := len(r.lineage(top))
	for members, i := []*catalog.Object{top}, 0; above > 0 && i < len(members); i++ {
		o := members[i]
		if err := s.AddRecord(r.regclass(o), r.regclass(r.parentOf(o)), flag(!r.hasParts(o)), number(len(r.lineage(o))-above)); err != nil {
			return err
		}
		members = append(members, r.partsBelow(o)...)
	}
	return nil
}

// partitionCell gives the columns of pg_class that tell a relation's place in a tree.
func (r *Reader) partitionCell(o *catalog.Object, column string) types.Value {
	switch {
	case column == "relispartition":
		return flag(r.parentOf(o) != nil)
	case column == "relhassubclass":
		return flag(r.hasParts(o) && len(r.partsBelow(o)) > 0)
	case isPartition(o):
		return text(r.boundText(r.parentOf(o).Table.Partitioning, &o.Table.Partition.Bound))
	}
	return types.Null
}

// inherits reports whether a table has a constraint because its parent does, and gives the oid of a key's original.
func (r *Reader) inherits(c constraint) (inherited bool, from uint64) {
	if c.key != nil {
		return c.key.Inherits != 0, c.key.Inherits
	}
	return c.check != nil && isPartition(c.of) && r.parentOf(c.of).Table.FindCheck(c.name) >= 0, 0
}

func (r *Reader) partitionedTables(o *catalog.Object) []row {
	if !isPartitioned(o) {
		return nil
	}
	p, tree, defaultID := o.Table.Partitioning, r.Catalog.Tree(o), uint64(0)
	if at := tree.Level.Default(); at != partition.None {
		defaultID = tree.Parts[at].ID
	}
	var computed []string
	for i, at := range bind.KeyPositions(o.Table) {
		if at < 0 {
			computed = append(computed, r.expression(o, &p.Keys[i].Text, false))
		}
	}
	return []row{values{
		number(o.ID), text(p.Strategy.String()[:1]), number(len(p.Keys)), number(defaultID), types.VectorValue(attnums(bind.KeyPositions(o.Table))...),
		types.VectorValue(each(p.Keys, func(key catalog.PartitionKey) types.Value { return operatorClassID(key.Type) })...),
		types.VectorValue(each(p.Keys, func(key catalog.PartitionKey) types.Value { return layoutCell(key.Type, "collation") })...),
		textOrNull(strings.Join(computed, ", ")),
	}}
}

// keyTexts shows the parts of a table's key as PARTITION BY takes them.
func (r *Reader) keyTexts(o *catalog.Object) (texts []string) {
	for i, at := range bind.KeyPositions(o.Table) {
		stored := &o.Table.Partitioning.Keys[i].Text
		expr, _ := parse.StoredExpression(*stored)
		if at >= 0 {
			texts = append(texts, parse.QuoteIdentifier(o.Table.Columns[at].Name))
		} else if shown := r.expression(o, stored, false); expr.GetFuncCall() != nil && strings.HasSuffix(shown, ")") && !strings.HasPrefix(shown, "(") {
			texts = append(texts, shown)
		} else {
			texts = append(texts, "("+shown+")")
		}
	}
	return texts
}

// literal shows a value of a key as PostgreSQL does: in quotes, unless it would be read as its type without them.
func (r *Reader) literal(t types.Type, v types.Value, typed bool) string {
	if v.Null {
		return "NULL"
	} else if t == types.Bool {
		return fmt.Sprint(v.Word != 0)
	}
	shown := string(types.AppendText(nil, t, v, r.Settings.Zone()))
	if t == types.Int4 && v.Word >= 0 || t.OID == types.NumericOID && shown[0] >= '0' && shown[0] <= '9' && strings.Contains(shown, ".") {
		return shown
	} else if typed {
		return parse.QuoteLiteral(shown) + "::" + r.typeName(t, true)
	}
	return parse.QuoteLiteral(shown)
}

func (r *Reader) cutText(p *catalog.Partitioning, cut partition.Cut, typed bool) string {
	parts := slices.Repeat([]string{either(cut.After, "MAXVALUE", "MINVALUE")}, len(p.Keys))
	for i, v := range cut.Values {
		parts[i] = r.literal(p.Keys[i].Type, v, typed)
	}
	return strings.Join(parts, ", ")
}

func (r *Reader) listText(p *catalog.Partitioning, list []types.Value, typed bool) string {
	return strings.Join(each(list, func(v types.Value) string { return r.literal(p.Keys[0].Type, v, typed) }), ", ")
}

func (r *Reader) boundText(p *catalog.Partitioning, b *partition.Bound) string {
	switch {
	case b.Default:
		return "DEFAULT"
	case p.Strategy == partition.Hash:
		return fmt.Sprintf("FOR VALUES WITH (modulus %d, remainder %d)", b.Modulus, b.Remainder)
	case p.Strategy == partition.List:
		return "FOR VALUES IN (" + r.listText(p, b.In, false) + ")"
	}
	return "FOR VALUES FROM (" + r.cutText(p, b.From, false) + ") TO (" + r.cutText(p, b.To, false) + ")"
}

// partitionConstraint shows the condition that a partition's rows meet, or nothing if there is none.
func (r *Reader) partitionConstraint(o *catalog.Object) string {
	var terms []string
	for parent := r.parentOf(o); parent != nil; o, parent = parent, r.parentOf(parent) {
		own := r.boundTerms(parent, &o.Table.Partition.Bound)
		if o.Table.Partition.Bound.Default {
			others := slices.DeleteFunc(slices.Clone(r.Catalog.Tree(parent).Level.Bounds), func(b *partition.Bound) bool { return b.Default })
			if own = nil; len(others) > 0 {
				own = []string{"(NOT " + connected(each(others, func(b *partition.Bound) string { return connected(r.boundTerms(parent, b), "AND") }), "OR") + ")"}
			}
		}
		terms = append(own, terms...)
	}
	return connected(terms, "AND")
}

func connected(terms []string, word string) string {
	if len(terms) <= 1 {
		return strings.Join(terms, "")
	}
	return "(" + strings.Join(terms, " "+word+" ") + ")"
}

func (r *Reader) boundTerms(parent *catalog.Object, b *partition.Bound) (terms []string) {
	p, keys := parent.Table.Partitioning, r.keyTexts(parent)
	if p.Strategy == partition.Hash {
		return []string{fmt.Sprintf("satisfies_hash_partition('%d'::oid, %d, %d, %s)", parent.ID, b.Modulus, b.Remainder, strings.Join(keys, ", "))}
	}
	terms = each(keys, func(key string) string { return "(" + key + " IS NOT NULL)" })
	if p.Strategy == partition.List {
		var listed []string
		if list := slices.DeleteFunc(slices.Clone(b.In), func(v types.Value) bool { return v.Null }); len(list) == 1 {
			listed = []string{"(" + keys[0] + " = " + r.listText(p, list, true) + ")"}
		} else if len(list) > 1 {
			listed = []string{"(" + keys[0] + " = ANY (ARRAY[" + r.listText(p, list, true) + "]))"}
		}
		if slices.Contains(b.In, types.Null) {
			return []string{connected(append([]string{"(" + keys[0] + " IS NULL)"}, listed...), "OR")}
		}
		return append(terms, listed...)
	}
	for i, cut := range []partition.Cut{b.From, b.To} {
		if n := len(cut.Values); n > 0 {
			left, right := strings.Join(keys[:n], ", "), r.cutText(&catalog.Partitioning{Keys: p.Keys[:n]}, cut, true)
			if n > 1 {
				left, right = "("+left+")", "("+right+")"
			}
			terms = append(terms, "("+left+" "+either(cut.After, [2]string{">", "<="}, [2]string{">=", "<"})[i]+" "+right+")")
		}
	}
	return terms
}

// treeRows describes all partitions below a root, for Greenplum's views.
func (r *Reader) treeRows(root *catalog.Object) (rows []row) {
	if !isPartitioned(root) || isPartition(root) {
		return nil
	}
	var visit func(parent *catalog.Tree, depth int)
	visit = func(parent *catalog.Tree, depth int) {
		p := parent.Table.Partitioning
		for at, part := range parent.Parts {
			b := &part.Table.Partition.Bound
			_, name, _ := strings.Cut(part.Key.Name, fmt.Sprintf("_%d_prt_", depth+1))
			cells := fields{
				"rootid": number(root.ID), "parentid": number(parent.ID), "partid": number(part.ID), "depth": number(depth), "position": number(at + 1),
				"strategy": text(p.Strategy.String()), "isdefault": flag(b.Default), "bound": text(r.boundText(p, b)),
				"name": either(strings.Trim(name, "0123456789") == "", types.Null, text(name)),
			}
			if p.Strategy == partition.List && !b.Default {
				cells["listvalues"], cells["typedvalues"] = text(r.listText(p, b.In, false)), text(r.listText(p, b.In, true))
			} else if p.Strategy == partition.Range && !b.Default {
				cells["rangestart"], cells["rangeend"] = text(r.cutText(p, b.From, false)), text(r.cutText(p, b.To, false))
				cells["typedstart"] = either(len(b.From.Values) > 0, text(r.cutText(p, b.From, true)), types.Null)
				cells["typedend"] = either(len(b.To.Values) > 0, text(r.cutText(p, b.To, true)), types.Null)
			}
			if rows = append(rows, cells); part.Level != nil {
				visit(part, depth+1)
			}
		}
	}
	visit(r.Catalog.Tree(root), 0)
	return rows
}
