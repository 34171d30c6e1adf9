package sysview

import (
	"context"
	"maps"
	"slices"
	"strings"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/parse"
	"troupe/sql/types"
)

// This file has the tables that describe types.

// pseudoTypes are those of functions' parameters and results that no value has.
var pseudoTypes = map[types.OID]string{
	2275: "cstring", 2276: "any", 2277: "anyarray", 2279: "trigger", 2281: "internal", 2283: "anyelement", 2776: "anynonarray", 3500: "anyenum",
	3838: "event_trigger", 5077: "anycompatible", 5078: "anycompatiblearray",
}

const (
	defaultCollationID = 100
	asciiCollationID   = 950
)

var collationNames = map[int64]string{defaultCollationID: "default", asciiCollationID: "C", 951: "POSIX", 962: "ucs_basic"}

func init() {
	sources["pg_type"] = source{rows: (*Reader).builtinTypes, each: (*Reader).typesOf, key: "oid", holders: (*Reader).typeHolders}
	sources["pg_enum"] = source{each: labels, key: "enumtypid", holders: (*Reader).typeHolders}
	sources["pg_cast"] = source{rows: casts}
	var ranges, classes, collations []row
	for _, t := range types.Declared() {
		if t.IsRange() {
			ranges = append(ranges, fields{"rngtypid": number(t.OID), "rngsubtype": number(t.Subtype().OID), "rngsubopc": operatorClassID(t.Subtype())})
		} else if t.IsOrdered() && t.Class() != types.ClassNested && t != types.Unknown {
			classes = append(classes, fields{"oid": operatorClassID(t), "opcname": text(t.InternalName() + "_ops"), "opcintype": number(t.OID)})
		}
	}
	for name, of := range map[string]types.OID{"array": function.AnyArray.OID, "enum": function.AnyEnum.OID, "record": types.RecordOID, "range": anyRangeOID} {
		classes = append(classes, fields{"oid": number(firstClassID + of), "opcname": text(name + "_ops"), "opcintype": number(of)})
	}
	for _, id := range slices.Sorted(maps.Keys(collationNames)) {
		isDefault, locale := id == defaultCollationID, text(either(collationNames[id] == "POSIX", "POSIX", "C"))
		collations = append(collations, fields{
			"oid": number(id), "collname": text(collationNames[id]), "collprovider": text(either(isDefault, "d", "c")),
			"collcollate": either(isDefault, types.Null, locale), "collctype": either(isDefault, types.Null, locale),
		})
	}
	sources["pg_range"], sources["pg_opclass"], sources["pg_collation"] = listed(ranges...), listed(classes...), listed(collations...)
	declareLax("format_type(oid, int4) text", func(r *Reader, args values) (types.Value, error) {
		name := r.ObjectName(types.Regtype, uint32(args[0].Word))
		switch t, known := r.Catalog.TypeOf(types.OID(args[0].Word)); {
		case args[0].Null:
			return types.Null, nil
		case name == "":
			return text(either(args[0].Word == 0, "-", "???")), nil
		case known && !args[1].Null && t.Domain() == 0:
			return text(r.typeName(t.WithMod(max(int32(args[1].Word), types.NoMod)), true)), nil
		}
		return text(name), nil
	})
}

const (
	firstClassID = 10000
	anyRangeOID  = 3831
)

// operatorClassID returns the oid of a type's one operator class.
func operatorClassID(t types.Type) types.Value {
	generic := map[types.Category]types.OID{
		types.ArrayCategory: function.AnyArray.OID, types.EnumCategory: function.AnyEnum.OID, types.CompositeCategory: types.RecordOID, types.RangeCategory: anyRangeOID,
	}
	if of, ok := generic[t.Category()]; ok {
		return number(firstClassID + of)
	}
	return number(firstClassID + t.OID)
}

// typeObject returns the object that is a type, or that of its elements.
func (r *Reader) typeObject(oid int64) *catalog.Object {
	if types.OID(oid&^1) == types.EmbeddingOID {
		return r.Catalog.Extension(r.Database)
	} else if o := r.Catalog.TypeByOID(types.OID(oid &^ 1)); o != nil && o.Key.Database == r.Database {
		return o
	}
	return nil
}

func (r *Reader) typeHolders(oid int64) []*catalog.Object {
	return []*catalog.Object{r.typeObject(oid)}
}

