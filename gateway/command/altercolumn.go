package command

import (
	"cmp"
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/eval"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
)

func (s *Scope) addColumn(ctx context.Context, old *catalog.Object, command *pg.AlterTableCmd) error {
	def := command.Def.GetColumnDef()
	if old.Table.ColumnIndex(def.Colname) >= 0 {
		return s.missing(existingColumn(old.Table, def.Colname), command.MissingOk)
	}
	n, at := &newTable{key: old.Key, table: old.Table.Clone()}, len(old.Table.Columns)
	if err := firstError(s.readColumn(ctx, n, def), checkTableColumns(n.table.Columns)); err != nil {
		return err
	}
	for _, encoding := range s.Encodings {
		if encoding.Column == def.Colname {
			if err := setEncoding(n.table, at, encoding.Options); err != nil {
				return err
			}
		}
	}
	// The column starts as NULL in every row.
	notNull := n.table.Columns[at].NotNull
	n.table.Columns[at].NotNull = false
	if err := s.editTable(ctx, n.key, func(t *catalog.Table) { *t = *n.table }); err != nil {
		return err
	}
	if err := firstError(s.checkRowTypeUnused(ctx, old), s.defineValue(ctx, n.key, n.columns[0])); err != nil {
		return err
	}
	if err := s.fillColumn(ctx, s.current(n.key), at); err != nil {
		return err
	} else if err := s.addColumnBelow(ctx, s.current(n.key), at); err != nil {
		return err
	}
	if notNull {
		missing := s.current(n.key).Table.Columns[at].Missing
		if err := s.setNotNull(ctx, s.current(n.key), at, missing == nil); err != nil {
			return err
		}
	}
	return s.addConstraints(ctx, n, unchecked)
}

// fillColumn gives a new column its values in the rows that the table has.
func (s *Scope) fillColumn(ctx context.Context, table *catalog.Object, at int) error {
	col := table.Table.Columns[at]
	if col.Type.Domain() != 0 {
		// Even a NULL must pass the domain's constraints, unless there are no rows.
		return s.rewrite(ctx, table, table.Table.Clone(), map[int]string{at: parse.Operand(cmp.Or(s.binding(ctx).DefaultOf(col), "SELECT NULL"))})
	} else if col.Default == "" {
		return nil
	}
	expr, err := parse.StoredExpression(col.Default)
	if err != nil {
		return err
	}
	if col.Generated != catalog.Stored {
		bound, err := bind.Default(s.definitionBinding(ctx), expr, col)
		if err != nil {
			return err
		}
		if !bound.Volatile() {
			value, err := eval.Value(bound, &s.Env)
			if err != nil || value.Null {
				return err
			}
			return s.editTable(ctx, table.Key, func(t *catalog.Table) { t.Columns[at].Missing = &value })
		}
	}
	return s.rewrite(ctx, table, table.Table.Clone(), map[int]string{at: parse.Operand(col.Default)})
}

func (s *Scope) dropColumn(ctx context.Context, table *catalog.Object, command *pg.AlterTableCmd) error {
	at, err := findColumn(table.Table, command.Name)
	if command.Name == bind.SegmentColumnName {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot drop system column \"%s\"", command.Name)
	} else if err != nil {
		return s.missing(err, command.MissingOk)
	}
	d, doomed := s.newDrop(command.Behavior == pg.DropBehavior_DROP_CASCADE), []int{at}
	for other, col := range table.Table.Columns {
		if col.Generated == catalog.Stored && readsColumn(col.Default, command.Name) {
			doomed, d.dependents = append(doomed, other), append(d.dependents, dependent{title: s.columnTitle(table, other), on: s.columnTitle(table, at)})
		}
	}
	// The table's own constraints on the columns go unasked.
	for _, at := range doomed {
		for _, key := range table.Table.ForeignKeys {
			if slices.Contains(key.Columns, at) {
				err = firstError(err, s.dropForeignKey(ctx, table.Key, key.Name))
			}
		}
		for _, check := range table.Table.Checks {
			if readsColumn(check.Condition, table.Table.Columns[at].Name) {
				err = firstError(err, s.dropCheck(ctx, table.Key, check.Name))
			}
		}
	}
	for i := 0; i < len(doomed) && err == nil; i++ {
		err = d.addColumn(ctx, s.current(table.Key), doomed[i])
	}
	if err == nil {
		err = d.run(ctx, s.columnTitle(table, at))
	}
	slices.Sort(doomed)
	for i := len(doomed) - 1; i >= 0 && err == nil; i-- {
		err = s.removeColumn(ctx, s.current(table.Key), doomed[i])
	}
	return err
}

