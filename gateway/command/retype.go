package command

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// retype carries out all the ALTER TYPE subcommands of a statement, each of which sees the row as it was.
func (s *Scope) retype(ctx context.Context, old *catalog.Object, commands []*pg.AlterTableCmd) error {
	table, values := old.Table.Clone(), map[int]string{}
	if err := s.checkRowTypeUnused(ctx, old); err != nil {
		return err
	}
	var changed []int
	for _, command := range commands {
		at, err := findColumn(table, command.Name)
		if err != nil {
			return err
		} else if slices.Contains(changed, at) {
			return sqlerr.New(sqlerr.FeatureNotSupported, "cannot alter type of column \"%s\" twice", command.Name)
		}
		changed = append(changed, at)
		def, col := command.Def.GetColumnDef(), &table.Columns[at]
		if col.Type, err = s.columnType(ctx, def); err != nil {
			return err
		} else if err := checkRetyped(table, at, old); err != nil {
			return err
		}
		if def.RawDefault != nil || !holdsAll(col.Type, old.Table.Columns[at].Type) {
			if values[at], err = s.conversion(ctx, old, at, col.Type, def.RawDefault); err != nil {
				return err
			}
			col.Missing = nil
		}
		if err := firstError(s.checkRetypable(ctx, old, at), s.retypeDefault(ctx, old, at, col)); err != nil {
			return err
		}
	}
	for _, check := range table.Checks {
		expr, err := parse.StoredExpression(check.Condition)
		if err == nil {
			err = bind.CheckCondition(s.definitionBinding(ctx), &catalog.Object{Key: old.Key, Table: table}, expr, "check constraint", "CHECK")
		}
		if err != nil {
			return withoutPosition(err)
		}
	}
	for _, index := range table.Indexes {
		for _, text := range index.Texts() {
			if *text == "" {
				continue
			} else if _, err := bind.Literals(s.definitionBinding(ctx), &catalog.Object{Key: old.Key, Table: table}, text); err != nil {
				return withoutPosition(err)
			}
		}
	}
	if len(values) == 0 {
		return s.editTable(ctx, old.Key, func(t *catalog.Table) { *t = *table })
	}
	if err := s.rewrite(ctx, old, table, values); err != nil {
		return err
	}
	return s.revalidateForeignKeys(ctx, s.current(old.Key), changed)
}

// checkRetyped refuses a new type that a column, or a key that it is in, cannot have.
func checkRetyped(table *catalog.Table, at int, old *catalog.Object) error {
	col := table.Columns[at]
	err := firstError(checkStorable(col.Name, col.Type), checkKeyTypes(table, table.Distribution.Key))
	for _, index := range table.Indexes {
		err = firstError(err, checkKeyTypes(table, index.Columns))
	}
	if col.Type.Mentions(old.TypeOID()) {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "composite type %s cannot be made a member of itself", old.AsType())
	}
	return err
}

// holdsAll reports whether a type takes every value of another just as it is stored.
func holdsAll(to, from types.Type) bool {
	if to == from {
		return true
	}
	isText := func(t types.Type) bool { return t.OID == types.TextOID || t.OID == types.VarcharOID }
	return isText(to) && isText(from) && to.Domain() == 0 && (to.Mod == types.NoMod || from.Mod != types.NoMod && to.Mod >= from.Mod)
}

func isAssignable(from, to types.Type) bool {
	return from.OID == to.OID || from == types.Unknown || function.FindConversion(from, to, function.Assignment) != nil
}

