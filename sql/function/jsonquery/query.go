// Package jsonquery evaluates a jsonpath on a jsonb.
package jsonquery

import (
	"errors"

	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/types/jsonb"
	"troupe/sql/types/jsonpath"
	"troupe/sql/types/jsontext"
)

// Query is a path with all that it needs besides a document. One task uses it at a time.
type Query struct {
	Path *jsonpath.Path
	// Variables is an object, or nil.
	Variables jsonb.Value
	// Silent makes a fault of the data end the results, rather than fail the statement.
	Silent bool
	// Clock is nil if times with and without a zone must not be compared.
	Clock *types.Clock
	// Poll is called now and then. Its error ends the query.
	Poll func() error

	root jsonb.Value
	// made counts the objects that keyvalue() has made.
	made int64
	// depth counts the steps that are running, and held the bytes of the items that they have collected.
	depth, held int
	steps       uint16
}

const (
	maxRunningSteps = 5 * jsontext.MaxDepth
	maxHeldBytes    = 256 << 20
)

// item is a JSON value, or a moment with the string that shows it.
type item struct {
	jsonb.Value
	moment *moment
	// origin numbers the value that the item is a part of, if that is not the document.
	origin *origin
}

func (it item) part(v jsonb.Value) item { return item{Value: v, origin: it.origin} }

func (it item) isString() bool { return it.Kind() == jsontext.String && it.moment == nil }

// scope is what a step knows of those around it.
type scope struct {
	current item
	// last is the last index of the array that is being subscripted.
	last int
	// lenient lets a step that does not fit its item give nothing.
	lenient bool
}

// sink takes the results of a chain. A nil one asks only whether there are any, and the first then gives errEnough.
type sink func(item) error

var errEnough = errors.New("no more items are needed")

// dataFault is an error that makes a predicate unknown, and that Silent hides.
type dataFault struct{ error }

func (f dataFault) Unwrap() error { return f.error }

func fault(code sqlerr.Code, format string, args ...any) error {
	return dataFault{sqlerr.New(code, format, args...)}
}

func isFault(err error) bool { return err != nil && errors.As(err, new(dataFault)) }

func (q *Query) run(document jsonb.Value, out sink) (hidden bool, err error) {
	if q.Variables != nil && q.Variables.Kind() != jsontext.Object {
		return false, sqlerr.New(sqlerr.InvalidParameterValue, `"vars" argument is not an object`).
			WithDetail(`Jsonpath parameters should be encoded as key-value pairs of "vars" object.`)
	}
	q.root, q.made, q.held = document, 0, 0
	err = q.chain(q.Path.Root, item{Value: document}, scope{current: item{Value: document}, lenient: !q.Path.Strict}, out)
	if q.Silent && isFault(err) {
		return true, nil
	}
	return false, err
}

// Each passes the results to a function, and stops at its first error.
func (q *Query) Each(document jsonb.Value, take func(jsonb.Value) error) error {
	_, err := q.run(document, func(it item) error { return take(it.Value) })
	return err
}

// Exists tells whether there is any result.
func (q *Query) Exists(document jsonb.Value) (Truth, error) {
	found, out := false, sink(nil)
	if q.Path.Strict {
		out = func(item) error { found = true; return nil }
	}
	switch hidden, err := q.run(document, out); {
	case errors.Is(err, errEnough):
		return True, nil
	case hidden || err != nil:
		return Unknown, err
	}
	return truthOf(found), nil
}

// Match gives the only result, which must be a boolean or null.
func (q *Query) Match(document jsonb.Value) (Truth, error) {
	count, kind := 0, jsontext.Null
	err := q.Each(document, func(v jsonb.Value) error {
		count, kind = count+1, v.Kind()
		return nil
	})
	switch {
	case err == nil && count == 1 && (kind == jsontext.True || kind == jsontext.False):
		return truthOf(kind == jsontext.True), nil
	case err != nil || q.Silent || count == 1 && kind == jsontext.Null:
		return Unknown, err
	}
	return Unknown, sqlerr.New(sqlerr.SingletonJSONItemRequired, "single boolean result is expected")
}

func (q *Query) tick() error {
	if q.steps++; q.steps == 0 {
		return q.Poll()
	}
	return nil
}

// collect appends the results of an operand. If asked to, a lax path takes an array's elements in its place.
// The caller restores q.held when it is done with them.
func (q *Query) collect(items []item, n *jsonpath.Node, s scope, unwrap bool) ([]item, error) {
	const itemBytes = 80 // With room for the slice to grow.
	err := q.chain(n, s.current, s, func(it item) error {
		before := len(items)
		if !unwrap || q.Path.Strict || it.Kind() != jsontext.Array {
			items = append(items, it)
		} else {
			for element := range it.Elements() {
				items = append(items, it.part(element))
			}
		}
		if q.held += (len(items) - before) * itemBytes; it.Kind() == jsontext.Number || it.origin != nil {
			q.held += len(it.Value) // It may have been computed.
		}
		if q.held > maxHeldBytes {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "the operands of a jsonpath exceed %d bytes", maxHeldBytes)
		}
		return nil
	})
	return items, err
}

func (q *Query) release(held int) { q.held = held }
