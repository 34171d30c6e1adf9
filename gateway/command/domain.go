package command

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

func (s *Scope) createDomain(ctx context.Context, stmt *pg.CreateDomainStmt) error {
	domain, err := s.newTypeNamed(ctx, stmt.Domainname)
	if err != nil {
		return err
	}
	over, err := s.columnType(ctx, &pg.ColumnDef{TypeName: stmt.TypeName, CollClause: stmt.CollClause})
	if err != nil {
		return err
	} else if checkStorable("", over) != nil {
		return sqlerr.New(sqlerr.DatatypeMismatch, "\"%s\" is not a valid base type for a domain", over)
	}
	domain.Type = &catalog.Type{
		Of: types.DomainOf(domain.TypeOID(), domain.Key.TypeName(), over), Over: over, Default: s.binding(ctx).DefaultOf(catalog.Column{Type: over}),
	}
	seen := map[pg.ConstrType]bool{}
	for _, node := range stmt.Constraints {
		switch c := node.GetConstraint(); c.Contype {
		case pg.ConstrType_CONSTR_NULL, pg.ConstrType_CONSTR_NOTNULL:
			seen[c.Contype] = true
			if domain.Type.NotNull = seen[pg.ConstrType_CONSTR_NOTNULL]; domain.Type.NotNull && seen[pg.ConstrType_CONSTR_NULL] {
				err = sqlerr.New(sqlerr.SyntaxError, "conflicting NULL/NOT NULL constraints")
			}
		case pg.ConstrType_CONSTR_DEFAULT:
			if seen[c.Contype] {
				return sqlerr.New(sqlerr.SyntaxError, "multiple default expressions")
			}
			seen[c.Contype], err = true, s.setDomainDefault(ctx, domain, c.RawExpr)
		default:
			_, err = s.addDomainCheck(ctx, domain, c)
		}
		if err != nil {
			return err
		}
	}
	s.put(domain)
	return nil
}

func (s *Scope) setDomainDefault(ctx context.Context, domain *catalog.Object, expr *pg.Node) (err error) {
	if domain.Type.Default = ""; expr == nil {
		return nil
	} else if err := bind.CheckDefault(s.definitionBinding(ctx), expr, catalog.Column{Name: domain.Key.Name, Type: domain.Type.Over}); err != nil {
		return err
	}
	domain.Type.Default, err = s.storedText(ctx, domain.Key, expr)
	return err
}

func (s *Scope) addDomainCheck(ctx context.Context, domain *catalog.Object, c *pg.Constraint) (check catalog.Check, err error) {
	t := domain.Type
	switch {
	case c.Contype >= pg.ConstrType_CONSTR_ATTR_DEFERRABLE:
		return check, errDeferrable
	case c.Contype != pg.ConstrType_CONSTR_CHECK:
		return check, sqlerr.New(sqlerr.SyntaxError, "this kind of constraint is not possible for domains").At(c.Location)
	case t.FindCheck(c.Conname) >= 0:
		return check, duplicateDomainCheck(domain, c.Conname)
	}
	if err := bind.CheckCondition(s.definitionBinding(ctx), bind.DomainRow(t.Of), c.RawExpr, "check constraint", "CHECK"); err != nil {
		return check, err
	}
	check = catalog.Check{Name: c.Conname, NotValid: c.SkipValidation}
	for n, suffix := 1, ""; check.Name == "" || t.FindCheck(check.Name) >= 0; n, suffix = n+1, strconv.Itoa(n) {
		check.Name = parse.DerivedName(domain.Key.Name, nil, "check"+suffix)
	}
	if check.ID, err = s.Txn.NewID(); err != nil {
		return check, err
	}
	check.Condition, err = s.storedText(ctx, domain.Key, c.RawExpr)
	t.Checks = append(t.Checks, check)
	sortChecks(t.Checks)
	return check, err
}

func sortChecks(checks []catalog.Check) {
	slices.SortFunc(checks, func(a, b catalog.Check) int { return strings.Compare(a.Name, b.Name) })
}

func duplicateDomainCheck(domain *catalog.Object, name string) error {
	return sqlerr.New(sqlerr.DuplicateObject, "constraint \"%s\" for domain \"%s\" already exists", name, domain.Key.Name)
}

func undefinedDomainCheck(domain *catalog.Object, name string) error {
	return sqlerr.New(sqlerr.UndefinedObject, "constraint \"%s\" of domain \"%s\" does not exist", name, domain.Key.Name)
}

