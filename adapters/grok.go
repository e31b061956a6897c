package adapters

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"ratchet/guard"
	"ratchet/internal/jsonx"
)

// grokTools covers every toolset that Grok Build ships: its own, hashline,
// codex, opencode, cursor and concise.
var grokTools = []tool{
	{"write search_replace hashline_edit edit Write StrReplace", guard.WriteFile, "file_path filePath path"},
	{"EditNotebook", guard.WriteFile, "target_notebook"},
	{"Delete", guard.DeleteFile, "path"},
	{"apply_patch", guard.Patch, "patch"},
	{"read_file hashline_read read Read", guard.ReadFile, "target_file file_path filePath path"},
	{"list_dir glob Glob", guard.ReadFile, "target_directory dir_path path"},
	{"grep hashline_grep grep_files Grep", guard.Search, "path"},
	{"run_terminal_command run_terminal_cmd monitor bash Shell", guard.Shell, "command"},
	{"spawn_subagent workflow scheduler_create scheduler_delete scheduler_list search_tool todo_write " +
		"get_command_or_subagent_output kill_command_or_subagent enter_plan_mode exit_plan_mode ask_user_question " +
		"send_feedback web_search web_fetch todowrite TodoWrite Task SwitchMode AskQuestion AwaitShell ListMcpResources", guard.Inert, ""},
	{"skill", guard.Indirect, ""},
}

func (p *payload) grok(ev *Event, env Env) {
	ev.Harness, ev.Home = Grok, p.GrokRoot
	ev.Moment = cmp.Or(pascalCase(p.GrokEvent), p.Event, Before)
	ev.Session, ev.CallID = cmp.Or(p.GrokSession, p.Session), cmp.Or(p.GrokCallID, p.CallID)
	switch {
	case ev.Moment == ChildStart:
		ev.Agent = p.GrokChild
	case p.GrokChildType != "": // a subagent has a session of its own
		ev.Agent = ev.Session
	}
	in := p.GrokInput
	if in == nil {
		in = p.Input
	}
	var wrapped struct {
		Input input `json:"tool_input"`
	}
	if !p.GrokTruncated && strings.Contains(string(in), `"tool_input"`) && jsonx.Skim(in, &wrapped) == nil && wrapped.Input != nil {
		if _, given, _ := field(in, "file_path filePath path target_notebook command patch"); !given {
			in = wrapped.Input // by way of use_tool
		}
	}
	ev.fill(grokTools, cmp.Or(p.GrokTool, p.Tool), in)
	switch action := ev.Call.Action; {
	case action == guard.Inert:
	case p.GrokTruncated:
		ev.Flaw = errors.New("the call's input is over 128 KiB and reached the guard truncated; send it in smaller parts")
	case action == guard.Shell:
		dir, _, err := field(in, "workdir working_directory")
		if ev.Call.Adrift = ev.Call.Tool == "Shell"; err != nil {
			ev.Flaw = fmt.Errorf("the %s call's %w", ev.Call.Tool, err)
		} else if dir != "" {
			ev.Call.Dir = shellDir(ev.Call.Tool, ev.Call.Dir, dir)
		}
	case namesPath(action):
		ev.Call.Input = repair(ev.Call.Input, ev.Call.Dir, env)
	}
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

// repair does to a path what Grok's file tools do after the hook has seen it.
// They leave ".." to the system, and apply_patch repairs nothing.
func repair(path, dir string, env Env) string {
	path = expandHome(unquote(path), env)
	if lacksFirstSlash(path, dir) {
		return "/" + path
	}
	return path
}

// unquote trims space and quotes, paired or not. From a path with a quote at
// both ends it also takes any last \n, \r and \t that are spelled as escapes.
func unquote(path string) string {
	const quotes = `"'`
	path = strings.TrimSpace(path)
	quoted := len(path) > 1 && strings.Contains(quotes, path[:1]) && strings.Contains(quotes, path[len(path)-1:])
	path = strings.TrimSpace(strings.Trim(path, quotes))
	for quoted && len(path) > 1 && slices.Contains([]string{`\n`, `\r`, `\t`}, path[len(path)-2:]) {
		path = strings.TrimRightFunc(path[:len(path)-2], unicode.IsSpace)
	}
	return path
}

// lacksFirstSlash reports whether a relative path begins with all the names in
// dir. Only the agent's own folder counts, and not the project's root above it.
func lacksFirstSlash(path, dir string) bool {
	names := func(p string) []string {
		return slices.DeleteFunc(strings.Split(p, "/"), func(name string) bool { return name == "" || name == "." })
	}
	have, want := names(path), names(dir)
	return !filepath.IsAbs(path) && len(have) > 0 && len(have) >= len(want) && slices.Equal(have[:len(want)], want)
}

// shellDir returns where a command runs that asks for a folder. No repair is
// made to its name. The cursor toolset enters it with cd, which takes "link/.."
// for the folder that holds the link; opencode starts its shell in the real one.
func shellDir(tool, cwd, asked string) string {
	dir := against(cwd, asked)
	if physical, err := filepath.EvalSymlinks(dir); err == nil && tool != "Shell" {
		return physical
	}
	return filepath.Clean(dir)
}
