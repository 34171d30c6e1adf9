package function

import (
	"errors"
	"iter"
	"strings"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/types/jsonb"
	"troupe/sql/types/jsontext"
	"troupe/sql/vector"
)

// This file has the functions that take json and jsonb apart, each written once for both.

// jsonValue is a value of either type, or a part of one, read in place. It is nil where there is none.
type jsonValue[V any] interface {
	~[]byte
	Kind() jsontext.Kind
	Len() int
	Field(key []byte) V
	Element(index int) V
	Elements() iter.Seq[V]
	Members() iter.Seq2[[]byte, V]
	AppendPlain(dst []byte) []byte
	AppendStored(dst []byte) []byte
}

// jsonType is json or jsonb.
type jsonType[V jsonValue[V]] struct {
	types.Type
	name string
	// peek is open for a function that reads no string.
	open func(stored []byte) (V, error)
	peek func(stored []byte) V
}

var (
	textJSON   = jsonType[jsontext.Value]{types.JSON, "json", jsontext.Open, jsontext.Trim}
	binaryJSON = jsonType[jsonb.Value]{types.JSONB, "jsonb", func(stored []byte) (jsonb.Value, error) { return jsonb.Open(stored), nil }, jsonb.Open}

	// JSONSubscript takes a jsonb and then its subscripts, as texts.
	JSONSubscript = defineConstruct("JSONB[]", true, binaryJSON.extracting(followArguments[jsonb.Value]))
)

func init() {
	textJSON.declareReaders()
	binaryJSON.declareReaders()
}

func badJSON(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

func (j jsonType[V]) declareReaders() {
	for suffix, result := range map[string]types.Type{"": j.Type, "_text": types.Text} {
		arrow := strings.Replace(">"+suffix, "_text", ">", 1)
		defineExtractor := func(name string, find func(v V, c *Call, row int) V, step types.Type) *Func {
			f := define(name, result, j.extracting(find), j.Type, step)
			f.NeverFails = result == types.JSONB
			return f
		}
		defineExtractor("-"+arrow, func(v V, c *Call, row int) V { return v.Field(c.text(1, row)) }, types.Text).
			alias(j.name + "_object_field" + suffix)
		defineExtractor("-"+arrow, j.element, types.Int4).alias(j.name + "_array_element" + suffix)
		defineExtractor("#"+arrow, followArray[V], types.ArrayOf(types.Text))
		defineExtractor(j.name+"_extract_path"+suffix, followArguments[V], types.Text).Variadic = true

		defineRows(j.name+"_array_elements"+suffix, result, j.elements, j.Type).Column = "value"
		pair := types.RecordOf(types.Field{Name: "key", Type: types.Text}, types.Field{Name: "value", Type: result})
		defineRows(j.name+"_each"+suffix, pair, j.members, j.Type)
	}
	defineRows(j.name+"_object_keys", types.Text, j.members, j.Type)
	define(j.name+"_typeof", types.Text, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		return append(dst, j.peek(c.text(0, row)).Kind().Name()...), nil
	}), j.Type).infallible()
	define1(j.name+"_array_length", asBytes(j.Type), asInt4, func(stored []byte) (int64, error) {
		v := j.peek(stored)
		if v.Kind() != jsontext.Array {
			return 0, badJSON("cannot get array length of %s", describeMisfit(v.Kind(), "a non-array"))
		}
		return int64(v.Len()), nil
	})
}

// describeMisfit names a value of the wrong kind in an error.
func describeMisfit(kind jsontext.Kind, container string) string {
	if kind.IsScalar() {
		return "a scalar"
	}
	return container
}

// addJSON appends a row of type t, which is text or that of v.
func addJSON[V jsonValue[V]](out *vector.Vector, t types.Type, v V) {
	start := len(out.Heap)
	switch {
	case v == nil || t.OID == types.TextOID && v.Kind() == jsontext.Null:
		out.AppendNull()
		return
	case t.OID == types.TextOID:
		out.Heap = v.AppendPlain(out.Heap)
	default:
		out.Heap = v.AppendStored(out.Heap)
	}
	out.AppendWord(vector.Span(start, len(out.Heap)-start))
}

