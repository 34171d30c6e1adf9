package command

import (
	"crypto/rand"
	"slices"
	"strings"

	"troupe/actors/coordinator"
	"troupe/actors/message"
	"troupe/dtx/snapshot"
	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/storage/external"
	"troupe/storage/external/exttable"
	"troupe/storage/external/source"
)

// This file has what a statement does before and after its segments use foreign tables.

func (s *Scope) hostsOf(segments int) exttable.Cluster {
	t := s.Server.Node.Registry.Current()
	c := exttable.Cluster{Hosts: len(t.Hosts), Coordinator: t.Hosts[t.Coordinator.Primary().Host]}
	for segment := range segments {
		c.Segments = append(c.Segments, t.Hosts[t.Segment(segment).Primary().Host])
	}
	return c
}

// reachForeign tells the nodes on foreign tables how the segments share them.
func (s *Scope) reachForeign(p *plan.Plan) error {
	for _, n := range externalNodes(p) {
		definition, err := exttable.Define(n.ForeignTable())
		if err != nil {
			return err
		}
		cluster := s.hostsOf(p.PlannedFor)
		n.Reach = &plan.Reach{Token: strings.ToLower(rand.Text()), Hosts: cluster.Segments}
		if n.Reach.Segments, err = definition.Assign(cluster); err != nil {
			return err
		} else if definition.Limit != nil {
			n.Reach.Table = s.Txn.Catalog().ByID(uint64(n.Table.Generation))
		}
	}
	return nil
}

// settleForeign takes the outcome of a dispatch. It logs the bad rows whatever that is, and makes sure that the segments have shared the same data.
// It may run beside the session, so it leaves the transaction alone.
func (s *Scope) settleForeign(p *plan.Plan, answers []message.Answer, err error) error {
	for _, n := range externalNodes(p) {
		definition, invalid := exttable.Define(n.ForeignTable())
		if invalid != nil {
			return invalid
		}
		isLocal := definition.Command != "" || definition.Protocol() == source.Local
		if isLocal && !slices.Equal(n.Reach.Hosts, s.hostsOf(len(n.Reach.Hosts)).Segments) {
			err = firstError(err, sqlerr.New(sqlerr.SerializationFailure, "a segment has moved to another host while it used external table \"%s\"", n.ForeignTable().Name))
		}
		seen := map[int]uint64{}
		for _, answer := range answers {
			for _, outcome := range answer.Outcomes {
				if outcome.Node != n.ID || outcome.Foreign == nil {
					continue
				}
				for location, contents := range outcome.Foreign.Seen {
					if other, known := seen[location]; known && other != contents {
						err = firstError(err, source.Changed(definition.Locations[location].Name()))
					}
					seen[location] = contents
				}
				if outcome.Foreign.Rejected > 0 {
					err = firstError(err, s.logRejects(n.Reach.Table, *definition.Limit, outcome.Foreign.Rejected, outcome.Foreign.BadRows))
				}
			}
		}
	}
	return err
}

// checkRestartable refuses to run a statement again if what it has read may be gone, or what it has written cannot be undone.
func checkRestartable(p *plan.Plan, conflict *snapshot.Conflict) error {
	if slices.ContainsFunc(p.Foreign(), func(n *plan.Node) bool { return n.Remote != nil && n.Write != nil }) {
		return sqlerr.New(sqlerr.SerializationFailure, "%v", conflict).WithDetail("The statement is not run again, since it has written to a foreign table.")
	}
	for _, n := range externalNodes(p) {
		d, err := exttable.Define(n.ForeignTable())
		if err != nil {
			return err
		} else if d.Writable || d.Protocol() != source.Local && d.Protocol() != source.S3 {
			return sqlerr.New(sqlerr.SerializationFailure, "%v", conflict).WithDetail("The statement is not run again, since it has used external table \"%s\".", n.ForeignTable().Name)
		}
	}
	return nil
}

// rejectCount counts bad rows, and those of them that the log had no room for.
type rejectCount struct{ all, unlogged int64 }

func (s *Scope) logRejects(table *catalog.Object, limit external.RejectLimit, count int64, rows []external.BadRow) error {
	if s.rejected.all += count; limit.Logging == external.NotLogged || len(rows) == 0 {
		return nil
	}
	s.rejected.unlogged += count - int64(len(rows))
	owner := coordinator.LogOwner{Table: table.ID, Name: table.Key, Role: table.Owner(), Persistent: limit.Logging == external.LoggedPersistently}
	return s.Server.Node.Coordinator.ErrorLogs.Add(coordinator.LogPage{LogOwner: owner, Started: s.Env.StatementStart, Rows: rows})
}

// noticeRejects uses Greenplum's words, which loaders parse.
func (s *Scope) noticeRejects() {
	if s.rejected.all == 0 {
		return
	}
	notice := sqlerr.New(sqlerr.SuccessfulCompletion, "found %d data formatting errors (%[1]d or more input rows), rejected related input data", s.rejected.all)
	if s.rejected.unlogged > 0 {
		notice = notice.WithDetail("The error log lacks %d of them, since a segment logs up to %d MiB for a statement.", s.rejected.unlogged, external.MaxLoggedBytes>>20)
	}
	s.rejected = rejectCount{}
	s.Notify("NOTICE", notice)
}
