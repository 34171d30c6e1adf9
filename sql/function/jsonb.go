package function

import (
	"slices"
	"strings"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/types/jsonb"
	"troupe/sql/types/jsontext"
	"troupe/sql/vector"
	"troupe/sql/vector/format"
)

// This file has the casts of jsonb, and the functions that search or change one.

func init() {
	declareJSONCasts()
	declareJSONSearches()
	declareJSONEdits()
	define("json_strip_nulls", types.JSON, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		return jsontext.AppendWithoutNulls(dst, c.text(0, row))
	}), types.JSON)
	define("jsonb_pretty", types.Text, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		limit := vector.MaxValueBytes
		if c.Room > 0 {
			limit = c.Room
		}
		return c.jsonb(0, row).AppendIndented(dst, limit), nil
	}), types.JSONB)
}

func (c *Call) jsonb(arg, row int) jsonb.Value { return jsonb.Open(c.text(arg, row)) }

func declareJSONCasts() {
	defineCast(types.JSON, types.JSONB, Assignment, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		return memoOf[jsonb.Builder](c).Parse(dst, c.text(0, row))
	}))
	defineCast(types.JSONB, types.JSON, Assignment, building(func(dst []byte, c *Call, row int) ([]byte, error) {
		return c.jsonb(0, row).AppendText(dst), nil
	}))
	refuse := func(kind jsontext.Kind, to types.Type) error {
		return badJSON("cannot cast jsonb %s to type %s", strings.Replace(kind.Name(), "number", "numeric", 1), to.Base())
	}
	defineCast(types.JSONB, types.Bool, Explicit, perRow(asBool, func(c *Call, row int) (bool, error) {
		kind := c.jsonb(0, row).Kind()
		if kind != jsontext.True && kind != jsontext.False {
			return false, refuse(kind, types.Bool)
		}
		return kind == jsontext.True, nil
	}))
	for _, t := range []types.Type{types.Numeric, types.Int2, types.Int4, types.Int8, types.Float4, types.Float8} {
		read := t
		if t.Class() == types.ClassInt {
			read = types.Numeric // It is then rounded.
		}
		parse := format.TextReader(read, types.Clock{})
		numbers := eachRow(func(c *Call, row int) error {
			v := c.jsonb(0, row)
			if v.Kind() != jsontext.Number {
				return refuse(v.Kind(), t)
			}
			return parse(c.Out, v.Scalar())
		})
		if read == t {
			defineCast(types.JSONB, t, Explicit, numbers)
			continue
		}
		defineCast(types.JSONB, t, Explicit, func(c *Call) error {
			first, second := *c, *c
			first.Out = memoOf[vector.Vector](c)
			first.Out.Class, second.Args = types.ClassNumeric, []*vector.Vector{first.Out}
			if err := numbers(&first); err != nil {
				return err
			}
			return numericsToInts(&second)
		})
	}
}

func declareJSONSearches() {
	texts := types.ArrayOf(types.Text)
	contains := func(whole, part int) Kernel {
		return func(c *Call) error {
			search := jsonb.Containment{Poll: c.Env.CheckCancelled}
			return perRow(asBool, func(c *Call, row int) (bool, error) { return search.Contains(c.jsonb(whole, row), c.jsonb(part, row)) })(c)
		}
	}
	define("@>", types.Bool, contains(0, 1), types.JSONB, types.JSONB).infallible().alias("jsonb_contains")
	define("<@", types.Bool, contains(1, 0), types.JSONB, types.JSONB).infallible().alias("jsonb_contained")
	defineSafe2("?", asBytes(types.JSONB), asText, asBool, func(stored, key []byte) bool { return jsonb.Open(stored).Has(key) }).alias("jsonb_exists")
	// hasKeys gives decisive as soon as the test of one key does.
	hasKeys := func(decisive bool) Kernel {
		return perRow(asBool, func(c *Call, row int) (bool, error) {
			v, keys := c.jsonb(0, row), c.Args[1].Array(row)
			for i := range keys.Len() {
				if err := c.poll(i); err != nil || !keys.IsNull(i) && v.Has(keys.Bytes(i)) == decisive {
					return decisive, err
				}
			}
			return !decisive, nil
		})
	}
	define("?|", types.Bool, hasKeys(true), types.JSONB, texts).infallible().alias("jsonb_exists_any")
	define("?&", types.Bool, hasKeys(false), types.JSONB, texts).infallible().alias("jsonb_exists_all")
}

// jsonWriter writes one row's jsonb.
type jsonWriter func(b *jsonb.Builder, c *Call, row int) error

func (write jsonWriter) add(c *Call, row int) (err error) {
	b, start := memoOf[jsonb.Builder](c), len(c.Out.Heap)
	b.Begin(c.Out.Heap)
	if err := write(b, c, row); err != nil {
		return err
	}
	if c.Out.Heap, err = b.Finish(); err == nil {
		c.Out.AppendWord(vector.Span(start, len(c.Out.Heap)-start))
	}
	return err
}

func defineJSONEdit(name string, write jsonWriter, others ...types.Type) *Func {
	return define(name, types.JSONB, eachRow(write.add), append([]types.Type{types.JSONB}, others...)...)
}

// withParameters names a function's parameters, and gives the last ones defaults.
func (f *Func) withParameters(names string, defaults ...types.Value) *Func {
	f.Names, f.Defaults = strings.Fields(names), defaults
	return f
}

