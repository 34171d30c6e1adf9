package failover

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"troupe/ops/backup"
	"troupe/ops/host"
	"troupe/testcluster/bank"
	"troupe/testcluster/cluster"
)

func takeBackup(t *testing.T, dir, place string) (s backup.Summary) {
	t.Helper()
	if err := json.Unmarshal([]byte(cluster.Troupe(t, true, []string{"backup", "--json", "--data", dir, "--to", place})), &s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestABackupUnderLoadIsOneSnapshot(t *testing.T) {
	t.Parallel()
	p, place := cluster.StartProcess(t, "--segments", "3"), filepath.Join(t.TempDir(), "backups")
	conn, open := p.Connect(t), p.Connect(t)
	cluster.Run(t, conn, createNumbers+"; create sequence s; select nextval('s'); create temp table own (a int)")
	cluster.Run(t, open, "begin; create table unborn (a int); delete from numbers where a % 2 = 0; insert into numbers select * from numbers")
	b := bank.Open(t, conn)
	b.Rest = time.Millisecond
	stop := b.Work(p.URL(), 4)
	b.AwaitWork()
	firstTransfers, first := b.Transfers(), takeBackup(t, p.Dir, place)
	b.AwaitWork()
	cluster.Run(t, conn, "create table later as select generate_series(1, 20000) a")
	secondTransfers, second := b.Transfers(), takeBackup(t, p.Dir, place)
	stop()
	if first.CopiedBytes != first.Bytes || second.CopiedBytes > first.Bytes/3 || second.Bytes < first.Bytes*2/3 {
		t.Errorf("the first backup was %+v, and the second %+v", first, second)
	}

	dir := filepath.Join(t.TempDir(), "restored")
	cluster.Troupe(t, true, []string{"restore", "--from", place, "--backup", first.Name, "--data", dir})
	cluster.Troupe(t, false, []string{"restore", "--from", place, "--data", dir}, "is not empty")
	restored := cluster.OpenProcess(t, dir).Connect(t)
	b.Audit(restored, firstTransfers)
	cluster.Expect(t, restored, "select string_agg(relname, ',' order by relname) from pg_class where relkind = 'r' and relnamespace = 'public'::regnamespace", "accounts,numbers,transfers")
	cluster.Expect(t, restored, "insert into numbers values (0); select count(*) - 1, sum(a), nextval('s') > 1 from numbers", numbersSum+"|t")

	// The latest goes into a cluster of hosts that has more segments.
	h := cluster.InitHosts(t, 3, 4)
	cluster.Troupe(t, true, []string{"restore", "--from", place, "--data", h.Dir}, second.Name)
	h.Start(0, 1, 2)
	h.AwaitHealthy()
	b.Audit(h.Connect(), secondTransfers)
	cluster.Expect(t, h.Connect(), "select count(*) from numbers join later using (a)", "20000")
}

func TestADamagedBackupIsRefusedAndMendedByTheNext(t *testing.T) {
	t.Parallel()
	p, place := cluster.StartProcess(t, "--segments", "1"), t.TempDir()
	cluster.Run(t, p.Connect(t), createNumbers)
	cluster.Troupe(t, false, []string{"restore", "--from", place, "--data", t.TempDir()}, "holds no backup")
	takeBackup(t, p.Dir, place)
	for _, pattern := range []string{"*Z/manifest.json", "*Z/records0.cbor", "*Z/records-1.cbor", "files/*/0/*"} {
		paths, _ := filepath.Glob(filepath.Join(place, pattern)) // The patterns are valid.
		path := paths[len(paths)-1]
		content, err := os.ReadFile(path)
		if content[len(content)/2] ^= 1; err != nil || os.WriteFile(path, content, 0o600) != nil {
			t.Fatalf("damage %s: %v", path, err)
		}
		dir := t.TempDir()
		cluster.Troupe(t, false, []string{"restore", "--from", place, "--data", dir}, filepath.Base(path), "checksum does not match")
		if err := host.CheckEmpty(dir); err != nil {
			t.Errorf("after a failed restore: %v", err)
		}
		takeBackup(t, p.Dir, place)
		cluster.Troupe(t, true, []string{"restore", "--from", place, "--data", dir})
	}
}
