package adapters

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"ratchet/internal/command"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
)

// A Setup says where a harness keeps its hooks. Paths use forward slashes.
type Setup struct {
	Harness Harness
	Title   string
	Moments []Moment // the events that the guard needs
	Loop    []Moment // those that only a run needs; the guard works without them
	Route   []Moment // those that only routing needs

	HomeVar, HomeDir string // its folder: that variable, or else that name in the user's home
	User             string // the file to install into, in its folder
	Local, Shared    string // the untracked and the committed one, in a project

	// Settings and UserSettings name the files that can turn its hooks off, in a project and in
	// its folder. Notes holds globs of the plans and memories in its folder.
	Settings, UserSettings, Notes []string
}

// Setups returns the harnesses that ratchet can be installed into.
// The lists in them are shared, and must not be changed.
func Setups() (all []Setup) {
	moments := func(events []string) (moments []Moment) {
		for _, event := range events {
			moments = append(moments, Moment(event))
		}
		return moments
	}
	for _, h := range harness.All {
		if h.Installer != harness.None {
			all = append(all, Setup{
				Harness(h.ID), h.Title,
				moments(h.Events), moments(h.LoopEvents), moments(h.RouteEvents),
				h.HomeVar, h.HomeDir, h.User, h.Local, h.Shared,
				h.Settings, h.UserSettings, h.Notes,
			})
		}
	}
	return all
}

// Home returns the harness's own folder, or "" if the user has no home.
func (s Setup) Home(getenv func(string) string) string {
	if getenv == nil {
		return ""
	}
	facts := *harness.Get(s.Harness)
	facts.HomeVar, facts.HomeDir = s.HomeVar, s.HomeDir
	return facts.Home(getenv)
}

// HookProgram is the name of the program that hooks run.
const HookProgram = command.HookProgram

// Command returns the line that runs program, a path or [HookProgram], in Claude Code or Grok
// Build. The line for a tool call denies if the program is missing. The others do not, since a
// failure at any other moment would trap the session.
//
// Grok Build also loads Claude Code's settings, and runs a command twice unless the two are
// identical. The line always has a space, or Grok would not look on PATH. It never has "$NAME",
// even in quotes, since harnesses expand that themselves.
func Command(program string, when Moment) string { return Claude.Command(program, when) }

// Command is [Command] for any harness. For the others, the line names the harness and prints a
// message if the program is missing: some take exit code 2 as a denial only with a message.
func (h Harness) Command(program string, when Moment) string {
	word := strings.ReplaceAll(plain.Word(program), "$", "$''")
	facts := harness.Get(h)
	named := facts.RunsCommands() && !facts.SharesHooks
	switch {
	case named && when == Before:
		const failed = "ratchet-hook failed. Ask the user to run ratchet doctor."
		message := plain.Word(failed) + " >&2"
		if denial := h.adapter().denial; denial != nil {
			message = plain.Word(strings.TrimSpace(line(denial(failed))))
		}
		return word + " " + string(h) + " || { test $? = 2 || echo " + message + "; exit 2; }"
	case named:
		return word + " " + string(h)
	case when == Before:
		return word + " || exit 2"
	}
	return word + " auto"
}

// Program is the reverse of [Command]. It returns "" for another program's command.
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

// A handler is one entry in a hooks file, or a group of them.
type handler struct {
	Matcher string
	Hooks   []handler

	Type, Command, Bash, If string
	Async                   bool
	Timeout, TimeoutSec     float64
}

// ReadHooks is [ReadHooks] for any harness that has hook commands.
func (h Harness) ReadHooks(data []byte) (Hooks, error) {
	facts := harness.Get(h)
	if !facts.RunsCommands() {
		facts = harness.Get(Claude)
	}
	data = facts.Uncomment(data)
	var settings struct{ Hooks map[string]json.RawMessage }
	if err := jsonx.Skim(data, &settings); err != nil {
		return Hooks{}, err
	}
	found := Hooks{Programs: map[Moment]string{}, Disabled: facts.TurnedOff(data) != ""}
	shortest := float64(facts.Timeout) / 12 // five seconds, in the harness's unit
	for name, raw := range settings.Hooks {
		when := Moment(facts.EventOf(name))
		var groups []handler
		_ = json.Unmarshal(raw, &groups) // an entry of another shape is not ours; the rest are read
		for _, g := range groups {
			if facts.Flat {
				g.Hooks = append(g.Hooks, g)
			}
			for _, k := range g.Hooks {
				timeout := cmp.Or(k.Timeout, k.TimeoutSec, shortest)
				forAll := (g.Matcher == "" || g.Matcher == "*") && k.If == ""
				blocks := k.Type == "command" && !k.Async && timeout >= shortest
				program := h.program(cmp.Or(k.Bash, k.Command), when)
				if program != "" && forAll && blocks {
					found.Programs[when] = program
				}
			}
		}
	}
	return found, nil
}
