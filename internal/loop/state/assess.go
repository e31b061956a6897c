package state

import (
	"fmt"
	"slices"
	"strings"

	"ratchet/internal/loop/ledger"
)

// This file decides what the sealed checks say of a candidate.

// BuildCheck names the result of a candidate that does not build, where an earlier version does.
// No check of the user's can have that name.
const BuildCheck Name = "run.json"

// An Execution is one build of a commit, and one run of some checks on it.
type Execution struct {
	Broken  string   // why it could not be built or served
	Results []Result // one for each check
}

func (x Execution) outcome(check Name) Outcome {
	return find(x.Results, func(r Result) bool { return r.Check == check }).Outcome
}

// A Runner builds a commit from a clean export, and runs checks on it.
type Runner func(commit string, checks []Check) Execution

// An assessment is [State.Assess] at work.
type assessment struct {
	*State
	base, commit string
	checks       []Check
	run          Runner
	got          Execution
	outage       *Outage
}

// Assess runs checks on a candidate. It returns their [Checked], or an [Outage] if they cannot be
// trusted now. A failure to build or to run counts against the candidate only if an earlier version
// then succeeds, and the candidate fails again after that.
func (s *State) Assess(r *Round, candidate *Ticket, checks []Check, run Runner) Event {
	a := assessment{State: s, base: r.Base, commit: candidate.Candidate().Commit}
	a.checks, a.run, a.got = checks, run, run(a.commit, checks)
	if a.got.Broken != "" || len(a.where(unrunnable)) > 0 {
		a.tryAgain()
	}
	// Elsewhere a binding check that fails removes the candidate, whatever the start commit does.
	if a.outage == nil && s.Kit >= keepsStart && a.commit != s.Start &&
		(r.Purpose == Begin || s.Rules().Pieces) {
		a.compareWithStart()
	}
	if a.outage != nil {
		return a.outage
	}
	return &Checked{
		Round: r.Number, Ticket: candidate.ID, Commit: a.commit,
		Built: a.got.Broken == "", Results: a.got.Results,
	}
}

func unrunnable(r Result) bool { return r.Outcome == Unrunnable }

// where returns the checks whose results on the candidate pass a test.
func (a *assessment) where(test func(Result) bool) []Check {
	return filter(a.checks, func(c Check) bool { return test(*a.result(c.Name)) })
}

func (a *assessment) result(check Name) *Result {
	same := func(r Result) bool { return r.Check == check }
	return &a.got.Results[slices.IndexFunc(a.got.Results, same)]
}

func (a *assessment) stop(cause string) { a.outage = &Outage{Step: DoSealRun, Cause: cause} }

const runsOnChampion = "it runs on the champion and not here: "

// tryAgain tries what could not run on the round's base, and then on the candidate once more.
func (a *assessment) tryAgain() {
	stuck := a.where(unrunnable)
	onBase := a.control(a.base, stuck)
	if a.outage != nil {
		return
	}
	again := a.run(a.commit, stuck)
	if a.got.Broken != "" { // then every check was stuck
		a.got.Broken = again.Broken
	}
	for _, result := range again.Results {
		*a.result(result.Check) = result
	}
	switch {
	case a.commit == a.Start && a.Defends && a.got.Broken != "":
		why := `the brief says start = "defends", but `
		if a.Rules().Measured {
			why = ""
		}
		a.stop(why + "the start commit does not run: " + a.got.Broken)
		return
	case a.base == a.Start && (a.Champion() == nil || !a.Defends):
		return // the start commit is no champion; see compareWithStart
	}
	for _, c := range a.where(unrunnable) {
		if result := a.result(c.Name); onBase.outcome(c.Name) != Unrunnable {
			result.Outcome, result.Line = Fail, runsOnChampion+result.Line
		}
	}
	if a.got.Broken != "" && onBase.Broken == "" && a.Kit >= keepsStart &&
		!slices.ContainsFunc(a.got.Results, Result.blocks) {
		a.failBuild()
	}
}

func (a *assessment) failBuild() {
	failed := Result{Check: BuildCheck, Outcome: Fail, Binding: true, Line: a.got.Broken}
	a.got.Results = append(a.got.Results, failed)
}

// control runs checks on an earlier version. If something that has worked in this run does not
// work now, that is an outage.
func (a *assessment) control(commit string, checks []Check) Execution {
	x := a.run(commit, checks)
	if x.Broken != "" && a.built(commit) {
		a.stop(a.nameOf(commit) + " ran before, but now " + x.Broken)
	}
	for _, c := range checks {
		if a.outage != nil || !c.Binding || x.outcome(c.Name) != Unrunnable {
			continue
		}
		// A check that only ever ran on another version is tried on that one.
		ran := a.ranOn(c.Name)
		if slices.Contains(ran, commit) ||
			len(ran) > 0 && a.run(last(ran), []Check{c}).outcome(c.Name) == Unrunnable {
			why := find(x.Results, func(r Result) bool { return r.Check == c.Name }).Line
			a.stop("the binding check " + string(c.Name) + " ran before, and cannot now: " + why)
		}
	}
	return x
}

