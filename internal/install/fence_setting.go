package install

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
)

// This file reads, sets and unsets a harness's wrapper setting.

// theirWrapper returns the program that the setting names so far, in a file or in one that it
// outranks.
func (p *Plan) theirWrapper(h *harness.Facts, data []byte) string {
	sources := [][]byte{data}
	if !p.User {
		for _, path := range append([]string{p.place.abs(h.Shared)}, userFiles(h)...) {
			data, _ := files.ReadSmall(path, maxSettings) // a missing file sets nothing
			sources = append(sources, data)
		}
	}
	for _, data := range sources {
		if value := wrapperIn(h, data); value != "" && !isOurWrapper(h, value) {
			return value
		}
	}
	return ""
}

// wrapperIn returns the program that a harness's settings name, or "".
func wrapperIn(h *harness.Facts, data []byte) (value string) {
	if h.Wrapper.Table != "" {
		var tables map[string]any
		_ = toml.Unmarshal(plain.TrimBOM(data), &tables) // a broken file names none
		data = jsonx.EncodeLine(tables)
	}
	keys := strings.Split(h.Wrapper.Key, ".")
	_ = jsonx.Skim(harness.Lookup(h.Uncomment(data), keys...), &value) // nor does anything else
	return value
}

func isOurWrapper(h *harness.Facts, path string) bool {
	ours := filepath.Join("/", command.Program, layout.Wrappers, h.ID)
	return strings.HasSuffix(filepath.Dir(path), ours)
}

func jsonText(s string) string { return strings.TrimSpace(string(jsonx.EncodeLine(s))) }

func addTable(w *harness.Wrapper, data []byte, script string) []byte {
	return addLine(data, strings.TrimSpace(fmt.Sprintf(w.Table, jsonText(script))))
}

func (p *Plan) setWrapper(h *harness.Facts, s *Step, script string) error {
	e, w := entry{Harness: h.ID, Fence: true, Wrapper: script}, &h.Wrapper
	if w.Table != "" {
		p.record(s, e, addTable(w, s.data, script))
		return nil
	}
	doc, err := parse(h, s.data)
	if err != nil {
		return unusable(s.File, err)
	}
	object, key, nested := strings.Cut(w.Key, ".")
	switch own, parent := doc.get(w.Key), doc.get(object); {
	case own.Exists():
		if !isOurWrapper(h, own.Str) {
			e.Shell = own.Raw
		}
		doc.text = doc.text[:own.Index] + jsonText(script) + doc.text[own.Index+len(own.Raw):]
	case !nested:
		doc.add("", w.Key, []byte(jsonText(script)))
	case parent.Exists() && !parent.IsObject():
		return unusable(s.File, fmt.Errorf("%q must be a JSON object", object))
	default:
		if !parent.Exists() {
			doc.add("", object, []byte("{}"))
		}
		doc.add(object, key, []byte(jsonText(script)))
	}
	p.record(s, e, doc.bytes())
	return nil
}

// unsetWrapper takes the setting out of a file that has changed since, unless it is no longer ours.
func unsetWrapper(e entry, s *Step) error {
	h := harness.Get(e.Harness)
	w := &h.Wrapper
	if wrapperIn(h, s.data) != e.Wrapper {
		return nil
	} else if w.Table != "" { // the table stays, since it may have gained keys
		table := strings.TrimSpace(string(addTable(w, nil, e.Wrapper)))
		for _, line := range strings.Split(table, "\n")[1:] {
			s.data = removeLine(s.data, line)
		}
		return nil
	}
	doc, err := parse(h, s.data)
	if err != nil {
		return unusable(e.File, err)
	}
	if own := doc.get(w.Key); e.Shell != "" {
		doc.text = doc.text[:own.Index] + e.Shell + doc.text[own.Index+len(own.Raw):]
	} else {
		object, _, _ := strings.Cut(w.Key, ".")
		doc.delete(w.Key)
		doc.prune(object, e.Before)
	}
	if s.data, s.gone = doc.bytes(), e.Created && strings.Trim(doc.text, "{}"+blank) == ""; s.gone {
		s.data = nil
	}
	return nil
}
