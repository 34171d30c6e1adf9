package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

var hostAddresses = []string{"127.0.0.1", "127.0.0.2", "127.0.0.3"}

// hostsPort is the default for clients. A host uses the ports after it too, so a free one cannot be asked of the system.
const hostsPort = 25480

// runHosts times three processes, with mirrors and a standby, against `troupe dev`.
func (b *benchmark) runHosts(ctx context.Context, dir string, segments int) (err error) {
	fmt.Printf("\n%s on %d hosts with mirrors, scale factor %s, segments: %d, cores: %d\n", b.data.title, len(hostAddresses), b.data.scale, segments, runtime.NumCPU())
	devDir, devOptions := clusterDir(filepath.Join(dir, "dev")), b.opts
	if _, err := devDir.prepare(); err != nil {
		return err
	}
	devOptions.port, devOptions.cpuProfile = 0, ""
	dev, err := startTroupe(ctx, devOptions, devDir, segments)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dev.stop()) }()
	nodes, err := startHosts(ctx, b.opts, filepath.Join(dir, "cluster"), segments)
	defer func() {
		for _, node := range nodes {
			err = errors.Join(err, node.stop())
		}
	}()
	if err != nil {
		return err
	}
	var load timing
	if load.peer, err = dev.load(ctx, b.data.tables, table.createDistributed); err != nil {
		return err
	}
	if load.troupe, err = nodes[0].load(ctx, b.data.tables, table.createDistributed); err != nil {
		return err
	}
	fmt.Printf("Load: hosts %.2f s, dev %.2f s, ratio %.2f\n", load.troupe.Seconds(), load.peer.Seconds(), load.ratio())
	err = b.runQueries(ctx, nodes[0].client, peer{"dev", func(q query) (time.Duration, error) { return b.runOnTroupe(ctx, dev.client, q) }})
	// A mirror that had dropped out would have made the load look faster.
	if rows, failed := nodes[0].fetch(ctx, `select from gp_configuration_history where "desc" not like '% is in sync'`); failed != nil || len(rows) > 0 {
		return errors.Join(err, failed, errors.New("the cluster did not stay whole"))
	}
	return err
}

// startHosts returns once every mirror is in sync. The first host has the coordinator.
func startHosts(ctx context.Context, opts options, dir string, segments int) (nodes []*server, err error) {
	password, port := rand.Text(), hostsPort
	if opts.port != 0 {
		port = opts.port
	}
	create := exec.CommandContext(ctx, opts.troupe, "init", "--dir", dir, "--hosts", strings.Join(hostAddresses, ","), "--segments", strconv.Itoa(segments), "--port", strconv.Itoa(port))
	create.Env = append(os.Environ(), "TROUPE_PASSWORD="+password)
	if output, err := create.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("troupe init: %w\n%s", err, output)
	}
	for _, address := range hostAddresses {
		cmd := exec.Command(opts.troupe, "node", "--data", filepath.Join(dir, address), "--memory", opts.memory)
		if opts.cpuProfile != "" {
			cmd.Args = append(cmd.Args, "--cpuprofile", opts.cpuProfile+"."+address)
		}
		node, err := startServer(ctx, cmd, &cmd.Stdout, "running", newClient(port, "gpadmin", password))
		if err != nil {
			return nodes, err
		}
		nodes = append(nodes, node)
	}
	for deadline := time.Now().Add(startTimeout); ; time.Sleep(100 * time.Millisecond) {
		behind, err := nodes[0].fetch(ctx, "select from gp_segment_configuration where role = 'm' and mode = 'n'")
		if err == nil && len(behind) == 0 {
			return nodes, nil
		} else if ctx.Err() != nil || time.Now().After(deadline) {
			return nodes, errors.Join(errors.New("the hosts did not get in sync"), err)
		}
	}
}
