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

	approval *Approval // if set, it takes the refusals, and the call is allowed
}

// maxPaths bounds the paths that a denial lists.
const maxPaths = 20

func (p *Policy) byContract(call *shell.Reading, a *Approval) Decision {
	r := ruling{
		Policy: p, rules: p.Rules(p.Config, p.Contract), approval: a,
		rule: NoWrites, ignored: map[string]bool{},
	}
	for _, e := range call.Effects {
		if e.Op != shell.Look {
			r.write(e)
		} else if p.hides() {
			r.look(e)
		}
	}
	if r.refusal.Rule == "" {
		r.unseen(call)
	}
	if command := p.irreversible(call); command != "" {
		r.lasting(command)
	}
	if r.refusal.Rule != "" {
		return r.refusal
	}
	slices.Sort(r.written)
	return Decision{Allow: true, Rule: r.rule, Paths: slices.Compact(r.written), Sweep: r.excused}
}

// unseen decides on what a call does besides its effects on known paths.
func (r *ruling) unseen(call *shell.Reading) {
	for _, e := range call.Unresolved {
		if e.Op != shell.Look && e.Op != shell.Remove {
			e.Op = shell.Write
		}
		if r.editsAnywhere(e) {
			r.excused = true
			r.allow(InScope)
		} else if e.Op != shell.Look || r.hides() {
			r.refuse(Unresolved, "", r.orAsk(fmt.Sprintf("cannot tell which file %s would %s "+
				"(%s). Spell the path out (if a command works it out, run that first).",
				plain.Clip(e.By, 30), e.Op, short(e.Path)), ""))
			break
		}
	}
	if call.Records != "" && r.Contract != nil && r.Contract.ReadOnly {
		r.refuse(ReadOnly, "", call.Records+" changes the repository, and "+r.readOnly())
	}
	if len(call.Opaque) > 0 && r.Config.Opaque == contract.OpaqueDeny {
		r.refuse(Opaque, "", r.orAsk(plain.Clip(call.Opaque[0], 40)+" may write anywhere, and "+
			"this project denies what the guard cannot read. Use file tools or plain shell "+
			"commands, and ratchet check for the task's checks.", ""))
	}
}

// editsAnywhere reports whether an effect on an unknown file is an edit in place, under a contract
// that allows every file of the project. The list is then all but surely of those, as in
// `fd -e go | xargs sed -i`, and the sweep finds a protected one among them.
func (r *ruling) editsAnywhere(e shell.Effect) bool {
	c := r.Contract
	return e.Op == shell.Write && e.Path == "?" && slices.Contains(editors, e.By) && !r.Strict &&
		c != nil && c.Scope.Covers(".") && len(c.Deny)+len(c.Hide) == 0 && !hasBudget(c) &&
		r.Config.Opaque != contract.OpaqueDeny
}

var editors = []string{"sed", "gsed", "perl", "sd"}

// lasting refuses a command that cannot be undone. Any other refusal of the call names it too,
// since a person who lets the call through lets all of it through.
func (r *ruling) lasting(command string) {
	cause := plain.Code(command) + " cannot be undone"
	switch {
	case r.approval != nil:
		r.approval.command = command
	case r.refusal.Rule != "":
		r.refusal.Reason = plain.Clip(cause+", and "+r.refusal.Reason, maxReason)
	}
	r.refuse(Irreversible, "", r.orAsk(cause+". Leave it to the user.", ""))
}

// readOnly returns the end of the denial for a read-only role.
func (p *Policy) readOnly() string {
	role := "role " + plain.Clip(p.Contract.Role, 30) + " is read-only. "
	if p.Contract.Routed() { // nobody chose it, so the user may not know of it
		role += "Routing chose it from the prompt. "
	}
	return p.orAsk(role+"Report what should change instead.", "")
}

// refuse notes a refusal, and reports whether more paths are worth looking for.
func (r *ruling) refuse(rule Rule, path, reason string) bool {
	if r.approval != nil {
		r.approval.waive(rule, path)
		return true
	}
	if r.refusal.Rule == "" {
		r.refusal = Deny(rule, reason)
	}
	if path != "" && len(r.refusal.Paths) < maxPaths && !slices.Contains(r.refusal.Paths, path) {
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
	return r.advise(Hidden, name, r.orAsk("is hidden from this task. Work without it.", ""))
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
		r.refuse(Hidden, shown, r.orAsk(r.readsThrough(e, hidden), ""))
	}
}

// write decides on one effect, and reports whether more are worth looking at.
func (r *ruling) write(e shell.Effect) bool {
	shown, key := r.Locate(e.Path)
	switch {
	case key == "" && r.free(e), r.within(r.Drafts, e.Path):
		return r.allow(Scratch)
	case r.spares(e) && r.IsProtected(e.Path), r.addsTree(e):
		r.excused = true
		return r.allow(Scratch)
	case key != "" && e.Reach == shell.Existing && !e.Throwaway && !r.uniform(key):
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
		if r.approval != nil && e.Op != shell.Folder && !e.Listed {
			r.approval.Writes = append(r.approval.Writes, e)
		}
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
		return Denied, r.orAsk(name+" is denied by "+short(c.Deny.String())+
			". Leave it as it is.", "--allow")
	case answer == access.Scratch,
		answer == access.OutOfScope && e.Op == shell.Folder && r.rules.HoldsNotes(key):
		return Scratch, ""
	case c == nil:
		noTask := name + " cannot be written: no task is open. " + r.howToStart()
		return NoContract, cmp.Or(r.Lapse, noTask)
	case c.ReadOnly:
		return ReadOnly, r.advise(ReadOnly, name+" cannot be written:", r.readOnly())
	case answer == access.Allowed:
		return InScope, ""
	}
	scope := short(c.Scope.String())
	switch {
	case key == "":
		return OutOfScope, r.orAsk(name+" is outside the project, and so outside scope "+scope+
			". Write in scope or in the temp folder.", "")
	case r.Own != "" && !r.within(r.Own, e.Path):
		return OutOfScope, name + " is outside scope. Write only in your own folder, " +
			short(r.Own) + "."
	case e.Op == shell.Folder && r.rules.Reaches(key):
		return InScope, ""
	case e.Op == shell.Revert && e.Reach == shell.Anything:
		return OutOfScope, r.orAsk(fmt.Sprintf("%s can discard work in %s, which is outside "+
			"scope %s. Limit it to paths in scope, after --.", e.By, name, scope), "")
	}
	return OutOfScope, r.orAsk(name+" is outside scope "+scope+". Stay inside it.", "--scope")
}

func (p *Policy) howToStart() string {
	ask := "Ask the user to start one (ratchet task start)"
	if p.Lift != "" {
		ask += " or to run `" + p.Lift + "`"
	}
	if len(p.Config.Profiles["default"].Scope) == 0 || p.last() != nil {
		return ask + "."
	}
	return ask + ", or run `ratchet task start --profile default`."
}
