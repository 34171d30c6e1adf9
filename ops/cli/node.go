package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"troupe/actors/bus"
	"troupe/actors/topology"
	"troupe/ops/dev"
	"troupe/ops/host"
	"troupe/ops/terminal"
)

const defaultPort = 5432

type initFlags struct {
	dir            string
	hosts          []string
	segments, port int
}

func initCommand() *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use: "init --dir DIR --hosts A,B,C", Short: "Make the folders of a cluster of hosts", Args: cobra.NoArgs,
		Long: "Make a folder for each host of a new cluster, with its configuration and keys. The first host has the coordinator,\n" +
			"and the second the standby. The password is TROUPE_PASSWORD, or else a random one.",
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	cmd.Flags().StringVar(&f.dir, "dir", "", "where to make the folders")
	cmd.Flags().StringSliceVar(&f.hosts, "hosts", nil, "the names or addresses of the hosts")
	cmd.Flags().IntVar(&f.segments, "segments", dev.DefaultSegments, "the number of segments")
	cmd.Flags().IntVar(&f.port, "port", defaultPort, "the port for clients; each host also uses the 3 after it")
	required(cmd, "dir", "hosts")
	return cmd
}

func required(cmd *cobra.Command, flags ...string) {
	for _, name := range flags {
		cmd.MarkFlagsOneRequired(name)
	}
}

func trimmed(words []string) []string {
	for i := range words {
		words[i] = strings.TrimSpace(words[i])
	}
	return words
}

func (f *initFlags) run(cmd *cobra.Command) error {
	dir, err := filepath.Abs(f.dir)
	if err != nil {
		return err
	}
	t, access, err := host.Init(dir, trimmed(f.hosts), f.segments, f.port, os.Getenv(passwordVariable))
	if err != nil {
		return err
	}
	rows := [][]string{{"SEGMENT", "PRIMARY", "MIRROR"}}
	for number, s := range t.All {
		other := "none"
		if mirror, mirrored := s.Mirror(); mirrored {
			other = t.Hosts[mirror.Host]
		}
		rows = append(rows, []string{segmentName(number), t.Hosts[s.Primary().Host], other})
	}
	cmd.Printf("Made cluster %s, on ports %d to %d.\n\n%s\n", t.Cluster, f.port, f.port+bus.Ports-1, table("  ", rows))
	if !t.Mirrored() {
		cmd.Printf("With fewer than %d hosts there are no mirrors and no standby. While any host is down, so is its data.\n"+
			"If a host's disk is lost, so is all since the last \"troupe backup\".\n\n", topology.MirroredHosts)
	}
	cmd.Println("Put each folder on its host, keeping it private, and start them in any order:")
	cmd.Println()
	for _, address := range t.Hosts {
		cmd.Printf("  troupe node --data %s\n", shellQuote(filepath.Join(dir, address)))
	}
	cmd.Printf("\nThen connect with\n\n  %s\n\n", psqlCommand(dir, access))
	return nil
}

func nodeCommand() *cobra.Command {
	var f serverFlags
	cmd := &cobra.Command{
		Use: "node --data DIR", Short: "Run one host of a cluster", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return f.serving(cmd, func(options host.Options) error { return runNode(cmd, options) })
		},
	}
	f.add(cmd, "", "the host's folder, from \"troupe init\"")
	required(cmd, "data")
	return cmd
}

func runNode(cmd *cobra.Command, options host.Options) (err error) {
	server, id, err := host.Start(options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	cmd.Printf("Host %s of cluster %s is running, with its data in %s. Ctrl-C stops it.\n", id.Address, server.Node.Registry.Current().Cluster, terminal.Printable(server.Dir))
	cmd.Print(pageLine(server.PageURL()))
	if access, err := host.ReadAccess(server.Dir); err == nil {
		cmd.Printf("Once the hosts have met, connect with\n\n  %s\n\n", psqlCommand(server.Dir, access))
	}
	select {
	case <-cmd.Context().Done():
		return nil
	case <-server.Node.Life().Done():
		return context.Cause(server.Node.Life())
	}
}
