package pgwire

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgproto3/v2"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// prepared is the outcome of a Parse message.
type prepared struct {
	source string
	// statement is nil for an empty query.
	statement Statement
	params    []types.Type
	columns   []Column
}

func (c *conn) handleParse(ctx context.Context) error {
	var m pgproto3.Parse
	if err := c.in.decode(c.ctx, &m); err != nil {
		return err
	}
	if m.Name == "" {
		delete(c.statements, "")
	}
	if err := c.takeSource(m.Query); err != nil {
		return err
	}
	p, err := c.prepare(ctx, c.source, m.ParameterOIDs)
	if err != nil {
		return err
	}
	if c.statements[m.Name] != nil {
		return sqlerr.New(sqlerr.DuplicatePreparedStatement, `prepared statement "%s" already exists`, m.Name)
	}
	c.statements[m.Name] = p
	c.out.send(&pgproto3.ParseComplete{})
	return nil
}

func (c *conn) prepare(ctx context.Context, source string, oids []uint32) (*prepared, error) {
	statements, err := c.session.Parse(source)
	if err != nil {
		return nil, err
	}
	if len(statements) > 1 {
		return nil, sqlerr.New(sqlerr.SyntaxError, "cannot insert multiple commands into a prepared statement")
	}
	p := &prepared{source: source, params: make([]types.Type, len(oids))}
	declared := make([]types.OID, len(oids))
	for i, oid := range oids {
		declared[i] = types.OID(oid)
		p.params[i] = types.Type{OID: declared[i], Mod: types.NoMod}
	}
	if len(statements) == 1 {
		p.statement = statements[0]
		if p.params, p.columns, err = p.statement.Describe(ctx, declared); err != nil {
			return nil, err
		}
	}
	// The Execute that follows has a context of its own, so a cancel must not pass unnoticed here.
	return p, context.Cause(ctx)
}

func (c *conn) findStatement(name string) (*prepared, error) {
	switch p := c.statements[name]; {
	case p != nil:
		return p, nil
	case name == "":
		return nil, sqlerr.New(sqlerr.InvalidSQLStatementName, "unnamed prepared statement does not exist")
	}
	return nil, sqlerr.New(sqlerr.InvalidSQLStatementName, `prepared statement "%s" does not exist`, name)
}

func (c *conn) findPortal(name string) (*portal, error) {
	if p := c.portals[name]; p != nil {
		return p, nil
	} else if c.session.Cursor(name) != nil {
		return nil, sqlerr.Unsupported("an Execute message for a cursor of DECLARE").WithHint("Use FETCH.")
	}
	return nil, sqlerr.New(sqlerr.InvalidCursorName, `portal "%s" does not exist`, name)
}

func (c *conn) handleBind(ctx context.Context) error {
	var m pgproto3.Bind
	if err := c.in.decode(c.ctx, &m); err != nil {
		return err
	}
	statement, err := c.findStatement(m.PreparedStatement)
	if err != nil {
		return err
	}
	if m.DestinationPortal == "" {
		c.dropPortal("")
	} else if c.portals[m.DestinationPortal] != nil || c.session.Cursor(m.DestinationPortal) != nil {
		return sqlerr.New(sqlerr.DuplicateCursor, `cursor "%s" already exists`, m.DestinationPortal)
	}
	if slices.ContainsFunc(statement.params, func(t types.Type) bool { return t.Shape != "" }) {
		statement.params = statement.statement.Refresh(statement.params)
	}
	p := &portal{prepared: statement}
	if p.values, err = parameterValues(&m, statement, c.session.Clock(), c.out.encoding); err != nil {
		return err
	}
	if p.formats, err = resultFormats(m.ResultFormatCodes, statement.columns); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	c.openPortal(m.DestinationPortal, p)
	// A named portal may be read much later, and must show the rows as they are now.
	if m.DestinationPortal != "" && statement.statement != nil && statement.statement.OnlyReads() {
		if err := c.startPrepared(ctx, p); err != nil {
			return err
		}
	}
	c.out.send(&pgproto3.BindComplete{})
	return nil
}

