"""psycopg 2, which writes parameters into the query's text."""

import datetime as dt
import io
import threading
import unittest

import psycopg2
from psycopg2 import errors, extras

from samples import CSV, ITEM, ROWS, VALUES

extras.register_uuid()


class Connected(unittest.TestCase):
    def setUp(self):
        self.conn = psycopg2.connect(application_name="two", options="-c search_path=public,shop")
        self.addCleanup(self.conn.close)
        self.cur = self.conn.cursor()
        self.cur.execute(ITEM)
        self.conn.commit()

    def rows(self, sql, *params):
        self.cur.execute(sql, params or None)
        return self.cur.fetchall()


class Session(Connected):
    def test_connect(self):
        self.assertEqual(self.conn.server_version // 10000, 16)
        self.assertEqual(self.rows("select pg_backend_pid(), current_setting('application_name')"), [(self.conn.get_backend_pid(), "two")])
        self.assertEqual(self.rows("select count(*) from customer"), [(0,)])

    def test_types(self):
        self.cur.execute("create temporary table t (%s)" % ", ".join(f"c{i} {name}" for i, name in enumerate(VALUES)))
        self.cur.execute("insert into t values %s", [tuple(VALUES.values())])
        row = [bytes(v) if isinstance(v, memoryview) else v for v in self.rows("select * from t")[0]]
        self.assertEqual(row, list(VALUES.values()))
        self.assertEqual(self.rows("select %s::jsonb, 2 in %s", extras.Json({"a": [1, None]}), (1, 2)), [({"a": [1, None]}, True)])
        span = extras.DateRange(dt.date(2024, 1, 1), dt.date(2024, 2, 1))
        self.assertEqual(self.rows("select %s", span), [(span,)])

    def test_description(self):
        self.cur.execute("select name, credit from customer")
        name, credit = self.cur.description
        self.assertEqual((name.type_code, name.internal_size, credit.precision, credit.scale), (1043, 40, 10, 2))

    def test_transaction(self):
        with self.conn:
            extras.execute_values(self.cur, "insert into item values %s", ROWS)
        extras.execute_batch(self.cur, "delete from item where id = %s", [(1,), (2,)])
        self.conn.rollback()
        self.conn.set_session(isolation_level="serializable", readonly=True, deferrable=True)
        self.assertEqual(self.rows("select * from item order by id"), ROWS)
        self.assertEqual(self.rows("show transaction_isolation"), [("serializable",)])
        self.assertRaises(errors.ReadOnlySqlTransaction, self.cur.execute, "delete from customer")
        self.conn.reset()
        self.assertEqual(self.rows("show transaction_read_only"), [("off",)])

    def test_error(self):
        with self.assertRaises(errors.UniqueViolation) as caught:
            self.cur.execute("insert into item values (1), (1)")
        diag = caught.exception.diag
        self.assertEqual((diag.table_name, diag.constraint_name, diag.message_detail), ("item", "item_pkey", "Key (id)=(1) already exists."))
        self.assertRaises(errors.InFailedSqlTransaction, self.cur.execute, "select 1")
        self.conn.rollback()
        self.cur.execute("drop table if exists nothing")
        self.assertEqual(self.conn.notices, ['NOTICE:  table "nothing" does not exist, skipping\n'])

    def test_cancel(self):
        done = threading.Event()

        def cancel():
            while not done.wait(0.05):
                self.conn.cancel()

        thread = threading.Thread(target=cancel)
        thread.start()
        self.addCleanup(thread.join)
        self.addCleanup(done.set)
        self.assertRaises(errors.QueryCanceled, self.cur.execute, "select pg_sleep(30)")

    def test_copy(self):
        self.cur.copy_expert("copy item from stdin with csv", io.StringIO(CSV))
        self.assertEqual(self.cur.rowcount, 3)
        self.cur.copy_from(io.StringIO("four|4\n"), "item", sep="|", columns=("name", "id"))
        out = io.StringIO()
        self.cur.copy_expert("copy (select * from item order by id) to stdout with csv", out)
        self.assertEqual(out.getvalue(), CSV + "4,four\n")

    def test_named_cursor(self):
        with self.conn.cursor("numbers", scrollable=True, withhold=True) as cur:
            cur.itersize = 7
            cur.execute("select generate_series(1, %s)", [20])
            self.assertEqual(cur.fetchmany(2), [(1,), (2,)])
            self.conn.commit()
            cur.scroll(-1)
            self.assertEqual([n for n, in cur], list(range(2, 21)))


class Browsing(Connected):
    def test_composite(self):
        extras.register_composite("shop.place", self.cur)
        place = self.rows("select ('Oslo', 150)::shop.place")[0][0]
        self.assertEqual((place.city, place.zip), ("Oslo", 150))

    def test_range(self):
        caster = extras.register_range("pg_catalog.int4range", "Span", self.cur)
        self.assertEqual((caster.subtype_oid, caster.typecaster.values), (23, (3904,)))

    def test_origin_of_columns(self):
        self.cur.execute("select credit, 1 from customer")
        credit, one = self.cur.description
        self.assertIsNone(one.table_oid)
        self.assertEqual(self.rows("select attname from pg_attribute where attrelid = %s and attnum = %s", credit.table_oid, credit.table_column), [("credit",)])


unittest.main()
