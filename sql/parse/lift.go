package parse

import (
	"slices"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"troupe/sql/sqlerr"
)

// Additions are the clauses that PostgreSQL 16's grammar lacks.
type Additions struct {
	// Task is a statement that leaves CHECKPOINT in the tree.
	Task *TaskStatement
	// Distribution is nil if there is no clause. In ALTER TABLE it leaves SET (reorganize) in the tree.
	Distribution *Distribution
	Encodings    []Encoding
	// Partitions is a classic PARTITION BY. PartitionActions leave SET LOGGED in the tree.
	Partitions       *PartitionClause
	PartitionActions []PartitionAction
	// Expands marks ALTER TABLE ... EXPAND TABLE, which leaves SET LOGGED in the tree.
	Expands bool
	// NotEnforced has the locations of the foreign keys that are NOT ENFORCED.
	NotEnforced []int32
	// Placed marks an ALTER FUNCTION with EXECUTE ON or the like, which leaves COST 0 in the tree.
	Placed bool
	// External has the clauses of CREATE EXTERNAL TABLE, which leaves CREATE TABLE in the tree, or those that Greenplum adds to COPY.
	External       []ExternalOption
	ExternalRights []ExternalRight
	// OnResourceGroup marks a statement on one, which leaves CREATE or DROP PUBLICATION or ALTER DATABASE in the tree.
	OnResourceGroup bool
	// ResourceGroup is the one that a statement on a role names.
	ResourceGroup string
}

// Encoding is an ENCODING clause. ALTER COLUMN's SET ENCODING is not one: it reads as SET.
type Encoding struct {
	// Column is empty for DEFAULT COLUMN ENCODING.
	Column  string
	Options []*pg_query.Node
}

// lifter takes the additions out of one statement.
type lifter struct {
	Additions
	statement phrase
	// plain is the whole text, as the grammar is to see it.
	plain []byte

	// These wait for the tree, which tells what they belong to.
	inlineEncodings  map[int32][]*pg_query.Node
	enforcements     []phrase
	orientationsRows []int32
	// amend, if set, makes the tree say what the text could not.
	amend func(*pg_query.Node)
}

// overwrite replaces a part by text that is no longer, and blanks.
func (l *lifter) overwrite(part phrase, text string) {
	copy(l.plain[part.start():part.end()], text+strings.Repeat(" ", int(part.end()-part.start())))
}

func (l *lifter) lift() error {
	if done, err := l.liftResourceGroup(); done || err != nil {
		return err
	}
	if done, err := l.liftUpkeep(); done || err != nil {
		return err
	}
	if done, err := l.liftExternal(); done || err != nil {
		return err
	}
	if definesRoutine(l.statement) {
		l.liftAttributes()
		return nil
	}
	lift := l.liftAlter
	if createsTable(l.statement) || createsMaterialized(l.statement) {
		if err := l.liftPartitions(); err != nil {
			return err
		}
		lift = l.liftCreate
	} else if !l.statement.startsWith("alter", "table") {
		return nil
	} else if done, err := l.liftPartitionActions(); done {
		return err
	}
	l.inlineEncodings = map[int32][]*pg_query.Node{}
	for i := range l.statement.tokens {
		// The grammar takes any word as an option's value but the few keywords of ROW's kind.
		if option := l.statement.from(i); option.startsWith("orientation", "=", "row", ",") || option.startsWith("orientation", "=", "row", ")") {
			l.overwrite(option.from(2).to(1), "''")
			l.orientationsRows = append(l.orientationsRows, option.start())
		}
	}
	return lift()
}

func (l *lifter) liftCreate() (err error) {
	if clause, found := trailingDistribution(l.statement); found {
		if l.Distribution, err = readDistribution(clause); err != nil {
			return err
		}
		l.overwrite(clause, "")
	}
	opening, _ := l.statement.find("(")
	list, closed := opening.group()
	if _, isQuery := l.statement.find("as"); isQuery || !closed {
		return nil
	}
	kept := 0
	for i, element := range list.to(len(list.tokens) - 1).from(1).items() {
		switch {
		case element.startsWith("default", "column", "encoding", "("):
			err = l.liftEncodingElement(element, "", element.from(3))
		case element.startsWith("column") && len(element.tokens) > 2 && element.from(2).startsWith("encoding", "("):
			err = l.liftEncodingElement(element, element.from(1).to(1).text(), element.from(3))
		default:
			if err, kept = l.liftElement(element), kept+1; err == nil && kept > 1 {
				continue
			}
		}
		if err != nil {
			return err
		}
		if i > 0 && len(element.tokens) > 0 { // No element that stays is on both sides of its comma.
			l.overwrite(list.from(len(list.before(list.at(element.start())).tokens)-1).to(1), "")
		}
	}
	return nil
}

func (l *lifter) liftEncodingElement(element phrase, column string, options phrase) error {
	encoding, err := readEncoding(column, options)
	l.Encodings = append(l.Encodings, encoding)
	l.overwrite(element, "")
	return err
}

// readEncoding has the grammar read a column's name, if there is one, and a list of options.
func readEncoding(column string, options phrase) (Encoding, error) {
	prefix := "ALTER TABLE t "
	if column != "" {
		prefix += "ALTER COLUMN " + column
	}
	tree, err := parseTree(prefix + " SET " + options.text())
	if err == nil && len(tree.Stmts[0].Stmt.GetAlterTableStmt().GetCmds()) == 1 {
		command := tree.Stmts[0].Stmt.GetAlterTableStmt().Cmds[0].GetAlterTableCmd()
		return Encoding{command.Name, command.Def.GetList().GetItems()}, nil
	}
	return Encoding{}, sqlerr.New(sqlerr.SyntaxError, "syntax error in ENCODING clause").At(options.start())
}