func (c *conn) handleDescribe(context.Context) error {
	var m pgproto3.Describe
	if err := c.in.decode(c.ctx, &m); err != nil {
		return err
	}
	switch m.ObjectType {
	case 'S':
		p, err := c.findStatement(m.Name)
		if err != nil {
			return err
		}
		oids := make([]uint32, len(p.params))
		for i, param := range p.params {
			oids[i] = uint32(param.OID)
		}
		c.out.send(&pgproto3.ParameterDescription{ParameterOIDs: oids})
		c.out.sendDescription(p.columns, nil)
	case 'P':
		if columns := c.session.Cursor(m.Name); columns != nil {
			c.out.sendDescription(columns, nil)
			return nil
		}
		p, err := c.findPortal(m.Name)
		if err != nil {
			return err
		}
		c.out.sendDescription(p.prepared.columns, p.formats)
	default:
		return protocolError("invalid DESCRIBE message subtype %d", m.ObjectType)
	}
	return nil
}

func (c *conn) handleExecute(ctx context.Context) error {
	var m pgproto3.Execute
	if err := c.in.decode(c.ctx, &m); err != nil {
		return err
	}
	p, err := c.findPortal(m.Portal)
	if err != nil {
		return err
	}
	c.source = p.prepared.source
	switch {
	case p.prepared.statement == nil:
		c.out.send(&pgproto3.EmptyQueryResponse{})
		return nil
	case p.stopped, p.result != nil && c.session.Status() == Failed:
		return c.executeStopped(m.Portal, p)
	case p.result == nil:
		if err := c.startPrepared(ctx, p); err != nil {
			p.stop()
			return err
		}
	}
	outcome, err := c.fetch(ctx, p, int64(int32(m.MaxRows)))
	if err != nil {
		p.stop()
		return err
	}
	if p.prepared.statement.EndsTransaction() {
		c.dropPortal(m.Portal)
	}
	c.out.send(outcome)
	return nil
}

// errResultChanged has the routine by which JDBC and asyncpg know to prepare the statement again.
var errResultChanged = &sqlerr.Error{Code: sqlerr.FeatureNotSupported, Message: "cached plan must not change result type", Routine: "RevalidateCachedQuery"}

func (c *conn) startPrepared(ctx context.Context, p *portal) error {
	c.source = p.prepared.source
	if err := c.start(ctx, p, true); err != nil {
		return err
	}
	// The client decodes rows by the description that it was given, perhaps before a table changed.
	if !slices.EqualFunc(p.columns, p.prepared.columns, sameNameAndType) {
		return errResultChanged
	}
	return nil
}

func sameNameAndType(a, b Column) bool { return a.Name == b.Name && a.Type.OID == b.Type.OID }

func (c *conn) executeStopped(name string, p *portal) error {
	if c.session.Status() == Failed {
		return sqlerr.New(sqlerr.InFailedSQLTransaction, "current transaction is aborted, commands ignored until end of transaction block")
	}
	if p.emptyTag == "" {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `portal "%s" cannot be run`, name)
	}
	c.out.send(&pgproto3.CommandComplete{CommandTag: []byte(p.emptyTag)})
	return nil
}

func (c *conn) handleClose(context.Context) error {
	var m pgproto3.Close
	if err := c.in.decode(c.ctx, &m); err != nil {
		return err
	}
	switch m.ObjectType {
	case 'S':
		delete(c.statements, m.Name)
	case 'P':
		c.dropPortal(m.Name)
		c.session.CloseCursor(m.Name)
	default:
		return protocolError("invalid CLOSE message subtype %d", m.ObjectType)
	}
	c.out.send(&pgproto3.CloseComplete{})
	return nil
}

// Deallocate implements Client.
func (c *conn) Deallocate(name string) error {
	_, err := c.findStatement(name)
	delete(c.statements, name)
	return err
}

// DeallocateAll implements Client.
func (c *conn) DeallocateAll() {
	maps.DeleteFunc(c.statements, func(name string, _ *prepared) bool { return name != "" })
}
