"""asyncpg, which prepares every statement and uses the binary formats alone."""

import asyncio
import io
import unittest

import asyncpg

from samples import CSV, ITEM, ROWS, VALUES


class Connected(unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self):
        asyncio.get_running_loop().set_debug(False)
        self.conn = await asyncpg.connect()
        self.addAsyncCleanup(self.conn.close)
        await self.conn.execute(ITEM)

    async def rows(self, sql, *params):
        return [tuple(row) for row in await self.conn.fetch(sql, *params)]

    async def round_trip(self, values):
        await self.conn.execute("create temporary table t (%s)" % ", ".join(f"c{i} {name}" for i, name in enumerate(values)))
        await self.conn.execute("insert into t values (%s)" % ", ".join(f"${i + 1}" for i in range(len(values))), *values.values())
        self.assertEqual(await self.rows("select * from t"), [tuple(values.values())])


class Session(Connected):
    async def test_connect(self):
        self.assertEqual(self.conn.get_server_version().major, 16)
        self.assertEqual(await self.conn.fetchval("select pg_backend_pid()"), self.conn.get_server_pid())

    async def test_pool(self):
        async with asyncpg.create_pool(min_size=1, max_size=1) as pool:
            await pool.execute("set application_name = 'left over'; select pg_advisory_lock(1)")
            self.assertTrue(await self.conn.fetchval("select pg_try_advisory_lock(1)"))
            self.assertEqual(await pool.fetchval("show application_name"), "")

    async def test_types(self):
        scalars = {name: value for name, value in VALUES.items() if not name.endswith("[]")}
        await self.round_trip(scalars | {"jsonb": '{"a": 1}', "varbit": asyncpg.BitString("101")})

    async def test_inferred_parameters(self):
        statement = await self.conn.prepare("select name, $1 from item where id = $2 and name like $3 limit $4")
        self.assertEqual([p.name for p in statement.get_parameters()], ["text", "int4", "text", "int8"])

    async def test_transaction(self):
        async with self.conn.transaction(isolation="repeatable_read"):
            await self.conn.executemany("insert into item values ($1, $2)", ROWS)
            with self.assertRaises(asyncpg.DivisionByZeroError):
                async with self.conn.transaction():
                    self.assertEqual(await self.conn.execute("delete from item where id > $1", 1), "DELETE 2")
                    await self.conn.execute("select 1 / 0")
        self.assertEqual(await self.rows("select * from item order by id"), ROWS)

    async def test_error(self):
        with self.assertRaises(asyncpg.UniqueViolationError) as caught:
            await self.conn.executemany("insert into item values ($1)", [(1,), (2,), (1,)])
        self.assertEqual(caught.exception.constraint_name, "item_pkey")
        with self.assertRaises(asyncio.TimeoutError):
            await self.conn.execute("select pg_sleep(30)", timeout=0.2)
        self.assertEqual(await self.rows("select * from item"), [])

    async def test_cached_statement_outlives_its_table(self):
        await self.conn.execute("insert into item values (1, 'a')")
        self.assertEqual(await self.rows("select * from item"), [(1, "a")])
        await self.conn.execute("alter table item add column price integer default 5")
        self.assertEqual(await self.rows("select * from item"), [(1, "a", 5)])

    async def test_cursor(self):
        async with self.conn.transaction():
            self.assertEqual([n async for n, in self.conn.cursor("select generate_series(1, $1)", 20, prefetch=7)], list(range(1, 21)))
            cursor = await self.conn.cursor("select generate_series(1, 20)")
            self.assertEqual(await cursor.forward(10), 10)
            self.assertEqual([n for n, in await cursor.fetch(2)], [11, 12])

    async def test_cursor_keeps_the_rows_of_its_opening(self):
        await self.conn.executemany("insert into item values ($1, $2)", ROWS)
        async with self.conn.transaction():
            cursor = await self.conn.cursor("select * from item order by id")
            await self.conn.execute("delete from item")
            self.assertEqual([tuple(row) for row in await cursor.fetch(9)], ROWS)

    async def test_cursor_and_savepoints(self):
        async with self.conn.transaction():
            before = await self.conn.cursor("select generate_series(1, 9)")
            for n in 1, 2:
                with self.assertRaises(asyncpg.DivisionByZeroError):
                    async with self.conn.transaction():
                        self.assertEqual(tuple(await before.fetchrow()), (n,))
                        await self.conn.execute("select 1 / 0")
            await self.conn.execute("savepoint s; insert into item values (1)")
            after = await self.conn.cursor("select * from item")
            await self.conn.execute("rollback to s")
            with self.assertRaises(asyncpg.PostgresError):
                await after.fetchrow()

    async def test_copy(self):
        self.assertEqual(await self.conn.copy_to_table("item", source=io.BytesIO(CSV.encode()), format="csv"), "COPY 3")
        out = io.BytesIO()
        await self.conn.copy_from_query("select * from item where id < $1 order by id", 9, output=out, format="csv")
        self.assertEqual(out.getvalue().decode(), CSV)

    async def test_binary_copy(self):
        self.assertEqual(await self.conn.copy_records_to_table("item", records=ROWS), "COPY 3")
        self.assertEqual(await self.rows("select * from item order by id"), ROWS)


class Browsing(Connected):
    """asyncpg looks up all but the scalar types in the catalog."""

    async def test_arrays_and_ranges(self):
        await self.round_trip(VALUES | {"int4range": asyncpg.Range(1, 5)})

    async def test_types_of_users(self):
        await self.round_trip({"shop.mood": "glad", "shop.mood[]": ["sad"], "shop.quantity": 3})
        self.assertEqual(dict(await self.conn.fetchval("select $1::shop.place", ("Oslo", 150))), {"city": "Oslo", "zip": 150})

    async def test_codec(self):
        await self.conn.set_type_codec("json", schema="pg_catalog", encoder=str, decoder=int)
        self.assertEqual(await self.conn.fetchval("select $1::json", 7), 7)


unittest.main()
