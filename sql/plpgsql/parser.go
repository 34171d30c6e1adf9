package plpgsql

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"

	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// maxNesting is how deeply the statements of a body may nest.
const maxNesting = 1000

// program is a parsed body. It never changes, so all sessions share it.
type program struct {
	body step
	// variables starts with the routine's arguments.
	variables []*variable
	found     int
	sites     []*site
	typeNames []*pg.TypeName
	// needsSession says that it does more than compute the expressions of its sites.
	needsSession bool
	// height is how deeply its statements and expressions nest.
	height int
}

// step runs a statement.
type step func(*machine) error

// site is a statement of SQL in a body. An expression is a SELECT of it.
type site struct {
	parse.Statement
	index int
	// slots has the variables that it names, which are its parameters.
	slots     []int
	variables *bind.Variables
}

// parser reads the tokens of PostgreSQL's scanner. It panics with a refusal, which compile recovers.
type parser struct {
	*program
	routine    *catalog.Routine
	tokens     []*pg.ScanToken
	at         int
	scope      *scope
	onConflict bind.Conflict
	nesting    int
	// line is that of the byte at lineAt.
	line, lineAt int
}

type refusal struct{ *sqlerr.Error }

func compile(r *catalog.Routine) (_ *program, err error) {
	p := &parser{program: &program{}, routine: r, line: 1}
	defer func() {
		if reason := recover(); reason != nil {
			refused, ok := reason.(refusal)
			if !ok {
				panic(reason)
			}
			e := *refused.Error
			e.Offset, e.Context, err = 0, "compilation of function \""+r.Name+"\" near line "+strconv.Itoa(p.lineHere()), &e
		}
	}()
	if r.Language == "sql" {
		p.body = p.sqlBody()
		return p.program, nil
	}
	p.tokens, err = parse.Tokens(r.Body)
	p.check(err)
	p.options()
	p.arguments()
	block := p.block(p.label())
	p.body = func(m *machine) error { return m.fallOff(block(m)) }
	if p.accept(";"); p.at < len(p.tokens) {
		p.unexpected()
	}
	return p.program, nil
}

func (p *parser) options() {
	for p.accept("#") {
		switch {
		case p.accept("variable_conflict"):
			p.onConflict = bind.Conflict(p.oneOf("error", "use_variable", "use_column"))
		case p.accept("print_strict_params"):
			p.oneOf("on", "off")
		default:
			p.expect("option", "dump")
		}
	}
}

func (p *parser) check(err error) {
	if err != nil {
		panic(refusal{sqlerr.From(err)})
	}
}

func (p *parser) fail(code sqlerr.Code, format string, args ...any) {
	p.check(sqlerr.New(code, format, args...))
}

func (p *parser) unexpected() {
	if p.at >= len(p.tokens) {
		p.fail(sqlerr.SyntaxError, "syntax error at end of input")
	}
	p.fail(sqlerr.SyntaxError, "syntax error at or near \"%s\"", p.text(p.at, p.at+1))
}

func (p *parser) lineHere() int {
	if p.at < len(p.tokens) && int(p.tokens[p.at].Start) > p.lineAt {
		start := int(p.tokens[p.at].Start)
		p.line, p.lineAt = p.line+strings.Count(p.routine.Body[p.lineAt:start], "\n"), start
	}
	return p.line
}

// text returns that of the tokens [from, to).
func (p *parser) text(from, to int) string {
	if from >= to || to > len(p.tokens) {
		return ""
	}
	return p.routine.Body[p.tokens[from].Start:p.tokens[to-1].End]
}

// word returns a token in lower case, as the scanner folds it.
func (p *parser) word(at int) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, p.text(at, at+1))
}

// sees reports whether the next tokens are these.
func (p *parser) sees(words ...string) bool {
	for i, word := range words {
		if at := p.at + i; at >= len(p.tokens) || int(p.tokens[at].End-p.tokens[at].Start) != len(word) || p.word(at) != word {
			return false
		}
	}
	return true
}

func (p *parser) seesAny(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return p.sees(word) })
}

func (p *parser) accept(words ...string) bool {
	found := p.sees(words...)
	if found {
		p.at += len(words)
	}
	return found
}

func (p *parser) expect(words ...string) {
	for _, word := range words {
		p.oneOf(word)
	}
}

