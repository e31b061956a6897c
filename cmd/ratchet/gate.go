package main

import (
	"errors"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"ratchet/adapters"
	"ratchet/contract"
	"ratchet/internal/git"
	"ratchet/internal/install"
	"ratchet/internal/plain"
	"ratchet/internal/task"
	"ratchet/internal/task/gate"
)

func gateCommand() *cli.Command {
	return &cli.Command{
		Name: "gate", Usage: "hold a commit to the task, or a branch to its base's policy", Category: tasks, Action: runGate,
		Flags: callerFlags(
			switchFlag("staged", "check what is staged against the task"),
			&cli.StringFlag{Name: "base", Usage: "check HEAD against the policy in `REF`, and run its checks"},
			list("scope", "with --base: `GLOB` that may change, in place of the profile's"),
			&cli.StringFlag{Name: "profile", Usage: "with --base: the `NAME` of a profile in the base's config", DefaultText: "default"},
		),
	}
}

func runGate(c *cli.Context) error {
	staged := c.Bool("staged")
	switch {
	case staged == (c.String("base") != ""):
		return errors.New("give either --staged, for a commit, or --base REF, for a branch")
	case staged && (c.IsSet("scope") || c.IsSet("profile")):
		return errors.New("--staged goes by the task's contract; leave out --scope and --profile, or use --base REF")
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	repo, err := git.Require(dir, "; run the gate in a clone")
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
	r, err := judgeStaged(c, repo)
	if err != nil {
		return nil, err
	}
	return r, report(c, r, func() {
		switch printViolations(r); {
		case !r.Passed:
			say("The commit is refused: it does not keep to task %s. Unstage those files with `git restore --staged PATH`. "+
				"A person can commit work of their own with --no-verify or, if the task is still open, widen it with `ratchet task amend`.", r.Task)
		case len(r.Violations) > 0:
			say("The commit does not keep to task %s, and passes only because the config is in warn mode.", r.Task)
		}
	})
}

func judgeStaged(c *cli.Context, repo git.Repo) (*gate.Report, error) {
	if p := task.Find(repo.Tree); p == nil || p.Repo.Tree != repo.Tree || p.InTicket() {
		return gate.Pass(), nil
	}
	t, cfg, err := open(c)
	switch {
	case errors.Is(err, contract.ErrForeign): // a folder of hooks may serve repositories that are not ours
		return gate.Pass(), nil
	case err != nil:
		return nil, err
	case t.ID == "" && t.Fault == nil && len(t.Bound()) > 0:
		return gate.StagedByAny(t.Bound(), cfg)
	}
	return gate.Staged(t, cfg)
}

func gateBranch(c *cli.Context, repo git.Repo) (r *gate.Report, err error) {
	progress := os.Stdout
	if c.Bool("json") {
		progress = os.Stderr
	}
	if os.Getenv("GITHUB_ACTIONS") == "true" {
		resume := gate.Mute(progress)
		defer func() {
			if resume(); r != nil {
				r.Annotate(progress)
			}
		}()
	}
	ctx, stop := interruptible(c)
	defer stop()
	r, err = gate.Branch(ctx, repo, gate.Request{Base: c.String("base"), Scope: c.StringSlice("scope"), Profile: c.String("profile")}, progress)
	if err != nil {
		return nil, err
	}
	return r, report(c, r, func() { printBranch(r) })
}

func printBranch(r *gate.Report) {
	printViolations(r)
	for _, check := range r.Checks {
		field("check", "`"+check.Command+"` "+check.Verdict())
	}
	verdict := "passed"
	if !r.Passed {
		verdict = "failed"
	}
	say("The gate %s, by the policy in %.10s: %s changed, %s, %s run.", verdict, r.Base,
		plain.Count(r.Files, "file"), plain.Count(len(r.Violations), "violation"), plain.Count(len(r.Checks), "check"))
	if slices.ContainsFunc(r.Violations, func(v gate.Violation) bool { return v.Rule == gate.Protected }) {
		say("If the change of policy is intended, put it in a pull request of its own, for a person to merge past this check.")
	}
}

func printViolations(r *gate.Report) {
	for _, v := range r.Violations[:min(len(r.Violations), gate.MaxShown)] {
		field(string(v.Rule), v.Reason)
	}
	if more := len(r.Violations) - gate.MaxShown; more > 0 {
		field("", plain.Count(more, "other")+"; --json lists them all")
	}
}

// onlyGit reports whether install or uninstall was asked for the commit gate alone.
func onlyGit(setups []adapters.Setup) bool {
	return !slices.ContainsFunc(setups, func(s adapters.Setup) bool { return s.Harness != install.Git })
}
