package loop

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"ratchet/adjudicate"
	"ratchet/internal/integrity"
	"ratchet/internal/loop/slate"
	"ratchet/internal/loop/state"
)

// checkFrozen holds the criteria, the check bodies and the champion to the
// record. Every command does this much. Those that hold give nil.
func (r *Run) checkFrozen() (faults []error) {
	if r.Criteria != nil {
		_, err := r.keptFile(r.path(criteriaFile), r.Criteria.Hash)
		faults = append(faults, err)
	}
	_, err := r.kept(r.path("sealed"), r.Sealed)
	if c := r.Champion(); c != nil {
		faults = append(faults, r.checkChampion(*c))
	}
	return append(faults, err)
}

func (r *Run) bundle(c state.Champion) string {
	return r.path("champions", c.Folder, "champion.bundle")
}

func (r *Run) championRef(c state.Champion) string {
	return fmt.Sprintf("refs/ratchet/%s/champions/%d", r.ID, c.Round)
}

// checkChampion takes a missing ref for no fault: a clone has none, and the
// bundle brings it back.
func (r *Run) checkChampion(c state.Champion) error {
	if _, err := r.keptFile(r.bundle(c), c.Checksum); err != nil {
		return err
	}
	if commit, err := r.Repo.Line("rev-parse", "-q", "--verify", r.championRef(c)); err == nil && commit != c.Commit {
		return integrity.Errorf("%s names %.10s, and the ledger names the champion %.10s", r.championRef(c), commit, c.Commit)
	}
	return nil
}

// Verify checks the chain, the anchor and every hash, and works out each verdict
// again from its ballots. It only reads. It returns all the faults that it finds.
func (r *Run) Verify() []error {
	faults := append([]error{r.Fault}, r.checkAll()...)
	if r.log.Torn != nil {
		r.Warnings = append(r.Warnings, "the ledger's last line was cut short by a crash; the next step sets it aside")
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(faults, func(err error) bool {
		drop := err == nil || seen[err.Error()]
		if !drop {
			seen[err.Error()] = true
		}
		return drop
	})
}

func (r *Run) checkAll() (faults []error) {
	if r.Began.IsZero() {
		return nil
	}
	_, err := r.kept(r.path("bar"), r.Bar.Hash)
	faults = append(r.checkFrozen(), err)
	for _, piece := range r.Pieces {
		_, err := r.kept(r.bar(&state.Round{Opening: state.Opening{Piece: piece.Name}}))
		faults = append(faults, err)
	}
	for _, c := range r.Champions {
		faults = append(faults, r.checkChampion(c))
	}
	keys := map[string]slate.PackKey{}
	for _, round := range r.Rounds {
		for _, t := range round.Tickets {
			for _, record := range t.Records {
				faults = append(faults, r.checkRecord(t, record, keys)...)
			}
		}
		faults = append(faults, r.checkRound(round)...)
	}
	return faults
}

func (r *Run) checkRecord(t *state.Ticket, record *state.Record, keys map[string]slate.PackKey) (faults []error) {
	for _, pack := range record.Packs {
		_, err := r.kept(r.path("packs", pack.ID), pack.Hash)
		key, keyErr := r.packKey(pack)
		faults, keys[pack.ID] = append(faults, err, keyErr), key
	}
	if record.Script != "" {
		_, err := r.keptFile(r.roundPath(t.Round, captureScript), record.Script)
		faults = append(faults, err)
	}
	if key := keys[t.Pack]; record.Score != nil && record.Ticket == t.ID && key.Items != nil {
		if score, _ := adjudicate.Calibrate(key.Items, state.Body[state.CalibrationBody](record).Ratings); !reflect.DeepEqual(score, *record.Score) {
			faults = append(faults, fmt.Errorf("the calibration score of %s is not what its ratings give", t.Judge))
		}
	}
	return faults
}

func (r *Run) checkRound(round *state.Round) (faults []error) {
	if round.Slate == nil {
		return nil
	}
	for _, e := range round.Slate.Evidence {
		_, err := r.evidence(round, e.Of)
		faults = append(faults, err)
	}
	faults = append(faults, r.checkAgain(round))
	key, err := r.key(round)
	if s := round.Selection; s != nil && err == nil && (!slices.Equal(s.Order, key.RunOff) || !reflect.DeepEqual(round.Select(key.RunOff), s.Selection)) {
		faults = append(faults, fmt.Errorf("round %d: the run-off's result is not what its ballots give", round.Number))
	}
	for i, v := range round.Verdicts {
		if err == nil && (i >= len(key.Panels) || key.Panels[i] != v.Orders) {
			faults = append(faults, fmt.Errorf("round %d: the verdict's labels are not those of the key", round.Number))
		}
		if again := adjudicate.Duel(r.Panel(round, i, v.Orders)); again.Verdict != v.Result.Verdict ||
			again.Escalate != v.Result.Escalate || !slices.Equal(again.Judges, v.Result.Judges) {
			faults = append(faults, fmt.Errorf("round %d: the ledger says %s, and its ballots give %s", round.Number, v.Result.Verdict, again.Verdict))
		}
	}
	return append(faults, err)
}

// checkAgain holds a slate's second capture, and what is said of it, to the record.
func (r *Run) checkAgain(round *state.Round) error {
	made := round.Slate
	if made.Again == nil {
		return nil
	}
	first, firstErr := r.evidence(round, made.Again.Of)
	again, err := r.kept(r.againPath(round), made.Again.Hash)
	if err = cmp.Or(firstErr, err); err == nil && !slices.Equal(slate.Changed(first, again), made.Unsteady) {
		err = fmt.Errorf("round %d: the files that the ledger calls unsteady are not those in which its two captures differ", round.Number)
	}
	return err
}

// restore brings the champion back from its bundle, if the repository lacks it.
func (r *Run) restore(c state.Champion) error {
	if _, err := r.Repo.Commit(c.Commit); err != nil {
		if _, err := r.Repo.Run("bundle", "unbundle", r.bundle(c)); err != nil {
			return fmt.Errorf("cannot restore the champion from its bundle: %w; copy the repository together with gauntlet/", err)
		}
	}
	_, err := r.Repo.Run("update-ref", r.championRef(c), c.Commit)
	return err
}
