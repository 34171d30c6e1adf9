package lifecycle

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"troupe/testcluster/cluster"
)

// peakHeapGrowth returns how far the heap of this process, which holds the cluster, grows while work runs.
func peakHeapGrowth(work func()) uint64 {
	defer debug.SetGCPercent(debug.SetGCPercent(50))
	heap := func() uint64 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	runtime.GC()
	before, done, peak := heap(), make(chan struct{}), make(chan uint64, 1)
	go func() {
		for most := before; ; most = max(most, heap()) {
			select {
			case <-done:
				peak <- most - before
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	}()
	func() {
		defer close(done)
		work()
	}()
	return <-peak
}

func TestWideValuesAreBuiltAFewAtATime(t *testing.T) {
	_, conn := startWithNumbers(t, cluster.Options{Segments: 2})
	run(t, conn, "create table one as select repeat('x', 500000) as s distributed replicated")
	run(t, conn, "create table checked (a int check (octet_length(repeat('x', 500000 + a)) > a))")
	// Built whole, a batch of each would take 750 MB on either segment.
	for sql, want := range map[string]string{
		"select sum(octet_length(repeat(md5(a::text), 15625))) from numbers":                                 "1500000000",
		"select count(*) from numbers where octet_length(lpad('', 500000 + b)) = 500003":                     "300",
		"select count(*) from numbers, one where octet_length(s || a) = 500001":                              "9",
		"select sum(octet_length(case when b > 0 then s else 'y' end)) from numbers, one":                    "1350000300",
		"select sum(octet_length(greatest(s, a::text))) from numbers, one":                                   "1500000000",
		"select count(*) from (select generate_series(1, ascii(repeat('\x02', 500000 + a))) from numbers) g": "6000",
		"with w as (insert into checked select a from numbers returning a) select count(*) from w":           "3000",
	} {
		if grown := peakHeapGrowth(func() { expect(t, conn, sql, want) }); grown > 500<<20 {
			t.Errorf("%s took %d MB", sql, grown>>20)
		}
	}
}

func TestAVolatileCallRunsOnceForARowOfWideValues(t *testing.T) {
	_, conn := startWithNumbers(t, cluster.Options{Segments: 2})
	run(t, conn, "create sequence ids")
	expect(t, conn, `select sum(octet_length(repeat('x', 50000 + case when b < 5 then nextval('ids')::int else 0 end))) from numbers`, "151125750")
	expect(t, conn, "select currval('ids')", "1500")
	expect(t, conn, "select count(*) from numbers where octet_length(repeat('x', 50000 + nextval('ids')::int)) > 54000", "500")
	expect(t, conn, "select currval('ids')", "4500")
}

func TestWideValuesCanBeCancelled(t *testing.T) {
	c, conn := startWithNumbers(t, cluster.Options{Segments: 2})
	files, pid := columnFiles(t, c), conn.PgConn().PID()
	done := background(conn, "select count(*) from numbers x, numbers y where md5(repeat(md5((x.a + y.a)::text), 1000000)) = ''")
	awaitQEs(t, c, pid)
	if err := conn.PgConn().CancelRequest(t.Context()); err != nil {
		t.Fatal(err)
	}
	expectCode(t, (<-done).err, "57014")
	awaitNothingLeft(t, c, files)
}
