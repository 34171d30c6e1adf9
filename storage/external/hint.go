package external

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// signatures are the first bytes of files that people mistake for text.
var signatures = []struct{ prefix, hint string }{
	{"\x1f\x8b", "The data is compressed with gzip. Decompress it first."},
	{"\x28\xb5\x2f\xfd", "The data is compressed with zstd. Decompress it first."},
	{"PK\x03\x04", "The data is a zip archive or a spreadsheet. Extract it, or save it as CSV."},
	{"PAR1", "The data is a Parquet file. Convert it to CSV."},
	{"PGCO", "The data is in COPY's binary format. Export it as text or CSV."},
	{"\xff\xfe", utf16Hint},
	{"\xfe\xff", utf16Hint},
}

const utf16Hint = "The data is in UTF-16. Save it as UTF-8."

// explain gives err the hint, if there is one.
func explain(err error, hint string) *sqlerr.Error {
	if hint == "" {
		return sqlerr.From(err)
	}
	return sqlerr.From(err).WithHint("%s", hint)
}

// encodingHint explains a line that could not be read as text.
func (r *textReader) encodingHint(err error) string {
	if !sqlerr.Is(err, sqlerr.CharacterNotInRepertoire) {
		return ""
	}
	start := r.lines.start
	for _, s := range signatures {
		if strings.HasPrefix(start, s.prefix) {
			return s.hint
		}
	}
	switch {
	case strings.Count(start, "\x00") == 2:
		return utf16Hint
	case strings.HasSuffix(err.Error(), ": 0x00"):
		return "Text cannot hold a zero byte."
	}
	return "If the data is not in UTF-8, name its encoding, as in ENCODING 'WIN1252'."
}

// layoutHint explains a line with the wrong number of fields.
func (r *textReader) layoutHint() string {
	want := len(r.columns)
	switch {
	case len(bytes.TrimSpace(r.line)) == 0:
		return "The line is blank. Remove blank lines, including any at the end of the data."
	case r.input.External && string(r.line) == endMarker:
		return "The line ends the data of a COPY. Remove it from a file of an external table."
	case r.lines.number > 1 && r.holdsNames():
		return "The line seems to hold column names. HEADER skips only the first line, so remove any title above them."
	case r.count == want || r.count == 0:
		return ""
	case r.count == want+1 && r.line[len(r.line)-1] == r.format.delimiter:
		return "The line ends with a delimiter. Remove it, or add a column for the empty field after it."
	}
	for _, d := range []struct{ text, option string }{{",", "FORMAT csv, DELIMITER ','"}, {"\t", `DELIMITER E'\t'`}, {"|", "DELIMITER '|'"}, {";", "DELIMITER ';'"}} {
		if d.text[0] != r.format.delimiter && want > 1 && bytes.Count(r.line, []byte(d.text)) >= want-1 {
			return fmt.Sprintf("The fields seem to be separated by %q, not %q. Try %s.", d.text, string(r.format.delimiter), d.option)
		}
	}
	hint := fmt.Sprintf("Expected %d fields separated by %q, but the line has %d.", want, string(r.format.delimiter), r.count)
	switch {
	case r.count == 1 && r.lines.number <= maxTitleLines:
		hint += " If it is a title, remove it."
	case r.count > want && r.format.delimiter == ',' && digitsAroundComma.Match(r.line):
		hint += " If a number has a decimal comma or a thousands separator, write it as in 1234.5."
	}
	return hint
}

// maxTitleLines is how far into a file a lone field is taken for a title.
const maxTitleLines = 5

var (
	digitsAroundComma = regexp.MustCompile(`\d,\d`)
	groupedNumber     = regexp.MustCompile(`^\s*[-+]?\d[\d.,' \x{a0}\x{202f}]*\d\s*$`)
	dayFirstDate      = regexp.MustCompile(`^\s*(1[3-9]|[23]\d)[-./]\d\d?[-./]\d{2,4}`)
)

// valueHint explains a field that is no value of its column's type.
func (r *textReader) valueHint(c Column, field []byte) string {
	isFirstRow := r.lines.number == 1
	isName := strings.EqualFold(strings.TrimSpace(string(field)), c.Name)
	var hint string
	switch {
	case len(field) == 0 && r.format.csv && r.format.null == "":
		hint = fmt.Sprintf("To read a quoted empty field as NULL, add FORCE_NULL (%s).", c.Name)
	case len(field) == 0:
		hint = "To read an empty field as NULL, add NULL ''."
	case !r.format.csv && field[0] == '"':
		hint = "The value is in quotes. If the data is CSV, add FORMAT csv."
	case c.Type.Category() == types.NumberCategory && bytes.ContainsAny(field, ",' \u00a0\u202f") && groupedNumber.Match(field):
		hint = "The number seems to have a decimal comma or a thousands separator. Write it as in 1234.5, or load it as text and convert it."
	case c.Type.Category() == types.DatetimeCategory && dayFirstDate.Match(field):
		hint = "The date seems to have the day first. Write it as in 2024-12-31, or load it as text and convert it with to_date."
	case slices.Contains([]string{"null", "na", "n/a", "none", "-", `\n`}, strings.ToLower(string(field))):
		hint = fmt.Sprintf("If that stands for a missing value, add NULL '%s'.", field)
	case isFirstRow && (isName || !bytes.ContainsAny(field, "0123456789")):
		hint = "If the first line holds column names, add the HEADER option."
	case isName:
		hint = "The line seems to hold column names. HEADER skips only the first line."
	}
	return cmp.Or(r.layoutHint(), hint)
}