func isPlainArray(t types.Type) bool {
	return t.IsArray() && t.Domain() == 0 && t != types.Int2Vector && t != types.OIDVector
}

func modifierOf(t types.Type) int32 { return either(t.Domain() != 0, types.NoMod, t.Mod) }

// typeName returns the shortest name that finds a type. If exact, it will also be read with the same modifier.
func (r *Reader) typeName(t types.Type, exact bool) string {
	switch o := r.Catalog.TypeByOID(t.OwnOID()); {
	case o != nil:
		return r.shortName(o)
	case t.OID == types.EmbeddingOID && r.typeObject(int64(t.OID)) != nil:
		return r.shortName(r.typeObject(int64(t.OID))) + strings.TrimPrefix(t.String(), t.InternalName())
	case pseudoTypes[t.OID] != "":
		return parse.QuoteIdentifier(pseudoTypes[t.OID])
	case isPlainArray(t):
		return r.typeName(t.Element(), exact) + "[]"
	case exact && t == types.Char:
		return "bpchar"
	case exact && t == types.Bit:
		return `"bit"`
	}
	return t.String()
}

// layoutCell returns a column that pg_type and pg_attribute share, by its name after their prefix.
func layoutCell(t types.Type, column string) types.Value {
	inner := t
	if t.IsArray() {
		inner = t.Element()
	}
	switch size := t.Size(); column {
	case "len":
		return number(size)
	case "byval":
		return flag(slices.Contains([]int16{1, 2, 4, 8}, size))
	case "align":
		switch {
		case size == 1 || size == -2 || t.OID == types.NameOID || t.OID == types.UUIDOID:
			return text("c")
		case size == 2:
			return text("s")
		case inner.IsRange():
			inner = inner.Subtype()
		}
		return text(either(inner.IsRecord() || inner.Size() >= 8 && inner.OID != types.NameOID && inner.OID != types.UUIDOID, "d", "i"))
	case "storage":
		if t.OID == types.NumericOID || t.OID == types.InetOID || t.OID == types.Cidr.OID {
			return text("m")
		}
		return text(either(size != -1 || t == types.Int2Vector || t == types.OIDVector, "p", "x"))
	}
	if inner.OID == types.NameOID {
		return number(asciiCollationID)
	}
	return number(either(inner.Category() == types.StringCategory || t == types.NodeTree, defaultCollationID, 0))
}

func (r *Reader) builtinTypes(context.Context) (rows []row) {
	for _, t := range types.Declared() {
		if t.OID&^1 == types.EmbeddingOID {
			continue // Its extension lists it.
		}
		rows = append(rows, lazy(func(column string) types.Value {
			return either(column == "typname", text(t.InternalName()), typeCell(t, column))
		}))
	}
	for _, oid := range slices.Sorted(maps.Keys(pseudoTypes)) {
		rows = append(rows, fields{
			"oid": number(oid), "typname": text(pseudoTypes[oid]), "typlen": number(4), "typtype": text("p"), "typcategory": text("P"), "typalign": text("i"), "typstorage": text("p"),
		})
	}
	return rows
}

// typeKind returns pg_type's typtype.
func typeKind(t types.Type) string {
	switch {
	case t.Domain() != 0:
		return "d"
	case t.OID == types.RecordOID || t.OID == types.RecordArrayOID || t == types.Unknown || t.InternalName() == "void":
		return "p"
	case t.IsRecord():
		return "c"
	case t.IsEnum():
		return "e"
	case t.IsRange():
		return "r"
	}
	return "b"
}

func typeCell(t types.Type, column string) types.Value {
	switch column {
	case "oid":
		return number(t.OwnOID())
	case "typlen", "typbyval", "typalign", "typstorage", "typcollation":
		return layoutCell(t, column[len("typ"):])
	case "typtype":
		return text(typeKind(t))
	case "typcategory":
		return types.LetterValue(byte(either(typeKind(t) == "p" && t != types.Unknown, 'P', t.Category())))
	case "typispreferred":
		return flag(t.IsPreferred() && t.Domain() == 0)
	case "typelem":
		if t.IsArray() && t.Domain() == 0 {
			return number(t.Element().OID)
		}
	case "typarray":
		if !t.IsArray() && t.Domain() == 0 && t != types.Unknown {
			return number(types.ArrayOf(t).OID)
		}
	case "typsubscript":
		if t.IsArray() && t.Domain() == 0 {
			return supportReference("array_subscript_handler")
		}
	case "typinput", "typoutput", "typreceive", "typsend":
		return supportReference(formFunction(t, column))
	}
	return unset
}

