package command

import (
	"context"
	"slices"
	"strings"

	"troupe/dtx/lock"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

// dropping works out all that a drop takes with it, and then removes that.
type dropping struct {
	*Scope
	cascade bool
	objects []catalog.Key
	doomed  map[catalog.Key]bool
	// columns are doomed too. Their table is left to the caller, as are their defaults.
	columns    map[catalog.Owner]bool
	dependents []dependent
}

// dependent is what needs CASCADE to go.
type dependent struct {
	title, on string
	// remove is set for a part of a table, which needs no mention if the whole table goes.
	table  catalog.Key
	remove func(context.Context) error
}

func (s *Scope) newDrop(cascade bool) *dropping {
	return &dropping{Scope: s, cascade: cascade, doomed: map[catalog.Key]bool{}, columns: map[catalog.Owner]bool{}}
}

// add dooms objects that need no CASCADE.
func (d *dropping) add(objects ...*catalog.Object) {
	for _, object := range objects {
		if !d.doomed[object.Key] {
			d.objects, d.doomed[object.Key] = append(d.objects, object.Key), true
		}
	}
}

// addDependents dooms objects that depend on something.
func (d *dropping) addDependents(objects []*catalog.Object, on string) {
	for _, object := range objects {
		if !d.doomed[object.Key] {
			d.add(object)
			d.dependents = append(d.dependents, dependent{title: d.title(object), on: on})
		}
	}
}

// addForeignKeys dooms the foreign keys to a table that pass a test.
func (d *dropping) addForeignKeys(parent *catalog.Object, on string, wanted func(catalog.ForeignKey) bool) {
	for _, r := range d.referencesTo(parent) {
		if wanted(r.ForeignKey) {
			d.dependents = append(d.dependents, dependent{"constraint " + r.Name + " on " + d.title(r.child), on, r.child.Key,
				func(ctx context.Context) error { return d.dropForeignKey(ctx, r.child.Key, r.Name) }})
		}
	}
}

// run drops everything. The title is that of what was asked for, or empty if that was several objects.
func (d *dropping) run(ctx context.Context, title string) error {
	// Each object is locked before its dependents are looked for, so that none can be added.
	for i := 0; i < len(d.objects); i++ {
		if err := d.lock(ctx, d.objects[i], lock.AccessExclusive); err != nil {
			return err
		}
		if object := d.current(d.objects[i]); object != nil {
			if err := d.follow(ctx, object); err != nil {
				return err
			}
		}
	}
	d.dependents = slices.DeleteFunc(d.dependents, func(dep dependent) bool { return d.doomed[dep.table] })
	if err := d.report(title); err != nil {
		return err
	}
	for _, dep := range d.dependents {
		if dep.remove != nil {
			if err := dep.remove(ctx); err != nil {
				return err
			}
		}
	}
	for _, key := range d.objects {
		if err := d.detach(ctx, d.current(key)); err != nil {
			return err
		}
	}
	for _, key := range d.objects {
		d.Txn.Change(catalog.Change{Key: key})
	}
	return nil
}

// follow dooms what cannot be without an object.
func (d *dropping) follow(ctx context.Context, object *catalog.Object) error {
	title := d.title(object)
	switch {
	case object.Task != nil:
		return nil
	case object.Link != nil:
		return d.followLink(ctx, object)
	case object.Key.Name == "":
		inside, err := d.lockAll(ctx, func(o *catalog.Object) bool {
			return o.Key.Schema == object.Key.Schema && o.IndexOf == "" && (o.Sequence == nil || o.Sequence.Owner == catalog.Owner{})
		})
		d.addDependents(inside, title)
		return err
	case object.IndexOf != "":
		d.add(d.heirsOf(object)...)
		if table := d.current(object.Key.Sibling(object.IndexOf)); !d.doomed[table.Key] {
			d.addForeignKeys(table, title, func(key catalog.ForeignKey) bool {
				// Another index may serve as well.
				return !slices.ContainsFunc(table.Table.Indexes, func(index catalog.Index) bool {
					return index.IsKey(key.ParentColumns) && !d.doomed[table.Key.Sibling(index.Name)]
				})
			})
		}
		return nil
	case object.Routine != nil:
		return d.followRoutine(ctx, object)
	case object.Sequence != nil:
		return d.followSequence(ctx, object)
	case object.Table != nil:
		owned, err := d.lockOwnedSequences(ctx, object, anyColumn)
		if err != nil {
			return err
		}
		d.add(owned...)
		d.add(d.Txn.Catalog().Partitions(object)...)
		for _, index := range object.Table.Indexes {
			d.add(d.current(object.Key.Sibling(index.Name)))
		}
		d.addForeignKeys(object, title, func(catalog.ForeignKey) bool { return true })
	}
	views, err := d.viewsOf(ctx, object.Key)
	d.addDependents(views, title)
	return firstError(err, d.followType(ctx, object))
}

func (d *dropping) followSequence(ctx context.Context, sequence *catalog.Object) error {
	users, err := d.lockAll(ctx, func(o *catalog.Object) bool { return !d.doomed[o.Key] && slices.Contains(d.needs(o), sequence.Key) })
	on := d.title(sequence)
	for _, user := range users {
		if user.Table == nil || user.IsMaterialized() {
			d.addDependents([]*catalog.Object{user}, on)
			continue
		}
		for at, col := range user.Table.Columns {
			if slices.Contains(d.sequencesIn(col.Default), sequence.Key) && !d.columns[catalog.Owner{Table: user.ID, Column: col.ID}] {
				d.dependents = append(d.dependents, dependent{"default value for " + d.columnTitle(user, at), on, user.Key, func(ctx context.Context) error {
					return d.editTable(ctx, user.Key, func(t *catalog.Table) { t.Columns[at].Default = "" })
				}})
			}
		}
	}
	return err
}

// report refuses the drop, or says what it cascades to.
func (d *dropping) report(title string) error {
	var reasons, cascades []string
	for _, dep := range d.dependents {
		if line := "drop cascades to " + dep.title; !slices.Contains(cascades, line) {
			reasons, cascades = append(reasons, dep.title+" depends on "+dep.on), append(cascades, line)
		}
	}
	switch {
	case len(reasons) == 0:
	case !d.cascade:
		message := "cannot drop " + title + " because other objects depend on it"
		if title == "" {
			message = "cannot drop desired object(s) because other objects depend on them"
		}
		return sqlerr.New(sqlerr.DependentObjectsStillExist, "%s", message).
			WithDetail("%s", strings.Join(reasons, "\n")).WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
	case len(cascades) == 1:
		d.notice("%s", cascades[0])
	default:
		d.Notify("NOTICE", sqlerr.New(sqlerr.SuccessfulCompletion, "drop cascades to %d other objects", len(cascades)).WithDetail("%s", strings.Join(cascades, "\n")))
	}
	return nil
}

// detach removes the mentions of an object from the tables that stay.
func (d *dropping) detach(ctx context.Context, object *catalog.Object) error {
	switch {
	case object == nil:
	case object.IndexOf != "" && !d.doomed[object.Key.Sibling(object.IndexOf)]:
		return d.editTable(ctx, object.Key.Sibling(object.IndexOf), func(t *catalog.Table) {
			t.Indexes = slices.DeleteFunc(t.Indexes, func(index catalog.Index) bool { return index.Name == object.Key.Name })
		})
	case object.Table != nil:
		for _, key := range object.Table.ForeignKeys {
			if !d.doomed[key.Parent] {
				if err := d.dropForeignKey(ctx, object.Key, key.Name); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
