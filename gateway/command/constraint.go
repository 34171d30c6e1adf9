package command

import (
	"cmp"
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
)

// rowState says whether a table may hold rows that break a new constraint.
type rowState bool

const (
	trusted   rowState = false
	unchecked rowState = true
)

var errDeferrable = sqlerr.Unsupported("a DEFERRABLE constraint")

func isKeyConstraint(c *pg.Constraint) bool {
	return c.Contype == pg.ConstrType_CONSTR_PRIMARY || c.Contype == pg.ConstrType_CONSTR_UNIQUE
}

// addConstraints adds what has been read with a table or column. Keys come before the foreign keys that may need them.
func (s *Scope) addConstraints(ctx context.Context, n *newTable, rows rowState) error {
	order := []pg.ConstrType{pg.ConstrType_CONSTR_CHECK, pg.ConstrType_CONSTR_PRIMARY, pg.ConstrType_CONSTR_UNIQUE, pg.ConstrType_CONSTR_FOREIGN}
	slices.SortStableFunc(n.constraints, func(a, b *pg.Constraint) int { return slices.Index(order, a.Contype) - slices.Index(order, b.Contype) })
	for _, index := range n.indexes {
		if err := s.addIndex(ctx, n.key, index, nil, rows); err != nil {
			return err
		}
	}
	var distinct []*pg.Constraint
	for _, c := range n.constraints {
		twin := slices.IndexFunc(distinct, func(earlier *pg.Constraint) bool {
			return c.Contype == pg.ConstrType_CONSTR_UNIQUE && isKeyConstraint(earlier) && !c.Deferrable && c.NullsNotDistinct == earlier.NullsNotDistinct &&
				slices.Equal(bind.Strings(c.Keys), bind.Strings(earlier.Keys)) && slices.Equal(bind.Strings(c.Including), bind.Strings(earlier.Including))
		})
		if twin < 0 {
			distinct = append(distinct, c)
		} else {
			distinct[twin].Conname = cmp.Or(distinct[twin].Conname, c.Conname)
		}
	}
	for _, c := range distinct {
		if err := s.addConstraint(ctx, n.key, c, rows); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scope) addConstraint(ctx context.Context, key catalog.Key, c *pg.Constraint, rows rowState) error {
	table := s.current(key)
	switch {
	case c.Deferrable || c.Initdeferred:
		return errDeferrable.At(c.Location)
	case isKeyConstraint(c):
		index, err := keyIndex(table.Table, c)
		if err != nil {
			return err
		}
		return s.addIndex(ctx, key, index, nil, rows)
	case table.Table.HasConstraint(c.Conname):
		return duplicateConstraint(table.Table, c.Conname)
	case c.Contype == pg.ConstrType_CONSTR_CHECK:
		return s.addCheck(ctx, table, c, rows)
	case c.Contype == pg.ConstrType_CONSTR_FOREIGN:
		return s.addForeignKey(ctx, table, c, rows)
	}
	return sqlerr.Unsupported("an %s constraint", strings.TrimPrefix(c.Contype.String(), "CONSTR_")).At(c.Location)
}

func duplicateConstraint(table *catalog.Table, name string) error {
	return sqlerr.New(sqlerr.DuplicateObject, "constraint \"%s\" for relation \"%s\" already exists", name, table.Name)
}

func undefinedConstraint(table *catalog.Table, name string) error {
	return sqlerr.New(sqlerr.UndefinedObject, "constraint \"%s\" of relation \"%s\" does not exist", name, table.Name)
}

// keyIndex returns the index of a PRIMARY KEY or UNIQUE constraint.
func keyIndex(table *catalog.Table, c *pg.Constraint) (catalog.Index, error) {
	index := catalog.Index{Name: c.Conname, Unique: true, Constraint: true, Primary: c.Contype == pg.ConstrType_CONSTR_PRIMARY, NullsEqual: c.NullsNotDistinct}
	if c.Indexname != "" {
		return index, sqlerr.Unsupported("a constraint USING INDEX").At(c.Location)
	}
	for i, name := range bind.Strings(slices.Concat(c.Keys, c.Including)) {
		switch at := table.ColumnIndex(name); {
		case at < 0:
			return index, sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" named in key does not exist", name).At(c.Location)
		case i >= len(c.Keys):
			index.Included = append(index.Included, at)
		case slices.Contains(index.Columns, at):
			kind := map[bool]string{true: "primary key", false: "unique"}[index.Primary]
			return index, sqlerr.New(sqlerr.DuplicateColumn, "column \"%s\" appears twice in %s constraint", name, kind).At(c.Location)
		default:
			index.Columns = append(index.Columns, at)
		}
	}
	return index, checkTablespace(c.Indexspace)
}

