package loop

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
	"ratchet/internal/proc"
)

// Note logs an objection or an admission for the report.
func (r *Run) Note(n state.Note) error {
	n.Text, n.Ticket = strings.TrimSpace(n.Text), r.Caller.Ticket
	return r.change(func() error {
		checks := state.Each(r.State.Checks, func(c state.Check) state.Name { return c.Name })
		for _, f := range r.State.Floors {
			checks = append(checks, f.Check().Name)
		}
		unknown := state.CheckKnown(state.IDs(r.State.CriteriaOf("")), string(n.Criterion))
		switch {
		case n.Text == "" || len(n.Text) > 4096:
			return errors.New("a note needs a text, of up to 4 KiB")
		case n.Criterion != "" && unknown != nil:
			return unknown
		case (n.Check != "" || n.Read) && !slices.Contains(checks, n.Check):
			return fmt.Errorf("check %.40q is unknown; give --check one of %v", n.Check, checks)
		case slices.Contains(r.State.Notes, n):
			return ErrDone
		}
		return r.append(&n)
	})
}

// Extend raises the cap to a new total. A zero field leaves that limit as it is.
func (r *Run) Extend(to state.Cap) error {
	return r.change(func() error {
		was, opened := r.State.Cap, len(r.State.Rounds)
		var next state.Cap
		next.Rounds, next.Dollars = cmp.Or(to.Rounds, was.Rounds), cmp.Or(to.Dollars, was.Dollars)
		switch {
		case to == state.Cap{} || to.Rounds < 0 || !(to.Dollars >= 0) || math.IsInf(to.Dollars, 0):
			return errors.New("give the new cap with --rounds or --dollars, above zero")
		case next.Rounds < max(was.Rounds, opened) && next.Rounds > 0 || next.Dollars < was.Dollars:
			return fmt.Errorf("that is below the cap or the rounds so far (%s; %d opened); "+
				"give the new total, or use `ratchet loop pause` to stop", was, opened)
		case next == was:
			return ErrDone
		}
		return appendAndShow(r, &state.Extension{Cap: next})
	})
}

// Pause keeps the next round from opening. One that is under way is finished.
func (r *Run) Pause() error {
	return r.change(func() error {
		if r.State.Paused {
			return ErrDone
		}
		return appendAndShow(r, &state.Pause{})
	})
}

// Resume ends a pause, and has the open tickets issued again, other than those whose child spawn is
// still running. It returns their number.
func (r *Run) Resume() (reissued int, err error) {
	err = r.change(func() error {
		var open []string
		for _, t := range r.State.Live() {
			if t.Attest == "" || !r.dir.held(t.ID, watching) {
				open = append(open, t.ID)
				r.dir.endProcesses(t.ID)
			}
		}
		if err := inOrder(hookLink{r}.release, champions{r}.restoreAll); err != nil {
			return err
		}
		// A person also cuts a wait short. An agent does not, as it resumes at each prompt.
		next := r.Next()
		session, _ := harness.Caller()
		retry := next.Halted != "" || next.Waiting != nil && session+os.Getenv(promptVar) == ""
		if reissued = len(open); reissued > 0 || retry || r.State.Paused ||
			next.Status == state.Unguarded {
			if err := r.append(&state.Resume{Void: open, Retry: retry}); err != nil {
				return err
			}
		}
		return errors.Join(dropProbes(r), r.dir.upgradeDriver(), r.writeViews())
	})
	return reissued, err
}

// Assemble makes an uncapped run's next round its last: a smoothing pass, and a
// duel on all the criteria.
func (r *Run) Assemble() error {
	return r.change(func() error {
		switch {
		case len(r.State.Pieces) < 2 || r.State.Rules().Pieces:
			return errors.New("this run has no pieces to assemble, or merges them by itself; " +
				"use `ratchet loop pause` and `ratchet land` to stop it")
		case r.State.Cap != state.Cap{}:
			return fmt.Errorf("%s, and the last round that it allows is the assembly; "+
				"go on with `ratchet next`", r.State.Cap)
		case r.State.Assembling:
			return ErrDone
		}
		return appendAndShow(r, &state.Assembly{})
	})
}

// MatchGap logs that a gap is an earlier one in other words.
func (r *Run) MatchGap(e state.SameGap) error {
	return r.change(func() error {
		matched := func(g *state.Gap) bool { return g.ID == e.Gap && g.SameAs == e.As }
		if slices.ContainsFunc(r.State.Gaps, matched) {
			return ErrDone
		}
		if err := e.Check(r.State); err != nil {
			return err
		}
		return r.append(&e)
	})
}

// appendAndShow appends an event, and then updates the views.
func appendAndShow(r *Run, e state.Event) error {
	if err := r.append(e); err != nil {
		return err
	}
	return r.writeViews()
}

// Sole replaces this process with a command, unless another that was started so is still running.
func (r *Run) Sole(argv []string) error {
	lock := filepath.Join(r.Repo.Dir, layout.DriverLock)
	err := os.MkdirAll(filepath.Dir(lock), 0o777)
	if err == nil {
		err = proc.Sole(lock, argv)
	}
	if errors.Is(err, files.ErrBusy) {
		return errors.New("another drive.sh is already driving this run; " +
			"leave it to go on, or stop it first. `ratchet watch` shows what it is doing")
	}
	return err
}
