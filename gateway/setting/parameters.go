package setting

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"troupe/sql/charset"
	"troupe/sql/function"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/vector"
)

// check returns a value in its usual spelling, or says what is wrong with it.
type check func(name, value string) (string, error)

type parameter struct {
	value string
	// check is nil if the parameter cannot be set.
	check    check
	reported bool
}

var severities = []string{"debug5", "debug4", "debug3", "debug2", "debug1", "debug", "log", "info", "notice", "warning", "error"}

var parameters = map[string]parameter{
	"application_name":               {"", anything, true},
	"check_function_bodies":          {"on", boolean, false},
	"client_encoding":                {"UTF8", encoding, true},
	"client_min_messages":            {"notice", oneOf(severities...), false},
	"datestyle":                      {"ISO, MDY", dateStyle, true},
	"default_transaction_isolation":  {"read committed", isolation, false},
	"default_transaction_read_only":  {"off", boolean, true},
	"default_transaction_deferrable": {"off", boolean, false},
	"extra_float_digits":             {"1", only("1", "2", "3"), false},
	"intervalstyle":                  {"postgres", only("postgres"), true},
	"lock_timeout":                   {"0", timeout, false},
	"role":                           {"none", anything, false},
	"session_authorization":          {"", anything, true},
	"search_path":                    {`"$user", public`, names, false},
	"standard_conforming_strings":    {"on", only("on"), true},
	"statement_mem":                  {"0", size(0), false},
	"temp_file_limit":                {"-1", size(-1), false},
	"troupe.rules_off":               {"", ruleNames, false},
	"troupe.show_storage":            {"on", boolean, false},
	"troupe.batch_rows":              {"0", upTo(vector.BatchRows), false},
	"troupe.workers":                 {"0", upTo(maxWorkers), false},
	"troupe.create_segments":         {"0", upTo(math.MaxInt16), false},
	"statement_timeout":              {"0", timeout, false},
	"timezone":                       {"UTC", timeZone, true},

	"default_table_access_method":                 {"heap", oneOf("heap", "ao_row", "ao_column", "pax"), false},
	"gp_default_storage_options":                  {"", storageOptions, false},
	"idle_in_transaction_session_timeout":         {"0", timeout, false},
	"gp_create_table_random_default_distribution": {"off", boolean, false},

	// Only ALTER SYSTEM sets these.
	"max_connections":                {"250", between(5, 100_000), false},
	"superuser_reserved_connections": {"3", upTo(1000), false},
	"diskquota.hard_limit":           {"off", boolean, false},

	// Dumps set these, to the one value that Troupe has.
	"default_tablespace":  {"", only("", "pg_default"), false},
	"default_with_oids":   {"off", alwaysOff, false},
	"transaction_timeout": {"0", only("0"), false},

	// These tune PostgreSQL or Greenplum, and change no result.
	"optimizer":             {"on", boolean, false},
	"escape_string_warning": {"on", boolean, false},
	"row_security":          {"on", boolean, false},
	"synchronize_seqscans":  {"on", boolean, false},
	"xmloption":             {"content", oneOf("content", "document"), false},
	"jit":                   {"off", boolean, false},
	"work_mem":              {"32MB", anything, false},
	"maintenance_work_mem":  {"64MB", anything, false},
	"synchronous_commit":    {"on", anything, false},

	"gp_resource_manager":   {"group", only("group", "group-v2"), false},
	"gp_role":               {value: "dispatch"},
	"in_hot_standby":        {"off", nil, true},
	"integer_datetimes":     {"on", nil, true},
	"is_superuser":          {"on", nil, true},
	"lc_collate":            {value: "C.UTF-8"},
	"lc_ctype":              {value: "C.UTF-8"},
	"max_identifier_length": {value: "63"},
	"max_index_keys":        {value: "32"},
	"server_encoding":       {"UTF8", nil, true},
	"server_version":        {function.ServerVersion, nil, true},
	"server_version_num":    {value: versionNumber(function.ServerVersion)},
}

// CheckPerSession fails if a parameter is one for the whole cluster.
func CheckPerSession(name string) error {
	if slices.Contains([]string{"max_connections", "superuser_reserved_connections", "diskquota.hard_limit"}, canonical(name)) {
		return sqlerr.New(sqlerr.CantChangeRuntimeParam, "parameter \"%s\" cannot be changed now", name).WithHint("Use ALTER SYSTEM, or \"troupe config\".")
	}
	return nil
}

// hints matches the planner's other knobs, which scripts set and which change no result, and users' own parameters.
var hints = regexp.MustCompile(`^(enable_|optimizer_|gp_enable_|gp_workfile_|gp_autostats_|gp_interconnect_|gp_hashagg_|gp_eager_|max_parallel_|jit_)|_cost$|_collapse_limit$|` +
	`^(gp_segments_for_planner|gp_max_slices|gp_motion_cost_per_row|gp_log_gang|max_statement_mem|effective_cache_size|temp_buffers|default_statistics_target)$|.\..`)

// canonical returns the name under which a parameter is kept. Greenplum's may be written with the prefix "gp." too,
// in place of their own "gp_" or before a name that has none.
func canonical(name string) string {
	name = strings.ToLower(name)
	if rest, ok := strings.CutPrefix(name, "gp."); ok && !strings.Contains(rest, ".") {
		for _, old := range []string{"gp_" + rest, rest} {
			if _, known := find(old); known && (old == rest || parameters[rest].value == "") {
				return old
			}
		}
	}
	return name
}

