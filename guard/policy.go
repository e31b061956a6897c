package guard

import (
	"fmt"
	"slices"

	"ratchet/contract"
	"ratchet/guard/shell"
	"ratchet/internal/plain"
)

// A Policy is all that a decision depends on, besides the call.
type Policy struct {
	Site
	Host   shell.Host // for listing folders
	Config *contract.Config

	// Contract is nil if the caller has none that holds. Lapse then says why,
	// and what to do, unless it simply never had one.
	Contract *contract.Contract
	Lapse    string

	// Strict refuses even the writes outside the scope that are harmless.
	Strict bool

	// Last, if set, returns the contract that the caller's session held before, or
	// nil. Finishing a task is no way to a wider one.
	Last func() *contract.Contract

	// Undoes, if set, reports whether an effect only puts back what an earlier
	// call was found to have changed out of scope.
	Undoes func(shell.Effect) bool
}

// Decide rules on what a call will do. It leaves budgets to [Policy.Charge].
func (p *Policy) Decide(r *shell.Reading) Decision {
	if d, denied := p.always(r); denied {
		return d
	}
	d := p.soften(p.byContract(r))
	d.Sweep = d.Allow && (d.Sweep || r.Unsure || len(r.Opaque) > 0 || d.Rule == Unresolved)
	if d.Sweep && d.Rule == NoWrites {
		d.Rule = Swept
	}
	return d
}

// soften turns a denial into a warning, in warn mode.
func (p *Policy) soften(d Decision) Decision {
	d.Allow = d.Allow || p.Config.Mode == contract.Warn
	return d
}

// always applies the rules that no contract or mode lifts.
func (p *Policy) always(r *shell.Reading) (d Decision, denied bool) {
	if r.SkipsHooks != "" {
		return Deny(GitHooks, r.SkipsHooks+" turns off git's hooks. Run the command without it, and mend what the hooks report."), true
	}
	for _, args := range r.Ratchet {
		if reason := p.forPeople(args); reason != "" {
			return Deny(ForPeople, reason), true
		}
	}
	for _, e := range r.Effects {
		if e.Op == shell.Look {
			if reason := p.exposes(e); reason != "" {
				shown, _ := p.Locate(e.Path)
				return Deny(Secret, reason, shown), true
			}
			continue
		}
		if hit := p.endangers(p.Host, e); hit != "" && !p.undoes(e) {
			shown, _ := p.Locate(e.Path)
			subject := short(shown) + " is"
			if inner, _ := p.Locate(hit); hit != e.Path {
				subject = fmt.Sprintf("%s holds %s, which is", short(shown), short(inner))
			}
			remedy := "Leave it out, or ask the user to change it."
			if e.Reach == shell.Anything {
				remedy = "Have " + plain.Clip(e.By, 20) + " write into a folder of its own, or name the files."
			}
			return Deny(Protected, subject+" protected under any scope: the guard depends on it. "+remedy, shown), true
		}
	}
	return Decision{}, false
}

// exposes returns why a read would show a secret, or "".
func (p *Policy) exposes(e shell.Effect) string {
	searches := e.Reach != shell.Itself && p.Contract != nil && len(p.Contract.Hide) > 0
	for _, secret := range p.Secret {
		if direct := p.within(secret, e.Path); direct || searches && p.within(e.Path, secret) {
			shown, _ := p.Locate(e.Path)
			if direct {
				return short(shown) + " is hidden from agents while a run is under way. Work without it."
			}
			return fmt.Sprintf("%s would read through %s, which holds files hidden from agents while a run is under way. Name narrower paths.",
				plain.Clip(e.By, 30), short(shown))
		}
	}
	return ""
}

func (p *Policy) last() *contract.Contract {
	if p.Last == nil {
		return nil
	}
	return p.Last()
}

func (p *Policy) undoes(e shell.Effect) bool { return p.Undoes != nil && p.Undoes(e) }

