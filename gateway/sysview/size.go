package sysview

import (
	"context"
	"slices"
	"sync"

	"troupe/slices/task"
	"troupe/sql/catalog"
	"troupe/sql/types"
	"troupe/storage/table"
)

// This file asks the segments how much their tables hold.

// fewTables is how many a statement asks about one by one, before it asks about the whole database.
const fewTables = 4

// measured has what a statement has learnt: for each generation, its size on each segment.
type measured struct {
	mu    sync.Mutex
	sizes map[catalog.Generation][]table.Size
}

// everySegment stands for the sum over them.
const everySegment = -1

func init() {
	sources["troupe_table_sizes"] = source{read: (*Reader).tableSizes}
	sources["gp_disk_free"] = source{rows: (*Reader).freeSpace}
	for _, name := range []string{"pg_relation_size", "pg_table_size", "pg_total_relation_size"} {
		declareWaiting(name+"(regclass) int8", func(ctx context.Context, r *Reader, args values) (types.Value, error) {
			return r.relationSize(ctx, args[0].Word, everySegment)
		})
	}
	declareWaiting("pg_relation_size(regclass, text) int8", func(ctx context.Context, r *Reader, args values) (types.Value, error) {
		size, err := r.relationSize(ctx, args[0].Word, everySegment)
		return either(args[1].Bytes == "main" || size.Null, size, number(0)), err
	})
	// The binder calls these in place of the others for the rows of gp_dist_random.
	declareWaiting("troupe_relation_size_on(regclass, int4) int8", func(ctx context.Context, r *Reader, args values) (types.Value, error) {
		return r.relationSize(ctx, args[0].Word, int(args[1].Word))
	})
	// An index takes no disk.
	ofObject("pg_indexes_size(regclass) int8", isRelation, func(*Reader, *catalog.Object, values) types.Value { return number(0) })
	for _, t := range []string{"oid", "name"} {
		databaseSize := func(ctx context.Context, r *Reader, args values) (types.Value, error) {
			database, err := r.databaseGiven(args[0], t == "oid")
			if database == nil {
				return types.Null, err
			} else if err := r.need(database, catalog.Connect); err != nil {
				return types.Null, err
			}
			bytes, err := r.bytesOn(ctx, r.Catalog.Inside(database.Key), int(append(args, number(everySegment))[1].Word))
			return number(bytes), err
		}
		declareWaiting("pg_database_size("+t+") int8", databaseSize)
		declareWaiting("troupe_database_size_on("+t+", int4) int8", databaseSize)
		declareWaiting("pg_tablespace_size("+t+") int8", func(ctx context.Context, r *Reader, args values) (types.Value, error) {
			bytes, err := r.bytesOn(ctx, r.Catalog.Inside(catalog.Key{}), everySegment)
			return number(either(args[0].Word == 1663 || args[0].Bytes == "pg_default", bytes, 0)), err
		})
	}
}

// measure returns the stored tables among some objects, and the size of each on each segment.
func (r *Reader) measure(ctx context.Context, objects []*catalog.Object) (tables []*catalog.Object, sizes [][]table.Size, _ error) {
	m := &r.measured
	m.mu.Lock()
	defer m.mu.Unlock()
	var missing []catalog.Generation
	for _, o := range objects {
		if isStored(o) {
			if tables = append(tables, o); m.sizes[o.Table.Generation] == nil {
				missing = append(missing, o.Table.Generation)
			}
		}
	}
	if len(missing) == 1 && len(m.sizes) == fewTables {
		for _, o := range r.contents().Objects {
			if isStored(o) && o.Table.Generation != missing[0] && m.sizes[o.Table.Generation] == nil {
				missing = append(missing, o.Table.Generation)
			}
		}
	}
	if len(missing) > 0 {
		bySegment, err := r.Node.Coordinator.Sizes(ctx, missing)
		if err != nil {
			return nil, nil, err
		} else if m.sizes == nil {
			m.sizes = map[catalog.Generation][]table.Size{}
		}
		for i, generation := range missing {
			m.sizes[generation] = each(bySegment, func(all []table.Size) table.Size { return all[i] })
		}
	}
	return tables, each(tables, func(o *catalog.Object) []table.Size { return m.sizes[o.Table.Generation] }), nil
}

func (r *Reader) bytesOn(ctx context.Context, objects []*catalog.Object, segment int) (sum int64, err error) {
	_, sizes, err := r.measure(ctx, objects)
	for _, bySegment := range sizes {
		for at, size := range bySegment {
			sum += either(segment == everySegment || segment == at, size.Bytes, 0)
		}
	}
	return sum, err
}

func (r *Reader) relationSize(ctx context.Context, id int64, segment int) (types.Value, error) {
	o := r.object(id)
	if o == nil || !isRelation(o) {
		return types.Null, nil
	}
	bytes, err := r.bytesOn(ctx, []*catalog.Object{o}, segment)
	return number(bytes), err
}

// BytesOf returns the disk space of a schema's tables, or of those that a role owns in the database.
func (r *Reader) BytesOf(ctx context.Context, holder *catalog.Object) (int64, error) {
	return r.bytesOn(ctx, slices.DeleteFunc(slices.Clone(r.contents().Objects), func(o *catalog.Object) bool {
		return either(holder.Role != nil, uint64(o.Owner()) != holder.ID, o.Key.Schema != holder.Key.Schema)
	}), everySegment)
}

func (r *Reader) tableSizes(ctx context.Context) (rows []row, err error) {
	err = task.Blocking(ctx, func() error {
		tables, sizes, err := r.measure(ctx, r.contents().Objects)
		for i, o := range tables {
			for segment, size := range sizes[i] {
				rows = append(rows, values{number(o.ID), number(segment), number(size.Bytes), number(size.Rows), number(size.DeadRows)})
			}
		}
		return err
	})
	return rows, err
}

func (r *Reader) freeSpace(ctx context.Context) (rows []row) {
	hosts := r.observe(ctx).Hosts
	for segment, s := range r.Node.Registry.Current().Segments {
		if at := s.Primary().Host; at < len(hosts) && !hosts[at].Stale {
			rows = append(rows, values{number(segment), text(hosts[at].Address), text(r.Node.Watch.Report(at, segment).Dir), number(hosts[at].FreeBytes >> 10)})
		}
	}
	return rows
}
