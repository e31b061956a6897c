package task

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/internal/plain"
	"ratchet/internal/task/caveat"
	"ratchet/internal/task/checkpoint"
	"ratchet/internal/task/snapshot"
)

// This file sorts all that has changed since a task began into its work, its strays, and the work
// of others.

// A Review compares a task's work with its contract.
type Review struct {
	Checks  CheckState `json:"checks"`
	Changed []string   `json:"changed"`      // in scope, since the task began
	Strays  []Stray    `json:"out_of_scope"` // out of it
	// Approved holds what it has changed beyond its contract, with a person's consent.
	Approved []string `json:"approved,omitempty"`
	// Others holds what has changed since the task began, and is not its doing.
	Others []Other `json:"others,omitempty"`
	// SinceChecks holds what others have changed since the checks began, which leaves them valid.
	SinceChecks []string `json:"since_checks,omitempty"`
	// Obstacles holds what keeps the task from being done, each with its remedy.
	Obstacles []string `json:"obstacles"`
	// Uncertified says how the stop hook gave up, if it did and the checks do not pass now.
	Uncertified string `json:"uncertified,omitempty"`
	// The caveats are no obstacles. Only [Task.FullReview] looks for them.
	caveat.Report

	tree string
	head string
	own  []ownWork
}

// An Other is a file that someone else has changed.
type Other struct {
	Path string `json:"path"`
	Tree string `json:"tree,omitempty"`
	Task string `json:"task,omitempty"` // that changed it, if one did
}

func (o Other) String() string {
	text := checkpoint.At(o.Tree, o.Path).String()
	if o.Task != "" {
		text += " (task " + o.Task + ")"
	}
	return text
}

func (r *Review) add(format string, args ...any) {
	r.Obstacles = append(r.Obstacles, fmt.Sprintf(format, args...))
}

// Review looks at the whole change since the task began, whether or not any
// hook saw it, and at the checks. It changes nothing.
func (t *Task) Review(cfg *contract.Config, now time.Time) (*Review, error) {
	return t.review(cfg, now, nil)
}

// FullReview is [Task.Review] with the caveats, for which it reads the changed tests and scripts.
func (t *Task) FullReview(cfg *contract.Config, now time.Time) (*Review, error) {
	return t.review(cfg, now, (*view).caveats)
}

func (t *Task) review(cfg *contract.Config, now time.Time,
	caveats func(*view, []ownWork) caveat.Report) (*Review, error) {
	if err := t.Need(); err != nil {
		return nil, err
	}
	r := &Review{Changed: []string{}, Strays: []Stray{}, Obstacles: []string{}}
	s, err := snapshot.Look(t.Repo, t.Root, true)
	if err != nil {
		return nil, err
	}
	v := t.view(cfg, t.Store())
	defer v.close()
	if err := v.reviewChanges(s, r); err != nil {
		return nil, err
	}
	r.Approved = t.Approved()
	t.reviewStrays(r)
	if limit := t.Contract.MaxFiles; limit > 0 && len(r.Changed) > limit {
		r.add("%d files changed, and the budget is %d; put some back, "+
			"or have a person run `ratchet task amend --max-files N`", len(r.Changed), limit)
	}
	if t.Contract.Expired(now) {
		r.add("the contract has expired; " +
			"a person must run `ratchet task amend --ttl 1h` or `ratchet task abandon`")
	}
	if r.tree, err = s.Hash(v.boundsIn(s).counts); err != nil {
		return nil, err
	}
	r.head = s.Head
	v.reviewChecks(s, r)
	if err := v.reviewElsewhere(s, r); err != nil {
		return nil, err
	}
	if r.Checks != ChecksPassed {
		r.Uncertified = t.uncertified()
	}
	if caveats != nil {
		r.Report = caveats(v, r.own)
	}
	return r, v.err
}

