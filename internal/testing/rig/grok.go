package rig

import (
	"fmt"
	"slices"
	"strings"
)

// Grok is Grok Build.
type Grok struct {
	Untrusted bool   // start it without granting the folder trust
	Agent     string // a built-in agent, which brings its own toolset
	Config    string // more tables for config.toml
}

const grokConfig = `[cli]
auto_update = false
[features]
telemetry = false
[models]
default = "scripted"
`

const grokModel = `[model.%s]
model = %[1]q
base_url = "%s/v1"
api_key = "dummy"
api_backend = "messages"
context_window = 2000000
`

// Name implements [Harness].
func (Grok) Name() string { return "grok" }

// Launch implements [Harness].
func (g Grok) Launch(modelURL, prompt string) Launch {
	config := grokConfig
	// the last two are names that Claude Code takes too
	for _, name := range []string{"scripted", "opus", "sonnet"} {
		config += fmt.Sprintf(grokModel, name, modelURL)
	}
	l := Launch{
		Args: []string{"-p", prompt, "--output-format", "json", "--always-approve"},
		Env: []string{"GROK_TELEMETRY_ENABLED=0", "GROK_FEEDBACK_ENABLED=0",
			"GROK_DISABLE_AUTOUPDATER=1"},
		Files: map[string]string{".grok/config.toml": config + g.Config},
	}
	if !g.Untrusted {
		l.Args = append(l.Args, "--trust")
	}
	if g.Agent != "" {
		l.Args = append(l.Args, "--agent", g.Agent)
	}
	return l
}

// Aside implements [Harness]. Grok asks for a session's title, and for a
// summary of each finished turn.
func (Grok) Aside(c Conversation) bool {
	if n := len(c.Turns); n > 0 && len(c.Turns[n-1].Calls) == 0 &&
		strings.Contains(c.Turns[n-1].Answer, "dashboard") {
		return true
	}
	return len(c.Tools) == 0 || slices.Contains(c.Tools, "session_title")
}

// Denied implements [Harness].
func (Grok) Denied(answer string) bool { return strings.Contains(answer, "Hook denied: ") }

// Read implements [Harness].
func (Grok) Read(path string) Call { return Call{"read_file", Args{"target_file": path}} }

// Write implements [Harness].
func (Grok) Write(path, content string) Call {
	return Call{"write", Args{"file_path": path, "content": content}}
}

// Shell implements [Harness].
func (Grok) Shell(command string) Call {
	return Call{"run_terminal_command", Args{"command": command, "description": "a command"}}
}

// Spawn implements [Harness].
func (Grok) Spawn(prompt string, in Isolation) Call {
	return Call{
		"spawn_subagent",
		Args{"prompt": prompt, "description": "a subagent", "background": false, "isolation": in},
	}
}
