package rig

import (
	"fmt"
	"strings"
)

// OpenCode is either line of OpenCode. Its subagents have a model that is
// given the patch tool in place of write and edit.
type OpenCode struct {
	V2 bool
}

// by returns the word that this line uses.
func (o OpenCode) by(one, two string) string {
	if o.V2 {
		return two
	}
	return one
}

// Name implements [Harness].
func (OpenCode) Name() string { return "opencode" }

// Launch implements [Harness].
func (o OpenCode) Launch(modelURL, prompt string) Launch {
	const config = `{"model": "mock/m", "autoupdate": false, "share": "disabled", "snapshot": false, "enabled_providers": ["mock"],
		"agent": {"general": {"model": "mock/gpt-5.5"}},
		"provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "%s/v1", "apiKey": "dummy"}, "models": {"m": {}, "gpt-5.5": {}}}}}`
	return Launch{
		Program: o.by("opencode", "opencode2"),
		// Without --standalone, 2.x leaves a service running.
		Args: append(strings.Fields(o.by("run", "run --standalone")), "--auto", "--title", "A test",
			prompt),
		Env: []string{
			"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
			"OPENCODE_DISABLE_LSP_DOWNLOAD=1",
			"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true",
		},
		Files: map[string]string{".config/opencode/opencode.json": fmt.Sprintf(config, modelURL)},
	}
}

// Aside implements [Harness].
func (OpenCode) Aside(c Conversation) bool { return len(c.Tools) == 0 }

// Denied implements [Harness].
func (OpenCode) Denied(answer string) bool { return soundsDenied(answer) }

// soundsDenied goes by ratchet's own words, for a harness that adds none to a refusal.
func soundsDenied(answer string) bool {
	return strings.Contains(answer, " is outside scope ") ||
		strings.Contains(answer, " is protected ")
}

// Read implements [Harness].
func (o OpenCode) Read(path string) Call {
	return Call{"read", Args{o.by("filePath", "path"): path}}
}

// Write implements [Harness].
func (o OpenCode) Write(path, content string) Call {
	return Call{"write", Args{o.by("filePath", "path"): path, "content": content}}
}

// Patch applies the lines of a patch. Only a subagent has the tool.
func (o OpenCode) Patch(lines string) Call {
	return Call{
		o.by("apply_patch", "patch"),
		Args{"patchText": "*** Begin Patch\n" + lines + "\n*** End Patch"},
	}
}

// Shell implements [Harness].
func (o OpenCode) Shell(command string) Call {
	return Call{o.by("bash", "shell"), Args{"command": command}}
}

// Spawn implements [Harness]. OpenCode's subagents always share the tree.
func (o OpenCode) Spawn(prompt string, _ Isolation) Call {
	return Call{o.by("task", "subagent"), Args{
		o.by("subagent_type", "agent"): "general",
		"prompt":                       prompt,
		"description":                  "a subagent",
	}}
}
