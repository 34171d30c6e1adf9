package cli

import (
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/pbnjay/memory"
	"github.com/spf13/cobra"

	"troupe/actors/coordinator"
	"troupe/ops/host"
)

// serverFlags are those of the commands that run a node.
type serverFlags struct {
	dir, memory, page, cpuProfile string
}

func (f *serverFlags) add(cmd *cobra.Command, dir, dirUsage string) {
	flags := cmd.Flags()
	flags.StringVar(&f.dir, "data", dir, dirUsage)
	flags.StringVar(&f.memory, "memory", "", "the memory to stay within, such as 4GB (default half of the machine's)")
	flags.StringVar(&f.page, "web", host.DefaultPage, "the HOST:PORT of the web page and /metrics, or off; auto is on loopback, 3000 above the port for clients")
	flags.StringVar(&f.cpuProfile, "cpuprofile", "", "write a CPU profile to this file")
	flags.Lookup("cpuprofile").Hidden = true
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

// serving sets the process up as a server, and runs one.
func (f *serverFlags) serving(cmd *cobra.Command, run func(host.Options) error) (err error) {
	options := host.Options{Dir: f.dir, Log: slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))}
	if f.page != "off" {
		options.Page = f.page
	}
	if options.MemoryBytes, err = parseMemory(f.memory); err != nil {
		return err
	}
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
	runtime.MemProfileRate = 0 // Nothing reads that profile.
	debug.SetMemoryLimit(max(options.MemoryBytes, host.MinMemoryBytes))
	// A goroutine that syncs a file keeps its processor for a while, so have some to spare.
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2)
	return run(options)
}

// pageLine says where the page is, if there is one.
func pageLine(url string) string {
	if url == "" {
		return ""
	}
	return "Watch its queries at " + url + " or with \"troupe top\".\n"
}

// psqlCommand returns one that a user can paste.
func psqlCommand(dir string, access host.Access) string {
	prefix := "PGPASSFILE=" + shellQuote(host.PassFile(dir))
	if len(access.Hosts) == 1 {
		return fmt.Sprintf("%s psql -h %s -p %d -U %s %s", prefix, access.Hosts[0], access.Port, host.Superuser, coordinator.FirstDatabase)
	}
	return fmt.Sprintf("%s psql 'host=%s port=%d user=%s dbname=%s target_session_attrs=read-write connect_timeout=3'",
		prefix, strings.Join(access.Hosts, ","), access.Port, host.Superuser, coordinator.FirstDatabase)
}

func shellQuote(word string) string {
	if regexp.MustCompile(`^[\w./-]+$`).MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
