package sysview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/parse"
	"troupe/sql/plpgsql"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file shows the SQL that the catalog holds. It stays as it was written, but for what
// it needs to mean the same under the reader's search path. Showing what was shown changes nothing more.

func init() {
	for _, args := range []string{"pg_node_tree, oid", "pg_node_tree, oid, bool"} {
		declare("pg_get_expr("+args+") text", func(r *Reader, args values) (types.Value, error) {
			var id, n int
			if _, err := fmt.Sscanf(args[0].Bytes, nodeTreeHead, &id, &n); err != nil {
				return args[0], nil //nolint:nilerr // A tree with no head is already as it is shown.
			} else if o := r.object(int64(id)); o != nil && n < len(o.Texts()) && nodeTree(o, o.Texts()[n]) == args[0] {
				return text(r.expression(o, o.Texts()[n], args.isTrue(2))), nil
			}
			return types.Null, nil
		})
	}
	for _, args := range []string{"oid", "oid, bool", "oid, int4", "text", "text, bool"} {
		declare("pg_get_viewdef("+args+") text", func(r *Reader, given values) (types.Value, error) {
			o, err := r.given(types.Regclass, given[0], strings.HasPrefix(args, "oid"))
			if o == nil || o.Definition() == nil {
				return types.Null, err
			}
			query, err := r.viewQuery(o)
			return text(" " + query + ";"), err
		})
	}
	for _, args := range []string{"oid", "oid, bool"} {
		declare("pg_get_ruledef("+args+") text", func(r *Reader, args values) (types.Value, error) {
			o := r.object(args[0].Word)
			if o == nil || o.Definition() == nil {
				return types.Null, nil
			}
			query, err := r.viewQuery(o)
			return text("CREATE RULE \"_RETURN\" AS\n    ON SELECT TO " + either(args.isTrue(1), r.shortName(o), r.fullName(o)) + " DO INSTEAD  " + query + ";"), err
		})
	}
}

// nodeTreeHead says which of an object's Texts a pg_node_tree holds.
const nodeTreeHead = "{%d %d} "

func nodeTree(o *catalog.Object, stored *string) types.Value {
	return text(fmt.Sprintf(nodeTreeHead, o.ID, slices.Index(o.Texts(), stored)) + *stored)
}

// binding returns a context in which to bind the catalog's own texts. It takes no locks, checks no rights and inlines no function.
func (r *Reader) binding() *bind.Context {
	return &bind.Context{
		Env: &function.Env{}, Routines: ownRoutines{r}, Opaque: true,
		FindType: r.findType, Catalog: func() *catalog.Catalog { return r.Catalog },
		Resolve: func(name catalog.Key) (bind.Relation, error) {
			switch o := r.relationNamed(name); {
			case o == nil:
				return bind.Relation{}, sqlerr.New(sqlerr.UndefinedTable, `relation "%s" does not exist`, name.Name)
			case isSystem(o):
				return system().relations[o.Key].open(r), nil
			case o.Sequence != nil:
				return bind.Relation{Object: &catalog.Object{Key: o.Key, Table: &catalog.Table{Columns: o.Columns()}}}, nil
			default:
				return bind.Relation{Object: o}, nil
			}
		},
	}
}

// ownRoutines implements bind.Routines.
type ownRoutines struct{ *Reader }

func (r ownRoutines) Named(parts []string) ([]*catalog.Object, error) {
	name, err := r.readParts(parts)
	return slices.DeleteFunc(r.routinesNamed(name), isSystem), err
}

func (ownRoutines) Permit(*catalog.Object, bool) error { return nil }

func (ownRoutines) Func(ctx *bind.Context, routine *catalog.Object) (*function.Func, error) {
	return plpgsql.Func(ctx, routine)
}

// expression shows one of an object's Texts. As in PostgreSQL, strings have their types, and an operation its parentheses unless pretty.
func (r *Reader) expression(o *catalog.Object, stored *string, pretty bool) string {
	var isOperation bool
	edit := func(typed bool) (string, error) {
		return parse.Edit(*stored, func(query *parse.Stored) error {
			top := query.Tree.GetSelectStmt().TargetList[0].GetResTarget().Val
			isOperation = top.GetAExpr() != nil && top.GetAExpr().Kind != pg.A_Expr_Kind_AEXPR_NULLIF || top.GetBoolExpr() != nil || top.GetNullTest() != nil || top.GetBooleanTest() != nil
			if r.shortenNames(query); typed {
				r.typeLiterals(o, stored, query)
			}
			return nil
		})
	}
	shown, err := edit(true)
	if err != nil { // In some places the grammar takes a string, but no cast.
		shown, _ = edit(false)
	}
	if shown = strings.TrimPrefix(shown, "SELECT "); !isOperation {
		return shown
	}
	return either(pretty, "", "(") + parse.Unwrapped(shown) + either(pretty, "", ")")
}

