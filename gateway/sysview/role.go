package sysview

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"troupe/gateway/setting"
	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file describes what belongs to no database: roles, databases and settings.

func init() {
	roles := source{rows: func(r *Reader, _ context.Context) []row { return each(r.Catalog.Roles(), roleRow) }}
	sources["pg_authid"], sources["pg_roles"] = roles, roles
	sources["pg_auth_members"] = source{rows: (*Reader).memberships}
	sources["pg_db_role_setting"] = source{rows: (*Reader).startingSettings}
	sources["pg_settings"] = source{rows: (*Reader).sessionSettings}
	sources["pg_database"] = source{rows: func(r *Reader, _ context.Context) []row {
		return each(r.databases(), func(o *catalog.Object) row {
			limit := cmp.Or(o.TraitsOrDefault().ConnectionLimit, new(-1))
			return fields{"oid": number(o.ID), "datname": text(o.Key.Database), "datdba": number(o.Owner()), "datacl": r.aclOf(o), "datconnlimit": number(*limit)}
		})
	}}
	declare("pg_get_userbyid(oid) name", func(r *Reader, args values) (types.Value, error) {
		if o := r.Catalog.Role(catalog.RoleID(args[0].Word)); o != nil {
			return text(o.Key.Name), nil
		}
		return text("unknown (OID=" + strconv.FormatInt(args[0].Word, 10) + ")"), nil
	})
}

func (r *Reader) databases() []*catalog.Object {
	return slices.DeleteFunc(r.Catalog.Inside(catalog.Key{}), func(o *catalog.Object) bool { return o.Key.Schema != "" })
}

func (r *Reader) roleNamed(name string) (*catalog.Object, error) {
	if o := r.Catalog.Get(catalog.RoleKey(name)); o != nil {
		return o, nil
	}
	return nil, sqlerr.New(sqlerr.UndefinedObject, `role "%s" does not exist`, name)
}

// databaseGiven finds a database by a function's argument. It is nil for an oid that none has.
func (r *Reader) databaseGiven(arg types.Value, isOID bool) (*catalog.Object, error) {
	if isOID {
		o := r.object(arg.Word)
		return either(o != nil && o.Key.Schema == "", o, nil), nil
	} else if o := r.Catalog.Get(catalog.Key{Database: arg.Bytes}); o != nil {
		return o, nil
	}
	return nil, sqlerr.New(sqlerr.InvalidCatalogName, `database "%s" does not exist`, arg.Bytes)
}

// roleRow leaves the password unset: NULL in pg_authid, and stars in pg_roles.
func roleRow(o *catalog.Object) row {
	role := o.Role
	return fields{
		"oid": number(o.ID), "rolname": text(o.Key.Name), "rolsuper": flag(role.Superuser), "rolinherit": flag(role.Inherit),
		"rolcreaterole": flag(role.CreateRole), "rolcreatedb": flag(role.CreateDB), "rolcanlogin": flag(role.Login),
		"rolreplication": flag(role.Replication), "rolbypassrls": flag(role.BypassRLS), "rolconnlimit": number(role.ConnectionLimit),
		"rolvaliduntil": either(role.ValidUntil.IsZero(), types.Null, number(types.TimestampOf(role.ValidUntil))), "rolconfig": settingArray(role.Settings),
		"rolresgroup": number(role.GroupID()),
	}
}

func (r *Reader) memberships(context.Context) (rows []row) {
	for _, o := range r.Catalog.Roles() {
		for i, m := range o.Role.MemberOf {
			rows = append(rows, values{partID(o, i), number(m.Role), number(o.ID), number(m.Grantor), flag(m.Admin), flag(m.Inherit), flag(m.Set)})
		}
	}
	return rows
}

func settingArray(settings map[string]string) types.Value {
	return textArray(each(slices.Sorted(maps.Keys(settings)), func(name string) string { return setting.Spelling(name) + "=" + settings[name] }))
}

func (r *Reader) startingSettings(context.Context) (rows []row) {
	for _, o := range r.databases() {
		if settings := o.TraitsOrDefault().Settings; len(settings) > 0 {
			rows = append(rows, values{number(o.ID), number(0), settingArray(settings)})
		}
	}
	for _, o := range r.Catalog.Roles() {
		if len(o.Role.Settings) > 0 {
			rows = append(rows, values{number(0), number(o.ID), settingArray(o.Role.Settings)})
		}
	}
	return rows
}

func (r *Reader) sessionSettings(context.Context) []row {
	return each(r.Settings.Describe(), func(d setting.Description) row {
		return fields{
			"name": text(d.Name), "setting": text(d.Value), "unit": textOrNull(d.Unit), "context": text(either(d.Fixed, "internal", "user")), "vartype": text(d.Type),
			"source": text(either(d.Value == d.Default, "default", "session")), "boot_val": text(d.Default), "reset_val": text(d.Initial), "sourceline": types.Null,
		}
	})
}
