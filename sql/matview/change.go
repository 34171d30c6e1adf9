package matview

import (
	"slices"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/types"
)

// maxStaleKeys is the most groups that are computed afresh by their keys. With more, the tables are read whole.
const maxStaleKeys = 1000

// Change is what the transaction has done to a view's tables, from one of its commands on.
type Change struct {
	Since  uint32
	Tables map[catalog.Generation]Counts
}

// Counts has at least the rows that have been added to a table, and removed from it. An update does both.
type Counts struct{ Added, Removed int64 }

// Run runs a statement, and returns its rows.
type Run func(*logical.Query) ([][]types.Value, error)

// Apply brings a view up to date with a change, which must be all that it lacks.
func (v *View) Apply(to Storage, change Change, run Run) error {
	var stale [][]types.Value
	perform := func(q *logical.Query, err error) error {
		if err == nil {
			stale, err = run(q)
		}
		return err
	}
	added, removed := v.changedRows(change, logical.Added), v.changedRows(change, logical.Removed)
	switch {
	case len(added)+len(removed) == 0:
		return nil
	case v.parts != nil:
		if err := perform(v.mergeGroups(to, slices.Concat(added, removed))); err != nil || len(stale) == 0 {
			return err
		}
		return perform(v.restoreGroups(to, stale))
	case len(removed) > 0:
		if err := perform(v.deleteRows(to, removed)); err != nil || len(added) == 0 {
			return err
		}
	}
	rows, values := v.union(added)
	return perform(v.statement(v.insert(to, rows, v.columns.Refs(values[1:]))))
}

// term is some of the rows that the join has gained or lost. Its first column says whether gained, and the others are the inputs.
type term struct {
	rows   *logical.Node
	output []columnID
}

// changedRows returns the terms for the rows that are Added or Removed.
func (v *View) changedRows(change Change, which logical.Span) (terms []term) {
	whole, output := v.with(v.rows, append([]*expr{logical.Const(types.BoolValue(which == logical.Added), types.Bool)}, v.inputs()...)...)
	for driver, scan := range scansOf(whole) {
		rows := change.Tables[scan.Table.Generation].Added
		if which == logical.Removed {
			rows = change.Tables[scan.Table.Generation].Removed
		}
		if rows == 0 {
			continue
		}
		var t term
		t.rows, t.output = v.columns.Clone(whole, output)
		for i, scan := range scansOf(t.rows) {
			switch _, changed := change.Tables[scan.Table.Generation]; {
			case i == driver:
				scan.Changes = &logical.Changes{Command: change.Since, Span: which, Rows: rows}
			case changed && i < driver:
				scan.Changes = &logical.Changes{Command: change.Since, Span: logical.Kept}
			case changed && which == logical.Removed:
				scan.Changes = &logical.Changes{Command: change.Since, Span: logical.Earlier}
			}
		}
		terms = append(terms, t)
	}
	return terms
}

func (v *View) union(terms []term) (*logical.Node, []columnID) {
	if len(terms) == 1 {
		return terms[0].rows, terms[0].output
	}
	all := &logical.Node{Op: logical.OpUnion, Cols: v.columns.Copy(terms[0].output)}
	for _, t := range terms {
		all.Inputs, all.From = append(all.Inputs, t.rows), append(all.From, t.output)
	}
	return all, all.Cols
}

// deleteRows removes, from a view with no groups, as many copies of each row as the join has lost.
func (v *View) deleteRows(from Storage, removed []term) (*logical.Query, error) {
	images := func(values []*expr) (exprs []*expr) {
		for _, value := range values {
			exprs = append(exprs, v.image(value))
		}
		return exprs
	}
	rows, ids := v.union(removed)
	values, copies, old := v.columns.Refs(ids[1:]), v.columns.CountRows(0), v.scan(from)
	rows, keys := v.with(rows, append([]*expr{hashOf(values)}, images(values)...)...)
	same := v.matches(old, keys[0], v.columns.Refs(keys[1:]), images(old.values[:len(values)]))
	number := logical.Agg{Col: v.columns.Computed(types.Int8), Window: &logical.Window{Func: logical.RowNumber}}
	numbered := &logical.Node{Op: logical.OpWindow, Keys: keys, Aggs: []logical.Agg{number},
		Inputs: []*logical.Node{logical.Join(logical.InnerJoin, old.Node, logical.Aggregate(rows, keys, copies), same...)}}
	return v.statement(old.deletion(logical.Filter(numbered, v.formula("number <= copies", names{"number": v.columns.Ref(number.Col), "copies": v.columns.Ref(copies.Col)}))))
}

