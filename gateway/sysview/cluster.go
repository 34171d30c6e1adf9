package sysview

import (
	"context"
	"maps"
	"slices"

	"troupe/actors/probe"
	"troupe/slices/plan"
	"troupe/sql/types"
)

// DescribesCluster reports whether a view is one of those that a coordinator which is cut off can still answer for.
func DescribesCluster(name string) bool {
	return slices.Contains([]string{"gp_segment_configuration", "gp_configuration_history", "troupe_copies", "troupe_hosts", "troupe_gangs", "troupe_lagging_tables"}, name)
}

// copyStatus is one copy of a segment, or of the coordinator, as this host knows it.
type copyStatus struct {
	dbid, content      int
	address            string
	primary, preferred bool
	up, inSync         bool
	// own is its host's report, and sender that of the primary if it is a mirror.
	own, sender probe.Report
}

func (r Reader) copyStatuses() (all []copyStatus) {
	t, watch := r.Node.Registry.Current(), r.Node.Watch
	for content, s := range t.All {
		primary := watch.Report(s.Primary().Host, content)
		serving := primary.State == probe.Serving && (content == plan.Coordinator || r.Node.Coordinator.Link.Up(content))
		mirror, mirrored := s.Mirror()
		following := mirrored && watch.Report(mirror.Host, content).State == probe.Following
		for i, c := range s.Copies {
			status := copyStatus{
				dbid: c.DBID, content: content, address: t.Hosts[c.Host], primary: c == s.Primary(), preferred: i == 0,
				up: serving, inSync: s.InSync && serving && following, own: primary,
			}
			if !status.primary {
				status.up, status.own, status.sender = following, watch.Report(c.Host, content), primary
			}
			all = append(all, status)
		}
	}
	return all
}

func letter(yes bool, then, otherwise string) types.Value {
	if yes {
		return types.TextValue(then)
	}
	return types.TextValue(otherwise)
}

func (r Reader) segments(context.Context) (rows []row) {
	text := types.TextValue
	for _, c := range r.copyStatuses() {
		// As in Greenplum, only the standby's row says whether it is in sync.
		inSync := c.inSync && (c.content != plan.Coordinator || !c.primary)
		rows = append(rows, row{
			number(c.dbid), number(c.content), letter(c.primary, "p", "m"), letter(c.preferred, "p", "m"), letter(inSync, "s", "n"), letter(c.up, "u", "d"),
			number(r.Port), text(c.address), text(c.address), text(c.own.Dir),
		})
	}
	return rows
}

func (r Reader) copies(context.Context) (rows []row) {
	for _, c := range r.copyStatuses() {
		state := "up"
		switch {
		case !c.up && c.own.State == "":
			state = "down"
		case !c.up && c.own.State == probe.Failed:
			state = "failed"
		case !c.up:
			state = "starting"
		case c.primary:
		case c.inSync:
			state = "in sync"
		case c.sender.State == probe.Serving:
			state = "catching up"
		default:
			state = "waiting"
		}
		rows = append(rows, row{number(c.dbid), types.TextValue(state), types.TextValue(c.own.Problem), number(c.sender.Copied), number(c.sender.Total)})
	}
	return rows
}

func (r Reader) history(context.Context) (rows []row) {
	for _, event := range r.Node.Registry.Current().History {
		rows = append(rows, row{number(int64(types.TimestampOf(event.Time))), number(event.DBID), types.TextValue(event.Text)})
	}
	return rows
}

func (r Reader) hosts(context.Context) (rows []row) {
	t := r.Node.Registry.Current()
	for host, address := range t.Hosts {
		rows = append(rows, row{number(host), types.TextValue(address), types.BoolValue(r.Node.Watch.Line(host) != nil), types.BoolValue(host < t.Voters)})
	}
	return rows
}

func (r Reader) settings(context.Context) (rows []row) {
	values := r.Node.Coordinator.Settings.All()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		rows = append(rows, row{types.TextValue(name), types.TextValue(values[name])})
	}
	return rows
}
