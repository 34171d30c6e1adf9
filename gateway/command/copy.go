package command

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/actors/message"
	"troupe/dtx/lock"
	"troupe/gateway/activity"
	"troupe/gateway/pgwire"
	"troupe/slices/exec"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/sql/vector"
	"troupe/storage/external"
)

func (s *Scope) copy(ctx context.Context, stmt *pg.CopyStmt) (pgwire.Result, error) {
	switch {
	case stmt.IsProgram:
		return nil, sqlerr.Unsupported("COPY with PROGRAM")
	case stmt.WhereClause != nil:
		return nil, sqlerr.Unsupported("COPY with WHERE")
	case stmt.Filename != "" && !filepath.IsAbs(stmt.Filename):
		return nil, sqlerr.New(sqlerr.InvalidName, "relative path not allowed for COPY with a file").
			WithHint("COPY names a file of the server. For one of the client, use psql's \\copy.")
	}
	if stmt.Filename != "" {
		if err := s.mustBeSuperuser("COPY to or from a file of the server"); err != nil {
			return nil, sqlerr.From(err).WithHint("Anyone can COPY to stdout or from stdin, as psql's \\copy does.")
		}
	}
	var added []external.Option
	for _, o := range s.External {
		added = append(added, external.Option{Name: o.Name, Value: o.Value, HasValue: true})
	}
	limit, added, err := external.TakeRejectLimit(added)
	if err != nil {
		return nil, err
	}
	format, err := external.NewFormat(append(options(stmt.Options), added...), s.Settings.Encoding())
	if err != nil {
		return nil, err
	}
	format.Clock = s.Env.Clock()
	var rows int64
	switch {
	case limit != nil && (format.Binary() || !stmt.IsFrom):
		err = sqlerr.Unsupported("SEGMENT REJECT LIMIT in COPY TO or in BINARY mode")
	case stmt.IsFrom:
		rows, err = s.copyFrom(ctx, stmt, format, external.NewRejects(limit))
	default:
		rows, err = s.copyTo(ctx, stmt, format)
	}
	return counted("COPY", rows), err
}

// copiedColumns returns the positions of the columns that a COPY names, or of all.
func copiedColumns(table *catalog.Table, list []*pg.Node) (positions []int, err error) {
	for _, name := range bind.Strings(list) {
		at := table.ColumnIndex(name)
		if at < 0 {
			return nil, sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" of relation \"%s\" does not exist", name, table.Name)
		} else if slices.Contains(positions, at) {
			return nil, duplicateColumn(name)
		} else if table.Columns[at].Generated == catalog.Stored {
			return nil, sqlerr.New(sqlerr.InvalidColumnReference, "column \"%s\" is a generated column", name).WithDetail("Generated columns cannot be used in COPY.")
		}
		positions = append(positions, at)
	}
	for at := 0; len(list) == 0 && at < len(table.Columns); at++ {
		if table.Columns[at].Generated != catalog.Stored {
			positions = append(positions, at)
		}
	}
	return positions, nil
}

func (s *Scope) copyFrom(ctx context.Context, stmt *pg.CopyStmt, format external.Format, rejects *external.Rejects) (rows int64, err error) {
	if err := s.checkWritable("COPY FROM"); err != nil {
		return 0, err
	}
	object, err := s.writableAs(ctx, bind.WrittenName(stmt.Relation), lock.RowExclusive)
	if err != nil {
		return 0, err
	}
	table := object.Table
	positions, err := copiedColumns(table, stmt.Attlist)
	if err != nil {
		return 0, err
	}
	var columns []external.Column
	for _, at := range positions {
		col := table.Columns[at]
		columns = append(columns, external.Column{Name: col.Name, Type: col.Type, NotNull: col.NotNull})
	}
	if err := format.CheckRead(columns); err != nil {
		return 0, err
	}
	q, err := bind.Load(s.binding(ctx), object, positions)
	if err != nil {
		return 0, err
	}
	p, err := s.plan(ctx, q)
	if err != nil {
		return 0, err
	}
	reading, stopReading := context.WithCancel(ctx)
	defer stopReading()
	source, err := s.openSource(reading, stmt.Filename, pgwire.CopyShape{Columns: len(columns), Binary: format.Binary()})
	if err != nil {
		return 0, err
	}
	defer func() { err = firstError(err, source.Close()) }()
	progress := &activity.Copy{Relation: object.ID, From: true, File: stmt.Filename != ""}
	if info, err := os.Stat(stmt.Filename); err == nil {
		progress.TotalBytes = info.Size()
	}
	defer s.Activity.Copying(progress)()
	input := &activity.CopyReader{Copy: progress, Source: source, Task: ctx}
	reader, err := external.NewReader(external.Input{Data: input, File: stmt.Filename, Rejects: rejects}, format, table.Name, columns)
	if err != nil {
		return 0, err
	}
	read := func(qe context.Context, b *vector.Batch, maxRows int) error {
		// A QE that is stopped must not stay waiting for the client.
		defer context.AfterFunc(qe, stopReading)()
		input.Task = qe
		err := reader.Read(b, maxRows)
		if err == nil {
			progress.Rows.Add(int64(b.Rows))
		}
		return err
	}
	done, err := s.complete(ctx, message.Dispatch{Plan: p, Client: exec.Client{Read: read}}, false)
	if rejects != nil {
		if err = firstError(err, s.logRejects(object, rejects.Limit, rejects.Count, rejects.Rows)); err == nil {
			s.noticeRejects()
		}
	}
	return done.counted, err
}

