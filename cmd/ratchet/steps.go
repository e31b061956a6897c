package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"ratchet/adjudicate"
	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop"
	"ratchet/internal/loop/report"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

func next(c *cli.Context, r *loop.Run) error {
	answer := r.Next()
	codes := map[state.Status]int{state.Faulted: exitIntegrity, state.Unguarded: exitFailed}
	code := codes[answer.Status]
	return showThenExit(c, answer, func() { fmt.Print(nextText(r)) }, code != 0, code)
}

// nextText returns the next steps as shell comments and commands, which a script can run as is.
func nextText(r *loop.Run) string {
	var text strings.Builder
	line := func(format string, args ...any) {
		text.WriteString(plain.Line(fmt.Sprintf(format, args...)) + "\n")
	}
	answer := r.Next()
	line("# Round %d; the run is %s.", answer.Round, answer.Status)
	for _, s := range answer.Steps {
		line("# %s", s.Why)
		subagent := s.Do == state.DoSpawn && r.State.Model(s.Model).Command == "" &&
			os.Getenv(command.AgentVar) == ""
		switch {
		case answer.Status == state.Unguarded:
			continue
		case subagent && r.State.Hooked:
			line("#   as a subagent of type %s, with model %s and exactly this prompt: %s",
				s.Type, s.Model, s.Text)
			line("#   and then run `ratchet wait %s`", s.Ticket)
			continue
		case subagent:
			line("#   as a subagent, with exactly this text: %s", s.Text)
			line("#   and then run `ratchet wait %s`. Or, with an agent command in RATCHET_AGENT:",
				s.Ticket)
		}
		line("%s", s.Command)
	}
	return text.String()
}

func nextRound(c *cli.Context, r *loop.Run) error {
	round, err := r.NextRound()
	if round == nil {
		return err
	}
	return outcome(c, err, round.Opening, func() {
		aim := map[state.Purpose]string{
			state.Begin:    "to make what the run needs to begin",
			state.Assemble: "to smooth the pieces into a whole",
			state.Attempt:  "for a first build of " + string(round.Piece),
			state.Gather:   "to merge the pieces",
			state.Optimize: "for an attempt on the metric",
		}[round.Purpose]
		if round.Purpose == state.Begin && r.State.Rules().Measured {
			aim = "to check and measure the start commit"
		} else if round.Gap != nil {
			aim = fmt.Sprintf("for %s, on gap %s: %s",
				round.Piece, round.Gap.ID, plain.Clip(round.Aim.Text, 200))
		}
		say("Round %d is open, %s", round.Number, aim)
	})
}

func sealRun(c *cli.Context, r *loop.Run) error {
	round, err := r.SealRun(interruptible(c))
	if round == nil {
		return err
	}
	err = outcome(c, err, round.Checks, func() {
		for _, checked := range round.Checks {
			for _, result := range checked.Results {
				say("  %.12s, check %s", checked.Commit, report.Describe(result))
			}
		}
		if len(r.State.Checks) == 0 {
			say("  " + report.NoChecks)
		}
	})
	regressed := func(c state.Checked) bool { return c.Regressed() != "" }
	if err == nil && round.Blocked() &&
		(round.Purpose != state.Begin || slices.ContainsFunc(round.Checks, regressed)) {
		return exit(exitFailed)
	}
	return err
}

func makeSlate(c *cli.Context, r *loop.Run) error {
	round, err := r.Slate(interruptible(c))
	if round == nil || round.Slate == nil {
		return err
	}
	made := round.Slate
	return outcome(c, err, made, func() {
		say("  captured %s and the bar", plain.Count(len(made.Evidence)-1, "version"))
		for _, difference := range made.Differences {
			say("  the captures differ in form: %s", difference)
		}
		if len(made.Unsteady) > 0 {
			say("  two captures of %.10s differ in %s, so a difference there may be noise",
				made.Again.Of, plain.List(made.Unsteady, 10))
		}
	})
}

func adjudicateRound(c *cli.Context, r *loop.Run) error {
	round, err := r.Adjudicate()
	if round == nil {
		return err
	}
	result := round.Final()
	if s := round.Selection; result == nil {
		return outcome(c, err, s, func() {
			how := map[bool]string{true: ", by default"}[s.ByDefault]
			say("  run-off: %s goes on%s; criteria won: %v", s.Ticket, how, s.Won)
		})
	}
	return outcome(c, err, result, func() {
		say("  verdict: %s; %s", result.Verdict, result.Reason)
		if result.Escalate {
			say("  the judges disagree, so a second panel sits")
		}
	})
}

func merge(c *cli.Context, r *loop.Run) error {
	round, err := r.Merge()
	if round == nil {
		return err
	}
	return outcome(c, err, round.Joins, func() {
		for _, join := range round.Joins {
			if join.Commit != "" {
				say("  merged %s", join.Piece)
			} else {
				say("  %s conflicts in %s, for a builder to resolve",
					join.Piece, plain.List(join.Conflicts, 3))
			}
		}
	})
}

func runAdjudicate(c *cli.Context) error {
	if c.Bool("round") {
		return withRun(adjudicateRound)(c)
	}
	var given struct {
		adjudicate.Panel
		Ballots []struct {
			adjudicate.Ballot
			Rulings []state.Ruling `json:"rulings"` // which may have quotes, as in a record
		} `json:"ballots"`
	}
	data, err := files.ReadAll(os.Stdin, 8<<20)
	if err == nil {
		err = jsonx.Decode(data, &given)
	}
	for _, b := range given.Ballots {
		b.Ballot.Rulings = state.Each(b.Rulings, state.Ruling.Bare)
		given.Panel.Ballots = append(given.Panel.Ballots, b.Ballot)
	}
	result := adjudicate.Duel(given.Panel)
	if err != nil {
		result = adjudicate.Duel(adjudicate.Panel{}) // an empty panel is invalid
		result.Reason = err.Error()
	}
	_, err = os.Stdout.Write(jsonx.Encode(result))
	if err != nil || result.Verdict != adjudicate.Invalid {
		return err
	}
	return errors.New("the panel is invalid: " + result.Reason)
}

func promote(c *cli.Context, r *loop.Run) error {
	round, err := r.Promote()
	if round == nil {
		return err
	}
	return outcome(c, err, round.Closing, func() {
		fate := "there is no champion"
		if champion := r.State.Champion(); round.Closing.Champion != nil {
			fate = "the champion is now " + champion.Commit[:12]
		} else if champion != nil {
			fate = "the champion stays " + champion.Commit[:12]
		}
		if round.Purpose == state.Attempt {
			fate = round.Closing.Reason
		} else if round.Purpose == state.Gather && round.Closing.Champion == nil {
			fate = round.Closing.Reason + "; " + fate
		}
		if round.Closing.SetAside {
			fate += ", and gap " + string(round.Gap.ID) + " is set aside"
		}
		say("Round %d is closed: %s; %s.", round.Number, round.Closing.Verdict, fate)
	})
}