// conversion returns the SQL for a column's new values.
func (s *Scope) conversion(ctx context.Context, table *catalog.Object, at int, to types.Type, using *pg.Node) (string, error) {
	col := table.Table.Columns[at]
	name := parse.QuoteIdentifier(col.Name)
	switch {
	case using != nil && col.Generated == catalog.Stored:
		return "", sqlerr.New(sqlerr.InvalidColumnDefinition, "cannot specify USING when altering type of generated column").
			WithDetail("Column \"%s\" is a generated column.", col.Name)
	case using == nil && !isAssignable(col.Type, to):
		return "", sqlerr.New(sqlerr.DatatypeMismatch, "column \"%s\" cannot be cast automatically to type %s", col.Name, to.Base()).
			WithHint("You might need to specify \"USING %s::%s\".", name, to)
	case using == nil:
		return name, nil
	}
	bound, err := bind.OverRow(s.definitionBinding(ctx), table, using, "transform expression")
	if err != nil {
		return "", err
	} else if !isAssignable(bound.Type, to) {
		return "", sqlerr.New(sqlerr.DatatypeMismatch, "result of USING clause for column \"%s\" cannot be cast automatically to type %s", col.Name, to.Base()).
			WithHint("You might need to add an explicit cast.")
	}
	text, err := s.ExpressionQuery(using)
	return parse.Operand(text), err
}

func (s *Scope) checkRetypable(ctx context.Context, table *catalog.Object, at int) error {
	name := table.Table.Columns[at].Name
	for _, col := range table.Table.Columns {
		if col.Generated == catalog.Stored && readsColumn(col.Default, name) {
			return sqlerr.New(sqlerr.FeatureNotSupported, "cannot alter type of a column used by a generated column").
				WithDetail("Column \"%s\" is used by generated column \"%s\".", name, col.Name)
		}
	}
	views, err := s.viewsOfColumn(ctx, table, at)
	if len(views) > 0 {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot alter type of a column used by a view or rule").
			WithDetail("rule _RETURN on %s depends on column \"%s\"", s.title(views[0]), name)
	}
	return err
}

// retypeDefault makes a column's default, or its sequence, fit its new type.
func (s *Scope) retypeDefault(ctx context.Context, old *catalog.Object, at int, col *catalog.Column) error {
	switch {
	case col.Default == "":
		return nil
	case isIdentity(*col) && !isInteger(col.Type):
		return errIdentityType
	case isIdentity(*col):
		as := &pg.Node{Node: &pg.Node_TypeName{TypeName: &pg.TypeName{Names: []*pg.Node{pg.MakeStrNode(col.Type.InternalName())}}}}
		return s.alterOwnedSequences(ctx, old, at, true, pg.MakeSimpleDefElemNode("as", as, -1))
	}
	expr, err := parse.StoredExpression(col.Default)
	if err != nil {
		return err
	}
	bound, err := bind.OverRow(s.definitionBinding(ctx), old, expr, "default expression")
	if err != nil {
		return withoutPosition(err)
	} else if bound.IsNull() {
		return nil
	}
	from := bound.Type
	if from == types.Unknown { // The literal was read as the column's old type.
		from = old.Table.Columns[at].Type
		col.Default = "SELECT " + castTo(parse.Operand(col.Default), from)
	}
	if !isAssignable(from, col.Type) {
		what := map[bool]string{false: "default", true: "generation expression"}[col.Generated == catalog.Stored]
		return sqlerr.New(sqlerr.DatatypeMismatch, "%s for column \"%s\" cannot be cast automatically to type %s", what, col.Name, col.Type.Base())
	}
	return nil
}

// castTo returns SQL that casts an operand to a built-in type, without its modifier. For any other type it is the operand.
func castTo(operand string, t types.Type) string {
	if t = t.Underlying(); t.Shape != "" {
		return operand
	}
	return operand + "::pg_catalog." + t.InternalName()
}

// revalidateForeignKeys checks the keys from and to some columns that have new types or values.
func (s *Scope) revalidateForeignKeys(ctx context.Context, table *catalog.Object, changed []int) error {
	touches := func(positions []int) bool {
		return slices.ContainsFunc(positions, func(at int) bool { return slices.Contains(changed, at) })
	}
	affected := slices.DeleteFunc(s.referencesTo(table), func(r reference) bool { return !touches(r.ParentColumns) })
	for _, key := range table.Table.ForeignKeys {
		if touches(key.Columns) {
			affected = append(affected, reference{key, table, s.current(key.Parent)})
		}
	}
	for _, r := range affected {
		err := r.checkTypes()
		if err == nil && !r.NotEnforced && !r.NotValid {
			err = s.validateForeignKey(ctx, r.child, r.ForeignKey)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
