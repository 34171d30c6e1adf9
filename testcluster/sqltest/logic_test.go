package sqltest

import (
	"crypto/md5"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"troupe/testcluster/cluster"
	"troupe/testcluster/oracle"
)

const logicVariable = "TROUPE_TEST_SQLLOGICTEST"

// TestSQLLogic runs sqllogictest files as the engine postgresql. They hold SQLite's answers,
// so a record that Troupe fails is excused if PostgreSQL is at hand and gives what Troupe gives.
func TestSQLLogic(t *testing.T) {
	if os.Getenv(logicVariable) == "" {
		t.Skipf("%s is not set", logicVariable)
	}
	paths, err := filepath.Glob(filepath.Join(os.Getenv(logicVariable), "*.test"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("%s names no folder of .test files: %v", logicVariable, err)
	}
	c := cluster.Start(t, cluster.Options{})
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var postgres *pgx.Conn
			if os.Getenv(oracle.Variable) != "" {
				postgres = oracle.Connect(t)
			}
			runRecords(t, newDatabase(t, c, filepath.Base(path)), postgres, parseRecords(readFile(t, path)))
		})
	}
}

func runRecords(t *testing.T, troupe, postgres *pgx.Conn, records []logicRecord) {
	passed, excused := 0, 0
	for _, r := range records {
		if r.command[0] == "statement" {
			if postgres != nil {
				_, _ = cluster.Try(postgres, r.sql) // It only has to end up with the same tables.
			}
			if _, err := cluster.Try(troupe, r.sql); (err == nil) != (r.command[1] == "ok") {
				t.Fatalf("%s: got %v, want %s", r.sql, err, r.command[1])
			}
			continue
		}
		switch got := r.run(t, troupe); {
		case r.accepts(got):
			passed++
		case postgres != nil && slices.Equal(got, r.run(t, postgres)):
			excused++
		default:
			t.Errorf("%s\n got %.200q\nwant %.200q", r.sql, strings.Join(got, " "), strings.Join(r.want, " "))
		}
	}
	if passed == 0 {
		t.Error("no query passed")
	}
	t.Logf("%d queries passed, and PostgreSQL fails %d in the same way", passed, excused)
}

// logicRecord is a statement or a query. Its command is "statement ok|error" or "query TYPES SORT".
type logicRecord struct {
	command []string
	sql     string
	want    []string
}

func parseRecords(text string) (records []logicRecord) {
	for block := range strings.SplitSeq(strings.ReplaceAll(text, "\r", ""), "\n\n") {
		lines := slices.DeleteFunc(strings.Split(block, "\n"), func(line string) bool { return line == "" || line[0] == '#' })
		applies := true
		for ; len(lines) > 0 && (strings.HasPrefix(lines[0], "skipif ") || strings.HasPrefix(lines[0], "onlyif ")); lines = lines[1:] {
			words := strings.Fields(lines[0])
			applies = applies && (words[0] == "onlyif") == (words[1] == "postgresql")
		}
		switch {
		case !applies || len(lines) == 0 || strings.HasPrefix(lines[0], "hash-threshold"):
			continue
		case lines[0] == "halt":
			return records
		}
		r, sql := logicRecord{command: strings.Fields(lines[0])}, lines[1:]
		if at := slices.Index(sql, "----"); at >= 0 {
			sql, r.want = sql[:at], sql[at+1:]
		}
		r.sql = strings.Join(sql, "\n")
		records = append(records, r)
	}
	return records
}

// run returns the values of a query's result in the order that the record asks for, or its SQLSTATE.
func (r logicRecord) run(t *testing.T, conn *pgx.Conn) []string {
	results, err := conn.PgConn().Exec(t.Context(), r.sql).ReadAll()
	if err != nil {
		return []string{"ERROR", cluster.Code(err)}
	}
	var rows [][]string
	for _, values := range results[0].Rows {
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = logicValue(value, r.command[1][min(i, len(r.command[1])-1)])
		}
		rows = append(rows, row)
	}
	if slices.Contains(r.command, "rowsort") {
		slices.SortFunc(rows, slices.Compare)
	}
	values := slices.Concat(rows...)
	if slices.Contains(r.command, "valuesort") {
		slices.Sort(values)
	}
	return values
}

func logicValue(value []byte, typeLetter byte) string {
	number, err := strconv.ParseFloat(string(value), 64)
	switch {
	case value == nil:
		return "NULL"
	case len(value) == 0:
		return "(empty)"
	case err == nil && typeLetter == 'I':
		return fmt.Sprint(int64(number))
	case err == nil && typeLetter == 'R':
		return fmt.Sprintf("%.3f", number)
	}
	return string(value)
}

func (r logicRecord) accepts(values []string) bool {
	hashed := fmt.Sprintf("%d values hashing to %x", len(values), md5.Sum([]byte(strings.Join(values, "\n")+"\n")))
	return slices.Equal(values, r.want) || slices.Equal([]string{hashed}, r.want)
}
