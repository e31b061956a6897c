package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"ratchet/internal/command"
	"ratchet/internal/install"
	"ratchet/internal/layout"
	"ratchet/internal/loop"
	"ratchet/internal/loop/brief"
	"ratchet/internal/loop/hookstate"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// withRun opens the run. A child that spawn started may use only the commands of its role.
func withRun(action func(*cli.Context, *loop.Run) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		r, err := loop.Open(here)
		if err != nil {
			return err
		}
		ticket := r.Caller.Ticket
		if ticket != "" && command.Parse(os.Args[1:]).Who&command.Worker == 0 {
			return fmt.Errorf("that command is not for a child; "+
				"run `ratchet packet %s`, and do what it says", ticket)
		}
		return action(c, r)
	}
}

// outcome shows a step's result. A step that was already done is not an error.
func outcome[T any](c *cli.Context, err error, v T, text func()) error {
	if errors.Is(err, loop.ErrDone) {
		complain("that was already done, so nothing has changed")
	} else if err != nil {
		return err
	}
	return show(c, v, text)
}

func loopInit(c *cli.Context) error {
	switch {
	case slices.ContainsFunc(sketchFlags, c.IsSet):
	case c.NArg() > 1:
		return usage(c, "give one brief")
	case c.Bool("floors"):
		written, err := loop.WriteFloors(filepath.Dir(c.Args().First()))
		result := map[string][]string{"written": append([]string{}, written...)}
		return outcome(c, err, result, func() {
			say("Wrote %s in floors/, beside the brief. Edit them before you start the run.",
				plain.Count(len(written), "criterion file"))
		})
	case c.NArg() == 0:
		err := loop.WriteTemplate(here, layout.Brief)
		return outcome(c, err, map[string]string{"brief": layout.Brief}, func() {
			say("Wrote %s. Fill it in, and run `ratchet loop init %[1]s`.", layout.Brief)
		})
	}
	r, written, err := startRun(c)
	if problems, ok := errors.AsType[brief.Problems](err); ok {
		complain("the brief has " + plain.Count(len(problems), "problem") +
			", and nothing was written; fix them and run this again")
		for _, p := range problems {
			fmt.Fprintln(os.Stderr, "  "+plain.Line(p.String()))
		}
		result := map[string]brief.Problems{"problems": problems}
		return showThenExit(c, result, func() {}, true, exitRefused)
	} else if err != nil {
		return err
	}
	warn(r.Warnings...)
	s := r.State
	return show(c, struct {
		Run      string     `json:"run"`
		Tier     state.Name `json:"tier"`
		Cap      state.Cap  `json:"cap"`
		Hooked   bool       `json:"hooked"`
		Warnings []string   `json:"warnings"`
		Brief    string     `json:"brief,omitempty"` // if it was written from flags
	}{s.ID, s.Tier, s.Cap, s.Hooked, append([]string{}, r.Warnings...), written}, func() {
		const next = "run `ratchet next` and do what it says."
		say("Started run %s in %s/, on the %s tier; %s.", s.ID, layout.Run, s.Tier, s.Cap)
		if written != "" {
			say("Its brief is %s.", written)
		}
		switch {
		case s.Hooked:
			say("It is hooked, and begins with a probe. In the harness, " + next)
		case s.Models[0].Command == "":
			say("Drive it with `sh " + layout.Drive + " 'AGENT COMMAND'`, or have an agent " + next)
		default:
			say("Drive it with `sh " + layout.Drive + "`, or have an agent " + next)
		}
		say("To see how it goes, open %s, or run `ratchet watch`.", layout.Page)
	})
}

// startRun starts a run from a brief, or from flags. It then returns the brief that it has written.
func startRun(c *cli.Context) (r *loop.Run, written string, err error) {
	o := loop.Options{
		Cut: c.StringSlice("piece"), Archive: c.Bool("archive"),
		Installed: func(id string) bool { return install.CanHookRun(here, id) },
	}
	if !slices.ContainsFunc(sketchFlags, c.IsSet) {
		r, err = loop.Init(interruptible(c), here, c.Args().First(), o)
		return r, "", err
	}
	s, err := sketch(c)
	if err != nil {
		return nil, "", err
	}
	return loop.InitSketch(interruptible(c), here, s, o)
}

func assemble(c *cli.Context, r *loop.Run) error {
	err := r.Assemble()
	return outcome(c, err, r.Next(), func() {
		say("The next round assembles the pieces, and ends the run.")
	})
}

func pause(c *cli.Context, r *loop.Run) error {
	err := r.Pause()
	return outcome(c, err, r.Next(), func() {
		say("The run pauses between rounds. Run `ratchet loop resume` to continue.")
	})
}

func restoreAndResume(c *cli.Context) error {
	if os.Getenv(hookstate.TicketVar) == "" { // withRun refuses a child
		if restored, err := loop.Restore(here); err != nil {
			return err
		} else if restored {
			complain("restored " + layout.Run + "/ from its copy in the git folder")
		}
	}
	return withRun(resume)(c)
}

func sole(c *cli.Context, r *loop.Run) error {
	if !c.Args().Present() {
		return usage(c, "give the command")
	}
	return r.Sole(c.Args().Slice())
}

func resume(c *cli.Context, r *loop.Run) error {
	n, err := r.Resume()
	return outcome(c, err, r.Next(), func() {
		if n > 0 {
			say("Resumed, with %s to be issued again.", plain.Count(n, "ticket"))
		}
	})
}

func repair(c *cli.Context, r *loop.Run) error {
	return outcome(c, r.Repair(), map[string]bool{"ok": true}, func() {
		say("The hook's files agree with the ledger. Go on.")
	})
}

func turnBack(_ *cli.Context, r *loop.Run) error {
	reason, err := r.TurnBack(func() string { return nextText(r) })
	fmt.Print(reason)
	return err
}

func giveUp(_ *cli.Context, r *loop.Run) error { return r.Stall("") }

func extend(c *cli.Context, r *loop.Run) error {
	err := r.Extend(state.Cap{Rounds: c.Int("rounds"), Dollars: c.Float64("dollars")})
	return outcome(c, err, r.State.Cap, func() { say("Now %s.", r.State.Cap) })
}

func nameFlag(c *cli.Context, flag string) state.Name {
	return state.Name(strings.ToLower(c.String(flag)))
}

func note(c *cli.Context, r *loop.Run) error {
	if c.IsSet("gap") || c.IsSet("same-as") {
		e := state.SameGap{Gap: nameFlag(c, "gap"), As: nameFlag(c, "same-as")}
		return outcome(c, r.MatchGap(e), e, func() { say("Gap %s now counts as %s.", e.Gap, e.As) })
	}
	n := state.Note{Text: strings.Join(c.Args().Slice(), " "), Read: c.Bool("read")}
	n.Criterion, n.Check = nameFlag(c, "criterion"), nameFlag(c, "check")
	return outcome(c, r.Note(n), n, func() { say("Noted.") })
}
