package sqltest

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/sql/types"
	"troupe/testcluster/cluster"
	"troupe/testcluster/oracle"
)

var record = flag.Bool("record", false, "first rewrite each script's answers from the PostgreSQL at "+oracle.Variable)

func TestScripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.sql")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no scripts: %v", err)
	}
	segmentCounts := []int{1, 3, 4}
	if testing.Short() {
		segmentCounts = []int{3}
	}
	var clusters []*cluster.Cluster
	for _, segments := range segmentCounts {
		clusters = append(clusters, cluster.Start(t, cluster.Options{Segments: segments}))
	}
	for _, path := range paths {
		base := strings.TrimSuffix(path, ".sql")
		t.Run(filepath.Base(base), func(t *testing.T) {
			script := parseScript(readFile(t, path))
			if *record {
				answers := transcript(t, oracle.Connect(t), script, oracle.Translate)
				if err := os.WriteFile(base+".out", []byte(strings.Join(answers, "")), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			for i, c := range clusters {
				t.Run(fmt.Sprint("segments=", segmentCounts[i]), func(t *testing.T) {
					conn := newDatabase(t, c, filepath.Base(base))
					if segmentCounts[i] == 3 {
						cluster.Run(t, conn, "SET statement_mem = '16kB'; SET troupe.batch_rows = 37; SET troupe.workers = 3")
					}
					got := transcript(t, conn, script, func(sql string) string { return sql })
					compareTranscripts(t, got, readFile(t, base+".out"))
				})
			}
		})
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// newDatabase opens a session in a database of its own.
func newDatabase(t *testing.T, c *cluster.Cluster, name string) *pgx.Conn {
	t.Helper()
	cluster.Run(t, c.Connect(t), "CREATE DATABASE "+pgx.Identifier{name}.Sanitize())
	address, err := url.Parse(c.URL())
	if err != nil {
		t.Fatal(err)
	}
	address.Path = "/" + name
	return cluster.Connect(t, address.String())
}

type statement struct {
	sql string
	// input is the data of a COPY FROM STDIN.
	input string
}

// parseScript splits a script at the semicolons that end lines. As in psql, a COPY's data follow it, up to `\.`.
func parseScript(text string) (script []statement) {
	var lines []string
	for text != "" {
		var line string
		if line, text, _ = strings.Cut(text, "\n"); line == "" || strings.HasPrefix(line, "--") {
			continue
		}
		if lines = append(lines, line); !strings.HasSuffix(line, ";") || strings.HasSuffix(lines[0], "$$") && !strings.HasSuffix(line, "$$;") {
			continue
		}
		s := statement{sql: strings.Join(lines, "\n")}
		if lines = nil; strings.Contains(s.sql, "FROM STDIN") {
			s.input, text, _ = strings.Cut(text, "\\.\n")
		}
		script = append(script, s)
	}
	return script
}

const endOfEntry = "\n----\n"

// transcript runs a script, and returns an entry for each statement: its text, and then its answer.
func transcript(t *testing.T, conn *pgx.Conn, script []statement, translate func(string) string) (entries []string) {
	for _, s := range script {
		answer, err := execute(t.Context(), conn, translate(s.sql), s.input)
		if code := cluster.Code(err); code != "" {
			answer = "ERROR " + code
			t.Logf("%.60q: %v", s.sql, err)
		} else if err != nil {
			t.Fatalf("%s: %v", s.sql, err)
		}
		entries = append(entries, s.sql+"\n"+answer+endOfEntry)
	}
	return entries
}

func execute(ctx context.Context, conn *pgx.Conn, sql, input string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, cluster.Patience)
	defer cancel()
	switch {
	case strings.Contains(sql, "FROM STDIN"):
		tag, err := conn.PgConn().CopyFrom(ctx, strings.NewReader(input), sql)
		return tag.String(), err
	case strings.Contains(sql, "TO STDOUT"):
		var out strings.Builder
		tag, err := conn.PgConn().CopyTo(ctx, &out, sql)
		return out.String() + tag.String(), err
	}
	result := conn.PgConn().ExecParams(ctx, sql, nil, nil, nil, nil)
	var header, rows []string
	for _, field := range result.FieldDescriptions() {
		header = append(header, field.Name+" "+typeLabel(conn, field.DataTypeOID))
	}
	for result.NextRow() {
		values := slices.Clone(result.Values())
		for i, value := range values {
			if value == nil {
				values[i] = []byte("NULL")
			}
		}
		rows = append(rows, string(bytes.Join(values, []byte("|"))))
	}
	tag, err := result.Close()
	if len(header) == 0 {
		return tag.String(), err
	}
	if !ordered(sql) {
		slices.Sort(rows)
	}
	return strings.Join(append([]string{"[" + strings.Join(header, ", ") + "]"}, rows...), "\n"), err
}

// typeLabel names a type in a way that is the same on every server.
func typeLabel(conn *pgx.Conn, oid uint32) string {
	const firstUserOID = 10_000
	if known, ok := conn.TypeMap().TypeForOID(oid); ok {
		return known.Name
	} else if oid >= firstUserOID || types.OID(oid&^1) == types.EmbeddingOID {
		return "user-defined"
	}
	return fmt.Sprint("type ", oid)
}

var innermostParentheses = regexp.MustCompile(`\([^()]*\)`)

// ordered reports whether the outermost query has an ORDER BY.
func ordered(sql string) bool {
	for innermostParentheses.MatchString(sql) {
		sql = innermostParentheses.ReplaceAllString(sql, "")
	}
	return strings.Contains(sql, "ORDER BY") && !strings.Contains(sql, "RETURNING")
}

func compareTranscripts(t *testing.T, got []string, recorded string) {
	t.Helper()
	want := strings.SplitAfter(recorded, endOfEntry)
	if len(want)-1 != len(got) {
		t.Fatalf("the script has %d statements and %d recorded answers; run with -record", len(got), len(want)-1)
	}
	for i, entry := range got {
		if entry != want[i] {
			t.Errorf("got:\n%swant:\n%s", entry, want[i])
		}
	}
}
