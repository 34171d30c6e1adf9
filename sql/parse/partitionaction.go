package parse

import (
	pg_query "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/sqlerr"
)

// PartitionVerb is what a classic ALTER TABLE does to a partition.
type PartitionVerb uint8

// The verbs, with the fields of PartitionAction that each uses.
const (
	AddPartition      PartitionVerb = iota // Element
	DropPartition                          // Target, IfExists, Cascade
	TruncatePartition                      // Target, Cascade
	RenamePartition                        // Target, NewName
	ExchangePartition                      // Target, Table
	SplitPartition                         // Target, Into, and At or the range of Element
	SetTemplate                            // Template
)

// PartitionRef picks a partition by its name, by a value that it holds, or as the default.
type PartitionRef struct {
	Name    string
	For     []*pg_query.Node
	Default bool
}

// PartitionAction is one subcommand.
type PartitionAction struct {
	// Path has the ALTER PARTITION clauses that lead to the parent.
	Path              []PartitionRef
	Verb              PartitionVerb
	Target            PartitionRef
	Element           PartitionElement
	IfExists, Cascade bool
	NewName, Template string
	Table             *pg_query.RangeVar
	At                []*pg_query.Node
	Into              []PartitionRef
}

// liftPartitionActions handles an ALTER TABLE whose subcommands are classic ones, and leaves SET LOGGED in their place.
func (l *lifter) liftPartitionActions() (bool, error) {
	r := newReader(l.statement)
	r.take("alter", "table")
	r.take("if", "exists")
	r.take("only")
	if r.relation() == nil || !r.startsAction() {
		return false, nil
	} else if _, err := parseTree(l.statement.text()); err == nil {
		return false, nil // It is about a column called partition.
	}
	actions := r.rest
	for more := true; more; more = r.take(",") {
		if len(r.rest.tokens) > 0 && !r.startsAction() {
			return true, sqlerr.Unsupported("a classic partition action together with other subcommands").At(r.rest.start())
		}
		l.PartitionActions = append(l.PartitionActions, r.action())
	}
	if len(r.rest.tokens) > 0 {
		r.fail()
	}
	l.overwrite(actions, "SET LOGGED")
	return true, r.err
}

func (r *reader) startsAction() bool {
	return r.rest.startsWith("set", "subpartition", "template") || r.nextIs("add", "alter", "drop", "truncate", "rename", "exchange", "split") &&
		(r.rest.from(1).startsWith("partition") || r.rest.from(1).startsWith("default", "partition"))
}

func (r *reader) relation() *pg_query.RangeVar {
	n := min(len(r.rest.tokens), 1)
	for n+1 < len(r.rest.tokens) && r.rest.from(n).startsWith(".") {
		n += 2
	}
	for _, relation := range r.parsed("TRUNCATE ", r.rest.to(n), "").GetTruncateStmt().GetRelations() {
		relation.GetRangeVar().Location = -1
		return relation.GetRangeVar()
	}
	return nil
}

func (r *reader) action() (a PartitionAction) {
	for r.take("alter") {
		a.Path = append(a.Path, r.partition(nil))
	}
	switch {
	case r.take("add"):
		if !r.nextIs("default", "partition") {
			r.fail()
		}
		a.Verb, a.Element = AddPartition, r.element("partition")
	case r.take("drop"):
		a.Verb, a.Target = DropPartition, r.partition(&a.IfExists)
		a.Cascade = !r.take("restrict") && r.take("cascade")
	case r.take("truncate"):
		a.Verb, a.Target = TruncatePartition, r.partition(nil)
		a.Cascade = !r.take("restrict") && r.take("cascade")
	case r.take("rename"):
		a.Verb, a.Target = RenamePartition, r.partition(nil)
		r.expect("to")
		a.NewName = r.name()
	case r.take("exchange"):
		a.Verb, a.Target = ExchangePartition, r.partition(nil)
		r.expect("with", "table")
		if a.Table = r.relation(); r.take("with") || r.take("without") {
			r.expect("validation")
		}
	case r.take("split"):
		a.Verb, a.Target = SplitPartition, r.partition(nil)
		r.split(&a)
	default:
		r.expect("set", "subpartition", "template")
		if a.Verb = SetTemplate; !r.take("(", ")") {
			a.Template = r.template()
		}
	}
	return a
}

// partition reads a reference. IF EXISTS may come before its name if there is a place to note that.
func (r *reader) partition(ifExists *bool) (ref PartitionRef) {
	ref.Default = r.take("default")
	if r.expect("partition"); ifExists != nil {
		*ifExists = r.take("if", "exists")
	}
	switch {
	case ref.Default:
	case r.rest.startsWith("for", "(", "rank", "("):
		r.err = sqlerr.Unsupported("addressing a partition by RANK").WithHint("Use its name, or FOR with a value that it holds.").At(r.rest.start())
		r.rest = r.rest.to(0)
	case r.take("for"):
		ref.For = r.expressions()
	default:
		ref.Name = r.name()
	}
	return ref
}

func (r *reader) split(a *PartitionAction) {
	if r.take("at") {
		a.At = r.expressions()
	} else if r.bounds(&a.Element); a.Element.Start == nil || a.Element.End == nil || a.Element.Every != nil {
		r.fail()
	}
	if r.take("into", "(") {
		first := r.partition(nil)
		r.expect(",")
		a.Into = []PartitionRef{first, r.partition(nil)}
		r.expect(")")
	}
}
