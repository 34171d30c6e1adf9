package bind

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/parse"
	"troupe/sql/types"
)

// maxInlined is how many calls one statement inlines, since functions that call others can double at every level.
const maxInlined = 1000

// Simple returns the expression of a SELECT that has just one, and needs no plan. For any other statement it returns nil.
func (c *Context) Simple(stmt *pg.Node) *pg.Node {
	query := stmt.GetSelectStmt()
	if len(query.GetTargetList()) != 1 || !proto.Equal(query, &pg.SelectStmt{TargetList: query.TargetList, LimitOption: query.LimitOption, Op: query.Op}) {
		return nil
	}
	expr := storedExpr(stmt)
	simple := true
	for _, path := range [][]*pg.Node{expr.GetColumnRef().GetFields(), expr.GetAIndirection().GetIndirection()} {
		simple = simple && (len(path) == 0 || last(path).GetAStar() == nil)
	}
	parse.Walk(expr, func(m proto.Message) bool {
		switch n := m.(type) {
		case *pg.SubLink, *pg.JsonAggConstructor, *pg.JsonArrayQueryConstructor:
			simple = false
		case *pg.FuncCall:
			routines, _ := c.Routines.Named(Strings(n.Funcname)) // Binding reports a name that is wrong.
			simple = simple && n.Over == nil && !n.AggWithinGroup &&
				!slices.ContainsFunc(routines, func(o *catalog.Object) bool { return o.Routine.Set }) &&
				!function.AnyOverload(builtinName(n.Funcname), func(f *function.Func) bool { return f.Aggregate != nil || f.Rows != nil })
		}
		return simple
	})
	if !simple {
		return nil
	}
	return expr
}

// ArgumentNames returns the variables of a routine in SQL, which are its inputs.
func ArgumentNames(r *catalog.Routine) *Variables {
	inputs := r.Inputs()
	find := func(name string) int {
		for i, a := range inputs {
			if name != "" && a.Name == name || name == "$"+strconv.Itoa(i+1) {
				return i
			}
		}
		return -1
	}
	return &Variables{OnConflict: UseColumn, Find: func(name []string) (param, parts int) {
		if len(name) > 1 && name[0] == r.Name && find(name[1]) >= 0 {
			return find(name[1]), 2
		} else if at := find(name[0]); at >= 0 {
			return at, 1
		}
		return 0, 0
	}}
}

// inlinable returns the one statement of a function in SQL that may take the place of its call, or nil.
func (b *binder) inlinable(routine *catalog.Object) *pg.Node {
	r := routine.Routine
	if b.ctx.Opaque || r.Language != "sql" || r.Definer || len(r.Settings) > 0 || r.Result == types.Void || b.inlines >= maxInlined || slices.Contains(b.inlining, routine.ID) {
		return nil
	}
	statements, err := parse.Body(r.Body, r.Standard)
	if err != nil || len(statements) != 1 {
		return nil
	}
	return statements[0].Node
}

// inBodyOf runs bind with the names of a function's arguments standing for some values.
func (b *binder) inBodyOf(routine *catalog.Object, stmt *pg.Node, values []*logical.Expr, bind func()) {
	outer, text := b.body, b.text
	b.stored++
	b.inlines++
	b.body, b.text, b.inlining = body{ArgumentNames(routine.Routine), values, b.stored}, &statementText{root: stmt}, append(b.inlining, routine.ID)
	bind()
	b.stored--
	b.body, b.text, b.inlining = outer, text, b.inlining[:len(b.inlining)-1]
}

// inlined returns the expression that a function in SQL is, or nil if it is more than that.
func (b *binder) inlined(call *Invocation) *logical.Expr {
	r, stmt := call.Routine.Routine, b.inlinable(call.Routine)
	expr := b.ctx.Simple(stmt)
	if expr == nil || r.Set || r.Result.IsRecord() {
		return nil
	}
	fits := true
	var with func(values []*logical.Expr) *logical.Expr
	with = func(values []*logical.Expr) (result *logical.Expr) {
		if len(values) < len(call.Inputs) {
			return b.once(call.Inputs[len(values)], func(value *logical.Expr) *logical.Expr { return with(append(values, value)) })
		}
		var nulls []*logical.Expr
		for i, a := range r.Inputs() {
			values[i] = relabel(values[i], a.Type)
			nulls = append(nulls, logical.Predicate(logical.KindIsNull, values[i]))
		}
		b.inBodyOf(call.Routine, stmt, values, func() {
			result = b.convert(b.settle(b.expr(expr, &scope{clause: "this place"})), r.Result, function.Assignment, nowhere)
		})
		if fits = result != nil; !fits {
			return logical.Null(r.Result)
		} else if result = relabel(result, r.Result); r.Strict && len(nulls) > 0 {
			return logical.Case(logical.Or(nulls...), logical.Null(r.Result), result)
		}
		return result
	}
	if e := with(nil); b.err != nil && b.ctx.Called != nil {
		b.err = nil // A body need not make sense to the session that defines its caller, such as one that restores a dump.
	} else if fits {
		return e
	}
	return nil // Running it says what is wrong.
}

// inlinedRows is the query that has taken the place of a function in FROM.
type inlinedRows struct {
	relation
	result types.Type
}

// inlineRows binds the query of a set-returning function that only reads, so that it is planned with its caller, and reports whether it could.
func (b *binder) inlineRows(call *Invocation, into *inlinedRows) bool {
	r, stmt := call.Routine.Routine, b.inlinable(call.Routine)
	// A definition depends on the function, and not on what that reads.
	if stmt == nil || !r.Set || r.Strict || r.Volatility == 'v' || r.Result == types.Record || b.ctx.Called != nil || !onlyReads(stmt) ||
		slices.ContainsFunc(call.Inputs, func(e *logical.Expr) bool { return e.Volatile() || e.HasSubquery() }) {
		return false
	}
	values := slices.Clone(call.Inputs)
	for i, a := range r.Inputs() {
		values[i] = relabel(values[i], a.Type)
	}
	// The body finds its relations as the statement itself does, and with its rights, even if a view calls it.
	var rel relation
	views, uses := b.views, b.ctx.Uses
	b.views = nil
	b.inBodyOf(call.Routine, stmt, values, func() { rel = b.materialize(b.subselect(stmt, nil)) })
	b.views, b.ctx.Uses = views, uses
	fields := r.Result.Fields()
	if outputs := r.Outputs(); !r.Result.IsRecord() {
		if fields = []types.Field{{Type: r.Result}}; len(outputs) == 1 {
			fields[0].Name = outputs[0].Name
		}
	}
	if b.err != nil || len(fields) != len(rel.columns) {
		return false
	}
	for i, f := range fields {
		value := b.convert(rel.columns[i].expr, f.Type, function.Assignment, nowhere)
		if value == nil {
			return false
		}
		rel.columns[i] = column{name: f.Name, expr: relabel(value, f.Type), at: nowhere}
	}
	*into = inlinedRows{b.materialize(rel), r.Result}
	return true
}

func onlyReads(stmt *pg.Node) bool {
	return stmt.GetSelectStmt() != nil && len(parse.All[*pg.LockingClause](stmt))+len(parse.All[*pg.IntoClause](stmt)) == 0 &&
		!slices.ContainsFunc(parse.All[*pg.CommonTableExpr](stmt), func(with *pg.CommonTableExpr) bool { return writes(with.Ctequery) })
}
