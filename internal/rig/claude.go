package rig

// Claude is Claude Code.
type Claude struct{}

// Name implements [Harness].
func (Claude) Name() string { return "claude" }

// Launch implements [Harness].
func (Claude) Launch(modelURL, prompt string) Launch {
	return Launch{
		Args: []string{"-p", prompt, "--output-format", "json", "--permission-mode", "bypassPermissions"},
		Env: []string{
			"ANTHROPIC_BASE_URL=" + modelURL, "ANTHROPIC_API_KEY=dummy",
			"DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		},
	}
}

// Aside implements [Harness].
func (Claude) Aside(c Conversation) bool { return len(c.Tools) == 0 }

// Write implements [Harness].
func (Claude) Write(path, content string) Call {
	return Call{"Write", Args{"file_path": path, "content": content}}
}

// Shell implements [Harness].
func (Claude) Shell(command string) Call { return Call{"Bash", Args{"command": command}} }

// Spawn implements [Harness].
func (Claude) Spawn(prompt string, in Isolation) Call {
	args := Args{"prompt": prompt, "description": "a subagent", "run_in_background": false}
	if in == Worktree {
		args["isolation"] = in
	}
	return Call{"Agent", args}
}
