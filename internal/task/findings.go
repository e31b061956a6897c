package task

import (
	"cmp"
	"maps"
	"slices"

	"ratchet/contract"
	"ratchet/internal/git"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/task/snapshot"
)

// A finding is some paths that changed out of scope, and their earlier state.
type finding struct {
	Paths  snapshot.Prints    `json:"paths"` // a set
	Before *snapshot.Snapshot `json:"before"`
}

type findingsFile struct {
	Version  jsonx.V1  `json:"version"`
	Findings []finding `json:"findings"`
}

func newFinding(before *snapshot.Snapshot, paths []string) finding {
	f := finding{Paths: snapshot.Prints{}}
	for _, path := range paths {
		f.Paths[path] = snapshot.Print{}
	}
	kept := *before
	kept.Dirty, kept.Guarded = maps.Clone(before.Dirty), maps.Clone(before.Guarded)
	for _, all := range []snapshot.Prints{kept.Dirty, kept.Guarded} {
		maps.DeleteFunc(all, func(path string, _ snapshot.Print) bool { return !f.has(path) })
	}
	f.Before = &kept
	return f
}

func (f finding) has(path string) bool {
	_, ok := f.Paths[path]
	return ok
}

func (t *Task) findings() ([]finding, error) {
	var file findingsFile
	err := loadIfThere(t.file(layout.Findings), &file)
	return slices.DeleteFunc(file.Findings, func(f finding) bool { return f.Before == nil }), err
}

func (t *Task) saveFindings(all []finding) error {
	return jsonx.Save(t.file(layout.Findings), findingsFile{Findings: append([]finding{}, all...)})
}

func (t *Task) treeOf(snap *snapshot.Snapshot) string { return cmp.Or(snap.Tree, t.Root) }

// resurvey surveys the work tree of that name. It returns nil if that is gone.
func (t *Task) resurvey(name string, thorough bool) (*snapshot.Survey, error) {
	repo, ok := git.At(cmp.Or(name, t.Root))
	if !ok {
		return nil, nil
	}
	return snapshot.Look(repo, t.Root, thorough)
}

// openFindings returns all the findings, and the open ones: those without the paths that have been
// put back or have come into scope.
func (t *Task) openFindings(cfg *contract.Config,
	c *contract.Contract) (all, open []finding, err error) {
	all, err = t.findings()
	surveys := map[string]*snapshot.Survey{}
	for _, f := range all {
		s, seen := surveys[f.Before.Tree]
		if !seen && err == nil {
			s, err = t.resurvey(f.Before.Tree, false)
			surveys[f.Before.Tree] = s
		}
		if s == nil || err != nil {
			continue
		}
		var paths []string
		b := t.bounds(cfg, c, s.Tree)
		paths, err = s.Since(f.Before, func(p string) bool { return f.has(p) && b.outside(p) })
		if len(paths) > 0 {
			open = append(open, newFinding(f.Before, paths))
		}
	}
	return all, open, err
}
