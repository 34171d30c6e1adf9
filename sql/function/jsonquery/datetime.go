package jsonquery

import (
	"bytes"
	"cmp"

	"troupe/sql/function/picture"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
	"troupe/sql/types/jsonb"
)

// moment is a date, or a time or timestamp with or without a zone.
type moment struct {
	dated, timed, zoned bool
	// These are local, and offset is in seconds east of Greenwich.
	date, sinceMidnight, offset int64
}

func (m moment) typeName() string {
	switch {
	case !m.timed:
		return "date"
	case m.dated && m.zoned:
		return "timestamp with time zone"
	case m.dated:
		return "timestamp without time zone"
	case m.zoned:
		return "time with time zone"
	}
	return "time without time zone"
}

// isoTemplates are tried in turn by datetime() without an argument.
var isoTemplates = func() []picture.Time {
	all := []picture.Time{picture.NewTime("yyyy-mm-dd")}
	for _, date := range []string{"", "yyyy-mm-dd ", `yyyy-mm-dd"T"`} {
		for _, rest := range []string{".USTZH:TZM", ".USTZH", "TZH:TZM", "TZH", ".US", ""} {
			all = append(all, picture.NewTime(date+"HH24:MI:SS"+rest))
		}
	}
	return all
}()

func datetime(it item, template jsonb.Value) (item, error) {
	if !it.isString() {
		return it, fault(sqlerr.InvalidJSONDatetimeArgument, "jsonpath item method .datetime() can only be applied to a string")
	}
	text := string(it.Scalar())
	if template != nil {
		t := picture.NewTime(string(template.Scalar()))
		if err := t.CheckStandard(); err != nil {
			return it, err
		}
		return readMoment(t, text)
	}
	for _, t := range isoTemplates {
		if found, err := readMoment(t, text); err == nil {
			return found, nil
		}
	}
	return it, dataFault{sqlerr.New(sqlerr.InvalidJSONDatetimeArgument, `datetime format is not recognized: "%s"`, text).
		WithHint("Use a datetime template argument to specify the input data format.")}
}

func readMoment(t picture.Time, text string) (item, error) {
	found, err := t.ReadStandard(text)
	if err != nil {
		return item{}, dataFault{err}
	}
	m, zone := moment{sinceMidnight: found.SinceMidnight}, types.Zone{}
	switch m.dated, m.timed, m.zoned = t.Parts(); {
	case !m.timed && !m.dated:
		return item{}, fault(sqlerr.InvalidDatetimeFormat, "datetime format is not dated and not timed")
	case !m.timed && m.zoned:
		return item{}, fault(sqlerr.InvalidDatetimeFormat, "datetime format is zoned but not timed")
	case m.zoned:
		zone = *found.Zone
		m.offset = zone.Offset(0)
	}
	if m.dated {
		m.date = found.Date
	}
	var shown []byte
	switch instant, inRange := zone.InstantOn(m.date, m.sinceMidnight); {
	case !m.timed && types.DateInRange(m.date):
		shown = types.AppendText(nil, types.Date, types.IntValue(m.date), zone)
	case !m.timed || !inRange:
		return item{}, fault(sqlerr.DatetimeFieldOverflow, `date or time out of range: "%s"`, text)
	case m.zoned:
		shown = types.AppendJSONTimestamp(nil, types.Timestamptz, instant, zone)
	default:
		shown = types.AppendJSONTimestamp(nil, types.Timestamp, instant, zone)
	}
	if !m.dated {
		_, shown, _ = bytes.Cut(shown, []byte("T"))
	}
	return item{Value: jsonb.NewString(string(shown)), moment: &m}, nil
}

// compareMoments takes two that both have a date, or that both have none.
func (q *Query) compareMoments(a, b moment) (int, error) {
	if a.zoned != b.zoned {
		local, zoned := &a, b
		if a.zoned {
			local, zoned = &b, a
		}
		if q.Clock == nil {
			return 0, sqlerr.New(sqlerr.FeatureNotSupported, "cannot convert value from %s to %s without time zone usage", local.typeName(), zoned.typeName()).
				WithHint("Use *_tz() function for time zone support.")
		}
		date := local.date
		if !local.dated {
			date, _ = types.SplitTimestamp(q.Clock.Zone.Local(q.Clock.Now))
		}
		wall, wallOK := types.JoinTimestamp(date, local.sinceMidnight)
		if instant, ok := q.Clock.Zone.InstantOn(date, local.sinceMidnight); ok && wallOK {
			local.offset = (wall - instant) / types.MicrosPerSecond
		}
	}
	// Dates reach further than microseconds can count, and days that far apart decide alone.
	days := min(max(a.date-b.date, -3), 3)
	order := cmp.Compare((days*24*3600-a.offset+b.offset)*types.MicrosPerSecond+a.sinceMidnight, b.sinceMidnight)
	if !a.dated {
		return cmp.Or(order, cmp.Compare(b.offset, a.offset)), nil
	}
	return order, nil
}
