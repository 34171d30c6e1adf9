package sysview

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/types"
)

// This file has the tables that refer to objects of any kind: dependencies and comments.

// address is a row of a catalog, and perhaps a column of what it describes.
type address struct {
	class  string
	id     types.Value
	column int
}

func addressOf(o *catalog.Object) address {
	switch {
	case o.Type != nil:
		return address{class: "pg_type", id: number(o.TypeOID())}
	case o.Routine != nil:
		return address{class: "pg_proc", id: number(o.ID)}
	case o.Role != nil:
		return address{class: "pg_authid", id: number(o.ID)}
	case o.Key.Schema == "":
		return address{class: "pg_database", id: number(o.ID)}
	case o.Key.Name == "":
		return address{class: "pg_namespace", id: number(o.ID)}
	}
	return columnAddress(o, -1)
}

func columnAddress(o *catalog.Object, at int) address {
	return address{"pg_class", number(o.ID), at + 1}
}

func (c constraint) address() address { return address{class: "pg_constraint", id: number(c.id)} }

func init() {
	sources["pg_depend"] = source{key: "objid", perObject: 3, rows: (*Reader).linkDependencies, holders: (*Reader).holders, each: func(r *Reader, o *catalog.Object) []row {
		d := dependencies{Reader: r}
		if !isSystem(o) && !isSchema(o) {
			d.ofObject(o)
		}
		return d.rows
	}}
	sources["pg_description"] = source{key: "objoid", holders: (*Reader).holders, each: func(r *Reader, o *catalog.Object) []row {
		return each(r.commentsOf(o), func(c comment) row { return values{c.id, classID(c.class), number(c.column), text(c.text)} })
	}}
	sources["pg_shdescription"] = source{rows: func(r *Reader, _ context.Context) (rows []row) {
		for _, o := range append(r.databases(), r.Catalog.Roles()...) {
			for _, c := range r.commentsOf(o) {
				rows = append(rows, values{c.id, classID(c.class), text(c.text)})
			}
		}
		return rows
	}}
	declare("obj_description(oid) text", func(r *Reader, args values) (types.Value, error) { return r.commentAt(address{id: args[0]}), nil })
	for _, name := range []string{"obj_description", "shobj_description"} {
		declare(name+"(oid, name) text", func(r *Reader, args values) (types.Value, error) {
			return r.commentAt(address{class: args[1].Bytes, id: args[0]}), nil
		})
	}
	declare("col_description(oid, int4) text", func(r *Reader, args values) (types.Value, error) {
		return r.commentAt(address{"pg_class", args[0], int(args[1].Word)}), nil
	})
}

type comment struct {
	address
	text string
}

func (r *Reader) commentsOf(o *catalog.Object) (all []comment) {
	add := func(at address, text string) {
		if text != "" {
			all = append(all, comment{at, text})
		}
	}
	add(either(o.IsExtension(), extensionAddress(o), addressOf(o)), o.TraitsOrDefault().Comment)
	if o.Table != nil || o.View != nil {
		for at, c := range o.Columns() {
			add(columnAddress(o, at), c.Comment)
		}
	}
	for _, c := range r.constraintsOf(o) {
		add(c.address(), c.comment)
	}
	return all
}

// commentAt returns a comment, in any catalog if the address has no class.
func (r *Reader) commentAt(at address) types.Value {
	for _, o := range slices.DeleteFunc(r.holders(at.id.Word), func(o *catalog.Object) bool { return o == nil }) {
		for _, c := range r.commentsOf(o) {
			if c.id == at.id && c.column == at.column && (at.class == "" || c.class == at.class) {
				return text(c.text)
			}
		}
	}
	return types.Null
}

// The kinds of dependency: the dependent stands in the way of a drop, goes with it, is a part of it, or is in it as an extension.
const (
	normal    = "n"
	automatic = "a"
	internal  = "i"
	member    = "e"
)

// holders returns the objects that have an oid, or a part with it, in whatever catalog. Some may be nil.
func (r *Reader) holders(id int64) []*catalog.Object {
	found := []*catalog.Object{r.holder(id), r.typeObject(id)}
	if c, ok := r.constraint(id); ok {
		found = append(found, c.of)
	}
	return append(found, r.partHolders(id)...)
}

// dependencies collects rows of pg_depend.
type dependencies struct {
	*Reader
	rows []row
}

func (d *dependencies) add(from, on address, kind string) {
	d.rows = append(d.rows, values{classID(from.class), from.id, number(from.column), classID(on.class), on.id, number(on.column), text(kind)})
}

func (d *dependencies) onType(from address, t types.Type) {
	if d.typeObject(int64(t.OwnOID())) != nil {
		d.add(from, address{class: "pg_type", id: number(t.OwnOID())}, normal)
	}
}

