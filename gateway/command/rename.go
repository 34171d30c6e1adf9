package command

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
)

// renamedKind returns the kind of object that follows ALTER.
func renamedKind(stmt *pg.RenameStmt) pg.ObjectType {
	switch stmt.RenameType {
	case pg.ObjectType_OBJECT_COLUMN:
		return stmt.RelationType
	case pg.ObjectType_OBJECT_TABCONSTRAINT:
		return pg.ObjectType_OBJECT_TABLE
	case pg.ObjectType_OBJECT_DOMCONSTRAINT:
		return pg.ObjectType_OBJECT_DOMAIN
	}
	return stmt.RenameType
}

func (s *Scope) rename(ctx context.Context, stmt *pg.RenameStmt) error {
	if stmt.RenameType == pg.ObjectType_OBJECT_ROLE {
		return s.renameRole(ctx, stmt.Subname, stmt.Newname)
	} else if stmt.RenameType == pg.ObjectType_OBJECT_FOREIGN_SERVER {
		return s.renameServer(ctx, stmt.Object.GetString_().GetSval(), stmt.Newname)
	} else if isRoutineKind(stmt.RenameType) {
		return s.moveRoutine(ctx, stmt.Object, stmt.RenameType, catalog.Key{Name: stmt.Newname})
	} else if isTypeKind(stmt.RenameType) {
		return s.moveType(ctx, stmt.Object, stmt.RenameType, catalog.Key{Name: stmt.Newname})
	} else if stmt.RenameType == pg.ObjectType_OBJECT_DOMCONSTRAINT {
		return s.renameDomainCheck(ctx, stmt)
	}
	object, err := s.alterTarget(ctx, stmt.Relation, renamedKind(stmt), stmt.MissingOk)
	switch {
	case object == nil:
		return err
	case stmt.RenameType == pg.ObjectType_OBJECT_COLUMN:
		return s.renameInTree(ctx, object, stmt, func(o *catalog.Object) error { return s.renameColumn(ctx, o, stmt.Subname, stmt.Newname) })
	case stmt.RenameType == pg.ObjectType_OBJECT_TABCONSTRAINT:
		return s.renameInTree(ctx, object, stmt, func(o *catalog.Object) error { return s.renameConstraint(ctx, o, stmt.Subname, stmt.Newname) })
	}
	return s.renameRelation(ctx, object.Key, stmt.Newname)
}

// renameRelation gives a relation another name in its schema.
func (s *Scope) renameRelation(ctx context.Context, key catalog.Key, name string) error {
	if err := s.lock(ctx, key, lock.AccessExclusive); err != nil {
		return err
	} else if err := s.move(ctx, s.current(key), key.Sibling(name)); err != nil {
		return err
	}
	return s.renameClassicPartitions(ctx, s.current(key.Sibling(name)), key.Name)
}

func (s *Scope) setSchema(ctx context.Context, stmt *pg.AlterObjectSchemaStmt) error {
	if isRoutineKind(stmt.ObjectType) {
		return s.moveRoutine(ctx, stmt.Object, stmt.ObjectType, catalog.Key{Schema: stmt.Newschema})
	} else if isTypeKind(stmt.ObjectType) {
		return s.moveType(ctx, stmt.Object, stmt.ObjectType, catalog.Key{Schema: stmt.Newschema})
	}
	object, err := s.alterTarget(ctx, stmt.Relation, stmt.ObjectType, stmt.MissingOk)
	if object == nil {
		return err
	}
	schema := s.schemaKey(stmt.Newschema)
	switch {
	case object.IndexOf != "":
		return sqlerr.New(sqlerr.WrongObjectType, "cannot change schema of index \"%s\"", object.Key.Name).WithHint("Change the schema of the table instead.")
	case object.Sequence != nil && object.Sequence.Owner != catalog.Owner{}:
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot move an owned sequence into another schema")
	case object.Key.Temporary() || schema.Temporary() || schema.Schema == temporaryAlias:
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot move objects into or out of temporary schemas")
	case schema == object.Key.Parent():
		return nil
	}
	return s.moveToSchema(ctx, object, schema)
}

// withParts locks and returns a relation and, if it is a table, its indexes and its own sequences.
func (s *Scope) withParts(ctx context.Context, object *catalog.Object) ([]*catalog.Object, error) {
	if object.Table == nil {
		return []*catalog.Object{object}, nil
	}
	return s.lockAll(ctx, func(o *catalog.Object) bool {
		return o.ID == object.ID || o.Key.Sibling(o.IndexOf) == object.Key || o.Sequence != nil && o.Sequence.Owner.Table == object.ID
	})
}

func (s *Scope) moveToSchema(ctx context.Context, object *catalog.Object, schema catalog.Key) error {
	moved, err := s.withParts(ctx, object)
	if err != nil {
		return err
	}
	for _, o := range moved {
		to := schema.Sibling(o.Key.Name)
		if s.current(to) != nil {
			return sqlerr.New(sqlerr.DuplicateTable, "relation \"%s\" already exists in schema \"%s\"", to.Name, to.Schema)
		}
		if err := s.move(ctx, s.current(o.Key), to); err != nil {
			return err
		}
	}
	return nil
}

