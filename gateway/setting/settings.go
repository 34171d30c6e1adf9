// Package setting holds a session's configuration parameters, which SET changes and SHOW reads.
// A parameter whose other values would change results accepts only the one that Troupe implements.
package setting

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"troupe/sql/charset"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// Settings is one session's values. Like data, they roll back with their transaction.
type Settings struct {
	// initial is what RESET goes back to, and committed what a rollback does.
	// session is what a commit keeps, and current has SET LOCAL's values too. None is changed in place.
	initial, committed, session, current map[string]string
	reported                             map[string]string
	// path is what pathText splits into.
	pathText string
	path     []string
}

// New returns the settings of a user who has asked for some at login.
func New(user string, login map[string]string) (*Settings, error) {
	s := &Settings{session: map[string]string{"session_authorization": user}}
	s.current = s.session
	for name, value := range login {
		if err := s.Set(name, value, false); err != nil {
			return nil, err
		}
	}
	s.initial, s.committed = s.session, s.session
	return s, nil
}

// Get returns the value of a parameter that is known to exist.
func (s *Settings) Get(name string) string {
	value, _ := s.Lookup(name)
	return value
}

// Lookup returns a parameter's value.
func (s *Settings) Lookup(name string) (value string, ok bool) {
	name = canonical(name)
	if value, ok = s.current[name]; ok {
		return value, true
	}
	if characteristic, ok := strings.CutPrefix(name, "transaction_"); ok && characteristic != "timeout" {
		return s.Lookup("default_transaction_" + characteristic)
	}
	p, ok := parameters[name]
	return p.value, ok
}

// Unknown returns the error for a name that is not a parameter's.
func Unknown(name string) error {
	return sqlerr.New(sqlerr.UndefinedObject, "unrecognized configuration parameter \"%s\"", name)
}

// Set changes a parameter for the session or, if local, for the transaction.
func (s *Settings) Set(name, value string, local bool) error {
	name = canonical(name)
	p, ok := find(name)
	switch {
	case !ok:
		return Unknown(name)
	case p.check == nil:
		return sqlerr.New(sqlerr.CantChangeRuntimeParam, "parameter \"%s\" cannot be changed", name)
	}
	value, err := p.check(name, value)
	if err != nil {
		return err
	}
	s.change(local || strings.HasPrefix(name, "transaction_"), func(values map[string]string) {
		if values[name] = value; name == "session_authorization" {
			delete(values, "role")
		}
	})
	return nil
}

// Reset gives a parameter the value that it had at login.
func (s *Settings) Reset(name string, local bool) error {
	name = canonical(name)
	if _, ok := find(name); !ok {
		return Unknown(name)
	}
	s.change(local, func(values map[string]string) {
		if name == "session_authorization" {
			delete(values, "role")
		}
		if value, ok := s.initial[name]; ok {
			values[name] = value
		} else if delete(values, name); strings.Contains(name, ".") {
			values[name] = ""
		}
	})
	return nil
}

// ResetAll resets every parameter, but not the characteristics of the open transaction, nor who the session acts as.
func (s *Settings) ResetAll() {
	s.change(false, func(values map[string]string) {
		kept := maps.Clone(values)
		maps.DeleteFunc(kept, func(name, _ string) bool { return !strings.HasPrefix(name, "transaction_") && !IsIdentity(name) })
		clear(values)
		maps.Copy(values, s.initial)
		maps.Copy(values, kept)
	})
}

func (s *Settings) change(local bool, edit func(map[string]string)) {
	s.current, s.reported = maps.Clone(s.current), nil
	if edit(s.current); !local {
		s.session = maps.Clone(s.session)
		edit(s.session)
	}
}

// EndTransaction keeps or undoes the transaction's changes.
func (s *Settings) EndTransaction(committed bool) {
	if committed {
		s.committed = s.session
	}
	if !maps.Equal(s.current, s.committed) {
		s.reported = nil
	}
	s.session, s.current = s.committed, s.committed
}

// Reported returns the parameters that clients are kept told of. The map is never changed.
func (s *Settings) Reported() map[string]string {
	if s.reported == nil {
		s.reported = map[string]string{}
		for name, p := range parameters {
			if p.reported {
				s.reported[Spelling(name)] = s.Get(name)
			}
		}
	}
	return s.reported
}

// Names lists the parameters, in order.
func Names() []string { return slices.Sorted(maps.Keys(parameters)) }

// IsIdentity reports whether a parameter says who the session acts as.
func IsIdentity(name string) bool { return name == "role" || name == "session_authorization" }

// ShowSuperuser sets is_superuser, which no statement can.
func (s *Settings) ShowSuperuser(is bool) {
	value := "off"
	if is {
		value = "on"
	}
	if s.Get("is_superuser") != value {
		s.change(false, func(values map[string]string) { values["is_superuser"] = value })
	}
}

// Defaults returns the parameters that can be set, with the values that they have until then.
func Defaults() map[string]string {
	defaults := map[string]string{}
	for name, p := range parameters {
		if p.check != nil && !IsIdentity(name) {
			defaults[name] = p.value
		}
	}
	return defaults
}

// Spelling returns a name as PostgreSQL writes it.
func Spelling(name string) string {
	for _, mixed := range []string{"DateStyle", "IntervalStyle", "TimeZone"} {
		if strings.EqualFold(name, mixed) {
			return mixed
		}
	}
	return strings.ToLower(name)
}

// Duration returns a timeout, which is 0 if there is none.
func (s *Settings) Duration(name string) time.Duration {
	value := s.Get(name)
	if value == "0" {
		return 0
	}
	d, _ := parseDuration(value)
	return d
}

// Enabled returns a boolean parameter.
func (s *Settings) Enabled(name string) bool { return s.Get(name) == "on" }

// SearchPath returns the schemas of search_path, where "$user" is still to be replaced.
func (s *Settings) SearchPath() []string {
	if text := s.Get("search_path"); text != s.pathText {
		s.pathText = text
		s.path, _ = SplitNames(text)
	}
	return slices.Clone(s.path)
}

// Zone returns the session's time zone.
func (s *Settings) Zone() types.Zone {
	z, _ := types.LoadZone(s.Get("timezone"))
	return z
}

// Encoding returns the client's.
func (s *Settings) Encoding() (e charset.Encoding) {
	if name, set := s.current["client_encoding"]; set && name != "UTF8" {
		e.Charmap, _, _ = charset.Find(name) // SET has checked it.
	}
	return e
}

// Shows reports whether the client wants messages of a severity.
func (s *Settings) Shows(severity string) bool {
	return slices.Index(severities, strings.ToLower(severity)) >= slices.Index(severities, s.Get("client_min_messages"))
}

func versionNumber(version string) string {
	major, minor, _ := strings.Cut(version, ".")
	number, _ := strconv.Atoi(minor)
	return major + strconv.Itoa(10000 + number)[1:]
}
