package command

import (
	"context"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/gateway/sysview"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// names finds relations by their names as written. It is immutable, so a running query can keep it.
type names struct {
	catalog  *catalog.Catalog
	database string
	// path is the search path, and temporary the session's own schema, if it has one.
	path      []string
	temporary string
}

func (s *Scope) names() names {
	n := names{catalog: s.Txn.Catalog(), database: s.Env.Database, temporary: s.Local.schema}
	for _, schema := range s.Settings.SearchPath() {
		if schema == "$user" {
			schema = s.Env.User
		}
		if found := n.catalog.Get(s.schemaKey(schema)); schema == temporaryAlias || sysview.IsSchema(schema) || sysview.IsUnlisted(schema) || schema != "" && found != nil && s.need(found, catalog.Usage) == nil {
			n.path = append(n.path, schema)
		}
	}
	return n
}

// lookUp finds a relation.
func (n names) lookUp(name catalog.Key) *catalog.Object {
	return n.search(name, func(o *catalog.Object) bool { return o.Type == nil })
}

func (n names) search(name catalog.Key, wanted func(*catalog.Object) bool) *catalog.Object {
	schemas := []string{name.Schema}
	if name.Schema == "" {
		if schemas = n.path; n.temporary != "" && !slices.Contains(schemas, temporaryAlias) {
			schemas = append([]string{temporaryAlias}, schemas...)
		}
	}
	for _, schema := range schemas {
		if schema == temporaryAlias && n.temporary != "" {
			schema = n.temporary
		}
		if found := n.catalog.Get(catalog.Key{Database: n.database, Schema: schema, Name: name.Name}); found != nil && wanted(found) {
			return found
		}
	}
	return nil
}

func (s *Scope) schemaKey(name string) catalog.Key {
	return catalog.Key{Database: s.Env.Database, Schema: name}
}

// searchPath returns the schemas of search_path that exist.
func (s *Scope) searchPath() []string { return s.names().path }

func written(name catalog.Key) string {
	return strings.Join(slices.DeleteFunc([]string{name.Database, name.Schema, name.Name}, func(part string) bool { return part == "" }), ".")
}

// dottedName reads the parts of a relation's name.
func dottedName(parts []string) (catalog.Key, error) {
	if len(parts) > 3 {
		return catalog.Key{}, sqlerr.New(sqlerr.SyntaxError, "improper relation name (too many dotted names): %s", strings.Join(parts, "."))
	}
	parts = append(make([]string, 3-len(parts)), parts...)
	return catalog.Key{Database: parts[0], Schema: parts[1], Name: parts[2]}, nil
}

// qualified returns a relation's name as SQL text that no search path can change.
func qualified(key catalog.Key) string {
	return parse.QuoteIdentifier(key.Schema) + "." + parse.QuoteIdentifier(key.Name)
}

// title names an object in a message, with its schema if the search path would not find it.
func (s *Scope) title(object *catalog.Object) string {
	switch found := s.names().search(catalog.Key{Name: object.Key.Name}, func(*catalog.Object) bool { return true }); {
	case object.Link != nil:
		return s.linkTitle(object.Link)
	case object.Task != nil:
		return "task " + object.Task.Name
	case object.Routine != nil:
		return s.routineTitle(object)
	case object.Key.Name == "":
		return "schema " + object.Key.Schema
	case found != nil && found.Key == object.Key:
		return object.Kind() + " " + parse.QuoteIdentifier(object.Key.Name)
	}
	return object.Kind() + " " + qualified(object.Key)
}

func checkDatabase(name catalog.Key, current string) error {
	if name.Database != "" && name.Database != current {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cross-database references are not implemented: \"%s\"", written(name))
	}
	return nil
}

func undefinedRelation(name catalog.Key) error {
	return sqlerr.New(sqlerr.UndefinedTable, "relation \"%s\" does not exist", written(name))
}

func undefinedSchema(name string) error {
	return sqlerr.New(sqlerr.InvalidSchemaName, "schema \"%s\" does not exist", name)
}

func wrongKind(name, wanted string) *sqlerr.Error {
	return sqlerr.New(sqlerr.WrongObjectType, "\"%s\" is not %s", name, withArticle(wanted))
}

