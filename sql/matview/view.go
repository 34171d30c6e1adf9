// Package matview makes the statements that fill a materialized view, and that keep an incremental one equal to its query.
// It does no I/O, and knows nothing of locks.
//
// The rows of an inner join that a change has added are, for each changed table in turn, its new rows joined to the
// rows that the tables before it have kept, and to all that those after it have now. Those that it has removed are
// the same with its old rows, and what the tables after it had before. So every row of either kind is, or was,
// a row of the join: none cancels out, and no expression meets values that the query itself never would.
package matview

import (
	"cmp"
	"slices"

	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

type (
	expr     = logical.Expr
	columnID = logical.ColumnID
)

// View is the query of an incremental view, taken apart. It keeps its first error, which Analyze and the statements return.
type View struct {
	columns *logical.Columns
	// rows is the filtered join, and read has all the columns that something uses.
	rows *logical.Node
	read logical.Set
	// outputs computes the view's columns: from its parts if it has groups, and otherwise from rows.
	outputs []*expr
	// parts is nil if there are no groups. The first of them are the keys, and the next counts the rows.
	parts []*part
	keys  int
	err   error
}

func refusal(what string, args ...any) error {
	return sqlerr.Unsupported("an incremental materialized view with "+what, args...).
		WithHint("It may filter and join tables, and compute count, sum, avg, min and max. Other queries need REFRESH.")
}

func (v *View) fail(err error) { v.err = cmp.Or(v.err, err) }

// Analyze takes a bound query apart, or refuses one that could not be kept exactly.
func Analyze(q *logical.Query) (*View, error) {
	if len(q.Shares) > 0 {
		return nil, refusal("a WITH query or grouping sets")
	}
	v := &View{columns: q.Columns, rows: q.Root, outputs: q.Columns.Refs(q.Output)}
	for ; v.rows.Op == logical.OpProject || v.rows.Op == logical.OpSort; v.rows = v.rows.Input() {
		items := map[columnID]*expr{}
		for _, item := range v.rows.Items {
			items[item.Col] = item.Expr
		}
		v.substitute(items)
	}
	v.checkExprs(v.outputs)
	if grouping := v.rows; grouping.Op == logical.OpAggregate {
		v.rows = grouping.Input()
		v.read.AddAll(grouping.Reads())
		v.group(grouping)
	}
	walk(v.rows, v.checkNode)
	return v, v.err
}

func (v *View) substitute(with map[columnID]*expr) {
	const largest = 100_000
	for i, output := range v.outputs {
		if output.Size(largest) == largest {
			v.fail(refusal("a column as complex as that"))
			return
		}
		v.outputs[i] = output.Substitute(with)
	}
}

// walk visits a node before its inputs.
func walk(n *logical.Node, visit func(*logical.Node)) {
	visit(n)
	for _, input := range n.Inputs {
		walk(input, visit)
	}
}

var refusedOps = map[logical.Op]string{
	logical.OpVirtual: "a source that is not a table", logical.OpExpand: "a set-returning function", logical.OpWindow: "a window function",
	logical.OpAggregate: "HAVING, or a grouping or DISTINCT that is not its last step", logical.OpLimit: "LIMIT, OFFSET or DISTINCT ON",
	logical.OpUnion: "a set operation or grouping sets", logical.OpJoin: "an outer join",
}

func (v *View) checkNode(n *logical.Node) {
	switch {
	case n.Op == logical.OpScan && n.Table.Generation == catalog.EverySegmentGeneration:
		v.fail(refusal("gp_dist_random"))
	case n.Op == logical.OpScan:
		for i, at := range n.Source {
			if at < 0 && v.read.Has(n.Cols[i]) {
				v.fail(refusal("a system column or TABLESAMPLE"))
			}
		}
	case n.Op == logical.OpProject:
		for _, item := range n.Items {
			if v.read.Has(item.Col) {
				v.checkExprs([]*expr{item.Expr})
			}
		}
	case n.Op == logical.OpFilter, n.Op == logical.OpValues, n.Op == logical.OpJoin && n.Join == logical.InnerJoin:
		v.checkExprs(slices.Concat(n.Exprs(), slices.Concat(n.Rows...)))
	default:
		v.fail(refusal("%s", cmp.Or(refusedOps[n.Op], "such a source")))
	}
}

// checkExprs notes what some expressions read, and refuses what might give another value for the same row later on.
func (v *View) checkExprs(exprs []*expr) {
	v.read.AddAll(logical.ColumnsOf(exprs))
	(&expr{Args: exprs}).Contains(func(e *expr) bool {
		switch {
		case e.Subquery != nil:
			v.fail(refusal("a subquery in an expression"))
		case e.Kind != logical.KindCall:
		case e.Function().Volatility != function.Immutable || e.Function().OnCoordinator:
			v.fail(refusal("a function, operator or cast that is not immutable"))
		case slices.ContainsFunc(e.Args, func(arg *expr) bool { return arg.Type.Underlying().Shape != "" }) || e.Type.Underlying().Shape != "":
			// Labels and fields can be renamed.
			v.fail(refusal("a function or cast of an enum or a record"))
		}
		return v.err != nil
	})
}

// Reads reports whether the view depends on any of some columns of a table.
func (v *View) Reads(table catalog.Generation, positions []int) (found bool) {
	for _, scan := range scansOf(v.rows) {
		for i, at := range scan.Source {
			found = found || scan.Table.Generation == table && v.read.Has(scan.Cols[i]) && slices.Contains(positions, at)
		}
	}
	return found
}

func scansOf(tree *logical.Node) (scans []*logical.Node) {
	walk(tree, func(n *logical.Node) {
		if n.Op == logical.OpScan {
			scans = append(scans, n)
		}
	})
	return scans
}

// State returns the hidden columns.
func (v *View) State() []catalog.Column {
	var state []catalog.Column
	add := func(name string, t types.Type) {
		state = append(state, catalog.Column{ID: uint32(len(v.outputs) + len(state) + 1), Name: "hidden " + name, Type: t})
	}
	add("hash", types.Int8)
	for _, p := range v.parts {
		if p.position > len(v.outputs) {
			add(p.name, p.value.Type)
		}
	}
	return state
}

type names = map[string]*expr

func (v *View) formula(text string, given names) *expr {
	e, err := bind.OwnExpr(v.columns, text, given)
	if err != nil {
		v.fail(err)
		return logical.Null(types.Bool)
	}
	return e
}
