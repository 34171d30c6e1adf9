// Package crash tests that a cluster which dies at any moment keeps every acknowledged transaction,
// and no part of any other.
package crash
