// Package harness holds what ratchet knows of each agent harness, as data. Other packages act on
// these facts, and do not ask which harness they have. The rows are in table.go.
package harness

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Facts describes one harness. Paths use forward slashes.
type Facts struct {
	ID    string // for --harness and `ratchet-hook ID`; also its program's name
	Title string

	// Its own folder is $HomeVar, or else HomeDir in the user's home.
	HomeVar, HomeDir string
	HomeVarIsParent  bool // $HomeVar replaces the user's home, and so holds HomeDir

	// The file to install into: User in its own folder, Shared for a team to commit, and Local
	// for one clone. Without a Local, the Shared file serves for both.
	User, Shared, Local string
	// More files from which it takes hooks and the Off keys: in a project, and in its own folder.
	Others, UserOthers []string

	// All that can turn its hooks off, in a project and in its own folder. These are protected.
	Settings, UserSettings []string
	Notes                  []string // globs of the plans and memories in its own folder

	// ProjectNotes are its folders for those in a project. NoteKeys are settings that name more.
	ProjectNotes, NoteKeys []string

	// SwitchFile lies beside its hooks file. A line there that sets one of Switches to false turns
	// hooks off. The harness rewrites the rest of that file, so a sweep compares only those lines.
	SwitchFile   string
	Switches     []string
	EditsExclude bool // it adds lines for its own folder to .git/info/exclude

	// The environment of an agent's shell.
	SessionVar string
	AgentVar   string // SessionVar itself, if each subagent has a session of its own
	ProjectVar string // in a hook's environment, where the session was started
	InsideVar  string // marks the harness's shell; the harness refuses to start where it is set

	// The events to hook: for the guard, for a run of the loop and for routing.
	// Only a harness with LoopEvents gets the loop's skill and roles.
	Events, LoopEvents, RouteEvents []string
	EndEvents                       []string // at which a routed task can end, besides those
	StartEvents                     []string // at which an agent is told its contract, likewise
	OwnNames                        []Alias  // for the events that it names differently

	Shell ShellSource // which shell runs its agent's commands
	// PlainZsh says that it turns off zsh's extended globs, bare glob qualifiers and =command.
	PlainZsh bool

	DropsContext  bool // it ignores what a hook says at a prompt or at the start of a session
	FiresTwice    bool // one call can reach the hook in two forms, under one id
	Overlaps      bool // an agent's command is taken to be able to outlast its next call
	CostPerPrompt bool // a headless result has one prompt's cost, and not the session's
	InT3          bool // T3 Code can start it

	Wrapper Wrapper

	Install

	// Headless is a line for sh that runs it on $RATCHET_PROMPT, and asks for no permission.
	Headless string
}

// A Wrapper says how a harness can be made to run its agent's commands through a program of ours.
type Wrapper struct {
	// Key, with dots between its parts, names the program in a JSON file: in the first of Files
	// that a project has, or else the first, or in UserFile in the harness's own folder.
	Key, UserFile string
	Files         []string
	// Table is set if the file is TOML. It is added whole, with %s for the program as a string.
	Table string
	// Start is the line that starts the harness with it, where no file can. In that, WRAPPER stands
	// for the program and FOLDER for its folder.
	Start string
	Var   string // has the program, in a hook's environment

	Sourced bool // it is a file for BASH_ENV, and no program
	Prefix  bool // it is given a whole script, and no shell's flags
	// If hooks or MCP servers are wrapped too, a tool call is known by this text in its script, or
	// by this variable. The agent's command follows From.
	Mark, MarkVar, From string
	// Partial says that the agent can get round it, so that its calls are always swept.
	Partial bool
	// Probe has the arguments of a tool call, for the doctor. COMMAND stands for its command.
	Probe []string
}

// The hook events, by the names that most harnesses share.
const (
	Before       = "PreToolUse"
	After        = "PostToolUse"
	AfterFailure = "PostToolUseFailure"
	ChildStart   = "SubagentStart"
	SettingsEdit = "ConfigChange"
	Prompt       = "UserPromptSubmit"
	Start        = "SessionStart"
	Compacted    = "PostCompact"
	Stop         = "Stop"
	ChildStop    = "SubagentStop"
	End          = "SessionEnd"
)

// A ShellSource says how a harness chooses its shell.
type ShellSource uint8

// The ways to choose.
const (
	AlwaysBash ShellSource = iota
	ShellVar               // by $SHELL
	LoginShell             // the account's, whatever $SHELL says
)

// An Alias is a harness's own name for an event.
type Alias struct{ Event, Name string }

