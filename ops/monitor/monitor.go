// Package monitor reads the live view through SQL, for the terminal and the page. So both show just what their user may see.
package monitor

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"troupe/slices/progress"
)

// recentQueries is how many of the history an overview has.
const recentQueries = 50

// Overview is the cluster at one moment. Its queries have no plans.
type Overview struct {
	Hosts  []Host  `json:"hosts"`
	Copies []Copy  `json:"copies"`
	Groups []Group `json:"resource_groups"`
	// Running has the oldest first, and Recent the latest.
	Running []progress.Query `json:"running"`
	Recent  []progress.Query `json:"recent"`
}

// Host is one of the cluster's.
type Host struct {
	Address string `json:"address"`
	Up      bool   `json:"up"`
	// Stale says that its agent has not answered.
	Stale bool `json:"stale"`
}

// Copy is a primary or a mirror.
type Copy struct {
	Segment int    `json:"segment"`
	Primary bool   `json:"primary"`
	Host    string `json:"host"`
	State   string `json:"state"`
}

// Group is a resource group.
type Group struct {
	Name        string  `json:"name"`
	Running     int     `json:"running"`
	Queued      int     `json:"queued"`
	Concurrency int     `json:"concurrency"`
	CPUPercent  float64 `json:"cpu_percent"`
	MemoryMB    float64 `json:"memory_mb"`
}

// One statement reads everything, so that the hosts are asked once.
var overviewQuery = fmt.Sprintf(`with queries as (select query_id, report, state in ('done', 'failed', 'cancelled') as ended from troupe_queries)
select json_build_object(
  'hosts', (select json_agg(json_build_object('address', address, 'up', up,
      'stale', not up or address in (select host from troupe_supervisors where stale)) order by host) from troupe_hosts),
  'copies', (select json_agg(json_build_object('segment', content, 'primary', role = 'p', 'host', address, 'state', state) order by content, role desc)
    from gp_segment_configuration join troupe_copies using (dbid)),
  'resource_groups', (select json_agg(json_build_object('name', groupname, 'running', num_running, 'queued', num_queueing, 'concurrency', concurrency,
      'cpu_percent', cpu, 'memory_mb', memory) order by groupname)
    from gp_toolkit.gp_resgroup_status join gp_toolkit.gp_resgroup_config using (groupname)
      join (select groupname, avg(cpu_usage) as cpu, sum(memory_usage) as memory from gp_toolkit.gp_resgroup_status_per_host group by 1) used using (groupname)),
  'running', (select coalesce(json_agg(report order by query_id), '[]') from queries where not ended),
  'recent', (select coalesce(json_agg(report order by query_id desc), '[]') from (select * from queries where ended order by query_id desc limit %d) latest))`, recentQueries)

// Read returns the overview.
func Read(ctx context.Context, conn *pgx.Conn) (o Overview, err error) {
	err = conn.QueryRow(ctx, overviewQuery).Scan(&o)
	return o, err
}

// Health sums the cluster up in a few words.
func (o *Overview) Health() (summary string, healthy bool) {
	var segments, down, lagging int
	for _, c := range o.Copies {
		if c.Primary && c.Segment >= 0 {
			segments++
		}
		if c.Primary && c.State != "up" {
			down++
		} else if !c.Primary && c.State != "in sync" {
			lagging++
		}
	}
	for _, host := range o.Hosts {
		if host.Stale {
			return "host " + host.Address + " does not answer", false
		}
	}
	switch {
	case down > 0:
		return fmt.Sprintf("%d of %d segments down", down, segments), false
	case lagging > 0:
		return fmt.Sprintf("mirrors out of sync: %d", lagging), false
	}
	return fmt.Sprintf("%d of %d segments up", segments, segments), true
}

// ErrNoQuery is for an id that is neither running nor in the history, as far as the user may know.
var ErrNoQuery = errors.New("no such query")

// Query returns the report on a query, with its plan. The id may be a session's pid.
func Query(ctx context.Context, conn *pgx.Conn, id int64) (*progress.Query, error) {
	var q *progress.Query
	if err := conn.QueryRow(ctx, "select troupe_query($1)", id).Scan(&q); err != nil {
		return nil, err
	} else if q == nil {
		return nil, ErrNoQuery
	}
	return q, nil
}

// Cancel stops a query, or the one that a session is running.
func Cancel(ctx context.Context, conn *pgx.Conn, id int64) error {
	var running bool
	if err := conn.QueryRow(ctx, "select troupe_cancel($1)", id).Scan(&running); err != nil || running {
		return err
	}
	return ErrNoQuery
}
