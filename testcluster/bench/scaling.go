package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"sync"
	"time"
)

// withTroupe runs some work on a cluster in a folder, which it first loads with the suite's tables if it has been given any.
func (b *benchmark) withTroupe(ctx context.Context, opts options, dir clusterDir, segments int, work func(*server) error) (err error) {
	loaded, err := dir.prepare()
	if err != nil {
		return err
	}
	troupe, err := startTroupe(ctx, opts, dir, segments)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, troupe.stop()) }()
	if loaded {
		fmt.Printf("Load: reusing %s\n", dir.data())
	} else if err := b.load(ctx, troupe.client, dir); err != nil {
		return err
	}
	return work(troupe)
}

// runCores times one segment on two cores against the same on one. Cores that share hardware give less than twice as much
// to any program, so it also measures that: two runs at once that share no work, against one core.
func (b *benchmark) runCores(ctx context.Context, root string) error {
	fmt.Printf("\n%s, scale factor %s, one segment on two cores against one\n", b.data.title, b.data.scale)
	one, two := b.opts, b.opts
	one.cores, one.port, one.cpuProfile, two.cores = 1, 0, "", 2
	dir := func(cores int) clusterDir {
		return clusterDir(filepath.Join(root, fmt.Sprintf("%s-cores%d", b.data.id(), cores)))
	}
	return b.withTroupe(ctx, one, dir(1), 1, func(slow *server) error {
		return b.withTroupe(ctx, two, dir(2), 1, func(fast *server) error {
			pair := [2]*client{fast.as(""), fast.as("")}
			for _, c := range pair {
				defer c.close()
				if _, err := c.fetch(ctx, "SET troupe.workers = 1"); err != nil {
					return err
				}
			}
			halves, alones := map[int][]time.Duration{}, map[int][]time.Duration{}
			err := b.runQueries(ctx, fast.client, peer{"1 core", func(q query) (time.Duration, error) {
				together, err := b.runTogether(ctx, pair, q)
				alone, aloneErr := b.runOnTroupe(ctx, slow.client, q)
				halves[q.number], alones[q.number] = append(halves[q.number], together/2), append(alones[q.number], alone)
				return alone, errors.Join(err, aloneErr)
			}})
			if err != nil || b.opts.checkOnly {
				return err
			}
			var best []timing
			for number := range halves {
				best = append(best, timing{median(halves[number][1:]), median(alones[number][1:])}) // The first run is the warm-up.
			}
			total, mean := summarize(best)
			fmt.Printf("The machine's best ratio, from two runs at once: total %.2f, geometric mean %.2f\n", total.ratio(), mean.ratio())
			return nil
		})
	})
}

// runTogether returns the mean time of a query that two clients run at once.
func (b *benchmark) runTogether(ctx context.Context, pair [2]*client, q query) (time.Duration, error) {
	var times [2]time.Duration
	var failures [2]error
	var running sync.WaitGroup
	for i, c := range pair {
		running.Go(func() { times[i], failures[i] = b.runOnTroupe(ctx, c, q) })
	}
	running.Wait()
	return (times[0] + times[1]) / 2, errors.Join(failures[:]...)
}

// runMotions counts what crosses Motions in one run of each query. The history leaves out the quickest, so it says how many it has.
func (b *benchmark) runMotions(ctx context.Context, troupe *client) error {
	began := time.Now().UTC().Format(time.RFC3339Nano)
	for _, q := range b.queries {
		if _, err := b.runOnTroupe(ctx, troupe, q); err != nil {
			return fmt.Errorf("query %d: %w", q.number, err)
		}
	}
	rows, err := troupe.fetch(ctx, fmt.Sprintf(`SELECT count(*), round(sum(motion_bytes) / 1e6, 1), sum((report->>'motion_messages')::bigint)
		FROM troupe_queries WHERE state <> 'running' AND started >= '%s'`, began))
	if err != nil {
		return err
	}
	fmt.Printf("Motions: %s MB in %s messages, for %s of the %d queries\n", rows[0][1].text, rows[0][2].text, rows[0][0].text, len(b.queries))
	return nil
}

// runGrowth runs a suite at a scale factor and at ten times that.
func runGrowth(ctx context.Context, opts options, scratch string) error {
	small, err := runSuite(ctx, tpch, opts, scratch)
	if err != nil {
		return err
	}
	opts.scale *= 10
	large, err := runSuite(ctx, tpch, opts, scratch)
	if err == nil {
		fmt.Printf("\nTen times the data: %.1f times the load, %.1f times the queries' total, and %.1f times their geometric mean\n",
			timing{large.loading, small.loading}.ratio(), timing{large.total, small.total}.ratio(), timing{large.mean, small.mean}.ratio())
	}
	return err
}

// skewedRows is the size of the larger input of the join in runSkew, at scale factor 1.
const skewedRows = 10_000_000

// runSkew times a join with half its rows on one key against the same with even keys. Neither input is placed by the key.
func runSkew(ctx context.Context, opts options, scratch string) error {
	b, rows := &benchmark{opts: opts, data: &dataset{}}, int(skewedRows*opts.scale)
	keys := rows / 4
	for _, segments := range opts.segments {
		err := b.withTroupe(ctx, opts, clusterDir(filepath.Join(scratch, fmt.Sprint("skew", segments))), segments, func(troupe *server) error {
			_, err := troupe.fetch(ctx, fmt.Sprintf(`CREATE TABLE item AS SELECT g AS id, g - 1 AS key, g %% 7 AS kind FROM generate_series(1, %[2]d) g DISTRIBUTED BY (id);
				CREATE TABLE even AS SELECT g AS id, (g::bigint * 7919 %% %[2]d)::int AS key FROM generate_series(1, %[1]d) g DISTRIBUTED BY (id);
				CREATE TABLE skewed AS SELECT id, CASE id %% 2 WHEN 0 THEN 1 ELSE key END AS key FROM even DISTRIBUTED BY (id); ANALYZE`, rows, keys))
			// Every row has one match, so the answer is known.
			want := &answer{columns: []string{"count", "sum", "max"}, count: 1, approximate: make([]bool, 3)}
			want.rows = []row{{{text: strconv.Itoa(rows)}, {text: strconv.Itoa(rows * (rows + 1) / 2)}, {text: "6"}}}
			times := map[string][]time.Duration{}
			for run := 0; run <= opts.runs; run++ {
				for _, table := range []string{"skewed", "even"} {
					if err != nil {
						return err
					}
					var elapsed time.Duration
					elapsed, err = b.check(ctx, troupe.client, "SELECT count(*), sum(t.id), max(kind) FROM "+table+" t JOIN item USING (key)", want)
					times[table] = append(times[table], elapsed)
				}
			}
			fmt.Printf("%-15s %11s %11s %7s\n%-15s %v\n", "join", "skewed ms", "even ms", "ratio", fmt.Sprint("segments: ", segments), timing{median(times["skewed"][1:]), median(times["even"][1:])})
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
