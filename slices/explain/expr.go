package explain

import (
	"fmt"
	"strings"

	"troupe/slices/plan"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/parse"
	"troupe/sql/types"
)

// maxColumnText stops a column's description from doubling at every level that repeats it.
const maxColumnText = 400

// describeColumns notes how to write the columns that a node computes.
func (w *printer) describeColumns(n *plan.Node) {
	for _, item := range n.Items {
		if item.Expr.Kind != logical.KindColumn || item.Expr.Col != item.Col {
			w.described[item.Col] = func() string { return w.expr(item.Expr) }
		}
	}
	for _, agg := range n.Aggs {
		call := func() string {
			args := w.columns(agg.Args)
			if agg.Window != nil && agg.Window.Func != 0 {
				return logical.WindowFuncNames[agg.Window.Func] + "(" + args + ")"
			} else if agg.Distinct {
				args = "DISTINCT " + args
			} else if args == "" {
				args = "*"
			}
			return function.ByID(agg.Func).Name + "(" + args + ")"
		}
		w.described[agg.Col] = func() string { return "(" + call() + ")" }
		for _, state := range agg.State {
			w.described[state] = func() string { return "(PARTIAL " + call() + ")" }
		}
	}
	if n.Mark != 0 {
		w.described[n.Mark] = func() string { return "(mark)" }
	}
}

func (w *printer) column(id logical.ColumnID) string {
	info := w.plan.Columns.Info(id)
	switch describe := w.described[id]; {
	case info.Table != "":
		return parse.QuoteIdentifier(info.Table) + "." + parse.QuoteIdentifier(info.Name)
	case describe != nil:
		text := describe()
		if len(text) > maxColumnText {
			text = fmt.Sprintf("(expression %d)", id)
		}
		w.described[id] = func() string { return text }
		return text
	case info.Name != "":
		return parse.QuoteIdentifier(info.Name)
	}
	return fmt.Sprintf("column%d", id)
}

func (w *printer) columns(ids []logical.ColumnID) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = w.column(id)
	}
	return strings.Join(texts, ", ")
}

func (w *printer) conds(conds []*logical.Expr) string {
	if len(conds) == 0 {
		return ""
	}
	return w.expr(logical.And(conds...))
}

func (w *printer) expr(e *logical.Expr) string {
	if e.Kind == logical.KindLet {
		w.described[e.Col] = func() string { return w.expr(e.Args[0]) }
		return w.expr(e.Args[1])
	}
	args := make([]string, len(e.Args))
	for i, arg := range e.Args {
		args[i] = w.expr(arg)
	}
	infix := func(operator string) string { return "(" + strings.Join(args, " "+operator+" ") + ")" }
	switch e.Kind {
	case logical.KindConst:
		return w.constant(e.Value, e.Type)
	case logical.KindColumn:
		return w.column(e.Col)
	case logical.KindCompare:
		return infix(e.Op.String())
	case logical.KindSame:
		return infix("IS NOT DISTINCT FROM")
	case logical.KindAnd:
		return infix("AND")
	case logical.KindOr:
		return infix("OR")
	case logical.KindNot:
		return "(NOT " + args[0] + ")"
	case logical.KindIsNull:
		return "(" + args[0] + " IS NULL)"
	case logical.KindIn:
		return "(" + args[0] + " IN (" + strings.Join(args[1:], ", ") + "))"
	case logical.KindCoalesce:
		return "COALESCE(" + strings.Join(args, ", ") + ")"
	case logical.KindCase:
		var text strings.Builder
		for ; len(args) > 1; args = args[2:] {
			text.WriteString(" WHEN " + args[0] + " THEN " + args[1])
		}
		return "CASE" + text.String() + " ELSE " + args[0] + " END"
	}
	switch f := e.Function(); {
	case f.Syntax == function.Cast:
		return "(" + args[0] + ")::" + e.Type.String()
	case f.Syntax == function.Named || f.Syntax == function.Construct:
		return f.Name + "(" + strings.Join(args, ", ") + ")"
	case len(args) == 1:
		return "(" + f.Name + " " + args[0] + ")"
	default:
		return infix(f.Name)
	}
}

func (w *printer) constant(v types.Value, t types.Type) string {
	if v.Null {
		return "NULL::" + t.String()
	}
	text := string(types.AppendText(nil, t, v, w.Zone))
	switch t.OID {
	case types.BoolOID:
		return fmt.Sprint(v.Word != 0)
	case types.Int4OID, types.NumericOID:
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'::" + t.Base().String()
}
