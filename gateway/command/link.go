package command

import (
	"cmp"
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/gateway/remote"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

// This file defines the wrapper postgres_fdw, its servers and their user mappings.

var linkKinds = map[pg.ObjectType]string{pg.ObjectType_OBJECT_FDW: catalog.WrapperKind, pg.ObjectType_OBJECT_FOREIGN_SERVER: catalog.ServerKind}

func (s *Scope) newLink(kind, name string) *catalog.Link {
	return &catalog.Link{Kind: kind, Database: s.Env.Database, Name: name}
}

// link finds and locks a wrapper or a server, if a test of the role's rights passes before and after the wait.
func (s *Scope) link(ctx context.Context, kind, name string, mode lock.Mode, allowed func(*catalog.Object) error) (found *catalog.Object, err error) {
	key := s.newLink(kind, name).Key()
	find := func() error {
		if found = s.current(key); found == nil {
			return sqlerr.New(sqlerr.UndefinedObject, "%s \"%s\" does not exist", kind, name)
		}
		return allowed(found)
	}
	if err = find(); err == nil {
		err = s.lock(ctx, key, mode)
	}
	if err == nil {
		err = find()
	}
	return found, err
}

func (s *Scope) mayUse(object *catalog.Object) error { return s.need(object, catalog.Usage) }

func anyone(*catalog.Object) error { return nil }

// claimLink locks the key of a new link. It reports whether that is free.
func (s *Scope) claimLink(ctx context.Context, link *catalog.Link) (bool, error) {
	if link.Name == catalog.ExternalServer || s.current(link.Key()) != nil {
		return false, nil
	}
	err := s.lock(ctx, link.Key(), lock.AccessExclusive)
	return err == nil && s.current(link.Key()) == nil, err
}

// addLink creates one, or returns what taken makes of its being there already.
func (s *Scope) addLink(ctx context.Context, link *catalog.Link, owner catalog.RoleID, taken func() error) error {
	if free, err := s.claimLink(ctx, link); err != nil {
		return err
	} else if !free {
		return taken()
	}
	id, err := s.Txn.NewID()
	if err == nil {
		s.put(&catalog.Object{Key: link.Key(), ID: id, Link: link, Traits: &catalog.Traits{Owner: owner}})
	}
	return err
}

// editLink changes one that is locked.
func (s *Scope) editLink(old *catalog.Object, edit func(*catalog.Link) error) error {
	edited := *old
	edited.Link = new(*old.Link)
	err := edit(edited.Link)
	if edited.Key = edited.Link.Key(); err == nil {
		s.Txn.Change(catalog.Change{Key: old.Key})
		s.put(&edited)
	}
	return err
}

// editOptions returns a list after the ADD, SET and DROP of an OPTIONS clause.
func (s *Scope) editOptions(kind string, list catalog.Options, clause []*pg.Node) (catalog.Options, error) {
	list = slices.Clone(list)
	for _, node := range clause {
		def := node.GetDefElem()
		o := catalog.Option{Name: def.Defname, Value: def.Arg.GetString_().GetSval()}
		at := slices.IndexFunc(list, func(other catalog.Option) bool { return other.Name == o.Name })
		switch adds := def.Defaction != pg.DefElemAction_DEFELEM_SET && def.Defaction != pg.DefElemAction_DEFELEM_DROP; {
		case adds && at >= 0:
			return nil, sqlerr.New(sqlerr.DuplicateObject, "option \"%s\" provided more than once", o.Name)
		case adds:
			list = append(list, o)
		case at < 0:
			return nil, sqlerr.New(sqlerr.UndefinedObject, "option \"%s\" not found", o.Name)
		case def.Defaction == pg.DefElemAction_DEFELEM_SET:
			list[at] = o
		default:
			list = slices.Delete(list, at, at+1)
		}
	}
	for _, o := range list {
		if err := remote.CheckOption(kind, o); err != nil {
			return nil, err
		}
	}
	// What a superuser has allowed, others may not turn to another use.
	if !remote.IsOn(list, "password_required", true) {
		return list, s.mustBeSuperuser("create or alter a user mapping with password_required=false")
	} else if file := list.Get("sslrootcert", ""); file != "" && file != "system" {
		return list, s.mustBeSuperuser("create or alter a server whose sslrootcert is a file")
	}
	return list, nil
}

func (s *Scope) createWrapper(ctx context.Context, stmt *pg.CreateExtensionStmt) error {
	if err := s.mustBeSuperuser("create the extension " + stmt.Extname); err != nil {
		return err
	}
	return s.addLink(ctx, s.newLink(catalog.WrapperKind, stmt.Extname), s.Role, func() error {
		return s.alreadyExists(sqlerr.DuplicateObject, "extension", stmt.Extname, stmt.IfNotExists)
	})
}

func (s *Scope) createServer(ctx context.Context, stmt *pg.CreateForeignServerStmt) error {
	if _, err := s.link(ctx, catalog.WrapperKind, stmt.Fdwname, lock.AccessShare, s.mayUse); err != nil {
		return err
	}
	server := s.newLink(catalog.ServerKind, stmt.Servername)
	options, err := s.editOptions(server.Kind, nil, stmt.Options)
	if server.Type, server.Version, server.Options = stmt.Servertype, stmt.Version, options; err != nil {
		return err
	}
	return s.addLink(ctx, server, s.Role, func() error {
		return s.alreadyExists(sqlerr.DuplicateObject, server.Kind, server.Name, stmt.IfNotExists)
	})
}

func (s *Scope) alterServer(ctx context.Context, stmt *pg.AlterForeignServerStmt) error {
	old, err := s.link(ctx, catalog.ServerKind, stmt.Servername, traitsLock, s.mustOwn)
	if err != nil {
		return err
	}
	return s.editLink(old, func(server *catalog.Link) (err error) {
		if stmt.HasVersion {
			server.Version = stmt.Version
		}
		server.Options, err = s.editOptions(server.Kind, server.Options, stmt.Options)
		return err
	})
}

func (s *Scope) renameServer(ctx context.Context, from, to string) error {
	old, err := s.link(ctx, catalog.ServerKind, from, lock.AccessExclusive, s.mustOwn)
	if err != nil {
		return err
	} else if free, err := s.claimLink(ctx, s.newLink(catalog.ServerKind, to)); !free {
		return firstError(err, s.alreadyExists(sqlerr.DuplicateObject, catalog.ServerKind, to, false))
	}
	return s.editLink(old, func(server *catalog.Link) error { server.Name = to; return nil })
}

// mapping locks the place of a role's mapping for a server, and returns a new one for it. A role may have
// its own if it may use the server, and the server's owner decides on all.
func (s *Scope) mapping(ctx context.Context, user *pg.RoleSpec, serverName string) (*catalog.Link, error) {
	roles, err := s.roleIDs(ctx, []*pg.Node{{Node: &pg.Node_RoleSpec{RoleSpec: user}}}, true)
	if err != nil {
		return nil, err
	}
	server, err := s.link(ctx, catalog.ServerKind, serverName, lock.AccessShare, func(server *catalog.Object) error {
		if roles[0] == s.Role && s.mustOwn(server) != nil {
			return s.mayUse(server)
		}
		return s.mustOwn(server)
	})
	if err != nil {
		return nil, err
	}
	mapping := &catalog.Link{Kind: catalog.MappingKind, Database: s.Env.Database, Server: server.ID, Role: roles[0]}
	return mapping, s.lock(ctx, mapping.Key(), lock.AccessExclusive)
}

func (s *Scope) mappedName(mapping *catalog.Link) string {
	if role := s.Txn.Catalog().Role(mapping.Role); role != nil {
		return role.Key.Name
	}
	return "public"
}

func (s *Scope) createMapping(ctx context.Context, stmt *pg.CreateUserMappingStmt) error {
	mapping, err := s.mapping(ctx, stmt.User, stmt.Servername)
	if err == nil {
		mapping.Options, err = s.editOptions(mapping.Kind, nil, stmt.Options)
	}
	if err != nil {
		return err
	}
	// As its owner, the role cannot be dropped while it has the mapping.
	return s.addLink(ctx, mapping, cmp.Or(mapping.Role, catalog.FirstRole), func() error {
		return s.missing(sqlerr.New(sqlerr.DuplicateObject, "user mapping for \"%s\" already exists for server \"%s\"", s.mappedName(mapping), stmt.Servername), stmt.IfNotExists)
	})
}

func (s *Scope) existingMapping(ctx context.Context, user *pg.RoleSpec, server string) (*catalog.Object, error) {
	mapping, err := s.mapping(ctx, user, server)
	if err != nil {
		return nil, err
	} else if found := s.current(mapping.Key()); found != nil {
		return found, nil
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, "user mapping for \"%s\" does not exist for server \"%s\"", s.mappedName(mapping), server)
}

func (s *Scope) alterMapping(ctx context.Context, stmt *pg.AlterUserMappingStmt) error {
	old, err := s.existingMapping(ctx, stmt.User, stmt.Servername)
	if err != nil {
		return err
	}
	return s.editLink(old, func(mapping *catalog.Link) (err error) {
		mapping.Options, err = s.editOptions(mapping.Kind, mapping.Options, stmt.Options)
		return err
	})
}

func (s *Scope) dropMapping(ctx context.Context, stmt *pg.DropUserMappingStmt) error {
	old, err := s.existingMapping(ctx, stmt.User, stmt.Servername)
	if sqlerr.Is(err, sqlerr.UndefinedObject) {
		return s.missing(err, stmt.MissingOk)
	} else if err == nil {
		s.Txn.Change(catalog.Change{Key: old.Key})
	}
	return err
}

func (s *Scope) linkTitle(link *catalog.Link) string {
	if link.Kind != catalog.MappingKind {
		return link.Kind + " " + link.Name
	}
	return "user mapping for " + s.mappedName(link) + " on " + s.title(s.Txn.Catalog().ByID(link.Server))
}

// followLink dooms the servers of a wrapper, or the mappings and tables of a server.
func (d *dropping) followLink(ctx context.Context, object *catalog.Object) error {
	objects, title := d.Txn.Catalog(), d.title(object)
	if object.Link.Kind == catalog.WrapperKind {
		d.addDependents(objects.Links(d.Env.Database, catalog.ServerKind), title)
		return nil
	}
	d.addDependents(slices.DeleteFunc(objects.Links(d.Env.Database, catalog.MappingKind), func(o *catalog.Object) bool { return o.Link.Server != object.ID }), title)
	tables, err := d.lockAll(ctx, func(o *catalog.Object) bool { return o.Table.IsRemote() && o.Table.Foreign.Remote == object.ID })
	d.addDependents(tables, title)
	return err
}

// giveLinkAway lets a server go only to a role that could have made it.
func (s *Scope) giveLinkAway(ctx context.Context, object *catalog.Object, owner catalog.RoleID) error {
	objects := s.Txn.Catalog()
	wrapper := s.current(s.newLink(catalog.WrapperKind, catalog.PostgresWrapper).Key())
	if held, _ := objects.Held(owner, wrapper, nil); object.Link.Kind == catalog.WrapperKind && !objects.IsSuperuser(owner) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "the owner of a foreign-data wrapper must be a superuser")
	} else if held == 0 && !s.ownRole().Superuser {
		return denied(wrapper)
	}
	return s.setOwner(ctx, object, owner)
}
