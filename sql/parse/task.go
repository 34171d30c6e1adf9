package parse

import (
	pg_query "github.com/pganalyze/pg_query_go/v5"
)

// TaskStatement is CREATE, ALTER or DROP TASK.
type TaskStatement struct {
	// Verb is in upper case. Lenient marks IF EXISTS or IF NOT EXISTS.
	Verb, Name string
	Lenient    bool
	// These are nil if they are not given.
	Schedule, Database, User, Command *string
	Active                            *bool
}

// defaultSchedule is that of a dynamic table which names none.
const defaultSchedule = "*/5 * * * *"

// liftUpkeep handles tasks, dynamic tables and INCREMENTAL. It reports whether it has left nothing else to lift.
func (l *lifter) liftUpkeep() (done bool, err error) {
	s := l.statement
	for _, verb := range []string{"CREATE", "ALTER", "DROP"} {
		if s.startsWith(verb, "task") && len(s.tokens) > 2 {
			return true, l.liftTask(verb)
		}
	}
	switch {
	case s.startsWith("create", "incremental", "materialized", "view"):
		l.overwrite(s.from(1).to(1), "")
		l.amend = func(tree *pg_query.Node) { addOption(tree, "incremental", "true") }
	case s.startsWith("create", "dynamic", "table"):
		return false, l.liftDynamic()
	case s.startsWith("drop", "dynamic", "table"):
		l.overwrite(s.from(1).to(1), "")
		l.amend = func(tree *pg_query.Node) { tree.GetDropStmt().RemoveType = pg_query.ObjectType_OBJECT_MATVIEW }
	case s.startsWith("refresh", "dynamic", "table") && len(s.tokens) > 3:
		refresh, err := parseTree("REFRESH MATERIALIZED VIEW " + s.from(3).text())
		if err != nil {
			c := newClauses(s.from(3), s.end())
			c.fail()
			return true, c.err
		}
		l.overwrite(s, "CHECKPOINT")
		l.amend = func(tree *pg_query.Node) { tree.Node = refresh.Stmts[0].Stmt.Node }
	}
	return false, nil
}

func addOption(tree *pg_query.Node, name, value string) {
	into := tree.GetCreateTableAsStmt().Into
	into.Options = append(into.Options, pg_query.MakeSimpleDefElemNode(name, pg_query.MakeStrNode(value), -1))
}

func (l *lifter) liftDynamic() error {
	s, schedule := l.statement, defaultSchedule
	query, found := s.find("as")
	if !found || len(query.tokens) == 1 || query.from(1).startsWith("execute") || s.before(query).from(len(s.before(query).tokens)-1).startsWith(".") {
		return nil // The grammar will refuse DYNAMIC.
	}
	head := s.before(query)
	if clause := head.from(len(head.tokens) - 2); clause.startsWith("schedule") && clause.tokens[1].Token == pg_query.Token_SCONST {
		schedule = newClauses(clause.from(1), s.end()).text()
		l.overwrite(clause, "")
	}
	l.overwrite(s.from(1).to(1), "")
	l.amend = func(tree *pg_query.Node) {
		if create := tree.GetCreateTableAsStmt(); create != nil {
			create.Objtype = pg_query.ObjectType_OBJECT_MATVIEW
			addOption(tree, "schedule", schedule)
		}
	}
	return nil
}

func (l *lifter) liftTask(verb string) error {
	t, c := &TaskStatement{Verb: verb}, newClauses(l.statement.from(2), l.statement.end())
	t.Lenient = verb == "CREATE" && c.take("if", "not", "exists") || verb != "CREATE" && c.take("if", "exists")
	t.Name = c.name()
	for verb != "DROP" && c.err == nil && len(c.rest.tokens) > 0 {
		switch {
		case t.Schedule == nil && c.take("schedule"):
			t.Schedule = new(c.text())
		case t.Database == nil && c.take("database"):
			t.Database = new(c.name())
		case t.User == nil && c.take("user"):
			t.User = new(c.name())
		case t.Command == nil && c.take("as"):
			t.Command = new(c.text())
		case t.Active == nil && c.take("active"):
			t.Active = new(true)
		case t.Active == nil && c.take("not", "active"):
			t.Active = new(false)
		default:
			c.fail()
		}
	}
	if len(c.rest.tokens) > 0 || verb == "CREATE" && (t.Schedule == nil || t.Command == nil) {
		c.fail()
	}
	l.Task = t
	l.overwrite(l.statement, "CHECKPOINT")
	return c.err
}

func createsMaterialized(statement phrase) bool {
	rest := statement.from(1).skip("incremental")
	return statement.startsWith("create") && (rest.startsWith("materialized", "view") || rest.startsWith("dynamic", "table"))
}