// joinGroups joins groups that have some keys to the stored ones.
func (v *View) joinGroups(kind logical.JoinKind, groups *logical.Node, keys []*expr, old stored) *logical.Node {
	var storedKeys []*expr
	for _, p := range v.parts[:v.keys] {
		storedKeys = append(storedKeys, old.values[p.position])
	}
	groups, hash := v.with(groups, hashOf(keys))
	return logical.Join(kind, groups, old.Node, v.matches(old, hash[0], keys, storedKeys)...)
}

// merged returns, for each group that has changed, its stored row, if any, and columns that have its new parts and then whether it is stale.
func (v *View) merged(old stored, terms []term) (*logical.Node, []columnID) {
	rows, ids := v.union(terms)
	gained, keys := ids[0], ids[1:1+v.keys:1+v.keys]
	rows, lost := v.with(rows, logical.Not(v.columns.Ref(gained)))
	groups := logical.Aggregate(rows, keys)
	for i, p := range v.parts[v.keys:] {
		groups.Aggs = append(groups.Aggs, p.call(v.columns, ids[1+v.keys+i], gained), p.call(v.columns, ids[1+v.keys+i], lost[0]))
	}
	totals, values := v.columns.Refs(groups.Output()[v.keys:]), v.columns.Refs(keys)
	counts := names{"added": totals[0], "removed": totals[1]}
	shrank := v.formula("removed > 0", counts)
	var stale []*expr
	for i, p := range v.parts[v.keys:] {
		given := names{"old": old.values[p.position], "added": totals[2*i], "removed": totals[2*i+1], "shrank": shrank}
		for name, other := range p.related {
			given[name] = values[slices.Index(v.parts, other)]
		}
		if values = append(values, v.formula(p.merge, given)); p.stale != "" {
			stale = append(stale, v.formula(p.stale, given))
		}
	}
	// With no keys there is a group even for no rows.
	touched := logical.Filter(groups, v.formula("added + removed > 0", counts))
	return v.with(v.joinGroups(logical.LeftJoin, touched, values[:v.keys], old), append(values, logical.Coalesce(logical.Or(stale...), logical.False))...)
}

// mergeGroups replaces the groups that have changed, but only deletes the stale ones. It gives the keys of those.
func (v *View) mergeGroups(in Storage, terms []term) (*logical.Query, error) {
	old := v.scan(in)
	rows, output := v.merged(old, terms)
	deletion := old.deletion(rows)
	read := func(stale bool) (*logical.Node, []*expr) {
		n := &logical.Node{Op: logical.OpShared, Cols: v.columns.Copy(output)}
		for at := range output {
			n.Source = append(n.Source, at)
		}
		values := v.columns.Refs(n.Cols)
		conds := []*expr{logical.Compare(function.Equal, values[len(v.parts)], logical.Const(types.BoolValue(stale), types.Bool))}
		if v.keys > 0 {
			conds = append(conds, logical.Compare(function.NotEqual, values[v.keys], logical.Int8(0)))
		}
		return logical.Filter(n, conds...), values
	}
	current, values := read(false)
	insertion := v.insert(in, current, values)
	stale, values := read(true)
	stale, keys := v.with(stale, values[:v.keys+1]...)
	return &logical.Query{
		Root: &logical.Node{Op: logical.OpLimit, Inputs: []*logical.Node{stale}, Count: maxStaleKeys + 1}, Columns: v.columns, Output: keys, Names: make([]string, len(keys)),
		Shares: []logical.Share{{Root: deletion, Output: output, Modifies: true}, {Root: insertion, Modifies: true}},
		Writes: []*logical.Write{deletion.Write, insertion.Write},
	}, v.err
}

// restoreGroups computes the groups that the view lacks, whose keys are given unless they are too many.
func (v *View) restoreGroups(in Storage, stale [][]types.Value) (*logical.Query, error) {
	groups, values := v.computed(func(keys []*expr) (conds []*expr) {
		for i, key := range keys {
			if len(stale) <= maxStaleKeys && isSimple(key.Type) {
				conds = append(conds, among(key, stale, i))
			}
		}
		return conds
	})
	return v.statement(v.insert(in, v.joinGroups(logical.AntiJoin, groups, values[:v.keys], v.scan(in)), values))
}

// among tests that a key has one of the values at a position of some rows.
func among(key *expr, rows [][]types.Value, at int) *expr {
	var tests []*expr
	list, seen := []*expr{key}, map[types.Value]bool{}
	for _, row := range rows {
		if value := row[at]; !seen[value] && value.Null {
			tests = append(tests, logical.Predicate(logical.KindIsNull, key))
		} else if !seen[value] {
			list = append(list, logical.Const(value, key.Type))
		}
		seen[row[at]] = true
	}
	if len(list) > 1 {
		tests = append(tests, logical.Predicate(logical.KindIn, list...))
	}
	return logical.Or(tests...)
}
