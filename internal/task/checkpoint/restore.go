package checkpoint

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"ratchet/internal/files"
	"ratchet/internal/task/snapshot"
)

// This file puts files back.

// An Action is what an undo does at one place.
type Action string

// The actions.
const (
	Restore Action = "restore"
	Remove  Action = "remove"
	Skip    Action = "skip"
)

// A Step is one action.
type Step struct {
	Place
	Action Action `json:"action"`
	Reason string `json:"reason,omitempty"` // for skipping it
	// Overwrites is set if the file has changed again since the call.
	Overwrites bool `json:"overwrites,omitempty"`

	now, to snapshot.Print
}

// Skipped returns a step that leaves a place alone.
func Skipped(at Place, reason string) Step { return Step{Place: at, Action: Skip, Reason: reason} }

// NoCopy is the reason for skipping a file whose earlier content is not to be had.
const NoCopy = "no copy of it is kept"

const folderReplaced = "a file or link has taken the place of its folder; move that away first"

// Plan returns the steps that put each of the changes back. The related ones are the other changes
// of the same calls. Of those it takes in the other end of a move, and what is in the way.
func (j *Journal) Plan(changes, related []File) ([]Step, error) {
	all := slices.Concat(changes, related)
	var needed []*File
	for i := range all {
		if i < len(changes) || !all[i].After.Exists() { // the latter may be one end of a move
			needed = append(needed, &all[i])
		}
	}
	if err := j.Resolve(needed); err != nil {
		return nil, err
	}
	steps := map[Place]Step{}
	add := func(f File, now snapshot.Print) {
		step := Step{Place: f.Place, Action: Restore, now: now, to: f.Before.Print}
		step.Overwrites = now.Exists() && f.After.ID != "" && now.ID != f.After.ID
		if f.Before.ID == snapshot.Absent {
			step.Action = Remove
		}
		if _, twice := steps[f.Place]; !twice && now.ID != f.Before.ID {
			steps[f.Place] = step
		}
	}
	for _, f := range all[:len(changes)] {
		add(f, j.Now(f.Place))
	}
	asked := newRelatives(steps)
	for _, f := range all[len(changes):] {
		if asked.needs(f) && j.Now(f.Place).ID == f.After.ID {
			add(f, f.After)
		}
	}
	return j.feasible(steps), nil
}

// relatives finds the changes that must be undone along with some steps.
type relatives struct {
	restored, removed map[string]bool // the IDs of contents
	files, folders    map[Place]bool  // that the restored files need
}

func newRelatives(steps map[Place]Step) relatives {
	r := relatives{map[string]bool{}, map[string]bool{}, map[Place]bool{}, map[Place]bool{}}
	for at, step := range steps {
		if r.removed[step.now.ID] = true; step.Action == Remove {
			continue
		}
		r.restored[step.to.ID], r.files[at] = r.restored[step.to.ID] || !step.now.Exists(), true
		for _, dir := range at.parents() {
			r.folders[dir] = true
		}
	}
	return r
}

func (r relatives) needs(f File) bool {
	if f.Before.ID != snapshot.Absent { // all empty files are alike, and prove no move
		withFolder := f.Ignored && r.folders[At(f.Tree, path.Dir(string(f.Path)))]
		return f.After.ID == snapshot.Absent &&
			(withFolder || f.Before.Size > 0 && r.removed[f.Before.ID])
	}
	return f.After.Size > 0 && r.restored[f.After.ID] || r.folders[f.Place] ||
		slices.ContainsFunc(f.parents(), func(dir Place) bool { return r.files[dir] })
}

func (a Place) parents() (all []Place) {
	for dir := path.Dir(string(a.Path)); dir != "." && dir != "/"; dir = path.Dir(dir) {
		all = append(all, At(a.Tree, dir))
	}
	return all
}

