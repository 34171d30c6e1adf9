// Package lifecycle tests how statements, sessions and the server begin and end, above all when they
// end badly. Each test's cluster checks, as it stops, that no actor, message or memory is left held.
package lifecycle
