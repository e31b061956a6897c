package loop

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"ratchet/internal/loop/state"
)

// Note logs an opinion or an admission for the report.
func (r *Run) Note(n state.Note) error {
	n.Text, n.Ticket = strings.TrimSpace(n.Text), r.Caller.Ticket
	return r.change(func() error {
		var checks []state.Name
		for _, c := range r.Checks {
			checks = append(checks, c.Name)
		}
		for _, f := range r.Floors {
			checks = append(checks, f.Check().Name)
		}
		switch unknown := state.CheckKnown(state.IDs(r.CriteriaOf("")), string(n.Criterion)); {
		case n.Text == "" || len(n.Text) > 4096:
			return errors.New("a note needs a text, of up to 4 KiB")
		case n.Criterion != "" && unknown != nil:
			return unknown
		case (n.Check != "" || n.Read) && !slices.Contains(checks, n.Check):
			return fmt.Errorf("check %.40q is unknown; give --check one of %v", n.Check, checks)
		case slices.Contains(r.Notes, n):
			return ErrDone
		}
		return r.append(&n)
	})
}

// Extend raises the cap to a new total. A zero field leaves that limit as it is.
func (r *Run) Extend(to state.Cap) error {
	return r.change(func() error {
		next := state.Cap{Rounds: cmp.Or(to.Rounds, r.Cap.Rounds), Dollars: cmp.Or(to.Dollars, r.Cap.Dollars)}
		switch {
		case to == state.Cap{} || to.Rounds < 0 || to.Dollars < 0 || math.IsNaN(to.Dollars) || math.IsInf(to.Dollars, 0):
			return errors.New("give the new cap with --rounds or --dollars, above zero")
		case next.Rounds < max(r.Cap.Rounds, len(r.Rounds)) && next.Rounds > 0 || next.Dollars < r.Cap.Dollars:
			return fmt.Errorf("that is below the cap or the rounds so far (%s; %d opened); give the new total, or use `ratchet loop pause` to stop",
				r.Cap, len(r.Rounds))
		case next == r.Cap:
			return ErrDone
		}
		return cmp.Or(r.append(&state.Extension{Cap: next}), r.writeViews())
	})
}

// Pause keeps the next round from opening. One that is under way is finished.
func (r *Run) Pause() error {
	return r.change(func() error {
		if r.Paused {
			return ErrDone
		}
		return cmp.Or(r.append(&state.Pause{}), r.writeViews())
	})
}

// Resume ends a pause, and has the tickets that are open issued again. It returns
// how many those were.
func (r *Run) Resume() (reissued int, err error) {
	err = r.change(func() error {
		resume := new(state.Resume)
		for _, t := range r.Live() {
			resume.Void = append(resume.Void, t.ID)
		}
		if err := cmp.Or(r.release(), r.restoreChampion()); err != nil {
			return err
		}
		if reissued = len(resume.Void); reissued > 0 || r.Paused || r.Next().Status == state.Unguarded {
			if err := r.append(resume); err != nil {
				return err
			}
		}
		return errors.Join(r.dropProbes(), r.writeViews())
	})
	return reissued, err
}

// Assemble makes an uncapped run's next round its last: a smoothing pass, and a
// duel on all the criteria.
func (r *Run) Assemble() error {
	return r.change(func() error {
		switch {
		case len(r.Pieces) < 2 || r.Tier == state.Gauntlet:
			return errors.New("this run has no pieces to assemble, or merges them by itself; use `ratchet loop pause` and `ratchet land` to stop it")
		case r.Cap != state.Cap{}:
			return fmt.Errorf("%s, and the last round that it allows is the assembly; go on with `ratchet next`", r.Cap)
		case r.Assembling:
			return ErrDone
		}
		return cmp.Or(r.append(&state.Assembly{}), r.writeViews())
	})
}

// MatchGap logs that a gap is an earlier one in other words.
func (r *Run) MatchGap(e state.SameGap) error {
	return r.change(func() error {
		if slices.ContainsFunc(r.Gaps, func(g *state.Gap) bool { return g.ID == e.Gap && g.SameAs == e.As }) {
			return ErrDone
		}
		if err := e.Check(r.State); err != nil {
			return err
		}
		return r.append(&e)
	})
}
