package command

import (
	"maps"
	"slices"

	"troupe/dtx/snapshot"
	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/logical"
)

// accountInTree is account for one write to a partitioned table or a partition. No enforced
// foreign key refers to such a table, so the only changes to follow up are its new rows.
func (s *Scope) accountInTree(done *completed, n *plan.Node, command snapshot.Command) (changes []change) {
	rows, added := map[int]int64{}, map[int][]*catalog.Stats{}
	for _, answer := range done.answers {
		for _, o := range answer.Outcomes {
			if o.Node == n.ID {
				s.Txn.Wrote(answer)
				rows[o.Leaf], added[o.Leaf] = rows[o.Leaf]+o.Rows, append(added[o.Leaf], o.Summary.Stats)
			}
		}
	}
	for _, at := range slices.Sorted(maps.Keys(rows)) {
		w, leaf := n.WriteTo(at), s.current(n.Write.Name)
		if n.Routes() {
			leaf = n.Partitions.Leaves[at].Object
		}
		if w.Counted {
			done.counted += rows[at]
		}
		if w.Claim >= logical.Replace {
			s.Txn.Changed(w.Table, nil, rows[at])
		} else if w.Claim == 0 {
			s.Txn.Changed(w.Table, added[at], 0)
			changes = append(changes, s.changesAbove(leaf, rows[at], command)...)
		}
	}
	return changes
}

// changesAbove returns, for rows that a command has stored in a partition, the changes that its
// own foreign keys and those of the tables above it must check. Each is in terms of the table that has the keys.
func (s *Scope) changesAbove(leaf *catalog.Object, rows int64, command snapshot.Command) (changes []change) {
	for _, holder := range append(s.Txn.Catalog().Ancestors(leaf), leaf) {
		if len(holder.Table.ForeignKeys) > 0 {
			table := leaf.Table.AlignedTo(holder.Table)
			table.ForeignKeys = holder.Table.ForeignKeys
			changes = append(changes, change{Table: table, Inserted: rows, name: holder.Key, command: command})
		}
	}
	return changes
}
