package pgwire

import (
	"errors"
	"io"
	"net/netip"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	wire "github.com/jackc/pgx/v5/pgproto3"
)

const aliceStartup = "\x00\x03\x00\x00user\x00alice\x00\x00"

func refusal(t *testing.T, url string) pgconn.PgError {
	t.Helper()
	_, err := pgconn.Connect(t.Context(), url)
	var refused *pgconn.PgError
	if !errors.As(err, &refused) {
		t.Fatalf("%s: got %v, want a refusal", url, err)
	}
	return *refused
}

func TestLoginParameters(t *testing.T) {
	server := startServer(t, Config{})
	config, err := pgconn.ParseConfig("postgres://alice:secret@" + server.address + "?sslmode=prefer&max_protocol_version=3.2")
	check(t, err)
	config.Database = ""
	config.RuntimeParams = map[string]string{"DateStyle": "ISO", "options": `-c datestyle=SQL  -csearch_path=a,\ b --work-mem=1MB`}
	conn, err := pgconn.ConnectConfig(t.Context(), config)
	check(t, err)
	want := Login{PID: int32(conn.PID()), User: "alice", Database: "alice", Settings: map[string]string{"datestyle": "ISO", "search_path": "a, b", "work_mem": "1MB"}}
	got := <-server.logins
	want.Address, want.Signals = netip.MustParseAddrPort(conn.Conn().LocalAddr().String()), got.Signals
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	check(t, conn.Close(t.Context()))
	server.expectEvents(t, "closed")
}

func TestRefusedLogins(t *testing.T) {
	server := startServer(t, Config{})
	wrong := refusal(t, strings.Replace(server.url(), "secret", "guess", 1))
	unknown := refusal(t, strings.Replace(server.url(), "alice", "bob", 1))
	unknown.Message = strings.Replace(unknown.Message, "bob", "alice", 1)
	if wrong.Code != "28P01" || !reflect.DeepEqual(wrong, unknown) {
		t.Errorf("wrong password: %v; unknown user: %v", wrong, unknown)
	}
	if got := refusal(t, strings.Replace(server.url(), "/db", "/missing", 1)); got.Code != "3D000" {
		t.Errorf("missing database: %v", got)
	}
	c := logIn(t, server.url())
	c.send(frame("X", ""))
	c.expect("EOF")
	logIn(t, server.url())
}

func TestStartupPackets(t *testing.T) {
	server := startServer(t, Config{})
	for packet, want := range map[raw]string{
		"GET / HTTP/1.1\r\n":                                           "FATAL 08P01, EOF",
		frame("", ""):                                                  "FATAL 08P01, EOF",
		frame("", "\x00\x04\x00\x00\x00"):                              "FATAL 0A000, EOF",
		frame("", "\x00\x03\x00\x00\x00"):                              "FATAL 28000, EOF",
		frame("", "\x00\x03\x00\x00user\x00alice\x00"):                 "FATAL 08P01, EOF",
		frame("", "\x00\x03\x00\x00user\x00a\x00options\x00x\x00\x00"): "FATAL 42601, EOF",
		frame("", "\x00\x03\x00\x02user\x00a\x00_pq_.x\x001\x00\x00"):  "Negotiate[_pq_.x], AuthenticationSASL",
		frame("", "\x04\xd2\x16\x2e"):                                  "EOF",
		frame("", aliceStartup) + frame("Q", "BEGIN\x00"):              "AuthenticationSASL, FATAL 08P01, EOF",
		frame("", aliceStartup) + frame("p", "SCRAM-SHA-256\x00"):      "AuthenticationSASL, FATAL 08P01, EOF",
		frame("", aliceStartup) + "p\x7f\xff\xff\xff":                  "AuthenticationSASL, FATAL 08P01, EOF",
	} {
		c := server.dial(t)
		c.send(packet)
		c.expect(want)
	}
}

func TestEncryptionIsDeclinedOnceEach(t *testing.T) {
	c := startServer(t, Config{}).dial(t)
	c.send(&wire.GSSEncRequest{}, &wire.SSLRequest{}, &wire.SSLRequest{})
	answers := make([]byte, 2)
	if _, err := io.ReadFull(c, answers); err != nil || string(answers) != "NN" {
		t.Fatalf("got %q, %v", answers, err)
	}
	c.expect("FATAL 0A000, EOF")
}

func TestLoginTimeout(t *testing.T) {
	c := startServer(t, Config{LoginTimeout: time.Millisecond}).dial(t)
	c.expect("FATAL 57014, EOF")
}

func TestClaimedLengthAllocatesNothing(t *testing.T) {
	server := startServer(t, Config{})
	c := logIn(t, server.url())
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	c.send(raw("Q\x0f\x00\x00\x00SELECT"))
	check(t, c.Close())
	server.expectEvents(t, "closed")
	runtime.ReadMemStats(&after)
	if grown := after.TotalAlloc - before.TotalAlloc; grown > 8<<20 {
		t.Errorf("allocated %d bytes", grown)
	}
}

