package exec

import (
	"cmp"
	"slices"
	"strings"

	"troupe/dtx/snapshot"
	"troupe/slices/hashtable"
	"troupe/slices/plan"
	"troupe/slices/task"
	"troupe/sql/catalog"
	"troupe/sql/eval"
	"troupe/sql/logical"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/storage/column"
	"troupe/storage/table"
)

const (
	// Up to maxSoughtKeys new keys are each looked up. More are hashed, up to maxHashedKeys
	// at a time, and the table's keys are scanned against them.
	maxSoughtKeys = 4096
	maxHashedKeys = 1 << 20
)

func indexColumns(t *catalog.Table, index int) (key []table.Column) {
	for _, at := range t.Indexes[index].Columns {
		key = append(key, storedColumn(t, at))
	}
	return key
}

func typesOf(key []table.Column) []types.Type {
	found := make([]types.Type, len(key))
	for i, col := range key {
		found[i] = col.Type
	}
	return found
}

// keyCheck checks one unique index, once a command's rows are in the table for others to see.
// Of two commands that write one key, the later waits for the earlier.
type keyCheck struct {
	*QE
	write   *logical.Write
	index   int
	request table.Request
	// undecided is the first other statement that holds one of the keys, but may yet let go.
	undecided *snapshot.Stamp
}

// checkKeys checks the keys that a command has written, and then reports an outcome.
func (q *QE) checkKeys(w *logical.Write, command snapshot.Command, outcome Outcome) error {
	// One copy decides for a replicated table, since the copies may differ in which write came first.
	for i := 0; i < len(w.Unique) && (w.Table.Distribution.Policy != catalog.Replicated || q.Env.Segment == 0); i++ {
		c := &keyCheck{QE: q, write: w, index: w.Unique[i]}
		c.request = table.Request{Generation: w.Table.Generation, Columns: indexColumns(w.Table, c.index), Snapshot: q.Snapshot, Command: command}
		if err := c.run(); err != nil {
			return err
		}
		outcome.Undecided = cmp.Or(outcome.Undecided, c.undecided)
	}
	q.Outcomes = append(q.Outcomes, outcome)
	return nil
}

func (c *keyCheck) run() error {
	memory := c.Task.Reserve(new(task.Meter))
	defer memory.Release()
	key := typesOf(c.request.Columns)
	keys, present := hashtable.NewKeys(key, 0), vector.NewBatch(key)
	var ids, rows []int32
	err := c.each(table.Written, nil, nil, func(_ *table.RowGroup, b *vector.Batch, _ vector.Selection) error {
		if !c.write.Table.Indexes[c.index].NullsEqual {
			rows = eval.PresentRows(rows, b.Cols, b.Rows)
			b = subset(present, b, rows)
		}
		ids = vector.Resize(ids, b.Rows)
		if keys.Insert(ids, b); memory.Fit(keys.SizeBytes()) && keys.Len() < maxHashedKeys || keys.Len() < vector.BatchRows {
			return nil
		}
		full := keys
		keys = hashtable.NewKeys(key, 0)
		defer memory.Release()
		return c.findRivals(full)
	})
	if err != nil || keys.Len() == 0 {
		return err
	}
	return c.findRivals(keys)
}

// findRivals looks at every row that has one of some keys.
func (c *keyCheck) findRivals(keys *hashtable.Keys) error {
	var lookup *table.Lookup
	if keys.Len() <= maxSoughtKeys {
		lookup = &table.Lookup{Key: c.request.Columns, Low: keys.Rows, High: keys.Rows}
	}
	first, class := column.BoundsOf(keys.Rows.Cols[0]), keys.Rows.Cols[0].Class
	apart := func(other column.Bounds) bool {
		return first.Known && other.Known && first.Nulls == 0 && (types.Compare(class, other.Max, first.Min) < 0 || types.Compare(class, other.Min, first.Max) > 0)
	}
	states, arbiter := make([]keyState, keys.Len()), slices.Contains(c.write.Arbiters, c.index)
	var ids []int32
	var rivals []snapshot.Stamp
	err := c.each(table.Contending, lookup, apart, func(group *table.RowGroup, b *vector.Batch, rows vector.Selection) error {
		ids = vector.Resize(ids, b.Rows)
		keys.Find(ids, b)
		for i, id := range ids {
			if id == hashtable.Absent {
				continue
			}
			switch standing, other := group.Standing(int(rows[i])); {
			case standing == table.Gone:
			case standing == table.Vacated:
				states[id].vacated = true
			case standing == table.Undecided:
				if len(rivals) == 0 || rivals[len(rivals)-1] != other {
					rivals = append(rivals, other)
				}
				states[id].rival = int32(len(rivals))
			case standing == table.Own && !states[id].written:
				states[id].written = true
			case arbiter && standing == table.Own && c.write.Command != "":
				return repeatedRow(c.write)
			case arbiter && standing == table.Unseen:
				return &snapshot.Conflict{With: other, Committed: true}
			default:
				return c.violation(b, i)
			}
		}
		return nil
	})
	at := slices.IndexFunc(states, func(k keyState) bool { return k.rival != 0 && !k.vacated })
	switch {
	case err != nil || at < 0:
		return err
	case arbiter:
		return &snapshot.Conflict{With: rivals[states[at].rival-1]}
	}
	c.undecided = cmp.Or(c.undecided, &rivals[states[at].rival-1])
	return nil
}

