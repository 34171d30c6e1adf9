package schedule

import (
	"testing"
	"time"

	"troupe/sql/sqlerr"
)

func TestSchedulesAreCronsAndInUTC(t *testing.T) {
	// This is a Friday, 10:30 in UTC.
	now := time.Date(2027, 1, 1, 19, 30, 0, 0, time.FixedZone("east", 9*3600))
	for text, want := range map[string]string{
		"59 seconds": "2027-01-01 10:30:59", "*/5 * * * *": "2027-01-01 10:35:00", "0 12 * * *": "2027-01-01 12:00:00", "@daily": "2027-01-02 00:00:00",
		"0 0 * * 7": "2027-01-03 00:00:00", "0 0 13 * mon": "2027-01-04 00:00:00", "0 0 L * *": "2027-01-31 00:00:00", "0 0 29 2 *": "2028-02-29 00:00:00",
	} {
		if next, err := Parse(text); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := next(now).UTC().Format(time.DateTime); got != want {
			t.Errorf("%q is due at %s, want %s", text, got, want)
		}
	}
	for _, text := range []string{"", "0 seconds", "60 seconds", "* * * *", "* * * * * *", "61 * * * *", "*/0 * * * *", "0 0 30 2 *", "@every 1s", "@manual", "TZ=Asia/Tokyo * * * * *"} {
		if _, err := Parse(text); !sqlerr.Is(err, sqlerr.InvalidParameterValue) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
