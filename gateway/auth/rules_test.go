package auth

import (
	"net/netip"
	"strings"
	"testing"
)

func TestTheFirstRuleThatMatchesDecides(t *testing.T) {
	const text = "\ufeff# comment\r\nlocal all all peer\r\n" +
		`host all "all" all reject
		host sales,"a b" +staff, eve 10.1.0.0 255.255.0.0 trust # a comment
		hostnossl sameuser all 10.0.0.0/8 md5
		host replication all all trust
		` + DefaultRules
	rules, err := ParseRules(text)
	if err != nil {
		t.Fatal(err)
	}
	for attempt, want := range map[string]string{
		"127.0.0.1|ann|x|": "password", "::ffff:127.0.0.9|ann|x|": "password", "::1|ann|x|": "password", "127.0.0.1|all|x|tls": "rejects",
		"192.0.2.1|ann|x|": "no pg_hba.conf entry", "192.0.2.1|ann|x|tls": "password", "192.0.2.1|ann|replication|": "no pg_hba.conf entry",
		"10.1.2.3|ann|a b|": "trusted", "10.1.2.3|eve|sales|": "trusted", "10.1.2.3|bob|sales|": "no pg_hba.conf entry", "10.2.2.3|ann|sales|": "no pg_hba.conf entry",
		"10.2.2.3|bob|bob|": "password",
	} {
		parts := strings.Split(attempt, "|")
		trusted, err := rules.Admit(Attempt{netip.MustParseAddr(parts[0]), parts[3] != "", parts[1], parts[2]}, func(group string) bool { return group == "staff" && parts[1] == "ann" })
		got := map[bool]string{true: "trusted", false: "password"}[trusted]
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", attempt, got, want)
		}
	}
}

func TestARuleThatIsNotUnderstoodIsAnError(t *testing.T) {
	for _, line := range []string{
		"host all all", "hostgssenc all all all trust", "host all all example.com trust", "host all all 10.0.0.1 trust", "host all all 10.0.0.0 255.0.255.0 trust",
		"host all all all ldap", "hostssl all all all trust clientcert=verify-full", `host all "ann all trust`, "host all /^a all trust", "host @dbs all all trust", "host all all all trust,",
	} {
		if _, err := ParseRules("\n" + line); err == nil || !strings.HasPrefix(err.Error(), "line 2: ") {
			t.Errorf("%s: %v", line, err)
		}
	}
}