func (s *Scope) addCheck(ctx context.Context, table *catalog.Object, c *pg.Constraint, rows rowState) (err error) {
	if err := bind.CheckCondition(s.definitionBinding(ctx), table, c.RawExpr, "check constraint", "CHECK"); err != nil {
		return err
	}
	check := catalog.Check{Name: c.Conname, NotValid: c.SkipValidation && rows == unchecked}
	if check.Name == "" {
		columns := parse.ColumnNames(c.RawExpr)
		if len(columns) > 1 {
			columns = nil
		}
		check.Name = s.chooseName(table, columns, "check")
	}
	if check.ID, err = s.Txn.NewID(); err != nil {
		return err
	} else if check.Condition, err = s.storedText(ctx, table.Key, c.RawExpr); err != nil {
		return err
	}
	if rows == unchecked && !check.NotValid {
		if err := s.validateCheck(ctx, table.Key, table.Table, check); err != nil {
			return err
		}
	}
	return s.editTable(ctx, table.Key, func(t *catalog.Table) {
		// Rows are tested in the order of the names.
		t.Checks = append(t.Checks, check)
		slices.SortFunc(t.Checks, func(a, b catalog.Check) int { return strings.Compare(a.Name, b.Name) })
	})
}

func (s *Scope) dropConstraint(ctx context.Context, table *catalog.Object, command *pg.AlterTableCmd) error {
	t, name := table.Table, command.Name
	switch {
	case !t.HasConstraint(name):
		return s.missing(undefinedConstraint(t, name), command.MissingOk)
	case t.FindCheck(name) >= 0:
		return s.dropCheck(ctx, table.Key, name)
	case t.FindForeignKey(name) >= 0:
		return s.dropForeignKey(ctx, table.Key, name)
	}
	d := s.newDrop(command.Behavior == pg.DropBehavior_DROP_CASCADE)
	d.add(s.current(table.Key.Sibling(name)))
	return d.run(ctx, "constraint "+name+" on "+s.title(table))
}

func (s *Scope) dropCheck(ctx context.Context, key catalog.Key, name string) error {
	return s.editTable(ctx, key, func(t *catalog.Table) {
		t.Checks = slices.DeleteFunc(t.Checks, func(check catalog.Check) bool { return check.Name == name })
	})
}

func (s *Scope) validateConstraint(ctx context.Context, table *catalog.Object, name string) error {
	t := table.Table
	switch check, key := t.FindCheck(name), t.FindForeignKey(name); {
	case !t.HasConstraint(name):
		return undefinedConstraint(t, name)
	case check >= 0:
		if err := s.validateCheck(ctx, table.Key, t, t.Checks[check]); err != nil {
			return err
		}
		return s.editTable(ctx, table.Key, func(t *catalog.Table) { t.Checks[check].NotValid = false })
	case key < 0:
		return sqlerr.New(sqlerr.WrongObjectType, "constraint \"%s\" of relation \"%s\" is not a foreign key or check constraint", name, t.Name)
	case t.ForeignKeys[key].NotEnforced:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot validate NOT ENFORCED constraint")
	default:
		if err := s.validateForeignKey(ctx, table, t.ForeignKeys[key]); err != nil {
			return err
		}
		return s.editTable(ctx, table.Key, func(t *catalog.Table) { t.ForeignKeys[key].NotValid = false })
	}
}
