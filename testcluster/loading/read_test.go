package loading

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"troupe/storage/external/source"
	"troupe/testcluster/cluster"
)

func TestEverySourceGivesEachRowOnce(t *testing.T) {
	s := newSite(t)
	const rows, header = 100_000, "\xef\xbb\xbfn,note\n"
	s.write("big.csv", header+numbered(1, rows))
	s.write("many/a.csv", header+strings.TrimSuffix(numbered(1, 10), "\n"))
	s.write("many/b.csv.gz", s.compressed(source.Gzip, header+numbered(11, 20)))
	s.write("many/c.csv.zst", s.compressed(source.Zstd, header+"\n"+numbered(21, 30)+"\n\n"))
	s.write("many/d.csv", header)
	s.write("many/.partial", "not a row")
	web := httptest.NewServer(http.FileServer(http.Dir(s.dir)))
	defer web.Close()
	for clause, want := range map[string]int{
		"LOCATION ('$file/big.csv')": rows, "LOCATION ('$gpfdist/big.csv')": rows, "LOCATION ('$file/many')": 30, "LOCATION ('$file/m*/*.csv*') ON COORDINATOR": 30,
		"LOCATION ('$gpfdist/many/[ab]*', '$gpfdist/many/c.csv.zst many/d.csv')":  30,
		fmt.Sprintf("LOCATION ('%s/many/a.csv', '%[1]s/many/b.csv.gz')", web.URL): 20,
		"EXECUTE 'cat $dir/many/$(echo abc | cut -c$((GP_SEGMENT_ID + 1)))*'":     30, "EXECUTE 'cat $dir/many/a.csv' ON HOST": 10,
		"EXECUTE 'cat $dir/many/a.csv' ON SEGMENT 2": 10, "EXECUTE 'cat $dir/many/a.csv' ON MASTER": 10,
	} {
		s.define(clause + " FORMAT 'CSV' (HEADER MATCH)")
		s.hasEachOnce("e", want)
	}
	s.define("LOCATION ('$file/big.csv') FORMAT 'CSV' (HEADER)")
	s.expect("SELECT count(DISTINCT gp_segment_id) FROM e", "3")
	s.define("LOCATION ('$gpfdist/big.csv') FORMAT 'CSV' (HEADER)")
	s.expect("SELECT count(*) FROM e a JOIN e b USING (n) WHERE a.n > 10", fmt.Sprint(rows-10))
	s.expect("SELECT count(*) FROM (SELECT * FROM e LIMIT 5) few", "5")
	if plan := s.run("EXPLAIN (COSTS OFF) SELECT n FROM e WHERE n > 1"); !strings.Contains(plan, "Foreign Scan on e") || !strings.Contains(plan, "Filter: ") {
		t.Error(plan)
	}

	s.write("big.csv", header+numbered(1, rows)+"x,y\n")
	for _, place := range []string{"$file", "$gpfdist"} {
		s.define("LOCATION ('" + place + "/big.csv') FORMAT 'CSV' (HEADER)")
		s.fails("SELECT note FROM e", "22P02", fmt.Sprintf("External table e, line %d of %s/big.csv, column n", 2*rows+2, place))
	}
}

func TestFormatOptions(t *testing.T) {
	s := newSite(t)
	for _, test := range []struct{ format, data, want string }{
		{`'TEXT' (DELIMITER AS '|' NULL AS '' ESCAPE 'OFF')`, "1|C:\\new\\\n2|\n", `1|'C:\new\'` + "\n2|NULL"},
		{`'text' (delimiter '\t' fill missing fields newline 'CRLF')`, "1\r\n2\ta\\tb\r\n", "1|NULL\n2|'a\tb'"},
		{`'CSV' (DELIMITER ';' QUOTE '''' FORCE NOT NULL note) ENCODING 'WIN1252'`, "1;'caf\xe9;'\n2;\n", "1|'café;'\n2|''"},
	} {
		s.write("rows", test.data)
		s.define("LOCATION ('$gpfdist/rows') FORMAT " + test.format)
		s.expect("SELECT n, coalesce('''' || note || '''', 'NULL') FROM e ORDER BY n", test.want)
	}
	s.write("rows", "1,\"a\"\t|\n\\.\n")
	s.run("CREATE DOMAIN long AS text CHECK (length(VALUE) > 2); CREATE EXTERNAL TEMP TABLE whole (line text) LOCATION ('$file/rows') FORMAT 'TEXT' (DELIMITER 'OFF' ESCAPE 'OFF')")
	s.expect("SELECT * FROM whole", "1,\"a\"\t|\n\\.")
	s.fails("ALTER EXTERNAL TABLE whole ALTER line TYPE long; SELECT * FROM whole", "23514")
}

