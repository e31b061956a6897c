package loop

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/layout"
	"ratchet/internal/loop/hookstate"
	"ratchet/internal/loop/state"
	"ratchet/internal/proc"
)

// Spawn runs a child with its model's command, or else with the one given, until it ends or reaches
// its deadline. A child that ends with its ticket open is dead.
func (r *Run) Spawn(ctx context.Context, id, command string) (*state.Ticket, error) {
	secret := rand.Text()
	err := r.change(func() error {
		if t := r.State.Ticket(id); t != nil && t.Fate == state.Live {
			return fmt.Errorf("ticket %s already has a child; run `ratchet wait %[1]s`, "+
				"or `ratchet loop resume` if that child is gone", id)
		} else if t != nil {
			return ErrDone
		}
		if offer := r.State.Offer(id, r.now()); offer != nil {
			if command = cmp.Or(r.State.Model(offer.Model).Command, command); command == "" {
				return fmt.Errorf("model %s has no command in the brief; give one with --command, "+
					"or have the harness start a subagent with: %s",
					offer.Model, state.SpawnText(id))
			}
		}
		if _, err := r.launch(id, secret); err != nil {
			return err
		}
		return r.dir.makeTicket(id)
	})
	if err != nil {
		return r.State.Ticket(id), err
	}
	var stdout, stderr proc.Tail
	code, err := r.runChild(ctx, r.State.Ticket(id), command, secret, &stdout, &stderr)
	if err != nil {
		return nil, err
	}
	err = r.change(func() error {
		t := r.State.Ticket(id)
		err := files.Write(r.dir.path(layout.InRound(t.Round, "logs", id+".log")),
			slices.Concat(stdout.Bytes(), stderr.Bytes()), 0o600)
		if spent := childCost(id, stdout.Bytes()); spent != nil {
			if err := r.append(spent); err != nil {
				return err
			}
			err = errors.Join(err, writeCost(r))
		}
		if ctx.Err() != nil {
			return errors.New("interrupted; `ratchet loop resume` issues the ticket again")
		}
		cause := fmt.Sprintf("it ended, with exit code %d, before its last record", code)
		return errors.Join(err, logDeath(r, t, cause))
	})
	return r.State.Ticket(id), err
}

func (r *Run) runChild(ctx context.Context, t *state.Ticket, command, secret string,
	out, errs io.Writer) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	ctx, stop := context.WithTimeout(ctx, t.Deadline.Sub(r.now())+10*time.Millisecond)
	defer stop()
	text := state.SpawnText(t.ID)
	cmd := proc.Shell(ctx, r.dir.ticket(t.ID), command)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(text+"\n"), out, errs
	cmd.Env = append(proc.Environ(append(harness.ShellVars(), "RATCHET_", "OLDPWD=")...),
		hookstate.TicketVar+"="+t.ID, secretVar+"="+secret, "RATCHET_MODEL="+t.Model,
		"RATCHET_PROMPT="+text, "PWD="+cmd.Dir,
		"PATH="+os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(self))
	wait, err := proc.Start(cmd)
	if err != nil {
		return 0, err
	}
	watcher := *r
	go func() { // a child whose ticket is withdrawn must not go on spending
		over := func(t *state.Ticket) bool { return t.Fate == state.Void || t.Fate == state.Dead }
		if watch(ctx, &watcher, t.ID, time.Second, over) {
			stop()
		}
	}()
	return wait(), nil
}

// watch reloads the ledger whenever it changes. It returns true once the ticket is as wanted, or
// false when the context ends.
func watch(ctx context.Context, r *Run, id string, every time.Duration,
	wanted func(*state.Ticket) bool) bool {
	for seen := ""; ; {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(every):
		}
		if stamp := r.dir.stamp(); stamp != seen && r.load() == nil {
			seen = stamp
		}
		if t := r.State.Ticket(id); t != nil && wanted(t) {
			return true
		}
	}
}

// logDeath logs the death of a child, if its ticket is still open.
func logDeath(r *Run, t *state.Ticket, cause string) error {
	if t.Late(r.now()) {
		cause = "it passed its deadline"
	}
	if t.Fate != state.Live {
		return nil
	}
	return r.append(&state.Death{Ticket: t.ID, Cause: cause})
}

// maxWait is the longest that one wait lasts, so that no harness times it out.
const maxWait = 10 * time.Minute

// Wait waits until one child finishes or reaches its deadline, or limit has passed. Ended says that
// the harness has seen the child end.
func (r *Run) Wait(ctx context.Context, id string, limit time.Duration,
	ended bool) (*state.Ticket, error) {
	err := r.change(func() (err error) {
		if t := r.State.Ticket(id); t == nil {
			_, err = r.launch(id, "") // it has been started, but has not asked for its packet
		} else if t.Fate != state.Live {
			err = ErrDone
		}
		return err
	})
	if err != nil {
		return r.State.Ticket(id), err
	}
	began, gone := r.now(), r.dir.hook().Ended(id)
	if r.State.Hooked { // a harness may end a command after ten minutes
		limit = min(limit, maxWait-20*time.Second)
	}
	if !ended && !gone.IsSet() {
		left := r.State.Ticket(id).Deadline.Sub(began) + 10*time.Millisecond
		limited, cancel := context.WithTimeout(ctx, min(limit, maxWait, left))
		defer cancel()
		watch(limited, r, id, 100*time.Millisecond, func(t *state.Ticket) bool {
			return t.Fate != state.Live || gone.IsSet()
		})
	}
	err = r.change(func() error {
		waited := int(r.now().Sub(began).Seconds())
		if err := r.append(&state.Wait{Ticket: id, Seconds: waited}); err != nil {
			return err
		}
		if t := r.State.Ticket(id); ended || gone.IsSet() || t.Late(r.now()) {
			return logDeath(r, t, "it ended before its last record")
		}
		return nil
	})
	return r.State.Ticket(id), err
}
