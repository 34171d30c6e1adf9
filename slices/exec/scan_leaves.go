package exec

import (
	"slices"

	"troupe/slices/joinfilter"
	"troupe/slices/plan"
	"troupe/sql/logical"
	"troupe/sql/partition"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// scanBranch reads the leaves below a partitioned table, but for those that its join filters exclude.
func (s *scanner) scanBranch(branch *plan.Branch, out emit) error {
	for _, at := range s.joinedParts(branch) {
		err := s.check()
		if part := branch.Parts[at]; err == nil && part.Branch != nil {
			err = s.scanBranch(part.Branch, out)
		} else if err == nil {
			leaf := &s.node.Partitions.Leaves[part.Leaf]
			if s.leads() {
				s.Counters[s.node.ID].Partitions.Add(1)
			}
			err = s.scanTable(leaf.Table(s.node.Table), leaf.ID, out)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) joinedParts(branch *plan.Branch) []int {
	key := slices.Repeat([]partition.Values{partition.Any}, len(branch.Keys))
	for i, e := range branch.Keys {
		at := slices.Index(s.node.Source, int(e.Col)-1)
		for _, v := range s.sieves {
			if v.filter != nil && e.Kind == logical.KindColumn && at >= 0 && v.column == s.stored[s.node.Cols[at]] {
				key[i] = key[i].Intersect(v.class, s.joinedValues(v, branch))
			}
		}
	}
	if len(branch.Bounds) == 0 {
		return nil
	}
	return partition.NewLevel(branch.Scheme, branch.Bounds).Select(key)
}

// joinedValues returns a set that holds every value which passes a join filter.
func (s *scanner) joinedValues(v *sieve, branch *plan.Branch) partition.Values {
	switch f := v.filter; {
	case f.Min > f.Max:
		return partition.Values{}
	case v.class != types.ClassInt:
		return rejected(f, v.class, branch.Bounds).Others()
	case len(f.Words) == 0:
		return partition.Around(types.IntValue(f.Min), false, true, true).Intersect(v.class, partition.Around(types.IntValue(f.Max), true, true, false))
	}
	if s.joined[v] == nil {
		values := make([]types.Value, len(v.filter.Words))
		for i, word := range v.filter.Words {
			values[i] = types.IntValue(word)
		}
		s.joined[v] = new(partition.Points(v.class, values))
	}
	return *s.joined[v]
}

// rejected returns the values of some lists that do not pass a filter, which knows only their hashes.
func rejected(f *joinfilter.Filter, class types.Class, bounds []*partition.Bound) partition.Values {
	var values []types.Value
	for _, bound := range bounds {
		for _, value := range bound.In {
			one := vector.New(class)
			if one.AppendValue(value); !value.Null && len(f.Select(vector.Selection{0}, one)) == 0 {
				values = append(values, value)
			}
		}
	}
	return partition.Points(class, values)
}
