package loop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/layout"
	"ratchet/internal/loop/brief"
	"ratchet/internal/plain"
	"ratchet/internal/task/caveat"
	"ratchet/seal"
)

// This file starts a run on the metric tier from one command line.

// InitSketch is [Init] with a brief that it writes itself, in a new folder. It returns its path.
func InitSketch(ctx context.Context, folder string, s brief.Sketch,
	o Options) (r *Run, name string, err error) {
	repo, err := git.Require(folder, needsRepo)
	if err != nil {
		return nil, "", err
	}
	if _, committed, _ := brief.FindRecipe(repo, folder); committed && s.Build != "" {
		return nil, "", errors.New("the project's own " + seal.RunFile + " says how to build it; " +
			"leave out --build")
	}
	prefix, _ := repo.Line("-C", folder, "rev-parse", "--show-prefix") // "" is the root
	tree, err := s.Files(path.Clean(prefix))
	if err != nil {
		return nil, "", err
	}
	d := dir(repo.Tree)
	name = layout.Drafts + "/metric"
	for n := 2; files.Exists(d.path(name)); n++ {
		name = fmt.Sprint(layout.Drafts, "/metric-", n)
	}
	if o.mustPass = true; err == nil {
		err = tree.Write(d.path(name))
	}
	if err == nil {
		r, err = Init(ctx, folder, d.path(name, layout.Brief), o)
	}
	if r == nil {
		_ = os.RemoveAll(d.path(name))
		_, _ = os.Remove(d.path(layout.Drafts)), os.Remove(d.path(layout.State)) // if they are empty
		return nil, "", err
	}
	r.Warnings = append(r.Warnings, r.reachWarnings(s, path.Clean(prefix))...)
	return r, filepath.Join(name, layout.Brief), err
}

// maxOffers is how many globs a warning offers.
const maxOffers = 8

// reachWarnings say how a builder could change what a sketch's commands measure or check.
func (r *loaded) reachWarnings(s brief.Sketch, dir string) (all []string) {
	commands := append([]string{s.Command}, s.Checks...)
	if slices.ContainsFunc(commands, func(c string) bool { return strings.Contains(c, r.Repo.Tree) }) {
		all = append(all, "a command names "+r.Repo.Tree+", so it uses your own files there, and not "+
			"the version that is being measured; give paths from the project's folder")
	}
	tracked, _ := r.Repo.Names("ls-tree", "-r", "-z", "--name-only", r.State.Start) // or no warning
	frozen := r.State.Metric.Frozen.Recursive()
	open := slices.DeleteFunc(tracked, frozen.Match)
	read := func(paths []string) map[string]string {
		contents, _ := r.Repo.Contents(r.State.Start, paths) // then less is offered
		return contents
	}
	globs, doubtful := caveat.Uses(commands, dir, open, read)
	if len(doubtful) > 0 {
		all = append(all, "your commands also run "+plain.List(doubtful, maxOffers)+", which a builder "+
			"can change. That is right for the program to improve. Freeze any script that measures or checks it")
	}
	if len(s.Checks) > 0 {
		globs = append(globs, caveat.TestGlobs(open)...)
	}
	var flags []string
	for _, glob := range globs {
		covers := func(folder string) bool { return strings.HasPrefix(glob, folder+"/") }
		flag := "--frozen " + plain.Word(glob)
		if !slices.Contains(flags, flag) && !slices.ContainsFunc(globs, covers) {
			flags = append(flags, flag)
		}
	}
	if len(flags) == 0 {
		return all
	}
	return append(all, "a builder can change the files that your commands may use, and so win by "+
		"weakening the benchmark or the checks. To forbid that, run this line again before you "+
		"drive the run, and add the following, less any file that builders are to improve: "+
		"--archive "+strings.Join(flags[:min(len(flags), maxOffers)], " "))
}
