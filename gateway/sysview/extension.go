package sysview

import "troupe/sql/catalog"

// vectorVersion is the release of pgvector whose functions on its type "vector" Troupe has.
const vectorVersion = "0.8.0"

func init() {
	sources["pg_extension"] = source{
		rows: listed(fields{"oid": number(languageIDs["plpgsql"] - 1), "extname": text("plpgsql"), "extowner": number(catalog.FirstRole), "extnamespace": number(schemaID), "extversion": text("1.0")}).rows,
		each: func(r *Reader, o *catalog.Object) []row {
			if !o.IsExtension() {
				return nil
			}
			return []row{fields{"oid": number(o.ID), "extname": text(o.Key.Name), "extowner": number(o.Owner()), "extnamespace": number(r.schemaOf(o).ID), "extversion": text(vectorVersion)}}
		},
	}
}

func extensionAddress(o *catalog.Object) address {
	return address{class: "pg_extension", id: number(o.ID)}
}
