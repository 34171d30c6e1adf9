-- Makes aggregate.jsonl on PostgreSQL 16: psql -XAtq -f aggregate.sql > aggregate.jsonl
create function pg_temp.answer(call text, type text, input text[]) returns json language plpgsql as $$
declare answer json;
begin
  execute format('select json_build_array(pg_typeof(r)::text, case when r is not null then format(''%%s'', r) end)
    from (select %s r from (select v::%s x from unnest($1) v) i) o', call, type) into answer using input;
  return answer;
exception
  when undefined_function then return null;
  when data_exception then return json_build_array('error', sqlstate);
end $$;

select json_build_object('type', type, 'input', input, 'answers', (
  select json_strip_nulls(json_object_agg(name, pg_temp.answer(
    name || case name when 'string_agg' then '(x, x)' else '(x)' end, type, input)))
  from unnest('{count,sum,avg,min,max,bool_and,bool_or,every,string_agg,var_pop,var_samp,variance,stddev_pop,stddev_samp,stddev}'::text[]) name))
from (values
  ('int2', '{}'::text[]), ('int2', '{32767,32767,NULL,-5}'),
  ('int4', '{NULL,NULL}'), ('int4', '{7}'), ('int4', '{2147483647,2147483647,-2147483648,1,NULL,12}'), ('int4', '{3,3,3}'),
  ('int8', '{9223372036854775807,9223372036854775807,9223372036854775806,NULL,4}'),
  ('int8', '{-9223372036854775808,-9223372036854775808}'), ('int8', '{1,2,4}'),
  ('numeric', '{}'), ('numeric', '{NULL,1.50,NULL,2.25,-0.75}'), ('numeric', '{1,2.5,3.125,0,0.00000}'),
  ('numeric', '{1.0,1.00,1}'), ('numeric', '{1.000,5,1.0,5.0}'), ('numeric', '{0.00,0}'), ('numeric', '{NaN}'),
  ('numeric', '{9223372036854775807,0.1,9223372036854775807,0.000000000000000000000001,7}'),
  ('numeric', '{1e50,-1e50,0.5,123456789012345678901234567890.123}'), ('numeric', '{0.00000001,0.00000003,0.000000071}'),
  ('numeric', '{1,NaN,2}'), ('numeric', '{1.5,Infinity,2}'), ('numeric', '{-Infinity,3.25,Infinity}'), ('numeric', '{-Infinity,NULL}'),
  ('float4', '{0.1,0.2,0.3,NULL,16777216}'), ('float4', '{3e38,3e38}'),
  ('float8', '{NULL}'), ('float8', '{0.1,0.2,0.3,NULL,-7.25}'), ('float8', '{-0}'), ('float8', '{0,-0}'), ('float8', '{Infinity}'),
  ('float8', '{1e308,1e308}'), ('float8', '{1e200,-1e200}'), ('float8', '{1,Infinity,2}'), ('float8', '{Infinity,-Infinity}'),
  ('float8', '{1,NaN,-Infinity}'), ('float8', '{100000003,100000004,100000006,100000007}'),
  ('bool', '{NULL}'), ('bool', '{t,NULL,t}'), ('bool', '{t,f}'), ('bool', '{f,NULL}'),
  ('text', '{NULL}'), ('text', '{""}'), ('text', '{b,NULL,"",é,Z,abc}'), ('text', '{first,"a ",a}'),
  ('bpchar', '{"a ",a,"b","b  ",NULL}'),
  ('date', '{2020-02-29,NULL,1999-12-31,infinity}'), ('timestamp', '{infinity}'), ('timestamp', '{-infinity,"2001-01-01 10:00"}'),
  ('interval', '{NULL}'), ('interval', '{"1 mon","30 days",NULL,"1 day","24:00:00"}'), ('interval', '{"1 year 3 days","-00:00:01",5s}'),
  ('interval', '{"2147483647 days","1 day"}')
) cases (type, input);
