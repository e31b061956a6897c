// Package schemas holds a JSON Schema for every file and record that ratchet
// reads or writes, as NAME.schema.json in this folder. Start with [Validate].
package schemas

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
)

//go:embed *.schema.json
var folder embed.FS

// A Fault is one way in which a value does not fit its schema.
type Fault struct {
	Field   string // such as "rulings.0.pick", or "" for the whole
	Message string
}

func (f Fault) String() string { return strings.TrimPrefix(f.Field+": "+f.Message, ": ") }

// Validate checks JSON against the schema of that name, such as "contract". The
// error names the fields that are wrong.
func Validate(name string, data []byte) error {
	faults, err := Faults(name, data)
	if len(faults) == 0 {
		return err
	}
	name = strings.TrimPrefix(name, "record-")
	return fmt.Errorf("the %s is not valid: %s", name, plain.List(faults, 5))
}

// Faults is [Validate] with the faults as a list. An error means that the data is
// not JSON at all.
func Faults(name string, data []byte) ([]Fault, error) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat = true
	compiler.LoadURL = func(u string) (io.ReadCloser, error) { return folder.Open(path.Base(u)) }
	schema, err := compiler.Compile("ratchet:///" + name + ".schema.json")
	if err != nil {
		return nil, fmt.Errorf("there is no schema %q", name)
	}
	if err := jsonx.Skim(data, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("the %s is %w", name, err)
	}
	var value any
	dec := json.NewDecoder(bytes.NewReader(plain.TrimBOM(data)))
	dec.UseNumber()
	if err = dec.Decode(&value); count(value) > maxValues {
		return []Fault{{Message: fmt.Sprintf("it has over %d values; shorten it", maxValues)}}, nil
	} else if err == nil {
		err = schema.Validate(value)
	}
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return nil, err
	}
	all := leaves(invalid)
	slices.SortFunc(all, func(a, b Fault) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(all), nil
}

// plainer turns the validator's messages about our patterns into plain words.
var plainer = strings.NewReplacer(
	`does not match pattern '\\S'`, "is missing or blank",
	`does not match pattern '^[^\\r\\n]*$'`, "must be one line",
	`does not match pattern '^[\\p{L}\\p{N}][\\p{L}\\p{M}\\p{N}_-]{0,39}$'`,
	"must be a name of up to 40 letters, digits, - and _",
	", but got null", ", and is missing",
)

func leaves(e *jsonschema.ValidationError) (all []Fault) {
	for _, cause := range e.Causes {
		all = append(all, leaves(cause)...)
	}
	if len(all) > 0 {
		return all
	}
	field := strings.ReplaceAll(strings.TrimPrefix(e.InstanceLocation, "/"), "/", ".")
	return []Fault{{field, plain.Clip(plainer.Replace(e.Message), 160)}}
}
