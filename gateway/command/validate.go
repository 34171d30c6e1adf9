package command

import (
	"context"
	"fmt"
	"strings"

	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// These test the rows of a relation against a constraint of a table with the same columns.
// The relation must not have the constraint yet, or the optimizer might take it for granted.

// listOf joins a format, applied to the quoted name of each column.
func listOf(table *catalog.Table, positions []int, format, separator string) string {
	var items []string
	for _, name := range table.Names(positions) {
		items = append(items, fmt.Sprintf(format, parse.QuoteIdentifier(name)))
	}
	return strings.Join(items, separator)
}

// keyText shows some columns' values as "(a, b)=(1, 2)".
func (s *Scope) keyText(table *catalog.Table, positions []int, row []types.Value) string {
	values := make([]string, len(positions))
	for i, at := range positions {
		if values[i] = "null"; !row[i].Null {
			values[i] = string(types.AppendText(nil, table.Columns[at].Type, row[i], s.Env.Zone()))
		}
	}
	return "(" + strings.Join(table.Names(positions), ", ") + ")=(" + strings.Join(values, ", ") + ")"
}

func constraintOf(table catalog.Key, name string) sqlerr.Subject {
	return sqlerr.Subject{Schema: table.Schema, Table: table.Name, Constraint: name}
}

// refuseRows fails with an error if some row of a relation passes a test.
func (s *Scope) refuseRows(ctx context.Context, relation catalog.Key, test string, failure error) error {
	rows, err := s.runInternal(ctx, "SELECT 1 FROM "+qualified(relation)+" WHERE "+test+" LIMIT 1", nil)
	if len(rows) > 0 {
		return failure
	}
	return err
}

func (s *Scope) validateNotNull(ctx context.Context, relation catalog.Key, table *catalog.Table, at int) error {
	name := table.Columns[at].Name
	return s.refuseRows(ctx, relation, parse.QuoteIdentifier(name)+" IS NULL",
		sqlerr.New(sqlerr.NotNullViolation, "column \"%s\" of relation \"%s\" contains null values", name, table.Name).
			About(sqlerr.Subject{Schema: relation.Schema, Table: table.Name, Column: name}))
}

func (s *Scope) validateCheck(ctx context.Context, relation catalog.Key, table *catalog.Table, check catalog.Check) error {
	return s.refuseRows(ctx, relation, "NOT "+parse.Operand(check.Condition),
		sqlerr.New(sqlerr.CheckViolation, "check constraint \"%s\" of relation \"%s\" is violated by some row", check.Name, table.Name).About(constraintOf(relation, check.Name)))
}

func (s *Scope) validateUnique(ctx context.Context, relation catalog.Key, table *catalog.Table, index catalog.Index) error {
	columns, compared := listOf(table, index.Columns, "%s", ", "), "true"
	if !index.NullsEqual {
		compared = listOf(table, index.Columns, "%s IS NOT NULL", " AND ")
	}
	rows, err := s.runInternal(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %s GROUP BY %[1]s HAVING count(*) > 1 LIMIT 1", columns, qualified(relation), compared), nil)
	if len(rows) > 0 {
		return sqlerr.New(sqlerr.UniqueViolation, "could not create unique index \"%s\"", index.Name).
			WithDetail("Key %s is duplicated.", s.keyText(table, index.Columns, rows[0])).About(constraintOf(relation, index.Name))
	}
	return err
}
