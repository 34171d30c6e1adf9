package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/pbnjay/memory"
	"github.com/spf13/cobra"

	"troupe/actors/coordinator"
	"troupe/ops/dev"
)

type devFlags struct {
	dev.Config
	memory, cpuProfile string
	demo               bool
}

func devCommand() *cobra.Command {
	var f devFlags
	cmd := &cobra.Command{
		Use: "dev", Short: "Run a whole cluster in one process, on 127.0.0.1", Args: cobra.NoArgs,
		Long: "Run a whole cluster in one process, on 127.0.0.1. The same command reopens it.\n" +
			"The password is TROUPE_PASSWORD at the first start, or else a random one.",
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Dir, "data", defaultDataDir(), "the data folder")
	flags.IntVar(&f.Port, "port", 5432, "the port for clients, or 0 for any that is free")
	flags.IntVar(&f.Segments, "segments", dev.DefaultSegments, "the number of segments in a new cluster")
	flags.StringVar(&f.memory, "memory", "", "the memory to stay within, such as 4GB (default half of the machine's)")
	flags.BoolVar(&f.demo, "demo", false, "load a small sample warehouse, and show a query with its plan")
	flags.StringVar(&f.cpuProfile, "cpuprofile", "", "write a CPU profile to this file")
	flags.Lookup("cpuprofile").Hidden = true
	return cmd
}

// parseMemory reads a size as PostgreSQL does, where a GB is 1024 MB.
func parseMemory(text string) (int64, error) {
	if text == "" {
		return int64(memory.TotalMemory() / 2), nil
	}
	bytes, err := humanize.ParseBytes(regexp.MustCompile(`(?i)([kmgt])b?$`).ReplaceAllString(text, "${1}iB"))
	if err != nil {
		return 0, fmt.Errorf("--memory %q is not a size, such as 4GB", text)
	}
	return int64(bytes), nil
}

func (f *devFlags) run(cmd *cobra.Command) (err error) {
	if f.MemoryBytes, err = parseMemory(f.memory); err != nil {
		return err
	}
	if !cmd.Flags().Changed("segments") {
		f.Segments = 0
	} else if f.Segments == 0 {
		return errors.New("a cluster has at least 1 segment")
	}
	f.Password, f.Log = os.Getenv("TROUPE_PASSWORD"), slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	if f.cpuProfile != "" {
		file, err := os.Create(f.cpuProfile)
		if err != nil {
			return err
		}
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	ctx := cmd.Context()
	cluster, err := dev.Start(ctx, f.Config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	debug.SetMemoryLimit(f.MemoryBytes)
	// A goroutine that syncs a file keeps its processor for a while, so have some to spare.
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2)
	if f.demo {
		if err := showDemo(ctx, cmd, cluster.Access); err != nil {
			return fmt.Errorf("the demo: %w", err)
		}
	}
	dir, err := filepath.Abs(f.Dir)
	if err != nil {
		return err
	}
	if f.Password != "" && f.Password != cluster.Access.Password {
		cmd.PrintErrln("TROUPE_PASSWORD is ignored: this cluster has kept the password of its first start.")
	}
	cmd.Printf("Troupe is ready: %d segments, data in %s. Ctrl-C stops it. Connect with\n\n  PGPASSFILE=%s psql -h %s -p %d -U %s %s\n\n",
		len(cluster.Node.Coordinator.Segments), printable(dir), shellQuote(dev.PassFile(dir)), dev.Host, cluster.Access.Port, dev.Superuser, coordinator.FirstDatabase)
	select {
	case <-ctx.Done():
		return nil
	case <-cluster.Node.Coordinator.Life().Done():
		return context.Cause(cluster.Node.Coordinator.Life())
	}
}

func shellQuote(word string) string {
	if regexp.MustCompile(`^[\w./-]+$`).MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
