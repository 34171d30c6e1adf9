package command

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file keeps what uses a type in step with it. An object holds copies of types, and names them in its SQL.

func holdsType(o, of *catalog.Object) bool {
	return slices.ContainsFunc(o.Types(), func(t *types.Type) bool { return t.Mentions(of.TypeOID()) })
}

func typeNamesOf(query *parse.Stored, key catalog.Key) []*pg.TypeName {
	return slices.DeleteFunc(parse.All[*pg.TypeName](query.Tree), func(name *pg.TypeName) bool {
		return !slices.Equal(bind.Strings(name.Names), []string{key.Schema, key.Name})
	})
}

// namesType reports whether a stored text names a type.
func namesType(text string, key catalog.Key) bool {
	if !strings.Contains(text, strings.ReplaceAll(key.Name, `"`, `""`)) {
		return false
	}
	query, err := parse.Open(text)
	return err == nil && len(typeNamesOf(query, key)) > 0
}

// usersOf locks and returns the other objects that hold or name a type.
func (s *Scope) usersOf(ctx context.Context, of *catalog.Object) ([]*catalog.Object, error) {
	return s.lockDependents(ctx, func(o *catalog.Object) bool {
		return o.ID != of.ID && (holdsType(o, of) || slices.ContainsFunc(o.Texts(), func(text *string) bool { return namesType(*text, of.Key) }))
	})
}

// redefine gives a locked type a definition that holds values as before, wherever it is held.
func (s *Scope) redefine(ctx context.Context, of *catalog.Object, now types.Type) error {
	holders, err := s.lockDependents(ctx, func(o *catalog.Object) bool { return holdsType(o, of) })
	for _, holder := range holders {
		holder = holder.Clone()
		for _, t := range holder.Types() {
			*t = t.Redefined(of.TypeOID(), now)
		}
		s.put(holder)
	}
	return err
}

// followTypeName prepares the users of a type, which may be that of a relation's rows, for its move to another key.
func (s *Scope) followTypeName(ctx context.Context, of *catalog.Object, to catalog.Key) error {
	users, err := s.usersOf(ctx, of)
	for _, user := range users {
		user = user.Clone()
		err = firstError(err, editTexts(user, func(query *parse.Stored) {
			for _, name := range typeNamesOf(query, of.Key) {
				query.SetType(name, to.Schema, to.Name)
			}
		}))
		s.put(user)
	}
	return firstError(err, s.redefine(ctx, of, of.AsType().Renamed(to.TypeName())))
}

// checkRowTypeUnused refuses to change the columns of a table whose rows are stored, as values, elsewhere.
func (s *Scope) checkRowTypeUnused(ctx context.Context, table *catalog.Object) error {
	holders, err := s.lockDependents(ctx, func(o *catalog.Object) bool {
		return o.View == nil && holdsType(o, table) && (o.Routine == nil || s.isCalled(o))
	})
	if len(holders) > 0 {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot alter %s because %s uses its row type", s.title(table), s.title(holders[0]))
	}
	return err
}

// followType dooms the objects, and the parts of objects, that cannot be without a type.
func (d *dropping) followType(ctx context.Context, of *catalog.Object) error {
	users, err := d.usersOf(ctx, of)
	for _, user := range users {
		d.followUser(user, d.title(of), func(t types.Type) bool { return t.Mentions(of.TypeOID()) }, func(text string) bool { return namesType(text, of.Key) })
	}
	return err
}

// followUser dooms an object, or those of its parts, whose types hold something or whose texts name it.
func (d *dropping) followUser(user *catalog.Object, on string, holds func(types.Type) bool, names func(text string) bool) {
	part := func(title string, remove func(context.Context) error) {
		d.dependents = append(d.dependents, dependent{title, on, user.Key, remove})
	}
	switch {
	case user.Table != nil && keyNeeds(user.Table, holds, names):
		d.addDependents([]*catalog.Object{user}, on)
	case user.IsMaterialized() && (names(user.Definition().Query) || slices.ContainsFunc(user.Types(), func(t *types.Type) bool { return holds(*t) })):
		d.addDependents([]*catalog.Object{user}, on)
	case user.Table != nil:
		d.followInTable(user, holds, names, part)
	case user.Type != nil && user.Type.Of.Domain() == 0:
		part("a field of "+d.title(user), func(context.Context) error { return sqlerr.Unsupported("dropping a field of %s", d.title(user)) })
	case user.Type == nil || holds(user.Type.Of) || holds(user.Type.Over) || names(user.Type.Default):
		d.addDependents([]*catalog.Object{user}, on)
	default:
		part("a constraint of "+d.title(user), func(context.Context) error {
			domain := d.current(user.Key).Clone()
			domain.Type.Checks = slices.DeleteFunc(domain.Type.Checks, func(c catalog.Check) bool { return names(c.Condition) })
			d.put(domain)
			return nil
		})
	}
}

func (d *dropping) followInTable(table *catalog.Object, holds func(types.Type) bool, names func(string) bool, part func(title string, remove func(context.Context) error)) {
	for at, col := range table.Table.Columns {
		switch named := names(col.Default); {
		case holds(col.Type) || named && col.Generated == catalog.Stored:
			part(d.columnTitle(table, at), func(ctx context.Context) error {
				if now := d.current(table.Key); now.Table.ColumnIndex(col.Name) >= 0 {
					return d.dropColumn(ctx, now, &pg.AlterTableCmd{Name: col.Name, Behavior: pg.DropBehavior_DROP_CASCADE})
				}
				return nil
			})
		case named:
			part("default value for "+d.columnTitle(table, at), func(ctx context.Context) error {
				return d.editTable(ctx, table.Key, func(t *catalog.Table) {
					if at := t.ColumnIndex(col.Name); at >= 0 {
						t.Columns[at].Default = ""
					}
				})
			})
		}
	}
	for _, index := range table.Table.Indexes {
		if slices.ContainsFunc(index.Texts(), func(text *string) bool { return names(*text) }) {
			part("index "+index.Name, func(ctx context.Context) error {
				if now := d.current(table.Key.Sibling(index.Name)); now != nil {
					return d.dropObjects(ctx, []*catalog.Object{now}, false)
				}
				return nil
			})
		}
	}
	for _, check := range table.Table.Checks {
		if names(check.Condition) {
			part("constraint "+check.Name+" on "+d.title(table), func(ctx context.Context) error { return d.dropCheck(ctx, table.Key, check.Name) })
		}
	}
}