// addColumn dooms what cannot be without a column.
func (d *dropping) addColumn(ctx context.Context, table *catalog.Object, at int) error {
	title := d.columnTitle(table, at)
	d.columns[catalog.Owner{Table: table.ID, Column: table.Table.Columns[at].ID}] = true
	d.addForeignKeys(table, title, func(key catalog.ForeignKey) bool { return slices.Contains(key.ParentColumns, at) })
	for _, index := range table.Table.Indexes {
		if index.Holds(at) {
			d.add(d.current(table.Key.Sibling(index.Name)))
		}
	}
	owned, err := d.lockOwnedSequences(ctx, table, at)
	if err != nil {
		return err
	}
	d.add(owned...)
	views, err := d.viewsOfColumn(ctx, table, at)
	d.addDependents(views, title)
	return err
}

// removeColumn drops a column on which nothing depends any more, and moves those after it down.
func (s *Scope) removeColumn(ctx context.Context, table *catalog.Object, at int) error {
	if slices.Contains(table.Table.Distribution.Key, at) && table.Table.Partition == nil {
		s.notice("dropping a column that is part of the distribution policy forces a random distribution policy")
	}
	if err := firstError(s.checkRowTypeUnused(ctx, table), s.keepViews(ctx, table, table.Key, at)); err != nil {
		return err
	}
	if err := s.editReferences(ctx, table.Key, func(key *catalog.ForeignKey) { key.ParentColumns = catalog.AfterDrop(key.ParentColumns, at) }); err != nil {
		return err
	}
	return s.editTable(ctx, table.Key, func(t *catalog.Table) { t.DropColumn(at) })
}

func (s *Scope) setNotNull(ctx context.Context, table *catalog.Object, at int, rows rowState) error {
	if table.Table.Columns[at].NotNull {
		return nil
	}
	if rows == unchecked {
		if err := s.validateNotNull(ctx, table.Key, table.Table, at); err != nil {
			return err
		}
	}
	return s.editTable(ctx, table.Key, func(t *catalog.Table) { t.Columns[at].NotNull = true })
}

// columnEdit is one subcommand of ALTER COLUMN.
type columnEdit struct {
	*Scope
	*pg.AlterTableCmd
	table *catalog.Object
	at    int
	col   catalog.Column
}

var columnEdits = map[pg.AlterTableType]func(columnEdit, context.Context) error{
	pg.AlterTableType_AT_ColumnDefault:  columnEdit.setDefault,
	pg.AlterTableType_AT_SetNotNull:     func(e columnEdit, ctx context.Context) error { return e.setNotNull(ctx, e.table, e.at, unchecked) },
	pg.AlterTableType_AT_DropNotNull:    columnEdit.dropNotNull,
	pg.AlterTableType_AT_AddIdentity:    columnEdit.addIdentity,
	pg.AlterTableType_AT_SetIdentity:    columnEdit.setIdentity,
	pg.AlterTableType_AT_DropIdentity:   columnEdit.dropIdentity,
	pg.AlterTableType_AT_DropExpression: columnEdit.dropExpression,
	pg.AlterTableType_AT_SetOptions:     columnEdit.setEncoding,
	// These tune what Troupe does not have, and change no result.
	pg.AlterTableType_AT_SetStatistics: func(columnEdit, context.Context) error { return nil },
	pg.AlterTableType_AT_SetStorage:    func(columnEdit, context.Context) error { return nil },
}

func (s *Scope) alterColumn(ctx context.Context, table *catalog.Object, command *pg.AlterTableCmd) error {
	edit := columnEdits[command.Subtype]
	if edit == nil {
		return sqlerr.Unsupported("ALTER TABLE ... %s", strings.ToUpper(wordStart.ReplaceAllString(strings.TrimPrefix(command.Subtype.String(), "AT_"), "$1 $2")))
	}
	at, err := findColumn(table.Table, command.Name)
	if err != nil {
		return err
	}
	return edit(columnEdit{s, command, table, at, table.Table.Columns[at]}, ctx)
}

