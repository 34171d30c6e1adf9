package pgwire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	wire "github.com/jackc/pgx/v5/pgproto3"

	"troupe/gateway/auth"
)

// patience only keeps a broken server from hanging the tests.
const patience = 20 * time.Second

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type testServer struct {
	*Server
	*fakeBackend
	address string
}

func startServer(t testing.TB, config Config) testServer {
	verifier, err := auth.NewVerifier("secret")
	check(t, err)
	backend := &fakeBackend{events: make(chan string, 10000), logins: make(chan Login, 1000)}
	config.Backend = backend
	config.Admit = func(a auth.Attempt) (*auth.Verifier, error) {
		if a.User != "alice" {
			return new(auth.Decoy(a.User)), nil
		}
		return &verifier, nil
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	s := testServer{Serve(l, config), backend, l.Addr().String()}
	t.Cleanup(func() {
		s.Close()
		if open := backend.openResults.Load(); open != 0 {
			t.Errorf("%d results were left open", open)
		}
	})
	return s
}

func (s testServer) url() string {
	return "postgres://alice:secret@" + s.address + "/db?sslmode=disable"
}

func (s testServer) expectEvents(t *testing.T, events ...string) {
	t.Helper()
	for _, want := range events {
		select {
		case got := <-s.events:
			if got != want {
				t.Fatalf("got event %q, want %q", got, want)
			}
		case <-time.After(patience):
			t.Fatalf("no event %q", want)
		}
	}
}

// client sends any bytes, and reads the answers as a transcript.
type client struct {
	t testing.TB
	net.Conn
	frontend *wire.Frontend
	pid      uint32
	secret   []byte
}

func newClient(t testing.TB, conn net.Conn) *client {
	check(t, conn.SetDeadline(time.Now().Add(patience)))
	t.Cleanup(func() { _ = conn.Close() })
	return &client{t: t, Conn: conn, frontend: wire.NewFrontend(conn, conn)}
}

func (s testServer) dial(t testing.TB) *client {
	conn, err := net.Dial("tcp", s.address)
	check(t, err)
	return newClient(t, conn)
}

func logIn(t testing.TB, url string) *client {
	conn, err := pgconn.Connect(t.Context(), url)
	check(t, err)
	check(t, conn.SyncConn(t.Context())) // After a slow write it reads ahead, and would take our first answer.
	hijacked, err := conn.Hijack()
	check(t, err)
	c := newClient(t, hijacked.Conn)
	c.pid, c.secret = hijacked.PID, hijacked.SecretKey
	return c
}

type message interface {
	Encode(dst []byte) ([]byte, error)
}

type raw string

func (r raw) Encode(dst []byte) ([]byte, error) { return append(dst, r...), nil }

// frame gives a body its type, if any, and its length.
func frame(kind, body string) raw {
	return raw(binary.BigEndian.AppendUint32([]byte(kind), uint32(4+len(body)))) + raw(body)
}

func (c *client) send(messages ...message) {
	c.t.Helper()
	var data []byte
	var err error
	for _, m := range messages {
		data, err = m.Encode(data)
		check(c.t, err)
	}
	_, err = c.Write(data)
	check(c.t, err)
}

// receive returns a short form of the next message.
func (c *client) receive() string {
	m, err := c.frontend.Receive()
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return "timeout"
	} else if err != nil {
		return "EOF"
	}
	switch m := m.(type) {
	case *wire.ReadyForQuery:
		return "Ready " + string(m.TxStatus)
	case *wire.CommandComplete:
		return string(m.CommandTag)
	case *wire.ErrorResponse:
		return strings.TrimSuffix(fmt.Sprintf("%s %s at %d", m.Severity, m.Code, m.Position), " at 0")
	case *wire.NoticeResponse:
		return m.Severity + " " + m.Code
	case *wire.ParameterStatus:
		return m.Name + "=" + m.Value
	case *wire.ParameterDescription:
		return fmt.Sprint("Params", m.ParameterOIDs)
	case *wire.NegotiateProtocolVersion:
		return fmt.Sprint("Negotiate", m.UnrecognizedOptions)
	case *wire.CopyData:
		return fmt.Sprintf("%q", m.Data)
	case *wire.RowDescription:
		var columns []string
		for _, f := range m.Fields {
			columns = append(columns, fmt.Sprintf("%d/%d/%d", f.DataTypeOID, f.DataTypeSize, f.Format))
		}
		return fmt.Sprint("Columns", columns)
	case *wire.DataRow:
		values := make([]string, len(m.Values))
		for i, value := range m.Values {
			if values[i] = fmt.Sprintf("%q", value); value == nil {
				values[i] = "NULL"
			}
		}
		return strings.ReplaceAll(fmt.Sprint(values), `"`, "'")
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", m), "*pgproto3.")
}

// expect reads as many messages as the transcript has, which commas separate.
func (c *client) expect(transcript string) {
	c.t.Helper()
	var got []string
	for want := range strings.SplitSeq(transcript, ", ") {
		if got = append(got, c.receive()); got[len(got)-1] != want {
			c.t.Fatalf("\n got %s\nwant %s", strings.Join(got, ", "), transcript)
		}
	}
}

func query(statements ...string) message { return &wire.Query{String: strings.Join(statements, "; ")} }
func parse(name, text string) message    { return &wire.Parse{Name: name, Query: text} }
func bind(portal, statement string) message {
	return &wire.Bind{DestinationPortal: portal, PreparedStatement: statement}
}
func execute(portal string, rows uint32) message { return &wire.Execute{Portal: portal, MaxRows: rows} }

var syncMessage = &wire.Sync{}
