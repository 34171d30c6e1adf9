package external

import (
	"cmp"
	"errors"
	"io"
	"strconv"
	"strings"

	"troupe/sql/sqlerr"
	"troupe/sql/vector"
)

// Greenplum's defaults: a percentage counts from percentThreshold rows on, and a load whose first initialBadRows are all bad fails.
const (
	percentThreshold = 300
	initialBadRows   = 1000
)

// A reader keeps up to MaxLoggedBytes of bad rows for the log, and up to maxRawBytes of each.
const (
	MaxLoggedBytes = 4 << 20
	maxRawBytes    = 32 << 10
	maxErrorBytes  = 1 << 10
)

// Logging says what becomes of bad rows.
type Logging uint8

// A log is dropped with its table, unless it is persistent.
const (
	NotLogged Logging = iota
	Logged
	LoggedPersistently
)

// RejectLimit is a LOG ERRORS SEGMENT REJECT LIMIT clause.
type RejectLimit struct {
	// Count is the number or the Percent of bad rows at which a load fails.
	Count   int64
	Percent bool
	Logging Logging
}

// TakeRejectLimit returns the limit that some of the options set, or nil, and the other options.
func TakeRejectLimit(options []Option) (_ *RejectLimit, others []Option, err error) {
	var limit RejectLimit
	var limited, known bool
	for _, o := range options {
		switch o.Name {
		case "reject_limit":
			limit.Count, err = strconv.ParseInt(o.Value, 0, 64)
			limited, known = true, err == nil
		case "reject_limit_type":
			limit.Percent, known = map[string]bool{"rows": false, "percentage": true}[o.Value]
		case "log_errors":
			limit.Logging, known = map[string]Logging{"disable": NotLogged, "enable": Logged, "persistently": LoggedPersistently}[o.Value]
		default:
			others, known = append(others, o), true
		}
		if !known {
			return nil, nil, invalidOption(`invalid value for option "%s": "%s"`, o.Name, o.Value)
		}
	}
	switch {
	case !limited && limit != RejectLimit{}:
		return nil, nil, sqlerr.New(sqlerr.SyntaxError, "LOG ERRORS needs a SEGMENT REJECT LIMIT")
	case !limited:
		return nil, others, nil
	case limit.Percent && (limit.Count < 1 || limit.Count > 100):
		return nil, nil, invalidOption("segment reject limit in PERCENT must be between 1 and 100 (got %d)", limit.Count)
	case !limit.Percent && limit.Count < 2:
		return nil, nil, invalidOption("segment reject limit in ROWS must be 2 or larger (got %d)", limit.Count)
	}
	return &limit, others, nil
}

// BadRow is an entry of an error log.
type BadRow struct {
	File    string `cbor:",omitempty"`
	Line    int64
	Message string
	Raw     []byte
}

// Rejects counts the bad rows of one load on one segment, and keeps the first of them if they are to be logged.
type Rejects struct {
	Limit RejectLimit
	Count int64
	Rows  []BadRow

	seen        int64
	loggedBytes int
}

// NewRejects returns nil if there is no limit.
func NewRejects(limit *RejectLimit) *Rejects {
	if limit == nil {
		return nil
	}
	return &Rejects{Limit: *limit}
}

// sift takes the outcome of reading a row, and returns the error that ends the load, if any.
// Only a malformed row is rejected: a broken source or constraint is not.
func (r *textReader) sift(batch *vector.Batch, err error) error {
	rejects := r.input.Rejects
	if err == nil {
		rejects.seen++
		return nil
	}
	cause := sqlerr.From(err)
	if errors.Is(err, io.EOF) || !strings.HasPrefix(string(cause.Code), "22") {
		return err
	}
	if batch.Rows == 0 {
		batch.Reset()
	}
	for _, col := range batch.Cols {
		col.Words, col.Nulls = col.Words[:batch.Rows], col.Nulls[:min(batch.Rows, len(col.Nulls))]
	}
	message := clip([]byte(cause.Message), maxErrorBytes)
	if r.badColumn != "" {
		message, r.badColumn = message+", column "+r.badColumn, ""
	}
	verdict := rejects.add(BadRow{File: r.input.File, Line: r.lines.number, Message: message, Raw: r.line[:min(len(r.line), maxRawBytes)]})
	if verdict == "" {
		return nil
	}
	return &sqlerr.Error{
		Code: sqlerr.RejectLimitReached, Message: verdict, Hint: cause.Hint, Context: cause.Context,
		Detail: "The last error, in " + cmp.Or(r.input.File, "the client's data") + ", was: " + message + ".",
	}
}

// add returns why the load must end, or "".
func (r *Rejects) add(row BadRow) (verdict string) {
	const rowOverhead = 64
	r.seen, r.Count = r.seen+1, r.Count+1
	if r.Limit.Logging != NotLogged && r.loggedBytes < MaxLoggedBytes {
		row.Raw = append([]byte{}, row.Raw...)
		r.Rows, r.loggedBytes = append(r.Rows, row), r.loggedBytes+len(row.File)+len(row.Message)+len(row.Raw)+rowOverhead
	}
	switch {
	case r.Count == r.seen && r.Count >= initialBadRows:
		return "all " + strconv.Itoa(initialBadRows) + " first rows in this segment were rejected, aborting operation"
	case !r.Limit.Percent && r.Count >= r.Limit.Count, r.Limit.Percent && r.seen > percentThreshold && r.Count*100 >= r.Limit.Count*r.seen:
		return "segment reject limit reached, aborting operation"
	}
	return ""
}
