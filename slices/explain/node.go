package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"troupe/slices/plan"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/parse"
)

var joinNames = map[plan.JoinKind]string{
	plan.LeftJoin: "Left ", plan.FullJoin: "Full ", plan.SemiJoin: "Semi ", plan.AntiJoin: "Anti ", plan.MarkJoin: "Mark ",
	plan.SingleJoin: "Single ", plan.RightJoin: "Right ", plan.RightSemiJoin: "Right Semi ", plan.RightAntiJoin: "Right Anti ",
}

var plainNames = map[plan.Op]string{
	plan.Client: "Copy From Client", plan.Filter: "Result", plan.FirstSegments: "Result", plan.Project: "Result", plan.Expand: "ProjectSet",
	plan.Recursive: "Recursive Union", plan.Materialize: "Materialize",
	plan.Window: "WindowAgg", plan.Sort: "Sort", plan.Limit: "Limit", plan.Append: "Append", plan.Analyze: "Analyze", plan.Check: "Check Constraints",
}

// SliceTitle names what a slice does with its rows.
func SliceTitle(p *plan.Plan, slice int) string {
	s := p.Slices[slice]
	switch {
	case s.Parent != plan.NoParent:
		kind := [...]string{plan.Gather: "Gather", plan.Redistribute: "Redistribute", plan.Broadcast: "Broadcast", plan.Explicit: "Explicit Redistribute"}[s.Motion]
		return fmt.Sprintf("%s Motion %d:%d", kind, len(s.Segments), cmp.Or(s.Span.To-s.Span.From, len(p.Slices[s.Parent].Segments)))
	case s.Root.Op == plan.Keep:
		return "Materialize"
	case s.Root.Op == plan.Analyze:
		return "Analyze"
	}
	title := "Result"
	s.Root.Walk(func(n *plan.Node) {
		if n.Write != nil && title == "Result" {
			title = writeTitle(n)
		}
	})
	return title
}

func writeTitle(n *plan.Node) string {
	verb := [...]string{"Insert", logical.ForShare: "LockRows", logical.ForUpdate: "LockRows", logical.Replace: "Claim Old Versions", logical.Delete: "Delete"}[n.Write.Claim]
	if n.Op == plan.CheckKeys {
		verb = "Check Keys"
	} else if n.Op == plan.Insert && len(n.Write.Assigned) > 0 && len(n.Write.Arbiters) == 0 {
		verb = "Update"
	}
	return verb + " on " + parse.QuoteIdentifier(n.Write.Table.Name)
}

func (w *printer) sliceTitle(slice int) string {
	s := w.plan.Slices[slice]
	if s.OnCoordinator() {
		return fmt.Sprintf("%s  (slice%d)", SliceTitle(w.plan, slice), slice)
	}
	return fmt.Sprintf("%s  (slice%d; segments: %d)", SliceTitle(w.plan, slice), slice, len(s.Segments))
}

func (w *printer) title(n *plan.Node, slice int) string {
	switch n.Op {
	case plan.Scan, plan.ForeignScan:
		title := "Seq Scan"
		if n.Op == plan.ForeignScan {
			title = "Foreign Scan"
		} else if n.Lookup != nil {
			title = "Index Scan using " + parse.QuoteIdentifier(n.Table.Indexes[n.Lookup.Index].Name)
		}
		if n.Routes() {
			title = "Dynamic " + title
		}
		if title += " on " + parse.QuoteIdentifier(n.Table.Name); n.Name != "" && n.Name != n.Table.Name {
			title += " " + parse.QuoteIdentifier(n.Name)
		}
		return title
	case plan.Claim, plan.Insert:
		if s := w.plan.Slices[slice]; slice == 0 && len(w.lines) == 0 {
			return fmt.Sprintf("%s  (slice0; segments: %d)", writeTitle(n), len(s.Segments))
		}
		return writeTitle(n)
	case plan.Values:
		if len(n.Rows) > 1 {
			return "Values Scan"
		}
		return "Result"
	case plan.Virtual:
		return "Virtual Scan on " + parse.QuoteIdentifier(n.Name)
	case plan.WorkTable:
		return "WorkTable Scan on " + parse.QuoteIdentifier(n.Name)
	case plan.Shared:
		return fmt.Sprintf("Shared Scan (share slice:id %d:%d)", slice, n.Slice)
	case plan.Motion:
		return w.sliceTitle(n.Slice)
	case plan.Keep:
		return w.sliceTitle(slice)
	case plan.Aggregate:
		stage := [...]string{plan.Partial: "Partial ", plan.Final: "Finalize "}[n.Stage]
		if len(n.Keys) > 0 {
			return stage + "HashAggregate"
		}
		return stage + "Aggregate"
	case plan.Join:
		kind := joinNames[n.Join]
		if n.Join == plan.AntiJoin && n.Test != nil {
			kind = "Left Anti Semi (Not-In) "
		}
		if len(n.JoinKeys)+len(n.TestKeys) > 0 {
			return "Hash " + kind + "Join"
		} else if kind != "" {
			return "Nested Loop " + kind + "Join"
		}
		return "Nested Loop"
	}
	return plainNames[n.Op]
}

