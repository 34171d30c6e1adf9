package catalog

import (
	"encoding/binary"
	"maps"
	"slices"

	iradix "github.com/hashicorp/go-immutable-radix/v2"

	"troupe/sql/partition"
	"troupe/sql/types"
)

// Partitioning is how a table's rows are divided among its partitions. Such a table stores none itself.
// All tables of a tree have the same columns, though in any order, and the same distribution.
type Partitioning struct {
	Strategy partition.Strategy
	Keys     []PartitionKey
	// Templates is for a root. It has the SUBPARTITION TEMPLATE for a new table at each depth, as it was written.
	Templates []string `cbor:",omitempty"`
}

// PartitionKey is a column or expression of a key. Its text is as in a Check.
type PartitionKey struct {
	Text string
	Type types.Type
}

// Partition is a table's place under its parent. It is replaced, never changed.
type Partition struct {
	// Parent is an id, which a rename leaves as it is.
	Parent uint64
	Bound  partition.Bound
}

// Scheme returns what is needed to compare bounds.
func (p *Partitioning) Scheme() partition.Scheme {
	scheme := partition.Scheme{Strategy: p.Strategy}
	for _, key := range p.Keys {
		scheme.Classes = append(scheme.Classes, key.Type.Class())
	}
	return scheme
}

// PartitionKeys returns the parts of a table's key, if it is partitioned.
func (t *Table) PartitionKeys() []PartitionKey {
	if t == nil || t.Partitioning == nil {
		return nil
	}
	return t.Partitioning.Keys
}

// InTree reports whether there is a table, and it is partitioned or a partition.
func (t *Table) InTree() bool { return t != nil && (t.Partitioning != nil || t.Partition != nil) }

// AlignedTo returns how a table of a tree stores the columns of another, in the order that that has them.
func (t *Table) AlignedTo(other *Table) *Table {
	aligned := &Table{Name: t.Name, Generation: t.Generation, Columns: t.Columns, Distribution: other.Distribution, Compression: t.Compression}
	if !slices.EqualFunc(t.Columns, other.Columns, func(a, b Column) bool { return a.Name == b.Name }) {
		aligned.Columns = nil
		for _, col := range other.Columns {
			aligned.Columns = append(aligned.Columns, t.Columns[t.ColumnIndex(col.Name)])
		}
	}
	return aligned
}

// PositionsOf returns where a table has the columns that another of its tree has at some positions.
func (t *Table) PositionsOf(other *Table, positions []int) (own []int) {
	for _, at := range positions {
		own = append(own, t.ColumnIndex(other.Columns[at].Name))
	}
	return own
}

// A catalog's families are an index. A partitioned table is there under its id, and a partition under its parent's and its own.
func familyPath(ids ...uint64) (path []byte) {
	for _, id := range ids {
		path = binary.BigEndian.AppendUint64(path, id)
	}
	return path
}

func familyPaths(o *Object) (paths [][]byte) {
	if o == nil || o.Table == nil {
		return nil
	}
	if o.Table.Partitioning != nil {
		paths = append(paths, familyPath(o.ID))
	}
	if o.Table.Partition != nil {
		paths = append(paths, familyPath(o.Table.Partition.Parent, o.ID))
	}
	return paths
}

// refile replaces one object by another in the families. Either may be nil.
func refile(families *iradix.Txn[*Object], old, now *Object) {
	for _, path := range familyPaths(old) {
		if filed, _ := families.Get(path); filed == old {
			families.Delete(path)
		}
	}
	for _, path := range familyPaths(now) {
		families.Insert(path, now)
	}
}

// Partitioned returns the partitioned table that has an id, or nil.
func (c *Catalog) Partitioned(id uint64) *Object {
	found, _ := c.families.Get(familyPath(id))
	return found
}

// Ancestors returns the parent of an object, if it is a partition, and so on up to the root.
func (c *Catalog) Ancestors(o *Object) (ancestors []*Object) {
	for o != nil && o.Table != nil && o.Table.Partition != nil {
		if o = c.Partitioned(o.Table.Partition.Parent); o != nil {
			ancestors = append(ancestors, o)
		}
	}
	return ancestors
}

// Root returns the top of an object's tree, or the object if it is no partition.
func (c *Catalog) Root(o *Object) *Object {
	for _, ancestor := range c.Ancestors(o) {
		o = ancestor
	}
	return o
}

// Partitions returns those right below an object, oldest first.
func (c *Catalog) Partitions(o *Object) (found []*Object) {
	c.families.Root().WalkPrefix(familyPath(o.ID), func(_ []byte, member *Object) bool {
		if member.ID != o.ID {
			found = append(found, member)
		}
		return false
	})
	return found
}

// Members returns an object and all partitions below it, each before its own.
func (c *Catalog) Members(o *Object) []*Object {
	members := []*Object{o}
	for i := 0; i < len(members); i++ {
		members = append(members, c.Partitions(members[i])...)
	}
	return members
}

// Tree is a table with all that is below it. It is shared, and must not be changed.
type Tree struct {
	*Object
	// Level has the bounds of Parts, which are in order. It is nil for a leaf.
	Level *partition.Level
	Parts []*Tree
	// Leaves counts those at any depth.
	Leaves int
	// KeyTexts has each text of a key in the tree once, and CheckTexts each condition of a leaf's CHECK.
	KeyTexts, CheckTexts []string
}

// Tree returns that of a table. For a partitioned one it is worked out just once.
func (c *Catalog) Tree(o *Object) *Tree {
	if o.Table.Partitioning == nil {
		leaf := &Tree{Object: o, Leaves: 1}
		for _, check := range o.Table.Checks {
			leaf.CheckTexts = append(leaf.CheckTexts, check.Condition)
		}
		return leaf
	} else if known, ok := c.trees.Load(o); ok {
		return known.(*Tree)
	}
	tree, parts, scheme := &Tree{Object: o}, c.Partitions(o), o.Table.Partitioning.Scheme()
	partition.Sort(scheme, parts, func(part *Object) *partition.Bound { return &part.Table.Partition.Bound })
	keys, checks, bounds := map[string]bool{}, map[string]bool{}, make([]*partition.Bound, len(parts))
	for _, key := range o.Table.Partitioning.Keys {
		keys[key.Text] = true
	}
	for i, part := range parts {
		below := c.Tree(part)
		tree.Parts, tree.Leaves, bounds[i] = append(tree.Parts, below), tree.Leaves+below.Leaves, &part.Table.Partition.Bound
		for _, text := range below.KeyTexts {
			keys[text] = true
		}
		for _, text := range below.CheckTexts {
			checks[text] = true
		}
	}
	tree.Level, tree.KeyTexts, tree.CheckTexts = partition.NewLevel(scheme, bounds), slices.Sorted(maps.Keys(keys)), slices.Sorted(maps.Keys(checks))
	c.trees.Store(o, tree)
	return tree
}

// StoresAs reports whether two trees have the same rows in the same places, for any one snapshot.
func (t *Tree) StoresAs(other *Tree) bool {
	return t.Table.Generation == other.Table.Generation && t.Table.Distribution.Segments == other.Table.Distribution.Segments &&
		slices.EqualFunc(t.Parts, other.Parts, func(a, b *Tree) bool {
			return a.Table.Partition.Bound.Equal(&b.Table.Partition.Bound) && a.StoresAs(b)
		})
}
