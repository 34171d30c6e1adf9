"""psycopg 3, which binds parameters on the server, as text or binary."""

import enum
import ipaddress
import unittest

import psycopg
from psycopg import errors
from psycopg.types import TypeInfo
from psycopg.types.composite import CompositeInfo, register_composite
from psycopg.types.enum import EnumInfo, register_enum
from psycopg.types.json import Json, Jsonb
from psycopg.types.range import Range, RangeInfo

from samples import ITEM, ROWS, VALUES


class Connected(unittest.TestCase):
    def setUp(self):
        self.conn = psycopg.connect(autocommit=True)
        self.addCleanup(self.conn.close)
        self.conn.execute(ITEM)

    def rows(self, sql, *params, **options):
        return self.conn.execute(sql, params, **options).fetchall()

    def ids(self):
        return [n for n, in self.rows("select id from item order by id")]


class Session(Connected):
    def test_connect(self):
        self.assertEqual((self.conn.info.server_version // 10000, self.conn.info.encoding), (16, "utf-8"))
        self.conn.execute("set timezone = 'Asia/Tokyo'")
        self.assertEqual(str(self.conn.info.timezone), "Asia/Tokyo")

    def test_types(self):
        self.conn.execute("create temporary table t (%s)" % ", ".join(f"c{i} {name}" for i, name in enumerate(VALUES)))
        for mark in "%t", "%b", "%s":
            self.conn.execute("insert into t values (%s)" % ", ".join([mark] * len(VALUES)), list(VALUES.values()))
        for binary in False, True:
            self.assertEqual(self.rows("select * from t", binary=binary), [tuple(VALUES.values())] * 3)
            address, span = ipaddress.ip_address("2001:db8::1"), Range(VALUES["date"], None)
            self.assertEqual(self.rows("select %b, %b, %b, %b, 2 = any(%s)", Json([1]), Jsonb({"a": None}), address, span, [1, 2], binary=binary),
                             [([1], {"a": None}, address, span, True)])
        self.assertEqual(self.rows("select row(1, 'a'::text), %s, pg_sleep(0)::text", None, binary=True), [((1, "a"), None, "")])

    def test_transaction(self):
        with self.conn.transaction():
            self.conn.execute("insert into item values (1)")
            with self.assertRaises(errors.UniqueViolation), self.conn.transaction():
                self.conn.execute("insert into item values (2), (1)")
            self.conn.execute("insert into item values (3)")
        with self.conn.transaction(force_rollback=True):
            self.conn.execute("delete from item")
        self.assertEqual(self.ids(), [1, 3])

    def test_error(self):
        with self.assertRaises(errors.UndefinedColumn) as caught:
            self.rows("select 'é', nothing from item where id = %s", 1)
        self.assertEqual(caught.exception.diag.statement_position, "13")
        with self.assertRaises(errors.NotNullViolation) as caught:
            self.conn.execute("insert into item values (%s)", [None])
        self.assertEqual(caught.exception.diag.column_name, "id")

    def test_prepared(self):
        self.conn.prepare_threshold, self.conn.prepared_max = 0, 2
        for n in range(8):
            self.assertEqual(self.rows(f"select %s + {n % 4}", n), [(n + n % 4,)])

    def test_pipeline(self):
        with self.conn.pipeline() as pipeline:
            cur = self.conn.cursor()
            cur.executemany("insert into item values (%s, %s) returning id", ROWS, returning=True)
            count = self.conn.execute("select count(*) from item")
            self.assertEqual(count.fetchone(), (3,))
            self.assertEqual([cur.fetchone(), cur.nextset(), cur.fetchone()], [(1,), True, (2,)])
            pipeline.sync()
            # All between two syncs is one transaction.
            with self.assertRaises(errors.UniqueViolation):
                try:
                    self.conn.execute("insert into item values (4)")
                    self.conn.execute("insert into item values (1)")
                finally:
                    pipeline.sync()
            self.conn.execute("insert into item values (5)")
        self.assertEqual(self.ids(), [1, 2, 3, 5])

    def test_pipeline_is_a_transaction_block(self):
        with self.assertRaises(errors.ActiveSqlTransaction), self.conn.pipeline():
            self.conn.execute("insert into item values (1)")
            self.conn.execute("vacuum item")
        self.assertEqual(self.ids(), [])
        # A statement that cannot be in a block commits at once.
        with self.assertRaises(errors.DivisionByZero), self.conn.pipeline():
            self.conn.execute("discard all")
            self.conn.execute("select 1 / 0")
        self.assertRaises(errors.UndefinedTable, self.ids)

    def copy_both_ways(self, options):
        cur = self.conn.cursor()
        with cur.copy(f"copy item from stdin {options}") as copy:
            copy.set_types(["int4", "text"])
            for row in ROWS:
                copy.write_row(row)
        with cur.copy(f"copy (select * from item order by id) to stdout {options}") as copy:
            copy.set_types(["int4", "text"])
            self.assertEqual(list(copy.rows()), ROWS)

    def test_copy(self):
        self.copy_both_ways("")
        with self.assertRaises(errors.QueryCanceled), self.conn.cursor().copy("copy item from stdin") as copy:
            copy.write_row((4, "lost"))
            raise ValueError("the source broke")
        self.assertEqual(self.ids(), [1, 2, 3])

    def test_binary_copy(self):
        self.copy_both_ways("(format binary)")

    def test_server_cursor(self):
        for binary in False, True:
            with self.conn.transaction(), self.conn.cursor("numbers", binary=binary) as cur:
                cur.execute("select generate_series(1, %s::int) as n", [250])
                self.assertEqual(cur.description[0].name, "n")
                cur.scroll(10)
                self.assertEqual([n for n, in cur], list(range(11, 251)))

    def test_unused_server_cursor(self):
        with self.conn.transaction():
            self.conn.execute("declare theirs cursor for select 1")
            self.conn.cursor("theirs").close()
            self.conn.cursor("nobodys").close()
            self.assertRaises(errors.InvalidCursorName, self.conn.execute, "fetch theirs")

    def test_stream(self):
        self.assertEqual(sum(n for n, in self.conn.cursor().stream("select generate_series(1, 3000)")), 4501500)


class Browsing(Connected):
    def test_type(self):
        info = TypeInfo.fetch(self.conn, "text")
        self.assertEqual((info.oid, info.array_oid, info.delimiter), (25, 1009, ","))
        self.assertIsNone(TypeInfo.fetch(self.conn, "nothing"))
        self.assertEqual(RangeInfo.fetch(self.conn, "daterange").subtype_oid, 1082)

    def test_enum(self):
        Mood = enum.Enum("Mood", ["sad", "glad"])
        info = EnumInfo.fetch(self.conn, "shop.mood")
        self.assertEqual(info.labels, ["sad", "glad"])
        register_enum(info, self.conn, Mood)
        self.assertEqual(self.rows("select %b, %b", Mood.glad, [Mood.sad], binary=True), [(Mood.glad, [Mood.sad])])

    def test_composite(self):
        info = CompositeInfo.fetch(self.conn, "shop.place")
        self.assertEqual((info.field_names, info.field_types), (["city", "zip"], [25, 23]))
        register_composite(info, self.conn)
        place = info.python_type("Oslo", 150)
        self.assertEqual(self.rows("select %b", place, binary=True), [(place,)])


unittest.main()
