package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// All the collations that Troupe takes sort alike. But "C" knows only the letters of ASCII, and the
// functions know all of Unicode's, so those that it would change refuse any other text under it.

func (b *binder) collate(c *pg.CollateClause, s *scope) *logical.Expr {
	e := b.expr(c.Arg, s)
	class := e.Type.Class()
	if e.Type.IsArray() {
		class = e.Type.Element().Class()
	}
	switch name := builtinName(c.Collname); {
	case class != types.ClassText && class != types.ClassPadded:
		return b.fail(c.Location, sqlerr.DatatypeMismatch, "collations are not supported by type %s", e.Type.Base())
	case slices.Contains([]string{"C", "POSIX", "ucs_basic"}, name):
		b.asciiCollated = append(b.asciiCollated, e)
	case !slices.Contains([]string{"default", "C.UTF-8", "C.utf8"}, name):
		return b.unsupported(c.Location, "collation \""+name+"\"")
	}
	return e
}

// respectCollation guards the text of a call that depends on letter case or on classes of characters.
func (b *binder) respectCollation(f *function.Func, written, converted []*logical.Expr) {
	if b.asciiCollated == nil || len(f.Args) == 0 || f.Args[0].Category() != types.StringCategory {
		return
	}
	knowsLetters := strings.HasPrefix(f.Name, "regexp_") || slices.Contains([]string{"lower", "upper", "initcap", "~", "!~", "~*", "!~*", "~~*", "!~~*"}, f.Name) ||
		f.Name == "substring" && f.Args[1] == types.Text
	collated := func(arg *logical.Expr) bool {
		return arg != nil && arg.Contains(func(e *logical.Expr) bool { return slices.Contains(b.asciiCollated, e) })
	}
	if knowsLetters && slices.ContainsFunc(written, collated) {
		converted[0] = construct(function.RequireASCII, converted[0].Type, converted[0])
	}
}
