package command

import (
	"context"
	"time"

	"troupe/gateway/sysview"
	"troupe/slices/plan"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

const (
	// A write of up to fewRows relies on a check of the same table's quotas that is no older than quotaTrust.
	fewRows    = 10
	quotaTrust = time.Second
)

// quotaCheck is the last that a session has passed.
type quotaCheck struct {
	catalog *catalog.Catalog
	table   catalog.Key
	at      time.Time
}

// checkQuotas fails if a statement adds rows to a table whose schema or owner has used up its quota.
func (s *Scope) checkQuotas(ctx context.Context, writers map[int]*plan.Node) error {
	objects := s.Txn.Catalog()
	database := objects.Get(catalog.Key{Database: s.Env.Database})
	// Troupe's own statements move rows, or finish what has been allowed.
	if database == nil || database.Traits == nil || len(database.Traits.Quotas) == 0 || database.Traits.QuotasPaused || s.own != nil {
		return nil
	}
	for _, n := range writers {
		table := objects.Get(n.Write.Name)
		if n.Op != plan.Insert || table == nil {
			continue
		}
		last, small := s.Local.withinQuota, n.Input().EstimatedRows <= fewRows && s.Node.GetCopyStmt() == nil
		if small && last.catalog == objects && last.table == table.Key && time.Since(last.at) < quotaTrust {
			continue
		}
		s.Local.withinQuota = quotaCheck{}
		holders := map[*catalog.Object]bool{}
		for _, name := range n.Written() {
			holders[objects.Get(name.Parent())], holders[objects.Role(objects.Get(name).Owner())] = true, true
		}
		for holder := range holders {
			if err := s.checkQuota(ctx, holder, database.Traits.Quotas[holder.ID]); err != nil {
				return err
			}
		}
		if small {
			s.Local.withinQuota = quotaCheck{objects, table.Key, time.Now()}
		}
	}
	return nil
}

func (s *Scope) checkQuota(ctx context.Context, holder *catalog.Object, quota int64) error {
	if quota == 0 {
		return nil
	}
	used, err := s.reader(s.names()).BytesOf(ctx, holder)
	if err != nil || used < quota {
		return err
	}
	return sqlerr.New(sqlerr.DiskFull, "%s's disk space quota exceeded with name: %s", holder.Kind(), sysview.ShortName(holder)).
		WithDetail("It has %d MB of %d MB.", used>>20, quota>>20)
}

// checkHardQuotas is the same check once the rows are written, if the cluster asks for it.
func (s *Scope) checkHardQuotas(ctx context.Context, writers map[int]*plan.Node, changes []change) error {
	var rows int64
	for _, c := range changes {
		rows += c.Inserted + c.Updated
	}
	if rows > fewRows { // The estimate may have been that of a small write.
		s.Local.withinQuota = quotaCheck{}
	}
	if !s.Settings.Enabled("diskquota.hard_limit") {
		return nil
	}
	return s.checkQuotas(ctx, writers)
}

// editDatabase is sysview.Reader.EditDatabase.
func (s *Scope) editDatabase(edit func(*catalog.Traits)) error {
	if s.Session == nil || s.cutOff != nil || s.nest.sight != nil {
		return sqlerr.Unsupported("changing a quota in this place")
	}
	s.Session.Later(func() error {
		const patience = 10 * time.Second
		ctx, cancel := context.WithTimeoutCause(context.Background(), patience, ErrLockTimeout)
		defer cancel()
		now := s.Session.Scope()
		if err := now.checkWritable("a change of a quota"); err != nil {
			return err
		}
		database, err := now.namespace(ctx, catalog.Key{Database: now.Env.Database}, traitsLock)
		if err == nil {
			now.put(database.WithTraits(edit))
		}
		return err
	})
	return nil
}
