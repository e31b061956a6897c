package task

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"ratchet/contract"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/layout"
	"ratchet/internal/task/checkpoint"
	"ratchet/internal/task/snapshot"
)

// A view is what one command knows of a task's work trees, and of who has changed what in them. It
// reads each thing once, when that is first needed.
type view struct {
	*Task
	cfg     *contract.Config
	inForce *contract.Contract // what changes are held to; nil for an empty scope
	store   *checkpoint.Store

	surveys map[string]*snapshot.Survey
	running []*checkpoint.Running
	journal *checkpoint.Journal
	stored  []finding // open or not
	live    []finding // of the task's calls that are still running
	err     error     // from reading the journal
}

// view returns a view, which must be closed if its journal is used.
func (t *Task) view(cfg *contract.Config, store *checkpoint.Store) *view {
	surveys := map[string]*snapshot.Survey{}
	return &view{Task: t, cfg: cfg, inForce: t.Contract, store: store, surveys: surveys}
}

func (v *view) close() { v.journal.Close() }

func (v *view) boundsIn(s *snapshot.Survey) bounds { return v.bounds(v.cfg, v.inForce, s.Tree) }

// resurvey surveys the work tree of that name. It returns nil if that is gone.
func (t *Task) resurvey(name string, thorough bool) (*snapshot.Survey, error) {
	repo, ok := git.At(t.treePath(name))
	if !ok {
		return nil, nil
	}
	return snapshot.Look(repo, t.Root, thorough)
}

// survey is [Task.resurvey], as a sweep does it.
func (v *view) survey(name string) (s *snapshot.Survey, err error) {
	if s = v.surveys[name]; s == nil {
		s, err = v.resurvey(name, false)
		v.surveys[name] = s
	}
	return s, err
}

// readJournal reads the calls since the task began, and those of the time between tasks for a day.
// If live, it adds what the task's running calls have changed so far.
func (v *view) readJournal(live bool) (err error) {
	// The running calls are read first, so that one which ends in between is not missed.
	if v.running, err = v.store.AllRunning(); err != nil {
		return err
	}
	var unlogged []checkpoint.Call
	for _, r := range v.running {
		if !live || r.Overdue || !v.AnswersFor(r) {
			continue
		}
		found, changed, err := v.observe(r)
		if err != nil {
			return err
		}
		call := r.Call
		call.Task, call.Ended, call.Cut = cmp.Or(call.Task, v.ID), time.Now(), true
		call.Files, v.live = changed, merge(v.live, found)
		unlogged = append(unlogged, call)
	}
	since := time.Now().Add(-24 * time.Hour)
	if v.Contract != nil {
		since = v.Contract.Created.Add(-time.Hour) // another task's call may have begun before it
	}
	v.journal, err = v.store.Read(since, unlogged...)
	return err
}

// owns reports whether a call is the task's.
func (v *view) owns(c *checkpoint.Call) bool { return c.Task == v.ID }

// A pair is a work tree, and the snapshot to compare it with.
type pair struct {
	survey  *snapshot.Survey
	before  *snapshot.Snapshot
	allowed *bounds // if set, these held when the comparison began
}

// trees returns the work trees that the task answers for: the one that it started in, and any made
// since that no other task started in.
func (t *Task) trees(base *snapshot.Snapshot) []string {
	isOthers := t.othersTrees()
	return slices.DeleteFunc(t.Repo.Trees(t.Root), func(tree string) bool {
		name := t.treeName(tree)
		return name != base.Tree && (base.Others[name].Older || isOthers(tree))
	})
}

// othersTrees returns a test for a loop builder's work tree, and one that another task started in.
func (t *Task) othersTrees() func(tree string) bool {
	all := sync.OnceValue(t.All)
	return func(tree string) bool {
		startedThere := func(o *Task) bool { return o.ID != t.ID && o.Contract.Tree == tree }
		return files.Within(t.path(layout.State), tree) || slices.ContainsFunc(all(), startedThere)
	}
}

// basePairs pairs this work tree, and each that the task answers for, with how the task found it.
func (v *view) basePairs(survey func(string) (*snapshot.Survey, error)) (all []pair, err error) {
	base, err := v.base()
	if err != nil {
		return nil, err
	}
	trees := append(v.trees(base), v.Repo.Tree)
	slices.Sort(trees)
	for _, tree := range slices.Compact(trees) {
		s, err := survey(v.treeName(tree))
		switch {
		case err != nil:
			return nil, err
		case s == nil:
		case v.treeName(tree) == base.Tree:
			all = append(all, pair{survey: s, before: base})
		default:
			all = append(all, pair{survey: s, before: base.Fork(s)})
		}
	}
	return all, nil
}

// holds reports whether a path is dir or lies below it. Both start at a work tree's root.
func holds(dir, path string) bool {
	return dir == "." || strings.HasPrefix(path+"/", dir+"/")
}
