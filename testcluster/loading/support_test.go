package loading

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"troupe/ops/fdist"
	"troupe/storage/external/source"
	"troupe/testcluster/cluster"
)

// site is a cluster with a folder of files, which fdist serves too.
type site struct {
	*cluster.Cluster
	t       *testing.T
	conn    *pgx.Conn
	dir     string
	gpfdist string
	notices []string
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{Cluster: cluster.Start(t, cluster.Options{Segments: 3}), t: t, dir: t.TempDir()}
	root, err := os.OpenRoot(s.dir)
	s.must(err)
	server := httptest.NewServer(fdist.New(root, slog.New(slog.DiscardHandler)))
	t.Cleanup(func() { server.Close(); _ = root.Close() }) // It was only a handle.
	s.gpfdist = "gpfdist://" + server.Listener.Addr().String()
	s.connect()
	return s
}

func (s *site) connect() {
	config, err := pgx.ParseConfig(s.URL())
	s.must(err)
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { s.notices = append(s.notices, n.Message) }
	conn, err := pgx.ConnectConfig(s.t.Context(), config)
	s.must(err)
	s.conn = conn
	s.t.Cleanup(func() { _ = conn.PgConn().Conn().Close() }) // The server may have closed it.
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) write(name, text string) {
	s.t.Helper()
	s.must(os.MkdirAll(filepath.Dir(filepath.Join(s.dir, name)), 0o700))
	s.must(os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

func (s *site) compressed(compression source.Compression, text string) string {
	var packed bytes.Buffer
	w, err := compression.Writer(&packed)
	s.must(err)
	_, err = w.Write([]byte(text))
	s.must(err)
	s.must(w.Close())
	return packed.String()
}

// sql fills in $dir, $file and $gpfdist.
func (s *site) sql(text string) string {
	return strings.NewReplacer("$dir", s.dir, "$file", "file://localhost"+s.dir, "$gpfdist", s.gpfdist).Replace(text)
}

func (s *site) run(sql string) string {
	s.t.Helper()
	return cluster.Run(s.t, s.conn, s.sql(sql))
}

func (s *site) expect(sql, want string) {
	s.t.Helper()
	cluster.Expect(s.t, s.conn, s.sql(sql), s.sql(want))
}

// fails checks an error's code, and that its fields have some words. It returns the fields.
func (s *site) fails(sql, code string, words ...string) string {
	s.t.Helper()
	e := cluster.ExpectError(s.t, s.conn, s.sql(sql), code)
	all := strings.Join([]string{e.Message, e.Detail, e.Hint, e.Where}, "\n")
	for _, word := range words {
		if !strings.Contains(all, s.sql(word)) {
			s.t.Errorf("%.200s: the error lacks %q:\n%s", sql, word, all)
		}
	}
	return all
}

// define replaces the external table e.
func (s *site) define(clauses string) {
	s.t.Helper()
	s.run("DROP EXTERNAL TABLE IF EXISTS e; CREATE EXTERNAL WEB TABLE e (n int, note text) " + clauses)
}

// numbered returns CSV rows with the numbers in a range. Each has a second line in quotes, which looks like a row.
func numbered(from, to int) string {
	var text strings.Builder
	for n := from; n <= to; n++ {
		fmt.Fprintf(&text, "%d,\"a \"\"note\"\" of some length\n7,x\"\n", n)
	}
	return text.String()
}

// hasEachOnce checks that a table has the rows of numbered(1, n).
func (s *site) hasEachOnce(table string, n int) {
	s.t.Helper()
	s.expect("SELECT count(*), count(DISTINCT n), min(n), max(n), min(note) = max(note), max(length(note)) FROM "+table, fmt.Sprintf("%d|%[1]d|1|%[1]d|t|27", n))
}