func (t *Task) reviewStrays(r *Review) {
	var certain, unsettled []Stray
	for _, s := range r.Strays {
		if s.MaybeBy == "" {
			certain = append(certain, s)
		} else {
			unsettled = append(unsettled, s)
		}
	}
	if len(certain) > 0 {
		limits, flag := Overstepped(t.Contract, certain)
		remedy := ""
		if slices.ContainsFunc(certain, func(s Stray) bool { return s.Undo != "" }) {
			remedy = "put that back with `" + t.Contract.Command("undo") + "`, or "
		} else if note := certain[0].Note; note != "" {
			limits += " (" + note + ")"
		}
		if remedy != "" && slices.ContainsFunc(certain, func(s Stray) bool { return s.Unended }) {
			remedy = "if the call that is blamed really ran, " + remedy
		}
		r.add("%s changed outside scope %s; %shave a person run `ratchet task amend` with "+
			"%s GLOB, or with --accept PATH if the change is theirs",
			plain.List(StrayPaths(certain), 5), limits, remedy, flag)
	}
	if len(unsettled) > 0 {
		r.add("%s changed outside scope while a call of task %s was running too; leave that as it "+
			"is, and try again when that call has ended; if it has, have a person run `ratchet "+
			"task amend --accept PATH` to keep the change, or `ratchet undo --force` to drop it",
			plain.List(StrayPaths(unsettled), 5), unsettled[0].MaybeBy)
	}
}

// ExcusesOthers reports whether the task answers only for what its own calls change. The config
// must say so, and a hook must have seen those calls.
func (t *Task) ExcusesOthers(cfg *contract.Config) bool {
	return cfg.Others == contract.OthersReport && t.wasSeen()
}

func (v *view) reviewChanges(here *snapshot.Survey, r *Review) error {
	open, err := v.openFindings()
	if err != nil {
		return err
	}
	if err := v.journal.ResolveShared(v.journal.Places(v.owns)); err != nil {
		return err
	}
	r.Strays = append(r.Strays, v.strays(open)...)
	pairs, err := v.basePairs(func(name string) (*snapshot.Survey, error) {
		if name == v.treeName(here.Tree) {
			return here, nil
		}
		return v.resurvey(name, true)
	})
	found, lenient, authors := places(open), v.ExcusesOthers(v.cfg), v.authors()
	for _, pair := range pairs {
		s, tree, b := pair.survey, pair.before.Tree, v.boundsIn(pair.survey)
		changed, err := s.Since(pair.before, b.counts)
		if err != nil {
			return err
		}
		own := map[string][]checkpoint.Entry{}
		r.own = append(r.own, ownWork{pair, own})
		for _, path := range changed {
			at := checkpoint.At(tree, path)
			// No sweep can see a change to a file that git was told not to watch during the task.
			c, uncommitted := s.Change(path)
			unseen := !lenient || c.Unwatched && !slices.Contains(pair.before.Unwatched, at.Path) ||
				b.outside(path) && v.cameFromElsewhere(at, uncommitted)
			var work []checkpoint.Entry
			if !unseen && !b.outside(path) {
				work = v.journal.Work(at, v.owns)
			}
			switch {
			case found[at]:
			case !b.outside(path) && (unseen || len(work) > 0):
				r.Changed, own[path] = append(r.Changed, path), work
			case !unseen:
				r.Others = append(r.Others, Other{path, tree, v.lastAuthor(at)})
			case authors(at) != "":
				r.Others = append(r.Others, Other{path, tree, authors(at)})
			default: // it may be the user's own, so no undo is offered
				r.Strays = append(r.Strays, Stray{Path: path, Tree: tree})
			}
		}
	}
	slices.Sort(r.Changed)
	r.Changed = slices.Compact(r.Changed)
	slices.SortFunc(r.Strays, Stray.compare)
	return err
}

// lastAuthor returns the other task whose call left a file as it is now, or "".
func (v *view) lastAuthor(at checkpoint.Place) string {
	all := v.journal.Shares(at, func(*checkpoint.Call) bool { return true })
	if n := len(all); n > 0 && !v.owns(all[n-1].Call) && all[n-1].After.ID == v.store.Now(at).ID {
		return all[n-1].Call.Task
	}
	return ""
}

// authors returns a function that names the other task that changed a file, or gives "". For tasks
// that the journal does not know, it goes by the paths in their own records.
func (v *view) authors() func(checkpoint.Place) string {
	written := sync.OnceValue(v.writtenByOthers)
	return func(at checkpoint.Place) string {
		return cmp.Or(v.lastAuthor(at), written()[string(at.Path)])
	}
}

// writtenByOthers maps the files that other tasks have written in their own scopes since this one
// began to those tasks.
func (t *Task) writtenByOthers() map[string]string {
	paths, began := map[string]string{}, t.Contract.Created
	for _, other := range t.All() {
		note := func(when time.Time, written []string) {
			for _, path := range written {
				if when.After(began) {
					paths[path] = other.ID
				}
			}
		}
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
