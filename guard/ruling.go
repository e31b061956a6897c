package guard

import (
	"cmp"
	"fmt"
	"slices"

	"ratchet/contract"
	"ratchet/guard/shell"
	"ratchet/internal/access"
	"ratchet/internal/plain"
)

// A ruling checks each of a call's effects against the path rule, and collects the answers.
type ruling struct {
	*Policy
	rules *access.Rules

	refusal Decision // the first one, with the paths of all of them
	rule    Rule     // why the writes so far are allowed
	written []string
	excused bool            // a write outside the scope was harmless
	ignored map[string]bool // what git has said that it ignores
}

// maxPaths bounds the paths that a denial lists.
const maxPaths = 20

func (p *Policy) byContract(call *shell.Reading) Decision {
	terms := access.Terms{Scratch: p.Config.Scratch, FoldsCase: p.FoldsCase}
	_, terms.Own = p.Locate(p.Own)
	if p.Contract != nil {
		terms.Limits = p.Contract.Limits
	}
	r := ruling{Policy: p, rules: access.New(terms), rule: NoWrites, ignored: map[string]bool{}}
	for _, e := range call.Effects {
		if e.Op != shell.Look {
			r.write(e)
		} else if p.hides() {
			r.look(e)
		}
	}
	if r.refusal.Rule != "" {
		return r.refusal
	}
	for _, e := range call.Unresolved {
		if e.Op != shell.Look && e.Op != shell.Remove {
			e.Op = shell.Write
		}
		if e.Op != shell.Look || p.hides() {
			return Deny(Unresolved, fmt.Sprintf("cannot tell which file %s would %s (%s). "+
				"Spell the path out: if another command works it out, run that first.",
				plain.Clip(e.By, 30), e.Op, short(e.Path)))
		}
	}
	switch {
	case call.Records != "" && p.Contract != nil && p.Contract.ReadOnly:
		return Deny(ReadOnly, call.Records+" changes the repository, and "+readOnly(p.Contract))
	case len(call.Opaque) > 0 && p.Config.Opaque == contract.OpaqueDeny:
		return Deny(Opaque,
			short(call.Opaque[0])+" may write anywhere, and this project denies what "+
				"the guard cannot read. Use file tools or plain shell commands; "+
				"`ratchet check` runs the task's checks.")
	}
	if command := p.irreversible(call); command != "" {
		d := Deny(Irreversible, "`"+command+"` cannot be undone.")
		d.Ask = p.Config.Irreversible == contract.Ask
		return d
	}
	slices.Sort(r.written)
	return Decision{Allow: true, Rule: r.rule, Paths: slices.Compact(r.written), Sweep: r.excused}
}

// readOnly returns the end of the denial for a read-only role.
func readOnly(c *contract.Contract) string {
	role := "role " + plain.Clip(c.Role, 30) + " is read-only. "
	if c.Routed() { // nobody chose it, so the user may not know of it
		return role + "Routing chose it from the prompt. Report what should change, " +
			"or ask the user to run `ratchet task start --profile NAME`."
	}
	return role + "Report what should change instead."
}

// refuse notes a refusal, and reports whether more paths are worth looking for.
func (r *ruling) refuse(rule Rule, path, reason string) bool {
	if r.refusal.Rule == "" {
		r.refusal = Deny(rule, reason)
	}
	if len(r.refusal.Paths) < maxPaths && !slices.Contains(r.refusal.Paths, path) {
		r.refusal.Paths = append(r.refusal.Paths, path)
	}
	return len(r.refusal.Paths) < maxPaths
}

func (r *ruling) allow(rule Rule) bool {
	if r.rule != InScope {
		r.rule = rule
	}
	return true
}

func (r *ruling) hiddenReason(name string) string {
	return r.advise(Hidden, name, "is hidden from this task. Work without it.")
}

// look decides on a read, under a contract that hides something.
func (r *ruling) look(e shell.Effect) {
	visible := func(path string) bool {
		_, key := r.Locate(path)
		return key == "" || !r.rules.Check(access.Read, key).Refuses()
	}
	mayHold := func(dir string) bool {
		if _, key := r.Locate(dir); key != "" {
			return r.rules.Hides(key)
		}
		return slices.ContainsFunc(r.Trees, func(tree string) bool { return r.within(dir, tree) })
	}
	switch shown := r.show(e.Path); {
	case !visible(e.Path):
		r.refuse(Hidden, shown, r.hiddenReason(short(shown)))
	case e.Reach != shell.Itself && mayHold(e.Path) && !walk(r.Host, e.Path, mayHold, visible):
		hidden := "hidden from you (" + short(r.Contract.Hide.String()) + ")."
		r.refuse(Hidden, shown, r.readsThrough(e, hidden))
	}
}

