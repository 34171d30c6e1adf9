package jsonpath

import (
	"strconv"

	"troupe/sql/types/jsontext"
)

// precedence is higher for an operator that binds more tightly.
func (op Op) precedence() int {
	switch {
	case op <= And:
		return int(op)
	case op <= StartsWith:
		return 2
	case op == Add || op == Subtract:
		return 3
	case op == Multiply || op == Divide || op == Modulo:
		return 4
	case op == Plus || op == Minus:
		return 5
	}
	return 6
}

// AppendText appends the path as PostgreSQL prints it.
func (p *Path) AppendText(dst []byte) []byte {
	w := printer{dst}
	if p.Strict {
		w.write("strict ")
	}
	w.chain(p.Root, true)
	return w.out
}

type printer struct{ out []byte }

func (w *printer) write(texts ...string) {
	for _, text := range texts {
		w.out = append(w.out, text...)
	}
}

// chain puts its first node in parentheses if asked to, and if that is an operator.
func (w *printer) chain(n *Node, enclose bool) {
	enclose = enclose && (n.Op.precedence() < Root.precedence() || n.Op == LikeRegex) ||
		n.Op == Literal && n.Next != nil && n.Value.Kind() == jsontext.Number
	if enclose {
		w.write("(")
	}
	if w.node(n); enclose {
		w.write(")")
	}
	for n = n.Next; n != nil; n = n.Next {
		w.node(n)
	}
}

func (w *printer) operand(of, operand *Node) {
	w.chain(operand, operand.Op.precedence() <= of.Op.precedence())
}

func (w *printer) between(before string, n *Node, after string) {
	w.write(before)
	w.chain(n, false)
	w.write(after)
}

func (w *printer) value(before string, n *Node) {
	if w.write(before); n.Value != nil {
		w.out = n.Value.AppendText(w.out)
	}
}

func (w *printer) node(n *Node) {
	switch op := n.Op; {
	case n.Right != nil:
		w.operand(n, n.Left)
		w.write(" ", op.String(), " ")
		w.operand(n, n.Right)
	case op == Plus || op == Minus:
		w.write(op.String())
		w.operand(n, n.Left)
	case op == LikeRegex:
		w.operand(n, n.Left)
		if w.value(" like_regex ", n); n.flags != "" {
			w.write(` flag "`, n.flags, `"`)
		}
	case op == Not:
		w.between("!(", n.Left, ")")
	case op == IsUnknown:
		w.between("(", n.Left, ") is unknown")
	case op == Exists:
		w.between("exists (", n.Left, ")")
	case op == Filter:
		w.between("?(", n.Left, ")")
	case op == Literal:
		w.value("", n)
	case op == Variable:
		w.value("$", n)
	case op == Member:
		w.value(".", n)
	case op == Elements:
		w.ranges(n.Ranges)
	case op == Descendants:
		w.levels(n.FromLevel, n.ToLevel)
	case op >= Type:
		w.value("."+op.String()+"(", n)
		w.write(")")
	default:
		w.write(op.String())
	}
}

func (w *printer) ranges(ranges []Range) {
	before := "["
	for _, r := range ranges {
		if w.between(before, r.From, ""); r.To != nil {
			w.between(" to ", r.To, "")
		}
		before = ","
	}
	w.write("]")
}

func (w *printer) levels(from, to int) {
	name := func(level int) string {
		if level == LastLevel {
			return "last"
		}
		return strconv.Itoa(level)
	}
	switch w.write(".**"); {
	case from == to:
		w.write("{", name(from), "}")
	case from != 0 || to != LastLevel:
		w.write("{", name(from), " to ", name(to), "}")
	}
}
