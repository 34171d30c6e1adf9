package command

import (
	"context"
	"fmt"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/dtx/lock"
	"troupe/gateway/remote"
	"troupe/sql/catalog"
	"troupe/sql/parse"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// importQuery has a row for each column, and for each relation and schema that has none.
const importQuery = `SELECT c.relname, a.attname, format_type(a.atttypid, a.atttypmod), a.attnotnull
FROM pg_namespace n
LEFT JOIN pg_class c ON c.relnamespace = n.oid AND c.relkind IN ('r', 'v', 'f', 'm', 'p') AND %s
LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
WHERE n.nspname = %s ORDER BY c.relname, a.attnum`

func importFilter(stmt *pg.ImportForeignSchemaStmt) string {
	var names []string
	for _, table := range stmt.TableList {
		names = append(names, parse.QuoteLiteral(table.GetRangeVar().Relname))
	}
	switch stmt.ListType {
	case pg.ImportForeignSchemaType_FDW_IMPORT_SCHEMA_LIMIT_TO:
		return "c.relname IN (" + strings.Join(names, ", ") + ")"
	case pg.ImportForeignSchemaType_FDW_IMPORT_SCHEMA_EXCEPT:
		return "NOT c.relispartition AND c.relname NOT IN (" + strings.Join(names, ", ") + ")"
	}
	return "NOT c.relispartition"
}

func (s *Scope) importSchema(ctx context.Context, stmt *pg.ImportForeignSchemaStmt) error {
	options, err := s.editOptions(remote.ImportKind, nil, stmt.Options)
	if err != nil {
		return err
	} else if remote.IsOn(options, "import_default", false) {
		return sqlerr.Unsupported("import_default")
	}
	server, err := s.link(ctx, catalog.ServerKind, stmt.ServerName, lock.AccessShare, s.mayUse)
	if err != nil {
		return err
	} else if _, err := s.namespace(ctx, s.schemaKey(stmt.LocalSchema), lock.AccessShare); err != nil {
		return err
	}
	query, err := s.startRemote(ctx, server, s.Role, remote.Request{SQL: fmt.Sprintf(importQuery, importFilter(stmt), parse.QuoteLiteral(stmt.RemoteSchema))})
	if err != nil {
		return err
	}
	defer query.Close()
	im := importer{stmt: stmt, notNull: remote.IsOn(options, "import_not_null", true)}
	for more := true; more; {
		rows, err := query.Fetch(ctx)
		for i := 0; i < len(rows) && err == nil; i++ {
			err = im.add(rows[i])
		}
		if more = len(rows) > 0; err != nil {
			return err
		}
	}
	if im.rows == 0 {
		return sqlerr.New(sqlerr.FDWSchemaNotFound, "schema \"%s\" is not present on foreign server \"%s\"", stmt.RemoteSchema, stmt.ServerName)
	}
	for _, table := range im.tables {
		if err := s.createRemoteTable(ctx, table); err != nil {
			failure := *sqlerr.From(withoutPosition(err))
			failure.Context = "importing foreign table \"" + table.BaseStmt.Relation.Relname + "\""
			return &failure
		}
	}
	return nil
}

// maxImportedColumns bounds the memory that one import takes.
const maxImportedColumns = 1_000_000

// importer makes statements of the rows of importQuery. It builds their trees, so no text of the other server is run as SQL.
type importer struct {
	stmt    *pg.ImportForeignSchemaStmt
	notNull bool
	rows    int
	tables  []*pg.CreateForeignTableStmt
}

func textOption(name, value string) *pg.Node {
	return pg.MakeSimpleDefElemNode(name, pg.MakeStrNode(value), -1)
}

func (im *importer) add(row [][]byte) error {
	const maxNameBytes = 63
	if im.rows++; im.rows > maxImportedColumns {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "cannot import more than %d columns at once", maxImportedColumns)
	} else if len(row) != 4 || len(row[0]) > maxNameBytes || len(row[1]) > maxNameBytes || types.CheckText(row[0]) != nil || types.CheckText(row[1]) != nil {
		return sqlerr.New(sqlerr.ProtocolViolation, "foreign server \"%s\" has sent an invalid name", im.stmt.ServerName)
	}
	table, column := string(row[0]), string(row[1])
	if table != "" && (im.tables == nil || im.tables[len(im.tables)-1].BaseStmt.Relation.Relname != table) {
		im.tables = append(im.tables, &pg.CreateForeignTableStmt{
			BaseStmt: &pg.CreateStmt{Relation: pg.MakeFullRangeVar(im.stmt.LocalSchema, table, "", -1)}, Servername: im.stmt.ServerName,
			Options: []*pg.Node{textOption("schema_name", im.stmt.RemoteSchema), textOption("table_name", table)},
		})
	}
	if table == "" || column == "" {
		return nil
	}
	typeName, err := parse.TypeName(string(row[2]))
	def := &pg.ColumnDef{Colname: column, TypeName: typeName, Fdwoptions: []*pg.Node{textOption("column_name", column)}}
	if im.notNull && string(row[3]) == "t" {
		def.Constraints = []*pg.Node{pg.MakeNotNullConstraintNode(-1)}
	}
	base := im.tables[len(im.tables)-1].BaseStmt
	base.TableElts = append(base.TableElts, &pg.Node{Node: &pg.Node_ColumnDef{ColumnDef: def}})
	return err
}
