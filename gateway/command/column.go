package command

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// newColumn is where a column's values come from, which can be defined only once its table exists.
type newColumn struct {
	name   string
	serial bool
	// value is a DEFAULT, IDENTITY or GENERATED clause, or nil.
	value *pg.Constraint
}

var serialTypes = map[string]types.Type{
	"smallserial": types.Int2, "serial2": types.Int2, "serial": types.Int4, "serial4": types.Int4, "bigserial": types.Int8, "serial8": types.Int8,
}

func findColumn(table *catalog.Table, name string) (int, error) {
	at := table.ColumnIndex(name)
	if at < 0 {
		return at, sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" of relation \"%s\" does not exist", name, table.Name)
	}
	return at, nil
}

func isIdentity(col catalog.Column) bool {
	return col.Generated == catalog.IdentityAlways || col.Generated == catalog.IdentityByDefault
}

func identityKind(when string) catalog.Generated {
	if when == "a" {
		return catalog.IdentityAlways
	}
	return catalog.IdentityByDefault
}

func (s *Scope) columnType(ctx context.Context, def *pg.ColumnDef) (types.Type, error) {
	if def.CollClause != nil {
		return types.Unknown, sqlerr.Unsupported("COLLATE on a column").At(def.CollClause.Location)
	}
	binding := s.binding(ctx)
	binding.FindType = func(name []string) (*catalog.Object, error) {
		found, err := s.findType(ctx, name, lock.AccessShare)
		if err == nil && found.Type != nil {
			err = firstError(s.mayUseSchemaOf(found.Key), s.need(found, catalog.Usage))
		}
		return found, err
	}
	return binding.Type(def.TypeName)
}

// readColumn adds a bare column to the table, and notes the rest of its definition.
func (s *Scope) readColumn(ctx context.Context, n *newTable, def *pg.ColumnDef) (err error) {
	col, later := catalog.Column{Name: def.Colname}, newColumn{name: def.Colname}
	if name := def.TypeName; len(name.Names) == 1 && len(name.Typmods)+len(name.ArrayBounds) == 0 {
		col.Type, later.serial = serialTypes[bind.Strings(name.Names)[0]]
	}
	if col.NotNull = later.serial; !later.serial {
		if col.Type, err = s.columnType(ctx, def); err != nil {
			return err
		}
	}
	conflict := func(what string, c *pg.Constraint) error {
		return sqlerr.New(sqlerr.SyntaxError, "%s for column \"%s\" of table \"%s\"", what, col.Name, n.table.Name).At(c.Location)
	}
	nullable, own := false, []*pg.Node{pg.MakeStrNode(col.Name)}
	for _, node := range def.Constraints {
		c := node.GetConstraint()
		switch c.Contype {
		case pg.ConstrType_CONSTR_NULL:
			nullable = true
		case pg.ConstrType_CONSTR_NOTNULL:
			col.NotNull = true
		case pg.ConstrType_CONSTR_DEFAULT, pg.ConstrType_CONSTR_IDENTITY, pg.ConstrType_CONSTR_GENERATED:
			if later.serial || later.value != nil {
				return conflict(secondValue(later.value, c), c)
			}
			if later.value = c; c.Contype == pg.ConstrType_CONSTR_IDENTITY {
				col.Generated, col.NotNull = identityKind(c.GeneratedWhen), true
			} else if c.Contype == pg.ConstrType_CONSTR_GENERATED {
				col.Generated = catalog.Stored
			}
		case pg.ConstrType_CONSTR_ATTR_DEFERRABLE, pg.ConstrType_CONSTR_ATTR_DEFERRED:
			return errDeferrable.At(c.Location)
		case pg.ConstrType_CONSTR_ATTR_NOT_DEFERRABLE, pg.ConstrType_CONSTR_ATTR_IMMEDIATE:
		default:
			c.Keys, c.FkAttrs, n.constraints = own, own, append(n.constraints, c)
		}
		if nullable && col.NotNull {
			return conflict("conflicting NULL/NOT NULL declarations", c)
		}
	}
	n.table.AddColumn(col)
	n.columns = append(n.columns, later)
	return nil
}

// secondValue says what is wrong with two clauses that give a column its values. A nil one is a serial type's.
func secondValue(first, second *pg.Constraint) string {
	kinds := []pg.ConstrType{pg.ConstrType_CONSTR_DEFAULT, pg.ConstrType_CONSTR_IDENTITY, pg.ConstrType_CONSTR_GENERATED}
	a, b := max(slices.Index(kinds, first.GetContype()), 0), slices.Index(kinds, second.Contype)
	if a == b {
		return []string{"multiple default values specified", "multiple identity specifications", "multiple generation clauses specified"}[a]
	}
	words := []string{"default", "identity", "generation expression"}
	return "both " + words[min(a, b)] + " and " + words[max(a, b)] + " specified"
}

// defineValue gives a column its default, its sequence or its generation expression.
func (s *Scope) defineValue(ctx context.Context, key catalog.Key, later newColumn) (err error) {
	table := s.current(key)
	at := table.Table.ColumnIndex(later.name)
	var text string
	switch kind := later.value.GetContype(); {
	case later.serial || kind == pg.ConstrType_CONSTR_IDENTITY:
		text, err = s.addOwnedSequence(ctx, table, at, later.value)
	case kind == pg.ConstrType_CONSTR_GENERATED:
		if err = s.checkGeneration(ctx, table, at, later.value.RawExpr); err == nil {
			text, err = s.storedText(ctx, key, later.value.RawExpr)
		}
	case kind == pg.ConstrType_CONSTR_DEFAULT:
		if refs := parse.All[*pg.ColumnRef](later.value.RawExpr); len(refs) > 0 {
			return sqlerr.New(sqlerr.FeatureNotSupported, "cannot use column reference in DEFAULT expression").At(refs[0].Location)
		}
		if err = bind.CheckDefault(s.definitionBinding(ctx), later.value.RawExpr, table.Table.Columns[at]); err == nil {
			text, err = s.storedText(ctx, key, later.value.RawExpr)
		}
	default:
		return nil
	}
	if err != nil {
		return err
	}
	return s.editTable(ctx, key, func(t *catalog.Table) { t.Columns[at].Default = text })
}

