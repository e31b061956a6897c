package task

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/internal/files"
	"ratchet/internal/integrity"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
	"ratchet/internal/task/snapshot"
)

// baseline takes the snapshot that the task's whole change is measured from.
func (t *Task) baseline(cfg *contract.Config) (*snapshot.Snapshot, error) {
	s, err := snapshot.Look(t.Repo, t.Root, true)
	if err != nil {
		return nil, err
	}
	b := t.bounds(cfg, t.Contract, s.Tree)
	base := s.Snapshot(b.counts, nil)
	// Leave out the user's own settings, which may change for other reasons during a long task.
	inHome := func(path string, _ snapshot.Print) bool { return filepath.IsAbs(path) }
	maps.DeleteFunc(base.Guarded, inHome)
	base.Others = map[string]snapshot.OtherTree{}
	for _, tree := range t.Repo.Trees(t.Root) {
		if tree != s.Tree {
			base.Others[snapshot.Name(t.Root, tree)] = snapshot.OtherTree{Older: true}
		}
	}
	tips, err := s.Run("for-each-ref", "--format=%(objectname)",
		"refs/heads", "refs/tags", "refs/stash")
	base.Tips = append(strings.Fields(tips), cmp.Or(s.Head, "0"))
	return base, err
}

func (t *Task) base() (*snapshot.Snapshot, error) {
	var base *snapshot.Snapshot
	if err := loadIfThere(t.file(layout.Base), &base); err != nil {
		return nil, err
	}
	if base == nil {
		return nil, integrity.Errorf("the task's %s is missing; "+mustAbandon, layout.Base)
	}
	return base, nil
}

// A CheckState says whether the recorded checks passed, and are still current.
type CheckState string

// The states of the checks.
const (
	NoChecks      CheckState = "none"
	ChecksMissing CheckState = "missing"
	ChecksFailed  CheckState = "failed"
	ChecksStale   CheckState = "stale"
	ChecksPassed  CheckState = "passed"
)

// A Review compares a task's work with its contract.
type Review struct {
	Checks  CheckState `json:"checks"`
	Changed []string   `json:"changed"`      // in scope, since the task began
	Strays  []Stray    `json:"out_of_scope"` // out of it
	// Obstacles holds what keeps the task from being done, each with its remedy.
	Obstacles []string `json:"obstacles"`
	// Uncertified says how the stop hook gave up, if it did and the checks do not pass now.
	Uncertified string `json:"uncertified,omitempty"`

	tree string
	head string
}

func (r *Review) add(format string, args ...any) {
	r.Obstacles = append(r.Obstacles, fmt.Sprintf(format, args...))
}

// Review looks at the whole change since the task began, whether or not any
// hook saw it, and at the checks. It changes nothing.
func (t *Task) Review(cfg *contract.Config, now time.Time) (*Review, error) {
	if err := t.Need(); err != nil {
		return nil, err
	}
	r := &Review{Changed: []string{}, Strays: []Stray{}, Obstacles: []string{}}
	s, err := snapshot.Look(t.Repo, t.Root, true)
	if err != nil {
		return nil, err
	}
	if err := t.reviewChanges(cfg, s, r); err != nil {
		return nil, err
	}
	if len(r.Strays) > 0 {
		limits, flag := Overstepped(t.Contract, r.Strays)
		r.add("%s changed outside scope %s; put that back, or have a person run `ratchet task "+
			"amend` with %s GLOB, or with --accept PATH if the change is theirs",
			plain.List(StrayPaths(r.Strays), 5), limits, flag)
	}
	if limit := t.Contract.MaxFiles; limit > 0 && len(r.Changed) > limit {
		r.add("%d files changed, and the budget is %d; put some back, "+
			"or have a person run `ratchet task amend --max-files N`", len(r.Changed), limit)
	}
	if t.Contract.Expired(now) {
		r.add("the contract has expired; " +
			"a person must run `ratchet task amend --ttl 1h` or `ratchet task abandon`")
	}
	if r.tree, err = s.Hash(t.bounds(cfg, t.Contract, s.Tree).counts); err != nil {
		return nil, err
	}
	r.head = s.Head
	t.reviewChecks(r)
	if r.Checks != ChecksPassed {
		r.Uncertified = t.uncertified()
	}
	return r, nil
}

