package harness

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/jsonc"

	"ratchet/internal/plain"
)

// This file reads a harness's own settings.

// Uncomment blanks out the comments in one of the harness's JSON files, if it allows any. Every
// other byte keeps its place.
func (f *Facts) Uncomment(data []byte) []byte {
	if !f.Comments {
		return data
	}
	return jsonc.ToJSON(data)
}

// TurnedOff returns the key by which a hooks file turns our hook off, or "".
func (f *Facts) TurnedOff(data []byte) string {
	for _, s := range f.Off {
		keys := strings.Split(s.Key, ".")
		if s.Key != "" && s.File == "" && s.Holds(string(Lookup(data, keys...))) {
			return s.Key
		}
	}
	return ""
}

// Holds reports whether a setting with that value passes the test.
func (s Setting) Holds(value string) bool {
	value = strings.ToLower(value)
	return slices.ContainsFunc(s.Values, func(v string) bool { return strings.Contains(value, v) })
}

// Lookup returns the JSON value that is reached by those keys, or nil.
func Lookup(data []byte, keys ...string) []byte {
	for _, key := range keys {
		var object map[string]json.RawMessage
		_ = json.Unmarshal(plain.TrimBOM(data), &object) // anything else has no keys
		data = object[key]
	}
	return data
}

// SkipsHooks returns the part of a command line that starts a harness without our hook, or "".
func SkipsHooks(line string) string {
	find := func(pattern string) []string {
		word := regexp.MustCompile(`(?:^|[^\w-])(` + pattern + `)(?:$|[^\w,-])`)
		return word.FindStringSubmatch(line)
	}
	for _, h := range All {
		patterns := slices.Clone(h.SkipFlags)
		for _, s := range h.Off {
			if s.Var != "" {
				patterns = append(patterns, s.Var+"=(?:"+strings.Join(s.Values, "|")+")")
			}
		}
		for _, pattern := range patterns {
			if found := find(pattern); found != nil && find(h.ID+`\d?`) != nil {
				return found[1]
			}
		}
	}
	return ""
}