func withArticle(kind string) string {
	if kind == "index" {
		return "an index"
	}
	return "a " + kind
}

// reader returns the statement's view of the system catalogs.
func (s *Scope) reader(visible names) *sysview.Reader {
	return &sysview.Reader{
		Server: s.Server, Catalog: visible.catalog, Database: visible.database, PID: s.Env.BackendPID, Role: s.Role, Settings: *s.Settings,
		Path: visible.path, Temporary: visible.temporary, Search: visible.search, Cursors: s.Local.Cursors, Statement: s.Activity, EditDatabase: s.editDatabase,
	}
}

// object finds a relation of the catalog by its name as written, and locks it.
func (s *Scope) object(ctx context.Context, name catalog.Key, mode lock.Mode) (*catalog.Object, error) {
	return s.objectLockedBy(ctx, name, func(key catalog.Key) error { return s.lock(ctx, key, mode) })
}

// objectIfAllowed checks before it waits for a lock, so that a role with no rights holds nobody up, and again once it has it.
func (s *Scope) objectIfAllowed(ctx context.Context, name catalog.Key, allowed, acquire func(catalog.Key) error) (*catalog.Object, error) {
	return s.objectLockedBy(ctx, name, func(key catalog.Key) error {
		if err := allowed(key); err != nil {
			return err
		} else if err := acquire(key); err != nil {
			return err
		}
		return allowed(key)
	})
}

// ownObject finds and locks a relation that the current role owns.
func (s *Scope) ownObject(ctx context.Context, name catalog.Key, mode lock.Mode) (*catalog.Object, error) {
	return s.objectIfAllowed(ctx, name, s.mustOwnNamed, func(key catalog.Key) error { return s.lock(ctx, key, mode) })
}

func (s *Scope) objectLockedBy(ctx context.Context, name catalog.Key, acquire func(catalog.Key) error) (*catalog.Object, error) {
	if err := checkDatabase(name, s.Env.Database); err != nil {
		return nil, err
	}
	if s.reader(s.names()).Has(name) {
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied: \"%s\" is a system catalog", name.Name)
	}
	// While this waits for the lock, the name may come to mean something else.
	visible := s.names()
	for found := visible.lookUp(name); found != nil; {
		locked := found.Key
		if s.isOfAnotherSession(locked) {
			return nil, errAnotherSession
		} else if err := acquire(locked); err != nil {
			return nil, err
		}
		if s.Txn.Catalog() != visible.catalog {
			visible = s.names()
			s.offerCatalog()
		}
		if found = visible.lookUp(name); found != nil && found.Key == locked {
			return found, nil
		}
	}
	return nil, undefinedRelation(name)
}

// relation finds and locks what a query can read.
func (s *Scope) relation(ctx context.Context, name catalog.Key, mode lock.Mode) (bind.Relation, error) {
	if s.cutOff != nil && !sysview.DescribesCluster(name.Name) {
		return bind.Relation{}, s.cutOff
	} else if system := s.reader(s.names()); system.Has(name) {
		found, err := system.Open(name)
		return found, firstError(checkDatabase(name, s.Env.Database), err)
	}
	switch found, err := s.object(ctx, name, mode); {
	case err != nil:
		return bind.Relation{}, err
	case found.IndexOf != "":
		return bind.Relation{}, sqlerr.New(sqlerr.WrongObjectType, "cannot open relation \"%s\"", name.Name).WithDetail("This operation is not supported for indexes.")
	case found.Sequence != nil:
		return bind.Relation{Object: &catalog.Object{Key: found.Key, ID: found.ID, Table: &catalog.Table{Name: name.Name, Columns: found.Columns()}}, Virtual: logical.VirtualRow(func() []types.Value {
			at := s.counters().Position(found.Sequence)
			return []types.Value{types.IntValue(at.Value), types.IntValue(0), types.BoolValue(at.Called)}
		})}, nil
	default:
		return bind.Relation{Object: found}, nil
	}
}

