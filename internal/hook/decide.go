package hook

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/loop/hookstate"
	"ratchet/internal/loop/roles"
	"ratchet/internal/task"
)

// This file decides on a tool call. It reads the disk, and writes nothing.

// A ruling is the decision on a call, with what is needed to record it.
type ruling struct {
	guard.Decision
	call   roles.Call // its Reading is nil if the call is unreadable
	policy *guard.Policy
	task   *task.Task // whose log takes the call; nil if nothing may be written
	caller *caller    // nil if there is no run
}

// A caller is an agent's role in a run, during one call.
type caller struct {
	roles.Caller
	before roles.Caller // as it was before the call
	run    hookstate.Dir
	err    error // set if its role is unknown
}

// takesPart reports whether the caller is held to a role in the run, and not to a task.
func (c *caller) takesPart() bool { return c != nil && c.Role != roles.Bystander }

var unguarded = guard.Decision{Allow: true, Rule: guard.Unguarded}

// decide allows or denies the call, by the caller's role in a run or else by its task. It skips the
// task's budget, which must be charged under a lock.
func (e *event) decide() ruling {
	call, flaw := e.read()
	r, project := ruling{Decision: unguarded, call: call}, e.project()
	if project == nil && flaw == nil {
		project = targetProject(call.Reading)
	}
	if project == nil {
		return r
	}
	r.caller = e.identify(e.run(project), call)
	if r.caller.takesPart() {
		r.task = &task.Task{Project: project}
	} else {
		r.task = project.Lookup(e.holder())
	}
	cfg, err := r.config()
	switch t := r.task; {
	case err != nil && r.caller == nil && t.Unguarded(err):
		r.task = nil
	case err != nil:
		r.Decision = guard.Deny(guard.Unreadable, err.Error())
		r.task = nil // write no log, since the folder may be another tool's
		if flaw == nil && (harmless(call) || leavesBranch(call)) &&
			(t.Contract == nil || len(t.Contract.Hide) == 0) {
			r.Decision = guard.Decision{Allow: true, Rule: guard.NoWrites}
		}
	case flaw != nil:
		r.Decision = guard.Deny(guard.Unreadable, flaw.Error())
	default:
		idle := t.ID == "" && t.Fault == nil && !r.caller.takesPart()
		if idle && (call.Writes() || call.Opaque != nil) { // record starts this task
			t.Contract = t.Successor(cfg, e.Session, e.now)
		}
		r = e.rule(r, cfg)
	}
	return r
}

// rule decides on a readable call.
func (e *event) rule(r ruling, cfg *contract.Config) ruling {
	if r.policy = e.policy(r, cfg); r.caller.takesPart() {
		r.Decision = e.apply(r)
		return r
	}
	if len(r.policy.Trees) > 1 {
		if own := e.inOwnTree(r); own == nil && cfg.Mode != contract.Warn {
			r.Decision, r.policy.Lift = spansTasks, ""
			return r
		} else if own != nil && own != r.task {
			r.task = own
			r.policy = e.policy(r, cfg)
		}
	}
	if r.Decision = e.apply(r); (r.Allow || r.Rule.Liftable()) && e.refusesUndo(r) {
		r.Decision = guard.Deny(guard.ForPeople, task.ErrNotOwnCall.Error())
	} else if borrowsFence(r) {
		r.Decision = guard.Deny(guard.ForPeople, "running a command under another task's fence is "+
			"for people. Leave out --session and --agent.")
	}
	return r
}

func (e *event) read() (call roles.Call, err error) {
	call = roles.Call{Event: &e.Event, Text: e.Call.Input}
	if err = e.Flaw; err == nil {
		e.Call.Dialect = e.dialect()
		call.Reading, err = guard.Read(shell.Local(), e.Call)
	}
	if err != nil {
		return call, err
	}
	call.Commands = command.ParseAll(call.Ratchet)
	if e.Call.Action == guard.Unknown {
		call.Text = string(e.payload)
	}
	return call, nil
}

func (e *event) identify(run hookstate.Dir, call roles.Call) *caller {
	if run == "" {
		return nil
	}
	c, who := &caller{run: run}, e.who()
	if e.fromShell && who.Agent == who.Session && !run.IsChild(who.Agent) {
		who.Agent = ""
	}
	c.before, c.err = run.Identify(who)
	c.Caller = c.before
	if c.err != nil {
		c.Role = roles.Newcomer // it could be anybody, so it gets the narrowest terms
	} else {
		c.Caller = c.During(call)
		c.Restarted = call.Count("loop resume") > 0 && run.Restarted().IsSet()
	}
	return c
}

// config returns the config that applies. In a run, only the settings for opaque and
// irreversible commands do, and nobody is there to ask.
func (r ruling) config() (*contract.Config, error) {
	if !r.caller.takesPart() {
		return r.task.Config()
	}
	strict := &contract.Config{Mode: contract.Enforce}
	if r.call.Reading != nil && len(r.call.Opaque)+len(r.call.Irreversible) > 0 {
		cfg, err := r.task.Config()
		if err != nil {
			return nil, err
		}
		strict.Opaque = cfg.Opaque
		strict.IrreversibleAdd = cfg.IrreversibleAdd
		strict.IrreversibleExempt = cfg.IrreversibleExempt
		if strict.Irreversible = cfg.Irreversible; cfg.Irreversible == contract.Ask {
			strict.Irreversible = contract.Deny
		}
	}
	return strict, nil
}

