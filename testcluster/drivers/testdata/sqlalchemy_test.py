"""SQLAlchemy over psycopg 2."""

import datetime as dt
import unittest
from decimal import Decimal

import sqlalchemy as sa
from sqlalchemy import orm
from sqlalchemy.dialects import postgresql

engine = sa.create_engine("postgresql+psycopg2://", future=True)
Base = orm.declarative_base()


class Author(Base):
    __tablename__ = "author"
    id = sa.Column(sa.Integer, primary_key=True)
    name = sa.Column(sa.String(20), nullable=False, index=True)
    born = sa.Column(sa.Date)
    books = orm.relationship("Book", order_by="Book.id", cascade="all, delete-orphan")


class Book(Base):
    __tablename__ = "book"
    id = sa.Column(sa.BigInteger, sa.Identity(), primary_key=True)
    author_id = sa.Column(sa.ForeignKey("author.id"))
    price = sa.Column(sa.Numeric(6, 2))
    cover = sa.Column(sa.Enum("soft", "hard", name="cover"))
    tags = sa.Column(postgresql.ARRAY(sa.Text))
    facts = sa.Column(postgresql.JSONB)


class Session(unittest.TestCase):
    def setUp(self):
        Base.metadata.create_all(engine)
        self.addCleanup(Base.metadata.drop_all, engine)
        self.session = orm.Session(engine, future=True)
        self.addCleanup(self.session.close)
        books = [Book(price=Decimal("9.50"), cover="hard", tags=["a", "b"], facts={"pages": 300}), Book(price=1)]
        self.session.add(Author(name="Åse", born=dt.date(1970, 1, 2), books=books))
        self.session.commit()

    def test_connect(self):
        self.assertEqual((engine.dialect.server_version_info[0], engine.dialect.default_schema_name), (16, "public"))

    def test_types(self):
        query = sa.select(Author.born, Book.price, Book.cover, Book.tags).join(Author.books).where(Book.facts["pages"].as_integer() > 100, Book.tags.any("b"))
        self.assertEqual(self.session.execute(query).all(), [(dt.date(1970, 1, 2), Decimal("9.50"), "hard", ["a", "b"])])

    def test_transaction(self):
        author = self.session.scalars(sa.select(Author).with_for_update()).one()
        del author.books[0]
        with self.assertRaises(sa.exc.IntegrityError) as caught, self.session.begin_nested():
            self.session.add(Book(author_id=99))
        self.assertEqual(caught.exception.orig.pgcode, "23503")
        self.session.commit()
        self.assertEqual([book.price for book in author.books], [1])

    def test_upsert(self):
        insert = postgresql.insert(Author).values(id=1, name="Bo")
        upsert = insert.on_conflict_do_update(index_elements=["id"], set_={"name": insert.excluded.name}).returning(Author.name, Author.born)
        self.assertEqual(self.session.execute(upsert).all(), [("Bo", dt.date(1970, 1, 2))])


class Browsing(unittest.TestCase):
    def setUp(self):
        self.inspector = sa.inspect(engine)

    def test_names(self):
        self.assertEqual(self.inspector.get_schema_names(), ["information_schema", "public", "shop"])
        self.assertCountEqual(self.inspector.get_table_names("shop"), ["customer", "purchase"])
        self.assertEqual(self.inspector.get_view_names("shop"), ["names"])
        self.assertCountEqual(self.inspector.get_sequence_names("shop"), ["customer_id_seq", "purchase_id_seq"])
        self.assertFalse(self.inspector.has_table("customer"))
        self.assertIn("shop.customer", self.inspector.get_view_definition("names", "shop"))

    def test_columns(self):
        columns = self.inspector.get_columns("customer", "shop")
        self.assertEqual([(c["name"], c["type"].compile(engine.dialect), c["nullable"], c["default"]) for c in columns], [
            ("id", "INTEGER", False, "nextval('shop.customer_id_seq'::regclass)"),
            ("name", "VARCHAR(40)", False, None),
            ("credit", "NUMERIC(10, 2)", True, "0"),
            ("mood", "shop.mood", True, None),
            ("tags", "TEXT[]", True, None),
        ])
        self.assertEqual(columns[3]["type"].enums, ["sad", "glad"])
        identity = self.inspector.get_columns("purchase", "shop")[0]["identity"]
        self.assertEqual((identity["always"], identity["start"], identity["increment"]), (True, 1, 1))

    def test_constraints(self):
        self.assertEqual(self.inspector.get_pk_constraint("purchase", "shop"), {"name": "purchase_pkey", "constrained_columns": ["customer_id", "id"]})
        self.assertEqual(self.inspector.get_unique_constraints("customer", "shop"), [{"name": "customer_name", "column_names": ["id", "name"]}])
        self.assertEqual(self.inspector.get_check_constraints("customer", "shop"), [{"name": "credit_limit", "sqltext": "credit < 999.99"}])
        self.assertEqual(self.inspector.get_foreign_keys("purchase", "shop"), [{
            "name": "purchase_customer_id_fkey", "constrained_columns": ["customer_id"], "options": {"ondelete": "CASCADE"},
            "referred_schema": "shop", "referred_table": "customer", "referred_columns": ["id"],
        }])

    def test_indexes(self):
        index, = self.inspector.get_indexes("purchase", "shop")
        self.assertEqual((index["name"], index["column_names"], index["unique"], index["column_sorting"]), ("purchase_made", ["made"], False, {"made": ("desc",)}))

    def test_reflected_tables_join(self):
        metadata = sa.MetaData(schema="shop")
        metadata.reflect(engine, views=True)
        self.assertCountEqual(metadata.tables, ["shop.customer", "shop.purchase", "shop.names"])
        customer, purchase = metadata.tables["shop.customer"], metadata.tables["shop.purchase"]
        with engine.connect() as conn:
            key, = conn.execute(customer.insert().values(name="Bo", mood="glad")).inserted_primary_key
            conn.execute(purchase.insert().values(customer_id=key))
            self.assertEqual(conn.execute(sa.select(customer.c.mood, purchase.c.id).join_from(customer, purchase)).all(), [("glad", 1)])


unittest.main()
