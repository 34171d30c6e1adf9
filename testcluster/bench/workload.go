package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"sync"
	"time"
)

// This file measures what watching costs, and how well resource groups keep workloads apart.

const (
	crowd = 200
	// busyClients is how many run queries at once in a group that is to saturate the machine.
	busyClients = 4
	// watchSQL asks what the page does: the list of queries, and the whole plan of each that is running.
	watchSQL = `select report, (select sum(cpu_usage) from gp_toolkit.gp_resgroup_status_per_host), case when state = 'running' then troupe_query(query_id) end
		from troupe_queries order by query_id desc limit 50`
)

func (b *benchmark) runWorkloads(ctx context.Context, troupe *server) error {
	for name, weight := range map[string]int{"heavy": 300, "light": 100, "short": 100} {
		// A folder that has been kept has them already.
		_, _ = troupe.fetch(ctx, fmt.Sprintf("create resource group %s with (cpu_weight=%d)", name, weight))
		_, _ = troupe.fetch(ctx, fmt.Sprintf("create user %[1]s password '%[1]s' resource group %[1]s; grant select on all tables in schema public to %[1]s", name))
	}
	for _, measure := range []func(context.Context, *server) error{b.timeWatching, b.shareCores, b.timeShortQueries, b.runCrowd} {
		if err := measure(ctx, troupe); err != nil {
			return err
		}
	}
	return nil
}

// as returns another client, of a role whose password is its name, or of the same role.
func (c *client) as(role string) *client {
	address, _ := url.Parse(c.url) // newClient has made it.
	if role != "" {
		address.User = url.UserPassword(role, role)
	}
	return &client{url: address.String()}
}

// background repeats some work on a client of its own, until the function returned is called.
func background(ctx context.Context, c *client, work func(context.Context, *client, int) error) (stop func() error) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan error, 1)
	go func() {
		defer c.close()
		for round := 0; ; round++ {
			if err := work(ctx, c, round); ctx.Err() != nil {
				done <- nil
				return
			} else if err != nil {
				done <- err
				return
			}
		}
	}()
	return func() error { cancel(); return <-done }
}

// saturate has a role's clients run the queries over and over.
func (b *benchmark) saturate(ctx context.Context, troupe *server, role string) (stop func() error) {
	var stops []func() error
	for first := range busyClients {
		stops = append(stops, background(ctx, troupe.as(role), func(ctx context.Context, c *client, round int) error {
			_, err := b.runOnTroupe(ctx, c, b.queries[(5*first+round)%len(b.queries)])
			return err
		}))
	}
	return func() (err error) {
		for _, stop := range stops {
			err = errors.Join(err, stop())
		}
		return err
	}
}

// timeWatching takes turns at running all queries with and without a watcher.
func (b *benchmark) timeWatching(ctx context.Context, troupe *server) error {
	var times [2][]time.Duration
	for round := range 2 * (1 + 2*b.opts.runs) {
		stop := func() error { return nil }
		if round%2 == 1 {
			stop = background(ctx, troupe.as(""), func(ctx context.Context, c *client, _ int) error {
				_, err := c.fetch(ctx, watchSQL)
				select {
				case <-ctx.Done():
				case <-time.After(time.Second):
				}
				return err
			})
		}
		var total time.Duration
		for _, q := range b.queries {
			elapsed, err := b.runOnTroupe(ctx, troupe.client, q)
			if total += elapsed; err != nil {
				return errors.Join(err, stop())
			}
		}
		if times[round%2] = append(times[round%2], total); stop() != nil {
			return errors.New("the watcher failed")
		}
	}
	fmt.Printf("%-34s %11s %11s %7s\n%-34s %v\n", "", "watched ms", "alone ms", "ratio", "All queries", timing{median(times[1][1:]), median(times[0][1:])})
	return nil
}

func (b *benchmark) shareCores(ctx context.Context, troupe *server) error {
	worked := func() (seconds [2]float64, err error) {
		rows, err := troupe.fetch(ctx, "select sum(cpu_seconds) from gp_toolkit.gp_resgroup_status_per_host where groupname in ('heavy', 'light') group by groupname order by groupname")
		for i := 0; i < len(rows) && err == nil; i++ {
			seconds[i], err = strconv.ParseFloat(rows[i][0].text, 64)
		}
		return seconds, err
	}
	// Both groups run one query, so that the work done is a second measure, which does not rest on Troupe's own accounts.
	var mu sync.Mutex
	var finished [2]float64
	var stops []func() error
	for i := range 2 * busyClients {
		stops = append(stops, background(ctx, troupe.as([]string{"heavy", "light"}[i%2]), func(ctx context.Context, c *client, _ int) error {
			_, err := b.runOnTroupe(ctx, c, b.queries[0])
			mu.Lock()
			defer mu.Unlock()
			finished[i%2]++
			return err
		}))
	}
	time.Sleep(time.Second)
	before, err := worked()
	mu.Lock()
	finished = [2]float64{}
	mu.Unlock()
	time.Sleep(time.Duration(3*b.opts.seconds) * time.Second)
	after, lastErr := worked()
	mu.Lock()
	queries := finished[0] / finished[1]
	mu.Unlock()
	for _, stop := range stops {
		err = errors.Join(err, stop())
	}
	fmt.Printf("Weights 3 and 1: CPU time %.2f to 1, queries finished %.2f to 1\n", (after[0]-before[0])/(after[1]-before[1]), queries)
	return errors.Join(err, lastErr)
}

func (b *benchmark) timeShortQueries(ctx context.Context, troupe *server) error {
	short := troupe.as("short")
	defer short.close()
	latency := func(sql string) (time.Duration, error) {
		var times []time.Duration
		for range 20 * b.opts.runs {
			time.Sleep(20 * time.Millisecond)
			start := time.Now()
			if _, err := short.fetch(ctx, sql); err != nil {
				return 0, err
			}
			times = append(times, time.Since(start))
		}
		return median(times), nil
	}
	fmt.Printf("%-34s %11s %11s %7s\n", "", "busy ms", "idle ms", "ratio")
	for _, q := range [][2]string{
		{"One row by its key", "select * from customer where c_custkey = 42"},
		{"A join and a count on all segments", "select n_name, count(*) from customer join nation on n_nationkey = c_nationkey group by 1"},
	} {
		idle, err := latency(q[1])
		if err != nil {
			return err
		}
		stop := b.saturate(ctx, troupe, "heavy")
		busy, err := latency(q[1])
		if err := errors.Join(err, stop()); err != nil {
			return err
		}
		fmt.Printf("%-34s %v\n", q[0], timing{busy, idle})
	}
	return nil
}

func (b *benchmark) runCrowd(ctx context.Context, troupe *server) error {
	clients, failures := make([]*client, crowd), make([]error, crowd)
	for i := range clients {
		clients[i] = troupe.as("")
		defer clients[i].close()
		if err := clients[i].connect(ctx); err != nil {
			return err
		}
	}
	start := time.Now()
	var running sync.WaitGroup
	for i, c := range clients {
		running.Go(func() { _, failures[i] = b.runOnTroupe(ctx, c, b.queries[i%len(b.queries)]) })
	}
	if running.Wait(); errors.Join(failures...) == nil {
		fmt.Printf("%d connections at once: all right, in %.1f s\n", crowd, time.Since(start).Seconds())
	}
	return errors.Join(failures...)
}
