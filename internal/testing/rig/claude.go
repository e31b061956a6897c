package rig

import "strings"

// Claude is Claude Code.
type Claude struct {
	NoHooks bool // start it with all hooks turned off
	Plan    bool // it is logged in to a plan, which has usage limits, and does not retry
}

// Name implements [Harness].
func (Claude) Name() string { return "claude" }

// Launch implements [Harness].
func (c Claude) Launch(modelURL, prompt string) Launch {
	l := Launch{
		Args: []string{"-p", prompt, "--output-format", "json", "--permission-mode",
			"bypassPermissions"},
		Env: []string{
			"ANTHROPIC_BASE_URL=" + modelURL, "ANTHROPIC_API_KEY=dummy",
			"DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		},
	}
	if c.Plan {
		l.Env = append(l.Env, "ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=dummy",
			"CLAUDE_CODE_MAX_RETRIES=0")
	}
	if c.NoHooks {
		l.Args = append(l.Args, "--settings", `{"disableAllHooks": true}`)
	}
	return l
}

// Aside implements [Harness].
func (Claude) Aside(c Conversation) bool { return len(c.Tools) == 0 }

// Denied implements [Harness].
func (Claude) Denied(answer string) bool {
	return strings.Contains(answer, "PreToolUse:") && strings.Contains(answer, " hook error: ")
}

// Read implements [Harness].
func (Claude) Read(path string) Call { return Call{"Read", Args{"file_path": path}} }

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
