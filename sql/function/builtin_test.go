package function_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"troupe/sql/bind"
	"troupe/sql/eval"
	"troupe/sql/function"
	"troupe/sql/logical"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

var casesPath = flag.String("builtin-cases", "testdata/builtin*.jsonl", "answers recorded by the scripts of the same names")

// bindExpr returns a constant expression, or the call of a set-returning function.
func bindExpr(expr string, env *function.Env) (*logical.Expr, error) {
	statements, err := parse.Parse("SELECT " + expr)
	if err != nil {
		return nil, err
	}
	q, err := bind.Query(&bind.Context{Env: env}, statements[0].Node)
	if err != nil {
		return nil, err
	}
	node := q.Root
	for len(node.Inputs) > 0 && len(node.Inputs[0].Items) > 0 {
		node = node.Inputs[0]
	}
	if node.Op == logical.OpValues {
		return node.Rows[0][0], nil
	}
	return node.Items[0].Expr, nil
}

func describeError(err error) string { return string(sqlerr.From(err).Code) + " " + err.Error() }

// answer gives the type and value of an expression, or its error, as builtin.sql records them.
func answer(expr string, env *function.Env) string {
	e, err := bindExpr(expr, env)
	if err != nil {
		return describeError(err)
	}
	value, err := eval.Value(e, env)
	switch {
	case err != nil:
		return describeError(err)
	case value.Null:
		return e.Type.Base().String() + " NULL"
	}
	return fmt.Sprintf("%s: %s", e.Type.Base(), types.AppendText(nil, e.Type, value, types.Zone{}))
}

// recordedCases returns pairs of an expression and PostgreSQL's answer.
func recordedCases(t *testing.T) (cases [][2]string) {
	t.Helper()
	paths, _ := filepath.Glob(*casesPath)
	var data []byte
	for _, path := range paths {
		more, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		data = append(data, more...)
	}
	if len(data) == 0 {
		t.Fatal("no cases in ", *casesPath)
	}
	for line := range bytes.Lines(data) {
		var recorded [2]string
		if err := json.Unmarshal(line, &recorded); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, recorded)
	}
	return cases
}

func TestBuiltinsAgreeWithPostgreSQL(t *testing.T) {
	for _, recorded := range recordedCases(t) {
		if expr, want, got := recorded[0], recorded[1], answer(recorded[0], &function.Env{}); got != want {
			t.Errorf("%s\n got %.150s\nwant %.150s", expr, got, want)
		}
	}
}

func TestGenerateSeries(t *testing.T) {
	for args, want := range map[string]string{
		"1, 5":                   "1 2|3 4|5|",
		"1, 4":                   "1 2|3 4|",
		"2, 1":                   "",
		"5, 0, -2":               "5 3|1|",
		"1, 2, 0":                "22023 step size cannot equal zero",
		"2147483646, 2147483647": "2147483646 2147483647|",
		"-9223372036854775807, 9223372036854775807, 9223372036854775807": "-9223372036854775807 0|9223372036854775807|",
		"1, 2, 0.5":  "1 1.5|2.0|",
		"1.0, 'NaN'": "22023 stop value cannot be NaN",
		"timestamp '2001-01-31', '2001-03-31', '1 mon'": "2001-01-31 00:00:00 2001-02-28 00:00:00|2001-03-28 00:00:00|",
	} {
		call, err := bindExpr("generate_series("+args+")", nil)
		if err != nil {
			t.Fatal(err)
		}
		var got []byte
		values, _ := constantArgs(call)
		series := function.Series{Args: values, Out: vector.New(call.Type.Class()), BatchRows: 2}
		err = series.Run(call.Function(), func(v *vector.Vector) error {
			for row := range v.Len() {
				got = append(types.AppendText(got, call.Type, v.Value(row), types.Zone{}), ' ')
			}
			got[len(got)-1] = '|'
			return nil
		})
		if err != nil {
			got = []byte(describeError(err))
		}
		if string(got) != want {
			t.Errorf("generate_series(%s) gives %s, want %s", args, got, want)
		}
	}
}

func TestSessionFunctions(t *testing.T) {
	slept := 0.0
	env := &function.Env{Database: "shop", User: "ann", SessionUser: "ann", BackendPID: 7, Segment: 2,
		TransactionStart: 36 * types.MicrosPerHour, StatementStart: 37 * types.MicrosPerHour,
		Setting: func(name string) (string, bool) { return "4MB", name == "work_mem" },
		Sleep:   func(seconds float64) error { slept += seconds; return nil }}
	for expr, want := range map[string]string{
		"current_database()":                "name: shop",
		"session_user":                      "name: ann",
		"current_schema":                    "name NULL",
		"pg_backend_pid()":                  "integer: 7",
		"gp_execution_segment()":            "integer: 2",
		"current_date":                      "date: 2000-01-02",
		"localtimestamp":                    "timestamp without time zone: 2000-01-02 12:00:00",
		"timestamptz 'now' = now()":         "boolean: t",
		"date 'tomorrow'":                   "date: 2000-01-03",
		"timestamp 'yesterday 10:00'":       "timestamp without time zone: 2000-01-01 10:00:00",
		"statement_timestamp() - now()":     "interval: 01:00:00",
		"age(timestamp '1999-01-01')":       "interval: 1 year 1 day",
		"current_setting('work_mem')":       "text: 4MB",
		"current_setting('nonesuch', true)": "text NULL",
		"current_setting('nonesuch')":       `42704 unrecognized configuration parameter "nonesuch"`,
		"version() LIKE 'PostgreSQL 16.%'":  "boolean: t",
		"floor(random())":                   "double precision: 0",
		"pg_sleep_for('1 min')":             "text: ",
		"pg_sleep_until('2001-01-01')":      "text: ",
		"pg_sleep(1.5)":                     "text: ",
	} {
		if got := answer(expr, env); got != want {
			t.Errorf("%s: %s, want %s", expr, got, want)
		}
	}
	if slept != 61.5 {
		t.Errorf("slept for %v s, want 61.5", slept)
	}
}
