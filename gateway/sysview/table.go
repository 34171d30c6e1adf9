package sysview

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"troupe/sql/catalog"
	"troupe/sql/logical"
	"troupe/sql/types"
)

// row is one of a virtual table. It may leave a column unset; see tables.txt.
type row interface {
	cell(column *catalog.Column) types.Value
}

type (
	// values has every column, in order.
	values []types.Value
	// fields has some columns, by name.
	fields map[string]types.Value
	// lazy computes a column when it is read.
	lazy func(column string) types.Value
	// extended computes only its last.
	extended struct {
		values
		last func() types.Value
	}
)

var unset = types.Value{Null: true, Word: -1}

func (v values) cell(column *catalog.Column) types.Value { return v[column.ID-1] }

func (l lazy) cell(column *catalog.Column) types.Value { return l(column.Name) }

func (e extended) cell(column *catalog.Column) types.Value {
	if int(column.ID) > len(e.values) {
		return e.last()
	}
	return e.values.cell(column)
}

func (f fields) cell(column *catalog.Column) types.Value {
	if value, ok := f[column.Name]; ok {
		return value
	}
	return unset
}

// source makes a table's rows: some at once, and some for each object of the database.
type source struct {
	rows func(*Reader, context.Context) []row
	// read is in place of rows, if that may fail.
	read func(*Reader, context.Context) ([]row, error)
	each func(*Reader, *catalog.Object) []row
	// key, if set, is a column of oids by which a read is narrowed to some objects.
	// It has the ids of the objects or their constraints, unless holders finds them.
	key     string
	holders func(*Reader, int64) []*catalog.Object
	// name, if set, is a column of the objects' names, which narrows a read too.
	name string
	// perObject is about how many rows each gives, if that is not one.
	perObject int
}

// sources is by the tables' names. A table with none describes what Troupe lacks, and is empty.
var sources = map[string]source{}

func listed(rows ...row) source {
	return source{rows: func(*Reader, context.Context) []row { return rows }}
}

func (rel *relation) virtual(r *Reader) *logical.Virtual {
	from, table := sources[rel.object.Key.Name], rel.object.Table
	v := from.estimate(r, table)
	v.Read = func(ctx context.Context, columns []int, fixed map[int][]types.Value, emit func([]types.Value) error) error {
		picked := make([]types.Value, len(columns))
		emitAll := func(rows []row) error {
			for _, one := range rows {
				for i, at := range columns {
					if at == len(table.Columns) {
						picked[i] = number(rel.object.ID)
					} else if picked[i] = one.cell(&table.Columns[at]); picked[i] == unset {
						picked[i] = rel.unset[at]
					}
				}
				if err := emit(picked); err != nil {
					return err
				}
			}
			return nil
		}
		var rows []row
		var err error
		if from.rows != nil {
			rows = from.rows(r, ctx)
		} else if from.read != nil {
			rows, err = from.read(r, ctx)
		}
		if err := cmp.Or(err, emitAll(rows)); err != nil {
			return err
		}
		for _, o := range from.objects(r, fixed[table.ColumnIndex(from.key)], fixed[table.ColumnIndex(from.name)]) {
			if err := emitAll(from.each(r, o)); err != nil {
				return err
			}
		}
		return nil
	}
	return v
}

// estimate returns a virtual table that has its sizes.
func (s source) estimate(r *Reader, table *catalog.Table) *logical.Virtual {
	const typicalRows, typicalValues = 200, 4
	schemas := float64(len(r.contents().Schemas) + 2)
	v := &logical.Virtual{Rows: 1, Distinct: map[int]float64{}}
	switch objects := float64(typicalRows + len(r.contents().Objects)); {
	case table.Name == "pg_namespace":
		v.Rows = schemas
	case table.Name == "pg_sequence":
		v.Rows = typicalRows
	case s.each != nil:
		v.Rows, v.Distinct[table.ColumnIndex(s.key)] = objects*float64(max(s.perObject, 1)), objects
	case s.rows != nil || s.read != nil:
		v.Rows = typicalRows
	}
	for at, c := range table.Columns {
		if strings.HasSuffix(c.Name, "namespace") {
			v.Distinct[at] = min(schemas, v.Rows)
		} else if c.Type == types.Letter || slices.ContainsFunc([]string{"owner", "collation", "classid", "classoid", "relam", "typid"}, func(end string) bool { return strings.HasSuffix(c.Name, end) }) {
			v.Distinct[at] = min(typicalValues, v.Rows)
		}
	}
	return v
}

// objects returns those whose rows may have one of some keys and one of some names. Nil stands for any.
func (s source) objects(r *Reader, keys, names []types.Value) (found []*catalog.Object) {
	if s.each == nil {
		return nil
	} else if keys == nil {
		found = slices.Concat(system().objects, r.contents().Objects)
		if len(names) == 1 {
			found = slices.DeleteFunc(found, func(o *catalog.Object) bool { return o.Key.Name != names[0].Bytes })
		}
		return found
	} else if s.holders == nil {
		s.holders = func(r *Reader, id int64) []*catalog.Object { return []*catalog.Object{r.holder(id)} }
	}
	seen := map[*catalog.Object]bool{nil: true}
	for _, key := range keys {
		if key.Word == 0 { // It stands for no object, in the rows of any.
			return s.objects(r, nil, names)
		}
		for _, o := range s.holders(r, key.Word) {
			if !seen[o] && (isSystem(o) || o.Key.Database == r.Database && o.Key.Schema != "") {
				seen[o], found = true, append(found, o)
			}
		}
	}
	return found
}

func number[N ~int | ~int16 | ~int32 | ~uint32 | ~int64 | ~uint64](n N) types.Value {
	return types.IntValue(int64(n))
}

// text returns a text, a name or a "char".
func text(s string) types.Value { return types.TextValue(s) }

func textOrNull(s string) types.Value {
	if s == "" {
		return types.Null
	}
	return text(s)
}

func flag(b bool) types.Value { return types.BoolValue(b) }

func real4(f float64) types.Value { return types.FloatValue(float64(float32(f))) }

func either[T any](yes bool, then, otherwise T) T {
	if yes {
		return then
	}
	return otherwise
}

func each[A, B any](list []A, f func(A) B) []B {
	mapped := make([]B, len(list))
	for i, item := range list {
		mapped[i] = f(item)
	}
	return mapped
}

// arrayOrNull returns NULL for no elements, as the catalogs do.
func arrayOrNull(class types.Class, elements []types.Value) types.Value {
	if len(elements) == 0 {
		return types.Null
	}
	return types.ArrayValue(class, elements...)
}

func textArray(elements []string) types.Value {
	return arrayOrNull(types.ClassText, each(elements, text))
}

// attnums returns the numbers of the columns at some positions.
func attnums(positions ...[]int) []types.Value {
	return each(slices.Concat(positions...), func(at int) types.Value { return number(at + 1) })
}

// partIDs is how many objects' parts have oids of their own. Those of objects whose ids are so far apart may be equal.
const partIDs = 1 << 31 / catalog.MaxColumns

// partID makes up the oid of a part of an object that has none of its own, such as a default or a label.
func partID(o *catalog.Object, n int) types.Value {
	return number(o.ID%partIDs*catalog.MaxColumns + uint64(n))
}

// partHolders returns the objects that may have a part with an oid. Some may be nil.
func (r *Reader) partHolders(id int64) (found []*catalog.Object) {
	for holder := id / catalog.MaxColumns; holder <= int64(r.contents().LastID); holder += partIDs {
		found = append(found, r.object(holder))
	}
	return found
}
