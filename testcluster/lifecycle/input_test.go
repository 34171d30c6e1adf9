package lifecycle

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"troupe/testcluster/cluster"
)

func TestRefusedLogins(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 1})
	for _, refused := range []struct {
		code   string
		change func(*pgx.ConnConfig)
	}{
		{"28P01", func(config *pgx.ConnConfig) { config.Password += "x" }},
		{"28P01", func(config *pgx.ConnConfig) { config.User = "nobody" }},
		{"3D000", func(config *pgx.ConnConfig) { config.Database = "nowhere" }},
		{"42704", func(config *pgx.ConnConfig) { config.RuntimeParams["nonsense"] = "1" }},
	} {
		config, err := pgx.ParseConfig(c.URL())
		if err != nil {
			t.Fatal(err)
		}
		refused.change(config)
		_, err = pgx.ConnectConfig(t.Context(), config)
		expectCode(t, err, refused.code)
	}
	expect(t, c.Connect(t), "select 1", "1")
}

// nested returns a query with something wrapped in itself some number of times.
type nested struct{ start, open, core, close, end string }

func (n nested) sql(levels int) string {
	return n.start + strings.Repeat(n.open, levels) + n.core + strings.Repeat(n.close, levels) + n.end
}

func TestDeepStatements(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 2}).Connect(t)
	run(t, conn, "create table t as select 1 as a")
	for name, deep := range map[string]struct {
		nested
		want string
	}{
		"sum":       {nested{"select ", "", "a", " + a", " from t"}, "1001"},
		"right sum": {nested{"select ", "a + (", "a", ")", " from t"}, "1001"},
		"function":  {nested{"select ", "abs(", "a", ")", " from t"}, "1"},
		"not":       {nested{"select a from t where ", "not ", "a = 1", "", ""}, "1"},
		"and, or":   {nested{"select a from t where ", "(a < 0 or a > 0 and ", "a = 1", ")", ""}, "1"},
		"cast":      {nested{"select ", "", "a", "::text::int", " from t"}, "1"},
		"case":      {nested{"select ", "case when a = 1 then ", "a", " end", " from t"}, "1"},
		"coalesce":  {nested{"select ", "coalesce(nullif(a, 1), ", "a", ")", " from t"}, "1"},
		"subquery":  {nested{"select a from ", "(select a + 1 as a from ", "t", ") s", ""}, "1001"},
		"union":     {nested{"select count(*) from (", "", "select a from t", " union all select a from t", ") s"}, "1001"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, conn, deep.sql(1000), deep.want)
			if testing.Short() {
				return
			}
			// PostgreSQL's parser runs out of its own stack on some of these, which is a syntax error.
			if _, err := cluster.Try(conn, deep.sql(100000)); cluster.Code(err) != "54001" && cluster.Code(err) != "42601" {
				t.Errorf("at 100,000 levels: %.200v", err)
			}
		})
	}
	expectError(t, conn, "select 1"+strings.Repeat(" + 1", 100000), "54001")
}

func TestInvalidUTF8(t *testing.T) {
	conn := cluster.Start(t, cluster.Options{Segments: 1}).Connect(t)
	for _, sql := range []string{"select '\xff'", "select 1 as \"\xc3\"", "select E'\\xc3\\x28'", "select 1 -- \xed\xa0\x80"} {
		expectError(t, conn, sql, "22021")
	}
	for _, value := range []string{"\xff", "a\x00b"} {
		for format := range int16(2) {
			result := conn.PgConn().ExecParams(t.Context(), "select $1::text", [][]byte{[]byte(value)}, nil, []int16{format}, nil).Read()
			expectCode(t, result.Err, "22021")
		}
	}
	expect(t, conn, "select length('é😀')", "2")
}

func TestABadCopyLineIsNamedAndNothingIsLoaded(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 2})
	conn := c.Connect(t)
	run(t, conn, "create table t (id int not null, day date, word varchar(3))")
	const goodLines = 20000
	good := strings.Repeat("1,2024-02-29,abc\n", goodLines)
	for _, bad := range []struct{ line, code, column string }{
		{"x,2024-02-29,abc", "22P02", ", column id"},
		{"1,2023-02-29,abc", "22008", ", column day"},
		{"1,2024-02-29,abcd", "22001", ", column word"},
		{"1,2024-02-29,\xff", "22021", ""},
		{",2024-02-29,abc", "23502", ""},
		{"1,2024-02-29", "22P04", ""},
		{"1,2024-02-29,abc,more", "22P04", ""},
	} {
		_, err := conn.PgConn().CopyFrom(t.Context(), strings.NewReader(good+bad.line+"\n"+good), "copy t from stdin (format csv)")
		where := fmt.Sprintf("COPY t, line %d%s", goodLines+1, bad.column)
		if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || failure.Code != bad.code || !strings.HasPrefix(failure.Where, where) {
			t.Errorf("%q: got %#v, want %s at %s", bad.line, err, bad.code, where)
		}
		expect(t, conn, "select count(*) from t", "0")
	}
	awaitNothingLeft(t, c, 0)
}
