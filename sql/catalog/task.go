package catalog

import (
	"slices"
	"strconv"
	"strings"
)

// Task is SQL that runs on a schedule, as the role that owns it.
type Task struct {
	Name, Schedule, Command, Database string
	Paused                            bool `cbor:",omitempty"`
}

// TaskKey returns the key of a task. Each role has names of its own.
func TaskKey(owner RoleID, name string) Key {
	return Key{Database: Global, Schema: "tasks", Name: strconv.FormatUint(uint64(owner), 10) + " " + name}
}

// Database returns the one that an object belongs to, which for some is not in its key.
func (o *Object) Database() string {
	if o.Task != nil {
		return o.Task.Database
	} else if o.Link != nil {
		return o.Link.Database
	}
	return o.Key.Database
}

// Outsiders returns the objects that belong to a database, but to none of its schemas.
func (c *Catalog) Outsiders(database string) []*Object {
	return slices.DeleteFunc(c.Inside(Key{Database: Global}), func(o *Object) bool { return o.Database() != database })
}

// IsDynamic reports whether an object is a materialized view that has a task.
func (o *Object) IsDynamic() bool { return o.IsMaterialized() && o.Table.Materialized.Schedule != "" }

// Scheduled returns the tasks and dynamic tables of all databases.
func (c *Catalog) Scheduled() (found []*Object) {
	for _, o := range c.Dependents(Key{}) {
		if o.Task != nil || o.IsDynamic() {
			found = append(found, o)
		}
	}
	return found
}

// AsTask returns the task that a Scheduled object is, or has.
func (o *Object) AsTask() Task {
	if o.Task != nil {
		return *o.Task
	}
	m := o.Table.Materialized
	return Task{
		Name: "gp_dynamic_table_refresh_" + strconv.FormatUint(o.ID, 10), Schedule: m.Schedule, Database: o.Key.Database, Paused: m.Paused,
		Command: "REFRESH DYNAMIC TABLE " + quoteAlways(o.Key.Schema) + "." + quoteAlways(o.Key.Name),
	}
}

func quoteAlways(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
