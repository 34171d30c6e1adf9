// Package external reads and writes rows in COPY's text, CSV and binary formats, with PostgreSQL's
// options and errors. It knows nothing of where the bytes come from or go to.
//
// Reading has three steps, a file each: cut a line, split it into fields, convert them.
// Bad input is never guessed at; hint.go only explains it.
package external

import (
	"cmp"
	"slices"
	"strings"

	"troupe/sql/charset"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// Option is one entry of COPY's option list, with its name in lower case.
type Option struct {
	Name, Value string
	// HasValue tells an empty Value from none.
	HasValue bool
	// Columns is a list in parentheses, and AllColumns a star.
	Columns    []string
	AllColumns bool
}

// Column is a column of the data.
type Column struct {
	Name    string
	Type    types.Type
	NotNull bool
}

type headerMode uint8

const (
	noHeader headerMode = iota
	withHeader
	matchHeader
)

// Format is a checked set of options. Make one with NewFormat.
type Format struct {
	// Clock is that of the session, in which dates and times are read and written.
	Clock types.Clock

	csv, binary bool
	// A delimiter or an escape that is OFF is the zero byte, which no text has.
	delimiter, quote, escape            byte
	null, newline                       string
	fillMissing                         bool
	header                              headerMode
	encoding                            charset.Encoding
	forceQuote, forceNotNull, forceNull Option
}

// Binary reports whether that is the format.
func (f Format) Binary() bool { return f.binary }

// HasHeader reports whether the first line holds names.
func (f Format) HasHeader() bool { return f.header != noHeader }

// MatchesHeader reports whether the names in the first line must be those of the columns.
func (f Format) MatchesHeader() bool { return f.header == matchHeader }

// WithoutHeader returns the format for data whose header has been removed.
func (f Format) WithoutHeader() Format {
	f.header = noHeader
	return f
}

// NewFormat checks options, and fills in the defaults, among them an encoding.
func NewFormat(options []Option, encoding charset.Encoding) (Format, error) {
	f := Format{encoding: encoding}
	given := map[string]string{}
	for _, option := range options {
		if _, repeated := given[option.Name]; repeated {
			return Format{}, sqlerr.New(sqlerr.SyntaxError, "conflicting or redundant options")
		}
		given[option.Name] = option.Value
		if err := f.set(option); err != nil {
			return Format{}, err
		}
	}
	for _, name := range []string{"delimiter", "null", "newline", "fill_missing_fields"} {
		if _, ok := given[name]; ok && f.binary {
			return Format{}, sqlerr.New(sqlerr.SyntaxError, "cannot specify %s in BINARY mode", strings.ToUpper(name))
		}
	}
	if f.binary && f.header != noHeader {
		return Format{}, refusedOption("cannot specify HEADER in BINARY mode")
	}
	if err := f.setPunctuation(given); err != nil {
		return Format{}, err
	}
	return f, nil
}

func (f *Format) set(o Option) (err error) {
	switch o.Name {
	case "format", "encoding", "delimiter", "null", "quote", "escape", "newline":
		if !o.HasValue {
			return sqlerr.New(sqlerr.SyntaxError, "%s requires a parameter", o.Name)
		}
	case "force_quote", "force_not_null", "force_null":
		if len(o.Columns) == 0 && (!o.AllColumns || o.Name != "force_quote") {
			return invalidOption(`argument to option "%s" must be a list of column names`, o.Name)
		}
	}
	switch o.Name {
	case "format":
		if f.csv, f.binary = o.Value == "csv", o.Value == "binary"; !f.csv && !f.binary && o.Value != "text" {
			return invalidOption(`COPY format "%s" not recognized`, o.Value)
		}
	case "encoding":
		f.encoding.Charmap, err = findEncoding(o.Value)
	case "header":
		f.header, err = headerOption(o)
	case "freeze": // It changes only how PostgreSQL stores the rows.
		if _, ok := o.boolean(); !ok {
			return sqlerr.New(sqlerr.SyntaxError, "freeze requires a Boolean value")
		}
	case "fill_missing_fields":
		var ok bool
		if f.fillMissing, ok = o.boolean(); !ok {
			return sqlerr.New(sqlerr.SyntaxError, "fill_missing_fields requires a Boolean value")
		}
	case "newline":
		if f.newline = newlines[strings.ToUpper(o.Value)]; f.newline == "" {
			return invalidOption(`invalid value for NEWLINE "%s"`, o.Value).WithHint("Valid options are 'LF', 'CRLF' and 'CR'.")
		}
	case "force_quote":
		f.forceQuote = o
	case "force_not_null":
		f.forceNotNull = o
	case "force_null":
		f.forceNull = o
	case "delimiter", "null", "quote", "escape": // Their defaults and limits depend on the format.
	case "default":
		return sqlerr.Unsupported("the DEFAULT option of COPY")
	default:
		return sqlerr.New(sqlerr.SyntaxError, `option "%s" not recognized`, o.Name)
	}
	return err
}

var newlines = map[string]string{"LF": "\n", "CR": "\r", "CRLF": "\r\n"}

func (o Option) boolean() (value, ok bool) {
	switch strings.ToLower(o.Value) {
	case "true", "on", "1":
		return true, true
	case "false", "off", "0":
		return false, true
	}
	return true, !o.HasValue && len(o.Columns) == 0 && !o.AllColumns
}

func headerOption(o Option) (headerMode, error) {
	switch on, ok := o.boolean(); {
	case strings.EqualFold(o.Value, "match"):
		return matchHeader, nil
	case !ok:
		return 0, sqlerr.New(sqlerr.SyntaxError, `header requires a Boolean value or "match"`)
	case on:
		return withHeader, nil
	}
	return noHeader, nil
}

func (f *Format) setPunctuation(given map[string]string) error {
	value := func(name, fallback string) string {
		if v, ok := given[name]; ok {
			return v
		}
		return fallback
	}
	delimiter, null := value("delimiter", "\t"), value("null", `\N`)
	if f.csv {
		delimiter, null = value("delimiter", ","), value("null", "")
	}
	quote := value("quote", `"`)
	escape := value("escape", quote)
	if strings.EqualFold(delimiter, "off") {
		delimiter = "\x00"
	}
	if !f.csv {
		// Greenplum lets text name its escape too, if only to turn it off.
		if escape = value("escape", `\`); strings.EqualFold(escape, "off") {
			escape = "\x00"
		}
		if escape == `\` || escape == "\x00" {
			delete(given, "escape")
		}
	}
	for _, name := range []string{"quote", "escape", "force_quote", "force_not_null", "force_null"} {
		if _, ok := given[name]; ok && !f.csv {
			return refusedOption("COPY %s available only in CSV mode", strings.ReplaceAll(name, "_", " "))
		}
	}
	switch {
	case delimiter == `\t`:
		return refusedOption("COPY delimiter must be a single one-byte character").WithHint(`Write a tab as E'\t'.`)
	case len(delimiter) != 1:
		return refusedOption("COPY delimiter must be a single one-byte character")
	case strings.ContainsAny(delimiter, "\r\n"):
		return invalidOption("COPY delimiter cannot be newline or carriage return")
	case strings.ContainsAny(null, "\r\n"):
		return invalidOption("COPY null representation cannot use newline or carriage return")
	case !f.csv && strings.Contains(`\.abcdefghijklmnopqrstuvwxyz0123456789`, delimiter):
		return invalidOption(`COPY delimiter cannot be "%s"`, delimiter)
	case len(quote) != 1:
		return refusedOption("COPY quote must be a single one-byte character")
	case f.csv && delimiter == quote:
		return invalidOption("COPY delimiter and quote must be different")
	case len(escape) != 1:
		return refusedOption("COPY escape must be a single one-byte character")
	case strings.Contains(null, delimiter):
		return refusedOption("COPY delimiter must not appear in the NULL specification")
	case f.csv && strings.Contains(null, quote):
		return refusedOption("CSV quote character must not appear in the NULL specification")
	}
	f.delimiter, f.null, f.quote, f.escape = delimiter[0], null, quote[0], escape[0]
	return nil
}

// CheckRead returns the error that NewReader would, for a caller that has yet to open its source.
func (f Format) CheckRead(columns []Column) error {
	if f.forceQuote.Name != "" {
		return refusedOption("COPY force quote only available using COPY TO")
	}
	if err := cmp.Or(f.checkDelimiter(columns), f.forceNotNull.checkColumns(columns)); err != nil {
		return err
	}
	return f.forceNull.checkColumns(columns)
}

// CheckWrite returns the error that NewWriter would, for a caller that has yet to open its target.
func (f Format) CheckWrite(columns []Column) error {
	switch {
	case f.header == matchHeader:
		return refusedOption(`cannot use "match" with HEADER in COPY TO`)
	case f.forceNotNull.Name != "":
		return refusedOption("COPY force not null only available using COPY FROM")
	case f.forceNull.Name != "":
		return refusedOption("COPY force null only available using COPY FROM")
	case f.fillMissing || f.newline != "":
		return refusedOption("FILL MISSING FIELDS and NEWLINE are only available for reading")
	}
	return cmp.Or(f.checkDelimiter(columns), f.forceQuote.checkColumns(columns))
}

func (f Format) checkDelimiter(columns []Column) error {
	if f.delimiter == 0 && len(columns) != 1 {
		return invalidOption("using no delimiter is only possible for a single column")
	}
	return nil
}

func (o Option) checkColumns(columns []Column) error {
	for _, name := range o.Columns {
		if !slices.ContainsFunc(columns, func(c Column) bool { return c.Name == name }) {
			return sqlerr.New(sqlerr.InvalidColumnReference, `%s column "%s" not referenced by COPY`, strings.ToUpper(o.Name), name)
		}
	}
	return nil
}

func (o Option) covers(c Column) bool { return o.AllColumns || slices.Contains(o.Columns, c.Name) }

func invalidOption(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

func refusedOption(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.FeatureNotSupported, format, args...)
}

func badData(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.BadCopyFileFormat, format, args...)
}
