package command

import (
	"context"
	"path"
	"strconv"
	"strings"

	"github.com/fxamacker/cbor/v2"
	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/gateway/pgwire"
	"troupe/sql/bind"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
	"troupe/storage/kv"
)

// procedure is one of those through which the troupe command looks after a cluster. Each takes one constant.
type procedure struct {
	columns []pgwire.Column
	run     func(s *Scope, ctx context.Context, argument string) (pgwire.Result, error)
}

var backupColumns = []pgwire.Column{{Name: "segment", Type: types.Int4}, {Name: "file", Type: types.Text}, {Name: "data", Type: types.Bytea}}

var procedures = map[string]procedure{
	"troupe_add_host": {run: func(s *Scope, ctx context.Context, address string) (pgwire.Result, error) {
		return Done("CALL"), s.Server.Node.AddHost(ctx, address)
	}},
	"troupe_grow":   {run: numbered(func(s *Scope, ctx context.Context, segments int) error { return s.Server.Node.Grow(ctx, segments) })},
	"troupe_prefer": {run: numbered(func(s *Scope, ctx context.Context, segment int) error { return s.Server.Node.Prefer(ctx, segment) })},
	"troupe_backup": {backupColumns, (*Scope).backup},
}

func numbered(run func(*Scope, context.Context, int) error) func(*Scope, context.Context, string) (pgwire.Result, error) {
	return func(s *Scope, ctx context.Context, argument string) (pgwire.Result, error) {
		number, err := types.Parse(types.Int4, []byte(argument))
		if err != nil {
			return nil, err
		}
		return Done("CALL"), run(s, ctx, int(number.Word))
	}
}

func isBuiltinProcedure(stmt *pg.CallStmt) bool {
	_, exists := procedures[strings.TrimPrefix(strings.Join(bind.Strings(stmt.Funccall.Funcname), "."), "pg_catalog.")]
	return exists
}

func findProcedure(stmt *pg.CallStmt) (_ procedure, argument string, err error) {
	names, args := stmt.Funccall.Funcname, stmt.Funccall.Args
	name := names[len(names)-1].GetString_().GetSval()
	found := procedures[name]
	if len(args) != 1 || args[0].GetAConst() == nil {
		return found, "", sqlerr.New(sqlerr.UndefinedFunction, "procedure %s takes one constant", name).At(stmt.Funccall.Location)
	}
	return found, constantText(args[0].GetAConst()), nil
}

func (s *Scope) call(ctx context.Context, stmt *pg.CallStmt) (pgwire.Result, error) {
	if !isBuiltinProcedure(stmt) {
		return s.callProcedure(ctx, stmt)
	}
	called, argument, err := findProcedure(stmt)
	if err != nil {
		return nil, err
	} else if err := firstError(s.mustBeSuperuser("look after the cluster"), s.checkAlone("this procedure")); err != nil {
		return nil, err
	}
	return called.run(s, ctx, argument)
}

// backup streams a snapshot of the cluster. A row with no file has some of a segment's records, as CBOR.
// Each file has a row with no data, and then rows with its bytes unless it is among the known ones, which are one to a line.
func (s *Scope) backup(_ context.Context, known string) (pgwire.Result, error) {
	a := &archive{cluster: s.Server.Node.Registry.Current().Cluster, known: map[string]bool{}}
	for name := range strings.SplitSeq(known, "\n") {
		a.known[name] = true
	}
	return startStream(backupColumns, s.noticeRejects, func(ctx context.Context, write batchWriter) error {
		a.write = func(b *vector.Batch) error { return write(ctx, b) }
		return s.Server.Node.Coordinator.Backup(ctx, a)
	}), nil
}

// archive turns a backup into rows.
type archive struct {
	cluster string
	known   map[string]bool
	write   func(*vector.Batch) error
}

func (a *archive) name(segment int, file string) string {
	return path.Join(a.cluster, strconv.Itoa(segment), file)
}

func (a *archive) row(segment int, file string, data []byte) error {
	b := vector.NewBatch([]types.Type{types.Int4, types.Text, types.Bytea})
	b.Rows = 1
	b.Cols[0].AppendWord(int64(segment))
	b.Cols[1].AppendBytes([]byte(file))
	b.Cols[2].AppendBytes(data)
	return a.write(b)
}

func (a *archive) Records(segment int, records []kv.Change) error {
	encoded, err := cbor.Marshal(records)
	if err != nil {
		return err
	}
	return a.row(segment, "", encoded)
}

func (a *archive) Wants(segment int, file string) (bool, error) {
	return !a.known[a.name(segment, file)], a.Data(segment, file, nil)
}

func (a *archive) Data(segment int, file string, data []byte) error {
	return a.row(segment, a.name(segment, file), data)
}
