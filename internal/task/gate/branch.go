package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"ratchet/contract"
	"ratchet/internal/git"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
	"ratchet/internal/task"
	"ratchet/internal/task/caveat"
)

// workflow is where the docs say to put the job that runs this gate.
const workflow = ".github/workflows/ratchet-gate.yml"

// A Request says what a branch is held to.
type Request struct {
	Base    string
	Scope   contract.Globs // replaces the profile's
	Profile string         // "" for the default one
}

// Branch checks the commits from the merge base to HEAD against the policy in the base commit.
// Then it runs that policy's checks in the work tree, with their output going to progress. It reads
// no config from the disk, and no task.
func Branch(ctx context.Context, repo git.Repo, req Request, progress io.Writer) (*Report, error) {
	r := Pass()
	var err error
	if r.Base, r.MergeBase, err = locate(repo, req.Base); err != nil {
		return nil, err
	}
	cfg, err := configAt(repo, r.Base, req.Base)
	if err != nil {
		return nil, err
	}
	if req.Profile == "" && len(req.Scope) == 0 {
		req.Profile = "default"
	}
	c, err := cfg.Draft(contract.Request{
		Goal: "Pass the gate.", Profile: req.Profile, Limits: contract.Limits{Scope: req.Scope},
	}, time.Time{})
	if err != nil {
		return nil, fmt.Errorf("by the config in %s: %w", req.Base, err)
	}
	entries, err := repo.Entries(r.MergeBase, "HEAD")
	if err != nil {
		return nil, err
	}
	all, err := repo.Links("HEAD")
	if err != nil {
		return nil, err
	}
	r.Files, r.Violations = len(entries), newChecker(c.Limits, all, workflow).check(entries)
	r.Passed = len(r.Violations) == 0
	r.Report = caveats(repo, r.MergeBase, entries, c.Verify, progress)
	if len(c.Verify) == 0 {
		r.Unverified = fmt.Sprintf("Nothing was verified, because the policy has no checks. To "+
			`add one, put a command under "verify" in the profile %q of %s, and land that on %s.`,
			cmp.Or(req.Profile, "default"), layout.Config, req.Base)
	}
	tracked := func(c git.Change) bool { return !c.Untracked }
	status, _ := repo.Status()
	if len(c.Verify) > 0 && slices.ContainsFunc(status.Changes, tracked) {
		_, _ = fmt.Fprintln(progress,
			"warning: the checks see your uncommitted changes, and CI will not")
	}
	for i, command := range c.Verify {
		_, _ = fmt.Fprintf(progress, "[%d/%d] %s\n", i+1, len(c.Verify), plain.Line(command))
		check, err := task.RunCheck(ctx, cfg, repo.Tree, command, progress)
		if ctx.Err() != nil {
			return nil, errors.New("the checks were interrupted; run the gate again")
		} else if err != nil {
			return nil, err
		}
		r.Checks, r.Passed = append(r.Checks, check), r.Passed && check.Exit == 0
	}
	return r, nil
}

// caveats reports on the change from a commit to HEAD. What git cannot read only gets a warning.
func caveats(repo git.Repo, from string, entries []git.Entry, checks []string,
	progress io.Writer) caveat.Report {
	var failure error
	at := func(commit string) caveat.Files {
		return func(paths []string) map[string]string {
			contents, err := repo.Contents(commit, paths)
			failure = cmp.Or(failure, err)
			return contents
		}
	}
	change := caveat.Change{Before: at(from), After: at("HEAD")}
	for _, e := range entries {
		change.Paths = append(change.Paths, e.Path)
	}
	report := caveat.Find(checks, change)
	if failure != nil {
		_, _ = fmt.Fprintln(progress, "warning: the list of deleted tests and changed checks may "+
			"be wrong: "+plain.Line(failure.Error()))
	}
	return report
}

// locate returns the commit that ref names, and its merge base with HEAD.
func locate(repo git.Repo, ref string) (base, mergeBase string, err error) {
	shallow, err := repo.Line("rev-parse", "--is-shallow-repository")
	if err != nil {
		return "", "", err
	}
	if base, err = repo.Commit(ref); err == nil {
		if mergeBase, err = repo.Line("merge-base", base, "HEAD"); err == nil {
			return base, mergeBase, nil
		}
	}
	const branches = "origin '+refs/heads/*:refs/remotes/origin/*'"
	_, remoteErr := repo.Commit("origin/" + ref)
	switch {
	case base == "" && remoteErr == nil:
		err = fmt.Errorf("this clone has no %s; use --base origin/%[1]s", ref)
	case shallow == "true":
		err = fmt.Errorf("this clone is shallow, and does not reach where HEAD left %s; run "+
			"`git fetch --unshallow %s`, or give actions/checkout `fetch-depth: 0`", ref, branches)
	case base == "":
		err = fmt.Errorf("%q names no commit here; check its spelling, or run `git fetch %s`",
			ref, branches)
	default:
		err = fmt.Errorf("HEAD and %s share no history; "+
			"name the branch that the change is to be merged into", ref)
	}
	return "", "", err
}

func configAt(repo git.Repo, commit, ref string) (*contract.Config, error) {
	all, err := repo.Links(commit)
	if err != nil {
		return nil, err
	}
	name, _ := links(all).follow(layout.Config)
	data, err := repo.Run("cat-file", "blob", commit+":"+name)
	if err != nil {
		return nil, fmt.Errorf("%s has no %s, and the gate takes its policy from there only; "+
			"run `ratchet init` and land that file on %[1]s first", ref, layout.Config)
	}
	cfg, err := contract.ParseConfig([]byte(data))
	if err != nil {
		return nil, fmt.Errorf("%s in %s: %w; a person must fix it there", layout.Config, ref, err)
	}
	return cfg, nil
}
