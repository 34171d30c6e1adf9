// Package jsonpath parses and prints the SQL/JSON path language. Package jsonquery evaluates it.
package jsonpath

import (
	"math"

	"troupe/sql/function/pattern"
	"troupe/sql/types/jsonb"
)

// Path is a parsed path.
type Path struct {
	Strict bool
	Root   *Node
}

// Op is what a node does.
type Op uint8

// The operations: predicates, arithmetic, what may start a chain, accessors, and methods.
const (
	Or Op = iota
	And
	Equal
	NotEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
	StartsWith
	LikeRegex
	Not
	IsUnknown
	Exists

	Add
	Subtract
	Multiply
	Divide
	Modulo
	Plus
	Minus

	Literal
	Variable
	Root
	Current
	Last

	Member
	AnyMember
	Elements
	AnyElement
	Descendants
	Filter

	Type
	Size
	Abs
	Floor
	Ceiling
	Double
	KeyValue
	Datetime
)

var spellings = [...]string{
	Or: "||", And: "&&", Equal: "==", NotEqual: "!=", Less: "<", LessOrEqual: "<=", Greater: ">", GreaterOrEqual: ">=",
	StartsWith: "starts with", Add: "+", Subtract: "-", Multiply: "*", Divide: "/", Modulo: "%", Plus: "+", Minus: "-",
	Root: "$", Current: "@", Last: "last", AnyMember: ".*", AnyElement: "[*]",
	Type: "type", Size: "size", Abs: "abs", Floor: "floor", Ceiling: "ceiling", Double: "double", KeyValue: "keyvalue", Datetime: "datetime",
}

func (op Op) String() string { return spellings[op] }

// IsPredicate reports whether the operation gives true, false or unknown.
func (op Op) IsPredicate() bool { return op <= Exists }

// LastLevel stands for "last" among the levels of Descendants.
const LastLevel = math.MaxInt

// Node is a step of a chain. Each item that it gives is passed to Next.
type Node struct {
	Op   Op
	Next *Node
	// Left is also the only operand of a unary operation, and the condition of a Filter.
	Left, Right *Node
	// Value is a Literal, or as a string the name of a Member or Variable, the pattern of LikeRegex, or Datetime's template.
	Value jsonb.Value
	// Ranges are the subscripts of Elements.
	Ranges []Range
	// FromLevel and ToLevel bound Descendants.
	FromLevel, ToLevel int
	Regexp             *pattern.Regexp

	flags string
	// height is the levels of operands and subscripts in the chain from this node on.
	height int
}

// Range is a subscript. To is nil for a single index.
type Range struct{ From, To *Node }

// isCondition reports whether the grammar takes the chain as a predicate rather than as an expression.
func (n *Node) isCondition() bool { return n.Op.IsPredicate() && n.Next == nil }
