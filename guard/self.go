package guard

import (
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"ratchet/contract"
)

// forPeople returns why an agent may not run ratchet with these arguments, or "".
func (p *Policy) forPeople(args []string) string {
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--" })
	words := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") })
	if words < 0 {
		words = len(args)
	}
	if words > 0 && args[0] != "task" && args[0] != "loop" {
		words = 1
	}
	words = min(words, 2)
	command, flags := strings.Join(args[:words], " "), args[words:]
	switch {
	case strings.ContainsAny(command, "?*"):
		return "cannot tell which ratchet command this is. Spell it out."
	case len(flags) == 1 && (flags[0] == "--help" || flags[0] == "-h"):
	case (command == "" || command == "task" || command == "loop") && len(flags) > 1:
		return "cannot tell which ratchet command this is. Put the command before its flags."
	case command == "cost" && len(args) > 1 && !slices.Equal(args[1:], []string{"--json"}):
		return "only people and harnesses may give `ratchet cost` a result or a command. Run it bare, or with --json."
	case command == "guard" && len(p.Config.Route) > 0 && (len(args) == 1 || args[1] != "explain"):
		return "only a harness may send events to the hook, since a prompt starts a task here. Use `ratchet explain` or `ratchet route` to see what it would do."
	case command == "task start":
		return p.start(flags)
	case command == "install" || command == "uninstall":
		if dryRun(flags) {
			break
		}
		fallthrough
	case command == "task amend" || command == "task abandon" || command == "loop extend" || command == "loop assemble":
		return fmt.Sprintf("`ratchet %s` is for people. Say what you need and why, and ask the user to run it in their own terminal.", command)
	}
	return ""
}

func dryRun(flags []string) bool {
	return slices.Contains(flags, "--dry-run") &&
		!slices.ContainsFunc(flags, func(f string) bool { return f == "?" || strings.Contains(f, "-dry-run=") })
}

// start lets an agent without a task start one from a profile, and one that has
// a task start a narrower one. A profile is no way out of the task in hand.
func (p *Policy) start(flags []string) string {
	const ask = " Ask the user to run it."
	request, err := parseStart(flags)
	if err != nil {
		return "cannot tell what task this would start (" + short(err.Error()) + "). Spell out each flag."
	}
	draft, err := p.Config.Draft(request, time.Time{})
	if err != nil {
		return err.Error()
	}
	outer := p.Contract
	switch {
	case outer == nil && p.Lapse != "":
		return p.Lapse
	case outer == nil && request.Profile == "":
		return "an agent may start a task only from a profile. Use `--profile NAME`, or ask the user to run `ratchet task start`."
	case outer == nil:
		if outer, err = p.Config.Draft(contract.Request{Profile: request.Profile}, time.Time{}); err != nil {
			return "that profile has no scope, so only a person can start from it." + ask
		}
		if slices.ContainsFunc(outer.Verify, func(check string) bool { return !slices.Contains(draft.Verify, check) }) {
			return "this task would drop some of the profile's checks. Leave out --verify."
		}
		if last := p.last(); last != nil && (draft.Widens(last) != "" || last.MaxFiles+last.MaxWrites > 0) {
			return "this session has had a task, and an agent may not start a wider one, or its budget afresh." + ask
		}
	case outer.MaxFiles+outer.MaxWrites > 0 && !draft.ReadOnly:
		return "a new task would start this one's budget afresh." + ask
	case draft.Session != outer.Session && outer.Session != "":
		return "this task is bound to a session, and a narrower one must be too. Add --session " + short(outer.Session) + "."
	}
	if how := draft.Widens(outer); how != "" {
		return "an agent may not start a wider task: " + how + "." + ask
	}
	return ""
}

func parseStart(args []string) (r contract.Request, err error) {
	flags := flag.NewFlagSet("start", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for name, field := range map[string]*string{
		"goal": &r.Goal, "role": &r.Role, "profile": &r.Profile, "session": &r.Session, "agent": &r.Agent,
	} {
		flags.StringVar(field, name, "", "")
	}
	for name, field := range map[string]*[]string{
		"scope": (*[]string)(&r.Scope), "deny": (*[]string)(&r.Deny), "hide": (*[]string)(&r.Hide), "verify": &r.Verify,
	} {
		flags.Func(name, "", func(value string) error {
			*field = append(*field, value)
			return nil
		})
	}
	flags.IntVar(&r.MaxFiles, "max-files", 0, "")
	flags.IntVar(&r.MaxWrites, "max-writes", 0, "")
	flags.DurationVar(&r.TTL, "ttl", 0, "")
	flags.Bool("json", false, "")
	if err := flags.Parse(args); err != nil {
		return r, err
	}
	if flags.NArg() > 0 {
		return r, fmt.Errorf("%q is no flag", flags.Arg(0))
	}
	return r, nil
}
