package command

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"troupe/dtx/lock"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// In the SQL of this file, c is a row that refers and p one that is referred to.

const notEnforcedHint = "A foreign key declared NOT ENFORCED is recorded but never checked, as in Greenplum."

// cascades is the key of a context value: the changes that actions have made, and whose own turn is still to come.
type cascades struct{}

// enforceForeignKeys carries out the actions of foreign keys for what a statement has written, and checks them.
// As in PostgreSQL it goes breadth first, so a row that two paths lead to is gone before either is checked.
func (s *Scope) enforceForeignKeys(ctx context.Context, changes []change) error {
	changes = slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return len(c.Table.ForeignKeys)+len(c.Table.Referrers) == 0 })
	if queue, nested := ctx.Value(cascades{}).(*[]change); nested || len(changes) == 0 {
		if nested {
			*queue = append(*queue, changes...)
		}
		return nil
	}
	ctx = context.WithValue(ctx, cascades{}, &changes)
	for len(changes) > 0 {
		wave := changes
		changes = nil
		for _, step := range []func(context.Context, *change) error{s.actOnReferrers, s.checkReferrers, s.checkParents} {
			for i := range wave {
				if err := step(ctx, &wave[i]); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// assigns reports whether a change may have given new values to some columns of a row.
func (c *change) assigns(positions []int) bool {
	return c.Updated > 0 && slices.ContainsFunc(positions, func(at int) bool {
		return slices.Contains(c.Assigned, at) || c.Table.Columns[at].Generated == catalog.Stored
	})
}

// loss is the keys that a change has taken from a table, as one foreign key sees them.
type loss struct {
	reference
	action catalog.Action
	// from is an item for FROM, called p. Where picks its rows, and keys are their old values.
	from, where string
	keys        []string
	// newKeys are what they have become, if they were updated.
	newKeys []string
}

func (s *Scope) losses(ctx context.Context, c *change) (all []loss, _ error) {
	if len(c.Table.Referrers) == 0 || c.Deleted+c.Updated == 0 {
		return nil, nil
	}
	for _, r := range s.referencesTo(s.current(c.name)) {
		if r.NotEnforced || c.Deleted == 0 && !c.assigns(r.ParentColumns) {
			continue
		}
		r, err := s.lockReference(ctx, r)
		if err != nil {
			return nil, err
		}
		if c.Deleted > 0 {
			all = append(all, loss{reference: r, action: r.OnDelete, from: "pg_changes.deleted p", where: "true", keys: r.parentKey("p")})
		}
		if c.assigns(r.ParentColumns) {
			l := loss{reference: r, action: r.OnUpdate, from: "pg_changes.rekeyed p"}
			var differences []string
			for i, at := range r.ParentColumns {
				l.keys, l.newKeys = append(l.keys, fmt.Sprintf(`p."old %d"`, at)), append(l.newKeys, fmt.Sprintf(`p."new %d"`, at))
				differences = append(differences, l.keys[i]+" IS DISTINCT FROM "+l.newKeys[i])
			}
			l.where = "(" + strings.Join(differences, " OR ") + ")"
			all = append(all, l)
		}
	}
	return all, nil
}

// lockReference locks both tables of a foreign key, so that the names of their columns hold until SQL has run.
func (s *Scope) lockReference(ctx context.Context, r reference) (_ reference, err error) {
	if r.child, err = s.table(ctx, r.child.Key, lock.RowShare); err != nil {
		return r, err
	}
	if r.parent, err = s.table(ctx, r.Parent, lock.RowShare); err != nil {
		return r, err
	}
	// A column may have been dropped meanwhile, and the positions with it.
	at := r.child.Table.FindForeignKey(r.Name)
	if at < 0 {
		return r, sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent change of constraint \"%s\"", r.Name)
	}
	r.ForeignKey = r.child.Table.ForeignKeys[at]
	return r, nil
}

// parentKey returns the SQL for the key's columns in a row of the parent.
func (r reference) parentKey(alias string) (columns []string) {
	for _, name := range r.parent.Table.Names(r.ParentColumns) {
		columns = append(columns, alias+"."+parse.QuoteIdentifier(name))
	}
	return columns
}

// matches returns the test that c refers to a key.
func (r reference) matches(key []string) string {
	var tests []string
	for i, at := range r.Columns {
		col, parentType := r.child.Table.Columns[at], r.parent.Table.Columns[r.ParentColumns[i]].Type
		value := "c." + parse.QuoteIdentifier(col.Name)
		if !sameFamily(col.Type, parentType) {
			value = castTo(value, parentType)
		}
		tests = append(tests, value+" = "+key[i])
	}
	return strings.Join(tests, " AND ")
}

func (s *Scope) actOnReferrers(ctx context.Context, c *change) error {
	losses, err := s.losses(ctx, c)
	for i := 0; i < len(losses) && err == nil; i++ {
		l := losses[i]
		child, lost := qualified(l.child.Key), l.where+" AND "+l.matches(l.keys)
		var assignments []string
		for i, name := range l.child.Table.Names(l.Columns) {
			value := map[catalog.Action]string{catalog.SetNull: "NULL", catalog.SetDefault: "DEFAULT"}[l.action]
			if l.action == catalog.Cascade && l.newKeys != nil {
				value = l.newKeys[i]
			}
			assignments = append(assignments, parse.QuoteIdentifier(name)+" = "+value)
		}
		switch {
		case l.action == catalog.NoAction:
		case l.action == catalog.Restrict:
			err = s.refuseReferrers(ctx, l, c)
		case l.action == catalog.Cascade && l.newKeys == nil:
			_, err = s.runInternal(ctx, fmt.Sprintf("DELETE FROM %s c WHERE EXISTS (SELECT FROM %s WHERE %s)", child, l.from, lost), c)
		default:
			_, err = s.runInternal(ctx, fmt.Sprintf("UPDATE %s c SET %s FROM %s WHERE %s", child, strings.Join(assignments, ", "), l.from, lost), c)
		}
	}
	return err
}

func (s *Scope) checkReferrers(ctx context.Context, c *change) error {
	losses, err := s.losses(ctx, c)
	for _, l := range losses {
		// A default may be the very key that has gone.
		if err == nil && (l.action == catalog.NoAction || l.action == catalog.SetDefault) {
			err = s.refuseReferrers(ctx, l, c)
		}
	}
	return err
}

// refuseReferrers fails if a row still refers to a lost key. But for RESTRICT, another row may have taken the key over.
func (s *Scope) refuseReferrers(ctx context.Context, l loss, c *change) error {
	// The locks make it wait for a transaction that is deleting those rows.
	sql := fmt.Sprintf("WITH referring AS MATERIALIZED (SELECT %s FROM %s c WHERE EXISTS (SELECT FROM %s WHERE %s AND %s",
		distinctList(l.child.Table, l.Columns), qualified(l.child.Key), l.from, l.where, l.matches(l.keys))
	if l.action != catalog.Restrict {
		var same []string
		for i, column := range l.parentKey("heir") {
			same = append(same, column+" = "+l.keys[i])
		}
		sql += fmt.Sprintf(" AND NOT EXISTS (SELECT FROM %s heir WHERE %s)", qualified(l.Parent), strings.Join(same, " AND "))
	}
	sql += fmt.Sprintf(") FOR SHARE OF c) SELECT %s FROM %s WHERE EXISTS (SELECT FROM referring c WHERE %s) LIMIT 1", strings.Join(l.keys, ", "), l.from, l.matches(l.keys))
	rows, err := s.runInternal(ctx, sql, c)
	if len(rows) == 0 {
		return err
	}
	return sqlerr.New(sqlerr.ForeignKeyViolation, "update or delete on table \"%s\" violates foreign key constraint \"%s\" on table \"%s\"", l.Parent.Name, l.Name, l.child.Key.Name).
		WithDetail("Key %s is still referenced from table \"%s\".", s.keyText(l.parent.Table, l.ParentColumns, rows[0]), l.child.Key.Name).WithHint(notEnforcedHint).
		About(constraintOf(l.child.Key, l.Name))
}

// distinctList returns a select list with each of some columns once.
func distinctList(table *catalog.Table, positions []int) string {
	return listOf(table, slices.Compact(slices.Sorted(slices.Values(positions))), "%s", ", ")
}

func (s *Scope) checkParents(ctx context.Context, c *change) error {
	for _, key := range c.Table.ForeignKeys {
		if key.NotEnforced || c.Inserted == 0 && !c.assigns(key.Columns) {
			continue
		}
		r, err := s.lockReference(ctx, reference{ForeignKey: key, child: s.current(c.name)})
		if err != nil {
			return err
		}
		// The locks keep the parent rows until the transaction ends.
		locked := fmt.Sprintf("WITH parents AS MATERIALIZED (SELECT %s FROM %s p WHERE EXISTS (SELECT FROM pg_changes.inserted c WHERE %s) FOR SHARE OF p) ",
			distinctList(r.parent.Table, r.ParentColumns), qualified(r.Parent), r.matches(r.parentKey("p")))
		if err := s.refuseOrphans(ctx, r, locked+r.orphan("pg_changes.inserted", "parents"), c); err != nil {
			return err
		}
	}
	return nil
}

// validateForeignKey checks all the rows of a table, while no other transaction can write it or its parent.
func (s *Scope) validateForeignKey(ctx context.Context, child *catalog.Object, key catalog.ForeignKey) (err error) {
	r := reference{ForeignKey: key}
	if r.child, err = s.table(ctx, child.Key, lock.ShareRowExclusive); err != nil {
		return err
	}
	if r.parent, err = s.table(ctx, key.Parent, lock.ShareRowExclusive); err != nil {
		return err
	}
	return s.refuseOrphans(ctx, r, r.orphan(qualified(child.Key), qualified(key.Parent)), nil)
}

// orphan returns the query for the key of some row that has no parent.
func (r reference) orphan(children, parents string) string {
	refers := listOf(r.child.Table, r.Columns, "c.%s IS NOT NULL", map[bool]string{false: " AND ", true: " OR "}[r.MatchFull])
	return fmt.Sprintf("SELECT %s FROM %s c WHERE (%s) AND NOT EXISTS (SELECT FROM %s p WHERE %s) LIMIT 1",
		listOf(r.child.Table, r.Columns, "c.%s", ", "), children, refers, parents, r.matches(r.parentKey("p")))
}

func (s *Scope) refuseOrphans(ctx context.Context, r reference, sql string, c *change) error {
	rows, err := s.runInternal(ctx, sql, c)
	if len(rows) == 0 {
		return err
	}
	violation := sqlerr.New(sqlerr.ForeignKeyViolation, "insert or update on table \"%s\" violates foreign key constraint \"%s\"", r.child.Key.Name, r.Name).WithHint(notEnforcedHint).
		About(constraintOf(r.child.Key, r.Name))
	if slices.ContainsFunc(rows[0], func(v types.Value) bool { return v.Null }) {
		return violation.WithDetail("MATCH FULL does not allow mixing of null and nonnull key values.")
	}
	return violation.WithDetail("Key %s is not present in table \"%s\".", s.keyText(r.child.Table, r.Columns, rows[0]), r.Parent.Name)
}
