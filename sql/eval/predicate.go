package eval

import (
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/vector"
)

// Predicate selects the rows for which all of some conditions are true.
// Each condition sees only the rows that passed the earlier ones.
type Predicate struct {
	*program
	conds        []condition
	rows, joined vector.Selection
}

type condition struct {
	*partial
	// entries, if set, may answer for the one column that the condition reads.
	entries *EntryTest
}

// CompilePredicate prepares a conjunction.
func CompilePredicate(conds []*logical.Expr, layout Layout, env *function.Env) *Predicate {
	return compilePredicate(conds, layout, &program{env: env})
}

func compilePredicate(conds []*logical.Expr, layout Layout, p *program) *Predicate {
	predicate := &Predicate{program: p}
	for _, cond := range logical.And(conds...).Terms(logical.KindAnd) {
		predicate.conds = append(predicate.conds, condition{compilePartial(cond, layout, p), NewEntryTest(cond, p.env)})
	}
	return predicate
}

// Select returns the rows of b that pass, valid until the next call.
func (p *Predicate) Select(b *vector.Batch) (vector.Selection, error) {
	p.joined = p.joined[:0]
	err := p.inPieces(b.Rows, func(from, to int) error {
		passing, err := p.selectFrom(b, vector.AllRows(b.Rows)[from:to])
		if err == nil && from == 0 {
			p.joined, p.rows = passing, p.joined
		} else {
			p.joined = append(p.joined, passing...)
		}
		return err
	})
	return p.joined, err
}

// selectFrom returns those of some rows, in rising order, that pass.
func (p *Predicate) selectFrom(b *vector.Batch, rows vector.Selection) (vector.Selection, error) {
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
	program
	expr       evaluator
	dictionary *vector.Vector
	keep       []bool
}

// NewEntryTest returns nil unless the condition depends on one column and nothing else, and may be tried on any value.
func NewEntryTest(cond *logical.Expr, env *function.Env) *EntryTest {
	used := cond.Columns().List()
	if len(used) != 1 || cond.Volatile() || cond.Contains(needsRealRows) {
		return nil
	}
	t := &EntryTest{program: program{env: env}}
	t.expr = compile(cond, used, &t.program)
	return t
}

// Keep returns a flag for each entry that passes. It returns nil if an entry raises an error,
// because that entry may belong only to excluded rows, or if the values grow large;
// the caller then tests the rows themselves.
func (t *EntryTest) Keep(dictionary *vector.Vector) []bool {
	if dictionary == t.dictionary {
		return t.keep
	}
	t.dictionary, t.keep = dictionary, t.keep[:0]
	for from := 0; from < dictionary.Len(); from += vector.BatchRows {
		entries := dictionary.View(from, min(from+vector.BatchRows, dictionary.Len()))
		t.begin(true)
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
