package command

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/gateway/sysview"
	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
)

// This file has the statements on resource groups. The parser leaves them in the form of others.

const maxGroups = 100

func (s *Scope) groupDefinition() (string, func(context.Context) error) {
	var tag string
	var define func(context.Context) error
	switch n := s.Node.Node.(type) {
	case *pg.Node_CreatePublicationStmt:
		tag, define = "CREATE RESOURCE GROUP", work(s.createGroup, n.CreatePublicationStmt)
	case *pg.Node_AlterDatabaseStmt:
		tag, define = "ALTER RESOURCE GROUP", work(s.alterGroup, n.AlterDatabaseStmt)
	case *pg.Node_DropStmt:
		tag, define = "DROP RESOURCE GROUP", work(s.dropGroups, n.DropStmt)
	default:
		return "", nil
	}
	return tag, func(ctx context.Context) error {
		if err := firstError(s.mustBeSuperuser("use "+tag), s.checkAlone(tag)); err != nil {
			return err
		} else if err := s.lock(ctx, catalog.GroupKey(""), lock.Exclusive); err != nil {
			return err
		}
		return define(ctx)
	}
}

func (s *Scope) group(name string) (*catalog.Object, error) {
	if found := s.current(catalog.GroupKey(name)); found != nil {
		return found, nil
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, "resource group \"%s\" does not exist", name)
}

func (s *Scope) createGroup(_ context.Context, stmt *pg.CreatePublicationStmt) error {
	switch name := stmt.Pubname; {
	case stmt.ForAllTables || len(stmt.Pubobjects) > 0:
		return sqlerr.New(sqlerr.SyntaxError, "syntax error at or near \"FOR\"")
	case name == "none":
		return sqlerr.New(sqlerr.ReservedName, "resource group name \"none\" is reserved")
	case s.current(catalog.GroupKey(name)) != nil:
		return s.alreadyExists(sqlerr.DuplicateObject, "resource group", name, false)
	case len(s.Txn.Catalog().Groups()) >= maxGroups:
		return sqlerr.New(sqlerr.InsufficientResources, "a cluster has at most %d resource groups", maxGroups)
	}
	group := &catalog.ResourceGroup{Concurrency: 20, CPUMaxPercent: -1, CPUWeight: 100, MemoryMB: -1}
	if err := setLimits(group, stmt.Options); err != nil {
		return err
	}
	id, err := s.Txn.NewID()
	if err == nil {
		s.put(&catalog.Object{Key: catalog.GroupKey(stmt.Pubname), ID: id, Group: group, Traits: &catalog.Traits{Owner: catalog.FirstRole}})
	}
	return err
}

func (s *Scope) alterGroup(_ context.Context, stmt *pg.AlterDatabaseStmt) error {
	found, err := s.group(stmt.Dbname)
	if err != nil {
		return err
	} else if len(stmt.Options) == 0 {
		return sqlerr.New(sqlerr.SyntaxError, "syntax error at end of input")
	}
	edited := *found
	edited.Group = new(*found.Group)
	if err := setLimits(edited.Group, stmt.Options); err != nil {
		return err
	} else if edited.ID == catalog.AdminGroup && edited.Group.Concurrency == 0 {
		return sqlerr.New(sqlerr.InvalidParameterValue, "admin_group must have at least one concurrency")
	}
	s.put(&edited)
	return nil
}

