// Package remote reaches the servers of postgres_fdw. A session has one connection for each user mapping that it uses,
// whose transaction begins with the first use and ends just before the session's own.
package remote

import (
	"context"
	"fmt"
	"slices"

	"troupe/sql/sqlerr"
)

// Servers is a session's connections. The zero value has none. Only the session's goroutine calls its methods.
type Servers struct {
	connections []*connection
	// marks counts the savepoints of the local transaction.
	marks int
	// Writes counts the statements that have begun to write.
	Writes int
}

// Savepoint notes one of the local transaction. Other servers hear of it only if they are used after it.
func (s *Servers) Savepoint() (mark int) {
	s.marks++
	return s.marks
}

// join returns a connection that is in the transaction, and in its latest savepoint.
func (s *Servers) join(ctx context.Context, t Target, serializable bool) (*connection, error) {
	at := slices.IndexFunc(s.connections, func(c *connection) bool {
		return c.Mapping.ID == t.Mapping.ID && c.user() == t.user() && c.needsPassword() == t.needsPassword()
	})
	var c *connection
	if at >= 0 {
		c = s.connections[at]
	}
	// One that has been kept may have been altered or broken meanwhile.
	if c != nil && !c.inTransaction && (c.Server != t.Server || c.Mapping != t.Mapping || c.begin(ctx, serializable) != nil) {
		c.close()
		c, s.connections = nil, slices.Delete(s.connections, at, at+1)
	}
	if c == nil {
		var err error
		if c, err = connect(ctx, t); err != nil {
			return nil, err
		} else if err := c.begin(ctx, serializable); err != nil {
			c.close()
			return nil, err
		}
		s.connections = append(s.connections, c)
	}
	if s.marks == 0 || len(c.marks) > 0 && c.marks[len(c.marks)-1] == s.marks {
		return c, nil
	}
	c.marks = append(c.marks, s.marks)
	_, err := c.run(ctx, fmt.Sprint("SAVEPOINT s", s.marks))
	return c, err
}

// begin keeps one snapshot there, so that all scans of a query agree.
func (c *connection) begin(ctx context.Context, serializable bool) error {
	level := "REPEATABLE READ"
	if serializable {
		level = "SERIALIZABLE"
	}
	c.inTransaction, c.marks, c.wroteAt = true, nil, -1
	_, err := c.run(ctx, "START TRANSACTION ISOLATION LEVEL "+level)
	return err
}

// RollBackTo undoes what has been done since a savepoint. A server that cannot is given up, which fails the commit if it holds other writes.
func (s *Servers) RollBackTo(mark int) {
	for _, c := range s.connections {
		if at, _ := slices.BinarySearch(c.marks, mark); c.inTransaction && at < len(c.marks) {
			c.marks = c.marks[:at+1]
			c.cleanUp(fmt.Sprint("ROLLBACK TO SAVEPOINT s", c.marks[at]))
		}
		if c.wroteAt >= mark {
			c.wroteAt = -1
		}
	}
	s.drop(func(c *connection) bool { return c.isLost() && c.wroteAt < 0 })
}

func (s *Servers) drop(unwanted func(*connection) bool) {
	s.connections = slices.DeleteFunc(s.connections, func(c *connection) bool {
		if !unwanted(c) {
			return false
		}
		c.close()
		return true
	})
}

// Commit commits what has been written. If it fails, the local transaction must not commit. Rollback must follow either way.
func (s *Servers) Commit(ctx context.Context) error {
	writers := slices.DeleteFunc(slices.Clone(s.connections), func(c *connection) bool { return !c.inTransaction || c.wroteAt < 0 })
	// None commits if another is known to have failed. This also waits for scans that have been left running.
	for _, c := range writers {
		if _, err := c.run(ctx, "SELECT 1"); err != nil {
			return err
		}
	}
	for _, c := range writers {
		result, err := c.run(ctx, "COMMIT")
		if err != nil && (c.isLost() || ctx.Err() != nil) {
			return sqlerr.New(sqlerr.TransactionResolutionUnknown, "the transaction was rolled back here, but its outcome on server \"%s\" is unknown", c.Server.Link.Name).WithDetail("%v", err)
		} else if c.inTransaction = false; err != nil {
			return err
		} else if result.CommandTag.String() != "COMMIT" {
			return sqlerr.New(sqlerr.TransactionRollback, "server \"%s\" has rolled the transaction back", c.Server.Link.Name)
		}
	}
	return nil
}

// Rollback ends the transactions that are still open.
func (s *Servers) Rollback() {
	for _, c := range s.connections {
		if c.inTransaction {
			c.cleanUp("ROLLBACK")
		}
		c.inTransaction, c.marks, c.wroteAt = false, nil, -1
	}
	s.marks = 0
	s.drop(func(c *connection) bool { return c.isLost() || !IsOn(c.Server.Link.Options, "keep_connections", true) })
}

// Close ends the connections.
func (s *Servers) Close() { s.drop(func(*connection) bool { return true }) }
