package main

import (
	"strings"
	"testing"
)

// rowsOf reads rows separated by semicolons, with cells separated by commas.
func rowsOf(text string) []row {
	var rows []row
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' }) {
		var r row
		for field := range strings.SplitSeq(line, ",") {
			if field == "NULL" {
				r = append(r, cell{null: true})
			} else {
				r = append(r, cell{text: field})
			}
		}
		rows = append(rows, r)
	}
	return rows
}

func TestCheck(t *testing.T) {
	const from = " FROM (VALUES (1, 'a'), (2, 'b'), (2, 'c'), (2, 'd'), (3, 'e')) t(k, v) "
	cases := []struct {
		query string
		right []string
		wrong map[string]string // From a result to the words that its error must have.
	}{
		{
			"SELECT 12, sum(5), 'x', DATE '1996-02-29'",
			[]string{"12,5,x,1996-02-29"},
			map[string]string{
				"12.001,5,x,1996-02-29": "row 1",
				"12,6,x,1996-02-29":     "column sum(5)",
				"12,5,x ,1996-02-29":    `"x "`,
				"12,5,x,1996-03-01":     "1996-03-01",
				"12,5,x":                "3 columns",
				"":                      "got 0 rows, want 1",
			},
		},
		{
			"SELECT 123456789012345678.10",
			[]string{"123456789012345678.10", "123456789012345678.1", "123456789012345678.104"},
			map[string]string{"123456789012345678.11": "row 1", "123456789012345678.095": "row 1", "NaN": "NaN", "NULL": "NULL"},
		},
		{
			"SELECT -1 / 30",
			[]string{"-0.03333333333333333333"},
			map[string]string{"-0.0334": "row 1", "0.03333333333333333333": "row 1"},
		},
		{"SELECT 0.00", []string{"0"}, map[string]string{"NULL": "row 1", "0.001": "row 1"}},
		{"SELECT NULL::varchar, ''", []string{"NULL,"}, map[string]string{",": "row 1", "NULL,NULL": "row 1"}},
		{"SELECT '1.0'", []string{"1.0"}, map[string]string{"1.00": "row 1"}},
		{"SELECT 1 WHERE false", []string{""}, map[string]string{"1": "got 1 rows, want 0"}},
		{
			"SELECT k" + from,
			[]string{"1;2;2;2;3", "3;2;1;2;2"},
			map[string]string{"1;2;2;3;3": "row 5", "1;2;3": "got 3 rows", "1;2;2;2;3;3": "first extra"},
		},
		{
			"SELECT k * 1.5" + from,
			[]string{"4.5;3;3;1.50;3"},
			map[string]string{"4.5;3;3;1.5;1.5": "row 5"},
		},
		{
			"SELECT v, k" + from + "ORDER BY K DESC",
			[]string{"e,3;b,2;c,2;d,2;a,1", "e,3;d,2;b,2;c,2;a,1"},
			map[string]string{"a,1;b,2;c,2;d,2;e,3": "row 1", "e,3;b,2;b,2;d,2;a,1": "row 3", "e,3;b,2;c,2;a,1;d,2": "row 4"},
		},
		{
			"SELECT k, v" + from + "ORDER BY 1, v DESC",
			[]string{"1,a;2,d;2,c;2,b;3,e"},
			map[string]string{"1,a;2,c;2,d;2,b;3,e": "row 2, column v"},
		},
		{
			"SELECT k, v" + from + "ORDER BY 1 LIMIT 2",
			[]string{"1,a;2,b", "1,a;2,c", "1,a;2,d"},
			map[string]string{"1,a;2,z": "row 2", "1,a;3,e": "row 2", "1,a;2,b;2,c": "got 3 rows, want 2", "1,a": "got 1 rows"},
		},
		{"SELECT v" + from + "LIMIT 2", []string{"a;b", "e;c"}, map[string]string{"a;a": "row 2"}},
		{"SELECT v" + from + "ORDER BY v LIMIT 2 OFFSET 1", []string{"b;c"}, map[string]string{"a;b": "row 1"}},
		{
			"SELECT v" + from + "ORDER BY -k, v",
			[]string{"e;b;c;d;a"},
			map[string]string{"a;b;c;d;e": "row 1"},
		},
		{
			"SELECT * FROM (SELECT v" + from + "ORDER BY v LIMIT 2) LIMIT 2",
			[]string{"b;a"},
			map[string]string{"a;c": "row 2"},
		},
	}
	duck, err := openDuck("")
	if err != nil {
		t.Fatal(err)
	}
	defer duck.Close()
	for _, c := range cases {
		want, err := referenceAnswer(t.Context(), duck, c.query, false)
		if err != nil {
			t.Fatalf("%s: %v", c.query, err)
		}
		for _, result := range c.right {
			if err := want.check(rowsOf(result)); err != nil {
				t.Errorf("%s: refused %q: %v", c.query, result, err)
			}
		}
		for result, words := range c.wrong {
			if err := want.check(rowsOf(result)); err == nil || !strings.Contains(err.Error(), words) {
				t.Errorf("%s: %q gave %v, want an error with %q", c.query, result, err, words)
			}
		}
	}
}
