package remote

import (
	"context"
	"fmt"
	"strconv"
)

const (
	// A scan fetches a few rows first, and then ever more, as long as they take about fetchBytes.
	firstFetchRows = 100
	maxFetchRows   = 50_000
	fetchBytes     = 2 << 20
	// fieldBytes is what a value takes beside its text.
	fieldBytes = 32
)

// Statement implements plan.RemoteServer. One goroutine uses it at a time, which need not be the session's.
type Statement struct {
	*connection
	sql string
	// cursor is a query's. It is declared at once, so that it does not see what the local statement goes on to write.
	cursor        string
	open, drained bool
	rows, maxRows int
}

// Request is a statement for a server.
type Request struct {
	Target
	SQL string
	// Writes marks an INSERT that lacks its rows.
	Writes, Serializable bool
	// FetchSize is the option of that name, or empty.
	FetchSize string
}

// Start begins a statement.
func (s *Servers) Start(ctx context.Context, r Request) (*Statement, error) {
	c, err := s.join(ctx, r.Target, r.Serializable)
	if err != nil {
		return nil, err
	}
	stmt := &Statement{connection: c, sql: r.SQL, maxRows: maxFetchRows}
	if r.Writes {
		if s.Writes++; c.wroteAt < 0 {
			c.wroteAt = s.marks
		}
		return stmt, nil
	}
	if size, err := strconv.Atoi(r.FetchSize); err == nil {
		stmt.maxRows = min(size, maxFetchRows)
	}
	c.cursors++
	stmt.cursor, stmt.rows = fmt.Sprint("c", c.cursors), min(firstFetchRows, stmt.maxRows)
	return stmt, stmt.declare(ctx)
}

func (s *Statement) declare(ctx context.Context) error {
	_, err := s.run(ctx, "DECLARE "+s.cursor+" NO SCROLL CURSOR FOR "+s.sql)
	s.open = err == nil
	return err
}

// Fetch implements plan.RemoteServer.
func (s *Statement) Fetch(ctx context.Context) ([][][]byte, error) {
	if !s.open {
		if err := s.declare(ctx); err != nil {
			return nil, err
		}
	} else if s.drained {
		s.open, s.drained = false, false
		_, err := s.run(ctx, "CLOSE "+s.cursor)
		return nil, err
	}
	result, err := s.run(ctx, fmt.Sprint("FETCH ", s.rows, " FROM ", s.cursor))
	if err != nil {
		s.open = false // The end of the transaction closes it.
		return nil, err
	} else if s.drained = len(result.Rows) < s.rows; len(result.Rows) == 0 {
		return s.Fetch(ctx)
	}
	size := 0
	for _, row := range result.Rows {
		for _, field := range row {
			size += len(field) + fieldBytes
		}
	}
	s.rows = max(1, min(4*s.rows, s.maxRows, fetchBytes*len(result.Rows)/max(size, 1)))
	return result.Rows, nil
}

// Insert implements plan.RemoteServer.
func (s *Statement) Insert(ctx context.Context, rows string) (int64, error) {
	result, err := s.run(ctx, s.sql+rows)
	if err != nil {
		return 0, err
	}
	return result.CommandTag.RowsAffected(), nil
}

// Close implements plan.RemoteServer.
func (s *Statement) Close() {
	if s.open {
		ctx, cancel := context.WithTimeout(context.Background(), graceTime)
		defer cancel()
		_, _ = s.run(ctx, "CLOSE "+s.cursor) // Failing that, the end of the transaction closes it.
		s.open = false
	}
}
