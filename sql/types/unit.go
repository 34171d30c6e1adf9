package types

// Unit is a unit of time.
type Unit uint8

// The units, from the smallest. NoUnit stands for a name that is none of them.
const (
	NoUnit Unit = iota
	Microsecond
	Millisecond
	Second
	Minute
	Hour
	Day
	Week
	Month
	Quarter
	Year
	Decade
	Century
	Millennium
)

// unitNameBytes is how much of a unit's name counts.
const unitNameBytes = 10

var unitNames = numberedNames(
	"us usec usecs usecond useconds microsecon",
	"ms msec msecs msecond mseconds millisecon",
	"s sec secs second seconds",
	"m min mins minute minutes",
	"h hr hrs hour hours",
	"d day days",
	"w week weeks",
	"mon mons month months",
	"qtr quarter",
	"y yr yrs year years",
	"dec decs decade decades",
	"c cent century centuries",
	"mil mils millennia millennium",
)

// UnitNamed returns the unit that has a name, given in lower case.
func UnitNamed(name string) Unit { return Unit(unitNames[name[:min(len(name), unitNameBytes)]]) }

// Length returns an interval of one unit, which has just one part that is not zero.
func (u Unit) Length() Duration {
	return [...]Duration{
		Microsecond: {Micros: 1},
		Millisecond: {Micros: 1000},
		Second:      {Micros: MicrosPerSecond},
		Minute:      {Micros: MicrosPerMinute},
		Hour:        {Micros: MicrosPerHour},
		Day:         {Days: 1},
		Week:        {Days: 7},
		Month:       {Months: 1},
		Quarter:     {Months: 3},
		Year:        {Months: MonthsPerYear},
		Decade:      {Months: 10 * MonthsPerYear},
		Century:     {Months: 100 * MonthsPerYear},
		Millennium:  {Months: 1000 * MonthsPerYear},
	}[u]
}