// computed returns the items of a projection that do more than pass a column on.
func (w *printer) computed(n *plan.Node) []logical.Item {
	return slices.DeleteFunc(slices.Clone(n.Items), func(item logical.Item) bool { return item.Expr.Kind == logical.KindColumn })
}

func (w *printer) details(n *plan.Node) (lines []string) {
	add := func(label, text string) {
		if text != "" {
			lines = append(lines, label+": "+text)
		}
	}
	if w.Verbose {
		add("Output", w.columns(n.Output))
	}
	if w.Verbose && n.Remote != nil {
		add("Remote SQL", strings.TrimSpace(n.Remote.SQL))
	}
	switch n.Op {
	case plan.Scan, plan.ForeignScan, plan.Filter:
		if n.Routes() {
			add("Number of partitions to scan", fmt.Sprintf("%d (out of %d)", len(n.Partitions.Leaves), n.Partitions.Total))
		}
		add("Filter", w.conds(n.Conds))
	case plan.FirstSegments:
		if n.Count == 1 {
			add("One-Time Filter", "(gp_execution_segment() = 0)")
		} else {
			add("One-Time Filter", fmt.Sprintf("(gp_execution_segment() < %d)", n.Count))
		}
	case plan.Values:
		if len(n.Rows) == 0 {
			add("One-Time Filter", "false")
		}
	case plan.Motion:
		add("Hash Key", w.columns(n.Keys))
		if n.Heavy != nil {
			add("Heavy Keys", fmt.Sprint(len(n.Heavy.Hashes), map[bool]string{false: " dealt out", true: " sent to all"}[n.Heavy.Copied]))
		}
		add("Merge Key", w.order(n.Order))
	case plan.Window:
		add("Partition By", w.columns(n.Keys))
		add("Order By", w.order(n.Order))
	case plan.Sort:
		add("Sort Key", w.order(n.Order))
	case plan.Aggregate, plan.Limit:
		add("Group Key", w.columns(n.Keys))
	case plan.Join:
		add("Hash Cond", w.conds(w.keyConds(slices.Concat(n.JoinKeys, n.TestKeys))))
		conds := n.Conds
		if n.Test != nil && len(n.TestKeys) == 0 {
			conds = append(slices.Clip(conds), n.Test)
		}
		add("Join Filter", w.conds(conds))
	}
	if n.Op == plan.Scan {
		var filtered []logical.ColumnID
		for _, use := range n.Filters {
			filtered = append(filtered, use.Col)
		}
		add("Runtime Filter", w.columns(filtered))
		if removed := w.Actual[n.ID].Removed; removed > 0 {
			add("Rows Removed by Runtime Filter", fmt.Sprint(removed))
		}
	}
	return lines
}

func (w *printer) keyConds(keys []plan.JoinKey) (conds []*logical.Expr) {
	for _, key := range keys {
		cond := logical.Compare(function.Equal, w.plan.Columns.Ref(key.Left), w.plan.Columns.Ref(key.Right))
		if key.NullsMatch {
			cond.Kind = logical.KindSame
		}
		conds = append(conds, cond)
	}
	return conds
}

func (w *printer) order(keys []logical.SortKey) string {
	texts := make([]string, len(keys))
	for i, key := range keys {
		if texts[i] = w.column(key.Col); key.Descending {
			texts[i] += " DESC"
		}
		if key.NullsFirst && !key.Descending {
			texts[i] += " NULLS FIRST"
		} else if !key.NullsFirst && key.Descending {
			texts[i] += " NULLS LAST"
		}
	}
	return strings.Join(texts, ", ")
}
