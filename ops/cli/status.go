package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"troupe/ops/terminal"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"
)

type clusterStatus struct {
	Version string `json:"version"`
	Queries int    `json:"queries"`
	// Lagging counts the tables that an expansion has yet to reach.
	Lagging  int          `json:"tables_to_expand"`
	Segments []copyStatus `json:"segments"`
}

// copyStatus describes the primary or the mirror of a segment, or of the coordinator.
type copyStatus struct {
	Segment   int    `json:"segment"`
	Up        bool   `json:"up"`
	Role      string `json:"role"`
	Preferred string `json:"preferred_role"`
	State     string `json:"state"`
	Problem   string `json:"problem,omitempty"`
	Copied    int64  `json:"copied_bytes"`
	Total     int64  `json:"total_bytes"`
	Host      string `json:"host"`
	DataDir   string `json:"datadir"`
}

func fetchCopies(ctx context.Context, conn *pgx.Conn) ([]copyStatus, error) {
	return fetch[copyStatus](ctx, conn, `select content, status = 'u', case role when 'p' then 'primary' else 'mirror' end,
		case preferred_role when 'p' then 'primary' else 'mirror' end, state, problem, copied_bytes, total_bytes, hostname, datadir
		from gp_segment_configuration join troupe_copies using (dbid) order by content, role desc`)
}

func segmentName(segment int) string {
	if segment < 0 {
		return "coordinator"
	}
	return strconv.Itoa(segment)
}

func (c copyStatus) title() string {
	if c.Segment >= 0 {
		return fmt.Sprintf("the %s of segment %d on %s", c.Role, c.Segment, c.Host)
	} else if c.Role == "primary" {
		return "the coordinator on " + c.Host
	}
	return "the standby on " + c.Host
}

func (c copyStatus) progress() string {
	if c.State != "catching up" || c.Total == 0 {
		return c.State
	}
	return fmt.Sprintf("catching up (%s of %s)", humanize.IBytes(uint64(c.Copied)), humanize.IBytes(uint64(c.Total)))
}

func (c copyStatus) fault() error {
	if c.Problem == "" {
		return fmt.Errorf("%s is %s", c.title(), c.State)
	}
	return fmt.Errorf("%s is down: %s", c.title(), c.Problem)
}

// unmirrored says so if a cluster of several hosts has no mirrors.
func unmirrored(copies []copyStatus) string {
	if slices.ContainsFunc(copies, func(c copyStatus) bool { return c.Role == "mirror" }) || !slices.ContainsFunc(copies, func(c copyStatus) bool { return c.Host != copies[0].Host }) {
		return ""
	}
	return "The cluster was made with fewer than 3 hosts, so it has no mirrors. To get them, restore a backup into a new one.\n"
}

func statusCommand() *cobra.Command {
	var t target
	cmd := &cobra.Command{
		Use: "status", Short: "Show the coordinator, the segments and their mirrors; fail if any is down", Args: cobra.NoArgs,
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
	err = conn.QueryRow(ctx, "select version(), (select count(distinct query_id) from troupe_gangs), (select count(*) from troupe_lagging_tables)").
		Scan(&status.Version, &status.Queries, &status.Lagging)
	if err == nil {
		status.Segments, err = fetchCopies(ctx, conn)
	}
	if err != nil {
		return err
	}
	rows, notes, swapped := [][]string{{"SEGMENT", "STATE", "ROLE", "HOST", "DATA"}}, "", false
	var down error
	for _, c := range status.Segments {
		role := c.Role
		if c.Role != c.Preferred {
			role, swapped = role+"*", true
		}
		if !c.Up && down == nil {
			down = c.fault()
		} else if c.Up && c.Problem != "" {
			notes += terminal.Printable(fmt.Sprintf("%s: %s.", c.title(), c.Problem)) + "\n"
		}
		rows = append(rows, []string{segmentName(c.Segment), c.progress(), role, c.Host, c.DataDir})
	}
	if t.json {
		return errors.Join(printJSON(cmd, status), down)
	}
	if swapped {
		notes += "* Not its preferred role, which \"troupe recover\" restores.\n"
	}
	notes += unmirrored(status.Segments)
	if status.Lagging > 0 {
		notes += fmt.Sprintf("%d tables are not on all segments yet, which \"troupe expand\" sees to.\n", status.Lagging)
	}
	cmd.Printf("%s\nRunning queries: %d\n\n%s", terminal.Printable(status.Version), status.Queries, table("", rows))
	if notes != "" {
		cmd.Print("\n" + notes)
	}
	return down
}
