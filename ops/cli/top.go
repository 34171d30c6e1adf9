package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/term"
	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"troupe/ops/monitor"
	"troupe/ops/top"
)

// pipedWidth is that of output which goes to no terminal.
const pipedWidth = 240

// terminalWidth returns that of the command's output, and whether it is a terminal.
func terminalWidth(cmd *cobra.Command) (width int, isTerminal bool) {
	file, isFile := cmd.OutOrStdout().(*os.File)
	if !isFile || !term.IsTerminal(file.Fd()) {
		return pipedWidth, false
	} else if width, _, err := term.GetSize(file.Fd()); err == nil && width > 0 {
		return width, true
	}
	return pipedWidth, true
}

// printStyled keeps the colours that the output can show.
func printStyled(cmd *cobra.Command, text string) error {
	_, err := colorprofile.NewWriter(cmd.OutOrStdout(), os.Environ()).WriteString(text)
	return err
}

func topCommand() *cobra.Command {
	var t target
	cmd := &cobra.Command{
		Use: "top", Short: "Watch the running queries, their plans and their segments", Args: cobra.NoArgs,
		Long: "Watch the running queries, their plans and their segments.\nWith --json, or if the output is no terminal, it prints the queries once.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, f := cmd.Context(), &follower{target: &t}
			defer f.close()
			session := func(ctx context.Context, work func(*pgx.Conn) error) error { return f.do(ctx, "", work) }
			var overview monitor.Overview
			err := session(ctx, func(conn *pgx.Conn) (err error) {
				overview, err = monitor.Read(ctx, conn)
				return err
			})
			switch width, isTerminal := terminalWidth(cmd); {
			case err != nil:
				return err
			case t.json:
				return printJSON(cmd, overview)
			case !isTerminal:
				return printStyled(cmd, top.DescribeOverview(&overview, width))
			}
			return top.Run(ctx, session, overview)
		},
	}
	t.addFlags(cmd)
	return cmd
}

// idCommand returns a command that acts on one query.
func idCommand(name, short, missing string, run func(cmd *cobra.Command, t *target, conn *pgx.Conn, id int64) error) *cobra.Command {
	var t target
	cmd := &cobra.Command{
		Use: name + " ID", Short: short, Args: cobra.ExactArgs(1),
		Long: short + ".\nID is a pid of pg_stat_activity, or a query's id as \"troupe top\" shows it.",
		RunE: func(cmd *cobra.Command, args []string) error {
			id, err := strconv.ParseInt(args[0], 10, 64)
			if err != nil {
				return fmt.Errorf("%q is neither a pid nor a query's id; \"troupe top\" lists them", args[0])
			}
			conn, err := t.connect(cmd.Context())
			if err != nil {
				return err
			}
			defer hangUp(conn)
			if err = run(cmd, &t, conn, id); errors.Is(err, monitor.ErrNoQuery) {
				return fmt.Errorf(missing+"; \"troupe top\" lists those that you may see", id)
			}
			return err
		},
	}
	t.addFlags(cmd)
	return cmd
}

func queryCommand() *cobra.Command {
	return idCommand("query", "Show a query's plan with its figures, and what holds it back", "no query with the id or pid %d is running or in the history",
		func(cmd *cobra.Command, t *target, conn *pgx.Conn, id int64) error {
			q, err := monitor.Query(cmd.Context(), conn, id)
			if err != nil {
				return err
			} else if t.json {
				return printJSON(cmd, q)
			}
			width, _ := terminalWidth(cmd)
			return printStyled(cmd, top.DescribeQuery(q, width))
		})
}

func cancelCommand() *cobra.Command {
	return idCommand("cancel", "Stop a running query", "no query with the id or pid %d is running",
		func(cmd *cobra.Command, t *target, conn *pgx.Conn, id int64) error {
			if err := monitor.Cancel(cmd.Context(), conn, id); err != nil {
				return err
			} else if t.json {
				return printJSON(cmd, map[string]int64{"cancelled": id})
			}
			cmd.Printf("Cancelled %d.\n", id)
			return nil
		})
}
