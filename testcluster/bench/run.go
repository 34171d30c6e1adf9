package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// A benchmark is what the runs on each cluster size share.
type benchmark struct {
	opts         options
	data         *dataset
	queries      []query
	answers      map[int]*answer // By query number.
	postgresLoad time.Duration   // Zero if it was not measured.
	figures
}

// figures are Troupe's times on the last cluster.
type figures struct{ loading, total, mean time.Duration }

func run(ctx context.Context, opts options) error {
	scratch, err := os.MkdirTemp("", "troupe-bench-")
	if err != nil {
		return err
	}
	defer removeScratch(scratch)
	if opts.troupe == "" && opts.dumpDir == "" {
		opts.troupe = filepath.Join(scratch, "troupe")
		if err := buildTroupe(ctx, opts.troupe, !opts.checkOnly); err != nil {
			return err
		}
	}
	switch opts.suite {
	case "views":
		return runViews(ctx, opts, scratch)
	case "growth":
		return runGrowth(ctx, opts, scratch)
	case "skew":
		return runSkew(ctx, opts, scratch)
	case "tpcds":
		_, err = runSuite(ctx, tpcds, opts, scratch)
	case "flat":
		_, err = runSuite(ctx, flat, opts, scratch)
	case "pgbench":
	default:
		_, err = runSuite(ctx, tpch, opts, scratch)
	}
	switch {
	case opts.suite != "default" && opts.suite != "pgbench" || ctx.Err() != nil:
	case opts.postgresBin == "":
		fmt.Println("\npgbench is left out: it needs a PostgreSQL, which -postgres names.")
	default:
		err = errors.Join(err, runPgbench(ctx, opts, scratch))
	}
	return err
}

func runSuite(ctx context.Context, s suite, opts options, scratch string) (figures, error) {
	data, err := openDataset(ctx, s, opts.scale)
	if err != nil {
		return figures{}, err
	}
	defer data.duck.Close()
	b := &benchmark{opts: opts, data: data, answers: map[int]*answer{}}
	if b.queries, err = data.queries(ctx, opts.queries); err != nil {
		return figures{}, err
	}
	if opts.dumpDir != "" {
		return figures{}, data.dump(opts.dumpDir, b.queries)
	}
	if err := b.prepare(ctx); err != nil {
		return figures{}, err
	}
	if opts.suite == "cores" {
		return figures{}, b.runCores(ctx, cmp.Or(opts.keepDir, scratch))
	}
	var failures []error
	for _, segments := range opts.segments {
		dir := filepath.Join(cmp.Or(opts.keepDir, scratch), fmt.Sprintf("%s-segments%d", data.id(), segments))
		var err error
		if opts.suite != "hosts" && opts.suite != "external" {
			err = b.runCluster(ctx, clusterDir(dir), segments)
		}
		if err == nil && (opts.suite == "hosts" || opts.suite == "default") {
			err = b.runHosts(ctx, filepath.Join(scratch, fmt.Sprint("hosts", segments)), segments)
		}
		if err == nil && (opts.suite == "external" || opts.suite == "default") {
			err = b.runExternal(ctx, scratch, segments)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("with -segments %d: %w", segments, err))
		}
		if ctx.Err() != nil {
			break
		}
	}
	return b.figures, errors.Join(failures...)
}

// prepare does all the other work before Troupe starts, so that none of it competes for the cores.
func (b *benchmark) prepare(ctx context.Context) (err error) {
	for _, q := range b.queries {
		if b.answers[q.number], err = referenceAnswer(ctx, b.data.duck, q.text, b.data.noTies); err != nil {
			return fmt.Errorf("query %d on DuckDB: %w", q.number, err)
		}
	}
	if b.opts.postgresBin != "" {
		if b.postgresLoad, err = timePostgresLoad(ctx, b.opts.postgresBin, b.data.tables); err != nil {
			return fmt.Errorf("on PostgreSQL: %w", err)
		}
	}
	return nil
}

func (b *benchmark) runCluster(ctx context.Context, dir clusterDir, segments int) error {
	fmt.Printf("\n%s, scale factor %s, segments: %d, cores: %d\n", b.data.title, b.data.scale, segments, runtime.NumCPU())
	return b.withTroupe(ctx, b.opts, dir, segments, func(troupe *server) (err error) {
		switch b.opts.suite {
		case "workload":
			err = b.runWorkloads(ctx, troupe)
		case "motions":
			return b.runMotions(ctx, troupe.client)
		default:
			err = b.runQueries(ctx, troupe.client, b.duckDB(ctx))
		}
		if bytes, known := troupe.peakResidentBytes(); known {
			fmt.Printf("Peak resident memory: %d MiB\n", bytes>>20)
		}
		stored, peer := diskBytes(dir.data()), diskBytes(b.data.duckPath)
		fmt.Printf("On disk: Troupe %d MiB, DuckDB %d MiB, ratio %.2f\n", stored>>20, peer>>20, float64(stored)/float64(peer))
		return err
	})
}

