package tools

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"troupe/testcluster/cluster"
)

// TestWarehouseScripts runs a warehouse's daily work through psql. PostgreSQL printed the answers, from the same scripts in its own syntax.
// TROUPE_TEST_WAREHOUSE names a folder of scripts to run in place of the project's own.
func TestWarehouseScripts(t *testing.T) {
	r := releasesOf(t, "psql", 15)[0]
	c := cluster.Start(t, cluster.Options{Segments: 3})
	folder := cmp.Or(os.Getenv("TROUPE_TEST_WAREHOUSE"), "testdata/warehouse")
	answers, err := filepath.Glob(filepath.Join(folder, "*.out"))
	if len(answers) == 0 {
		t.Fatalf("%s has no answers: %v", folder, err)
	}
	for _, answer := range answers {
		name := strings.TrimSuffix(filepath.Base(answer), ".out")
		t.Run(name, func(t *testing.T) {
			want, err := os.ReadFile(answer)
			if err != nil {
				t.Fatal(err)
			}
			path := filepath.Join(folder, name+".sql")
			url := newDatabase(t, c, strings.ReplaceAll(name, "-", "_"))
			got, _ := r.attempt(t, "", "psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set", "ON_ERROR_STOP=1", "--file", path, "--dbname", url)
			expectSame(t, name, got, string(want))
		})
	}
}
