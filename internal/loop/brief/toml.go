package brief

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
	"ratchet/schemas"
)

// A Problem is one thing wrong with a file, or doubtful in it.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
}

func (p Problem) String() string {
	fault := schemas.Fault{Field: p.Field, Message: p.Message}
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, fault)
}

// Problems is all that is wrong with a brief.
type Problems []Problem

func (ps Problems) Error() string { return strings.Join(state.Each(ps, Problem.String), "\n") }

// A document is a TOML file that is being checked.
type document struct {
	name     string
	lines    map[string]int // by field, such as "criteria.2.text"
	problems Problems
}

// load decodes as much of a file as fits v, and notes all that does not fit the
// schema. It reports whether the file was TOML at all.
func load[T any](name string, data []byte, schema string, v *T) (*document, bool) {
	d := &document{name: name, lines: map[string]int{}}
	data = bytes.ReplaceAll(plain.TrimBOM(data), []byte("\r\n"), []byte("\n"))
	if line, fault := oversize(data); fault != "" {
		d.problems = Problems{{name, line, "", fault}}
		return d, false
	}
	tree := map[string]any{}
	if err := toml.Unmarshal(data, &tree); err != nil {
		line := 1
		if e, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = e.Position()
		}
		cause := strings.TrimPrefix(err.Error(), "toml: ")
		d.problems = Problems{{name, line, "", "this is not valid UTF-8 TOML: " + cause}}
		return d, false
	}
	d.index(data)
	asJSON, err := json.Marshal(d.lowerKeys("", tree))
	var faults []schemas.Fault
	if err == nil {
		faults, err = schemas.Faults(schema, asJSON)
	}
	if err != nil {
		d.fail("", "%v", err)
		return d, false
	}
	for _, f := range faults {
		d.failSchema(f)
	}
	_ = json.Unmarshal(asJSON, v) // what does not fit is among the faults
	return d, true
}

// failSchema rewords a schema's fault. One about a table's keys is reported at each of those keys.
func (d *document) failSchema(f schemas.Fault) {
	atEachKey := func(message string) {
		for i, key := range strings.Split(f.Message, "'") {
			if i%2 == 1 {
				d.fail(join(f.Field, key), "%s", message)
			}
		}
	}
	switch {
	case strings.HasPrefix(f.Message, "missing properties"):
		atEachKey("is missing")
	case strings.HasPrefix(f.Message, "additionalProperties"):
		atEachKey("is not a key of this file; check its spelling, and which [table] it is under")
	case strings.HasPrefix(f.Message, "must be >= 0 "):
		d.fail(f.Field, "must be above zero")
	case strings.Contains(f.Message, "ns|us"):
		d.fail(f.Field, `must be a length of time, such as "90s" or "10m"`)
	default:
		d.fail(f.Field, "%s", f.Message)
	}
}

func join(field, key string) string { return strings.TrimPrefix(field+"."+key, ".") }

// lowerKeys lets keys be written in any letter case.
func (d *document) lowerKeys(field string, value any) any {
	switch value := value.(type) {
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) {
			d.fail(field, "must be a plain number")
			return 1
		}
	case map[string]any:
		lowered := map[string]any{}
		for key, v := range value {
			key = strings.ToLower(key)
			if _, twice := lowered[key]; twice {
				d.fail(join(field, key), "is given twice, in different letter case")
			}
			lowered[key] = d.lowerKeys(join(field, key), v)
		}
		return lowered
	case []any:
		for i, v := range value {
			value[i] = d.lowerKeys(join(field, strconv.Itoa(i)), v)
		}
	}
	return value
}

// index notes the line of every table and key.
func (d *document) index(data []byte) {
	var p unstable.Parser
	p.Reset(data)
	table, counts := "", map[string]int{}
	line, seen := 1, 0
	for p.NextExpression() {
		e, field := p.Expression(), ""
		for keys := e.Key(); keys.Next(); {
			field = join(field, strings.ToLower(string(keys.Node().Data)))
			at := int(keys.Node().Raw.Offset)
			line, seen = line+bytes.Count(data[seen:max(at, seen)], []byte("\n")), max(at, seen)
		}
		switch e.Kind {
		case unstable.ArrayTable:
			d.lines[field] = cmp.Or(d.lines[field], line)
			table = join(field, strconv.Itoa(counts[field]))
			counts[field]++
			field = table
		case unstable.Table:
			table = field
		default:
			field = join(table, field)
		}
		d.lines[field] = line
	}
}

func (d *document) problem(field, format string, args ...any) Problem {
	p := Problem{File: d.name, Line: 1, Field: field, Message: fmt.Sprintf(format, args...)}
	for ; field != ""; field = field[:max(strings.LastIndexByte(field, '.'), 0)] {
		if line, ok := d.lines[field]; ok {
			p.Line = line
			break
		}
	}
	return p
}

// fail notes a problem, unless that field, or a table around it, has one already.
func (d *document) fail(field, format string, args ...any) {
	if len(d.problems) < maxProblems && !slices.ContainsFunc(d.problems, func(p Problem) bool {
		return p.File == d.name && p.Field != "" && strings.HasPrefix(field+".", p.Field+".")
	}) {
		d.problems = append(d.problems, d.problem(field, format, args...))
	}
}
