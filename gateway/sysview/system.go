package sysview

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/parse"
	"troupe/sql/types"
)

// This file reads the definitions of the system's own objects. A fault in them is the program's, and panics.

var (
	//go:embed tables.txt
	tablesText string
	//go:embed pg_catalog.sql
	catalogViews string
	//go:embed information_schema.sql
	informationViews string
	//go:embed monitor.txt
	monitorText string
	//go:embed toolkit.sql
	toolkitViews string
)

// The oids of the system's schemas, and the first of its views'.
const (
	schemaID            = 11
	informationSchemaID = 13000
	toolkitID           = 13001
	diskQuotaID         = 13002
	firstViewID         = 12000
)

// secret lists the relations that only superusers may read, as in PostgreSQL.
var secret = []string{"pg_authid", "pg_shadow", "pg_statistic", "pg_statistic_ext_data", "pg_user_mapping", "pg_largeobject"}

// systemObjects belong to every database, so their keys name none.
type systemObjects struct {
	objects   []*catalog.Object
	byID      map[uint64]*catalog.Object
	byKey     map[catalog.Key]*catalog.Object
	relations map[catalog.Key]*relation
}

// relation is a system table or view.
type relation struct {
	object *catalog.Object
	// unset has a table's value for each column that a row leaves unset.
	unset []types.Value
	// bound returns a view with its columns, which its object lacks until then.
	bound func() *catalog.View
}

var (
	loadSystem   sync.Once
	loadedSystem systemObjects
)

func system() *systemObjects {
	loadSystem.Do(func() {
		s := &loadedSystem
		s.byID, s.byKey, s.relations = map[uint64]*catalog.Object{}, map[catalog.Key]*catalog.Object{}, map[catalog.Key]*relation{}
		s.add(&catalog.Object{Key: catalog.Key{Schema: Schema}, ID: schemaID}, catalog.Usage)
		s.add(&catalog.Object{Key: catalog.Key{Schema: InformationSchema}, ID: informationSchemaID}, catalog.Usage)
		s.add(&catalog.Object{Key: catalog.Key{Schema: Toolkit}, ID: toolkitID}, catalog.Usage)
		s.add(&catalog.Object{Key: catalog.Key{Schema: DiskQuota}, ID: diskQuotaID}, catalog.Usage)
		for line := range strings.Lines(strings.ReplaceAll(tablesText+monitorText, "\n ", " ")) {
			if words := strings.Fields(line); len(words) > 0 && words[0] != "#" {
				s.addRelation(readTable(words))
			}
		}
		for _, match := range viewDefinition.FindAllStringSubmatch(catalogViews+informationViews+toolkitViews, -1) {
			view := &catalog.Object{Key: catalog.Key{Schema: match[1], Name: match[2]}, ID: uint64(firstViewID + len(s.byID)), View: &catalog.View{Query: match[3]}}
			s.addRelation(&relation{object: view, bound: sync.OnceValue(func() *catalog.View { return bindView(view) })})
		}
	})
	return &loadedSystem
}

var viewDefinition = regexp.MustCompile(`(?ms)^CREATE VIEW (\w+)\.(\w+) AS\n(.*?);$`)

func (s *systemObjects) add(o *catalog.Object, public catalog.Privileges) {
	if twin := s.byID[o.ID]; twin != nil {
		panic(o.Key.Name + " has the oid of " + twin.Key.Name)
	}
	o.Traits = &catalog.Traits{Owner: catalog.FirstRole, Altered: true, Grants: catalog.StandardGrants(o.Kind(), catalog.FirstRole)}
	if !slices.Contains(secret, o.Key.Name) {
		o.Traits.Grants = append(o.Traits.Grants, catalog.Grant{Grantor: catalog.FirstRole, Granted: public})
	}
	if s.byID[o.ID], s.byKey[o.Key] = o, o; !IsUnlisted(o.Key.Schema) {
		s.objects = append(s.objects, o)
	}
}