func setLimits(g *catalog.ResourceGroup, list []*pg.Node) error {
	type limit struct {
		field       *int
		least, most int
		unlimited   bool
	}
	memory := limit{&g.MemoryMB, 1, math.MaxInt32, true}
	limits := map[string]limit{
		"concurrency": {&g.Concurrency, 0, math.MaxInt32, true}, "cpu_max_percent": {&g.CPUMaxPercent, 1, 100, true}, "cpu_weight": {&g.CPUWeight, 1, 500, false},
		"memory_quota": memory, "memory_limit": memory, "min_cost": {&g.MinCost, 0, math.MaxInt32, false},
	}
	var seen []*int
	for _, o := range options(list) {
		l, known := limits[o.Name]
		value, err := strconv.Atoi(o.Value)
		switch foreign := o.Name == "cpuset" || o.Name == "io_limit"; {
		case foreign && o.Value == "-1":
			continue
		case foreign:
			return sqlerr.Unsupported("%s", strings.ToUpper(o.Name)).WithHint("CPU_MAX_PERCENT and CPU_WEIGHT share out the cores.")
		case !known:
			return sqlerr.New(sqlerr.SyntaxError, "option \"%s\" not recognized", o.Name).
				WithHint("The options are CONCURRENCY, CPU_MAX_PERCENT, CPU_WEIGHT, MEMORY_QUOTA and MIN_COST.")
		case slices.Contains(seen, l.field):
			return sqlerr.New(sqlerr.SyntaxError, "found duplicate resource group option \"%s\"", o.Name)
		case err != nil || (value < l.least || value > l.most) && (value != -1 || !l.unlimited):
			return sqlerr.New(sqlerr.InvalidParameterValue, "%s must be a whole number from %d to %d", o.Name, l.least, l.most)
		}
		*l.field, seen = value, append(seen, l.field)
	}
	return nil
}

func (s *Scope) dropGroups(_ context.Context, stmt *pg.DropStmt) error {
	for _, name := range bind.Strings(stmt.Objects) {
		found, err := s.group(name)
		if err != nil {
			if err := s.missing(err, stmt.MissingOk); err != nil {
				return err
			}
			continue
		}
		status := s.Server.Node.Queues.Status(found.ID)
		switch {
		case found.ID == catalog.DefaultGroup || found.ID == catalog.AdminGroup:
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop default resource group \"%s\"", name)
		case slices.ContainsFunc(s.Txn.Catalog().Roles(), func(o *catalog.Object) bool { return o.Role.Group == found.ID }):
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "resource group \"%s\" is used by at least one role", name)
		case status.Running+status.Queueing > 0:
			return sqlerr.New(sqlerr.ObjectInUse, "cannot drop resource group \"%s\" while it has running or queued transactions", name)
		}
		s.Txn.Change(catalog.Change{Key: found.Key})
	}
	return nil
}

// assignGroup applies the RESOURCE GROUP of a statement on a role, if it has one.
func (s *Scope) assignGroup(ctx context.Context, role *catalog.Role) error {
	if s.ResourceGroup == "" {
		return nil
	} else if err := s.mustBeSuperuser("assign a resource group"); err != nil {
		return err
	} else if role.Group = 0; s.ResourceGroup == "none" {
		return nil
	} else if err := s.lock(ctx, catalog.GroupKey(""), lock.RowShare); err != nil {
		return err
	}
	found, err := s.group(s.ResourceGroup)
	if err != nil {
		return err
	} else if found.ID == catalog.AdminGroup && !role.Superuser {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "only a superuser can be assigned to admin_group")
	}
	role.Group = found.ID
	return nil
}

// OnlyLooks reports whether the statement needs no slot in a full resource group: it reads only the system's tables,
// or calls only what watches and stops other statements. A superuser can also always raise a limit.
func (s *Scope) OnlyLooks() bool {
	if s.Node.GetSelectStmt() == nil || s.Node.GetSelectStmt().IntoClause != nil {
		return s.OnResourceGroup && s.ownRole().Superuser
	}
	reader, relations := s.reader(s.names()), parse.Relations(s.Node)
	for _, relation := range relations {
		if !reader.Has(bind.WrittenName(relation)) {
			return false
		}
	}
	return !slices.ContainsFunc(parse.All[*pg.FuncCall](s.Node), func(call *pg.FuncCall) bool {
		name := bind.Strings(call.Funcname)
		if routines, _ := (routines{s}).Named(name); len(routines) > 0 {
			return true
		}
		return len(relations) == 0 && !sysview.Watches(name[len(name)-1])
	})
}
