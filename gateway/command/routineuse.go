package command

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file keeps what calls a routine in step with it. A stored text names the routine with its schema, and binding the text says which overload it means.

func callsOf(tree *pg.Node) []*pg.FuncCall {
	calls := parse.All[*pg.FuncCall](tree)
	slices.SortStableFunc(calls, func(a, b *pg.FuncCall) int { return cmp.Compare(a.Location, b.Location) })
	return slices.DeleteFunc(calls, func(c *pg.FuncCall) bool { return c.Location < 0 })
}

// pin makes a text that is to be stored mean the same to every session. It is a copy of the tree that was bound.
func (s *Scope) pin(ctx context.Context, bound *pg.Node, query *parse.Stored) error {
	s.pinMoments(bound, query)
	s.reader(s.names()).PinReferences(query)
	return firstError(s.pinRoutines(ctx, bound, query), firstError(s.pinTypes(ctx, query), s.pinSequences(ctx, query)))
}

func (s *Scope) pinRoutines(ctx context.Context, bound *pg.Node, query *parse.Stored) error {
	copies := callsOf(query.Tree)
	for i, call := range callsOf(bound) {
		routine := s.called[call]
		if routine == nil {
			continue
		} else if routine.Key.Temporary() {
			return sqlerr.Unsupported("a definition that calls a temporary function")
		} else if err := s.lock(ctx, routine.Key, lock.AccessShare); err != nil {
			return err
		} else if s.current(routine.Key) == nil {
			return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent DROP or RENAME of %s", s.title(routine))
		}
		query.SetFunction(copies[i], routine.Key.Schema, routine.Routine.Name)
	}
	return nil
}

// namesRoutine reports whether a stored text calls some overload of a routine's name.
func namesRoutine(text string, routine *catalog.Object) bool {
	name := routine.Routine.Name
	if !strings.Contains(text, strings.ReplaceAll(name, `"`, `""`)) {
		return false
	}
	query, err := parse.Open(text)
	return err == nil && slices.ContainsFunc(callsOf(query.Tree), func(c *pg.FuncCall) bool {
		return slices.Equal(bind.Strings(c.Funcname), []string{routine.Key.Schema, name})
	})
}

func mayCall(user, routine *catalog.Object) bool {
	return slices.ContainsFunc(user.Texts(), func(text *string) bool { return namesRoutine(*text, routine) })
}

// callsIn returns the ids of the routines that one of an object's texts calls, by position. A text that cannot be bound has some of them.
func (s *Scope) callsIn(ctx context.Context, user *catalog.Object, text *string) (map[int32]uint64, error) {
	trusted := *s
	trusted.Role, trusted.calls = catalog.FirstRole, nil
	binding, ids := trusted.binding(ctx), map[int32]uint64{}
	binding.Called, binding.Opaque = map[*pg.FuncCall]*catalog.Object{}, true
	_, err := bind.Literals(binding, user, text)
	for call, routine := range binding.Called {
		ids[call.Location] = routine.ID
	}
	return ids, err
}

// keepingCalls makes a change to the overloads of a name, and refuses it if some stored call would then mean another.
func (s *Scope) keepingCalls(ctx context.Context, routine *catalog.Object, change func()) error {
	type use struct {
		user *catalog.Object
		text *string
		ids  map[int32]uint64
	}
	var uses []use
	for _, user := range s.Txn.Catalog().Inside(catalog.Key{Database: s.Env.Database}) {
		for _, text := range user.Texts() {
			if !namesRoutine(*text, routine) {
				continue
			} else if ids, err := s.callsIn(ctx, user, text); err == nil {
				uses = append(uses, use{user, text, ids})
			}
		}
	}
	change()
	for _, u := range uses {
		if ids, _ := s.callsIn(ctx, u.user, u.text); !maps.Equal(ids, u.ids) {
			return firstError(context.Cause(ctx), sqlerr.Unsupported("an overload that would change what a call in %s means", s.title(u.user)).
				WithHint("Cast the arguments of that call to the types of the function that it is to keep calling."))
		}
	}
	return nil
}

