package sysview

import (
	"cmp"
	"context"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"troupe/slices/task"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has the functions of Greenplum's diskquota. Usage is measured when it is needed, so there is no worker to start or wait for.

func init() {
	sources["troupe_quotas"] = source{read: (*Reader).quotas}
	declareQuota := func(signature string, edit func(*Reader, values) (func(*catalog.Traits), error)) {
		declareWaiting(DiskQuota+"."+signature+" void", func(_ context.Context, r *Reader, args values) (types.Value, error) {
			if !r.Catalog.IsSuperuser(r.Role) {
				return types.Null, sqlerr.New(sqlerr.InsufficientPrivilege, "must be superuser to set disk quota limit")
			}
			change, err := edit(r, args)
			if err == nil {
				err = r.EditDatabase(change)
			}
			return text(""), err
		})
	}
	declareQuota("set_schema_quota(text, text)", func(r *Reader, args values) (func(*catalog.Traits), error) {
		if schema := r.Catalog.Get(catalog.Key{Database: r.Database, Schema: quotaName(args[0].Bytes)}); schema != nil && isSchema(schema) {
			return quotaSetter(schema, args[1].Bytes)
		}
		return nil, sqlerr.New(sqlerr.InvalidSchemaName, "schema \"%s\" does not exist", args[0].Bytes)
	})
	declareQuota("set_role_quota(text, text)", func(r *Reader, args values) (func(*catalog.Traits), error) {
		role, err := r.roleNamed(quotaName(args[0].Bytes))
		if err != nil {
			return nil, err
		}
		return quotaSetter(role, args[1].Bytes)
	})
	for name, paused := range map[string]bool{"pause()": true, "resume()": false} {
		declareQuota(name, func(*Reader, values) (func(*catalog.Traits), error) {
			return func(t *catalog.Traits) { t.QuotasPaused = paused }, nil
		})
	}
	for _, signature := range []string{"set_schema_tablespace_quota(text, text, text)", "set_role_tablespace_quota(text, text, text)", "set_per_segment_quota(text, float8)"} {
		declareQuota(signature, func(*Reader, values) (func(*catalog.Traits), error) {
			return nil, sqlerr.Unsupported("a quota on a tablespace")
		})
	}
	constant(DiskQuota+".init_table_size_table() void", text(""))
	constant(DiskQuota+".wait_for_worker_new_epoch() bool", flag(true))
	declareRows(DiskQuota+".status() name:text status:text", func(r *Reader, s *function.Series) error {
		paused := r.Catalog.Get(catalog.Key{Database: r.Database}).TraitsOrDefault().QuotasPaused
		hard := either(r.Settings.Enabled("diskquota.hard_limit"), either(paused, "paused", "on"), "off")
		return cmp.Or(s.AddRecord(text("soft limits"), text(either(paused, "paused", "on"))), s.AddRecord(text("hard limits"), text(hard)))
	})
}

// quotaName folds a name to lower case, unless it is in double quotes.
func quotaName(given string) string {
	if len(given) > 2 && given[0] == '"' && given[len(given)-1] == '"' {
		return given[1 : len(given)-1]
	}
	return strings.ToLower(given)
}

var quotaSize = regexp.MustCompile(`^\s*(-?\d+(?:\.\d+)?)\s*([mgtp]b)?\s*$`)

func quotaSetter(holder *catalog.Object, size string) (func(*catalog.Traits), error) {
	match := quotaSize.FindStringSubmatch(strings.ToLower(size))
	if match == nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid size: \"%s\"", size).WithHint("Valid units are \"MB\", \"GB\", \"TB\", and \"PB\".")
	}
	amount, _ := strconv.ParseFloat(match[1], 64) // One that is too large becomes infinite.
	bytes := math.Ldexp(amount, 20+10*strings.IndexByte("mgtp", cmp.Or(match[2], "m")[0]))
	if bytes >= 0 && bytes < 1<<20 || bytes >= math.MaxInt64 {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "a disk quota must be at least 1 MB and less than 8192 PB, or -1 for none")
	}
	return func(t *catalog.Traits) {
		quotas := map[uint64]int64{}
		maps.Copy(quotas, t.Quotas)
		if delete(quotas, holder.ID); bytes > 0 {
			quotas[holder.ID] = int64(bytes)
		}
		t.Quotas = quotas
	}, nil
}

// ShortName returns that of a schema or a role.
func ShortName(o *catalog.Object) string { return cmp.Or(o.Key.Name, o.Key.Schema) }

func (r *Reader) quotas(ctx context.Context) (rows []row, err error) {
	quotas := r.Catalog.Get(catalog.Key{Database: r.Database}).TraitsOrDefault().Quotas
	err = task.Blocking(ctx, func() error {
		for _, id := range slices.Sorted(maps.Keys(quotas)) {
			holder := r.Catalog.ByID(id)
			if holder == nil {
				continue // It has been dropped.
			}
			used, err := r.BytesOf(ctx, holder)
			if err != nil {
				return err
			}
			rows = append(rows, values{text(holder.Kind()), number(id), text(ShortName(holder)), number(quotas[id]), number(used)})
		}
		return nil
	})
	return rows, err
}
