package schedule

import (
	"context"
	"errors"
	"io"
	"math"
	"runtime/debug"
	"strings"
	"time"

	"troupe/actors/coordinator"
	"troupe/gateway/pgwire"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
)

// maxRecordedBytes is how much of a command or a message the history keeps.
const maxRecordedBytes = 2 << 10

func clipped(text string) string {
	if len(text) > maxRecordedBytes {
		return strings.ToValidUTF8(text[:maxRecordedBytes], "") + "..."
	}
	return text
}

// perform runs a task once. A coordinator that has been replaced cannot record the start, and so runs nothing.
func (s *Scheduler) perform(ctx context.Context, j job, owner *catalog.Object) {
	run := coordinator.Run{
		// Clients' pids count up from 1.
		Task: j.object.ID, Role: owner.ID, PID: math.MaxInt32 - int32(j.object.ID%(1<<30)), Database: j.task.Database, User: owner.Key.Name,
		Command: clipped(parse.WithoutSecrets(j.task.Command)), Status: coordinator.Running, StartMicros: time.Now().UnixMicro(),
	}
	err := s.Coordinator.TaskRuns.Record(&run)
	if err == nil {
		statements, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		tag, failure := s.execute(statements, j, pgwire.Login{
			PID: run.PID, User: run.User, Database: run.Database, Settings: map[string]string{"application_name": "task"}, Signals: signals(cancel),
		})
		if run.Status, run.Message, run.EndMicros = coordinator.Succeeded, tag, time.Now().UnixMicro(); failure != nil {
			run.Status, run.Message = coordinator.Failed, clipped("ERROR: "+sqlerr.From(failure).Message)
		}
		if !errors.Is(context.Cause(ctx), errDropped) {
			err = s.Coordinator.TaskRuns.Record(&run)
		}
	}
	if err != nil && ctx.Err() == nil {
		s.Log.Warn("could not record the run of a task", "task", j.task.Name, "error", err)
	}
}

// execute runs a task's command as a client's Query message would, and returns the last tag.
func (s *Scheduler) execute(ctx context.Context, j job, login pgwire.Login) (tag string, err error) {
	defer func() {
		if reason := recover(); reason != nil {
			s.Log.Error("a task failed", "task", j.task.Name, "panic", reason, "stack", string(debug.Stack()))
			err = sqlerr.New(sqlerr.InternalError, "%v", reason)
		}
	}()
	session, err := s.Open(ctx, login, nobody{}, !j.object.IsDynamic())
	if err != nil {
		return "", err
	}
	defer session.Close()
	statements, err := session.Parse(j.task.Command)
	for i := 0; i < len(statements) && err == nil; i++ {
		tag, err = complete(ctx, statements[i], len(statements) == 1)
	}
	if err != nil {
		return "", err
	} else if session.Status() != pgwire.Idle {
		return "", sqlerr.New(sqlerr.InvalidTransactionTermination, "the task left a transaction open, which has been rolled back")
	}
	return tag, session.Sync(ctx)
}

func complete(ctx context.Context, statement pgwire.Statement, alone bool) (tag string, _ error) {
	result, err := statement.Start(ctx, nil, nil, alone)
	if err != nil {
		return "", err
	}
	defer result.Close()
	var rows int64
	for result.Columns() != nil {
		b, err := result.Next(ctx)
		if err != nil {
			return "", err
		} else if b == nil {
			break
		}
		rows += int64(b.Rows)
	}
	return result.Tag(rows), nil
}

// signals implements pgwire.Signals. Either ends the run.
type signals context.CancelCauseFunc

func (cancel signals) Cancel()    { cancel(pgwire.ErrCanceled) }
func (cancel signals) Terminate() { cancel(pgwire.ErrCanceled) }

// nobody is the client of a task.
type nobody struct{}

var errNoClient = sqlerr.New(sqlerr.FeatureNotSupported, "cannot COPY to or from the client in a task")

func (nobody) CopyIn(context.Context, pgwire.CopyShape) (io.ReadCloser, error) {
	return nil, errNoClient
}
func (nobody) CopyOut(pgwire.CopyShape) (io.WriteCloser, error) { return nil, errNoClient }

func (nobody) Deallocate(name string) error {
	return sqlerr.New(sqlerr.InvalidSQLStatementName, "prepared statement \"%s\" does not exist", name)
}

func (nobody) Notice(string, *sqlerr.Error)                {}
func (nobody) DeallocateAll()                              {}
func (nobody) Portal(string, int64) (pgwire.Result, error) { return nil, nil }
func (nobody) ClosePortal(string) bool                     { return false }
func (nobody) PortalsOpened() int                          { return 0 }
func (nobody) StopPortals(int)                             {}