func (p *parser) oneOf(words ...string) int {
	at := slices.IndexFunc(words, func(word string) bool { return p.accept(word) })
	if at < 0 {
		p.unexpected()
	}
	return at
}

func (p *parser) seesToken(kind pg.Token) bool {
	return p.at < len(p.tokens) && p.tokens[p.at].Token == kind
}

// nameAt returns the name that a token is, or "".
func (p *parser) nameAt(at int) string {
	if at >= len(p.tokens) {
		return ""
	}
	name := p.word(at)
	if t := p.tokens[at]; t.Token != pg.Token_IDENT && t.Token != pg.Token_PARAM && t.KeywordKind == pg.KeywordKind_NO_KEYWORD {
		return ""
	} else if name[0] == '"' {
		name = p.text(at, at+1)
		name = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
	}
	return string(types.ClipName([]byte(name)))
}

func (p *parser) name() string {
	name := p.nameAt(p.at)
	if name == "" {
		p.unexpected()
	}
	p.at++
	return name
}

func (p *parser) dottedName() []string {
	parts := []string{p.name()}
	for p.accept(".") {
		parts = append(parts, p.name())
	}
	return parts
}

// literal reads a string constant.
func (p *parser) literal() string {
	if !p.seesToken(pg.Token_SCONST) {
		p.unexpected()
	}
	p.at++
	return firstTarget(p.parsed("SELECT " + p.text(p.at-1, p.at)).Node).GetAConst().GetSval().GetSval()
}

func firstTarget(stmt *pg.Node) *pg.Node {
	return stmt.GetSelectStmt().TargetList[0].GetResTarget().Val
}

// until returns the text up to the first of some words that is outside brackets, and stops before that word.
func (p *parser) until(ends ...string) string {
	from := p.at
	for depth := 0; depth > 0 || !p.seesAny(ends...); p.at++ {
		if p.seesAny("(", "[") {
			depth++
		} else if p.seesAny(")", "]") {
			depth--
		}
		if depth < 0 || p.at >= len(p.tokens) || p.sees(";") {
			p.unexpected()
		}
	}
	return p.text(from, p.at)
}

func (p *parser) parsed(text string) parse.Statement {
	statements, err := parse.Parse(text)
	if p.check(err); len(statements) != 1 {
		p.unexpected()
	}
	return statements[0]
}

// expression reads one, as until does.
func (p *parser) expression(ends ...string) *site {
	text := p.until(ends...)
	if text == "" {
		p.fail(sqlerr.SyntaxError, "missing expression at or near \"%s\"", p.text(p.at, p.at+1))
	}
	return p.sql("SELECT " + text)
}

// expressions reads a list.
func (p *parser) expressions(ends ...string) (list []*site) {
	for more := true; more; more = p.accept(",") {
		list = append(list, p.expression(append(ends, ",")...))
	}
	return list
}

// sql makes a site of a statement, with the variables that are in scope.
func (p *parser) sql(text string) *site {
	s, params := p.newSite(p.parsed(text)), map[string][2]int{}
	note := func(name []string) {
		if v, parts := p.scope.find(name); v != nil {
			if !slices.Contains(s.slots, v.slot) {
				s.slots = append(s.slots, v.slot)
			}
			params[nameKey(name)] = [2]int{slices.Index(s.slots, v.slot), parts}
		}
	}
	for _, ref := range parse.All[*pg.ColumnRef](s.Node) {
		note(bind.Strings(ref.Fields))
	}
	for _, ref := range parse.All[*pg.ParamRef](s.Node) {
		note([]string{"$" + strconv.Itoa(int(ref.Number))})
	}
	s.variables = &bind.Variables{OnConflict: p.onConflict, Find: func(name []string) (param, parts int) {
		found := params[nameKey(name)]
		return found[0], found[1]
	}}
	return s
}

func (p *parser) newSite(stmt parse.Statement) *site {
	s := &site{Statement: stmt, index: len(p.sites)}
	p.sites, p.height = append(p.sites, s), max(p.height, p.nesting+heightOf(stmt.Node))
	return s
}

func heightOf(tree proto.Message) (height int) {
	parse.Walk(tree, func(m proto.Message) bool {
		if m != tree {
			height = max(height, heightOf(m))
		}
		return m == tree
	})
	return height + 1
}
