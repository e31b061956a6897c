package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"ratchet/adapters"
	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
)

// This file edits other people's files in place: every byte that is not ours
// stays as it is, and what we add follows their line ends and indentation.

// hookTimeout, in seconds, is longer than the hook allows itself.
const hookTimeout = 60

type group struct {
	Hooks []handler `json:"hooks"`
}

type handler struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
	// Claude Code then denies on a time-out too. Grok Build ignores it.
	OnFailure string `json:"onFailure,omitempty"`
}

// A document is a settings file, less any byte order mark.
type document struct {
	mark, text      string
	newline, indent string
	harness         adapters.Harness // whose commands its hooks run
}

func parse(data []byte) (*document, error) {
	text := string(plain.TrimBOM(data))
	d := &document{mark: string(data[:len(data)-len(text)]), text: text, newline: "\n"}
	if strings.TrimSpace(text) == "" {
		d.text = "{}\n"
	}
	var object map[string]json.RawMessage
	if err := jsonx.Skim([]byte(d.text), &object); err != nil {
		return nil, err
	}
	if hooks := gjson.Get(d.text, "hooks"); object == nil || hooks.Exists() && !hooks.IsObject() {
		return nil, fmt.Errorf(`the file and its "hooks" must be JSON objects`)
	}
	if strings.Contains(text, "\r\n") {
		d.newline = "\r\n"
	}
	for line := range strings.Lines(text) {
		if rest := strings.TrimLeft(line, " \t"); strings.HasPrefix(rest, `"`) {
			d.indent = cmp.Or(d.indent, line[:len(line)-len(rest)])
		}
	}
	d.indent = cmp.Or(d.indent, "  ")
	return d, nil
}

func (d *document) bytes() []byte { return []byte(d.mark + d.text) }

// add puts a value last in the object or list at path, which is "" for the top.
func (d *document) add(path, key string, value []byte) {
	end, depth := len(strings.TrimRight(d.text, " \t\r\n"))-1, 0
	if path != "" {
		container := gjson.Get(d.text, path)
		end, depth = container.Index+len(container.Raw)-1, strings.Count(path, ".")+1
	}
	outer := strings.Repeat(d.indent, depth)
	var item bytes.Buffer
	if item.WriteString("\n" + outer + d.indent); key != "" {
		item.WriteString(strconv.Quote(key) + ": ")
	}
	_ = json.Indent(&item, bytes.TrimSpace(value), outer+d.indent, d.indent) // the value is our own
	head := strings.TrimRight(d.text[:end], " \t\r\n")
	if strings.HasSuffix(head, "{") || strings.HasSuffix(head, "[") {
		d.text = head + strings.ReplaceAll(item.String()+"\n"+outer, "\n", d.newline) + d.text[end:]
	} else {
		d.text = head + "," + strings.ReplaceAll(item.String(), "\n", d.newline) + d.text[len(head):]
	}
}

func (d *document) delete(path string) {
	if text, err := sjson.Delete(d.text, path); err == nil {
		d.text = text
	}
}

// addHooks runs program at those of the moments where it does not run yet.
func (d *document) addHooks(moments []adapters.Moment, program string) error {
	present, _ := d.harness.ReadHooks([]byte(d.text)) // it has been parsed
	for _, when := range moments {
		if present.Programs[when] == program {
			continue
		}
		if err := d.addHook(when, program); err != nil {
			return err
		}
	}
	return nil
}

func (d *document) addHook(when adapters.Moment, program string) error {
	h := handler{Type: "command", Command: d.harness.Command(program, when), Timeout: hookTimeout}
	if when == adapters.Before {
		h.OnFailure = "block"
	}
	path := "hooks." + string(when)
	if !gjson.Get(d.text, "hooks").Exists() {
		d.add("", "hooks", []byte("{}"))
	}
	if list := gjson.Get(d.text, path); !list.Exists() {
		d.add("hooks", string(when), []byte("[]"))
	} else if !list.IsArray() {
		return fmt.Errorf("%q must be a list", path)
	}
	d.add(path, "", jsonx.EncodeLine(group{Hooks: []handler{h}}))
	return nil
}

// removeHooks takes out the handlers that run program, and whatever that leaves
// empty that the original did not have.
func (d *document) removeHooks(moments []adapters.Moment, program string, original []byte) {
	for _, when := range moments {
		path := "hooks." + string(when)
		for i, g := range slices.Backward(gjson.Get(d.text, path).Array()) {
			handlers := g.Get("hooks").Array()
			left := len(handlers)
			for j, h := range slices.Backward(handlers) {
				if h.Get("command").String() != d.harness.Command(program, when) {
					continue
				}
				if left--; left == 0 {
					d.delete(fmt.Sprintf("%s.%d", path, i))
				} else {
					d.delete(fmt.Sprintf("%s.%d.hooks.%d", path, i, j))
				}
			}
		}
		d.prune(path, original)
	}
	d.prune("hooks", original)
}

// prune deletes an empty list or object that the original did not have.
func (d *document) prune(path string, original []byte) {
	v := gjson.Get(d.text, path)
	if (v.IsArray() && len(v.Array()) == 0 || v.IsObject() && len(v.Map()) == 0) && !gjson.GetBytes(plain.TrimBOM(original), path).Exists() {
		d.delete(path)
	}
}

const allowPath = "permissions.allow"

func (d *document) findRule(rule string) int {
	return slices.IndexFunc(gjson.Get(d.text, allowPath).Array(), func(r gjson.Result) bool { return r.Str == rule })
}

// addRules allows those of the rules that are not allowed yet, and returns them.
func (d *document) addRules(rules []string) (added []string, err error) {
	if table := gjson.Get(d.text, "permissions"); !table.Exists() {
		d.add("", "permissions", []byte("{}"))
	} else if !table.IsObject() {
		return nil, fmt.Errorf("%q must be a JSON object", "permissions")
	}
	if list := gjson.Get(d.text, allowPath); !list.Exists() {
		d.add("permissions", "allow", []byte("[]"))
	} else if !list.IsArray() {
		return nil, fmt.Errorf("%q must be a list", allowPath)
	}
	for _, rule := range rules {
		if d.findRule(rule) < 0 {
			d.add(allowPath, "", jsonx.EncodeLine(rule))
			added = append(added, rule)
		}
	}
	return added, nil
}

func (d *document) removeRules(rules []string, original []byte) {
	for _, rule := range slices.Backward(rules) {
		if i := d.findRule(rule); i >= 0 {
			d.delete(fmt.Sprintf("%s.%d", allowPath, i))
		}
	}
	if len(rules) > 0 {
		d.prune(allowPath, original)
		d.prune("permissions", original)
	}
}

func addLine(data []byte, line string) []byte {
	if len(data) > 0 && !bytes.HasSuffix(data, []byte("\n")) {
		line = "\n" + line
	}
	return append(slices.Clip(data), line+"\n"...)
}

func removeLine(data []byte, line string) (kept []byte) {
	for l := range bytes.Lines(data) {
		if string(bytes.TrimSpace(l)) != line {
			kept = append(kept, l...)
		}
	}
	return kept
}
