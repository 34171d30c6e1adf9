package pgwire

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"

	wire "github.com/jackc/pgx/v5/pgproto3"
)

var postgres = flag.String("postgres", "", "check the transcripts against the PostgreSQL at this URL instead")

const (
	intColumn = "Columns[23/4/0]"
	allThree  = "['1'], ['2'], ['3'], SELECT 3"
)

func bindEcho(in, out []int16, values ...[]byte) message {
	return &wire.Bind{ParameterFormatCodes: in, ResultFormatCodes: out, Parameters: values}
}

var transcripts = []struct {
	name string
	send []message
	want string
}{
	{"query", []message{query(threeRows)}, intColumn + ", " + allThree + ", Ready I"},
	{"empty query", []message{query(" ; ")}, "EmptyQueryResponse, Ready I"},
	{"an error ends a query", []message{query("BEGIN", failsAtThird, threeRows), query(threeRows), query("ROLLBACK")},
		"BEGIN, " + intColumn + ", ['1'], ['2'], ERROR 22012, Ready E, ERROR 25P02, Ready E, ROLLBACK, Ready I"},
	{"positions count characters", []message{query("BEGIN", "COMMIT", badColumn), parse("", badColumn), syncMessage},
		"BEGIN, COMMIT, ERROR 42703 at 28, Ready I, ERROR 42703 at 13, Ready I"},
	{"failed commit of a query", []message{query(failsCommit)}, "ERROR 23505, Ready I"},
	{"failed commit at Sync", []message{parse("", failsCommit), bind("", ""), execute("", 0), syncMessage},
		"ParseComplete, BindComplete, INSERT 0 2, ERROR 23505, Ready I"},
	{"notice and setting", []message{query("COMMIT"), query(setName), query(setName)},
		"WARNING 25P01, COMMIT, Ready I, SET, application_name=x, Ready I, SET, Ready I"},

	{"describe", []message{parse("s", echo), &wire.Describe{ObjectType: 'S', Name: "s"}, parse("", "BEGIN"), &wire.Describe{ObjectType: 'S'}, syncMessage},
		"ParseComplete, Params[23 25], Columns[23/4/0 25/-1/0], ParseComplete, Params[], NoData, Ready I"},
	{"formats", []message{
		parse("", echo),
		bindEcho(nil, []int16{1}, []byte("7"), []byte{}), &wire.Describe{ObjectType: 'P'}, execute("", 0),
		bindEcho([]int16{1, 0}, []int16{0, 1}, []byte{0, 0, 1, 0}, nil), execute("", 0), syncMessage,
	}, `ParseComplete, BindComplete, Columns[23/4/1 25/-1/1], ['\x00\x00\x00\a' ''], SELECT 1, BindComplete, ['256' NULL], SELECT 1, Ready I`},
	{"bad parameters", []message{
		parse("", echo), bindEcho(nil, nil, nil), syncMessage,
		bindEcho([]int16{0, 0, 0}, nil, nil, nil), syncMessage,
		bindEcho(nil, []int16{0, 0, 0}, nil, nil), syncMessage,
		bindEcho([]int16{2}, nil, []byte("1"), nil), syncMessage,
		bindEcho(nil, nil, []byte("x"), nil), syncMessage,
		bindEcho(nil, nil, nil, []byte("\xff")), syncMessage,
		bindEcho([]int16{1}, nil, nil, []byte("a\x00")), syncMessage,
		bindEcho([]int16{1}, nil, []byte("12345"), nil), syncMessage,
	}, "ParseComplete, ERROR 08P01, Ready I, ERROR 08P01, Ready I, ERROR 08P01, Ready I, ERROR 22023, Ready I, " +
		"ERROR 22P02, Ready I, ERROR 22021, Ready I, ERROR 22021, Ready I, ERROR 22P03, Ready I"},
	{"empty statement", []message{parse("", ""), bind("", ""), &wire.Describe{ObjectType: 'P'}, execute("", 0), syncMessage},
		"ParseComplete, BindComplete, NoData, EmptyQueryResponse, Ready I"},
	{"two statements", []message{parse("", "BEGIN; COMMIT"), syncMessage}, "ERROR 42601, Ready I"},
	{"row limits", []message{parse("", threeRows), bind("", ""), execute("", 1), execute("", 2), execute("", 1), execute("", 1), syncMessage},
		"ParseComplete, BindComplete, ['1'], PortalSuspended, ['2'], ['3'], PortalSuspended, SELECT 0, SELECT 0, Ready I"},
	{"portals interleave and end with the transaction", []message{
		query("BEGIN"), parse("s", threeRows), bind("a", "s"), bind("b", "s"), execute("a", 1), syncMessage,
		execute("b", 1), execute("a", 0), syncMessage, query("COMMIT"), execute("b", 1), syncMessage,
	}, "BEGIN, Ready T, ParseComplete, BindComplete, BindComplete, ['1'], PortalSuspended, Ready T, " +
		"['1'], PortalSuspended, ['2'], ['3'], SELECT 2, Ready T, COMMIT, Ready I, ERROR 34000, Ready I"},
	{"Sync ends an implicit transaction's portals", []message{parse("", threeRows), bind("a", ""), execute("a", 1), syncMessage, execute("a", 1), syncMessage},
		"ParseComplete, BindComplete, ['1'], PortalSuspended, Ready I, ERROR 34000, Ready I"},
	{"portal of a failed transaction", []message{query("BEGIN"), parse("", threeRows), bind("a", ""), execute("a", 1), query(badColumn), execute("a", 1), syncMessage},
		"BEGIN, Ready T, ParseComplete, BindComplete, ['1'], PortalSuspended, ERROR 42703 at 13, Ready E, ERROR 25P02, Ready E"},
	{"a command runs once", []message{parse("", "BEGIN"), bind("", ""), execute("", 1), execute("", 1), syncMessage},
		"ParseComplete, BindComplete, BEGIN, ERROR 55000, Ready E"},
	{"duplicate names", []message{parse("s", threeRows), parse("s", echo), syncMessage, bind("a", "s"), bind("a", "s"), syncMessage},
		"ParseComplete, ERROR 42P05, Ready I, BindComplete, ERROR 42P03, Ready I"},
	{"close", []message{
		parse("s", threeRows), bind("a", "s"), &wire.Close{ObjectType: 'S', Name: "s"}, execute("a", 1),
		&wire.Close{ObjectType: 'P', Name: "a"}, &wire.Close{ObjectType: 'P', Name: "a"}, execute("a", 1), syncMessage, bind("", "s"), syncMessage,
	}, "ParseComplete, BindComplete, CloseComplete, ['1'], PortalSuspended, CloseComplete, CloseComplete, ERROR 34000, Ready I, ERROR 26000, Ready I"},
	{"a query drops the unnamed statement", []message{parse("", threeRows), query(""), bind("", ""), syncMessage},
		"ParseComplete, EmptyQueryResponse, Ready I, ERROR 26000, Ready I"},
	{"skipping to Sync", []message{bind("", "s"), parse("", threeRows), query("BEGIN"), syncMessage, query("")},
		"ERROR 26000, Ready I, EmptyQueryResponse, Ready I"},
	{"Flush", []message{parse("", threeRows), &wire.Flush{}}, "ParseComplete"},
	{"an error needs no Flush", []message{bind("", "s")}, "ERROR 26000"},

	{"copy out", []message{query(copyOut)}, `CopyOutResponse, "1\n", "2\n", "3\n", CopyDone, COPY 3, Ready I`},
	{"copy in", []message{query(copyIn), frame("d", "a\nb"), frame("d", ""), frame("d", "c\n"), frame("c", "")}, "CopyInResponse, COPY 2, Ready I"},
	{"extended copy in", []message{parse("", copyIn), bind("", ""), execute("", 0), syncMessage, frame("d", "a\n"), frame("c", ""), syncMessage, query("")},
		"ParseComplete, BindComplete, CopyInResponse, COPY 1, Ready I, EmptyQueryResponse"},
	{"copy called off", []message{query(copyIn), frame("d", "a\n"), &wire.CopyFail{Message: "no"}}, "CopyInResponse, ERROR 57014, Ready I"},
	{"copy called off after its end marker", []message{query(copyIn), frame("d", "a\n\\.\n"), frame("d", "b\n"), &wire.CopyFail{Message: "no"}},
		"CopyInResponse, ERROR 57014, Ready I"},
	{"copy fails while the client waits", []message{query(copyIn), frame("d", "a\tb\n")}, "CopyInResponse, ERROR 22P04, Ready I"},
	{"copy fails in a long message", []message{query(copyIn), frame("d", strings.Repeat("a\tb\n", 30000)), frame("d", "a\n"), frame("c", ""), query("")},
		"CopyInResponse, ERROR 22P04, Ready I, EmptyQueryResponse, Ready I"},

	{"malformed messages", []message{
		frame("Q", ""), parse("", echo), frame("B", "\x00\x00\x00\x00\x00\x01\xff\xff\xff\xf0"), syncMessage, frame("D", "X\x00"), syncMessage, frame("E", "a"), syncMessage,
	}, "ERROR 08P01, Ready I, ParseComplete, ERROR 08P01, Ready I, ERROR 08P01, Ready I, ERROR 08P01, Ready I"},
	{"unknown message", []message{frame("?", "")}, "FATAL 08P01, EOF"},
	{"Terminate", []message{frame("X", "")}, "EOF"},
}