// liftElement handles the definition of one column or constraint.
func (l *lifter) liftElement(element phrase) error {
	for rest, found := element.find("enforced"); found; rest, found = rest.from(1).find("enforced") {
		head := element.before(rest)
		_, refers := head.find("references")
		if _, checks := head.find("check"); !refers && !checks {
			continue
		}
		switch previous := element.from(len(head.tokens) - 1); {
		case previous.startsWith("not"):
			l.enforcements = append(l.enforcements, previous.to(2))
		case !followedByName(previous):
			l.enforcements = append(l.enforcements, rest.to(1))
		default:
			continue
		}
		l.overwrite(l.enforcements[len(l.enforcements)-1], "")
	}
	rest, found := element.find("encoding", "(")
	clause, closed := rest.group()
	if n := len(element.before(rest).tokens); !found || !closed || n < 2 || followedByName(element.from(n-1)) {
		return nil
	}
	encoding, err := readEncoding("", clause.from(1))
	l.inlineEncodings[clause.start()] = encoding.Options
	l.overwrite(clause, "")
	return err
}

func followedByName(p phrase) bool {
	return slices.ContainsFunc([]string{"references", "constraint", "."}, func(word string) bool { return p.startsWith(word) })
}

func (l *lifter) liftAlter() error {
	if rest, found := l.statement.find("expand", "table"); found && len(rest.tokens) == 2 {
		l.Expands = true
		l.overwrite(rest, "SET LOGGED")
	}
	for _, command := range l.statement.items() {
		if _, adds := command.find("add"); adds {
			if err := l.liftElement(command); err != nil {
				return err
			}
		}
		if rest, found := command.find("set", "encoding", "("); found {
			l.overwrite(rest.from(1).to(1), "")
		}
		if rest, found := command.find("set", "access", "method"); found && len(rest.tokens) > 4 && rest.from(4).startsWith("with", "(") {
			l.overwrite(rest.from(4).to(1), ",SET")
		}
		if err := l.liftRedistribution(command); err != nil {
			return err
		}
	}
	return nil
}

// liftRedistribution handles SET [WITH (reorganize = ...)] [DISTRIBUTED ...].
func (l *lifter) liftRedistribution(command phrase) (err error) {
	replacement := "(reorganize=0)"
	rest, found := command.find("set", "with", "(")
	if options, closed := rest.group(); found && closed {
		l.overwrite(rest.from(1).to(1), "")
		rest, replacement = rest.from(len(options.tokens)), ""
	} else if rest, found = command.find("set", "distributed"); found {
		rest = rest.from(1)
	}
	group, _ := rest.group()
	if len(rest.tokens) == 2 && (rest.startsWith("distributed", "randomly") || rest.startsWith("distributed", "replicated")) ||
		rest.startsWith("distributed", "by", "(") && len(group.tokens) == len(rest.tokens) {
		if l.Distribution != nil {
			return sqlerr.New(sqlerr.SyntaxError, "cannot have multiple SET DISTRIBUTED subcommands").At(rest.start())
		}
		l.Distribution, err = readDistribution(rest)
		l.overwrite(rest, replacement)
	}
	return err
}

// attach returns the additions, each joined to the column or constraint that precedes it in the tree.
func (l *lifter) attach(tree *pg_query.Node) (Additions, error) {
	if l.amend != nil {
		l.amend(tree)
	}
	if len(l.inlineEncodings)+len(l.enforcements)+len(l.orientationsRows) == 0 {
		return l.Additions, nil
	}
	var columns []*pg_query.ColumnDef
	var constraints []*pg_query.Constraint
	Walk(tree, func(m proto.Message) bool {
		switch n := m.(type) {
		case *pg_query.ColumnDef:
			columns = append(columns, n)
		case *pg_query.Constraint:
			if !strings.HasPrefix(n.Contype.String(), "CONSTR_ATTR") {
				constraints = append(constraints, n)
			}
		case *pg_query.DefElem:
			if slices.Contains(l.orientationsRows, n.Location) {
				n.Arg = pg_query.MakeStrNode("row")
			}
		}
		return true
	})
	for at, options := range l.inlineEncodings {
		column := lastBefore(columns, at)
		if column == nil {
			return Additions{}, sqlerr.New(sqlerr.SyntaxError, "misplaced ENCODING clause").At(at)
		}
		l.Encodings = append(l.Encodings, Encoding{column.Colname, options})
	}
	for _, clause := range l.enforcements {
		switch c, negated := lastBefore(constraints, clause.start()), clause.startsWith("not"); {
		case c.GetContype() == pg_query.ConstrType_CONSTR_FOREIGN && negated:
			l.NotEnforced = append(l.NotEnforced, c.Location)
		case c.GetContype() != pg_query.ConstrType_CONSTR_FOREIGN && c.GetContype() != pg_query.ConstrType_CONSTR_CHECK:
			return Additions{}, sqlerr.New(sqlerr.SyntaxError, "misplaced %s clause", strings.ToUpper(clause.text())).At(clause.start())
		case negated:
			return Additions{}, sqlerr.Unsupported("a CHECK constraint that is NOT ENFORCED").At(clause.start())
		}
	}
	return l.Additions, nil
}

func lastBefore[N located](nodes []N, at int32) (last N) {
	for _, node := range nodes {
		if node.GetLocation() < at && node.GetLocation() >= last.GetLocation() {
			last = node
		}
	}
	return last
}