func TestCancelRequest(t *testing.T) {
	server := startServer(t, Config{})
	c := logIn(t, server.url())
	cancel := func(secret []byte) {
		other := server.dial(t)
		other.send(&wire.CancelRequest{ProcessID: c.pid, SecretKey: secret})
		other.expect("EOF")
	}
	cancel(c.secret) // An idle session forgets it.
	c.send(query(copyIn))
	c.expect("CopyInResponse")
	cancel([]byte{^c.secret[0], c.secret[1], c.secret[2], c.secret[3]})
	c.send(frame("c", ""), query(sleep))
	c.expect("COPY 0, Ready I")
	server.expectEvents(t, "started")
	cancel(c.secret)
	c.expect(intColumn + ", ERROR 57014, Ready I")

	// The rest of a message that a cancel cut short is not taken for a new one.
	c.send(query(copyIn), frame("d", "abcdefgh")[:7])
	c.expect("CopyInResponse")
	cancel(c.secret)
	c.expect("ERROR 57014, Ready I")
	c.send(raw("cdefgh"), query(""))
	c.expect("EmptyQueryResponse, Ready I")

	if server.session(int32(c.pid)+1) != nil {
		t.Error("canceled a session that does not exist")
	}
}

// stall starts an endless result, and waits until the unread socket holds it up.
func stall(t *testing.T, server testServer, statement string) *client {
	c := logIn(t, server.url())
	c.send(query(statement))
	server.expectEvents(t, "started")
	for last := int64(-1); last != server.rowsMade.Load(); time.Sleep(50 * time.Millisecond) {
		if last = server.rowsMade.Load(); last > 1e8 {
			t.Fatal("rows pile up for a client that does not read")
		}
	}
	return c
}

func TestCancelReachesStalledWrite(t *testing.T) {
	for _, statement := range []string{endlessRows, copyEndless} {
		server := startServer(t, Config{})
		c := stall(t, server, statement)
		server.session(int32(c.pid)).Cancel()
		server.expectEvents(t, "failed")
		for {
			m, err := c.frontend.Receive()
			check(t, err)
			if e, ok := m.(*wire.ErrorResponse); ok && e.Code == "57014" {
				break
			}
		}
		c.send(query(""))
		c.expect("Ready I, EmptyQueryResponse")
	}
}

func TestShutdown(t *testing.T) {
	server := startServer(t, Config{})
	stall(t, server, endlessRows)
	idle, busy, loggingIn := logIn(t, server.url()), logIn(t, server.url()), server.dial(t)
	loggingIn.send(frame("", aliceStartup))
	loggingIn.expect("AuthenticationSASL")
	busy.send(query(sleep))
	server.expectEvents(t, "started")
	server.Close()
	idle.expect("FATAL 57P01, EOF")
	busy.expect(intColumn + ", FATAL 57P01, EOF")
	loggingIn.expect("FATAL 57P01, EOF")
}

func TestLostClientStopsItsStatement(t *testing.T) {
	server := startServer(t, Config{})
	c := logIn(t, server.url())
	c.send(parse("", sleep), bind("", ""), execute("", 0), syncMessage)
	server.expectEvents(t, "started")
	c.send(frame("X", ""))
	check(t, c.Close())
	server.expectEvents(t, "08006", "closed")
}

func TestWatchKeepsPipelinedMessages(t *testing.T) {
	server := startServer(t, Config{})
	c := logIn(t, server.url())
	c.send(query(sleep))
	server.expectEvents(t, "started")
	c.send(query("BEGIN"))
	time.Sleep(3 * probeInterval)
	server.session(int32(c.pid)).Cancel()
	c.expect(intColumn + ", ERROR 57014, Ready I, BEGIN, Ready T")
}

func TestLostClientFailsItsCopy(t *testing.T) {
	server := startServer(t, Config{})
	c := logIn(t, server.url())
	c.send(query(copyIn, sleep), frame("d", "a\n"))
	c.expect("CopyInResponse")
	check(t, c.Close())
	server.expectEvents(t, "closed") // Had the copy succeeded, the sleep would have started.
}

func TestPanicEndsOneConnection(t *testing.T) {
	server := startServer(t, Config{})
	bystander, c := logIn(t, server.url()), logIn(t, server.url())
	c.send(query(panics))
	c.expect(intColumn + ", FATAL XX000, EOF")
	server.expectEvents(t, "closed")
	bystander.send(query("BEGIN"))
	bystander.expect("BEGIN, Ready T")
}

func BenchmarkPreparedRoundTrip(b *testing.B) {
	conn, err := pgconn.Connect(b.Context(), startServer(b, Config{}).url())
	check(b, err)
	_, err = conn.Prepare(b.Context(), "s", threeRows, nil)
	check(b, err)
	for b.Loop() {
		check(b, conn.ExecPrepared(b.Context(), "s", nil, nil, nil).Read().Err)
	}
}
