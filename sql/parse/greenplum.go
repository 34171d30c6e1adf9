package parse

import (
	"slices"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/sqlerr"
)

// DistributionKind says how a table's rows are spread over the segments.
type DistributionKind uint8

// The forms of the DISTRIBUTED clause.
const (
	ByColumns DistributionKind = iota
	Randomly
	Replicated
)

// Distribution is a DISTRIBUTED clause.
type Distribution struct {
	Kind DistributionKind
	// Columns are the distinct names after BY, and Locations their byte offsets in the source.
	Columns   []string
	Locations []int32
	// Location is the byte offset of the word DISTRIBUTED.
	Location int32
}

// parseGreenplum parses text that PostgreSQL's grammar refused with syntaxErr. It overwrites each
// clause that the grammar lacks, so that locations still point into the user's text.
func parseGreenplum(text string, syntaxErr error) (*pg_query.ParseResult, []*lifter, error) {
	tokens, err := scan(text)
	if err != nil {
		return nil, nil, err
	}
	statements := splitStatements(text, tokens)
	plain := []byte(text)
	var lifted []*lifter
	for _, statement := range statements {
		l := &lifter{statement: statement, plain: plain}
		if err := l.lift(); err != nil {
			return nil, nil, err
		}
		lifted = append(lifted, l)
	}
	if string(plain) != text {
		var tree *pg_query.ParseResult
		if tree, syntaxErr = parseTree(string(plain)); syntaxErr == nil {
			return tree, lifted, nil
		}
	}
	at := int32(sqlerr.From(syntaxErr).Offset - 1)
	for _, statement := range statements {
		if statement.start() <= at && at < statement.end() {
			if feature := unsupportedFeature(statement, at); feature != "" {
				return nil, nil, sqlerr.Unsupported("%s", feature).At(at)
			}
		}
	}
	return nil, nil, syntaxErr
}

func createsTable(statement phrase) bool {
	return statement.startsWith("create") &&
		statement.from(1).skip("global", "local", "temp", "temporary", "unlogged").startsWith("table")
}

// trailingDistribution returns the clause that ends a CREATE TABLE.
func trailingDistribution(statement phrase) (clause phrase, found bool) {
	if clause, found = statement.find("distributed", "by", "("); found {
		closing := slices.IndexFunc(clause.tokens, func(t token) bool { return t.Token == closeParen })
		return clause, closing == len(clause.tokens)-1
	}
	clause = statement.from(len(statement.tokens) - 2)
	if !clause.startsWith("distributed", "randomly") && !clause.startsWith("distributed", "replicated") {
		return phrase{}, false
	}
	// The two words may also be a name and its alias, as in "AS SELECT * FROM distributed replicated".
	_, err := parseTree(statement.text())
	return clause, err != nil
}

func readDistribution(clause phrase) (*Distribution, error) {
	d := &Distribution{Location: clause.start()}
	switch {
	case clause.from(1).startsWith("randomly"):
		d.Kind = Randomly
		return d, nil
	case clause.from(1).startsWith("replicated"):
		d.Kind = Replicated
		return d, nil
	}

	// MERGE has a column list of the same form, so the grammar folds, unquotes and truncates the names.
	const prefix = "MERGE INTO t USING u ON c WHEN NOT MATCHED THEN INSERT "
	list := clause.from(2)
	shift := list.start() - int32(len(prefix))
	tree, err := parseTree(prefix + list.text() + " VALUES (1)")
	if err == nil {
		insert := tree.Stmts[0].Stmt.GetMergeStmt().MergeWhenClauses[0].GetMergeWhenClause()
		return d, d.addColumns(insert.TargetList, shift)
	}
	e := *sqlerr.From(err)
	e.Offset = min(e.Offset+int(shift), int(list.end()))
	for i, t := range list.tokens {
		if int(t.Start) == e.Offset-1 && t.Token == pg_query.Token_IDENT && i > 1 && list.tokens[i-1].Token != comma {
			return nil, sqlerr.Unsupported("an operator class in DISTRIBUTED BY").At(t.Start)
		}
	}
	return nil, &e
}

func (d *Distribution) addColumns(targets []*pg_query.Node, shift int32) error {
	seen := make(map[string]bool, len(targets))
	for _, node := range targets {
		column := node.GetResTarget()
		at := column.Location + shift
		if len(column.Indirection) > 0 {
			return sqlerr.New(sqlerr.SyntaxError, "DISTRIBUTED BY takes only plain column names").At(at)
		}
		if seen[column.Name] {
			return sqlerr.New(sqlerr.DuplicateColumn, `duplicate column "%s" in DISTRIBUTED BY clause`, column.Name).At(at)
		}
		seen[column.Name] = true
		d.Columns, d.Locations = append(d.Columns, column.Name), append(d.Locations, at)
	}
	return nil
}

// greenplumObjects are the kinds of object that only Greenplum can CREATE, ALTER and DROP.
var greenplumObjects = [][]string{{"resource", "queue"}, {"protocol"}, {"iceberg", "table"}}

// unsupportedFeature names the Greenplum syntax that explains a syntax error at an offset, if any does.
func unsupportedFeature(statement phrase, at int32) string {
	has := func(words ...string) bool {
		rest, found := statement.find(words...)
		return found && rest.start() <= at
	}
	if statement.startsWith("create") || statement.startsWith("alter") || statement.startsWith("drop") {
		object := statement.from(1).skip("trusted")
		for _, words := range greenplumObjects {
			if object.startsWith(words...) {
				return strings.ToUpper(statement.source[statement.start():statement.tokens[0].End] + " " + strings.Join(words, " "))
			}
		}
	}
	distributed := has("distributed", "by") || has("distributed", "randomly") || has("distributed", "replicated")
	switch {
	case createsTable(statement) && slices.ContainsFunc([]string{"am", "encoding", "relopt"}, func(word string) bool { return statement.at(at).startsWith(word) }):
		return "LIKE with INCLUDING AM, ENCODING or RELOPT"
	case statement.startsWith("alter", "table") && statement.at(at).startsWith("repack"):
		return "ALTER TABLE ... REPACK"
	case statement.startsWith("explain") && has("create") && distributed:
		return "DISTRIBUTED under EXPLAIN"
	case definesRoutine(statement) && has("execute", "on", "all", "segments"):
		return "EXECUTE ON ALL SEGMENTS"
	case statement.startsWith("copy") && has("on", "segment"):
		return "COPY ON SEGMENT"
	}
	return ""
}
