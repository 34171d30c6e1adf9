// Package schedule runs tasks. It lives only while its host is the coordinator, and keeps nothing of its own:
// tasks are in the catalog and their runs in the coordinator's store, so the standby goes on with them.
package schedule

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"

	"troupe/sql/sqlerr"
)

// Schedule gives the first time after another at which a task is due, or the zero time if there is none.
type Schedule func(after time.Time) time.Time

var (
	interval = regexp.MustCompile(`(?i)^\s*(\d{1,2})\s+seconds?\s*$`)
	// As in cron itself, a day is taken if either its weekday or its number is.
	fields = cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.DowOrDom | cron.DomL | cron.Descriptor)
)

// Parse reads cron's five fields, which are in UTC, or "N seconds".
func Parse(text string) (Schedule, error) {
	invalid := sqlerr.New(sqlerr.InvalidParameterValue, "invalid schedule: %s", text).
		WithHint("Use cron's five fields, such as '5 4 * * *', or an interval from '1 second' to '59 seconds'.")
	if match := interval.FindStringSubmatch(text); match != nil {
		seconds, _ := strconv.Atoi(match[1]) // It is one or two digits.
		if seconds < 1 || seconds > 59 {
			return nil, invalid
		}
		return func(after time.Time) time.Time { return after.Add(time.Duration(seconds) * time.Second) }, nil
	}
	parsed, err := fields.Parse("TZ=UTC " + strings.TrimSpace(text))
	if _, byFields := parsed.(*cron.SpecSchedule); err != nil {
		return nil, invalid.WithDetail("%v", err)
	} else if !byFields {
		return nil, invalid
	} else if parsed.Next(time.Now()).IsZero() {
		return nil, invalid.WithDetail("It names no day that will come.")
	}
	return parsed.Next, nil
}
