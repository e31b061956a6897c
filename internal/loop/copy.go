package loop

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/layout"
	"ratchet/internal/task"
	"ratchet/internal/task/detect"
)

// This file keeps a copy of the run in the git folder, since `git clean -fdx` removes the run's
// own.

func copyPath(repo git.Repo, below ...string) string {
	return filepath.Join(repo.Dir, layout.RunCopy, filepath.Join(below...))
}

// inCopy returns a name from package layout as it is in the copy.
func inCopy(name string) string { return strings.TrimPrefix(name, layout.Run+"/") }

// uncopied is what the copy leaves out, besides the ledger, which goes in last.
var uncopied = []string{
	layout.Ledger, layout.RunLock, layout.StepLock, layout.Locks, layout.Cleanup, layout.Pending,
	layout.Handover, layout.Cost, layout.Page, layout.Hook, layout.HookUsed,
}

// keepCopy brings the copy up to date. All says that there may be new files, and not only new
// lines. The run matters more than its copy, so a failure is only a warning.
func (r *Run) keepCopy(all bool) {
	ledger, kept := r.dir.path(layout.Ledger), copyPath(r.Repo, inCopy(layout.Ledger))
	ours, _ := os.Stat(ledger) // on an error, they are not the same
	theirs, _ := os.Stat(kept)
	linked := os.SameFile(ours, theirs)
	if linked && !all {
		return
	}
	err := files.Mirror(r.dir.path(layout.Run), copyPath(r.Repo), true, func(name string) bool {
		name = layout.Run + "/" + name
		n, err := strconv.Atoi(strings.TrimPrefix(name, layout.Rounds+"/"))
		rounds := r.State.Rounds
		closed := err == nil && n >= 0 && n < len(rounds) && rounds[n].Closing != nil
		return linked && closed || slices.Contains(uncopied, name)
	})
	if err == nil {
		err = files.Link(ledger, kept)
	}
	if err != nil {
		r.warn("the run's copy in the git folder could not be written: %v", err)
	}
}

// lostRun returns the work tree at or above a folder whose run is gone and has a copy.
func lostRun(folder string) (git.Repo, bool) {
	owner, _, _ := strings.Cut(folder, filepath.FromSlash("/"+layout.Tickets+"/"))
	repo, ok := git.Locate(owner)
	return repo, ok && !layout.Has(repo.Tree, layout.Ledger) &&
		files.Exists(copyPath(repo, inCopy(layout.Ledger)))
}

var errLost = errors.New("there is no run here: " + layout.Run + "/ has been removed. " +
	"`ratchet loop resume` restores it from its copy, " +
	"or `ratchet loop init BRIEF.toml` starts another")

// Restore puts back a run that has been removed from the work tree, and reports whether it did.
func Restore(folder string) (bool, error) {
	folder, err := filepath.EvalSymlinks(folder)
	repo, lost := lostRun(folder)
	if err != nil || !lost {
		return false, err
	}
	d, name := dir(repo.Tree), inCopy(layout.Ledger)
	ledger, err := os.ReadFile(copyPath(repo, name))
	if err == nil {
		err = files.Mirror(copyPath(repo), d.path(layout.Run), false,
			func(file string) bool { return file == name })
	}
	// The ledger is not linked, in case the folder was only moved, and still has that file.
	if err == nil {
		err = files.Write(d.path(layout.Ledger), ledger, 0o600)
	}
	if err != nil {
		return false, err
	}
	r, err := Open(repo.Tree)
	if err == nil && layout.Has(repo.Tree, layout.Tickets) { // git spares a builder's repository
		err = d.makeTicket("")
	}
	if err != nil {
		return true, err
	}
	if r.keepCopy(true); r.State.Hooked && !layout.Has(repo.Tree, layout.Config) {
		_, err = task.Init(repo.Tree, detect.Project) // without a config, the hook does nothing
	}
	return true, err
}

// clearCopy makes way for a new run's copy. That of a run which is lost is set aside, and not
// removed.
func clearCopy(repo git.Repo, lost bool) (warning string, err error) {
	if !lost {
		return "", files.RemoveAll(copyPath(repo))
	}
	old := filepath.Join(repo.Dir, layout.RunCopyOld)
	if err = files.RemoveAll(old); err == nil {
		err = os.Rename(copyPath(repo), old)
	}
	return "the copy of the run that was here before is now in " + old, err
}
