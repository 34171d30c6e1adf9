package eval

import (
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/vector"
)

// Predicate selects the rows for which all of some conditions are true.
// Each condition sees only the rows that passed the earlier ones.
type Predicate struct {
	conds []condition
	rows  vector.Selection
}

type condition struct {
	*partial
	// entries, if set, may answer for the one column that the condition reads.
	entries *EntryTest
}

// CompilePredicate prepares a conjunction.
func CompilePredicate(conds []*logical.Expr, layout Layout, env *function.Env) *Predicate {
	p := &Predicate{}
	for _, cond := range logical.And(conds...).Terms(logical.KindAnd) {
		p.conds = append(p.conds, condition{compilePartial(cond, layout, env), NewEntryTest(cond, env)})
	}
	return p
}

// Select returns the rows of b that pass, valid until the next call.
func (p *Predicate) Select(b *vector.Batch) (vector.Selection, error) {
	return p.SelectFrom(b, vector.AllRows(b.Rows))
}

// SelectFrom returns those of some rows, in rising order, that pass.
func (p *Predicate) SelectFrom(b *vector.Batch, rows vector.Selection) (vector.Selection, error) {
	p.rows = vector.Resize(p.rows, len(rows))
	out := p.rows
	for _, cond := range p.conds {
		if len(rows) == 0 {
			break
		}
		kept := 0
		if keep, codes := cond.byEntry(b); keep != nil {
			for _, row := range rows {
				out[kept] = row
				kept += bit(keep[codes[row]])
			}
		} else {
			values, err := cond.evalRows(b, rows)
			if err != nil {
				return nil, err
			}
			for i, word := range values.Words[:len(rows)] {
				out[kept] = rows[i]
				kept += int(word)
			}
		}
		rows = out[:kept]
	}
	return rows, nil
}

func (c condition) byEntry(b *vector.Batch) (keep []bool, codes []uint16) {
	if c.entries == nil {
		return nil, nil
	}
	v := b.Cols[c.positions[0]]
	if v.Dict == nil || v.Dict.Len() > b.Rows {
		return nil, nil
	}
	return c.entries.Keep(v.Dict), v.Codes
}

// EntryTest runs a condition on one column once for each entry of that column's dictionary.
type EntryTest struct {
	expr       Expr
	dictionary *vector.Vector
	keep       []bool
}

// NewEntryTest returns nil unless the condition depends on one column and nothing else.
func NewEntryTest(cond *logical.Expr, env *function.Env) *EntryTest {
	used := cond.Columns().List()
	if len(used) != 1 || cond.Volatile() {
		return nil
	}
	return &EntryTest{expr: Compile(cond, used, env)}
}

// Keep returns a flag for each entry that passes. It returns nil if an entry raises an error,
// because that entry may belong only to excluded rows; the caller then tests the rows themselves.
func (t *EntryTest) Keep(dictionary *vector.Vector) []bool {
	if dictionary == t.dictionary {
		return t.keep
	}
	t.dictionary, t.keep = dictionary, t.keep[:0]
	for from := 0; from < dictionary.Len(); from += vector.BatchRows {
		entries := dictionary.View(from, min(from+vector.BatchRows, dictionary.Len()))
		values, err := t.expr.Eval(&vector.Batch{Rows: entries.Len(), Cols: []*vector.Vector{&entries}})
		if err != nil {
			t.keep = nil
			break
		}
		for _, word := range values.Words {
			t.keep = append(t.keep, word != 0)
		}
	}
	return t.keep
}
