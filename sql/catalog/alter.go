package catalog

import "slices"

// Clone returns a copy whose lists can be changed. The lists of positions inside them are still shared.
func (t *Table) Clone() *Table {
	c := *t
	c.Columns, c.Indexes, c.Checks = slices.Clone(t.Columns), slices.Clone(t.Indexes), slices.Clone(t.Checks)
	if t.Materialized != nil {
		c.Materialized = new(*t.Materialized)
		c.Materialized.State = slices.Clone(t.Materialized.State)
	}
	c.ForeignKeys, c.Referrers = slices.Clone(t.ForeignKeys), slices.Clone(t.Referrers)
	for i, index := range c.Indexes {
		if w := index.Written; w != nil {
			c.Indexes[i].Written = &WrittenIndex{Elements: slices.Clone(w.Elements), Keys: w.Keys, Predicate: w.Predicate}
		}
	}
	if t.Partitioning != nil {
		c.Partitioning = &Partitioning{t.Partitioning.Strategy, slices.Clone(t.Partitioning.Keys), slices.Clone(t.Partitioning.Templates)}
	}
	return &c
}

// Names returns the names of the columns at some positions.
func (t *Table) Names(positions []int) []string {
	names := make([]string, len(positions))
	for i, at := range positions {
		names[i] = t.Columns[at].Name
	}
	return names
}

// AddColumn appends a column, and gives it an id that the table has never had.
func (t *Table) AddColumn(col Column) {
	col.ID = t.LastColumnID + 1
	if len(t.Columns) > 0 {
		col.ID = max(col.ID, t.Columns[len(t.Columns)-1].ID+1)
	}
	t.Columns = append(t.Columns, col)
}

// DropColumn removes a column, with the indexes and foreign keys that hold it.
// A table that was distributed by it becomes a random one.
func (t *Table) DropColumn(at int) {
	t.LastColumnID = max(t.LastColumnID, t.Columns[at].ID)
	t.Columns = slices.Delete(t.Columns, at, at+1)
	if slices.Contains(t.Distribution.Key, at) {
		t.Distribution.Policy, t.Distribution.Key = Random, nil
	}
	t.Distribution.Key = AfterDrop(t.Distribution.Key, at)
	t.Indexes = slices.DeleteFunc(t.Indexes, func(index Index) bool { return index.Holds(at) })
	for i, index := range t.Indexes {
		t.Indexes[i].Columns, t.Indexes[i].Included = AfterDrop(index.Columns, at), AfterDrop(index.Included, at)
	}
	t.ForeignKeys = slices.DeleteFunc(t.ForeignKeys, func(key ForeignKey) bool { return slices.Contains(key.Columns, at) })
	for i, key := range t.ForeignKeys {
		t.ForeignKeys[i].Columns = AfterDrop(key.Columns, at)
	}
}

// AfterDrop returns the positions that some columns have once another is gone.
func AfterDrop(positions []int, dropped int) []int {
	positions = slices.Clone(positions)
	for i, at := range positions {
		if at > dropped {
			positions[i]--
		}
	}
	return positions
}

// Holds reports whether the index needs the column at a position.
func (i Index) Holds(at int) bool {
	return slices.Contains(i.Columns, at) || slices.Contains(i.Included, at)
}

// IsKey reports whether the index keeps just these columns unique, in any order.
func (i Index) IsKey(positions []int) bool {
	return i.Unique && slices.Equal(slices.Sorted(slices.Values(i.Columns)), slices.Sorted(slices.Values(positions)))
}

// FindIndex returns the position of an index in Indexes, or -1.
func (t *Table) FindIndex(name string) int {
	return slices.IndexFunc(t.Indexes, func(index Index) bool { return index.Name == name })
}

// FindCheck returns the position of a constraint in Checks, or -1.
func (t *Table) FindCheck(name string) int {
	return slices.IndexFunc(t.Checks, func(check Check) bool { return check.Name == name })
}

// FindForeignKey returns the position of a constraint in ForeignKeys, or -1.
func (t *Table) FindForeignKey(name string) int {
	return slices.IndexFunc(t.ForeignKeys, func(key ForeignKey) bool { return key.Name == name })
}

// HasConstraint reports whether a constraint of any kind has a name.
func (t *Table) HasConstraint(name string) bool {
	at := t.FindIndex(name)
	return at >= 0 && t.Indexes[at].Constraint || t.FindCheck(name) >= 0 || t.FindForeignKey(name) >= 0
}

// PrimaryKey returns the positions of the primary key's columns, or nil.
func (t *Table) PrimaryKey() []int {
	if at := slices.IndexFunc(t.Indexes, func(index Index) bool { return index.Primary }); at >= 0 {
		return t.Indexes[at].Columns
	}
	return nil
}

// StoredAs returns a definition by which to read the table as it was before a rewrite or TRUNCATE.
// The columns have their present names and positions, on which views rely, and their earlier types.
func (t *Table) StoredAs(earlier *Table) *Table {
	read := &Table{Name: t.Name, Generation: earlier.Generation, Columns: slices.Clone(t.Columns), Distribution: earlier.Distribution}
	read.Materialized = earlier.Materialized
	positions := map[uint32]int{}
	for i, col := range t.Columns {
		positions[col.ID], read.Columns[i].NotNull = i, false
	}
	for _, col := range earlier.Columns {
		if at, kept := positions[col.ID]; kept {
			col.Name = t.Columns[at].Name
			read.Columns[at] = col
		}
	}
	read.Distribution.Key = nil
	for _, was := range earlier.Distribution.Key {
		at, kept := positions[earlier.Columns[was].ID]
		if !kept {
			read.Distribution.Policy, read.Distribution.Key = Random, nil
			break
		}
		read.Distribution.Key = append(read.Distribution.Key, at)
	}
	return read
}

// Clone returns a copy whose Texts and Types can be changed.
func (o *Object) Clone() *Object {
	c := *o
	if o.Table != nil {
		c.Table = o.Table.Clone()
	} else if o.View != nil {
		c.View = new(*o.View)
		c.View.Columns = slices.Clone(o.View.Columns)
	} else if o.Type != nil {
		c.Type = new(*o.Type)
		c.Type.Checks = slices.Clone(o.Type.Checks)
	} else if o.Routine != nil {
		c.Routine = new(*o.Routine)
		c.Routine.Arguments, c.Routine.Settings = slices.Clone(o.Routine.Arguments), slices.Clone(o.Routine.Settings)
	}
	return &c
}

// Texts returns the SQL that an object holds.
func (o *Object) Texts() (texts []*string) {
	var checks []Check
	switch {
	case o.View != nil:
		texts = append(texts, &o.View.Query)
	case o.Routine != nil:
		for i := range o.Routine.Arguments {
			texts = append(texts, &o.Routine.Arguments[i].Default)
		}
	case o.Type != nil:
		texts, checks = append(texts, &o.Type.Default), o.Type.Checks
	case o.Table != nil:
		if checks = o.Table.Checks; o.IsMaterialized() {
			texts = append(texts, &o.Definition().Query)
		}
		for i := range o.Table.Columns {
			texts = append(texts, &o.Table.Columns[i].Default)
		}
		for _, index := range o.Table.Indexes {
			texts = append(texts, index.Texts()...)
		}
		for i := range o.Table.PartitionKeys() {
			texts = append(texts, &o.Table.Partitioning.Keys[i].Text)
		}
	}
	for i := range checks {
		texts = append(texts, &checks[i].Condition)
	}
	return slices.DeleteFunc(texts, func(text *string) bool { return *text == "" })
}