// extracting returns the kernel of a function that finds a part of its first argument.
func (j jsonType[V]) extracting(find func(v V, c *Call, row int) V) Kernel {
	return eachRow(func(c *Call, row int) error {
		v, err := j.open(c.text(0, row))
		if err == nil {
			addJSON(c.Out, c.Result, find(v, c, row))
		}
		return err
	})
}

// element takes a scalar jsonb for an array of one, as PostgreSQL does.
func (j jsonType[V]) element(v V, c *Call, row int) V {
	index := c.integer(1, row)
	if j.OID == types.JSONBOID && v.Kind().IsScalar() && (index == 0 || index == -1) {
		return v
	}
	return v.Element(index)
}

func followStep[V jsonValue[V]](v V, step []byte) V {
	if v.Kind() != jsontext.Array {
		return v.Field(step)
	}
	if index, ok := jsonb.Index(step); ok {
		return v.Element(index)
	}
	return nil
}

func followArray[V jsonValue[V]](v V, c *Call, row int) V {
	path := c.Args[1].Array(row)
	for i := 0; v != nil && i < path.Len(); i++ {
		if path.IsNull(i) {
			return nil
		}
		v = followStep(v, path.Bytes(i))
	}
	return v
}

func followArguments[V jsonValue[V]](v V, c *Call, row int) V {
	for i := 1; v != nil && i < len(c.Args); i++ {
		v = followStep(v, c.text(i, row))
	}
	return v
}

func (j jsonType[V]) elements(s *Series) error {
	stored := []byte(s.Args[0].Bytes)
	v := j.peek(stored)
	if v.Kind() != jsontext.Array {
		return badJSON("cannot extract elements from %s", describeMisfit(v.Kind(), "an object"))
	}
	if s.Result.OID == types.TextOID {
		if _, err := j.open(stored); err != nil {
			return err
		}
	}
	for element := range v.Elements() {
		addJSON(s.Out, s.Result, element)
		if err := s.Added(); err != nil {
			return err
		}
	}
	return nil
}

// members gives each key, with its value if the result is a record.
func (j jsonType[V]) members(s *Series) error {
	v, err := j.open([]byte(s.Args[0].Bytes))
	if err != nil {
		return err
	} else if v.Kind() != jsontext.Object {
		return badJSON("cannot deconstruct %s as an object", describeMisfit(v.Kind(), "an array"))
	}
	for key, value := range v.Members() {
		switch name := types.TextValue(string(key)); {
		case !s.Result.IsRecord():
			err = s.Add(name)
		case s.Result.Fields()[1].Type.OID != types.TextOID:
			err = s.AddRecord(name, types.Value{Bytes: string(value.AppendStored(nil))})
		case value.Kind() == jsontext.Null:
			err = s.AddRecord(name, types.Null)
		default:
			err = s.AddRecord(name, types.TextValue(string(value.AppendPlain(nil))))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// IsJSON takes a text, the kind that it must be ("any", "scalar", "array" or "object"), and whether keys must be unique.
var IsJSON = defineConstruct("IS JSON", true, perRow(asBool, func(c *Call, row int) (bool, error) {
	text, want, check := c.text(0, row), string(c.text(1, row)), jsontext.Check
	if c.integer(2, row) != 0 {
		check = func(text []byte) error {
			if err := jsontext.CheckUniqueKeys(text); err != nil {
				return err
			}
			_, err := jsontext.Open(text)
			return err
		}
	}
	if err := check(text); errors.Is(err, jsontext.ErrTooDeep) {
		return false, err
	} else if err != nil {
		return false, nil
	}
	kind := jsontext.Trim(text).Kind()
	return want == "any" || want == kind.Name() || want == "scalar" && kind.IsScalar(), nil
}))
