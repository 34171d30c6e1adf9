package command

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/gateway/auth"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

func undefinedRole(name string) error {
	return sqlerr.New(sqlerr.UndefinedObject, "role \"%s\" does not exist", name)
}

func (s *Scope) roleName(spec *pg.RoleSpec) string {
	switch spec.Roletype {
	case pg.RoleSpecType_ROLESPEC_CURRENT_USER, pg.RoleSpecType_ROLESPEC_CURRENT_ROLE:
		return s.Env.User
	case pg.RoleSpecType_ROLESPEC_SESSION_USER:
		return s.Env.SessionUser
	case pg.RoleSpecType_ROLESPEC_PUBLIC:
		return "public"
	}
	return spec.Rolename
}

// role finds a role, and locks it: with AccessShare against being dropped, or with ShareUpdateExclusive to change it.
func (s *Scope) role(ctx context.Context, name string, mode lock.Mode) (*catalog.Object, error) {
	if err := s.lock(ctx, catalog.RoleKey(name), mode); err != nil {
		return nil, err
	} else if found := s.current(catalog.RoleKey(name)); found != nil {
		return found, nil
	}
	return nil, undefinedRole(name)
}

func (s *Scope) roleID(ctx context.Context, spec *pg.RoleSpec) (catalog.RoleID, error) {
	found, err := s.role(ctx, s.roleName(spec), lock.AccessShare)
	if err != nil {
		return 0, err
	}
	return catalog.RoleID(found.ID), nil
}

