package command

import (
	"context"
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"troupe/sql/bind"
	"troupe/sql/catalog"
	"troupe/sql/eval"
	"troupe/sql/logical"
	"troupe/sql/parse"
	"troupe/sql/partition"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// This file computes bounds, from FOR VALUES and from the classic START, END, EVERY and VALUES.

func (s *Scope) keyValue(ctx context.Context, key catalog.PartitionKey, expr *pg.Node) (types.Value, error) {
	if refs := parse.All[*pg.ColumnRef](expr); len(refs) > 0 {
		return types.Null, sqlerr.New(sqlerr.FeatureNotSupported, "cannot use column reference in partition bound expression").At(refs[0].Location)
	}
	bound, err := bind.Default(s.binding(ctx), expr, keyColumn(key))
	if err != nil {
		return types.Null, err
	}
	return eval.Value(bound, &s.Env)
}

// listBound returns the bound with the distinct values of some expressions.
func (s *Scope) listBound(ctx context.Context, p *catalog.Partitioning, exprs []*pg.Node) (bound partition.Bound, _ error) {
	for _, expr := range exprs {
		value, err := s.keyValue(ctx, p.Keys[0], expr)
		if err != nil {
			return bound, err
		}
		bound.In = append(bound.In, value)
	}
	bound.In = p.Scheme().Distinct(bound.In)
	return bound, nil
}

// cut reads one end of a range.
func (s *Scope) cut(ctx context.Context, p *catalog.Partitioning, exprs []*pg.Node, clause string) (cut partition.Cut, _ error) {
	if len(exprs) != len(p.Keys) {
		return cut, invalidTable("%s must specify exactly one value per partitioning column", clause)
	}
	var open string
	for i, expr := range exprs {
		var word string
		if fields := expr.GetColumnRef().GetFields(); len(fields) == 1 {
			word = map[string]string{"minvalue": "MINVALUE", "maxvalue": "MAXVALUE"}[fields[0].GetString_().GetSval()]
		}
		if open != "" && word != open {
			return cut, sqlerr.New(sqlerr.DatatypeMismatch, "every bound following %s must also be %[1]s", open)
		} else if open, cut.After = word, word == "MAXVALUE"; open != "" {
			continue
		}
		value, err := s.keyValue(ctx, p.Keys[i], expr)
		if err != nil {
			return cut, err
		} else if value.Null {
			return cut, invalidDefinition("cannot specify NULL in range bound")
		}
		cut.Values = append(cut.Values, value)
	}
	return cut, nil
}

func checkRange(p *catalog.Partitioning, bound partition.Bound, name string) error {
	if p.Scheme().Compare(bound.From, bound.To) >= 0 {
		return invalidDefinition("empty range bound specified for partition \"%s\"", name)
	}
	return nil
}

func wrongBound(p *catalog.Partitioning) *sqlerr.Error {
	return invalidTable("invalid bound specification for a %s partition", p.Strategy)
}

// declaredBound reads the FOR VALUES or DEFAULT of a partition with a name.
func (s *Scope) declaredBound(ctx context.Context, parent *catalog.Object, spec *pg.PartitionBoundSpec, name string) (bound partition.Bound, err error) {
	switch p := parent.Table.Partitioning; {
	case spec.IsDefault && p.Strategy == partition.Hash:
		return bound, invalidTable("a hash-partitioned table may not have a default partition")
	case spec.IsDefault:
		return partition.Bound{Default: true}, nil
	case spec.Strategy != p.Strategy.String()[:1]:
		return bound, wrongBound(p).At(spec.Location)
	case p.Strategy == partition.List:
		return s.listBound(ctx, p, spec.Listdatums)
	case p.Strategy == partition.Range:
		if bound.From, err = s.cut(ctx, p, spec.Lowerdatums, "FROM"); err != nil {
			return bound, err
		} else if bound.To, err = s.cut(ctx, p, spec.Upperdatums, "TO"); err != nil {
			return bound, err
		}
		return bound, checkRange(p, bound, name)
	case spec.Modulus <= 0:
		return bound, invalidTable("modulus for hash partition must be an integer value greater than zero")
	case spec.Remainder >= spec.Modulus:
		return bound, invalidTable("remainder for hash partition must be less than modulus")
	}
	return partition.Bound{Modulus: int(spec.Modulus), Remainder: int(spec.Remainder)}, nil
}

// classicBound reads an element's bound. A range is open at an end that it does not state.
func (s *Scope) classicBound(ctx context.Context, p *catalog.Partitioning, e parse.PartitionElement) (bound partition.Bound, err error) {
	isRange := e.Start != nil || e.End != nil || e.Every != nil
	switch {
	case p.Strategy == partition.Hash || len(p.Keys) > 1:
		return bound, sqlerr.Unsupported("the classic syntax for a hash key, or for a key of several columns,")
	case e.Default && (isRange || e.Values != nil):
		return bound, invalidTable("invalid use of boundary specification for DEFAULT partition")
	case e.Default:
		return partition.Bound{Default: true}, nil
	case !isRange && e.Values == nil:
		return bound, invalidTable("missing boundary specification in partition \"%s\" of type %s", e.Name, p.Strategy)
	case isRange != (p.Strategy == partition.Range):
		return bound, wrongBound(p)
	case !isRange:
		return s.listBound(ctx, p, e.Values)
	case e.Every != nil && (e.Start == nil || e.End == nil):
		return bound, invalidTable("EVERY clause requires START and END")
	}
	if bound.To.After = true; e.Start != nil {
		bound.From, err = s.classicCut(ctx, p, e.Start, "START", e.StartExclusive)
	}
	if err == nil && e.End != nil {
		bound.To, err = s.classicCut(ctx, p, e.End, "END", e.EndInclusive)
	}
	return bound, err
}

// lastValues has the highest value of each type in which every other has a next one.
var lastValues = map[types.Type]int64{
	types.Int2: math.MaxInt16, types.Int4: math.MaxInt32, types.Int8: math.MaxInt64,
	types.Date: math.MaxInt32 - 1, types.Timestamp: math.MaxInt64 - 1, types.Timestamptz: math.MaxInt64 - 1, types.Time: 24 * 3600 * 1_000_000,
}

// classicCut reads START or END, and moves it past its value if asked to.
func (s *Scope) classicCut(ctx context.Context, p *catalog.Partitioning, exprs []*pg.Node, clause string, past bool) (partition.Cut, error) {
	cut, err := s.cut(ctx, p, exprs, clause)
	last, discrete := lastValues[p.Keys[0].Type]
	switch {
	case err != nil || !past || len(cut.Values) == 0:
		return cut, err
	case !discrete:
		return cut, invalidTable("START EXCLUSIVE and END INCLUSIVE are not supported for a partition key of type %s", p.Keys[0].Type).
			WithHint("State the first value of the range, and the first after it.")
	case cut.Values[0].Word >= last:
		return partition.Cut{After: true}, nil
	}
	cut.Values[0].Word++
	return cut, nil
}

// closeRange moves the ends that a range does not state up to its nearest neighbours.
func closeRange(scheme partition.Scheme, bound *partition.Bound, e parse.PartitionElement, others []partition.Bound) {
	for _, other := range others {
		if other.Default {
			continue
		}
		if e.Start == nil && scheme.Compare(other.To, bound.To) < 0 && scheme.Compare(other.To, bound.From) > 0 {
			bound.From = other.To
		} else if e.End == nil && scheme.Compare(other.From, bound.From) > 0 && scheme.Compare(other.From, bound.To) < 0 {
			bound.To = other.From
		}
	}
}

// steps cuts a range into those of an EVERY.
func (s *Scope) steps(ctx context.Context, p *catalog.Partitioning, whole partition.Bound, every []*pg.Node) (ranges []partition.Bound, _ error) {
	if len(every) != 1 || len(whole.From.Values) == 0 || len(parse.All[*pg.ColumnRef](every[0])) > 0 {
		return nil, invalidTable("EVERY takes one constant, and a START that is one too")
	}
	col, scheme := catalog.Column{Name: "bound", Type: p.Keys[0].Type}, p.Scheme()
	sum := pg.MakeAExprNode(pg.A_Expr_Kind_AEXPR_OP, []*pg.Node{pg.MakeStrNode("+")}, pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(col.Name)}, -1), every[0], -1)
	next, err := bind.Generation(s.binding(ctx), &catalog.Object{Table: &catalog.Table{Columns: []catalog.Column{col}}}, sum, col)
	if err != nil {
		return nil, err
	}
	for from := whole.From; len(ranges) < maxPartitions; {
		value, err := eval.Value(next.Substitute(map[logical.ColumnID]*logical.Expr{1: logical.Const(from.Values[0], col.Type)}), &s.Env)
		to := partition.Cut{Values: []types.Value{value}}
		if sqlerr.Is(err, sqlerr.NumericValueOutOfRange) {
			to, err = whole.To, nil
		}
		switch {
		case err != nil:
			return nil, err
		case slices.Contains(to.Values, types.Null) || scheme.Compare(to, from) <= 0:
			return nil, invalidTable("EVERY must advance the bound")
		case scheme.Compare(to, whole.To) >= 0:
			return append(ranges, partition.Bound{From: from, To: whole.To}), nil
		}
		ranges, from = append(ranges, partition.Bound{From: from, To: to}), to
	}
	return nil, errTooManyPartitions
}

