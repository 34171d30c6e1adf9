package command

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/gateway/pgwire"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/eval"
	"troupe/sql/plpgsql"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// This file has DO, and CALL of the procedures that users define.

func outputColumns(r *catalog.Routine) (columns []pgwire.Column) {
	for _, f := range r.Result.Fields() {
		columns = append(columns, pgwire.Column{Name: f.Name, Type: f.Type})
	}
	return columns
}

func (s *Scope) describeCall(ctx context.Context, stmt *pg.CallStmt) ([]types.Type, []pgwire.Column, error) {
	if isBuiltinProcedure(stmt) {
		called, _, err := findProcedure(stmt)
		return s.Params, called.columns, err
	}
	binding := s.binding(ctx)
	binding.Describing = true
	call, err := bind.Procedure(binding, stmt.Funccall)
	if err != nil {
		return nil, nil, err
	}
	return binding.Params, outputColumns(call.Routine.Routine), nil
}

func (s *Scope) callProcedure(ctx context.Context, stmt *pg.CallStmt) (pgwire.Result, error) {
	call, err := bind.Procedure(s.binding(ctx), stmt.Funccall)
	if err != nil {
		return nil, err
	}
	args := make([]types.Value, len(call.Inputs))
	for i, e := range call.Inputs {
		if args[i], err = eval.Value(e, &s.Env); err != nil {
			return nil, err
		}
	}
	r := call.Routine.Routine
	result := &finished{tag: "CALL", columns: outputColumns(r)}
	return result, s.runProcedure(ctx, call.Routine, args, func(outputs types.Value) error {
		if result.columns == nil {
			return nil
		} else if outputs.Null {
			return sqlerr.New(sqlerr.NullValueNotAllowed, "procedure returned null record")
		}
		result.rows = &vector.Batch{Rows: 1}
		for i, col := range result.columns {
			result.rows.Cols = append(result.rows.Cols, vector.New(col.Type.Class()))
			result.rows.Cols[i].AppendValue(outputs.Record().Value(i))
		}
		return nil
	})
}

func (s *Scope) do(ctx context.Context, stmt *pg.DoStmt) error {
	r := &catalog.Routine{Name: "inline_code_block", Language: "plpgsql", Result: types.Void, Volatility: 'v'}
	for _, o := range options(stmt.Args) {
		if o.Name == "as" {
			r.Body = o.Value
		} else {
			r.Language = o.Value
		}
	}
	if r.Language != "plpgsql" {
		return firstError(checkLanguage(r.Language), sqlerr.New(sqlerr.FeatureNotSupported, "language \"sql\" does not support inline code execution"))
	}
	return s.runProcedure(ctx, &catalog.Object{Routine: r}, nil, func(types.Value) error { return nil })
}

// runProcedure may end the scope's transaction.
func (s *Scope) runProcedure(ctx context.Context, routine *catalog.Object, args []types.Value, emit func(types.Value) error) error {
	nest := s.nest
	if nest.sight != nil {
		return s.checkWritable("CALL or DO")
	} else if nest.routineState == nil {
		nest.routineState, nest.mayEnd = newRoutineState(), !s.InBlock
	}
	return s.invoke(ctx, nest, plpgsql.Define(routine), args, routine.Routine.Result, emit)
}
