package loading

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestWhatAnExternalTableRefuses(t *testing.T) {
	s := newSite(t)
	s.write("a.csv", "1,a\n")
	s.define("LOCATION ('$file/a.csv') FORMAT 'CSV'")
	s.run("CREATE WRITABLE EXTERNAL TABLE w (LIKE e) LOCATION ('$gpfdist/out') FORMAT 'CSV'; CREATE VIEW v AS SELECT note FROM e")
	const create = "CREATE EXTERNAL TABLE x (n int) "
	for code, statements := range map[string][]string{
		"0A000": {
			create + "LOCATION ('pxf://a?PROFILE=hdfs:text') FORMAT 'CUSTOM' (FORMATTER='pxfwritable_import')", create + "LOCATION ('hdfs://localhost/a') FORMAT 'CSV'",
			create + "LOCATION ('$file/a') FORMAT 'ICEBERG'", create + "LOCATION ('$gpfdist/a') FORMAT 'PARQUET'",
			"CREATE EXTERNAL TABLE x (n int NOT NULL) LOCATION ('$file/a') FORMAT 'CSV'", "UPDATE w SET n = 1", "DELETE FROM e", "INSERT INTO w VALUES (1) ON CONFLICT DO NOTHING",
			"MERGE INTO w USING e ON true WHEN NOT MATCHED THEN INSERT VALUES (1)", "ALTER TABLE e ADD PRIMARY KEY (n)", "ALTER TABLE w ADD c int DEFAULT 1",
		},
		"42809": {"TABLE w", "INSERT INTO e VALUES (1)", "COPY e FROM '$dir/a.csv'", "COPY e TO '$dir/b.csv'", "TRUNCATE e", "CREATE INDEX ON e (n)", "DROP TABLE e", "CREATE TABLE c (n int REFERENCES e (n))"},
		"42601": {create + "LOCATION ('$file/a')", create + "LOCATION ('$file/a') FORMAT 'CSV' (SEPARATOR ';')", create + "EXECUTE 'true' FORMAT 'CSV'", create + "LOCATION ("},
		"42P16": {create + "LOCATION ('$file/a', '$file/a') FORMAT 'CSV'", create + "LOCATION ('$file/a', '$gpfdist/a') FORMAT 'CSV'", create + "LOCATION () FORMAT 'CSV'"},
		"2BP01": {"DROP EXTERNAL TABLE e", "ALTER TABLE e DROP note"},
		"25006": {"SET TRANSACTION READ ONLY; INSERT INTO w VALUES (1)"},
	} {
		for _, sql := range statements {
			s.fails(sql, code)
		}
	}
	s.run("ANALYZE; ALTER FOREIGN TABLE e RENAME TO renamed; COMMENT ON FOREIGN TABLE renamed IS 'rows'; COPY w FROM '$dir/a.csv' CSV; PREPARE p AS INSERT INTO w VALUES ($1)")
	s.run("EXECUTE p (2); EXECUTE p (3); EXECUTE p (4)")
	s.define("LOCATION ('$file/out') FORMAT 'CSV'")
	s.expect("SELECT (TABLE v), sum(n) FROM e", "a|10")
}

func TestRights(t *testing.T) {
	s := newSite(t)
	s.run("CREATE ROLE loader CREATEEXTTABLE LOGIN CREATEEXTTABLE (type = 'writable', protocol = 's3') CREATEROLE; CREATE ROLE plain; GRANT CREATE ON SCHEMA public TO PUBLIC")
	const table = " EXTERNAL WEB TABLE x (n int) "
	for _, sql := range []string{
		"SET ROLE plain; CREATE" + table + "LOCATION ('$gpfdist/a') FORMAT 'CSV'",
		"SET ROLE plain; CREATE FOREIGN TABLE x (n int) SERVER gp_exttable_server OPTIONS (command 'true', format 'csv')",
		"SET ROLE loader; CREATE" + table + "LOCATION ('$file/a') FORMAT 'CSV'",
		"SET ROLE loader; CREATE" + table + "EXECUTE 'true' FORMAT 'CSV'",
		"SET ROLE loader; CREATE" + table + "LOCATION ('http://localhost/a') FORMAT 'CSV'",
		"SET ROLE loader; CREATE WRITABLE" + table + "LOCATION ('$gpfdist/a') FORMAT 'CSV'",
		"SET ROLE loader; CREATE ROLE more CREATEEXTTABLE",
		"ALTER ROLE loader NOCREATEEXTTABLE; SET ROLE loader; CREATE" + table + "LOCATION ('$gpfdist/a') FORMAT 'CSV'",
	} {
		s.fails(sql, "42501")
	}
	s.write("a", "5\n")
	s.run("SET ROLE loader; CREATE" + table + "LOCATION ('$gpfdist/a') FORMAT 'CSV'")
	s.fails("SET ROLE plain; TABLE x", "42501")
	s.expect("GRANT SELECT ON ALL TABLES IN SCHEMA public TO plain; SET ROLE plain; TABLE x", "5")
}

func TestSecretsAreUsedButNotShown(t *testing.T) {
	s := newSite(t)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password == "sesame" && r.URL.Query().Get("signature") == "sesame" {
			_, _ = w.Write([]byte("1,a\nx,b\n"))
		}
	}))
	address := web.Listener.Addr().String()
	s.define("LOCATION ('http://me:sesame@" + address + "/a?signature=sesame') FORMAT 'CSV' LOG ERRORS SEGMENT REJECT LIMIT 5")
	s.expect("TABLE e", "1|a")
	web.Close()
	s.run("CREATE EXTERNAL TABLE s3 (n int) LOCATION ('s3://" + address + "/bucket/a secret=sesame region=r') FORMAT 'CSV' OPTIONS (accessid 'sesame', token 'sesame')")
	shown := strings.Join([]string{
		s.run("TABLE pg_foreign_table"), s.run("EXPLAIN VERBOSE TABLE e"), s.run("SELECT * FROM gp_read_error_log('e')"), s.fails("TABLE e", "08006", address), s.fails("TABLE s3", "08006", address),
		s.fails("CREATE EXTERNAL TABLE x (n int) LOCATION ('http://me:sesame@local host/a') FORMAT 'CSV'", "22023"),
	}, "\n")
	if strings.Contains(shown, "sesame") {
		t.Error(shown)
	}
}
