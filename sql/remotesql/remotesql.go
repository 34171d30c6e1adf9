// Package remotesql writes the SQL that is sent for a foreign table of postgres_fdw.
//
// The other server's session has UTC as its time zone, and only pg_catalog on its path. Its collations are unknown.
package remotesql

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/parse"
	"troupe/sql/types"
	"troupe/sql/vector"
)

func columnName(col catalog.Column) string {
	return parse.QuoteIdentifier(cmp.Or(col.RemoteName, col.Name))
}

func tableName(t *catalog.Table, schema string) string {
	options := catalog.Options(t.Foreign.Options)
	return parse.QuoteIdentifier(options.Get("schema_name", schema)) + "." + parse.QuoteIdentifier(options.Get("table_name", t.Name))
}

// Select returns the query for the stored columns of a scan. It gives at least the rows that pass some conditions.
func Select(scan *logical.Node, conds []*logical.Expr) string {
	var list, tests []string
	f := filter{}
	for i, at := range scan.Source {
		if at >= 0 {
			list = append(list, columnName(scan.Table.Columns[at]))
			f[scan.Cols[i]] = list[len(list)-1]
		}
	}
	for _, cond := range conds {
		if test, ok := f.condition(cond, true); ok {
			tests = append(tests, test)
		}
	}
	query := "SELECT " + cmp.Or(strings.Join(list, ", "), "NULL") + " FROM " + tableName(scan.Table, scan.Table.Foreign.Schema)
	if len(tests) > 0 {
		query += " WHERE " + strings.Join(tests, " AND ")
	}
	return query
}

// Insert returns the start of the statement for some rows, up to the first of them.
func Insert(t *catalog.Table, name catalog.Key) string {
	var list []string
	for _, col := range t.Columns {
		list = append(list, columnName(col))
	}
	return "INSERT INTO " + tableName(t, name.Schema) + " (" + strings.Join(list, ", ") + ") VALUES "
}

// AppendRow appends a row for Insert. Its values take the types that the other server's columns have.
func AppendRow(dst []byte, t *catalog.Table, b *vector.Batch, row int) []byte {
	dst = append(dst, '(')
	for i, col := range t.Columns {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, literal(col.Type, b.Cols[i].Value(row))...)
	}
	return append(dst, ')')
}

func literal(t types.Type, v types.Value) string {
	if v.Null {
		return "NULL"
	}
	return parse.QuoteLiteral(string(types.AppendText(nil, t, v, types.Zone{})))
}

// filter has the name of each column.
type filter map[logical.ColumnID]string

// families has the types that every PostgreSQL compares as Troupe does, but for collations. A cast within one changes no value.
var families = [][]types.OID{
	{types.Int2OID, types.Int4OID, types.Int8OID, types.NumericOID}, {types.Float4OID, types.Float8OID}, {types.VarcharOID, types.TextOID}, {types.CharOID},
	{types.BoolOID}, {types.DateOID}, {types.TimestampOID}, {types.TimestamptzOID}, {types.TimeOID}, {types.UUID.OID},
}

func familyOf(t types.Type) int {
	return slices.IndexFunc(families, func(family []types.OID) bool { return slices.Contains(family, t.OID) })
}

var operators = map[function.Comparison]string{
	function.Equal: "=", function.NotEqual: "<>", function.Less: "<", function.LessOrEqual: "<=", function.Greater: ">", function.GreaterOrEqual: ">=",
}

// condition writes a test. If it is lenient, that may also be true where the expression is not.
func (f filter) condition(e *logical.Expr, lenient bool) (string, bool) {
	switch e.Kind {
	case logical.KindAnd, logical.KindOr:
		var tests []string
		for _, arg := range e.Args {
			if test, ok := f.condition(arg, lenient); ok {
				tests = append(tests, test)
			} else if e.Kind == logical.KindOr || !lenient {
				return "", false
			}
		}
		return "(" + strings.Join(tests, map[logical.ExprKind]string{logical.KindAnd: " AND ", logical.KindOr: " OR "}[e.Kind]) + ")", len(tests) > 0
	case logical.KindNot:
		test, ok := f.condition(e.Args[0], false)
		return "(NOT " + test + ")", ok
	case logical.KindIsNull:
		operand, ok := f.operand(e.Args[0])
		return "(" + operand + " IS NULL)", ok
	case logical.KindIn:
		return f.comparison("IN", e.Args, lenient)
	case logical.KindCompare:
		return f.comparison(operators[e.Op], e.Args, lenient && e.Op == function.Equal)
	case logical.KindCall:
		if operator, ok := map[string]string{"~~": "LIKE", "!~~": "NOT LIKE"}[e.Function().Name]; ok && len(e.Args) == 2 {
			return f.comparison(operator, e.Args, false)
		}
	case logical.KindColumn:
		return f.operand(e)
	}
	return "", false
}

// comparison may leave a lenient one to the column's own collation, so that its index serves: any finds the same strings equal.
func (f filter) comparison(operator string, args []*logical.Expr, lenient bool) (string, bool) {
	var operands []string
	for _, arg := range args {
		operand, ok := f.operand(arg)
		if operands = append(operands, operand); !ok || familyOf(arg.Type) != familyOf(args[0].Type) {
			return "", false
		}
	}
	if class := args[0].Type.Class(); class == types.ClassText || class == types.ClassPadded {
		// "C" orders by the bytes of the other server's encoding, which agree with code points only as far as ASCII.
		isOdd := func(arg *logical.Expr) bool {
			return arg.Kind != logical.KindConst || !lenient && strings.ContainsFunc(arg.Value.Bytes, func(r rune) bool { return r >= utf8.RuneSelf })
		}
		if slices.ContainsFunc(args[1:], isOdd) || class == types.ClassPadded && !lenient {
			return "", false
		} else if !lenient {
			operands[0] += `::text COLLATE "C"`
		}
	}
	if operator == "IN" {
		return "(" + operands[0] + " IN (" + strings.Join(operands[1:], ", ") + "))", true
	}
	return "(" + operands[0] + " " + operator + " " + operands[1] + ")", true
}

func (f filter) operand(e *logical.Expr) (string, bool) {
	switch family := familyOf(e.Type); {
	case family < 0:
	case e.Kind == logical.KindColumn:
		return f[e.Col], f[e.Col] != ""
	case e.Kind == logical.KindConst && (e.Type.Class() == types.ClassText || e.Type.Class() == types.ClassPadded):
		return literal(e.Type, e.Value), true
	case e.Kind == logical.KindConst && e.Type.Class() == types.ClassFloat:
		return literal(types.Float8, e.Value) + "::float8", true
	case e.Kind == logical.KindConst && family == 0 && e.Type.Class() == types.ClassInt && !e.Value.Null:
		return string(types.AppendText(nil, types.Int8, e.Value, types.Zone{})), true
	case e.Kind == logical.KindConst:
		return literal(e.Type, e.Value) + "::" + e.Type.InternalName(), true
	case e.Kind == logical.KindCall && e.Function().Syntax == function.Cast && len(e.Args) == 1 && e.Type.Mod == types.NoMod:
		if from := slices.Index(families[family], e.Args[0].Type.OID); from >= 0 && from <= slices.Index(families[family], e.Type.OID) {
			return f.operand(e.Args[0])
		}
	}
	return "", false
}
