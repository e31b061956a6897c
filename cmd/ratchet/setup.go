package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"ratchet/internal/harness"
	"ratchet/internal/install"
	"ratchet/internal/layout"
	"ratchet/internal/task"
	"ratchet/internal/task/detect"
)

func initProject(c *cli.Context) error {
	s, err := task.Init(here, detect.Project)
	if err != nil {
		return err
	}
	return show(c, s, func() {
		if !s.Created {
			say("Kept %s as it is.", layout.Config)
			return
		}
		say("Wrote %s. Look it over, and commit it.", layout.Config)
		checks := s.Config.Profiles["default"].Verify
		field("checks", checks...)
		if len(checks) == 0 {
			field("checks", `none found; add some under "verify" in the default profile`)
		}
		if len(s.Config.Scratch) > 0 {
			field("scratch", strings.Join(s.Config.Scratch, ", "))
		}
		say("Next: `ratchet install`. Then each prompt to your agent starts a task from the " +
			"default profile; `ratchet task start` starts a narrower one.")
	})
}

// request reads the flags of install, uninstall and doctor.
func request(c *cli.Context) (install.Request, error) {
	r := install.Request{Dir: here, User: c.Bool("user"), Shared: c.Bool("shared")}
	r.Fence = c.Bool("fence")
	for _, names := range c.StringSlice("harness") {
		for name := range strings.SplitSeq(names, ",") {
			h, err := install.Target(name)
			if err != nil {
				return r, err
			} else if !slices.Contains(r.Targets, h) {
				r.Targets = append(r.Targets, h)
			}
		}
	}
	inProject := c.Bool("project") || r.Shared
	if r.User && inProject {
		return r, errors.New("--user goes with neither --project nor --shared; choose one")
	}
	// T3 Code by itself needs nothing in a project.
	r.User = r.User || !inProject && len(r.Targets) == 1 && r.Targets[0].Installer == harness.T3
	return r, nil
}

func runInstall(c *cli.Context) error {
	r, err := request(c)
	if err == nil && r.Targets == nil {
		r.Targets, err = choose(c)
	}
	if err != nil {
		return err
	}
	plan, err := r.Install()
	if err != nil {
		return err
	}
	return apply(c, plan, "The hook is already installed.", plan.Next())
}

// choose offers the harnesses that are on this machine.
func choose(c *cli.Context) ([]*harness.Facts, error) {
	found := install.Detect()
	switch {
	case len(found) == 0:
		return nil, errors.New("found no harness on this machine; name one with --harness: " +
			install.Names(install.Targets()))
	case c.Bool("yes") || c.Bool("dry-run"):
		return found, nil
	case !term.IsTerminal(int(os.Stdin.Fd())):
		return nil, errors.New("there is no terminal to ask which harness; add --harness " +
			install.Names(found) + ", or --yes for all that were found")
	}
	answers := bufio.NewScanner(os.Stdin)
	found = slices.DeleteFunc(found, func(h *harness.Facts) bool {
		fmt.Fprintf(os.Stderr, "Install the hook for %s? [Y/n] ", h.Title)
		yes := []string{"", "y", "yes"}
		return !answers.Scan() ||
			!slices.Contains(yes, strings.ToLower(strings.TrimSpace(answers.Text())))
	})
	if len(found) == 0 {
		return nil, errors.New("no harness was chosen, so nothing was installed; use --harness")
	}
	return found, nil
}

func apply(c *cli.Context, plan *install.Plan, unchanged, next string) error {
	dry := c.Bool("dry-run")
	if !dry {
		if err := plan.Apply(); err != nil {
			return err
		}
	}
	return show(c, struct {
		DryRun bool            `json:"dry_run"`
		Steps  []*install.Step `json:"steps"`
		Note   string          `json:"note,omitempty"`
		Starts []install.Start `json:"start_with,omitempty"`
	}{dry, plan.Steps(), plan.Note, plan.Starts}, func() {
		for _, s := range plan.Steps() {
			switch {
			case s.Note != "":
				say("left %s alone: %s", s.File, s.Note)
			case s.Action == install.Keep:
			case dry:
				say("would %s %s", s.Action, s.File)
			default:
				say("%sd %s", s.Action, s.File)
			}
		}
		if plan.Note != "" {
			say("%s", plan.Note)
		}
		for _, s := range plan.Starts {
			say("%s takes the fence only as it starts. Start it with:", s.Harness)
			say("  %s", s.Line)
		}
		if !plan.Changes() {
			say("%s", unchanged)
		} else if !dry {
			say("%s", next)
		}
	})
}

func uninstall(c *cli.Context) error {
	r, err := request(c)
	if err != nil {
		return err
	}
	plan, err := r.Uninstall()
	if p := task.Find(here); p != nil && p.Repo.Dir != "" && !c.Bool("dry-run") {
		_ = p.Store().ForgetFences() // else a session's next call is swept late
	}
	unchanged := "Nothing was installed in this project; try --user."
	switch {
	case err != nil:
		return err
	case r.Fence:
		return apply(c, plan, "The fence was not installed here.",
			"The hook stays, and sweeps opaque commands. Start a new session.")
	case len(r.Targets) == 1 && r.Targets[0].Installer == harness.GitHook:
		next := "Git no longer runs the gate."
		if slices.ContainsFunc(plan.Steps(), func(s *install.Step) bool { return s.Note != "" }) {
			next = "The rest is removed."
		}
		return apply(c, plan, "Nothing was removed.", next)
	case r.User:
		unchanged = "Nothing was installed for the user; try --project."
	}
	return apply(c, plan, unchanged, "Sessions that are running keep the hook until they end.")
}

func doctor(c *cli.Context) error {
	asked, err := request(c)
	if err != nil {
		return err
	}
	r := install.Doctor(here, asked.Targets)
	return showThenExit(c, r, func() {
		for _, f := range r.Findings {
			say("%-4s  %-7s  %s", f.Level, f.Subject, f.Detail)
			if f.Fix != "" {
				say("%15sfix: %s", "", f.Fix)
			}
		}
	}, !r.OK, exitFailed)
}
