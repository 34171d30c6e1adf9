package sysview

import (
	"context"
	"fmt"
	"math"
	"slices"

	"troupe/actors/agent"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file shows the resource groups.

func init() {
	perGroup := func(describe func(*Reader, *catalog.Object) row) source {
		return source{rows: func(r *Reader, _ context.Context) []row {
			return each(r.Catalog.Groups(), func(o *catalog.Object) row { return describe(r, o) })
		}}
	}
	sources["pg_resgroup"] = perGroup(func(_ *Reader, o *catalog.Object) row { return values{number(o.ID), text(o.Key.Name), number(0)} })
	sources["gp_resgroup_config"] = perGroup(func(_ *Reader, o *catalog.Object) row {
		g := o.Group
		return fields{
			"groupid": number(o.ID), "groupname": text(o.Key.Name), "concurrency": number(g.Concurrency), "cpu_max_percent": number(g.CPUMaxPercent),
			"cpu_weight": number(g.CPUWeight), "memory_quota": number(g.MemoryMB), "min_cost": number(g.MinCost),
		}
	})
	sources["gp_resgroup_status"] = perGroup(func(r *Reader, o *catalog.Object) row {
		s := r.Node.Queues.Status(o.ID)
		waited := must(types.Parse(types.Interval, fmt.Appendf(nil, "%d milliseconds", s.Waited.Milliseconds())))
		return values{number(o.ID), text(o.Key.Name), number(s.Running), number(s.Queueing), number(s.Queued), number(s.Executed), waited}
	})
	sources["gp_resgroup_status_per_host"] = source{rows: (*Reader).groupsOnHosts}
	declareWaiting("pg_resgroup_move_query(int4, text) bool", moveQuery)
	declareWaiting(Toolkit+".pg_resgroup_move_query(int4, text) bool", moveQuery)
}

func (r *Reader) groupsOnHosts(ctx context.Context) (rows []row) {
	hundredths := func(n float64) types.Value { return types.FloatValue(math.Round(n*100) / 100) }
	for _, host := range r.observe(ctx).Hosts {
		for _, o := range r.Catalog.Groups() {
			var used agent.Group
			if at := slices.IndexFunc(host.Groups, func(g agent.Group) bool { return g.Group == o.ID }); at >= 0 {
				used = host.Groups[at]
			}
			rows = append(rows, values{
				number(o.ID), text(o.Key.Name), text(host.Address), hundredths(used.CPUPercent), hundredths(float64(used.MemoryBytes) / (1 << 20)), types.FloatValue(used.Worked.Seconds()),
			})
		}
	}
	return rows
}

func moveQuery(ctx context.Context, r *Reader, args values) (types.Value, error) {
	s, group := r.Activity.Session(int32(args[0].Word)), r.Catalog.Get(catalog.GroupKey(args[1].Bytes))
	switch {
	case !r.Catalog.IsSuperuser(r.Role):
		return types.Null, sqlerr.New(sqlerr.InsufficientPrivilege, "must be superuser to move a query")
	case group == nil || group.Group == nil:
		return types.Null, sqlerr.New(sqlerr.UndefinedObject, "resource group \"%s\" does not exist", args[1].Bytes)
	case s == nil:
		return types.Null, sqlerr.New(sqlerr.UndefinedObject, "cannot find process: %d", args[0].Word)
	}
	return flag(true), s.Move(ctx, group)
}
