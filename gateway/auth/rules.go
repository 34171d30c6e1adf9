package auth

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"troupe/sql/sqlerr"
)

// DefaultRules let a client in with its password, and without TLS only from the same machine.
const DefaultRules = `host    all all 127.0.0.0/8 scram-sha-256
host    all all ::1/128     scram-sha-256
hostssl all all all         scram-sha-256
`

// Rules say who may connect from where. They are written as in pg_hba.conf, and the first that matches decides.
type Rules []rule

type rule struct {
	kind             string
	databases, users []word
	// network is the zero value for any address.
	network netip.Prefix
	method  string
}

// word is a name or, unless it was quoted, perhaps a keyword.
type word struct {
	text   string
	quoted bool
}

func (w word) is(keyword string) bool { return !w.quoted && w.text == keyword }

// Attempt is a client that wants a session.
type Attempt struct {
	Address        netip.Addr
	Encrypted      bool
	User, Database string
}

var nextWord = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")*)"|([^\s",#]+))(,?)`)

// splitFields returns the fields of a line, each a list of words.
func splitFields(line string) (fields [][]word, ok bool) {
	for continues := false; ; {
		match := nextWord.FindStringSubmatch(line)
		if match == nil {
			rest := strings.TrimSpace(line)
			return fields, !continues && (rest == "" || rest[0] == '#')
		}
		if !continues {
			fields = append(fields, nil)
		}
		at := len(fields) - 1
		fields[at] = append(fields[at], word{strings.ReplaceAll(match[1], `""`, `"`) + match[2], match[2] == ""})
		line, continues = line[len(match[0]):], match[3] != ""
	}
}

// ParseRules reads a file's text. What it does not understand is an error, since a rule that was skipped could let someone in.
func ParseRules(text string) (rules Rules, err error) {
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		fields, ok := splitFields(line)
		if ok && (len(fields) == 0 || fields[0][0].is("local")) {
			continue // There is no local socket.
		} else if !ok {
			return nil, fmt.Errorf("line %d: a quotation mark or a comma is out of place", i+1)
		}
		r, err := parseRule(fields)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		rules = append(rules, r)
	}
	return rules, nil
}

func parseRule(fields [][]word) (r rule, err error) {
	if r.kind = fields[0][0].text; !slices.Contains([]string{"host", "hostssl", "hostnossl"}, r.kind) || len(fields[0]) > 1 {
		return r, fmt.Errorf("%q is not host, hostssl, hostnossl or local", r.kind)
	} else if len(fields) < 5 || slices.ContainsFunc(fields[3:], func(f []word) bool { return len(f) > 1 }) {
		return r, fmt.Errorf("a rule has a type, databases, users, one address and one method")
	}
	r.databases, r.users = fields[1], fields[2]
	for _, w := range slices.Concat(r.databases, r.users) {
		if strings.HasPrefix(w.text, "/") || !w.quoted && strings.HasPrefix(w.text, "@") {
			return r, fmt.Errorf("%q: patterns and included files are not supported", w.text)
		}
	}
	address, rest := fields[3][0].text, fields[4:]
	if mask, err := netip.ParseAddr(rest[0][0].text); err == nil && len(rest) > 1 {
		ones, bits := net.IPMask(mask.AsSlice()).Size()
		if address, rest = fmt.Sprintf("%s/%d", address, ones), rest[1:]; bits == 0 {
			return r, fmt.Errorf("%s is not a mask", mask)
		}
	}
	if address != "all" {
		if r.network, err = netip.ParsePrefix(address); err != nil {
			return r, fmt.Errorf("%q is not \"all\" or a network such as 10.0.0.0/8", address)
		}
	}
	if r.method = rest[0][0].text; !slices.Contains([]string{"scram-sha-256", "md5", "password", "trust", "reject"}, r.method) {
		return r, fmt.Errorf("the method %q is not supported; use scram-sha-256, trust or reject", r.method)
	} else if len(rest) > 1 {
		return r, fmt.Errorf("options after the method are not supported")
	}
	return r, nil
}

func (r rule) matches(a Attempt, isMemberOf func(group string) bool) bool {
	return (r.kind == "host" || a.Encrypted == (r.kind == "hostssl")) &&
		(!r.network.IsValid() || r.network.Contains(a.Address)) &&
		slices.ContainsFunc(r.databases, func(w word) bool {
			switch {
			case w.is("sameuser"):
				return a.Database == a.User
			case w.is("samerole"), w.is("samegroup"):
				return isMemberOf(a.Database)
			}
			return w.is("all") || !w.is("replication") && w.text == a.Database
		}) &&
		slices.ContainsFunc(r.users, func(w word) bool {
			if group, isGroup := strings.CutPrefix(w.text, "+"); isGroup && !w.quoted {
				return isMemberOf(group)
			}
			return w.is("all") || w.text == a.User
		})
}

// Admit refuses a client, or reports whether it is trusted with no password. All other methods mean SCRAM.
func (rules Rules) Admit(a Attempt, isMemberOf func(group string) bool) (trusted bool, err error) {
	a.Address = a.Address.Unmap().WithZone("")
	at := slices.IndexFunc(rules, func(r rule) bool { return r.matches(a, isMemberOf) })
	if at >= 0 && rules[at].method != "reject" {
		return rules[at].method == "trust", nil
	}
	problem, encryption := "no pg_hba.conf entry", "no encryption"
	if at >= 0 {
		problem = "pg_hba.conf rejects connection"
	}
	if a.Encrypted {
		encryption = "SSL encryption"
	}
	return false, sqlerr.New(sqlerr.InvalidAuthorization, "%s for host \"%s\", user \"%s\", database \"%s\", %s", problem, a.Address, a.User, a.Database, encryption)
}
