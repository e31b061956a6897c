//go:build harnesses

package rig_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"ratchet/internal/task"
	"ratchet/internal/testing/rig"
)

// use returns a call whose arguments, given as keys and values, are all strings.
func use(tool string, pairs ...string) rig.Call {
	call := rig.Call{Tool: tool, Args: rig.Args{}}
	for i := 0; i < len(pairs); i += 2 {
		call.Args[pairs[i]] = pairs[i+1]
	}
	return call
}

func patch(body string) rig.Call {
	return use("apply_patch", "patch", "*** Begin Patch\n"+body+"\n*** End Patch")
}

// toolsets has each of Grok's ways to make a file, and to run a command in a folder.
var toolsets = []struct {
	name    string
	grok    rig.Grok
	create  func(path string) rig.Call
	shellIn func(folder, command string) rig.Call
}{{
	name:   "default",
	create: func(path string) rig.Call { return rig.Grok{}.Write(path, "new") },
}, {
	name: "concise", grok: rig.Grok{Agent: "grok-build-concise"},
	create: func(path string) rig.Call {
		return use("search_replace", "file_path", path, "old_string", "", "new_string", "new")
	},
}, {
	name: "hashline", grok: rig.Grok{Config: "[toolset]\nfile_toolset = \"hashline\"\n"},
	create: func(path string) rig.Call {
		return rig.Call{Tool: "hashline_edit", Args: rig.Args{
			"file_path": path,
			"edits":     []rig.Args{{"op": "write", "content": "new"}},
		}}
	},
}, {
	name: "codex", grok: rig.Grok{Agent: "codex"},
	create: func(path string) rig.Call { return patch("*** Add File: " + path + "\n+new") },
}, {
	name: "opencode", grok: rig.Grok{Agent: "opencode"},
	create: func(path string) rig.Call {
		return use("edit", "filePath", path, "oldString", "", "newString", "new")
	},
	shellIn: func(folder, command string) rig.Call {
		return use("bash", "command", command, "workdir", folder, "description", "a command")
	},
}, {
	name: "cursor", grok: rig.Grok{Agent: "cursor"},
	create: func(path string) rig.Call { return use("Write", "path", path, "contents", "new") },
	shellIn: func(folder, command string) rig.Call {
		return use("Shell", "command", command, "working_directory", folder)
	},
}}

// more returns a toolset's other calls that write, each with the file that it
// changes in a folder.
func more(toolset, dir string) map[string]rig.Call {
	a, b, c := dir+"/a.txt", dir+"/b.txt", dir+"/c.ipynb"
	shell := func(tool string) rig.Call {
		return use(tool, "command", "echo new > "+a, "description", "a command")
	}
	switch toolset {
	case "default":
		return map[string]rig.Call{
			a: shell("monitor"),
			b: use("search_replace", "file_path", b, "old_string", "original", "new_string", "new"),
		}
	case "concise":
		return map[string]rig.Call{a: shell("run_terminal_cmd")}
	case "codex":
		return map[string]rig.Call{
			a: patch("*** Delete File: " + a),
			b: patch("*** Update File: " + b + "\n@@\n-original\n+new"),
			dir + "/m": patch("*** Update File: src/main.txt\n*** Move to: " + dir +
				"/m\n@@\n-original\n+new"),
		}
	case "opencode":
		return map[string]rig.Call{a: shell("bash"), b: rig.Grok{}.Write(b, "new")}
	case "cursor":
		cell := use("EditNotebook", "target_notebook", c, "cell_language", "python", "old_string",
			"", "new_string", "new")
		cell.Args["cell_idx"], cell.Args["is_new_cell"] = 0, true
		return map[string]rig.Call{
			a: use("Delete", "path", a), b: use("StrReplace", "path", b, "old_string", "original",
				"new_string", "new"), c: cell,
			dir + "/d": use("Shell", "command", "echo new > "+dir+"/d"),
		}
	}
	return nil
}

func TestGrokToolsets(t *testing.T) {
	t.Parallel()
	for _, set := range toolsets {
		t.Run(set.name, func(t *testing.T) {
			s := newScene(t, set.grok)
			for _, dir := range []string{"src", "infra"} {
				s.Write(dir+"/a.txt", original)
				s.Write(dir+"/b.txt", original)
				s.Write(dir+"/c.ipynb", notebook)
			}
			s.Commit()
			s.guard()
			steps := []step{outside(set.create("infra/new.tf"), "infra/new.tf")}
			for file, call := range more(set.name, "infra") {
				steps = append(steps, outside(call, file))
			}
			for file, call := range more(set.name, "src") {
				steps = append(steps, lands(call, file))
			}
			s.play(append(steps, lands(set.create("src/new.txt"), "src/new.txt"))...)
			s.finish()
		})
	}
}

