package loop

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"ratchet/adjudicate"
	"ratchet/internal/integrity"
	"ratchet/internal/layout"
	"ratchet/internal/loop/slate"
	"ratchet/internal/loop/state"
)

// Verify checks the chain, the anchor and every hash, and recomputes each verdict from its
// ballots. It only reads. It returns all the faults that it finds, each once.
func (r *Run) Verify() []string {
	if r.log.Torn != nil {
		r.Warnings = append(r.Warnings,
			"the ledger's last line was cut short by a crash; the next step sets it aside")
	}
	faults := []string{}
	for _, err := range append([]error{r.Fault}, verifier{r}.all()...) {
		if err != nil && !slices.Contains(faults, err.Error()) {
			faults = append(faults, err.Error())
		}
	}
	return faults
}

// A verifier compares a run's files with its ledger. Its lists have a nil for each check passed.
type verifier struct{ *Run }

func errOf[T any](_ T, err error) error { return err }

// frozen checks the criteria, the champion and the sealed checks. Every command does this much.
func (v verifier) frozen() (faults []error) {
	if criteria := v.State.Criteria; criteria != nil {
		faults = append(faults, errOf(v.dir.file(layout.Criteria, criteria.Hash)))
	}
	if c := v.State.Champion(); c != nil {
		faults = append(faults, v.champion(*c))
	}
	return append(faults, errOf(v.dir.tree(layout.Sealed, v.State.Sealed)))
}

// champion allows a missing ref: a clone has none, and the bundle brings it back.
func (v verifier) champion(c state.Champion) error {
	if _, err := v.dir.file(layout.Bundle(c.Folder), c.Checksum); err != nil {
		return err
	}
	ref := v.State.ChampionRef(c)
	commit, err := v.Repo.Line("rev-parse", "-q", "--verify", ref)
	if err == nil && commit != c.Commit {
		return integrity.Errorf("%s names %.10s, and the ledger names the champion %.10s",
			ref, commit, c.Commit)
	}
	return nil
}

func (v verifier) all() []error {
	s := v.State
	if s.Began.IsZero() {
		return nil
	}
	faults := append(v.frozen(), errOf(v.dir.tree(barOf(s, ""))))
	for _, piece := range s.Pieces {
		faults = append(faults, errOf(v.dir.tree(barOf(s, piece.Name))))
	}
	for _, c := range s.Champions {
		faults = append(faults, v.champion(c))
	}
	for _, round := range s.Rounds {
		for _, t := range round.Tickets {
			for _, record := range t.Records {
				faults = append(faults, v.record(t, record)...)
			}
		}
		if round.Slate != nil {
			faults = append(faults, v.round(round)...)
		}
	}
	return faults
}

func (v verifier) record(t *state.Ticket, record *state.Record) (faults []error) {
	for _, pack := range record.Packs {
		faults = append(faults, errOf(v.dir.pack(pack)), errOf(v.dir.packKey(pack)))
	}
	for _, a := range record.Assignments() {
		faults = append(faults, errOf(v.dir.gapFiles(a)))
	}
	if record.Script != "" {
		script := layout.InRound(t.Round, layout.CaptureScript)
		faults = append(faults, errOf(v.dir.file(script, record.Script)))
	}
	if record.Score != nil && record.Ticket == t.ID {
		score, err := v.score(t, state.Body[state.CalibrationBody](record).Ratings)
		_, altered := errors.AsType[integrity.Fault](err) // which is reported where the key is read
		if !altered && !reflect.DeepEqual(score, *record.Score) {
			const wrong = "the calibration score of %s is not what its ratings give"
			faults = append(faults, fmt.Errorf(wrong, t.Judge))
		}
	}
	return faults
}

func (v verifier) round(round *state.Round) (faults []error) {
	fault := func(format string, args ...any) {
		text := fmt.Sprintf(format, args...)
		faults = append(faults, fmt.Errorf("round %d: %s", round.Number, text))
	}
	for _, e := range round.Slate.Evidence {
		faults = append(faults, errOf(v.dir.evidence(round, e.Of)))
	}
	if made := round.Slate; made.Again != nil {
		first, err1 := v.dir.evidence(round, made.Again.Of)
		again, err2 := v.dir.tree(layout.Evidence(round.Number, secondCapture), made.Again.Hash)
		faults = append(faults, err1, err2)
		if err1 == nil && err2 == nil && !slices.Equal(slate.Changed(first, again), made.Unsteady) {
			fault("the ledger is wrong about which files differ between its two captures")
		}
	}
	key, err := v.dir.key(round)
	if s := round.Selection; s != nil && err == nil && (!slices.Equal(s.Order, key.RunOff) ||
		!reflect.DeepEqual(round.Select(key.RunOff), s.Selection)) {
		fault("the run-off's result is not what its ballots give")
	}
	for i, logged := range round.Verdicts {
		if err == nil && (i >= len(key.Panels) || key.Panels[i] != logged.Orders) {
			fault("the verdict's labels are not those of the key")
		}
		was, is := logged.Result, adjudicate.Duel(v.State.Panel(round, i, logged.Orders))
		if is.Verdict != was.Verdict || is.Escalate != was.Escalate ||
			!slices.Equal(is.Judges, was.Judges) {
			fault("the ledger says %s, and its ballots give %s", was.Verdict, is.Verdict)
		}
	}
	return append(faults, err)
}
