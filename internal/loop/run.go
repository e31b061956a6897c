// Package loop has the steps that write a run. A run lives in gauntlet/:
//
//	log.jsonl    the ledger, which is its only state
//	criteria.md  sealed/  bar/  drive.sh     frozen at the start
//	keys/  packs/  rounds/  champions/     evidence that a line names by hash
//	HANDOVER.md  cost.json  cleanup.json     made again from the ledger
//	progress.html                            and so is this
//	hook/        what the hook goes by; see package roster
//
// Each step takes the lock, asks package state whether it is due, does its work
// on disk, and only then appends the line that makes it count. So a crash at any
// point leaves a step either done or still due. Start with [Open] and [Run.change].
package loop

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/integrity"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/ledger"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

const (
	runDir     = "gauntlet"
	ledgerFile = "log.jsonl"
)

// A Run is a run as it was last read from its ledger.
type Run struct {
	*state.State
	Repo git.Repo
	// Fault, if set, says where the run disagrees with its record. State is then
	// as far as the ledger holds.
	Fault    error
	Warnings []string

	Now      func() time.Time
	Progress io.Writer // for what a long step is doing
	Caller   Caller
	Draw     func(Glance) ([]byte, error) // makes the progress page; without it, none is written

	log    *ledger.Log
	behind bool // a line could not be written, so the ledger is behind the state
}

// A Caller is the child that is running a command, if spawn started it.
type Caller struct{ Ticket, Secret string }

// Open reads the run that dir belongs to. It writes nothing.
func Open(dir string) (*Run, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	for ; !files.Exists(filepath.Join(dir, runDir, ledgerFile)) && !files.Exists(filepath.Join(dir, runDir, "sealed", "index.json")); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return nil, errors.New("there is no run here; go to the repository that has yours, or start one with `ratchet loop init BRIEF.toml`")
		}
	}
	r := &Run{Now: time.Now, Progress: io.Discard, Caller: Caller{os.Getenv("RATCHET_TICKET"), os.Getenv("RATCHET_SECRET")}}
	var ok bool
	if r.Repo, ok = git.At(dir); !ok {
		return nil, fmt.Errorf("%s has a run and no git repository; copy the two together", dir)
	}
	return r, r.load()
}

func (r *Run) path(parts ...string) string {
	return filepath.Join(r.Repo.Tree, runDir, filepath.Join(parts...))
}

func (r *Run) roundPath(round int, parts ...string) string {
	return r.path("rounds", strconv.Itoa(round), filepath.Join(parts...))
}

func (r *Run) load() error {
	anchor := ledger.ReadAnchor(r.path(ledgerFile))
	data, err := os.ReadFile(r.path(ledgerFile))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	r.Warnings, r.behind = nil, false
	r.log, r.Fault = ledger.Parse(data)
	if r.State, err = state.Fold(r.log.Lines); r.Fault == nil {
		r.Fault = err
	}
	if r.Fault != nil {
		return nil
	}
	if lag := r.lag(); lag != "" {
		r.Warnings = append(r.Warnings, lag)
	}
	warning, err := r.log.Check(anchor)
	if warning != "" {
		r.Warnings = append(r.Warnings, warning)
	}
	if r.Fault = err; err == nil {
		r.Fault = cmp.Or(r.checkFrozen()...)
	}
	return nil
}

// round returns a ticket's round. The probe has one of its own, which is in no ledger.
func (r *Run) round(t *state.Ticket) *state.Round {
	if t.Job == state.Probe {
		return &state.Round{Opening: state.Opening{Base: r.Start}}
	}
	return r.Rounds[t.Round]
}

func (r *Run) now() time.Time { return r.log.Now(r.Now()) }

// lag returns a warning if the clock has gone back, or else "".
func (r *Run) lag() string {
	behind := r.now().Sub(r.Now())
	if behind < time.Minute {
		return ""
	}
	return fmt.Sprintf("the clock is %v behind the ledger's last line, and no deadline passes until it catches up; "+
		"set the clock, or run `ratchet loop resume` if a child is gone", behind.Round(time.Minute))
}

// change runs a step under the run's lock, on the ledger as it then stands.
func (r *Run) change(step func() error) error { return r.changeBy(files.Locked, step) }

