package pgwire

import (
	"context"
	"strconv"

	"github.com/jackc/pgproto3/v2"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/sql/vector/format"
)

// portal is a statement with its parameters, and then its running result.
type portal struct {
	number   int
	prepared *prepared
	values   []types.Value
	// formats has one code per column, or is nil if all are text.
	formats []int16

	result  Result
	columns []Column
	writers []valueWriter
	// batch holds the rows from row on that a row limit left unsent.
	batch *vector.Batch
	row   int

	stopped bool
	// emptyTag is the answer to fetching again after the last row.
	emptyTag string
}

func (p *portal) isBinary(column int) bool {
	return column < len(p.formats) && p.formats[column] == pgproto3.BinaryFormat
}

// stop ends the portal's statement for good.
func (p *portal) stop() {
	result := p.result
	p.result, p.batch, p.stopped = nil, nil, true
	if result != nil {
		result.Close()
	}
}

func (c *conn) openPortal(name string, p *portal) {
	c.portalsOpened++
	p.number, c.portals[name] = c.portalsOpened, p
}

// PortalsOpened implements Client.
func (c *conn) PortalsOpened() int { return c.portalsOpened }

// StopPortals implements Client.
func (c *conn) StopPortals(after int) {
	for _, p := range c.portals {
		if p.number > after {
			p.emptyTag = ""
			p.stop()
		}
	}
}

func (c *conn) dropPortal(name string) {
	if p := c.portals[name]; p != nil {
		delete(c.portals, name)
		p.stop()
	}
}

func (c *conn) dropPortals() {
	for name := range c.portals {
		c.dropPortal(name)
	}
}

func (c *conn) start(ctx context.Context, p *portal, alone bool) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	statement := p.prepared.statement
	if statement.EndsTransaction() {
		for name, other := range c.portals {
			if other != p {
				c.dropPortal(name)
			}
		}
	}
	result, err := statement.Start(ctx, p.prepared.params, p.values, alone)
	if err != nil {
		return err
	}
	p.result, p.columns, c.out.encoding = result, result.Columns(), c.session.Encoding()
	p.writers = make([]valueWriter, len(p.columns))
	zone := c.session.Clock().Zone
	for i, column := range p.columns {
		p.writers[i] = format.Writer(column.Type, p.isBinary(i), zone)
	}
	return nil
}

// fetch sends up to limit rows, or all if it is not positive, and returns the message that ends them.
func (c *conn) fetch(ctx context.Context, p *portal, limit int64) (pgproto3.BackendMessage, error) {
	var sent int64
	for p.columns != nil {
		if limit > 0 && sent == limit {
			return &pgproto3.PortalSuspended{}, nil
		}
		if more, err := p.advance(ctx); err != nil {
			return nil, err
		} else if !more {
			p.emptyTag = p.result.Tag(0)
			break
		}
		if err := c.out.sendRow(p); err != nil {
			return nil, err
		}
		p.row++
		sent++
		if err := c.out.flushIfFull(ctx); err != nil {
			return nil, err
		}
	}
	if err := c.finishCopyIn(ctx); err != nil {
		return nil, err
	}
	tag := p.result.Tag(sent)
	p.stop()
	return &pgproto3.CommandComplete{CommandTag: []byte(tag)}, nil
}

// advance makes sure that there is a current row, and reports false at the end.
func (p *portal) advance(ctx context.Context) (bool, error) {
	for p.batch == nil || p.row == p.batch.Rows {
		batch, err := p.result.Next(ctx)
		if batch == nil || err != nil {
			return false, err
		}
		p.batch, p.row = batch, 0
	}
	return true, nil
}

// isCursor reports whether SQL may use the portal. A function that its own query calls while starting may not.
func (p *portal) isCursor() bool {
	return (p.result != nil || p.stopped) && p.prepared.statement != nil && p.prepared.statement.OnlyReads()
}

// ClosePortal implements Client.
func (c *conn) ClosePortal(name string) bool {
	p := c.portals[name]
	if p == nil || !p.isCursor() {
		return false
	}
	c.dropPortal(name)
	return true
}

// Portal implements Client.
func (c *conn) Portal(name string, count int64) (Result, error) {
	switch p := c.portals[name]; {
	case p == nil:
		return nil, nil
	case !p.isCursor() || p.stopped && p.emptyTag == "":
		return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `portal "%s" cannot be run`, name)
	default:
		return &portalRows{p, count}, nil
	}
}

// portalRows is the result of a FETCH from a portal.
type portalRows struct {
	from *portal
	left int64
}

func (r *portalRows) Columns() []Column     { return r.from.columns }
func (r *portalRows) Tag(rows int64) string { return "FETCH " + strconv.FormatInt(rows, 10) }
func (r *portalRows) Close()                {}

func (r *portalRows) Next(ctx context.Context) (*vector.Batch, error) {
	p := r.from
	if r.left == 0 || p.stopped {
		return nil, nil
	}
	if more, err := p.advance(ctx); !more {
		if err == nil {
			p.emptyTag = p.result.Tag(0)
		}
		p.stop()
		return nil, err
	}
	rows := int(min(r.left, int64(p.batch.Rows-p.row)))
	p.row, r.left = p.row+rows, r.left-int64(rows)
	return p.batch.View(p.row-rows, p.row), nil
}
