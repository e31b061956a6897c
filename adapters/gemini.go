package adapters

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"ratchet/guard"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/plain"
)

// Gemini is Google's Gemini CLI.
const Gemini Harness = "gemini"

func init() {
	registered = append(registered, adapter{
		harness: Gemini, recognises: fromGemini, decode: (*Event).gemini, warnsUser: true,
		denial: func(reason string) object { return object{"decision": "deny", "reason": reason} },
	})
}

// fromGemini looks at the event's name, since Gemini uses Claude Code's keys.
func fromGemini(p *payload) bool {
	name := p.lenient("hook_event_name")
	return harness.Get(Gemini).EventOf(name) != name ||
		strings.HasPrefix(name, "Session") && p.has("timestamp") && p.has("transcript_path") &&
			!p.has("hookEventName")
}

var geminiTools = []tool{
	{"write_file replace", guard.WriteFile, "file_path"},
	{"read_file", guard.ReadFile, "file_path"},
	{"glob list_directory", guard.ReadFile, "dir_path"},
	{"grep_search search_file_content read_many_files", guard.Search, "dir_path"},
	{"run_shell_command", guard.Shell, "command"},
	{"invoke_agent complete_task update_topic write_todos enter_plan_mode exit_plan_mode " +
		"ask_user activate_skill get_internal_docs web_fetch google_web_search " +
		"list_background_processes read_background_output", guard.Inert, ""},
}

func (ev *Event) gemini(p *payload) error {
	ev.standard(p, geminiTools)
	ev.Home, ev.Sent = p.Getenv(harness.Get(Gemini).ProjectVar), p.lenient("timestamp")
	in, call := p.fields["tool_input"], &ev.Call
	ev.workdir(in, "dir_path", ev.cleanDir)
	if !namesPath(call.Action) || call.Input == "" || ev.Flaw != nil {
		return nil
	}
	typed := withoutAt(call.Dir, call.Input)
	call.Input, ev.Flaw = unescape(absolute(call.Dir, typed))
	old, _, _ := field(in, "old_string")
	if ev.Flaw == nil && old != "" && !filepath.IsAbs(typed) && !files.Exists(call.Input) {
		call.Input, ev.Flaw = findByName(call.Dir, typed, call.Input)
	}
	return nil
}

// withoutAt drops a path's leading "@" as Gemini's file tools do, unless a file has that name.
func withoutAt(dir, path string) string {
	first, _, _ := strings.Cut(path, "/")
	rest := strings.TrimLeft(strings.TrimPrefix(path, "@"), `/\`)
	if path[0] != '@' || rest == "" || files.Exists(filepath.Join(dir, path)) ||
		first != "@" && files.Exists(filepath.Join(dir, first)) {
		return path
	}
	return rest
}

// unescape percent-decodes a path, as Gemini's file tools do. They differ in when they remove "..",
// and some decode twice, so it refuses a path for which either matters.
func unescape(path string) (string, error) {
	decode := func(path string) string {
		if decoded, ok := percentDecode(path); ok && utf8.ValidString(decoded) {
			path = decoded
		}
		return filepath.Clean(path)
	}
	once := decode(path)
	if once != decode(once) || once != decode(filepath.Clean(path)) {
		return "", errors.New("the path's % escapes can be read in two ways; send it without them")
	}
	return once, nil
}

// findByName returns the file that the replace tool edits when the given path does not exist: the
// only one below dir whose path ends in typed. If there is none, it returns missing.
func findByName(dir, typed, missing string) (string, error) {
	const maxEntries = 20_000
	var found []string
	seen, name := 0, filepath.Base(typed)
	_ = filepath.WalkDir(dir+"/", func(path string, d fs.DirEntry, err error) error {
		switch seen++; {
		case seen > maxEntries:
			return fs.SkipAll
		case err != nil || d.IsDir() && d.Name() == ".git":
			return fs.SkipDir
		case !d.IsDir() && d.Name() == name && strings.HasSuffix(filepath.ToSlash(path), typed):
			found = append(found, path)
		}
		return nil
	})
	switch {
	case seen > maxEntries || len(found) > 1:
		return "", fmt.Errorf("there is no file %s, and the guard cannot tell which one is meant; "+
			"give its full path", plain.Clip(typed, 80))
	case len(found) == 0:
		return missing, nil
	}
	return unescape(found[0])
}