// Install is what the installer and the doctor need to know.
type Install struct {
	Installer Kind
	Timeout   int  // for a hook, in the harness's unit; a minute, which outlasts the hook's own
	Flat      bool // its hooks are {"bash", "timeoutSec"} objects, with no group around them
	Comments  bool // its JSON files may have comments
	Strict    bool // it drops a hooks file that has a byte order mark or an unknown key
	OnFailure bool // the hook before a call gets "onFailure": "block"

	// SharesHooks says that its hook commands must be identical to those of the other
	// harnesses that have this set. It loads their files too, and runs equal commands once.
	SharesHooks bool
	AlsoLoads   string // the harness whose hook files it loads as well

	RulesIn    string // the harness whose settings hold its permission rules, if not itself
	SpawnRule  string // the permission rule that a run needs, besides those for commands
	StatusLine bool   // it reports a session's cost to its status line
	// FromMainTree says that a linked worktree gets the main one's hooks, if it has HomeDir.
	FromMainTree bool
	RootOnly     bool // a project's hook is loaded only when it is started at the root

	Off []Setting // each of these turns our hook off
	// SkipFlags are patterns for the parts of a command line that start it without our hook.
	SkipFlags []string
	Trust     Trust
	// PluginLists are the files in which an entry such as "-ratchet" turns a plugin off.
	PluginLists []string

	// Next is what the user must do before a project's hook runs; NextForUser, before their own.
	Next, NextForUser string

	// Probes are payloads for the doctor, in pairs: a write of probe.txt, then a read of it.
	// DIR stands for the folder, as a JSON string.
	Probes []string
}

// A Kind is a way of installing.
type Kind uint8

// The kinds. The last two are for what --harness can name besides harnesses.
const (
	None          Kind = iota // it only runs another harness's hooks
	Hooks                     // commands in a JSON file
	ApprovedHooks             // the same, and the user must approve each one
	Plugin                    // one file of code, all ours
	T3
	GitHook
)

// A Setting is a test of a harness's configuration: of an environment variable, or of a key in
// a JSON or TOML file in its own folder. With no File, the key is in a file of hooks.
type Setting struct {
	Var, File, Key string   // Key has dots between its parts
	Values         []string // the test holds if the setting contains one of these, in lower case
	ProjectOnly    bool     // it applies only to a project's hook
}

// Trust says how a harness records the folders whose hooks it will run.
type Trust struct {
	File         string // in its own folder; "" if it asks for no trust
	BesideHome   bool   // the file is beside that folder, unless $HomeVar is set
	Table, Field string // the keys before and after a folder's path; a Table may be a list
	Yes          string // the value that grants trust
	YesForParent string // one that grants it to the folder above
	Inherited    bool   // the nearest entry at or above the folder counts

	Waivers  []Setting // the first of these that is set says whether trust is not needed
	Optional bool      // a headless session runs the hook without it
	Grant    string    // how to grant it
}

// Get returns the facts of a harness, which are empty if it is unknown.
func Get[ID ~string](id ID) *Facts {
	for i := range All {
		if All[i].ID == string(id) {
			return &All[i]
		}
	}
	return new(Facts)
}

// IsLocal reports whether a path is some harness's untracked hooks file in a project.
func IsLocal(path string) bool {
	return strings.Contains(path, ".local.") &&
		slices.ContainsFunc(All, func(h Facts) bool { return h.Local == path })
}

// Home returns the harness's own folder, or "" if the user has no home.
func (f *Facts) Home(getenv func(string) string) string {
	moved := getenv(f.HomeVar)
	if moved != "" && !f.HomeVarIsParent {
		return moved
	}
	if name, ok := strings.CutPrefix(f.HomeDir, ".config/"); ok && getenv("XDG_CONFIG_HOME") != "" {
		return filepath.Join(getenv("XDG_CONFIG_HOME"), name)
	}
	if home := cmp.Or(moved, getenv("HOME"), getenv("USERPROFILE")); home != "" && f.HomeDir != "" {
		return filepath.Join(home, f.HomeDir)
	}
	return ""
}

// RunsCommands reports whether the harness's hooks are shell commands, in a file of its own.
func (f *Facts) RunsCommands() bool { return f.Installer == Hooks || f.Installer == ApprovedHooks }

// Hooked returns all the events that an installation hooks.
func (f *Facts) Hooked() []string {
	return slices.Concat(f.Events, f.LoopEvents, f.RouteEvents, f.EndEvents, f.StartEvents)
}

// NameOf returns the harness's name for an event.
func (f *Facts) NameOf(event string) string {
	if i := slices.IndexFunc(f.OwnNames, func(a Alias) bool { return a.Event == event }); i >= 0 {
		return f.OwnNames[i].Name
	}
	return event
}

// EventOf is the reverse of [Facts.NameOf].
func (f *Facts) EventOf(name string) string {
	if i := slices.IndexFunc(f.OwnNames, func(a Alias) bool { return a.Name == name }); i >= 0 {
		return f.OwnNames[i].Event
	}
	return name
}

// Caller returns the session and the subagent in whose shell this process runs, if any.
func Caller() (session, agent string) {
	for i := range All {
		id := os.Getenv(All[i].SessionVar)
		if id != "" && All[i].AgentVar == All[i].SessionVar {
			return id, id
		}
		session, agent = cmp.Or(session, id), cmp.Or(agent, os.Getenv(All[i].AgentVar))
	}
	return session, agent
}

// ShellVars returns the variables, each with its "=", that tie a process to the session that
// started it. A new harness must not inherit them.
func ShellVars() (prefixes []string) {
	for _, h := range All {
		for _, name := range []string{h.SessionVar, h.AgentVar, h.ProjectVar, h.InsideVar} {
			prefixes = append(prefixes, name+"=")
		}
	}
	return prefixes
}
