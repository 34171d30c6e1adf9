package function

import (
	"math"
	"slices"
	"strconv"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has the casts of oid, the reg* types and the other types of the system catalogs.

// Objects is a session's view of the catalog. A kind is one of types.References, and names are as SQL writes them, with any quotes.
type Objects interface {
	ObjectID(kind types.Type, name string) (uint32, error)
	// ObjectName returns the shortest name that finds an object, or "" if there is none.
	ObjectName(kind types.Type, id uint32) string
}

var asObjectID = asWord(types.ObjectID)

func init() {
	for _, t := range intTypes {
		defineCast(t, types.ObjectID, Implicit, lift1(asWord(t), asObjectID, func(n int64) (int64, error) { return toObjectID(t, n) }))
	}
	defineRelabel(types.ObjectID, types.Int8, Assignment)
	defineCast(types.ObjectID, types.Int4, Assignment, lift1(asObjectID, asInt4, func(id int64) (int64, error) { return int64(int32(id)), nil }))
	for _, kind := range types.References {
		declareReference(kind)
	}
	for _, vector := range []types.Type{types.Int2Vector, types.OIDVector} {
		defineRelabel(vector, types.ArrayOf(vector.Element()), Implicit)
	}
	// These are among the casts by text form, but are allowed in more places.
	for pair, context := range map[conversion]Coercion{
		{types.Letter.OID, types.TextOID}: Implicit, {types.NodeTree.OID, types.TextOID}: Implicit,
		{types.TextOID, types.Letter.OID}: Assignment, {types.VarcharOID, types.Letter.OID}: Assignment, {types.CharOID, types.Letter.OID}: Assignment,
	} {
		casts[pair] = allowedCast{casts[pair].cast, context}
	}
	asLetter := asBytes(types.Letter)
	defineCast(types.Letter, types.Int4, Explicit, lift1(asLetter, asInt4, func(letter []byte) (int64, error) {
		if len(letter) == 0 {
			return 0, nil
		}
		return int64(int8(letter[0])), nil
	}))
	defineCast(types.Int4, types.Letter, Explicit, lift1(asInt4, asLetter, func(n int64) ([]byte, error) {
		if n < math.MinInt8 || n > math.MaxInt8 {
			return nil, intRangeError(types.Letter)
		}
		return []byte(types.LetterValue(byte(n)).Bytes), nil
	}))
}

func toObjectID(from types.Type, n int64) (int64, error) {
	if from.OID == types.Int8OID && (n < 0 || n > math.MaxUint32) {
		return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, "OID out of range")
	}
	return int64(uint32(n)), nil
}

func declareReference(kind types.Type) {
	for _, to := range []types.Type{types.Text, types.Varchar, types.Name} {
		defineCast(kind, to, Assignment, lift1(asBytes(kind), asText, func(value []byte) ([]byte, error) {
			_, shown := types.SplitReference(value)
			if to == types.Name {
				return types.ClipName(shown), nil
			}
			return shown, nil
		}))
	}
	for to, context := range map[types.Type]Coercion{types.ObjectID: Implicit, types.Int4: Assignment, types.Int8: Assignment} {
		defineCast(kind, to, context, lift1(asBytes(kind), asWord(to), func(value []byte) (int64, error) {
			id, _ := types.SplitReference(value)
			return int64(id), nil
		})).infallible()
	}
	find := func(c *Call, row int) error {
		id, err := referredID(c, kind, row)
		if err == nil {
			c.Out.AppendValue(types.ReferenceValue(id, c.Env.Objects.ObjectName(kind, id)))
		}
		return err
	}
	sources := slices.Concat(intTypes, []types.Type{types.ObjectID, types.Text, types.Varchar, types.Name})
	if twin, ok := map[types.Type]types.Type{types.Regproc: types.Regprocedure, types.Regprocedure: types.Regproc}[kind]; ok {
		sources = append(sources, twin)
	}
	for _, from := range sources {
		context := Implicit
		if from.Class() == types.ClassText && (kind != types.Regclass || from == types.Name) {
			context = Explicit
		}
		defineCast(from, kind, context, eachRow(find)).withVolatility(Stable).OnCoordinator = true
	}
	define("to_"+kind.InternalName(), kind, eachRow(func(c *Call, row int) error {
		err := find(c, row)
		if err != nil && slices.Contains(absences, sqlerr.From(err).Code) {
			return c.addNull()
		}
		return err
	}), types.Text).withVolatility(Stable).OnCoordinator = true
}

// absences are the errors for which to_regclass and its kin give NULL.
var absences = []sqlerr.Code{sqlerr.UndefinedTable, sqlerr.UndefinedObject, sqlerr.UndefinedFunction, sqlerr.AmbiguousFunction, sqlerr.InvalidSchemaName}

// referredID reads an argument that is a number, a reference, or the text of a number or a name.
func referredID(c *Call, kind types.Type, row int) (uint32, error) {
	switch {
	case c.Env == nil || c.Env.Objects == nil:
		return 0, sqlerr.Unsupported("%s in this place", kind)
	case !c.Args[0].HasSpans():
		id, err := toObjectID(c.ArgTypes[0], c.Args[0].Words[row])
		return uint32(id), err
	case c.ArgTypes[0].IsReference():
		id, _ := types.SplitReference(c.text(0, row))
		return id, nil
	}
	name := string(c.text(0, row))
	if id, err := strconv.ParseUint(name, 10, 32); err == nil || name == "-" && kind != types.Regoper {
		return uint32(id), nil
	}
	return c.Env.Objects.ObjectID(kind, name)
}

// TypeReference returns a type as a regtype.
func TypeReference(t types.Type) types.Value {
	return types.ReferenceValue(uint32(t.OwnOID()), t.Base().String())
}
