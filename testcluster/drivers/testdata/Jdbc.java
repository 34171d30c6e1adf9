import java.io.*;
import java.lang.reflect.*;
import java.math.BigDecimal;
import java.sql.*;
import java.time.*;
import java.util.*;
import org.postgresql.PGConnection;
import org.postgresql.util.PSQLException;

/** The JDBC driver. Each method whose name starts with "test" runs on a connection of its own. */
public class Jdbc {
    Connection conn;

    public static void main(String[] args) throws Exception {
        boolean failed = false;
        for (Method method : Jdbc.class.getDeclaredMethods()) {
            if (!method.getName().startsWith("test")) continue;
            Jdbc test = new Jdbc();
            try (Connection conn = connect()) {
                test.conn = conn;
                test.run("create temporary table item (id serial primary key, name text)");
                method.invoke(test);
            } catch (InvocationTargetException e) {
                System.err.print(method.getName() + ": ");
                e.getCause().printStackTrace();
                failed = true;
            }
        }
        System.exit(failed ? 1 : 0);
    }

    static Connection connect() throws SQLException {
        Map<String, String> env = System.getenv();
        String url = "jdbc:postgresql://%s:%s/%s".formatted(env.get("PGHOST"), env.get("PGPORT"), env.get("PGDATABASE"));
        return DriverManager.getConnection(url, env.get("PGUSER"), env.get("PGPASSWORD"));
    }

    static void expect(Object got, Object want) {
        if (!Objects.deepEquals(got, want)) throw new AssertionError("got " + got + ", want " + want);
    }

    interface Action {
        void run() throws Exception;
    }

    static SQLException expectState(String state, Action action) throws Exception {
        try {
            action.run();
        } catch (SQLException e) {
            if (!state.equals(e.getSQLState())) throw e;
            return e;
        }
        throw new AssertionError("no error, want " + state);
    }

    void run(String sql) throws SQLException {
        conn.createStatement().execute(sql);
    }

    /** Joins the named columns with spaces, and the rows with commas. */
    static String show(ResultSet rows, String... columns) throws SQLException {
        StringJoiner all = new StringJoiner(", ");
        while (rows.next()) {
            StringJoiner row = new StringJoiner(" ");
            for (String column : columns) row.add(rows.getString(column));
            all.add(row.toString());
        }
        return all.toString();
    }

    String items() throws SQLException {
        return show(conn.createStatement().executeQuery("select * from item order by id"), "id", "name");
    }

    void testConnect() throws Exception {
        expect(conn.isValid(30), true);
        expect(conn.getMetaData().getDatabaseMajorVersion(), 16);
        conn.setSchema("shop");
        expect(conn.getSchema(), "shop");
        conn.setClientInfo("ApplicationName", "reports");
        expect(conn.getClientInfo("ApplicationName"), "reports");
    }

    void testTypes() throws Exception {
        Object[] values = {
            true, (short) -3, 70000, 1L << 62, 1.5f, 0.1, new BigDecimal("-12345678901234567890.00123"), "it's \"\u00e9\" \\",
            LocalDate.of(2024, 2, 29), LocalTime.of(23, 59, 1), LocalDateTime.of(1969, 12, 31, 1, 2, 3, 4000),
            OffsetDateTime.of(2024, 6, 1, 12, 0, 0, 0, ZoneOffset.UTC), Timestamp.valueOf("2001-02-03 04:05:06.7"), new UUID(1, 2),
        };
        run("create temporary table t (a bool, b int2, c int4, d int8, e float4, f float8, g numeric, h text, i date, j time,"
            + " k timestamp, l timestamptz, m timestamp, n uuid, bytes bytea, numbers int4[], nothing date)");
        PreparedStatement insert = conn.prepareStatement("insert into t values (" + "?, ".repeat(values.length) + "?, ?, ?) returning *");
        // From its fifth run a statement is prepared on the server, and its results are binary.
        for (int round = 0; round < 7; round++) {
            for (int i = 0; i < values.length; i++) insert.setObject(i + 1, values[i]);
            insert.setBytes(values.length + 1, new byte[] {0, -1});
            insert.setArray(values.length + 2, conn.createArrayOf("int4", new Integer[] {1, null}));
            insert.setNull(values.length + 3, Types.DATE);
            ResultSet row = insert.executeQuery();
            row.next();
            for (int i = 0; i < values.length; i++) expect(row.getObject(i + 1, values[i].getClass()), values[i]);
            expect(row.getBytes("bytes"), new byte[] {0, -1});
            expect(row.getArray("numbers").getArray(), new Integer[] {1, null});
            expect(row.getDate("nothing"), null);
        }
        expect(conn.prepareStatement("select 1 from t where d = ?").getParameterMetaData().getParameterType(1), Types.BIGINT);
    }

