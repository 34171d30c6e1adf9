package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// loadCheck reads every column of lineitem.
const loadCheck = `SELECT count(*), sum(l_orderkey + l_partkey + l_suppkey + l_linenumber), sum(l_quantity + l_extendedprice + l_discount + l_tax),
	sum(l_receiptdate - l_shipdate), min(l_commitdate), sum(length(l_returnflag || l_linestatus || l_shipinstruct || l_shipmode || l_comment)) FROM lineitem`

// runExternal times the load of lineitem from an external table against DuckDB's from the same file,
// and then shows what memory a load takes.
func (b *benchmark) runExternal(ctx context.Context, scratch string, segments int) error {
	whole := b.data.tables[slices.IndexFunc(b.data.tables, func(t table) bool { return t.name == "lineitem" })]
	want, err := referenceAnswer(ctx, b.data.duck, loadCheck, false)
	if err != nil {
		return err
	}
	fmt.Printf("\nlineitem from an external table, scale factor %s, segments: %d\n", b.data.scale, segments)
	dir := clusterDir(filepath.Join(scratch, "external"))
	var troupeTimes, duckTimes []time.Duration
	for range b.opts.runs {
		elapsed, _, err := b.loadExternal(ctx, dir, segments, whole, want)
		if err != nil {
			return err
		}
		troupeTimes = append(troupeTimes, elapsed)
		if elapsed, err = loadDuck(ctx, filepath.Join(scratch, "load.duckdb"), whole); err != nil {
			return fmt.Errorf("on DuckDB: %w", err)
		}
		duckTimes = append(duckTimes, elapsed)
	}
	t := timing{median(troupeTimes), median(duckTimes)}
	fmt.Printf("Load: Troupe %.2f s, DuckDB %.2f s, ratio %.2f\n", t.troupe.Seconds(), t.peer.Seconds(), t.ratio())
	return b.compareMemory(ctx, dir, segments, whole)
}

// compareMemory loads a fifth of lineitem, which at scale factor 1 fills all buffers, and then a file with ten copies of that.
func (b *benchmark) compareMemory(ctx context.Context, dir clusterDir, segments int, t table) error {
	t.csvPath = filepath.Join(string(dir), "copies.csv")
	var sizes, peaks []int64
	for _, copies := range []int{1, 10} {
		export := fmt.Sprintf("COPY (SELECT l.* FROM lineitem l, range(%d) WHERE l_orderkey %% 5 = 0) TO %s (FORMAT csv, HEADER false)", copies, quoteString(t.csvPath))
		if _, err := b.data.duck.ExecContext(ctx, export); err != nil {
			return err
		}
		info, err := os.Stat(t.csvPath)
		if err != nil {
			return err
		}
		_, peak, err := b.loadExternal(ctx, dir, segments, t, nil)
		if err != nil || peak == 0 {
			return err
		}
		sizes, peaks = append(sizes, info.Size()>>20), append(peaks, peak>>20)
	}
	fmt.Printf("Peak resident memory: %d MiB for a file of %d MiB, %d MiB for one of %d MiB, ratio %.2f\n", peaks[0], sizes[0], peaks[1], sizes[1], float64(peaks[1])/float64(peaks[0]))
	return nil
}

// loadExternal loads a table's file into a new cluster, and checks the rows if it is given an answer. The peak is 0 if it is not known.
func (b *benchmark) loadExternal(ctx context.Context, dir clusterDir, segments int, t table, want *answer) (elapsed time.Duration, peakBytes int64, err error) {
	if _, err := dir.prepare(); err != nil {
		return 0, 0, err
	}
	troupe, err := startTroupe(ctx, b.opts, dir, segments)
	if err != nil {
		return 0, 0, err
	}
	defer func() { err = errors.Join(err, troupe.stop()) }()
	external := fmt.Sprintf("CREATE EXTERNAL TABLE source (LIKE %s) LOCATION (%s) FORMAT 'CSV'", quoteName(t.name), quoteString("file://localhost"+t.csvPath))
	if _, err := troupe.fetch(ctx, t.createDistributed()+";"+external); err != nil {
		return 0, 0, err
	}
	start := time.Now()
	if _, err := troupe.fetch(ctx, "INSERT INTO "+quoteName(t.name)+" SELECT * FROM source"); err != nil {
		return 0, 0, err
	}
	elapsed = time.Since(start)
	if peakBytes, _ = troupe.peakResidentBytes(); want != nil {
		_, err = b.check(ctx, troupe.client, loadCheck, want)
	}
	return elapsed, peakBytes, err
}

// loadDuck times COPY into a new database file. As on Troupe, the rows are durable when it returns.
func loadDuck(ctx context.Context, path string, t table) (elapsed time.Duration, err error) {
	duck, err := openDuck(path)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, duck.Close(), os.Remove(path)) }()
	if _, err := duck.ExecContext(ctx, t.create()); err != nil {
		return 0, err
	}
	start := time.Now()
	_, err = duck.ExecContext(ctx, "COPY "+quoteName(t.name)+" FROM "+quoteString(t.csvPath)+" (FORMAT csv, HEADER false)")
	return time.Since(start), err
}
