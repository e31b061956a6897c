package task

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
	"ratchet/internal/task/checkpoint"
	"ratchet/internal/task/snapshot"
)

// This file follows a tool call from its before-event to its after-event.

// A Call is a tool call that the guard has allowed.
type Call struct {
	checkpoint.Running
	Reading *shell.Reading
	Sweep   bool // it may write more than its reading shows
	// Slow is called before any work that may take longer than a decision does.
	Slow func()
}

// A Report is what an agent is to be told of a call.
type Report struct {
	Task   *Task // that answers for the strays
	Strays []Stray
	Notice string // of content that no checkpoint has
	Cut    bool   // the call has had no after-event, and may never have run
}

// maxNamed is how many files of a call are copied one by one. Git is asked about any more.
const maxNamed = 100

// Store returns the project's checkpoints.
func (p *Project) Store() *checkpoint.Store { return checkpoint.Open(p.Repo, p.Root) }

// Begin takes a checkpoint before a call. It returns a notice if some of what the call is known to
// change is too large for that. It sets Sweep for a call that names too many files to look at each.
func (t *Task) Begin(p *guard.Policy, c *Call) (notice string, err error) {
	targets := t.targets(p, c.Reading)
	named, few := t.filesAt(targets, c.Sweep, c.Slow)
	c.Sweep = c.Sweep || !few
	awaited := c.Sweep || c.Commits || c.Undoes || c.Approval != nil
	switch {
	case t.Repo.Dir == "" && c.Sweep:
		return "", errors.New("the project is no longer a git repository")
	case t.Repo.Dir == "" || len(named) == 0 && !awaited:
		return "", nil
	}
	if c.Sweep {
		c.Slow()
	}
	store, r := t.Store(), &c.Running
	t.site, r.Tree, r.Call.Task = &p.Site, t.treeName(t.Repo.Tree), t.ID
	r.Call.Start()
	var unkept []string
	var outside func(checkpoint.Place) bool
	if r.Approval != nil {
		c.Slow()
		v := t.view(p.Config, store)
		outside = func(at checkpoint.Place) bool { return v.covers(r.Approval, at) }
		if _, err := v.blame(nil); err != nil { // this drops the findings that were put back
			return "", err
		}
	}
	if len(named) > 0 {
		if err := store.Begin(&r.Call, named, outside); err != nil {
			return "", err
		}
	}
	for _, f := range r.Call.Files {
		if f.Before.Exists() && !store.Has(f.Before.Print) {
			unkept = append(unkept, string(f.Path))
		}
	}
	for _, at := range targets {
		if at.folder && layout.Has(t.treePath(at.Tree), string(at.Path)+"/.git/HEAD") {
			unkept = append(unkept, string(at.Path)+"/.git")
		}
	}
	if c.Sweep {
		var more []string
		more, err = t.view(p.Config, store).beginSweep(r, t.treesToSweep(p, c.Reading), targets)
		unkept = append(unkept, more...)
	}
	if err == nil {
		err = t.spare(r.Call.Key, p.Cleaned(c.Reading))
	}
	if err == nil && awaited {
		err = store.Lock(r.Call.Session, r.Call.Agent, func() error { return store.Save(r) })
	}
	if (c.Sweep || store.Grown()) && store.PruneDue() {
		c.Slow()
		t.prune(store)
	}
	if slices.Sort(unkept); len(unkept) > 0 {
		notice = noCopyOf(slices.Compact(unkept)) + ", so `ratchet undo` cannot bring back what " +
			"this call replaces or removes there. Tell the user."
	}
	return notice, err
}

func noCopyOf(paths []string) string {
	return "no copy of " + plain.Clip(plain.List(paths, 3), 70) +
		" can be kept (too large, or a repository's history)"
}

func (p *Project) treeName(tree string) string { return snapshot.Name(p.Root, tree) }

// treePath is the reverse of [Project.treeName].
func (p *Project) treePath(name string) string { return cmp.Or(name, p.Root) }

// locate returns the innermost of the work trees that holds a path, and the path within it.
func locate(trees []string, path string) (tree, rel string) {
	for _, dir := range trees {
		if below, ok := files.Under(dir, path); ok && len(dir) > len(tree) {
			tree, rel = dir, below
		}
	}
	return tree, rel
}

// A target is a file or folder that a call is known to change.
type target struct {
	checkpoint.Place
	// vague is set if the call may change only some of what is below it.
	vague  bool
	folder bool // the call removes it whole
}

