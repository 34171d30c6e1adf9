-- What every client finds when it browses.
create schema shop;
create type shop.mood as enum ('sad', 'glad');
create type shop.place as (city text, zip integer);
create domain shop.quantity as integer check (value > 0);
create table shop.customer (
    id serial primary key,
    name varchar(40) not null,
    credit numeric(10, 2) default 0,
    mood shop.mood,
    tags text[],
    constraint credit_limit check (credit < 999.99),
    constraint customer_name unique (id, name)
);
create table shop.purchase (
    id bigint generated always as identity,
    customer_id integer not null references shop.customer on delete cascade,
    made timestamptz,
    primary key (customer_id, id)
);
create index purchase_made on shop.purchase (made desc);
create view shop.names as select name from shop.customer;
