// Package jsonschema takes the place of the schema validator that mcp-go imports.
// The real one compiles five meta-schemas whenever a program starts, which took
// half of our start-up. We never turn mcp-go's validation on, because
// internal/op/schema checks arguments more forgivingly.
//
// It has only the names that mcp-go mentions, and every call fails. go.work puts
// it in, rather than a replace line in go.mod, which go install MODULE@VERSION
// refuses. A build without go.work gets the real validator, and only starts slower.
package jsonschema

import (
	"errors"
	"io"
)

var errLeftOut = errors.New("this build has no JSON Schema validator")

type (
	Compiler struct{}
	Schema   struct{}
)

func NewCompiler() *Compiler                      { return &Compiler{} }
func UnmarshalJSON(io.Reader) (any, error)        { return nil, errLeftOut }
func (*Compiler) AddResource(string, any) error   { return errLeftOut }
func (*Compiler) Compile(string) (*Schema, error) { return nil, errLeftOut }
func (*Schema) Validate(any) error                { return errLeftOut }

// ValidationError is never returned.
type ValidationError struct {
	Causes           []*ValidationError
	InstanceLocation []string
	ErrorKind        interface{ LocalizedString(printer any) string }
}

func (*ValidationError) Error() string { return errLeftOut.Error() }
