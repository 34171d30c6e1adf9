package command

import (
	"context"
	"strconv"

	"troupe/gateway/pgwire"
	"troupe/sql/logical"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// finished is the result of a statement that has run to its end.
type finished struct {
	tag     string
	columns []pgwire.Column
	rows    *vector.Batch
}

// Done returns the result of a statement that gives no rows.
func Done(tag string) pgwire.Result { return &finished{tag: tag} }

func counted(tag string, rows int64) pgwire.Result {
	return Done(tag + " " + strconv.FormatInt(rows, 10))
}

// texts returns a result whose columns are all text.
func texts(tag string, columns []pgwire.Column, rows ...[]string) pgwire.Result {
	b := &vector.Batch{Rows: len(rows)}
	for i := range columns {
		b.Cols = append(b.Cols, vector.New(types.ClassText))
		for _, row := range rows {
			b.Cols[i].AppendBytes([]byte(row[i]))
		}
	}
	return &finished{tag, columns, b}
}

func (f *finished) Columns() []pgwire.Column { return f.columns }
func (f *finished) Tag(int64) string         { return f.tag }
func (f *finished) Close()                   {}

func (f *finished) Next(context.Context) (rows *vector.Batch, _ error) {
	rows, f.rows = f.rows, nil
	return rows, nil
}

func columnsOf(q *logical.Query) []pgwire.Column {
	columns := make([]pgwire.Column, len(q.Output))
	for i, id := range q.Output {
		columns[i] = pgwire.Column{Name: q.Names[i], Type: q.Columns.Info(id).Type, Origin: q.Origins[i]}
	}
	return columns
}

// returned is the result of a statement that has run to its end, and held its rows.
type returned struct {
	tag     string
	columns []pgwire.Column
	rows    *heldRows
}

func (r *returned) Columns() []pgwire.Column { return r.columns }
func (r *returned) Tag(rows int64) string    { return r.tag + " " + strconv.FormatInt(rows, 10) }
func (r *returned) Close()                   { r.rows.release() }

func (r *returned) Next(context.Context) (next *vector.Batch, _ error) {
	if len(r.rows.batches) > 0 {
		next, r.rows.batches = r.rows.batches[0], r.rows.batches[1:]
	}
	return next, nil
}

// stream is the result of a query that is still running. The coordinator's QE lends it
// one batch at a time, so a client that stops reading stops the query.
type stream struct {
	columns []pgwire.Column
	cancel  context.CancelCauseFunc
	batches chan *vector.Batch
	// returned hands a batch back. lent says that one is out.
	returned chan struct{}
	lent     bool
	// err is set before ended is closed.
	ended chan struct{}
	err   error
	// succeeded is called by the reader, after the last row.
	succeeded func()
}

type batchWriter = func(context.Context, *vector.Batch) error

func startStream(columns []pgwire.Column, succeeded func(), run func(context.Context, batchWriter) error) *stream {
	ctx, cancel := context.WithCancelCause(context.Background())
	s := &stream{columns: columns, cancel: cancel, batches: make(chan *vector.Batch), returned: make(chan struct{}, 1), ended: make(chan struct{}), succeeded: succeeded}
	go func() {
		defer close(s.ended)
		s.err = run(ctx, s.lend)
	}()
	return s
}

// lend runs in the QE. If that is stopped meanwhile it writes no more, so the batch stays whole.
func (s *stream) lend(ctx context.Context, b *vector.Batch) error {
	select {
	case s.batches <- b:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	select {
	case <-s.returned:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *stream) Columns() []pgwire.Column { return s.columns }
func (s *stream) Tag(rows int64) string    { return "SELECT " + strconv.FormatInt(rows, 10) }

func (s *stream) Next(ctx context.Context) (*vector.Batch, error) {
	if s.lent {
		s.lent = false
		s.returned <- struct{}{}
	}
	if ctx.Err() == nil {
		select {
		case b := <-s.batches:
			s.lent = true
			return b, nil
		case <-s.ended:
			if s.err == nil {
				s.succeeded()
			}
			return nil, s.err
		case <-ctx.Done():
		}
	}
	s.Close()
	return nil, context.Cause(ctx)
}

func (s *stream) Close() {
	s.cancel(context.Canceled)
	<-s.ended
}
