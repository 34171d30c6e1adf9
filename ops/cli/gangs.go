package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"troupe/actors/topology"
	"troupe/ops/terminal"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"
)

const watchInterval = time.Second

type runningQuery struct {
	ID       int64          `json:"id"`
	PID      int32          `json:"pid"`
	User     string         `json:"user"`
	Database string         `json:"database"`
	Text     string         `json:"query"`
	Seconds  float64        `json:"seconds"`
	Slices   []runningSlice `json:"slices"`
}

type runningSlice struct {
	Slice int         `json:"slice"`
	Kind  string      `json:"kind"`
	QEs   []runningQE `json:"qes"`
}

type runningQE struct {
	Segment   int    `json:"segment"`
	State     string `json:"state"`
	RowsIn    int64  `json:"rows_in"`
	Rows      int64  `json:"rows"`
	PeakBytes int64  `json:"peak_bytes"`
}

func gangsCommand() *cobra.Command {
	var t target
	var watch, tree bool
	cmd := &cobra.Command{
		Use: "gangs", Short: "Show the supervision tree, and each running query with its slices and their QEs", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return t.showGangs(cmd, watch, tree) },
	}
	t.addFlags(cmd)
	cmd.Flags().BoolVar(&watch, "watch", false, "show it again every second; with --json, as one line each time")
	cmd.Flags().BoolVar(&tree, "tree", false, "show only the tree; with --json, in place of the queries")
	return cmd
}

func (t *target) showGangs(cmd *cobra.Command, watch, tree bool) error {
	ctx := cmd.Context()
	conn, err := t.connect(ctx)
	if err != nil {
		return err
	}
	defer hangUp(conn)
	for {
		err := t.showGangsOnce(cmd, conn, watch, tree)
		if err != nil || !watch {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(watchInterval):
		}
	}
}

func (t *target) showGangsOnce(cmd *cobra.Command, conn *pgx.Conn, clears, onlyTree bool) error {
	ctx := context.WithoutCancel(cmd.Context())
	supervisors, err := fetch[supervisor](ctx, conn, supervisorsQuery)
	if err != nil {
		return err
	}
	queries, err := runningQueries(ctx, conn)
	switch {
	case err != nil:
		return err
	case t.json && onlyTree:
		return printJSON(cmd, supervisors)
	case t.json:
		return printJSON(cmd, queries)
	}
	text := describeTree(supervisors)
	if !onlyTree {
		text += describeQueries(queries)
	}
	if _, isTerminal := terminalWidth(cmd); clears && isTerminal {
		text = "\x1b[H\x1b[2J" + text
	}
	cmd.Print(text)
	return nil
}

// supervisor is one of a host's: that of a segment, or of the coordinator's own slices.
type supervisor struct {
	Host        string `json:"host"`
	Stale       bool   `json:"stale"`
	Segment     int    `json:"segment"`
	Term        int64  `json:"term"`
	Restarts    int    `json:"restarts"`
	LastFailure string `json:"last_failure,omitempty"`
	Gangs       int    `json:"gangs"`
	QEs         int    `json:"qes"`
	FailedGangs int    `json:"failed_gangs"`
}

const supervisorsQuery = `select host, stale, segment, term, restarts, coalesce(last_failure, ''), gangs, qes, failed_gangs from troupe_supervisors order by host, segment`

func describeTree(supervisors []supervisor) string {
	rows := [][]string{{"SUPERVISOR", "TERM", "RESTARTS", "GANGS", "QES", "FAILED GANGS", "LAST FAILURE"}}
	for i, s := range supervisors {
		if i == 0 || s.Host != supervisors[i-1].Host {
			rows = append(rows, []string{"node " + s.Host + map[bool]string{true: " (stale)"}[s.Stale], "", "", "", "", "", ""})
		}
		branch := "├ "
		if i+1 == len(supervisors) || s.Host != supervisors[i+1].Host {
			branch = "└ "
		}
		rows = append(rows, []string{
			branch + strings.TrimPrefix(topology.Name(s.Segment), "the "), strconv.FormatInt(s.Term, 10), strconv.Itoa(s.Restarts),
			strconv.Itoa(s.Gangs), strconv.Itoa(s.QEs), strconv.Itoa(s.FailedGangs), s.LastFailure,
		})
	}
	return table("", rows) + "\n"
}

func runningQueries(ctx context.Context, conn *pgx.Conn) ([]runningQuery, error) {
	rows, _ := conn.Query(ctx, `select query_id, pid, usename, datname, query, seconds, slice, slice_kind, segment, state, rows_in, rows_out, peak_bytes
		from troupe_gangs order by query_id, slice, segment`) // The rows carry any error.
	queries := []runningQuery{}
	var q runningQuery
	var s runningSlice
	var qe runningQE
	fields := []any{&q.ID, &q.PID, &q.User, &q.Database, &q.Text, &q.Seconds, &s.Slice, &s.Kind, &qe.Segment, &qe.State, &qe.RowsIn, &qe.Rows, &qe.PeakBytes}
	_, err := pgx.ForEachRow(rows, fields, func() error {
		if len(queries) == 0 || queries[len(queries)-1].ID != q.ID {
			queries = append(queries, q)
		}
		query := &queries[len(queries)-1]
		if len(query.Slices) == 0 || query.Slices[len(query.Slices)-1].Slice != s.Slice {
			query.Slices = append(query.Slices, s)
		}
		slice := &query.Slices[len(query.Slices)-1]
		slice.QEs = append(slice.QEs, qe)
		return nil
	})
	return queries, err
}

func describeQueries(queries []runningQuery) string {
	if len(queries) == 0 {
		return "No query is running.\n"
	}
	var text strings.Builder
	for _, q := range queries {
		rows := [][]string{{"SLICE", "SEGMENT", "STATE", "ROWS IN", "ROWS OUT", "MEMORY"}}
		for _, s := range q.Slices {
			title := strconv.Itoa(s.Slice) + " " + s.Kind
			for _, qe := range s.QEs {
				rows = append(rows, []string{title, segmentName(qe.Segment), qe.State, humanize.Comma(qe.RowsIn), humanize.Comma(qe.Rows), humanize.IBytes(uint64(qe.PeakBytes))})
				title = ""
			}
		}
		fmt.Fprintf(&text, "Query %d, pid %d, %s on %s, %.1f s\n  %s\n%s\n", q.ID, q.PID, terminal.Printable(q.User), terminal.Printable(q.Database), q.Seconds, terminal.Printable(q.Text), table("  ", rows))
	}
	return text.String()
}