func find(name string) (parameter, bool) {
	if p, ok := parameters[name]; ok {
		return p, true
	} else if p, ok := parameters["default_"+name]; ok && strings.HasPrefix(name, "transaction_") {
		return p, true
	}
	return parameter{check: anything}, hints.MatchString(name)
}

func invalid(name, value string) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "invalid value for parameter \"%s\": \"%s\"", Spelling(name), value)
}

func anything(_, value string) (string, error) { return value, nil }

func oneOf(choices ...string) check {
	return func(name, value string) (string, error) {
		if !slices.Contains(choices, strings.ToLower(value)) {
			return "", invalid(name, value)
		}
		return strings.ToLower(value), nil
	}
}

func only(supported ...string) check {
	return func(name, value string) (string, error) {
		if !slices.Contains(supported, strings.ToLower(value)) {
			return "", sqlerr.Unsupported("%s = \"%s\"", Spelling(name), value)
		}
		return strings.ToLower(value), nil
	}
}

func boolean(name, value string) (string, error) {
	parsed, err := types.Parse(types.Bool, []byte(value))
	if err != nil {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "parameter \"%s\" requires a Boolean value", name)
	}
	return []string{"off", "on"}[parsed.Word], nil
}

func alwaysOff(name, value string) (string, error) {
	value, err := boolean(name, value)
	if err != nil {
		return "", err
	}
	return only("off")(name, value)
}

var storageOptionList = regexp.MustCompile(`^(\w+=\w+(,\w+=\w+)*)?$`)

// storageOptions checks just the form. CREATE TABLE checks the rest.
func storageOptions(name, value string) (string, error) {
	list := strings.ToLower(strings.ReplaceAll(value, " ", ""))
	if !storageOptionList.MatchString(list) {
		return "", invalid(name, value)
	}
	return list, nil
}

var isolation = oneOf("read uncommitted", "read committed", "repeatable read", "serializable")

// encoding admits SQL_ASCII too, which asks for no conversion.
func encoding(name, value string) (string, error) {
	table, known, err := charset.Find(value)
	if !known {
		return "", invalid(name, value)
	} else if strings.Contains(strings.ToUpper(value), "ASCII") {
		return "SQL_ASCII", nil
	}
	return charset.Encoding{Charmap: table}.Name(), err
}

func dateStyle(name, value string) (string, error) {
	for part := range strings.SplitSeq(value, ",") {
		if _, err := only("iso", "mdy", "us")(name, strings.TrimSpace(part)); err != nil {
			return "", err
		}
	}
	return "ISO, MDY", nil
}

var intervalLiteral = regexp.MustCompile(`^(?i:interval)\s*'([^']*)'$`)

// timeZone takes a number of hours or an interval as east of Greenwich, although a POSIX form counts westwards.
func timeZone(name, value string) (string, error) {
	const maxHours = 168
	zone := value
	if hours, err := strconv.ParseFloat(strings.TrimSpace(value), 64); err == nil && math.Abs(hours) < maxHours {
		zone = types.FixedZone(int64(hours * 3600)).Name()
	} else if err == nil {
		return "", invalid(name, value)
	} else if match := intervalLiteral.FindStringSubmatch(value); match != nil {
		parsed, err := types.Parse(types.Interval, []byte(match[1]))
		if err != nil {
			return "", err
		}
		d := parsed.Duration()
		if d.Months != 0 || d.Days != 0 {
			return "", invalid(name, value)
		}
		zone = types.FixedZone(d.Micros / types.MicrosPerSecond).Name()
	}
	z, err := types.LoadZone(zone)
	if err != nil {
		return "", invalid(name, value)
	}
	return z.Name(), nil
}

type timeUnit struct {
	name string
	size time.Duration
}

var timeUnits = []timeUnit{{"d", 24 * time.Hour}, {"h", time.Hour}, {"min", time.Minute}, {"s", time.Second}, {"ms", time.Millisecond}, {"us", time.Microsecond}, {"", time.Millisecond}}

func parseDuration(text string) (time.Duration, bool) {
	text = strings.TrimSpace(text)
	number := strings.TrimRight(text, "dhminsu ")
	amount, err := strconv.ParseFloat(number, 64)
	at := slices.IndexFunc(timeUnits, func(unit timeUnit) bool { return unit.name == strings.TrimSpace(text[len(number):]) })
	if err != nil || at < 0 {
		return 0, false
	}
	millis := math.Round(amount * float64(timeUnits[at].size) / float64(time.Millisecond))
	return time.Duration(millis) * time.Millisecond, millis >= 0 && millis <= math.MaxInt32
}

func timeout(name, value string) (string, error) {
	d, ok := parseDuration(value)
	if !ok {
		return "", invalid(name, value)
	}
	if d == 0 {
		return "0", nil
	}
	unit := timeUnits[slices.IndexFunc(timeUnits, func(unit timeUnit) bool { return d%unit.size == 0 })]
	return fmt.Sprint(int64(d/unit.size), unit.name), nil
}

var listItem = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")*)"|([^\s,"]+))\s*(?:,|$)`)

// SplitNames reads identifiers that are separated by commas.
func SplitNames(list string) (found []string, ok bool) {
	for strings.TrimSpace(list) != "" {
		match := listItem.FindStringSubmatch(list)
		if match == nil {
			return nil, false
		}
		found, list = append(found, strings.ReplaceAll(match[1], `""`, `"`)+strings.ToLower(match[2])), list[len(match[0]):]
	}
	return found, true
}

func names(name, value string) (string, error) {
	if _, ok := SplitNames(value); !ok {
		return "", invalid(name, value)
	}
	return value, nil
}
