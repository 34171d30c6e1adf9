package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/partition"
)

// This file creates partitions from the elements of Greenplum's classic syntax.

// classic is the work of one statement that does so.
type classic struct {
	*Scope
	// keys has the key, and templates the partitions, for a new table at each depth of the tree. The root's depth is 0.
	keys      []*catalog.Partitioning
	templates []string
	created   int
}

// classicName returns the table name for a partition that is called something, under a parent.
func (s *Scope) classicName(parent *catalog.Object, name string) string {
	return parse.DerivedName(parent.Key.Name, []string{strconv.Itoa(len(s.Txn.Catalog().Ancestors(parent)) + 1)}, parse.Clip("prt_"+name, parse.MaxNameBytes-5))
}

// numberedName returns the first free name with a number from some number on.
func (s *Scope) numberedName(parent *catalog.Object, number int) string {
	for ; ; number++ {
		if name := s.classicName(parent, strconv.Itoa(number)); s.current(parent.Key.Sibling(name)) == nil {
			return name
		}
	}
}

// createClassic gives a new table the partitions that its statement lists, if it does.
func (s *Scope) createClassic(ctx context.Context, key catalog.Key) error {
	if s.Partitions == nil || s.Partitions.Elements == nil {
		return nil
	}
	table, above := s.current(key), len(s.Txn.Catalog().Ancestors(s.current(key)))
	c := &classic{Scope: s, keys: make([]*catalog.Partitioning, above), templates: make([]string, above)}
	for _, level := range s.Partitions.Levels {
		p, err := s.partitioning(ctx, table, level.Spec, nil)
		if err != nil {
			return withoutPosition(err)
		}
		c.keys, c.templates = append(c.keys, p), append(c.templates, level.Template)
	}
	if above == 0 && len(c.keys) > 1 {
		if err := s.editTable(ctx, key, func(t *catalog.Table) { t.Partitioning.Templates = c.templates }); err != nil {
			return err
		}
	}
	if err := c.create(ctx, s.current(key), s.Partitions.Elements); err != nil {
		return withoutPosition(err)
	}
	return nil
}

// addPartition is ADD PARTITION. What is below the new one is divided as it is below its oldest sibling.
func (s *Scope) addPartition(ctx context.Context, parent *catalog.Object, e parse.PartitionElement) error {
	objects := s.Txn.Catalog()
	c := &classic{Scope: s, keys: make([]*catalog.Partitioning, len(objects.Ancestors(parent))), templates: objects.Root(parent).Table.Partitioning.Templates}
	for like := []*catalog.Object{parent}; len(like) > 0 && like[0].Table.Partitioning != nil; like = objects.Partitions(like[0]) {
		c.keys = append(c.keys, &catalog.Partitioning{Strategy: like[0].Table.Partitioning.Strategy, Keys: like[0].Table.Partitioning.Keys})
	}
	if err := c.create(ctx, parent, []parse.PartitionElement{e}); err != nil {
		return err
	}
	return s.checkDefault(ctx, parent, partition.Bound{Default: e.Default})
}

// planned is a partition that is about to be created.
type planned struct {
	parse.PartitionElement
	name     string
	numbered bool
	bound    partition.Bound
}

func (c *classic) create(ctx context.Context, parent *catalog.Object, elements []parse.PartitionElement) error {
	parts, err := c.expand(ctx, parent, elements)
	if err != nil {
		return err
	}
	names, bounds := make([]string, len(parts)), make([]*partition.Bound, len(parts))
	for i := range parts {
		names[i], bounds[i] = parts[i].name, &parts[i].bound
	}
	if c.created += len(parts); c.created > maxPartitions {
		return errTooManyPartitions
	}
	err = c.checkBounds(parent, names, bounds)
	for i := 0; i < len(parts) && err == nil; i++ {
		err = cmp.Or(context.Cause(ctx), c.createOne(ctx, parent, parts[i]))
	}
	return err
}

