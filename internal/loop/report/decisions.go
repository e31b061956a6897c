package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// This file lists what a person must decide about a run.

// A Decision is one such thing, with the command that goes on.
type Decision struct {
	Kind    Kind     `json:"kind"`
	Text    string   `json:"text"`
	Options []string `json:"options,omitempty"` // the first is what happens if nothing is done
	Command string   `json:"command"`
	// Routine is set if a driver runs the command by itself, and nothing is known to be in the way.
	Routine bool `json:"-"`
}

// A Kind names a decision in a word or two.
type Kind string

// The kinds of decision.
const (
	fault      Kind = "Integrity fault"
	unguarded  Kind = "Unguarded"
	paused     Kind = "Paused"
	stalled    Kind = "Stalled"
	parked     Kind = "Parked"
	escalated  Kind = "Escalated"
	notStarted Kind = "Not started"
	notShipped Kind = "Not shipped"
	failed     Kind = "Failed"
	withheld   Kind = "Withheld"
	// NotLanded is the one kind that does not make the outcome [NeedsYou].
	NotLanded Kind = "Not landed"
)

// leads has what a headline begins with, for the kinds that the run's result does not give away.
var leads = map[Kind]string{
	fault: "An integrity fault has stopped the run", unguarded: "The hook does not guard the run",
	paused: "The run is paused", stalled: "The run has stalled", parked: "A piece is parked",
	escalated: "A piece needs your permission", notStarted: "A piece could not start",
	withheld: "The champion is held back",
}

func (d Decision) String() string {
	text := fmt.Sprintf("**%s:** %s.", d.Kind, strings.TrimSuffix(plain.Squeeze(d.Text), "."))
	if len(d.Options) > 0 {
		text += fmt.Sprintf(" Your options: %s (the default); %s.",
			d.Options[0], strings.Join(d.Options[1:], "; "))
	}
	return text + " Run " + plain.Code(d.Command) + "."
}

// Quiet is how long a run may go with no news, and no agent within its deadline, before it is said
// to have stalled.
const Quiet = 15 * time.Minute

const (
	resume   = "ratchet loop resume"
	restart  = "ratchet loop init --archive " + layout.Brief
	ownAgent = "AGENT COMMAND" // stands for a command that is not on record
)

func lacksCommand(m state.Model) bool { return m.Command == "" }

// GoOn returns the command that has a run go on, after any that must come first.
func GoOn(s *state.State, first ...string) string {
	drive := "sh " + layout.Drive
	switch {
	case s.Driver().ID != "" || s.Hooked && slices.ContainsFunc(s.Models, lacksCommand):
		drive = resume // a session then takes the run up again
	case slices.ContainsFunc(s.Models, lacksCommand):
		drive += " '" + ownAgent + "'"
	}
	return strings.Join(slices.Compact(append(first, drive)), " && ")
}

// Hint says what a person must fill in before they run a command from [GoOn], or is "".
func Hint(command string) string {
	if !strings.Contains(command, ownAgent) {
		return ""
	}
	return "Put your agent's command in place of " + ownAgent
}

// decider collects the decisions on one run.
type decider struct {
	Run
	all []Decision
}

func (d *decider) add(kind Kind, command, format string, args ...any) {
	text := strings.TrimSuffix(fmt.Sprintf(format, args...), ".")
	if hint := Hint(command); hint != "" {
		text += ". " + hint
	}
	d.all = append(d.all, Decision{Kind: kind, Text: text, Command: command})
}

// ifBriefIsWrong says how to correct a mistake in the brief, if the agents' commands come from it.
func (d *decider) ifBriefIsWrong() string {
	if !slices.ContainsFunc(d.Models, func(m state.Model) bool { return !lacksCommand(m) }) {
		return ""
	}
	text := ". A run does not read its brief again: if the mistake is in there, correct it, "
	if Wins(d.State) > 0 {
		text += "keep the champion with `ratchet land`, "
	}
	return text + "and start anew with `ratchet loop init --archive` and the brief's path"
}

func decisions(r Run) []Decision {
	d := &decider{r, []Decision{}}
	if r.Fault != nil {
		d.add(fault, "ratchet land", "%v. The run has stopped, and can only deliver "+
			"the last champion that is intact", r.Fault)
		return d.all
	}
	d.stopped()
	d.pieces()
	if r.Answer.Status == state.Capped {
		d.ended()
	}
	return d.all
}

