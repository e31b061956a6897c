package loop

import (
	"errors"
	"fmt"
	"slices"

	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
	"ratchet/internal/proc"
)

// This file runs the orchestrator's steps that belong to a round.

// ErrDone is returned by a step that has already been done, and so changed nothing.
var ErrDone = errors.New("that is already done")

// An inRound is a run, and the round that a step is working on.
type inRound struct {
	*Run
	round *state.Round
}

// step runs one of the orchestrator's steps on the round in which it is due, and returns that
// round. If it is due in none, it returns [ErrDone] if done holds for an open round, or else
// refuses.
func (r *Run) step(do state.Action, work func(inRound) error,
	done func(*state.Round) bool) (round *state.Round, err error) {
	err = r.change(func() error {
		if round = r.State.Due(do); round != nil {
			return work(inRound{r, round})
		}
		if i := slices.IndexFunc(r.State.Open(), done); i >= 0 {
			round = r.State.Open()[i]
			return ErrDone
		}
		return outOfTurn(r, "`ratchet "+string(do)+"` is not due")
	})
	return round, err
}

func outOfTurn(r *Run, what string) error {
	next := r.Next().Steps[0]
	if next.Do == state.DoResume && !r.State.Paused {
		return errors.New(next.Why)
	}
	return fmt.Errorf("%s: %s, with `%s`", what, next.Why, next.Command)
}

// A Postponed is the error of a step that met an outage. The run offers the step again later.
type Postponed struct{ Cause string }

func (p Postponed) Error() string {
	return "this is an outage, and no verdict on the work: " + p.Cause +
		". `ratchet next` says when the step is tried again"
}

// slowStep is [Run.step] for work that builds and runs the sides. That is done without the run's
// lock, so that children can record meanwhile. Each call of work returns one line for the ledger,
// until the step is no longer due in the round.
func (r *Run) slowStep(do state.Action, work func(inRound) (state.Event, error),
	done func(*state.Round) bool) (round *state.Round, err error) {
	if r.dir.gone() {
		return nil, errLost
	}
	err = files.Locked(r.dir.path(layout.StepLock), func() (err error) {
		round, err = r.step(do, func(inRound) error { return dropExport(r.dir) }, done)
		due := func() bool { return r.State.Due(do) == round }
		for err == nil && due() {
			var e state.Event
			if e, err = whileAwake(inRound{r, round}, work); err != nil {
				return err
			}
			err = r.change(func() error {
				if round = r.State.Rounds[round.Number]; !due() {
					return outOfTurn(r, "`ratchet "+string(do)+"` is no longer due")
				}
				return r.append(e)
			})
			if o, ok := e.(*state.Outage); ok && err == nil {
				return Postponed{o.Cause}
			}
		}
		return err
	})
	return round, err
}

// whileAwake does work again if the machine slept during it, since that can break a connection or
// use up a time limit.
func whileAwake(r inRound, work func(inRound) (state.Event, error)) (e state.Event, err error) {
	const tries = 3
	sleep := proc.MeterSleep()
	defer sleep.Stop()
	for range tries {
		before := sleep.Asleep()
		if e, err = work(r); err != nil || sleep.Asleep() == before {
			break
		}
	}
	return e, err
}
