package catalog

import (
	"math/bits"
	"slices"
)

// WithGrant returns a list of grants with one more.
func WithGrant(grants []Grant, more Grant) []Grant {
	grants = slices.Clone(grants)
	at := slices.IndexFunc(grants, func(g Grant) bool { return g.Grantee == more.Grantee && g.Grantor == more.Grantor })
	if at >= 0 {
		grants[at].Granted, grants[at].Grantable = grants[at].Granted|more.Granted, grants[at].Grantable|more.Grantable
	} else if more.Granted != 0 {
		grants = append(grants, more)
	}
	return grants
}

// WithoutGrant returns a list of grants from which some privileges, and the right to pass on some, have been taken.
func WithoutGrant(grants []Grant, less Grant) []Grant {
	grants = slices.Clone(grants)
	for i, g := range grants {
		if g.Grantee == less.Grantee && g.Grantor == less.Grantor {
			grants[i].Granted, grants[i].Grantable = g.Granted&^less.Granted, g.Grantable&^(less.Granted|less.Grantable)
		}
	}
	return slices.DeleteFunc(grants, func(g Grant) bool { return g.Granted == 0 })
}

// Supported returns the part of some grants whose grantors may still give them, by a chain from the owner.
// The chain may also pass through other grants, such as those on a column's table.
func Supported(grants, others []Grant, owner RoleID) (supported []Grant) {
	mayGive := map[RoleID]Privileges{owner: ^Privileges(0)}
	for growing := true; growing; {
		growing = false
		for _, g := range slices.Concat(grants, others) {
			if more := g.Grantable & mayGive[g.Grantor] &^ mayGive[g.Grantee]; more != 0 {
				mayGive[g.Grantee], growing = mayGive[g.Grantee]|more, true
			}
		}
	}
	for _, g := range grants {
		g.Granted, g.Grantable = g.Granted&mayGive[g.Grantor], g.Grantable&mayGive[g.Grantor]
		supported = WithGrant(supported, g)
	}
	return supported
}

// Reassigned returns a list of grants in which one role has taken another's place.
func Reassigned(grants []Grant, from, to RoleID) (reassigned []Grant) {
	for _, g := range grants {
		if g.Grantee == from {
			g.Grantee = to
		}
		if g.Grantor == from {
			g.Grantor = to
		}
		reassigned = WithGrant(reassigned, g)
	}
	return reassigned
}

// OwnColumns returns the columns of a table or view, to be changed in a Clone. Other objects have none.
func (o *Object) OwnColumns() []Column {
	if o.Table == nil && o.View == nil {
		return nil
	}
	return o.Columns()
}

// MentionsInGrants reports whether a role is in an object's grants, those of its columns, or its default privileges.
func (o *Object) MentionsInGrants(role RoleID) bool {
	mentions := func(grants []Grant) bool {
		return slices.ContainsFunc(grants, func(g Grant) bool { return g.Grantee == role || g.Grantor == role })
	}
	traits := o.TraitsOrDefault()
	return mentions(traits.Grants) || slices.ContainsFunc(o.OwnColumns(), func(c Column) bool { return mentions(c.Grants) }) ||
		slices.ContainsFunc(traits.Defaults, func(d DefaultGrants) bool { return d.Creator == role || mentions(d.Grants) })
}

// DefaultsKind returns the kind under which an object gets default privileges.
func (o *Object) DefaultsKind() string {
	switch kind := o.Kind(); kind {
	case "foreign table", "view", "materialized view":
		return "table"
	case "procedure":
		return "function"
	default:
		return kind
	}
}

// DefaultsFor returns a database's or a schema's default privileges for one creator and kind. The object may be nil.
func (o *Object) DefaultsFor(creator RoleID, kind string) (_ []Grant, found bool) {
	if o != nil {
		for _, d := range o.TraitsOrDefault().Defaults {
			if d.Creator == creator && d.Kind == kind {
				return d.Grants, true
			}
		}
	}
	return nil, false
}

// NewTraits returns those of an object that a role is creating.
func (c *Catalog) NewTraits(object *Object, owner RoleID) *Traits {
	t, kind := &Traits{Owner: owner}, object.DefaultsKind()
	t.Grants, t.Altered = c.Get(Key{Database: object.Key.Database}).DefaultsFor(owner, kind)
	if more, found := c.Get(object.Key.Parent()).DefaultsFor(owner, kind); found && object.Key.Name != "" {
		if !t.Altered {
			t.Grants, t.Altered = StandardGrants(kind, owner), true
		}
		for _, g := range more {
			t.Grants = WithGrant(t.Grants, g)
		}
	}
	return t
}

// Grantor returns the role as which another gives some privileges on an object or its column: the owner if it has the owner's rights,
// and otherwise the one among its roles that may give the most. It also returns which that may give.
func (c *Catalog) Grantor(role RoleID, object *Object, column *Column, wanted Privileges) (grantor RoleID, grantable Privileges) {
	if c.HasRightsOf(role, object.Owner()) {
		return object.Owner(), wanted
	}
	grants := object.Grants()
	if column != nil {
		grants = slices.Concat(grants, column.Grants)
	}
	grantor = role
	for _, candidate := range c.Reached(role, inherits) {
		var theirs Privileges
		for _, g := range grants {
			if g.Grantee == candidate {
				theirs |= g.Grantable & wanted
			}
		}
		if bits.OnesCount16(uint16(theirs)) > bits.OnesCount16(uint16(grantable)) {
			grantor, grantable = candidate, theirs
		}
	}
	return grantor, grantable
}
