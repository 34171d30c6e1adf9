package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

const (
	pgbenchScale   = 10
	pgbenchClients = 8
	// pgbenchRounds is how many turns the servers take, so that a slow spell of the machine hits both.
	pgbenchRounds = 3
)

var (
	pgbenchRate     = regexp.MustCompile(`(?m)^tps = ([\d.]+)`)
	pgbenchFailures = regexp.MustCompile(`(?m)^number of failed transactions: [1-9].*`)
)

// runPgbench runs pgbench's built-in scripts on Troupe and on PostgreSQL, both syncing their commits.
func runPgbench(ctx context.Context, opts options, scratch string) (err error) {
	dir := clusterDir(filepath.Join(scratch, "pgbench"))
	if _, err := dir.prepare(); err != nil {
		return err
	}
	troupe, err := startTroupe(ctx, opts, dir, opts.segments[0])
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, troupe.stop()) }()
	postgresDir, err := os.MkdirTemp("", "troupe-bench-postgres-")
	if err != nil {
		return err
	}
	defer removeScratch(postgresDir)
	postgres, err := startPostgres(ctx, opts.postgresBin, postgresDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, postgres.stop()) }()

	servers := []*server{troupe, postgres}
	for _, s := range servers {
		if _, err := s.pgbench(ctx, opts, "--initialize", "--scale", strconv.Itoa(pgbenchScale)); err != nil {
			return err
		}
	}
	fmt.Printf("\npgbench, scale %d, prepared, %d clients, segments: %d\n", pgbenchScale, pgbenchClients, opts.segments[0])
	fmt.Printf("%-14s %12s %15s %7s\n", "script", "Troupe tps", "PostgreSQL tps", "share")
	for _, script := range []string{"select-only", "simple-update", "tpcb-like"} {
		var rates [2]float64
		for turn := range pgbenchRounds * len(servers) {
			rate, err := servers[turn%2].pgbenchRate(ctx, opts, script)
			if err != nil {
				return err
			}
			rates[turn%2] += rate / pgbenchRounds
		}
		fmt.Printf("%-14s %12.0f %15.0f %6.0f%%\n", script, rates[0], rates[1], 100*rates[0]/rates[1])
	}
	return nil
}

func (s *server) pgbenchRate(ctx context.Context, opts options, script string) (float64, error) {
	output, err := s.pgbench(ctx, opts, "--builtin", script, "--protocol", "prepared", "--client", strconv.Itoa(pgbenchClients), "--time", strconv.Itoa(opts.seconds))
	rate := pgbenchRate.FindSubmatch(output)
	if err != nil {
		return 0, err
	} else if rate == nil || pgbenchFailures.Match(output) {
		return 0, fmt.Errorf("pgbench's %s had failures:\n%s", script, output)
	}
	return strconv.ParseFloat(string(rate[1]), 64)
}

func (s *server) pgbench(ctx context.Context, opts options, args ...string) ([]byte, error) {
	address, err := url.Parse(s.url)
	if err != nil {
		return nil, err
	}
	// Other users can read a command line.
	password, _ := address.User.Password()
	address.User = url.User(address.User.Username())
	cmd := exec.CommandContext(ctx, filepath.Join(opts.postgresBin, "pgbench"), append(args, address.String())...)
	cmd.Env = append(os.Environ(), "PGPASSWORD="+password)
	output, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("pgbench %v: %w\n%s", args, err, output)
	}
	return output, nil
}
