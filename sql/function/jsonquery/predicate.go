package jsonquery

import (
	"bytes"
	"errors"

	"troupe/sql/types/jsonb"
	"troupe/sql/types/jsonpath"
	"troupe/sql/types/jsontext"
)

// Truth is the result of a predicate.
type Truth uint8

// The truths, in the order in which AND takes the least.
const (
	False Truth = iota
	Unknown
	True
)

func truthOf(b bool) Truth {
	if b {
		return True
	}
	return False
}

// unknownIfFault lets only the errors through that are not the data's.
func unknownIfFault(err error) (Truth, error) {
	if isFault(err) {
		return Unknown, nil
	}
	return Unknown, err
}

func (q *Query) test(n *jsonpath.Node, s scope) (Truth, error) {
	q.depth++
	defer func() { q.depth-- }()
	switch n.Op {
	case jsonpath.And, jsonpath.Or:
		left, err := q.test(n.Left, s)
		if err != nil || left == truthOf(n.Op == jsonpath.Or) {
			return left, err
		}
		right, err := q.test(n.Right, s)
		if n.Op == jsonpath.Or {
			return max(left, right), err
		}
		return min(left, right), err
	case jsonpath.Not:
		truth, err := q.test(n.Left, s)
		return True - truth, err
	case jsonpath.IsUnknown:
		truth, err := q.test(n.Left, s)
		return truthOf(truth == Unknown), err
	case jsonpath.Exists:
		found, err := q.exists(n.Left, s)
		if err != nil {
			return unknownIfFault(err)
		}
		return truthOf(found), nil
	}
	return q.testPairs(n, s)
}

// exists runs a strict path to its end, since a later fault would count.
func (q *Query) exists(n *jsonpath.Node, s scope) (found bool, err error) {
	if q.Path.Strict {
		err = q.chain(n, s.current, s, func(item) error { found = true; return nil })
	} else if err = q.chain(n, s.current, s, nil); errors.Is(err, errEnough) {
		return true, nil
	}
	return found, err
}

// testPairs is true if any pair of the operands' items passes. One that cannot be tested outweighs that in a strict path.
func (q *Query) testPairs(n *jsonpath.Node, s scope) (Truth, error) {
	defer q.release(q.held)
	lefts, err := q.collect(nil, n.Left, s, true)
	rights := []item{{}}
	if n.Right != nil && err == nil {
		rights, err = q.collect(nil, n.Right, s, n.Op != jsonpath.StartsWith)
	}
	if err != nil {
		return unknownIfFault(err)
	}
	result, decisive := False, True
	if q.Path.Strict {
		decisive = Unknown
	}
	for _, left := range lefts {
		for _, right := range rights {
			truth, err := q.testPair(n, left, right)
			if err != nil || truth == decisive {
				return truth, err
			}
			result = max(result, truth)
		}
	}
	return result, nil
}

func (q *Query) testPair(n *jsonpath.Node, left, right item) (Truth, error) {
	switch err := q.tick(); {
	case err != nil:
		return Unknown, err
	case n.Op == jsonpath.LikeRegex && left.isString():
		n.Regexp.CheckCancelled = q.Poll
		found, err := n.Regexp.Match(left.Scalar())
		return truthOf(found), err
	case n.Op == jsonpath.StartsWith && left.isString() && right.isString():
		return truthOf(bytes.HasPrefix(left.Scalar(), right.Scalar())), nil
	case n.Op == jsonpath.LikeRegex || n.Op == jsonpath.StartsWith:
		return Unknown, nil
	case (left.Kind() == jsontext.Null) != (right.Kind() == jsontext.Null):
		return truthOf(n.Op == jsonpath.NotEqual), nil
	case left.moment != nil && right.moment != nil && left.moment.dated == right.moment.dated:
		order, err := q.compareMoments(*left.moment, *right.moment)
		return accepts(n.Op, order), err
	case !left.Kind().IsScalar() || left.typeName() != right.typeName():
		return Unknown, nil
	}
	return accepts(n.Op, jsonb.Compare(left.Value, right.Value)), nil
}

func accepts(op jsonpath.Op, order int) Truth {
	switch {
	case order < 0:
		return truthOf(op == jsonpath.Less || op == jsonpath.LessOrEqual || op == jsonpath.NotEqual)
	case order > 0:
		return truthOf(op == jsonpath.Greater || op == jsonpath.GreaterOrEqual || op == jsonpath.NotEqual)
	}
	return truthOf(op == jsonpath.Equal || op == jsonpath.LessOrEqual || op == jsonpath.GreaterOrEqual)
}
