package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"ratchet/internal/install"
	"ratchet/internal/loop"
	"ratchet/internal/loop/brief"
	"ratchet/internal/loop/page"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

const running = "Running a loop"

// anyCaller opens the run for a command that children may use too.
func anyCaller(action func(*cli.Context, *loop.Run) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		dir, err := os.Getwd()
		if err != nil {
			return err
		}
		r, err := loop.Open(dir)
		if err != nil {
			return err
		}
		r.Progress, r.Draw = os.Stderr, page.File
		return action(c, r)
	}
}

// withRun opens the run for a command of the orchestrator's or the user's.
func withRun(action func(*cli.Context, *loop.Run) error) cli.ActionFunc {
	return anyCaller(func(c *cli.Context, r *loop.Run) error {
		if ticket := r.Caller.Ticket; ticket != "" {
			return fmt.Errorf("that command is not for a child; run `ratchet packet %s`, and do what it says", ticket)
		}
		return action(c, r)
	})
}

// outcome reports a step that was done, now or before.
func outcome[T any](c *cli.Context, err error, v T, text func()) error {
	if errors.Is(err, loop.ErrDone) {
		complain("that was already done, so nothing has changed")
	} else if err != nil {
		return err
	}
	return report(c, v, text)
}

func loopCommand() *cli.Command {
	return &cli.Command{
		Name: "loop", Usage: "start, pause, resume, extend, assemble or repair a run", Category: running,
		Subcommands: []*cli.Command{{
			Name: "init", Usage: "check a brief and start a run from it; with no file, write a brief to fill in",
			ArgsUsage: "[BRIEF.toml]", Action: loopInit,
			Flags: []cli.Flag{
				list("piece", "cut a brief that names no pieces, as `NAME=CRITERION,CRITERION`"),
				switchFlag("floors", "only write the floors' criterion files beside the brief, to edit"),
				switchFlag("archive", "first move a run that is over to .ratchet/past/"), jsonFlag(),
			},
		}, {
			Name: "assemble", Usage: "make an uncapped run's next round its last, which smooths the pieces (for people)", Flags: []cli.Flag{jsonFlag()},
			Action: withRun(func(c *cli.Context, r *loop.Run) error {
				err := r.Assemble()
				return outcome(c, err, r.Next(), func() { say("The next round assembles the pieces, and ends the run.") })
			}),
		}, {
			Name: "pause", Usage: "open no more rounds; one that is under way is finished", Flags: []cli.Flag{jsonFlag()},
			Action: withRun(func(c *cli.Context, r *loop.Run) error {
				err := r.Pause()
				return outcome(c, err, r.Next(), func() { say("The run pauses between rounds. `ratchet loop resume` goes on.") })
			}),
		}, {
			Name: "resume", Usage: "end a pause, and issue again the tickets that a crashed session left open", Flags: []cli.Flag{jsonFlag()},
			Action: withRun(func(c *cli.Context, r *loop.Run) error {
				n, err := r.Resume()
				return outcome(c, err, r.Next(), func() {
					if n > 0 {
						say("Resumed, with %s to be issued again.", plain.Count(n, "ticket"))
					}
				})
			}),
		}, {
			Name: "repair", Usage: "make the hook's files again, from the ledger", Flags: []cli.Flag{jsonFlag()},
			Action: anyCaller(func(c *cli.Context, r *loop.Run) error {
				return outcome(c, r.Repair(), map[string]bool{"ok": true}, func() { say("The hook's files agree with the ledger. Go on.") })
			}),
		}, {
			Name: "turn-back", Usage: "print what the stop hook tells the owning session, or nothing to let it go", Hidden: true,
			Action: withRun(func(_ *cli.Context, r *loop.Run) error {
				reason, err := r.TurnBack(func() string { return nextText(r) })
				fmt.Print(reason)
				return err
			}),
		}, {
			Name: "extend", Usage: "raise the cap (for people)",
			Flags: []cli.Flag{
				&cli.IntFlag{Name: "rounds", Usage: "allow `N` rounds in all", DefaultText: "as it is"},
				&cli.Float64Flag{Name: "dollars", Usage: "allow this `AMOUNT` in all", DefaultText: "as it is"}, jsonFlag(),
			},
			Action: withRun(func(c *cli.Context, r *loop.Run) error {
				err := r.Extend(state.Cap{Rounds: c.Int("rounds"), Dollars: c.Float64("dollars")})
				return outcome(c, err, r.Cap, func() { say("Now %s.", r.Cap) })
			}),
		}},
	}
}

