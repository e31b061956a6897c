package adapters

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
)

// A Setup says where a harness keeps its hooks. Paths use forward slashes.
type Setup struct {
	Harness Harness
	Title   string
	Moments []Moment // the events that the guard needs
	Loop    []Moment // those that only a run needs; an installation without them still guards
	Route   []Moment // those that only routing needs

	HomeVar, HomeDir string // its folder: that variable, or else that name in the user's home
	User             string // the file to install into, in its folder
	Local, Shared    string // the untracked and the committed one, in a project

	// Settings names all that can turn its hooks off, in a project; UserSettings
	// the same in its folder; and Notes the plans and memories there, as globs.
	Settings, UserSettings, Notes []string
}

// Setups returns the harnesses that ratchet can be installed into.
// The lists in them are shared, and must not be changed.
func Setups() []Setup { return slices.Clone(setups) }

var setups = []Setup{{
	Harness: Claude, Title: "Claude Code",
	Moments: []Moment{Before, After, AfterFailure, SettingsEdit},
	Loop:    []Moment{Start, Stop, ChildStop},
	Route:   []Moment{Prompt},
	HomeVar: "CLAUDE_CONFIG_DIR", HomeDir: ".claude",
	User: "settings.json", Local: ".claude/settings.local.json", Shared: ".claude/settings.json",
	Settings:     []string{".claude/settings.json", ".claude/settings.local.json"},
	UserSettings: []string{"settings.json"},
	Notes:        []string{"plans/**", "projects/*/memory/**", "agent-memory/**"},
}, {
	Harness: Grok, Title: "Grok Build",
	Moments: []Moment{Before, After, AfterFailure, ChildStart},
	Loop:    []Moment{Start, Compacted, Stop, ChildStop, End},
	Route:   []Moment{Prompt},
	HomeVar: "GROK_HOME", HomeDir: ".grok",
	User: "hooks/ratchet.json", Local: ".grok/hooks/ratchet.local.json", Shared: ".grok/hooks/ratchet.json",
	Settings:     []string{".grok/hooks", ".grok/config.toml", ".cursor/hooks.json"},
	UserSettings: []string{"hooks", "config.toml", "trusted_folders.toml"},
	Notes:        []string{"sessions/*/*/plan.md", "memory/**", "memory-v2/**"},
}, codexSetup, openCodeSetup, piSetup}

// Home returns the harness's own folder, or "" if the user has no home.
func (s Setup) Home(getenv func(string) string) string {
	if dir := getenv(s.HomeVar); dir != "" {
		return dir
	}
	if name, ok := strings.CutPrefix(s.HomeDir, ".config/"); ok && getenv("XDG_CONFIG_HOME") != "" {
		return filepath.Join(getenv("XDG_CONFIG_HOME"), name)
	}
	if home := cmp.Or(getenv("HOME"), getenv("USERPROFILE")); home != "" {
		return filepath.Join(home, s.HomeDir)
	}
	return ""
}

// HookProgram is the name of the program that hooks run.
const HookProgram = "ratchet-hook"

// failClosed ends the command that runs before a call, so that a missing
// program denies. Any other hook would trap a session by failing so.
const failClosed = " || exit 2"

// Command returns the line that runs program, a path or [HookProgram], at a moment.
//
// It is the same for every harness, because Grok Build also loads Claude Code's
// settings and fires once only for commands that match to the letter. It always
// has a space, or Grok would not look on PATH; and never has "$NAME", even in
// quotes, or Grok would not run it.
func Command(program string, when Moment) string {
	word := strings.ReplaceAll(plain.Word(program), "$", "$''")
	if when == Before {
		return word + failClosed
	}
	return word + " auto"
}

// Program is the reverse of [Command]. It returns "" for another's command.
func Program(command string, when Moment) string { return Claude.program(command, when) }

func (h Harness) program(command string, when Moment) string {
	if !strings.Contains(command, HookProgram) {
		return ""
	}
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(command)) {
		if err != nil {
			break
		}
		words, err := expand.Fields(new(expand.Config), word)
		if err != nil || len(words) != 1 || h.Command(words[0], when) != command ||
			strings.TrimSuffix(filepath.Base(words[0]), ".exe") != HookProgram {
			break
		}
		return words[0]
	}
	return ""
}

// Hooks is what a settings file says of ratchet.
type Hooks struct {
	Programs map[Moment]string // the program that is run for every tool, by moment
	Disabled bool              // the file turns all hooks off
}

// ReadHooks reads a settings file of Claude Code or Grok Build.
func ReadHooks(data []byte) (Hooks, error) { return Claude.ReadHooks(data) }

// ReadHooks is [ReadHooks] for the commands of one harness.
func (h Harness) ReadHooks(data []byte) (Hooks, error) {
	var settings struct {
		Disabled bool                       `json:"disableAllHooks"`
		Hooks    map[Moment]json.RawMessage `json:"hooks"`
	}
	if err := jsonx.Skim(data, &settings); err != nil {
		return Hooks{}, err
	}
	found := Hooks{Programs: map[Moment]string{}, Disabled: settings.Disabled}
	for when, raw := range settings.Hooks {
		var groups []struct {
			Matcher string
			Hooks   []struct {
				Type, Command, If string
				Async             bool
				Timeout           float64
			}
		}
		_ = json.Unmarshal(raw, &groups) // an entry of another shape is not ours, and the rest are still read
		for _, g := range groups {
			for _, k := range g.Hooks {
				whole := (g.Matcher == "" || g.Matcher == "*") && k.Type == "command" && k.If == "" && !k.Async && (k.Timeout == 0 || k.Timeout >= 5)
				if program := h.program(k.Command, when); program != "" && whole {
					found.Programs[when] = program
				}
			}
		}
	}
	return found, nil
}