// compareWithStart marks the results in which the candidate is worse than the start commit.
func (a *assessment) compareWithStart() {
	suspects := a.where(func(r Result) bool { return r.Binding && r.Outcome != Pass })
	if len(suspects) == 0 && a.got.Broken == "" {
		return
	}
	start := a.run(a.Start, suspects)
	if start.Broken != "" || slices.ContainsFunc(start.Results, unrunnable) {
		start = a.control(a.Start, suspects)
	}
	for _, c := range suspects {
		result := a.result(c.Name)
		if start.outcome(c.Name) == Pass || a.startPassed(c.Name) {
			result.Outcome, result.Regressed = Fail, true
		}
	}
	if a.got.Broken != "" && start.Broken == "" {
		if a.got.outcome(BuildCheck) == "" {
			a.failBuild()
		}
		a.result(BuildCheck).Regressed = true
	}
}

// startPassed reports whether the start commit has passed a check earlier in the run.
func (s *State) startPassed(check Name) bool {
	shows := func(r Result) bool { return r.Check == check && r.Regressed }
	return slices.ContainsFunc(s.Rounds, func(r *Round) bool {
		return slices.ContainsFunc(r.Checks, func(c Checked) bool {
			return slices.ContainsFunc(c.Results, shows)
		})
	})
}

// ranOn returns the commits on which a check has passed or failed in this run.
func (s *State) ranOn(check Name) (commits []string) {
	for _, r := range s.Rounds {
		for _, c := range r.Checks {
			switch result := find(c.Results, func(x Result) bool { return x.Check == check }); {
			case result.Regressed:
				commits = append(commits, s.Start)
			case strings.HasPrefix(result.Line, runsOnChampion):
				commits = append(commits, r.Base)
			case result.Outcome == Pass || result.Outcome == Fail:
				commits = append(commits, c.Commit)
			}
		}
	}
	return commits
}

// built reports whether a commit is known to have built in this run.
func (s *State) built(commit string) bool {
	for _, r := range s.Rounds {
		if promoted(r) && r.Closing.Verdict == Promoted && r.Closing.Champion.Commit == commit &&
			s.Kit < keepsStart { // such a ledger does not say, but a winner surely did
			return true
		}
		for _, c := range r.Checks {
			passed := func(x Result) bool { return x.Outcome == Pass }
			if c.Commit == commit && (c.Built || slices.ContainsFunc(c.Results, passed)) {
				return true
			}
		}
	}
	return commit == s.Start && s.startPassed(BuildCheck)
}

// lastChecked returns the latest results of a commit, which are empty if it has none.
func (s *State) lastChecked(commit string) (checked Checked) {
	for _, r := range s.Rounds {
		for _, c := range r.Checks {
			if c.Commit == commit {
				checked = c
			}
		}
	}
	return checked
}

// Unproven reports whether the champion, when it was checked, did not build or did not pass a
// binding check. It was kept because the start commit did no better, which may have been chance.
func (s *State) Unproven() bool {
	c := s.Champion()
	if c == nil || c.Commit == s.Start || s.Kit < keepsStart {
		return false
	}
	checked := s.lastChecked(c.Commit)
	doubtful := func(r Result) bool { return r.Binding && r.Outcome != Pass }
	return !checked.Built || slices.ContainsFunc(checked.Results, doubtful)
}

// Reassess compares an unproven champion with the start commit once more, before it lands. It
// returns a [Withholding], an [Outage], or nil if the champion may land.
func (s *State) Reassess(checks []Check, run Runner) Event {
	r := &Round{Opening: Opening{Purpose: Begin, Base: s.Start}}
	e := s.Assess(r, standIn("champion", s.Champion().Commit), checks, run)
	checked, ok := e.(*Checked)
	if !ok {
		return e
	} else if checked.Regressed() == "" {
		return nil
	}
	return &Withholding{Commit: checked.Commit, Check: checked.Regressed()}
}

// A Withholding keeps a champion from landing, since it fails a check that the start commit passes.
type Withholding struct {
	Commit string `json:"commit"`
	Check  Name   `json:"check"`
}

func (w *Withholding) apply(s *State, _ ledger.Line) error {
	s.Withheld = w
	return nil
}

func (w *Withholding) Error() string {
	return fmt.Sprintf("the champion is not landed: it fails the check %s, which the start commit "+
		"passes. To have it anyway, run `git merge %.12s`", w.Check, w.Commit)
}

// Withholds reports whether the champion is kept from landing.
func (s *State) Withholds() bool {
	c := s.Champion()
	return c != nil && s.Withheld != nil && s.Withheld.Commit == c.Commit && s.Landed != c.Commit
}
