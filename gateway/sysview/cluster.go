package sysview

import (
	"context"
	"maps"
	"slices"
	"strings"

	"troupe/actors/probe"
	"troupe/slices/plan"
	"troupe/sql/types"
)

// DescribesCluster reports whether a view is one of those that a coordinator which is cut off can still answer for.
func DescribesCluster(name string) bool {
	return slices.Contains([]string{"gp_segment_configuration", "gp_configuration_history", "troupe_copies", "troupe_hosts", "troupe_gangs", "troupe_supervisors", "troupe_queries", "troupe_lagging_tables", "pg_stat_activity"}, name) ||
		strings.HasPrefix(name, "gp_resgroup_")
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

func (r *Reader) copyStatuses() (all []copyStatus) {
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

func init() {
	sources["gp_segment_configuration"] = source{rows: (*Reader).segments}
	sources["gp_configuration_history"] = source{rows: (*Reader).history}
	sources["troupe_copies"] = source{rows: (*Reader).copies}
	sources["troupe_hosts"] = source{rows: (*Reader).hosts}
	sources["troupe_settings"] = source{rows: (*Reader).settings}
}

func (r *Reader) segments(context.Context) (rows []row) {
	for _, c := range r.copyStatuses() {
		// As in Greenplum, only the standby's row says whether it is in sync.
		inSync := c.inSync && (c.content != plan.Coordinator || !c.primary)
		rows = append(rows, values{
			number(c.dbid), number(c.content), text(either(c.primary, "p", "m")), text(either(c.preferred, "p", "m")), text(either(inSync, "s", "n")), text(either(c.up, "u", "d")),
			number(r.Port), text(c.address), text(c.address), text(c.own.Dir),
		})
	}
	return rows
}

func (r *Reader) copies(context.Context) (rows []row) {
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
		rows = append(rows, values{number(c.dbid), text(state), text(c.own.Problem), number(c.sender.Copied), number(c.sender.Total)})
	}
	return rows
}

func (r *Reader) history(context.Context) (rows []row) {
	for _, event := range r.Node.Registry.Current().History {
		rows = append(rows, values{number(types.TimestampOf(event.Time)), number(event.DBID), text(event.Text)})
	}
	return rows
}

func (r *Reader) hosts(context.Context) (rows []row) {
	t := r.Node.Registry.Current()
	for host, address := range t.Hosts {
		rows = append(rows, values{number(host), text(address), flag(r.Node.Watch.Line(host) != nil), flag(host < t.Voters)})
	}
	return rows
}

func (r *Reader) settings(context.Context) (rows []row) {
	all := r.Node.Coordinator.Settings.All()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		rows = append(rows, values{text(name), text(all[name])})
	}
	return rows
}
