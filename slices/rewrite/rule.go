package rewrite

// Rules is a set of the rules of planning that change only speed. Tests turn them off, to check that.
type Rules uint

// The optional rules.
const (
	InlineShares Rules = 1 << iota
	FilterShares
	LiftConditions
	JoinFilters
	DirectDispatch
	IndexScans
	PartialAggregates
	ExhaustiveJoinOrder
)

// RuleNames names the rules, in order.
var RuleNames = []string{
	"inline_shares", "filter_shares", "lift_conditions", "join_filters", "direct_dispatch", "index_scans", "partial_aggregates", "exhaustive_join_order",
}

// Has reports whether a rule is in the set.
func (r Rules) Has(rule Rules) bool { return r&rule != 0 }
