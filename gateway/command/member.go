package command

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

// membershipKey is locked by every change of membership, so that two cannot make a loop between them.
var membershipKey = catalog.Key{Database: catalog.Global, Schema: "membership"}

// membershipChange is a GRANT or REVOKE of roles. Options has those that it names: admin, inherit or set.
type membershipChange struct {
	grant   bool
	options map[string]bool
}

func (s *Scope) grantRoles(ctx context.Context, stmt *pg.GrantRoleStmt) error {
	change := membershipChange{stmt.IsGrant, map[string]bool{}}
	for _, o := range options(stmt.Opt) {
		on, valid := isOn(o)
		if !slices.Contains([]string{"admin", "inherit", "set"}, o.Name) || valid != nil {
			return sqlerr.New(sqlerr.SyntaxError, "unrecognized role option \"%s\"", o.Name)
		}
		change.options[o.Name] = on
	}
	if stmt.Grantor != nil && s.roleName(stmt.Grantor) != s.Env.User {
		if err := s.mustBeSuperuser("name another grantor"); err != nil {
			return err
		}
	}
	for _, granted := range stmt.GrantedRoles {
		if len(granted.GetAccessPriv().Cols) > 0 {
			return sqlerr.New(sqlerr.InvalidGrantOperation, "column names cannot be included in GRANT/REVOKE ROLE")
		}
		for _, member := range stmt.GranteeRoles {
			if err := s.changeMembership(ctx, granted.GetAccessPriv().PrivName, s.roleName(member.GetRoleSpec()), change); err != nil {
				return err
			}
		}
	}
	return nil
}

// setMembers applies the options of CREATE ROLE or ALTER GROUP that list other roles.
func (s *Scope) setMembers(ctx context.Context, name string, list []*pg.Node, grant bool) (err error) {
	for _, node := range list {
		def := node.GetDefElem()
		for _, item := range def.Arg.GetList().GetItems() {
			switch other := s.roleName(item.GetRoleSpec()); def.Defname {
			case "addroleto":
				err = s.changeMembership(ctx, other, name, membershipChange{grant: true})
			case "adminmembers":
				err = s.changeMembership(ctx, name, other, membershipChange{true, map[string]bool{"admin": true}})
			default:
				err = s.changeMembership(ctx, name, other, membershipChange{grant: grant})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Scope) changeMembership(ctx context.Context, groupName, memberName string, change membershipChange) error {
	group, err := s.role(ctx, groupName, lock.AccessShare)
	if err != nil {
		return err
	}
	id := catalog.RoleID(group.ID)
	if !s.ownRole().Superuser && (group.Role.Superuser || !s.Txn.Catalog().Administers(s.Role, id)) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to grant or revoke role \"%s\"", groupName).WithDetail("It needs the ADMIN option on the role.")
	} else if err := s.lock(ctx, membershipKey, lock.Exclusive); err != nil {
		return err
	}
	member, err := s.role(ctx, memberName, lock.ShareUpdateExclusive)
	if err != nil {
		return err
	} else if change.grant && s.Txn.Catalog().IsMemberOf(id, catalog.RoleID(member.ID)) {
		return sqlerr.New(sqlerr.InvalidGrantOperation, "role \"%s\" is a member of role \"%s\"", groupName, memberName)
	}
	s.editRole(member, func(r *catalog.Role) {
		at := slices.IndexFunc(r.MemberOf, func(m catalog.Membership) bool { return m.Role == id })
		switch {
		case at < 0 && !change.grant:
			s.Notify("WARNING", sqlerr.New(sqlerr.Warning, "role \"%s\" is not a member of role \"%s\"", memberName, groupName))
			return
		case at < 0:
			at, r.MemberOf = len(r.MemberOf), append(r.MemberOf, catalog.Membership{Role: id, Grantor: s.Role, Inherit: r.Inherit, Set: true})
		case !change.grant && len(change.options) == 0:
			r.MemberOf = slices.Delete(r.MemberOf, at, at+1)
			return
		}
		m := &r.MemberOf[at]
		for name, on := range change.options {
			*map[string]*bool{"admin": &m.Admin, "inherit": &m.Inherit, "set": &m.Set}[name] = on && change.grant
		}
	})
	return nil
}
