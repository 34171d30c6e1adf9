package loading

import (
	"slices"
	"strings"
	"testing"

	"troupe/testcluster/cluster"
)

func (s *site) copyIn(clauses, data string) error {
	_, err := s.conn.PgConn().CopyFrom(s.t.Context(), strings.NewReader(data), "COPY t FROM STDIN "+clauses)
	return err
}

func TestCopyRejectsBadRows(t *testing.T) {
	s := newSite(t)
	s.run("CREATE TABLE t (n int NOT NULL, price numeric, note text) DISTRIBUTED BY (n)")
	const data = "1,1.5,a\n2,x,b\n3,2.25\n4,,\xff\n5,1,a\rb\n6,3,\n"
	s.must(s.copyIn("CSV LOG ERRORS SEGMENT REJECT LIMIT 5 ROWS", data))
	s.expect("SELECT * FROM t ORDER BY n", "1|1.5|a\n6|3|")
	if want := "found 4 data formatting errors (4 or more input rows), rejected related input data"; !slices.Equal(s.notices, []string{want}) {
		t.Errorf("got the notices %q", s.notices)
	}
	s.expect("SELECT relname, linenum, errmsg, rawdata, rawbytes FROM gp_read_error_log('t')", `t|2|invalid input syntax for type numeric: "x", column price|2,x,b|
t|3|missing data for column "note"|3,2.25|
t|4|invalid byte sequence for encoding "UTF8": 0xff||\x342c2cff
t|5|unquoted carriage return found in data|5,1,a`+"\rb|")
	for _, test := range []struct{ clauses, data, code string }{
		{"(FORMAT csv) LOG ERRORS SEGMENT REJECT LIMIT 4", data, "40M00"},
		{"CSV SEGMENT REJECT LIMIT 10 PERCENT", strings.Repeat("1,,\nx,,\n", 200), "40M00"},
		{"CSV SEGMENT REJECT LIMIT 5000", strings.Repeat("x,,\n", 1000), "40M00"},
		{"CSV SEGMENT REJECT LIMIT 10", ",1,a\n", "23502"},
		{"CSV SEGMENT REJECT LIMIT 1", "", "22023"},
		{"CSV LOG ERRORS", "", "42601"},
		{"BINARY SEGMENT REJECT LIMIT 2", "", "0A000"},
	} {
		if err := s.copyIn(test.clauses, test.data); cluster.Code(err) != test.code {
			t.Errorf("%s: got %v", test.clauses, err)
		}
	}
	s.must(s.copyIn("CSV FILL MISSING FIELDS SEGMENT REJECT LIMIT 60 PERCENT", strings.Repeat("7\nx\n", 200)))

	s.Restart(t)
	s.connect()
	s.expect("SELECT (SELECT count(*) FROM t), count(*), count(DISTINCT cmdtime) FROM gp_read_error_log('public.t')", "202|8|2")
	s.run("CREATE ROLE other; GRANT ALL ON t TO other")
	for _, call := range []string{"gp_read_error_log('t')", "gp_truncate_error_log('t')", "gp_truncate_error_log('*')", "gp_truncate_error_log('*.*')"} {
		s.fails("SET ROLE other; SELECT "+call, "42501")
	}
	s.expect("SELECT gp_truncate_error_log('t'); SELECT count(*) FROM gp_read_error_log('t')", "0")
}

func TestAnExternalTableRejectsBadRows(t *testing.T) {
	s := newSite(t)
	s.write("a.csv", "1,a\nx,b\n")
	s.write("b.csv", "2,a\n\n3\n")
	s.define("LOCATION ('$file/*') FORMAT 'CSV' LOG ERRORS SEGMENT REJECT LIMIT 2")
	s.notices = nil
	s.expect("SELECT count(*) FROM e", "2")
	if len(s.notices) != 1 || !strings.HasPrefix(s.notices[0], "found 2 data") {
		t.Errorf("got the notices %q", s.notices)
	}
	s.expect("SELECT filename, linenum, rawdata FROM gp_read_error_log('e') ORDER BY 1", "$file/a.csv|2|x,b\n$file/b.csv|3|3")

	s.write("a.csv", "1,a\nx,b\ny,c\n")
	s.define("LOCATION ('$gpfdist/a.csv') FORMAT 'CSV' LOG ERRORS PERSISTENTLY SEGMENT REJECT LIMIT 2")
	s.run("CREATE TABLE t (LIKE e); CREATE ROLE other; GRANT CREATE ON SCHEMA public TO other")
	s.fails("INSERT INTO t SELECT * FROM e", "40M00", "line 3 of $gpfdist/a.csv")
	s.run("DROP EXTERNAL TABLE e")
	s.expect("SELECT (SELECT count(*) FROM t), count(*) FROM gp_read_persistent_error_log('e')", "0|2")
	// A table of the same name gives no right to the log of the old one.
	s.expect("SET ROLE other; CREATE TABLE e (n int); SELECT count(*) FROM gp_read_persistent_error_log('e')", "0")
	s.expect("RESET ROLE; SELECT gp_truncate_persistent_error_log('e'); SELECT count(*) FROM gp_read_persistent_error_log('e')", "0")
}

func TestTheLogIsBounded(t *testing.T) {
	s := newSite(t)
	s.write("wide.csv", strings.Repeat("x,"+strings.Repeat("y", 30_000)+"\n", 600))
	s.define("LOCATION ('$file/wide.csv') FORMAT 'CSV' LOG ERRORS SEGMENT REJECT LIMIT 1000")
	s.run(strings.Repeat("SELECT * FROM e;", 4))
	s.expect("SELECT sum(length(rawdata)) >> 20 BETWEEN 30 AND 32 FROM gp_read_error_log('e')", "t")
}
