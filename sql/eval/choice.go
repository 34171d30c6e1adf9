package eval

import (
	"troupe/sql/logical"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// choice is CASE or COALESCE: each row takes its value from the first arm that claims it.
type choice struct {
	*program
	arms     []arm
	coalesce bool

	open, rest, source vector.Selection
	pool, out          vector.Vector
}

type arm struct {
	when   *Predicate // nil claims every row
	result *partial
}

func compileChoice(e *logical.Expr, layout Layout, p *program) evaluator {
	c := &choice{program: p, coalesce: e.Kind == logical.KindCoalesce}
	c.pool.Class = e.Type.Class()
	args := e.Args
	for ; !c.coalesce && len(args) > 1; args = args[2:] {
		c.arms = append(c.arms, arm{compilePredicate(args[:1], layout, p), compilePartial(args[1], layout, p)})
	}
	for _, arg := range args {
		c.arms = append(c.arms, arm{result: compilePartial(arg, layout, p)})
	}
	return c
}

func (c *choice) Eval(b *vector.Batch) (*vector.Vector, error) {
	c.pool.Reset(0)
	c.source = vector.Resize(c.source, b.Rows)
	c.open = append(c.open[:0], vector.AllRows(b.Rows)...)
	for _, arm := range c.arms {
		rows := c.open
		if arm.when != nil {
			var err error
			if rows, err = arm.when.selectFrom(b, rows); err != nil {
				return nil, err
			}
		}
		if len(rows) == 0 {
			continue
		}
		values, err := arm.result.evalRows(b, rows)
		if err != nil {
			return nil, err
		}
		if len(rows) == b.Rows && (!c.coalesce || !values.HasNulls()) {
			return values, nil
		}
		for i, row := range rows {
			c.source[row] = int32(c.pool.Len() + i)
		}
		if err := c.charge(values.SpanBytes()); err != nil {
			return nil, err
		}
		c.pool.Append(values)
		c.rest = c.rest[:0]
		if c.coalesce {
			for i, null := range values.Nulls {
				if null {
					c.rest = append(c.rest, rows[i])
				}
			}
		} else {
			c.rest = appendDifference(c.rest, c.open, rows)
		}
		c.open, c.rest = c.rest, c.open
	}
	c.out.Gather(&c.pool, c.source)
	return &c.out, nil
}

// appendDifference appends the rows of all that are not in some, a subsequence of it.
func appendDifference(dst, all, some vector.Selection) vector.Selection {
	for _, row := range all {
		if len(some) > 0 && some[0] == row {
			some = some[1:]
		} else {
			dst = append(dst, row)
		}
	}
	return dst
}

// connective is AND or OR in three-valued logic. A term sees only the rows still undecided.
type connective struct {
	terms    []*partial
	decisive int64
	open     vector.Selection
	out      vector.Vector
}

func compileConnective(e *logical.Expr, layout Layout, p *program) evaluator {
	c := &connective{decisive: types.BoolValue(e.Kind == logical.KindOr).Word}
	for _, term := range e.Args {
		c.terms = append(c.terms, compilePartial(term, layout, p))
	}
	return c
}

func (c *connective) Eval(b *vector.Batch) (*vector.Vector, error) {
	c.out.Reset(b.Rows)
	words := c.out.Words
	for i := range words {
		words[i] = 1 - c.decisive
	}
	c.open = append(c.open[:0], vector.AllRows(b.Rows)...)
	for _, term := range c.terms {
		if len(c.open) == 0 {
			break
		}
		values, err := term.evalRows(b, c.open)
		if err != nil {
			return nil, err
		}
		kept := 0
		for i, row := range c.open {
			switch {
			case values.IsNull(i):
				c.out.SetNull(int(row))
			case values.Words[i] == c.decisive:
				words[row] = c.decisive
				if c.out.HasNulls() {
					c.out.Nulls[row] = false
				}
				continue
			}
			c.open[kept] = row
			kept++
		}
		c.open = c.open[:kept]
	}
	return &c.out, nil
}
