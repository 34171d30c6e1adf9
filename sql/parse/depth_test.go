package parse

import (
	"sort"
	"strings"
	"testing"

	"troupe/sql/sqlerr"
)

// shape builds a statement by repeating open before its core and closing after it.
type shape struct{ head, open, core, closing string }

func (s shape) times(n int) string {
	return s.head + strings.Repeat(s.open, n) + s.core + strings.Repeat(s.closing, n)
}

var deepShapes = []shape{
	{"SELECT ", "", "1", "+1"},
	{"SELECT ", "", "1", "+t.and"},
	{"SELECT ", "", "1", "+t./**/or"},
	{"SELECT ", "", "a", "||'b'"},
	{"SELECT ", "", "1", "::double precision"},
	{"SELECT ", "", "a", " IS NOT NULL"},
	{"SELECT ", "", "a", " ISNULL"},
	{"SELECT ", "", "a", " IN (1,2)"},
	{"SELECT ", "", "a", ` COLLATE "C"`},
	{"SELECT ", "", "a", " AT TIME ZONE 'UTC'"},
	{"SELECT ", "", "a", " OPERATOR(pg_catalog.+) 1"},
	{"SELECT ", "", "a", " BETWEEN 1 AND 2 ISNULL"},
	{"SELECT ", "(", "a", " IS DISTINCT FROM b IN (1))"},
	{"SELECT ", "", "1", "+CASE WHEN a AND b THEN 1 END"},
	{"SELECT ", "NOT ", "a", ""},
	{"SELECT ", "- ", "a", ""},
	{"SELECT ", "(", "1", ")"},
	{"SELECT ", "(", "1", "+1)"},
	{"SELECT ", "f(", "1", " AND b OR c)"},
	{"SELECT ", "ARRAY[", "1", "]"},
	{"SELECT ", "CASE WHEN a THEN 1 ELSE ", "1", " END"},
	{"SELECT ", "(SELECT ", "1", " AND b OR c)"},
	{"SELECT ", "f() OVER (ORDER BY ", "1", " AND b OR c)"},
	{"", "SELECT * FROM (", "SELECT 1", ") t WHERE a = 1"},
	{"", "SELECT a NOT IN (", "SELECT 1", ")"},
	{"", "WITH w AS (", "SELECT 1", ") TABLE w"},
	{"", "", "SELECT 1", " UNION ALL SELECT a, b FROM t JOIN u ON a = b AND c"},
	{"", "", "SELECT 1", " UNION SELECT 1 case UNION SELECT 1 end"},
	{"SELECT 1 FROM ", "", "t", " JOIN u ON a = b AND c OR d"},
	{"SELECT 1 FROM ", "", "t", " CROSS JOIN u"},
}

func TestDeepestStatementsSurvive(t *testing.T) {
	for _, s := range deepShapes {
		if _, err := Parse(s.times(1000)); err != nil {
			t.Errorf("1,000 levels of %v: %v", s, err)
		}
		tooDeep := sort.Search(MaxDepth+2, func(n int) bool {
			tokens, err := scan(s.times(n))
			return err != nil || checkDepth(tokens) != nil
		})
		if _, err := Parse(s.times(tooDeep)); !sqlerr.Is(err, sqlerr.StatementTooComplex) {
			t.Errorf("%d levels of %v: got %v, want 54001", tooDeep, s, err)
		}
		if _, err := Parse(s.times(tooDeep - 1)); err != nil && !sqlerr.Is(err, sqlerr.StatementTooComplex) {
			t.Errorf("%d levels of %v: %v", tooDeep-1, s, err)
		}
	}
}

func TestFlatListsHaveNoDepth(t *testing.T) {
	for _, s := range []shape{
		{"SELECT ", "", "a = 0", " OR a = -1"},
		{"SELECT ", "", "a", " AND (a BETWEEN 1 AND 2) AND b NOT BETWEEN 1 AND 2"},
		{"SELECT a IN (", "-1,", "1)", ""},
		{"VALUES ", "", "(1)", ",(-1,'a'::text)"},
		{"SELECT CASE ", "WHEN a = 1 THEN -1 ", "END", ""},
		{"", "", "", "SELECT 1+1 UNION SELECT 2;"},
	} {
		if _, err := Parse(s.times(2 * MaxDepth)); err != nil {
			t.Errorf("%v: %v", s, err)
		}
	}
}