func (t *Task) targets(p *guard.Policy, r *shell.Reading) (all []target) {
	for _, e := range r.Effects {
		if e.Op == shell.Look || e.Op == shell.Folder {
			continue
		}
		tree, rel := locate(p.Trees, e.Path)
		if tree != "" && worthKeeping(p.Config, tree, rel) {
			at := checkpoint.At(t.treeName(tree), rel)
			whole := e.Op == shell.Remove && e.Reach != shell.Itself
			all = append(all, target{at, e.Reach == shell.Anything, whole})
		}
	}
	return all
}

// filesAt returns the files at or below the targets, there now or not, and whether they are few.
// In a call that is swept, a "*" stands for a name that is not known yet.
func (t *Task) filesAt(targets []target, swept bool,
	slow func()) (named []checkpoint.Place, few bool) {
	for _, at := range targets {
		tree, path := t.treePath(at.Tree), string(at.Path)
		info, err := os.Lstat(tree + "/" + path)
		switch {
		case at.vague, swept && err != nil && strings.Contains(path, "*"):
		case err != nil || !info.IsDir():
			if named = append(named, at.Place); err == nil && info.Size() > 64<<10 {
				slow()
			}
		default:
			slow()
			below, ok := snapshot.FilesAt(tree, path, maxNamed)
			if !ok {
				return nil, false
			}
			for _, file := range append(below, path) { // a file may take the folder's place
				named = append(named, checkpoint.At(at.Tree, file))
			}
		}
		if len(named) > maxNamed {
			return nil, false
		}
	}
	return named, true
}

// End finishes the record of a call, and sweeps if that is due. It reverts nothing. Writes says
// that the call certainly wrote a file.
func (p *Project) End(call checkpoint.Call, writes bool, slow func()) (report Report, err error) {
	if p.Repo.Dir == "" {
		return report, nil
	}
	store := p.Store()
	if !store.IsRunning(&call) {
		if begun := store.Begun(call.Key, writes); begun != nil {
			slow()
			err = store.End(begun)
			if store.Grown() && store.PruneDue() {
				p.prune(store)
			}
		}
		return report, err
	}
	slow()
	err = store.Lock(call.Session, call.Agent, func() error {
		r, err := store.Find(&call)
		if r == nil { // the hook fired twice, and the other one has swept
			return err
		}
		if report, err = p.sweep(store, r, false); err == nil {
			store.Forget(r)
		}
		return err
	})
	return report, err
}

// Next is how a caller has gone on.
type Next uint8

// The ways to go on.
const (
	NextCall Next = iota
	NextDone      // a call with `ratchet done` in it
	TurnEnd
	NextPrompt // the user has spoken, and no event ended the turn
)

// Settle ends the calls of a caller who has gone on without their after-events. What has changed so
// far is theirs. If the event comes after all, the sweep goes on from here.
func (p *Project) Settle(who Caller, by Next, slow func()) (reports []Report, err error) {
	store := p.Store()
	if p.Repo.Dir == "" || !store.Awaits(who.Session, who.Agent) {
		return nil, nil
	}
	slow()
	err = store.Lock(who.Session, who.Agent, func() error {
		all, err := store.RunningOf(who.Session, who.Agent)
		for _, r := range all {
			// It may be running beside the next call, and its `done` must see all that it changed.
			if r.Finishes && by == NextCall {
				continue
			}
			r.TurnEnded, r.Call.Interrupted = by >= TurnEnd, by == NextPrompt
			report, err := p.sweep(store, r, true)
			// A sweep that fails is tried again, and keeps its task from being done meanwhile.
			if t := p.load(r.Call.Task); err != nil && (t.Contract == nil || t.ended()) {
				store.Forget(r)
			}
			reports = append(reports, report)
		}
		return err
	})
	return reports, err
}

// prune holds the checkpoints to their limits. It spares the calls of open tasks.
func (p *Project) prune(store *checkpoint.Store) {
	now := time.Now()
	cutoff := now.Add(-checkpoint.MaxAge)
	for _, t := range p.open() {
		if k := t.Contract; !k.Expired(now) && k.Created.Before(cutoff) {
			cutoff = k.Created
		}
	}
	_ = store.Prune(cutoff, checkpoint.MaxTotal) // it is tried again in an hour
}

// AnswersFor reports whether a running call is the task's, or is that of a caller whom the task
// has come to serve during it.
func (t *Task) AnswersFor(r *checkpoint.Running) bool {
	return r.Call.Task == t.ID || t.servingNow(r).ID == t.ID
}

// servingNow returns the task that now serves the caller of a running call.
func (p *Project) servingNow(r *checkpoint.Running) *Task {
	return p.In(p.treePath(r.Tree)).Lookup(Caller{r.Call.Session, r.Call.Agent})
}

// inForce returns the task's contract, or nil if that allows no write now.
func (t *Task) inForce(cfg *contract.Config) *contract.Contract {
	p := t.Policy(cfg, time.Now())
	t.site = &p.Site
	return p.Contract
}
