package bind

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/logical"
)

// Definition binds the query of a materialized view, which reads with its owner's rights.
func Definition(ctx *Context, view *catalog.Object) (*logical.Query, error) {
	b := newBinder(ctx)
	root, output := b.view(view)
	return b.finish(&logical.Query{Root: root, Output: output})
}

// OwnExpr binds an expression of Troupe's own, in which names stand for other expressions. Its functions are the built-in ones.
func OwnExpr(columns *logical.Columns, text string, names map[string]*logical.Expr) (*logical.Expr, error) {
	b, given := newBinder(&Context{Env: &function.Env{}}), source{inDefinition: true}
	b.columns = columns
	for name, e := range names {
		given.columns = append(given.columns, column{name: name, expr: e})
	}
	var bound *logical.Expr
	b.inStored("SELECT "+text, func(stmt *pg.Node) {
		bound = b.expr(storedExpr(stmt), &scope{sources: []source{given}, clause: "formulas"})
	})
	return bound, b.failure()
}
