package command

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

func (s *Scope) alterOwner(ctx context.Context, stmt *pg.AlterOwnerStmt) error {
	object, err := s.traitsOf(ctx, stmt.ObjectType, stmt.Object)
	if err != nil {
		return err
	}
	return s.giveAway(ctx, object, stmt.Newowner)
}

func (s *Scope) mustBeAbleToBecome(role catalog.RoleID) error {
	if objects := s.Txn.Catalog(); !objects.CanBecome(s.Role, role) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "must be able to SET ROLE \"%s\"", objects.Role(role).Key.Name)
	}
	return nil
}

// giveAway changes the owner of a locked object. That must do nothing which the two roles could not do by making it anew.
func (s *Scope) giveAway(ctx context.Context, object *catalog.Object, to *pg.RoleSpec) error {
	owner, err := s.roleID(ctx, to)
	switch {
	case err != nil || object.Owner() == owner:
		return err
	case object.IndexOf != "":
		s.Notify("WARNING", sqlerr.New(sqlerr.WrongObjectType, "cannot change owner of index \"%s\"", object.Key.Name).WithHint("Change the owner of its table instead."))
		return nil
	case object.Sequence != nil && object.Sequence.Owner != catalog.Owner{}:
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot change owner of sequence \"%s\"", object.Key.Name).WithDetail("It is linked to a table.")
	}
	if err := firstError(s.mustOwn(object), s.mustBeAbleToBecome(owner)); err != nil {
		return err
	}
	parent := s.current(object.Key.Parent())
	if object.Link != nil {
		return s.giveLinkAway(ctx, object, owner)
	}
	held, _ := s.Txn.Catalog().Held(owner, parent, nil)
	switch own := s.ownRole(); {
	case own.Superuser:
	case object.Key.Name != "" && held&catalog.Create == 0:
		err = denied(parent)
	case object.Key.Name == "" && object.Key.Schema != "":
		err = s.need(parent, catalog.Create)
	case object.Key.Schema == "" && !own.CreateDB:
		err = sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to change owner of database")
	}
	if err != nil {
		return err
	}
	return s.setOwner(ctx, object, owner)
}

// setOwner also sets that of a table's indexes, sequences and partitions.
func (s *Scope) setOwner(ctx context.Context, object *catalog.Object, owner catalog.RoleID) error {
	was := object.Owner()
	edited := object.Clone().WithTraits(func(t *catalog.Traits) { t.Owner, t.Grants = owner, catalog.Reassigned(t.Grants, was, owner) })
	for at, column := range edited.OwnColumns() {
		edited.OwnColumns()[at].Grants = catalog.Reassigned(column.Grants, was, owner)
	}
	if err := s.putTraits(edited); err != nil || object.Table == nil {
		return err
	}
	var parts []catalog.Key
	for _, part := range s.Txn.Catalog().Partitions(object) {
		parts = append(parts, part.Key)
	}
	for _, index := range object.Table.Indexes {
		parts = append(parts, object.Key.Sibling(index.Name))
	}
	for _, other := range s.Txn.Catalog().Dependents(object.Key.Parent()) {
		if other.Sequence != nil && other.Sequence.Owner.Table == object.ID {
			parts = append(parts, other.Key)
		}
	}
	return s.forEachLocked(ctx, parts, func(part *catalog.Object) error { return s.setOwner(ctx, part, owner) })
}

