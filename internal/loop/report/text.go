package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// This file writes the report as Markdown.

// A page is Markdown that is being written. No value put in a line can break out of it.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) {
	p.WriteString(plain.Line(fmt.Sprintf(format, args...)) + "\n")
}

// list writes a section, unless it has no items.
func list[T any](p *page, title string, items []T, describe func(T) string) {
	if len(items) > 0 {
		p.WriteString("\n## " + title + "\n\n")
	}
	for _, item := range items {
		p.line("- %s", describe(item))
	}
}

func gist(text string) string { return plain.Clip(plain.Squeeze(text), 200) }

// Describe returns one check's result as text.
func Describe(r state.Result) string {
	weight := "advisory"
	if r.Binding {
		weight = "binding"
	}
	if r.Outcome == state.Unrunnable {
		weight += "; it could not run, so it failed nobody"
	}
	return fmt.Sprintf("%s: %s (%s): %s", r.Check, r.Outcome, weight, r.Line)
}

// String returns the report as Markdown.
func (p *Report) String() string {
	var out page
	status := string(p.Status)
	if p.Board != nil && p.Status == state.Capped {
		status = "every piece has stopped"
	}
	out.line("# Run %s: %s", p.Run, status)
	out.WriteString("\n" + p.Summary.String() + "\n## The work\n\n" + plain.Quote(p.Goal) + "\n\n")
	judged, won, unproven := p.Board == nil, "won its duel", "is not duel-proven"
	if p.Metric != nil {
		judged, won, unproven = false, "won its test", "is the start commit"
		out.line("**%s**", p.Metric.Summary)
	}
	if c := p.Champion; c == nil && p.Fault != "" {
		out.line("No line before the fault names a champion. " +
			"`git for-each-ref refs/ratchet` lists the work that is kept.")
	} else if c == nil {
		out.line("There is no champion.")
	} else {
		out.line("The champion is %.12s, from round %d. It %s, and %s.", c.Commit, c.Round,
			map[bool]string{true: won, false: unproven}[c.DuelProven],
			map[bool]string{true: "has been landed", false: "has not been landed"}[c.Landed])
	}
	out.line("Spend: %s; %s.", p.Spend, p.Cap)
	if judged {
		out.line("Calibration: %d of %s passed.",
			p.Calibration.Passed, plain.Count(p.Calibration.Taken, "judge"))
	}
	if c := p.Citations; c.Rulings > 0 {
		out.line("Citations: %d of %s (%.0f%%) had a quote, which was checked against its file.",
			c.Checked, plain.Count(c.Rulings, "ruling"), 100*c.Share)
	}
	if w := p.Whole; w != nil && w.Assembled {
		out.line("It was assembled, and won a duel on all the criteria; the evidence is in %s.",
			w.Evidence)
	} else if w != nil {
		out.line("Only pieces were verified. "+
			"The last verified whole is %.12s, from round %d, at %s.", w.Commit, w.Round, w.Ref)
	}
	list(&out, "The board", p.Board, standing)
	list(&out, "Pieces", p.Pieces, func(row PieceRow) string {
		return fmt.Sprintf("%s: %s; its open gap: %s", row.Piece, row.Score(), gist(row.Gap))
	})
	list(&out, "Rounds", p.Rounds, Row.String)
	if p.Champion != nil {
		list(&out, "Sealed checks on the champion", p.Champion.Checks, Describe)
	}
	list(&out, setAsideTitle, p.SetAside, Aside.String)
	list(&out, "Dead children", p.Dead, func(l Loss) string {
		text := fmt.Sprintf("round %d, %s: %s. %s", l.Round, l.Ticket, l.Cause, l.Error)
		return strings.TrimSuffix(text, ". ")
	})
	list(&out, "Outages", p.Outages, func(t *state.Trouble) string {
		return fmt.Sprintf("from %s, %s failed in %s: %s",
			t.Since.Format(time.RFC3339), t.What, plain.Count(t.Tries, "attempt"), t.Cause)
	})
	list(&out, "Stalls", p.Stalls, func(s state.Stall) string {
		who := "the session"
		if s.Session == "" {
			who = "drive.sh"
		}
		return fmt.Sprintf("round %d: %s stopped with `%s` still to run", s.Round, who, s.Due)
	})
	list(&out, "Told to read", p.Reading, RoleLoad.String)
	list(&out, "Notes", p.Notes, DescribeNote)
	if judged {
		entered, never := p.Coverage.Entered, p.Coverage.NeverEntered
		list(&out, "Coverage", []string{
			fmt.Sprintf("%d entered: %s", len(entered), plain.List(entered, 4)),
			fmt.Sprintf("%d never entered: %s", len(never), plain.List(never, 4)),
		}, func(s string) string { return strings.TrimSuffix(s, ": ") })
	}
	list(&out, "Limits", p.OtherLimits(), gist)
	list(&out, "Guarantees", p.Guarantees, Guarantee.String)
	return out.String()
}

