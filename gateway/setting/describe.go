package setting

import (
	"slices"
	"strconv"
	"strings"
)

// Description is a parameter as pg_settings shows it. The values are numbers of Unit, if it has one.
type Description struct {
	Name, Type, Unit        string
	Value, Default, Initial string
	// Fixed says that it cannot be set.
	Fixed bool
}

// Describe lists the parameters, in order.
func (s *Settings) Describe() (all []Description) {
	initial := Settings{current: s.initial}
	for _, name := range append(Names(), "transaction_deferrable", "transaction_isolation", "transaction_read_only") {
		p, _ := find(name)
		d := Description{Name: Spelling(name), Type: "string", Value: s.Get(name), Default: p.value, Initial: initial.Get(name), Fixed: p.check == nil}
		if name == "is_superuser" || name == "session_authorization" || name == "role" {
			continue
		} else if strings.HasSuffix(name, "_timeout") {
			d.Unit = "ms"
		} else if strings.HasSuffix(name, "_mem") || name == "temp_file_limit" {
			d.Unit = "kB"
		}
		for _, value := range []*string{&d.Value, &d.Default, &d.Initial} {
			if duration, ok := parseDuration(*value); ok && d.Unit == "ms" {
				*value = strconv.FormatInt(duration.Milliseconds(), 10)
			} else if kilobytes, ok := parseKilobytes(*value); ok && d.Unit == "kB" {
				*value = strconv.FormatInt(kilobytes, 10)
			}
		}
		if _, err := strconv.Atoi(d.Default); err == nil {
			d.Type = "integer"
		} else if d.Default == "on" || d.Default == "off" {
			d.Type = "bool"
		}
		all = append(all, d)
	}
	slices.SortFunc(all, func(a, b Description) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return all
}

// Items splits a value into the constants that SET takes for it.
func Items(name, value string) []string {
	if items, ok := SplitNames(value); ok && len(items) > 0 && name == "search_path" {
		return items
	}
	return []string{value}
}
