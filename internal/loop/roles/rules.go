package roles

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/guard"
	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
)

// This file applies a role's terms on commands, programs and subagents.

// What each role is told to do in place of a refused call.
const (
	onlyDrive = "you drive this run, and neither build nor judge: its children do. " +
		"Run `ratchet next`, and do what it says."
	onlyRead = "Read the files in your folder, " +
		"and run only `ratchet packet` and `ratchet record`."
	notDriving = "this session does not drive the run. If the one that does is gone and the user " +
		"wants this one to, run `ratchet loop resume`."
)

// Refusal returns why the caller may not make the call, or "". It leaves paths to the guard.
func (c Caller) Refusal(call Call) string {
	if c.Terms().Programs.None {
		return c.ticketless(call)
	}
	for _, rule := range []func(Caller, Call) string{
		Caller.privatePaths, Caller.commands, Caller.subagents,
		Caller.programs, Caller.git, Caller.folder,
	} {
		if reason := rule(c, call); reason != "" {
			return reason
		}
	}
	return ""
}

// mayRun reports whether a command is for the caller's role and, if it takes one, its ticket.
func (c Caller) mayRun(cmd command.Call) bool {
	return cmd.Who&c.Terms().Commands != 0 &&
		(!cmd.Is(command.ForHolder) || c.Role == Bystander || cmd.Arg() == c.Ticket.ID)
}

// ticketless decides the calls of a child whose ticket is closed, or that has none yet.
func (c Caller) ticketless(call Call) string {
	switch {
	case call.Only(c.mayRun):
		return ""
	case c.Role == Finished:
		return "your ticket is closed, and there is nothing more to do. End your turn."
	case call.Count("packet") > 0:
		return "no such ticket is open. Check its spelling against your prompt; " +
			"if it is right, run `ratchet loop repair` and try once more."
	}
	return "a run is under way, and you hold no ticket. " +
		"Run the `ratchet packet` command in your prompt; if it has none, end your turn."
}

// privatePaths stops a program that the guard cannot read, if it is pointed at the run's files.
func (c Caller) privatePaths(call Call) string {
	const unseen = ", which belongs to the run, and the guard cannot see what it would do. "
	private := c.Terms().Paths.Private
	if len(call.Opaque) == 0 || private == nil {
		return ""
	}
	for _, program := range call.Unread {
		if files.Within(filepath.Join(c.Tree, layout.Run), program.Dir) {
			return plain.Clip(program.Name, 40) + " would run in " + layout.Run + "/" + unseen +
				"Run it elsewhere."
		}
	}
	for _, path := range c.withChecks(private) {
		if !strings.Contains(path, "/") { // a bare name could as well be a file of the work
			path = filepath.Join(c.Tree, path)
		}
		if strings.Contains(call.Text, path) {
			return plain.Clip(call.Opaque[0], 40) + " is given " + plain.Clip(path, 70) + unseen +
				"Leave that path out."
		}
	}
	return ""
}

func (c Caller) commands(call Call) string {
	for _, cmd := range call.Commands {
		name := "`ratchet " + plain.Clip(cmd.Name, 30) + "`"
		switch {
		case c.Holds() && !c.mayRun(cmd):
			return fmt.Sprintf("you hold ticket %[1]s, and that command is not for you. "+
				"Run `ratchet packet %[1]s`, and do what it says.", c.Ticket.ID)
		case c.Role == Orchestrator && cmd.Who != command.PeopleOnly && !c.mayRun(cmd):
			return name + " is not for you: " + onlyDrive
		case c.Role == Orchestrator && c.misuse(cmd, call) != "":
			return c.misuse(cmd, call)
		case c.Role != Bystander || !c.guarded():
		case cmd.Is(command.ForHolder):
			return name + " is only for a child that was started for an open ticket. " +
				"`ratchet next` says what is to be done."
		case cmd.Is(command.Drives) && c.Owner != "":
			return notDriving
		}
	}
	return ""
}

// guarded reports whether the run is one that only its own orchestrator and children may advance.
func (c Caller) guarded() bool { return c.Running && (c.Hooked || c.Owner != "") }

