package guard

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"ratchet/contract"
	"ratchet/guard/shell"
	"ratchet/internal/command"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
)

// A Policy is all that a decision depends on, besides the call. Make one with [NewPolicy], which
// finds the protected paths and honours the contract's expiry. The zero Policy denies every call.
type Policy struct {
	Site
	Host   shell.Host // for listing folders
	Config *contract.Config

	// Contract is nil if the caller has none in force. If it had one, Lapse says why that no
	// longer holds, and what to do.
	Contract *contract.Contract
	Lapse    string

	// Strict refuses even the harmless writes outside the scope, such as a git-ignored log.
	Strict bool
	// Advice replaces the words that follow the path in a denial by the rules Hidden, Secret and
	// ReadOnly. The usual words speak of a task.
	Advice map[Rule]string

	// Lift, if set, is the command with which a person lets this call through. Denials name it.
	Lift string
	// PutsBack says that the caller keeps the files of [Policy.Cleaned], and restores them.
	PutsBack bool

	// Last, if set, returns the contract that the caller's session held before, or nil. An agent
	// cannot get a wider task by finishing the one that it has.
	Last func() *contract.Contract

	// Undoes, if set, reports whether to allow an effect because it only puts a file back.
	// ratchet itself leaves it unset, since `ratchet undo` does that.
	Undoes func(shell.Effect) bool
}

// Decide allows or denies what a call will do. It leaves budgets to [Policy.Charge].
func (p *Policy) Decide(r *shell.Reading) Decision {
	d := p.decide(r, nil)
	d.Ask = !d.Allow && d.Rule.Liftable() && p.asks(d.Rule) && p.asksAll(r)
	return d
}

func (p *Policy) decide(r *shell.Reading, a *Approval) Decision {
	switch {
	case p == nil || p.Config == nil || r == nil:
		return Deny(Unreadable,
			"there is no config or no call; use guard.NewPolicy and guard.Read.")
	case p.Host == nil:
		local := *p
		local.Host = shell.Local()
		return local.decide(r, a)
	}
	p = p.withNewTrees(r)
	if d := p.always(r); d.Rule != "" {
		return d
	}
	d := p.soften(p.byContract(r, a))
	d.Sweep = d.Allow && (d.Sweep || r.Unsure || len(r.Opaque) > 0 || d.Rule == Unresolved)
	if d.Sweep && d.Rule == NoWrites {
		d.Rule = Swept
	}
	return d
}

// soften turns a denial into a warning, in warn mode.
func (p *Policy) soften(d Decision) Decision {
	d.Allow = d.Allow || p.Config != nil && p.Config.Mode == contract.Warn
	return d
}

// always applies the rules that no contract or mode lifts. It returns a denial, or nothing.
func (p *Policy) always(r *shell.Reading) Decision {
	if r.SkipsHooks != "" {
		return Deny(GitHooks, r.SkipsHooks+
			" turns off git's hooks. Run the command without it, and fix what the hooks report.")
	}
	if p.commitsUnhooked(r) {
		return Deny(GitHooks, "git clean removes the hooks here until this call has ended. "+
			"Commit in a call of its own.")
	}
	for i, call := range command.ParseAll(r.Ratchet) {
		dir := "." // in a reading that another program has made
		if i < len(r.RatchetDirs) {
			dir, _ = p.Locate(r.RatchetDirs[i])
		}
		if reason := p.forPeople(call, dir); reason != "" {
			return Deny(ForPeople, reason)
		}
	}
	for _, e := range r.Effects {
		rule, reason := Role, ""
		switch {
		case p.Confined && !p.within(p.Own, e.Path):
			reason = short(e.Path) + " is hidden from you. Use only your own folder, " +
				plain.Clip(p.Own, 110) + ", by absolute paths."
		case e.Op == shell.Look && p.readsCheckpoints(r, e):
			rule, reason = Secret, short(p.show(e.Path))+" leads into ratchet's checkpoints, "+
				"which are hidden from agents. Leave .git out, or use `ratchet undo --list`."
		case e.Op == shell.Look:
			rule, reason = Secret, p.exposes(e)
		default:
			rule, reason = Protected, p.touchesProtected(e)
		}
		if reason != "" {
			return Deny(rule, reason, p.show(e.Path))
		}
	}
	return Decision{}
}

// touchesProtected returns why a write would change a protected path, or "".
func (p *Policy) touchesProtected(e shell.Effect) string {
	hit := p.Endangers(p.Host, e)
	if hit == "" || p.undoes(e) || p.spares(e) || hit != e.Path && p.addsTree(e) {
		return ""
	}
	subject, remedy := short(p.show(e.Path)), "Leave it out, or ask the user to change it."
	if hit != e.Path {
		subject += " holds " + short(p.show(hit)) + ", which"
	}
	if e.Reach == shell.Anything {
		program := plain.Clip(e.By, 20)
		remedy = "Have " + program + " write into a folder of its own, or name the files."
	}
	return subject + " is protected under any scope: the guard depends on it. " + remedy
}

// exposes returns why a read would show a secret, or "".
func (p *Policy) exposes(e shell.Effect) string {
	const hidden = "hidden from agents while a run is under way."
	searches := e.Reach != shell.Itself && p.hides()
	for _, secret := range p.Secret {
		if p.within(secret, e.Path) {
			return p.advise(Secret, short(p.show(e.Path)), "is "+hidden+" Work without it.")
		} else if searches && p.within(e.Path, secret) {
			return p.readsThrough(e, hidden)
		}
	}
	return ""
}

// readsCheckpoints leaves out a search of the whole project, and what that lists for another
// program. Those find nothing in the copies, unless they uncompress them.
func (p *Policy) readsCheckpoints(r *shell.Reading, e shell.Effect) bool {
	if !p.within(p.gitDir, e.Path) {
		return false
	}
	store := filepath.Join(p.gitDir, layout.Checkpoints)
	listsAll := func(o shell.Effect) bool {
		return o.Op == shell.Look && p.within(o.Path, filepath.Dir(p.gitDir)) &&
			slices.Contains([]string{"find", "grep", "rg"}, o.By)
	}
	uncompresses := slices.Contains([]string{"zcat", "zgrep", "gzip", "gunzip"}, e.By)
	return (p.within(store, e.Path) || e.Reach != shell.Itself && p.within(e.Path, store)) &&
		(uncompresses || !slices.ContainsFunc(r.Effects, listsAll))
}

func (p *Policy) readsThrough(e shell.Effect, hidden string) string {
	return fmt.Sprintf("%s would search %s, which holds files %s Name narrower paths.",
		plain.Clip(e.By, 30), short(p.show(e.Path)), hidden)
}

func (p *Policy) advise(rule Rule, name, usual string) string {
	return name + " " + cmp.Or(p.Advice[rule], usual)
}

func (p *Policy) show(path string) string {
	shown, _ := p.Locate(path)
	return shown
}

func (p *Policy) hides() bool { return p.Contract != nil && len(p.Contract.Hide) > 0 }

func (p *Policy) last() *contract.Contract {
	if p.Last == nil {
		return nil
	}
	return p.Last()
}

func (p *Policy) undoes(e shell.Effect) bool { return p.Undoes != nil && p.Undoes(e) }

func short(s string) string { return plain.Clip(s, 70) }
