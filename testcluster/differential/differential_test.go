package differential

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"troupe/slices/rewrite"
	"troupe/testcluster/cluster"
	"troupe/testcluster/oracle"
)

var (
	firstSeed  = flag.Uint64("seed", 1, "the seed of the first schema")
	seeds      = flag.Uint64("seeds", 2, "how many schemas to make, with one seed after another")
	trialsPer  = flag.Int("trials", 300, "how many trials to run on each schema")
	onlyWrites = flag.Bool("writes", false, "run just the trials that change rows")
	onlyTrial  = flag.Int("trial", -1, "run just the trial with this number")
)

// maxRows is the size of the largest result that is worth the time to compare.
const maxRows = 40_000

func TestAnswersArePostgreSQLs(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { compareSchema(t, seed) })
	}
}

func compareSchema(t *testing.T, seed uint64) {
	g := New(seed)
	postgres, schema := oracle.Connect(t), g.Schema()
	for _, sql := range schema {
		cluster.Run(t, postgres, oracle.Translate(sql))
	}
	cluster.Run(t, postgres, "ANALYZE; SET statement_timeout = '300ms'")
	segmentCounts := []int{1, 3, 4}
	troupes := make([]*pgx.Conn, len(segmentCounts))
	for i, segments := range segmentCounts {
		troupes[i] = cluster.Start(t, cluster.Options{Segments: segments, MemoryBytes: 4 << 30}).Connect(t)
		for at, sql := range schema {
			// On 3 segments some tables have fewer, as in the middle of an expansion.
			if segments == 3 {
				cluster.Run(t, troupes[i], fmt.Sprint("SET troupe.create_segments = ", (uint64(at)+seed)%4))
			}
			cluster.Run(t, troupes[i], sql)
		}
		cluster.Run(t, troupes[i], "SET statement_timeout = '20s'")
	}
	if *onlyTrial >= 0 {
		t.Log("\n" + strings.Join(schema, ";\n") + ";")
	}
	compared, statements, withRows := 0, 0, 0
	for number := range max(*trialsPer, *onlyTrial+1) {
		trial := g.Trial()
		if *onlyTrial >= 0 && number != *onlyTrial || *onlyWrites && !trial.Commits {
			continue
		}
		want := runTrial(t, postgres, trial, oracle.Translate)
		if last := len(want) - 1; want[last].accidental() {
			want = want[:last]
		}
		if len(want) == 0 {
			continue
		} else if len(want) < len(trial.Statements) {
			trial.Statements, trial.Invariant = trial.Statements[:len(want)], ""
		}
		if trial.Invariant != "" {
			trial.add(trial.Invariant)
			want = append(want, answer{tag: "SELECT 0"})
		}
		if compared, statements = compared+1, statements+len(want); slices.ContainsFunc(want, func(a answer) bool { return len(a.rows) > 0 }) {
			withRows++
		}
		for i, troupe := range troupes {
			settings := settingsFor(seed, number, i)
			cluster.Run(t, troupe, settings)
			if fault := firstDifference(trial, runTrial(t, troupe, trial, func(sql string) string { return sql }), want); fault != "" {
				t.Errorf("trial %d on %d segments, after %s: %s", number, segmentCounts[i], settings, fault)
				break
			}
		}
	}
	t.Logf("compared %d statements in %d trials, of which %d gave rows", statements, compared, withRows)
	if *onlyTrial < 0 && !*onlyWrites && withRows < *trialsPer/4 {
		t.Errorf("too few trials gave rows to show anything")
	}
}

// settingsFor chooses the memory, the batch size, the workers and the optional rules of one trial on one cluster.
func settingsFor(seed uint64, trial, cluster int) string {
	random := rand.New(rand.NewPCG(seed, uint64(trial)<<8|uint64(cluster)))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	off := slices.DeleteFunc(slices.Clone(rewrite.RuleNames), func(string) bool { return random.IntN(6) > 0 })
	return fmt.Sprintf("SET statement_mem = '%s'; SET troupe.batch_rows = %s; SET troupe.rules_off = '%s'; SET troupe.create_segments = %s; SET troupe.workers = %s",
		pick("0", "0", "8kB", "128kB"), pick("0", "0", "7", "100"), strings.Join(off, ","), pick("0", "0", "2"), pick("0", "2", "3"))
}

// answer is a statement's rows or its error.
type answer struct {
	rows               []string
	tag, code, message string
}

