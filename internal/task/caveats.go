package task

import (
	"maps"
	"slices"

	"ratchet/internal/task/caveat"
	"ratchet/internal/task/checkpoint"
	"ratchet/internal/task/snapshot"
)

// ownWork is a task's part of the change in one work tree.
type ownWork struct {
	pair
	// files has the task's net changes of each path, or none if the whole change is its own.
	files map[string][]checkpoint.Entry
}

// caveats reports on the task's work. What it cannot read, it leaves out.
func (v *view) caveats(all []ownWork) (r caveat.Report) {
	for _, w := range all {
		r.Add(caveat.Find(v.Contract.Verify, caveat.Change{
			Paths:  slices.Collect(maps.Keys(w.files)),
			Before: func(paths []string) map[string]string { return v.beforeWork(w, paths) },
			After:  func(paths []string) map[string]string { return v.afterWork(w, paths) },
		}))
	}
	return r
}

func (v *view) beforeWork(w ownWork, paths []string) map[string]string {
	seen := func(path string) bool { return w.files[path] != nil }
	origins, _ := w.survey.Origins(w.before, slices.DeleteFunc(slices.Clone(paths), seen))
	var all []*checkpoint.File
	for _, path := range paths {
		f := &checkpoint.File{Place: checkpoint.At(w.before.Tree, path), Before: origins[path]}
		if own := w.files[path]; own != nil {
			f.Before = own[0].Before
		}
		all = append(all, f)
	}
	_ = v.journal.Resolve(all)
	texts := map[string]string{}
	for _, f := range all {
		if f.Before.ID != snapshot.Absent { // if its copy is gone, it counts as empty
			data, _ := v.journal.Content(f.Before.Print)
			texts[string(f.Path)] = string(data)
		}
	}
	return texts
}

// afterWork returns the files as the task left them, since others may have changed them again.
func (v *view) afterWork(w ownWork, paths []string) map[string]string {
	texts := map[string]string{}
	for _, path := range paths {
		var left snapshot.Print
		if own := w.files[path]; own != nil {
			left = own[len(own)-1].After
		}
		if left.WasRead() {
			if data, err := v.journal.Content(left); err == nil {
				texts[path] = string(data)
				continue
			}
		}
		if data, err := v.store.ContentAt(checkpoint.At(w.before.Tree, path)); err == nil {
			texts[path] = string(data)
		}
	}
	return texts
}
