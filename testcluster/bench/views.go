package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"
)

const (
	// viewRows is the size of the base table at scale factor 1.
	viewRows    = 10_000_000
	viewChanges = 101
)

var viewQueries = []struct{ name, query string }{
	{"totals of a join", "SELECT region, day, count(*) AS n, sum(amount) AS total, avg(amount) AS mean, min(amount) AS lo, max(amount) AS hi FROM sale JOIN shop USING (shop) GROUP BY 1, 2"},
	{"half of its rows", "SELECT id, amount * 2 AS twice FROM sale WHERE id % 2 = 0"},
}

// runViews times changes of one row in a large table that has an incremental view, against the same with none.
func runViews(ctx context.Context, opts options, scratch string) (err error) {
	dir, rows := clusterDir(filepath.Join(scratch, "views")), int(viewRows*opts.scale)
	if _, err := dir.prepare(); err != nil {
		return err
	}
	troupe, err := startTroupe(ctx, opts, dir, opts.segments[0])
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, troupe.stop()) }()
	timed := func(format string, args ...any) (took time.Duration) {
		if start := time.Now(); err == nil {
			_, err = troupe.fetch(ctx, fmt.Sprintf(format, args...))
			took = time.Since(start)
		}
		return took
	}
	timed(`CREATE TABLE shop (shop int PRIMARY KEY, region text); INSERT INTO shop SELECT g, 'region ' || g %% 20 FROM generate_series(0, 999) g;
		CREATE TABLE sale (id int, shop int, day int, amount numeric(12, 2));
		INSERT INTO sale SELECT g, g %% 1000, g %% 367, g::bigint * 7919 %% 100003 / 100.0 FROM generate_series(1, %d) g; CREATE INDEX ON sale (id)`, rows)
	round := 0
	changeRows := func() time.Duration {
		var times []time.Duration
		for i := range viewChanges {
			times = append(times, timed("UPDATE sale SET amount = amount + 1 WHERE id = %d", 2*(1+round+i*rows/2/viewChanges)))
		}
		round++
		return median(times)
	}
	fmt.Printf("\nUPDATE of one row among %d, median of %d, segments: %d\n", rows, viewChanges, opts.segments[0])
	fmt.Printf("%-18s %11s %11s %7s %11s\n", "incremental view", "with it ms", "without ms", "ratio", "refresh ms")
	for _, view := range viewQueries {
		without := changeRows()
		refresh := timed("CREATE INCREMENTAL MATERIALIZED VIEW v AS %s", view.query)
		with := changeRows()
		timed("DO $$ BEGIN ASSERT NOT EXISTS ((TABLE v EXCEPT ALL %s) UNION ALL (%[1]s EXCEPT ALL TABLE v)); END $$; DROP MATERIALIZED VIEW v", view.query)
		if err != nil {
			return fmt.Errorf("the view of %s: %w", view.name, err)
		}
		fmt.Printf("%-18s %s %11d\n", view.name, timing{with, without}, refresh.Milliseconds())
	}
	return nil
}