// violates reports whether the error is that of a bad row. Of several such rows, any may be met first.
func (a answer) violates() bool {
	return strings.HasPrefix(a.code, "23") || a.code == "21000" && (strings.Contains(a.message, "a second time") || strings.Contains(a.message, "the same row"))
}

// accidental reports whether the statement ran out of time, or met an error that another plan need not meet.
func (a answer) accidental() bool {
	return a.code != "" && !a.violates() && !slices.Contains([]string{"42", "25", "26"}, a.code[:2])
}

// runTrial returns the answer of each statement, up to the first that fails by accident.
func runTrial(t *testing.T, conn *pgx.Conn, trial Trial, translate func(string) string) (answers []answer) {
	if trial.Commits {
		defer cluster.Run(t, conn, "DROP TABLE IF EXISTS target, placed")
	} else {
		cluster.Run(t, conn, "BEGIN")
	}
	defer cluster.Run(t, conn, "ROLLBACK; DEALLOCATE ALL")
	for _, statement := range trial.Statements {
		a := run(t, conn.PgConn(), translate(statement.SQL))
		if !statement.Ordered {
			slices.Sort(a.rows)
		}
		if answers = append(answers, a); a.accidental() {
			break
		}
	}
	return answers
}

func run(t *testing.T, conn *pgconn.PgConn, sql string) (a answer) {
	ctx, cancel := context.WithTimeout(t.Context(), cluster.Patience)
	defer cancel()
	results := conn.Exec(ctx, sql)
	for results.NextResult() {
		result := results.ResultReader()
		fields := result.FieldDescriptions()
		for len(a.rows) <= maxRows && result.NextRow() {
			a.rows = append(a.rows, list(len(fields), func(i int) string { return normalized(fields[i].DataTypeOID, result.Values()[i]) }))
		}
		tag, _ := result.Close() // Closing the results gives the same error.
		a.tag = tag.String()
	}
	switch err := results.Close(); {
	case err != nil && cluster.Code(err) == "":
		t.Fatalf("%s: %v", sql, err)
	case err != nil:
		return answer{code: cluster.Code(err), message: err.Error()}
	case len(a.rows) > maxRows:
		return answer{code: "54000", message: "too many rows to compare"}
	}
	return a
}

// normalized gives equal values of a type one spelling, since either may stand for their group.
func normalized(oid uint32, value []byte) string {
	spelling := string(value)
	switch {
	case value == nil:
		spelling = "NULL"
	case oid == pgtype.BPCharOID:
		spelling = strings.TrimRight(spelling, " ")
	case oid == pgtype.NumericOID && strings.Contains(spelling, "."):
		spelling = strings.TrimSuffix(strings.TrimRight(spelling, "0"), ".")
	case spelling == "-0":
		spelling = "0"
	case oid == pgtype.IntervalOID:
		var v pgtype.Interval
		if v.Scan(spelling) == nil {
			spelling = fmt.Sprint((float64(v.Months)*30+float64(v.Days))*86400+float64(v.Microseconds)/1e6, "s")
		}
	}
	return fmt.Sprintf("%s:%d", spelling, oid)
}

func firstDifference(trial Trial, got, want []answer) string {
	for i, w := range want {
		if i == len(got) {
			return fmt.Sprintf("got error %q, which ended the trial, where PostgreSQL went on after %q\n%s;", got[i-1].message, want[i-1].message, trial.Statements[i-1].SQL)
		}
		g := got[i]
		if trial.Statements[i].Garbled && !strings.HasPrefix(g.code, "XX") && strings.HasPrefix(g.code, "42") == strings.HasPrefix(w.code, "42") {
			continue
		}
		if g.violates() && w.violates() || g.code == w.code && g.tag == w.tag && slices.Equal(g.rows, w.rows) {
			continue
		}
		script := ""
		for _, statement := range trial.Statements[:i+1] {
			script += "\n" + statement.SQL + ";"
		}
		if g.code != w.code {
			return fmt.Sprintf("got error %q, want %q%s", g.message, w.message, script)
		} else if g.tag != w.tag {
			return fmt.Sprintf("got %q, want %q%s", g.tag, w.tag, script)
		}
		at := 0
		for at < min(len(g.rows), len(w.rows)) && g.rows[at] == w.rows[at] {
			at++
		}
		return fmt.Sprintf("got %d rows, want %d; from row %d got %q, want %q%s",
			len(g.rows), len(w.rows), at, g.rows[at:min(at+2, len(g.rows))], w.rows[at:min(at+2, len(w.rows))], script)
	}
	return ""
}
