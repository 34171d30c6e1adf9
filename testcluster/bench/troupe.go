package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// buildTroupe builds the checkout that holds the working directory.
func buildTroupe(ctx context.Context, binary string, guided bool) error {
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	for !isTroupeModule(root) {
		if root == filepath.Dir(root) {
			return errors.New("run this inside Troupe's source tree, or name a binary with -troupe")
		}
		root = filepath.Dir(root)
	}
	profile := "off"
	if guided {
		profile = filepath.Join(root, "troupe.pgo")
	}
	build := exec.CommandContext(ctx, "go", "build", "-C", root, "-pgo", profile, "-o", binary, ".")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building Troupe: %w\n%s", err, output)
	}
	return nil
}

func isTroupeModule(dir string) bool {
	text, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	return err == nil && strings.HasPrefix(string(text), "module troupe\n")
}

// A clusterDir holds a Troupe data folder, its password, and a mark once the load is complete.
type clusterDir string

func (d clusterDir) data() string         { return filepath.Join(string(d), "data") }
func (d clusterDir) passwordFile() string { return filepath.Join(string(d), "password") }
func (d clusterDir) loadedMark() string   { return filepath.Join(string(d), "loaded") }

func (d clusterDir) markLoaded() error { return os.WriteFile(d.loadedMark(), nil, 0o600) }

// prepare reports whether the folder holds a complete load, and otherwise makes it ready for one.
func (d clusterDir) prepare() (loaded bool, err error) {
	if _, err := os.Stat(d.loadedMark()); !errors.Is(err, fs.ErrNotExist) {
		return err == nil, err
	}
	if err := os.RemoveAll(d.data()); err != nil {
		return false, err
	}
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return false, err
	}
	return false, os.WriteFile(d.passwordFile(), []byte(cmp.Or(os.Getenv("TROUPE_PASSWORD"), rand.Text())), 0o600)
}

func startTroupe(ctx context.Context, opts options, dir clusterDir, segments int) (*server, error) {
	password, err := os.ReadFile(dir.passwordFile())
	if err != nil {
		return nil, err
	}
	port := opts.port
	if port == 0 {
		if port, err = freePort(); err != nil {
			return nil, err
		}
	}
	args := []string{"dev", "--data", dir.data(), "--port", strconv.Itoa(port), "--segments", strconv.Itoa(segments)}
	if opts.memory != "" {
		args = append(args, "--memory", opts.memory)
	}
	if opts.cpuProfile != "" {
		args = append(args, "--cpuprofile", opts.cpuProfile)
	}
	cmd := exec.Command(opts.troupe, args...)
	if opts.cores > 0 {
		cmd = exec.Command("taskset", append([]string{"--cpu-list", fmt.Sprint("0-", opts.cores-1)}, cmd.Args...)...)
	}
	cmd.Env = append(os.Environ(), "TROUPE_PASSWORD="+string(password))
	cmd.Stderr = os.Stderr
	return startServer(ctx, cmd, &cmd.Stdout, "ready", newClient(port, "gpadmin", string(password)))
}
