package cli

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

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
	var watch bool
	cmd := &cobra.Command{
		Use: "gangs", Short: "Show each running query, with its slices and their QEs", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return t.showGangs(cmd, watch) },
	}
	t.addFlags(cmd)
	cmd.Flags().BoolVar(&watch, "watch", false, "show it again every second; with --json, as one line each time")
	return cmd
}

func (t *target) showGangs(cmd *cobra.Command, watch bool) error {
	ctx := cmd.Context()
	conn, err := t.connect(ctx)
	if err != nil {
		return err
	}
	defer hangUp(conn)
	for {
		queries, err := runningQueries(context.WithoutCancel(ctx), conn)
		switch {
		case err != nil:
		case t.json:
			err = printJSON(cmd, queries)
		case watch && isTerminal(cmd):
			cmd.Print("\x1b[H\x1b[2J", describeQueries(queries))
		default:
			cmd.Print(describeQueries(queries))
		}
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

func isTerminal(cmd *cobra.Command) bool {
	file, ok := cmd.OutOrStdout().(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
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
		fmt.Fprintf(&text, "Query %d, pid %d, %s on %s, %.1f s\n  %s\n%s\n", q.ID, q.PID, printable(q.User), printable(q.Database), q.Seconds, printable(q.Text), table("  ", rows))
	}
	return text.String()
}
