// Bench times Troupe against DuckDB on TPC-H, and checks every answer against DuckDB's.
// It also times three hosts with mirrors against one process and a load from an external table against DuckDB's, and runs pgbench on Troupe and on PostgreSQL.
// It is a module of its own so that DuckDB never enters the product, and it reaches Troupe only
// as a user would: through the binary and PostgreSQL's protocol. See docs/benchmarks.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

type options struct {
	suite       string
	seconds     int
	scale       float64
	segments    numberList
	queries     numberList
	runs        int
	checkOnly   bool
	timeout     time.Duration
	troupe      string
	port        int
	memory      string
	cores       int // Zero for all.
	cpuProfile  string
	postgresBin string
	keepDir     string
	dumpDir     string
}

func main() {
	opts, err := parseOptions()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = run(ctx, opts)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseOptions() (options, error) {
	o := options{segments: numberList{4}}
	flag.StringVar(&o.suite, "suite", "default", "what to run: tpch, hosts, external, pgbench, tpcds, flat, growth, cores, skew, motions, views, workload, or default for the first four")
	flag.IntVar(&o.seconds, "seconds", 5, "length of each of pgbench's three runs of a script")
	flag.Float64Var(&o.scale, "sf", 1, "scale `factor`")
	flag.Var(&o.segments, "segments", "segment `counts` to run, such as 1,3,7")
	flag.Var(&o.queries, "queries", "query `numbers` to run, such as 1,9 (default all)")
	flag.IntVar(&o.runs, "runs", 5, "timed runs of each query, after one warm-up")
	flag.BoolVar(&o.checkOnly, "check", false, "only check the answers, with one run each")
	flag.DurationVar(&o.timeout, "timeout", 2*time.Minute, "fail a query that runs longer on Troupe")
	flag.StringVar(&o.troupe, "troupe", "", "Troupe's `binary` (default: build this checkout)")
	flag.IntVar(&o.port, "port", 0, "Troupe's port (default: a free one)")
	flag.StringVar(&o.memory, "memory", "", "Troupe's memory `size`, such as 2GB")
	flag.StringVar(&o.cpuProfile, "cpuprofile", "", "write Troupe's CPU profile to `file`")
	flag.StringVar(&o.postgresBin, "postgres", "", "compare the load and pgbench with the PostgreSQL in `bindir` (default: that of pg_config, if it has a server)")
	flag.StringVar(&o.keepDir, "keep", "", "keep the loaded clusters under `dir`, and reuse them")
	flag.StringVar(&o.dumpDir, "dump", "", "write the schema, load script and queries to `dir`, and exit")
	flag.Parse()
	partial := o.checkOnly || o.dumpDir != "" || len(o.queries) > 0
	if partial && o.suite == "default" {
		o.suite = "tpch"
	} else if !partial && slices.Contains([]string{"default", "tpch", "tpcds", "pgbench"}, o.suite) && o.postgresBin == "" {
		o.postgresBin = findPostgres()
	}
	switch {
	case !slices.Contains([]string{"tpch", "tpcds", "hosts", "external", "pgbench", "flat", "growth", "cores", "skew", "motions", "views", "workload", "default"}, o.suite):
		return o, fmt.Errorf("there is no suite %q", o.suite)
	case o.suite == "pgbench" && o.postgresBin == "":
		return o, errors.New("pgbench needs a PostgreSQL; name one with -postgres")
	case flag.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q", flag.Arg(0))
	case !(o.scale > 0):
		return o, errors.New("-sf must be positive")
	case o.runs < 1:
		return o, errors.New("-runs must be at least 1")
	case o.cpuProfile != "" && len(o.segments) > 1:
		return o, errors.New("-cpuprofile needs a single segment count")
	}
	return o, nil
}

// numberList is a flag of positive integers separated by commas.
type numberList []int

func (l *numberList) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint([]int(*l)), "[]"), " ", ",")
}

func (l *numberList) Set(text string) error {
	*l = nil
	for field := range strings.SplitSeq(text, ",") {
		n, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil || n < 1 {
			return fmt.Errorf("%q is not a positive integer", field)
		}
		*l = append(*l, n)
	}
	return nil
}
