// Package parse turns SQL text into PostgreSQL 16 parse trees, with Greenplum's clauses
// beside them.
//
// The grammar is PostgreSQL's own, in C, where a deep tree overflows the stack and ends the
// process. So all text reaches it through Parse, which bounds the depth first.
package parse

import (
	"errors"
	"math"
	"strings"
	"unicode/utf8"

	pg_query "github.com/pganalyze/pg_query_go/v5"
	"github.com/pganalyze/pg_query_go/v5/parser"
	"google.golang.org/protobuf/proto"

	"troupe/sql/sqlerr"
)

// MaxTextBytes is the size of the longest text. Its tree can take thirty times as much.
const MaxTextBytes = 64 << 20

// Statement is one parsed statement.
type Statement struct {
	// Text is this statement, without its semicolon.
	Text string
	// Source is all that the client sent. Node locations are byte offsets into it.
	Source string
	Node   *pg_query.Node
	Additions

	// plain is the statement as the grammar saw it, and offset its place in Source.
	plain  string
	offset int32
	// These are found when the text of an expression is first asked for.
	tokens      []token
	constraints []*pg_query.Constraint
}

// Parse returns the statements in text, or an *sqlerr.Error if any of them is malformed.
func Parse(text string) ([]Statement, error) {
	if err := checkText(text); err != nil {
		return nil, err
	}
	// Every level takes at least a byte.
	if len(text) > MaxDepth {
		tokens, err := scan(text)
		if err != nil {
			return nil, err
		}
		if err := checkDepth(tokens); err != nil {
			return nil, err
		}
	}
	// Valid PostgreSQL keeps its meaning, and pays nothing for Greenplum's additions.
	tree, err := parseTree(text)
	var lifted []*lifter
	if sqlerr.Is(err, sqlerr.SyntaxError) {
		tree, lifted, err = parseGreenplum(text, err)
	}
	if err != nil {
		return nil, err
	}

	statements := make([]Statement, len(tree.Stmts))
	for i, raw := range tree.Stmts {
		end := raw.StmtLocation + raw.StmtLen
		if raw.StmtLen == 0 {
			end = int32(len(text))
		}
		own := strings.Trim(text[raw.StmtLocation:end], " \t\r\n\f")
		statements[i] = Statement{Text: own, Source: text, Node: raw.Stmt, plain: text[raw.StmtLocation:end], offset: raw.StmtLocation}
		if len(lifted) > 0 && lifted[0].statement.start() < end {
			if statements[i].Additions, err = lifted[0].attach(raw.Stmt); err != nil {
				return nil, err
			}
			statements[i].plain, lifted = string(lifted[0].plain[raw.StmtLocation:end]), lifted[1:]
		}
		if strings.Contains(own, "regclass") || strings.Contains(own, "REGCLASS") {
			uncastSequences(raw.Stmt)
		}
	}
	return statements, nil
}

// checkText refuses what the C code would misread: it takes a NUL for the end of the text.
func checkText(text string) error {
	if len(text) > MaxTextBytes {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "query text is longer than %d MiB", MaxTextBytes>>20).
			WithHint("Load large amounts of data with COPY.")
	}
	if utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 {
		return nil
	}
	for at := 0; ; {
		r, size := utf8.DecodeRuneInString(text[at:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			return sqlerr.New(sqlerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x%02x`, text[at])
		}
		at += size
	}
}

// parseTree runs PostgreSQL's grammar on text whose depth is known to be safe.
func parseTree(text string) (*pg_query.ParseResult, error) {
	encoded, err := parser.ParseToProtobuf(text)
	if err != nil {
		return nil, grammarError(text, err)
	}
	// One level of SQL is several of protobuf, whose default limit is thus below ours.
	tree := &pg_query.ParseResult{}
	if err := (proto.UnmarshalOptions{RecursionLimit: math.MaxInt32}).Unmarshal(encoded, tree); err != nil {
		return nil, sqlerr.From(err)
	}
	return tree, nil
}

// grammarError restores the SQLSTATE that the library drops, and turns its character
// position into a byte offset.
func grammarError(text string, err error) *sqlerr.Error {
	var cause *parser.Error
	if !errors.As(err, &cause) {
		return sqlerr.From(err)
	}
	e := &sqlerr.Error{Code: sqlerr.SyntaxError, Message: strings.ToValidUTF8(cause.Message, "?")}
	switch {
	case strings.HasPrefix(e.Message, "memory exhausted"): // The grammar's own stack is full.
		return errTooDeep
	case cause.Funcname == "report_invalid_encoding":
		e.Code = sqlerr.CharacterNotInRepertoire
	case cause.Filename == "gram.y" && (strings.Contains(e.Message, "implemented") || strings.Contains(e.Message, "supported")):
		e.Code = sqlerr.FeatureNotSupported
	}
	if cause.Cursorpos > 0 {
		at := 0
		for range cause.Cursorpos - 1 {
			_, size := utf8.DecodeRuneInString(text[at:])
			at += size
		}
		e.Offset = at + 1
	}
	return e
}
