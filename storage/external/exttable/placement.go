package exttable

import (
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"troupe/sql/sqlerr"
	"troupe/storage/external/source"
)

// The forms of the ON clause, as the option execute_on has them. The last three are followed by a colon and a value.
const (
	allSegments   = ""
	onCoordinator = "COORDINATOR_ONLY"
	onEachHost    = "PER_HOST"
	onHost        = "HOST"
	onSome        = "TOTAL_SEGS"
	onSegment     = "SEGMENT_ID"
)

const coordinator = -1

type placement struct {
	kind, host string
	number     int
}

func parsePlacement(text string) (p placement, err error) {
	p.kind, p.host, _ = strings.Cut(text, ":")
	switch p.number, err = strconv.Atoi(p.host); {
	case text == "ALL_SEGMENTS":
		return placement{}, nil
	case text == onCoordinator, text == onEachHost, p.kind == onHost, err == nil && (p.kind == onSegment && p.number >= 0 || p.kind == onSome && p.number > 0):
		return p, nil
	}
	return p, invalid("invalid ON clause \"%s\"", text)
}

// Cluster is where the primaries are.
type Cluster struct {
	// Hosts counts them all, also those with no primary.
	Hosts       int
	Coordinator string
	// Segments has the address of each one's host.
	Segments []string
}

// on lists the segments of a host. A cluster of one host also answers to that machine's usual names.
func (c Cluster) on(host string, candidates []int) (found []int, err error) {
	own, _ := os.Hostname() // Without it, the other names still serve.
	isOnlyHost := c.Hosts == 1 && slices.Contains([]string{"", "localhost", "127.0.0.1", strings.ToLower(own)}, strings.ToLower(host))
	for _, segment := range candidates {
		if isOnlyHost || segment == coordinator && (host == "" || strings.EqualFold(host, c.Coordinator)) || segment != coordinator && strings.EqualFold(host, c.Segments[segment]) {
			found = append(found, segment)
		}
	}
	if found == nil {
		return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "no primary that could use the external table is on host \"%s\"", host).
			WithHint("Name a host as gp_segment_configuration does.")
	}
	return found, nil
}

// Assign returns, for each location or else for the command, the segments that use it.
func (d *Definition) Assign(c Cluster) (all [][]int, err error) {
	segments := make([]int, len(c.Segments))
	for i := range segments {
		segments[i] = i
	}
	switch on := d.on; {
	case on.kind == onCoordinator:
		segments = []int{coordinator}
	case on.kind == onEachHost:
		segments = slices.DeleteFunc(segments, func(segment int) bool { return slices.Index(c.Segments, c.Segments[segment]) < segment })
	case on.kind == onHost:
		segments, err = c.on(on.host, segments)
	case on.kind == onSome && on.number <= len(segments):
		segments = segments[:on.number]
	case on.kind == onSegment && on.number < len(segments):
		segments = []int{on.number}
	case on.kind != allSegments:
		err = sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the ON clause of \"%s\" needs more than the cluster's %d segments", d.name, len(segments))
	}
	if err != nil || d.Command != "" {
		return [][]int{segments}, err
	}
	for _, l := range d.Locations {
		users := segments
		if l.Protocol == source.Local {
			// Greenplum takes a port here, and has no use for it either.
			if users, err = c.on((&url.URL{Host: l.Host}).Hostname(), segments); err != nil {
				return nil, err
			}
		}
		all = append(all, users)
	}
	for _, segment := range segments {
		if d.Writable && !slices.ContainsFunc(all, func(users []int) bool { return slices.Contains(users, segment) }) {
			return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "\"%s\" has no location on host \"%s\", where segment %d would write", d.name, c.Segments[segment], segment)
		}
	}
	if d.Writable {
		dealWriters(all, segments)
	}
	return all, nil
}

// dealWriters leaves each segment with just one of the locations that it could write to.
func dealWriters(all [][]int, segments []int) {
	possible := slices.Clone(all)
	clear(all)
	for _, segment := range segments {
		best := -1
		for i, users := range possible {
			if slices.Contains(users, segment) && (best < 0 || len(all[i]) < len(all[best])) {
				best = i
			}
		}
		all[best] = append(all[best], segment)
	}
}
