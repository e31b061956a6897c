package roles

import (
	"path/filepath"
	"slices"
	"time"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/layout"
)

// Terms are what a role may do.
type Terms struct {
	Paths    Paths
	Commands command.Callers // its bit in the rows of package command
	Programs Programs
}

// Paths are a role's limits on files, from the root of the run's work tree. A ticket's holder may
// write in its own folder, a bystander as its task says, and nobody else anywhere.
type Paths struct {
	Hide     contract.Globs // may not be read, or searched through
	Secret   []string       // the same, whatever the contract says
	Private  []string       // may not be named to a program that the guard cannot read
	Checks   bool           // the user's own copies of the sealed checks are Secret and Private
	Confined bool           // nothing outside its own folder may be read either
	Advice   string         // what to tell it of a hidden path
}

// Programs are a role's limits on what it runs.
type Programs struct {
	None     bool     // it may run nothing but its ratchet commands
	Only     []string // if set, it may run no other program
	NoOpaque bool     // it may run nothing that the guard cannot read
	NoCommit bool     // it may not change git's index or history
}

var (
	secret  = []string{layout.Sealed, layout.Keys, layout.Packs, layout.Ledger}
	private = []string{
		layout.Sealed, layout.Keys, layout.Packs, layout.Ledger, layout.Criteria, layout.Hook,
		layout.RunCopies,
	}

	driverPaths = Paths{
		Hide: contract.Globs{
			layout.Tickets, layout.Rounds, layout.Champions, layout.Hook, layout.Page,
		},
		Secret: secret, Private: private, Checks: true,
		Advice: "is hidden during a run; use `ratchet report` to see how the run is going.",
	}
	childPaths = Paths{
		Hide: contract.Globs{layout.Run, layout.State}, Secret: secret, Checks: true,
		Private: []string{
			layout.Sealed, layout.Keys, layout.Packs, layout.Ledger, layout.Criteria, layout.Hook,
			layout.Rounds, layout.Champions, layout.RunCopies,
		},
		Advice: "is hidden during a run. Work from your packet and your own folder.",
	}

	// readers are the programs that a judge may read its folder with.
	readers = []string{
		"ratchet", "ls", "find", "tree", "cat", "head", "tail", "nl", "wc", "file", "stat", "diff",
		"cmp", "grep", "rg", "sed", "awk", "sort", "uniq", "cut", "tr", "jq", "od", "xxd", "xargs",
		"basename", "dirname", "sha256sum", "md5sum", "echo", "printf", "pwd", "test", "[", "true",
		"false", "seq", "paste", "hexdump", "comm", "column", "strings", "fold", "base64", "du",
		"realpath",
	}
)

// Terms returns the caller's terms.
func (c Caller) Terms() Terms {
	switch c.Role {
	case Bystander:
		if !c.Unfinished() { // once the run is over, any session may read its files
			return Terms{Commands: command.Agent}
		}
		return Terms{Paths: Paths{Secret: secret, Private: private}, Commands: command.Agent}
	case Orchestrator:
		return Terms{driverPaths, command.Orchestrator, Programs{NoOpaque: true, NoCommit: true}}
	case Newcomer:
		return Terms{driverPaths, command.Newcomer, Programs{None: true}}
	case Finished:
		return Terms{driverPaths, command.Finished, Programs{None: true}}
	case Judge:
		paths := childPaths
		paths.Confined = true
		return Terms{paths, command.Judge, Programs{Only: readers, NoOpaque: true}}
	}
	return Terms{Paths: childPaths, Commands: command.Worker}
}

// Contract returns the caller's contract, for the guard. A bystander keeps its task's instead.
func (c Caller) Contract(now time.Time) *contract.Contract {
	k := &contract.Contract{ID: c.Ticket.ID, Role: string(c.Role), ReadOnly: !c.Holds()}
	if k.Expires, k.Hide = now.Add(time.Hour), c.Terms().Paths.Hide; c.Holds() {
		k.Scope = contract.Globs{layout.Tickets + "/" + c.Ticket.ID}
	}
	return k
}

// Apply puts the caller's limits on paths into a policy, for one call.
func (c Caller) Apply(p *guard.Policy, call Call) {
	paths := c.Terms().Paths
	for _, path := range c.withChecks(paths.Secret) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.Tree, path)
		}
		p.Secret = append(p.Secret, path)
	}
	if c.Role == Bystander {
		return
	}
	p.Protected = append(p.Protected, filepath.Join(c.Tree, layout.Run))
	p.Trees, p.Own, p.Drafts, p.Strict = []string{c.Tree}, c.Folder(), "", true
	isOwn := func(path string) bool { return files.Within(p.Own, path) }
	p.Protected = slices.DeleteFunc(p.Protected, isOwn)
	// Claude Code puts a long output in a folder of that name, for its file tool to read.
	longOutput := call.Call.Action == guard.ReadFile && len(call.Effects) == 1 &&
		filepath.Base(filepath.Dir(call.Effects[0].Path)) == "tool-results"
	p.Confined = paths.Confined && !longOutput
	p.Advice = map[guard.Rule]string{
		guard.Hidden: paths.Advice, guard.Secret: paths.Advice, guard.ReadOnly: onlyDrive,
	}
}

// Visible returns the effects of a call that the guard is to check. The orchestrator may have
// git read the whole work tree, since nothing that a run hides is tracked.
func (c Caller) Visible(call Call) *shell.Reading {
	if c.Role != Orchestrator {
		return call.Reading
	}
	r := *call.Reading
	r.Effects = slices.DeleteFunc(slices.Clone(r.Effects), func(e shell.Effect) bool {
		return e.Tracked && e.Path == c.Tree
	})
	return &r
}

func (c Caller) withChecks(paths []string) []string {
	if !c.Terms().Paths.Checks {
		return paths
	}
	return slices.Concat(paths, c.Sealed)
}