// onText adds what a stored text names, other than relations. A call counts for every overload of its name.
func (d *dependencies) onText(from address, stored string) {
	// All that it can depend on is named with its schema.
	if !strings.Contains(stored, ".") {
		return
	}
	query, err := parse.Open(stored)
	if err != nil {
		return
	}
	for _, name := range parse.All[*pg.TypeName](query.Tree) {
		if o, err := d.findType(bind.Strings(name.Names)); err == nil {
			d.onType(from, types.Of(o.TypeOID()))
		}
	}
	for _, literal := range parse.SequenceNames(query.Tree) {
		if o := d.sequenceNamed(literal.GetSval().Sval); o != nil {
			d.add(from, addressOf(o), normal)
		}
	}
	for _, call := range parse.All[*pg.FuncCall](query.Tree) {
		if name := bind.Strings(call.Funcname); len(name) == 2 {
			for _, o := range d.Catalog.Overloads(catalog.Key{Database: d.Database, Schema: name[0]}, name[1]) {
				d.add(from, addressOf(o), normal)
			}
		}
	}
}

func (d *dependencies) ofObject(o *catalog.Object) {
	self, ownType := addressOf(o), address{class: "pg_type", id: number(o.TypeOID())}
	if isIndex(o) {
		d.ofIndex(o)
		return
	}
	d.add(self, addressOf(d.schemaOf(o)), normal)
	if o.IsExtension() {
		d.add(self, extensionAddress(o), member)
		d.add(extensionAddress(o), addressOf(d.schemaOf(o)), normal)
	}
	for at, c := range d.columnsOf(o) {
		if d.onType(columnAddress(o, at), c.Type); hasDefault(&c) {
			value := address{class: "pg_attrdef", id: partID(o, at)}
			d.add(value, columnAddress(o, at), either(c.Generated == catalog.Stored, internal, automatic))
			d.onText(value, c.Default)
		}
	}
	for _, c := range d.constraintsOf(o) {
		d.ofConstraint(c)
	}
	if o.IsType() && (o.Type == nil || o.Type.Of.Domain() == 0) {
		d.add(address{class: "pg_type", id: number(o.TypeOID() + 1)}, ownType, internal)
	}
	switch {
	case isComposite(o):
		d.add(columnAddress(o, -1), self, internal)
	case o.Type != nil:
		d.onType(self, o.Type.Over)
		d.onText(self, o.Type.Default)
	case o.IsType():
		d.add(ownType, self, internal)
	case o.Sequence != nil && o.Sequence.Owner.Table != 0:
		table := d.Catalog.ByID(o.Sequence.Owner.Table)
		at := slices.IndexFunc(table.Table.Columns, func(c catalog.Column) bool { return c.ID == o.Sequence.Owner.Column })
		d.add(self, columnAddress(table, at), either(o.Sequence.Identity, internal, automatic))
	case o.Routine != nil:
		d.ofRoutine(o)
	}
	if o.Definition() != nil {
		d.ofView(o)
	}
}

func (d *dependencies) ofIndex(o *catalog.Object) {
	table, index := d.indexOf(o)
	if index.Constraint {
		d.add(addressOf(o), constraint{id: o.ID}.address(), internal)
		return
	}
	for _, at := range slices.Concat(index.Columns, index.Included) {
		d.add(addressOf(o), columnAddress(table, at), automatic)
	}
	for _, stored := range index.Texts() {
		d.onText(addressOf(o), *stored)
	}
}

func (d *dependencies) ofConstraint(c constraint) {
	positions := c.positions()
	if len(positions) == 0 {
		d.add(c.address(), addressOf(c.of), automatic)
	}
	for _, at := range positions {
		d.add(c.address(), columnAddress(c.of, at), automatic)
	}
	if c.check != nil {
		d.onText(c.address(), c.check.Condition)
	} else if c.foreign != nil {
		for _, at := range c.foreign.ParentColumns {
			d.add(c.address(), columnAddress(d.get(c.foreign.Parent), at), normal)
		}
		if id := d.referredIndex(c.foreign); id != 0 {
			d.add(c.address(), address{class: "pg_class", id: number(id)}, normal)
		}
	}
}

func (d *dependencies) ofRoutine(o *catalog.Object) {
	d.onType(addressOf(o), o.Routine.Result)
	for _, a := range o.Routine.Arguments {
		d.onType(addressOf(o), a.Type)
		d.onText(addressOf(o), a.Default)
	}
}

// ofView hangs a view's dependencies on its rule, as PostgreSQL does.
func (d *dependencies) ofView(o *catalog.Object) {
	rule := address{class: "pg_rewrite", id: number(o.ID)}
	d.add(rule, addressOf(o), internal)
	d.onText(rule, o.Definition().Query)
	needsKeys := d.groupsByKey(o)
	for _, use := range o.Definition().Uses {
		if read := d.get(use.Resolved); !isSystem(read) {
			d.add(rule, addressOf(read), normal)
			for _, c := range d.constraintsOf(read) {
				if needsKeys && c.key != nil && c.key.Primary {
					d.add(rule, c.address(), normal)
				}
			}
		}
	}
}

// groupsByKey reports whether a view is only valid because its tables have primary keys.
func (r *Reader) groupsByKey(view *catalog.Object) bool {
	if !strings.Contains(strings.ToLower(view.Definition().Query), "group") {
		return false
	}
	binding := r.binding()
	resolve := binding.Resolve
	binding.Resolve = func(name catalog.Key) (bind.Relation, error) {
		found, err := resolve(name)
		if err == nil && found.Table != nil {
			found.Object = found.Clone()
			found.Table.Indexes = nil
		}
		return found, err
	}
	_, err := bind.Literals(binding, view, &view.Definition().Query)
	return err != nil
}