func (e *event) policy(r ruling, cfg *contract.Config) (p *guard.Policy) {
	c := r.caller
	leavesFolder := func(x shell.Effect) bool { return !files.Within(c.Folder(), x.Path) }
	switch {
	case !c.takesPart():
		p = r.task.Policy(cfg, e.now)
		p.Last = func() *contract.Contract { return r.task.Last(e.Session) }
		if p.PutsBack = true; cfg.Mode != contract.Warn && r.task.Fault == nil {
			p.Lift = command.Program + " allow " + e.denialID(r.call)
		}
	case slices.ContainsFunc(r.call.Effects, leavesFolder):
		p = guard.NewPolicy(c.Tree, cfg, c.Contract(e.now), e.now)
	default: // the call keeps to its own folder, so what is protected elsewhere need not be found
		p = &guard.Policy{Config: cfg, Contract: c.Contract(e.now)}
	}
	if c != nil {
		c.Apply(p, r.call)
	}
	return p
}

// apply asks the caller's role, if there is a run, and then the guard.
func (e *event) apply(r ruling) guard.Decision {
	c, call := r.caller, r.call
	if c == nil {
		return r.policy.Decide(call.Reading)
	}
	only := func(t command.Traits) bool {
		return call.Only(func(cmd command.Call) bool { return cmd.Is(t) })
	}
	delegates := call.Child != nil || call.Steers
	if c.err != nil && !only(command.Repairs) && (!harmless(call) || delegates) {
		return guard.Deny(guard.Unreadable, c.err.Error())
	}
	d := r.policy.Decide(c.Visible(call))
	if reason := c.Refusal(call); reason != "" && c.err == nil {
		return guard.Deny(guard.Role, reason, d.Paths...)
	}
	if d.Allow && r.claims() {
		if err := c.run.CanBind(e.who(), c.Ticket); err != nil {
			return unrecorded(err)
		}
	}
	// In a run nothing is swept, since the user and the other children share the work tree.
	d.Sweep = d.Sweep && !c.takesPart() && !only(command.Delivers)
	return d
}

// claims reports whether the call makes its caller a ticket's holder.
func (r ruling) claims() bool {
	c := r.caller
	return c.Holds() &&
		(!c.before.Holds() || c.Spawned && c.Agent == "" && r.call.Count("packet") > 0)
}

// harmless reports whether a call certainly changes nothing.
func harmless(call roles.Call) bool {
	unresolved := shell.Reading{Effects: call.Unresolved}
	mayWrite := func(c command.Call) bool { return !c.Is(command.Diagnoses) }
	return len(call.Opaque) == 0 && !call.Unsure && call.Records == "" && call.SkipsHooks == "" &&
		len(call.Irreversible) == 0 && !call.Writes() && !unresolved.Writes() &&
		!slices.ContainsFunc(call.Commands, mayWrite)
}

// leavesBranch reports whether a call only has git switch branches or give up a merge, which is the
// way back from a config that cannot be read. Git refuses that if it would lose work.
func leavesBranch(call roles.Call) bool {
	other := func(c shell.OpaqueCall) bool {
		return c.Name != "git checkout" && c.Name != "git switch" &&
			(!strings.HasPrefix(c.Name, "git ") || !slices.Equal(c.Args, []string{"--abort"})) &&
			(c.Name != "git bisect" || !slices.Equal(c.Args, []string{"reset"}))
	}
	rest := *call.Reading
	rest.Opaque, rest.Records, call.Reading = nil, "", &rest
	return len(rest.Unread) > 0 && !slices.ContainsFunc(rest.Unread, other) && harmless(call) &&
		!slices.ContainsFunc(rest.Git, func(g shell.GitCall) bool {
			return g.Command == "commit" || g.Command == "push"
		})
}

// targetProject is for a call made outside any project. It returns the project that the call
// writes into, or else the first that it reads.
func targetProject(r *shell.Reading) (read *task.Project) {
	seen := map[string]bool{}
	for _, e := range r.Effects {
		key := e.Path
		if e.Reach == shell.Itself {
			key = filepath.Dir(key)
		}
		if key += string(e.Op); seen[key] {
			continue
		}
		seen[key] = true
		if p := task.Find(e.Path); p != nil && e.Op != shell.Look {
			return p
		} else if read == nil {
			read = p
		}
	}
	return read
}

// An Explanation is how a command was read, and what the hook would answer.
type Explanation struct {
	Reading  *shell.Reading `json:"reading"`
	Decision guard.Decision `json:"decision"`
	Site     guard.Site     `json:"-"`
}

// Explain decides on a shell command as if that caller ran it in dir. It writes nothing.
func Explain(who task.Caller, dir, command string) (Explanation, error) {
	e := event{dir: dir, now: time.Now(), fromShell: true, ticket: os.Getenv(hookstate.TicketVar)}
	e.Session, e.Agent = who.Session, who.Agent
	e.Call = guard.Call{Action: guard.Shell, Input: command, Dir: dir}
	r := e.decide()
	x := Explanation{Reading: cmp.Or(r.call.Reading, new(shell.Reading)), Decision: r.Decision}
	if r.policy == nil {
		return x, nil
	}
	spent, err := r.task.Spent()
	x.Site, x.Decision = r.policy.Site, r.policy.Charge(r.Decision, "", &spent)
	return x, err
}
