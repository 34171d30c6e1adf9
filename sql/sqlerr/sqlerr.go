// Package sqlerr is the error that a client sees: a SQLSTATE with PostgreSQL's fields.
// It is plain data, so it keeps its code when it crosses the bus.
//
// A message is short, lower case and has no full stop; detail and hint are sentences.
// An error with no code is our bug, and is reported as XX000.
package sqlerr

import (
	"context"
	"errors"
	"fmt"
	"syscall"
)

// Error is an error or a notice for the client.
type Error struct {
	Code    Code
	Message string
	Detail  string
	Hint    string
	// Context says what was being done, such as the line of a COPY.
	Context string
	// Offset is one more than the byte offset of the fault in the text that the client sent,
	// or 0 if there is none. The gateway turns it into the protocol's character position.
	Offset  int
	Subject Subject
	// Routine is the name of PostgreSQL's own function, for the errors that drivers know by it.
	Routine string
}

// Subject names what a violation of integrity concerns, so that a program need not read the message.
type Subject struct{ Schema, Table, Column, DataType, Constraint string }

// New returns an error with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Unsupported returns the 0A000 error for a thing that Troupe does not do.
func Unsupported(format string, args ...any) *Error {
	return New(FeatureNotSupported, "%s is not supported", fmt.Sprintf(format, args...))
}

func (e *Error) Error() string { return e.Message }

// At returns a copy that points at a byte offset of the query, unless it has a position already.
// A negative offset, the parser's "unknown", changes nothing.
func (e *Error) At(offset int32) *Error {
	c := *e
	if c.Offset == 0 && offset >= 0 {
		c.Offset = int(offset) + 1
	}
	return &c
}

// WithDetail returns a copy with a detail.
func (e *Error) WithDetail(format string, args ...any) *Error {
	c := *e
	c.Detail = fmt.Sprintf(format, args...)
	return &c
}

// WithHint returns a copy with a hint.
func (e *Error) WithHint(format string, args ...any) *Error {
	c := *e
	c.Hint = fmt.Sprintf(format, args...)
	return &c
}

// WithContext returns a copy with a context line.
func (e *Error) WithContext(format string, args ...any) *Error {
	c := *e
	c.Context = fmt.Sprintf(format, args...)
	return &c
}

// About returns a copy with a subject.
func (e *Error) About(subject Subject) *Error {
	c := *e
	c.Subject = subject
	return &c
}

// From returns the Error inside err, or gives err the code that fits it best. It maps nil to nil.
func From(err error) *Error {
	var e *Error
	var errno syscall.Errno
	switch {
	case err == nil:
		return nil
	case errors.As(err, &e):
		return e
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return New(QueryCanceled, "canceling statement due to user request")
	case errors.Is(err, syscall.ENOSPC):
		return New(DiskFull, "%v", err)
	case errors.As(err, &errno):
		return New(IOError, "%v", err)
	}
	return New(InternalError, "%v", err)
}

// Is reports whether err carries the code.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}
