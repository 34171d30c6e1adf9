package command

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// reference is a foreign key with the tables at both its ends. This file defines them, and foreignkey.go enforces them.
type reference struct {
	catalog.ForeignKey
	child, parent *catalog.Object
}

// referencesTo returns the foreign keys to a locked table.
func (s *Scope) referencesTo(parent *catalog.Object) (all []reference) {
	for _, referrer := range parent.Table.Referrers {
		child := s.current(referrer)
		for _, key := range child.Table.ForeignKeys {
			if key.Parent == parent.Key {
				all = append(all, reference{key, child, parent})
			}
		}
	}
	return all
}

func (s *Scope) enforcingReferrers(parent *catalog.Object) (keys []catalog.Key) {
	for _, r := range s.referencesTo(parent) {
		if !r.NotEnforced {
			keys = append(keys, r.child.Key)
		}
	}
	return keys
}

var referenceActions = map[string]catalog.Action{"a": catalog.NoAction, "r": catalog.Restrict, "c": catalog.Cascade, "n": catalog.SetNull, "d": catalog.SetDefault}

func (s *Scope) addForeignKey(ctx context.Context, child *catalog.Object, c *pg.Constraint, rows rowState) error {
	parent, err := s.objectWith(ctx, bind.WrittenName(c.Pktable), lock.ShareRowExclusive, catalog.References, bind.AnyColumn)
	switch {
	case err != nil:
		return err
	case parent.Table == nil || parent.IsForeign() || parent.IsMaterialized():
		return sqlerr.New(sqlerr.WrongObjectType, "referenced relation \"%s\" is not a table", parent.Key.Name)
	case child.Key.Temporary() && !parent.Key.Temporary():
		return sqlerr.New(sqlerr.InvalidTableDefinition, "constraints on temporary tables may reference only temporary tables")
	case parent.Key.Temporary() && !child.Key.Temporary():
		return sqlerr.New(sqlerr.InvalidTableDefinition, "constraints on permanent tables may reference only permanent tables")
	case parent.Table.InTree() && !slices.Contains(s.NotEnforced, c.Location):
		return errReferredPartition
	case len(c.FkDelSetCols) > 0:
		return sqlerr.Unsupported("a list of columns in ON DELETE SET").At(c.Location)
	}
	r := reference{child: child, parent: parent, ForeignKey: catalog.ForeignKey{
		Name: c.Conname, Parent: parent.Key, OnDelete: referenceActions[c.FkDelAction], OnUpdate: referenceActions[c.FkUpdAction],
		MatchFull: c.FkMatchtype == "f", NotEnforced: slices.Contains(s.NotEnforced, c.Location), NotValid: c.SkipValidation && rows == unchecked,
	}}
	if r.Name == "" {
		r.Name = s.chooseName(child, bind.Strings(c.FkAttrs), "fkey")
	}
	if r.ID, err = s.Txn.NewID(); err != nil {
		return err
	} else if err := r.findColumns(c); err != nil {
		return err
	}
	for _, at := range r.ParentColumns {
		if err := s.needOn(parent, catalog.References, at); err != nil {
			return err
		}
	}
	if err := firstError(r.checkTypes(), r.checkActions()); err != nil {
		return err
	}
	if rows == unchecked && !r.NotValid && !r.NotEnforced {
		if err := s.validateForeignKey(ctx, child, r.ForeignKey); err != nil {
			return err
		}
	}
	return s.putForeignKey(ctx, child.Key, r.ForeignKey)
}

func (s *Scope) putForeignKey(ctx context.Context, child catalog.Key, key catalog.ForeignKey) error {
	if err := s.editTable(ctx, child, func(t *catalog.Table) { t.ForeignKeys = append(t.ForeignKeys, key) }); err != nil {
		return err
	}
	return s.editTable(ctx, key.Parent, func(t *catalog.Table) {
		if !slices.Contains(t.Referrers, child) {
			t.Referrers = append(t.Referrers, child)
		}
	})
}

func referenceColumns(table *catalog.Table, names []*pg.Node) (positions []int, _ error) {
	for i, name := range bind.Strings(names) {
		if positions = append(positions, table.ColumnIndex(name)); positions[i] < 0 {
			return nil, sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" referenced in foreign key constraint does not exist", name)
		}
	}
	return positions, nil
}

