package top

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"troupe/ops/monitor"
	"troupe/ops/terminal"
	"troupe/slices/progress"
)

// screen is a table between some lines that stay in place.
type screen struct {
	above, table, below []string
}

func (s screen) String() string {
	return strings.Join(slices.Concat(s.above, s.table, s.below), "\n") + "\n"
}

// DescribeOverview returns the first screen of top, to be printed once.
func DescribeOverview(o *monitor.Overview, width int) string {
	return overviewScreen(o, width, -1).String()
}

// DescribeQuery returns a query with its plan, to be printed once.
func DescribeQuery(q *progress.Query, width int) string { return queryScreen(q, width, -1).String() }

// paragraph wraps users' text, in at most some lines.
func paragraph(text string, width, most int, render func(...string) string) []string {
	lines := strings.Split(ansi.Wrap(terminal.Printable(text), max(width-2, 10), ""), "\n")
	if len(lines) > most {
		lines = append(lines[:most-1], ansi.Truncate(lines[most-1]+" …", width-2, "…"))
	}
	for i, line := range lines {
		lines[i] = "  " + render(line)
	}
	return lines
}

func sizeOrBlank(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	return progress.Bytes(bytes)
}

func listed(o *monitor.Overview) []progress.Query { return slices.Concat(o.Running, o.Recent) }

func overviewScreen(o *monitor.Overview, width, chosen int) (s screen) {
	summary, healthy := o.Health()
	health := bad.Render("● " + terminal.Printable(summary))
	if healthy {
		health = good.Render("● " + summary)
	}
	s.above = []string{fmt.Sprintf("%s  %s  %d running", bold.Render("Troupe"), health, len(o.Running))}
	for _, g := range o.Groups {
		if g.Running+g.Queued > 0 || g.CPUPercent >= 1 {
			s.above = append(s.above, fmt.Sprintf("  %-16s cpu %s %3.0f%%  %5.0f MB  %d in transaction, %d queued",
				terminal.Printable(g.Name), accent.Render(bar(g.CPUPercent/100, 10)), g.CPUPercent, g.MemoryMB, g.Running, g.Queued))
		}
	}
	s.above = append(s.above, "")
	var rows [][]cell
	for i, q := range listed(o) {
		style, cause := plain, ""
		if q.Ended() {
			style = faint
		}
		if len(q.Advice) > 0 {
			cause = string(q.Advice[0].Cause)
		}
		rows = append(rows, []cell{
			{strconv.FormatInt(q.ID, 10), faint}, {strconv.Itoa(int(q.PID)), style}, {ansi.Truncate(terminal.Printable(q.User), 16, "…"), style},
			{ansi.Truncate(terminal.Printable(q.Group), 16, "…"), style}, {q.State, stateStyle(q.State)}, {progress.Duration(q.Seconds), style},
			{bar(q.Progress, 8), stateStyle(q.State)}, {sizeOrBlank(q.MemoryBytes), style}, {cause, warning}, {terminal.Printable(q.Text), style},
		})
		if i == chosen && q.Headline() != "" {
			s.below = append([]string{""}, paragraph(q.Headline(), width, 3, warning.Render)...)
		}
	}
	if len(rows) == 0 {
		s.table = []string{faint.Render("  No query is running, and the history is empty.")}
		return s
	}
	s.table = layOut([]column{
		{title: "ID", rank: 3}, {title: "PID", right: true}, {title: "USER", rank: 1}, {title: "GROUP", rank: 5}, {title: "STATE"}, {title: "TIME", right: true},
		{title: "PROGRESS", rank: 2}, {title: "MEMORY", right: true, rank: 4}, {title: "CAUSE"}, {title: "QUERY", elastic: true},
	}, rows, width, chosen)
	return s
}

