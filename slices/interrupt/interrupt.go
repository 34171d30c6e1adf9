// Package interrupt ends the planning of a query from any depth. The rewrites and the optimizer
// are recursions over trees that cannot otherwise fail, and so return no errors.
package interrupt

import "context"

type raised struct{ err error }

// Raise unwinds to the nearest Catch.
func Raise(err error) { panic(raised{err}) }

// Check raises the cause of a context that has ended.
func Check(ctx context.Context) {
	if ctx.Err() != nil {
		Raise(context.Cause(ctx))
	}
}

// Catch, when deferred, stores an error that has been raised.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case raised:
		*err = r.err
	default:
		panic(r)
	}
}