// write decides on one effect, and reports whether more are worth looking at.
func (r *ruling) write(e shell.Effect) bool {
	shown, key := r.Locate(e.Path)
	switch {
	case key == "" && r.free(e), r.within(r.Drafts, e.Path):
		return r.allow(Scratch)
	case key != "" && e.Reach == shell.Existing && !r.uniform(key):
		r.write(shell.Effect{Op: shell.Folder, Path: e.Path})
		return walk(r.Host, e.Path, func(string) bool { return true }, func(path string) bool {
			return r.write(shell.Effect{Op: e.Op, Path: path})
		})
	}
	switch rule, reason := r.explain(e, short(shown), key); {
	case reason == "":
		if rule == InScope && e.Op != shell.Folder && e.Reach != shell.Anything {
			r.written = append(r.written, shown)
		}
		return r.allow(rule)
	case r.undoes(e):
		return r.allow(Undo)
	case rule == OutOfScope && r.harmless(e, key):
		r.excused = true
		return r.allow(Scratch)
	default:
		return r.refuse(rule, shown, reason)
	}
}

// uniform reports whether all below a folder gets one answer, so that it need not be listed.
func (r *ruling) uniform(key string) bool {
	answer := r.rules.CheckAll(key)
	return !r.rules.Excludes(key) && (answer == access.Scratch ||
		answer == access.Allowed && r.Contract.MaxFiles == 0 ||
		!r.rules.Reaches(key) && len(r.Config.Scratch) == 0)
}

// explain returns the rule for a write and, if that rule refuses it, the reason.
func (r *ruling) explain(e shell.Effect, name, key string) (Rule, string) {
	const amend = " ask the user to run `ratchet task amend"
	c, answer := r.Contract, access.OutOfScope
	if key != "" && e.Reach == shell.Itself {
		answer = r.rules.Check(access.Write, key)
	} else if key != "" {
		answer = r.rules.CheckAll(key)
	}
	if key == "." {
		name = "the whole work tree"
	}
	switch {
	case answer == access.Hidden:
		return Hidden, r.hiddenReason(name)
	case answer == access.Denied:
		return Denied, fmt.Sprintf("%s is denied by %s. Leave it as it is, or%s --allow`.",
			name, short(c.Deny.String()), amend)
	case answer == access.Scratch:
		return Scratch, ""
	case c == nil:
		noTask := name + " cannot be written: no task is open. " + r.howToStart()
		return NoContract, cmp.Or(r.Lapse, noTask)
	case c.ReadOnly:
		return ReadOnly, r.advise(ReadOnly, name+" cannot be written:", readOnly(c))
	case answer == access.Allowed:
		return InScope, ""
	}
	scope := short(c.Scope.String())
	switch {
	case key == "":
		return OutOfScope, name + " is outside the project, and so outside scope " + scope +
			". Write in scope or in the temp folder."
	case r.Own != "" && !r.within(r.Own, e.Path):
		return OutOfScope, name + " is outside scope. Write only in your own folder, " +
			short(r.Own) + "."
	case e.Op == shell.Folder && r.rules.Reaches(key):
		return InScope, ""
	case e.Op == shell.Revert && e.Reach == shell.Anything:
		return OutOfScope, fmt.Sprintf("%s can discard work in %s, which is outside scope %s. "+
			"Limit it to paths in scope, after `--`, or ask the user.", e.By, name, scope)
	}
	return OutOfScope, name + " is outside scope " + scope +
		". Stay inside it, or" + amend + " --scope`."
}

func (p *Policy) howToStart() string {
	const ask = "Ask the user to run `ratchet task start --goal \"...\" --scope \"GLOB\"`"
	if len(p.Config.Profiles["default"].Scope) == 0 || p.last() != nil {
		return ask + "."
	}
	return ask + ", or run `ratchet task start --profile default`."
}
