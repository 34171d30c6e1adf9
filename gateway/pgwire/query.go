package pgwire

import (
	"context"

	"github.com/jackc/pgproto3/v2"
)

// handleQuery runs the statements of a Query message, the simple protocol.
func (c *conn) handleQuery(ctx context.Context) error {
	var m pgproto3.Query
	if err := c.in.decode(c.ctx, &m); err != nil {
		return err
	}
	if err := c.takeSource(m.String); err != nil {
		return err
	}
	delete(c.statements, "")
	c.dropPortal("")
	statements, err := c.session.Parse(c.source)
	if err != nil {
		return err
	}
	var outcome pgproto3.BackendMessage = &pgproto3.EmptyQueryResponse{}
	for i, statement := range statements {
		if i > 0 {
			c.out.send(outcome)
			if err := c.out.flushIfFull(ctx); err != nil {
				return err
			}
		}
		if outcome, err = c.runSimple(ctx, statement, len(statements) == 1); err != nil {
			return err
		}
	}
	// The commit comes first, so that the client hears of either success or failure, never both.
	if err := c.sync(ctx); err != nil {
		return err
	}
	c.out.send(outcome)
	return nil
}

func (c *conn) runSimple(ctx context.Context, statement Statement, alone bool) (pgproto3.BackendMessage, error) {
	p := &portal{prepared: &prepared{statement: statement}}
	c.openPortal("", p)
	if err := c.start(ctx, p, alone); err != nil {
		return nil, err
	}
	if p.columns != nil {
		c.out.sendDescription(p.columns, nil)
	}
	outcome, err := c.fetch(ctx, p, 0)
	c.dropPortal("")
	return outcome, err
}
