package fence

import (
	"slices"

	"ratchet/internal/seccomp"
	"ratchet/internal/task/checkpoint"
)

// This file starts a sweep, for what the fence lets run whole or cannot see.

// beginSweep makes sure of a sweep from now until a process, or else the command, has ended.
func (f *fence) beginSweep(t *terms, dir string, pid int) error {
	if t == nil || t.InRun || !t.Logs || f.handoff.Sweep == checkpoint.SweepNeeded {
		return nil
	}
	if err := f.recorder(t).BeginSweep(dir); err != nil && !isReadOnly(err) {
		return err
	}
	if !slices.Contains(f.sweepFor, pid) {
		f.sweepFor = append(f.sweepFor, pid)
	}
	return nil
}

// sweepFirst allows a request, once a sweep is there to see what comes of a process.
func (q *query) sweepFirst(t *terms, p *process) seccomp.Answer {
	if slices.Contains(q.sweepFor, p.pid) {
		return seccomp.Answer{}
	} else if err := q.beginSweep(t, p.cwd(), p.pid); err != nil {
		return q.deny(t, unrecorded(err), "")
	}
	return seccomp.Answer{}
}

// sweepForDaemon sweeps the rest of the command, since a daemon may outlast its client.
func (q *query) sweepForDaemon() seccomp.Answer {
	until := q.lineage()[0]
	if q.stderr >= 0 { // it is not in the background
		until = q.table.process(seccomp.Self())
	}
	return q.sweepFirst(q.home(), until)
}
