package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"troupe/actors/topology"
	"troupe/ops/host"
	"troupe/ops/terminal"
	"troupe/sql/sqlerr"
)

type expandFlags struct {
	target
	segments int
	hosts    []string
}

type hostStatus struct {
	Address string
	Up      bool
}

type laggingTable struct{ Database, Schema, Name string }

// expandedTable is a line of progress.
type expandedTable struct {
	Database string `json:"database"`
	Table    string `json:"table"`
	Done     int    `json:"done"`
	Total    int    `json:"total"`
	Outcome  string `json:"outcome"`
}

func expandCommand() *cobra.Command {
	var f expandFlags
	cmd := &cobra.Command{
		Use: "expand --segments N", Short: "Grow a running cluster, and spread its tables over the new segments", Args: cobra.NoArgs,
		Long: "Grow a running cluster, and spread its tables over the new segments one by one. Readers go on, and a table's\n" +
			"writers wait while it is moved. If the command or the cluster is stopped, the same command resumes.",
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.addFlags(cmd)
	cmd.Flags().IntVar(&f.segments, "segments", 0, "the number of segments to have in all")
	cmd.Flags().StringSliceVar(&f.hosts, "hosts", nil, "new hosts, whose folders are made beside that of --data")
	required(cmd, "segments")
	return cmd
}

func (f *expandFlags) run(cmd *cobra.Command) error {
	var outcome string
	ctx, session := cmd.Context(), &follower{target: &f.target, notice: func(_ *pgconn.PgConn, n *pgconn.Notice) { outcome = n.Message }}
	defer session.close()
	if err := f.addHosts(cmd, session); err != nil {
		return err
	}
	if err := session.do(ctx, "", func(conn *pgx.Conn) error { return execute(ctx, conn, fmt.Sprintf("call troupe_grow(%d)", f.segments)) }); err != nil {
		return err
	}
	// Tables may be made or renamed meanwhile, so it asks until none is left.
	for done := 0; ; {
		var tables []laggingTable
		err := session.do(ctx, "", func(conn *pgx.Conn) (err error) {
			tables, err = fetch[laggingTable](ctx, conn, "select datname, nspname, relname from pg_catalog.troupe_lagging_tables order by 1, 2, 3")
			return err
		})
		if err != nil || len(tables) == 0 && f.json {
			return err
		} else if len(tables) == 0 {
			copies, err := fetchCopies(ctx, session.conn)
			cmd.Printf("The cluster has %d segments, and every table is on all of them.\n%s", f.segments, unmirrored(copies))
			return err
		}
		total := done + len(tables)
		for _, t := range tables {
			name := pgx.Identifier{t.Schema, t.Name}.Sanitize()
			err := session.do(ctx, t.Database, func(conn *pgx.Conn) error { return execute(ctx, conn, "alter table if exists "+name+" expand table") })
			if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && slices.Contains([]sqlerr.Code{sqlerr.InvalidCatalogName, sqlerr.InvalidSchemaName}, sqlerr.Code(refusal.Code)) {
				outcome = refusal.Message
			} else if err != nil {
				return fmt.Errorf("%s: %w; the same command resumes", name, err)
			}
			if done++; !f.json {
				cmd.Println(terminal.Printable(fmt.Sprintf("[%d/%d] %s.%s.%s: %s", done, total, t.Database, t.Schema, t.Name, outcome)))
			} else if err := printJSON(cmd, expandedTable{t.Database, t.Schema + "." + t.Name, done, total, outcome}); err != nil {
				return err
			}
		}
	}
}

func fetchHosts(ctx context.Context, session *follower) (hosts []hostStatus, err error) {
	err = session.do(ctx, "", func(conn *pgx.Conn) (err error) {
		hosts, err = fetch[hostStatus](ctx, conn, "select address, up from pg_catalog.troupe_hosts order by host")
		return err
	})
	return hosts, err
}

// addHosts makes the folders of the new hosts, and waits until they run.
func (f *expandFlags) addHosts(cmd *cobra.Command, session *follower) error {
	ctx := cmd.Context()
	for _, address := range trimmed(f.hosts) {
		if err := topology.CheckAddress(address); err != nil {
			return err
		} else if len(host.Folders(f.dir)) == 0 {
			return errNoKeys
		}
	}
	for _, address := range f.hosts {
		if err := session.do(ctx, "", func(conn *pgx.Conn) error {
			return execute(ctx, conn, "call troupe_add_host("+quoteLiteral(address)+")")
		}); err != nil {
			return err
		}
	}
	for equipped := false; len(f.hosts) > 0; equipped = true {
		hosts, err := fetchHosts(ctx, session)
		awaited := slices.DeleteFunc(slices.Clone(hosts), func(h hostStatus) bool { return h.Up || !slices.Contains(f.hosts, h.Address) })
		if err != nil || len(awaited) == 0 {
			return err
		}
		for i := 0; !equipped && i < len(awaited); i++ {
			if err := f.equip(cmd, awaited[i].Address, hosts); err != nil {
				return err
			}
			cmd.PrintErrf("Waiting for %s.\n", awaited[i].Address)
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
	return nil
}

var errNoKeys = errors.New("a new folder needs the cluster's keys; name a host's folder, or the one that \"troupe init\" made, with --data")

// equip makes an empty folder for one of the cluster's hosts, beside that of another.
func (t *target) equip(cmd *cobra.Command, address string, hosts []hostStatus) error {
	folders := host.Folders(t.dir)
	if len(folders) == 0 {
		return errNoKeys
	}
	from, err := filepath.Abs(folders[0])
	if err != nil {
		return err
	}
	var addresses []string
	for _, h := range hosts {
		addresses = append(addresses, h.Address)
	}
	dir := filepath.Join(filepath.Dir(from), address)
	if err := host.Equip(dir, address, from, addresses); err != nil {
		return err
	}
	cmd.PrintErrf("Put this folder on %s, keeping it private, and run\n\n  troupe node --data %s\n\n", address, shellQuote(dir))
	return nil
}