func queryHeading(q *progress.Query, width, textLines int) []string {
	title := fmt.Sprintf("%s  %s %s  pid %d, %s on %s", bold.Render(fmt.Sprint("Query ", q.ID)), stateStyle(q.State).Render(q.State), progress.Duration(q.Seconds),
		q.PID, terminal.Printable(q.User), terminal.Printable(q.Database))
	lines := append([]string{title}, paragraph(q.Text, width, textLines, plain.Render)...)
	if q.Error != "" {
		lines = append(lines, paragraph(q.Error, width, 2, bad.Render)...)
	}
	return append(lines, "")
}

// figureColumns are those of figureCells.
var figureColumns = []column{
	{title: "STATE"}, {title: "ROWS IN", right: true, rank: 5}, {title: "ROWS OUT", right: true}, {title: "CPU", right: true, rank: 1},
	{title: "MEMORY", right: true, rank: 3}, {title: "SPILLED", right: true, rank: 4}, {title: "SENT", right: true, rank: 6},
}

func figureCells(f progress.Figures) []cell {
	return []cell{
		{f.Status(), stateStyle(f.Status())}, {progress.Count(f.RowsIn), plain}, {progress.Count(f.RowsOut), plain}, {progress.Duration(f.Seconds), plain},
		{sizeOrBlank(f.MemoryBytes), plain}, {sizeOrBlank(f.SpilledBytes), warning}, {sizeOrBlank(f.MotionBytes), plain},
	}
}

func queryScreen(q *progress.Query, width, chosen int) (s screen) {
	textLines := 3
	if chosen < 0 {
		textLines = 100
	}
	s.above = queryHeading(q, width, textLines)
	var rows [][]cell
	for i, branch := range progress.Branches(q.Plan) {
		n, style := q.Plan[i], plain
		if slices.ContainsFunc(q.Advice, func(a progress.Advice) bool { return a.Node == n.ID }) {
			style = warning
		}
		title, _, _ := strings.Cut(n.Title, "  (slice")
		rows = append(rows, slices.Insert(slices.Concat([]cell{{branch + terminal.Printable(title), style}, {bar(n.Progress, 10), stateStyle(n.State)}}, figureCells(n.Figures)),
			5, cell{progress.Count(n.Estimate), faint}))
	}
	columns := slices.Insert(slices.Concat([]column{{title: "PLAN", elastic: true}, {title: "PROGRESS"}}, figureColumns), 5, column{title: "ESTIMATE", right: true, rank: 2})
	if s.table = layOut(columns, rows, width, chosen); len(rows) == 0 {
		s.table = []string{faint.Render("  It has no plan to show.")}
	}
	for _, advice := range q.Advice {
		s.below = append(s.below, paragraph("▲ "+advice.Text, width, 4, warning.Render)...)
	}
	if s.below != nil {
		s.below = slices.Insert(s.below, 0, "")
	}
	return s
}

func nodeScreen(q *progress.Query, n *progress.Node, width, chosen int) (s screen) {
	s.above = append(queryHeading(q, width, 1), "  "+bold.Render(terminal.Printable(n.Title)))
	for _, detail := range n.Details {
		s.above = append(s.above, paragraph(detail, width, 2, faint.Render)...)
	}
	s.above = append(s.above, "")
	most := int64(1)
	for _, segment := range n.Segments {
		most = max(most, segment.RowsIn, segment.RowsOut)
	}
	var rows [][]cell
	for _, segment := range n.Segments {
		name := strconv.Itoa(segment.Segment)
		if segment.Segment < 0 {
			name = "coordinator"
		}
		share := float64(max(segment.RowsIn, segment.RowsOut)) / float64(most)
		rows = append(rows, append([]cell{{name, plain}, {terminal.Printable(segment.Host), faint}, {bar(share, 20), accent}}, figureCells(segment.Figures)...))
	}
	s.table = layOut(append([]column{{title: "SEGMENT"}, {title: "HOST", elastic: true}, {title: "ROWS"}}, figureColumns...), rows, width, chosen)
	for _, advice := range q.Advice {
		if advice.Node == n.ID {
			s.below = append(append(s.below, ""), paragraph("▲ "+advice.Text, width, 4, warning.Render)...)
		}
	}
	return s
}
