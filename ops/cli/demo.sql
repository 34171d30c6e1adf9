-- A small warehouse of invented sales. The multipliers only scatter the values.
create schema demo;

create table demo.region (id int not null, name text not null) distributed replicated;
insert into demo.region values (0, 'North'), (1, 'East'), (2, 'South'), (3, 'West');

create table demo.customer (id int not null, name text not null, region int not null) distributed by (id);
insert into demo.customer select i, 'Customer ' || i, i * 37 % 101 % 4 from generate_series(1, 20000) i;

create table demo.sale (id bigint not null, customer int not null, day date not null, amount numeric(9, 2) not null) distributed by (id);
insert into demo.sale
select i, i * 7919 % 20000 + 1, date '2025-01-01' + (i * 31 % 365)::int, i * 104729 % 49999 * 0.01 + 1
from generate_series(1::bigint, 500000) i;