// feasible returns the steps in order, with those that cannot be taken made into skips.
func (j *Journal) feasible(steps map[Place]Step) (all []Step) {
	moving := map[string]bool{}
	for _, step := range steps {
		moving[step.now.ID] = true
	}
	stays := func(at Place) bool { return steps[at].Action != Remove }
	for at, step := range steps {
		inTheWay := func(dir Place) bool {
			info, err := os.Lstat(j.full(dir))
			return err == nil && !info.IsDir() && stays(dir)
		}
		below, few := snapshot.FilesAt(j.tree(at), string(at.Path), MaxFiles)
		if snapshot.BehindLink(j.tree(at), string(at.Path)) {
			below, few = nil, true
		}
		remains := func(name string) bool {
			return name != string(at.Path) && stays(At(at.Tree, name))
		}
		switch {
		case !filepath.IsLocal(string(at.Path)):
			step = Skipped(at, "it is outside its work tree")
		case slices.ContainsFunc(at.parents(), inTheWay):
			step = Skipped(at, folderReplaced)
		case step.Action == Remove:
		case step.to.ID == "" || !j.CanGive(snapshot.Origin{Print: step.to}) && !moving[step.to.ID]:
			step = Skipped(at, NoCopy)
		case !step.now.IsRepo() && (!few || slices.ContainsFunc(below, remains)):
			step = Skipped(at, "a folder has taken its place")
		}
		all = append(all, step)
	}
	slices.SortFunc(all, func(a, b Step) int { return a.Compare(b.Place) })
	return all
}

// Apply takes the steps, as the call c. First it keeps all that they replace, so that c can be
// undone too. A step that fails becomes a skip. Exempt says which files get [File.Outside].
func (j *Journal) Apply(c *Call, steps []Step, exempt func(Place) bool) error {
	c.Start()
	for _, step := range steps {
		if step.Action == Skip {
			continue
		}
		c.Files = append(c.Files, File{
			Place: step.Place, Before: snapshot.Origin{Print: step.now},
			Named: true, Outside: exempt(step.Place),
		})
		if step.now.WasRead() { // the limits on a checkpoint do not apply
			if err := j.keep(step.Place, step.now); err != nil {
				return err
			}
		}
	}
	if len(c.Files) == 0 {
		return nil
	}
	if err := j.log(c.Time, c); err != nil {
		return err
	}
	for _, do := range []func(Step) error{j.clear, j.restore} {
		for i, step := range steps {
			if step.Action == Skip {
				continue
			}
			if err := do(step); err != nil {
				steps[i] = Skipped(step.Place, files.Advise(err.Error()))
			}
		}
	}
	return j.End(c)
}

// clear takes away a file that is to be removed, or of which no copy could be made.
func (j *Journal) clear(step Step) error {
	full := j.full(step.Place)
	files.BeforeWrite()
	switch {
	case j.Now(step.Place).ID != step.now.ID:
		return errors.New("it changed while the undo ran")
	case step.now.Exists() && !step.now.WasRead():
		aside := j.object(step.now)
		if files.Exists(aside) {
			return errors.New("it cannot be copied, and another like it is already set aside")
		}
		if err := os.MkdirAll(filepath.Dir(aside), 0o700); err != nil {
			return err
		}
		if err := os.Rename(full, aside); err != nil {
			return err
		}
	case step.now.Exists() && !j.Has(step.now):
		return errors.New("no copy of it could be made")
	case step.Action == Remove && step.now.Exists():
		if err := os.Remove(full); err != nil {
			return err
		}
	}
	for _, dir := range step.parents() {
		if step.Action != Remove || os.Remove(j.full(dir)) != nil { // it is not empty
			break
		}
	}
	return nil
}

func (j *Journal) restore(step Step) error {
	if step.Action != Restore {
		return nil
	}
	full := j.full(step.Place)
	if snapshot.BehindLink(j.tree(step.Place), string(step.Path)) {
		return errors.New(folderReplaced)
	}
	if err := os.MkdirAll(filepath.Dir(full), 0o777); err != nil {
		return err
	}
	if !step.to.WasRead() && j.found[step.to.ID] == "" {
		return os.Rename(j.object(step.to), full)
	}
	if info, err := os.Lstat(full); err == nil && info.IsDir() {
		_ = os.Remove(full) // it is empty, or else the write fails
	}
	return j.write(full, step.to)
}

// write puts the content with that fingerprint at a path, in one step.
func (j *Journal) write(full string, p snapshot.Print) error {
	content, err := j.open(p)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	if !p.IsLink() {
		return files.WriteFrom(full, content, p.Permissions())
	}
	target, err := io.ReadAll(content)
	temp := filepath.Join(filepath.Dir(full), files.TempPrefix+p.ID)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(full), 0o777)); err == nil {
		err = os.Symlink(string(target), temp)
	}
	if err == nil {
		err = os.Rename(temp, full)
	}
	return err
}

func (j *Journal) open(p snapshot.Print) (io.ReadCloser, error) {
	path := j.found[p.ID]
	if path != "" && !p.IsLink() {
		return os.Open(path)
	}
	var data []byte
	var err error
	if path != "" {
		data, err = read(path, p)
	} else {
		data, err = j.load(p)
	}
	return io.NopCloser(bytes.NewReader(data)), err
}
