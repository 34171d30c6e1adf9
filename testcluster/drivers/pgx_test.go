package drivers

import (
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"troupe/testcluster/cluster"
)

func TestPgx(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, conn *pgx.Conn) {
		for name, test := range map[string]func(*testing.T, *pgx.Conn){
			"types": pgxTypes, "transaction": pgxTransaction, "errors": pgxErrors, "copy": pgxCopy, "origins": pgxOrigins, "user types": pgxUserTypes,
			"portals": pgxPortals, "advisory locks": pgxAdvisoryLocks,
		} {
			t.Run(name, func(t *testing.T) {
				conn := another(t, conn)
				cluster.Run(t, conn, "create temporary table item (id integer primary key, name text)")
				test(t, conn)
			})
		}
	})
}

func another(t *testing.T, like *pgx.Conn) *pgx.Conn {
	t.Helper()
	return cluster.Connect(t, like.Config().ConnString())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func roundTrip(t *testing.T, conn *pgx.Conn, typeName string, want any) {
	t.Helper()
	got := reflect.New(reflect.TypeOf(want))
	err := conn.QueryRow(t.Context(), "select $1::"+typeName, want).Scan(got.Interface())
	if err != nil || !reflect.DeepEqual(got.Elem().Interface(), want) {
		t.Errorf("%s: got %v, %v, want %v", typeName, got.Elem(), err, want)
	}
}

func pgxTypes(t *testing.T, conn *pgx.Conn) {
	for name, value := range map[string]any{
		"bigint": int64(-1 << 63), "real": float32(0.1), "numeric": 12.25, "text": `it's "é"\`, "bytea": []byte{0, 255}, "uuid": [16]byte{1, 15: 2},
		"timestamp": time.Date(1969, 12, 31, 1, 2, 3, 4000, time.UTC), "interval": -90 * time.Minute, "cidr": netip.MustParsePrefix("10.0.0.0/8"),
		"integer[]": [][]int32{{1, 2}, {3, 4}}, "jsonb": map[string]any{"a": []any{1.0, nil}},
	} {
		roundTrip(t, conn, name, value)
	}
}

func pgxTransaction(t *testing.T, conn *pgx.Conn) {
	ctx := t.Context()
	insert := func(tx pgx.Tx, ids ...int) error {
		var batch pgx.Batch
		for _, id := range ids {
			batch.Queue("insert into item values ($1)", id)
		}
		return tx.SendBatch(ctx, &batch).Close()
	}
	must(t, pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.Serializable}, func(tx pgx.Tx) error {
		if err := pgx.BeginFunc(ctx, tx, func(inner pgx.Tx) error { return insert(inner, 3, 3) }); cluster.Code(err) != "23505" {
			t.Errorf("got %v, want a unique violation", err)
		}
		return insert(tx, 1, 2)
	}))
	cluster.Expect(t, conn, "select id from item order by id", "1\n2")
}

func pgxErrors(t *testing.T, conn *pgx.Conn) {
	const two = "insert into shop.customer (id, name) values (1, 'a'), (2, 'a');"
	// The names are those of the schema, table, column, type and constraint.
	for sql, want := range map[string]string{
		"insert into shop.customer (id, name) values (1, null)":                                          "23502 shop/customer/name//",
		"insert into shop.customer (id, name) values (1, null) on conflict do nothing":                   "23502 shop/customer/name//",
		two + "update shop.customer set credit = 1000":                                                   "23514 shop/customer///credit_limit",
		two + "insert into shop.customer (id, name) values (1, 'b')":                                     "23505 shop/customer///customer_pkey",
		"insert into shop.purchase (customer_id) values (9)":                                             "23503 shop/purchase///purchase_customer_id_fkey",
		two + "alter table shop.customer alter mood set not null":                                        "23502 shop/customer/mood//",
		two + "alter table shop.customer add constraint rich check (credit > 0)":                         "23514 shop/customer///rich",
		"select 0::shop.quantity":                                                                        "23514 shop///quantity/quantity_check",
		two + "insert into shop.purchase (customer_id) values (2); update shop.customer set id = id + 5": "23503 shop/purchase///purchase_customer_id_fkey",
		`do $$ declare s text; t text; c text; begin insert into shop.customer (id, name, credit) values (1, 'a', 5000); exception when others then
			get stacked diagnostics s = schema_name, t = table_name, c = constraint_name;
			raise using schema = s, table = t, column = 'c', datatype = 'd', constraint = c; end $$`: "P0001 shop/customer/c/d/credit_limit",
	} {
		_, err := cluster.Try(conn, sql)
		e, ok := errors.AsType[*pgconn.PgError](err)
		if !ok {
			t.Errorf("%s: got %v, want %s", sql, err, want)
		} else if got := e.Code + " " + strings.Join([]string{e.SchemaName, e.TableName, e.ColumnName, e.DataTypeName, e.ConstraintName}, "/"); got != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
}

func pgxCopy(t *testing.T, conn *pgx.Conn) {
	_, err := conn.CopyFrom(t.Context(), pgx.Identifier{"item"}, []string{"name", "id"}, pgx.CopyFromRows([][]any{{"a\tb", 1}, {nil, 2}}))
	must(t, err)
	var out strings.Builder
	_, err = conn.PgConn().CopyTo(t.Context(), &out, "copy (select * from item order by id) to stdout")
	if want := "1\ta\\tb\n2\t\\N\n"; err != nil || out.String() != want {
		t.Errorf("got %q, %v, want %q", &out, err, want)
	}
}

func pgxOrigins(t *testing.T, conn *pgx.Conn) {
	for sql, want := range map[string]string{
		"select name as n, id + 1, name::text, id from shop.customer":                  "customer.name - - customer.id",
		"select * from shop.names":                                                     "names.name",
		"select i.name, made from item i left join shop.purchase using (id)":           "item.name purchase.made",
		"with w as (select name, id from item) select * from (select id, id from w) s": "item.id item.id",
		"select name, count(*) from item group by name order by name limit 1":          "item.name -",
		"select id from item union all select id from item":                            "-",
		"update item set name = 'a' returning name, 1":                                 "item.name -",
		"insert into item values (1) returning *":                                      "item.id item.name",
	} {
		described, err := conn.Prepare(t.Context(), "", sql)
		must(t, err)
		var got []string
		for _, f := range described.Fields {
			got = append(got, cluster.Run(t, conn, fmt.Sprintf(`select coalesce(max(relname || '.' || attname), '-')
				from pg_attribute join pg_class c on c.oid = attrelid where attrelid = %d and attnum = %d`, f.TableOID, f.TableAttributeNumber)))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", sql, got, want)
		}
	}
}

func pgxUserTypes(t *testing.T, conn *pgx.Conn) {
	loaded, err := conn.LoadTypes(t.Context(), []string{"shop.mood", "shop._mood", "shop.quantity"})
	must(t, err)
	place, err := conn.LoadType(t.Context(), "shop.place")
	must(t, err)
	conn.TypeMap().RegisterTypes(append(loaded, place))
	roundTrip(t, conn, "shop.mood[]", []string{"glad", "sad"})
	roundTrip(t, conn, "shop.quantity", 3)
	roundTrip(t, conn, "shop.place", struct {
		City string
		Zip  int32
	}{"Oslo", 150})
}

// pgxPortals reaches by SQL a portal that the protocol has opened.
func pgxPortals(t *testing.T, conn *pgx.Conn) {
	cluster.Run(t, conn, "begin")
	frontend := conn.PgConn().Frontend()
	frontend.SendParse(&pgproto3.Parse{Query: "select generate_series(1, 5000)"})
	frontend.SendBind(&pgproto3.Bind{DestinationPortal: "p"})
	cluster.Expect(t, conn, "fetch 2 p", "1\n2")
	cluster.Expect(t, conn, "move 4996 p; fetch all p", "4999\n5000")
	cluster.Expect(t, conn, "fetch p", "")
	cluster.Run(t, conn, "close p")
	cluster.ExpectError(t, conn, "fetch p", "34000")
}

func pgxAdvisoryLocks(t *testing.T, conn *pgx.Conn) {
	other := another(t, conn)
	free := func(want string) {
		t.Helper()
		cluster.Expect(t, other, "select pg_try_advisory_xact_lock(1), pg_try_advisory_xact_lock_shared(1), pg_try_advisory_xact_lock(0, 1)", want)
	}
	cluster.Run(t, conn, "begin; select pg_advisory_lock(1), pg_advisory_lock(1), pg_advisory_lock_shared(1); rollback")
	free("f|f|t")
	cluster.ExpectError(t, other, "set lock_timeout = 10; select pg_advisory_lock(1)", "55P03")
	cluster.Expect(t, conn, "select pg_advisory_unlock(1)", "t")
	free("f|f|t")
	cluster.Expect(t, conn, "select pg_advisory_unlock(1), pg_advisory_unlock(1), pg_advisory_lock(null)", "t|f|")
	free("f|t|t")
	cluster.Run(t, conn, "discard all")
	cluster.Run(t, conn, "begin; select pg_advisory_xact_lock(0, 1); savepoint s; select pg_advisory_xact_lock(1), pg_advisory_unlock_all()")
	free("f|f|f")
	cluster.Run(t, conn, "rollback to s")
	free("t|t|f")
	cluster.Run(t, conn, "commit")
	free("t|t|t")

	cluster.Run(t, conn, "do $$ begin if pg_try_advisory_lock(1) then perform pg_advisory_lock(0, 1); end if; end $$")
	free("f|f|f")

	// One waits for a table and the other for an advisory lock, so exactly one must fail.
	cluster.Run(t, other, "begin; lock shop.names")
	codes := make(chan string)
	for waiter, sql := range map[*pgx.Conn]string{conn: "select * from shop.names", other: "select pg_advisory_lock(1)"} {
		go func() {
			_, err := cluster.Try(waiter, sql)
			_ = waiter.Close(t.Context()) // Only its locks matter.
			codes <- cluster.Code(err)
		}()
	}
	if got := <-codes + <-codes; got != "40P01" {
		t.Errorf("got the SQLSTATEs %q, want one deadlock", got)
	}
}
