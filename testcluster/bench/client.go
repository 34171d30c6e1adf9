package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// A client talks to Troupe or PostgreSQL as psql does: simple queries, with values as text.
type client struct {
	url  string
	conn *pgconn.PgConn
}

func newClient(port int, user, password string) *client {
	return &client{url: fmt.Sprintf("postgres://%s@127.0.0.1:%d/postgres?sslmode=disable", url.UserPassword(user, password), port)}
}

// connect opens the connection unless it is open, so that one lost with a query fails no other.
func (c *client) connect(ctx context.Context) (err error) {
	if c.conn == nil || c.conn.IsClosed() {
		c.conn, err = pgconn.Connect(ctx, c.url)
	}
	return err
}

func (c *client) close() {
	if c.conn != nil {
		_ = c.conn.Close(context.Background()) // The server is about to stop anyway.
	}
}

// fetch runs a statement and fetches every row.
func (c *client) fetch(ctx context.Context, text string) ([]row, error) {
	if err := c.connect(ctx); err != nil {
		return nil, err
	}
	var rows []row
	results := c.conn.Exec(ctx, text)
	for results.NextResult() {
		for reader := results.ResultReader(); reader.NextRow(); {
			r := make(row, len(reader.Values()))
			for i, value := range reader.Values() {
				r[i] = cell{text: string(value), null: value == nil}
			}
			rows = append(rows, r)
		}
	}
	return rows, results.Close()
}

// load creates the tables, copies them in one after another, and returns the time of the copying.
func (c *client) load(ctx context.Context, tables []table, create func(table) string) (time.Duration, error) {
	for _, t := range tables {
		if _, err := c.fetch(ctx, create(t)); err != nil {
			return 0, fmt.Errorf("creating %s: %w", t.name, err)
		}
	}
	start := time.Now()
	for _, t := range tables {
		if err := c.copyIn(ctx, t); err != nil {
			return 0, fmt.Errorf("loading %s: %w", t.name, err)
		}
	}
	return time.Since(start), nil
}

func (c *client) copyIn(ctx context.Context, t table) error {
	file, err := os.Open(t.csvPath)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = c.conn.CopyFrom(ctx, file, "COPY "+quoteName(t.name)+" FROM STDIN (FORMAT csv)")
	return err
}
