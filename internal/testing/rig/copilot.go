package rig

import (
	"os"
	"strings"
)

// Copilot is GitHub Copilot CLI, with the folder trusted.
type Copilot struct{}

// Name implements [Harness].
func (Copilot) Name() string { return "copilot" }

// Launch implements [Harness]. The program unpacks itself into its cache, which sessions share.
func (Copilot) Launch(modelURL, prompt string) Launch {
	return Launch{
		Args: []string{"-p", prompt, "--allow-all", "--output-format", "json"},
		Env: []string{
			"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_ALLOW_ALL=true",
			"COPILOT_MODEL=m", "COPILOT_PROVIDER_BASE_URL=" + modelURL + "/v1",
			"COPILOT_PROVIDER_API_KEY=dummy", "XDG_CACHE_HOME=" + os.Getenv("XDG_CACHE_HOME"),
		},
	}
}

// Aside implements [Harness].
func (Copilot) Aside(c Conversation) bool { return len(c.Tools) == 0 }

// Denied implements [Harness].
func (Copilot) Denied(answer string) bool {
	return strings.Contains(answer, "Denied by preToolUse hook")
}

// Read implements [Harness].
func (Copilot) Read(path string) Call { return Call{"view", Args{"path": path}} }

// Write implements [Harness].
func (Copilot) Write(path, content string) Call {
	return Call{"create", Args{"path": path, "file_text": content}}
}

// Shell implements [Harness].
func (Copilot) Shell(command string) Call {
	return Call{"bash", Args{"command": command, "description": "a command"}}
}

// Spawn implements [Harness]. Its subagents always share the tree.
func (Copilot) Spawn(prompt string, _ Isolation) Call {
	return Call{"task", Args{
		"agent_type":  "general-purpose",
		"prompt":      prompt,
		"name":        "helper",
		"description": "a subagent",
	}}
}
