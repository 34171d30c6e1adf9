package loading

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const everyType = `CREATE TABLE t AS SELECT n::int2 AS small, n AS n, n * 3000000000 AS big, n % 2 = 0 AS even, (n / 7.0)::real AS single, n / 7.0::float8 AS f,
	(n / -7.0)::numeric(12, 3) AS price, (n * -1e25 / 7)::numeric(38, 5) AS huge, n / 8.0 AS free, nullif(repeat(E'é,"\n\\', n % 4), E'é,"\n\\') AS note,
	'x'::char(3) AS padded, date '1969-12-25' + n AS day, time '01:02:03.456789' AS at, timestamp '1960-01-01' + n * interval '1.000001 hour' AS moment,
	CASE WHEN n > 1 THEN timestamptz '2024-03-01 00:00+00' + n * interval '1 hour' ELSE 'infinity' END AS instant, n * interval '1 day' AS span,
	md5(n::text)::uuid AS id, decode(md5(n::text), 'hex') AS bytes, jsonb_build_object('n', n) AS doc, ARRAY[n, NULL] AS list
	FROM generate_series(1, 3000) n DISTRIBUTED BY (n)`

// readsBack writes t through one location, and reads it through another.
func (s *site) readsBack(to, from string) {
	s.t.Helper()
	s.run("DROP EXTERNAL TABLE IF EXISTS w, r; CREATE WRITABLE EXTERNAL WEB TABLE w (LIKE t) " + to + "; CREATE EXTERNAL TABLE r (LIKE t) " + from)
	if tag, err := s.conn.Exec(s.t.Context(), "INSERT INTO w SELECT * FROM t"); err != nil || tag.String() != "INSERT 0 3000" {
		s.t.Fatalf("%s: got %s, %v", to, tag, err)
	}
	s.expect("SELECT (SELECT count(*) FROM r), count(*) FROM (SELECT r::text FROM r INTERSECT SELECT t::text FROM t) both_have", "3000|3000")
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	s := newSite(t)
	s.run("SET TIME ZONE 'Asia/Kolkata'; " + everyType)
	web := httptest.NewServer(http.FileServer(http.Dir(s.dir)))
	defer web.Close()
	for i, pair := range [][2]string{
		{"LOCATION ('$gpfdist/#/a', '$gpfdist/#/b.gz') FORMAT 'TEXT'", "LOCATION ('$file/#') FORMAT 'TEXT'"},
		{"LOCATION ('$file/#') FORMAT 'CSV' (HEADER FORCE QUOTE *) OPTIONS (compression 'zstd')", "LOCATION ('$gpfdist/#/*.csv.zst') FORMAT 'CSV' (HEADER)"},
		{"EXECUTE 'cat > $dir/#/$GP_SEGMENT_ID' FORMAT 'CSV' DISTRIBUTED BY (even)", "LOCATION ('$file/#/*') FORMAT 'CSV'"},
		{"LOCATION ('$file/#') FORMAT 'PARQUET'", "LOCATION ('$file/#') FORMAT 'PARQUET'"},
	} {
		s.must(os.Mkdir(fmt.Sprint(s.dir, "/", i), 0o700))
		s.readsBack(strings.ReplaceAll(pair[0], "#", fmt.Sprint(i)), strings.ReplaceAll(pair[1], "#", fmt.Sprint(i)))
	}
	for _, cond := range []string{"n = 3000", "n < 2", "n IN (1, 2999) OR n > 5000", "n <> 1", "price <= -428.571", "day > '1978-03-10'", "note = ''", "huge < -4e27", "instant = 'infinity'", "note IS NULL"} {
		s.expect("SELECT count(*) FROM r WHERE "+cond, s.run("SELECT count(*) FROM t WHERE "+cond))
	}
	files, err := filepath.Glob(s.dir + "/3/*")
	s.must(err)
	s.define(fmt.Sprintf("LOCATION ('%s/3/%s', '%[1]s/3/%[3]s', '%[1]s/3/%[4]s') FORMAT 'PARQUET'", web.URL, filepath.Base(files[0]), filepath.Base(files[1]), filepath.Base(files[2])))
	s.expect("SELECT count(*), sum(n) FROM e", "3000|4501500")

	// A statement that fails leaves no file that is half written.
	s.fails("INSERT INTO w (n) SELECT 1 / (n % 20000) FROM generate_series(1, 20000) n", "22012")
	if left, err := os.ReadDir(s.dir + "/3"); len(left) != len(files) {
		t.Errorf("got %v, %v", left, err)
	}
	s.run("CREATE WRITABLE EXTERNAL WEB TABLE failing (n int) EXECUTE 'cat > /dev/null; exit 1' FORMAT 'CSV'")
	s.fails("INSERT INTO failing VALUES (1)", "38000")
}

// testdata/README.md says how the file was made.
func TestParquetOfAnotherWriter(t *testing.T) {
	s := newSite(t)
	dir, err := filepath.Abs("testdata")
	s.must(err)
	define := func(columns string) {
		s.run(fmt.Sprintf("DROP EXTERNAL TABLE IF EXISTS p; CREATE EXTERNAL TABLE p (%s) LOCATION ('file://%s/duckdb.parquet') FORMAT 'PARQUET'", columns, dir))
	}
	define("note text, id bigint, unsigned numeric, small numeric(5, 1), wide numeric, day date, at time, moment timestamp, instant timestamptz, f float8")
	s.expect("SELECT * FROM p ORDER BY id", `é|-1|18446744073709551615|-12.4|-12345678901234567890.12345|1969-12-31|23:59:59.999999|1969-12-31 23:59:59.5|2024-02-29 12:00:00+00|NaN
|2|0|0.1|0.00001|2024-02-29|00:00:00|2024-02-29 01:02:03.000004|1999-12-31 23:00:00+00|0.5
|3||||||||`)
	s.expect("SELECT id FROM p WHERE f > 1 AND unsigned > 1e19 AND small <= -12.4 AND wide < 0 AND note > 'z'", "-1")
	define("id int, list int[], missing int, unsigned int")
	s.expect("SELECT sum(id) FROM p", "4")
	s.fails("SELECT list FROM p", "0A000", "list")
	s.fails("SELECT missing FROM p", "42703", "duckdb.parquet")
	s.fails("SELECT unsigned FROM p", "22003", "duckdb.parquet, column unsigned")
}
