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

	"ratchet/internal/files"
	"ratchet/internal/plain"
)

//go:embed *.schema.json
var folder embed.FS

// Validate checks JSON against the schema of that name, such as "contract". The
// error names each field that is wrong.
func Validate(name string, data []byte) error {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat = true
	compiler.LoadURL = func(url string) (io.ReadCloser, error) { return folder.Open(path.Base(url)) }
	schema, err := compiler.Compile("ratchet:///" + name + ".schema.json")
	if err != nil {
		return fmt.Errorf("there is no schema %q", name)
	}
	if err := files.Skim(data, new(json.RawMessage)); err != nil {
		return fmt.Errorf("the %s is %w", name, err)
	}
	var value any
	dec := json.NewDecoder(bytes.NewReader(files.TrimBOM(data)))
	dec.UseNumber()
	if err = dec.Decode(&value); err == nil {
		err = schema.Validate(value)
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		all := faults(invalid)
		slices.Sort(all)
		return fmt.Errorf("the %s is not valid: %s", name, plain.List(slices.Compact(all), 5))
	}
	return err
}

func faults(e *jsonschema.ValidationError) (all []string) {
	for _, cause := range e.Causes {
		all = append(all, faults(cause)...)
	}
	if len(all) > 0 {
		return all
	}
	message := plain.Clip(e.Message, 160)
	if e.InstanceLocation == "" {
		return []string{message}
	}
	return []string{strings.ReplaceAll(e.InstanceLocation[1:], "/", ".") + ": " + message}
}
