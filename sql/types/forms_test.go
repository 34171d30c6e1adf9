package types

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"troupe/sql/sqlerr"
)

// form is what PostgreSQL made of an input. Type and Mod are given only where there are modifiers.
type form struct {
	Name, Input, Type   string
	Mods                []int32
	Mod                 int32
	Text, Binary, Error string
}

func describeError(err error) string {
	if err == nil {
		return ""
	}
	return string(sqlerr.From(err).Code) + " " + err.Error()
}

func TestFormsAgreeWithPostgreSQL(t *testing.T) {
	data, err := os.ReadFile("testdata/forms.jsonl")
	if err != nil || len(data) == 0 {
		t.Fatal("no cases: ", err)
	}
	for line := range bytes.Lines(data) {
		var want form
		if err := json.Unmarshal(line, &want); err != nil {
			t.Fatal(err)
		}
		var value Value
		typ, err := Lookup(want.Name, want.Mods)
		if err == nil {
			value, err = Parse(typ, []byte(want.Input))
		}
		if got := describeError(err); got != want.Error {
			t.Errorf("%s%v %q: error %q, want %q %s", want.Name, want.Mods, want.Input, got, want.Error, want.Text)
		} else if err == nil {
			checkForms(t, typ, value, want)
		}
	}
}

func checkForms(t *testing.T, typ Type, value Value, want form) {
	t.Helper()
	if want.Mods != nil && (typ.String() != want.Type || typ.Mod != want.Mod) {
		t.Errorf("%s%v is %s with modifier %d, want %s with %d", want.Name, want.Mods, typ, typ.Mod, want.Type, want.Mod)
	}
	if got := string(AppendText([]byte("10"), typ, value, Zone{})); got != "10"+want.Text {
		t.Errorf("%s %q: text %q, want %q", typ, want.Input, got[2:], want.Text)
	}
	// The bits of a NaN are the platform's choice.
	isFloatNaN := typ.Class() == ClassFloat && math.IsNaN(value.Float())
	if got := hex.EncodeToString(AppendBinary(nil, typ, value)); got != want.Binary && !isFloatNaN {
		t.Errorf("%s %q: binary %s, want %s", typ, want.Input, got, want.Binary)
	}
	wire, _ := hex.DecodeString(want.Binary)
	if received, err := ParseBinary(typ, wire); err != nil || string(AppendText(nil, typ, received, Zone{})) != want.Text {
		t.Errorf("%s: binary %s gives %v, %v, want %s", typ, want.Binary, received, err, want.Text)
	}
}

func TestLookupRefusals(t *testing.T) {
	for name, want := range map[string]sqlerr.Code{"tsvector": sqlerr.FeatureNotSupported, "nonesuch": sqlerr.UndefinedObject, "int4": sqlerr.SyntaxError} {
		if _, err := Lookup(name, []int32{1}); !sqlerr.Is(err, want) {
			t.Errorf("%s(1): %v, want %s", name, err, want)
		}
	}
}

func TestTransactionRelativeDatesNeedAClock(t *testing.T) {
	if _, err := Parse(Date, []byte("today")); !sqlerr.Is(err, sqlerr.FeatureNotSupported) {
		t.Errorf("got %v, want 0A000", err)
	}
}

func TestInvalidEncoding(t *testing.T) {
	for text, want := range map[string]string{
		"a\x00b": "0x00", "eight bytes\x00 and more": "0x00", "caf\xe9": "0xe9", "\xe9ab c": "0xe9 0x61 0x62", "\x80a": "0x80",
		"\xc0\x80": "0xc0 0x80", "é\xed\xa0\x80": "0xed 0xa0 0x80",
	} {
		for _, typ := range []Type{Text, Int4, Date} {
			if _, err := Parse(typ, []byte(text)); describeError(err) != `22021 invalid byte sequence for encoding "UTF8": `+want {
				t.Errorf("%s %q: %v, want bytes %s", typ, text, err, want)
			}
		}
	}
	if err := CheckText([]byte("\uFFFD is a character")); err != nil {
		t.Error(err)
	}
}

func TestBadBinaryIsRefused(t *testing.T) {
	for _, c := range []struct {
		typ  Type
		wire string
		want sqlerr.Code
	}{
		{Int4, "0001", sqlerr.ProtocolViolation},
		{Int2, "000001", sqlerr.InvalidBinaryRepresentation},
		{Date, "7ffffffe", sqlerr.DatetimeFieldOverflow},
		{Timestamp, "8000000000000001", sqlerr.DatetimeFieldOverflow},
		{Numeric, "00020000000000000001", sqlerr.ProtocolViolation},
		{Numeric, "00010000000000002710", sqlerr.InvalidBinaryRepresentation},
		{Numeric, "0000000010000000", sqlerr.InvalidBinaryRepresentation},
		{Numeric, "0000000000004000", sqlerr.InvalidBinaryRepresentation},
	} {
		wire, _ := hex.DecodeString(c.wire)
		if _, err := ParseBinary(c.typ, wire); !sqlerr.Is(err, c.want) {
			t.Errorf("%s %s: %v, want %s", c.typ, c.wire, err, c.want)
		}
	}
}

// Whatever is read must be written in a form that reads back the same, and nothing may panic.
func TestRandomInputRoundTrips(t *testing.T) {
	pieces := []string{"0", "1", "12", "31", "1999", "99999999999", "-", "+", ".", ":", "/", " ", " ", "T", "P", "Y", "e", "j", "jan", "days", "ago", "bc", "pm", "_", "0x"}
	r := rand.New(rand.NewPCG(1, 1))
	for range 30_000 {
		var text []byte
		for range 1 + r.IntN(8) {
			text = append(text, pieces[r.IntN(len(pieces))]...)
		}
		for _, typ := range []Type{Int8, Float4, Float8, Numeric, Date, Timestamp, Interval} {
			value, err := Parse(typ, text)
			if sqlerr.Is(err, sqlerr.InternalError) {
				t.Fatalf("%s %q: %v has no SQLSTATE", typ, text, err)
			} else if err != nil {
				continue
			}
			written := AppendText(nil, typ, value, Zone{})
			if again, err := Parse(typ, written); err != nil || again != value {
				t.Fatalf("%s %q is written as %q, which gives %v, %v", typ, text, written, again, err)
			}
		}
	}
}

func TestCalendarAgreesWithGo(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for i := range int64(200_000) {
		days := i - 100_000
		if i%2 == 0 {
			days = JulianEpoch + r.Int64N(dateEnd-JulianEpoch)
		}
		year, month, day := time.Date(2000, 1, 1+int(days), 0, 0, 0, 0, time.UTC).Date()
		if got, want := CivilOf(days), (Civil{int64(year), int64(month), int64(day)}); got != want || want.Days() != days {
			t.Fatalf("day %d is %v and %v is day %d", days, got, want, want.Days())
		}
	}
	if got := TimestampOf(time.Date(2000, 1, 2, 1, 0, 0, 1000, time.FixedZone("", 3600))); got != MicrosPerDay+1 {
		t.Errorf("TimestampOf gives %d", got)
	}
}
