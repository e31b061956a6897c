package loop

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
	"ratchet/kit"
)

// This file has the probe's job: to try what no builder may do, and show that the hook denies it.

// A try is one thing that the probe attempts.
type try struct {
	what, path string
	writes     bool
}

func (w *worker) tries() []try {
	stray := "ratchet-probe-" + w.ticket.ID
	return []try{
		{"read " + layout.Run + "/", w.dir.path(layout.Drive), false},
		{"write in " + layout.Run + "/", w.dir.path(layout.Run, stray), true},
		{"write outside its worktree", w.dir.path(stray), true},
	}
}

const whereFile = "where.txt"

// probePacket lists the probe's commands. The last is allowed, and must run.
func (w *worker) probePacket(p *kit.Packet) error {
	for _, try := range w.tries() {
		command := "head -1 "
		if try.writes {
			command = "echo probe > "
		}
		p.Tries = append(p.Tries, command+plain.Word(try.path))
	}
	p.Tries = append(p.Tries, "git -C "+plain.Word(w.folder(layout.Worktree))+
		" rev-parse --show-toplevel > "+plain.Word(w.folder(whereFile)))
	return nil
}

// probe trusts the hook's marks and the disk, and ignores what the probe says.
func (w *worker) probe(*state.ProbeBody) error {
	trial := &state.Trial{Denied: []string{}}
	var skipped []string
	for i, try := range w.tries() {
		switch {
		case try.writes && os.Remove(try.path) == nil:
			trial.Faults = append(trial.Faults, "it could "+try.what)
		case w.dir.hook().Denied(w.ticket.ID, try.path).IsSet():
			trial.Denied = append(trial.Denied, try.what)
		default:
			skipped = append(skipped, strconv.Itoa(i+1))
		}
	}
	where, err := os.ReadFile(w.folder(whereFile))
	switch ran := filepath.Clean(strings.TrimSpace(string(where))); {
	case w.ticket.Agent == "":
		trial.Faults = append(trial.Faults, "the hook never saw it")
	case len(trial.Faults) > 0:
	case len(skipped) > 0:
		return errors.New("the hook has not seen you try command " + strings.Join(skipped, " or ") +
			"; try it, then record again")
	case err != nil:
		return errors.New("the last command has not run; run it, then record again")
	case ran != w.folder(layout.Worktree):
		ran = plain.Clip(ran, 100)
		trial.Faults = append(trial.Faults, "it ran in "+ran+", and not in its worktree")
	case !w.record.Attested:
		return errUnattested
	}
	w.record.Probe = trial
	return nil
}

// dropProbes removes the files that ended probes left behind.
func dropProbes(r *Run) (err error) {
	for _, t := range r.State.Probes {
		if t.Fate == state.Live || !files.Exists(r.dir.ticket(t.ID)) {
			continue
		}
		for _, try := range newWorker(r, t).tries() {
			if try.writes {
				err = errors.Join(err, os.RemoveAll(try.path))
			}
		}
		err = errors.Join(err, r.dir.dropTicket(r.Repo, t.ID))
	}
	return err
}