func (e columnEdit) refuse(code sqlerr.Code, why string) error {
	return sqlerr.New(code, "column \"%s\" of relation \"%s\" %s", e.col.Name, e.table.Key.Name, why)
}

func (e columnEdit) save(ctx context.Context) error {
	return e.editTable(ctx, e.table.Key, func(t *catalog.Table) { t.Columns[e.at] = e.col })
}

func (e columnEdit) setDefault(ctx context.Context) error {
	switch {
	case isIdentity(e.col):
		return e.refuse(sqlerr.SyntaxError, "is an identity column")
	case e.col.Generated == catalog.Stored:
		return e.refuse(sqlerr.SyntaxError, "is a generated column")
	case e.Def != nil:
		return e.defineValue(ctx, e.table.Key, newColumn{name: e.col.Name, value: &pg.Constraint{Contype: pg.ConstrType_CONSTR_DEFAULT, RawExpr: e.Def}})
	}
	e.col.Default = ""
	return e.save(ctx)
}

func (e columnEdit) dropNotNull(ctx context.Context) error {
	if isIdentity(e.col) {
		return e.refuse(sqlerr.SyntaxError, "is an identity column")
	} else if slices.Contains(e.table.Table.PrimaryKey(), e.at) {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "column \"%s\" is in a primary key", e.col.Name)
	}
	e.col.NotNull = false
	return e.save(ctx)
}

func (e columnEdit) addIdentity(ctx context.Context) (err error) {
	switch {
	case !e.col.NotNull:
		return e.refuse(sqlerr.ObjectNotInPrerequisiteState, "must be declared NOT NULL before identity can be added")
	case isIdentity(e.col):
		return e.refuse(sqlerr.ObjectNotInPrerequisiteState, "is already an identity column")
	case e.col.Default != "":
		return e.refuse(sqlerr.ObjectNotInPrerequisiteState, "already has a default value")
	}
	e.col.Generated = identityKind(e.Def.GetConstraint().GeneratedWhen)
	if e.col.Default, err = e.addOwnedSequence(ctx, e.table, e.at, e.Def.GetConstraint()); err != nil {
		return err
	}
	return e.save(ctx)
}

func (e columnEdit) setIdentity(ctx context.Context) error {
	if !isIdentity(e.col) {
		return e.refuse(sqlerr.ObjectNotInPrerequisiteState, "is not an identity column")
	}
	var options []*pg.Node
	for _, node := range e.Def.GetList().Items {
		if def := node.GetDefElem(); def.Defname == "generated" {
			e.col.Generated = identityKind(string(def.Arg.GetInteger().Ival))
		} else {
			options = append(options, node)
		}
	}
	return firstError(e.alterOwnedSequences(ctx, e.table, e.at, true, options...), e.save(ctx))
}

func (e columnEdit) dropIdentity(ctx context.Context) error {
	if !isIdentity(e.col) {
		return e.missing(e.refuse(sqlerr.ObjectNotInPrerequisiteState, "is not an identity column"), e.MissingOk)
	}
	e.col.Generated, e.col.Default = 0, ""
	owned, err := e.lockOwnedSequences(ctx, e.table, e.at)
	if err = firstError(err, e.save(ctx)); err != nil {
		return err
	}
	return e.dropObjects(ctx, slices.DeleteFunc(owned, func(o *catalog.Object) bool { return !o.Sequence.Identity }), false)
}

func (e columnEdit) dropExpression(ctx context.Context) error {
	if e.col.Generated != catalog.Stored {
		return e.missing(e.refuse(sqlerr.ObjectNotInPrerequisiteState, "is not a stored generated column"), e.MissingOk)
	}
	e.col.Generated, e.col.Default = 0, ""
	return e.save(ctx)
}

// setEncoding is SET ENCODING, which the parser hands over as SET.
func (e columnEdit) setEncoding(ctx context.Context) error {
	list := slices.DeleteFunc(slices.Clone(e.Def.GetList().Items), func(node *pg.Node) bool { return strings.HasPrefix(node.GetDefElem().Defname, "n_distinct") })
	if len(list) == 0 {
		return nil
	}
	table := e.table.Table.Clone()
	if err := setEncoding(table, e.at, list); err != nil {
		return err
	}
	return e.rewrite(ctx, e.table, table, nil)
}
