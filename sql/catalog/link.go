package catalog

import (
	"fmt"
	"slices"
)

// The kinds of Link.
const (
	WrapperKind = "foreign-data wrapper"
	ServerKind  = "server"
	MappingKind = "user mapping"
)

// PostgresWrapper names the one wrapper that servers can have, and its extension.
const PostgresWrapper = "postgres_fdw"

// Link is a part of the way from a database to others: its wrapper, a server, or a role's mapping for one.
type Link struct {
	Kind, Database string
	// Name is empty for a mapping.
	Name          string `cbor:",omitempty"`
	Type, Version string `cbor:",omitempty"`
	// Server and Role, which may be Public, are a mapping's.
	Server uint64 `cbor:",omitempty"`
	Role   RoleID `cbor:",omitempty"`
	// Options may hold a password, which nothing shows.
	Options Options `cbor:",omitempty"`
}

// Options is a list in which no name repeats.
type Options []Option

// Get returns the value of one, or a default.
func (list Options) Get(name, otherwise string) string {
	if at := slices.IndexFunc(list, func(o Option) bool { return o.Name == name }); at >= 0 {
		return list[at].Value
	}
	return otherwise
}

// Key returns that of the link's object.
func (l *Link) Key() Key {
	if l.Kind == MappingKind {
		return linksKey(l.Database, l.Kind).Sibling(fmt.Sprint(l.Server, " ", l.Role))
	}
	return linksKey(l.Database, l.Kind).Sibling(l.Name)
}

func linksKey(database, kind string) Key { return Key{Database: Global, Schema: kind + " " + database} }

// Links returns those of one kind that a database has.
func (c *Catalog) Links(database, kind string) []*Object {
	return c.Inside(linksKey(database, kind))
}

// Mapping returns the one by which a role uses a server, or nil.
func (c *Catalog) Mapping(server *Object, role RoleID) *Object {
	for _, role := range []RoleID{role, Public} {
		if found := c.Get((&Link{Kind: MappingKind, Database: server.Link.Database, Server: server.ID, Role: role}).Key()); found != nil {
			return found
		}
	}
	return nil
}

// IsRemote reports whether a table's rows are in another database.
func (t *Table) IsRemote() bool { return t != nil && t.Foreign != nil && t.Foreign.Remote != 0 }
