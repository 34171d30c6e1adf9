package tools

import (
	"path/filepath"
	"strings"
	"testing"

	"troupe/testcluster/cluster"
)

// TestWarehouseScripts runs a warehouse's daily work through psql. PostgreSQL printed the answers, from the same scripts in its own syntax.
func TestWarehouseScripts(t *testing.T) {
	r := releasesOf(t, "psql", 15)[0]
	c := cluster.Start(t, cluster.Options{Segments: 3})
	paths, _ := filepath.Glob("testdata/warehouse/*.sql") // The pattern is valid.
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".sql")
		t.Run(name, func(t *testing.T) {
			url := newDatabase(t, c, strings.ReplaceAll(name, "-", "_"))
			got, _ := r.attempt(t, "", "psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set", "ON_ERROR_STOP=1", "--file", path, "--dbname", url)
			expectSame(t, name, got, file(t, "warehouse/"+name+".out"))
		})
	}
}