// move gives a locked relation another key, and has all that mentions it follow.
func (s *Scope) move(ctx context.Context, object *catalog.Object, to catalog.Key) error {
	from := object.Key
	err := s.claimNew(ctx, to)
	switch {
	case err != nil:
	case object.IndexOf != "" && to.Name != from.Name:
		err = s.renameIndex(ctx, from.Sibling(object.IndexOf), from.Name, to.Name)
	case object.Sequence != nil:
		err = s.followSequence(ctx, from, to)
	case object.Table != nil:
		err = s.followTable(ctx, object, to)
	}
	if err == nil {
		err = s.keepViews(ctx, object, to, anyColumn)
	}
	if err == nil && object.IsType() {
		err = s.followTypeName(ctx, object, to)
	}
	if err != nil {
		return err
	}
	moved := s.current(from).Clone()
	if moved.Key = to; moved.Table != nil {
		moved.Table.Name = to.Name
	}
	s.Txn.Change(catalog.Change{Key: from, Moved: true})
	s.put(moved)
	return nil
}

func (s *Scope) renameIndex(ctx context.Context, table catalog.Key, from, to string) error {
	t := s.current(table).Table
	at := t.FindIndex(from)
	if t.Indexes[at].Constraint && t.HasConstraint(to) {
		return duplicateConstraint(t, to)
	}
	return s.editTable(ctx, table, func(t *catalog.Table) { t.Indexes[at].Name = to })
}

func (s *Scope) followTable(ctx context.Context, table *catalog.Object, to catalog.Key) error {
	for _, index := range table.Table.Indexes {
		// The table's lock covers them. Under SET SCHEMA some may have moved already, but keep their IndexOf.
		if to.Name != table.Key.Name {
			name := s.current(table.Key.Sibling(index.Name)).Clone()
			name.IndexOf = to.Name
			s.put(name)
		}
	}
	if err := s.editReferences(ctx, table.Key, func(key *catalog.ForeignKey) { key.Parent = to }); err != nil {
		return err
	}
	for _, key := range table.Table.ForeignKeys {
		err := s.editTable(ctx, key.Parent, func(t *catalog.Table) {
			if at := slices.Index(t.Referrers, table.Key); at >= 0 {
				t.Referrers[at] = to
			}
		})
		if err != nil {
			return err
		}
	}
	return s.editTable(ctx, table.Key, func(t *catalog.Table) { t.Name = to.Name })
}

func (s *Scope) followSequence(ctx context.Context, from, to catalog.Key) error {
	users, err := s.lockAll(ctx, func(o *catalog.Object) bool { return slices.Contains(s.needs(o), from) })
	for _, user := range users {
		user = user.Clone()
		err = firstError(err, editTexts(user, func(query *parse.Stored) {
			for _, literal := range parse.SequenceNames(query.Tree) {
				if literal.GetSval().Sval == qualified(from) {
					query.SetLiteral(literal, qualified(to))
				}
			}
		}))
		s.put(user)
	}
	return err
}

// editTexts changes each piece of SQL that an object holds.
func editTexts(object *catalog.Object, edit func(*parse.Stored)) (err error) {
	for _, text := range object.Texts() {
		if *text, err = parse.Edit(*text, func(query *parse.Stored) error { edit(query); return nil }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scope) renameColumn(ctx context.Context, object *catalog.Object, from, to string) error {
	if object.Table == nil && object.View == nil {
		return sqlerr.New(sqlerr.WrongObjectType, "cannot rename columns of relation \"%s\"", object.Key.Name)
	}
	relation := &catalog.Table{Name: object.Key.Name, Columns: slices.Clone(object.Columns())}
	at := relation.ColumnIndex(from)
	if at < 0 {
		return sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" does not exist", from)
	} else if relation.ColumnIndex(to) >= 0 {
		return existingColumn(relation, to)
	}
	if err := s.keepViews(ctx, object, object.Key, anyColumn); err != nil {
		return err
	}
	relation.Columns[at].Name = to
	if err := s.redefine(ctx, object, (&catalog.Object{Key: object.Key, ID: object.ID, Table: relation}).AsType()); err != nil {
		return err
	}
	renamed := s.current(object.Key).Clone()
	if renamed.View != nil {
		renamed.View.Columns = relation.Columns
		s.put(renamed)
		return nil
	}
	// The query of a materialized view names the columns of other relations.
	materialized := renamed.Table.Materialized
	renamed.Table.Columns, renamed.Table.Materialized = relation.Columns, nil
	err := editTexts(renamed, func(query *parse.Stored) {
		for _, ref := range parse.All[*pg.ColumnRef](query.Tree) {
			if bind.Strings(ref.Fields)[0] == from {
				query.SetColumn(ref, to)
			}
		}
	})
	renamed.Table.Materialized = materialized
	if err = firstError(err, checkTableColumns(relation.Columns)); err != nil {
		return err
	}
	return s.editTable(ctx, object.Key, func(t *catalog.Table) { *t = *renamed.Table })
}

func existingColumn(table *catalog.Table, name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.DuplicateColumn, "column \"%s\" of relation \"%s\" already exists", name, table.Name)
}

func (s *Scope) renameConstraint(ctx context.Context, table *catalog.Object, from, to string) error {
	t := table.Table
	switch {
	case t == nil || !t.HasConstraint(from):
		return sqlerr.New(sqlerr.UndefinedObject, "constraint \"%s\" for table \"%s\" does not exist", from, table.Key.Name)
	case t.FindCheck(from) < 0 && t.FindForeignKey(from) < 0:
		index, err := s.objectWithTable(ctx, table.Key.Sibling(from), s.mustOwnNamed)
		if err != nil {
			return err
		}
		return s.move(ctx, index, table.Key.Sibling(to))
	case t.HasConstraint(to):
		return duplicateConstraint(t, to)
	}
	return s.editTable(ctx, table.Key, func(t *catalog.Table) {
		if at := t.FindCheck(from); at >= 0 {
			t.Checks[at].Name = to
			sortChecks(t.Checks)
		} else {
			t.ForeignKeys[t.FindForeignKey(from)].Name = to
		}
	})
}
