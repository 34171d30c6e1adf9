// Package drivers runs PostgreSQL's real drivers against Troupe. Each program in testdata checks its own expectations,
// and also runs against the PostgreSQL that package oracle names, which shows that they are right.
package drivers
