package function

import (
	"encoding/binary"
	"fmt"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/types/jsontext"
)

// JSONContainer says how a function or aggregate makes an array, or an object, of its arguments.
//
// It first collects parts: each key's and value's JSON text, after its length. A NULL has no text.
// Lists of parts can be joined, which lets an aggregate run in two stages.
type JSONContainer struct {
	Object, Binary bool
	// DropNulls leaves out the values that are NULL. Unique refuses a repeated key, even one of those.
	DropNulls, Unique bool
}

// jsonConstructors are the functions behind JSON_OBJECT and JSON_ARRAY.
var jsonConstructors = map[JSONContainer]*Func{}

// Constructor returns the function that makes the container of any arguments.
func (k JSONContainer) Constructor() *Func { return jsonConstructors[k] }

func init() {
	for bits := range 16 {
		k := JSONContainer{bits&1 != 0, bits&2 != 0, bits&4 != 0, bits&8 != 0}
		if k.Unique && !k.Object {
			continue
		}
		result, kernel := k.result(), buildingJSON(k.appendArguments)
		jsonConstructors[k] = defineConstruct(k.name("construct"), false, kernel).withVolatility(Stable)
		jsonConstructors[k].Result = result
		k.declareAggregate()
		if k.DropNulls || k.Unique {
			continue
		}
		name := result.InternalName() + "_build_array"
		if k.Object {
			name = result.InternalName() + "_build_object"
			texts := types.ArrayOf(types.Text)
			define(result.InternalName()+"_object", result, buildingJSON(k.appendTexts), texts)
			define(result.InternalName()+"_object", result, buildingJSON(k.appendTexts), texts, texts)
		}
		register(Func{Name: name, Result: result, Volatility: Stable, Kernel: kernel})
		register(Func{Name: name, Args: []types.Type{Any}, Variadic: true, Result: result, Volatility: Stable, Kernel: kernel})
	}
}

func (k JSONContainer) result() types.Type {
	if k.Binary {
		return types.JSONB
	}
	return types.JSON
}

// name is like "jsonb_object_agg_unique_strict".
func (k JSONContainer) name(verb string) string {
	word := func(present bool, word string) string { return word[:len(word)*int(oneIf(present))] }
	return fmt.Sprint(k.result().InternalName(), word(k.Object, "_object"), "_", verb, word(k.Unique, "_unique"), word(k.DropNulls, "_strict"))
}

const partLengthBytes = 4

// addPart adds the i-th argument.
func (k JSONContainer) addPart(j *jsonConverter, parts []byte, i int, t types.Type, v types.Value) ([]byte, error) {
	start := len(parts)
	parts = binary.LittleEndian.AppendUint32(parts, 0)
	switch isKey := k.Object && i%2 == 0; {
	case isKey && v.Null && k.Binary:
		return nil, badJSON("key must not be null")
	case isKey && v.Null:
		return nil, errNullJSONKey
	case isKey && (t.IsJSON() || t.IsArray() || t.IsRecord()):
		return nil, badJSON("key value must be scalar, not array, composite, or json")
	case isKey:
		parts = jsontext.Quote(parts, j.plain(t, v))
	case !v.Null:
		parts = j.append(parts, t, v, ",")
	}
	binary.LittleEndian.PutUint32(parts[start:], uint32(len(parts)-start-partLengthBytes))
	return parts, nil
}

var errNullJSONKey = sqlerr.New(sqlerr.NullValueNotAllowed, "null value not allowed for object key")

func cutPart(parts []byte) (part, rest []byte) {
	end := partLengthBytes + int(binary.LittleEndian.Uint32(parts))
	return parts[partLengthBytes:end], parts[end:]
}

// jsonSpacing is the white space that an aggregate adds to a container's text.
type jsonSpacing struct{ insideBrackets, beforeValue string }

func (k JSONContainer) appendText(dst, parts []byte, spacing jsonSpacing) ([]byte, error) {
	brackets, first := "[]", true
	if k.Object {
		brackets = "{}"
	}
	dst = append(append(dst, brackets[0]), spacing.insideBrackets...)
	seen := map[string]bool{}
	for len(parts) > 0 {
		var key, value []byte
		if k.Object {
			key, parts = cutPart(parts)
		}
		if k.Unique {
			if seen[string(key)] {
				return nil, jsontext.DuplicateKey(key)
			}
			seen[string(key)] = true
		}
		switch value, parts = cutPart(parts); {
		case len(value) == 0 && k.DropNulls:
			continue
		case first:
		case len(value) == 0:
			dst = append(dst, ", "...)
		default:
			dst = append(append(dst, ", "...), spacing.beforeValue...)
		}
		if first = false; k.Object {
			dst = append(append(dst, key...), " : "...)
		}
		if dst = append(dst, value...); len(value) == 0 {
			dst = append(dst, "null"...)
		}
	}
	return append(append(dst, spacing.insideBrackets...), brackets[1]), nil
}

func (k JSONContainer) appendArguments(dst []byte, c *Call, row int) (_ []byte, err error) {
	if k.Object && len(c.Args)%2 != 0 {
		return nil, badJSON("argument list must have even number of elements").WithHint("The arguments must consist of alternating keys and values.")
	}
	j := c.jsonConverter()
	j.parts = j.parts[:0]
	for i, arg := range c.Args {
		if j.parts, err = k.addPart(j, j.parts, i, c.ArgTypes[i], arg.Value(row)); err != nil {
			return nil, err
		}
		if err := c.checkRoom(j.parts, 0); err != nil {
			return nil, err
		}
	}
	return k.appendText(dst, j.parts, jsonSpacing{})
}

// appendTexts is json_object, which takes an array of keys and one of values, or one array with both.
func (k JSONContainer) appendTexts(dst []byte, c *Call, row int) (_ []byte, err error) {
	arrays := [2]types.Array{c.Args[0].Array(row), c.Args[len(c.Args)-1].Array(row)}
	switch keys, values, single := arrays[0], arrays[1], len(c.Args) == 1; {
	case keys.Rank() > 3-len(c.Args) || keys.Rank() != values.Rank():
		return nil, errJSONSubscripts
	case keys.Len() != values.Len():
		return nil, sqlerr.New(sqlerr.ArraySubscriptError, "mismatched array dimensions")
	case single && keys.Rank() == 2 && keys.Dimension(1).Length != 2:
		return nil, sqlerr.New(sqlerr.ArraySubscriptError, "array must have two columns")
	case single && keys.Len()%2 != 0:
		return nil, sqlerr.New(sqlerr.ArraySubscriptError, "array must have even number of elements")
	}
	j := c.jsonConverter()
	j.parts = j.parts[:0]
	for i := range arrays[0].Len() * len(c.Args) {
		text := arrays[i%2].Value(i / len(c.Args))
		if text.Null && i%2 == 0 {
			return nil, errNullJSONKey
		}
		if j.parts, err = k.addPart(j, j.parts, i, types.Text, text); err != nil {
			return nil, err
		}
	}
	return k.appendText(dst, j.parts, jsonSpacing{})
}