// misuse returns why an orchestrator may not use one of its own commands in this way, or "".
func (c Caller) misuse(cmd command.Call, call Call) string {
	resumes := cmd.Name == "loop resume" && c.Owner == c.Session
	switch {
	case resumes && c.Paused:
		return "ending a pause is for people. " +
			"The user can run `ratchet loop resume` in their own terminal."
	case resumes && !c.Restarted && slices.ContainsFunc(c.Tickets, Ticket.Taken):
		return "you already drive this run, and resuming would throw away the work of its open " +
			"children. Run `ratchet next`; for a child that is gone, `ratchet wait --ended TICKET`."
	case cmd.Name == "spawn" && (cmd.Has("command") || strings.Contains(call.Text, "RATCHET_")):
		return "a child's command comes from the brief alone. Start it as `ratchet next` says."
	case cmd.Name == "land" && c.Running:
		return "the run is not over, and landing early is for people. " +
			"Run `ratchet next`, and do what it says."
	}
	return ""
}

func (c Caller) subagents(call Call) string {
	switch {
	case call.Child == nil && !call.Steers:
	case c.Role == Bystander:
		if c.guarded() && call.drives() {
			return notDriving
		}
	case c.Role == Orchestrator && call.Steers:
		return call.Call.Tool + " could pass your words to a child. " +
			"A child gets its ticket's one line, and nothing more: run `ratchet next`."
	case c.Role == Orchestrator:
		return c.start(call)
	case !c.Spawned || c.Role == Judge: // a spawned child's subagents work under its ticket
		return "a child starts and messages no other agent. Do the work of your packet yourself."
	}
	return ""
}

// start requires that a new child has its ticket's prompt, model and type.
func (c Caller) start(call Call) string {
	switch t, ok := c.Starts(call); {
	case !ok:
		return "a child's prompt must be exactly the one line that `ratchet next` gives " +
			"for a ticket that has no child yet. Copy that, and add nothing. " +
			"If it was already exact, run `ratchet loop repair`."
	case t.Model != "" && !strings.EqualFold(call.Child.Model, t.Model):
		return fmt.Sprintf("ticket %s is for model %s. Start its child with that as the model.",
			t.ID, plain.Clip(t.Model, 60))
	case !among([]string{call.Child.Type}, "", "general-purpose", command.AgentType(t.Role),
		harness.PluginName+":"+command.AgentType(t.Role)):
		return fmt.Sprintf("ticket %s is for a fresh subagent of type %s. "+
			"Give that type, or none.", t.ID, command.AgentType(t.Role))
	case call.Child.Moved:
		return "ratchet makes each child's folder and worktree. " +
			"Start it with no isolation and no cwd."
	}
	return ""
}

func (c Caller) programs(call Call) string {
	terms := c.Terms().Programs
	for _, name := range call.Programs {
		if terms.Only != nil && !slices.Contains(terms.Only, name) {
			return "a " + string(c.Role) + " may not run " + plain.Clip(name, 40) + ". " + onlyRead
		}
	}
	switch {
	case terms.Only != nil && (len(call.Opaque) > 0 || call.Call.Action == guard.Indirect):
		return "a " + string(c.Role) + " may not use that. " + onlyRead
	case terms.NoOpaque && len(call.Opaque) > 0:
		return plain.Clip(call.Opaque[0], 40) + " may write anywhere; " + onlyDrive
	case terms.NoCommit && call.Records != "":
		return call.Records + " changes the repository; " + onlyDrive
	}
	return ""
}

// folder keeps a child's programs out of the user's work tree. A subagent's shell starts there on
// every call, and a cd is easily forgotten.
func (c Caller) folder(call Call) string {
	if !c.Holds() || strings.Contains(call.Text, c.Ticket.ID) {
		return ""
	}
	for _, p := range call.Unread {
		asksVersion := len(p.Args) == 1 &&
			among(p.Args, "--version", "-version", "version", "-v", "-V", "--help", "-h")
		if c.inUsersTree(p.Dir) && !asksVersion {
			return plain.Clip(p.Name, 40) + " would run in the user's own work tree. " +
				"Begin the line with `cd " + plain.Word(c.Folder()) + "`, or a folder in that."
		}
	}
	return ""
}

func (c Caller) inUsersTree(dir string) bool {
	return files.Within(c.Tree, dir) && !files.Within(c.Folder(), dir)
}

// among reports whether any of the words is one of the others.
func among(words []string, others ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(others, w) })
}
