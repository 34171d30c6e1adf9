package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"troupe/sql/logical"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// writtenSubquery is where a subquery comes from.
type writtenSubquery struct {
	link  *pg.SubLink
	scope *scope
	// placeless is filled in when it is first compared.
	placeless *pg.SubLink
}

func (b *binder) subLink(link *pg.SubLink, s *scope) *logical.Expr {
	withBefore := len(b.withReads)
	rel := b.materialize(b.subselect(link.Subselect, s))
	if link.SubLinkType == pg.SubLinkType_ARRAY_SUBLINK && len(rel.columns) == 1 {
		rel = b.arrayOfRows(rel)
	}
	// A node of its own tells this subquery from every other.
	rel.node = rel.node.Copy()
	b.subqueries[rel.node] = &writtenSubquery{link: link, scope: s}
	for _, reads := range b.withReads[withBefore:] {
		b.withReadsIn[rel.node] = b.withReadsIn[rel.node].Union(reads)
	}
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		b.subLinkNames[link] = "exists"
		return &logical.Expr{Kind: logical.KindExists, Type: types.Bool, Subquery: rel.node}
	case pg.SubLinkType_EXPR_SUBLINK, pg.SubLinkType_ARRAY_SUBLINK:
		if len(rel.columns) != 1 {
			return b.fail(link.Location, sqlerr.SyntaxError, "subquery must return only one column")
		}
		b.subLinkNames[link] = rel.columns[0].name
		return logical.Scalar(rel.node, rel.columns[0].expr)
	}
	// ALL holds where no row makes the test false.
	all := link.SubLinkType == pg.SubLinkType_ALL_SUBLINK
	test := notIf(all, b.compareToColumns(cmp.Or(builtinName(link.OperName), "="), link.Location, b.row(link.Testexpr, s), rel))
	return notIf(all, &logical.Expr{Kind: logical.KindAny, Type: types.Bool, Args: []*logical.Expr{test}, Subquery: rel.node})
}

// compareToSubquery binds a comparison of a row constructor with the one row of a subquery.
func (b *binder) compareToSubquery(name string, left []*logical.Expr, link *pg.SubLink, s *scope) *logical.Expr {
	rel := b.materialize(b.subselect(link.Subselect, s))
	return logical.Scalar(rel.node, b.compareToColumns(name, link.Location, left, rel))
}

func (b *binder) compareToColumns(name string, at int32, left []*logical.Expr, rel relation) *logical.Expr {
	switch {
	case len(rel.columns) > len(left):
		return b.fail(at, sqlerr.SyntaxError, "subquery has too many columns")
	case len(rel.columns) < len(left):
		return b.fail(at, sqlerr.SyntaxError, "subquery has too few columns")
	}
	right := make([]*logical.Expr, len(left))
	for i, col := range rel.columns {
		right[i] = col.expr
	}
	return b.compareRows(name, at, left, right)
}

// alike reports whether two expressions are written the same. Unlike Equal, it takes a subquery
// that one query repeats for the same, as GROUP BY and ORDER BY must.
func (b *binder) alike(x, y *logical.Expr) bool {
	if x.Subquery == y.Subquery {
		return x == y || x.WithArgs().Equal(y.WithArgs()) && slices.EqualFunc(x.Args, y.Args, b.alike)
	}
	first, second := b.subqueries[x.Subquery], b.subqueries[y.Subquery]
	return first != nil && second != nil && first.scope == second.scope && x.Type == y.Type && proto.Equal(first.syntax(), second.syntax())
}

// syntax returns the subquery, with its operator and left side, without their places in the text.
func (w *writtenSubquery) syntax() *pg.SubLink {
	if w.placeless == nil {
		w.placeless = proto.CloneOf(w.link)
		parse.Walk(w.placeless, func(m proto.Message) bool {
			if field := m.ProtoReflect().Descriptor().Fields().ByName("location"); field != nil {
				m.ProtoReflect().Clear(field)
			}
			return true
		})
	}
	return w.placeless
}
