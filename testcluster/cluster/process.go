package cluster

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/ops/cli"
	"troupe/ops/host"
)

// asCommand is the variable that makes a test binary act as the troupe command.
// That saves a build, and a server started so has the race detector if the test has.
const asCommand = "TROUPE_TEST_AS_COMMAND"

// Password is that of every cluster which a Command makes.
const Password = "a test's: password"

func init() {
	if os.Getenv(asCommand) != "" {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
	}
}

// Command returns a troupe command that has yet to be started. It is killed when the test ends.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	// Only the arguments may say which cluster is meant.
	cmd.Env = []string{asCommand + "=1", "HOME=" + t.TempDir(), "TROUPE_PASSWORD=" + Password, "GORACE=halt_on_error=1 atexit_sleep_ms=0"}
	return cmd
}

// Troupe runs the command to its end, and checks that it printed some things and succeeded or failed.
func Troupe(t testing.TB, succeeds bool, args []string, wants ...string) string {
	t.Helper()
	output, err := Command(t, args...).CombinedOutput()
	if (err == nil) != succeeds {
		t.Fatalf("troupe %v: %v\n%s", args, err, output)
	}
	for _, want := range wants {
		if !strings.Contains(string(output), want) {
			t.Errorf("troupe %v does not say %q:\n%s", args, want, output)
		}
	}
	return string(output)
}

// Process is `troupe dev` in a process of its own.
type Process struct {
	Dir string
	// Greeting is what it printed until it was ready.
	Greeting string

	flags  []string
	cmd    *exec.Cmd
	access host.Access
}

// StartProcess runs `troupe dev` with some flags in a new folder, and returns once it is ready.
func StartProcess(t testing.TB, flags ...string) *Process {
	t.Helper()
	return OpenProcess(t, t.TempDir(), flags...)
}

// OpenProcess is StartProcess in a given folder.
func OpenProcess(t testing.TB, dir string, flags ...string) *Process {
	t.Helper()
	p := &Process{Dir: dir, flags: flags}
	t.Cleanup(p.Kill)
	p.Restart(t)
	return p
}

// Restart kills the server if it is running, and starts it again on another port.
func (p *Process) Restart(t testing.TB) {
	t.Helper()
	p.Kill()
	cmd := Command(t, append([]string{"dev", "--data", p.Dir, "--port", "0", "--memory", "1GB"}, p.flags...)...)
	cmd.Stderr = t.Output()
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatalf("start troupe: %v", err)
	}
	p.cmd = cmd
	if p.Greeting, err = readGreeting(output); err == nil {
		p.access, err = host.ReadAccess(p.Dir)
	}
	if err != nil {
		t.Fatalf("troupe did not start: %v\n%s", err, p.Greeting)
	}
}

func readGreeting(output io.Reader) (string, error) {
	var greeting strings.Builder
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadString('\n')
		if greeting.WriteString(line); err != nil || strings.Contains(line, " psql ") {
			return greeting.String(), err
		}
	}
}

// Kill is kill -9. It returns once the process is gone.
func (p *Process) Kill() { _ = p.Signal(os.Kill) } // That it was killed is no news.

// Signal signals the server, waits for it to exit, and returns how it did.
func (p *Process) Signal(signal os.Signal) error {
	cmd := p.cmd
	if p.cmd = nil; cmd == nil {
		return nil
	}
	_ = cmd.Process.Signal(signal) // If it has exited already, Wait says how.
	return cmd.Wait()
}

// URL returns the superuser's connection string.
func (p *Process) URL() string { return p.access.URL() }

// Connect opens a session that is closed when the test ends.
func (p *Process) Connect(t testing.TB) *pgx.Conn {
	t.Helper()
	return Connect(t, p.URL())
}