func (s *systemObjects) addRelation(rel *relation) {
	s.add(rel.object, catalog.Select)
	s.relations[rel.object.Key] = rel
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readTable(words []string) *relation {
	key := catalog.Key{Schema: Schema, Name: words[0]}
	if schema, name, qualified := strings.Cut(words[0], "."); qualified {
		key = catalog.Key{Schema: schema, Name: name}
	}
	table := &catalog.Table{Name: key.Name}
	rel := &relation{object: &catalog.Object{Key: key, ID: must(strconv.ParseUint(words[1], 10, 32)), Table: table}}
	for _, word := range words[2:] {
		name, rest, _ := strings.Cut(word, ":")
		typeName, given, _ := strings.Cut(rest, "=")
		t, value := must(types.Lookup(typeName, nil)), types.Null
		switch {
		case given == "_":
			value = text(" ")
		case given != "":
			value = must(types.Parse(t, []byte(given)))
		case t == types.Regproc:
			value = types.ReferenceValue(0, "")
		case t.Class() <= types.ClassFloat && t != types.Timestamptz, t == types.Letter:
			value = types.Value{}
		}
		table.AddColumn(catalog.Column{Name: name, Type: t})
		rel.unset = append(rel.unset, value)
	}
	return rel
}

func bindView(o *catalog.Object) *catalog.View {
	r := &Reader{Catalog: catalog.Empty()}
	binding := &bind.Context{Env: &function.Env{}, Resolve: func(name catalog.Key) (bind.Relation, error) { return r.systemRelation(name).open(r), nil }}
	q, err := bind.Query(binding, must(parse.Open(o.View.Query)).Tree)
	if err != nil {
		panic(fmt.Sprintf("the view %s: %v", o.Key.Name, err))
	}
	view := &catalog.View{Query: o.View.Query, Uses: binding.Uses}
	for i, id := range q.Output {
		view.Columns = append(view.Columns, catalog.Column{Name: q.Names[i], Type: q.Columns.Info(id).Type})
	}
	if o.Key.Schema == InformationSchema { // The standard's strings are all varchar.
		var list []string
		for i, c := range view.Columns {
			if list = append(list, parse.QuoteIdentifier(c.Name)); c.Type == types.Text {
				list[i], view.Columns[i].Type = list[i]+"::varchar", types.Varchar
			}
		}
		view.Query = "SELECT " + strings.Join(list, ", ") + "\nFROM (" + view.Query + ") AS listed"
	}
	return view
}

// systemRelation finds a table or view by its name as written, or returns nil.
func (r *Reader) systemRelation(name catalog.Key) *relation {
	relations := system().relations
	if name.Schema != "" {
		return relations[catalog.Key{Schema: name.Schema, Name: name.Name}]
	}
	if !slices.ContainsFunc([]string{Schema, InformationSchema, Toolkit, DiskQuota}, func(schema string) bool { return relations[catalog.Key{Schema: schema, Name: name.Name}] != nil }) {
		return nil
	}
	for _, schema := range r.schemas() {
		if found := relations[catalog.Key{Schema: schema, Name: name.Name}]; found != nil {
			return found
		} else if o := r.Catalog.Get(catalog.Key{Database: r.Database, Schema: schema, Name: name.Name}); o != nil && o.Type == nil {
			break
		}
	}
	return nil
}

func (rel *relation) open(r *Reader) bind.Relation {
	o := *rel.object
	if o.Key.Database = r.Database; o.View != nil {
		o.View = rel.bound()
		return bind.Relation{Object: &o, System: true}
	}
	return bind.Relation{Object: &o, System: true, Virtual: rel.virtual(r)}
}

func isSystem(o *catalog.Object) bool { return o.Key.Database == "" }

// viewOf returns the whole definition of a view.
func viewOf(o *catalog.Object) *catalog.View {
	if isSystem(o) {
		return system().relations[o.Key].bound()
	}
	return o.View
}

// classID returns the oid of a table of pg_catalog.
func classID(name string) types.Value {
	return number(system().byKey[catalog.Key{Schema: Schema, Name: name}].ID)
}
