// Package command describes ratchet's own commands, as data: their flags, who may run them, and
// which files they touch. The command line, the guard, a run's roles and the installer's
// permission rules all come from the rows in table.go. Start with [Parse].
package command

import (
	"path/filepath"
	"slices"
	"strings"
)

// The names of the two programs.
const (
	Program     = "ratchet"
	HookProgram = "ratchet-hook"
)

// AgentVar is the environment variable that has the command for a model with none of its own.
const AgentVar = "RATCHET_AGENT"

// AgentType returns the type of subagent that `ratchet install` defines for a role.
func AgentType[Role ~string](role Role) string { return Program + "-" + string(role) }

// Beside returns the path of one of the two programs, given the path of either.
func Beside(path, program string) string {
	return filepath.Join(filepath.Dir(path), program+filepath.Ext(path))
}

// A Spec describes one command.
type Spec struct {
	Name     string // such as "task start"
	Group    string // its heading in the help
	Usage    string
	Operands string // as the help shows them; "" if it takes none
	Details  string
	Hidden   bool
	Flags    []Flag

	Who    Callers
	Traits Traits
	// Refine, if set, changes Who or Traits for one call, by its flags.
	Refine func(*Call)
	// Files, if set, returns what a call reads and writes besides ratchet's own state. Getenv
	// reads the call's environment.
	Files func(c Call, getenv func(string) string) []File
}

// Callers is a set of kinds of agent. A person may run any command.
type Callers uint8

// The kinds of agent.
const (
	Agent        Callers = 1 << iota // one that has no part in a run
	Orchestrator                     // the session that drives a run
	Worker                           // a run's builder, critic or preparer
	Judge
	Newcomer // an orchestrator's child that holds no ticket
	Finished // a child whose ticket is closed

	PeopleOnly Callers = 0
	leads              = Agent | Orchestrator
	children           = Worker | Judge
	anyone             = leads | children
)

// Traits is a set of facts about a command.
type Traits uint16

// The traits.
const (
	RunsOthers Traits = 1 << iota // it runs programs that may write in the work tree
	Drives                        // it is a step of a run, and so only for the run's owner
	// Unprompted commands get a permission rule. None may be for people only, or be a prefix of
	// one that is, since Grok Build matches a rule by characters and not by words.
	Unprompted
	ForHolder   // its operand is a ticket, and only that ticket's holder may run it
	StartsTask  // an agent may start only a narrower one
	SendsEvents // it is the hook, to which only a harness may send a prompt
	Diagnoses   // it is safe to run while the config is unreadable
	Repairs     // it is safe to run while the hook's files for a run are damaged
	Delivers    // it changes the work tree only to land a champion, so it needs no sweep
	Restores    // it is `ratchet undo`, which must know whether an agent is running it
)

// A Flag describes one flag.
type Flag struct {
	Name    string
	Kind    Kind
	Usage   string // "" hides it from the help
	Default string // as the help shows it
	Env     string // a variable that gives its value
}

// A Kind is the type of a flag's value.
type Kind uint8

// The kinds of flag.
const (
	Switch Kind = iota
	Text
	List // text, and it may be repeated
	Count
	Amount
	Duration
)

// A File is a path that a command is given, and what it does with it.
type File struct {
	Use  Use
	Path string
}

// A Use is what a command does with a path.
type Use uint8

// The uses.
const (
	Reads    Use = iota
	Searches     // reads all below a folder
	Writes
	WritesTOML // writes .toml files in a folder
	Fills      // writes anything below a folder
)

// Find returns the command of that name, or nil.
func Find(name string) *Spec {
	if i := slices.IndexFunc(All, func(s Spec) bool { return s.Name == name }); i >= 0 {
		return &All[i]
	}
	return nil
}

// Flag returns the command's flag of that name, or nil.
func (s *Spec) Flag(name string) *Flag {
	if i := slices.IndexFunc(s.Flags, func(f Flag) bool { return f.Name == name }); i >= 0 {
		return &s.Flags[i]
	}
	return nil
}

// Is reports whether the command has a trait.
func (s *Spec) Is(t Traits) bool { return s.Traits&t != 0 }

// TakesCommand reports whether its operands are another command, with flags of its own.
func (s *Spec) TakesCommand() bool { return strings.HasSuffix(s.Operands, "COMMAND...") }

func (s *Spec) hasSubcommands() bool {
	isSub := func(sub Spec) bool { return strings.HasPrefix(sub.Name, s.Name+" ") }
	return s.Name == "" || slices.ContainsFunc(All, isSub)
}
