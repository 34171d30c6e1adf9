package bind

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// DomainRow returns a table whose one column is what a domain's constraints call VALUE.
func DomainRow(domain types.Type) *catalog.Object {
	return &catalog.Object{Table: &catalog.Table{Columns: []catalog.Column{{Name: "value", Type: domain.Underlying()}}}}
}

// domainGuard gives the value of a column, or the error of the first constraint of a domain that it breaks.
type domainGuard struct {
	value logical.ColumnID
	// checked is nil while it is being bound.
	checked *logical.Expr
}

// constrained returns a value of a domain's underlying type as one of the domain.
func (b *binder) constrained(e *logical.Expr, domain types.Type) *logical.Expr {
	guard, known := b.guards[domain.Domain()]
	if !known {
		guard = domainGuard{value: b.columns.Computed(domain.Underlying())}
		b.guards[domain.Domain()] = guard
		guard.checked = b.constraints(b.columns.Ref(guard.value), domain, domain)
		b.guards[domain.Domain()] = guard
	}
	switch {
	case guard.checked == nil:
		b.fail(nowhere, sqlerr.StatementTooComplex, "a constraint of domain %s needs that domain", domain)
		return logical.Null(domain)
	case guard.checked.Kind == logical.KindColumn:
		return relabel(e, domain)
	}
	return &logical.Expr{Kind: logical.KindLet, Type: domain, Col: guard.value, Args: []*logical.Expr{e, guard.checked}}
}

// constraints wraps a value in the tests of a domain, or of one that it is over, the innermost first.
func (b *binder) constraints(value *logical.Expr, of, domain types.Type) *logical.Expr {
	if of.Domain() == 0 {
		return value
	}
	object := b.ctx.Catalog().TypeByOID(of.Domain())
	if object == nil {
		return b.fail(nowhere, sqlerr.UndefinedObject, "type %s does not exist", of)
	}
	checked, name := b.constraints(value, object.Type.Over, domain), b.ctx.Catalog().TypeByOID(domain.Domain()).Key
	require := func(cond *logical.Expr, code sqlerr.Code, constraint, message string) {
		args := []*logical.Expr{checked, cond}
		for _, text := range []string{string(code), message, name.Schema, name.Name, constraint} {
			args = append(args, logical.Const(types.TextValue(text), types.Text))
		}
		checked = construct(function.Require, value.Type, args...)
	}
	if object.Type.NotNull {
		require(logical.Not(logical.Predicate(logical.KindIsNull, value)), sqlerr.NotNullViolation, "", fmt.Sprintf("domain %s does not allow null values", domain))
	}
	s := &scope{clause: "check constraints", sources: []source{{columns: []column{{name: "value", expr: value}}}}}
	for _, check := range object.Type.Checks {
		b.inStored(check.Condition, func(stmt *pg.Node) {
			require(b.condition(storedExpr(stmt), s, "CHECK"), sqlerr.CheckViolation, check.Name,
				fmt.Sprintf("value for domain %s violates check constraint \"%s\"", domain, check.Name))
		})
	}
	return checked
}

func withoutDomain(e *logical.Expr) *logical.Expr { return relabel(e, e.Type.Underlying()) }

// checkElements refuses to make an array of a domain over arrays, which would silently gain a dimension instead.
func (b *binder) checkElements(items []*logical.Expr, at int32) {
	if slices.ContainsFunc(items, func(e *logical.Expr) bool { return e.Type.Domain() != 0 && e.Type.IsArray() }) {
		b.unsupported(at, "an array of a domain over arrays")
	}
}

// storedExpr returns the expression that the catalog keeps as a SELECT.
func storedExpr(stmt *pg.Node) *pg.Node { return stmt.GetSelectStmt().TargetList[0].GetResTarget().Val }

// DefaultOf returns the text of a column's default, which may be its domain's, or is empty.
func (c *Context) DefaultOf(col catalog.Column) string {
	if col.Default == "" && col.Type.Domain() != 0 {
		if object := c.Catalog().TypeByOID(col.Type.Domain()); object != nil {
			return object.Type.Default
		}
	}
	return col.Default
}