// objectOfKind finds and locks a relation that must be of one kind.
func (s *Scope) objectOfKind(ctx context.Context, name catalog.Key, kind string, mode lock.Mode) (*catalog.Object, error) {
	found, err := s.object(ctx, name, mode)
	if err == nil && found.Kind() != kind {
		return nil, wrongKind(name.Name, kind)
	}
	return found, err
}

// table finds and locks a stored table.
func (s *Scope) table(ctx context.Context, name catalog.Key, mode lock.Mode) (*catalog.Object, error) {
	return s.objectOfKind(ctx, name, "table", mode)
}

// claim locks the name of a relation that is to be created, and returns what has that name now, if anything.
func (s *Scope) claim(ctx context.Context, relation *pg.RangeVar) (key catalog.Key, existing *catalog.Object, err error) {
	key = bind.WrittenName(relation)
	if err := checkDatabase(key, s.Env.Database); err != nil {
		return key, nil, err
	}
	switch schemas := s.searchPath(); {
	case key.Schema != "":
	case relation.Relpersistence == temporary:
		key.Schema = temporaryAlias
	case len(schemas) == 0:
		return key, nil, sqlerr.New(sqlerr.InvalidSchemaName, "no schema has been selected to create in").At(relation.Location)
	default:
		key.Schema = schemas[0]
	}
	switch {
	case key.Schema == temporaryAlias || key.Schema == s.Local.schema:
		key.Schema, err = s.temporarySchema(ctx)
	case key.Temporary():
		err = sqlerr.New(sqlerr.InvalidTableDefinition, "cannot create relations in temporary schemas of other sessions")
	case relation.Relpersistence == temporary:
		err = sqlerr.New(sqlerr.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema")
	}
	if key.Database = s.Env.Database; err == nil {
		existing, err = s.claimKey(ctx, key)
	}
	if existing != nil && existing.Type != nil && (!existing.Type.Of.IsRecord() || existing.Type.Of.Domain() != 0) {
		err = s.alreadyExists(sqlerr.DuplicateObject, "type", key.Name, false)
	}
	if err != nil {
		return key, nil, sqlerr.From(err).At(relation.Location)
	}
	return key, existing, nil
}

func (s *Scope) claimKey(ctx context.Context, key catalog.Key) (existing *catalog.Object, err error) {
	if sysview.IsSchema(key.Schema) {
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to create \"%s.%s\"", key.Schema, key.Name)
	}
	if err := s.lock(ctx, key.Parent(), lock.AccessShare); err != nil {
		return nil, err
	}
	if s.Txn.Catalog().Get(key.Parent()) == nil {
		return nil, undefinedSchema(key.Schema)
	} else if err := s.mayCreateIn(key); err != nil {
		return nil, err
	}
	// A name that is taken needs no exclusive lock, which would wait for its readers.
	if s.Txn.Catalog().Get(key) == nil {
		err = s.lock(ctx, key, lock.AccessExclusive)
	}
	return s.Txn.Catalog().Get(key), err
}

// claimNew locks a name that must be free.
func (s *Scope) claimNew(ctx context.Context, key catalog.Key) error {
	existing, err := s.claimKey(ctx, key)
	if err == nil && existing != nil {
		return s.alreadyExists(sqlerr.DuplicateTable, "relation", key.Name, false)
	}
	return err
}

// alreadyExists reports a name that is taken: as a notice if that was foreseen, and otherwise as an error.
func (s *Scope) alreadyExists(code sqlerr.Code, kind, name string, foreseen bool) error {
	if !foreseen {
		return sqlerr.New(code, "%s \"%s\" already exists", kind, name)
	}
	s.Notify("NOTICE", sqlerr.New(code, "%s \"%s\" already exists, skipping", kind, name))
	return nil
}

// chooseName returns a free name for an index, constraint or sequence of a table.
func (s *Scope) chooseName(table *catalog.Object, columns []string, label string) string {
	name := parse.DerivedName(table.Key.Name, columns, label)
	for n := 1; table.Table.HasConstraint(name) || s.Txn.Catalog().Get(table.Key.Sibling(name)) != nil; n++ {
		name = parse.DerivedName(table.Key.Name, columns, label+strconv.Itoa(n))
	}
	return name
}
