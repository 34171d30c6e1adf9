package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
)

// A suite says how DuckDB produces one benchmark's data and queries.
type suite struct {
	name, title string
	generate    string // Statements in which SCALE stands for the scale factor.
	listQueries string // Yields each query's number and text.
	noTies      bool   // No LIMIT cuts a tie between rows that differ.
	replicated  []string
	keys        map[string]string // A table that is in neither is distributed by its first column.
}

// A dataset is a suite at one scale factor: an open DuckDB database, and a CSV file per table.
type dataset struct {
	suite
	scale    string
	duck     *sql.DB
	duckPath string
	tables   []table
}

type query struct {
	number int
	text   string
}

const duckFile = "data.duckdb"

// openDataset opens the data in the user's cache folder, and generates it first if it is missing.
func openDataset(ctx context.Context, s suite, scale float64) (*dataset, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	version, err := duckVersion(ctx)
	if err != nil {
		return nil, err
	}
	d := &dataset{suite: s, scale: strconv.FormatFloat(scale, 'f', -1, 64)}
	dir := filepath.Join(cache, "troupe-bench", "duckdb-"+version, d.id())
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		fmt.Printf("Generating %s at scale factor %s in %s\n", s.title, d.scale, dir)
		if err := d.generateInto(ctx, dir); err != nil {
			return nil, fmt.Errorf("generating the data: %w", err)
		}
	}
	d.duckPath = filepath.Join(dir, duckFile)
	if d.duck, err = openDuck(d.duckPath + "?access_mode=read_only"); err != nil {
		return nil, err
	}
	if d.tables, err = readTables(ctx, d.duck, s, dir); err != nil {
		return nil, errors.Join(err, d.duck.Close())
	}
	return d, nil
}

// id names the dataset in folder names.
func (d *dataset) id() string { return d.name + "-sf" + d.scale }

// generateInto works in a folder beside dir, so that an interrupted run leaves no partial cache.
func (d *dataset) generateInto(ctx context.Context, dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	partial, err := os.MkdirTemp(filepath.Dir(dir), "partial-")
	if err != nil {
		return err
	}
	defer removeScratch(partial)
	duck, err := openDuck(filepath.Join(partial, duckFile))
	if err != nil {
		return err
	}
	if err := errors.Join(d.writeFiles(ctx, duck, partial), duck.Close()); err != nil {
		return err
	}
	// If dir exists by now, a concurrent run has generated the same data.
	if err := os.Rename(partial, dir); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (d *dataset) writeFiles(ctx context.Context, duck *sql.DB, dir string) error {
	if _, err := duck.ExecContext(ctx, strings.ReplaceAll(d.generate, "SCALE", d.scale)); err != nil {
		return err
	}
	tables, err := readTables(ctx, duck, d.suite, dir)
	if err != nil {
		return err
	}
	for _, t := range tables {
		export := fmt.Sprintf("COPY %s TO %s (FORMAT csv, HEADER false)", quoteName(t.name), quoteString(t.csvPath))
		if _, err := duck.ExecContext(ctx, export); err != nil {
			return err
		}
	}
	return nil
}

// queries returns the suite's queries with the given numbers, or all of them if there are none.
func (d *dataset) queries(ctx context.Context, numbers []int) ([]query, error) {
	rows, err := d.duck.QueryContext(ctx, d.listQueries)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []query
	for rows.Next() {
		var q query
		if err := rows.Scan(&q.number, &q.text); err != nil {
			return nil, err
		}
		all = append(all, q)
	}
	if err := rows.Err(); err != nil || len(numbers) == 0 {
		return all, err
	}
	var picked []query
	for _, n := range numbers {
		i := slices.IndexFunc(all, func(q query) bool { return q.number == n })
		if i < 0 {
			return nil, fmt.Errorf("%s has no query %d", d.title, n)
		}
		picked = append(picked, all[i])
	}
	return picked, nil
}

// dump writes what psql needs to run the suite by hand.
func (d *dataset) dump(dir string, queries []query) error {
	var schema, load strings.Builder
	for _, t := range d.tables {
		fmt.Fprintf(&schema, "%s;\n", t.createDistributed())
		fmt.Fprintf(&load, "\\copy %s FROM %s (FORMAT csv)\n", quoteName(t.name), quoteString(t.csvPath))
	}
	files := map[string]string{"schema.sql": schema.String(), "load.sql": load.String()}
	for _, q := range queries {
		files[fmt.Sprintf("q%02d.sql", q.number)] = q.text
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func openDuck(dsn string) (*sql.DB, error) {
	connector, err := duckdb.NewConnector(dsn, nil)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

func duckVersion(ctx context.Context) (version string, err error) {
	duck, err := openDuck("")
	if err != nil {
		return "", err
	}
	err = duck.QueryRowContext(ctx, "SELECT version()").Scan(&version)
	return version, errors.Join(err, duck.Close())
}
