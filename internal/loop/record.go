package loop

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"ratchet/adjudicate"
	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
	"ratchet/kit"
	"ratchet/schemas"
)

const maxRecord = 1 << 20

// A Receipt is the answer to a record.
type Receipt struct {
	Part     state.Part `json:"part"`
	Repeat   bool       `json:"repeat,omitempty"` // it had been recorded before
	Attested bool       `json:"attested"`
	Packet   string     `json:"packet,omitempty"` // for the ticket's next record, if it takes one
}

// Record checks a child's result, by schema and against the run, and logs it. A
// refusal names the field to mend, and changes nothing.
func (r *Run) Record(id string, in io.Reader) (receipt Receipt, err error) {
	data, err := files.ReadAll(in, maxRecord)
	if err != nil {
		return receipt, fmt.Errorf("the record is refused: %w; shorten it", err)
	}
	digest := files.Hash(bytes.TrimSpace(plain.TrimBOM(data)))[:24]
	err = r.change(func() error {
		t, err := r.held(id)
		if err != nil {
			return err
		}
		if t == nil || !t.Claimed {
			return fmt.Errorf("ticket %.40q has not been taken up; run `ratchet packet` with it first", id)
		}
		i := slices.IndexFunc(t.Records, func(earlier *state.Record) bool { return earlier.Digest == digest })
		if receipt.Repeat = i >= 0; !receipt.Repeat {
			if i, err = len(t.Records), r.accept(t, data, digest); err != nil {
				return err
			}
		}
		receipt.Part, receipt.Attested = t.Records[i].Part, t.Records[i].Attested
		if r.usable(t) == nil {
			receipt.Packet, err = r.packet(t)
		}
		return err
	})
	return receipt, err
}

func (r *Run) accept(t *state.Ticket, data []byte, digest string) error {
	if err := r.usable(t); err != nil {
		return err
	}
	s := &submission{Run: r, ticket: t, round: r.round(t), data: data}
	s.record = state.Record{Ticket: t.ID, Part: t.Due(), Digest: digest, Attested: r.attested(t)}
	if r.Hooked && !s.record.Attested && t.Job != state.Probe { // whose record is how a silent hook is found out
		return fmt.Errorf("the record is refused: %w", errUnattested)
	}
	err := map[state.Part]func() error{
		state.PartBuild: take(s, s.build), state.PartCriteria: take(s, s.criteria), state.PartCapture: take(s, s.captureScript),
		state.PartRubric: take(s, s.rubric), state.PartPacks: take(s, s.packs), state.PartCalibration: take(s, s.calibration),
		state.PartExpect: take(s, s.expect), state.PartBallot: take(s, s.ballot), state.PartPick: take(s, s.pick),
		state.PartCritique: take(s, s.critique), state.PartRunOff: take(s, s.runOff), state.PartSeam: take(s, s.seam),
		state.PartGrade: take(s, s.grade), state.PartProbe: take(s, s.probe),
	}[t.Due()]()
	if err != nil {
		return fmt.Errorf("the %s record is refused: %w; mend that and send it again (`ratchet packet %s` has an example)", t.Due(), err, t.ID)
	}
	return r.append(&s.record)
}

var errUnattested = errors.New("the hook did not see its ticket's child send it. That child must run `ratchet record` itself, in the foreground and not from a script")

// A submission is a record that is being checked.
type submission struct {
	*Run
	ticket *state.Ticket
	round  *state.Round
	data   []byte
	record state.Record
}

// take decodes a submission, holds it to its schema, and has check look at the rest.
func take[T any](s *submission, check func(*T) error) func() error {
	return func() error {
		body := new(T)
		if err := jsonx.Decode(s.data, body); err != nil {
			return err
		}
		// As it was decoded, so that letter case does not matter, and what is missing is blank.
		s.record.Body = bytes.TrimSpace(jsonx.EncodeLine(body))
		faults, err := schemas.Faults("record-"+string(s.record.Part), s.record.Body)
		if len(faults) > 0 {
			return fmt.Errorf("%s", plain.List(faultTexts(faults), 4))
		}
		if field := kit.Unfilled(string(s.record.Part), s.record.Body); field != "" {
			return fmt.Errorf("%s: is still the example's text, and needs your own", field)
		}
		return cmp.Or(err, check(body))
	}
}

func faultTexts(faults []schemas.Fault) (texts []string) {
	for _, f := range faults {
		texts = append(texts, f.String())
	}
	return texts
}

// cover requires that a list has an entry for each of the criteria, once.
func cover[T any](field string, criteria []state.Criterion, list []T, id func(T) state.Name) error {
	var named []string
	for _, item := range list {
		named = append(named, string(id(item)))
	}
	if err := adjudicate.Cover(state.IDs(criteria), named); err != nil {
		return fmt.Errorf("%s: %w", field, err)
	}
	return nil
}

