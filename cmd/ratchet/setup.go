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

	"ratchet/adapters"
	"ratchet/internal/install"
	"ratchet/internal/task"
)

const setUp = "Setting up"

func initCommand() *cli.Command {
	return &cli.Command{
		Name: "init", Usage: "write .ratchet/config.json, with the checks that this project seems to have", Category: setUp,
		Flags: []cli.Flag{jsonFlag()},
		Action: func(c *cli.Context) error {
			dir, err := os.Getwd()
			if err != nil {
				return err
			}
			setup, err := task.Init(dir)
			if err != nil {
				return err
			}
			return report(c, setup, func() { printSetup(setup) })
		},
	}
}

func printSetup(s task.Setup) {
	if !s.Created {
		say("Kept .ratchet/config.json as it is.")
		return
	}
	say("Wrote .ratchet/config.json. Look it over, and commit it.")
	checks := s.Config.Profiles["default"].Verify
	if field("checks", checks...); len(checks) == 0 {
		field("checks", `none found; add some under "verify" in the default profile`)
	}
	if len(s.Config.Scratch) > 0 {
		field("scratch", strings.Join(s.Config.Scratch, ", "))
	}
	say("Next: `ratchet install`, then `ratchet task start`.")
}

func harnessFlag(usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: "harness", Usage: "`NAMES`, with commas between: " + strings.Join(harnessNames(install.Targets()), ", "), DefaultText: usage}
}

func harnessNames(setups []adapters.Setup) (names []string) {
	for _, s := range setups {
		names = append(names, string(s.Harness))
	}
	return names
}

func switchFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

func placeFlags(more ...cli.Flag) []cli.Flag {
	return append(more,
		switchFlag("project", "for this project (the default)"), switchFlag("user", "for all of your projects (the default for t3)"),
		switchFlag("dry-run", "show what would change, and change nothing"), switchFlag("yes", "ask no questions"), jsonFlag())
}

func harnesses(c *cli.Context) (setups []adapters.Setup, err error) {
	for _, names := range c.StringSlice("harness") {
		for name := range strings.SplitSeq(names, ",") {
			setup, err := install.Setup(name)
			if err != nil {
				return nil, err
			}
			setups = append(setups, setup)
		}
	}
	return setups, nil
}

// forUser reports whether a command is about the user's home. For T3 Code alone that
// is the default, since a project's untracked files do not reach its worktrees.
func forUser(c *cli.Context) bool {
	setups, _ := harnesses(c) // the command reports a wrong name
	return c.Bool("user") || len(setups) == 1 && setups[0].Harness == install.T3 && !c.Bool("project") && !c.Bool("shared")
}

func place(c *cli.Context) (install.Place, error) {
	if !forUser(c) {
		dir, err := os.Getwd()
		if err != nil {
			return install.Place{}, err
		}
		return install.InProject(dir)
	}
	if c.Bool("project") || c.Bool("shared") {
		return install.Place{}, errors.New("--user goes with neither --project nor --shared; choose one")
	}
	return install.ForUser()
}

func installCommand() *cli.Command {
	return &cli.Command{
		Name: "install", Usage: "add the hook and the loop's kit to a harness's settings", Category: setUp, Action: runInstall,
		Flags: placeFlags(harnessFlag("ask about each that is found"),
			switchFlag("shared", "write the files that a team commits, and find the hook on PATH")),
	}
}

