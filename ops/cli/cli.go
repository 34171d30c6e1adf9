// Package cli is the troupe command.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"troupe/ops/terminal"
	"troupe/sql/function"
)

// Main runs the command, and returns its exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use: "troupe", Short: "Troupe is a massively parallel analytical database that speaks PostgreSQL.",
		Version: function.TroupeVersion, SilenceUsage: true, SilenceErrors: true,
	}
	root.AddCommand(devCommand(), initCommand(), nodeCommand(), statusCommand(), gangsCommand(), topCommand(), queryCommand(), cancelCommand(),
		recoverCommand(), expandCommand(), backupCommand(), restoreCommand(), configCommand(), fdistCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	if err := root.ExecuteContext(ctx); err != nil {
		_, _ = fmt.Fprintln(stderr, "troupe:", terminal.Printable(err.Error()))
		return 1
	}
	return 0
}

// defaultDataDir is in the home folder, so that the commands find it from anywhere.
func defaultDataDir() string {
	home, _ := os.UserHomeDir() // With no home, the folder is in the current one.
	return filepath.Join(home, ".troupe", "dev")
}
