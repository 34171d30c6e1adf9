package sysview

import (
	"strings"

	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/parse"
	"troupe/sql/types"
)

// This file has the functions that tools call and that need no object of the catalog.

const utf8ID = 6

func constant(signature string, value types.Value) {
	declare(signature, func(*Reader, values) (types.Value, error) { return value, nil })
}

func init() {
	// These describe an object of a kind that Troupe lacks, so no oid finds one.
	for _, signature := range []string{
		"pg_get_triggerdef(oid) text", "pg_get_triggerdef(oid, bool) text",
		"pg_get_statisticsobjdef(oid) text", "pg_get_statisticsobjdef_columns(oid) text",
		"pg_statistics_obj_is_visible(oid) bool", "pg_conversion_is_visible(oid) bool", "pg_opfamily_is_visible(oid) bool", "pg_ts_config_is_visible(oid) bool",
		"pg_ts_dict_is_visible(oid) bool", "pg_ts_parser_is_visible(oid) bool", "pg_ts_template_is_visible(oid) bool", "pg_get_replica_identity_index(regclass) regclass",
	} {
		constant(signature, types.Null)
	}
	ofObject("pg_relation_is_publishable(regclass) bool", isRelation, func(*Reader, *catalog.Object, values) types.Value { return flag(false) })
	constant("pg_is_in_recovery() bool", flag(false)) // A standby takes no clients.
	constant("pg_tablespace_location(oid) text", text(""))
	constant("getdatabaseencoding() name", text("UTF8"))
	declare("pg_encoding_to_char(int4) name", func(_ *Reader, args values) (types.Value, error) {
		return text(map[int64]string{0: "SQL_ASCII", utf8ID: "UTF8"}[args[0].Word]), nil
	})
	declare("pg_char_to_encoding(name) int4", func(_ *Reader, args values) (types.Value, error) {
		return number(map[string]int{"SQL_ASCII": 1, "UTF8": utf8ID + 1, "UTF-8": utf8ID + 1}[strings.ToUpper(args[0].Bytes)] - 1), nil
	})
	declareRows("pg_options_to_table(_text) option_name:text option_value:text", func(_ *Reader, s *function.Series) (err error) {
		for options, i := s.Args[0].Array(), 0; i < options.Len() && err == nil; i++ {
			name, value, hasValue := strings.Cut(string(options.Bytes(i)), "=")
			err = s.AddRecord(text(name), either(hasValue, text(value), types.Null))
		}
		return err
	})
	declareRows("pg_available_extensions() name:name default_version:text comment:text", func(*Reader, *function.Series) error { return nil })
	declareRows("pg_get_keywords() word:text catcode:char barelabel:bool catdesc:text baredesc:text", keywords)
	declareInformationFunctions()
}

func keywords(_ *Reader, s *function.Series) error {
	kinds := map[byte]string{'U': "unreserved", 'C': "unreserved (cannot be function or type name)", 'T': "reserved (can be function or type name)", 'R': "reserved"}
	for _, k := range parse.Keywords() {
		if err := s.AddRecord(text(k.Word), types.LetterValue(k.Kind), flag(k.BareLabel), text(kinds[k.Kind]), text(either(k.BareLabel, "can be bare label", "requires AS"))); err != nil {
			return err
		}
	}
	return nil
}

// declareInformationFunctions declares those of information_schema, which drivers call too.
func declareInformationFunctions() {
	for _, array := range []string{"_int2", "_int4", "_int8", "_oid", "_text", "_char", "int2vector", "oidvector"} {
		declareRows(InformationSchema+"._pg_expandarray("+array+") x:"+must(types.Lookup(array, nil)).Element().InternalName()+" n:int4", func(_ *Reader, s *function.Series) (err error) {
			for items, i := s.Args[0].Array(), 0; i < items.Len() && err == nil; i++ {
				err = s.AddRecord(items.Value(i), number(i+1))
			}
			return err
		})
	}
	for name, measure := range map[string]func(types.Type) (int, bool){
		"char_max_length": maxLength, "numeric_precision": precision, "datetime_precision": fractionDigits,
		"char_octet_length": func(t types.Type) (int, bool) {
			const longestCharacter, longestText = 4, 1 << 30
			return either(t.Mod < 0, longestText, t.Length()*longestCharacter), t.Category() == types.StringCategory && t.OID != types.NameOID
		},
		"numeric_precision_radix": func(t types.Type) (int, bool) {
			_, isBinary := precision(t.Base())
			return either(isBinary, 2, 10), isBinary || t.OID == types.NumericOID
		},
		"numeric_scale": func(t types.Type) (int, bool) {
			_, scale := t.NumericBounds()
			_, known := precision(t)
			return either(t.OID == types.NumericOID, scale, 0), known && t.Class() != types.ClassFloat
		},
	} {
		declare(InformationSchema+"._pg_"+name+"(oid, int4) int4", func(_ *Reader, args values) (types.Value, error) {
			n, known := measure(types.Of(types.OID(args[0].Word)).WithMod(int32(args[1].Word)))
			return either(known, number(n), types.Null), nil
		})
	}
}

func maxLength(t types.Type) (int, bool) {
	if t.OID == types.Bit.OID || t.OID == types.Varbit.OID {
		return int(t.Mod), t.Mod >= 0
	}
	return t.Length(), t.Mod >= 0 && t.Category() == types.StringCategory
}

func precision(t types.Type) (int, bool) {
	if digits, _ := t.NumericBounds(); t.OID == types.NumericOID {
		return digits, t.Mod >= 0
	}
	bits, known := map[types.OID]int{types.Int2OID: 16, types.Int4OID: 32, types.Int8OID: 64, types.Float4OID: 24, types.Float8OID: 53}[t.OID]
	return bits, known
}

func fractionDigits(t types.Type) (int, bool) {
	const most = 6
	return either(t.OID == types.DateOID, 0, min(int(uint16(t.Mod)), most)), t.Category() == types.DatetimeCategory || t.OID == types.IntervalOID
}
