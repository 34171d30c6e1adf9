package command

import (
	"context"
	"math"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// anyColumn stands for all the columns of a table.
const anyColumn = -1

// ownedSequences returns the sequences of the column at a position.
func ownedSequences(c *catalog.Catalog, table *catalog.Object, at int) []*catalog.Object {
	return slices.DeleteFunc(c.Inside(table.Key.Parent()), func(o *catalog.Object) bool {
		return o.Sequence == nil || o.Sequence.Owner.Table != table.ID || at != anyColumn && o.Sequence.Owner.Column != table.Table.Columns[at].ID
	})
}

func (s *Scope) createSequence(ctx context.Context, stmt *pg.CreateSeqStmt) error {
	key, existing, err := s.claim(ctx, stmt.Sequence)
	if err != nil {
		return err
	} else if existing != nil {
		return s.alreadyExists(sqlerr.DuplicateTable, "relation", key.Name, stmt.IfNotExists)
	}
	return s.defineSequence(ctx, &catalog.Object{Key: key, Sequence: &catalog.Sequence{Type: types.Int8}}, stmt.Options)
}

func (s *Scope) alterSequence(ctx context.Context, stmt *pg.AlterSeqStmt) error {
	found, err := s.alterTarget(ctx, stmt.Sequence, pg.ObjectType_OBJECT_SEQUENCE, stmt.MissingOk)
	if found == nil {
		return err
	}
	return s.defineSequence(ctx, found, stmt.Options)
}

// sequenceOptions are those of one statement, by name.
type sequenceOptions map[string]*pg.DefElem

// number reads an option into value. One with no argument, such as NO MAXVALUE, gives the default.
func (o sequenceOptions) number(name string, value *int64, byDefault int64, reset bool) error {
	switch def := o[name]; {
	case def.GetArg() != nil:
		parsed, err := types.Parse(types.Int8, []byte(options([]*pg.Node{{Node: &pg.Node_DefElem{DefElem: def}}})[0].Value))
		*value = parsed.Word
		return err
	case def != nil || reset:
		*value = byDefault
	}
	return nil
}

// defineSequence applies options to a sequence whose name is locked. A new one has no id.
func (s *Scope) defineSequence(ctx context.Context, old *catalog.Object, list []*pg.Node) (err error) {
	given := sequenceOptions{}
	for _, node := range list {
		def := node.GetDefElem()
		if given[def.Defname] != nil {
			return sqlerr.New(sqlerr.SyntaxError, "conflicting or redundant options").At(def.Location)
		} else if def.Defname == "sequence_name" {
			return sqlerr.New(sqlerr.SyntaxError, "invalid sequence option SEQUENCE NAME").At(def.Location)
		}
		given[def.Defname] = def
	}
	object, sequence, isNew := *old, *old.Sequence, old.ID == 0
	if err := given.applyTo(&sequence, isNew); err != nil {
		return err
	}
	restarts := isNew || given["restart"] != nil
	position := catalog.Position{}
	if !restarts {
		position = s.counters().Position(&sequence)
	}
	if err := firstError(given.number("restart", &position.Value, sequence.Start, isNew), checkBounds(&sequence, "RESTART", position.Value)); err != nil {
		return err
	}
	if owner := given["owned_by"]; owner != nil {
		if sequence.Owner, err = s.sequenceOwner(ctx, old, bind.Strings(owner.Arg.GetList().Items)); err != nil {
			return err
		}
	}
	if restarts {
		id, err := s.Txn.NewID()
		if err != nil {
			return err
		}
		if sequence.Generation, sequence.First = catalog.Generation(id), position; isNew {
			object.ID = id
		}
	}
	object.Sequence = &sequence
	s.put(&object)
	return nil
}

func rangeOf(t types.Type) (least, most int64) {
	most = math.MaxInt64 >> (64 - t.IntBits())
	return -most - 1, most
}

func isInteger(t types.Type) bool { return t == types.Int2 || t == types.Int4 || t == types.Int8 }

func invalidParameter(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

func (o sequenceOptions) applyTo(q *catalog.Sequence, isNew bool) (err error) {
	wasLeast, wasMost := rangeOf(q.Type)
	if as := o["as"]; as != nil {
		if q.Type, err = bind.Type(as.Arg.GetTypeName()); err != nil {
			return err
		}
	}
	if !isInteger(q.Type) {
		return invalidParameter("sequence type must be smallint, integer, or bigint")
	}
	if o["cycle"] != nil {
		q.Cycle = o["cycle"].Arg.GetBoolean().GetBoolval()
	}
	var cache int64
	if err := firstError(o.number("increment", &q.Increment, 1, isNew), o.number("cache", &cache, 1, true)); err != nil {
		return err
	}
	least, most := rangeOf(q.Type)
	// A bound that was its type's follows the type.
	minFollows, maxFollows := o["as"] != nil && q.Min == wasLeast, o["as"] != nil && q.Max == wasMost
	lowest, highest := least, most
	if q.Increment > 0 && !minFollows {
		lowest = 1
	} else if q.Increment < 0 && !maxFollows {
		highest = -1
	}
	if err := firstError(o.number("minvalue", &q.Min, lowest, isNew || minFollows), o.number("maxvalue", &q.Max, highest, isNew || maxFollows)); err != nil {
		return err
	}
	first := q.Min
	switch {
	case q.Increment == 0:
		return invalidParameter("INCREMENT must not be zero")
	case q.Max < least || q.Max > most:
		return invalidParameter("MAXVALUE (%d) is out of range for sequence data type %s", q.Max, q.Type)
	case q.Min < least || q.Min > most:
		return invalidParameter("MINVALUE (%d) is out of range for sequence data type %s", q.Min, q.Type)
	case q.Min >= q.Max:
		return invalidParameter("MINVALUE (%d) must be less than MAXVALUE (%d)", q.Min, q.Max)
	case cache <= 0:
		return invalidParameter("CACHE (%d) must be greater than zero", cache)
	case q.Increment < 0:
		first = q.Max
	}
	return firstError(o.number("start", &q.Start, first, isNew), checkBounds(q, "START", q.Start))
}

func checkBounds(q *catalog.Sequence, what string, value int64) error {
	switch {
	case value < q.Min:
		return invalidParameter("%s value (%d) cannot be less than MINVALUE (%d)", what, value, q.Min)
	case value > q.Max:
		return invalidParameter("%s value (%d) cannot be greater than MAXVALUE (%d)", what, value, q.Max)
	}
	return nil
}

// sequenceOwner finds the column that OWNED BY names.
func (s *Scope) sequenceOwner(ctx context.Context, sequence *catalog.Object, parts []string) (none catalog.Owner, _ error) {
	switch {
	case sequence.Sequence.Identity:
		return none, sqlerr.New(sqlerr.FeatureNotSupported, "cannot change ownership of identity sequence")
	case len(parts) == 1 && parts[0] == "none":
		return none, nil
	case len(parts) == 1:
		return none, sqlerr.New(sqlerr.SyntaxError, "invalid OWNED BY option").WithHint("Specify OWNED BY table.column or OWNED BY NONE.")
	}
	name, err := dottedName(parts[:len(parts)-1])
	if err != nil {
		return none, err
	}
	table, err := s.table(ctx, name, lock.AccessShare)
	if err == nil {
		err = s.mustOwn(table)
	}
	if err != nil {
		return none, err
	} else if table.Key.Schema != sequence.Key.Schema {
		return none, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "sequence must be in same schema as table it is linked to")
	}
	at, err := findColumn(table.Table, parts[len(parts)-1])
	if err != nil {
		return none, err
	}
	return catalog.Owner{Table: table.ID, Column: table.Table.Columns[at].ID}, nil
}

// alterOwnedSequences applies options to the sequences that a column owns, or to that of its identity alone.
func (s *Scope) alterOwnedSequences(ctx context.Context, table *catalog.Object, at int, identityOnly bool, options ...*pg.Node) error {
	owned, err := s.lockOwnedSequences(ctx, table, at)
	for _, sequence := range owned {
		if err == nil && (sequence.Sequence.Identity || !identityOnly) {
			err = s.defineSequence(ctx, sequence, options)
		}
	}
	return err
}

func (s *Scope) lockOwnedSequences(ctx context.Context, table *catalog.Object, at int) ([]*catalog.Object, error) {
	return s.lockDependents(ctx, func(o *catalog.Object) bool {
		return o.Sequence != nil && o.Sequence.Owner.Table == table.ID && (at == anyColumn || o.Sequence.Owner.Column == table.Table.Columns[at].ID)
	})
}

// pinSequences gives each sequence that a query names its full name, as the catalog is to hold it.
func (s *Scope) pinSequences(ctx context.Context, query *parse.Stored) error {
	for _, literal := range parse.SequenceNames(query.Tree) {
		name, err := parseName(literal.GetSval().Sval)
		if err != nil {
			return err
		}
		found, err := s.object(ctx, name, lock.AccessShare)
		if err != nil {
			return err
		}
		query.SetLiteral(literal, qualified(found.Key))
	}
	return nil
}

// sequencesIn returns the sequences that a text of the catalog names.
func (s *Scope) sequencesIn(text string) (keys []catalog.Key) {
	if !strings.Contains(strings.ToLower(text), "val") {
		return nil
	}
	query, err := parse.Open(text)
	if err != nil {
		return nil // It can be of no use to anyone, and must not keep others from being dropped.
	}
	for _, literal := range parse.SequenceNames(query.Tree) {
		if key, err := parseName(literal.GetSval().Sval); err == nil {
			key.Database = s.Env.Database
			keys = append(keys, key)
		}
	}
	return keys
}

// needs returns the relations that a view reads, and the sequences that a view or table names.
func (s *Scope) needs(object *catalog.Object) (keys []catalog.Key) {
	if view := object.Definition(); view != nil {
		for _, use := range view.Uses {
			keys = append(keys, use.Resolved)
		}
	}
	for _, text := range object.Texts() {
		keys = append(keys, s.sequencesIn(*text)...)
	}
	return keys
}
