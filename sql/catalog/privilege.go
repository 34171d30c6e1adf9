package catalog

import "slices"

// Privileges is a set of them.
type Privileges uint16

// The privileges, in the order of an aclitem's letters.
const (
	Insert Privileges = 1 << iota
	Select
	Update
	Delete
	Truncate
	References
	Trigger
	Execute
	Usage
	Create
	Temporary
	Connect
)

// PrivilegeLetters has that of each bit.
const PrivilegeLetters = "arwdDxtXUCTc"

// PrivilegeNames has that of each bit.
var PrivilegeNames = []string{"INSERT", "SELECT", "UPDATE", "DELETE", "TRUNCATE", "REFERENCES", "TRIGGER", "EXECUTE", "USAGE", "CREATE", "TEMPORARY", "CONNECT"}

// ColumnPrivileges are those that can be granted on a column.
const ColumnPrivileges = Insert | Select | Update | References

// AllPrivileges returns those that a kind of object has, and those that PUBLIC has on a new one.
func AllPrivileges(kind string) (all, public Privileges) {
	switch kind {
	case "table", "foreign table", "view", "materialized view":
		return ColumnPrivileges | Delete | Truncate | Trigger, 0
	case "sequence":
		return Select | Update | Usage, 0
	case "function", "procedure":
		return Execute, Execute
	case "type":
		return Usage, Usage
	case WrapperKind, ServerKind:
		return Usage, 0
	case "schema":
		return Usage | Create, 0
	case "database":
		return Create | Temporary | Connect, Temporary | Connect
	}
	return 0, 0
}

// Grant is what one role has given another. Grantable is the part that may be passed on.
type Grant struct {
	Grantee, Grantor   RoleID
	Granted, Grantable Privileges
}

// Traits is what an object keeps through every change of its definition. One that has been shared is never changed.
type Traits struct {
	Owner RoleID
	// Grants counts only if Altered is set. Until then the object has the defaults of its kind.
	Grants  []Grant `cbor:",omitempty"`
	Altered bool    `cbor:",omitempty"`
	// Defaults has a database's or a schema's default privileges.
	Defaults []DefaultGrants `cbor:",omitempty"`
	// Settings has the values with which a database's sessions start.
	Settings map[string]string `cbor:",omitempty"`
	Comment  string            `cbor:",omitempty"`
	// The rest is for a database. ConnectionLimit is nil if it has none.
	ConnectionLimit *int `cbor:",omitempty"`
	// Quotas has, by the id of a schema or a role, the most bytes that its tables in the database may take.
	Quotas       map[uint64]int64 `cbor:",omitempty"`
	QuotasPaused bool             `cbor:",omitempty"`
}

// DefaultGrants is what the objects of one kind get when one role creates them. Kind is table, sequence, function, type or schema.
// A database's replace the defaults of the kind, and a schema's add to them.
type DefaultGrants struct {
	Creator RoleID
	Kind    string
	Grants  []Grant
}

// WithTraits returns a copy of an object whose traits have been edited. The function must replace slices and maps, not change them.
func (o *Object) WithTraits(edit func(*Traits)) *Object {
	edited, traits := *o, o.TraitsOrDefault()
	edit(&traits)
	edited.Traits = &traits
	return &edited
}

// TraitsOrDefault returns the object's traits. One with none is the first role's.
func (o *Object) TraitsOrDefault() Traits {
	if o.Traits == nil {
		return Traits{Owner: FirstRole}
	}
	return *o.Traits
}

// Owner returns the role that owns the object.
func (o *Object) Owner() RoleID { return o.TraitsOrDefault().Owner }

// StandardGrants returns those of an object on which nothing has been granted or revoked.
func StandardGrants(kind string, owner RoleID) (grants []Grant) {
	all, public := AllPrivileges(kind)
	if public != 0 {
		grants = append(grants, Grant{Grantee: Public, Grantor: owner, Granted: public})
	}
	return append(grants, Grant{Grantee: owner, Grantor: owner, Granted: all})
}

// Grants returns those in force.
func (o *Object) Grants() []Grant {
	if o.Traits != nil && o.Traits.Altered {
		return o.Traits.Grants
	}
	return StandardGrants(o.Kind(), o.Owner())
}

// Held returns the privileges that a role, which may be Public, has on an object, and those that it may grant.
// If a column is given, its own grants count too.
func (c *Catalog) Held(role RoleID, object *Object, column *Column) (held, grantable Privileges) {
	all, _ := AllPrivileges(object.Kind())
	if c.IsSuperuser(role) {
		return all, all
	}
	roles, grants := c.Reached(role, inherits), object.Grants()
	if slices.Contains(roles, object.Owner()) {
		grantable = all
	}
	if column != nil {
		grants = slices.Concat(grants, column.Grants)
	}
	for _, g := range grants {
		if g.Grantee == Public || slices.Contains(roles, g.Grantee) {
			held, grantable = held|g.Granted, grantable|g.Grantable
		}
	}
	return held, grantable
}
