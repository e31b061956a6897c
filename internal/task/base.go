package task

import (
	"ratchet/contract"
	"ratchet/internal/integrity"
	"ratchet/internal/layout"
	"ratchet/internal/task/snapshot"
)

// baseline takes the snapshot that the task's whole change is measured from.
func (t *Task) baseline(cfg *contract.Config) (*snapshot.Snapshot, error) {
	s, err := snapshot.Look(t.Repo, t.Root, true)
	if err != nil {
		return nil, err
	}
	store := t.Store()
	s.Reuse(store.Latest(t.treeName(s.Tree)).Snapshot(t.treeName(s.Tree)))
	base, err := s.Baseline(t.bounds(cfg, t.Contract, s.Tree).counts)
	base.Others = map[string]snapshot.OtherTree{}
	for _, tree := range t.Repo.Trees(t.Root) {
		if tree != s.Tree {
			base.Others[t.treeName(tree)] = snapshot.OtherTree{Older: true}
		}
	}
	// The copies only serve `task diff`, and a sandbox may forbid writing to the git folder.
	if store.KeepSnapshot(base) == nil {
		_ = store.SetLatest(base)
	}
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
