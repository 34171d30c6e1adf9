package catalog

import "slices"

// ResourceGroup limits the transactions of the roles that are assigned to it. Less than 0 is no limit.
type ResourceGroup struct {
	Concurrency, CPUMaxPercent, CPUWeight int
	// MemoryMB is for all its queries on one host.
	MemoryMB int
	// MinCost is that of the cheapest plan which keeps its slot.
	MinCost int
}

// The groups of the roles that have been assigned to none, under Greenplum's oids, and the roles that carry rights, under PostgreSQL's.
const (
	DefaultGroup uint64 = 6437
	AdminGroup   uint64 = 6438

	Monitor       RoleID = 3373
	ReadAllStats  RoleID = 3375
	SignalBackend RoleID = 4200
)

// GroupKey returns the key of a resource group.
func GroupKey(name string) Key { return Key{Database: Global, Schema: "resource groups", Name: name} }

// Predefined returns the catalog of the objects that every cluster has without storing them.
func Predefined() *Catalog {
	unlimited := &ResourceGroup{Concurrency: -1, CPUMaxPercent: -1, CPUWeight: 100, MemoryMB: -1}
	role := func(name string, id RoleID, memberOf ...Membership) *Object {
		return &Object{Key: RoleKey(name), ID: uint64(id), Role: &Role{Inherit: true, ConnectionLimit: -1, MemberOf: memberOf}}
	}
	c := Empty()
	for _, o := range []*Object{
		{Key: GroupKey("default_group"), ID: DefaultGroup, Group: unlimited}, {Key: GroupKey("admin_group"), ID: AdminGroup, Group: unlimited},
		role("pg_read_all_stats", ReadAllStats), role("pg_signal_backend", SignalBackend),
		role("pg_monitor", Monitor, Membership{Role: ReadAllStats, Grantor: FirstRole, Inherit: true, Set: true}),
	} {
		c = c.Apply(Change{Key: o.Key, Object: o})
	}
	return c
}

// Groups returns the resource groups, by name.
func (c *Catalog) Groups() []*Object {
	c.listGroups.Do(func() { c.groups = c.Inside(GroupKey("")) })
	return c.groups
}

// Group returns the resource group with an id, or nil.
func (c *Catalog) Group(id uint64) *Object {
	groups := c.Groups()
	if at := slices.IndexFunc(groups, func(o *Object) bool { return o.ID == id }); at >= 0 {
		return groups[at]
	}
	return nil
}

// GroupID returns that of the role's resource group.
func (r *Role) GroupID() uint64 {
	switch {
	case r.Group != 0:
		return r.Group
	case r.Superuser:
		return AdminGroup
	}
	return DefaultGroup
}
