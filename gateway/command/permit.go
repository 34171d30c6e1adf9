package command

import (
	"cmp"

	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

func nameOf(object *catalog.Object) string {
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
