package adapters

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ratchet/guard"
	"ratchet/internal/jsonx"
)

// OpenCode is both of its lines, 1.x and 2.x. One plugin serves them.
const OpenCode Harness = "opencode"

var openCodeSetup = Setup{
	Harness: OpenCode, Title: "OpenCode",
	Moments: []Moment{Before, After},
	HomeVar: "OPENCODE_CONFIG_DIR", HomeDir: ".config/opencode",
	User: "plugins/ratchet.js", Local: ".opencode/plugins/ratchet.local.js", Shared: ".opencode/plugins/ratchet.js",
	// Other plugins and custom tools run in the same process, and can rewrite a call.
	Settings:     []string{".opencode/plugins", ".opencode/plugin", ".opencode/tools", ".opencode/tool", "opencode.json", "opencode.jsonc"},
	UserSettings: []string{"plugins", "plugin", "tools", "tool", "opencode.json", "opencode.jsonc", "config.json"},
}

// Each line ignores the other's key for a path, and passes it on all the same.
var (
	openCode1Tools = []tool{
		{"write edit", guard.WriteFile, "filePath"},
		{"apply_patch", guard.Patch, "patchText"},
		{"read", guard.ReadFile, "filePath"},
		{"glob", guard.ReadFile, "path"},
		{"grep", guard.Search, "path"},
		{"bash", guard.Shell, "command"},
		{"execute", guard.Indirect, ""}, // what its inner calls are told goes to the code, not the model
		{"task skill todowrite question webfetch websearch invalid", guard.Inert, ""},
	}
	openCode2Tools = []tool{
		{"write edit", guard.WriteFile, "path"},
		{"patch", guard.Patch, "patchText"},
		{"read glob", guard.ReadFile, "path"},
		{"grep", guard.Search, "path"},
		{"shell", guard.Shell, "command"},
		{"execute", guard.Indirect, ""},
		{"opencode_worktree_remove", guard.DeleteFile, "directory"},
		{"subagent skill question webfetch websearch", guard.Inert, ""},
	}
)

// openCodeMoments goes by the names of the plugin's hooks, which differ between the lines.
var openCodeMoments = map[string]struct {
	when Moment
	line int
}{
	"tool.execute.before": {Before, 1}, "tool.execute.after": {After, 1}, "chat.message": {Prompt, 1},
	"execute.before": {Before, 2}, "execute.after": {After, 2}, "prompt": {Prompt, 2}, "experimental.idle": {Stop, 2},
}

// openCode reads what the plugin sends: a hook's name and its event, the folder
// that the plugin serves, and the session at the top of the caller's line of parents.
func (ev *Event) openCode(data []byte, env Env) error {
	var p struct {
		Hook, Directory, Root string
		Event                 input
	}
	if err := jsonx.Skim(data, &p); err != nil {
		return err
	}
	hook, known := openCodeMoments[p.Hook]
	if !known {
		return fmt.Errorf("OpenCode's plugin has no hook %.40q; run `ratchet install` to renew the plugin", p.Hook)
	}
	ev.Moment, ev.Home, ev.Call.Dir = hook.when, p.Directory, p.Directory
	read := (*Event).openCode2
	if hook.line == 1 {
		read = (*Event).openCode1
		env.Getenv = func(string) string { return "" } // with no home, "~" stays a name
	}
	in, err := read(ev, p.Event)
	if err != nil {
		return err
	}
	if p.Root != "" && p.Root != ev.Session {
		ev.Session, ev.Agent = p.Root, ev.Session
		ev.Moment = cmp.Or(map[Moment]Moment{Prompt: ChildStart, Stop: ChildStop}[ev.Moment], ev.Moment)
	}
	if ev.Flaw == nil {
		ev.Flaw = ev.openCodePaths(in, env)
	}
	return nil
}

func (ev *Event) openCode1(data input) (input, error) {
	var e struct {
		Input struct {
			Tool, SessionID, CallID string
			Args                    input
		}
		Output struct {
			Args  input
			Parts []struct {
				Type, Text string
				Synthetic  bool
			}
		}
	}
	if err := jsonx.Skim(data, &e); err != nil {
		return nil, err
	}
	ev.Session, ev.CallID = e.Input.SessionID, e.Input.CallID
	in := e.Output.Args
	switch ev.Moment {
	case Prompt:
		var typed []string
		for _, part := range e.Output.Parts {
			if part.Type == "text" && !part.Synthetic {
				typed = append(typed, part.Text)
			}
		}
		ev.Text = strings.Join(typed, "\n")
		return nil, nil
	case After:
		in = e.Input.Args
	}
	ev.fill(openCode1Tools, e.Input.Tool, in)
	return in, nil
}

func (ev *Event) openCode2(data input) (input, error) {
	var e struct {
		Tool, SessionID, ID string
		Input               input
		Prompt              struct{ Text string }
	}
	if err := jsonx.Skim(data, &e); err != nil {
		return nil, err
	}
	if ev.Session, ev.CallID, ev.Text = e.SessionID, e.ID, e.Prompt.Text; e.Tool == "" {
		return nil, nil
	}
	switch ev.fill(openCode2Tools, e.Tool, e.Input); e.Tool {
	case "execute":
		ev.CallID += "/outer" // its inner calls have its id, and would end its sweep
	case "opencode_session_move":
		ev.Flaw = errors.New("moving the session could leave the guard behind. Stay in this folder, or ask the user to start a session in the other")
	}
	return e.Input, nil
}

// openCodePaths makes the call name the files and the folder that OpenCode will use.
func (ev *Event) openCodePaths(in input, env Env) (err error) {
	switch call := &ev.Call; {
	case namesPath(call.Action):
		call.Input, err = openCodePath(call.Input, call.Dir, env)
	case call.Action == guard.Patch:
		call.Input, err = openCodePatch(call.Input, call.Dir, env)
	case call.Action == guard.Shell:
		dir, _, err := field(in, "workdir")
		if err != nil {
			return fmt.Errorf("the %s call's %w", call.Tool, err)
		}
		if dir, err = openCodePath(dir, call.Dir, env); err == nil && dir != "" {
			call.Dir = shellDir(call.Tool, call.Dir, dir)
		}
		return err
	}
	return err
}

// openCodePath expands "~". It refuses ".." after a link, which names one file
// to a tool that tidies the path first and another to a tool that does not.
func openCodePath(path, dir string, env Env) (string, error) {
	path = expandHome(path, env)
	if !strings.Contains(path, "..") {
		return path, nil
	}
	walked := ""
	for name := range strings.SplitAfterSeq(filepath.ToSlash(against(dir, path)), "/") {
		if name == ".." || name == "../" {
			if info, err := os.Lstat(filepath.Clean(walked)); err == nil && info.Mode()&os.ModeSymlink != 0 {
				return "", errors.New(`the path has ".." after a link, so it may mean either of two files; name the file without ".."`)
			}
		}
		walked += name
	}
	return path, nil
}

// openCodePatch applies [openCodePath] to each file that a patch names.
func openCodePatch(patch, dir string, env Env) (string, error) {
	lines := strings.Split(patch, "\n")
	for i, line := range lines {
		head, name, _ := strings.Cut(line, ":")
		switch strings.TrimSpace(head) {
		case "*** Add File", "*** Update File", "*** Delete File", "*** Move to":
			path, err := openCodePath(strings.TrimSpace(name), dir, env)
			if err != nil {
				return "", err
			}
			lines[i] = head + ": " + path
		}
	}
	return strings.Join(lines, "\n"), nil
}
