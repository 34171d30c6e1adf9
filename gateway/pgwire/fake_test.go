package pgwire

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"troupe/sql/charset"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// The statements that the fake knows, beside BEGIN, COMMIT and ROLLBACK. All are real SQL, so that
// the transcripts can be checked against PostgreSQL.
const (
	threeRows    = "SELECT generate_series(1, 3)"
	endlessRows  = "SELECT generate_series(1, 2147483647)"
	echo         = "SELECT $1::int4, $2::text"
	failsAtThird = "SELECT 2 / (3 - g) FROM generate_series(1, 5) g"
	badColumn    = "SELECT 'é', nope"
	sleep        = "SELECT 1 FROM pg_sleep(3600)"
	setName      = "SET application_name = 'x'"
	failsCommit  = "INSERT INTO deferred VALUES (1), (1)"
	copyIn       = "COPY lines FROM STDIN"
	copyOut      = "COPY (" + threeRows + ") TO STDOUT"
	copyEndless  = "COPY (" + endlessRows + ") TO STDOUT"
	selectAll    = "SELECT * FROM lines"
	addColumn    = "ALTER TABLE lines ADD b int"
	panics       = "SELECT crash()"

	postgresSetup = "CREATE TEMP TABLE lines (a text); CREATE TEMP TABLE deferred (a int UNIQUE INITIALLY DEFERRED)"
)

type fakeBackend struct {
	// events has "started", "failed", "closed" and the code that ended a sleep.
	events chan string
	logins chan Login
	// openResults counts the results that have not been closed, and rowsMade those that were asked for.
	openResults, rowsMade atomic.Int64
}

func (b *fakeBackend) Open(_ context.Context, login Login, client Client) (Session, error) {
	if login.Database == "missing" {
		return nil, sqlerr.New(sqlerr.InvalidCatalogName, "no such database")
	}
	b.logins <- login
	return &fakeSession{fakeBackend: b, client: client, status: Idle, reported: map[string]string{"application_name": ""}}, nil
}

type fakeSession struct {
	*fakeBackend
	client         Client
	status         byte
	reported       map[string]string
	doomed, widens bool
	running        int
}

func (s *fakeSession) Parse(text string) (statements []Statement, _ error) {
	for part := range strings.SplitSeq(text, ";") {
		if part = strings.TrimSpace(part); part != "" && !strings.HasPrefix(part, "--") {
			statements = append(statements, fakeStatement{s, part, text})
		}
	}
	return statements, nil
}

func (s *fakeSession) mustHaveNoPortals() {
	if s.running > 0 {
		panic("a transaction ended under an open portal")
	}
}

func (s *fakeSession) Fail() {
	s.client.StopPortals(0)
	s.mustHaveNoPortals()
	if s.doomed = false; s.status == InTransaction {
		s.status = Failed
	}
	s.events <- "failed"
}

func (s *fakeSession) Sync(context.Context) error {
	if s.status != Idle {
		return nil
	}
	s.mustHaveNoPortals()
	if s.doomed {
		return sqlerr.New("23505", "duplicate key")
	}
	return nil
}

func (s *fakeSession) Status() byte                { return s.status }
func (s *fakeSession) Reported() map[string]string { return s.reported }
func (s *fakeSession) Clock() types.Clock          { return types.Clock{} }
func (s *fakeSession) Cursor(string) []Column      { return nil }
func (s *fakeSession) CloseCursor(string)          {}
func (s *fakeSession) IdleLimit() time.Duration    { return 0 }
func (s *fakeSession) Close()                      { s.events <- "closed" }

type fakeStatement struct {
	*fakeSession
	text, source string
}

func (s fakeStatement) EndsTransaction() bool { return s.text == "COMMIT" || s.text == "ROLLBACK" }

func (fakeStatement) OnlyReads() bool { return false }

func (fakeStatement) Refresh(params []types.Type) []types.Type { return params }

func (s fakeStatement) Describe(context.Context, []types.OID) ([]types.Type, []Column, error) {
	switch {
	case s.text == badColumn:
		return nil, nil, sqlerr.New(sqlerr.UndefinedColumn, "no\x00column").At(int32(strings.Index(s.source, "nope")))
	case s.text == echo:
		return []types.Type{types.Int4, types.Text}, []Column{{Name: "int4", Type: types.Int4}, {Name: "text", Type: types.Text}}, nil
	case s.text == selectAll && s.widens:
		return nil, []Column{{Name: "a", Type: types.Text}, {Name: "b", Type: types.Int4}}, nil
	case s.text == selectAll:
		return nil, []Column{{Name: "a", Type: types.Text}}, nil
	case strings.HasPrefix(s.text, "SELECT"):
		return nil, []Column{{Name: "n", Type: types.Int4}}, nil
	}
	return nil, nil, nil
}