// expand works out the names and bounds of some elements' partitions.
func (c *classic) expand(ctx context.Context, parent *catalog.Object, elements []parse.PartitionElement) (parts []planned, _ error) {
	p, siblings := parent.Table.Partitioning, c.Txn.Catalog().Partitions(parent)
	// The default has the first number, wherever it is written.
	others := slices.DeleteFunc(slices.Clone(elements), func(e parse.PartitionElement) bool { return e.Default })
	defaults := slices.DeleteFunc(slices.Clone(elements), func(e parse.PartitionElement) bool { return !e.Default })
	if elements = append(defaults, others...); len(defaults) > 1 || len(defaults) > 0 && c.defaultPartition(parent) != nil {
		return nil, invalidTable("multiple default partitions are not allowed")
	}
	stated := make([]partition.Bound, len(elements))
	for i, e := range elements {
		var err error
		if stated[i], err = c.classicBound(ctx, p, e); err != nil {
			return nil, err
		}
	}
	for _, sibling := range siblings {
		stated = append(stated, sibling.Table.Partition.Bound)
	}
	for i, e := range elements {
		bounds, tableName, err := []partition.Bound{stated[i]}, takeTableName(&e), error(nil)
		if p.Strategy == partition.Range && !e.Default {
			if e.Start == nil || e.End == nil {
				closeRange(p.Scheme(), &bounds[0], e, stated)
			}
			if err = checkRange(p, bounds[0], c.classicName(parent, cmp.Or(e.Name, strconv.Itoa(len(parts)+1)))); err == nil && e.Every != nil && tableName == "" {
				bounds, err = c.steps(ctx, p, bounds[0], e.Every)
			}
		}
		if err != nil {
			return nil, err
		} else if len(parts)+len(bounds) > maxPartitions {
			return nil, errTooManyPartitions
		}
		for n, bound := range bounds {
			name := e.Name
			if name != "" && e.Every != nil {
				name = fmt.Sprintf("%s_%d", name, n+1)
			} else if name == "" {
				name = strconv.Itoa(len(siblings) + len(parts) + 1)
			}
			parts = append(parts, planned{e, cmp.Or(tableName, c.classicName(parent, name)), e.Name+tableName == "", bound})
		}
	}
	return parts, nil
}

// takeTableName removes the option by which old dumps name a partition's table, and returns its value.
func takeTableName(e *parse.PartitionElement) string {
	at := slices.IndexFunc(e.Options, func(node *pg.Node) bool { return node.GetDefElem().Defname == "tablename" })
	if at < 0 {
		return ""
	}
	name := options(e.Options[at : at+1])[0].Value
	e.Options = slices.Delete(slices.Clone(e.Options), at, at+1)
	return parse.Clip(name, parse.MaxNameBytes)
}

func (c *classic) createOne(ctx context.Context, parent *catalog.Object, part planned) error {
	key, depth := parent.Key.Sibling(part.name), len(c.Txn.Catalog().Ancestors(parent))+1
	if part.numbered && c.current(key) != nil {
		key.Name = c.numberedName(parent, len(c.Txn.Catalog().Partitions(parent))+1)
	}
	given, err := readStorageOptions(part.Options)
	if err = cmp.Or(err, checkTablespace(part.Tablespace), c.claimNew(ctx, key)); err != nil {
		return err
	}
	table, err := partitionLike(parent.Table, "", given, part.Encodings)
	if err != nil {
		return err
	}
	children := part.Children
	if depth < len(c.keys) {
		if table.Partitioning = c.keys[depth]; children == nil && depth < len(c.templates) {
			children, err = parse.Template(c.templates[depth])
		}
		if err == nil && children == nil {
			err = invalidTable("no partitions specified at depth %d", depth+1)
		}
	} else if children != nil {
		err = invalidTable("subpartition specification provided but table doesn't have SUBPARTITION BY clause")
	}
	if err != nil {
		return err
	} else if err := c.putLikeParent(ctx, parent, key, table, part.bound); err != nil || children == nil {
		return err
	}
	return c.create(ctx, c.current(key), children)
}

// putLikeParent adds a partition that has its parent's owner, constraints and indexes.
func (s *Scope) putLikeParent(ctx context.Context, parent *catalog.Object, key catalog.Key, table *catalog.Table, bound partition.Bound) error {
	if err := s.putPartition(parent, key, table, bound, s.Txn.Catalog().NewTraits(&catalog.Object{Key: key, Table: table}, parent.Owner())); err != nil {
		return err
	}
	return s.inherit(ctx, parent, key, trusted, false)
}

// renameClassicPartitions has the partitions that were named after a table follow its new name.
func (s *Scope) renameClassicPartitions(ctx context.Context, table *catalog.Object, from string) error {
	if table.Table.PartitionKeys() == nil {
		return nil
	}
	was := &catalog.Object{Key: table.Key.Sibling(from), Table: table.Table}
	for _, part := range s.Txn.Catalog().Partitions(table) {
		if _, name, found := strings.Cut(part.Key.Name, "_"+strconv.Itoa(len(s.Txn.Catalog().Ancestors(part)))+"_prt_"); found && s.classicName(was, name) == part.Key.Name {
			if err := s.renameRelation(ctx, part.Key, s.classicName(table, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
