// Package sysview is the system catalogs: the tables, views and functions of pg_catalog and information_schema.
// A table is virtual. Its rows are made from the immutable catalog while the ordinary executor reads them, on the
// coordinator, and only the columns that are read are computed. A view is SQL text over those tables.
package sysview

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"troupe/actors/node"
	"troupe/gateway/activity"
	"troupe/gateway/setting"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

// The system's schemas.
const (
	Schema            = "pg_catalog"
	InformationSchema = "information_schema"
	Toolkit           = "gp_toolkit"
	DiskQuota         = "diskquota"
)

// IsSchema reports whether a schema is one of the system's.
func IsSchema(name string) bool { return name == Schema || name == InformationSchema }

// IsUnlisted reports whether a schema is one of Greenplum's extensions. Every database has their objects,
// but the catalogs do not list them, since PostgreSQL's tools would take them for the user's.
func IsUnlisted(name string) bool { return name == Toolkit || name == DiskQuota }

// Server is what the tables describe.
type Server struct {
	Node     *node.Leader
	Activity *activity.Registry
	// Port is where clients connect.
	Port int
}

// Reader is a statement's view of a server. It is immutable, so a running query can keep it.
type Reader struct {
	Server
	Catalog  *catalog.Catalog
	Database string
	PID      int32
	Role     catalog.RoleID
	Settings setting.Settings
	// Path has the schemas of the search path that exist, and Temporary is the session's own, if it has one.
	Path      []string
	Temporary string
	Cursors   []Cursor
	// Search finds an object of the catalog by its name as written.
	Search func(name catalog.Key, wanted func(*catalog.Object) bool) *catalog.Object

	// Statement is the client's. EditDatabase changes the database's traits in its transaction, by the end of the query.
	Statement    *activity.Statement
	EditDatabase func(edit func(*catalog.Traits)) error
	moment       atomic.Pointer[activity.Moment]
	measured     measured
	// searched is filled in when it is first needed.
	searched     []string
	listSearched sync.Once
}

// Has reports whether a name, as written, is that of a system table or view.
func (r *Reader) Has(name catalog.Key) bool { return r.systemRelation(name) != nil }

// Open returns a table or view that the reader Has.
func (r *Reader) Open(name catalog.Key) (bind.Relation, error) {
	found := r.systemRelation(name)
	if held, _ := r.Catalog.Held(r.Role, found.object, nil); held&catalog.Select == 0 {
		return bind.Relation{}, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for %s %s", found.object.Kind(), name.Name)
	}
	return found.open(r), nil
}

// object returns what has an oid in the database or in none, or nil.
func (r *Reader) object(id int64) *catalog.Object {
	if o := r.holder(id); o != nil && o.ID == uint64(id) {
		return o
	}
	return nil
}

// holder is object, but also finds the table or domain of a constraint.
func (r *Reader) holder(id int64) *catalog.Object {
	o := r.Catalog.ByID(uint64(id))
	switch {
	case o == nil:
		return system().byID[uint64(id)]
	case o.Key.Database == r.Database || o.Key.Database == catalog.Global || o.Key.Schema == "":
		return o
	}
	return nil
}

// get returns the object that has a key, or nil.
func (r *Reader) get(key catalog.Key) *catalog.Object {
	if found := r.Catalog.Get(key); found != nil && !IsSchema(key.Schema) {
		return found
	}
	return system().byKey[catalog.Key{Schema: key.Schema, Name: key.Name}]
}

func (r *Reader) contents() *catalog.Contents { return r.Catalog.Contents(r.Database) }

func (r *Reader) schemaOf(o *catalog.Object) *catalog.Object {
	if isSystem(o) {
		return r.get(o.Key.Parent())
	}
	schemas := r.contents().Schemas
	at, _ := slices.BinarySearchFunc(schemas, o.Key.Schema, func(s *catalog.Object, name string) int { return strings.Compare(s.Key.Schema, name) })
	return schemas[at]
}
