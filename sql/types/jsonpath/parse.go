package jsonpath

import (
	"strconv"
	"strings"

	"troupe/sql/function/pattern"
	"troupe/sql/sqlerr"
	"troupe/sql/types/jsonb"
	"troupe/sql/types/jsontext"
)

// MaxBytes is the size of the longest path.
const MaxBytes = 1 << 20

// parser keeps its first error, after which it sees only the end of the text, and returns nodes that mean nothing.
type parser struct {
	token token
	rest  string
	err   error
	// These count what encloses the token.
	depth, filters, subscripts int
}

// Parse reads a path, which is valid UTF-8.
func Parse(text string) (*Path, error) {
	if len(text) > MaxBytes {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "a jsonpath cannot exceed %d bytes", MaxBytes)
	}
	p := parser{rest: text}
	if p.advance(); p.token.kind == endToken && p.err == nil {
		return nil, sqlerr.New(sqlerr.InvalidTextRepresentation, `invalid input syntax for type jsonpath: "%s"`, text)
	}
	path := &Path{Strict: !p.accept("lax") && p.accept("strict")}
	path.Root = p.operation(0)
	p.require(p.token.kind == endToken)
	return path, p.err
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err, p.token, p.rest = err, token{}, ""
	}
}

func (p *parser) require(ok bool) {
	switch {
	case ok || p.err != nil:
	case p.token.kind == endToken:
		p.fail(syntaxError("syntax error at end of jsonpath input"))
	default:
		p.fail(syntaxError(`syntax error at or near "%s" of jsonpath input`, p.token.text))
	}
}

// advance returns the text of the token that it passes.
func (p *parser) advance() (passed string) {
	var err error
	passed = p.token.text
	if p.token, p.rest, err = cutToken(p.rest); err != nil {
		p.fail(err)
	}
	return passed
}

func (p *parser) at(text string) bool {
	return (p.token.kind == symbolToken || p.token.kind == wordToken) && len(text) == len(p.token.text) && strings.EqualFold(p.token.text, text)
}

