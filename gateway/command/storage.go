package command

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/storage/external"
)

// The access methods.
const (
	heap     = "heap"
	aoRow    = "ao_row"
	aoColumn = "ao_column"
	pax      = "pax"
)

// tuningOptions are PostgreSQL's and pax's, which change no result and have nothing to tune here.
var tuningOptions = strings.Fields(`fillfactor toast_tuple_target parallel_workers vacuum_truncate vacuum_index_cleanup log_autovacuum_min_duration
	analyze_hll_non_part_table minmax_columns bloomfilter_columns cluster_columns cluster_type storage_format`)

var highestLevels = map[string]int{"none": 0, "zlib": 9, "zstd": 19, "rle_type": 4}

// storageOptions are those of one list, in lower case and under their usual names.
type storageOptions map[string]string

func readStorageOptions(list []*pg.Node) (storageOptions, error) {
	given := storageOptions{}
	for _, o := range options(list) {
		name := strings.Replace(o.Name, "appendoptimized", "appendonly", 1)
		if _, repeated := given[name]; repeated {
			return nil, invalidParameter("parameter \"%s\" specified more than once", o.Name)
		}
		var err error
		if given[name], err = storageOption(name, o); err != nil {
			return nil, err
		}
	}
	return given, nil
}

func storageOption(name string, o external.Option) (string, error) {
	value := strings.ToLower(o.Value)
	number, notNumber := strconv.Atoi(value)
	switch name {
	case "appendonly", "checksum", "reorganize", "oids":
		on, err := isOn(o)
		if err != nil {
			return "", invalidParameter("invalid value for boolean option \"%s\": %s", o.Name, o.Value)
		} else if on && name == "oids" {
			return "", sqlerr.New(sqlerr.FeatureNotSupported, "tables declared WITH OIDS are not supported")
		}
		return strconv.FormatBool(on), nil
	case "distributed_by":
		return o.Value, nil
	case "distributed":
		if value != "randomly" && value != "replicated" {
			return "", invalidParameter("invalid parameter value for \"distributed\": \"%s\"", o.Value)
		}
	case "orientation":
		if value != "row" && value != "column" {
			return "", invalidParameter("invalid parameter value for \"orientation\": \"%s\"", o.Value)
		}
	case "compresstype":
		if _, known := highestLevels[value]; !known {
			return "", sqlerr.New(sqlerr.UndefinedObject, "unknown compresstype \"%s\"", o.Value)
		}
	case "compresslevel", "blocksize", "fillfactor":
		switch {
		case notNumber != nil:
			return "", invalidParameter("invalid value for integer option \"%s\": %s", name, o.Value)
		case name == "blocksize" && (number < 8<<10 || number > 2<<20 || number%(8<<10) != 0):
			return "", invalidParameter("block size must be between 8KB and 2MB and be a multiple of 8KB")
		case name == "fillfactor" && (number < 10 || number > 100):
			return "", invalidParameter("value %s out of bounds for option \"fillfactor\"", o.Value)
		}
	default:
		if !slices.Contains(tuningOptions, name) && !strings.HasPrefix(name, "autovacuum_") {
			return "", invalidParameter("unrecognized parameter \"%s\"", name)
		}
	}
	return value, nil
}

// accessMethod returns the one that USING and the options ask for, if any.
func (o storageOptions) accessMethod(using string) (string, error) {
	if using == "iceberg" {
		return "", sqlerr.Unsupported("an Iceberg table")
	} else if !slices.Contains([]string{"", heap, aoRow, aoColumn, pax}, using) {
		return "", sqlerr.New(sqlerr.UndefinedObject, "access method \"%s\" does not exist", using)
	}
	var implied string
	switch appendOnly, orientation := o["appendonly"], o["orientation"]; {
	case appendOnly == "false" && orientation != "":
		return "", needsAppendOptimized("orientation")
	case appendOnly == "false":
		implied = heap
	case orientation == "column":
		implied = aoColumn
	case orientation == "row" || appendOnly == "true" && (using == "" || using == heap):
		implied = aoRow
	}
	if using != "" && implied != "" && using != implied {
		return "", invalidParameter("ACCESS METHOD is specified as \"%s\" but the WITH option indicates it to be \"%s\"", using, implied)
	}
	return cmp.Or(using, implied), nil
}

func needsAppendOptimized(option string) error {
	return invalidParameter("unrecognized parameter \"%s\"", option).WithHint("Only append-optimized tables take it, and this is a heap table.")
}