// followRoutine dooms the objects, and the parts of objects, that call a routine.
func (d *dropping) followRoutine(ctx context.Context, routine *catalog.Object) error {
	users, err := d.lockAll(ctx, func(o *catalog.Object) bool { return mayCall(o, routine) })
	for _, user := range users {
		calling := map[string]bool{}
		for _, text := range user.Texts() {
			if namesRoutine(*text, routine) {
				if ids, err := d.callsIn(ctx, user, text); err != nil || slices.Contains(slices.Collect(maps.Values(ids)), routine.ID) {
					calling[*text] = true
				}
			}
		}
		if len(calling) > 0 {
			d.followUser(user, d.title(routine), func(types.Type) bool { return false }, func(text string) bool { return calling[text] })
		}
	}
	return err
}

// moveRoutine carries out RENAME TO or SET SCHEMA. What to leaves empty stays as it is.
func (s *Scope) moveRoutine(ctx context.Context, name *pg.Node, kind pg.ObjectType, to catalog.Key) error {
	old, err := s.routineToChange(ctx, name.GetObjectWithArgs(), kind)
	if err != nil || to.Schema == old.Key.Schema {
		return err
	} else if to.Temporary() || to.Schema == temporaryAlias || to.Schema != "" && old.Key.Temporary() {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot move objects into or out of temporary schemas")
	}
	moved := old.Clone()
	moved.Routine.Name, to.Schema = cmp.Or(to.Name, old.Routine.Name), cmp.Or(to.Schema, old.Key.Schema)
	var existing *catalog.Object
	if moved.Key, existing, err = s.claimRoutine(ctx, to, moved.Routine); err != nil {
		return err
	} else if existing != nil {
		return sqlerr.New(sqlerr.DuplicateFunction, "function %s already exists in schema \"%s\"", moved.Routine.Name+moved.Routine.Signature(), to.Schema)
	}
	users, err := s.renamedCallers(ctx, old, moved)
	if err != nil {
		return err
	}
	err = s.keepingCalls(ctx, moved, func() {
		s.Txn.Change(catalog.Change{Key: old.Key})
		s.put(moved)
	})
	for _, user := range users {
		s.put(user)
		for _, text := range user.Texts() {
			if !namesRoutine(*text, moved) {
				continue
			} else if ids, broken := s.callsIn(ctx, user, text); broken != nil || !slices.Contains(slices.Collect(maps.Values(ids)), moved.ID) {
				err = firstError(err, sqlerr.Unsupported("giving a routine a name under which %s could not call it", s.title(user)))
			}
		}
	}
	return err
}

// renamedCallers locks what calls a routine, and returns copies that call it by another name.
func (s *Scope) renamedCallers(ctx context.Context, old, moved *catalog.Object) ([]*catalog.Object, error) {
	users, err := s.lockAll(ctx, func(o *catalog.Object) bool { return mayCall(o, old) })
	for i := range users {
		users[i] = users[i].Clone()
		for _, text := range users[i].Texts() {
			ids, broken := s.callsIn(ctx, users[i], text)
			edited, failed := parse.Edit(*text, func(query *parse.Stored) error {
				for _, call := range callsOf(query.Tree) {
					if ids[call.Location] == old.ID {
						query.SetFunction(call, moved.Key.Schema, moved.Routine.Name)
					}
				}
				return broken
			})
			*text, err = edited, firstError(err, failed)
		}
	}
	return users, err
}

// isCalled reports whether any definition may call a routine.
func (s *Scope) isCalled(routine *catalog.Object) bool {
	return slices.ContainsFunc(s.Txn.Catalog().Inside(catalog.Key{Database: s.Env.Database}), func(o *catalog.Object) bool { return mayCall(o, routine) })
}
