// Package topology says which hosts a cluster has, and which of them holds what.
// The coordinator counts as a segment here, whose mirror is the standby.
package topology

import (
	"cmp"
	"fmt"
	"net"
	"regexp"
	"slices"
	"time"

	"troupe/slices/plan"
)

// Format is the version of a node's folder, and of what nodes say to each other.
const Format = 1

// Limits of a cluster.
const (
	MaxSegments = 64
	MaxHosts    = 64
	// MirroredHosts is the fewest hosts of which a majority outlives one.
	MirroredHosts = 3
	maxVoters     = 5
	maxEvents     = 500
)

// Topology is a cluster at one version. One that has been shared is never changed.
type Topology struct {
	Format int `json:"format"`
	// Cluster is a random name, which tells its folders from those of any other.
	Cluster string `json:"cluster"`
	Version uint64 `json:"version"`
	// Hosts has the address of each. The first Voters of them keep the registry.
	Hosts  []string `json:"hosts"`
	Voters int      `json:"voters"`

	// FirstSegments is how many it was made with.
	FirstSegments int       `json:"first_segments"`
	Coordinator   Segment   `json:"coordinator"`
	Segments      []Segment `json:"segments"`
	History       []Event   `json:"history,omitempty"`
}

// Segment is where the copies of some data are.
type Segment struct {
	// Copies has the preferred primary, and then the preferred mirror if there is one.
	Copies []Copy `json:"copies"`
	// Swapped says that they have each other's roles.
	Swapped bool `json:"swapped"`
	// Term counts the times that a copy has begun to act as the primary. The coordinator's is the epoch.
	Term uint64 `json:"term"`
	// InSync says that the mirror has every write that was acknowledged. Only then may it take over.
	InSync bool `json:"in_sync"`
	// Floor is a recent position of the acknowledged writes. A copy below it has gone back in time.
	Floor uint64 `json:"floor"`
}

// Copy is a segment's folder on one host.
type Copy struct {
	DBID int `json:"dbid"`
	Host int `json:"host"`
}

// Event is an entry of gp_configuration_history.
type Event struct {
	Time time.Time `json:"time"`
	DBID int       `json:"dbid"`
	Text string    `json:"text"`
}

// Name is what messages call a segment, or the coordinator.
func Name(number int) string {
	if number == plan.Coordinator {
		return "the coordinator"
	}
	return fmt.Sprint("segment ", number)
}

var hostName = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9_.-]{0,251}[A-Za-z0-9])?$`)

// CheckAddress refuses what cannot be the address of one host. One that passes is safe as the name of a folder.
func CheckAddress(address string) error {
	if ip := net.ParseIP(address); ip.IsUnspecified() || ip.IsMulticast() || ip == nil && !hostName.MatchString(address) {
		return fmt.Errorf("%q is not the name or the IP address of a host", address)
	}
	return nil
}

// New returns a cluster that has never run. The first host has the coordinator, and the second the standby.
func New(cluster string, hosts []string, segments int) *Topology {
	t := &Topology{Format: Format, Cluster: cluster, Hosts: hosts, FirstSegments: segments, Voters: min(len(hosts)-1+len(hosts)%2, maxVoters)}
	if t.Coordinator.Copies = []Copy{{DBID: 1}}; t.Mirrored() {
		t.Coordinator.Copies = append(t.Coordinator.Copies, Copy{DBID: 2*segments + 2, Host: 1})
	}
	all := make([]int, len(hosts))
	for i := range all {
		all[i] = i
	}
	t.place(segments, all, 2)
	return t
}

// Mirrored reports whether the segments have mirrors, and the coordinator a standby.
func (t *Topology) Mirrored() bool { return t.Voters >= MirroredHosts }

// Segment returns a segment, or the coordinator.
func (t *Topology) Segment(number int) *Segment {
	if number == plan.Coordinator {
		return &t.Coordinator
	}
	return &t.Segments[number]
}

// All yields the coordinator, and then each segment.
func (t *Topology) All(yield func(int, *Segment) bool) {
	for number := plan.Coordinator; number < len(t.Segments) && yield(number, t.Segment(number)); number++ {
	}
}

// Primary returns the copy that acts as the primary.
func (s *Segment) Primary() Copy {
	if s.Swapped {
		return s.Copies[1]
	}
	return s.Copies[0]
}

// Mirror returns the other copy, if there is one.
func (s *Segment) Mirror() (Copy, bool) {
	if s.Swapped {
		return s.Copies[0], true
	}
	return s.Copies[len(s.Copies)-1], len(s.Copies) > 1
}

// On reports whether a host has a copy.
func (s *Segment) On(host int) bool {
	return slices.ContainsFunc(s.Copies, func(c Copy) bool { return c.Host == host })
}

// Promote has the copies of a segment that is in sync trade roles.
func (t *Topology) Promote(number int, reason string) {
	s := t.Segment(number)
	s.Swapped, s.InSync, s.Term = !s.Swapped, false, s.Term+1
	t.Note(s.Primary().DBID, "the copy of %s on %s became the primary: %s", Name(number), t.Hosts[s.Primary().Host], reason)
}

// Note adds to the history.
func (t *Topology) Note(dbid int, format string, args ...any) {
	t.History = append(t.History[max(len(t.History)-maxEvents+1, 0):], Event{time.Now().UTC(), dbid, fmt.Sprintf(format, args...)})
}

// Grow adds segments on some hosts until there are so many.
func (t *Topology) Grow(segments int, hosts []int) {
	before, lastDBID := len(t.Segments), 0
	for _, s := range t.All {
		lastDBID = max(lastDBID, s.Copies[0].DBID, s.Copies[len(s.Copies)-1].DBID)
	}
	t.place(segments, hosts, lastDBID+1)
	for number := before; number < segments; number++ {
		t.Note(t.Segments[number].Primary().DBID, "segment %d was added on %s", number, t.Hosts[t.Segments[number].Primary().Host])
	}
}

// place gives each new primary to the host with the fewest. It spreads the mirrors of one host's primaries
// over the others, so that they share its work when it fails.
func (t *Topology) place(segments int, hosts []int, firstDBID int) {
	first := len(t.Segments)
	for number := first; number < segments; number++ {
		primary := slices.MinFunc(hosts, func(a, b int) int { return t.count(a, anyHost) - t.count(b, anyHost) })
		s := Segment{Copies: []Copy{{firstDBID + number - first, primary}}}
		if t.Mirrored() {
			at := slices.Index(hosts, primary)
			mirror := slices.MinFunc(slices.Concat(hosts[at+1:], hosts[:at]), func(a, b int) int {
				return cmp.Or(t.count(primary, a)-t.count(primary, b), t.count(anyHost, a)-t.count(anyHost, b))
			})
			s.Copies = append(s.Copies, Copy{s.Copies[0].DBID + segments - first, mirror})
		}
		t.Segments = append(t.Segments, s)
	}
}

const anyHost = -1

// count returns how many segments prefer some hosts for their primary and their mirror.
func (t *Topology) count(primary, mirror int) (n int) {
	for _, s := range t.Segments {
		if (primary == anyHost || s.Copies[0].Host == primary) && (mirror == anyHost || s.Copies[len(s.Copies)-1].Host == mirror) {
			n++
		}
	}
	return n
}

func (t *Topology) clone() *Topology {
	c := *t
	c.Hosts, c.Segments, c.History = slices.Clone(t.Hosts), slices.Clone(t.Segments), slices.Clone(t.History)
	return &c
}
