package command

import (
	"context"
	"slices"

	"troupe/dtx/lock"
	"troupe/gateway/schedule"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
)

func checkSchedule(text string) error {
	_, err := schedule.Parse(text)
	return err
}

func (s *Scope) changeTask(ctx context.Context) error {
	stmt := s.Task
	if stmt.Verb == "CREATE" {
		id, err := s.Txn.NewID()
		if err != nil {
			return err
		}
		return s.putTask(ctx, &catalog.Object{ID: id, Task: &catalog.Task{Name: stmt.Name, Database: s.Env.Database}, Traits: &catalog.Traits{Owner: s.Role}})
	}
	old, err := s.lockTask(ctx, stmt.Name)
	switch {
	case sqlerr.Is(err, sqlerr.UndefinedObject):
		return s.missing(err, stmt.Lenient)
	case err != nil:
		return err
	case old.IsDynamic():
		return s.changeRefreshTask(ctx, old)
	}
	if s.Txn.Change(catalog.Change{Key: old.Key}); stmt.Verb == "DROP" {
		return nil
	}
	return s.putTask(ctx, old)
}

// lockTask finds one of the current role's tasks. A superuser who has none of that name finds another role's.
func (s *Scope) lockTask(ctx context.Context, name string) (*catalog.Object, error) {
	for {
		named := slices.DeleteFunc(s.Txn.Catalog().Scheduled(), func(o *catalog.Object) bool {
			return o.AsTask().Name != name || o.Owner() != s.Role && !s.ownRole().Superuser && (o.Task != nil || s.mustOwn(o) != nil)
		})
		if own := slices.IndexFunc(named, func(o *catalog.Object) bool { return o.Owner() == s.Role }); own >= 0 {
			named = named[own : own+1]
		}
		if len(named) == 0 {
			return nil, sqlerr.New(sqlerr.UndefinedObject, "task \"%s\" does not exist", name)
		} else if len(named) > 1 {
			return nil, sqlerr.New(sqlerr.DuplicateObject, "several roles have a task \"%s\"", name).WithHint("Use SET ROLE to say whose you mean.")
		} else if err := s.lock(ctx, named[0].Key, lock.ShareRowExclusive); err != nil || s.current(named[0].Key) == named[0] {
			return named[0], err
		}
	}
}

// putTask stores a task with the changes that the statement names.
func (s *Scope) putTask(ctx context.Context, old *catalog.Object) error {
	stmt, task, objects := s.Task, *old.Task, s.Txn.Catalog()
	user := nameOf(objects.Role(old.Owner()))
	for field, given := range map[*string]*string{&task.Schedule: stmt.Schedule, &task.Command: stmt.Command, &task.Database: stmt.Database, &user: stmt.User} {
		if given != nil {
			*field = *given
		}
	}
	if stmt.Active != nil {
		task.Paused = !*stmt.Active
	}
	if _, err := parse.Parse(task.Command); err != nil {
		return withoutPosition(err)
	} else if err := checkSchedule(task.Schedule); err != nil {
		return err
	}
	role, err := s.role(ctx, user, lock.AccessShare)
	if err != nil {
		return err
	}
	database, err := s.namespace(ctx, catalog.Key{Database: task.Database}, lock.AccessShare)
	if err != nil {
		return err
	}
	owner := catalog.RoleID(role.ID)
	switch held, _ := objects.Held(owner, database, nil); {
	case owner != s.Role && !s.ownRole().Superuser:
		return s.mustBeSuperuser("schedule a task for another role")
	case task.Paused:
	case !role.Role.Login:
		return sqlerr.New(sqlerr.InsufficientPrivilege, "role \"%s\" cannot run a task, since it is not permitted to log in", user)
	case held&catalog.Connect == 0:
		return denied(database)
	}
	key := catalog.TaskKey(owner, task.Name)
	if err := s.lock(ctx, key, lock.ShareRowExclusive); err != nil {
		return err
	} else if s.current(key) != nil {
		return s.alreadyExists(sqlerr.DuplicateObject, "task", task.Name, stmt.Lenient && stmt.Verb == "CREATE")
	}
	s.put(&catalog.Object{Key: key, ID: old.ID, Task: &task, Traits: &catalog.Traits{Owner: owner}})
	return nil
}

// changeRefreshTask changes when a dynamic table is refreshed.
func (s *Scope) changeRefreshTask(ctx context.Context, table *catalog.Object) error {
	stmt, m := s.Task, *table.Table.Materialized
	if stmt.Verb == "DROP" {
		return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop task %s because %s requires it", stmt.Name, s.title(table)).
			WithHint("Drop the dynamic table, or use ALTER TASK ... NOT ACTIVE.")
	} else if stmt.Command != nil || stmt.Database != nil || stmt.User != nil {
		return sqlerr.Unsupported("changing the command, database or user of a dynamic table's task")
	}
	if stmt.Schedule != nil {
		m.Schedule = *stmt.Schedule
	}
	if stmt.Active != nil {
		m.Paused = !*stmt.Active
	}
	return firstError(checkSchedule(m.Schedule), s.editTable(ctx, table.Key, func(t *catalog.Table) { t.Materialized = &m }))
}
