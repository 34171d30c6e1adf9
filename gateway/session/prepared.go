package session

import (
	"cmp"
	"context"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"troupe/gateway/command"
	"troupe/gateway/pgwire"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// prepared is a statement of PREPARE. Those of the protocol are the connection's.
type prepared struct {
	parse.Statement
	params []types.Type
	cache  command.PlanCache
}

func (s *statement) prepare(ctx context.Context, stmt *pg.PrepareStmt, scope *command.Scope) (pgwire.Result, error) {
	if s.prepared[stmt.Name] != nil {
		return nil, sqlerr.New(sqlerr.DuplicatePreparedStatement, "prepared statement \"%s\" already exists", stmt.Name)
	}
	scope.Node, scope.Params = stmt.Query, nil
	for _, name := range stmt.Argtypes {
		t, err := scope.Type(ctx, name.GetTypeName())
		if err != nil {
			return nil, err
		}
		scope.Params = append(scope.Params, t.Base())
	}
	params, _, err := scope.Describe(ctx)
	if err == nil {
		s.prepared[stmt.Name] = &prepared{Statement: scope.Statement, params: params}
	}
	return command.Done("PREPARE"), err
}

// substitute puts a prepared statement in the place of an EXECUTE, or of one under EXPLAIN or CREATE TABLE AS,
// and computes its parameters unless the statement is only being described.
func (s *session) substitute(ctx context.Context, scope *command.Scope, describing bool) (substituted bool, err error) {
	explain, create := scope.Node.GetExplainStmt(), scope.Node.GetCreateTableAsStmt()
	stmt := cmp.Or(scope.Node.GetExecuteStmt(), explain.GetQuery().GetExecuteStmt(), create.GetQuery().GetExecuteStmt())
	if stmt == nil {
		return false, nil
	}
	p := s.prepared[stmt.Name]
	if p != nil {
		p.params = scope.Refreshed(p.params)
	}
	switch {
	case p == nil:
		return false, sqlerr.New(sqlerr.InvalidSQLStatementName, "prepared statement \"%s\" does not exist", stmt.Name)
	case create != nil && p.Node.GetSelectStmt() == nil:
		return false, sqlerr.New(sqlerr.WrongObjectType, "prepared statement is not a SELECT")
	case len(p.params) == 0: // PostgreSQL then ignores any that are given.
		scope.Values = nil
	case len(stmt.Params) != len(p.params):
		return false, sqlerr.New(sqlerr.SyntaxError, "wrong number of parameters for prepared statement \"%s\"", stmt.Name).
			WithDetail("Expected %d parameters but got %d.", len(p.params), len(stmt.Params))
	case !describing:
		if scope.Values, err = scope.Arguments(ctx, stmt.Params, p.params); err != nil {
			return false, err
		}
	}
	if scope.Params, scope.Source, scope.Node, scope.Cache = p.params, p.Source, p.Node, &p.cache; explain != nil {
		scope.Node = &pg.Node{Node: &pg.Node_ExplainStmt{ExplainStmt: &pg.ExplainStmt{Query: p.Node, Options: explain.Options}}}
	} else if create != nil {
		create = proto.CloneOf(create)
		create.Query, scope.Node = p.Node, &pg.Node{Node: &pg.Node_CreateTableAsStmt{CreateTableAsStmt: create}}
	}
	return true, nil
}

func (s *session) deallocate(name string) (pgwire.Result, error) {
	switch {
	case name == "":
		clear(s.prepared)
		s.client.DeallocateAll()
		return command.Done("DEALLOCATE ALL"), nil
	case s.prepared[name] != nil:
		delete(s.prepared, name)
		return command.Done("DEALLOCATE"), nil
	}
	return command.Done("DEALLOCATE"), s.client.Deallocate(name)
}
