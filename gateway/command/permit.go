package command

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"troupe/dtx/lock"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

func nameOf(object *catalog.Object) string {
	if object.Routine != nil {
		return object.Routine.Name
	} else if object.Task != nil {
		return object.Task.Name
	} else if object.Link != nil {
		return object.Link.Name
	}
	return cmp.Or(object.Key.Name, object.Key.Schema, object.Key.Database)
}

func denied(object *catalog.Object) error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for %s %s", object.Kind(), nameOf(object))
}

// need fails unless the current role has at least one of some privileges on an object.
func (s *Scope) need(object *catalog.Object, oneOf catalog.Privileges) error {
	if held, _ := s.Txn.Catalog().Held(s.Role, object, nil); held&oneOf == 0 {
		return denied(object)
	}
	return nil
}

// mustOwn fails unless the current role has the rights of an object's owner.
func (s *Scope) mustOwn(object *catalog.Object) error {
	if !s.Txn.Catalog().HasRightsOf(s.Role, object.Owner()) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "must be owner of %s %s", object.Kind(), nameOf(object))
	}
	return nil
}

// mustBeSuperuser fails unless the current role is one.
func (s *Scope) mustBeSuperuser(to string) error {
	if !s.Txn.Catalog().IsSuperuser(s.Role) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "must be superuser to %s", to)
	}
	return nil
}

// mayUseSchemaOf fails unless the current role may name an object.
func (s *Scope) mayUseSchemaOf(key catalog.Key) error {
	if schema := s.current(key.Parent()); schema != nil && !key.Temporary() && !s.isOwnStatement() {
		return s.need(schema, catalog.Usage)
	}
	return nil
}

// isOwnStatement reports whether the statement is one of Troupe's, which does what the user's has been permitted.
func (s *Scope) isOwnStatement() bool { return s.own != nil && s.own == s.Node }

// permit is bind.Context.Permit.
func (s *Scope) permit(a bind.Access) error {
	role, objects := s.Role, s.Txn.Catalog()
	if a.Through != nil {
		role = a.Through.Owner()
	} else if err := s.mayUseSchemaOf(a.Relation.Key); err != nil {
		return err
	}
	// A statement may read a table as an old snapshot has it, but the rights are the present ones.
	now := objects.Get(a.Relation.Key)
	if now == nil || objects.IsSuperuser(role) {
		return nil // A system view decides for itself what it shows.
	}
	holds := func(column *catalog.Column) bool {
		held, _ := objects.Held(role, now, column)
		return held&a.Privilege != 0
	}
	if holds(nil) {
		return nil
	}
	for at, column := range now.Columns() {
		if (a.Column == at || a.Column == bind.AnyColumn) && holds(&column) {
			return nil
		}
	}
	return denied(now)
}

// needOn is permit for what the binder does not see.
func (s *Scope) needOn(relation *catalog.Object, oneOf catalog.Privileges, column int) error {
	return s.permit(bind.Access{Relation: relation, Privilege: oneOf, Column: column})
}

// mustOwnNamed is mustOwn for an object that a statement names. An index is its table's.
func (s *Scope) mustOwnNamed(key catalog.Key) error {
	object := s.current(key)
	if object != nil && object.IndexOf != "" {
		object = s.current(key.Sibling(object.IndexOf))
	}
	if object == nil {
		return nil
	}
	return firstError(s.mayUseSchemaOf(key), s.mustOwn(object))
}

// mayDrop lets the owner of a schema drop what is in it too.
func (s *Scope) mayDrop(key catalog.Key) error {
	if schema := s.current(key.Parent()); schema != nil && s.mustOwn(schema) == nil {
		return nil
	}
	return s.mustOwnNamed(key)
}

// mayCreateIn fails unless the current role may give an object a key.
func (s *Scope) mayCreateIn(key catalog.Key) error {
	if key.Temporary() {
		return s.need(s.current(catalog.Key{Database: key.Database}), catalog.Temporary)
	}
	return s.need(s.current(key.Parent()), catalog.Create)
}

// discreet drops the values from a constraint's error, unless the current role may read all the tables that they could be from.
func (s *Scope) discreet(err error, tables []catalog.Key) error {
	violation, ok := errors.AsType[*sqlerr.Error](err)
	if !ok || !strings.HasPrefix(string(violation.Code), "23") {
		return err
	}
	for _, key := range tables {
		if table := s.current(key); table != nil && s.need(table, catalog.Select) != nil {
			return violation.WithDetail("")
		}
	}
	return err
}

// needsOn returns the check that the current role has one of some privileges on a relation.
func (s *Scope) needsOn(oneOf catalog.Privileges, column int) func(catalog.Key) error {
	return func(key catalog.Key) error {
		if relation := s.current(key); relation != nil && relation.IndexOf == "" {
			return s.needOn(relation, oneOf, column)
		}
		return nil
	}
}

// objectWith finds and locks a relation on which the current role has a privilege.
func (s *Scope) objectWith(ctx context.Context, name catalog.Key, mode lock.Mode, privilege catalog.Privileges, column int) (*catalog.Object, error) {
	return s.objectIfAllowed(ctx, name, s.needsOn(privilege, column), func(key catalog.Key) error { return s.lock(ctx, key, mode) })
}
