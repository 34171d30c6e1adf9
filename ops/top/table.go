package top

import (
	"math"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"troupe/slices/progress"
)

// The colours are the terminal's own, so they suit light and dark themes.
var (
	plain   = lipgloss.NewStyle()
	bold    = plain.Bold(true)
	faint   = plain.Faint(true)
	good    = plain.Foreground(lipgloss.Green)
	warning = plain.Foreground(lipgloss.Yellow)
	bad     = plain.Foreground(lipgloss.Red)
	accent  = plain.Foreground(lipgloss.Cyan)
)

func stateStyle(state string) lipgloss.Style {
	switch state {
	case progress.Running:
		return good
	case progress.Done, progress.Pending:
		return faint
	case progress.Failed, progress.Cancelled, "stale":
		return bad
	}
	return warning
}

// bar draws a fraction in eighths of a cell.
func bar(fraction float64, width int) string {
	eighths := int(math.Round(min(max(fraction, 0), 1) * float64(8*width)))
	drawn := strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
	return drawn + strings.Repeat("·", width-ansi.StringWidth(drawn))
}

type cell struct {
	text  string
	style lipgloss.Style
}

type column struct {
	title string
	right bool
	// A narrow terminal loses the columns with the highest rank first. The one that is elastic is cut to fit.
	rank    int
	elastic bool
}

// minElastic is the width that the elastic column keeps while others can go.
const minElastic = 34

// layOut returns a heading and a line for each row, within a width. The chosen row, if any, is marked.
func layOut(columns []column, rows [][]cell, width, chosen int) (lines []string) {
	widths, heading := make([]int, len(columns)), make([]cell, len(columns))
	for i, c := range columns {
		widths[i], heading[i] = len(c.title), cell{c.title, faint}
		for _, row := range rows {
			widths[i] = max(widths[i], ansi.StringWidth(row[i].text))
		}
	}
	fit(columns, widths, width)
	for at, row := range slices.Concat([][]cell{heading}, rows) {
		line := "  "
		if at-1 == chosen && at > 0 {
			line = accent.Render("▶ ")
		}
		for i, c := range row {
			if widths[i] == 0 {
				continue
			}
			text := ansi.Truncate(c.text, widths[i], "…")
			padding := strings.Repeat(" ", widths[i]-ansi.StringWidth(text))
			if at-1 == chosen && at > 0 {
				c.style = c.style.Bold(true).Faint(false)
			}
			if columns[i].right {
				line += padding + c.style.Render(text) + "  "
			} else {
				line += c.style.Render(text) + padding + "  "
			}
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return lines
}

// fit narrows the elastic column, and makes the width of the columns that must go 0.
func fit(columns []column, widths []int, width int) {
	elastic := slices.IndexFunc(columns, func(c column) bool { return c.elastic })
	for {
		room, least := width, -1
		for i, w := range widths {
			if i == elastic || w == 0 {
				continue
			}
			if room -= w + 2; columns[i].rank > 0 && (least < 0 || columns[i].rank > columns[least].rank) {
				least = i
			}
		}
		if room -= 2; room >= min(widths[elastic], minElastic) || least < 0 {
			widths[elastic] = max(min(widths[elastic], room), 1)
			return
		}
		widths[least] = 0
	}
}