func runInstall(c *cli.Context) error {
	where, err := place(c)
	if err != nil {
		return err
	}
	setups, err := harnesses(c)
	if err == nil && len(setups) == 0 {
		setups, err = choose(c)
	}
	program := adapters.HookProgram
	if err == nil && !c.Bool("shared") {
		program, err = install.HookPath()
	}
	if err != nil {
		return err
	}
	plan, err := where.Install(setups, program, c.Bool("shared"))
	if err != nil {
		return err
	}
	if onlyGit(setups) {
		return apply(c, plan, "The hook is already installed.", "Git now holds each commit to the task. `ratchet doctor` checks that it works.")
	}
	next := "Start a new session to load the hook. `ratchet doctor` checks that it works."
	if !c.Bool("user") && slices.ContainsFunc(setups, func(s adapters.Setup) bool { return s.Harness == adapters.Grok }) {
		next += " Grok Build runs it only in a trusted folder: start `grok --trust` here once."
	}
	next += install.Advice(setups, forUser(c))
	if slices.ContainsFunc(setups, func(s adapters.Setup) bool { return s.Harness == adapters.Claude || s.Harness == adapters.Grok }) {
		next += " To start a run, type /ratchet-loop and what to build."
	}
	return apply(c, plan, "The hook is already installed.", next)
}

// choose offers the harnesses that are on this machine.
func choose(c *cli.Context) ([]adapters.Setup, error) {
	found := install.Detect()
	names := harnessNames(found)
	switch {
	case len(found) == 0:
		return nil, fmt.Errorf("found no harness on this machine; name one with --harness: %s", strings.Join(harnessNames(install.Targets()), ", "))
	case c.Bool("yes") || c.Bool("dry-run"):
		return found, nil
	case !term.IsTerminal(int(os.Stdin.Fd())):
		return nil, fmt.Errorf("there is no terminal to ask which harness; add --harness %s, or --yes for all that were found", strings.Join(names, ","))
	}
	answers := bufio.NewScanner(os.Stdin)
	found = slices.DeleteFunc(found, func(s adapters.Setup) bool {
		fmt.Fprintf(os.Stderr, "Install the hook for %s? [Y/n] ", s.Title)
		return !answers.Scan() || !slices.Contains([]string{"", "y", "yes"}, strings.ToLower(strings.TrimSpace(answers.Text())))
	})
	if len(found) == 0 {
		return nil, errors.New("no harness was chosen, so nothing was installed; name one with --harness")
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
	return report(c, struct {
		DryRun bool `json:"dry_run"`
		*install.Plan
	}{dry, plan}, func() {
		for _, s := range plan.Steps {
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
		if !plan.Changes() {
			say("%s", unchanged)
		} else if !dry {
			say("%s", next)
		}
	})
}

func uninstallCommand() *cli.Command {
	return &cli.Command{
		Name: "uninstall", Usage: "take out what install added, and nothing else", Category: setUp, Flags: placeFlags(harnessFlag("all"), switchFlag("shared", "the same as --project")),
		Action: func(c *cli.Context) error {
			where, err := place(c)
			if err != nil {
				return err
			}
			setups, err := harnesses(c)
			if err != nil {
				return err
			}
			if len(setups) == 0 {
				setups = install.Targets()
			}
			plan, err := where.Uninstall(setups)
			if err != nil {
				return err
			}
			if onlyGit(setups) {
				return apply(c, plan, "Nothing was removed.", "Git no longer runs the gate.")
			}
			return apply(c, plan, "Nothing was installed "+map[bool]string{true: "for the user; try --project", false: "in this project; try --user"}[forUser(c)]+".",
				"Sessions that are running keep the hook until they end.")
		},
	}
}

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", Usage: "check the config, and send a real payload through each installed hook", Category: setUp,
		Flags: []cli.Flag{harnessFlag("all that have the hook"), jsonFlag()},
		Action: func(c *cli.Context) error {
			dir, err := os.Getwd()
			if err != nil {
				return err
			}
			setups, err := harnesses(c)
			if err != nil {
				return err
			}
			r := install.Doctor(dir, setups)
			err = report(c, r, func() {
				for _, f := range r.Findings {
					if say("%-4s  %-7s  %s", f.Level, f.Subject, f.Detail); f.Fix != "" {
						say("%15sfix: %s", "", f.Fix)
					}
				}
			})
			if err == nil && !r.OK {
				return exit(exitFailed)
			}
			return err
		},
	}
}
