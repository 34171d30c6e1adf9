// Package tools tests Troupe with PostgreSQL's own programs, psql and pg_dump.
//
// It runs each that it finds in the folders of TROUPE_TEST_TOOLS, a list like PATH, or else the one on PATH.
// A test that finds none is skipped, unless TROUPE_TEST_CLIENTS is 1.
package tools
