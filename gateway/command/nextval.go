package command

import (
	"slices"
	"sync"

	"troupe/actors/coordinator"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
)

// drawn is what a session has had from sequences. The queries of its open portals share it.
type drawn struct {
	mu sync.Mutex
	// values is by the sequences' ids, and last the id that nextval was last called for.
	values map[uint64]int64
	last   uint64
}

func (d *drawn) note(sequence uint64, value int64, isNext bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.values == nil {
		d.values = map[uint64]int64{}
	}
	if d.values[sequence] = value; isNext {
		d.last = sequence
	}
}

func (d *drawn) forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.values, d.last = nil, 0
}

// sequences is the function.Sequences of one statement.
type sequences struct {
	names
	counters *coordinator.Counters
	drawn    *drawn
	readOnly bool
	role     catalog.RoleID
	cutOff   error
}

func (s *Scope) counters() *coordinator.Counters { return s.Server.Node.Coordinator.Counters }

// offerCatalog lets the statement's functions see the relations and sequences of the present catalog.
func (s *Scope) offerCatalog() {
	visible := s.names()
	s.Env.Objects, s.Env.Sequences = s.reader(visible), &sequences{visible, s.counters(), &s.Local.drawn, s.Settings.Enabled("transaction_read_only"), s.Role, s.cutOff}
}

func parseName(text string) (catalog.Key, error) {
	parts, err := parse.QualifiedName(text)
	if err != nil {
		return catalog.Key{}, err
	}
	return dottedName(parts)
}

func (q *sequences) find(text, kind string) (*catalog.Object, error) {
	name, err := parseName(text)
	if err = firstError(err, checkDatabase(name, q.database)); err != nil {
		return nil, err
	}
	switch found := q.lookUp(name); {
	case found == nil:
		return nil, undefinedRelation(name)
	case found.Kind() != kind:
		return nil, wrongKind(name.Name, kind)
	case found.Key.Temporary() && found.Key.Schema != q.temporary:
		return nil, errAnotherSession
	default:
		return found, nil
	}
}

// permitted finds a sequence on which the role has one of some privileges.
func (q *sequences) permitted(name string, oneOf catalog.Privileges) (*catalog.Object, error) {
	found, err := q.find(name, "sequence")
	if err = firstError(q.cutOff, err); err != nil {
		return nil, err
	}
	return found, q.check(found, oneOf)
}

// check lets whoever may write an identity column draw from its sequence.
func (q *sequences) check(sequence *catalog.Object, oneOf catalog.Privileges) error {
	if held, _ := q.catalog.Held(q.role, sequence, nil); held&oneOf != 0 {
		return nil
	} else if owner := sequence.Sequence.Owner; sequence.Sequence.Identity && oneOf&catalog.Usage != 0 {
		for _, table := range q.catalog.Inside(sequence.Key.Parent()) {
			if table.ID == owner.Table && slices.ContainsFunc(table.Columns(), func(c catalog.Column) bool {
				held, _ := q.catalog.Held(q.role, table, &c)
				return held&(catalog.Insert|catalog.Update) != 0
			}) {
				return nil
			}
		}
	}
	return denied(sequence)
}

func (q *sequences) writable(name, function string, oneOf catalog.Privileges) (*catalog.Object, error) {
	found, err := q.permitted(name, oneOf)
	if err == nil && q.readOnly && !found.Key.Temporary() {
		return nil, sqlerr.New(sqlerr.ReadOnlySQLTransaction, "cannot execute %s() in a read-only transaction", function)
	}
	return found, err
}

func (q *sequences) Next(name string, values []int64) error {
	found, err := q.writable(name, "nextval", catalog.Usage|catalog.Update)
	if err == nil {
		err = q.counters.Next(found, values)
	}
	if err == nil {
		q.drawn.note(found.ID, values[len(values)-1], true)
	}
	return err
}

func (q *sequences) Set(name string, value int64, called bool) error {
	found, err := q.writable(name, "setval", catalog.Update)
	if err != nil {
		return err
	}
	if s := found.Sequence; value < s.Min || value > s.Max {
		return sqlerr.New(sqlerr.NumericValueOutOfRange, "setval: value %d is out of bounds for sequence \"%s\" (%d..%d)", value, found.Key.Name, s.Min, s.Max)
	}
	if err = q.counters.Set(found.Sequence, catalog.Position{Value: value, Called: called}); err == nil && called {
		q.drawn.note(found.ID, value, false)
	}
	return err
}

func (q *sequences) Current(name string) (int64, error) {
	found, err := q.permitted(name, catalog.Select|catalog.Usage)
	if err != nil {
		return 0, err
	}
	q.drawn.mu.Lock()
	defer q.drawn.mu.Unlock()
	value, ok := q.drawn.values[found.ID]
	if !ok {
		return 0, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "currval of sequence \"%s\" is not yet defined in this session", found.Key.Name)
	}
	return value, nil
}

func (q *sequences) Last() (int64, error) {
	q.drawn.mu.Lock()
	defer q.drawn.mu.Unlock()
	if !slices.ContainsFunc(q.catalog.Inside(catalog.Key{Database: q.database}), func(o *catalog.Object) bool { return o.ID == q.drawn.last }) {
		return 0, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "lastval is not yet defined in this session")
	}
	return q.drawn.values[q.drawn.last], nil
}

func (q *sequences) OwnedBy(name, column string) (string, error) {
	table, err := q.find(name, "table")
	if err != nil {
		return "", err
	}
	at, err := findColumn(table.Table, column)
	if err != nil {
		return "", err
	}
	if owned := ownedSequences(q.catalog, table, at); len(owned) > 0 {
		return qualified(owned[0].Key), nil
	}
	return "", nil
}
