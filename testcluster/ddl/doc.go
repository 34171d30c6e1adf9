// Package ddl tests what scripts against PostgreSQL cannot: Greenplum's clauses, definitions
// that change under other sessions, and what is left of them after a restart. It has only tests.
package ddl
