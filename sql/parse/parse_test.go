package parse

import (
	"reflect"
	"strings"
	"testing"

	"troupe/sql/sqlerr"
)

func TestDistribution(t *testing.T) {
	for text, want := range map[string]*Distribution{
		`CREATE TABLE t (a int) DISTRIBUTED BY (A, "B c")`:               {Kind: ByColumns, Columns: []string{"a", "B c"}, Locations: []int32{39, 42}, Location: 23},
		`create temp table é () /* x */ distributed/**/randomly;`:        {Kind: Randomly, Location: 32},
		`CREATE TABLE t AS SELECT * FROM u DISTRIBUTED REPLICATED`:       {Kind: Replicated, Location: 34},
		`CREATE TABLE t AS SELECT 1 a DISTRIBUTED BY (a) -- why`:         {Kind: ByColumns, Columns: []string{"a"}, Locations: []int32{45}, Location: 29},
		`CREATE TABLE t AS SELECT * FROM distributed replicated`:         nil,
		`CREATE TABLE t (distributed text DEFAULT 'distributed by (a)')`: nil,
	} {
		statements, err := Parse(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := statements[0].Distribution; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}

func TestClausesStayWithTheirStatements(t *testing.T) {
	texts := []string{"SELECT ';'", "CREATE TABLE a (x int) DISTRIBUTED RANDOMLY", "CREATE TABLE b (x int)", "CREATE TABLE c (x int) DISTRIBUTED BY (x)"}
	statements, err := Parse(strings.Join(texts, " ;;\n"))
	if err != nil || len(statements) != len(texts) {
		t.Fatalf("got %d statements, %v", len(statements), err)
	}
	for i, s := range statements {
		if s.Text != texts[i] || (s.Distribution != nil) != strings.Contains(texts[i], "DISTRIBUTED") {
			t.Errorf("%s: got %q with %+v", texts[i], s.Text, s.Distribution)
		}
	}
}

func TestErrorPositions(t *testing.T) {
	// A caret marks the position, if there is one.
	for marked, code := range map[string]sqlerr.Code{
		"SELECT 'é日本' FROM ^WHERE":                          sqlerr.SyntaxError,
		"CREATE TABLE t (a int) DISTRIBUTED BY (^SELECT 1)": sqlerr.SyntaxError,
		"SELECT 1 +^":        sqlerr.SyntaxError,
		"SELECT 'é', ^'open": sqlerr.SyntaxError,
		"SELECT 1\x00; DROP": sqlerr.CharacterNotInRepertoire,
		"SELECT '\xff'":      sqlerr.CharacterNotInRepertoire,
		`CREATE TABLE t (a int) DISTRIBUTED BY ("é"); SELECT FROM ^1`: sqlerr.SyntaxError,
		"CREATE TABLE t (a int,^) DISTRIBUTED RANDOMLY":               sqlerr.SyntaxError,
		"CREATE TABLE t (a int) DISTRIBUTED BY (^)":                   sqlerr.SyntaxError,
		"CREATE TABLE t (a int) DISTRIBUTED BY (a, ^1)":               sqlerr.SyntaxError,
		"CREATE TABLE t (a int) DISTRIBUTED BY (^a.b)":                sqlerr.SyntaxError,
		"CREATE TABLE t (a int) DISTRIBUTED BY (a, ^A)":               sqlerr.DuplicateColumn,
		"CREATE TABLE t (a int) DISTRIBUTED BY (a ^int4_ops)":         sqlerr.FeatureNotSupported,
		"SELECT 1; CREATE ^PROTOCOL p (readfunc = 'read_from_p')":     sqlerr.FeatureNotSupported,
		"CREATE TABLE t (a int CHECK (a > 0) ^NOT ENFORCED)":          sqlerr.FeatureNotSupported,
	} {
		_, err := Parse(strings.Replace(marked, "^", "", 1))
		if e := sqlerr.From(err); e == nil || e.Code != code || e.Offset != strings.Index(marked, "^")+1 {
			t.Errorf("%s: got %#v, want %s", marked, e, code)
		}
	}
}

func TestDefinitionsKeepTheirText(t *testing.T) {
	statements, err := Parse(`CREATE VIEW s.as (a) AS select (x or y) is null AS a -- why
		; CREATE TABLE t (a int CONSTRAINT c DEFAULT f(1, ')') NOT NULL, b int DEFAULT (1 + 2) * 3) DISTRIBUTED RANDOMLY`)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := statements[0].ViewQuery(); got != "select (x or y) is null AS a" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for i, want := range []string{"SELECT f(1, ')')", "SELECT (1 + 2) * 3"} {
		column := statements[1].Node.GetCreateStmt().TableElts[i].GetColumnDef()
		if got, err := statements[1].ExpressionQuery(column.Constraints[0].GetConstraint().RawExpr); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestQuoteIdentifier(t *testing.T) {
	// The answers are those of PostgreSQL's quote_ident.
	for name, want := range map[string]string{
		"a_1": "a_1", "name": "name", "A": `"A"`, "1a": `"1a"`, "": `""`, `a"b`: `"a""b"`, "é": `"é"`, "a$": `"a$"`,
		"select": `"select"`, "int": `"int"`, "left": `"left"`,
	} {
		if got := QuoteIdentifier(name); got != want {
			t.Errorf("%q: got %s, want %s", name, got, want)
		}
	}
}
