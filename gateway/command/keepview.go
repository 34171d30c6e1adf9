package command

import (
	"cmp"
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
)

// viewsOf locks and returns the views that read a relation, which the caller has locked.
func (s *Scope) viewsOf(ctx context.Context, key catalog.Key) ([]*catalog.Object, error) {
	return s.lockDependents(ctx, func(o *catalog.Object) bool { return o.Reads(key) })
}

// viewsOfColumn returns the views that depend on a column.
func (s *Scope) viewsOfColumn(ctx context.Context, table *catalog.Object, at int) (readers []*catalog.Object, err error) {
	views, err := s.viewsOf(ctx, table.Key)
	if err != nil {
		return nil, err
	}
	for _, view := range views {
		reads, err := bind.ReadsColumn(s.upkeepBinding(ctx), view, table.Table, at)
		if err != nil {
			return nil, err
		}
		query, err := parse.Open(view.Definition().Query)
		if err != nil {
			return nil, err
		}
		// A join's list of aliases counts on the position of every column.
		if reads || slices.ContainsFunc(parse.All[*pg.JoinExpr](query.Tree), func(j *pg.JoinExpr) bool { return len(j.Alias.GetColnames()) > 0 }) {
			readers = append(readers, view)
		}
	}
	return readers, nil
}

// keepViews prepares the views of a relation for a change of its name or its columns' names, or for
// the loss of the column at a position, if that is not -1. Their queries get aliases for what they know.
func (s *Scope) keepViews(ctx context.Context, relation *catalog.Object, to catalog.Key, dropped int) error {
	views, err := s.viewsOf(ctx, relation.Key)
	if err != nil {
		return err
	}
	for _, old := range views {
		kept, widths := old.Clone(), map[catalog.Key]int{}
		view := kept.Definition()
		view.Uses = nil
		for _, use := range old.Definition().Uses {
			if use.Resolved == relation.Key {
				if widths[use.Written] = use.Columns; dropped >= 0 && dropped < use.Columns {
					use.Columns--
				}
				use.Written, use.Resolved = catalog.Key{Schema: to.Schema, Name: to.Name}, to
			}
			view.Uses = append(view.Uses, use)
		}
		view.Query, err = parse.Edit(view.Query, func(query *parse.Stored) error {
			var aliased []*pg.RangeVar
			for _, v := range parse.Relations(query.Tree) {
				if width, ours := widths[bind.WrittenName(v)]; ours {
					query.SetRelation(v, to.Schema, to.Name, cmp.Or(v.Alias.GetAliasname(), v.Relname), knownColumns(v, relation.Columns()[:width], dropped))
					aliased = append(aliased, v)
				}
			}
			return dropSchemas(query, relation.Key, aliased)
		})
		if err != nil {
			return sqlerr.From(err).WithDetail("The query of %s stands in the way.", s.title(old))
		}
		s.put(kept)
	}
	return nil
}

// knownColumns returns the names by which a query knows the columns that stay.
func knownColumns(v *pg.RangeVar, columns []catalog.Column, dropped int) []string {
	known := bind.Strings(v.Alias.GetColnames())
	for _, col := range columns[len(known):] {
		known = append(known, col.Name)
	}
	if dropped >= 0 && dropped < len(known) {
		return slices.Delete(known, dropped, dropped+1)
	}
	return known
}

// dropSchemas takes the schema out of the names of a relation's columns, since an alias has none.
// So its name alone must tell it from the query's other relations.
func dropSchemas(query *parse.Stored, relation catalog.Key, aliased []*pg.RangeVar) error {
	qualified := slices.DeleteFunc(parse.All[*pg.ColumnRef](query.Tree), func(ref *pg.ColumnRef) bool {
		n := len(ref.Fields)
		return n < 3 || !slices.Equal(bind.Strings(ref.Fields[n-3:n-1]), []string{relation.Schema, relation.Name})
	})
	for _, v := range parse.All[*pg.RangeVar](query.Tree) {
		if v.Alias == nil && v.Relname == relation.Name && !slices.Contains(aliased, v) && (len(qualified) > 0 || v.Schemaname != "") {
			return errNamesakes
		}
	}
	if len(qualified) > 0 && slices.ContainsFunc(parse.All[*pg.Alias](query.Tree), func(a *pg.Alias) bool { return a.Aliasname == relation.Name }) {
		return errNamesakes
	}
	for _, ref := range qualified {
		query.SetColumn(ref, bind.Strings(ref.Fields[len(ref.Fields)-2:])...)
	}
	return nil
}

var errNamesakes = sqlerr.Unsupported("altering a relation that a view tells from another by its schema alone").WithHint("Give them aliases in the view.")
