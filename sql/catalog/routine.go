package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"troupe/sql/function"
	"troupe/sql/types"
)

// Routine is a function or a procedure.
type Routine struct {
	// Name is the one that SQL uses. The name in the object's key also holds the types of the inputs.
	Name      string
	Procedure bool `cbor:",omitempty"`
	Arguments []Argument
	// Result is a plain record if there are several outputs, or any of a procedure's.
	Result types.Type
	Set    bool `cbor:",omitempty"`
	// Language is sql or plpgsql.
	Language string
	Body     string
	// Standard says that Body is the statement's own RETURN ... or BEGIN ATOMIC ... END, and was not a string.
	Standard bool `cbor:",omitempty"`
	// Path is the search_path under which a standard body was written, and is run, if it has names that need one.
	Path string `cbor:",omitempty"`
	// Volatility and Parallel are the letters of pg_proc.
	Volatility, Parallel       byte
	Strict, Definer, Leakproof bool `cbor:",omitempty"`
	Cost, Rows                 float64
	// Settings has the SET clauses, each as name=value.
	Settings []string `cbor:",omitempty"`
}

// Argument is a parameter of a routine, or a column of its RETURNS TABLE.
type Argument struct {
	Name string `cbor:",omitempty"`
	Mode Mode
	Type types.Type
	// Default is as in a Column.
	Default string `cbor:",omitempty"`
}

// Mode says which way an argument passes. It is the letter of pg_proc.
type Mode byte

// The modes.
const (
	In          Mode = 'i'
	Out         Mode = 'o'
	InOut       Mode = 'b'
	Variadic    Mode = 'v'
	TableColumn Mode = 't'
)

// IsInput reports whether the caller gives the argument a value.
func (a Argument) IsInput() bool { return a.Mode != Out && a.Mode != TableColumn }

// IsOutput reports whether the argument is a part of the result.
func (a Argument) IsOutput() bool { return a.Mode != In && a.Mode != Variadic }

// Inputs returns the arguments that tell the routine from others of its name.
func (r *Routine) Inputs() []Argument {
	return slices.DeleteFunc(slices.Clone(r.Arguments), func(a Argument) bool { return !a.IsInput() })
}

// Outputs returns the arguments that make up the result.
func (r *Routine) Outputs() []Argument {
	return slices.DeleteFunc(slices.Clone(r.Arguments), func(a Argument) bool { return !a.IsOutput() })
}

// Signature returns the types of the inputs, as messages show them: "(integer,text)".
func (r *Routine) Signature() string {
	var inputs []types.Type
	for _, a := range r.Inputs() {
		inputs = append(inputs, a.Type)
	}
	return "(" + function.TypeNames(inputs, ",") + ")"
}

// overloadPrefix starts the name in the key of each routine that has a name. It is longer than any identifier.
func overloadPrefix(name string) string { return fmt.Sprintf("%-63s %d(", name, len(name)) }

// KeyIn returns the routine's key in a schema.
func (r *Routine) KeyIn(schema Key) Key {
	name := overloadPrefix(r.Name)
	for _, a := range r.Inputs() {
		name += strconv.FormatUint(uint64(cmp.Or(a.Type.Domain(), a.Type.OID)), 10) + ","
	}
	return schema.Sibling(name)
}

// Overloads returns the routines of a schema that have a name.
func (c *Catalog) Overloads(schema Key, name string) (found []*Object) {
	prefix := append(schema.Path(), overloadPrefix(name)...)
	c.objects.Root().WalkPrefix(prefix, func(_ []byte, object *Object) bool {
		found = append(found, object)
		return false
	})
	return found
}