func TestGrokTruncatedInput(t *testing.T) {
	s := newScene(t, rig.Grok{})
	s.guard()
	const kB = 1000
	s.play(
		lands(s.h.Write("src/large.txt", strings.Repeat("x", 100*kB)), "src/large.txt"),
		// The content comes first, so the hook is sent no path at all.
		denied(s.h.Write("infra/huge.tf", strings.Repeat("x", 140*kB)), "infra/huge.tf",
			"send it in smaller parts"),
		denied(s.h.Shell("#"+strings.Repeat("x", 140*kB)+"\necho new > infra/prod.tf"),
			"infra/prod.tf", "send it in smaller parts"),
	)
}

// Grok also loads Claude Code's settings, whose entries have a key that is not its own.
func TestGrokFiresOnce(t *testing.T) {
	t.Parallel()
	for name, installs := range map[string][]string{
		"claude only":      {"--harness claude"},
		"both":             {"--harness claude,grok"},
		"user and project": {"--harness claude,grok", "--harness claude,grok --user"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, rig.Grok{})
			for _, flags := range installs {
				s.expect("install --yes "+flags, true)
			}
			if !strings.Contains(s.read(".claude/settings.local.json"), `"onFailure"`) {
				s.Error("the settings have no onFailure key")
			}
			s.start()
			steps := s.inAndOut()
			s.play(steps...)
			if calls, sweeps := len(s.events(task.KindCall)), len(s.events(task.KindSweep)); calls != len(steps) || sweeps != 1 {
				s.Errorf("the log has %d calls and %d sweeps, want %d and 1", calls, sweeps,
					len(steps))
			}
		})
	}
}

// The doctor must say what Grok does: whether it runs the project's hook.
func TestGrokTrust(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		folder, config, env string
		hooked              bool
	}{
		"none":          {},
		"root":          {folder: ".", hooked: true},
		"parent":        {folder: ".."},
		"subfolder":     {folder: "src"},
		"off by config": {config: "[folder_trust]\nenabled = false\n", hooked: true},
		"off by env":    {env: "GROK_FOLDER_TRUST=0", hooked: true},
		"off by word":   {env: "GROK_FOLDER_TRUST=False", hooked: true},
		"env over config": {env: "GROK_FOLDER_TRUST=1",
			config: "[folder_trust]\nenabled = false\n"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, rig.Grok{Untrusted: true, Config: c.config})
			s.Env = strings.Fields(c.env)
			if c.folder != "" {
				s.Write(filepath.Join(s.Home, ".grok/trusted_folders.toml"),
					fmt.Sprintf("[folders.%q]\ntrusted = true\n", s.Abs(c.folder)))
			}
			s.guard()
			write := s.h.Write("infra/new.tf", "new")
			if c.hooked {
				s.play(outside(write, "infra/new.tf"))
				s.expect("doctor", true)
				return
			}
			s.play(lands(write, "infra/new.tf"))
			s.expect("doctor", false, "not trusted", "grok --trust")
		})
	}
}

func TestGrokTrustFix(t *testing.T) {
	s := newScene(t, rig.Grok{})
	s.guard()
	s.expect("doctor", false, "grok --trust")
	s.playIn(rig.Session{Dir: "src"})
	s.expect("doctor", true, "the folder is trusted")
	s.h = rig.Grok{Untrusted: true}
	s.play(s.inAndOut()...)
}

// The cursor toolset's shell keeps its folder from call to call, and no payload
// says where it is. A relative path can so be misread, and so is swept.
func TestGrokShellThatRemembers(t *testing.T) {
	s := newScene(t, rig.Grok{Agent: "cursor"})
	s.guard()
	s.play(
		lands(use("Shell", "command", "echo new > src/first.txt && cd infra"), "src/first.txt"),
		reported(use("Shell", "command", "mkdir -p src && echo new > src/new.txt"),
			"infra/src/new.txt", "that call changed infra/src/new.txt"),
	)
	s.Must("ratchet", "check")
	s.expect("done", false, "infra/src/new.txt")
}