// splitBound returns what is left of a bound, and the part that SPLIT takes from it.
func (s *Scope) splitBound(ctx context.Context, p *catalog.Partitioning, old partition.Bound, a parse.PartitionAction) (rest, taken partition.Bound, err error) {
	rest, scheme := old, p.Scheme()
	switch {
	case p.Strategy == partition.Hash:
		return rest, taken, sqlerr.Unsupported("SPLIT of a hash partition")
	case p.Strategy == partition.Range && old.Default && a.At == nil:
		taken, err = s.classicBound(ctx, p, a.Element)
		return rest, taken, err
	case p.Strategy == partition.Range && old.Default:
		return rest, taken, invalidTable("AT clause cannot be used when splitting a default RANGE partition")
	case a.At == nil:
		return rest, taken, invalidTable("START and END can only split the default partition of a RANGE key").WithHint("Use AT.")
	case p.Strategy == partition.Range:
		if rest.To, err = s.cut(ctx, p, a.At, "AT"); err == nil && (scheme.Compare(old.From, rest.To) >= 0 || scheme.Compare(rest.To, old.To) >= 0) {
			err = invalidDefinition("AT clause parameter is not inside the range of the partition")
		}
		return rest, partition.Bound{From: rest.To, To: old.To}, err
	}
	if taken, err = s.listBound(ctx, p, a.At); err != nil || old.Default {
		return rest, taken, err
	}
	// The values that are taken come first, so the rest are those that follow them.
	switch all := scheme.Distinct(slices.Concat(taken.In, old.In)); {
	case len(all) > len(old.In):
		err = invalidDefinition("AT clause parameter is not a member of the target partition specification")
	case len(all) == len(taken.In):
		err = invalidDefinition("AT clause cannot contain all values in the partition to be split")
	default:
		rest.In = all[len(taken.In):]
	}
	return rest, taken, err
}
