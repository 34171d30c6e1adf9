package web

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"troupe/ops/monitor"
	"troupe/slices/progress"
	"troupe/sql/sqlerr"
)

const maxLoginBytes = 16 << 10

type overview struct {
	monitor.Overview
	Summary string `json:"health"`
	Healthy bool   `json:"healthy"`
}

func (s *Server) addAPI(mux *http.ServeMux) {
	mux.HandleFunc("POST /api/login", s.logIn)
	mux.HandleFunc("POST /api/logout", func(w http.ResponseWriter, r *http.Request) {
		s.logins.end(tokenOf(r))
		reply(w, http.StatusOK, struct{}{})
	})
	mux.Handle("GET /api/overview", loggedIn(s, func(ctx context.Context, conn *pgx.Conn, _ int64) (o overview, err error) {
		o.Overview, err = monitor.Read(ctx, conn)
		o.Summary, o.Healthy = o.Health()
		return o, err
	}))
	mux.Handle("GET /api/queries/{id}", loggedIn[*progress.Query](s, monitor.Query))
	mux.Handle("POST /api/queries/{id}/cancel", loggedIn(s, func(ctx context.Context, conn *pgx.Conn, id int64) (struct{}, error) {
		return struct{}{}, monitor.Cancel(ctx, conn, id)
	}))
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The browser has gone.
}

func refuse(w http.ResponseWriter, status int, err error) {
	text := err.Error()
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		text = strings.TrimSpace(refusal.Message + ". " + refusal.Hint)
	}
	reply(w, status, map[string]string{"error": text})
}

func tokenOf(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func (s *Server) logIn(w http.ResponseWriter, r *http.Request) {
	var given credentials
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxLoginBytes)).Decode(&given); err != nil {
		refuse(w, http.StatusBadRequest, err)
	} else if conn, err := s.connect(r, given); err != nil {
		refuse(w, http.StatusUnauthorized, err)
	} else if token, added := s.logins.add(conn); added {
		reply(w, http.StatusOK, map[string]string{"token": token})
	} else {
		hangUp(conn)
		refuse(w, http.StatusServiceUnavailable, errors.New("too many pages are logged in"))
	}
}

// loggedIn answers with what a function reads through the page's session.
func loggedIn[T any](s *Server, read func(ctx context.Context, conn *pgx.Conn, id int64) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		l := s.logins.find(tokenOf(r))
		if l == nil {
			refuse(w, http.StatusUnauthorized, errors.New("please log in"))
			return
		}
		id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64) // No query has the id 0.
		l.mu.Lock()
		// A request that the browser drops must not end the session.
		answer, err := read(context.WithoutCancel(r.Context()), l.conn, id)
		closed := l.conn.IsClosed()
		l.mu.Unlock()
		refusal, _ := errors.AsType[*pgconn.PgError](err)
		switch {
		case err == nil:
			reply(w, http.StatusOK, answer)
		case closed:
			s.logins.end(tokenOf(r))
			refuse(w, http.StatusUnauthorized, errors.New("the session has ended; please log in again"))
		case errors.Is(err, monitor.ErrNoQuery):
			refuse(w, http.StatusNotFound, err)
		case refusal != nil && refusal.Code == string(sqlerr.InsufficientPrivilege):
			refuse(w, http.StatusForbidden, err)
		default:
			refuse(w, http.StatusServiceUnavailable, err)
		}
	}
}
