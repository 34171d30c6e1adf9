package pgwire

import (
	"cmp"
	"slices"
	"strings"

	"troupe/sql/sqlerr"
)

const maxNameBytes = 63

// parseLogin reads the parameters of a start-up message. Setting names are put in lower case.
// The extensions are the protocol options that the client asked for.
func parseLogin(body []byte) (login Login, extensions []string, err error) {
	fields := strings.Split(strings.ToValidUTF8(string(body), "?"), "\x00")
	// Each string ends in a NUL and so does the list, which leaves two empty fields.
	pairs := len(fields) - 2
	if pairs < 0 || pairs%2 != 0 || fields[pairs] != "" || fields[pairs+1] != "" {
		return Login{}, nil, protocolError("invalid startup packet layout: expected terminator as last byte")
	}
	login.Settings = map[string]string{}
	var options string
	for pair := range slices.Chunk(fields[:pairs], 2) {
		switch name, value := pair[0], pair[1]; {
		case name == "user":
			login.User = truncateName(value)
		case name == "database":
			login.Database = truncateName(value)
		case name == "options":
			options = value
		case name == "replication":
			if !slices.Contains([]string{"0", "f", "false", "n", "no", "off"}, strings.ToLower(value)) {
				return Login{}, nil, sqlerr.Unsupported("the replication protocol")
			}
		case strings.HasPrefix(name, "_pq_."):
			extensions = append(extensions, name)
		default:
			login.Settings[strings.ToLower(name)] = value
		}
	}
	if login.User == "" {
		return Login{}, nil, sqlerr.New(sqlerr.InvalidAuthorization, "no PostgreSQL user name specified in startup packet")
	}
	login.Database = cmp.Or(login.Database, login.User)
	fromOptions, err := parseOptions(options)
	for name, value := range fromOptions {
		if _, given := login.Settings[name]; !given {
			login.Settings[name] = value
		}
	}
	return login, extensions, err
}

func truncateName(name string) string {
	return strings.ToValidUTF8(name[:min(len(name), maxNameBytes)], "")
}

// parseOptions reads the "options" parameter: settings as "-c name=value" or "--name=value".
func parseOptions(options string) (map[string]string, error) {
	settings := map[string]string{}
	for words := splitOptions(options); len(words) > 0; words = words[1:] {
		var setting string
		switch word := words[0]; {
		case word == "-c" && len(words) > 1:
			words = words[1:]
			setting = words[0]
		case len(word) > 2 && (word[:2] == "-c" || word[:2] == "--"):
			setting = word[2:]
		default:
			return nil, sqlerr.New(sqlerr.SyntaxError, "invalid command-line argument for server process: %s", word).
				WithHint("Give each setting as -c name=value.")
		}
		name, value, found := strings.Cut(setting, "=")
		if !found {
			return nil, sqlerr.New(sqlerr.SyntaxError, "-c %s requires a value", name)
		}
		settings[strings.ToLower(strings.ReplaceAll(name, "-", "_"))] = value
	}
	return settings, nil
}

// splitOptions splits at white space, except after a backslash.
func splitOptions(options string) []string {
	var marked strings.Builder
	escaped := false
	for _, r := range options {
		if !escaped && r == '\\' {
			escaped = true
			continue
		}
		if !escaped && strings.ContainsRune(" \t\n\r\f\v", r) {
			r = 0
		}
		marked.WriteRune(r)
		escaped = false
	}
	return strings.FieldsFunc(marked.String(), func(r rune) bool { return r == 0 })
}
