package roster

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/adapters"
	"ratchet/guard/shell"
	"ratchet/internal/files"
	"ratchet/internal/plain"
)

// This file has the rules of a run that are not about paths, and so are in no
// contract. Nothing here touches the disk.

// An Act is a call, as those rules see it.
type Act struct {
	*adapters.Event
	*shell.Reading
	Payload   []byte
	Restarted bool // the caller's harness has, since it last resumed the run
}

// A command is one call of ratchet itself.
type command struct {
	name   string // such as "record" or "loop resume"
	ticket string // its first operand
	flags  []string
}

func (a Act) commands() (all []command) {
	for _, args := range a.Ratchet {
		var c command
		for _, arg := range args {
			switch {
			case strings.HasPrefix(arg, "-"):
				flag, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
				c.flags = append(c.flags, flag)
			case c.name == "" || c.name == "loop" || c.name == "task":
				c.name = strings.TrimSpace(c.name + " " + arg)
			case c.ticket == "":
				c.ticket = arg
			}
		}
		if asksHelp := len(c.flags) == 1 && listed("--help,-h", args[len(args)-1]); !asksHelp {
			all = append(all, c)
		}
	}
	return all
}

func listed(list, name string) bool { return strings.Contains(","+list+",", ","+name+",") }

// Count returns how many times the call runs one of ratchet's commands.
func (a Act) Count(name string) (n int) {
	for _, c := range a.commands() {
		if c.name == name {
			n++
		}
	}
	return n
}

// Only reports whether the call runs those of ratchet's commands, and changes nothing else.
func (a Act) Only(names string) bool {
	commands := a.commands()
	return len(commands) > 0 && len(a.Opaque) == 0 && len(a.Unresolved) == 0 && len(a.Git) == 0 &&
		!slices.ContainsFunc(a.Effects, func(e shell.Effect) bool { return e.Op != shell.Look }) &&
		!slices.ContainsFunc(commands, func(c command) bool { return !listed(names, c.name) })
}

// The lists of ratchet's commands.
const (
	steps = "next-round,spawn,wait,seal-run,slate,merge,promote"
	// forAll need no run, and show nothing of one.
	forAll = ",help,loop,loop repair,explain"
)

func (c command) drives() bool {
	return listed(steps, c.name) || c.name == "adjudicate" && slices.Contains(c.flags, "round")
}

// Assume returns the post that a call is made from. It is another than the
// caller's present one if the call takes up a ticket, or takes the run over.
func (p Post) Assume(a Act) Post {
	commands := a.commands()
	if p.Caller.Agent != "" && p.Ticket.ID == "" {
		for _, c := range commands {
			if _, open := p.ticket(c.ticket); open && c.name == "packet" {
				return p.holding(c.ticket)
			}
		}
	}
	if p.Role != Bystander || p.Caller.Agent != "" || p.Caller.Session == "" {
		return p
	}
	drives := slices.ContainsFunc(commands, command.drives) || a.Child != nil && strings.Contains(a.Child.Prompt, "ratchet packet")
	if a.Count("loop resume") > 0 || drives && p.Running && p.Owner == "" {
		p.Role = Orchestrator
	}
	return p
}

// Spawned returns the ticket whose child the call starts, if it starts one.
func (p Post) Spawned(a Act) (Ticket, bool) {
	for _, t := range p.Tickets {
		if a.Child != nil && t.Text != "" && t.Text == strings.TrimSpace(a.Child.Prompt) {
			return t, true
		}
	}
	return Ticket{}, false
}

// Refusal returns why the caller may not make the call, or "".
func (p Post) Refusal(a Act) string {
	if reason := p.byName(a); reason != "" {
		return reason
	}
	switch p.Role {
	case Bystander:
		return p.bystander(a)
	case Orchestrator:
		return p.orchestrator(a)
	case Newcomer:
		if a.Count("packet") > 0 {
			return "no such ticket is open. Check its spelling against your prompt; if it is right, run `ratchet loop repair` and try once more."
		} else if !a.Only("loop repair") {
			return "a run is under way, and you hold no ticket. Run the `ratchet packet` command in your prompt; if it has none, end your turn."
		}
		return ""
	case Discharged:
		if !a.Only("packet,record,loop repair") || p.child(a) != "" {
			return "your ticket is closed, and there is nothing more to do. End your turn."
		}
		return ""
	}
	return p.child(a)
}

