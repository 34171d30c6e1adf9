package setting

import (
	"slices"
	"testing"
	"time"

	"troupe/sql/sqlerr"
)

func login(t *testing.T, values map[string]string) *Settings {
	t.Helper()
	s, err := New("ann", values)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// Each answer, a value or a SQLSTATE, is PostgreSQL's, except where it is 0A000.
func TestValues(t *testing.T) {
	for _, c := range [][3]string{
		{"statement_timeout", "1500", "1500ms"},
		{"statement_timeout", "60000", "1min"},
		{"statement_timeout", "1.5min", "90s"},
		{"Statement_Timeout", "2 h", "2h"},
		{"statement_timeout", "86400s", "1d"},
		{"statement_timeout", "400us", "0"},
		{"statement_timeout", "-1", "22023"},
		{"statement_timeout", "1 fortnight", "22023"},
		{"statement_timeout", "25d", "22023"},
		{"statement_timeout", "1MS", "22023"},
		{"statement_timeout", "nan", "22023"},
		{"default_transaction_read_only", "YES", "on"},
		{"default_transaction_read_only", "maybe", "22023"},
		{"default_transaction_isolation", "REPEATABLE READ", "repeatable read"},
		{"default_transaction_isolation", "serializable", "serializable"},
		{"datestyle", "iso", "ISO, MDY"},
		{"datestyle", "german", "0A000"},
		{"timezone", "utc", "UTC"},
		{"timezone", "Europe/Paris", "Europe/Paris"},
		{"timezone", "Mars/Base", "22023"},
		{"client_encoding", "utf-8", "UTF8"},
		{"client_min_messages", "WARNING", "warning"},
		{"client_min_messages", "info", "info"},
		{"search_path", `a, "B`, "22023"},
		{"server_version", "1", "55P02"},
		{"nonsense", "1", "42704"},
		{"my.own", "X y", "X y"},
	} {
		s := login(t, nil)
		err := s.Set(c[0], c[1], false)
		got := s.Get(c[0])
		if err != nil {
			got = string(sqlerr.From(err).Code)
		}
		if got != c[2] {
			t.Errorf("set %s = %q: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestValuesFollowTheirTransaction(t *testing.T) {
	const name = "application_name"
	s := login(t, map[string]string{name: "login"})
	set := func(value string, local bool) func() error { return func() error { return s.Set(name, value, local) } }
	end := func(committed bool) func() error { return func() error { s.EndTransaction(committed); return nil } }
	reset := func() error { return s.Reset(name, false) }
	for i, step := range []struct {
		do   func() error
		want string
	}{
		{set("undone", false), "undone"}, {end(false), "login"},
		{set("kept", false), "kept"}, {set("local", true), "local"}, {end(true), "kept"},
		{reset, "login"}, {end(false), "kept"},
		{set("local", true), "local"}, {set("last", false), "last"}, {end(true), "last"},
		{func() error { s.ResetAll(); return nil }, "login"}, {end(true), "login"},
	} {
		if err := step.do(); err != nil || s.Get(name) != step.want || s.Reported()[name] != step.want {
			t.Errorf("step %d: %q, reported as %q, %v; want %q", i, s.Get(name), s.Reported()[name], err, step.want)
		}
	}
}

func TestATransactionsModesEndWithIt(t *testing.T) {
	s := login(t, map[string]string{"default_transaction_read_only": "on"})
	if err := s.Set("transaction_read_only", "off", false); err != nil {
		t.Fatal(err)
	}
	if s.ResetAll(); s.Enabled("transaction_read_only") {
		t.Error("RESET ALL changed the open transaction")
	}
	if s.EndTransaction(true); !s.Enabled("transaction_read_only") {
		t.Error("the mode outlasted its transaction")
	}
}

func TestTypedValues(t *testing.T) {
	s := login(t, map[string]string{"search_path": `Plain, "Quo""ted,"`, "lock_timeout": "1.5s", "TimeZone": "Asia/Tokyo", "client_min_messages": "warning"})
	if got := s.SearchPath(); !slices.Equal(got, []string{"plain", `Quo"ted,`}) {
		t.Errorf("search path %q", got)
	}
	if got := s.Duration("lock_timeout"); got != 1500*time.Millisecond {
		t.Errorf("timeout %v", got)
	}
	if got := s.Zone().Abbreviation(0); got != "JST" {
		t.Errorf("local time %s", got)
	}
	if s.Shows("NOTICE") || !s.Shows("WARNING") {
		t.Error("client_min_messages = warning must show warnings, and no notices")
	}
}