func TestTranscripts(t *testing.T) {
	server := startServer(t, Config{})
	for _, test := range transcripts {
		t.Run(test.name, func(t *testing.T) {
			var c *client
			if *postgres == "" {
				c = logIn(t, server.url())
			} else {
				c = logIn(t, *postgres)
				c.send(query(postgresSetup))
				c.expect("CREATE TABLE, CREATE TABLE, Ready I")
			}
			c.send(test.send...)
			c.expect(test.want)
		})
	}
}

// PostgreSQL notices the change at Bind, and Troupe at Execute.
func TestChangedResultTypeSendsNoRows(t *testing.T) {
	c := logIn(t, startServer(t, Config{}).url())
	c.send(parse("s", selectAll), query(addColumn), bind("", "s"), execute("", 0), syncMessage)
	c.expect("ParseComplete, ALTER TABLE, Ready I, BindComplete, ERROR 0A000, Ready I")
}

func TestMessageLengths(t *testing.T) {
	server := startServer(t, Config{})
	for header, want := range map[raw]string{
		"Q\x00\x00\x00\x03": "FATAL 08P01, EOF",
		"Q\xff\xff\xff\xff": "FATAL 08P01, EOF",
		"E\x00\x01\x00\x00": "FATAL 08P01, EOF",
		"Q\x7f\xff\xff\xff": "ERROR 54000, Ready I",
	} {
		c := logIn(t, server.url())
		c.send(header)
		c.expect(want)
	}
	long := strings.Repeat("x", 3<<20)
	c := logIn(t, server.url())
	c.send(parse("", echo), bindEcho(nil, nil, nil, []byte(long)), execute("", 0), syncMessage, frame("F", ""))
	c.expect("ParseComplete, BindComplete, [NULL '" + long + "'], SELECT 1, Ready I, ERROR 0A000, Ready I")
}

func TestDamagedMessagesNeverPanic(t *testing.T) {
	server := startServer(t, Config{})
	random := rand.New(rand.NewPCG(1, 2))
	c := logIn(t, server.url())
	for range 2000 {
		for _, m := range transcripts[random.IntN(len(transcripts))].send {
			data, err := m.Encode(nil)
			check(t, err)
			kind, body := string(data[:1]), data[5:]
			if !strings.Contains("PBDEC", kind) || strings.Contains(string(body), "COPY") {
				continue
			}
			if len(body) > 0 && random.IntN(3) == 0 {
				body[random.IntN(len(body))] = []byte{0, 1, 0x80, 0xff}[random.IntN(4)]
				body = body[:len(body)-random.IntN(2)]
			}
			c.send(frame(kind, string(body)))
		}
		c.send(syncMessage)
		for got := ""; !strings.HasPrefix(got, "Ready"); {
			if got = c.receive(); got == "EOF" || got == "timeout" || strings.Contains(got, "XX000") {
				t.Fatal(got)
			}
		}
	}
}