// OtherLimits returns those that are not among the warnings, and the floors that were not run.
func (p *Report) OtherLimits() []string {
	isWarning := func(limit string) bool { return slices.Contains(p.Warnings, limit) }
	limits := slices.DeleteFunc(slices.Clone(p.Limits), isWarning)
	if p.Metric == nil {
		limits = append(limits, notRun(p.Floors)...)
	}
	return limits
}

func standing(b state.Standing) string {
	text := fmt.Sprintf("%s is under way", b.Piece)
	if b.Stop == state.Reached {
		text = fmt.Sprintf("%s reached the bar (%s)", b.Piece, b.Why)
	} else if b.Stop != "" {
		why := strings.TrimSuffix(gist(b.Why), ".")
		text = fmt.Sprintf("%s did not reach the bar (%s): %s", b.Piece, b.Stop, why)
	}
	text += fmt.Sprintf(". %s left of its own limit", plain.Count(max(b.Left, 0), "round"))
	if len(b.History) > 0 {
		text += "; so far: " + plain.List(b.History, len(b.History))
	}
	return text + "."
}

func (row Row) String() string {
	text := fmt.Sprintf("%d %s: **%s**, %s", row.Round, row.Piece, row.Verdict, row.Reason)
	text = strings.Replace(strings.TrimSuffix(text, ", "), " :", ":", 1)
	if row.RunOff != nil && row.RunOff.ByDefault {
		text += "; the run-off went by default"
	}
	if row.Purpose == state.Gather && row.Grade != nil {
		text += fmt.Sprintf("; a critic of the whole found: %s, and the gap: %s",
			row.Grade.Verdict, gist(row.Grade.Gap.Text))
	}
	if len(row.Duels) > 1 {
		text += ", after an escalation"
	}
	for _, attempt := range row.Candidates {
		if m := attempt.Measured; row.Purpose == state.Optimize {
			text += ". Tried: " + strings.TrimSuffix(gist(attempt.Direction), ".")
			if m != nil {
				text += "; it measured " + m.String()
			}
		}
		for _, check := range attempt.Checks {
			remark := "; " + string(check.Check) + " could not run"
			if check.Outcome == state.Unrunnable && !strings.Contains(text, remark) {
				text += remark
			}
		}
	}
	if row.Pick != nil && !row.Pick.Blind {
		text += "; the critic's pick was not blind"
		if told := row.Pick.CouldTell; told != nil && *told {
			text += ", as it could tell which was the bar"
		}
	}
	if row.Gap != "" {
		text += fmt.Sprintf(". Gap %s: %s", row.GapID, plain.Clip(gist(row.Gap), 80))
	}
	return text
}

// DescribeNote returns a note as text, with what it is about.
func DescribeNote(n state.Note) string {
	about := ""
	switch {
	case n.Read:
		about = fmt.Sprintf("the body of check %s was read: ", n.Check)
	case n.Check != "":
		about = fmt.Sprintf("on check %s: ", n.Check)
	case n.Criterion != "":
		about = fmt.Sprintf("on criterion %s: ", n.Criterion)
	}
	return about + plain.Squeeze(n.Text)
}
