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

// OpenCode is both OpenCode 1 and OpenCode 2. One plugin serves them.
const OpenCode Harness = "opencode"

func init() {
	registered = append(registered, adapter{
		harness: OpenCode, decode: (*Event).openCode, plugin: true,
	})
}

// Each version ignores the other's key for a path, but still passes it to the hook.
var (
	openCode1Tools = []tool{
		{"write edit", guard.WriteFile, "filePath"},
		{"apply_patch", guard.Patch, "patchText"},
		{"read", guard.ReadFile, "filePath"},
		{"glob", guard.ReadFile, "path"},
		{"grep", guard.Search, "path"},
		{"bash", guard.Shell, "command"},
		{"execute", guard.Indirect, ""}, // a denial of an inner call may never reach the model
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

// openCode reads what the plugin sends: a hook's name and its event, the folder
// that the plugin serves, and the caller's top-level session.
func (ev *Event) openCode(sent *payload) error {
	var p struct {
		Hook, Directory, Root string
		Event                 input
	}
	if err := jsonx.Skim(sent.data, &p); err != nil {
		return err
	}
	// The two versions have different names for their hooks.
	v1 := map[string]Moment{
		"tool.execute.before": Before, "tool.execute.after": After, "chat.message": Prompt,
	}[p.Hook]
	v2 := map[string]Moment{
		"execute.before": Before, "execute.after": After, "prompt": Prompt,
		"experimental.idle": Stop, "start": Start, // the plugin's own, in both versions
	}[p.Hook]
	if v1 == "" && v2 == "" {
		return fmt.Errorf("OpenCode's plugin has no hook %.40q; "+
			"run `ratchet install` to renew it", p.Hook)
	}
	ev.Moment, ev.Home, ev.Call.Dir = cmp.Or(v1, v2), p.Directory, p.Directory
	read, env := (*Event).openCode2, sent.Env
	if v1 != "" {
		read = (*Event).openCode1
		env.Getenv = func(string) string { return "" } // version 1 does not expand "~"
	}
	in, err := read(ev, p.Event)
	if err != nil {
		return err
	}
	if p.Root != "" && p.Root != ev.Session {
		ev.Session, ev.Agent = p.Root, ev.Session
		inChild := map[Moment]Moment{Prompt: ChildStart, Stop: ChildStop}
		ev.Moment = cmp.Or(inChild[ev.Moment], ev.Moment)
	}
	switch call := &ev.Call; {
	case ev.Flaw != nil:
	case namesPath(call.Action):
		call.Input, ev.Flaw = openCodePath(call.Input, call.Dir, env)
	case call.Action == guard.Patch:
		call.Input, ev.Flaw = openCodePatch(call.Input, call.Dir, env)
	}
	ev.workdir(in, "workdir", func(asked string) (string, error) {
		dir, err := openCodePath(asked, ev.Call.Dir, env)
		dir, _ = ev.realDir(dir)
		return dir, err
	})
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
		LastMessage         string
	}
	if err := jsonx.Skim(data, &e); err != nil {
		return nil, err
	}
	ev.Session, ev.CallID, ev.Text = e.SessionID, e.ID, cmp.Or(e.Prompt.Text, e.LastMessage)
	if e.Tool == "" {
		return nil, nil
	}
	ev.fill(openCode2Tools, e.Tool, e.Input)
	switch e.Tool {
	case "execute":
		ev.CallID += "/outer" // its inner calls have its id, and would end its sweep
	case "opencode_session_move":
		ev.Flaw = errors.New("moving the session could leave the guard behind. " +
			"Stay in this folder, or ask the user to start a session in the other")
	}
	return e.Input, nil
}

// openCodePath expands "~". It refuses ".." after a link, which names one file
// to a tool that cleans the path first and another to a tool that does not.
func openCodePath(path, dir string, env Env) (string, error) {
	path = expandHome(path, env)
	if !strings.Contains(path, "..") {
		return path, nil
	}
	walked := ""
	for name := range strings.SplitAfterSeq(filepath.ToSlash(absolute(dir, path)), "/") {
		if name == ".." || name == "../" {
			if _, err := os.Readlink(filepath.Clean(walked)); err == nil {
				return "", errors.New(`the path has ".." after a link, ` +
					`so it may mean either of two files; name the file without ".."`)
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