    void testEscapes() throws Exception {
        String sql = "select {fn ucase('a')} a, {fn dayofmonth({d '2024-02-29'})} b, {fn timestampadd(SQL_TSI_DAY, 1, {ts '2024-02-29 01:00:00'})} c";
        expect(show(conn.createStatement().executeQuery(sql), "a", "b", "c"), "A 29 2024-03-01 01:00:00");
    }

    void testTransaction() throws Exception {
        conn.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        conn.setAutoCommit(false);
        expect(conn.getTransactionIsolation(), Connection.TRANSACTION_REPEATABLE_READ);
        run("insert into item values (1, 'kept')");
        Savepoint savepoint = conn.setSavepoint();
        run("insert into item values (2, 'lost')");
        conn.rollback(savepoint);
        conn.commit();
        conn.setReadOnly(true);
        expectState("25006", () -> run("delete from shop.customer"));
        conn.rollback();
        expect(items(), "1 kept");
    }

    void testError() throws Exception {
        PSQLException e = (PSQLException) expectState("23505", () -> run("insert into item values (1), (1)"));
        expect(e.getServerErrorMessage().getConstraint(), "item_pkey");
        Statement slow = conn.createStatement();
        slow.setQueryTimeout(1);
        expectState("57014", () -> slow.execute("select pg_sleep(30)"));
        expect(items(), "");
    }

    void testBatch() throws Exception {
        PreparedStatement insert = conn.prepareStatement("insert into item (name) values (?)", Statement.RETURN_GENERATED_KEYS);
        for (String name : List.of("a", "b", "c")) {
            insert.setString(1, name);
            insert.addBatch();
        }
        expect(insert.executeBatch(), new int[] {1, 1, 1});
        expect(show(insert.getGeneratedKeys(), "id"), "1, 2, 3");
        Statement batch = conn.createStatement();
        batch.addBatch("delete from item where id = 1");
        batch.addBatch("insert into item values (2)");
        expectState("23505", batch::executeBatch);
        expect(items(), "1 a, 2 b, 3 c");
    }

    void testFetchSize() throws Exception {
        conn.setAutoCommit(false);
        Statement query = conn.createStatement();
        query.setFetchSize(100);
        // These rows would not fit in the client's memory.
        ResultSet rows = query.executeQuery("select generate_series(1, 100000000000)");
        for (long n = 1; n <= 250; n++) {
            rows.next();
            expect(rows.getLong(1), n);
            if (n == 150) run("insert into item values (1, 'meanwhile')");
        }
        rows.close();
        conn.commit();
        expect(items(), "1 meanwhile");
    }

    void testPreparedStatementOutlivesItsTable() throws Exception {
        run("insert into item values (1, 'a')");
        PreparedStatement query = conn.prepareStatement("select * from item");
        for (int round = 0; round < 7; round++) expect(show(query.executeQuery(), "name"), "a");
        run("alter table item add column price integer default 5");
        expect(show(query.executeQuery(), "name", "price"), "a 5");
    }

    void testCopy() throws Exception {
        var copy = conn.unwrap(PGConnection.class).getCopyAPI();
        expect(copy.copyIn("copy item from stdin (format csv)", new StringReader("1,a\n2,\n")), 2L);
        StringWriter out = new StringWriter();
        copy.copyOut("copy (select * from item order by id) to stdout", out);
        expect(out.toString(), "1\ta\n2\t\\N\n");
    }

    void testBrowseTables() throws Exception {
        DatabaseMetaData meta = conn.getMetaData();
        expect(show(meta.getCatalogs(), "TABLE_CAT").contains(conn.getCatalog()), true);
        expect(show(meta.getSchemas(), "TABLE_SCHEM").replaceAll("pg_\\w*temp\\w*, ", ""), "information_schema, pg_catalog, public, shop");
        expect(show(meta.getTables(null, "shop", "%", new String[] {"TABLE", "VIEW", "SEQUENCE"}), "TABLE_TYPE", "TABLE_NAME"),
            "SEQUENCE customer_id_seq, SEQUENCE purchase_id_seq, TABLE customer, TABLE purchase, VIEW names");
    }

