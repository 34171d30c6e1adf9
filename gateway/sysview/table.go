package sysview

import (
	"context"
	"slices"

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
)

var unset = types.Value{Null: true, Word: -1}

func (v values) cell(column *catalog.Column) types.Value { return v[column.ID-1] }

func (l lazy) cell(column *catalog.Column) types.Value { return l(column.Name) }

func (f fields) cell(column *catalog.Column) types.Value {
	if value, ok := f[column.Name]; ok {
		return value
	}
	return unset
}

// source makes a table's rows: some at once, and some for each object of the database.
type source struct {
	rows func(*Reader, context.Context) []row
	each func(*Reader, *catalog.Object) []row
	// key, if set, is a column of oids by which a read is narrowed to some objects.
	// It has the ids of the objects or their constraints, unless find says otherwise.
	key  string
	find func(*Reader, int64) *catalog.Object
}

// sources is by the tables' names. A table with none describes what Troupe lacks, and is empty.
var sources = map[string]source{}

func listed(rows ...row) source {
	return source{rows: func(*Reader, context.Context) []row { return rows }}
}

func (rel *relation) virtual(r *Reader) *logical.Virtual {
	const typicalRows = 200
	from, table := sources[rel.object.Key.Name], rel.object.Table
	v := &logical.Virtual{Rows: 1}
	if from.each != nil {
		v.Rows = float64(typicalRows + r.Catalog.Len())
	} else if from.rows != nil {
		v.Rows = typicalRows
	}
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
		if from.rows != nil {
			if err := emitAll(from.rows(r, ctx)); err != nil {
				return err
			}
		}
		for _, o := range from.objects(r, fixed[table.ColumnIndex(from.key)]) {
			if err := emitAll(from.each(r, o)); err != nil {
				return err
			}
		}
		return nil
	}
	return v
}

// objects returns those whose rows may have one of some keys, or any if there are none.
func (s source) objects(r *Reader, keys []types.Value) (found []*catalog.Object) {
	if s.each == nil {
		return nil
	} else if keys == nil {
		return r.objects()
	} else if s.find == nil {
		s.find = (*Reader).holder
	}
	seen := map[*catalog.Object]bool{nil: true}
	for _, key := range keys {
		if o := s.find(r, key.Word); !seen[o] && (isSystem(o) || o.Key.Database == r.Database && o.Key.Schema != "") {
			seen[o], found = true, append(found, o)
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

// partID makes up the oid of a part of an object that nothing looks up by it, such as a default or a label.
func partID(o *catalog.Object, n int) types.Value {
	return number((o.ID*catalog.MaxColumns + uint64(n)) % (1 << 31))
}
