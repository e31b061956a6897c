package loop

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/loop/hookstate"
	"ratchet/internal/loop/roles"
	"ratchet/internal/loop/state"
)

// A hookLink keeps the ledger and the hook's files in sync.
type hookLink struct{ *Run }

// publish tells the hook how the run stands.
func (r hookLink) publish() error {
	next := r.Next()
	view := roles.Roster{
		Running: next.Status == state.Running,
		Paused:  r.State.Paused && r.Fault == nil || next.Halted != "",
		Owned:   r.State.Driver().ID != "", Hooked: r.State.Hooked, Fresh: len(r.log.Lines) == 1,
		Sealed: []string{}, Tickets: []roles.Ticket{},
	}
	for _, check := range r.State.Checks {
		view.Sealed = append(view.Sealed, check.Path)
	}
	if m := r.State.Metric; m != nil {
		view.Sealed = append(view.Sealed, m.Path)
	}
	if next.Status == state.Running { // the roster must still be right when a wait is over
		next = r.State.Pending(r.now())
	}
	for _, step := range next.Steps {
		if step.Ticket == "" {
			continue
		}
		t := roles.Ticket{ID: step.Ticket, Role: roles.Role(step.Role)}
		t.Probe = len(r.State.Rounds) == 0
		// A ticket that only `wait` has launched may still need its child.
		launched := r.State.Ticket(t.ID)
		if launched == nil || !launched.Claimed && launched.Attest == "" {
			t.Text = state.SpawnText(t.ID)
		}
		if len(r.State.Models) > 1 {
			t.Model = step.Model
		}
		view.Tickets = append(view.Tickets, t)
	}
	return r.dir.hook().Publish(view)
}

// adopt logs the session that the hook has seen take the run over. If the hook's owner file is
// lost, adopt restores it from the ledger.
func (r hookLink) adopt() error {
	owner, err := r.dir.hook().Owner()
	switch driver := r.State.Driver(); {
	case err == nil && owner.Session == driver.ID:
		return nil
	case owner.Session == "":
		owner = hookstate.Note{Harness: string(driver.Harness), Session: driver.ID}
		return r.dir.hook().SetOwner(owner)
	}
	return r.append(&state.Session{ID: owner.Session, Harness: state.Name(owner.Harness)})
}

// release leaves the run with no owner, unless it is the owner that is resuming it.
func (r hookLink) release() error {
	if r.dir.hook().Resuming().Take() || r.State.Driver().ID == "" {
		return nil
	}
	if err := r.dir.hook().SetOwner(hookstate.Note{}); err != nil {
		return err
	}
	return r.append(&state.Session{})
}

// requireHook refuses a step of a hooked run in a session whose hook is not running. No child there
// could record anything, and their deaths would use the rounds up.
func (r hookLink) requireHook() error {
	s := r.State
	session, _ := harness.Caller()
	needsSubagents := os.Getenv(command.AgentVar) == "" &&
		slices.ContainsFunc(s.Models, func(m state.Model) bool { return m.Command == "" })
	if s.Hooked && s.Proven() && session != "" && s.Driver().ID == "" && needsSubagents {
		return errors.New("this run is hooked, and the hook has not seen this session drive it. " +
			state.FixHook)
	}
	return nil
}

// claim returns the ledger line for a child that is claiming a ticket.
func (r hookLink) claim(t *state.Ticket) *state.Claim {
	holder, _ := r.dir.hook().Holder(t.ID) // if it is damaged, the hook did not see the child
	briefed := r.dir.hook().Briefed(t.ID).IsSet()
	return &state.Claim{Ticket: t.ID, Agent: cmp.Or(holder.Agent, holder.Session), Briefed: briefed}
}

// attested reports whether a record comes from the child that its ticket was
// given to. Each of the hook's attestations is good for one record.
func (r hookLink) attested(t *state.Ticket) bool {
	return r.dir.hook().UseAttestation(t.ID) || t.Attest == files.Hash([]byte(r.Caller.Secret))
}

// Repair makes the hook's files and the views again, from the ledger.
func (r *Run) Repair() error {
	if err := r.dir.hook().DropDamaged(); err != nil {
		return err
	}
	return r.change(func() (err error) {
		for _, t := range r.State.Launched() {
			if t.Agent != "" && t.Attest == "" {
				note := hookstate.Note{Session: t.Session, Agent: t.Agent, Ticket: t.ID}
				err = errors.Join(err, r.dir.hook().Rebind(note, t.Fate == state.Live))
			}
		}
		return errors.Join(err, r.writeViews())
	})
}

// maxBlocks is how often a session is turned back while the run does not advance.
const maxBlocks = 3

// TurnBack returns what to tell the owning session, which is about to stop, or ""
// to let it stop. Answer returns the text of [Run.Next].
func (r *Run) TurnBack(answer func() string) (string, error) {
	err := r.changeBy(files.TryLocked, func() error { return nil })
	if err != nil && !errors.Is(err, files.ErrBusy) {
		return "", err
	}
	next := r.Next()
	if next.Status != state.Running {
		return "", nil
	}
	owner, _ := r.dir.hook().Owner() // the hook has just read it
	blocks, err := r.dir.hook().CountBlock(owner.Session, r.State.Progress)
	switch {
	case err != nil:
		return "", err
	case blocks <= maxBlocks:
		lead := "The run is not over, and only its cap ends it. " +
			"Run `ratchet next`, and do what it says."
		if r.childAtWork() {
			lead = "The run is not over, and children are at work. Do not start them again: " +
				"wait for them, as `ratchet next` says."
		}
		return fmt.Sprintf("%s It now says:\n%s", lead, strings.TrimSpace(answer())), nil
	}
	return "", r.Stall(owner.Session)
}

func (r *Run) childAtWork() bool {
	return slices.ContainsFunc(r.State.Live(), func(t *state.Ticket) bool {
		return t.Claimed && !t.Late(r.now()) && !r.dir.hook().Ended(t.ID).IsSet()
	})
}

// Stall logs that a session, or with "" drive.sh, has stopped driving a run that is not over. A
// harness wakes a session when its child ends, so it is no stall while one is at work.
func (r *Run) Stall(session string) error {
	next := r.Next()
	if next.Status != state.Running || r.childAtWork() || r.State.Stalled() {
		return nil
	}
	return r.changeBy(files.TryLocked, func() error {
		stall := state.Stall{Session: session, Round: next.Round}
		stall.After, stall.Due = r.State.Progress, next.Steps[0].Command
		return r.append(&stall)
	})
}