    void testBrowseColumns() throws Exception {
        expect(show(conn.getMetaData().getColumns(null, "shop", "customer", "%"), "COLUMN_NAME", "DATA_TYPE", "TYPE_NAME", "IS_NULLABLE", "COLUMN_DEF"),
            "id 4 serial NO nextval('shop.customer_id_seq'::regclass), name 12 varchar NO null, credit 2 numeric YES 0,"
            + " mood 12 \"shop\".\"mood\" YES null, tags 2003 _text YES null");
    }

    void testBrowseKeys() throws Exception {
        DatabaseMetaData meta = conn.getMetaData();
        expect(show(meta.getPrimaryKeys(null, "shop", "purchase"), "KEY_SEQ", "COLUMN_NAME"), "1 customer_id, 2 id");
        expect(show(meta.getBestRowIdentifier(null, "shop", "customer", 0, false), "COLUMN_NAME"), "id");
        String[] columns = {"FKTABLE_NAME", "FKCOLUMN_NAME", "PK_NAME", "PKCOLUMN_NAME", "DELETE_RULE"};
        expect(show(meta.getImportedKeys(null, "shop", "purchase"), columns), "purchase customer_id customer_pkey id 0");
        expect(show(meta.getExportedKeys(null, "shop", "customer"), columns), "purchase customer_id customer_pkey id 0");
    }

    void testBrowseIndexes() throws Exception {
        expect(show(conn.getMetaData().getIndexInfo(null, "shop", "purchase", false, true), "INDEX_NAME", "NON_UNIQUE", "COLUMN_NAME", "ASC_OR_DESC"),
            "purchase_pkey f customer_id A, purchase_pkey f id A, purchase_made t made D");
    }

    void testBrowseTypes() throws Exception {
        DatabaseMetaData meta = conn.getMetaData();
        expect(show(meta.getTypeInfo(), "TYPE_NAME", "DATA_TYPE").contains(", int8 -5,"), true);
        expect(show(meta.getUDTs(null, "shop", "%", new int[] {Types.DISTINCT}), "TYPE_NAME", "BASE_TYPE"), "quantity 4");
        expect(meta.getMaxColumnNameLength(), 63);
        expect(meta.getSQLKeywords().contains("ilike"), true);
        expect(meta.getDefaultTransactionIsolation(), Connection.TRANSACTION_READ_COMMITTED);
    }

    void testBrowseFunctions() throws Exception {
        DatabaseMetaData meta = conn.getMetaData();
        expect(show(meta.getFunctions(null, "shop", "%"), "FUNCTION_NAME"), "");
        expect(show(meta.getProcedures(null, "shop", "%"), "PROCEDURE_NAME"), "");
    }

    void testBrowsePrivileges() throws Exception {
        DatabaseMetaData meta = conn.getMetaData();
        expect(show(meta.getTablePrivileges(null, "shop", "customer"), "GRANTEE", "PRIVILEGE").contains(meta.getUserName() + " SELECT"), true);
        expect(show(meta.getColumnPrivileges(null, "shop", "customer", "name"), "COLUMN_NAME", "PRIVILEGE").contains("name UPDATE"), true);
    }

    void testBrowseResult() throws Exception {
        ResultSetMetaData meta = conn.prepareStatement("select id, credit as c from shop.customer").getMetaData();
        expect(List.of(meta.getTableName(1), meta.isAutoIncrement(1), meta.isNullable(1)), List.of("customer", true, ResultSetMetaData.columnNoNulls));
        expect(List.of(meta.getColumnTypeName(2), meta.getPrecision(2), meta.getScale(2)), List.of("numeric", 10, 2));
    }

    void testBrowseToUpdate() throws Exception {
        run("insert into item values (1, 'old')");
        ResultSet row = conn.createStatement(ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_UPDATABLE).executeQuery("select id, name from item");
        row.next();
        row.updateString("name", "new");
        row.updateRow();
        expect(items(), "1 new");
    }
}
