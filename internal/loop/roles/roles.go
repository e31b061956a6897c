// Package roles says what each caller may do while a run is under way. A role's terms are data,
// in terms.go. The hook turns their paths into a guard policy, and asks [Caller.Refusal] about
// commands, programs and subagents. Nothing here touches the disk.
package roles

import (
	"path/filepath"
	"slices"
	"strings"

	"ratchet/adapters"
	"ratchet/guard/shell"
	"ratchet/internal/command"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
)

// A Role is what a caller is to a run: a ticket's role, or one of the first four here.
type Role string

// The roles that the rules tell apart. Critics and preparers have the terms of a builder.
const (
	Bystander    Role = ""             // has no part in the run, and works under its own task
	Orchestrator Role = "orchestrator" // the session that drives the run
	Newcomer     Role = "newcomer"     // an orchestrator's child that has no ticket yet
	Finished     Role = "discharged"   // a child whose ticket is closed
	Builder      Role = "builder"
	Judge        Role = "judge"
)

// A Roster is what the hook needs to know of a run.
type Roster struct {
	Version jsonx.V1 `json:"version"`
	Running bool     `json:"running"` // `next` has work for an orchestrator
	Paused  bool     `json:"paused"`  // or will be, once the open round closes
	Owned   bool     `json:"owned"`   // the ledger names a session that drives it
	Hooked  bool     `json:"hooked"`
	Fresh   bool     `json:"fresh"`  // nothing has happened since `loop init`
	Sealed  []string `json:"sealed"` // the user's own copies of the checks
	Tickets []Ticket `json:"tickets"`
	Digest  string   `json:"digest"` // of the file, with this left empty
}

// Unfinished reports whether the run has rounds to come.
func (r *Roster) Unfinished() bool { return r.Running || r.Paused }

// A Ticket is one that is open, or ready to be started.
type Ticket struct {
	ID    string `json:"ticket"`
	Role  Role   `json:"role"`
	Model string `json:"model"` // "" if the run has only one
	Text  string `json:"text"`  // the prompt to start its child with; "" once it has a child
	Probe bool   `json:"probe"`
}

// Taken reports whether the ticket has a child.
func (t Ticket) Taken() bool { return t.Text == "" }

// A Caller is an agent's place in a run.
type Caller struct {
	Roster
	Tree  string // the work tree that has the run
	Owner string // the session that drives the run, if one does

	Session, Agent string
	Spawned        bool // by `ratchet spawn`, and not as a subagent
	Restarted      bool // its harness has started again since it last resumed the run

	Role   Role
	Ticket Ticket // the one that it holds, or held
}

// Holding returns the caller as the holder of a ticket, which may have closed.
func (c Caller) Holding(ticket string) Caller {
	c.Role, c.Ticket = Finished, Ticket{ID: ticket}
	if i := slices.IndexFunc(c.Tickets, func(t Ticket) bool { return t.ID == ticket }); i >= 0 {
		c.Role, c.Ticket = c.Tickets[i].Role, c.Tickets[i]
	}
	return c
}

// Holds reports whether the caller holds a ticket that is open.
func (c Caller) Holds() bool { return c.Ticket.Role != "" }

// Folder returns the caller's own folder, or "" if it has none.
func (c Caller) Folder() string {
	if !c.Holds() {
		return ""
	}
	return filepath.Join(c.Tree, layout.Tickets, c.Ticket.ID)
}

// During returns the caller as it is during a call, which may claim a ticket or take the run over.
func (c Caller) During(call Call) Caller {
	for _, cmd := range call.Commands {
		holder := c.Holding(cmd.Arg())
		if cmd.Name == "packet" && c.Agent != "" && c.Ticket.ID == "" && holder.Holds() {
			return holder
		}
	}
	takesOver := call.Count("loop resume") > 0 || call.drives() && c.Running && c.Owner == ""
	if c.Role == Bystander && c.Agent == "" && c.Session != "" && takesOver {
		c.Role = Orchestrator
	}
	return c
}

// Starts returns the ticket whose child the call starts, if it starts one.
func (c Caller) Starts(call Call) (Ticket, bool) {
	for _, t := range c.Tickets {
		if call.Child != nil && !t.Taken() && t.Text == strings.TrimSpace(call.Child.Prompt) {
			return t, true
		}
	}
	return Ticket{}, false
}

// A Call is a tool call, as the rules see it.
type Call struct {
	*adapters.Event
	*shell.Reading
	Commands []command.Call // the calls of ratchet itself
	Text     string         // the command line or, for another tool, the whole payload
}

// Count returns how many times the call runs one of ratchet's commands.
func (call Call) Count(name string) (n int) {
	for _, cmd := range call.Commands {
		if cmd.Name == name {
			n++
		}
	}
	return n
}

// Only reports whether the call runs some of ratchet's commands, all of which pass the test, and
// changes nothing else.
func (call Call) Only(test func(command.Call) bool) bool {
	fails := func(c command.Call) bool { return !test(c) }
	return len(call.Commands) > 0 && len(call.Opaque)+len(call.Unresolved)+len(call.Git) == 0 &&
		!call.Writes() && !slices.ContainsFunc(call.Commands, fails)
}

func (call Call) drives() bool {
	drives := func(c command.Call) bool { return c.Is(command.Drives) }
	return call.Child != nil && strings.Contains(call.Child.Prompt, "ratchet packet") ||
		slices.ContainsFunc(call.Commands, drives)
}
