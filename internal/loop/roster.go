package loop

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/loop/state"
	"ratchet/internal/roster"
)

// This file keeps the ledger and the hook's files in step.

func (r *Run) hook() roster.Dir { return roster.Dir(r.Repo.Tree) }

// publish tells the hook how the run stands.
func (r *Run) publish() error {
	next := r.Next()
	view := roster.Roster{
		Running: next.Status == state.Running, Paused: r.Paused && r.Fault == nil, Owned: r.Driver().ID != "", Hooked: r.Hooked, Fresh: len(r.log.Lines) == 1,
		Sealed: []string{}, Tickets: []roster.Ticket{},
	}
	for _, check := range r.Checks {
		view.Sealed = append(view.Sealed, check.Path)
	}
	for _, step := range next.Steps {
		if step.Ticket == "" {
			continue
		}
		t := roster.Ticket{ID: step.Ticket, Role: roster.Role(step.Role), Probe: len(r.Rounds) == 0}
		// One that only `wait` has launched may still need its child.
		if launched := r.Ticket(t.ID); launched == nil || !launched.Claimed && launched.Attest == "" {
			t.Text = state.SpawnText(t.ID)
		}
		if len(r.Models) > 1 {
			t.Model = step.Model
		}
		view.Tickets = append(view.Tickets, t)
	}
	return r.hook().Publish(view)
}

// adopt logs the session that the hook has seen take the run over. If the hook
// has lost its owner, the ledger gives it back.
func (r *Run) adopt() error {
	owner, err := r.hook().Owner()
	switch driver := r.Driver(); {
	case err == nil && owner.Session == driver.ID:
		return nil
	case owner.Session == "":
		return r.hook().SetOwner(roster.Note{Harness: string(driver.Harness), Session: driver.ID})
	}
	return r.append(&state.Session{ID: owner.Session, Harness: state.Name(owner.Harness)})
}

// release hands the run back to nobody, unless it is its owner that resumes it.
func (r *Run) release() error {
	if r.hook().Resuming().Take() || r.Driver().ID == "" {
		return nil
	}
	if err := r.hook().SetOwner(roster.Note{}); err != nil {
		return err
	}
	return r.append(&state.Session{})
}

const mendHook = "Tell the user, and stop. They must run `ratchet doctor`, mend what it finds, and resume in a new session"

// witnessed refuses a step of a hooked run that is taken in a session whose hook
// is silent. Each child there would die unattested, and use the rounds up.
func (r *Run) witnessed() error {
	inSession := os.Getenv("GROK_SESSION_ID")+os.Getenv("CLAUDE_CODE_SESSION_ID") != ""
	if r.Hooked && r.Proven() && inSession && r.Driver().ID == "" && !r.commanded() {
		return errors.New("this run is hooked, and the hook has not seen this session drive it. " + mendHook)
	}
	return nil
}

// commanded reports whether `spawn` can start every child.
func (r *Run) commanded() bool {
	return os.Getenv("RATCHET_AGENT") != "" || !slices.ContainsFunc(r.Models, func(m state.Model) bool { return m.Command == "" })
}

// claim returns the line for a child that is taking a ticket up.
func (r *Run) claim(t *state.Ticket) *state.Claim {
	holder, _ := r.hook().Holder(t.ID) // if it is damaged, the hook did not see the child
	return &state.Claim{Ticket: t.ID, Agent: cmp.Or(holder.Agent, holder.Session), Briefed: r.hook().Briefed(t.ID).IsSet()}
}

// attested reports whether a record comes from the child that its ticket was
// given to. The hook's word is good for one record.
func (r *Run) attested(t *state.Ticket) bool {
	return r.hook().UseAttestation(t.ID) || t.Attest == files.Hash([]byte(r.Caller.Secret))
}

// Repair makes the hook's files and the views again, from the ledger.
func (r *Run) Repair() error {
	if err := r.hook().DropDamaged(); err != nil {
		return err
	}
	return r.change(func() (err error) {
		for _, t := range r.Launched() {
			if t.Agent != "" && t.Attest == "" {
				note := roster.Note{Session: t.Session, Agent: t.Agent, Ticket: t.ID}
				err = errors.Join(err, r.hook().Rebind(note, t.Fate == state.Live))
			}
		}
		return errors.Join(err, r.writeViews())
	})
}

// maxBlocks is how often a session is turned back while the run does not move on.
const maxBlocks = 3

// TurnBack returns what to tell the owning session, which is about to stop, or ""
// to let it go. Answer is the text of [Run.Next].
func (r *Run) TurnBack(answer func() string) (string, error) {
	if err := r.changeNow(func() error { return nil }); err != nil && !errors.Is(err, files.ErrBusy) {
		return "", err
	}
	next := r.Next()
	if next.Status != state.Running {
		return "", nil
	}
	owner, _ := r.hook().Owner() // the hook has just read it
	blocks, err := r.hook().CountBlock(owner.Session, r.State.Progress)
	atWork := slices.ContainsFunc(r.Live(), func(t *state.Ticket) bool { return t.Claimed && !t.Late(r.now()) && !r.hook().Ended(t.ID).IsSet() })
	switch {
	case err != nil:
		return "", err
	case blocks <= maxBlocks:
		lead := "The run is not over, and only its cap ends it. Run `ratchet next`, and do what it says."
		if atWork {
			lead = "The run is not over, and children are at work. Do not start them again: wait for them, as `ratchet next` says."
		}
		return fmt.Sprintf("%s It now says:\n%s", lead, strings.TrimSpace(answer())), nil
	case atWork || len(r.Stalls) > 0 && r.Stalls[len(r.Stalls)-1].After == r.State.Progress:
		return "", nil // a harness wakes a session when its child ends, so that is no stall
	}
	return "", r.changeNow(func() error {
		return r.append(&state.Stall{Session: owner.Session, Round: next.Round, After: r.State.Progress, Due: next.Steps[0].Command})
	})
}
