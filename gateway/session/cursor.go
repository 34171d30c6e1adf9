package session

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/gateway/command"
	"troupe/gateway/pgwire"
	"troupe/gateway/sysview"
	"troupe/slices/task"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// The bits of DeclareCursorStmt.Options.
const (
	cursorBinary   = 0x01
	cursorScroll   = 0x02
	cursorNoScroll = 0x04
	cursorWithHold = 0x20
)

// defaultScrollBytes is how much a cursor with neither SCROLL nor NO SCROLL keeps, in case it is read backwards.
const defaultScrollBytes = 16 << 20

// cursor is a query that gives its rows when asked. It runs only as far ahead as Motions allow.
type cursor struct {
	number  int
	columns []pgwire.Column
	// source is nil once it has given its last row.
	source pgwire.Result
	hold   bool
	// scroll says that it can be read backwards, which ends if its rows outgrow scrollBytes.
	scroll      bool
	scrollBytes int64
	// failed says that reading the source has failed.
	failed bool
	// committed says that the cursor has outlived its transaction.
	committed bool

	// rows holds those read after the first skipped. Unless it scrolls, those behind the position are dropped.
	rows    *vector.Batch
	skipped int64
	memory  *task.Reservation
	// position is the number of the current row: 0 before the first, and one more than the last after it.
	position int64
}

func (s *statement) declare(ctx context.Context, stmt *pg.DeclareCursorStmt, scope *command.Scope) (pgwire.Result, error) {
	c := &cursor{scroll: stmt.Options&cursorNoScroll == 0, scrollBytes: defaultScrollBytes, hold: stmt.Options&cursorWithHold != 0, memory: s.server.Node.Reserve()}
	if stmt.Options&cursorScroll != 0 {
		c.scrollBytes = math.MaxInt64
	}
	query := stmt.Query.GetSelectStmt()
	switch {
	case stmt.Options&cursorScroll != 0 && !c.scroll:
		return nil, sqlerr.New(sqlerr.InvalidCursorDefinition, "cannot specify both SCROLL and NO SCROLL")
	case modifiesInWith(query):
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "DECLARE CURSOR must not contain data-modifying statements in WITH")
	case c.hold && len(query.GetLockingClause()) > 0:
		return nil, sqlerr.Unsupported("DECLARE CURSOR WITH HOLD ... FOR UPDATE or FOR SHARE")
	case !c.hold && !scope.InBlock:
		return nil, sqlerr.New(sqlerr.NoActiveSQLTransaction, "DECLARE CURSOR can only be used in transaction blocks")
	case stmt.Options&cursorBinary != 0:
		return nil, sqlerr.Unsupported("a BINARY cursor")
	case query.GetIntoClause() != nil:
		return nil, sqlerr.New(sqlerr.SyntaxError, "SELECT ... INTO is not allowed here")
	case s.cursors[stmt.Portalname] != nil:
		return nil, sqlerr.New(sqlerr.DuplicateCursor, "cursor \"%s\" already exists", stmt.Portalname)
	}
	var err error
	scope.Node = stmt.Query
	if c.source, err = scope.Run(ctx); err != nil {
		return nil, err
	}
	c.columns = c.source.Columns()
	c.rows = c.newBatch()
	s.cursorsOpened++
	c.number, s.cursors[stmt.Portalname] = s.cursorsOpened, c
	s.local.Cursors = append(slices.Clip(s.local.Cursors), sysview.Cursor{Name: stmt.Portalname, Statement: scope.Text, Hold: c.hold, Scroll: c.scroll, Created: scope.Env.StatementStart})
	return command.Done("DECLARE CURSOR"), nil
}

func modifiesInWith(query *pg.SelectStmt) bool {
	return slices.ContainsFunc(query.GetWithClause().GetCtes(), func(n *pg.Node) bool { return n.GetCommonTableExpr().Ctequery.GetSelectStmt() == nil })
}

func (s *session) Cursor(name string) []pgwire.Column {
	if c := s.cursors[name]; c != nil {
		return c.columns
	}
	return nil
}

func (s *session) CloseCursor(name string) {
	named := s.cursors[name]
	s.closeCursors(func(c *cursor) bool { return c == named })
}

func (c *cursor) newBatch() *vector.Batch {
	columnTypes := make([]types.Type, len(c.columns))
	for i, col := range c.columns {
		columnTypes[i] = col.Type
	}
	return vector.NewBatch(columnTypes)
}

func (s *session) findCursor(name string) (*cursor, error) {
	if c := s.cursors[name]; c != nil {
		return c, nil
	}
	return nil, sqlerr.New(sqlerr.InvalidCursorName, "cursor \"%s\" does not exist", name)
}

func (s *session) closeCursor(name string) (pgwire.Result, error) {
	if name == "" {
		s.closeCursors(func(*cursor) bool { return true })
		return command.Done("CLOSE CURSOR ALL"), nil
	}
	_, err := s.findCursor(name)
	if s.CloseCursor(name); err != nil && s.client.ClosePortal(name) {
		err = nil
	}
	return command.Done("CLOSE CURSOR"), err
}

func (s *session) closeCursors(chosen func(*cursor) bool) {
	for name, c := range s.cursors {
		if chosen(c) {
			if c.memory.Release(); c.source != nil {
				c.source.Close()
			}
			delete(s.cursors, name)
		}
	}
	if len(s.cursors) < len(s.local.Cursors) {
		s.local.Cursors = slices.DeleteFunc(slices.Clone(s.local.Cursors), func(c sysview.Cursor) bool { return s.cursors[c.Name] == nil })
	}
}

