package adapters

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/guard"
)

// This file turns a tool's name and input into a call, by a harness's table.

// A tool is one row of a harness's table. A tool with no row is unknown.
type tool struct {
	names  string // separated by spaces
	action guard.Action
	keys   string // the input's keys that may hold the path, command or patch
}

// fill describes the call by the harness's table of tools.
func (ev *Event) fill(tools []tool, name string, in input) {
	ev.Call.Tool, ev.Call.Action = name, guard.Unknown
	ev.noteDelegation(in)
	i := slices.IndexFunc(tools, func(t tool) bool {
		return strings.Contains(t.names, name) && slices.Contains(strings.Fields(t.names), name)
	})
	if i < 0 {
		return
	}
	t := tools[i]
	ev.Call.Action = t.action
	if t.keys == "" {
		return
	}
	text, given, err := field(in, t.keys)
	reads := t.action == guard.Search || t.action == guard.ReadFile
	switch {
	case err != nil:
		ev.Flaw = fmt.Errorf("the %s call's %w", name, err)
	case !given && (t.action == guard.Shell || t.action == guard.Patch):
		ev.Flaw = fmt.Errorf("the %s call has no %s; give one", name, strings.Fields(t.keys)[0])
	case text == "" && reads && ev.Harness != Script:
		text = "."
	}
	ev.Call.Input = text
}

// field returns the string that the input has under one of the keys.
func field(in input, keys string) (text string, given bool, err error) {
	var fields map[string]json.RawMessage
	if len(in) > 0 && json.Unmarshal(in, &fields) != nil {
		return "", false, errors.New("input must be a JSON object; send one")
	}
	for key := range strings.FieldsSeq(keys) {
		raw, ok := fields[key]
		if !ok || string(raw) == "null" {
			continue
		}
		var s string
		if json.Unmarshal(raw, &s) != nil {
			return "", false, fmt.Errorf("%q must be a string; send one", key)
		}
		if given && s != text {
			return "", false, fmt.Errorf("input names two targets, one as %q; send only one", key)
		}
		text, given = s, true
	}
	return text, given, nil
}

func namesPath(a guard.Action) bool {
	return a == guard.WriteFile || a == guard.DeleteFile || a == guard.ReadFile || a == guard.Search
}

func expandHome(path string, env Env) string {
	if home := env.Getenv("HOME"); home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}

// percentDecode decodes the escapes of a URL's path, or reports that one is malformed. It stands
// in for net/url, whose start-up would add 5% to the hook's time.
func percentDecode(path string) (_ string, ok bool) {
	parts := strings.Split(path, "%")
	for i, part := range parts[1:] {
		b, err := hex.DecodeString(part[:min(len(part), 2)])
		if err != nil || len(b) != 1 {
			return "", false
		}
		parts[i+1] = string(b) + part[2:]
	}
	return strings.Join(parts, ""), true
}

// absolute makes a path absolute. It leaves any ".." for the guard to resolve.
func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

// workdir moves a shell call to the folder that its input names under one of the keys, if any.
// The locate function resolves that name as the harness does.
func (ev *Event) workdir(in input, keys string, locate func(asked string) (string, error)) {
	if ev.Call.Action != guard.Shell || ev.Flaw != nil {
		return
	}
	if asked, _, err := field(in, keys); err != nil {
		ev.Flaw = fmt.Errorf("the %s call's %w", ev.Call.Tool, err)
	} else if asked != "" {
		ev.Call.Dir, ev.Flaw = locate(asked)
	}
}

// realDir resolves a working folder as the system does: symlinks first, and then "..".
func (ev *Event) realDir(asked string) (string, error) {
	dir := absolute(ev.Call.Dir, asked)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved, nil
	}
	return filepath.Clean(dir), nil
}

// cleanDir is realDir for a harness that removes ".." with the name before it, as cd does.
func (ev *Event) cleanDir(asked string) (string, error) {
	return filepath.Clean(absolute(ev.Call.Dir, asked)), nil
}
