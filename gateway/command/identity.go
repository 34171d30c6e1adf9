package command

import (
	"troupe/gateway/setting"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

// Identity is who a session acts as.
type Identity struct {
	Session, Current *catalog.Object
}

// Identify finds the roles that a session's settings name, and checks that the role which logged in may be them.
// Each statement does that afresh, so no way of changing a setting, and no membership that has since been revoked, gives any right.
func Identify(objects *catalog.Catalog, login catalog.RoleID, settings *setting.Settings) (id Identity, err error) {
	name := settings.Get("session_authorization")
	switch id.Session = objects.Get(catalog.RoleKey(name)); {
	case id.Session == nil:
		return id, sqlerr.New(sqlerr.InvalidParameterValue, "role \"%s\" does not exist", name)
	case catalog.RoleID(id.Session.ID) != login && !objects.IsSuperuser(login):
		return id, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to set session authorization \"%s\"", name)
	}
	if id.Current, name = id.Session, settings.Get("role"); name == "none" {
		return id, nil
	}
	switch id.Current = objects.Get(catalog.RoleKey(name)); {
	case id.Current == nil:
		return id, sqlerr.New(sqlerr.InvalidParameterValue, "role \"%s\" does not exist", name)
	case !objects.CanBecome(catalog.RoleID(id.Session.ID), catalog.RoleID(id.Current.ID)):
		return id, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to set role \"%s\"", name)
	}
	return id, nil
}