func (r *reference) findColumns(c *pg.Constraint) (err error) {
	parent := r.parent.Table
	if r.Columns, err = referenceColumns(r.child.Table, c.FkAttrs); err != nil {
		return err
	}
	if r.ParentColumns, err = referenceColumns(parent, c.PkAttrs); err != nil {
		return err
	} else if r.ParentColumns == nil {
		r.ParentColumns = parent.PrimaryKey()
	}
	switch {
	case r.ParentColumns == nil:
		return sqlerr.New(sqlerr.UndefinedObject, "there is no primary key for referenced table \"%s\"", parent.Name)
	case !slices.ContainsFunc(parent.Indexes, func(index catalog.Index) bool { return index.IsKey(r.ParentColumns) }):
		return sqlerr.New(sqlerr.InvalidForeignKey, "there is no unique constraint matching given keys for referenced table \"%s\"", parent.Name)
	case len(r.Columns) != len(r.ParentColumns):
		return sqlerr.New(sqlerr.InvalidForeignKey, "number of referencing and referenced columns for foreign key disagree")
	}
	return nil
}

// sameFamily reports whether two types compare with each other as they are.
func sameFamily(a, b types.Type) bool {
	isTime := func(t types.Type) bool { return t.OID == types.DateOID || t.IsTimestamp() }
	return a.OID == b.OID || isInteger(a) && isInteger(b) || isTime(a) && isTime(b) || a.Class() == b.Class() && a.Class() != types.ClassInt && a.Class() < types.ClassBytes
}

func (r *reference) checkTypes() error {
	for i, at := range r.Columns {
		from, to := r.child.Table.Columns[at], r.parent.Table.Columns[r.ParentColumns[i]]
		if !sameFamily(from.Type, to.Type) && function.FindConversion(from.Type, to.Type, function.Implicit) == nil {
			return sqlerr.New(sqlerr.DatatypeMismatch, "foreign key constraint \"%s\" cannot be implemented", r.Name).
				WithDetail("Key columns \"%s\" and \"%s\" are of incompatible types: %s and %s.", from.Name, to.Name, from.Type.Base(), to.Type.Base())
		}
	}
	return nil
}

func (r *reference) checkActions() error {
	const refusal = "invalid %s action for foreign key constraint containing generated column"
	switch {
	case !slices.ContainsFunc(r.Columns, func(at int) bool { return r.child.Table.Columns[at].Generated == catalog.Stored }):
	case r.OnUpdate >= catalog.Cascade:
		return sqlerr.New(sqlerr.SyntaxError, refusal, "ON UPDATE")
	case r.OnDelete > catalog.Cascade:
		return sqlerr.New(sqlerr.SyntaxError, refusal, "ON DELETE")
	}
	return nil
}

// dropForeignKey drops a constraint, if it is still there.
func (s *Scope) dropForeignKey(ctx context.Context, child catalog.Key, name string) error {
	if err := s.lock(ctx, child, lock.AccessExclusive); err != nil {
		return err
	}
	old := s.current(child).Table
	at := old.FindForeignKey(name)
	if at < 0 {
		return nil
	}
	parent, others := old.ForeignKeys[at].Parent, slices.Delete(slices.Clone(old.ForeignKeys), at, at+1)
	if err := s.editTable(ctx, child, func(t *catalog.Table) { t.ForeignKeys = others }); err != nil {
		return err
	}
	return s.editTable(ctx, parent, func(t *catalog.Table) {
		if !slices.ContainsFunc(others, func(key catalog.ForeignKey) bool { return key.Parent == parent }) {
			t.Referrers = slices.DeleteFunc(t.Referrers, func(key catalog.Key) bool { return key == child })
		}
	})
}

// editReferences changes each foreign key to a locked table.
func (s *Scope) editReferences(ctx context.Context, parent catalog.Key, edit func(*catalog.ForeignKey)) error {
	for _, child := range s.current(parent).Table.Referrers {
		err := s.editTable(ctx, child, func(t *catalog.Table) {
			for i := range t.ForeignKeys {
				if t.ForeignKeys[i].Parent == parent {
					edit(&t.ForeignKeys[i])
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
