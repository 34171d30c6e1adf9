// Package crash tests that a cluster which dies at any moment keeps every acknowledged transaction,
// and no part of any other; and that a full or damaged disk costs no more than it must.
package crash