// accept passes a symbol or keyword, if it comes next.
func (p *parser) accept(text string) bool {
	found := p.at(text)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(text string) { p.require(p.accept(text)) }

func (p *parser) quoted() string {
	p.require(p.token.kind == stringToken)
	return p.advance()
}

// over notes that a node holds another, and refuses a tree too high to be walked.
func (p *parser) over(n, child *Node) *Node {
	if n.height = max(n.height, child.height+1); n.height > jsontext.MaxDepth {
		p.fail(jsontext.ErrTooDeep)
	}
	return child
}

// apply makes the node of an operator. Only the logical ones and Filter take conditions.
func (p *parser) apply(op Op, left, right *Node) *Node {
	n := &Node{Op: op, Left: left, Right: right}
	for _, operand := range [...]*Node{left, right} {
		if operand != nil {
			p.require(p.over(n, operand).isCondition() == (op <= And || op == Not || op == IsUnknown || op == Filter))
		}
	}
	return n
}

var infixes = [...]Op{Or, And, Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, Add, Subtract, Multiply, Divide, Modulo}

// operation reads operands that are joined by operators of at least a precedence.
func (p *parser) operation(lowest int) *Node {
	if p.depth++; p.depth > jsontext.MaxDepth {
		p.fail(jsontext.ErrTooDeep)
	}
	defer func() { p.depth-- }()
	for left := p.operand(); ; {
		op, found := p.infix(lowest)
		switch {
		case found:
			left = p.apply(op, left, p.operation(op.precedence()+1))
		case lowest > StartsWith.precedence():
			return left
		case p.accept("starts"):
			p.expect("with")
			p.require(p.token.kind == stringToken || p.token.kind == variableToken)
			left = p.apply(StartsWith, left, p.primary())
		case p.accept("like_regex"):
			left = p.likeRegex(left)
		default:
			return left
		}
	}
}

func (p *parser) infix(lowest int) (Op, bool) {
	for _, op := range infixes {
		if op.precedence() >= lowest && p.token.kind == symbolToken && p.accept(op.String()) {
			return op, true
		}
	}
	return 0, false
}

func (p *parser) operand() *Node {
	switch {
	case p.accept("+"):
		return p.signed(Plus)
	case p.accept("-"):
		return p.signed(Minus)
	case p.accept("!"):
		if p.at("exists") {
			return p.apply(Not, p.operand(), nil)
		}
		return p.apply(Not, p.parenthesized(), nil)
	case p.accept("exists"):
		return p.apply(Exists, p.parenthesized(), nil)
	case !p.at("("):
		return p.chain(p.primary())
	}
	inner := p.parenthesized()
	if p.accept("is") {
		p.expect("unknown")
		return p.apply(IsUnknown, inner, nil)
	}
	return p.chain(inner)
}

func (p *parser) parenthesized() *Node {
	p.expect("(")
	if p.err != nil {
		return &Node{}
	}
	inner := p.operation(0)
	p.expect(")")
	return inner
}

// signed folds a sign into a number.
func (p *parser) signed(op Op) *Node {
	operand := p.operation(op.precedence())
	if operand.Op != Literal || operand.Next != nil || operand.Value.Kind() != jsontext.Number {
		return p.apply(op, operand, nil)
	}
	if op == Minus {
		negated := strings.TrimPrefix("-"+string(operand.Value.Scalar()), "--")
		text, _ := jsonb.AppendNumberText(nil, []byte(negated)) // It is in range, and this drops the sign of zero.
		operand.Value = jsonb.NewNumber(text)
	}
	return operand
}

var constants = map[token]jsonb.Value{{wordToken, "null"}: jsonb.Null, {wordToken, "true"}: jsonb.True, {wordToken, "false"}: jsonb.False}

func (p *parser) primary() *Node {
	switch t := p.token; {
	case t.kind == stringToken:
		return &Node{Op: Literal, Value: jsonb.NewString(p.advance())}
	case t.kind == variableToken:
		return &Node{Op: Variable, Value: jsonb.NewString(p.advance())}
	case t.kind == integerToken || t.kind == numberToken:
		return &Node{Op: Literal, Value: jsonb.NewNumber([]byte(p.advance()))}
	case constants[t] != nil:
		p.advance()
		return &Node{Op: Literal, Value: constants[t]}
	case p.accept("@"):
		if p.filters == 0 {
			p.fail(syntaxError("@ is not allowed in root expressions"))
		}
		return &Node{Op: Current}
	case p.accept("last"):
		if p.subscripts == 0 {
			p.fail(syntaxError("LAST is allowed only in array subscripts"))
		}
		return &Node{Op: Last}
	}
	p.expect("$")
	return &Node{Op: Root}
}

// chain adds the accessors that follow.
func (p *parser) chain(head *Node) *Node {
	tail := head
	for tail.Next != nil {
		tail = tail.Next
	}
	for {
		switch {
		case p.accept("."):
			tail.Next = p.dotted()
		case p.accept("["):
			tail.Next = p.elements()
		case p.accept("?"):
			p.filters++
			tail.Next = p.apply(Filter, p.parenthesized(), nil)
			p.filters--
		default:
			return head
		}
		tail = tail.Next
		head.height = max(head.height, tail.height)
	}
}

func (p *parser) dotted() *Node {
	switch {
	case p.accept("*"):
		return &Node{Op: AnyMember}
	case p.accept("**"):
		n := &Node{Op: Descendants, ToLevel: LastLevel}
		if p.accept("{") {
			n.FromLevel = p.level()
			if n.ToLevel = n.FromLevel; p.accept("to") {
				n.ToLevel = p.level()
			}
			p.expect("}")
		}
		return n
	}
	kind := p.token.kind
	p.require(kind == wordToken || kind == stringToken)
	name := p.advance()
	for op := Type; op <= Datetime && kind == wordToken; op++ {
		if strings.EqualFold(name, op.String()) && p.accept("(") {
			n := &Node{Op: op}
			if op == Datetime && !p.at(")") {
				n.Value = jsonb.NewString(p.quoted())
			}
			p.expect(")")
			return n
		}
	}
	return &Node{Op: Member, Value: jsonb.NewString(name)}
}

func (p *parser) level() int {
	if p.accept("last") {
		return LastLevel
	}
	p.require(p.token.kind == integerToken)
	text := p.advance()
	level, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		p.fail(sqlerr.New(sqlerr.NumericValueOutOfRange, `value "%s" is out of range for type integer`, text))
	}
	return int(level)
}

func (p *parser) elements() *Node {
	defer p.expect("]")
	if p.accept("*") {
		return &Node{Op: AnyElement}
	}
	n := &Node{Op: Elements}
	index := func() *Node {
		p.subscripts++
		index := p.over(n, p.operation(0))
		p.subscripts--
		p.require(!index.isCondition())
		return index
	}
	for more := true; more; more = p.accept(",") {
		r := Range{From: index()}
		if p.accept("to") {
			r.To = index()
		}
		n.Ranges = append(n.Ranges, r)
	}
	return n
}

func (p *parser) likeRegex(operand *Node) *Node {
	const known = "ismxq"
	n, text, written := p.apply(LikeRegex, operand, nil), p.quoted(), ""
	if p.accept("flag") {
		written = p.quoted()
	}
	if strings.Trim(written, known) != "" {
		p.fail(syntaxError("invalid input syntax for type jsonpath").WithDetail(`Unrecognized flag in "%s" in LIKE_REGEX predicate.`, written))
	}
	for _, flag := range known {
		if strings.ContainsRune(written, flag) {
			n.flags += string(flag)
		}
	}
	// XQuery's flags, as the letters of PostgreSQL's functions.
	letters, ignoreCase := strings.CutPrefix(n.flags, "i")
	if strings.HasSuffix(letters, "x") {
		p.fail(sqlerr.New(sqlerr.FeatureNotSupported, `XQuery "x" flag (expanded regular expressions) is not implemented`))
	} else if strings.HasSuffix(letters, "q") {
		letters = "q"
	} else {
		letters = map[string]string{"": "p", "s": "s", "m": "n", "sm": "w"}[letters]
	}
	flags, err := pattern.ParseFlags(letters)
	if flags.IgnoreCase = ignoreCase; err == nil && p.err == nil {
		n.Regexp, err = pattern.CompileRegexp(text, flags)
	}
	if n.Value = jsonb.NewString(text); err != nil {
		p.fail(err)
	}
	return n
}
