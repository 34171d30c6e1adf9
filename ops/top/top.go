// Package top is the live view in a terminal: the queries, then one query's plan, then one node's segments.
package top

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/jackc/pgx/v5"

	"troupe/ops/monitor"
	"troupe/ops/terminal"
	"troupe/slices/progress"
)

const refreshInterval = time.Second

// Session runs some work on a connection to the cluster.
type Session func(ctx context.Context, work func(*pgx.Conn) error) error

// level is how far in the user has gone.
type level int

const (
	queries level = iota
	nodes
	segments
)

type model struct {
	// ask runs some work in the background, one at a time.
	ask           func(work func(context.Context, *pgx.Conn) error) error
	width, height int

	overview *monitor.Overview
	query    *progress.Query
	level    level
	// chosen has the row at each level. The first follows id, since the list changes under it.
	chosen [3]int
	id     int64
	// confirming is the query that the user has asked to cancel, if any.
	confirming int64
	notice     string
	failure    error
}

type (
	tick struct{}
	// news has one of its first three. If it was periodic, the next tick follows it.
	news struct {
		overview *monitor.Overview
		query    *progress.Query
		err      error
		periodic bool
	}
	notice string
)

// Run shows the view until the user quits or the context ends.
func Run(ctx context.Context, session Session, first monitor.Overview) error {
	asking, stop := context.WithCancel(ctx)
	var turn sync.Mutex
	// The caller's connection is free once this returns.
	defer func() { stop(); turn.Lock(); defer turn.Unlock() }()
	m := &model{overview: &first, width: 80, height: 24, ask: func(work func(context.Context, *pgx.Conn) error) error {
		turn.Lock()
		defer turn.Unlock()
		if asking.Err() != nil {
			return asking.Err()
		}
		return session(asking, func(conn *pgx.Conn) error { return work(asking, conn) })
	}}
	m.move(0)
	if _, err := tea.NewProgram(m, tea.WithContext(ctx)).Run(); ctx.Err() == nil {
		return err
	}
	return nil
}

func nextTick() tea.Cmd { return tea.Tick(refreshInterval, func(time.Time) tea.Msg { return tick{} }) }

func (m *model) Init() tea.Cmd { return nextTick() }

// refresh asks for just what is on the screen.
func (m *model) refresh(periodic bool) tea.Cmd {
	at, id := m.level, m.id
	return func() tea.Msg {
		n := news{periodic: periodic}
		n.err = m.ask(func(ctx context.Context, conn *pgx.Conn) (err error) {
			if at != queries {
				n.query, err = monitor.Query(ctx, conn, id)
				return err
			}
			overview, err := monitor.Read(ctx, conn)
			n.overview = &overview
			return err
		})
		return n
	}
}

func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	switch message := message.(type) {
	case tea.WindowSizeMsg:
		if message.Width > 0 && message.Height > 0 {
			m.width, m.height = message.Width, message.Height
		}
	case tick:
		return m, m.refresh(true)
	case news:
		if m.take(message); message.periodic {
			return m, nextTick()
		}
	case notice:
		m.notice = string(message)
		return m, m.refresh(false)
	case tea.KeyPressMsg:
		return m, m.press(message.String())
	}
	return m, nil
}

func (m *model) take(n news) {
	switch m.failure = n.err; {
	case n.err != nil:
	case n.overview != nil:
		m.overview = n.overview
		if at := slices.IndexFunc(listed(m.overview), func(q progress.Query) bool { return q.ID == m.id }); at >= 0 && (m.chosen[queries] > 0 || at < len(m.overview.Running)) {
			m.chosen[queries] = at
		}
	case n.query.ID == m.id:
		m.query = n.query
	}
	if m.level == segments && m.chosen[nodes] >= len(m.query.Plan) {
		m.level = nodes // It has gone on to another plan.
	}
	m.move(0)
}

func (m *model) rows() int {
	switch m.level {
	case queries:
		return len(m.overview.Running) + len(m.overview.Recent)
	case nodes:
		return len(m.query.Plan)
	}
	return len(m.query.Plan[m.chosen[nodes]].Segments)
}

func (m *model) move(by int) {
	m.chosen[m.level] = max(min(m.chosen[m.level]+by, m.rows()-1), 0)
	if m.level == queries && m.rows() > 0 {
		m.id = listed(m.overview)[m.chosen[queries]].ID
	}
}

func (m *model) press(key string) tea.Cmd {
	confirming := m.confirming
	if m.notice, m.confirming = "", 0; confirming != 0 && key != "ctrl+c" {
		if key == "y" || key == "Y" || key == "enter" {
			return m.cancel(confirming)
		}
		return nil
	}
	steps := map[string]int{"up": -1, "k": -1, "down": 1, "j": 1, "pgup": -m.height / 2, "pgdown": m.height / 2, "home": -m.rows(), "end": m.rows()}
	switch key {
	case "q", "ctrl+c":
		return tea.Quit
	case "enter", "right", "l":
		if m.level == segments || m.rows() == 0 {
			break
		} else if m.level == queries {
			m.query = &listed(m.overview)[m.chosen[queries]]
		}
		m.level++
		m.chosen[m.level] = 0
		return m.refresh(false)
	case "esc", "left", "h", "backspace":
		m.level = max(m.level-1, queries)
		return m.refresh(false)
	case "c":
		m.confirming = m.id
	default:
		m.move(steps[key])
	}
	return nil
}

func (m *model) cancel(id int64) tea.Cmd {
	return func() tea.Msg {
		switch err := m.ask(func(ctx context.Context, conn *pgx.Conn) error { return monitor.Cancel(ctx, conn, id) }); {
		case errors.Is(err, monitor.ErrNoQuery):
			return notice(fmt.Sprintf("Query %d has ended already.", id))
		case err != nil:
			return notice(err.Error())
		}
		return notice(fmt.Sprintf("Query %d was cancelled.", id))
	}
}

func (m *model) footer() string {
	switch {
	case m.confirming != 0:
		return bad.Render(fmt.Sprintf("Cancel query %d? y/n", m.confirming))
	case m.notice != "":
		return warning.Render(terminal.Printable(m.notice))
	case m.failure != nil:
		return bad.Render(terminal.Printable(m.failure.Error()))
	}
	return faint.Render([]string{"↑↓ choose  enter plan  ", "↑↓ choose  enter segments  esc back  ", "↑↓ scroll  esc back  "}[m.level] + "c cancel query  q quit")
}

func (m *model) View() tea.View {
	var s screen
	switch chosen := m.chosen[m.level]; m.level {
	case queries:
		s = overviewScreen(m.overview, m.width, chosen)
	case nodes:
		s = queryScreen(m.query, m.width, chosen)
	default:
		s = nodeScreen(m.query, &m.query.Plan[m.chosen[nodes]], m.width, chosen)
	}
	// The table scrolls under its heading, and keeps a few rows however much else there is.
	s.above, s.below = s.above[:min(len(s.above), m.height/3+1)], s.below[:min(len(s.below), m.height/3)]
	heading, rows := s.table[:1], s.table[1:]
	room := max(m.height-len(s.above)-len(s.below)-3, 1)
	from := max(min(m.chosen[m.level]-room/2, len(rows)-room), 0)
	lines := slices.Concat(s.above, heading, rows[from:min(from+room, len(rows))], s.below)
	lines = append(append(lines, make([]string, max(m.height-1-len(lines), 0))...), m.footer())
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, m.width, "…")
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen = true
	return view
}
