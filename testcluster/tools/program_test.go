package tools

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"troupe/testcluster/cluster"
)

// release is the folder of one version of PostgreSQL's programs.
type release struct {
	dir   string
	major int
}

var majorVersion = regexp.MustCompile(`\d+`)

// releasesOf returns those that have a program, in a version that is not older than some.
func releasesOf(t *testing.T, program string, oldest int) (found []release) {
	t.Helper()
	dirs := filepath.SplitList(os.Getenv("TROUPE_TEST_TOOLS"))
	if path, err := exec.LookPath(program); err == nil && len(dirs) == 0 {
		dirs = append(dirs, filepath.Dir(path))
	}
	for _, dir := range dirs {
		out, _ := exec.CommandContext(t.Context(), filepath.Join(dir, program), "--version").Output() // One that is missing has no version.
		if major, _ := strconv.Atoi(majorVersion.FindString(string(out))); major >= oldest {
			found = append(found, release{dir, major})
		}
	}
	if len(found) == 0 && os.Getenv("TROUPE_TEST_CLIENTS") == "1" {
		t.Fatalf("there is no %s %d or later", program, oldest)
	} else if len(found) == 0 {
		t.Skipf("there is no %s %d or later", program, oldest)
	}
	return found
}

func (r release) String() string { return strconv.Itoa(r.major) }

// attempt returns a program's output and messages, and fails the test if the program does.
func (r release) attempt(t *testing.T, input, program string, args ...string) (output, messages string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), cluster.Patience)
	defer cancel()
	var problems bytes.Buffer
	command := exec.CommandContext(ctx, filepath.Join(r.dir, program), args...)
	command.Stdin, command.Stderr, command.Env = strings.NewReader(input), &problems, []string{"LC_ALL=C.UTF-8"}
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, r, err, &problems)
	}
	return string(out), problems.String()
}

// run is attempt for input in which no statement may fail.
func (r release) run(t *testing.T, input, program string, args ...string) string {
	t.Helper()
	output, messages := r.attempt(t, input, program, args...)
	if strings.Contains(messages, "ERROR") {
		t.Fatalf("%s %s:\n%s", program, r, messages)
	}
	return output
}

func (r release) psql(t *testing.T, url, script string) string {
	t.Helper()
	return r.run(t, script, "psql", "--no-psqlrc", "--quiet", "--no-align", "--dbname", url)
}

func file(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func expectSame(t *testing.T, what, got, want string) {
	t.Helper()
	a, b := strings.Split(got+"\n<end>", "\n"), strings.Split(want+"\n<end>", "\n")
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			t.Fatalf("%s: line %d is\n%s\nand should be\n%s", what, i+1, a[i], b[i])
		}
	}
}
