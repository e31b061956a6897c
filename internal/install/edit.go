package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
)

// This file edits other people's files in place: every byte that is not ours
// stays as it is, and what we add follows their line ends and indentation.

// A document is a harness's JSON settings file.
type document struct {
	harness         *harness.Facts
	bom, text       string
	newline, indent string
}

const blank = " \t\r\n"

func parse(h *harness.Facts, data []byte) (*document, error) {
	text := string(plain.TrimBOM(data))
	d := &document{harness: h, bom: string(data[:len(data)-len(text)]), text: text, newline: "\n"}
	if strings.TrimSpace(text) == "" {
		d.text = "{}\n"
	}
	var object map[string]json.RawMessage
	if err := jsonx.Skim([]byte(d.json()), &object); err != nil {
		return nil, err
	}
	if hooks := d.get("hooks"); object == nil || hooks.Exists() && !hooks.IsObject() {
		return nil, errors.New(`the file and its "hooks" must be JSON objects`)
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

func (d *document) bytes() []byte { return []byte(d.bom + d.text) }

// json returns the text with any comments blanked out.
func (d *document) json() string { return string(d.harness.Uncomment([]byte(d.text))) }

func (d *document) get(path string) gjson.Result { return gjson.Get(d.json(), path) }

// ensureList makes sure that there is a top-level object with a list under key.
func (d *document) ensureList(object, key string) error {
	if v := d.get(object); !v.Exists() {
		d.add("", object, []byte("{}"))
	} else if !v.IsObject() {
		return fmt.Errorf("%q must be a JSON object", object)
	}
	if v := d.get(object + "." + key); !v.Exists() {
		d.add(object, key, []byte("[]"))
	} else if !v.IsArray() {
		return fmt.Errorf("%q must be a list", object+"."+key)
	}
	return nil
}

// add puts a value last in the object or list at path, which is "" for the top.
func (d *document) add(path, key string, value []byte) {
	end, depth := len(strings.TrimRight(d.json(), blank))-1, 0
	if path != "" {
		container := d.get(path)
		end, depth = container.Index+len(container.Raw)-1, strings.Count(path, ".")+1
	}
	outer := strings.Repeat(d.indent, depth)
	var item bytes.Buffer
	item.WriteString("\n" + outer + d.indent)
	if key != "" {
		item.WriteString(strconv.Quote(key) + ": ")
	}
	_ = json.Indent(&item, bytes.TrimSpace(value), outer+d.indent, d.indent) // the value is our own
	at, text := len(strings.TrimRight(d.json()[:end], blank)), item.String()
	switch {
	case !strings.ContainsRune("{[", rune(d.text[at-1])):
		text, end = ","+text, at
	case strings.Trim(d.text[at:end], blank) != "": // it is empty but for a comment
		end = at
	default:
		text += "\n" + outer
	}
	d.text = d.text[:at] + strings.ReplaceAll(text, "\n", d.newline) + d.text[end:]
}

// delete removes the value at a path. It keeps the comments in and around that.
func (d *document) delete(path string) {
	before := d.json()
	after, err := sjson.Delete(before, path)
	if err != nil {
		return
	}
	from := 0
	for from < len(after) && before[from] == after[from] {
		from++
	}
	kept, to := "", from+len(before)-len(after)
	for i := from; i < to; i++ {
		if d.text[i] != before[i] { // a comment starts here
			n := len(before[i:to]) - len(strings.TrimLeft(before[i:to], blank))
			kept, i = kept+" "+strings.TrimRight(d.text[i:i+n], blank)+d.newline, i+n
		}
	}
	d.text = d.text[:from] + kept + d.text[to:]
}

// prune deletes an empty list or object that the original did not have.
func (d *document) prune(path string, original []byte) {
	v := d.get(path)
	empty := v.IsArray() && len(v.Array()) == 0 || v.IsObject() && len(v.Map()) == 0
	if empty && !gjson.GetBytes(d.harness.Uncomment(plain.TrimBOM(original)), path).Exists() {
		d.delete(path)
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
