package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

const (
	startTimeout = 2 * time.Minute
	stopTimeout  = time.Minute
)

// A server is a database process that the benchmark started, and a client of it.
type server struct {
	*client
	process *os.Process
	exited  chan error
}

// startServer runs cmd until it writes a line with the words ready on output, which is cmd.Stdout or cmd.Stderr.
func startServer(ctx context.Context, cmd *exec.Cmd, output *io.Writer, ready string, c *client) (*server, error) {
	reader, writer := io.Pipe()
	*output = writer
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true // Ctrl-C reaches the benchmark alone, which then stops the server in order.
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &server{client: c, process: cmd.Process, exited: make(chan error, 1)}
	go func() {
		s.exited <- cmd.Wait()
		_ = writer.Close()
	}()
	started := make(chan error, 1)
	go func() {
		started <- awaitLine(reader, ready)
		_, _ = io.Copy(io.Discard, reader)
	}()
	var err error
	select {
	case err = <-started:
	case <-ctx.Done():
		err = ctx.Err()
	case <-time.After(startTimeout):
		err = fmt.Errorf("the server was not ready after %v", startTimeout)
	}
	if err != nil {
		return nil, errors.Join(err, s.stop())
	}
	return s, nil
}

func awaitLine(output io.Reader, words string) error {
	var seen strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		// The space in front keeps "already" from passing for "ready".
		if strings.Contains(" "+strings.ToLower(lines.Text()), " "+words) {
			return nil
		}
		seen.WriteString("\n" + lines.Text())
	}
	return fmt.Errorf("the server ended before it was ready%s", seen.String())
}

// stop ends the server, and reports anything but a clean exit.
func (s *server) stop() error {
	s.close()
	_ = s.process.Signal(os.Interrupt) // If it has ended already, its status says why.
	select {
	case err := <-s.exited:
		if err != nil {
			return fmt.Errorf("the server ended with %w", err)
		}
		return nil
	case <-time.After(stopTimeout):
		return errors.Join(fmt.Errorf("the server did not stop within %v", stopTimeout), s.process.Kill())
	}
}

// peakResidentBytes is known on Linux only. The maximum in a child's rusage will not do: it starts
// from the parent's, and this process holds DuckDB.
func (s *server) peakResidentBytes() (bytes int64, known bool) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Pid))
	if err != nil {
		return 0, false
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	_, err = fmt.Sscan(rest, &kibibytes)
	return kibibytes << 10, err == nil
}

func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func removeScratch(dir string) {
	if err := os.RemoveAll(dir); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
	}
}