// compression returns what the options make of the one that holds without them.
func (o storageOptions) compression(method string, inherited catalog.Compression) (catalog.Compression, error) {
	for _, name := range []string{"compresstype", "compresslevel", "blocksize", "checksum"} {
		if o[name] != "" && method == heap {
			return inherited, needsAppendOptimized(name)
		}
	}
	kind := o["compresstype"]
	level, err := strconv.Atoi(o["compresslevel"])
	switch hasLevel := err == nil; {
	case !hasLevel && kind == "":
		return inherited, nil
	case !hasLevel:
		level = min(1, highestLevels[kind])
	case kind == "" && level == 0:
		kind = "none"
	case kind == "":
		kind = cmp.Or(inherited.Method, "zlib")
	}
	switch {
	case kind == "rle_type" && method == aoRow:
		return inherited, sqlerr.New(sqlerr.FeatureNotSupported, "rle_type cannot be used with Append Only relations row orientation")
	case kind == "none" && level >= 0:
	case level < 1 || level > highestLevels[kind]:
		return inherited, invalidParameter("compresslevel=%d is out of range for %s (should be in the range 1 to %d)", level, kind, highestLevels[kind])
	case kind != "rle_type": // Chunks have run-length and delta encodings anyway.
		return catalog.Compression{Method: kind, Level: level}, nil
	}
	return catalog.Compression{}, nil
}

// newStorage applies USING and WITH to a new table, or else the session's defaults.
// Dumps name heap for every plain table, so as a default it asks for no method.
func (s *Scope) newStorage(table *catalog.Table, using string, given storageOptions) error {
	defaults := storageOptions{}
	for item := range strings.FieldsSeq(strings.ReplaceAll(s.Settings.Get("gp_default_storage_options"), ",", " ")) {
		name, value, _ := strings.Cut(strings.Replace(item, "appendoptimized", "appendonly", 1), "=")
		var err error
		if defaults[name], err = storageOption(name, external.Option{Name: name, Value: value, HasValue: true}); err != nil {
			return err
		}
	}
	if using == "" && given["appendonly"] != "false" && given["orientation"] == "" {
		switch method := s.Settings.Get("default_table_access_method"); {
		case method != heap:
			using = method
		case given["appendonly"] == "true" || defaults["appendonly"] == "true":
			using = map[bool]string{true: aoColumn, false: aoRow}[defaults["orientation"] == "column"]
		}
	}
	method, err := given.accessMethod(using)
	if table.AccessMethod = method; err == nil && method != "" && method != heap {
		table.Compression, err = defaults.compression(method, catalog.Compression{})
	}
	return cmp.Or(err, setStorage(table, using, given))
}

// setStorage applies USING and WITH to a table.
func setStorage(table *catalog.Table, using string, given storageOptions) error {
	if given["reorganize"] != "" {
		return invalidParameter("unrecognized parameter \"reorganize\"")
	}
	method, err := given.accessMethod(using)
	if err != nil {
		return err
	}
	if table.Partitioning != nil && table.AccessMethod == "" && method != heap {
		table.AccessMethod = method // A dump names the method of a partitioned table after its options.
	} else if method != "" && method != table.AccessMethod {
		table.AccessMethod, table.Compression = method, catalog.Compression{}
		for i := range table.Columns {
			table.Columns[i].Compression = nil
		}
	}
	table.Compression, err = given.compression(table.AccessMethod, table.Compression)
	return err
}

// setEncoding applies the options of an ENCODING clause to a column.
func setEncoding(table *catalog.Table, at int, list []*pg.Node) error {
	if table.AccessMethod == heap || table.AccessMethod == aoRow {
		return sqlerr.New(sqlerr.FeatureNotSupported, "ENCODING clause only supported with column oriented tables")
	}
	given, err := readStorageOptions(list)
	if err != nil {
		return err
	}
	for name := range given {
		if name != "compresstype" && name != "compresslevel" && name != "blocksize" {
			return invalidParameter("unrecognized parameter \"%s\"", name)
		}
	}
	compression, err := given.compression(table.AccessMethod, table.Compression)
	table.Columns[at].Compression = &compression
	return err
}

// setEncodings applies the ENCODING clauses of CREATE TABLE.
func setEncodings(table *catalog.Table, encodings []parse.Encoding) error {
	byColumn := map[string][]*pg.Node{}
	for _, encoding := range encodings {
		if encoding.Column != "" && table.ColumnIndex(encoding.Column) < 0 {
			return sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" does not exist", encoding.Column)
		} else if byColumn[encoding.Column] != nil {
			return sqlerr.New(sqlerr.DuplicateColumn, "a column, or the default, has more than one ENCODING clause")
		}
		byColumn[encoding.Column] = encoding.Options
	}
	for at, col := range table.Columns {
		list := byColumn[col.Name]
		if list == nil {
			list = byColumn[""]
		}
		if list != nil {
			if err := setEncoding(table, at, list); err != nil {
				return err
			}
		}
	}
	return nil
}
