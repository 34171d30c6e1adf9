package remote

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"troupe/sql/sqlerr"
)

const (
	// cleanupTime is how long another server has for a rollback, and graceTime how long its last command may go on before that.
	cleanupTime = 10 * time.Second
	graceTime   = 200 * time.Millisecond
)

// sessionSetup makes values and names mean there what package remotesql takes them to.
const sessionSetup = `SET search_path = pg_catalog; SET timezone = 'UTC'; SET datestyle = 'ISO'; SET intervalstyle = 'postgres';
	SET extra_float_digits = 3; SET standard_conforming_strings = on`

// connection is a session on another server. The scans of a query take turns with it.
type connection struct {
	Target
	conn *pgconn.PgConn
	// turn is full while a command runs. life ends when the connection is given up.
	turn chan struct{}
	life context.Context
	kill context.CancelFunc

	// The rest belongs to the session's goroutine. marks has the local savepoints for which there is one here.
	inTransaction bool
	marks         []int
	// wroteAt is the last local savepoint before the first write, or -1.
	wroteAt int
	cursors int
}

func connect(ctx context.Context, t Target) (*connection, error) {
	config, err := t.config()
	if err != nil {
		return nil, err
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if ctx.Err() != nil && err != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, t.unreachable(err)
	}
	c := &connection{Target: t, conn: conn, turn: make(chan struct{}, 1)}
	c.life, c.kill = context.WithCancel(context.Background())
	if _, err := c.run(ctx, sessionSetup); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// run returns the result of the last of some statements. If the context ends first they go on, since a query
// that has enough rows stops its scans, and must not lose the transaction by that.
func (c *connection) run(ctx context.Context, sql string) (*pgconn.Result, error) {
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	var results []*pgconn.Result
	done := make(chan error, 1)
	go func() {
		var err error
		if results, err = c.conn.Exec(c.life, sql).ReadAll(); c.conn.IsClosed() {
			c.kill()
		}
		<-c.turn
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil || len(results) == 0 {
			return nil, c.failure(err)
		}
		return results[len(results)-1], nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (c *connection) failure(err error) error {
	// A fatal error is not the local session's end, and must not read as that.
	if remote, ok := errors.AsType[*pgconn.PgError](err); ok && !c.isLost() && len(remote.Code) == len(sqlerr.ConnectionFailure) {
		return &sqlerr.Error{
			Code: sqlerr.Code(printable(remote.Code)), Message: printable(remote.Message), Detail: printable(remote.Detail), Hint: printable(remote.Hint),
			Context: "remote SQL command on server \"" + c.Server.Link.Name + "\"",
		}
	}
	lost := sqlerr.New(sqlerr.ConnectionFailure, "lost the connection to server \"%s\"", c.Server.Link.Name)
	if err == nil {
		return lost
	}
	return lost.WithDetail("%s", printable(err.Error()))
}

func (c *connection) isLost() bool { return c.life.Err() != nil }

// interrupt cancels the command that is running, if that does not end soon.
func (c *connection) interrupt(ctx context.Context) {
	select {
	case c.turn <- struct{}{}:
		<-c.turn
	case <-time.After(graceTime):
		_ = c.conn.CancelRequest(ctx) // If it fails, so does what waits for the command.
	}
}

// cleanUp runs a statement that ends some work, and gives the connection up if that fails.
func (c *connection) cleanUp(sql string) {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTime)
	defer cancel()
	c.interrupt(ctx)
	if _, err := c.run(ctx, sql); err != nil {
		c.close()
	}
}

func (c *connection) close() {
	c.kill()
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	ctx, cancel := context.WithTimeout(context.Background(), graceTime)
	defer cancel()
	_ = c.conn.Close(ctx) // The socket is closed whatever happens.
}