func (t *Task) reviewChanges(cfg *contract.Config, here *snapshot.Survey, r *Review) error {
	base, err := t.base()
	if err != nil {
		return err
	}
	_, findings, err := t.openFindings(cfg, t.Contract)
	if err != nil {
		return err
	}
	pairs, err := t.baselines(base, here)
	if err != nil {
		return err
	}
	others := sync.OnceValue(t.writtenByOthers)
	for s, before := range pairs {
		b := t.bounds(cfg, t.Contract, s.Tree)
		changed, err := s.Since(before, b.counts)
		if err != nil {
			return err
		}
		for _, path := range changed {
			swept := func(f finding) bool { return f.Before.Tree == before.Tree && f.has(path) }
			switch {
			case !b.outside(path):
				r.Changed = append(r.Changed, path)
			case others()[path]:
			case !slices.ContainsFunc(findings, swept):
				// No sweep saw it, so it may be the user's own. No undo is offered.
				r.Strays = append(r.Strays, Stray{Path: path, Tree: before.Tree})
			}
		}
	}
	for _, f := range findings {
		r.Strays = append(r.Strays, t.strays(f.Before, slices.Collect(maps.Keys(f.Paths)))...)
	}
	slices.Sort(r.Changed)
	r.Changed = slices.Compact(r.Changed)
	slices.SortFunc(r.Strays, func(a, b Stray) int {
		return cmp.Or(cmp.Compare(a.Tree, b.Tree), cmp.Compare(a.Path, b.Path))
	})
	return nil
}

// writtenByOthers returns the files that other tasks have written in their own scopes since this
// one began. Two sessions' tasks may share a work tree.
func (t *Task) writtenByOthers() map[string]bool {
	paths, began := map[string]bool{}, t.Contract.Created
	note := func(when time.Time, written []string) {
		for _, path := range written {
			paths[path] = paths[path] || when.After(began)
		}
	}
	for _, other := range t.All() {
		result, _ := other.Result() // what cannot be read excuses nothing
		switch {
		case other.ID == t.ID:
		case result != nil && result.Outcome == Done && other.Contract.Created.After(began):
			note(result.Time, result.Changed)
		case result == nil || result.Time.After(began):
			_, _ = other.Events(func(e Event) {
				if e.Allow && e.Rule == guard.InScope {
					note(e.Time, e.Paths)
				}
			})
		}
	}
	return paths
}

// baselines maps a survey of each work tree to the snapshot to compare it with.
type baselines map[*snapshot.Survey]*snapshot.Snapshot

// baselines covers the work tree that the task started in, this one, and any made since.
func (t *Task) baselines(base *snapshot.Snapshot, here *snapshot.Survey) (baselines, error) {
	pairs := baselines{}
	for _, tree := range t.Repo.Trees(t.Root) {
		s, name := here, snapshot.Name(t.Root, tree)
		if tree != here.Tree {
			if base.Others[name].Older || files.Within(t.path(layout.State), tree) {
				continue
			}
			var err error
			if s, err = t.resurvey(name, true); err != nil {
				return nil, err
			} else if s == nil {
				continue
			}
		}
		pairs[s] = base
		if name == base.Tree {
			continue
		}
		// Another work tree began as a clean checkout, or as a copy of the first.
		other := *base
		other.Tree, other.Reflog, other.Dirty, other.Guarded = name, 0, snapshot.Prints{}, nil
		for _, c := range s.Changes {
			if was, ok := base.Dirty[c.Path]; ok {
				other.Dirty[c.Path] = was
			}
		}
		maps.Copy(other.Dirty, base.Others[name].Accepted)
		pairs[s] = &other
	}
	return pairs, nil
}

func (t *Task) reviewChecks(r *Review) {
	var record Checks
	if err := loadIfThere(t.file(layout.Checks), &record); err != nil {
		record = Checks{} // running them again replaces it
	}
	notRun := func(line string) bool {
		return !slices.ContainsFunc(record.Results, func(c Check) bool { return c.Command == line })
	}
	obstacle := ""
	switch verify := t.Contract.Verify; {
	case len(verify) == 0:
		r.Checks = NoChecks
	case slices.ContainsFunc(verify, notRun):
		r.Checks, obstacle = ChecksMissing, "the checks are missing: they have not been run; run"
	case record.failure() != "":
		r.Checks, obstacle = ChecksFailed, record.failure()+"; fix that and run"
	case record.Tree != r.tree && len(record.Touched) > 0:
		r.Checks, obstacle = ChecksStale, "the checks are stale: "+plain.List(record.Touched, 3)+
			" changed while they ran; have git ignore whatever they generate, and run"
	case record.Tree != r.tree:
		r.Checks = ChecksStale
		obstacle = "the checks are stale: files have changed since they ran; run"
	default:
		r.Checks = ChecksPassed
	}
	if obstacle != "" {
		r.add("%s `%s`", obstacle, t.Contract.Command("check"))
	}
}

// Finish ends the task, unless the review finds an obstacle. Then the result is nil.
func (t *Task) Finish(cfg *contract.Config, now time.Time) (*Review, *Result, error) {
	r, err := t.Review(cfg, now)
	if err != nil {
		return nil, nil, err
	}
	if len(r.Obstacles) > 0 {
		reason := plain.Clip(r.Obstacles[0], 256)
		return r, nil, t.Log(Event{Time: now, Kind: KindDone, Reason: reason})
	}
	result, err := t.release(Result{
		Outcome: Done, Time: now.UTC(), Certified: r.Checks == ChecksPassed,
		Tree: r.tree, Head: r.head, Changed: r.Changed,
	}, KindDone)
	return r, &result, err
}
