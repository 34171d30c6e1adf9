package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"troupe/ops/terminal"
	"troupe/sql/sqlerr"
)

// progressInterval is how often a figure that keeps changing is printed.
const progressInterval = 2 * time.Second

type recoverFlags struct {
	target
	replace string
	wait    time.Duration
	// shown has the last state that was printed for each copy, and when.
	shown map[string]shownState
}

type shownState struct {
	state string
	at    time.Time
}

func recoverCommand() *cobra.Command {
	f := recoverFlags{shown: map[string]shownState{}}
	cmd := &cobra.Command{
		Use: "recover", Short: "Wait for the mirrors to catch up, and restore the preferred roles", Args: cobra.NoArgs,
		Long: "Show the mirrors as they catch up, which they do by themselves, and then restore the preferred roles.\n" +
			"Each change of role is like a brief failover: writers there get 40001, and the coordinator's clients must connect again.",
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.addFlags(cmd)
	cmd.Flags().StringVar(&f.replace, "replace", "", "only make an empty folder for this host, which has lost its own, beside that of --data")
	cmd.Flags().DurationVar(&f.wait, "wait", 20*time.Second, "how long to wait for a copy that is down or makes no progress")
	return cmd
}

func (f *recoverFlags) run(cmd *cobra.Command) error {
	ctx, session := cmd.Context(), &follower{target: &f.target}
	defer session.close()
	if f.replace != "" {
		return f.replaceHost(cmd, session)
	}
	var last []copyStatus
	for progressed := time.Now(); ; {
		var copies []copyStatus
		if err := session.do(ctx, "", func(conn *pgx.Conn) (err error) { copies, err = fetchCopies(ctx, conn); return err }); err != nil {
			return err
		}
		if f.show(cmd, copies); !slices.Equal(copies, last) {
			last, progressed = copies, time.Now()
		}
		behind := slices.IndexFunc(copies, func(c copyStatus) bool { return !c.Up || c.Role == "mirror" && c.State != "in sync" })
		swapped := slices.DeleteFunc(slices.Clone(copies), func(c copyStatus) bool { return c.Role != "mirror" || c.Preferred != "primary" })
		switch {
		case behind >= 0 && time.Since(progressed) > f.wait:
			return fmt.Errorf("%w; see to its host, and run this again", copies[behind].fault())
		case behind >= 0:
		case len(swapped) > 0:
			if err := prefer(ctx, session, swapped); err != nil {
				return err
			}
		case f.json:
			return printJSON(cmd, copies)
		default:
			cmd.Print(cmp.Or(unmirrored(copies), "Every copy is up, in sync, and in its preferred role.\n"))
			return nil
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

// prefer leaves the coordinator until last, since that ends the session.
func prefer(ctx context.Context, session *follower, swapped []copyStatus) error {
	for _, c := range slices.Backward(swapped) {
		err := session.do(ctx, "", func(conn *pgx.Conn) error {
			return execute(ctx, conn, fmt.Sprintf("call troupe_prefer(%d)", c.Segment))
		})
		// A mirror that has fallen behind again is waited for in the next round.
		if refusal, ok := errors.AsType[*pgconn.PgError](err); err != nil && (!ok || refusal.Code != string(sqlerr.ObjectNotInPrerequisiteState)) {
			return err
		}
	}
	return nil
}

func (f *recoverFlags) show(cmd *cobra.Command, copies []copyStatus) {
	for _, c := range copies {
		was, known := f.shown[c.title()]
		if was.state == c.State && (c.State != "catching up" || time.Since(was.at) < progressInterval) {
			continue
		}
		f.shown[c.title()] = shownState{c.State, time.Now()}
		if well := c.State == "up" || c.State == "in sync"; !f.json && (known || !well) {
			cmd.Println(terminal.Printable(c.title() + " is " + c.progress()))
		}
	}
}

func (f *recoverFlags) replaceHost(cmd *cobra.Command, session *follower) error {
	hosts, err := fetchHosts(cmd.Context(), session)
	if err != nil {
		return err
	} else if at := slices.IndexFunc(hosts, func(h hostStatus) bool { return h.Address == f.replace }); at < 0 {
		return fmt.Errorf("the cluster has no host %q", f.replace)
	} else if hosts[at].Up {
		return fmt.Errorf("host %s is running", f.replace)
	}
	return f.equip(cmd, f.replace, hosts)
}