func (s *submission) calibration(body *state.CalibrationBody) error {
	key, err := s.packKey(s.Pack(s.ticket.Pack))
	if err != nil {
		return err
	}
	score, err := adjudicate.Calibrate(key.Items, body.Ratings)
	s.record.Score = &score
	return err
}

func (s *submission) expect(body *state.ExpectBody) error {
	return cover("expect", s.CriteriaOf(s.round.Piece), body.Expect, func(e state.Expectation) state.Name { return e.Criterion })
}

func (s *submission) ballot(body *state.BallotBody) error {
	return cmp.Or(adjudicate.CheckRulings(state.IDs(s.CriteriaOf(s.round.Piece)), body.Rulings), s.visits(body.States))
}

func (s *submission) visits(visits []state.Visit) error {
	for i, v := range visits {
		name := string(v.State)
		if !s.Coverage.Has(name, s.record.Added...) {
			return fmt.Errorf("states.%d.state: %.80q is unknown; a state is one of %v, then of %v, %v and %v, joined by /",
				i, name, s.Coverage.Own, state.Arrivals, state.Data, state.Histories)
		}
		if *v.Entered && !slices.Contains(s.record.Entered, name) {
			s.record.Entered = append(s.record.Entered, name)
		}
	}
	return nil
}

func (s *submission) pick(body *state.PickBody) error {
	key, err := s.key(s.round)
	if err != nil {
		return err
	}
	s.record.Pick = &state.Pick{Prefers: adjudicate.Unblind(body.Pick, key.Critic)}
	_, s.record.Pick.Blind, err = s.criticsPair(s.round)
	return err
}

func (s *submission) critique(body *state.CritiqueBody) error {
	s.record.Added = body.NewStates
	err := cmp.Or(
		s.known("gap.criteria", body.Gap.Criteria),
		cover("verdicts", s.CriteriaOf(s.round.Piece), body.Verdicts, func(f state.Finding) state.Name { return f.Criterion }),
		s.visits(body.States))
	for i, seen := range body.Seen {
		err = cmp.Or(err, s.known(fmt.Sprintf("seen.%d.criteria", i), seen.Criteria))
	}
	for _, name := range s.ticket.Visit {
		if err == nil && !slices.ContainsFunc(body.States, func(v state.Visit) bool { return string(v.State) == name }) {
			err = fmt.Errorf("states: there is no report on %s", name)
		}
	}
	c := &state.Critique{Gap: body.Gap, Seen: body.Seen}
	if !*body.ReachedEnd { // that is itself the gap
		c.Gap.Text, c.Seen = "The critic could not reach the end: "+body.Reached, append(c.Seen, body.Gap)
	}
	for _, f := range body.Verdicts {
		if !*f.Met {
			c.Failing = append(c.Failing, f.Criterion)
		}
	}
	s.record.Critique = c
	return err
}

func (s *submission) known(field string, criteria []state.Name) error {
	all := state.IDs(s.CriteriaOf(""))
	if s.Tier == state.Gauntlet { // whose gaps stay with the piece
		all = state.IDs(s.CriteriaOf(s.round.Piece))
	}
	if err := state.CheckKnown(all, state.Strings(criteria)...); err != nil {
		return fmt.Errorf("%s: %w", field, err)
	}
	return nil
}

func (s *submission) runOff(body *state.BallotBody) error {
	labels := append(slices.Clip(adjudicate.Labels(len(s.Lineup(s.round).Candidates))), adjudicate.Tie)
	for i, ruling := range body.Rulings {
		if !slices.Contains(labels, ruling.Pick) {
			return fmt.Errorf("rulings.%d.pick: must be one of %v", i, labels)
		}
	}
	return cover("rulings", s.CriteriaOf(s.round.Piece), body.Rulings, func(r adjudicate.Ruling) state.Name { return state.Name(r.Criterion) })
}

func (s *submission) seam(body *state.SeamBody) error {
	if err := s.CheckPiece(body.Piece); err != nil {
		return fmt.Errorf("piece: %w", err)
	}
	s.record.Seam = &state.Seam{Assignment: body.Seam, Piece: body.Piece}
	return s.known("seam.criteria", body.Seam.Criteria)
}

func (s *submission) grade(body *state.GradeBody) error {
	g := &state.Grade{Verdict: state.Verdict(body.Verdict), Gap: body.Gap, Cosmetic: body.Weight == "cosmetic"}
	for _, seen := range body.Seen {
		if seen.Urgent {
			g.Urgent = append(g.Urgent, seen.Text)
		}
	}
	s.record.Grade, s.record.Needs = g, strings.TrimSpace(body.Needs)
	return s.known("gap.criteria", body.Gap.Criteria)
}