// formFunction returns the name that PostgreSQL gives to the function in one of pg_type's columns of forms.
func formFunction(t types.Type, column string) string {
	prefix := t.InternalName()
	if shared, ok := map[string]string{"c": "record_", "d": "domain_", "e": "enum_", "r": "range_"}[typeKind(t)]; ok {
		prefix = shared
	} else if isPlainArray(t) {
		prefix = "array_"
	} else if strings.Contains(" bit cidr date inet interval json jsonb jsonpath numeric pg_node_tree record time timestamp timestamptz timetz uuid varbit void ", " "+prefix+" ") {
		prefix += "_"
	}
	return prefix + map[string]string{"typinput": "in", "typoutput": "out", "typreceive": "recv", "typsend": "send"}[column]
}

// rowless stands for a relation's row type where its fields do not matter, since listing them is slow.
var rowless = types.CompositeOf(1, "", nil)

// typesOf returns the type that an object is or has, and that of its arrays.
func (r *Reader) typesOf(o *catalog.Object) []row {
	if !o.IsType() || isSystem(o) {
		return nil
	}
	t := rowless
	if o.Type != nil {
		t = o.Type.Of
	}
	own := lazy(func(column string) types.Value { return r.ownTypeCell(o, t, column) })
	if t.Domain() != 0 {
		return []row{own}
	}
	return []row{own, lazy(func(column string) types.Value {
		switch column {
		case "oid":
			return number(o.TypeOID() + 1)
		case "typname":
			return text(parse.Clip("_"+o.Key.Name, parse.MaxNameBytes))
		case "typelem":
			return number(o.TypeOID())
		case "typnamespace", "typowner":
			return own(column)
		}
		return typeCell(types.ArrayOf(types.Of(either(t.IsEnum(), types.Int4OID, types.Int8OID))), column)
	})}
}

func (r *Reader) ownTypeCell(o *catalog.Object, t types.Type, column string) types.Value {
	switch column {
	case "oid":
		return number(o.TypeOID())
	case "typname":
		return text(o.Key.Name)
	case "typnamespace":
		return number(r.schemaOf(o).ID)
	case "typowner":
		return number(o.Owner())
	case "typrelid":
		return number(either(isRelation(o), o.ID, 0))
	case "typarray":
		return number(either(t.Domain() != 0, 0, o.TypeOID()+1))
	case "typacl":
		return either(o.Type != nil, r.aclOf(o), types.Null)
	}
	switch d := o.Type; {
	case t.Domain() == 0:
	case column == "typnotnull":
		return flag(d.NotNull)
	case column == "typbasetype":
		return number(d.Over.OwnOID())
	case column == "typtypmod":
		return number(modifierOf(d.Over))
	case column == "typndims":
		return number(either(isPlainArray(d.Over), 1, 0))
	case column == "typdefaultbin" && d.Default != "":
		return nodeTree(o, &d.Default)
	case column == "typdefault" && d.Default != "":
		return text(r.expression(o, &d.Default, false))
	}
	return typeCell(t, column)
}

func labels(_ *Reader, o *catalog.Object) (rows []row) {
	if o.Type == nil || typeKind(o.Type.Of) != "e" {
		return nil
	}
	for i, label := range o.Type.Of.Labels() {
		rows = append(rows, values{partID(o, i), number(o.TypeOID()), real4(float64(i + 1)), text(label.Name)})
	}
	return rows
}

// casts leaves out, as PostgreSQL does, those that go through a type's text form.
func casts(*Reader, context.Context) (rows []row) {
	var found []values
	function.EachCast(func(from, to types.OID, cast *function.Func, context function.Coercion) {
		if context == function.Implicit || (types.Of(from).Category() == types.StringCategory) == (types.Of(to).Category() == types.StringCategory) {
			found = append(found, values{unset, number(from), number(to), unset, types.LetterValue("iae"[context]), text(either(cast.Relabels, "b", "f"))})
		}
	})
	slices.SortFunc(found, func(a, b values) int { return int((a[1].Word-b[1].Word)<<16 + a[2].Word - b[2].Word) })
	for i, cast := range found {
		cast[0] = number(firstClassID + i)
		rows = append(rows, cast)
	}
	return rows
}
