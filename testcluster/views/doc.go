// Package views tests materialized views, tasks and the foreign tables of postgres_fdw.
package views