func loopInit(c *cli.Context) error {
	if c.NArg() > 1 {
		return usageError(c, errors.New("give one brief"), false)
	}
	if c.Bool("floors") {
		written, err := loop.WriteFloors(filepath.Dir(c.Args().First()))
		return outcome(c, err, map[string][]string{"written": append([]string{}, written...)}, func() {
			say("Wrote %s in floors/, beside the brief. Edit them before you start the run.", plain.Count(len(written), "criterion file"))
		})
	}
	if c.NArg() == 0 {
		const name = "BRIEF.toml"
		return outcome(c, loop.WriteTemplate(name), map[string]string{"brief": name}, func() {
			say("Wrote %s. Fill it in, and run `ratchet loop init %s`.", name, name)
		})
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	r, err := loop.Init(dir, c.Args().First(), loop.Options{
		Cut: c.StringSlice("piece"), Archive: c.Bool("archive"), Installed: func(harness string) bool { return install.Installed(dir, harness) },
	}, time.Now())
	if problems, ok := errors.AsType[brief.Problems](err); ok {
		lines := []string{"ratchet: the brief has " + plain.Count(len(problems), "problem") + ", and nothing was written; mend them and run this again"}
		for _, p := range problems {
			lines = append(lines, "  "+plain.Line(p.String()))
		}
		fmt.Fprintln(os.Stderr, strings.Join(lines, "\n"))
		return errors.Join(report(c, map[string]brief.Problems{"problems": problems}, func() {}), exit(exitRefused))
	} else if err != nil {
		return err
	}
	r.Progress, r.Draw = os.Stderr, page.File
	r.Redraw()
	for _, warning := range r.Warnings {
		complain("warning: " + warning)
	}
	return report(c, struct {
		Run      string     `json:"run"`
		Tier     state.Name `json:"tier"`
		Cap      state.Cap  `json:"cap"`
		Hooked   bool       `json:"hooked"`
		Warnings []string   `json:"warnings"`
	}{r.ID, r.Tier, r.Cap, r.Hooked, append([]string{}, r.Warnings...)}, func() {
		say("Started run %s in gauntlet/, on the %s tier; %s.", r.ID, r.Tier, r.Cap)
		if r.Hooked {
			say("It is hooked, and begins with a probe. In the harness, run `ratchet next` and do what it says.")
		} else {
			say("Drive it with `sh gauntlet/drive.sh`, or have an agent run `ratchet next` and do what it says.")
		}
		say("To see how it goes, open %s, or run `ratchet watch`.", loop.PageFile)
	})
}

func landCommand() *cli.Command {
	return &cli.Command{
		Name: "land", Usage: "put the champion in the work tree, never over uncommitted work", Category: running, Flags: []cli.Flag{jsonFlag()},
		Action: withRun(func(c *cli.Context, r *loop.Run) error {
			champion, err := r.Land()
			r.Redraw()
			err = outcome(c, err, champion, func() { say("Landed the champion, %.12s, from round %d.", champion.Commit, champion.Round) })
			if err != nil {
				return err
			}
			if r.Fault != nil {
				complain("warning: that is the last champion that holds, after an integrity fault: " + r.Fault.Error())
			} else if failing := r.Report().Champion.Failing(); len(failing) > 0 {
				complain("warning: it fails a binding check: " + plain.List(failing, 4) + "; see `ratchet report`")
			}
			return nil
		}),
	}
}

func reportCommand() *cli.Command {
	return &cli.Command{
		Name: "report", Usage: "say how the run went", Category: running, Flags: []cli.Flag{jsonFlag()},
		Action: withRun(func(c *cli.Context, r *loop.Run) error {
			p := r.Report()
			if err := report(c, p, func() { fmt.Print(p) }); err != nil || r.Fault == nil {
				return err
			}
			return exit(exitIntegrity)
		}),
	}
}

func verifyCommand() *cli.Command {
	return &cli.Command{
		Name: "verify", Usage: "check the ledger, its anchor and every hash, and work out each verdict again", Category: running,
		Flags: []cli.Flag{jsonFlag()},
		Action: withRun(func(c *cli.Context, r *loop.Run) error {
			faults := []string{}
			for _, fault := range r.Verify() {
				faults = append(faults, fault.Error())
				complain("integrity fault: " + fault.Error())
			}
			for _, warning := range r.Warnings {
				complain("warning: " + warning)
			}
			err := report(c, struct {
				OK       bool     `json:"ok"`
				Faults   []string `json:"faults"`
				Warnings []string `json:"warnings"`
			}{len(faults) == 0, faults, append([]string{}, r.Warnings...)}, func() {
				if len(faults) == 0 {
					say("The run holds: %s, every hash and every verdict.", plain.Count(len(r.Rounds), "round"))
				}
			})
			if err == nil && len(faults) > 0 {
				return exit(exitIntegrity)
			}
			return err
		}),
	}
}

func noteCommand() *cli.Command {
	return &cli.Command{
		Name: "note", Usage: "put an opinion or an admission in the report, or say that two gaps are one", Category: running, ArgsUsage: "TEXT",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "criterion", Usage: "the criterion, by `ID`, that is thought wrong"},
			&cli.StringFlag{Name: "check", Usage: "the sealed check, by `NAME`, that is thought wrong"},
			switchFlag("read", "admit that the body of --check was read"), jsonFlag(),
			&cli.StringFlag{Name: "gap", Usage: "a new gap, by `ID`, that is an earlier one in other words"},
			&cli.StringFlag{Name: "same-as", Usage: "that earlier gap's `ID`; the two then count as one"},
		},
		Action: func(c *cli.Context) error {
			if c.IsSet("gap") || c.IsSet("same-as") {
				return withRun(matchGap)(c)
			}
			return anyCaller(note)(c)
		},
	}
}

func nameFlag(c *cli.Context, flag string) state.Name {
	return state.Name(strings.ToLower(c.String(flag)))
}

func matchGap(c *cli.Context, r *loop.Run) error {
	e := state.SameGap{Gap: nameFlag(c, "gap"), As: nameFlag(c, "same-as")}
	return outcome(c, r.MatchGap(e), e, func() { say("Gap %s now counts as %s.", e.Gap, e.As) })
}

func note(c *cli.Context, r *loop.Run) error {
	n := state.Note{Text: strings.Join(c.Args().Slice(), " "), Read: c.Bool("read"), Criterion: nameFlag(c, "criterion"), Check: nameFlag(c, "check")}
	return outcome(c, r.Note(n), n, func() { say("Noted.") })
}
