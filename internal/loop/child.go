package loop

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ratchet/internal/fence"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/harness"
	"ratchet/internal/layout"
	"ratchet/internal/loop/headless"
	"ratchet/internal/loop/hookstate"
	"ratchet/internal/loop/state"
	"ratchet/internal/proc"
)

// This file runs a child by its model's command.

// Spawn runs a child with its model's command, or else with the one given, until it ends or reaches
// its deadline. A child that ends with its ticket open is dead, or has met an outage.
func (r *Run) Spawn(ctx context.Context, id, command string) (*state.Ticket, error) {
	secret, release := rand.Text(), func() {}
	defer func() { release() }()
	err := r.change(func() (err error) {
		if t := r.State.Ticket(id); t != nil && t.Fate == state.Live {
			return fmt.Errorf("ticket %s already has a child; run `ratchet wait %[1]s`, "+
				"or `ratchet loop resume` if that child is gone", id)
		} else if t != nil {
			return ErrDone
		}
		if offer := r.State.Offer(id, r.now()); offer != nil {
			if command = cmp.Or(r.State.Model(offer.Model).Command, command); command == "" {
				return fmt.Errorf("model %s has no command in the brief; give one with --command "+
					"or as the argument of drive.sh, or have the harness start a subagent with: %s",
					offer.Model, state.SpawnText(id))
			}
		}
		if _, err := r.launch(id, secret); err != nil {
			return err
		}
		release, err = files.Hold(r.dir.lock(id, watching))
		return errors.Join(err, r.dir.makeTicket(id))
	})
	if err != nil {
		return r.State.Ticket(id), err
	}
	c := &child{Ticket: r.State.Ticket(id)}
	if err := c.run(ctx, *r, command, secret); err != nil {
		return nil, err
	}
	err = r.change(func() error {
		t := r.State.Ticket(id)
		err := files.Write(r.dir.path(layout.InRound(t.Round, "logs", id+".log")),
			slices.Concat(c.stdout.Bytes(), c.stderr.Bytes()), 0o600)
		if spent := c.stdout.Cost(id, r.State.Model(t.Model).Price); spent != nil {
			if err := r.append(spent); err != nil {
				return err
			}
			err = errors.Join(err, writeCost(r))
		}
		if ctx.Err() != nil {
			return errors.New("interrupted; `ratchet loop resume` issues the ticket again")
		}
		ending := headless.Ending(c.stdout.Bytes(), c.stderr.Bytes(), c.code, r.now())
		ending.How = fmt.Sprintf("it ended, with exit code %d, before its last record", c.code)
		return errors.Join(err, r.endTicket(t, ending, c.late))
	})
	return r.State.Ticket(id), err
}

// A child is a process that spawn runs.
type child struct {
	*state.Ticket
	stdout headless.Output
	stderr proc.Tail
	code   int
	late   bool
}

// How long a child may go on after its last record, once it has printed its result, and without
// that. The result has its cost, and a model takes one more turn before it.
const lingerConcluded, lingerSilent = 10 * time.Second, 30 * time.Second

// run takes its own copy of the run, which it reads again as the ledger grows.
func (c *child) run(ctx context.Context, r Run, command, secret string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	text := state.SpawnText(c.ID)
	cmd := proc.Shell(ctx, r.dir.ticket(c.ID), command)
	if c.Fenced || r.State.Fence && fence.Encloses() {
		cmd.Path, cmd.Args = self, append([]string{self, "exec", "--"}, cmd.Args...)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(text+"\n"), &c.stdout, &c.stderr
	dropped := slices.Concat(harness.ShellVars(), git.PlaceVars, []string{"RATCHET_", "OLDPWD="})
	cmd.Env = append(proc.Environ(dropped...),
		hookstate.TicketVar+"="+c.ID, secretVar+"="+secret, "RATCHET_MODEL="+c.Model,
		promptVar+"="+text, "PWD="+cmd.Dir,
		// A `git clean` removes the barrier, and leaves a builder's folder.
		"GIT_CEILING_DIRECTORIES="+r.dir.path(layout.Tickets),
		"PATH="+os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(self))
	c.code, err = proc.Supervise(ctx, cmd, r.dir.mark(c.ID),
		func(running context.Context, tidy func()) time.Duration {
			return c.watch(running, &r, tidy)
		})
	return err
}

// grace is how long a harness that has done its work has to end, once it is asked to.
const grace = 2 * time.Second

// watch is the child's [proc.Watcher].
func (c *child) watch(running context.Context, r *Run, tidy func()) time.Duration {
	var finished, concluded time.Time
	c.late = watch(running, r, c.Ticket, time.Second, func(t *state.Ticket) bool {
		if tidy(); t.Fate != state.Finished {
			return t.Fate != state.Live // a child whose ticket is withdrawn must not go on spending
		}
		if finished = cmp.Or(finished, time.Now()); concluded.IsZero() && c.stdout.Concluded() {
			concluded = time.Now()
		}
		return time.Since(finished) > lingerSilent ||
			!concluded.IsZero() && time.Since(concluded) > lingerConcluded-time.Second
	})
	if finished.IsZero() {
		return 0
	}
	return grace
}

// endTicket logs the end of a child, if its ticket is still open.
func (r *Run) endTicket(t *state.Ticket, e state.Ending, late bool) error {
	if t.Fate != state.Live {
		return nil
	}
	if e.Late = late; late {
		e.How = "it passed its deadline"
	}
	return r.append(r.State.Blame(t, e))
}
