// Package exttable is external tables: what their options mean, and each segment's part in reading or writing one.
package exttable

import (
	"encoding/csv"
	"slices"
	"strings"

	"troupe/sql/catalog"
	"troupe/sql/charset"
	"troupe/sql/sqlerr"
	"troupe/storage/external"
	"troupe/storage/external/parquet"
	"troupe/storage/external/source"
)

// Definition is an external table whose options have been checked. They have Greenplum 7's names.
type Definition struct {
	Writable bool
	// Command is set if there are no Locations.
	Locations []source.Location
	Command   string
	// Limit is nil if no bad row is tolerated.
	Limit *external.RejectLimit

	name        string
	columns     []external.Column
	on          placement
	format      external.Format
	formatName  string
	compression string
}

func invalid(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidTableDefinition, format, args...)
}

// Define checks a table's options.
func Define(table *catalog.Table) (_ *Definition, err error) {
	d := &Definition{Writable: table.Foreign.Writable(), name: table.Name}
	for _, c := range table.Columns {
		d.columns = append(d.columns, external.Column{Name: c.Name, Type: c.Type.Underlying()})
	}
	var rest []external.Option
	s3, seen := source.S3Options{}, map[string]bool{}
	for _, o := range table.Foreign.Options {
		if seen[o.Name] {
			return nil, sqlerr.New(sqlerr.SyntaxError, "option \"%s\" provided more than once", o.Name)
		}
		seen[o.Name] = true
		switch isS3, _ := source.IsS3Option(o.Name); {
		case isS3:
			s3[o.Name] = o.Value
		case o.Name == "command":
			d.Command = o.Value
		case o.Name == "format":
			d.formatName = o.Value
		case o.Name == "compression":
			d.compression = strings.ToLower(o.Value)
		case o.Name == "execute_on":
			if d.on, err = parsePlacement(o.Value); err != nil {
				return nil, err
			}
		case o.Name != "location_uris" && (o.Name != "is_writable" || o.Value != "true" && o.Value != "false"):
			rest = append(rest, formatOption(o))
		}
	}
	if err := d.setLocations(table.Foreign.Option("location_uris"), s3); err != nil {
		return nil, err
	} else if d.Limit, rest, err = external.TakeRejectLimit(rest); err != nil {
		return nil, err
	} else if err := d.setFormat(rest); err != nil {
		return nil, err
	}
	return d, d.checkCombination(len(s3) > 0)
}

func formatOption(o catalog.Option) external.Option {
	if !strings.HasPrefix(o.Name, "force_") {
		return external.Option{Name: o.Name, Value: o.Value, HasValue: true}
	} else if o.Value == "*" {
		return external.Option{Name: o.Name, AllColumns: true}
	}
	// Names are quoted as in CSV. Those of a malformed list are missing, which the format refuses.
	names, _ := csv.NewReader(strings.NewReader(o.Value)).Read()
	return external.Option{Name: o.Name, Columns: names}
}

func (d *Definition) setLocations(list string, s3 source.S3Options) error {
	if (list == "") == (d.Command == "") {
		return invalid("an external table needs either a LOCATION or a command")
	} else if list == "" {
		return nil
	}
	texts := strings.Split(list, "|")
	for i, text := range texts {
		l, err := source.Parse(text, s3)
		if err != nil {
			return err
		} else if slices.Contains(texts[:i], text) && !strings.Contains(text, source.Hidden) {
			return invalid("location \"%s\" appears more than once", l.Shown)
		} else if i > 0 && l.Protocol != d.Protocol() {
			return invalid("all locations must have the same protocol")
		}
		d.Locations = append(d.Locations, l)
	}
	return nil
}

// Protocol returns that of the locations, or "" for a command.
func (d *Definition) Protocol() string {
	if len(d.Locations) == 0 {
		return ""
	}
	return d.Locations[0].Protocol
}

func (d *Definition) isParquet() bool { return d.formatName == "parquet" }

func (d *Definition) setFormat(options []external.Option) (err error) {
	switch d.formatName {
	case "parquet":
		if len(options) > 0 {
			return invalid("option \"%s\" does not apply to Parquet", options[0].Name)
		}
		return nil
	case "custom", "iceberg", "orc", "avro":
		return sqlerr.Unsupported("FORMAT '%s'", strings.ToUpper(d.formatName))
	case "text", "csv":
	default:
		return invalid("unsupported format '%s'", d.formatName).WithHint("The formats are 'TEXT', 'CSV' and 'PARQUET'.")
	}
	// Scripts for Greenplum write a tab so.
	if at := slices.IndexFunc(options, func(o external.Option) bool { return o.Name == "delimiter" && o.Value == `\t` }); at >= 0 {
		options[at].Value = "\t"
	}
	if d.format, err = external.NewFormat(append(options, external.Option{Name: "format", Value: d.formatName, HasValue: true}), charset.Encoding{}); err != nil {
		return err
	} else if d.Writable {
		return d.format.CheckWrite(d.columns)
	}
	return d.format.CheckRead(d.columns)
}

var fileCompressions = map[string]source.Compression{"": source.Uncompressed, "none": source.Uncompressed, "gzip": source.Gzip, "zstd": source.Zstd}

func (d *Definition) checkCombination(hasS3Options bool) error {
	protocol := d.Protocol()
	streams := protocol == "" || protocol == source.Gpfdist
	_, knownCompression := fileCompressions[d.compression]
	switch {
	case hasS3Options && protocol != source.S3:
		return invalid("the options for S3 need an s3:// location")
	case d.isParquet() && streams:
		return sqlerr.Unsupported("Parquet through gpfdist or a command")
	case d.isParquet() && d.Limit != nil:
		return sqlerr.Unsupported("SEGMENT REJECT LIMIT with Parquet")
	case d.compression != "" && (!d.Writable || streams):
		return invalid("option \"compression\" is for writing to file:// or s3://").WithHint("Compressed files are recognised when they are read, and gpfdist compresses by the file's name.")
	case d.isParquet() && !parquet.IsCodec(d.compression) || !d.isParquet() && !knownCompression:
		return invalid("unknown compression \"%s\"", d.compression)
	case protocol != "" && d.on.kind != allSegments && d.on.kind != onCoordinator:
		return invalid("a LOCATION can only be read ON ALL or ON COORDINATOR")
	case !d.Writable:
		return nil
	case d.Limit != nil:
		return invalid("single row error handling may not be used with a writable external table")
	case d.on.kind != allSegments:
		return invalid("ON clause may not be used with a writable external table")
	case protocol == source.HTTP:
		return sqlerr.Unsupported("writing to http://")
	case protocol == source.Gpfdist && d.format.HasHeader():
		return sqlerr.Unsupported("HEADER in a table that writes to gpfdist://")
	case slices.ContainsFunc(d.Locations, func(l source.Location) bool { return strings.ContainsAny(l.Path, "*?[") }):
		return invalid("the location of a writable external table cannot have wildcards")
	}
	return nil
}

// ShownOptions returns a table's options without their secrets.
func ShownOptions(foreign *catalog.Foreign) []catalog.Option {
	shown := slices.Clone(foreign.Options)
	for i, o := range shown {
		if _, secret := source.IsS3Option(o.Name); secret {
			shown[i].Value = source.Hidden
		} else if o.Name == "location_uris" {
			texts := strings.Split(o.Value, "|")
			for k, text := range texts {
				l, _ := source.Parse(text, nil) // It was checked when the table was created.
				texts[k] = l.Shown
			}
			shown[i].Value = strings.Join(texts, "|")
		}
	}
	return shown
}
