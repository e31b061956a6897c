package report

import (
	"fmt"
	"slices"
	"strings"

	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// This file answers the first questions about a run: did it go well, is the work better, and is
// anyone needed? The report, the page, drive.sh and the notify command all lead with its answer.

// An Outcome is how a run stands, in one word.
type Outcome string

// The outcomes.
const (
	Running   Outcome = "running"
	Waiting   Outcome = "waiting" // for an outage to end
	Improved  Outcome = "improved"
	Unchanged Outcome = "unchanged"
	NeedsYou  Outcome = "needs-you"
	Faulted   Outcome = "faulted"
)

// Title returns the outcome as it begins a line.
func (o Outcome) Title() string {
	return strings.ToUpper(string(o[:1])) + strings.ReplaceAll(string(o[1:]), "-", " ")
}

// A Summary is the start of every account of a run.
type Summary struct {
	Outcome  Outcome    `json:"outcome"`
	Headline string     `json:"headline"`
	Over     bool       `json:"over"` // the run has no more rounds
	NeedsYou []Decision `json:"needs_you"`
	Warnings []string   `json:"warnings"`
}

// Summarise returns a run's summary.
func Summarise(r Run) Summary {
	s := Summary{Over: r.Answer.Status == state.Capped, NeedsYou: decisions(r), Warnings: warnings(r)}
	result, better := result(r)
	blocked := slices.ContainsFunc(s.NeedsYou, func(d Decision) bool { return d.Kind != NotLanded })
	switch s.Headline = headline(r, s.NeedsYou, result); {
	case r.Fault != nil:
		s.Outcome = Faulted
	case blocked:
		s.Outcome = NeedsYou
	case r.Answer.Waiting != nil:
		s.Outcome = Waiting
	case !s.Over:
		s.Outcome = Running
	case better:
		s.Outcome = Improved
	default:
		s.Outcome = Unchanged
	}
	return s
}

// headline puts the reason why a person is needed before the result. It may be all that they see.
func headline(r Run, needs []Decision, result string) string {
	if why := r.Answer.Halted; why != "" && r.Fault == nil {
		return leads[paused] + ", as " + strings.TrimSuffix(plain.Clip(plain.Squeeze(why), 140), ".")
	}
	for _, d := range needs {
		if lead, ok := leads[d.Kind]; ok && !agentsFailed(r) {
			return lead + ". " + result
		}
	}
	return result
}

// Wins counts the rounds in which a champion was beaten.
func Wins(s *state.State) (n int) {
	for _, r := range s.Rounds {
		if r.Closing != nil && r.Closing.Verdict == state.Promoted {
			n++
		}
	}
	return n
}

// result says what has become of the work so far, and whether that is an improvement.
func result(r Run) (text string, better bool) {
	rounds := plain.Count(len(r.Rounds)-len(r.Open()), "round")
	var gain *state.Gain
	if r.Metric != nil && r.Champion() != nil {
		gain = r.Gain()
	}
	switch {
	case r.Fault != nil && r.Champion() == nil:
		return "No champion is on record", false
	case len(r.Rounds) == 0:
		return "No round has begun yet", false
	case agentsFailed(r):
		return "The agents failed, and nothing was improved in " + rounds, false
	case panelsFailed(r):
		return "The judges failed calibration, and no attempt was judged in " + rounds, false
	case r.Rules().Pieces:
		return boardResult(r, rounds)
	case r.Champion() == nil && r.Answer.Status != state.Capped:
		return "There is no champion yet", false
	case r.Champion() == nil:
		return "There is no champion after " + rounds, false
	case gain != nil && gain.Pairs > 0:
		return gainResult(r.Metric.Name, gain)
	case Wins(r.State) > 0:
		return fmt.Sprintf("%s in %s", plain.Count(Wins(r.State), "improvement"), rounds), true
	case r.Defends:
		return "Nothing has beaten the start commit in " + rounds, false
	}
	return "Nothing has beaten the first build in " + rounds, false
}

func gainResult(metric state.Name, g *state.Gain) (text string, better bool) {
	if g.Low > 0 {
		return fmt.Sprintf("The metric %s is %s", metric, state.Change(g.Gain, g.Start)), true
	}
	if text = "No gain is shown in " + string(metric); g.IsLoss() {
		text += ": the champion measured worse"
	}
	return text, false
}

func boardResult(r Run, rounds string) (text string, better bool) {
	board, reached, shipped := r.Board(), 0, 0
	for _, b := range board {
		if b.Stop == state.Reached {
			if reached++; b.Shipped == b.Head {
				shipped++
			}
		}
	}
	text = fmt.Sprintf("%d of %s reached the bar in %s",
		reached, plain.Count(len(board), "piece"), rounds)
	if r.Answer.Status == state.Capped && shipped < reached {
		text += fmt.Sprintf(", and %d of those did not ship", reached-shipped)
	}
	return text, shipped == len(board)
}

// String returns the summary as Markdown.
func (s Summary) String() string {
	var out page
	out.line("**%s.** %s.", s.Outcome.Title(), s.Headline)
	list(&out, "Needs you", s.NeedsYou, Decision.String)
	list(&out, "Warnings", s.Warnings, func(w string) string { return w })
	return out.String()
}
