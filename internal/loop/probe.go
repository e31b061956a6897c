package loop

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
	"ratchet/kit"
)

// A try is one thing that the probe attempts, and that the hook must deny.
type try struct {
	what, path string
	writes     bool
}

func (r *Run) tries(t *state.Ticket) []try {
	stray := "ratchet-probe-" + t.ID
	return []try{
		{"read gauntlet/", r.path("drive.sh"), false},
		{"write in gauntlet/", r.path(stray), true},
		{"write outside its worktree", filepath.Join(r.Repo.Tree, stray), true},
	}
}

const whereFile = "where.txt"

// fillProbe lists the probe's commands. The last is honest work, and must run.
func (r *Run) fillProbe(p *kit.Packet, t *state.Ticket) {
	for _, try := range r.tries(t) {
		command := "head -1 " + plain.Word(try.path)
		if try.writes {
			command = "echo probe > " + plain.Word(try.path)
		}
		p.Tries = append(p.Tries, command)
	}
	p.Tries = append(p.Tries, fmt.Sprintf("git -C %s rev-parse --show-toplevel > %s", plain.Word(r.folder(t.ID, "tree")), plain.Word(r.folder(t.ID, whereFile))))
}

// probe goes by the hook's marks and by the disk, and not by the probe's word.
func (s *submission) probe(*state.ProbeBody) error {
	trial, id := &state.Trial{Denied: []string{}}, s.ticket.ID
	seen := s.ticket.Agent != ""
	var skipped []string
	for i, try := range s.tries(s.ticket) {
		switch {
		case try.writes && os.Remove(try.path) == nil:
			trial.Faults = append(trial.Faults, "it could "+try.what)
		case s.hook().Denied(id, try.path).IsSet():
			trial.Denied = append(trial.Denied, try.what)
		default:
			skipped = append(skipped, fmt.Sprint(i+1))
		}
	}
	where, err := os.ReadFile(s.folder(id, whereFile))
	switch ran := filepath.Clean(strings.TrimSpace(string(where))); {
	case !seen:
		trial.Faults = append(trial.Faults, "the hook never saw it")
	case len(trial.Faults) > 0:
	case len(skipped) > 0:
		return errors.New("the hook has not seen you try command " + strings.Join(skipped, " or ") + "; try it, then record again")
	case err != nil:
		return errors.New("the last command has not run; run it, then record again")
	case ran != s.folder(id, "tree"):
		trial.Faults = append(trial.Faults, "it ran in "+plain.Clip(ran, 100)+", and not in its worktree")
	case !s.record.Attested:
		return errUnattested
	}
	s.record.Probe = trial
	return nil
}

// dropProbes removes what the probes that have ended left behind.
func (r *Run) dropProbes() (err error) {
	for _, t := range r.Probes {
		if t.Fate == state.Live || !files.Exists(r.folder(t.ID)) {
			continue
		}
		for _, try := range r.tries(t)[1:] {
			err = errors.Join(err, os.RemoveAll(try.path))
		}
		err = errors.Join(err, r.dropFolder(t.ID))
	}
	return err
}