// shortenNames leaves out the schemas that the search path finds from the names of types, functions and sequences.
func (r *Reader) shortenNames(query *parse.Stored) {
	for _, name := range parse.All[*pg.TypeName](query.Tree) {
		if len(name.Names) == 2 && !bind.IsBuiltinType(name) {
			if o, err := r.findType(bind.Strings(name.Names)); err == nil && r.isVisible(o) {
				query.SetType(name, o.Key.Name)
			}
		}
	}
	for _, call := range parse.All[*pg.FuncCall](query.Tree) {
		// Without its schema, the name must find no overload from elsewhere.
		if name := bind.Strings(call.Funcname); len(name) == 2 && !IsSchema(name[0]) && call.Location >= 0 {
			found := r.routinesNamed(catalog.Key{Name: name[1]})
			if len(found) > 0 && !slices.ContainsFunc(found, func(o *catalog.Object) bool { return o.Key.Schema != name[0] }) {
				query.SetFunction(call, name[1])
			}
		}
	}
	for _, literal := range parse.SequenceNames(query.Tree) {
		if o := r.sequenceNamed(literal.GetSval().Sval); o != nil {
			query.SetTypedLiteral(literal, r.shortName(o), "regclass")
		}
	}
}

func (r *Reader) typeLiterals(o *catalog.Object, stored *string, query *parse.Stored) {
	if !strings.Contains(*stored, "'") {
		return
	}
	constants, err := bind.Literals(r.binding(), o, stored)
	if err != nil {
		return
	}
	typed := parse.SequenceNames(query.Tree)
	for _, cast := range parse.All[*pg.TypeCast](query.Tree) {
		typed = append(typed, cast.Arg.GetAConst())
	}
	for _, literal := range parse.All[*pg.A_Const](query.Tree) {
		if c := constants[literal.Location]; c != nil && !slices.Contains(typed, literal) && (*stored)[literal.Location] == '\'' && c.Type != types.Unknown {
			query.SetTypedLiteral(literal, literal.GetSval().GetSval(), r.typeName(c.Type, true))
		}
	}
}

// viewQuery returns a query that gives a view's rows and columns, now.
func (r *Reader) viewQuery(o *catalog.Object) (string, error) {
	view := cmp.Or(viewOf(o), o.Definition())
	shown, err := parse.Edit(view.Query, func(query *parse.Stored) error {
		r.shortenNames(query)
		for _, v := range parse.Relations(query.Tree) {
			use := view.Uses[slices.IndexFunc(view.Uses, func(use catalog.Use) bool { return use.Written == bind.WrittenName(v) })]
			read := r.get(use.Resolved)
			names := each(r.columnsOf(read), func(c catalog.Column) string { return c.Name })
			if seesMore(query, names[use.Columns:]) {
				narrowed := "(SELECT " + strings.Join(each(names[:use.Columns], parse.QuoteIdentifier), ", ") + " FROM " + parse.Only(v) + r.fullName(read) + ")"
				query.SetSource(v, narrowed, cmp.Or(v.Alias.GetAliasname(), v.Relname), bind.Strings(v.Alias.GetColnames()))
			} else if v.Catalogname != "" || r.relationNamed(use.Written) != read {
				query.SetRelationName(v, r.fullName(read))
			}
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	tree, err := parse.Open(shown)
	if err != nil {
		return "", err
	}
	q, err := bind.Query(r.binding(), tree.Tree)
	if names := each(r.columnsOf(o), func(c catalog.Column) string { return c.Name }); err != nil || !slices.Equal(q.Names, names) {
		shown = "SELECT * FROM (" + shown + ") AS renamed (" + strings.Join(each(names, parse.QuoteIdentifier), ", ") + ")"
	}
	return shown, nil
}

// seesMore reports whether columns that were added to a relation might change the meaning of a query.
func seesMore(query *parse.Stored, added []string) bool {
	if len(added) == 0 {
		return false
	}
	whole := each(parse.All[*pg.RangeVar](query.Tree), func(v *pg.RangeVar) string { return cmp.Or(v.Alias.GetAliasname(), v.Relname) })
	return slices.ContainsFunc(parse.All[*pg.JoinExpr](query.Tree), func(j *pg.JoinExpr) bool { return j.IsNatural || j.Alias != nil }) ||
		slices.ContainsFunc(parse.All[*pg.ColumnRef](query.Tree), func(ref *pg.ColumnRef) bool {
			last := ref.Fields[len(ref.Fields)-1].GetString_().GetSval()
			return last == "" || slices.Contains(added, last) || len(ref.Fields) == 1 && slices.Contains(whole, last)
		})
}
