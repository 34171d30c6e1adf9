package sysview

import (
	"strings"

	"troupe/actors/coordinator"
	"troupe/sql/catalog"
	"troupe/sql/function"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file has the functions on the logs of rejected rows.

func init() {
	const columns = "cmdtime:timestamptz relname:text filename:text linenum:int4 bytenum:int4 errmsg:text rawdata:text rawbytes:bytea"
	for name, persistent := range map[string]bool{"error_log": false, "persistent_error_log": true} {
		declareRows("gp_read_"+name+"(text) "+columns, func(r *Reader, s *function.Series) error { return r.readErrorLog(s, persistent) })
		truncate := scalar("gp_truncate_"+name+"(text) bool", func(r *Reader, args values) (types.Value, error) {
			return flag(true), r.truncateErrorLog(args[0].Bytes, persistent)
		})
		truncate.Volatility = function.Volatile
		function.Declare(truncate)
	}
}

type logTest = func(coordinator.LogOwner) bool

// errorLog returns the test for the log of a table. A persistent one needs no table, so each of its rows is for the role that owned that.
func (r *Reader) errorLog(written string, persistent bool) (logTest, error) {
	name, err := r.readName(written)
	if err != nil {
		return nil, err
	}
	table := r.relationNamed(name)
	switch {
	case table != nil && !r.Catalog.HasRightsOf(r.Role, table.Owner()):
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, "must be owner of %s %s", table.Kind(), table.Key.Name)
	case table == nil && !persistent:
		return nil, sqlerr.New(sqlerr.UndefinedTable, "relation \"%s\" does not exist", written)
	case table != nil:
		name = table.Key
	case name.Schema == "" && len(r.Path) > 0:
		name.Schema = r.Path[0]
	}
	name.Database = r.Database
	return func(o coordinator.LogOwner) bool {
		return o.Persistent == persistent && (table != nil && o.Table == table.ID || persistent && o.Name == name && r.Catalog.HasRightsOf(r.Role, r.ownerOfLog(o)))
	}, nil
}

func (r *Reader) ownerOfLog(o coordinator.LogOwner) catalog.RoleID {
	if table := r.Catalog.ByID(o.Table); table != nil {
		return table.Owner()
	}
	return o.Role
}

func (r *Reader) readErrorLog(s *function.Series, persistent bool) error {
	wanted, err := r.errorLog(s.Args[0].Bytes, persistent)
	if err != nil {
		return err
	}
	return r.Node.Coordinator.ErrorLogs.Read(wanted, func(page coordinator.LogPage) error {
		for _, row := range page.Rows {
			raw, isText := text(string(row.Raw)), types.CheckText(row.Raw) == nil
			err := s.AddRecord(number(page.Started), text(page.Name.Name), text(strings.ToValidUTF8(row.File, "?")), either(row.Line < 1<<31, number(row.Line), types.Null), types.Null,
				text(row.Message), either(isText, raw, types.Null), either(isText, types.Null, raw))
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// truncateErrorLog takes * for all logs of the database, and *.* for those of all databases.
func (r *Reader) truncateErrorLog(written string, persistent bool) (err error) {
	wanted := func(o coordinator.LogOwner) bool {
		return o.Persistent == persistent && (written == "*.*" || o.Name.Database == r.Database)
	}
	switch {
	case written == "*.*" && !r.Catalog.IsSuperuser(r.Role):
		return sqlerr.New(sqlerr.InsufficientPrivilege, "must be superuser to delete all error logs")
	case written == "*" && !r.Catalog.HasRightsOf(r.Role, r.Catalog.Get(catalog.Key{Database: r.Database}).Owner()):
		return sqlerr.New(sqlerr.InsufficientPrivilege, "must be owner of database %s", r.Database)
	case written != "*" && written != "*.*":
		if wanted, err = r.errorLog(written, persistent); err != nil {
			return err
		}
	}
	return r.Node.Coordinator.ErrorLogs.Delete(wanted)
}