// roleIDs finds some roles, of which PUBLIC may be one if it is allowed.
func (s *Scope) roleIDs(ctx context.Context, specs []*pg.Node, public bool) (ids []catalog.RoleID, err error) {
	for _, node := range specs {
		id := catalog.Public
		if spec := node.GetRoleSpec(); !public || spec.Roletype != pg.RoleSpecType_ROLESPEC_PUBLIC {
			if id, err = s.roleID(ctx, spec); err != nil {
				return nil, err
			}
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func (s *Scope) editRole(object *catalog.Object, edit func(*catalog.Role)) {
	edited := *object
	edited.Role = new(*object.Role)
	edited.Role.MemberOf, edited.Role.Settings = slices.Clone(object.Role.MemberOf), maps.Clone(object.Role.Settings)
	edit(edited.Role)
	s.put(&edited)
}

func (s *Scope) ownRole() catalog.Role {
	if own := s.Txn.Catalog().Role(s.Role); own != nil {
		return *own.Role
	}
	return catalog.Role{}
}

func roleDenied(verb, detail string) error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to %s role", verb).WithDetail("%s", detail)
}

// mayManage fails unless the current role may alter or drop another.
func (s *Scope) mayManage(role *catalog.Object, verb string) error {
	switch own := s.ownRole(); {
	case strings.HasPrefix(role.Key.Name, "pg_"):
		return sqlerr.New(sqlerr.ReservedName, "role name \"%s\" is reserved", role.Key.Name)
	case own.Superuser:
		return nil
	case role.Role.Superuser:
		return roleDenied(verb, "Only a superuser may do that to a superuser.")
	case !own.CreateRole || !s.Txn.Catalog().Administers(s.Role, catalog.RoleID(role.ID)):
		return roleDenied(verb, "It needs the CREATEROLE attribute, and the ADMIN option on the role.")
	}
	return nil
}

// claimRole locks a name that must be free.
func (s *Scope) claimRole(ctx context.Context, name string) error {
	if strings.HasPrefix(name, "pg_") {
		return sqlerr.New(sqlerr.ReservedName, "role name \"%s\" is reserved", name)
	}
	if s.current(catalog.RoleKey(name)) == nil {
		if err := s.lock(ctx, catalog.RoleKey(name), lock.AccessExclusive); err != nil {
			return err
		}
	}
	if s.current(catalog.RoleKey(name)) != nil {
		return s.alreadyExists(sqlerr.DuplicateObject, "role", name, false)
	}
	return nil
}

func (s *Scope) createRole(ctx context.Context, stmt *pg.CreateRoleStmt) error {
	own := s.ownRole()
	if !own.Superuser && !own.CreateRole {
		return roleDenied("create", "It needs the CREATEROLE attribute.")
	}
	role := &catalog.Role{Inherit: true, ConnectionLimit: -1, Login: stmt.StmtType == pg.RoleStmtType_ROLESTMT_USER}
	if err := s.setAttributes(role, stmt.Options, "create"); err != nil {
		return err
	} else if err := s.assignGroup(ctx, role); err != nil {
		return err
	} else if err := s.claimRole(ctx, stmt.Role); err != nil {
		return err
	}
	id, err := s.Txn.NewID()
	if err != nil {
		return err
	}
	s.put(&catalog.Object{Key: catalog.RoleKey(stmt.Role), ID: id, Role: role, Traits: &catalog.Traits{Owner: catalog.FirstRole}})
	if !own.Superuser {
		creator, err := s.role(ctx, s.Env.User, lock.ShareUpdateExclusive)
		if err != nil {
			return err
		}
		s.editRole(creator, func(r *catalog.Role) {
			r.MemberOf = append(r.MemberOf, catalog.Membership{Role: catalog.RoleID(id), Grantor: catalog.FirstRole, Admin: true})
		})
	}
	return s.setMembers(ctx, stmt.Role, stmt.Options, true)
}

var md5Password = regexp.MustCompile(`^md5[0-9a-f]{32}$`)

// setAttributes applies the options of CREATE or ALTER ROLE, but for those of membership. Nobody gives what they lack.
func (s *Scope) setAttributes(role *catalog.Role, list []*pg.Node, verb string) (err error) {
	own, seen := s.ownRole(), map[string]bool{}
	flags := map[string]struct {
		flag    *bool
		allowed bool
	}{
		"superuser": {&role.Superuser, false}, "createdb": {&role.CreateDB, own.CreateDB}, "createrole": {&role.CreateRole, true},
		"isreplication": {&role.Replication, own.Replication}, "bypassrls": {&role.BypassRLS, own.BypassRLS},
		"canlogin": {&role.Login, true}, "inherit": {&role.Inherit, true},
	}
	for _, node := range list {
		def := node.GetDefElem()
		if seen[def.Defname] {
			return sqlerr.New(sqlerr.SyntaxError, "conflicting or redundant options").At(def.Location)
		}
		seen[def.Defname] = true
		switch attribute, isFlag := flags[def.Defname]; {
		case isFlag:
			if *attribute.flag = def.Arg.GetBoolean().Boolval; !own.Superuser && !attribute.allowed && (*attribute.flag || verb == "alter") {
				return roleDenied(verb, "Only a role with an attribute may give or take it.")
			}
		case def.Defname == "connectionlimit":
			if role.ConnectionLimit = int(def.Arg.GetInteger().Ival); role.ConnectionLimit < -1 {
				return sqlerr.New(sqlerr.InvalidParameterValue, "invalid connection limit: %s", strconv.Itoa(role.ConnectionLimit))
			}
		case def.Defname == "validUntil":
			role.ValidUntil, err = s.parseExpiry(def.Arg.GetString_().Sval)
		case def.Defname == "password":
			role.Verifier, err = s.storedPassword(def.Arg)
		}
		if err != nil {
			return err
		}
	}
	return s.setExternalRights(role, verb)
}

// parseExpiry returns the zero time for never. Years outside 2 to 9999 count as the nearest of those.
func (s *Scope) parseExpiry(text string) (time.Time, error) {
	value, err := s.Env.Clock().Parse(types.Timestamptz, []byte(text))
	epoch, earliest, latest := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	if err != nil || value.Word > types.TimestampOf(latest) {
		return time.Time{}, err
	}
	return time.UnixMicro(epoch.UnixMicro() + max(value.Word, types.TimestampOf(earliest))).UTC(), nil
}

// storedPassword takes a password, or the stored form that psql's \password and dumps send.
func (s *Scope) storedPassword(given *pg.Node) (string, error) {
	password := given.GetString_().GetSval()
	if _, err := auth.ParseVerifier(password); err == nil || given == nil {
		return password, nil
	} else if password == "" {
		s.notice("empty string is not a valid password, clearing password")
		return "", nil
	} else if md5Password.MatchString(password) {
		return "", sqlerr.Unsupported("an MD5 password").WithHint("Give the password itself, or its SCRAM-SHA-256 form.")
	}
	verifier, err := auth.NewVerifier(password)
	return verifier.String(), err
}

func (s *Scope) alterRole(ctx context.Context, stmt *pg.AlterRoleStmt) error {
	name := s.roleName(stmt.Role)
	only := func(option string) bool {
		return s.ResourceGroup == "" && len(stmt.Options) == 1 && stmt.Options[0].GetDefElem().Defname == option
	}
	if only("rolemembers") {
		return s.setMembers(ctx, name, stmt.Options, stmt.Action > 0)
	}
	object, err := s.role(ctx, name, lock.ShareUpdateExclusive)
	if err == nil && (catalog.RoleID(object.ID) != s.Role || !only("password")) {
		err = s.mayManage(object, "alter")
	}
	if err != nil {
		return err
	}
	s.editRole(object, func(role *catalog.Role) {
		err = firstError(s.setAttributes(role, stmt.Options, "alter"), s.assignGroup(ctx, role))
	})
	if err == nil && !s.Txn.Catalog().IsSuperuser(catalog.FirstRole) {
		return roleDenied("alter", "The first role must stay a superuser.")
	}
	return err
}

func (s *Scope) alterRoleSet(ctx context.Context, stmt *pg.AlterRoleSetStmt) error {
	if stmt.Role == nil || stmt.Database != "" {
		return sqlerr.Unsupported("ALTER ROLE with ALL or IN DATABASE")
	}
	object, err := s.role(ctx, s.roleName(stmt.Role), lock.ShareUpdateExclusive)
	if err == nil && catalog.RoleID(object.ID) != s.Role {
		err = s.mayManage(object, "alter")
	}
	if err != nil {
		return err
	}
	values, err := s.editedDefaults(object.Role.Settings, stmt.Setstmt)
	if err == nil {
		s.editRole(object, func(role *catalog.Role) { role.Settings = values })
	}
	return err
}

// removableRole locks a role that is to be dropped or renamed.
func (s *Scope) removableRole(ctx context.Context, name, verb string) (*catalog.Object, error) {
	if name == s.Env.User || name == s.Env.SessionUser {
		return nil, sqlerr.New(sqlerr.ObjectInUse, "cannot %s the current user", verb)
	} else if found := s.current(catalog.RoleKey(name)); found != nil {
		if err := s.mayManage(found, verb); err != nil {
			return nil, err
		}
	}
	object, err := s.role(ctx, name, lock.AccessExclusive)
	switch {
	case err != nil:
		return nil, err
	case catalog.RoleID(object.ID) == catalog.FirstRole:
		return nil, sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot %s role %s because it is required by the database system", verb, name)
	}
	return object, s.mayManage(object, verb)
}

func (s *Scope) renameRole(ctx context.Context, from, to string) error {
	object, err := s.removableRole(ctx, from, "rename")
	if err == nil {
		err = s.claimRole(ctx, to)
	}
	if err != nil {
		return err
	}
	renamed := *object
	renamed.Key = catalog.RoleKey(to)
	s.Txn.Change(catalog.Change{Key: object.Key})
	s.put(&renamed)
	return nil
}

func (s *Scope) dropRoles(ctx context.Context, stmt *pg.DropRoleStmt) error {
	if own := s.ownRole(); !own.Superuser && !own.CreateRole {
		return roleDenied("drop", "It needs the CREATEROLE attribute, and the ADMIN option on the role.")
	}
	for _, node := range stmt.Roles {
		object, err := s.removableRole(ctx, s.roleName(node.GetRoleSpec()), "drop")
		if err == nil {
			err = s.dropRole(ctx, object)
		} else if sqlerr.Is(err, sqlerr.UndefinedObject) {
			err = s.missing(err, stmt.MissingOk)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Scope) dropRole(ctx context.Context, role *catalog.Object) error {
	id := catalog.RoleID(role.ID)
	for _, object := range s.Txn.Catalog().Inside(catalog.Key{}) {
		owns := object.Owner() == id && object.IndexOf == "" && (object.Key.Name != "" || !object.Key.Temporary())
		if owns || object.MentionsInGrants(id) {
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "role \"%s\" cannot be dropped because some objects depend on it", role.Key.Name).
				WithDetail("One is %s %s, in database %s.", object.Kind(), nameOf(object), object.Database()).WithHint("Use REASSIGN OWNED and DROP OWNED there.")
		}
	}
	concerned := func(m catalog.Membership) bool { return m.Role == id }
	for _, other := range s.Txn.Catalog().Roles() {
		if !slices.ContainsFunc(other.Role.MemberOf, concerned) {
			continue
		}
		other, err := s.role(ctx, other.Key.Name, lock.ShareUpdateExclusive)
		if err != nil {
			return err
		}
		s.editRole(other, func(r *catalog.Role) { r.MemberOf = slices.DeleteFunc(r.MemberOf, concerned) })
	}
	s.Txn.Change(catalog.Change{Key: role.Key})
	return nil
}