// byName stops a program that the guard cannot read, if it is pointed at the record.
func (p Post) byName(a Act) string {
	if len(a.Opaque) == 0 || p.Role == Bystander && !p.Unfinished() {
		return ""
	}
	const blind = ", and the guard cannot see what it would do. "
	for _, call := range a.Unread {
		if files.Within(filepath.Join(string(p.Dir), "gauntlet"), call.Dir) {
			return plain.Clip(call.Name, 40) + " would run in gauntlet/, which is the run's own" + blind + "Run it elsewhere."
		}
	}
	paths := []string{"gauntlet/criteria.md", "gauntlet/log.jsonl", "gauntlet/sealed", "gauntlet/keys", "gauntlet/hook"}
	for _, path := range p.Sealed {
		if p.Role == Bystander {
			break
		}
		if !strings.Contains(path, "/") { // a bare name may as well be the work's own
			path = filepath.Join(string(p.Dir), path)
		}
		paths = append(paths, path)
	}
	for _, path := range paths {
		if bytes.Contains(a.Payload, []byte(path)) {
			return plain.Clip(a.Opaque[0], 40) + " is given " + plain.Clip(path, 70) + ", which is the run's own" + blind + "Leave that path out."
		}
	}
	return ""
}

func (p Post) bystander(a Act) string {
	if !p.Running || !p.Hooked && p.Owner == "" {
		return ""
	}
	const elsewhere = "this session does not drive the run. If the one that does is gone and the user wants this one to, run `ratchet loop resume`."
	if a.Child != nil && strings.Contains(a.Child.Prompt, "ratchet packet") {
		return elsewhere
	}
	for _, c := range a.commands() {
		if c.name == "packet" || c.name == "record" {
			return "`ratchet " + c.name + "` is only for a child that was started for an open ticket. `ratchet next` says what is to be done."
		} else if c.drives() && p.Owner != "" {
			return elsewhere
		}
	}
	return ""
}

// Unfit is why an orchestrator may not write.
const Unfit = "you drive this run, and neither build nor judge: its children do. Run `ratchet next`, and do what it says."

func (p Post) orchestrator(a Act) string {
	for _, c := range a.commands() {
		switch {
		case c.name == "packet" || c.name == "record":
			return "`ratchet " + c.name + "` is for the ticket's child; " + Unfit
		case c.name == "loop pause", c.name == "loop resume" && p.Paused && p.Owner == p.Caller.Session:
			return "pausing this run, and ending a pause, are for people. The user can run `ratchet " + c.name + "` in their own terminal."
		case c.name == "spawn" && (slices.Contains(c.flags, "command") || bytes.Contains(a.Payload, []byte("RATCHET_"))):
			return "a child's command comes from the brief alone. Start it as `ratchet next` says."
		case c.name == "loop resume" && p.Owner == p.Caller.Session && !a.Restarted && slices.ContainsFunc(p.Tickets, Ticket.taken):
			return "you already drive this run, and resuming would throw away the work of its open children. Run `ratchet next`; " +
				"for a child that is gone, `ratchet wait --ended TICKET`."
		case c.name == "land" && p.Running:
			return "the run is not over, and landing early is for people. Run `ratchet next`, and do what it says."
		case c.name == "task start" || c.name == "check" || c.name == "log":
			return "`ratchet " + c.name + "` is for tasks; " + Unfit
		}
	}
	switch {
	case a.Steers:
		return a.Call.Tool + " could give a child words of yours. A child gets its ticket's one line, and nothing more: run `ratchet next`."
	case a.Child != nil:
		return p.spawn(a)
	case len(a.Opaque) > 0:
		return plain.Clip(a.Opaque[0], 40) + " may write anywhere; " + Unfit
	case a.Records != "":
		return a.Records + " changes the repository; " + Unfit
	}
	return otherWork(a)
}

func (p Post) spawn(a Act) string {
	t, ok := p.Spawned(a)
	child := a.Child
	switch {
	case !ok:
		return "a child's prompt must be exactly the one line that `ratchet next` gives for a ticket that has no child yet. " +
			"Copy that, and add nothing. If you did, run `ratchet loop repair`."
	case t.Model != "" && !strings.EqualFold(child.Model, t.Model):
		return fmt.Sprintf("ticket %s is for model %s. Start its child with that as the model.", t.ID, plain.Clip(t.Model, 60))
	case !listed(",general-purpose,ratchet-"+string(t.Role), child.Type):
		return fmt.Sprintf("ticket %s is for a fresh subagent of type ratchet-%s. Give that type, or none.", t.ID, t.Role)
	case child.Moved:
		return "ratchet makes each child's folder and worktree. Start it with no isolation and no cwd."
	}
	return ""
}
