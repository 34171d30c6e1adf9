package sysview

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file goes between objects and their names, for the reg* types and the functions that test visibility.

// temporaryAlias names the session's own schema.
const temporaryAlias = "pg_temp"

func init() {
	visible := func(name string, find func(*Reader, int64) *catalog.Object) {
		declare("pg_"+name+"_is_visible(oid) bool", func(r *Reader, args values) (types.Value, error) {
			if o := find(r, args[0].Word); o != nil {
				return flag(r.isVisible(o)), nil
			} else if name == "type" && r.ObjectName(types.Regtype, uint32(args[0].Word)) != "" {
				return flag(true), nil
			}
			return types.Null, nil
		})
	}
	visible("table", func(r *Reader, id int64) *catalog.Object {
		o := r.object(id)
		return either(o != nil && isRelation(o), o, nil)
	})
	visible("type", (*Reader).typeObject)
	visible("function", (*Reader).routine)
	// All of these are in pg_catalog, which is always searched.
	for name, exists := range map[string]func(*Reader, int64) bool{
		"operator":  func(r *Reader, id int64) bool { return r.ObjectName(types.Regoper, uint32(id)) != "" },
		"collation": func(_ *Reader, id int64) bool { return collationNames[id] != "" },
		"opclass": func(r *Reader, id int64) bool {
			return id == firstClassID+anyRangeOID || id > firstClassID && r.ObjectName(types.Regtype, uint32(id-firstClassID)) != ""
		},
	} {
		declare("pg_"+name+"_is_visible(oid) bool", func(r *Reader, args values) (types.Value, error) {
			return either(exists(r, args[0].Word), flag(true), types.Null), nil
		})
	}
	declare("current_schemas(bool) _name", func(r *Reader, args values) (types.Value, error) {
		return types.ArrayValue(types.ClassText, each(either(args.isTrue(0), r.schemas(), r.namedSchemas()), text)...), nil
	})
	declare("pg_my_temp_schema() oid", func(r *Reader, _ values) (types.Value, error) {
		if o := r.schema(temporaryAlias); o != nil {
			return number(o.ID), nil
		}
		return number(0), nil
	})
	declare("pg_is_other_temp_schema(oid) bool", func(r *Reader, args values) (types.Value, error) {
		o := r.object(args[0].Word)
		return flag(o != nil && isSchema(o) && o.Key.Temporary() && o.Key.Schema != r.Temporary), nil
	})
}