func firstError(first, second error) error {
	if first != nil {
		return first
	}
	return second
}

func (s *Scope) openSource(ctx context.Context, path string, shape pgwire.CopyShape) (io.ReadCloser, error) {
	if path == "" {
		return s.Client.CopyIn(ctx, shape)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "\"%s\" is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fileError(path, "reading", err)
	}
	return file, nil
}

func fileError(path, purpose string, err error) error {
	code := sqlerr.From(err).Code
	if errors.Is(err, os.ErrNotExist) {
		code = sqlerr.UndefinedFile
	} else if errors.Is(err, os.ErrPermission) {
		code = sqlerr.InsufficientPrivilege
	}
	return sqlerr.New(code, "could not open file \"%s\" for %s: %v", path, purpose, errors.Unwrap(err)).
		WithHint("COPY names a file of the server. For one of the client, use psql's \\copy.")
}

// copiedQuery returns the query whose rows a COPY TO writes.
func (s *Scope) copiedQuery(ctx context.Context, stmt *pg.CopyStmt) (*pg.Node, error) {
	if stmt.Query != nil {
		if !bind.IsQuery(stmt.Query) {
			return nil, sqlerr.Unsupported("COPY of %s", statementName(stmt.Query))
		}
		return stmt.Query, nil
	}
	found, err := s.relation(ctx, bind.WrittenName(stmt.Relation), lock.AccessShare)
	if err != nil {
		return nil, err
	}
	if found.IsForeign() {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "cannot copy from foreign table \"%s\"", found.Key.Name).WithHint("Try the COPY (SELECT ...) TO variant.")
	} else if found.View != nil {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "cannot copy from view \"%s\"", found.Key.Name).WithHint("Try the COPY (SELECT ...) TO variant.")
	}
	positions, err := copiedColumns(found.Table, stmt.Attlist)
	all := &pg.SelectStmt{FromClause: []*pg.Node{{Node: &pg.Node_RangeVar{RangeVar: stmt.Relation}}}}
	for _, at := range positions {
		column := pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(found.Table.Columns[at].Name)}, -1)
		all.TargetList = append(all.TargetList, pg.MakeResTargetNodeWithVal(column, -1))
	}
	return &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: all}}, err
}

func (s *Scope) copyTo(ctx context.Context, stmt *pg.CopyStmt, format external.Format) (rows int64, err error) {
	node, err := s.copiedQuery(ctx, stmt)
	if err != nil {
		return 0, err
	}
	q, err := s.bindPlain(ctx, node)
	if err != nil {
		return 0, err
	} else if q.Names == nil {
		return 0, sqlerr.New(sqlerr.FeatureNotSupported, "COPY query must have a RETURNING clause")
	}
	var columns []external.Column
	for _, col := range columnsOf(q) {
		columns = append(columns, external.Column{Name: col.Name, Type: col.Type})
	}
	if err := format.CheckWrite(columns); err != nil {
		return 0, err
	}
	result, err := s.startQuery(ctx, q)
	if err != nil {
		return 0, err
	}
	defer result.Close()
	target, finish, err := s.openTarget(stmt.Filename, pgwire.CopyShape{Columns: len(columns), Binary: format.Binary()})
	if err != nil {
		return 0, err
	}
	defer func() { err = firstError(err, finish(err == nil)) }()
	progress := &activity.Copy{File: stmt.Filename != ""}
	if stmt.Relation != nil && len(q.Origins) > 0 {
		progress.Relation = uint64(q.Origins[0].Relation)
	}
	defer s.Activity.Copying(progress)()
	writer, err := external.NewWriter(activity.CopyWriter{Copy: progress, Target: target}, format, columns)
	for err == nil {
		var b *vector.Batch
		if b, err = result.Next(ctx); b == nil {
			break
		}
		rows, err = rows+int64(b.Rows), writer.Write(b)
		progress.Rows.Store(rows)
	}
	if err != nil {
		return rows, err
	}
	return rows, writer.Finish()
}

// openTarget returns where a COPY TO writes, and what ends that.
func (s *Scope) openTarget(path string, shape pgwire.CopyShape) (target io.Writer, finish func(complete bool) error, err error) {
	if path == "" {
		client, err := s.Client.CopyOut(shape)
		return client, func(complete bool) error {
			if !complete {
				return nil // The error ends the copy.
			}
			return client.Close()
		}, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, nil, fileError(path, "writing", err)
	}
	buffered := bufio.NewWriter(file)
	return buffered, func(bool) error { return firstError(buffered.Flush(), file.Close()) }, nil
}
