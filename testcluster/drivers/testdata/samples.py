"""What the tests of the Python drivers share."""

import datetime as dt
from decimal import Decimal
from uuid import UUID

# Values by their SQL type. Each must come back from a table as it went in.
VALUES = {
    "boolean": True,
    "smallint": -32768,
    "integer": 70000,
    "bigint": 2**62,
    "real": 1.5,
    "double precision": 0.1,
    "numeric": Decimal("-12345678901234567890.0012300"),
    "text": "it's \"é\" \\ 🎭\n",
    "varchar(5)": "",
    "bytea": b"\x00\xff\\'",
    "date": dt.date(2024, 2, 29),
    "time": dt.time(23, 59, 59, 999999),
    "timetz": dt.time(1, 2, 3, tzinfo=dt.timezone(dt.timedelta(hours=-3))),
    "timestamp": dt.datetime(1969, 12, 31, 23, 59, 59, 5),
    "timestamptz": dt.datetime(2024, 6, 1, 12, tzinfo=dt.timezone(dt.timedelta(hours=5, minutes=30))),
    "interval": dt.timedelta(days=-3, seconds=4, microseconds=5),
    "uuid": UUID("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    "integer[]": [[1, None], [3, 4]],
    "text[]": ["a,b", "NULL", None, '"{'],
    "numeric[]": [Decimal("1.50")],
    "date[]": [],
}

ITEM = "create temporary table item (id integer primary key, name text)"
ROWS = [(1, "tab\there"), (2, None), (3, 'é "q", \\')]
CSV = '1,tab\there\n2,\n3,"é ""q"", \\"\n'
