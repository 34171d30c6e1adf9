package differential

import "slices"

// scope is what an expression or a query can name.
type scope struct {
	// own has the columns of the query's FROM, and outer those of enclosing queries.
	own, outer []column
	ctes       []table
	// depth is how many more levels of queries may nest, and size how many of expressions.
	depth, size int
}

// inner returns the scope of a subquery.
func (s scope) inner() scope {
	return scope{outer: slices.Concat(s.outer, s.own), ctes: s.ctes, depth: s.depth - 1, size: 2}
}

func (s scope) with(own []column) scope {
	s.own = own
	return s
}

func (s scope) smaller() scope {
	s.size--
	return s
}

// flat returns the scope of an expression that has no subquery and names no outer column.
func (s scope) flat() scope { return scope{own: s.own, size: s.size} }

// column returns one of some columns that has a kind, or a literal if none has.
func (g *Generator) column(among []column, k kind) string {
	fitting := slices.DeleteFunc(slices.Clone(among), func(c column) bool { return c.kind != k })
	if len(fitting) == 0 {
		return g.literal(k)
	}
	return pick(g, fitting).name
}

// keyColumn returns one of some columns, most often an integer.
func (g *Generator) keyColumn(among []column) column {
	if c := pick(g, among); c.kind == integer {
		return c
	}
	return pick(g, among)
}