// namedSchemas returns those of the search path, under their own names.
func (r *Reader) namedSchemas() (names []string) {
	for _, name := range r.Path {
		if name = either(name == temporaryAlias, r.Temporary, name); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// schemas returns all that are searched, in order.
func (r *Reader) schemas() []string {
	r.listSearched.Do(func() {
		r.searched = r.namedSchemas()
		for _, implied := range []string{Schema, r.Temporary} {
			if implied != "" && !slices.Contains(r.searched, implied) {
				r.searched = slices.Insert(r.searched, 0, implied)
			}
		}
	})
	return r.searched
}

func (r *Reader) schema(name string) *catalog.Object {
	if name = either(name == temporaryAlias, r.Temporary, name); name == "" {
		return nil
	}
	return r.get(catalog.Key{Database: r.Database, Schema: name})
}

// relationNamed finds anything that is in pg_class by its name as written, or returns nil.
func (r *Reader) relationNamed(name catalog.Key) *catalog.Object {
	if found := r.systemRelation(name); found != nil {
		return found.object
	}
	return r.Search(name, isRelation)
}

// routinesNamed returns those that a name as written can call, the system's first. An earlier schema's hide a later one's.
func (r *Reader) routinesNamed(name catalog.Key) (found []*catalog.Object) {
	schemas := []string{either(name.Schema == temporaryAlias, r.Temporary, name.Schema)}
	if name.Schema == "" {
		schemas = slices.DeleteFunc(slices.Clone(r.schemas()), func(schema string) bool { return schema == r.Temporary })
	}
	for _, schema := range schemas {
		own := r.Catalog.Overloads(catalog.Key{Database: r.Database, Schema: schema}, name.Name)
		for _, b := range builtins().byName[name.Name] {
			if b.schema == schema && !b.isOperator() {
				own = append(own, b.object())
			}
		}
		for _, o := range own {
			if !slices.ContainsFunc(found, func(earlier *catalog.Object) bool { return earlier.Routine.Signature() == o.Routine.Signature() }) {
				found = append(found, o)
			}
		}
	}
	return found
}

// isVisible reports whether an object's name finds it without its schema.
func (r *Reader) isVisible(o *catalog.Object) bool {
	name := catalog.Key{Name: ownName(o)}
	switch {
	case o.Routine != nil:
		return slices.ContainsFunc(r.routinesNamed(name), func(found *catalog.Object) bool { return found.ID == o.ID })
	case o.Type != nil:
		_, err := types.Lookup(name.Name, nil)
		return sqlerr.Is(err, sqlerr.UndefinedObject) && r.Search(name, (*catalog.Object).IsType) == o
	}
	for _, schema := range r.schemas() {
		if schema == o.Key.Schema {
			return true
		} else if other := r.get(catalog.Key{Database: r.Database, Schema: schema, Name: name.Name}); other != nil && isRelation(other) {
			break
		}
	}
	return false
}

func ownName(o *catalog.Object) string {
	if o.Routine != nil {
		return o.Routine.Name
	}
	return cmp.Or(o.Key.Name, o.Key.Schema, o.Key.Database)
}

func (r *Reader) fullName(o *catalog.Object) string {
	return parse.QuoteIdentifier(either(o.Key.Schema == r.Temporary, temporaryAlias, o.Key.Schema)) + "." + parse.QuoteIdentifier(ownName(o))
}

// shortName returns the shortest name that finds an object of a schema.
func (r *Reader) shortName(o *catalog.Object) string {
	if r.isVisible(o) {
		return parse.QuoteIdentifier(ownName(o))
	}
	return r.fullName(o)
}

func (r *Reader) typeList(list []types.Type) string {
	return "(" + strings.Join(each(list, func(t types.Type) string { return r.typeName(t.Base(), false) }), ",") + ")"
}

func (r *Reader) signature(f *catalog.Routine) string {
	return r.typeList(each(f.Inputs(), func(a catalog.Argument) types.Type { return a.Type }))
}

// ObjectName implements function.Objects.
func (r *Reader) ObjectName(kind types.Type, oid uint32) string {
	id := int64(oid)
	switch kind {
	case types.Regtype:
		if t, known := r.Catalog.TypeOf(types.OID(id)); known {
			return r.typeName(t.Base(), false)
		} else if name := pseudoTypes[types.OID(id)]; name != "" {
			return parse.QuoteIdentifier(name)
		}
	case types.Regproc:
		if o := r.routine(id); o != nil {
			return either(len(r.routinesNamed(catalog.Key{Name: ownName(o)})) > 1, r.fullName(o), r.shortName(o))
		}
	case types.Regprocedure:
		if o := r.routine(id); o != nil {
			return r.shortName(o) + r.signature(o.Routine)
		}
	case types.Regoper, types.Regoperator:
		if b, ok := builtinByID(id); ok && b.isOperator() && kind == types.Regoper {
			return either(len(builtins().byName[b.name]) > 1, Schema+".", "") + b.name
		} else if ok && b.isOperator() {
			return b.name + strings.Replace(r.typeList(b.Args), "(", either(len(b.Args) == 1, "(NONE,", "("), 1)
		}
	case types.Regcollation:
		if name := collationNames[id]; name != "" {
			return parse.QuoteIdentifier(name)
		}
	default:
		if o := r.object(id); o != nil && kind == types.Regclass && isRelation(o) {
			return r.shortName(o)
		} else if o != nil && (kind == types.Regrole && o.Role != nil || kind == types.Regnamespace && isSchema(o)) {
			return parse.QuoteIdentifier(ownName(o))
		}
	}
	return ""
}

// ObjectID implements function.Objects.
func (r *Reader) ObjectID(kind types.Type, written string) (uint32, error) {
	switch kind {
	case types.Regtype:
		t, err := r.typeNamed(written)
		return uint32(t.OwnOID()), err
	case types.Regoper, types.Regoperator:
		return 0, sqlerr.Unsupported("finding an operator by its name")
	case types.Regcollation:
		name, err := r.readName(written)
		for id, known := range collationNames {
			if known == name.Name {
				return uint32(id), err
			}
		}
		return 0, cmp.Or(err, error(sqlerr.New(sqlerr.UndefinedObject, `collation "%s" for encoding "UTF8" does not exist`, name.Name)))
	}
	o, err := r.objectNamed(kind, written)
	if err != nil {
		return 0, err
	}
	return uint32(o.ID), nil
}

// PinReferences gives its schema to each name that a definition casts to regclass or the like.
func (r *Reader) PinReferences(query *parse.Stored) {
	pathless := &Reader{Server: r.Server, Catalog: r.Catalog, Database: r.Database, Role: r.Role, Settings: r.Settings}
	pathless.Search = func(name catalog.Key, wanted func(*catalog.Object) bool) *catalog.Object {
		return either(name.Schema == "", nil, r.Search(name, wanted))
	}
	sequences := parse.SequenceNames(query.Tree)
	for _, cast := range parse.All[*pg.TypeCast](query.Tree) {
		literal, name := cast.Arg.GetAConst(), bind.Strings(cast.TypeName.Names)
		kind, err := types.Lookup(name[len(name)-1], nil)
		if err != nil || !kind.IsReference() || literal.GetSval() == nil || len(cast.TypeName.ArrayBounds) > 0 || slices.Contains(sequences, literal) {
			continue
		} else if id, err := r.ObjectID(kind, literal.GetSval().Sval); err == nil {
			query.SetLiteral(literal, cmp.Or(pathless.ObjectName(kind, id), literal.GetSval().Sval))
		}
	}
}

func (r *Reader) readName(written string) (catalog.Key, error) {
	parts, err := parse.QualifiedName(written)
	if err != nil {
		return catalog.Key{}, err
	}
	return r.readParts(parts)
}

func (r *Reader) readParts(parts []string) (catalog.Key, error) {
	if written := strings.Join(parts, "."); len(parts) > 3 {
		return catalog.Key{}, sqlerr.New(sqlerr.SyntaxError, "improper qualified name (too many dotted names): %s", written)
	} else if len(parts) == 3 && parts[0] != r.Database {
		return catalog.Key{}, sqlerr.New(sqlerr.FeatureNotSupported, `cross-database references are not implemented: "%s"`, written)
	}
	parts = append([]string{""}, parts...)
	return catalog.Key{Schema: parts[len(parts)-2], Name: parts[len(parts)-1]}, nil
}

func undefinedSchema(name string) error {
	return sqlerr.New(sqlerr.InvalidSchemaName, `schema "%s" does not exist`, name)
}

// mayUse fails if a name has a schema in which the role may not look.
func (r *Reader) mayUse(schema string) error {
	if o := r.schema(schema); o != nil && !o.Key.Temporary() {
		return r.need(o, catalog.Usage)
	}
	return nil
}

func (r *Reader) objectNamed(kind types.Type, written string) (*catalog.Object, error) {
	plain, list := written, []string(nil)
	if kind == types.Regprocedure {
		var err error
		if plain, list, err = parse.Signature(written); err != nil {
			return nil, err
		}
	}
	name, err := r.readName(plain)
	switch {
	case err != nil:
		return nil, err
	case name.Schema != "" && (kind == types.Regrole || kind == types.Regnamespace):
		return nil, sqlerr.New(sqlerr.InvalidName, "invalid name syntax")
	case r.mayUse(name.Schema) != nil:
		return nil, r.mayUse(name.Schema)
	case kind == types.Regrole:
		return r.roleNamed(name.Name)
	case kind == types.Regnamespace:
		o := r.schema(name.Name)
		return o, either(o == nil, undefinedSchema(name.Name), nil)
	case kind == types.Regclass:
		if o := r.relationNamed(name); o != nil {
			return o, nil
		}
		return nil, sqlerr.New(sqlerr.UndefinedTable, `relation "%s" does not exist`, strings.TrimPrefix(name.Schema+"."+name.Name, "."))
	}
	found := r.routinesNamed(name)
	if kind == types.Regprocedure {
		wanted, err := r.typesNamed(list)
		if err != nil {
			return nil, err
		}
		found = slices.DeleteFunc(found, func(o *catalog.Object) bool { return r.signature(o.Routine) != r.typeList(wanted) })
	}
	if len(found) > 1 {
		return nil, sqlerr.New(sqlerr.AmbiguousFunction, `more than one function named "%s"`, written)
	} else if len(found) == 0 {
		return nil, sqlerr.New(sqlerr.UndefinedFunction, `function "%s" does not exist`, written)
	}
	return found[0], nil
}

// sequenceNamed returns the sequence that a stored text names, whatever the role's rights, or nil.
func (r *Reader) sequenceNamed(literal string) *catalog.Object {
	name, err := r.readName(literal)
	if err != nil {
		return nil
	}
	return r.relationNamed(name)
}

func (r *Reader) typesNamed(names []string) (all []types.Type, err error) {
	for i := 0; err == nil && i < len(names); i++ {
		all = append(all, types.Unknown)
		all[i], err = r.typeNamed(names[i])
	}
	return all, err
}

func (r *Reader) typeNamed(written string) (types.Type, error) {
	for oid, name := range pseudoTypes {
		if strings.TrimPrefix(strings.TrimSpace(written), Schema+".") == parse.QuoteIdentifier(name) {
			return types.Of(oid), nil
		}
	}
	name, err := parse.TypeName(written)
	if err != nil {
		return types.Unknown, err
	}
	if parts := bind.Strings(name.Names); len(parts) > 1 {
		if err := r.mayUse(parts[len(parts)-2]); err != nil {
			return types.Unknown, err
		}
	}
	return r.binding().Type(name)
}

func (r *Reader) findType(parts []string) (*catalog.Object, error) {
	name, err := r.readParts(parts)
	if err != nil {
		return nil, err
	} else if o := r.Search(name, (*catalog.Object).IsType); o != nil {
		return o, nil
	} else if name.Schema != "" && r.schema(name.Schema) == nil {
		return nil, undefinedSchema(name.Schema)
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, `type "%s" does not exist`, strings.Join(parts, "."))
}
