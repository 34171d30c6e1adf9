// Package loading tests external tables and the handling of bad rows, on real clusters and servers.
package loading
