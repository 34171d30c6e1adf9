package function

import (
	"cmp"

	"troupe/sql/function/jsonquery"
	"troupe/sql/types"
	"troupe/sql/types/jsonb"
	"troupe/sql/types/jsonpath"
	"troupe/sql/types/jsontext"
	"troupe/sql/vector"
)

func init() {
	noVariables := types.Value{Bytes: string(jsonb.Empty(jsontext.Object).AppendStored(nil))}
	for suffix, volatility := range map[string]Volatility{"": Immutable, "_tz": Stable} {
		zoned := volatility == Stable
		declare := func(name string, result types.Type, kernel Kernel) *Func {
			return define("jsonb_path_"+name+suffix, result, kernel, types.JSONB, types.JSONPath, types.JSONB, types.Bool).
				withParameters("target path vars silent", noVariables, types.BoolValue(false)).withVolatility(volatility)
		}
		declare("exists", types.Bool, querying(zoned, addTruth((*jsonquery.Query).Exists)))
		declare("match", types.Bool, querying(zoned, addTruth((*jsonquery.Query).Match)))
		declare("query_first", types.JSONB, querying(zoned, addFirstMatch))
		declare("query_array", types.JSONB, querying(zoned, addAllMatches))
		declare("query", types.JSONB, nil).Rows = func(s *Series) error {
			if s.Memo == nil {
				s.Memo = new(pathQuery)
			}
			q := s.Memo.(*pathQuery)
			if err := q.prepare(s.Env, zoned, []byte(s.Args[1].Bytes)); err != nil {
				return err
			}
			q.Variables, q.Silent = jsonb.Open([]byte(s.Args[2].Bytes)), s.Args[3].Word != 0
			return q.Each(jsonb.Open([]byte(s.Args[0].Bytes)), func(v jsonb.Value) error {
				addJSON(s.Out, types.JSONB, v)
				return s.Added()
			})
		}
	}
	define("@?", types.Bool, querying(false, addTruth((*jsonquery.Query).Exists)), types.JSONB, types.JSONPath)
	define("@@", types.Bool, querying(false, addTruth((*jsonquery.Query).Match)), types.JSONB, types.JSONPath)
}

// pathQuery keeps the path of the latest row.
type pathQuery struct {
	jsonquery.Query
	written string
	builder jsonb.Builder
}

func (q *pathQuery) prepare(env *Env, zoned bool, path []byte) (err error) {
	if q.Poll == nil {
		q.Poll = env.CheckCancelled
	}
	if zoned && q.Clock == nil {
		q.Clock = new(env.Clock())
	}
	if q.written != string(path) {
		q.written = ""
		if q.Path, err = jsonpath.Parse(string(path)); err == nil {
			q.written = string(path)
		}
	}
	return err
}

type pathAnswer func(c *Call, q *pathQuery, document jsonb.Value) error

// querying returns the kernel of a function of a document and a path. An operator has no more arguments, and is silent.
func querying(zoned bool, add pathAnswer) Kernel {
	return eachRow(func(c *Call, row int) error {
		q := memoOf[pathQuery](c)
		if err := q.prepare(c.Env, zoned, c.text(1, row)); err != nil {
			return err
		}
		if q.Silent = true; len(c.Args) > 2 {
			q.Variables, q.Silent = c.jsonb(2, row), c.integer(3, row) != 0
		}
		return add(c, q, c.jsonb(0, row))
	})
}

func addTruth(ask func(*jsonquery.Query, jsonb.Value) (jsonquery.Truth, error)) pathAnswer {
	return func(c *Call, q *pathQuery, document jsonb.Value) error {
		truth, err := ask(&q.Query, document)
		c.Out.AppendValue(types.Value{Null: truth == jsonquery.Unknown, Word: oneIf(truth == jsonquery.True)})
		return err
	}
}

// addFirstMatch runs the path to its end, since a later fault counts.
func addFirstMatch(c *Call, q *pathQuery, document jsonb.Value) error {
	var first jsonb.Value
	err := q.Each(document, func(v jsonb.Value) error {
		if first == nil {
			first = v
		}
		return nil
	})
	addJSON(c.Out, types.JSONB, first)
	return err
}

func addAllMatches(c *Call, q *pathQuery, document jsonb.Value) error {
	b, start := &q.builder, len(c.Out.Heap)
	b.Begin(c.Out.Heap)
	b.Open(jsontext.Array)
	err := q.Each(document, func(v jsonb.Value) error {
		b.Add(v)
		heap, err := b.Finish()
		return cmp.Or(err, c.checkRoom(heap, 0))
	})
	if b.Close(); err != nil {
		return err
	}
	c.Out.Heap, err = b.Finish()
	c.Out.AppendWord(vector.Span(start, len(c.Out.Heap)-start))
	return err
}
