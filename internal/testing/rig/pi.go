package rig

import (
	"fmt"

	"ratchet/internal/plain"
)

// Pi is the pi coding agent, with code mode on and the project trusted for the run.
type Pi struct{}

// Name implements [Harness].
func (Pi) Name() string { return "pi" }

// Launch implements [Harness].
func (Pi) Launch(modelURL, prompt string) Launch {
	const models = `{"providers": {"mock": {"baseUrl": "%s/v1", "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "m"}]}}}`
	return Launch{
		Args: []string{"--provider", "mock", "--model", "m", "--approve", "--tools",
			"read,bash,edit,write,codemode", "-p", prompt},
		Env:   []string{"PI_OFFLINE=1", "PI_SKIP_VERSION_CHECK=1", "PI_TELEMETRY=0"},
		Files: map[string]string{".pi/agent/models.json": fmt.Sprintf(models, modelURL)},
	}
}

// Aside implements [Harness].
func (Pi) Aside(c Conversation) bool { return len(c.Tools) == 0 }

// Denied implements [Harness].
func (Pi) Denied(answer string) bool { return soundsDenied(answer) }

// Read implements [Harness].
func (Pi) Read(path string) Call { return Call{"read", Args{"path": path}} }

// Write implements [Harness].
func (Pi) Write(path, content string) Call {
	return Call{"write", Args{"path": path, "content": content}}
}

// Shell implements [Harness].
func (Pi) Shell(command string) Call { return Call{"bash", Args{"command": command}} }

// Spawn implements [Harness]. There are no subagents in pi, so it starts another pi from PATH.
func (p Pi) Spawn(prompt string, _ Isolation) Call {
	return p.Shell("pi --provider mock --model m --approve -p " + plain.Word(prompt))
}
