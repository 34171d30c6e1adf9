// Package catalog describes databases, schemas and relations. A Catalog is immutable:
// a transaction applies its own changes to the committed one, so DDL rolls back by being forgotten.
// Objects are stored as they are declared here, so a field is never renamed or given a new meaning.
package catalog

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"troupe/sql/types"

	iradix "github.com/hashicorp/go-immutable-radix/v2"
)

// Key names an object. A database has only the first part, and a schema the first two.
type Key struct {
	Database, Schema, Name string
}

// Parent returns the key of the schema or database that holds the object.
func (k Key) Parent() Key {
	if k.Name != "" {
		return Key{Database: k.Database, Schema: k.Schema}
	}
	return Key{Database: k.Database}
}

// Path is the key as bytes, of which the paths of all that the object holds are extensions.
func (k Key) Path() []byte {
	path := make([]byte, 0, len(k.Database)+len(k.Schema)+len(k.Name)+3)
	for _, part := range []string{k.Database, k.Schema, k.Name} {
		if part != "" {
			path = append(append(path, part...), 0)
		}
	}
	return path
}

// TemporaryPrefix starts the name of each schema that holds a session's temporary relations.
const TemporaryPrefix = "pg_temp_"

// Temporary reports whether the object ends with its session.
func (k Key) Temporary() bool { return strings.HasPrefix(k.Schema, TemporaryPrefix) }

// Sibling returns the key of another name in the same schema.
func (k Key) Sibling(name string) Key { return Key{k.Database, k.Schema, name} }

// Object is a role, a database, a schema, a type, a routine or a relation: a table, view, sequence or index.
type Object struct {
	Key      Key
	ID       uint64
	Table    *Table         `cbor:",omitempty"`
	View     *View          `cbor:",omitempty"`
	Sequence *Sequence      `cbor:",omitempty"`
	Type     *Type          `cbor:",omitempty"`
	Routine  *Routine       `cbor:",omitempty"`
	Role     *Role          `cbor:",omitempty"`
	Group    *ResourceGroup `cbor:",omitempty"`
	Link     *Link          `cbor:",omitempty"`
	Task     *Task          `cbor:",omitempty"`
	Traits   *Traits        `cbor:",omitempty"`
	// IndexOf names the table, in the same schema, that describes the index. The object only holds the name.
	IndexOf string `cbor:",omitempty"`
}

// Kind returns the SQL word for the object.
func (o *Object) Kind() string {
	switch {
	case o.IsMaterialized():
		return "materialized view"
	case o.Link != nil:
		return o.Link.Kind
	case o.Task != nil:
		return "task"
	case o.IsForeign():
		return "foreign table"
	case o.Table != nil:
		return "table"
	case o.View != nil:
		return "view"
	case o.Sequence != nil:
		return "sequence"
	case o.Type != nil:
		return "type"
	case o.Routine != nil && o.Routine.Procedure:
		return "procedure"
	case o.Routine != nil:
		return "function"
	case o.Role != nil:
		return "role"
	case o.Group != nil:
		return "resource group"
	case o.IndexOf != "":
		return "index"
	case o.Key.Schema != "":
		return "schema"
	}
	return "database"
}

// Change creates or replaces an object or, if Object is nil, drops it.
type Change struct {
	Key    Key
	Object *Object
	// Moved marks the drop of a name whose table lives on under another, and so keeps its storage.
	Moved bool
}

// Catalog is every object at one moment.
type Catalog struct {
	// families and dependents are indexes of some of the objects.
	objects, families, dependents *iradix.Tree[*Object]
	// contents has a *Contents for each database that has been asked for.
	contents sync.Map
	// trees has the *Tree of each partitioned table that has been asked for.
	trees sync.Map
	// byID, roles and groups are filled in when they are first needed.
	byID                             map[uint64]*Object
	roles                            map[RoleID]*Object
	groups                           []*Object
	indexIDs, indexRoles, listGroups sync.Once
}

// Empty returns a catalog with no objects.
func Empty() *Catalog {
	return &Catalog{objects: iradix.New[*Object](), families: iradix.New[*Object](), dependents: iradix.New[*Object]()}
}

// Get returns an object, or nil.
func (c *Catalog) Get(key Key) *Object {
	object, _ := c.objects.Get(key.Path())
	return object
}

// ByID returns the object that has an id, or that holds the check or foreign key which has it, or nil.
func (c *Catalog) ByID(id uint64) *Object {
	c.indexIDs.Do(func() {
		c.byID = make(map[uint64]*Object, c.objects.Len())
		for _, o := range c.Inside(Key{}) {
			c.byID[o.ID] = o
			for _, check := range o.Checks() {
				c.byID[check.ID] = o
			}
			for i := 0; o.Table != nil && i < len(o.Table.ForeignKeys); i++ {
				c.byID[o.Table.ForeignKeys[i].ID] = o
			}
		}
	})
	return c.byID[id]
}

// Contents is all that a database holds, in key order. It is shared, and must not be changed.
type Contents struct {
	Objects, Schemas []*Object
	// LastID is the highest that an object has.
	LastID uint64
}

// Contents is Inside for a database, and is worked out just once.
func (c *Catalog) Contents(database string) *Contents {
	if known, ok := c.contents.Load(database); ok {
		return known.(*Contents)
	}
	contents := &Contents{Objects: c.Inside(Key{Database: database})}
	for _, o := range contents.Objects {
		if contents.LastID = max(contents.LastID, o.ID); o.Key.Name == "" {
			contents.Schemas = append(contents.Schemas, o)
		}
	}
	c.contents.Store(database, contents)
	return contents
}

// Inside returns all that an object holds, directly or not, in key order.
// The zero key holds everything.
func (c *Catalog) Inside(key Key) []*Object { return inside(c.objects, key) }

// Dependents is Inside without the indexes, and without the partitions that hold and name no type of the catalog.
// It has all that can depend on a relation or a type, and is short however many partitions there are.
func (c *Catalog) Dependents(key Key) []*Object { return inside(c.dependents, key) }

func (o *Object) mayDepend() bool {
	if o.Table == nil || o.Table.Partition == nil {
		return o.IndexOf == ""
	}
	return slices.ContainsFunc(o.Types(), func(t *types.Type) bool { return t.Shape != "" }) ||
		slices.ContainsFunc(o.Texts(), func(text *string) bool { return qualifiedName.MatchString(*text) })
}

// qualifiedName matches wherever a stored text may have a name with a schema, as that of a type always is.
var qualifiedName = regexp.MustCompile(`\.\D`)

func inside(objects *iradix.Tree[*Object], key Key) []*Object {
	var found []*Object
	objects.Root().WalkPrefix(key.Path(), func(_ []byte, object *Object) bool {
		if object.Key != key {
			found = append(found, object)
		}
		return false
	})
	return found
}

// Apply returns the catalog after some changes.
func (c *Catalog) Apply(changes ...Change) *Catalog {
	if len(changes) == 0 {
		return c
	}
	txn, families, dependents := c.objects.Txn(), c.families.Txn(), c.dependents.Txn()
	for _, change := range changes {
		var old *Object
		if change.Object == nil {
			old, _ = txn.Delete(change.Key.Path())
		} else {
			old, _ = txn.Insert(change.Key.Path(), change.Object)
		}
		if refile(families, old, change.Object); change.Object != nil && change.Object.mayDepend() {
			dependents.Insert(change.Key.Path(), change.Object)
		} else {
			dependents.Delete(change.Key.Path())
		}
	}
	return &Catalog{objects: txn.Commit(), families: families.Commit(), dependents: dependents.Commit()}
}
