package command

import (
	"context"
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"troupe/gateway/pgwire"
	"troupe/sql/bind"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// Describe checks a statement that has Params, some of them unknown, but no Values.
// It returns their types, and the columns if it gives rows.
func (s *Scope) Describe(ctx context.Context) (params []types.Type, columns []pgwire.Column, err error) {
	node := s.Node
	if explain := node.GetExplainStmt(); explain != nil {
		node, columns = explain.Query, planColumns(explain)
	}
	if declare := node.GetDeclareCursorStmt(); declare != nil {
		node = declare.Query
	}
	if create := node.GetCreateTableAsStmt(); create != nil {
		node = create.Query
	}
	switch {
	case node.GetVariableShowStmt() != nil:
		return s.Params, showColumns(node.GetVariableShowStmt().Name), nil
	case node.GetCallStmt() != nil:
		return s.describeCall(ctx, node.GetCallStmt())
	case !bind.IsQuery(node):
		return s.Params, columns, nil
	}
	// Rights are checked when it runs.
	binding := s.upkeepBinding(ctx)
	binding.Describing = true
	selected, into := withoutInto(node)
	q, err := bind.Query(binding, selected)
	if err != nil {
		return nil, nil, err
	}
	if node == s.Node && q.Names != nil && into == nil {
		columns = columnsOf(q)
	}
	return binding.Params, columns, nil
}

// Run runs a statement until its columns are known, or to its end if it gives no rows.
func (s *Scope) Run(ctx context.Context) (pgwire.Result, error) {
	s.offerCatalog()
	switch n := s.Node.Node.(type) {
	case *pg.Node_LockStmt:
		return Done("LOCK TABLE"), s.lockTables(ctx, n.LockStmt)
	case *pg.Node_VariableSetStmt:
		return s.set(n.VariableSetStmt)
	case *pg.Node_VariableShowStmt:
		return s.show(n.VariableShowStmt.Name)
	case *pg.Node_AlterSystemStmt:
		return Done("ALTER SYSTEM"), s.alterSystem(n.AlterSystemStmt.Setstmt)
	case *pg.Node_CallStmt:
		return s.call(ctx, n.CallStmt)
	case *pg.Node_DoStmt:
		return Done("DO"), s.do(ctx, n.DoStmt)
	case *pg.Node_ExplainStmt:
		return s.explain(ctx, n.ExplainStmt)
	case *pg.Node_CopyStmt:
		return s.copy(ctx, n.CopyStmt)
	case *pg.Node_VacuumStmt:
		return s.analyze(ctx, n.VacuumStmt)
	case *pg.Node_CreateTableAsStmt:
		if n.CreateTableAsStmt.Objtype == pg.ObjectType_OBJECT_MATVIEW {
			return s.createMaterialized(ctx, proto.CloneOf(n.CreateTableAsStmt))
		}
		return s.query(ctx)
	case *pg.Node_SelectStmt, *pg.Node_InsertStmt, *pg.Node_UpdateStmt, *pg.Node_DeleteStmt, *pg.Node_MergeStmt:
		return s.query(ctx)
	}
	tag, define := s.definition()
	if define == nil {
		return nil, sqlerr.Unsupported("%s", statementName(s.Node))
	}
	if err := s.checkWritable(tag); err != nil {
		return nil, err
	}
	return Done(tag), define(ctx)
}

func (s *Scope) checkWritable(what string) error {
	if s.cutOff != nil {
		return s.cutOff
	} else if s.nest.sight != nil {
		return sqlerr.New(sqlerr.FeatureNotSupported, "%s is not allowed in a non-volatile function", what)
	} else if s.Settings.Enabled("transaction_read_only") {
		return sqlerr.New(sqlerr.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", what)
	}
	return nil
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// statementNames has the statements whose node is not named after their keywords.
var statementNames = map[string]string{
	"CreateTrigStmt": "CREATE TRIGGER", "ClosePortalStmt": "CLOSE",
	"RuleStmt": "CREATE RULE", "DefineStmt": "CREATE AGGREGATE, OPERATOR or TYPE",
	"CreateFdwStmt": "CREATE FOREIGN DATA WRAPPER", "AlterFdwStmt": "ALTER FOREIGN DATA WRAPPER",
}

func statementName(node *pg.Node) string {
	kind := bind.NodeKind(node)
	if name, ok := statementNames[kind]; ok {
		return name
	}
	return strings.ToUpper(wordStart.ReplaceAllString(strings.TrimSuffix(kind, "Stmt"), "$1 $2"))
}
