package harness

// probe begins a payload for the doctor, in Claude Code's form.
const probe = `{"hook_event_name":"PreToolUse","session_id":"doctor","cwd":DIR,"tool_use_id":"1",`

var plainCall = []string{"-c", "COMMAND"}

// All has a row for each harness. It is static data, and so costs the hook nothing at start-up:
// keep maps and function calls out of it.
var All = []Facts{{
	ID: "claude", Title: "Claude Code", HomeVar: "CLAUDE_CONFIG_DIR", HomeDir: ".claude",
	Headless: `claude -p "$RATCHET_PROMPT" --output-format json --permission-mode bypassPermissions`,
	User:     "settings.json", Shared: ".claude/settings.json", Local: ".claude/settings.local.json",
	Settings:     []string{".claude/settings.json", ".claude/settings.local.json"},
	UserSettings: []string{"settings.json", "plugins/installed_plugins.json", "plugins/cache/ratchet"},
	Notes:        []string{"plans/**", "projects/*/memory/**", "agent-memory/**"},
	ProjectNotes: []string{".claude/plans", ".claude/agent-memory", ".claude/agent-memory-local"},
	NoteKeys:     []string{"plansDirectory", "autoMemoryDirectory"},
	SessionVar:   "CLAUDE_CODE_SESSION_ID", ProjectVar: "CLAUDE_PROJECT_DIR",
	InsideVar: "CLAUDECODE", EditsExclude: true, InT3: true, Shell: ShellVar, PlainZsh: true,
	Events:      []string{Before, After, AfterFailure, SettingsEdit},
	LoopEvents:  []string{Start, Stop, ChildStop},
	RouteEvents: []string{Prompt}, EndEvents: []string{End},
	Wrapper: Wrapper{
		Key: "env.CLAUDE_CODE_SHELL_PREFIX", Var: "CLAUDE_CODE_SHELL_PREFIX",
		Files: []string{".claude/settings.local.json"}, UserFile: "settings.json",
		Prefix: true, Mark: "pwd -P >", From: "&& eval ",
		Probe: []string{"true && eval 'COMMAND' < /dev/null && pwd -P >| /dev/null"},
	},
	Install: Install{
		Installer: Hooks, Timeout: 60, OnFailure: true, SharesHooks: true,
		SpawnRule: "Skill(ratchet-loop)", StatusLine: true,
		SkipFlags: []string{
			"--bare", "--safe-mode", `--setting-sources[ =](?:['"]?user|''|"")`,
			`disableAllHooks\W{1,4}true`,
		},
		Off: []Setting{{Key: "disableAllHooks", Values: []string{"true"}}},
		Trust: Trust{
			File: ".claude.json", BesideHome: true, Optional: true,
			Table: "projects", Field: "hasTrustDialogAccepted", Yes: "true",
			Grant: "start `claude` here and accept its trust prompt",
		},
		Probes: []string{
			probe + `"tool_name":"Write","tool_input":{"file_path":"probe.txt"}}`,
			probe + `"tool_name":"Read","tool_input":{"file_path":"probe.txt"}}`,
		},
	},
}, {
	ID: "grok", Title: "Grok Build", HomeVar: "GROK_HOME", HomeDir: ".grok",
	Headless: `grok -p "$RATCHET_PROMPT" --output-format json --always-approve`,
	User:     "hooks/ratchet.json", Shared: ".grok/hooks/ratchet.json",
	Local:        ".grok/hooks/ratchet.local.json",
	Settings:     []string{".grok/hooks", ".grok/config.toml", ".cursor/hooks.json"},
	UserSettings: []string{"hooks", "config.toml", "trusted_folders.toml"},
	Notes:        []string{"sessions/*/*/plan.md", "memory/**", "memory-v2/**"},
	ProjectNotes: []string{".grok/plan.md", ".grok/agent-memory", ".grok/agent-memory-local"},
	SessionVar:   "GROK_SESSION_ID", AgentVar: "GROK_SESSION_ID", Shell: ShellVar,
	Events:       []string{Before, After, AfterFailure, ChildStart},
	LoopEvents:   []string{Start, Compacted, Stop, ChildStop, End},
	RouteEvents:  []string{Prompt},
	DropsContext: true, CostPerPrompt: true, EditsExclude: true, Overlaps: true, InT3: true,
	Wrapper: Wrapper{
		Start: "GROK_SHELL=WRAPPER grok", Var: "GROK_SHELL",
		Probe: []string{"-c", `eval "$1"`, "--", "COMMAND"},
	},
	Install: Install{
		Installer: Hooks, Timeout: 60, OnFailure: true, SharesHooks: true, AlsoLoads: "claude",
		// It has no untracked file for rules, and no narrower rule for starting a subagent.
		RulesIn: "claude", SpawnRule: "Task",
		Off: []Setting{{Key: "disableAllHooks", Values: []string{"true"}}},
		Trust: Trust{
			File: "trusted_folders.toml", Table: "folders", Field: "trusted", Yes: "true",
			Waivers: []Setting{
				{Var: "GROK_FOLDER_TRUST", Values: []string{"0", "false"}},
				{File: "config.toml", Key: "folder_trust.enabled", Values: []string{"false"}},
			},
			Grant: "start `grok --trust` here once",
		},
		Next: "Grok Build runs it only in a trusted folder: start `grok --trust` here once.",
		Probes: []string{
			`{"hookEventName":"pre_tool_use","sessionId":"doctor","cwd":DIR,"toolUseId":"1",` +
				`"toolName":"write","toolInput":{"file_path":"probe.txt"}}`,
			`{"hookEventName":"pre_tool_use","sessionId":"doctor","cwd":DIR,"toolUseId":"1",` +
				`"toolName":"read_file","toolInput":{"target_file":"probe.txt"}}`,
		},
	},
}, {
	ID: "codex", Title: "Codex", HomeVar: "CODEX_HOME", HomeDir: ".codex",
	Headless: `codex exec --json --skip-git-repo-check -s danger-full-access "$RATCHET_PROMPT"`,
	User:     "hooks.json", Shared: ".codex/hooks.json",
	// The whole folder is protected, since a linked worktree without it has no hooks.
	Settings:     []string{".codex", ".codex/hooks.json", ".codex/config.toml"},
	UserSettings: []string{"hooks.json", "config.toml"},
	SwitchFile:   "config.toml", Switches: []string{"hooks", "unified_exec_tty"},
	SessionVar: "CODEX_SESSION_ID", AgentVar: "CODEX_THREAD_ID", Shell: LoginShell,
	Events: []string{Before, After, Prompt, Stop}, EndEvents: []string{End},
	StartEvents: []string{Start},
	Overlaps:    true,
	FiresTwice:  true, InT3: true, // a patch in a shell line comes as the line, then by itself
	Wrapper: Wrapper{ // the model can ask for zsh, which does not read BASH_ENV
		// In its sandbox, a first-level bash takes itself for a remote login, and reads no
		// BASH_ENV.
		Table: "[shell_environment_policy.set]\nBASH_ENV = %s\nSHLVL = \"1\"\n",
		Key:   "shell_environment_policy.set.BASH_ENV", UserFile: "config.toml",
		Files: []string{".codex/config.toml"}, Sourced: true, Partial: true, Probe: plainCall,
		Start: "codex -c shell_environment_policy.set.BASH_ENV=WRAPPER " +
			`-c 'shell_environment_policy.set.SHLVL="1"'`,
	},
	Install: Install{
		SkipFlags: []string{`--disable[ =]hooks`, `features\.hooks=false`},
		Installer: ApprovedHooks, Timeout: 60, OnFailure: true, Strict: true, FromMainTree: true,
		Trust: Trust{
			File: "config.toml", Table: "projects", Field: "trust_level", Yes: "trusted",
			Grant: "start `codex` here and accept its trust prompt",
		},
		Next: "Codex runs it only in a trusted folder, once you approve it: " +
			"start `codex` here, accept its trust prompt and type /hooks.",
		NextForUser: "Codex runs it only once you approve it: start `codex` and type /hooks.",
		Probes: []string{
			probe + `"tool_name":"apply_patch","tool_input":` +
				`{"command":"*** Begin Patch\n*** Add File: probe.txt\n+\n*** End Patch"}}`,
			probe + `"tool_name":"view_image","tool_input":{"path":"probe.txt"}}`,
		},
	},
}, {
	ID: "opencode", Title: "OpenCode", HomeVar: "OPENCODE_CONFIG_DIR", HomeDir: ".config/opencode",
	Headless: `opencode run --auto --format json "$RATCHET_PROMPT"`,
	User:     "plugins/ratchet.js", Shared: ".opencode/plugins/ratchet.js",
	Local: ".opencode/plugins/ratchet.local.js",
	// Other plugins and custom tools run in the same process, and can rewrite a call.
	Settings: []string{
		".opencode/plugins", ".opencode/plugin", ".opencode/tools", ".opencode/tool",
		"opencode.json", "opencode.jsonc",
	},
	UserSettings: []string{
		"plugins", "plugin", "tools", "tool", "opencode.json", "opencode.jsonc", "config.json",
	},
	ProjectNotes: []string{".opencode/plans"},
	SessionVar:   "OPENCODE_SESSION_ID", AgentVar: "OPENCODE_SESSION_ID",
	Events: []string{Before, After}, Shell: ShellVar, InT3: true, Overlaps: true,
	Wrapper: Wrapper{
		Key: "shell", Files: []string{"opencode.json", "opencode.jsonc"}, UserFile: "opencode.json",
		Probe: plainCall,
	},
	Install: Install{
		Installer: Plugin, Comments: true, SkipFlags: []string{"--pure"},
		Off: []Setting{
			{Var: "OPENCODE_PURE", Values: []string{"1", "true"}},
			{Var: "OPENCODE_DISABLE_PROJECT_CONFIG", Values: []string{"1", "true"},
				ProjectOnly: true},
		},
		PluginLists: []string{"opencode.json", "opencode.jsonc"},
		Probes: []string{
			`{"hook":"tool.execute.before","directory":DIR,"event":{"input":{"tool":"write"},` +
				`"output":{"args":{"filePath":"probe.txt"}}}}`,
			`{"hook":"tool.execute.before","directory":DIR,"event":{"input":{"tool":"read"},` +
				`"output":{"args":{"filePath":"probe.txt"}}}}`,
			`{"hook":"execute.before","directory":DIR,` +
				`"event":{"tool":"write","input":{"path":"probe.txt"}}}`,
			`{"hook":"execute.before","directory":DIR,` +
				`"event":{"tool":"read","input":{"path":"probe.txt"}}}`,
		},
	},
}, {
	ID: "pi", Title: "pi", HomeVar: "PI_CODING_AGENT_DIR", HomeDir: ".pi/agent",
	Headless: `pi --approve --mode json -p "$RATCHET_PROMPT"`,
	User:     "extensions/ratchet.ts", Shared: ".pi/extensions/ratchet.ts",
	Local:        ".pi/extensions/ratchet.local.ts",
	Settings:     []string{".pi/extensions", ".pi/settings.json"},
	UserSettings: []string{"extensions", "settings.json", "trust.json"},
	SessionVar:   "PI_SESSION_ID", InT3: true, Overlaps: true,
	Events: []string{Before, After},
	Wrapper: Wrapper{
		Key: "shellPath", Files: []string{".pi/settings.json"}, UserFile: "settings.json",
		Probe: plainCall,
	},
	Install: Install{
		Installer: Plugin, RootOnly: true, SkipFlags: []string{"--no-extensions", "-ne"},
		Trust: Trust{
			File: "trust.json", Yes: "true", Inherited: true,
			Waivers: []Setting{
				{File: "settings.json", Key: "defaultProjectTrust", Values: []string{"always"}},
			},
			Grant: "start `pi` here and trust the folder (/trust)",
		},
		Next: "pi loads it only when started at the root of a trusted folder: " +
			"start `pi` here and type /trust.",
		Probes: []string{
			`{"ctx":{"cwd":DIR},"event":{"type":"tool_call","toolName":"write",` +
				`"input":{"path":"probe.txt"}}}`,
			`{"ctx":{"cwd":DIR},"event":{"type":"tool_call","toolName":"read",` +
				`"input":{"path":"probe.txt"}}}`,
		},
	},
}, {
	ID: "gemini", Title: "Gemini CLI", HomeVar: "GEMINI_CLI_HOME", HomeDir: ".gemini",
	Headless:        `GEMINI_CLI_TRUST_WORKSPACE=true gemini -p "$RATCHET_PROMPT" --yolo --output-format json`,
	HomeVarIsParent: true, User: "settings.json", Shared: ".gemini/settings.json",
	Settings:     []string{".gemini/settings.json"},
	UserSettings: []string{"settings.json", "trustedFolders.json"},
	Notes:        []string{"tmp/**"}, NoteKeys: []string{"general.plan.directory"},
	ProjectVar: "GEMINI_PROJECT_DIR", Overlaps: true,
	Events: []string{Before, After, Prompt, Stop}, EndEvents: []string{End},
	StartEvents: []string{Start},
	Wrapper: Wrapper{
		Start: `PATH=FOLDER:"$PATH" gemini`, MarkVar: "GEMINI_CLI_IN_SHELL", Probe: plainCall,
	},
	OwnNames: []Alias{
		{Before, "BeforeTool"}, {After, "AfterTool"}, {Prompt, "BeforeAgent"}, {Stop, "AfterAgent"},
	},
	Install: Install{
		Installer: Hooks, Timeout: 60_000, Comments: true, RootOnly: true,
		SkipFlags: []string{"--skip-trust"},
		Off: []Setting{
			{Key: "hooksConfig.enabled", Values: []string{"false"}},
			{Key: "hooksConfig.disabled", Values: []string{"ratchet-hook"}},
		},
		Trust: Trust{
			File: "trustedFolders.json", Yes: "TRUST_FOLDER", YesForParent: "TRUST_PARENT",
			Inherited: true,
			Waivers: []Setting{
				{Var: "GEMINI_CLI_TRUST_WORKSPACE", Values: []string{"true"}},
				{File: "settings.json", Key: "security.folderTrust.enabled",
					Values: []string{"false"}},
			},
			Grant: "start `gemini` here and trust the folder",
		},
		Next: "Gemini CLI runs it only when started at the root of a trusted folder, and not " +
			"with --skip-trust; an install with --user has neither limit.",
		Probes: []string{
			`{"hook_event_name":"BeforeTool","session_id":"doctor","cwd":DIR,"timestamp":"1",` +
				`"tool_name":"write_file","tool_input":{"file_path":"probe.txt"}}`,
			`{"hook_event_name":"BeforeTool","session_id":"doctor","cwd":DIR,"timestamp":"2",` +
				`"tool_name":"read_file","tool_input":{"file_path":"probe.txt"}}`,
		},
	},
}, {
	ID: "copilot", Title: "Copilot CLI", HomeVar: "COPILOT_HOME", HomeDir: ".copilot",
	Headless: `copilot -p "$RATCHET_PROMPT" --allow-all --output-format json`,
	User:     "hooks/ratchet.json", Shared: ".github/hooks/ratchet.json",
	Local: ".github/hooks/ratchet.local.json",
	Settings: []string{
		".github/hooks", ".github/copilot/settings.json", ".github/copilot/settings.local.json",
	},
	UserSettings: []string{"hooks", "settings.json", "config.json"},
	Others:       []string{".github/copilot/settings.json", ".github/copilot/settings.local.json"},
	UserOthers:   []string{"settings.json"},
	Notes:        []string{"session-state/*/plan.md", "session-state/*/files/**"},
	SessionVar:   "COPILOT_AGENT_SESSION_ID", ProjectVar: "COPILOT_PROJECT_DIR", Overlaps: true,
	Events:    []string{Before, After, AfterFailure, ChildStart, Prompt, Stop},
	EndEvents: []string{End}, StartEvents: []string{Start},
	Wrapper: Wrapper{
		Start: "BASH_ENV=WRAPPER copilot --bash-env on", Sourced: true, Probe: plainCall,
		MarkVar: "COPILOT_AGENT_SESSION_ID",
	},
	Install: Install{
		Installer: Hooks, Timeout: 60, Flat: true, Comments: true, AlsoLoads: "claude",
		Off: []Setting{{Key: "disableAllHooks", Values: []string{"true"}}},
		Trust: Trust{
			File: "config.json", Table: "trustedFolders", Inherited: true,
			Waivers: []Setting{
				{Var: "COPILOT_ALLOW_ALL", Values: []string{"true"}},
				{Var: "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS", Values: []string{"true"}},
			},
			Grant: "start `copilot` here and have it remember that you trust the folder",
		},
		Next: "Copilot CLI runs it only in a trusted folder: " +
			"start `copilot` here and have it remember that you trust the folder.",
		Probes: []string{
			`{"hook_event_name":"PreToolUse","session_id":"doctor","cwd":DIR,"timestamp":"1",` +
				`"tool_name":"Write","tool_input":{"path":"probe.txt"}}`,
			`{"hook_event_name":"PreToolUse","session_id":"doctor","cwd":DIR,"timestamp":"2",` +
				`"tool_name":"Read","tool_input":{"path":"probe.txt"}}`,
		},
	},
}, {
	// This row is from Cursor's documentation. No test runs the program.
	ID: "cursor", Title: "Cursor", DropsContext: true, Shell: ShellVar,
	ProjectNotes: []string{".cursor/plans"},
	OwnNames: []Alias{
		{Before, "preToolUse"}, {After, "postToolUse"}, {AfterFailure, "postToolUseFailure"},
		{Prompt, "beforeSubmitPrompt"}, {Start, "sessionStart"}, {Stop, "stop"},
	},
	Install: Install{Installer: None, AlsoLoads: "claude"},
}}
