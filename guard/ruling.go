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

// A ruling puts each of a call's effects to the path rule, and gathers the answers.
type ruling struct {
	*Policy
	rules *access.Rules

	refusal Decision // the first, with the paths of all
	rule    Rule     // why the writes so far are allowed
	written []string
	excused bool            // a write outside the scope was harmless
	ignored map[string]bool // what git has said that it ignores
}

// maxPaths bounds the paths that a denial lists.
const maxPaths = 20

func (p *Policy) byContract(r *shell.Reading) Decision {
	terms := access.Terms{Scratch: p.Config.Scratch, FoldsCase: p.FoldsCase}
	if _, terms.Own = p.Locate(p.Own); p.Contract != nil {
		terms.Limits = p.Contract.Limits
	}
	j := ruling{Policy: p, rules: access.New(terms), rule: NoWrites, ignored: map[string]bool{}}
	for _, e := range r.Effects {
		if e.Op != shell.Look {
			j.write(e)
		} else if p.hides() {
			j.look(e)
		}
	}
	if j.refusal.Rule != "" {
		return j.refusal
	}
	for _, e := range r.Unresolved {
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
	case r.Records != "" && p.Contract != nil && p.Contract.ReadOnly:
		return Deny(ReadOnly, r.Records+" changes the repository, and "+readOnly(p.Contract))
	case len(r.Opaque) > 0 && p.Config.Opaque == contract.OpaqueDeny:
		return Deny(Opaque, short(r.Opaque[0])+" may write anywhere, and this project denies what "+
			"the guard cannot read. Use file tools or plain shell commands; "+
			"`ratchet check` runs the task's checks.")
	}
	slices.Sort(j.written)
	return Decision{Allow: true, Rule: j.rule, Paths: slices.Compact(j.written), Sweep: j.excused}
}

// readOnly ends the denial of a read-only role.
func readOnly(c *contract.Contract) string {
	role := "role " + plain.Clip(c.Role, 30) + " is read-only. "
	if c.Routed() { // nobody chose it, so the user may not know of it
		return role + "A prompt picked it. Report what should change, " +
			"or ask the user to run `ratchet task start --profile NAME`."
	}
	return role + "Report what should change instead."
}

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

func (j *ruling) allow(rule Rule) bool {
	if j.rule != InScope {
		j.rule = rule
	}
	return true
}

func (j *ruling) hiddenReason(name string) string {
	return j.advise(Hidden, name, "is hidden from this task. Work without it.")
}

// look rules on a read, under a contract that hides something.
func (j *ruling) look(e shell.Effect) {
	visible := func(path string) bool {
		_, key := j.Locate(path)
		return key == "" || !j.rules.Check(access.Read, key).Refuses()
	}
	mayHold := func(dir string) bool {
		if _, key := j.Locate(dir); key != "" {
			return j.rules.Hides(key)
		}
		return slices.ContainsFunc(j.Trees, func(tree string) bool { return j.within(dir, tree) })
	}
	switch shown := j.show(e.Path); {
	case !visible(e.Path):
		j.refuse(Hidden, shown, j.hiddenReason(short(shown)))
	case e.Reach != shell.Itself && mayHold(e.Path) && !below(j.Host, e.Path, mayHold, visible):
		j.refuse(Hidden, shown, j.readsThrough(e, "hidden from you ("+short(j.Contract.Hide.String())+")."))
	}
}

// write rules on one effect, and reports whether more are worth looking at.
func (j *ruling) write(e shell.Effect) bool {
	shown, key := j.Locate(e.Path)
	switch {
	case key == "" && j.free(e), j.within(j.Drafts, e.Path):
		return j.allow(Scratch)
	case key != "" && e.Reach == shell.Existing && !j.uniform(key):
		j.write(shell.Effect{Op: shell.Folder, Path: e.Path})
		return below(j.Host, e.Path, func(string) bool { return true }, func(path string) bool {
			return j.write(shell.Effect{Op: e.Op, Path: path})
		})
	}
	switch rule, reason := j.explain(e, short(shown), key); {
	case reason == "":
		if rule == InScope && e.Op != shell.Folder && e.Reach != shell.Anything {
			j.written = append(j.written, shown)
		}
		return j.allow(rule)
	case j.undoes(e):
		return j.allow(Undo)
	case rule == OutOfScope && j.harmless(e, key):
		j.excused = true
		return j.allow(Scratch)
	default:
		return j.refuse(rule, shown, reason)
	}
}

// uniform reports whether all below a folder gets one answer, so that it need not be listed.
func (j *ruling) uniform(key string) bool {
	answer := j.rules.CheckAll(key)
	return !j.rules.Excludes(key) && (answer == access.Scratch ||
		answer == access.Allowed && j.Contract.MaxFiles == 0 ||
		!j.rules.Reaches(key) && len(j.Config.Scratch) == 0)
}

// explain returns the rule for a write and, if that rule refuses it, the reason.
func (j *ruling) explain(e shell.Effect, name, key string) (Rule, string) {
	const amend = " ask the user to run `ratchet task amend"
	c, answer := j.Contract, access.OutOfScope
	if key != "" && e.Reach == shell.Itself {
		answer = j.rules.Check(access.Write, key)
	} else if key != "" {
		answer = j.rules.CheckAll(key)
	}
	if key == "." {
		name = "the whole work tree"
	}
	switch {
	case answer == access.Hidden:
		return Hidden, j.hiddenReason(name)
	case answer == access.Denied:
		return Denied, fmt.Sprintf("%s is denied by %s. Leave it as it is, or%s --allow`.",
			name, short(c.Deny.String()), amend)
	case answer == access.Scratch:
		return Scratch, ""
	case c == nil:
		return NoContract, cmp.Or(j.Lapse, name+" cannot be written: no task is open. "+j.howToStart())
	case c.ReadOnly:
		return ReadOnly, j.advise(ReadOnly, name+" cannot be written:", readOnly(c))
	case answer == access.Allowed:
		return InScope, ""
	}
	scope := short(c.Scope.String())
	switch {
	case key == "":
		return OutOfScope, name + " is outside the project, and so outside scope " + scope +
			". Write in scope or in the temp folder."
	case j.Own != "" && !j.within(j.Own, e.Path):
		return OutOfScope, name + " is outside scope. Write only in your own folder, " + short(j.Own) + "."
	case e.Op == shell.Folder && j.rules.Reaches(key):
		return InScope, ""
	case e.Op == shell.Revert && e.Reach == shell.Anything:
		return OutOfScope, fmt.Sprintf("%s can discard work in %s, which is outside scope %s. "+
			"Limit it to paths in scope, after `--`, or ask the user.", e.By, name, scope)
	}
	return OutOfScope, name + " is outside scope " + scope + ". Stay inside it, or" + amend + " --scope`."
}

func (p *Policy) howToStart() string {
	const ask = "Ask the user to run `ratchet task start --goal \"...\" --scope \"GLOB\"`"
	if len(p.Config.Profiles["default"].Scope) == 0 || p.last() != nil {
		return ask + "."
	}
	return ask + ", or run `ratchet task start --profile default`."
}
