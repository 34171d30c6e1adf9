package exec

import (
	"sync"
	"sync/atomic"

	"troupe/storage/table"
)

// strides hands out the strides of a row group.
type strides struct {
	group *table.RowGroup
	taken atomic.Int32
}

// next returns the first row of one that nobody has had. It is past the group's end if there is none.
func (s *strides) next() int { return int(s.taken.Add(1)-1) * strideRows }

// sharedScan is a table's row groups, each of which goes to the member that asks first.
// Once all are taken, a member helps with those of the others, so that they finish together.
type sharedScan struct {
	mu     sync.Mutex
	groups *table.Scan
	// current has the latest group of each member, if it is in a file.
	current []*strides
}

// next opens the scan if it is the first to be called. It returns a nil group at the end.
func (s *sharedScan) next(m *member, open func() (*table.Scan, error)) (*table.RowGroup, *strides, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.groups == nil {
		groups, err := open()
		if err != nil {
			return nil, nil, err
		}
		s.groups, s.current = groups, make([]*strides, m.size())
		m.change(func() { m.scans = append(m.scans, groups) })
	}
	s.current[m.rank] = nil
	group, err := s.groups.Next()
	if group != nil || err != nil {
		own := &strides{group: group}
		if group != nil && group.Gathered() == nil {
			s.current[m.rank] = own
		}
		return group, own, err
	}
	for _, other := range s.current {
		if other != nil && int(other.taken.Load())*strideRows < other.group.Rows {
			return other.group.Share(), other, nil
		}
	}
	return nil, nil, nil
}
