package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"troupe/ops/dev"
	"troupe/ops/host"
	"troupe/ops/terminal"
)

// passwordVariable gives a new cluster its password.
const passwordVariable = "TROUPE_PASSWORD"

type devFlags struct {
	serverFlags
	port, segments int
	demo           bool
}

func devCommand() *cobra.Command {
	var f devFlags
	cmd := &cobra.Command{
		Use: "dev", Short: "Run a whole cluster in one process, on 127.0.0.1", Args: cobra.NoArgs,
		Long: "Run a whole cluster in one process, on 127.0.0.1. The same command reopens it.\n" +
			"The password is TROUPE_PASSWORD at the first start, or else a random one.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return f.serving(cmd, func(options host.Options) error { return f.run(cmd, options) })
		},
	}
	f.add(cmd, defaultDataDir(), "the data folder")
	cmd.Flags().IntVar(&f.port, "port", defaultPort, "the port for clients, or 0 for any that is free")
	cmd.Flags().IntVar(&f.segments, "segments", dev.DefaultSegments, "the number of segments in a new cluster")
	cmd.Flags().BoolVar(&f.demo, "demo", false, "load a small sample warehouse, and show a query with its plan")
	return cmd
}

func (f *devFlags) run(cmd *cobra.Command, options host.Options) (err error) {
	if !cmd.Flags().Changed("segments") {
		f.segments = 0
	} else if f.segments == 0 {
		return errors.New("a cluster has at least 1 segment")
	}
	ctx, password := cmd.Context(), os.Getenv(passwordVariable)
	cluster, err := dev.Start(ctx, dev.Config{Options: options, Port: f.port, Segments: f.segments, Password: password})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	if f.demo {
		if err := showDemo(ctx, cmd, cluster.Access); err != nil {
			return fmt.Errorf("the demo: %w", err)
		}
	}
	dir, err := filepath.Abs(f.dir)
	if err != nil {
		return err
	}
	if password != "" && password != cluster.Access.Password {
		cmd.PrintErrln(passwordVariable + " is ignored: this cluster has kept the password of its first start.")
	}
	cmd.Printf("Troupe is ready: %d segments, data in %s. Ctrl-C stops it.\n%sConnect with\n\n  %s\n\n",
		cluster.Node.Coordinator.Link.Segments(), terminal.Printable(dir), pageLine(cluster.PageURL()), psqlCommand(dir, cluster.Access))
	<-ctx.Done()
	return nil
}
