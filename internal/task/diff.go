package task

import (
	"slices"

	"ratchet/contract"
	"ratchet/internal/access"
	"ratchet/internal/task/checkpoint"
	"ratchet/internal/task/snapshot"
)

// A Diff is a task's own work.
type Diff struct {
	Task  string             `json:"task"`
	Files []checkpoint.Place `json:"files"`
	Patch string             `json:"patch"`
	// Omitted has the files that the patch lacks: they are too large, pruned, hidden or submodules.
	Omitted []checkpoint.Place `json:"omitted,omitempty"`
}

// Diff returns what the task has changed, open or ended, without anyone else's changes.
func (t *Task) Diff(cfg *contract.Config) (*Diff, error) {
	v := t.view(cfg, t.Store())
	defer v.close()
	work, err := v.work()
	if err != nil {
		return nil, err
	}
	// The patch may reach an agent, so it has nothing that an open task hides.
	var hidden contract.Limits
	for _, other := range append(t.open(), t) {
		hidden.Hide = append(hidden.Hide, other.Contract.Hide...)
	}
	b := t.bounds(cfg, &contract.Contract{Limits: hidden}, t.Repo.Tree)
	d := &Diff{Task: t.ID, Files: []checkpoint.Place{}}
	work = slices.DeleteFunc(work, func(f *checkpoint.File) bool {
		d.Files = append(d.Files, f.Place)
		isHidden := b.rules.Check(access.Read, string(f.Path)).Refuses()
		if isHidden {
			d.Omitted = append(d.Omitted, f.Place)
		}
		return isHidden
	})
	if r, _ := t.Result(); r != nil && len(v.journal.Places(v.owns)) == 0 { // it has been pruned
		for _, path := range r.Changed {
			at := checkpoint.At(t.Contract.Tree, path)
			d.Files, d.Omitted = append(d.Files, at), append(d.Omitted, at)
		}
	}
	patch, missing, err := v.journal.Diff(work)
	d.Patch, d.Files, d.Omitted = patch, slices.Compact(d.Files), append(d.Omitted, missing...)
	return d, err
}

// work returns the task's net changes, in order. Those to ignored files are left out.
func (v *view) work() (all []*checkpoint.File, err error) {
	if err := v.readJournal(!v.ended()); err != nil {
		return nil, err
	}
	// A task from before the journal has a baseline with no time.
	if base, err := v.base(); !v.ended() && (!v.wasSeen() || err == nil && base.Time.IsZero()) {
		whole, err := v.wholeChange()
		for i := range whole {
			all = append(all, &whole[i])
		}
		return all, err
	}
	touched := v.journal.Places(v.owns)
	if err := v.journal.ResolveShared(touched); err != nil {
		return nil, err
	}
	for _, at := range touched {
		s, err := v.survey(at.Tree)
		if err != nil {
			return nil, err
		} else if s != nil && s.Ignores(string(at.Path)) {
			continue
		}
		for _, e := range v.journal.Work(at, v.owns) {
			if !e.Ignored {
				all = append(all, e.File)
			}
		}
	}
	return all, nil
}

// wholeChange returns all that has changed since the task began, less the work of other tasks.
func (v *view) wholeChange() (all []checkpoint.File, err error) {
	pairs, err := v.basePairs(func(name string) (*snapshot.Survey, error) {
		return v.resurvey(name, true)
	})
	authors := v.authors()
	for _, pair := range pairs {
		changed, err := pair.survey.Since(pair.before, v.boundsIn(pair.survey).counts)
		if err != nil {
			return nil, err
		}
		changed = slices.DeleteFunc(changed, func(path string) bool {
			return authors(checkpoint.At(pair.before.Tree, path)) != ""
		})
		entries, err := v.entries(pair.survey, pair.before, changed)
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
	}
	return all, err
}

// recordUnseen puts the whole change of a task that no hook has seen in the journal, as it ends.
// That only serves `task diff`, so the task ends whether or not it works.
func (t *Task) recordUnseen() {
	cfg, err := t.Config()
	if err != nil || t.Contract == nil || t.ended() || t.wasSeen() {
		return
	}
	v := t.view(cfg, t.Store())
	defer v.close()
	call := checkpoint.Call{Kind: checkpoint.WholeTask, Cut: true, Task: t.ID, Tool: "task " + t.ID}
	call.Start()
	if v.readJournal(false) == nil {
		call.Files, _ = v.wholeChange()
		_ = v.store.End(&call)
	}
}