func (s fakeStatement) Start(ctx context.Context, _ []types.Type, values []types.Value, _ bool) (Result, error) {
	if s.status == Failed && !s.EndsTransaction() {
		return nil, sqlerr.New(sqlerr.InFailedSQLTransaction, "aborted")
	}
	_, columns, err := s.Describe(ctx, nil)
	r := &fakeResult{fakeStatement: s, columns: columns, values: values}
	if err == nil && columns == nil {
		r.tag, err = s.runCommand(ctx)
	}
	if err != nil {
		return nil, err
	}
	s.running++
	s.openResults.Add(1)
	return r, nil
}

func (s fakeStatement) runCommand(ctx context.Context) (tag string, err error) {
	switch s.text {
	case "BEGIN":
		s.status = InTransaction
	case "COMMIT", "ROLLBACK":
		s.mustHaveNoPortals()
		if s.status == Idle {
			s.client.Notice("WARNING", sqlerr.New(sqlerr.NoActiveSQLTransaction, "no transaction"))
		}
		s.status = Idle
	case setName:
		s.reported = map[string]string{"application_name": "x"}
		return "SET", nil
	case failsCommit:
		s.doomed = true
		return "INSERT 0 2", nil
	case addColumn:
		s.widens = true
		return "ALTER TABLE", nil
	case copyIn:
		return s.countLines(ctx)
	case copyOut:
		return "COPY 3", s.writeLines(3)
	case copyEndless:
		s.events <- "started"
		return "", s.writeLines(math.MaxInt32)
	}
	return s.text, nil
}

func (s fakeStatement) countLines(ctx context.Context) (string, error) {
	r, err := s.client.CopyIn(ctx, CopyShape{Columns: 1})
	if err != nil {
		return "", err
	}
	defer func() { _ = r.Close() }()
	lines := bufio.NewReader(r)
	for count := 0; ; count++ {
		switch line, err := lines.ReadString('\n'); {
		case err == io.EOF || line == "\\.\n":
			return fmt.Sprint("COPY ", count), nil
		case err != nil:
			return "", err
		case strings.Contains(line, "\t"):
			// A load that fails leaves its reading goroutine behind, for Close to stop.
			go func() { _, _ = io.Copy(io.Discard, r) }()
			return "", sqlerr.New(sqlerr.BadCopyFileFormat, "extra data")
		}
	}
}

func (s fakeStatement) writeLines(count int) error {
	w, err := s.client.CopyOut(CopyShape{Columns: 1})
	for i := 1; i <= count && err == nil; i++ {
		s.rowsMade.Add(1)
		_, err = fmt.Fprintln(w, i)
	}
	if err != nil {
		return err
	}
	return w.Close()
}

type fakeResult struct {
	fakeStatement
	columns []Column
	values  []types.Value
	tag     string
	calls   int64
}

func (r *fakeResult) Columns() []Column { return r.columns }

func (r *fakeResult) Next(ctx context.Context) (*vector.Batch, error) {
	var rows []int64
	switch r.calls++; {
	case r.text == panics:
		panic("crash")
	case r.text == sleep:
		r.events <- "started"
		<-ctx.Done()
		r.events <- string(sqlerr.From(context.Cause(ctx)).Code)
		return nil, context.Cause(ctx)
	case r.text == echo && r.calls == 1:
		batch := vector.NewBatch([]types.Type{types.Int4, types.Text})
		batch.AppendValues(r.values...)
		return batch, nil
	case r.text == endlessRows:
		if r.calls == 1 {
			r.events <- "started"
		}
		rows = make([]int64, vector.BatchRows)
	case r.text == failsAtThird && r.calls == 2:
		return nil, sqlerr.New(sqlerr.DivisionByZero, "division by zero")
	case r.text == failsAtThird:
		rows = []int64{1, 2}
	case r.text == threeRows && r.calls <= 3:
		rows = [][]int64{{1, 2}, {}, {3}}[r.calls-1]
	default:
		return nil, nil
	}
	r.rowsMade.Add(int64(len(rows)))
	return &vector.Batch{Rows: len(rows), Cols: []*vector.Vector{{Words: rows}}}, nil
}

func (r *fakeResult) Tag(rowsSent int64) string {
	if r.columns == nil {
		return r.tag
	}
	return fmt.Sprint("SELECT ", rowsSent)
}

func (r *fakeResult) Close() {
	r.running--
	r.openResults.Add(-1)
}

func (*fakeSession) Encoding() charset.Encoding { return charset.Encoding{} }