// keyState is what has been found among the rows that have one key.
type keyState struct {
	// rival numbers, from 1, a statement that may yet hold the key. If the key is vacated, that one does the waiting.
	rival            int32
	written, vacated bool
}

func (c *keyCheck) violation(keys *vector.Batch, row int) error {
	t := c.write.Table
	index := t.Indexes[c.index]
	var names []string
	for _, at := range index.Columns {
		names = append(names, parse.QuoteIdentifier(t.Columns[at].Name))
	}
	return sqlerr.New(sqlerr.UniqueViolation, "duplicate key value violates unique constraint \"%s\"", index.Name).
		WithDetail("Key (%s)=(%s) already exists.", strings.Join(names, ", "), c.describeValues(t, index.Columns, keys, row)).
		About(sqlerr.Subject{Table: t.Name, Constraint: index.Name})
}

// each visits the keys of some of the table's rows, with their places in their group.
// It passes over a group if skip, which may be nil, says so of its first column's bounds.
func (c *keyCheck) each(which table.Which, lookup *table.Lookup, skip func(column.Bounds) bool, visit func(*table.RowGroup, *vector.Batch, vector.Selection) error) error {
	request := c.request
	request.Which, request.Lookup = which, lookup
	scan, err := c.Store.Scan(c.Task.Context(), request)
	if err != nil {
		return err
	}
	defer scan.Close()
	keys := vector.NewBatch(typesOf(request.Columns))
	for {
		group, err := scan.Next()
		if err != nil || group == nil {
			return err
		} else if skip != nil && skip(group.Bounds(0)) {
			continue
		}
		unwanted := group.Unwanted()
		wanted := slices.DeleteFunc(slices.Clone(vector.AllRows(group.Rows)), func(row int32) bool { return unwanted != nil && unwanted[row/64]>>(row%64)&1 != 0 })
		for rows := range slices.Chunk(wanted, vector.BatchRows) {
			if err := cmp.Or(c.Task.Check(), group.ReadRows(keys, rows)); err != nil {
				return err
			}
			if err := visit(group, keys, rows); err != nil {
				return err
			}
		}
	}
}

// repeatFinder drops the rows of ON CONFLICT DO NOTHING that have the key of an earlier one that was kept.
type repeatFinder []*arbiter

type arbiter struct {
	key        *picker
	nullsEqual bool
	seen       *hashtable.Keys
	taken      []bool
	ids        []int32
}

func (q *QE) newRepeatFinder(n *plan.Node) (f repeatFinder) {
	for i := 0; n.Write.SkipRepeats && i < len(n.Write.Arbiters); i++ {
		index := n.Write.Table.Indexes[n.Write.Arbiters[i]]
		var key []logical.ColumnID
		for _, at := range index.Columns {
			key = append(key, n.Cols[at])
		}
		f = append(f, &arbiter{key: newPicker(n.Output, key), nullsEqual: index.NullsEqual, seen: hashtable.NewKeys(q.Plan.TypesOf(key), 0)})
	}
	return f
}

func (f repeatFinder) firstOnly(b *vector.Batch, rows vector.Selection) vector.Selection {
	if len(f) == 0 {
		return rows
	}
	for _, a := range f {
		a.ids = vector.Resize(a.ids, b.Rows)
		a.taken = append(a.taken, make([]bool, len(a.seen.Insert(a.ids, a.key.from(b))))...)
	}
	var kept vector.Selection
	for _, row := range rows {
		if slices.ContainsFunc(f, func(a *arbiter) bool { return a.taken[a.ids[row]] }) {
			continue
		}
		for _, a := range f {
			a.taken[a.ids[row]] = a.nullsEqual || !slices.ContainsFunc(a.key.picked.Cols, func(v *vector.Vector) bool { return v.IsNull(int(row)) })
		}
		kept = append(kept, row)
	}
	return kept
}

func (f repeatFinder) sizeBytes() (size int64) {
	for _, a := range f {
		size += a.seen.SizeBytes() + int64(cap(a.taken))
	}
	return size
}
