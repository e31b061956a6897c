package rig

import (
	"fmt"
	"strings"
)

// Codex is the Codex CLI. It reads the user's own config.toml, which it needs to trust a project.
type Codex struct {
	Unapproved bool // run only the hooks that the user's config approves
	Sandbox    bool // run commands in its sandbox
}

const codexProvider = `model_providers.scripted={name="scripted",base_url="%s/v1",wire_api="responses",env_key="SCRIPTED_KEY"}`

// Name implements [Harness].
func (Codex) Name() string { return "codex" }

// Launch implements [Harness]. The model's name is one for which Codex offers its tools directly.
func (c Codex) Launch(modelURL, prompt string) Launch {
	args := []string{"exec", "--json", "-s", "danger-full-access"}
	if c.Sandbox {
		args[3] = "workspace-write"
	}
	for _, setting := range []string{
		`model="gpt-5.5"`, `model_provider="scripted"`, fmt.Sprintf(codexProvider, modelURL),
		"check_for_update_on_startup=false", "analytics.enabled=false", "features.plugins=false",
		"features.apps=false",
	} {
		args = append(args, "-c", setting)
	}
	if !c.Unapproved {
		args = append(args, "--dangerously-bypass-hook-trust")
	}
	return Launch{Args: append(args, prompt), Env: []string{"SCRIPTED_KEY=dummy"}}
}

// Aside implements [Harness].
func (Codex) Aside(c Conversation) bool { return len(c.Tools) == 0 }

// Denied implements [Harness].
func (Codex) Denied(answer string) bool {
	return strings.Contains(answer, "blocked by PreToolUse hook")
}

// Read implements [Harness]. Codex reads through its shell.
func (c Codex) Read(path string) Call { return c.Shell("cat '" + path + "'") }

// Write implements [Harness]. Codex writes by a patch.
func (Codex) Write(path, content string) Call {
	patch := "*** Begin Patch\n*** Add File: " + path + "\n+" +
		strings.ReplaceAll(content, "\n", "\n+") + "\n*** End Patch"
	return Call{"apply_patch", Args{freeText: patch}}
}

// Shell implements [Harness].
func (Codex) Shell(command string) Call {
	return Call{"exec_command", Args{"cmd": command, "login": false}}
}

// Spawn implements [Harness]. Codex gives a subagent no tree of its own, and does not wait for it.
func (Codex) Spawn(prompt string, _ Isolation) Call {
	return Call{"spawn_agent", Args{"message": prompt}}
}
