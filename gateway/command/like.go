package command

import (
	"context"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/sql/bind"
	"troupe/sql/catalog"
)

// The grammar's bits for what LIKE includes.
const (
	likeComments = 1 << iota
	likeCompression
	likeConstraints
	likeDefaults
	likeGenerated
	likeIdentity
	likeIndexes
	_
	likeStorage
)

// like adds the columns of another relation to a new table, and whatever else the clause includes.
func (s *Scope) like(ctx context.Context, n *newTable, clause *pg.TableLikeClause) error {
	source, err := s.relation(ctx, bind.WrittenName(clause.Relation), lock.AccessShare)
	if err == nil {
		err = s.needOn(source.Object, catalog.Select, bind.WholeRelation)
	}
	if err != nil {
		return err
	}
	includes := func(what uint32) bool { return clause.Options&what != 0 }
	first := len(n.table.Columns)
	shifted := func(positions []int) []int {
		positions = slices.Clone(positions)
		for i := range positions {
			positions[i] += first
		}
		return positions
	}
	for at, from := range source.Columns() {
		col := catalog.Column{Name: from.Name, Type: from.Type, NotNull: from.NotNull}
		switch {
		case from.Generated == 0 && includes(likeDefaults), from.Generated == catalog.Stored && includes(likeGenerated):
			col.Default, col.Generated = from.Default, from.Generated
		case isIdentity(from) && includes(likeIdentity):
			col.Generated = from.Generated
			identity := &pg.Constraint{Contype: pg.ConstrType_CONSTR_IDENTITY, Options: identityOptions(ownedSequences(s.Txn.Catalog(), source.Object, at))}
			n.columns = append(n.columns, newColumn{name: col.Name, value: identity})
		}
		if includes(likeCompression|likeStorage) && n.table.AccessMethod != heap {
			col.Compression = from.Compression
		}
		if includes(likeComments) {
			col.Comment = from.Comment
		}
		n.table.AddColumn(col)
	}
	if source.View != nil || source.Virtual != nil {
		return nil
	}
	if n.liked == nil {
		n.liked = new(source.Table.Distribution)
		n.liked.Key = shifted(n.liked.Key)
	}
	for _, check := range source.Table.Checks {
		if !includes(likeConstraints) {
			break
		} else if check.ID, err = s.Txn.NewID(); err != nil {
			return err
		} else if !includes(likeComments) {
			check.Comment = ""
		}
		n.table.Checks = append(n.table.Checks, check)
	}
	for _, index := range source.Table.Indexes {
		index.Inherits, index.Placeholder = 0, false
		if index.Name, index.Comment, index.Columns, index.Included = "", "", shifted(index.Columns), shifted(index.Included); includes(likeIndexes) {
			n.indexes = append(n.indexes, index)
		}
	}
	return s.checkPersistence(n.key, s.needs(&catalog.Object{Table: n.table}))
}

// identityOptions returns the options that make a sequence like a column's own.
func identityOptions(owned []*catalog.Object) (options []*pg.Node) {
	q := owned[slices.IndexFunc(owned, func(o *catalog.Object) bool { return o.Sequence.Identity })].Sequence
	for name, value := range map[string]int64{"start": q.Start, "increment": q.Increment, "minvalue": q.Min, "maxvalue": q.Max} {
		options = append(options, pg.MakeSimpleDefElemNode(name, pg.MakeStrNode(strconv.FormatInt(value, 10)), -1))
	}
	return append(options, pg.MakeSimpleDefElemNode("cycle", &pg.Node{Node: &pg.Node_Boolean{Boolean: &pg.Boolean{Boolval: q.Cycle}}}, -1))
}
