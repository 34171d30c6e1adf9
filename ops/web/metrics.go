package web

import (
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"troupe/actors/node"
	"troupe/gateway/activity"
)

// metrics has only counts, and needs a login only beyond loopback.
func (s *Server) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{s}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	if s.loopback {
		return handler
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, given := r.BasicAuth(); given {
			if conn, err := s.connect(r, credentials{User: user, Password: password}); err == nil {
				hangUp(conn)
				handler.ServeHTTP(w, r)
				return
			}
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="troupe"`)
		http.Error(w, "This needs a database login, which only the coordinator can check.", http.StatusUnauthorized)
	})
}

// collector reads the figures when it is scraped. It describes none in advance, since only the coordinator has some.
type collector struct{ *Server }

func (collector) Describe(chan<- *prometheus.Desc) {}

// samples takes a metric with its labels, as names and values in turn.
type samples chan<- prometheus.Metric

func (out samples) add(kind prometheus.ValueType, name, help string, value float64, labels ...string) {
	set := prometheus.Labels{}
	for i := 0; i < len(labels); i += 2 {
		set[labels[i]] = labels[i+1]
	}
	out <- prometheus.MustNewConstMetric(prometheus.NewDesc("troupe_"+name, help, nil, set), kind, value)
}

func (out samples) gauge(name, help string, value float64, labels ...string) {
	out.add(prometheus.GaugeValue, name, help, value, labels...)
}

func (out samples) counter(name, help string, value float64, labels ...string) {
	out.add(prometheus.CounterValue, name+"_total", help, value, labels...)
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	out, report := samples(metrics), c.Node.Agent.Report()
	leader, sessions := c.Leader()
	out.gauge("coordinator", "Whether this host is the coordinator.", oneIf(leader != nil))
	out.gauge("disk_free_bytes", "Free space on the data folder's disk.", float64(report.FreeBytes))
	for _, s := range report.Supervisors {
		segment := strconv.Itoa(s.Segment)
		out.gauge("qes", "Query executors on a segment of this host.", float64(s.QEs), "segment", segment)
		out.counter("segment_restarts", "Restarts of a segment's supervisor.", float64(s.Restarts), "segment", segment)
		out.counter("gang_failures", "Gangs that a fault has stopped.", float64(s.FailedGangs), "segment", segment)
	}
	for _, g := range report.Groups {
		id := strconv.FormatUint(g.Group, 10)
		out.counter("group_cpu_seconds", "Time that a resource group has had on this host's cores.", g.Worked.Seconds(), "group_id", id)
		out.gauge("group_memory_bytes", "Memory that a resource group's queries have reserved on this host.", float64(g.MemoryBytes), "group_id", id)
	}
	if leader != nil {
		out.cluster(leader, sessions)
	}
}

func (out samples) cluster(leader *node.Leader, sessions *activity.Registry) {
	t := leader.Registry.Current()
	for host, address := range t.Hosts {
		out.gauge("host_up", "Whether the coordinator can reach a host.", oneIf(leader.Watch.Line(host) != nil), "host", address)
	}
	for number, s := range t.Segments {
		out.gauge("segment_up", "Whether a segment is serving.", oneIf(leader.Coordinator.Link.Up(number)), "segment", strconv.Itoa(number))
		if _, mirrored := s.Mirror(); mirrored {
			out.gauge("mirror_in_sync", "Whether a segment's mirror can take over.", oneIf(s.InSync), "segment", strconv.Itoa(number))
		}
	}
	states := map[string]float64{"active": 0, "idle": 0, "idle in transaction": 0}
	for _, s := range sessions.Sessions() {
		states[s.State().Describe()]++
	}
	for state, count := range states {
		out.gauge("sessions", "Sessions, by state.", count, "state", state)
	}
	begun, failed := sessions.Counts()
	out.counter("statements", "Statements that clients have run or prepared.", float64(begun))
	out.counter("statements_failed", "Statements that have ended with an error.", float64(failed))
	if waits, err := leader.Coordinator.Locks(false); err == nil {
		out.gauge("lock_waits", "Sessions that wait for a lock.", float64(len(waits)))
	}
	for _, g := range leader.Coordinator.Catalog().Groups() {
		status, labels := leader.Queues.Status(g.ID), []string{"group", g.Key.Name, "group_id", strconv.FormatUint(g.ID, 10)}
		out.gauge("group_running", "Transactions that hold a slot of a resource group.", float64(status.Running), labels...)
		out.gauge("group_queued", "Transactions that wait for one.", float64(status.Queueing), labels...)
		out.counter("group_queue_seconds", "Time that transactions have waited for one.", status.Waited.Seconds(), labels...)
	}
}
