package catalog

import (
	"slices"
	"time"
)

// RoleID is the id of a role's object.
type RoleID uint64

const (
	// Public stands for every role in a grant.
	Public RoleID = 0
	// FirstRole is the superuser that a cluster is made with, under PostgreSQL's oid.
	FirstRole RoleID = 10
	// FirstRoleName is its name.
	FirstRoleName = "gpadmin"
)

// Global holds the objects that belong to no database. No SQL name can be equal to it, since it is not UTF-8.
const Global = "\xff"

// RoleKey returns the key of a role.
func RoleKey(name string) Key { return Key{Database: Global, Schema: "roles", Name: name} }

// Role is a user or a group.
type Role struct {
	Superuser, Login, Inherit, CreateDB, CreateRole bool
	// Replication and BypassRLS are only recorded, since Troupe has neither.
	Replication, BypassRLS bool `cbor:",omitempty"`
	// ExternalRights has what CREATEEXTTABLE has given.
	ExternalRights []ExternalRight `cbor:",omitempty"`
	// ConnectionLimit is -1 if there is none.
	ConnectionLimit int
	// Group is the id of its resource group, or 0 for the usual one.
	Group uint64 `cbor:",omitempty"`
	// Verifier is the stored password, or empty. No view may show it.
	Verifier   string    `cbor:",omitempty"`
	ValidUntil time.Time `cbor:",omitzero"`
	// MemberOf lists the roles that have been granted to this one.
	MemberOf []Membership `cbor:",omitempty"`
	// Settings has the values with which its sessions start.
	Settings map[string]string `cbor:",omitempty"`
}

// Membership is the grant of a role.
type Membership struct {
	Role, Grantor RoleID
	// Admin lets the member grant the role, Inherit gives it the role's rights, and Set lets it SET ROLE.
	Admin, Inherit, Set bool
}

// Roles returns them all, by name.
func (c *Catalog) Roles() []*Object { return c.Inside(Key{Database: Global, Schema: "roles"}) }

// Role returns the role with an id, or nil.
func (c *Catalog) Role(id RoleID) *Object {
	c.indexRoles.Do(func() {
		c.roles = map[RoleID]*Object{}
		for _, role := range c.Roles() {
			c.roles[RoleID(role.ID)] = role
		}
	})
	return c.roles[id]
}

// IsSuperuser reports whether a role is one.
func (c *Catalog) IsSuperuser(id RoleID) bool {
	role := c.Role(id)
	return role != nil && role.Role.Superuser
}

// Reached lists a role, and those that it is a member of through memberships which pass a test.
func (c *Catalog) Reached(from RoleID, through func(Membership) bool) []RoleID {
	reached := []RoleID{from}
	for i := 0; i < len(reached); i++ {
		if role := c.Role(reached[i]); role != nil {
			for _, m := range role.Role.MemberOf {
				if through(m) && !slices.Contains(reached, m.Role) {
					reached = append(reached, m.Role)
				}
			}
		}
	}
	return reached
}

func inherits(m Membership) bool { return m.Inherit }

// HasRightsOf reports whether a role has all the rights of another, without SET ROLE.
func (c *Catalog) HasRightsOf(role, other RoleID) bool {
	return role == other || c.IsSuperuser(role) || slices.Contains(c.Reached(role, inherits), other)
}

// CanBecome reports whether a role may SET ROLE to another.
func (c *Catalog) CanBecome(role, other RoleID) bool {
	return c.IsSuperuser(role) || slices.Contains(c.Reached(role, func(m Membership) bool { return m.Set }), other)
}

// IsMemberOf reports whether a role is another, or a member of it in any way.
func (c *Catalog) IsMemberOf(role, other RoleID) bool {
	return slices.Contains(c.Reached(role, func(Membership) bool { return true }), other)
}

// Administers reports whether a role may grant another.
func (c *Catalog) Administers(role, other RoleID) bool {
	return c.IsSuperuser(role) || slices.ContainsFunc(c.Reached(role, inherits), func(id RoleID) bool {
		holder := c.Role(id)
		return holder != nil && slices.ContainsFunc(holder.Role.MemberOf, func(m Membership) bool { return m.Role == other && m.Admin })
	})
}