// holdCursors closes the cursors that end with the transaction, and reads the others to their ends.
func (s *session) holdCursors(ctx context.Context) error {
	s.closeCursors(func(c *cursor) bool { return !c.hold })
	for _, c := range s.cursors {
		if _, err := c.readTo(ctx, math.MaxInt64, c.position); err != nil {
			return err
		}
	}
	return nil
}

// readTo reads as far as a row, and returns that row's number or, if there are fewer, the last one's.
// Rows before keepFrom will not be asked for again, unless the cursor scrolls.
func (c *cursor) readTo(ctx context.Context, row, keepFrom int64) (_ int64, err error) {
	if c.failed {
		return 0, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the cursor has failed, and cannot be run")
	}
	defer func() { c.failed = err != nil }()
	for c.source != nil && c.skipped+int64(c.rows.Rows) < row {
		b, err := c.source.Next(ctx)
		if err != nil {
			return 0, err
		} else if b == nil {
			c.source.Close()
			c.source = nil
			break
		}
		c.scroll = c.scroll && c.rows.SizeBytes() <= c.scrollBytes
		if behind := int(min(keepFrom-1-c.skipped, int64(c.rows.Rows)-1)); !c.scroll && behind > c.rows.Rows/2 {
			kept := c.newBatch()
			kept.Append(c.rows.View(behind, c.rows.Rows))
			c.rows, c.skipped = kept, c.skipped+int64(behind)
		}
		c.rows.Append(b)
		if err := c.memory.Resize(c.rows.SizeBytes()); err != nil {
			return 0, err
		}
	}
	return min(row, c.skipped+int64(c.rows.Rows)), nil
}

// fetching is the result of a FETCH: the next count rows in a direction.
type fetching struct {
	*cursor
	count, step int64
	out         *vector.Batch
}

var errForwardOnly = sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cursor can only scan forward").
	WithHint("Declare it with SCROLL option to enable backward scan.")

func (s *session) fetch(ctx context.Context, stmt *pg.FetchStmt) (pgwire.Result, error) {
	rows, err := s.seek(ctx, stmt)
	if err != nil || !stmt.Ismove {
		return rows, err
	}
	for moved := int64(0); ; {
		b, err := rows.Next(ctx)
		if b == nil {
			return command.Done("MOVE " + strconv.FormatInt(moved, 10)), err
		}
		moved += int64(b.Rows)
	}
}

// seek returns the rows that a FETCH or MOVE passes, which are a cursor's or else those of a portal of the protocol.
func (s *session) seek(ctx context.Context, stmt *pg.FetchStmt) (pgwire.Result, error) {
	c, missing := s.findCursor(stmt.Portalname)
	if missing != nil {
		switch rows, err := s.client.Portal(stmt.Portalname, stmt.HowMany); {
		case rows == nil:
			return nil, cmp.Or(err, missing)
		case stmt.Direction != pg.FetchDirection_FETCH_FORWARD || stmt.HowMany <= 0:
			return nil, errForwardOnly
		default:
			return rows, nil
		}
	}
	var err error
	f := &fetching{cursor: c, count: stmt.HowMany, step: 1, out: c.newBatch()}
	if stmt.Direction == pg.FetchDirection_FETCH_BACKWARD {
		f.count = -f.count
	}
	switch target := stmt.HowMany; {
	case stmt.Direction == pg.FetchDirection_FETCH_ABSOLUTE && target < 0:
		var last int64
		if last, err = c.readTo(ctx, math.MaxInt64, math.MaxInt64); err == nil && !c.scroll {
			err = errForwardOnly
		} else if err == nil {
			err = f.jump(ctx, last+1+target)
		}
	case stmt.Direction == pg.FetchDirection_FETCH_ABSOLUTE:
		err = f.jump(ctx, target)
	case stmt.Direction == pg.FetchDirection_FETCH_RELATIVE || f.count == 0:
		err = f.jump(ctx, c.position+min(target, math.MaxInt64-c.position))
	case f.count < 0 && !c.scroll:
		err = errForwardOnly
	case f.count < 0:
		f.count, f.step = -f.count, -1
	}
	return f, err
}

// jump makes the fetch give just one row.
func (f *fetching) jump(ctx context.Context, row int64) error {
	if row <= f.position && !f.scroll && f.position > 0 {
		return errForwardOnly
	} else if row <= 0 {
		f.position, f.count = 0, 0
		return nil
	}
	before, err := f.readTo(ctx, row-1, row)
	f.position, f.count = before, 1
	return err
}

func (f *fetching) Columns() []pgwire.Column { return f.columns }
func (f *fetching) Tag(rows int64) string    { return "FETCH " + strconv.FormatInt(rows, 10) }
func (f *fetching) Close()                   {}

func (f *fetching) Next(ctx context.Context) (*vector.Batch, error) {
	wanted := min(f.count, vector.BatchRows)
	last, err := f.readTo(ctx, f.position+max(wanted*f.step, 0), f.position)
	if err != nil {
		return nil, err
	}
	var rows vector.Selection
	for ; int64(len(rows)) < wanted; f.count-- {
		if f.position = min(max(f.position+f.step, 0), last+1); f.position == 0 || f.position > last {
			f.count = 0
			break
		}
		rows = append(rows, int32(f.position-1-f.skipped))
	}
	if len(rows) == 0 {
		return nil, nil
	}
	f.out.Gather(f.rows, rows)
	return f.out, nil
}
