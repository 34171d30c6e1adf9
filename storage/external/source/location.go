// Package source moves the bytes of external tables: from and to local files, web servers, S3 and commands.
// Every call may block, and ends when its context does. No error shows a secret.
package source

import (
	"net/url"
	"strings"

	"troupe/sql/sqlerr"
)

// The protocols of a location.
const (
	Local   = "file"
	Gpfdist = "gpfdist"
	HTTP    = "http"
	S3      = "s3"
)

// Hidden stands where a secret has been left out.
const Hidden = "[hidden]"

// Location is one entry of a LOCATION list.
type Location struct {
	// Protocol is HTTP for https too.
	Protocol string
	// Host may have a port. Path starts with a slash, and is not escaped unless it is HTTP's.
	Host, Path string
	// Shown is the location without its secrets.
	Shown string

	url *url.URL
	s3  S3Options
}

func invalidLocation(why string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "invalid LOCATION: %s", why)
}

// Parse checks a location. Those of S3 take the options that they do not have themselves from a table's.
func Parse(text string, table S3Options) (Location, error) {
	scheme, rest, found := strings.Cut(strings.TrimSpace(text), "://")
	l := Location{Protocol: strings.ToLower(scheme), s3: table}
	switch {
	case !found:
		return l, invalidLocation("it has no protocol").WithHint("Start it with file://, gpfdist://, http://, https:// or s3://.")
	case l.Protocol == HTTP || l.Protocol == "https":
		return parseWeb(l.Protocol + "://" + rest)
	case l.Protocol == "pxf" || l.Protocol == "hdfs" || l.Protocol == "gphdfs" || l.Protocol == "iceberg" || l.Protocol == "gpfdists":
		return l, sqlerr.Unsupported("the protocol %s://", l.Protocol)
	case l.Protocol != Local && l.Protocol != Gpfdist && l.Protocol != S3:
		return l, sqlerr.New(sqlerr.UndefinedObject, "protocol \"%.20s\" does not exist", scheme)
	}
	var options []string
	if l.Protocol == S3 {
		rest, options = cutOptions(rest)
	}
	host, path, _ := strings.Cut(rest, "/")
	l.Host, l.Path, l.Shown = host, "/"+path, l.Protocol+"://"+rest
	switch {
	case strings.Contains(host, "@"):
		return l, invalidLocation(l.Protocol + ":// takes no user or password")
	case path == "" || host == "" && l.Protocol != Local:
		return l, invalidLocation("it needs a host and a path")
	case l.Protocol == Gpfdist && strings.Contains(path, "#transform="):
		return l, sqlerr.Unsupported("a transformation of gpfdist")
	}
	err := l.setS3Options(options)
	return l, err
}

func parseWeb(text string) (Location, error) {
	// A dump has the location as it is shown.
	if strings.Contains(text, Hidden) {
		return Location{Protocol: HTTP, Shown: text}, nil
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" {
		return Location{}, invalidLocation("it is not a URL")
	}
	l := Location{Protocol: HTTP, Host: parsed.Host, Path: parsed.EscapedPath(), Shown: parsed.Scheme + "://", url: parsed}
	if parsed.User != nil {
		l.Shown += Hidden + "@"
	}
	// Nothing tells a signature from the other parts of a query.
	if l.Shown += l.Host + l.Path; parsed.RawQuery != "" {
		l.Shown += "?" + Hidden
	}
	return l, nil
}

// Name is what errors call the location.
func (l Location) Name() string {
	if l.Protocol == S3 {
		return "s3://" + l.Host + l.Path
	}
	return l.Shown
}

var errSecretLeftOut = sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the external table was restored without its secret").
	WithHint("No dump has secrets. Create the table again.")
