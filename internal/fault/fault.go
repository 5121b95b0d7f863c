// Package fault is the one error type that every front end shows: a stable
// code, a message that names the cause, and what to do about it.
//
// It imports nothing from this module.
package fault

import (
	"errors"
	"fmt"
)

// Code classifies an error for programs. Codes are part of the JSON contract.
type Code string

// The error codes.
const (
	Usage             Code = "USAGE"
	Invalid           Code = "INVALID"
	NotFound          Code = "NOT_FOUND"
	Ambiguous         Code = "AMBIGUOUS"
	TransitionBlocked Code = "TRANSITION_BLOCKED"
	Claimed           Code = "CLAIMED"
	Cycle             Code = "CYCLE"
	BrokenFile        Code = "BROKEN_FILE"
	Conflict          Code = "CONFLICT"
	Protected         Code = "PROTECTED"
	GitBusy           Code = "GIT_BUSY"
	ReadOnly          Code = "READ_ONLY"
	NoRepository      Code = "NO_REPOSITORY"
	FormatTooNew      Code = "FORMAT_TOO_NEW"
	Limit             Code = "LIMIT"
	Unauthorized      Code = "UNAUTHORIZED"
	Provider          Code = "PROVIDER"
	Internal          Code = "INTERNAL"
)

// Error is a refusal or a failure, in the shape that the JSON envelope holds.
type Error struct {
	Code        Code     `json:"code"`
	Message     string   `json:"message"`
	Field       string   `json:"field,omitempty"`
	Remediation []string `json:"remediation,omitempty"`
	// Forceable is set if the same request would be carried out with force.
	Forceable bool `json:"-"`

	cause error
}

// New formats an error as fmt.Errorf does, so %w keeps a cause.
func New(code Code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: errors.Unwrap(err)}
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// On names the argument at fault, as MCP spells it.
func (e *Error) On(field string) *Error {
	e.Field = field
	return e
}

// UnlessForced marks a refusal that force overrides.
func (e *Error) UnlessForced() *Error {
	e.Forceable = true
	return e
}

// Remedy adds one way out. The most likely one comes first.
func (e *Error) Remedy(format string, args ...any) *Error {
	e.Remediation = append(e.Remediation, fmt.Sprintf(format, args...))
	return e
}

// From returns a copy of the Error in err's chain, keeping any context that
// was wrapped around it. Any other error is Internal.
func From(err error) *Error {
	found := Error{Code: Internal, cause: err}
	if inner, ok := errors.AsType[*Error](err); ok {
		found = *inner
	}
	found.Message = err.Error()
	return &found
}

// Failure is the JSON envelope of an error.
type Failure struct {
	OK    bool   `json:"ok"`
	Error *Error `json:"error"`
}

// Envelope wraps an error for a program to read.
func Envelope(err error) Failure { return Failure{Error: From(err)} }

// Is reports whether err's chain holds an Error with the code.
func Is(err error, code Code) bool {
	inner, ok := errors.AsType[*Error](err)
	return ok && inner.Code == code
}