func TestABrokenSourceLoadsNothing(t *testing.T) {
	s := newSite(t)
	text := numbered(1, 50_000)
	s.run("CREATE TABLE t (n int, note text); CREATE WRITABLE EXTERNAL TABLE w (LIKE t) LOCATION ('$file') FORMAT 'PARQUET'; INSERT INTO w VALUES (1, 'a')")
	written, err := os.ReadDir(s.dir)
	s.must(err)
	parquet, err := os.ReadFile(s.dir + "/" + written[0].Name())
	s.must(err)
	for name, whole := range map[string]string{"cut.gz": s.compressed(source.Gzip, text), "cut.zst": s.compressed(source.Zstd, text), "cut.parquet": string(parquet)} {
		s.write(name, whole[:len(whole)-3])
	}
	broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-GP-PROTO") != "" { // It ends in good order, but without its last frame.
			_, _ = w.Write([]byte("F\x00\x00\x00\x08half.csvD\x00\x00\x00\x041,a\n"))
			return
		}
		_, _ = w.Write([]byte(text))
		panic(http.ErrAbortHandler)
	}))
	defer broken.Close()
	const csv = " FORMAT 'CSV' SEGMENT REJECT LIMIT 100"
	for _, test := range []struct{ clauses, code, name string }{
		{"LOCATION ('$file/cut.gz')" + csv, "58030", "$file/cut.gz"},
		{"LOCATION ('$file/cut.zst')" + csv, "58030", "$file/cut.zst"},
		{"LOCATION ('$gpfdist/*.gz')" + csv, "08006", "cut.gz"},
		{"LOCATION ('$file/*.parquet') FORMAT 'PARQUET'", "22P04", "$file/cut.parquet"},
		{"LOCATION ('" + broken.URL + "/half.csv')" + csv, "58030", "half.csv"},
		{"LOCATION ('gpfdist://" + broken.Listener.Addr().String() + "/*')" + csv, "08006", "half.csv"},
		{"EXECUTE 'echo 1,a; echo no disk >&2; exit 3'" + csv, "38000", "no disk"},
		{"LOCATION ('$file/none*')" + csv, "58P01", "none*"},
		{"LOCATION ('$gpfdist/none*')" + csv, "58P01", "none*"},
		{"LOCATION ('file://elsewhere$dir/cut.gz')" + csv, "55000", "elsewhere"},
	} {
		s.define(test.clauses)
		s.fails("INSERT INTO t SELECT * FROM e", test.code, test.name)
	}
	s.expect("SELECT count(*) FROM t", "0")
}

// One segment lists the folder only after another has added a file to it.
func TestSegmentsThatSeeOtherFilesFail(t *testing.T) {
	s := newSite(t)
	s.write("in/b.csv", numbered(1, 10))
	s.define("LOCATION ('$file/in') FORMAT 'CSV'")
	s.run(`
		CREATE EXTERNAL WEB TABLE late (n int) EXECUTE 'until [ -e $dir/in/a.csv ]; do sleep 0.01; done' ON SEGMENT 1 FORMAT 'CSV';
		CREATE EXTERNAL WEB TABLE adds (n int) EXECUTE 'touch $dir/in/a.csv' ON SEGMENT 0 FORMAT 'CSV'`)
	s.fails("SELECT count(*) FROM (SELECT n FROM late UNION ALL SELECT n FROM e UNION ALL SELECT n FROM adds) u", "55006", "$file/in")
}

func TestAWaitingSourceIsStopped(t *testing.T) {
	s := newSite(t)
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer silent.Close()
	for _, clause := range []string{"EXECUTE 'sleep 1000 | cat'", "LOCATION ('" + silent.URL + "/rows')"} {
		s.define(clause + " FORMAT 'CSV'")
		s.fails("SET LOCAL statement_timeout = 100; SELECT * FROM e", "57014")
	}
	s.define("EXECUTE 'yes 1,a' FORMAT 'CSV'")
	s.expect("SELECT * FROM e LIMIT 1", "1|a")
}

func TestAOneShotSourceIsNotReadAgain(t *testing.T) {
	s := newSite(t)
	s.define("EXECUTE 'echo run >> $dir/runs; echo 1,new' ON SEGMENT 0 FORMAT 'CSV'")
	s.run("CREATE TABLE t (n int, note text); INSERT INTO t VALUES (1, 'old')")
	cluster.Run(t, s.Connect(t), "BEGIN; UPDATE t SET note = 'held'")
	s.fails("UPDATE t SET note = e.note FROM e WHERE e.n = t.n", "40001", "not run again")
	if runs, err := os.ReadFile(s.dir + "/runs"); string(runs) != "run\n" {
		t.Errorf("got %q, %v", runs, err)
	}
}

func TestAFileIsReadByTheSegmentsOfItsHost(t *testing.T) {
	hosts, dir := cluster.StartHosts(t, 2, 4), t.TempDir()
	for i := range 2 {
		if err := os.WriteFile(fmt.Sprint(dir, "/", i), []byte("1\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	conn := hosts.Connect()
	cluster.Expect(t, conn, fmt.Sprintf(`CREATE EXTERNAL TABLE e (n int) LOCATION ('file://%s%s/*') FORMAT 'CSV';
		SELECT address, count(*), count(DISTINCT content) FROM e JOIN gp_segment_configuration ON content = e.gp_segment_id GROUP BY 1`, hosts.Address(1), dir), hosts.Address(1)+"|2|2")
	cluster.ExpectError(t, conn, "CREATE EXTERNAL TABLE anywhere (n int) LOCATION ('file://localhost/a') FORMAT 'CSV'; TABLE anywhere", "55000")
}
