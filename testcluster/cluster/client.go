package cluster

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Connect opens a session that is closed when the test ends.
func Connect(t testing.TB, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(context.Background(), url)
	if err != nil {
		t.Fatalf("connect: %v", err)
	}
	t.Cleanup(func() { _ = conn.PgConn().Conn().Close() }) // The test, or the server, may have closed it.
	return conn
}

// Try runs statements, and returns the rows of the last as `psql -At` prints them.
func Try(conn *pgx.Conn, sql string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	results, err := conn.PgConn().Exec(ctx, sql).ReadAll()
	if err != nil || len(results) == 0 {
		return "", err
	}
	var lines []string
	for _, row := range results[len(results)-1].Rows {
		lines = append(lines, string(bytes.Join(row, []byte("|"))))
	}
	return strings.Join(lines, "\n"), nil
}

// Run is Try for statements that must succeed.
func Run(t testing.TB, conn *pgx.Conn, sql string) string {
	t.Helper()
	rows, err := Try(conn, sql)
	if err != nil {
		t.Fatalf("%.200s: %v", sql, err)
	}
	return rows
}

// Expect checks the rows that statements give.
func Expect(t testing.TB, conn *pgx.Conn, sql, want string) {
	t.Helper()
	if got := Run(t, conn, sql); got != want {
		t.Errorf("%.200s:\n got %.500q\nwant %.500q", sql, got, want)
	}
}

// ExpectError checks that statements fail with a SQLSTATE, and returns the error.
func ExpectError(t testing.TB, conn *pgx.Conn, sql, code string) pgconn.PgError {
	t.Helper()
	_, err := Try(conn, sql)
	failure, _ := errors.AsType[*pgconn.PgError](err)
	if Code(err) != code {
		t.Fatalf("%.200s: got %v, want SQLSTATE %s", sql, err, code)
	}
	return *failure
}

// Code returns the SQLSTATE of an error, or "" if it has none.
func Code(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}
