package guard

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ratchet/contract"
	"ratchet/internal/command"
)

// This file decides on calls of ratchet itself.

// forPeople returns why an agent may not make the call in dir, or "".
func (p *Policy) forPeople(c command.Call, dir string) string {
	switch {
	case c.Unclear:
		return "cannot tell which ratchet command this is. Spell it out."
	case c.Who == command.PeopleOnly:
		return "this use of `ratchet " + c.Name + "` is for people. " +
			"Say what you need and why, and ask the user to run it in their own terminal."
	case c.Is(command.SendsEvents) && len(p.Config.Route) > 0:
		return "only a harness may send events to the hook, since a prompt starts a task here. " +
			"Use `ratchet explain` or `ratchet route` to see what it would do."
	case c.Is(command.StartsTask):
		return p.start(c, dir)
	}
	return ""
}

// start lets an agent with no task start one from a profile, and one that has a task start a
// narrower one. A profile cannot be used to escape an open task.
func (p *Policy) start(c command.Call, dir string) string {
	const ask = " Ask the user to run it."
	if len(c.Args) > 0 {
		c.Err = fmt.Errorf("%q is not a flag", c.Arg())
	}
	if c.Err != nil {
		cause := short(c.Err.Error())
		return "cannot tell what task this would start (" + cause + "). Spell out each flag."
	}
	if strings.Contains(dir, "?") { // the folder is unknown, so a glob that starts there is refused
		dir = "/" + dir
	}
	request := c.Request().From(dir)
	draft, err := p.Config.Draft(request, time.Time{})
	if err != nil {
		return err.Error()
	}
	for i, glob := range draft.Scope {
		// A file's name, unlike a folder's, stands for nothing below it.
		if p.isFile(glob) {
			draft.Scope[i] = "{" + glob + "}"
		}
	}
	outer := p.Contract
	switch {
	case outer == nil && p.Lapse != "":
		return p.Lapse
	case outer == nil && request.Profile == "":
		return "an agent may start a task only from a profile. " +
			"Use `--profile NAME`, or ask the user to run `ratchet task start`."
	case outer == nil:
		outer, err = p.Config.Draft(contract.Request{Profile: request.Profile}, time.Time{})
		if err != nil {
			return "that profile has no scope, so only a person can start from it." + ask
		}
		dropped := func(check string) bool { return !slices.Contains(draft.Verify, check) }
		if slices.ContainsFunc(outer.Verify, dropped) {
			return "this task would drop some of the profile's checks. Leave out --verify."
		}
		if last := p.last(); last != nil && (draft.Widens(last) != "" || hasBudget(last)) {
			return "this session has had a task, and an agent may not start a wider one, " +
				"or reset its budget." + ask
		}
	case hasBudget(outer) && !draft.ReadOnly:
		return "a new task would reset this one's budget." + ask
	case draft.Session != outer.Session && outer.Session != "":
		return "this task is bound to a session, and a narrower one must be too. Add --session " +
			short(outer.Session) + "."
	case request.TTL == 0:
		draft.Expires = draft.Created // the hook caps its expiry at the open task's
	}
	if how := draft.Widens(outer); how != "" {
		if slices.ContainsFunc(draft.Scope, func(glob string) bool {
			return !(contract.Globs{glob}).Within(outer.Scope) && outer.Scope.Match(glob)
		}) {
			how += "; for one new file, write '{NAME}'"
		}
		return "an agent may not start a wider task: " + how + "." + ask
	}
	return ""
}

func hasBudget(c *contract.Contract) bool { return c != nil && c.MaxFiles+c.MaxWrites > 0 }

// isFile reports whether a glob is the plain name of a file that exists.
func (p *Policy) isFile(glob string) bool {
	holdsIt := func(tree string) bool {
		info, err := p.Host.Lstat(filepath.Join(tree, glob))
		return err == nil && info.Mode().IsRegular()
	}
	return !strings.ContainsAny(glob, `*?[{},\`) && slices.ContainsFunc(p.Trees, holdsIt)
}
