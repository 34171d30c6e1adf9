// Package web serves the live view as a page, with Prometheus's metrics and a health check.
//
// The page's user logs in to the database like any client, from the browser's address, and the page reads through that session.
package web

import (
	"crypto/tls"
	"embed"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"troupe/actors/node"
	"troupe/gateway/activity"
)

//go:embed page
var page embed.FS

// Config is what a Server needs.
type Config struct {
	Node *node.Node
	// Leader returns the node's role as the coordinator, or nil while it has none.
	Leader func() (*node.Leader, *activity.Registry)
	// Adopt serves a connection as if it had come to the port for clients.
	Adopt func(socket net.Conn, encrypted bool)
	// TLS is used unless the listener is on loopback.
	TLS *tls.Config
	Log *slog.Logger
}

// Server runs until it is closed.
type Server struct {
	Config
	// URL is that of the page.
	URL string

	http     http.Server
	loopback bool
	logins   logins
}

// Serve starts serving a listener, which it now owns, in the background.
func Serve(listener net.Listener, config Config) *Server {
	s := &Server{Config: config, URL: "http://" + listener.Addr().String(), loopback: listener.Addr().(*net.TCPAddr).IP.IsLoopback()}
	if !s.loopback {
		s.URL, listener = "https://"+listener.Addr().String(), tls.NewListener(listener, config.TLS)
	}
	files, _ := fs.Sub(page, "page") // The folder is embedded.
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.HandleFunc("GET /health", s.health)
	mux.HandleFunc("GET /healthz", s.health)
	mux.Handle("GET /metrics", s.metrics())
	s.addAPI(mux)
	s.http.Handler, s.http.ErrorLog = s.guarded(http.NewCrossOriginProtection().Handler(mux)), slog.NewLogLogger(config.Log.Handler(), slog.LevelDebug)
	s.http.ReadTimeout, s.http.WriteTimeout, s.http.IdleTimeout, s.http.MaxHeaderBytes = 10*time.Second, time.Minute, 2*time.Minute, 64<<10
	go func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			config.Log.Error("the page has stopped", "error", err)
		}
	}()
	return s
}

// Close stops listening, and logs everybody out.
func (s *Server) Close() {
	_ = s.http.Close() // It fails only if it is closed already.
	s.logins.closeAll()
}

func (s *Server) guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		// Another site could make a name of its own lead to loopback, and so be taken for this machine.
		if s.loopback && !namesThisMachine(r.Host) {
			http.Error(w, "This page answers only to localhost, or to an address.", http.StatusMisdirectedRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func namesThisMachine(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	_, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil || host == "localhost"
}

// health is good if the coordinator can reach every segment or, on another host, if that is a working part of the cluster.
func (s *Server) health(w http.ResponseWriter, _ *http.Request) {
	leader, _ := s.Leader()
	role, problem := "segments", ""
	if leader != nil {
		role = "coordinator"
	}
	switch {
	case s.Node.Failure() != nil:
		problem = "a copy on this host has failed"
	case !s.Node.Watch.SeesMajority():
		problem = "most hosts cannot be reached"
	case leader == nil && s.Node.Registry.Current().Coordinator.Primary().Host == s.Node.Watch.Self:
		problem = "the coordinator is starting"
	case leader != nil && !leader.Coordinator.Link.AllUp():
		problem = "a segment is down"
	}
	if problem == "" {
		reply(w, http.StatusOK, map[string]string{"status": "ok", "role": role})
	} else {
		reply(w, http.StatusServiceUnavailable, map[string]string{"status": problem, "role": role})
	}
}
