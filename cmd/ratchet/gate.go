package main

import (
	"errors"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"ratchet/contract"
	"ratchet/internal/git"
	"ratchet/internal/plain"
	"ratchet/internal/task"
	"ratchet/internal/task/gate"
)

func runGate(c *cli.Context) error {
	staged := c.Bool("staged")
	switch {
	case staged == (c.String("base") != ""):
		return errors.New("give either --staged, for a commit, or --base REF, for a branch")
	case staged && (c.IsSet("scope") || c.IsSet("profile")):
		return errors.New("--staged goes by the task's contract; " +
			"leave out --scope and --profile, or use --base REF")
	}
	repo, err := git.Require(here, "; run the gate in a clone")
	if err != nil {
		return err
	}
	run := gateBranch
	if staged {
		run = gateStaged
	}
	r, err := run(c, repo)
	if err == nil && !r.Passed {
		return exit(exitFailed)
	}
	return err
}

func gateStaged(c *cli.Context, repo git.Repo) (*gate.Report, error) {
	r, err := checkStaged(c, repo)
	if err != nil {
		return nil, err
	}
	return r, show(c, r, func() {
		printViolations(r)
		switch {
		case !r.Passed:
			say("The commit is refused: it does not keep to task %s. Unstage those files with "+
				"`git restore --staged PATH`. A person can commit work of their own with "+
				"--no-verify or, if the task is still open, widen it with `ratchet task amend`.",
				r.Task)
		case len(r.Violations) > 0:
			say("The commit does not keep to task %s, and passes only because the config is in "+
				"warn mode.", r.Task)
		}
	})
}

func checkStaged(c *cli.Context, repo git.Repo) (*gate.Report, error) {
	// No task applies to a repository inside the project, such as a builder's.
	if p := task.Find(repo.Tree); p == nil || p.Repo.Tree != repo.Tree {
		return gate.Pass(), nil
	}
	t, cfg, err := open(c)
	switch {
	case errors.Is(err, contract.ErrForeign), // one folder of hooks may serve many repositories
		t != nil && t.Unguarded(err):
		return gate.Pass(), nil
	case err != nil:
		return nil, err
	}
	agent := t.Committer()
	flagged := c.IsSet("session") || c.IsSet("agent")
	if agent != nil && !flagged {
		if own := t.Lookup(*agent); own.ID != "" {
			t = own
		}
	}
	byAgent := agent != nil || flagged
	if t.ID == "" && t.Fault == nil && len(t.Bound()) > 0 {
		return gate.StagedByAny(t.Bound(), cfg, byAgent)
	}
	return gate.Staged(t, cfg, byAgent)
}

func gateBranch(c *cli.Context, repo git.Repo) (r *gate.Report, err error) {
	if os.Getenv("GITHUB_ACTIONS") == "true" {
		resume := gate.Mute(progress(c))
		defer func() {
			resume()
			if r != nil {
				r.Annotate(progress(c))
			}
		}()
	}
	req := gate.Request{
		Base: c.String("base"), Profile: c.String("profile"),
		Scope: contract.Globs(c.StringSlice("scope")).From(folderIn(repo.Tree)),
	}
	if r, err = gate.Branch(interruptible(c), repo, req, progress(c)); err != nil {
		return nil, err
	}
	return r, show(c, r, func() { printBranch(r) })
}

func printBranch(r *gate.Report) {
	printViolations(r)
	for _, check := range r.Checks {
		field("check", "`"+check.Command+"` "+check.Verdict())
	}
	printCaveats(r.Report)
	verdict := "passed"
	if !r.Passed {
		verdict = "failed"
	}
	say("The gate %s, by the policy in %.10s: %s changed, %s, %s run.", verdict, r.Base,
		plain.Count(r.Files, "file"), plain.Count(len(r.Violations), "violation"),
		plain.Count(len(r.Checks), "check"))
	if r.Unverified != "" {
		say("%s", r.Unverified)
	}
	protected := func(v gate.Violation) bool { return v.Rule == gate.Protected }
	if slices.ContainsFunc(r.Violations, protected) {
		say("If the change of policy is intended, put it in a pull request of its own, " +
			"for a person to merge past this check.")
	}
}

func printViolations(r *gate.Report) {
	for _, v := range r.Violations[:min(len(r.Violations), gate.MaxShown)] {
		field(string(v.Rule), v.Reason)
	}
	printOthers(len(r.Violations) - gate.MaxShown)
}