// A ruling gathers the answers for each of a call's effects.
type ruling struct {
	*Policy
	scope, deny, hide, scratch contract.Globs

	refusal Decision // the first, with the paths of all
	rule    Rule     // why the writes so far are allowed
	written []string
	excused bool            // a write outside the scope was harmless
	ignored map[string]bool // what git has said so far
}

// maxPaths bounds the paths that a denial lists.
const maxPaths = 20

func (p *Policy) byContract(r *shell.Reading) Decision {
	j := ruling{Policy: p, scratch: p.Globs(p.Config.Scratch), rule: NoWrites, ignored: map[string]bool{}}
	if c := p.Contract; c != nil {
		j.scope, j.deny, j.hide = p.Globs(c.Scope), p.Globs(c.Deny), p.Globs(c.Hide)
	}
	hide := j.hide
	for _, e := range r.Effects {
		if j.hide = hide; p.within(p.Own, e.Path) {
			j.hide = nil
		}
		if e.Op == shell.Look {
			j.look(e)
		} else {
			j.write(e)
		}
	}
	if j.refusal.Rule != "" {
		return j.refusal
	}
	for _, e := range r.Unresolved {
		if e.Op != shell.Look || len(hide) > 0 {
			return Deny(Unresolved, fmt.Sprintf("cannot tell which file %s would %s (%s). Spell the path out: "+
				"if another command works it out, run that first.", plain.Clip(e.By, 30), verb(e.Op), short(e.Path)))
		}
	}
	switch {
	case r.Records != "" && p.Contract != nil && p.Contract.ReadOnly:
		return Deny(ReadOnly, r.Records+" changes the repository, and "+readOnly(p.Contract))
	case len(r.Opaque) > 0 && p.Config.Opaque == contract.OpaqueDeny:
		return Deny(Opaque, short(r.Opaque[0])+" may write anywhere, and this project denies what the guard cannot read. "+
			"Use file tools or plain shell commands; `ratchet check` runs the task's checks.")
	}
	slices.Sort(j.written)
	return Decision{Allow: true, Rule: j.rule, Paths: slices.Compact(j.written), Sweep: j.excused}
}

// readOnly ends the denial of a read-only role.
func readOnly(c *contract.Contract) string {
	role := "role " + plain.Clip(c.Role, 30) + " is read-only. "
	if c.Routed() { // nobody chose it, so the user may not know of it
		return role + "A prompt picked it. Report what should change, or ask the user to run `ratchet task start --profile NAME`."
	}
	return role + "Report what should change instead."
}

func verb(op shell.Op) shell.Op {
	if op == shell.Look || op == shell.Remove {
		return op
	}
	return shell.Write
}

func short(s string) string { return plain.Clip(s, 70) }

// refuse notes a refusal, and reports whether more paths are worth looking for.
func (j *ruling) refuse(rule Rule, path, reason string) bool {
	if j.refusal.Rule == "" {
		j.refusal = Deny(rule, reason)
	}
	if len(j.refusal.Paths) < maxPaths && !slices.Contains(j.refusal.Paths, path) {
		j.refusal.Paths = append(j.refusal.Paths, path)
	}
	return len(j.refusal.Paths) < maxPaths
}

func (j *ruling) allow(rule Rule) {
	if j.rule != InScope {
		j.rule = rule
	}
}

func (j *ruling) look(e shell.Effect) {
	if len(j.hide) == 0 {
		return
	}
	shown, key := j.Locate(e.Path)
	if key != "" && j.hide.Match(key) {
		j.refuse(Hidden, shown, short(shown)+" is hidden from this task. Work without it.")
		return
	}
	mayHold := func(dir string) bool {
		if _, key := j.Locate(dir); key != "" {
			return j.hide.Reaches(key)
		}
		return slices.ContainsFunc(j.Trees, func(tree string) bool { return j.within(dir, tree) })
	}
	if e.Reach == shell.Itself || !mayHold(e.Path) {
		return
	}
	below(j.Host, e.Path, mayHold, func(path string) bool {
		_, key := j.Locate(path)
		if key == "" || !j.hide.Match(key) {
			return true
		}
		j.refuse(Hidden, shown, fmt.Sprintf("%s would read through %s, which holds files hidden from this task (%s). Name narrower paths.",
			plain.Clip(e.By, 30), short(shown), short(j.Contract.Hide.String())))
		return false
	})
}

