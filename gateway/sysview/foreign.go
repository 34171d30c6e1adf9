package sysview

import (
	"context"
	"slices"

	"troupe/sql/catalog"
	"troupe/sql/types"
	"troupe/storage/external/exttable"
)

// This file shows external tables as Greenplum 7 does: as foreign tables of a server that is built in. That server is
// a member of an extension, so that pg_dump leaves it out, and both appear only in a database that has an external table.

const externalWrapper = "gp_exttable_fdw"

const (
	externalExtensionID = 13480 + iota
	externalWrapperID
	externalServerID
)

func init() {
	sources["pg_foreign_table"] = source{each: (*Reader).foreignTables, key: "ftrelid"}
	sources["pg_foreign_server"] = source{rows: (*Reader).servers}
	sources["pg_foreign_data_wrapper"] = source{rows: (*Reader).wrappers}
}

var (
	externalServers = ifExternal(fields{
		"oid": number(externalServerID), "srvname": text(catalog.ExternalServer), "srvowner": number(catalog.FirstRole), "srvfdw": number(externalWrapperID),
	})
	externalWrappers = ifExternal(fields{"oid": number(externalWrapperID), "fdwname": text(externalWrapper), "fdwowner": number(catalog.FirstRole)})
)

func isExternal(o *catalog.Object) bool { return o.IsForeign() && !o.Table.IsRemote() }

func ifExternal(rows ...row) func(*Reader, context.Context) []row {
	return func(r *Reader, _ context.Context) []row {
		return either(slices.ContainsFunc(r.contents().Objects, isExternal), slices.Clip(rows), nil)
	}
}

func (r *Reader) externalMembers(ctx context.Context) []row {
	d, extension := dependencies{Reader: r}, address{class: "pg_extension", id: number(externalExtensionID)}
	d.add(address{class: "pg_foreign_data_wrapper", id: number(externalWrapperID)}, extension, member)
	d.add(address{class: "pg_foreign_server", id: number(externalServerID)}, extension, member)
	return ifExternal(d.rows...)(r, ctx)
}

func (r *Reader) foreignTables(o *catalog.Object) []row {
	if !o.IsForeign() {
		return nil
	} else if f := o.Table.Foreign; o.Table.IsRemote() {
		return []row{values{number(o.ID), number(f.Remote), shownOptions(f.Options)}}
	}
	options := each(exttable.ShownOptions(o.Table.Foreign), func(option catalog.Option) types.Value { return text(option.Name + "=" + option.Value) })
	if d := o.Table.Distribution; d.Policy == catalog.Hashed {
		options = append(options, text("distributed_by="+columnList(o.Table, d.Key)))
	}
	return []row{values{number(o.ID), number(externalServerID), arrayOrNull(types.ClassText, options)}}
}
