package function

import (
	"math"
	"slices"
	"strconv"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// Relations is a session's view of the catalog. Names are as SQL writes them, with any quotes.
type Relations interface {
	RelationID(name string) (uint32, error)
	// RelationName returns the shortest name that finds a relation, or "" if there is none.
	RelationName(id uint32) string
	TypeOf(oid types.OID) (types.Type, bool)
}

func init() {
	asObjectID, asRegclass := asWord(types.ObjectID), asBytes(types.Regclass)
	for _, t := range intTypes {
		defineCast(t, types.ObjectID, Implicit, lift1(asWord(t), asObjectID, func(n int64) (int64, error) {
			if t == types.Int8 && (n < 0 || n > math.MaxUint32) {
				return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, "OID out of range")
			}
			return int64(uint32(n)), nil
		}))
	}
	defineRelabel(types.ObjectID, types.Int8, Assignment)
	defineCast(types.ObjectID, types.Int4, Assignment, lift1(asObjectID, asInt4, func(id int64) (int64, error) { return int64(int32(id)), nil }))
	defineCast(types.Regclass, types.Text, Assignment, lift1(asRegclass, asText, func(value []byte) ([]byte, error) {
		_, shown := types.SplitRegclass(value)
		return shown, nil
	}))
	for to, context := range map[types.Type]Coercion{types.ObjectID: Implicit, types.Int4: Assignment, types.Int8: Assignment} {
		defineCast(types.Regclass, to, context, lift1(asRegclass, asWord(to), func(value []byte) (int64, error) {
			id, _ := types.SplitRegclass(value)
			return int64(id), nil
		}))
	}
	toRegclass := perRow(asRegclass, func(c *Call, row int) ([]byte, error) {
		id, err := relationID(c, row)
		if err != nil {
			return nil, err
		}
		return types.AppendRegclass(nil, id, c.Env.Relations.RelationName(id)), nil
	})
	for _, from := range slices.Concat(intTypes, []types.Type{types.ObjectID, types.Text, types.Varchar}) {
		defineCast(from, types.Regclass, Implicit, toRegclass).withVolatility(Stable).OnCoordinator = true
	}
	define("to_regclass", types.Regclass, eachRow(findRelation), types.Text).withVolatility(Stable).OnCoordinator = true
}

func findRelation(c *Call, row int) error {
	id, err := relationID(c, row)
	if sqlerr.Is(err, sqlerr.UndefinedTable) {
		c.Out.AppendValue(types.Null)
		return nil
	} else if err == nil {
		c.Out.AppendBytes(types.AppendRegclass(nil, id, c.Env.Relations.RelationName(id)))
	}
	return err
}

// relationID reads an argument that is a number, or the text of a number or a name.
func relationID(c *Call, row int) (uint32, error) {
	switch {
	case c.Env.Relations == nil:
		return 0, sqlerr.Unsupported("regclass in this place")
	case !c.Args[0].HasSpans():
		return uint32(c.Args[0].Words[row]), nil
	}
	if id, err := strconv.ParseUint(string(c.text(0, row)), 10, 32); err == nil {
		return uint32(id), nil
	}
	return c.Env.Relations.RelationID(string(c.text(0, row)))
}
