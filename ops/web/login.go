package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"troupe/actors/coordinator"
)

const (
	// A login ends once its page has not asked for anything for idleTime.
	idleTime  = 10 * time.Minute
	maxLogins = 100
)

// credentials are those of a role.
type credentials struct {
	User     string `json:"user"`
	Password string `json:"password"`
	Database string `json:"database"`
}

// browserSocket shows the browser's address, so that pg_hba.conf applies to it.
type browserSocket struct {
	net.Conn
	from net.Addr
}

func (s browserSocket) RemoteAddr() net.Addr { return s.from }

// connect logs in to the database within the process. It takes nothing from the server's own environment.
func (s *Server) connect(r *http.Request, given credentials) (*pgx.Conn, error) {
	from, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil {
		return nil, err
	} else if strings.ContainsRune(given.User+given.Database, 0) {
		return nil, errors.New("a name cannot hold a NUL")
	}
	config, err := pgx.ParseConfig("host=127.0.0.1 port=1 sslmode=disable target_session_attrs=any")
	if err != nil {
		return nil, err
	}
	config.User, config.Password, config.Database = given.User, given.Password, cmp.Or(given.Database, coordinator.FirstDatabase)
	config.RuntimeParams = map[string]string{"application_name": "troupe page", "search_path": "pg_catalog", "statement_timeout": "30s"}
	config.DialFunc = func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		s.Adopt(browserSocket{far, net.TCPAddrFromAddrPort(from)}, r.TLS != nil)
		return near, nil
	}
	ctx, cancel := context.WithTimeout(r.Context(), 10*time.Second)
	defer cancel()
	return pgx.ConnectConfig(ctx, config)
}

func hangUp(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx) // It is gone either way.
}

// logins has the pages' sessions, by token. A token travels in a header, since a cookie would go to every port of the host.
type logins struct {
	mu      sync.Mutex
	byToken map[string]*login
}

type login struct {
	expiry *time.Timer
	// mu lets one request at a time use conn.
	mu   sync.Mutex
	conn *pgx.Conn
}

func (l *logins) add(conn *pgx.Conn) (token string, added bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.byToken) == maxLogins {
		return "", false
	} else if l.byToken == nil {
		l.byToken = map[string]*login{}
	}
	token = rand.Text()
	l.byToken[token] = &login{conn: conn, expiry: time.AfterFunc(idleTime, func() { l.end(token) })}
	return token, true
}

func (l *logins) find(token string) *login {
	l.mu.Lock()
	defer l.mu.Unlock()
	found := l.byToken[token]
	if found != nil {
		found.expiry.Reset(idleTime)
	}
	return found
}

func (l *logins) end(token string) {
	l.mu.Lock()
	found := l.byToken[token]
	delete(l.byToken, token)
	l.mu.Unlock()
	if found != nil {
		found.close()
	}
}

func (l *logins) closeAll() {
	l.mu.Lock()
	all := l.byToken
	l.byToken = nil
	l.mu.Unlock()
	for _, one := range all {
		one.close()
	}
}

func (l *login) close() {
	l.expiry.Stop()
	l.mu.Lock()
	defer l.mu.Unlock()
	hangUp(l.conn)
}