// editDomain changes a copy of a domain, and stores that. No table that has the domain is read or written meanwhile.
func (s *Scope) editDomain(ctx context.Context, name []*pg.Node, edit func(domain *catalog.Object) error) error {
	domain, err := s.typeToChange(ctx, name, "domain")
	if err == nil {
		_, err = s.tablesOfDomain(ctx, domain)
	}
	if err != nil {
		return err
	}
	domain = domain.Clone()
	if err := edit(domain); err != nil {
		return err
	}
	s.put(domain)
	return nil
}

func (s *Scope) alterDomain(ctx context.Context, stmt *pg.AlterDomainStmt) error {
	return s.editDomain(ctx, stmt.TypeName, func(domain *catalog.Object) error {
		t := domain.Type
		switch stmt.Subtype {
		case "T": // SET or DROP DEFAULT
			return s.setDomainDefault(ctx, domain, stmt.Def)
		case "N": // DROP NOT NULL
			t.NotNull = false
			return nil
		case "O": // SET NOT NULL
			t.NotNull = true
			return s.validateDomain(ctx, domain, "value IS NOT DISTINCT FROM NULL", sqlerr.NotNullViolation)
		case "C": // ADD CONSTRAINT
			check, err := s.addDomainCheck(ctx, domain, stmt.Def.GetConstraint())
			if err != nil || check.NotValid {
				return err
			}
			return s.validateDomain(ctx, domain, "NOT "+parse.Operand(check.Condition), sqlerr.CheckViolation)
		}
		at := t.FindCheck(stmt.Name)
		if at < 0 {
			return s.missing(undefinedDomainCheck(domain, stmt.Name), stmt.MissingOk)
		} else if stmt.Subtype == "X" { // DROP CONSTRAINT
			t.Checks = slices.Delete(t.Checks, at, at+1)
			return nil
		}
		t.Checks[at].NotValid = false
		return s.validateDomain(ctx, domain, "NOT "+parse.Operand(t.Checks[at].Condition), sqlerr.CheckViolation)
	})
}

func (s *Scope) renameDomainCheck(ctx context.Context, stmt *pg.RenameStmt) error {
	return s.editDomain(ctx, stmt.Object.GetList().Items, func(domain *catalog.Object) error {
		at := domain.Type.FindCheck(stmt.Subname)
		if at < 0 {
			return undefinedDomainCheck(domain, stmt.Subname)
		} else if domain.Type.FindCheck(stmt.Newname) >= 0 {
			return duplicateDomainCheck(domain, stmt.Newname)
		}
		domain.Type.Checks[at].Name = stmt.Newname
		sortChecks(domain.Type.Checks)
		return nil
	})
}

// isOver reports whether a type is a domain, or another domain over it.
func (s *Scope) isOver(t types.Type, domain *catalog.Object) bool {
	for t.Domain() != 0 && t.Domain() != domain.TypeOID() {
		t = s.Txn.Catalog().TypeByOID(t.Domain()).Type.Over
	}
	return t.Domain() != 0
}

// tablesOfDomain locks and returns the tables that have a column under a domain's constraints.
func (s *Scope) tablesOfDomain(ctx context.Context, domain *catalog.Object) ([]*catalog.Object, error) {
	// With the domains over it locked, no such column can be added.
	if _, err := s.lockAll(ctx, func(o *catalog.Object) bool { return o.Type != nil && s.isOver(o.Type.Of, domain) }); err != nil {
		return nil, err
	}
	return s.lockAll(ctx, func(o *catalog.Object) bool {
		return o.Table != nil && !o.IsForeign() && slices.ContainsFunc(o.Table.Columns, func(col catalog.Column) bool { return s.isOver(col.Type, domain) })
	})
}

// validateDomain fails if a stored value of a domain passes a test.
func (s *Scope) validateDomain(ctx context.Context, domain *catalog.Object, test string, code sqlerr.Code) error {
	tables, err := s.tablesOfDomain(ctx, domain)
	for _, table := range tables {
		for _, col := range table.Table.Columns {
			if err != nil || !s.isOver(col.Type, domain) || s.isOfAnotherSession(table.Key) {
				continue
			}
			var rows [][]types.Value
			query := fmt.Sprintf("SELECT 1 FROM (SELECT %s FROM %s) v(value) WHERE %s LIMIT 1", parse.QuoteIdentifier(col.Name), qualified(table.Key), test)
			if rows, err = s.runInternal(ctx, query, nil); len(rows) > 0 {
				return sqlerr.New(code, "column \"%s\" of table \"%s\" contains values that violate the new constraint", col.Name, table.Key.Name).
					About(sqlerr.Subject{Schema: table.Key.Schema, Table: table.Key.Name, Column: col.Name})
			}
		}
	}
	return err
}
