package bind

import (
	"sync"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/parse"
)

// Definition binds the query of a materialized view, which reads with its owner's rights.
func Definition(ctx *Context, view *catalog.Object) (*logical.Query, error) {
	b := newBinder(ctx)
	root, output := b.view(view)
	return b.finish(&logical.Query{Root: root, Output: output})
}

// ownExprs has the tree of each text that OwnExpr has been given. They are few.
var ownExprs sync.Map

// OwnExpr binds an expression of Troupe's own, in which names stand for other expressions. Its functions are the built-in ones.
func OwnExpr(columns *logical.Columns, text string, names map[string]*logical.Expr) (*logical.Expr, error) {
	tree, known := ownExprs.Load(text)
	if !known {
		parsed, err := parse.StoredExpression("SELECT " + text)
		if err != nil {
			return nil, err
		}
		tree, _ = ownExprs.LoadOrStore(text, parsed)
	}
	b, given := newBinder(&Context{Env: &function.Env{}}), source{inDefinition: true}
	b.columns, b.stored = columns, 1
	for name, e := range names {
		given.columns = append(given.columns, column{name: name, expr: e})
	}
	return b.expr(tree.(*pg.Node), &scope{sources: []source{given}, clause: "formulas"}), b.failure()
}
