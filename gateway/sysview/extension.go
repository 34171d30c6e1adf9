package sysview

import (
	"context"

	"troupe/sql/catalog"
)

// vectorVersion is the release of pgvector whose functions on its type "vector" Troupe has.
const vectorVersion = "0.8.0"

func init() {
	sources["pg_extension"] = source{
		rows: func(r *Reader, ctx context.Context) []row {
			return append(append(r.wrapperExtensions(), builtinExtension(languageIDs["plpgsql"]-1, "plpgsql")), ifExternal(builtinExtension(externalExtensionID, externalWrapper))(r, ctx)...)
		},
		each: func(r *Reader, o *catalog.Object) []row {
			if !o.IsExtension() {
				return nil
			}
			return []row{fields{"oid": number(o.ID), "extname": text(o.Key.Name), "extowner": number(o.Owner()), "extnamespace": number(r.schemaOf(o).ID), "extversion": text(vectorVersion)}}
		},
	}
}

func builtinExtension(id int, name string) row {
	return fields{"oid": number(id), "extname": text(name), "extowner": number(catalog.FirstRole), "extnamespace": number(schemaID), "extversion": text("1.0")}
}

func extensionAddress(o *catalog.Object) address {
	return address{class: "pg_extension", id: number(o.ID)}
}
