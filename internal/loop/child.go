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

	"ratchet/internal/files"
	"ratchet/internal/loop/state"
	"ratchet/internal/proc"
)

// Spawn runs a child by its model's command, or else by the one given, until it
// ends or its deadline comes. A child that ends with its ticket open is dead.
func (r *Run) Spawn(ctx context.Context, id, command string) (*state.Ticket, error) {
	secret := rand.Text()
	err := r.change(func() error {
		if t := r.Ticket(id); t != nil && t.Fate == state.Live {
			return fmt.Errorf("ticket %s already has a child; run `ratchet wait %s`, or `ratchet loop resume` if that child is gone", id, id)
		} else if t != nil {
			return ErrDone
		}
		if offer := r.Offer(id, r.now()); offer != nil {
			if command = cmp.Or(r.Model(offer.Model).Command, command); command == "" {
				return fmt.Errorf("model %s has no command in the brief; give one with --command, or have the harness start a subagent with: %s",
					offer.Model, state.SpawnText(id))
			}
		}
		if _, err := r.launch(id, secret); err != nil {
			return err
		}
		return r.makeFolder(id)
	})
	if err != nil {
		return r.Ticket(id), err
	}
	var stdout, stderr proc.Tail
	code, err := r.runChild(ctx, r.Ticket(id), command, secret, &stdout, &stderr)
	if err != nil {
		return nil, err
	}
	err = r.change(func() error {
		t := r.Ticket(id)
		err := files.Write(r.roundPath(t.Round, "logs", id+".log"), slices.Concat(stdout.Bytes(), stderr.Bytes()), 0o600)
		if spent := childCost(id, stdout.Bytes()); spent != nil {
			err = errors.Join(err, r.append(spent), r.writeCost())
		}
		if ctx.Err() != nil {
			return errors.New("interrupted; `ratchet loop resume` issues the ticket again")
		}
		return errors.Join(err, r.bury(t, fmt.Sprintf("it ended, with exit code %d, before its last record", code)))
	})
	return r.Ticket(id), err
}

func (r *Run) runChild(ctx context.Context, t *state.Ticket, command, secret string, stdout, stderr *proc.Tail) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	ctx, stop := context.WithTimeout(ctx, t.Deadline.Sub(r.now())+10*time.Millisecond)
	defer stop()
	text := state.SpawnText(t.ID)
	cmd := proc.Shell(ctx, r.folder(t.ID), command)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(text+"\n"), stdout, stderr
	cmd.Env = append(proc.Environ("RATCHET_", "CLAUDECODE=", "CLAUDE_CODE_SESSION_ID=", "GROK_SESSION_ID=", "OLDPWD="),
		"RATCHET_TICKET="+t.ID, "RATCHET_SECRET="+secret, "RATCHET_MODEL="+t.Model, "RATCHET_PROMPT="+text, "PWD="+cmd.Dir,
		"PATH="+os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(self))
	wait, err := proc.Start(cmd)
	if err != nil {
		return 0, err
	}
	watcher := *r
	go func() { // a child whose ticket is withdrawn must not go on spending
		if watcher.watch(ctx, t.ID, time.Second, func(t *state.Ticket) bool { return t.Fate == state.Void || t.Fate == state.Dead }) {
			stop()
		}
	}()
	return wait(), nil
}

// watch reads the ledger whenever it grows, until the ticket is as wanted or the
// context ends. It reports which.
func (r *Run) watch(ctx context.Context, id string, every time.Duration, wanted func(*state.Ticket) bool) bool {
	for size := int64(0); ; {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(every):
		}
		if info, err := os.Stat(r.path(ledgerFile)); err == nil && info.Size() != size && r.load() == nil {
			size = info.Size()
		}
		if t := r.Ticket(id); t != nil && wanted(t) {
			return true
		}
	}
}

// bury logs the death of a child whose ticket is still open.
func (r *Run) bury(t *state.Ticket, cause string) error {
	if t.Late(r.now()) {
		cause = "it passed its deadline"
	}
	if t.Fate != state.Live {
		return nil
	}
	return r.append(&state.Death{Ticket: t.ID, Cause: cause})
}

// MaxWait is the longest that one wait lasts, so that no harness times it out.
const MaxWait = 10 * time.Minute

// Wait waits for one child: until it finishes, its deadline comes, or limit has
// passed. Ended says that the harness has seen the child end.
func (r *Run) Wait(ctx context.Context, id string, limit time.Duration, ended bool) (*state.Ticket, error) {
	err := r.change(func() (err error) {
		if t := r.Ticket(id); t == nil {
			_, err = r.launch(id, "") // the harness has started it, and it has yet to ask for its packet
		} else if t.Fate != state.Live {
			err = ErrDone
		}
		return err
	})
	if err != nil {
		return r.Ticket(id), err
	}
	began, gone := r.now(), r.hook().Ended(id)
	if r.Hooked {
		limit = min(limit, MaxWait-20*time.Second) // ten minutes is also the most that Claude Code gives a command
	}
	if !ended && !gone.IsSet() {
		limited, cancel := context.WithTimeout(ctx, min(limit, MaxWait, r.Ticket(id).Deadline.Sub(began)+10*time.Millisecond))
		defer cancel()
		r.watch(limited, id, 100*time.Millisecond, func(t *state.Ticket) bool { return t.Fate != state.Live || gone.IsSet() })
	}
	err = r.change(func() error {
		if err := r.append(&state.Wait{Ticket: id, Seconds: int(r.now().Sub(began).Seconds())}); err != nil {
			return err
		}
		if t := r.Ticket(id); ended || gone.IsSet() || t.Late(r.now()) {
			return r.bury(t, "it ended before its last record")
		}
		return nil
	})
	return r.Ticket(id), err
}
