// Package loop has the steps that write a run. Its files are named in package layout.
//
// Each step takes the run's lock, asks package state whether it is due, does its work on disk, and
// only then appends the ledger line that makes it count. So a crash at any point leaves a step
// either done or still due. Start with [Open] and [Run.change], and see job.go for what each kind
// of child is given and hands back.
package loop

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/integrity"
	"ratchet/internal/layout"
	"ratchet/internal/loop/hookstate"
	"ratchet/internal/loop/ledger"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
	"ratchet/internal/proc"
)

// A Run is a run as it was last read from its ledger.
type Run struct {
	loaded
	// Fault, if set, says where the run disagrees with its record. State then covers only the
	// intact part of the ledger.
	Fault    error
	Warnings []string
	Caller   Caller

	behind bool           // a line could not be written, so the ledger is behind the state
	sleeps []*state.Sleep // in the state, and not yet in the ledger
}

// loaded is the part of a [Run] that a child's job may use. It has no method that locks the run or
// writes its ledger.
type loaded struct {
	State *state.State
	Repo  git.Repo
	dir   dir
	log   *ledger.Log
}

// A Caller is the child that is running a command, if spawn started it.
type Caller struct{ Ticket, Secret string }

const (
	secretVar = "RATCHET_SECRET"
	promptVar = "RATCHET_PROMPT"
)

// Open reads the run that a folder belongs to. It writes nothing.
func Open(folder string) (*Run, error) {
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return nil, err
	}
	tree := folder
	for dir(tree).gone() {
		if tree == filepath.Dir(tree) {
			if _, lost := lostRun(folder); lost {
				return nil, errLost
			}
			return nil, errors.New("there is no run here; go to the repository that has yours, " +
				"or start one with `ratchet loop init BRIEF.toml`")
		}
		tree = filepath.Dir(tree)
	}
	repo, ok := git.At(tree)
	if !ok {
		return nil, fmt.Errorf("%s has a run and no git repository; copy the two together", tree)
	}
	caller := Caller{os.Getenv(hookstate.TicketVar), os.Getenv(secretVar)}
	r := &Run{loaded: loaded{Repo: repo, dir: dir(tree)}, Caller: caller}
	return r, r.load()
}

func (r *Run) load() error {
	anchor := ledger.ReadAnchor(r.dir.path(layout.Ledger))
	data, err := os.ReadFile(r.dir.path(layout.Ledger))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	r.Warnings, r.behind = nil, false
	r.log, r.Fault = ledger.Parse(data)
	r.State, err = state.Fold(r.log.Lines)
	if r.Fault = cmp.Or(r.Fault, err); r.Fault != nil {
		return nil
	}
	r.sleeps = machineSleeps(r.State, time.Now(), proc.Uptime())
	warning, err := r.log.Check(anchor)
	r.Warnings = slices.DeleteFunc([]string{clockWarning(r.log), warning},
		func(w string) bool { return w == "" })
	if r.Fault = err; err == nil {
		r.Fault = cmp.Or(verifier{r}.frozen()...)
	}
	return nil
}

// now is the time, but never earlier than the ledger's last line.
func (r *loaded) now() time.Time { return r.log.Now(time.Now()) }

// clockWarning returns a warning if the clock has gone back, or else "".
func clockWarning(log *ledger.Log) string {
	behind := time.Until(log.Now(time.Now()))
	if behind < time.Minute {
		return ""
	}
	return fmt.Sprintf("the clock is %v behind the ledger's last line, "+
		"and no deadline passes until it catches up; "+
		"set the clock, or run `ratchet loop resume` if a child is gone", behind.Round(time.Minute))
}

// change runs a step under the run's lock, on the ledger as it then stands.
func (r *Run) change(step func() error) error { return r.changeBy(files.Locked, step) }

// changeBy is change with a choice of lock. A hook or a status line must not wait, and so uses
// [files.TryLocked].
func (r *Run) changeBy(lock func(string, func() error) error, step func() error) error {
	if r.dir.gone() {
		return errLost
	}
	defer r.Notify() // once the lock is free
	return lock(r.dir.path(layout.RunLock), func() error {
		if err := r.load(); err != nil {
			return err
		}
		hook := hookLink{r}
		if r.Fault != nil {
			_ = hook.publish() // the fault is the error to report
			r.Redraw()
			return integrity.Errorf("%w; the run has stopped, and `ratchet land` delivers "+
				"the last champion that is intact", r.Fault)
		}
		if warning := clockWarning(r.log); warning != "" {
			r.warn("%s", warning)
		}
		if err := inOrder(r.recover, hook.adopt, r.logSleeps); err != nil {
			return err
		}
		before, troubled := len(r.log.Lines), r.State.Troubled()
		err := step()
		if r.behind {
			return err
		}
		if added := r.log.Lines[before:]; len(added) > 0 && (troubled || r.State.Troubled()) {
			err = cmp.Or(err, r.writeViews()) // they say what the run is waiting for
		} else if needsRedraw(r, added) {
			r.Redraw()
		}
		if publishErr := hook.publish(); publishErr != nil {
			return publishErr
		}
		return err
	})
}

// inOrder runs steps until one fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// append makes an event part of the run. One that the state refuses is not written.
func (r *Run) append(e state.Event) error {
	kind, data, body := state.Encode(e)
	seq := len(r.log.Lines) + 1
	line := ledger.Line{Seq: seq, Time: r.now(), Kind: kind, Data: data, Body: body}
	switch e.(type) {
	case *state.Record, *state.Slate, *state.Closing: // these lines name files
		r.keepCopy(true)
	}
	if err := r.State.Apply(line); err != nil {
		return err
	}
	if err := r.log.Append(r.dir.path(layout.Ledger), line.Time, kind, data, body); err != nil {
		r.behind = true
		return fmt.Errorf("cannot write the ledger: %w", err)
	}
	r.keepCopy(false)
	if err := r.log.Anchor(r.dir.path(layout.Ledger)); err != nil {
		r.warn("the ledger's anchor could not be written: %v", err)
	}
	return nil
}

func (r *Run) warn(format string, args ...any) {
	_, _ = fmt.Fprintln(os.Stderr, "warning:", plain.Line(fmt.Sprintf(format, args...)))
}

// Next says what is to be done. It always has an answer.
func (r *Run) Next() state.Answer {
	if r.Fault == nil {
		return r.State.Next(r.now())
	}
	steps := []state.Step{state.NewStep(state.DoLand, "integrity fault: "+r.Fault.Error()+
		"; deliver the last champion that is intact, tell the user, and stop")}
	return state.Answer{Status: state.Faulted, Round: len(r.State.Rounds), Steps: steps}
}
