package adapters

import (
	"bytes"
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"ratchet/guard"
	"ratchet/internal/harness"
)

// Grok is Grok Build.
const Grok Harness = "grok"

func init() {
	registered = append(registered, adapter{
		harness: Grok, decode: (*Event).grok,
		recognises: func(p *payload) bool {
			return p.has("hookEventName") || p.has("toolName") && p.has("toolInput")
		},
	})
}

// grokTools covers every toolset that Grok Build ships: its own, hashline,
// codex, opencode, cursor and concise.
var grokTools = []tool{
	{"write search_replace hashline_edit edit Write StrReplace", guard.WriteFile,
		"file_path filePath path"},
	{"EditNotebook", guard.WriteFile, "target_notebook"},
	{"Delete", guard.DeleteFile, "path"},
	{"apply_patch", guard.Patch, "patch"},
	{"read_file hashline_read read Read", guard.ReadFile, "target_file file_path filePath path"},
	{"list_dir glob Glob", guard.ReadFile, "target_directory dir_path path"},
	{"grep hashline_grep grep_files Grep", guard.Search, "path"},
	{"run_terminal_command run_terminal_cmd monitor bash Shell", guard.Shell, "command"},
	{"spawn_subagent workflow scheduler_create scheduler_delete scheduler_list search_tool " +
		"todo_write get_command_or_subagent_output kill_command_or_subagent enter_plan_mode " +
		"exit_plan_mode ask_user_question send_feedback web_search web_fetch todowrite TodoWrite " +
		"Task SwitchMode AskQuestion AwaitShell ListMcpResources", guard.Inert, ""},
	{"skill", guard.Indirect, ""},
}

func (ev *Event) grok(p *payload) error {
	ev.Home = p.text("workspaceRoot")
	ev.Moment = cmp.Or(pascalCase(p.text("hookEventName", "hook_event_name")), Before)
	ev.Session, ev.CallID = p.text("sessionId", "session_id"), p.text("toolUseId", "tool_use_id")
	ev.CanAsk = cmp.Or(p.lenient("permissionMode"), p.lenient("permission_mode")) == "default"
	switch {
	case ev.Moment == ChildStart:
		ev.Agent = p.text("subagentId")
	case p.text("subagentType") != "": // a subagent has a session of its own
		ev.Agent = ev.Session
	}
	in, truncated := p.fields["toolInput"], string(p.fields["toolInputTruncated"]) == "true"
	if in == nil {
		in = p.fields["tool_input"]
	}
	if !truncated && bytes.Contains(in, []byte(`"tool_input"`)) {
		_, given, _ := field(in, "file_path filePath path target_notebook command patch")
		if inner := harness.Lookup(in, "tool_input"); inner != nil && !given {
			in = inner // the call was made through use_tool
		}
	}
	ev.fill(grokTools, p.text("toolName", "tool_name"), in)
	switch action := ev.Call.Action; {
	case action == guard.Inert:
	case truncated:
		ev.Flaw = errors.New("the call's input is over 128 KiB and reached the guard truncated; " +
			"send it in smaller parts")
	case namesPath(action):
		ev.Call.Input = grokPath(ev.Call.Input, ev.Call.Dir, p.Env)
	case ev.Call.Tool == "Shell": // the cursor toolset has one shell, and moves it with cd
		ev.Call.Adrift = true
		ev.workdir(in, "workdir working_directory", ev.cleanDir)
	default:
		ev.workdir(in, "workdir working_directory", ev.realDir)
	}
	return nil
}

func pascalCase(snake string) Moment {
	var b strings.Builder
	for word := range strings.SplitSeq(snake, "_") {
		if word != "" {
			b.WriteString(strings.ToUpper(word[:1]) + word[1:])
		}
	}
	return Moment(b.String())
}

// grokPath changes a path as Grok's file tools do after the hook has seen it. They leave ".." to
// the system. apply_patch makes none of these changes.
func grokPath(path, dir string, env Env) string {
	path = expandHome(unquote(path), env)
	if lacksFirstSlash(path, dir) {
		return "/" + path
	}
	return path
}

// unquote trims space and quotes, paired or not. If both ends had a quote, it also trims any
// trailing \n, \r and \t that are written as escapes.
func unquote(path string) string {
	const quotes = `"'`
	path = strings.TrimSpace(path)
	quoted := len(path) > 1 && strings.Contains(quotes, path[:1]) &&
		strings.Contains(quotes, path[len(path)-1:])
	path = strings.TrimSpace(strings.Trim(path, quotes))
	for quoted && len(path) > 1 && slices.Contains([]string{`\n`, `\r`, `\t`}, path[len(path)-2:]) {
		path = strings.TrimRightFunc(path[:len(path)-2], unicode.IsSpace)
	}
	return path
}

// lacksFirstSlash reports whether a relative path begins with all of dir, less its leading slash.
// Only the agent's own folder counts, and not the project's root above it.
func lacksFirstSlash(path, dir string) bool {
	empty := func(name string) bool { return name == "" || name == "." }
	have := slices.DeleteFunc(strings.Split(path, "/"), empty)
	want := slices.DeleteFunc(strings.Split(dir, "/"), empty)
	return !filepath.IsAbs(path) && len(have) > 0 && len(have) >= len(want) &&
		slices.Equal(have[:len(want)], want)
}
