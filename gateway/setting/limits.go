package setting

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"troupe/slices/rewrite"
	"troupe/slices/task"
)

// sizeUnits are each 1024 times the one before.
var sizeUnits = []string{"B", "kB", "MB", "GB", "TB"}

// parseKilobytes reads a size. A plain number is of kilobytes.
func parseKilobytes(text string) (int64, bool) {
	text = strings.TrimSpace(text)
	number := strings.TrimRight(text, "BkMGT ")
	amount, err := strconv.ParseFloat(number, 64)
	unit := 1
	if number != text {
		unit = slices.Index(sizeUnits, strings.TrimSpace(text[len(number):]))
	}
	amount = math.Round(math.Ldexp(amount, 10*(unit-1)))
	return int64(amount), err == nil && unit >= 0 && math.Abs(amount) <= math.MaxInt32
}

// size checks an amount of memory or disk of at least so many kilobytes.
func size(least int64) check {
	return func(name, value string) (string, error) {
		amount, ok := parseKilobytes(value)
		if !ok || amount < least {
			return "", invalid(name, value)
		} else if amount <= 0 {
			return strconv.FormatInt(amount, 10), nil
		}
		unit := 1
		for ; amount%1024 == 0 && unit < len(sizeUnits)-1; unit++ {
			amount /= 1024
		}
		return fmt.Sprint(amount, sizeUnits[unit]), nil
	}
}

func upTo(most int) check { return between(0, most) }

func between(least, most int) check {
	return func(name, value string) (string, error) {
		if n, err := strconv.Atoi(value); err != nil || n < least || n > most {
			return "", invalid(name, value)
		}
		return value, nil
	}
}

// Number returns a parameter that is an integer.
func (s *Settings) Number(name string) int {
	n, _ := strconv.Atoi(s.Get(name)) // SET has checked it.
	return n
}

// Limits returns what a statement may use on each segment. SET has checked the values.
func (s *Settings) Limits() (limits task.Limits) {
	if text, ok := s.current["statement_mem"]; ok {
		kilobytes, _ := parseKilobytes(text)
		limits.MemoryBytes = kilobytes << 10
	}
	if text, ok := s.current["temp_file_limit"]; ok && text != "-1" {
		kilobytes, _ := parseKilobytes(text)
		limits.FileBytes = max(kilobytes<<10, 1)
	}
	if text, ok := s.current["troupe.batch_rows"]; ok {
		limits.BatchRows, _ = strconv.Atoi(text)
	}
	if text, ok := s.current["troupe.workers"]; ok {
		limits.Workers, _ = strconv.Atoi(text)
	}
	return limits
}

func ruleNames(name, value string) (string, error) {
	if given, ok := SplitNames(value); !ok || slices.ContainsFunc(given, func(rule string) bool { return !slices.Contains(rewrite.RuleNames, rule) }) {
		return "", invalid(name, value)
	}
	return value, nil
}

// RulesOff returns the optional rules that the planner is not to use.
func (s *Settings) RulesOff() (off rewrite.Rules) {
	given, _ := SplitNames(s.current["troupe.rules_off"])
	for _, rule := range given {
		off |= 1 << slices.Index(rewrite.RuleNames, rule)
	}
	return off
}

// maxWorkers is the most tasks that may share a slice on one segment.
const maxWorkers = 256
