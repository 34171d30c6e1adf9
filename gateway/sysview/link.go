package sysview

import (
	"context"
	"slices"

	"troupe/sql/catalog"
	"troupe/sql/types"
)

// This file shows postgres_fdw, its servers and their user mappings. No password is shown to anyone.

func init() {
	sources["pg_user_mapping"] = source{rows: (*Reader).mappings}
	sources["pg_user_mappings"] = source{rows: (*Reader).mappings}
}

func shownOptions(options []catalog.Option) types.Value {
	options = slices.DeleteFunc(slices.Clone(options), func(o catalog.Option) bool { return o.Name == "password" })
	return textArray(each(options, func(o catalog.Option) string { return o.Name + "=" + o.Value }))
}

func (r *Reader) links(kind string) []*catalog.Object { return r.Catalog.Links(r.Database, kind) }

// wrapperID is also that of the extension.
func (r *Reader) wrapperID() types.Value { return number(r.links(catalog.WrapperKind)[0].ID) }

func (r *Reader) wrapperExtensions() []row {
	return each(r.links(catalog.WrapperKind), func(o *catalog.Object) row { return builtinExtension(int(o.ID), o.Link.Name) })
}

func (r *Reader) wrappers(ctx context.Context) []row {
	return append(externalWrappers(r, ctx), each(r.links(catalog.WrapperKind), func(o *catalog.Object) row {
		return fields{"oid": number(o.ID), "fdwname": text(o.Link.Name), "fdwowner": number(o.Owner()), "fdwacl": r.aclOf(o)}
	})...)
}

func (r *Reader) servers(ctx context.Context) []row {
	return append(externalServers(r, ctx), each(r.links(catalog.ServerKind), func(o *catalog.Object) row {
		return values{number(o.ID), text(o.Link.Name), number(o.Owner()), r.wrapperID(), textOrNull(o.Link.Type), textOrNull(o.Link.Version), r.aclOf(o), shownOptions(o.Link.Options)}
	})...)
}

// mappings shows the options of those that the role may change.
func (r *Reader) mappings(context.Context) []row {
	return each(r.links(catalog.MappingKind), func(o *catalog.Object) row {
		server, user := r.Catalog.ByID(o.Link.Server), "public"
		if role := r.Catalog.Role(o.Link.Role); role != nil {
			user = role.Key.Name
		}
		mayChange := r.Catalog.IsSuperuser(r.Role) || o.Link.Role == r.Role || o.Link.Role == catalog.Public && r.Catalog.HasRightsOf(r.Role, server.Owner())
		return fields{
			"oid": number(o.ID), "umid": number(o.ID), "umserver": number(server.ID), "srvid": number(server.ID), "srvname": text(server.Link.Name),
			"umuser": number(o.Link.Role), "usename": text(user), "umoptions": either(mayChange, shownOptions(o.Link.Options), types.Null),
		}
	})
}

// linkDependencies returns their rows of pg_depend, and those of external tables' server.
func (r *Reader) linkDependencies(ctx context.Context) []row {
	d := dependencies{Reader: r, rows: r.externalMembers(ctx)}
	for _, o := range r.links(catalog.WrapperKind) {
		wrapper := address{class: "pg_foreign_data_wrapper", id: number(o.ID)}
		d.add(wrapper, extensionAddress(o), member)
		for _, server := range r.links(catalog.ServerKind) {
			d.add(address{class: "pg_foreign_server", id: number(server.ID)}, wrapper, normal)
		}
	}
	return d.rows
}
