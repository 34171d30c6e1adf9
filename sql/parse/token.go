package parse

import (
	"slices"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v5"
)

// The scanner names punctuation by its ASCII code.
const (
	openParen    = pg_query.Token_ASCII_40
	closeParen   = pg_query.Token_ASCII_41
	comma        = pg_query.Token_ASCII_44
	dot          = pg_query.Token_ASCII_46
	semicolon    = pg_query.Token_ASCII_59
	openBracket  = pg_query.Token_ASCII_91
	closeBracket = pg_query.Token_ASCII_93
)

type token = *pg_query.ScanToken

// scan returns the tokens of text, without comments. It is safe at any depth.
func scan(text string) ([]token, error) {
	result, err := pg_query.Scan(text)
	if err != nil {
		return nil, grammarError(text, err)
	}
	return slices.DeleteFunc(result.Tokens, func(t token) bool {
		return t.Token == pg_query.Token_SQL_COMMENT || t.Token == pg_query.Token_C_COMMENT
	}), nil
}

// phrase is a run of tokens, with the text that they point into.
type phrase struct {
	source string
	tokens []token
}

// splitStatements cuts tokens at their semicolons, and leaves out empty statements.
func splitStatements(source string, tokens []token) []phrase {
	var statements []phrase
	for len(tokens) > 0 {
		n := slices.IndexFunc(tokens, func(t token) bool { return t.Token == semicolon })
		if n < 0 {
			n = len(tokens)
		}
		if n > 0 {
			statements = append(statements, phrase{source, tokens[:n]})
		}
		tokens = tokens[min(n+1, len(tokens)):]
	}
	return statements
}

func (p phrase) start() int32 { return p.tokens[0].Start }
func (p phrase) end() int32   { return p.tokens[len(p.tokens)-1].End }
func (p phrase) text() string { return p.source[p.start():p.end()] }

// from returns the phrase without its first n tokens.
func (p phrase) from(n int) phrase { return phrase{p.source, p.tokens[n:]} }

// startsWith reports whether the first tokens are the words, unquoted and in any case.
func (p phrase) startsWith(words ...string) bool {
	if len(p.tokens) < len(words) {
		return false
	}
	for i, word := range words {
		t := p.tokens[i]
		// Equal lengths keep EqualFold from matching letters outside ASCII.
		if int(t.End-t.Start) != len(word) || !strings.EqualFold(p.source[t.Start:t.End], word) {
			return false
		}
	}
	return true
}

// skip returns the phrase without any of the words at its start.
func (p phrase) skip(words ...string) phrase {
	for slices.ContainsFunc(words, func(word string) bool { return p.startsWith(word) }) {
		p = p.from(1)
	}
	return p
}

// firstItem returns the phrase up to the end of the list item that it starts.
func (p phrase) firstItem() phrase {
	depth := 0
	for i, t := range p.tokens {
		switch t.Token {
		case openParen, openBracket:
			depth++
		case closeParen, closeBracket:
			depth--
		}
		if depth < 0 || depth == 0 && (t.Token == comma || t.Token == semicolon) {
			return phrase{p.source, p.tokens[:i]}
		}
	}
	return p
}

// find returns the rest of the phrase from the first place outside parentheses that has the words.
func (p phrase) find(words ...string) (rest phrase, found bool) {
	depth := 0
	for i, t := range p.tokens {
		if depth == 0 && p.from(i).startsWith(words...) {
			return p.from(i), true
		}
		switch t.Token {
		case openParen:
			depth++
		case closeParen:
			depth--
		}
	}
	return phrase{}, false
}

// to returns the first n tokens.
func (p phrase) to(n int) phrase { return phrase{p.source, p.tokens[:n]} }

// at returns the rest of the phrase from a byte offset.
func (p phrase) at(offset int32) phrase {
	n, _ := slices.BinarySearchFunc(p.tokens, offset, func(t token, offset int32) int { return int(t.Start - offset) })
	return p.from(n)
}

// before returns what precedes a later part of the phrase.
func (p phrase) before(rest phrase) phrase { return p.to(len(p.tokens) - len(rest.tokens)) }

// group returns the start of the phrase, up to the parenthesis that closes its first one.
func (p phrase) group() (group phrase, closed bool) {
	opening, found := p.find("(")
	if !found {
		return phrase{}, false
	}
	closing, closed := opening.from(1).find(")")
	return p.to(min(len(p.before(closing).tokens)+1, len(p.tokens))), closed
}

// items cuts the phrase at the commas outside parentheses.
func (p phrase) items() (items []phrase) {
	for {
		rest, found := p.find(",")
		if items = append(items, p.before(rest)); !found {
			return items
		}
		p = rest.from(1)
	}
}