// diskBytes adds up the blocks of the files at a path, but for any that go meanwhile.
func diskBytes(path string) (total int64) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += 512 * info.Sys().(*syscall.Stat_t).Blocks
		}
		return nil
	})
	return total
}

func (b *benchmark) load(ctx context.Context, troupe *client, dir clusterDir) error {
	elapsed, err := troupe.load(ctx, b.data.tables, table.createDistributed)
	if b.loading = elapsed; err != nil || len(b.data.tables) == 0 {
		return err
	}
	fmt.Printf("Load: Troupe %.2f s", elapsed.Seconds())
	if b.postgresLoad > 0 {
		fmt.Printf(", PostgreSQL %.2f s, ratio %.2f", b.postgresLoad.Seconds(), timing{elapsed, b.postgresLoad}.ratio())
	}
	fmt.Println()
	return dir.markLoaded()
}

// A peer is what Troupe is timed against.
type peer struct {
	name string
	run  func(query) (time.Duration, error)
}

func (b *benchmark) duckDB(ctx context.Context) peer {
	return peer{"DuckDB", func(q query) (time.Duration, error) {
		start := time.Now()
		_, _, err := fetchDuck(ctx, b.data.duck, q.text)
		return time.Since(start), err
	}}
}

func (b *benchmark) runQueries(ctx context.Context, troupe *client, other peer) error {
	if !b.opts.checkOnly {
		fmt.Printf("%-6s %8s %11s %11s %7s\n", "query", "rows", "Troupe ms", other.name+" ms", "ratio")
	}
	var timings []timing
	for _, q := range b.queries {
		t, err := b.measure(ctx, troupe, other, q)
		rows := b.answers[q.number].count
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			fmt.Printf("Q%-5d FAILED: %v\n", q.number, err)
			continue
		case !b.opts.checkOnly:
			fmt.Printf("Q%-5d %8d %v\n", q.number, rows, t)
		}
		timings = append(timings, t)
	}
	if !b.opts.checkOnly && len(timings) > 0 {
		total, geometricMean := summarize(timings)
		b.total, b.mean = total.troupe, geometricMean.troupe
		fmt.Printf("%-15s %v\n%-15s %v\n", "total", total, "geometric mean", geometricMean)
	}
	fmt.Printf("Answers: %d of %d right\n", len(timings), len(b.queries))
	if len(timings) < len(b.queries) {
		return fmt.Errorf("%d of %d queries failed", len(b.queries)-len(timings), len(b.queries))
	}
	return nil
}

// measure returns the median times of a query. The engines take turns, so that a slow spell of the
// machine hits both.
func (b *benchmark) measure(ctx context.Context, troupe *client, other peer, q query) (timing, error) {
	if b.opts.checkOnly {
		_, err := b.runOnTroupe(ctx, troupe, q)
		return timing{}, err
	}
	var troupeTimes, peerTimes []time.Duration
	for range 1 + b.opts.runs {
		elapsed, err := b.runOnTroupe(ctx, troupe, q)
		if err != nil {
			return timing{}, err
		}
		troupeTimes = append(troupeTimes, elapsed)
		if elapsed, err = other.run(q); err != nil {
			return timing{}, fmt.Errorf("on %s: %w", other.name, err)
		}
		peerTimes = append(peerTimes, elapsed)
	}
	return timing{median(troupeTimes[1:]), median(peerTimes[1:])}, nil // The first run is the warm-up.
}

// runOnTroupe times one run, and checks its answer off the clock.
func (b *benchmark) runOnTroupe(ctx context.Context, troupe *client, q query) (time.Duration, error) {
	return b.check(ctx, troupe, q.text, b.answers[q.number])
}

func (b *benchmark) check(ctx context.Context, troupe *client, text string, want *answer) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, b.opts.timeout)
	defer cancel()
	start := time.Now()
	rows, err := troupe.fetch(ctx, text)
	elapsed := time.Since(start)
	if err != nil {
		return 0, err
	}
	return elapsed, want.check(rows)
}