// forEachLocked locks the traits of some objects, and visits those that are still there.
func (s *Scope) forEachLocked(ctx context.Context, keys []catalog.Key, visit func(*catalog.Object) error) error {
	for _, key := range keys {
		err := s.lock(ctx, key, traitsLock)
		if object := s.current(key); err == nil && object != nil {
			err = visit(object)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// keysWhere lists the databases, and the objects of this one, that pass a test. Another session's temporary ones end by themselves.
func (s *Scope) keysWhere(wanted func(*catalog.Object) bool) (keys []catalog.Key) {
	for _, object := range s.Txn.Catalog().Inside(catalog.Key{}) {
		if (object.Database() == s.Env.Database || object.Key.Schema == "") && !s.isOfAnotherSession(object.Key) && wanted(object) {
			keys = append(keys, object.Key)
		}
	}
	return keys
}

// formerOwners finds the roles of REASSIGN OWNED or DROP OWNED.
func (s *Scope) formerOwners(ctx context.Context, specs []*pg.Node) ([]catalog.RoleID, error) {
	roles, err := s.roleIDs(ctx, specs, false)
	for _, role := range roles {
		if !s.Txn.Catalog().HasRightsOf(s.Role, role) {
			return nil, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to reassign or drop the objects of another role")
		} else if role == catalog.FirstRole {
			return nil, sqlerr.New(sqlerr.DependentObjectsStillExist, "the objects of role %s are required by the database system", catalog.FirstRoleName)
		}
	}
	return roles, err
}

func (s *Scope) reassignOwned(ctx context.Context, stmt *pg.ReassignOwnedStmt) error {
	roles, err := s.formerOwners(ctx, stmt.Roles)
	if err != nil {
		return err
	}
	owner, err := s.roleID(ctx, stmt.Newrole)
	if err == nil {
		err = s.mustBeAbleToBecome(owner)
	}
	if err != nil {
		return err
	}
	// A task or a user mapping would act as its new owner.
	theirs := func(o *catalog.Object) bool {
		return slices.Contains(roles, o.Owner()) && o.Task == nil && o.Kind() != catalog.MappingKind
	}
	return s.forEachLocked(ctx, s.keysWhere(theirs), func(object *catalog.Object) error {
		if !theirs(object) {
			return nil
		}
		return s.setOwner(ctx, object, owner)
	})
}

func (s *Scope) dropOwned(ctx context.Context, stmt *pg.DropOwnedStmt) error {
	roles, err := s.formerOwners(ctx, stmt.Roles)
	if err != nil {
		return err
	}
	owned, err := s.lockAll(ctx, func(o *catalog.Object) bool {
		return slices.Contains(roles, o.Owner()) && o.IndexOf == "" && !s.isOfAnotherSession(o.Key) && (o.Key.Name != "" || !o.Key.Temporary())
	})
	owned = append(owned, slices.DeleteFunc(s.Txn.Catalog().Outsiders(s.Env.Database), func(o *catalog.Object) bool { return !slices.Contains(roles, o.Owner()) })...)
	if err == nil && len(owned) > 0 {
		err = s.dropObjects(ctx, owned, stmt.Behavior == pg.DropBehavior_DROP_CASCADE)
	}
	if err != nil {
		return err
	}
	without := func(grants []catalog.Grant, owner catalog.RoleID) []catalog.Grant {
		return slices.DeleteFunc(slices.Clone(grants), func(g catalog.Grant) bool { return g.Grantee != owner && slices.Contains(roles, g.Grantee) })
	}
	mentioned := s.keysWhere(func(o *catalog.Object) bool { return slices.ContainsFunc(roles, o.MentionsInGrants) })
	return s.forEachLocked(ctx, mentioned, func(object *catalog.Object) error {
		edited := object.Clone().WithTraits(func(t *catalog.Traits) {
			if t.Grants = without(t.Grants, t.Owner); object.Key.Database != s.Env.Database {
				return
			}
			t.Defaults = slices.Clone(t.Defaults)
			for i, d := range t.Defaults {
				t.Defaults[i].Grants = without(d.Grants, d.Creator)
			}
			t.Defaults = slices.DeleteFunc(t.Defaults, func(d catalog.DefaultGrants) bool {
				return slices.Contains(roles, d.Creator) || len(d.Grants) == 0 && object.Key.Schema != ""
			})
		})
		for at, column := range edited.OwnColumns() {
			edited.OwnColumns()[at].Grants = without(column.Grants, edited.Owner())
		}
		dropUnsupported(edited)
		return s.putTraits(edited)
	})
}
