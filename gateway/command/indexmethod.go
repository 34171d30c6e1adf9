package command

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
)

// One structure serves every index method. What a method may be asked for is still as in PostgreSQL, so that dumps restore there.

// indexOptions lists those of each method.
var indexOptions = map[string][]string{
	"btree":  {"fillfactor", "deduplicate_items"},
	"bitmap": {"fillfactor"},
	"hash":   {"fillfactor"},
	"brin":   {"pages_per_range", "autosummarize"},
}

// indexOptionBounds has those of the options that are integers. The others are booleans.
var indexOptionBounds = map[string]struct{ low, high int }{"fillfactor": {10, 100}, "pages_per_range": {1, 131072}}

func checkIndexMethod(stmt *pg.IndexStmt) error {
	method := stmt.AccessMethod
	if slices.Contains([]string{"gist", "gin", "spgist"}, method) {
		return sqlerr.Unsupported("the index method \"%s\"", method)
	} else if indexOptions[method] == nil {
		return sqlerr.New(sqlerr.UndefinedObject, "access method \"%s\" does not exist", method)
	} else if feature := lackedFeature(stmt); feature != "" {
		return sqlerr.New(sqlerr.FeatureNotSupported, "access method \"%s\" does not support %s", method, feature)
	}
	for _, o := range options(stmt.Options) {
		number, notNumber := strconv.Atoi(o.Value)
		switch bounds, isInteger := indexOptionBounds[o.Name]; {
		case !slices.Contains(indexOptions[method], o.Name):
			return invalidParameter("unrecognized parameter \"%s\"", o.Name)
		case !isInteger:
			if _, err := isOn(o); err != nil {
				return invalidParameter("invalid value for boolean option \"%s\": %s", o.Name, o.Value)
			}
		case notNumber != nil:
			return invalidParameter("invalid value for integer option \"%s\": %s", o.Name, o.Value)
		case number < bounds.low || number > bounds.high:
			return invalidParameter("value %s out of bounds for option \"%s\"", o.Value, o.Name)
		}
	}
	return nil
}

// lackedFeature names what a statement asks for that its method does not have, if anything.
func lackedFeature(stmt *pg.IndexStmt) string {
	switch {
	case stmt.AccessMethod == catalog.DefaultIndexMethod:
		return ""
	case stmt.Unique:
		return "unique indexes"
	case len(stmt.IndexIncludingParams) > 0:
		return "included columns"
	case stmt.AccessMethod == "hash" && len(stmt.IndexParams) > 1:
		return "multicolumn indexes"
	}
	for _, node := range stmt.IndexParams {
		if e := node.GetIndexElem(); e.Ordering != pg.SortByDir_SORTBY_DEFAULT {
			return "ASC/DESC options"
		} else if e.NullsOrdering != pg.SortByNulls_SORTBY_NULLS_DEFAULT {
			return "NULLS FIRST/LAST options"
		}
	}
	return ""
}
