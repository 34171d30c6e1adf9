// node-postgres, which sends parameters as text of no stated type.
const assert = require('node:assert/strict');
const { Readable } = require('node:stream');
const { text } = require('node:stream/consumers');
const { pipeline } = require('node:stream/promises');
const test = require('node:test');
const pg = require('pg');
const copy = require('pg-copy-streams');
const Cursor = require('pg-cursor');

function check(name, body) {
  test(name, async () => {
    const client = new pg.Client({ application_name: 'node', statement_timeout: 50000, idle_in_transaction_session_timeout: 50000 });
    await client.connect();
    try {
      await client.query('create temporary table item (id integer primary key, name text)');
      await body(client, async (text, ...values) => (await client.query({ text, values, rowMode: 'array' })).rows);
    } finally {
      await client.end();
    }
  });
}

check('connect', async (client, rows) => {
  assert.deepEqual(await rows("select pg_backend_pid(), current_setting('statement_timeout')"), [[client.processID, '50s']]);
  const pool = new pg.Pool({ max: 2 });
  const results = await Promise.all([1, 2, 3].map((n) => pool.query({ name: 'twice', text: 'select $1 * 2 as n', values: [n] })));
  await pool.end();
  assert.deepEqual(results.map((r) => r.rows[0].n), [2, 4, 6]);
});

check('types', async (client, rows) => {
  const values = {
    boolean: true, integer: -7, bigint: '9007199254740993', float8: 0.1, numeric: '1.500', text: 'it\'s "é" \\ 🎭', varchar: null,
    bytea: Buffer.from([0, 255, 92]), date: new Date(2024, 1, 29), timestamptz: new Date(1717243200123), jsonb: { a: [1, null] },
    'integer[]': [[1, null], [3, 4]], 'text[]': ['a,b', 'NULL', null, '"{\\'],
  };
  const types = Object.keys(values);
  await client.query(`create temporary table t (${types.map((type, i) => `c${i} ${type}`)})`);
  await client.query(`insert into t values (${types.map((_, i) => `$${i + 1}`)})`, Object.values(values));
  assert.deepEqual(await rows('select * from t'), [Object.values(values)]);
  assert.deepEqual(await rows('select c1 from t where c1 = any($1) limit $2', [-7, 8], 1), [[-7]]);
});

check('transaction', async (client, rows) => {
  const results = await client.query('begin; insert into item values (1), (2); commit; begin; delete from item; rollback');
  assert.deepEqual(results.map((r) => [r.command, r.rowCount]), [['BEGIN', null], ['INSERT', 2], ['COMMIT', null], ['BEGIN', null], ['DELETE', 2], ['ROLLBACK', null]]);
  assert.deepEqual(await rows('select id from item order by id'), [[1], [2]]);
});

check('error', async (client, rows) => {
  await assert.rejects(rows('insert into item values ($1), ($1)', 1), { code: '23505', table: 'item', constraint: 'item_pkey' });
  await assert.rejects(rows('select $1::integer', 'one'), { code: '22P02' });
  await assert.rejects(rows('select $1, $2', 1), { code: '08P01' });
  assert.deepEqual(await rows('select count(*) from item'), [['0']]);
});

check('idle in a transaction', async (client) => {
  const errors = [];
  client.on('error', (error) => errors.push(error.code));
  await client.query('begin; set idle_in_transaction_session_timeout = 20');
  await new Promise((resolve) => client.once('end', resolve));
  assert.equal(errors[0], '25P03');
});

check('cursor', async (client, rows) => {
  const cursor = client.query(new Cursor('select generate_series(1, $1::integer) as n', [100000]));
  assert.deepEqual([await cursor.read(2), await cursor.read(1)], [[{ n: 1 }, { n: 2 }], [{ n: 3 }]]);
  await cursor.close();
  assert.deepEqual(await rows('select 1'), [[1]]);
});

check('copy', async (client) => {
  await pipeline(Readable.from(['1,a\n2,"b', ',c"\n']), client.query(copy.from('copy item from stdin (format csv)')));
  assert.equal(await text(client.query(copy.to('copy (select * from item order by id) to stdout'))), '1\ta\n2\tb,c\n');
});

// The driver has no calls for browsing: programs query the catalog, with the numbers that describe a result.
check('browsing', async (client, rows) => {
  const [field] = (await client.query('select credit from shop.customer')).fields;
  assert.deepEqual(await rows('select format_type($1, $2)', field.dataTypeID, field.dataTypeModifier), [['numeric(10,2)']]);
  assert.deepEqual(await rows('select attname from pg_attribute where attrelid = $1 and attnum = $2', field.tableID, field.columnID), [['credit']]);
  assert.deepEqual(
    await rows('select column_name, data_type, is_nullable from information_schema.columns where table_schema = $1 and table_name = $2 order by ordinal_position', 'shop', 'purchase'),
    [['id', 'bigint', 'NO'], ['customer_id', 'integer', 'NO'], ['made', 'timestamp with time zone', 'YES']],
  );
});
