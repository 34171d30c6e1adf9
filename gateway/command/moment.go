package command

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/parse"
)

// pinMoments rewrites the literals of a definition that were read with the session's time zone or clock,
// so that they mean the same to every later session. The stored query is a copy of the tree that was bound.
func (s *Scope) pinMoments(bound *pg.Node, query *parse.Stored) {
	copies := stringLiterals(query.Tree)
	for i, literal := range stringLiterals(bound) {
		if text, ok := s.moments[literal]; ok {
			query.SetLiteral(copies[i], text)
		}
	}
}

func stringLiterals(tree *pg.Node) []*pg.A_Const {
	literals := slices.DeleteFunc(parse.All[*pg.A_Const](tree), func(c *pg.A_Const) bool { return c.GetSval() == nil || c.Location < 0 })
	slices.SortFunc(literals, func(a, b *pg.A_Const) int { return cmp.Compare(a.Location, b.Location) })
	return literals
}
