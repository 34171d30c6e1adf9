package matview

import (
	"slices"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/types"
)

// Storage is where a view's rows are. Its table is Whole.
type Storage struct {
	Name  catalog.Key
	Table *catalog.Table
}

func (s Storage) insertion(input *logical.Node, values []columnID) *logical.Node {
	w := &logical.Write{Table: s.Table, Name: s.Name, Counted: true}
	for i, index := range s.Table.Indexes {
		if index.Unique {
			w.Unique = append(w.Unique, i)
		}
	}
	return &logical.Node{Op: logical.OpInsert, Inputs: []*logical.Node{input}, Write: w, Keys: values}
}

// Store makes a query insert its result.
func (s Storage) Store(q *logical.Query) {
	q.Root = s.insertion(q.Root, q.Output)
	q.Output, q.Names, q.Writes = nil, nil, append(q.Writes, q.Root.Write)
}

// stored is a scan of a view's storage.
type stored struct {
	*logical.Node
	name catalog.Key
	// values has the stored columns, and address those by which a row is claimed.
	values  []*expr
	address []columnID
}

func (v *View) scan(s Storage) stored {
	n := &logical.Node{Op: logical.OpScan, Table: s.Table, Name: s.Name.Name}
	add := func(t types.Type, source int) {
		n.Cols, n.Source = append(n.Cols, v.columns.Computed(t)), append(n.Source, source)
	}
	for at, col := range s.Table.Columns {
		add(col.Type, at)
	}
	if add(types.Int8, logical.RowIDColumn); s.Table.Distribution.Policy != catalog.Replicated {
		add(types.Int4, logical.SegmentColumn)
	}
	width := len(s.Table.Columns)
	return stored{n, s.Name, v.columns.Refs(n.Cols[:width]), n.Cols[width:]}
}

// deletion removes the stored row, if there is one, in each row of input.
func (s stored) deletion(input *logical.Node) *logical.Node {
	return &logical.Node{Op: logical.OpClaim, Inputs: []*logical.Node{input}, Keys: s.address, Write: &logical.Write{Table: s.Table, Name: s.name, Claim: logical.Delete}}
}

func (v *View) statement(root *logical.Node) (*logical.Query, error) {
	return &logical.Query{Root: root, Columns: v.columns, Writes: []*logical.Write{root.Write}}, v.err
}

// with adds a column for each expression.
func (v *View) with(input *logical.Node, exprs ...*expr) (*logical.Node, []columnID) {
	var items []logical.Item
	var ids []columnID
	for i, e := range exprs {
		ids = append(ids, v.columns.Computed(e.Type))
		items = append(items, logical.Item{Col: ids[i], Expr: e})
	}
	return v.columns.Extend(input, items...), ids
}

// isSimple reports whether the values of a type hash and compare alike whatever is altered.
func isSimple(t types.Type) bool {
	return t.IsOrdered() && t.Underlying().Shape == "" && t.Class() <= types.ClassBytes
}

// hashOf returns the first hidden column of the row that has some keys.
func hashOf(keys []*expr) *expr {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key *expr) bool { return !isSimple(key.Type) })
	if len(keys) == 0 {
		return logical.Int8(0)
	}
	return logical.Builtin(function.RowHashName, keys...)
}

// matches returns the conditions under which a stored row has some keys. That on the hash is the one that an index serves.
func (v *View) matches(row stored, hash columnID, keys, storedKeys []*expr) []*expr {
	conds := []*expr{logical.Compare(function.Equal, row.values[len(v.outputs)], v.columns.Ref(hash))}
	for i, key := range keys {
		conds = append(conds, logical.Predicate(logical.KindSame, storedKeys[i], key))
	}
	return conds
}

// inputs returns what is needed of each row of the join.
func (v *View) inputs() (exprs []*expr) {
	if v.parts == nil {
		return v.outputs
	}
	for _, p := range v.parts {
		exprs = append(exprs, p.input)
	}
	return exprs
}

// insert stores rows that have a value for each of the inputs.
func (v *View) insert(into Storage, rows *logical.Node, values []*expr) *logical.Node {
	if v.parts == nil {
		return into.insertion(v.with(rows, append(values, hashOf(values))...))
	}
	row, parts := make([]*expr, len(into.Table.Columns)), map[columnID]*expr{}
	for i, p := range v.parts {
		row[p.position], parts[p.value.Col] = values[i], values[i]
	}
	for at, output := range v.outputs {
		row[at] = output.Substitute(parts)
	}
	row[len(v.outputs)] = hashOf(values[:v.keys])
	return into.insertion(v.with(rows, row...))
}

// computed returns the view's rows, or the parts of its groups. Narrow gives the conditions on the keys of those that are wanted.
func (v *View) computed(narrow func(keys []*expr) []*expr) (*logical.Node, []*expr) {
	rows, inputs := v.columns.Clone(v.with(v.rows, v.inputs()...))
	if v.parts == nil {
		return rows, v.columns.Refs(inputs)
	}
	keys := inputs[:v.keys:v.keys]
	groups := logical.Aggregate(logical.Filter(rows, narrow(v.columns.Refs(keys))...), keys)
	for i, p := range v.parts[v.keys:] {
		groups.Aggs = append(groups.Aggs, p.call(v.columns, inputs[v.keys+i], 0))
	}
	return groups, v.columns.Refs(groups.Output())
}

// Fill returns the statement that computes the whole view into empty storage.
func (v *View) Fill(into Storage) (*logical.Query, error) {
	rows, values := v.computed(func([]*expr) []*expr { return nil })
	return v.statement(v.insert(into, rows, values))
}
