package lifecycle

import (
	"bytes"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/testcluster/cluster"
)

func expectText(t *testing.T, conn *pgx.Conn, want, sql string, args ...any) {
	t.Helper()
	var got string
	if err := conn.QueryRow(t.Context(), sql, args...).Scan(&got); err != nil || got != want {
		t.Errorf("%s: got %q, %v; want %q", sql, got, err, want)
	}
}

func TestBinaryCopy(t *testing.T) {
	ctx, conn := t.Context(), cluster.Connect(t, cluster.Start(t, cluster.Options{Segments: 2}).URL())
	run(t, conn, "create table t (i int, s varchar(2), n numeric(4,1), a int[])")
	rows := [][]any{{1, "é", 1.25, []int{1, 2}}, {nil, "", nil, nil}}
	if n, err := conn.CopyFrom(ctx, pgx.Identifier{"t"}, []string{"i", "s", "n", "a"}, pgx.CopyFromRows(rows)); n != 2 || err != nil {
		t.Fatal(n, err)
	}
	const everything = "select string_agg(t::text, ' ' order by i) from t"
	expectText(t, conn, `(1,é,1.3,"{1,2}") (,"",,)`, everything)

	const header = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	const row = "\x00\x02" + "\x00\x00\x00\x04\x00\x00\x00\x01" + "\x00\x00\x00\x02é"
	var file bytes.Buffer
	if _, err := conn.PgConn().CopyTo(ctx, &file, "copy (select i, s from t where i = 1) to stdout (format binary)"); err != nil || file.String() != header+row+"\xff\xff" {
		t.Errorf("got %q, %v", file.String(), err)
	}
	for data, code := range map[string]string{
		"1\té\n":                               "22P04",
		header + row + row[:9]:                 "22P04",
		header + row + "\xff\xff" + row:        "22P04",
		header + "\x00\x01" + row[2:10]:        "22P04",
		header + row[:10] + "\x7f\xff\xff\xff": "54000",
		header + row[:13] + "\x03abc":          "22001",
		header + row[:13] + "\x01\xe9":         "22021",
	} {
		_, err := conn.PgConn().CopyFrom(ctx, strings.NewReader(data), "copy t (i, s) from stdin binary")
		expectCode(t, err, code)
	}
	expectText(t, conn, `(1,é,1.3,"{1,2}") (,"",,)`, everything)
}

func TestAClientsTextIsConverted(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 2})
	ctx, utf8, latin := t.Context(), cluster.Connect(t, c.URL()), cluster.Connect(t, c.URL())
	run(t, latin, "set client_encoding = 'iso-8859-1'")
	if name := latin.PgConn().ParameterStatus("client_encoding"); name != "LATIN1" {
		t.Error("the encoding is called", name)
	}
	run(t, latin, "create table t (\xe9 text); insert into t values ('a\xe9')")
	for format, letter := range []string{"b", "c"} {
		formats := []int16{int16(format)}
		got := latin.PgConn().ExecParams(ctx, "insert into t values ($1) returning *", [][]byte{[]byte(letter + "\xe9")}, nil, formats, formats).Read()
		if got.Err != nil || string(got.Rows[0][0]) != letter+"\xe9" || got.FieldDescriptions[0].Name != "\xe9" {
			t.Errorf("format %d: got %+v", format, got)
		}
	}
	if _, err := latin.PgConn().CopyFrom(ctx, strings.NewReader("d\xe9\n"), "copy t from stdin"); err != nil {
		t.Error(err)
	}
	expectText(t, utf8, "aébécédé", "select string_agg(é, '' order by é) from t")
	var file bytes.Buffer
	if _, err := latin.PgConn().CopyTo(ctx, &file, "copy (select min(\xe9) from t) to stdout"); err != nil || file.String() != "a\xe9\n" {
		t.Errorf("got %q, %v", file.String(), err)
	}
	if _, err := latin.Exec(ctx, "table \xe8"); err == nil || !strings.Contains(err.Error(), "\"\xe8\"") {
		t.Errorf("got %q", err)
	}
	_, err := latin.Exec(ctx, "select chr(8364)")
	expectCode(t, err, "22P05")
	expectText(t, latin, "\xc9", "select upper('\xe9')")
}

func TestNearestVectorsArePickedOnTheSegments(t *testing.T) {
	ctx, conn := t.Context(), cluster.Connect(t, cluster.Start(t, cluster.Options{Segments: 2}).URL())
	run(t, conn, "create extension vector; create table t as select i, array[i, 0]::vector v from generate_series(1, 1000) i")
	rows, _ := conn.Query(ctx, "explain select i from t order by v <-> '[7,1]' limit 3")
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if _, below, _ := strings.Cut(strings.Join(lines, "\n"), "Gather Motion"); err != nil || !strings.Contains(below, " rows=3 ") {
		t.Error(strings.Join(lines, "\n"), err)
	}
	// Two dimensions, and the reals 7 and -0.5.
	sent := "\x00\x02\x00\x00\x40\xe0\x00\x00\xbf\x00\x00\x00"
	got := conn.PgConn().ExecParams(ctx, "select v + '[0,-0.5]' from t order by v <-> $1 limit 1", [][]byte{[]byte(sent)}, nil, []int16{1}, []int16{1}).Read()
	if got.Err != nil || string(got.Rows[0][0]) != sent {
		t.Errorf("got %q, %v", got.Rows, got.Err)
	}
	// Drivers look the type up by its name.
	expectText(t, conn, "public vector[]", "select typnamespace::regnamespace || ' ' || typarray::regtype from pg_type where oid = to_regtype('vector')")
}