// stopped adds why a run that is not over does not go on.
func (d *decider) stopped() {
	inTime := func(t *state.Ticket) bool { return !t.Late(d.Now) }
	switch a := d.Answer; {
	case a.Status == state.Unguarded:
		d.add(unguarded, "ratchet doctor", "%s", a.Steps[0].Why)
	case a.Halted != "":
		d.add(paused, GoOn(d.State), "%s%s", strings.TrimSuffix(a.Halted, "."), d.ifBriefIsWrong())
	case a.Status == state.Paused:
		d.add(paused, GoOn(d.State, resume), "The run is paused")
	case a.Status != state.Running:
	case d.Stalled() && d.Stalls[len(d.Stalls)-1].Session == "":
		d.add(stalled, GoOn(d.State), "drive.sh gave up with work still to do. Fix the error that it printed")
	case d.Stalled():
		d.add(stalled, GoOn(d.State), "the session that drove the run stopped with work still to do")
	case d.Progress > 1 && !d.Busy && !slices.ContainsFunc(d.Live(), inTime) &&
		d.Now.Sub(d.Expected()) > Quiet:
		d.add(stalled, GoOn(d.State), "nothing has happened since %s, and no agent is at work",
			d.Last.Local().Format("2 Jan 15:04"))
	}
}

// Expected returns the time from which there should be news: that of the last, or of the next try
// after an outage.
func (r Run) Expected() time.Time {
	if t := r.Answer.Waiting; t != nil && t.Until.After(r.Last) {
		return t.Until
	}
	return r.Last
}

func (d *decider) pieces() {
	for _, b := range d.Board() {
		look := restart
		if b.Ref != "" {
			look = "git switch -c " + plain.Word("piece-"+string(b.Piece)) + " " + plain.Word(b.Ref)
		}
		switch b.Stop {
		case state.Parked:
			d.add(parked, look, "the piece %s has stopped, as %s", b.Piece, b.Why)
		case state.NeedsOwner:
			d.add(escalated, look, "the piece %s needs your permission: %s", b.Piece, b.Why)
		case state.NotStarted:
			d.add(notStarted, look, "the piece %s could not start: %s", b.Piece, b.Why)
		}
		if b.Options != nil {
			d.all[len(d.all)-1].Options = b.Options
		}
		if d.Answer.Status == state.Capped && b.Head != b.Shipped {
			d.add(notShipped, "git merge "+plain.Word(b.Ref), "the last build of the piece %s is "+
				"not in the champion: %s. It is on %s", b.Piece, whyLeftOut(b), b.Ref)
		}
	}
}

func whyLeftOut(b state.Standing) string {
	if b.Conflicted {
		return "nobody settled its conflict at the merge"
	}
	return "it, or the merged work, did not pass what the start commit passes"
}

func (d *decider) ended() {
	extend := fmt.Sprint("ratchet loop extend --rounds ", max(d.Cap.Rounds, len(d.Rounds))+5)
	if d.Cap.Dollars > 0 {
		extend += fmt.Sprintf(" --dollars %.2f", 2*d.Cap.Dollars)
	}
	again, advice := GoOn(d.State, extend), d.ifBriefIsWrong()
	if d.Rules().Pieces { // its pieces have used their own rounds up
		again, advice = GoOn(d.State, restart), ""
	}
	c := d.Champion()
	if d.Withholds() {
		d.add(withheld, fmt.Sprintf("git merge %.12s", c.Commit), "the champion is not landed: "+
			"it fails the check %s, which the start commit passes. You can have it anyway", d.Withheld.Check)
	}
	switch {
	case agentsFailed(d.Run):
		d.add(failed, again, "the agents kept dying. %s. Fix that, and go on%s",
			lastDeath(d.State), advice)
	case c == nil && len(d.all) == 0:
		d.add(failed, again, "no round made a champion; the last ended as %s",
			d.Rounds[len(d.Rounds)-1].Closing.Reason)
	case panelsFailed(d.Run):
		d.add(failed, again, "too few judges passed calibration for any duel to count. The report "+
			"shows which models failed it%s", advice)
	case d.MeasuredWorse() && d.Landed != c.Commit:
		d.add(NotLanded, "ratchet land", "the champion measured worse than the start commit, and so "+
			"is not in your work tree. You can have it anyway")
	case !d.Withholds() && d.Answer.Has(state.DoLand) && c.Commit != d.Start:
		d.toLand(*c)
	}
}

func (d *decider) toLand(c state.Champion) {
	const text = "the champion is not in your work tree yet"
	if d.Obstacle != nil {
		if err := d.Obstacle(c); err != nil {
			d.add(NotLanded, "ratchet land", "%s: %v first", text, err)
			return
		}
	}
	d.all = append(d.all, Decision{Kind: NotLanded, Text: text, Command: "ratchet land", Routine: true})
}
