package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// findPostgres returns the folder of an installed PostgreSQL's programs, or nothing.
func findPostgres() string {
	output, err := exec.Command("pg_config", "--bindir").Output()
	dir := strings.TrimSpace(string(output))
	if _, missing := os.Stat(filepath.Join(dir, "initdb")); err != nil || missing != nil {
		return ""
	}
	return dir
}

// timePostgresLoad copies the tables into a scratch PostgreSQL with default settings and no indexes.
func timePostgresLoad(ctx context.Context, binDir string, tables []table) (time.Duration, error) {
	dir, err := os.MkdirTemp("", "troupe-bench-postgres-")
	if err != nil {
		return 0, err
	}
	defer removeScratch(dir)
	s, err := startPostgres(ctx, binDir, dir)
	if err != nil {
		return 0, err
	}
	elapsed, err := s.load(ctx, tables, table.create)
	return elapsed, errors.Join(err, s.stop())
}

func startPostgres(ctx context.Context, binDir, dir string) (*server, error) {
	binDir, err := filepath.Abs(binDir)
	if err != nil {
		return nil, err
	}
	password, passwordFile := rand.Text(), filepath.Join(dir, "password")
	if err := os.WriteFile(passwordFile, []byte(password), 0o600); err != nil {
		return nil, err
	}
	owner, err := handOverIfRoot(dir, passwordFile)
	if err != nil {
		return nil, err
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(binDir, program), append(args, "-D", filepath.Join(dir, "data"))...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
		return cmd
	}
	initdb := command("initdb", "--username=postgres", "--auth=scram-sha-256", "--pwfile="+passwordFile, "--encoding=UTF8", "--locale=C")
	if output, err := initdb.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb: %w\n%s", err, output)
	}
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	cmd := command("postgres", "-h", "127.0.0.1", "-p", strconv.Itoa(port), "-c", "unix_socket_directories=")
	return startServer(ctx, cmd, &cmd.Stderr, "ready to accept connections", newClient(port, "postgres", password))
}

// handOverIfRoot gives the paths to the user "nobody" and returns that identity, because PostgreSQL
// refuses to run as root. For any other user it returns nil.
func handOverIfRoot(paths ...string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return nil, err
	}
	for _, path := range paths {
		if err := os.Chown(path, uid, gid); err != nil {
			return nil, err
		}
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
}
