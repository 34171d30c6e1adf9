// Package fdist is a file server for gpfdist:// tables. It reads and appends to the files in one folder, and never leaves it.
package fdist

import (
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"troupe/storage/external/gpfdist"
)

// Server is an http.Handler.
type Server struct {
	root *os.Root
	log  *slog.Logger

	mu    sync.Mutex
	scans map[string]*scan
	// appending keeps the chunks of different requests apart, and guards writers.
	appending sync.Mutex
	writers   map[string]writer
}

// memory is how long the server remembers a scan or a write for which segments have yet to come or to finish.
const memory = 24 * time.Hour

// New returns the server of a folder.
func New(root *os.Root, log *slog.Logger) *Server {
	return &Server{root: root, log: log, scans: map[string]*scan{}, writers: map[string]writer{}}
}

// refusal is an error with its status.
type refusal struct {
	status int
	why    string
}

func (r refusal) Error() string { return r.why }

func badRequest(why string) error { return refusal{http.StatusBadRequest, why} }

// isRebound recognises a page in a browser whose own site's name has been pointed at this machine.
func isRebound(r *http.Request) bool {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	own, _ := os.Hostname() // Without it, the other names still serve.
	host := (&url.URL{Host: r.Host}).Hostname()
	return local != nil && local.IP.IsLoopback() && net.ParseIP(host) == nil && !strings.EqualFold(host, "localhost") && !strings.EqualFold(host, own)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var err error
	name, protocol := strings.TrimLeft(r.URL.Path, "/"), r.Header.Get(gpfdist.ProtocolHeader)
	switch {
	// No page in a browser may send these headers to another site.
	case protocol != "0" && protocol != "1" || gpfdist.ScanOf(r.Header) == "":
		err = badRequest("this server only speaks gpfdist's protocol")
	case isRebound(r):
		err = refusal{http.StatusForbidden, "on loopback, name this server by its IP address, its host's name or localhost"}
	case !fs.ValidPath(path.Clean(name)):
		err = refusal{http.StatusForbidden, "the path leaves the folder"}
	case r.Header.Get("X-GP-TRANSFORM") != "":
		err = badRequest("transformations are not supported")
	case r.Method == http.MethodGet:
		err = s.read(w, r, name)
	case r.Method == http.MethodPost:
		err = s.write(w, r, name)
	default:
		err = refusal{http.StatusMethodNotAllowed, "only GET and POST are allowed"}
	}
	if err == nil {
		return
	}
	s.log.Warn("refused a request", "path", name, "error", err)
	status := http.StatusInternalServerError
	if refused, is := errors.AsType[refusal](err); is {
		status = refused.status
	} else if errors.Is(err, fs.ErrNotExist) {
		status = http.StatusNotFound
	} else if errors.Is(err, fs.ErrPermission) {
		status = http.StatusForbidden
	}
	http.Error(w, err.Error(), status)
}
