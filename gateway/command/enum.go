package command

import (
	"context"
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// labelSpacing is the distance between the words of labels that are added at an end.
// One that goes between two others takes the middle, since stored words cannot move.
const labelSpacing = 1 << 44

func (s *Scope) createEnum(ctx context.Context, stmt *pg.CreateEnumStmt) error {
	object, err := s.newTypeNamed(ctx, stmt.TypeName)
	if err != nil {
		return err
	}
	var labels []types.Label
	seen := map[string]bool{}
	for _, name := range bind.Strings(stmt.Vals) {
		if seen[name] {
			return sqlerr.New(sqlerr.UniqueViolation, "enum label \"%s\" is given more than once", name)
		} else if labels, err = withLabel(labels, len(labels), name); err != nil {
			return err
		}
		seen[name] = true
	}
	object.Type = &catalog.Type{Of: types.EnumOf(object.TypeOID(), object.Key.TypeName(), labels)}
	s.put(object)
	return nil
}

func checkLabel(name string) error {
	if len(name) > parse.MaxNameBytes {
		return sqlerr.New(sqlerr.InvalidName, "invalid enum label \"%s\"", name).WithDetail("Labels must be %d bytes or less.", parse.MaxNameBytes)
	}
	return nil
}

// withLabel inserts a label at a position.
func withLabel(labels []types.Label, at int, name string) ([]types.Label, error) {
	var word int64
	switch {
	case len(labels) == 0:
	case at == 0:
		word = labels[0].Word - labelSpacing
	case at == len(labels):
		word = labels[at-1].Word + labelSpacing
	default:
		word = labels[at-1].Word + (labels[at].Word-labels[at-1].Word)/2
	}
	if at > 0 && word == labels[at-1].Word || max(word, -word) > math.MaxInt64/4 {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "there is no room for enum label \"%s\" at this place", name)
	}
	return slices.Insert(labels, at, types.Label{Name: name, Word: word}), checkLabel(name)
}

func (s *Scope) alterEnum(ctx context.Context, stmt *pg.AlterEnumStmt) error {
	object, err := s.typeToChange(ctx, stmt.TypeName, "type")
	if err != nil {
		return err
	}
	old := object.AsType()
	labels := slices.Clone(old.Labels())
	find := func(name string) int {
		return slices.IndexFunc(labels, func(l types.Label) bool { return l.Name == name })
	}
	renames, placed := s.EnumChange()
	existing := stmt.NewValNeighbor
	if renames {
		existing = stmt.OldVal
	}
	at := find(existing)
	switch {
	case !old.IsEnum() || old.Domain() != 0:
		return sqlerr.New(sqlerr.WrongObjectType, "%s is not an enum", old)
	case find(stmt.NewVal) >= 0 && (at >= 0 || !renames):
		return s.alreadyExists(sqlerr.DuplicateObject, "enum label", stmt.NewVal, stmt.SkipIfNewValExists)
	case at < 0 && (renames || placed):
		return invalidParameter("\"%s\" is not an existing enum label", existing)
	case renames:
		labels[at].Name, err = stmt.NewVal, checkLabel(stmt.NewVal)
	case !placed:
		labels, err = withLabel(labels, len(labels), stmt.NewVal)
	case stmt.NewValIsAfter:
		labels, err = withLabel(labels, at+1, stmt.NewVal)
	default:
		labels, err = withLabel(labels, at, stmt.NewVal)
	}
	now := types.EnumOf(old.OID, old.String(), labels)
	if err == nil && renames {
		err = s.respellLiterals(ctx, object, now)
	}
	if err != nil {
		return err
	}
	return s.redefine(ctx, object, now)
}

// respellLiterals rewrites the constants of an enum in the catalog's SQL, for labels that are about to change.
func (s *Scope) respellLiterals(ctx context.Context, enum *catalog.Object, now types.Type) error {
	// Whatever could gain such a constant meanwhile must read the enum or one of these.
	if _, err := s.usersOf(ctx, enum); err != nil {
		return err
	}
	// Texts bind to each other, so all are changed at once.
	var changed []*catalog.Object
	for _, old := range s.Txn.Catalog().Inside(catalog.Key{Database: s.Env.Database}) {
		object, differs := old.Clone(), false
		for _, text := range object.Texts() {
			respelled, err := s.respelled(ctx, object, text, enum.TypeOID(), now)
			if err != nil {
				return sqlerr.From(err).WithDetail("The definition of %s stands in the way.", s.title(old))
			}
			*text, differs = respelled, differs || respelled != *text
		}
		if !differs {
			continue
		} else if err := s.lock(ctx, old.Key, lock.AccessExclusive); err != nil {
			return err
		} else if s.current(old.Key) != old {
			return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to a concurrent change of \"%s\"", old.Key.Name)
		}
		changed = append(changed, object)
	}
	for _, object := range changed {
		s.put(object)
	}
	return nil
}

func (s *Scope) respelled(ctx context.Context, object *catalog.Object, text *string, oid types.OID, now types.Type) (string, error) {
	return parse.Edit(*text, func(query *parse.Stored) error {
		literals := stringLiterals(query.Tree)
		if len(literals) == 0 || object.View != nil && s.isOfAnotherSession(object.Key) {
			return nil
		}
		constants, err := bind.Literals(s.upkeepBinding(ctx), object, text)
		for _, literal := range literals {
			if c := constants[literal.Location]; c != nil && c.Type.Mentions(oid) {
				query.SetLiteral(literal, string(types.AppendText(nil, c.Type.Redefined(oid, now), c.Value, types.Zone{})))
			}
		}
		return err
	})
}
