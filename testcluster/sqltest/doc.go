// Package sqltest checks SQL on real clusters, through the wire protocol. It has only tests:
//
//   - Scripts: each testdata/NAME.sql must give NAME.out, which -record takes from PostgreSQL.
//   - Plans: what EXPLAIN must, and must not, show.
//   - SQLite's sqllogictest files, from the folder that TROUPE_TEST_SQLLOGICTEST names.
package sqltest
