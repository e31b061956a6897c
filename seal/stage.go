package seal

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/git"
)

// A Stage is one folder at which several commits take turns, so that they can be compared by
// measurement. Each is built once, and is always run at the path where it was built. So no path can
// favour a side, and a build that has recorded its own path still finds its own files.
//
// Only the commit that is being run has any process: a server is started for each script.
type Stage struct {
	repo    git.Repo
	options Options
	place   Artifact
	built   map[string]Recipe // by commit; each is put aside between its turns
}

// NewStage makes an empty stage for the repository whose work tree is at repo. Call its Close.
func NewStage(repo string, o Options) (*Stage, error) {
	r, err := openRepo(repo)
	if err != nil {
		return nil, err
	}
	a, err := newArtifact(&o)
	if err != nil {
		return nil, err
	}
	return &Stage{r, o, *a, map[string]Recipe{}}, nil
}

// Build exports and builds a commit, given by its id, unless that has been done. It returns why the
// commit does not build, as [Artifact.Broken] would; the next call then tries afresh.
func (s *Stage) Build(ctx context.Context, commit string) (broken string, err error) {
	if s == nil || s.built == nil {
		return "", errors.New("a Stage must come from NewStage")
	} else if _, done := s.built[commit]; done {
		return "", nil
	}
	a := s.place
	err = a.fill(ctx, s.options, func(dir string) error { return s.repo.Export(commit, dir) })
	if a.endProcesses(); err != nil || a.Broken != "" {
		return a.Broken, errors.Join(err, files.RemoveAll(a.Root), files.RemoveAll(a.temp()))
	}
	s.built[commit] = a.Recipe
	return "", s.move("", commit)
}

// Run is [Artifact.Run] on a commit, which it builds first if need be.
func (s *Stage) Run(ctx context.Context, commit string, script []byte,
	limit time.Duration) (r Result, err error) {
	if broken, err := s.Build(ctx, commit); err != nil || broken != "" {
		return Result{Outcome: Unrunnable, Line: broken, Ending: broken}, err
	}
	if err := s.move(commit, ""); err != nil {
		return r, err
	}
	a := s.place
	a.Recipe = s.built[commit]
	if err = a.serve(ctx, s.options); err == nil {
		r, err = a.Run(ctx, script, limit)
	}
	if a.endProcesses(); s.move("", commit) != nil { // the commit has removed its own folder
		delete(s.built, commit)
		for _, dir := range []string{a.Root, a.temp()} {
			err = errors.Join(err, files.RemoveAll(dir), files.RemoveAll(dir+commit))
		}
	}
	return r, cmp.Or(ctx.Err(), err)
}

// move renames a commit's folders. On the stage they have no suffix, and aside they have its id.
func (s *Stage) move(from, to string) error {
	root, temp := s.place.Root, s.place.temp()
	return errors.Join(os.Rename(root+from, root+to), os.Rename(temp+from, temp+to))
}

// Close removes all the exports.
func (s *Stage) Close() error {
	if s == nil {
		return nil
	}
	return s.place.Close()
}