// upkeepBinding is the context for looking at a statement without running it, whoever may.
func (s *Scope) upkeepBinding(ctx context.Context) *bind.Context {
	binding := s.binding(ctx)
	binding.Permit = nil
	return binding
}

// definitionBinding is the context for what the catalog keeps, which has no parameters.
func (s *Scope) definitionBinding(ctx context.Context) *bind.Context {
	binding := s.binding(ctx)
	if s.moments == nil {
		s.moments, s.called = map[*pg.A_Const]string{}, map[*pg.FuncCall]*catalog.Object{}
	}
	binding.Params, binding.Variables, binding.Moments, binding.Called = nil, nil, s.moments, s.called
	// What a view reads is checked whenever it is used, and its schemas only now.
	binding.Permit = func(a bind.Access) error {
		if a.Through != nil {
			return nil
		}
		return s.mayUseSchemaOf(a.Relation.Key)
	}
	return binding
}

// storedText returns an expression of a table's definition as the catalog holds it.
func (s *Scope) storedText(ctx context.Context, table catalog.Key, expr *pg.Node) (string, error) {
	text, err := s.ExpressionQuery(expr)
	if err != nil {
		return "", err
	}
	return s.pinned(ctx, table, expr, text)
}

// pinned returns the SELECT of an expression over a table's row, as the catalog keeps it.
func (s *Scope) pinned(ctx context.Context, table catalog.Key, expr *pg.Node, text string) (string, error) {
	text, err := parse.Edit(text, func(query *parse.Stored) error {
		for _, ref := range parse.All[*pg.ColumnRef](query.Tree) {
			if parts := bind.Strings(ref.Fields); len(parts) > 1 {
				query.SetColumn(ref, parts[len(parts)-1])
			}
		}
		return s.pin(ctx, expr, query)
	})
	return text, firstError(err, s.checkPersistence(table, s.sequencesIn(text)))
}

// checkPersistence keeps a table from needing what a crash would take away.
func (s *Scope) checkPersistence(table catalog.Key, needed []catalog.Key) error {
	if !table.Temporary() && slices.ContainsFunc(needed, catalog.Key.Temporary) {
		return sqlerr.Unsupported("a temporary sequence in the definition of a permanent table")
	}
	return nil
}

// addOwnedSequence creates the sequence of an identity column or, if identity is nil, of a serial one.
// It returns the column's default.
func (s *Scope) addOwnedSequence(ctx context.Context, table *catalog.Object, at int, identity *pg.Constraint) (string, error) {
	col := table.Table.Columns[at]
	if !isInteger(col.Type) {
		return "", errIdentityType
	}
	key := table.Key.Sibling(s.chooseName(table, []string{col.Name}, "seq"))
	var options []*pg.Node
	for _, node := range identity.GetOptions() {
		switch def := node.GetDefElem(); def.Defname {
		case "as":
			return "", sqlerr.New(sqlerr.SyntaxError, "conflicting or redundant options").At(def.Location)
		case "sequence_name":
			name, err := dottedName(bind.Strings(def.Arg.GetList().Items))
			if key.Name = name.Name; err != nil {
				return "", err
			} else if name.Schema != "" && name.Schema != key.Schema {
				return "", sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "sequence must be in same schema as table it is linked to")
			}
		default:
			options = append(options, node)
		}
	}
	if err := s.claimNew(ctx, key); err != nil {
		return "", err
	}
	sequence := &catalog.Sequence{Type: col.Type, Owner: catalog.Owner{Table: table.ID, Column: col.ID}, Identity: identity != nil}
	return "SELECT nextval(" + parse.QuoteLiteral(qualified(key)) + ")", s.defineSequence(ctx, &catalog.Object{Key: key, Sequence: sequence}, options)
}

var errIdentityType = invalidParameter("identity column type must be smallint, integer, or bigint")

func (s *Scope) checkGeneration(ctx context.Context, table *catalog.Object, at int, expr *pg.Node) error {
	bound, err := bind.Generation(s.definitionBinding(ctx), table, expr, table.Table.Columns[at])
	if err != nil {
		return err
	}
	for _, name := range parse.ColumnNames(expr) {
		if table.Table.Columns[table.Table.ColumnIndex(name)].Generated == catalog.Stored {
			return sqlerr.New(sqlerr.InvalidObjectDefinition, "cannot use generated column \"%s\" in column generation expression", name).
				WithDetail("A generated column cannot reference another generated column.")
		}
	}
	if !isImmutable(bound) {
		return sqlerr.New(sqlerr.InvalidObjectDefinition, "generation expression is not immutable")
	}
	return nil
}

func isImmutable(e *logical.Expr) bool {
	return !e.Contains(func(x *logical.Expr) bool {
		return x.Kind == logical.KindCall && x.Function().Volatility != function.Immutable
	})
}

// readsColumn reports whether an expression of a table's definition names a column.
func readsColumn(text, column string) bool {
	expr, err := parse.StoredExpression(text)
	return err == nil && slices.Contains(parse.ColumnNames(expr), column)
}