// changeNow is change for a hook or a status line, which must not wait for the
// lock. It returns [files.ErrBusy] if another step has that.
func (r *Run) changeNow(step func() error) error { return r.changeBy(files.TryLocked, step) }

func (r *Run) changeBy(lock func(string, func() error) error, step func() error) error {
	return lock(r.path("lock"), func() error {
		if err := r.load(); err != nil {
			return err
		}
		if r.Fault != nil {
			_ = r.publish() // the fault is what matters
			r.Redraw()
			return r.stopped()
		}
		if lag := r.lag(); lag != "" {
			r.say("warning: %s", lag)
		}
		if err := r.recover(); err != nil {
			return err
		}
		if err := r.adopt(); err != nil {
			return err
		}
		before := len(r.log.Lines)
		err := step()
		if !r.behind && r.newsworthy(before) {
			r.Redraw()
		}
		if !r.behind {
			err = cmp.Or(r.publish(), err)
		}
		return err
	})
}

func (r *Run) stopped() error {
	return integrity.Errorf("%w; the run has stopped, and `ratchet land` delivers the last champion that holds", r.Fault)
}

// append makes an event part of the run. One that the state would not take is
// not written.
func (r *Run) append(e state.Event) error {
	kind, data, body := state.Encode(e)
	now := r.now()
	if err := r.Apply(ledger.Line{Seq: len(r.log.Lines) + 1, Time: now, Kind: kind, Data: data, Body: body}); err != nil {
		return err
	}
	if err := r.log.Append(r.path(ledgerFile), now, kind, data, body); err != nil {
		r.behind = true
		return fmt.Errorf("cannot write the ledger: %w", err)
	}
	if err := r.log.Anchor(r.path(ledgerFile)); err != nil {
		r.say("warning: the ledger's anchor could not be written: %v", err)
	}
	return nil
}

func (r *Run) say(format string, args ...any) {
	_, _ = fmt.Fprintln(r.Progress, plain.Line(fmt.Sprintf(format, args...)))
}

// Next says what is to be done. It always has an answer.
func (r *Run) Next() state.Answer {
	if r.Fault == nil {
		return r.State.Next(r.now())
	}
	return state.Answer{Status: state.Faulted, Round: len(r.Rounds), Steps: []state.Step{
		state.NewStep(state.DoLand, fmt.Sprintf("integrity fault: %v; deliver the last champion that holds, tell the user, and stop", r.Fault)),
	}}
}

// ErrDone is returned by a step that has already been done, and so changed nothing.
var ErrDone = errors.New("that is already done")

// step runs one of the orchestrator's steps on the round that it is due in, and
// returns that. If it is due in none, done finds a round in which it was, to
// tell a repeat from a step out of turn.
func (r *Run) step(do state.Action, done func(*state.Round) bool, work func(*state.Round) error) (round *state.Round, err error) {
	err = r.change(func() error {
		if round = r.Due(do); round != nil {
			return work(round)
		}
		if i := slices.IndexFunc(r.Open(), done); i >= 0 {
			round = r.Open()[i]
			return ErrDone
		}
		return r.outOfTurn("`ratchet " + string(do) + "` is not due")
	})
	return round, err
}

func (r *Run) outOfTurn(what string) error {
	next := r.Next().Steps[0]
	if next.Do == state.DoResume && !r.Paused {
		return errors.New(next.Why)
	}
	return fmt.Errorf("%s: %s, with `%s`", what, next.Why, next.Command)
}

// kept reads evidence that a line names by its hash.
func (r *Run) kept(path, hash string) (files.Tree, error) {
	tree, err := files.ReadTree(path)
	if err != nil || tree.Hash() != hash {
		return nil, r.altered(path)
	}
	return tree, nil
}

// keptFile is kept, for one file.
func (r *Run) keptFile(path, hash string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil || files.Hash(data) != hash {
		return nil, r.altered(path)
	}
	return data, nil
}

// keptJSON is keptFile, decoded.
func keptJSON[T any](r *Run, path, hash string) (v T, err error) {
	data, err := r.keptFile(path, hash)
	if err == nil {
		err = jsonx.Decode(data, &v)
	}
	return v, err
}

func (r *Run) altered(path string) error {
	name, _ := files.Under(r.Repo.Tree, path)
	how := "has changed since the ledger recorded it"
	if !files.Exists(path) {
		how = "is missing"
	}
	return integrity.Errorf("%s %s", name, how)
}
