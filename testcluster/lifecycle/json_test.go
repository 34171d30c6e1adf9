package lifecycle

import (
	"bytes"
	"reflect"
	"testing"

	"troupe/testcluster/cluster"
)

func TestJSONTravelsInEveryForm(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Segments: 2})
	ctx, conn := t.Context(), cluster.Connect(t, c.URL())
	run(t, conn, "create table t (b jsonb, j json, p jsonpath)")
	const insert = "insert into t values ($1, $2, $3)"
	written := []string{`{"b": 1e1,"a":"é\n"}`, "[1,\n 2]", "$.a"}
	printed := []string{`{"a": "é\n", "b": 10}`, "[1,\n 2]", `$."a"`}
	// The binary forms of jsonb and jsonpath start with a version.
	inFormat := func(format int16, texts []string) [][]byte {
		version := "\x01"[:format]
		return [][]byte{[]byte(version + texts[0]), []byte(texts[1]), []byte(version + texts[2])}
	}
	for format := range int16(2) {
		formats := []int16{format}
		got := conn.PgConn().ExecParams(ctx, insert+" returning *", inFormat(format, written), nil, formats, formats).Read()
		if want := [][][]byte{inFormat(format, printed)}; got.Err != nil || !reflect.DeepEqual(got.Rows, want) {
			t.Errorf("format %d: got %q, %v", format, got.Rows, got.Err)
		}
	}
	expectCode(t, conn.PgConn().ExecParams(ctx, insert, inFormat(0, written), nil, []int16{1}, nil).Read().Err, "22P03")

	for _, options := range []string{"", " csv"} {
		var file bytes.Buffer
		if _, err := conn.PgConn().CopyTo(ctx, &file, "copy t to stdout"+options); err != nil {
			t.Fatal(err)
		}
		if _, err := conn.PgConn().CopyFrom(ctx, &file, "copy t from stdin"+options); err != nil {
			t.Fatal(err)
		}
	}
	var count int
	var document map[string]any
	err := conn.QueryRow(ctx, "select count(*), b from t where b @> $1 and j::text = $2 and b @? p group by b", map[string]int{"b": 10}, written[1]).Scan(&count, &document)
	if err != nil || count != 8 || !reflect.DeepEqual(document, map[string]any{"a": "é\n", "b": 10.0}) {
		t.Errorf("got %d, %v, %v", count, document, err)
	}
}