// write rules on one effect, and reports whether more are worth looking at.
func (j *ruling) write(e shell.Effect) bool {
	shown, key := j.Locate(e.Path)
	switch {
	case key == "" && j.free(e), j.within(j.Drafts, e.Path):
		j.allow(Scratch)
		return true
	case key != "" && e.Reach == shell.Existing && !j.clear(key):
		j.write(shell.Effect{Op: shell.Folder, Path: e.Path})
		return below(j.Host, e.Path, func(string) bool { return true }, func(path string) bool {
			return j.write(shell.Effect{Op: e.Op, Path: path})
		})
	}
	rule, reason := j.ground(e, short(shown), key)
	switch {
	case reason == "":
		if j.allow(rule); rule == InScope && e.Op != shell.Folder && e.Reach != shell.Anything {
			j.written = append(j.written, shown)
		}
		return true
	case j.undoes(e):
		j.allow(Undo)
		return true
	case rule == OutOfScope && j.harmless(e, key):
		j.allow(Scratch)
		j.excused = true
		return true
	}
	return j.refuse(rule, shown, reason)
}

// clear reports whether all below a folder can be ruled on without a list of it.
func (j *ruling) clear(key string) bool {
	if j.deny.Reaches(key) || j.hide.Reaches(key) {
		return false
	}
	return j.scratch.Covers(key) || j.scope.Covers(key) && j.Contract.MaxFiles == 0 || !j.scope.Reaches(key) && len(j.scratch) == 0
}

// ground returns the rule for a write that is not free and, if that rule
// refuses it, the reason.
func (j *ruling) ground(e shell.Effect, name, key string) (Rule, string) {
	const ask = " ask the user to run `ratchet task amend"
	c := j.Contract
	matches := func(g contract.Globs) bool { return g.Match(key) }
	if e.Reach != shell.Itself {
		matches = func(g contract.Globs) bool { return g.Covers(key) }
	}
	if key == "." {
		name = "the whole work tree"
	}
	switch {
	case key != "" && j.hide.Match(key):
		return Hidden, name + " is hidden from this task. Work without it."
	case key != "" && j.deny.Match(key):
		return Denied, fmt.Sprintf("%s is denied by %s. Leave it as it is, or%s --allow`.", name, short(c.Deny.String()), ask)
	case key != "" && (matches(j.scratch) || key == ".git/index.lock"):
		return Scratch, ""
	case c == nil && j.Lapse != "":
		return NoContract, j.Lapse
	case c == nil:
		return NoContract, name + " cannot be written: no task is open. Ask the user to run `ratchet task start --goal \"...\" --scope \"GLOB\"`" + j.profileHint()
	case c.ReadOnly:
		return ReadOnly, name + " cannot be written: " + readOnly(c)
	case key == "":
		return OutOfScope, name + " is outside the project, and so outside scope " + short(c.Scope.String()) + ". Write in scope or in the temp folder."
	case j.Own != "" && !j.within(j.Own, e.Path):
		return OutOfScope, name + " is outside scope. Write only in your own folder, " + short(j.Own) + "."
	case matches(j.scope) || e.Op == shell.Folder && j.scope.Reaches(key):
		return InScope, ""
	case e.Op == shell.Revert && e.Reach == shell.Anything:
		return OutOfScope, fmt.Sprintf("%s can discard work in %s, which is outside scope %s. Limit it to paths in scope, after `--`, or ask the user.",
			e.By, name, short(c.Scope.String()))
	}
	return OutOfScope, fmt.Sprintf("%s is outside scope %s. Stay inside it, or%s --scope`.", name, short(c.Scope.String()), ask)
}

func (p *Policy) profileHint() string {
	if len(p.Config.Profiles["default"].Scope) == 0 || p.last() != nil {
		return "."
	}
	return ", or run `ratchet task start --profile default`."
}
