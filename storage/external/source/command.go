package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"troupe/sql/sqlerr"
)

// Command is a shell command of an EXECUTE clause.
type Command struct {
	Text string
	// Env is added to the server's own, as NAME=value.
	Env []string
}

// Name is what errors call it.
func (c Command) Name() string { return "execute:" + c.Text }

// process is a command that has been started, with a pipe from its output or to its input.
type process struct {
	Command
	cmd    *exec.Cmd
	pipe   *os.File
	stderr tail
	cancel context.CancelFunc
	// err is set once it has ended.
	ended bool
	err   error
}

// tail keeps the last bytes that it is given.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	const keptBytes = 2 << 10
	t.text = append(t.text, p...)
	t.text = t.text[max(len(t.text)-keptBytes, 0):]
	return len(p), nil
}

// Output starts the command. Its output ends in an error unless it exits with 0.
func (c Command) Output(ctx context.Context) (io.ReadCloser, error) { return c.start(ctx, false) }

// Input starts the command, to be given its standard input.
func (c Command) Input(ctx context.Context) (Sink, error) { return c.start(ctx, true) }

func (c Command) start(ctx context.Context, writes bool) (*process, error) {
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, Failure("start", c.Name(), err)
	}
	p := &process{Command: c}
	ctx, p.cancel = context.WithCancel(ctx)
	p.cmd = exec.CommandContext(ctx, "/bin/sh", "-c", c.Text)
	if writes {
		ours, theirs = theirs, ours
		p.cmd.Stdin = theirs
	} else {
		p.cmd.Stdout = theirs
	}
	defer theirs.Close()
	own := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "TROUPE_") })
	p.pipe, p.cmd.Stderr, p.cmd.Env, p.cmd.WaitDelay = ours, &p.stderr, append(own, c.Env...), time.Second
	// It has a process group of its own, so that a whole pipeline is stopped.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.cmd.Cancel = func() error { return cmp.Or(syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL), ours.Close()) }
	if err := p.cmd.Start(); err != nil {
		p.cancel()
		return nil, Failure("start", c.Name(), cmp.Or(err, ours.Close()))
	}
	return p, nil
}

func (p *process) Read(data []byte) (int, error) {
	if p.ended {
		return 0, cmp.Or(p.err, io.EOF)
	}
	n, err := p.pipe.Read(data)
	if errors.Is(err, io.EOF) {
		return n, cmp.Or(p.Finish(), io.EOF)
	}
	return n, Failure("read", p.Name(), err)
}

func (p *process) Write(data []byte) (int, error) {
	n, err := p.pipe.Write(data)
	if err != nil {
		return n, cmp.Or(p.Finish(), Failure("write to", p.Name(), err))
	}
	return n, nil
}

func (p *process) Finish() error {
	if !p.ended {
		p.ended = true
		defer p.cancel()
		_ = p.pipe.Close() // A pipe buffers nothing on this side.
		if err := p.cmd.Wait(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
			p.err = sqlerr.New(sqlerr.ExternalRoutineException, "\"%s\" failed: %v", p.Name(), err).
				WithDetail("%s", strings.ReplaceAll(strings.ToValidUTF8(strings.TrimSpace(string(p.stderr.text)), "?"), "\x00", "?"))
		}
	}
	return p.err
}

// Abandon kills the command before its input ends, so that it cannot take that for the end of the rows.
func (p *process) Abandon() {
	if !p.ended {
		_, _ = p.cmd.Cancel(), p.Finish() // Its outcome is not wanted.
	}
}

func (p *process) Close() error {
	p.Abandon()
	return nil
}
