package cli

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
)

type clusterStatus struct {
	Version  string          `json:"version"`
	Queries  int             `json:"queries"`
	Segments []segmentStatus `json:"segments"`
}

type segmentStatus struct {
	Segment int    `json:"segment"`
	Up      bool   `json:"up"`
	Host    string `json:"host"`
	DataDir string `json:"datadir"`
}

func segmentName(segment int) string {
	if segment < 0 {
		return "coordinator"
	}
	return strconv.Itoa(segment)
}

func statusCommand() *cobra.Command {
	var t target
	cmd := &cobra.Command{
		Use: "status", Short: "Show the coordinator and the segments; fail if any is down", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return t.showStatus(cmd) },
	}
	t.addFlags(cmd)
	return cmd
}

func (t *target) showStatus(cmd *cobra.Command) error {
	ctx := cmd.Context()
	conn, err := t.connect(ctx)
	if err != nil {
		return err
	}
	defer hangUp(conn)
	var status clusterStatus
	if err := conn.QueryRow(ctx, "select version(), count(distinct query_id) from troupe_gangs").Scan(&status.Version, &status.Queries); err != nil {
		return err
	}
	status.Segments, err = fetch[segmentStatus](ctx, conn, "select content, status = 'u', hostname, datadir from gp_segment_configuration order by content")
	if err != nil {
		return err
	}
	rows := [][]string{{"SEGMENT", "STATE", "HOST", "DATA"}}
	var down error
	for _, s := range status.Segments {
		state := "up"
		if !s.Up {
			state, down = "down", errors.Join(down, fmt.Errorf("segment %d is down", s.Segment))
		}
		rows = append(rows, []string{segmentName(s.Segment), state, s.Host, s.DataDir})
	}
	if t.json {
		return errors.Join(printJSON(cmd, status), down)
	}
	cmd.Printf("%s\nRunning queries: %d\n\n%s", printable(status.Version), status.Queries, table("", rows))
	return down
}