func declareJSONEdits() {
	texts, yes, no := types.ArrayOf(types.Text), types.BoolValue(true), types.BoolValue(false)
	defineJSONEdit("||", func(b *jsonb.Builder, c *Call, row int) error {
		b.Concatenate(c.jsonb(0, row), c.jsonb(1, row))
		return nil
	}, types.JSONB).alias("jsonb_concat")
	defineJSONEdit("jsonb_strip_nulls", func(b *jsonb.Builder, c *Call, row int) error {
		b.WithoutNulls(c.jsonb(0, row))
		return nil
	})
	defineJSONEdit("-", func(b *jsonb.Builder, c *Call, row int) error {
		return b.WithoutKeys(c.jsonb(0, row), [][]byte{c.text(1, row)})
	}, types.Text).alias("jsonb_delete")
	defineJSONEdit("-", func(b *jsonb.Builder, c *Call, row int) error {
		return b.WithoutElement(c.jsonb(0, row), c.integer(1, row))
	}, types.Int4).alias("jsonb_delete")
	defineJSONEdit("-", func(b *jsonb.Builder, c *Call, row int) error {
		keys, err := jsonSteps(c, row)
		if err != nil {
			return err
		}
		return b.WithoutKeys(c.jsonb(0, row), slices.DeleteFunc(keys, func(key []byte) bool { return key == nil }))
	}, texts)
	defineJSONEdit("#-", func(b *jsonb.Builder, c *Call, row int) error { return editJSON(b, c, row, jsonb.Delete, nil) }, texts).alias("jsonb_delete_path")
	defineJSONEdit("jsonb_insert", func(b *jsonb.Builder, c *Call, row int) error {
		return editJSON(b, c, row, jsonb.InsertBefore+jsonb.Action(c.integer(3, row)), c.jsonb(2, row))
	}, texts, types.JSONB, types.Bool).withParameters("jsonb_in path replacement insert_after", no)
	defineJSONEdit("jsonb_set", func(b *jsonb.Builder, c *Call, row int) error {
		return editJSON(b, c, row, settingAction(c, row), c.jsonb(2, row))
	}, texts, types.JSONB, types.Bool).withParameters("jsonb_in path replacement create_if_missing", yes)
	define("jsonb_set_lax", types.JSONB, eachRow(setJSONLaxly), types.JSONB, texts, types.JSONB, types.Bool, types.Text).
		withParameters("jsonb_in path replacement create_if_missing null_value_treatment", yes, types.TextValue("use_json_null")).Strict = false
}

// jsonSteps returns the texts of the second argument, with nil for a NULL.
func jsonSteps(c *Call, row int) ([][]byte, error) {
	path := c.Args[1].Array(row)
	if path.Rank() > 1 {
		return nil, errJSONSubscripts
	}
	steps := make([][]byte, path.Len())
	for i := range steps {
		if !path.IsNull(i) {
			steps[i] = path.Bytes(i)
		}
	}
	return steps, nil
}

var errJSONSubscripts = sqlerr.New(sqlerr.ArraySubscriptError, "wrong number of array subscripts")

func editJSON(b *jsonb.Builder, c *Call, row int, action jsonb.Action, value jsonb.Value) error {
	path, err := jsonSteps(c, row)
	if err != nil {
		return err
	}
	return b.Edited(c.jsonb(0, row), jsonb.Edit{Action: action, Path: path, Value: value})
}

func settingAction(c *Call, row int) jsonb.Action {
	if c.integer(3, row) != 0 {
		return jsonb.Set
	}
	return jsonb.Replace
}

func setJSONLaxly(c *Call, row int) error {
	if c.Args[0].IsNull(row) || c.Args[1].IsNull(row) || c.Args[3].IsNull(row) {
		return c.addNull()
	}
	action, value := settingAction(c, row), jsonb.Null
	switch treatment := string(c.text(4, row)); {
	case !c.Args[2].IsNull(row) && !c.Args[4].IsNull(row):
		value = c.jsonb(2, row)
	case treatment == "return_target":
		return c.addArgument(0, row)
	case treatment == "delete_key":
		action = jsonb.Delete
	case treatment == "raise_exception":
		return sqlerr.New(sqlerr.NullValueNotAllowed, "JSON value must not be null")
	case treatment != "use_json_null":
		return badJSON(`null_value_treatment must be "delete_key", "return_target", "use_json_null", or "raise_exception"`)
	}
	return jsonWriter(func(b *jsonb.Builder, c *Call, row int) error { return editJSON(b, c, row, action, value) }).add(c, row)
}

// JSONAssign takes a jsonb, a new value, whether the first subscript is an integer, and then the subscripts as texts.
var JSONAssign = defineConstruct("JSONB[] :=", false, eachRow(jsonWriter(func(b *jsonb.Builder, c *Call, row int) error {
	edit := jsonb.Edit{Action: jsonb.Assign, Value: jsonb.Null}
	if !c.Args[1].IsNull(row) {
		edit.Value = c.jsonb(1, row)
	}
	for _, subscript := range c.Args[3:] {
		if subscript.IsNull(row) {
			return sqlerr.New(sqlerr.NullValueNotAllowed, "jsonb subscript in assignment must not be null")
		}
		edit.Path = append(edit.Path, append([]byte{}, subscript.Bytes(row)...))
	}
	switch {
	case !c.Args[0].IsNull(row):
		return b.Edited(c.jsonb(0, row), edit)
	case c.integer(2, row) != 0:
		return b.Edited(jsonb.Empty(jsontext.Array), edit)
	}
	return b.Edited(jsonb.Empty(jsontext.Object), edit)
}).add))
