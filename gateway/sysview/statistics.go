package sysview

import (
	"math"

	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file shows what tables and sequences hold, to those who may read them.

func init() {
	sources["pg_stats"] = source{each: (*Reader).statistics}
	ofObject("troupe_uncompressed_size(oid) int8", isRelation, func(r *Reader, o *catalog.Object, _ values) types.Value { return number(r.bytesOf(o)) })
	declare("pg_sequence_last_value(regclass) int8", func(r *Reader, args values) (types.Value, error) {
		o := r.object(args[0].Word)
		if o == nil || o.Sequence == nil {
			return types.Null, sqlerr.New(sqlerr.WrongObjectType, "relation with OID %d is not a sequence", args[0].Word)
		} else if err := r.need(o, catalog.Select|catalog.Usage); err != nil {
			return types.Null, err
		}
		at := r.Node.Coordinator.Counters.Position(o.Sequence)
		return either(at.Called, number(at.Value), types.Null), nil
	})
}

// bytesOf estimates the size of a table's values, before compression.
func (r *Reader) bytesOf(o *catalog.Object) (sum int64) {
	if !isStored(o) {
		return 0
	}
	stats := r.Node.Coordinator.Stats(o.Table)
	for at := 0; stats != nil && at < len(stats.Columns); at++ {
		sum += int64(width(o.Table.Columns[at].Type, stats, at) * (stats.Rows - stats.Columns[at].Nulls))
	}
	return sum
}

func width(t types.Type, stats *catalog.Stats, at int) float64 {
	if t.Size() > 0 {
		return float64(t.Size())
	}
	return stats.Columns[at].Bytes / max(stats.Rows-stats.Columns[at].Nulls, 1)
}

func (r *Reader) statistics(o *catalog.Object) (rows []row) {
	if !isStored(o) || o.Key.Temporary() && o.Key.Schema != r.Temporary {
		return nil
	}
	stats := r.Node.Coordinator.Stats(o.Table)
	for at := 0; stats != nil && stats.Rows > 0 && at < len(stats.Columns); at++ {
		c, known := &o.Table.Columns[at], &stats.Columns[at]
		if held, _ := r.Catalog.Held(r.Role, o, c); held&catalog.Select == 0 {
			continue
		}
		shown := func(v types.Value) string { return string(types.AppendText(nil, c.Type, v, r.Settings.Zone())) }
		// As in PostgreSQL, a count that grows with the table is shown as a negative fraction.
		distinct := math.Round(stats.DistinctIn(at))
		rows = append(rows, fields{
			"schemaname": text(o.Key.Schema), "tablename": text(o.Key.Name), "attname": text(c.Name), "null_frac": real4(known.Nulls / stats.Rows),
			"avg_width": number(int(width(c.Type, stats, at))), "n_distinct": real4(either(distinct > stats.Rows/10, -distinct/stats.Rows, distinct)),
			"most_common_vals":  textArray(each(known.Common, func(v catalog.CommonValue) string { return shown(v.Value) })),
			"most_common_freqs": arrayOrNull(types.ClassFloat, each(known.Common, func(v catalog.CommonValue) types.Value { return real4(v.Fraction) })),
			"histogram_bounds":  textArray(each(known.Histogram, shown)), "correlation": types.Null,
		})
	}
	return rows
}
