// Package adjudicate is the loop's verdict arithmetic: who is seated, what each
// judge prefers, and whether the challenger is promoted. It is pure, with no
// disk, clock or random source, so any verdict can be worked out again from the
// ballots. Start with [Duel], or with [Test] where a measured number decides.
//
// Judges see two unlabelled things as A and B. A [Label] is what a judge says,
// a [Side] is what that means, and only [Unblind] turns one into the other.
package adjudicate

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Label is a name under which a judge sees a side, or Tie for neither.
type Label string

// The labels.
const (
	A   Label = "A"
	B   Label = "B"
	Tie Label = "TIE"
)

// UnmarshalText reads a label in any letter case.
func (l *Label) UnmarshalText(text []byte) error {
	*l = Label(strings.ToUpper(strings.TrimSpace(string(text))))
	return nil
}

// Other returns B for A and A for B.
func (l Label) Other() Label {
	switch l {
	case A:
		return B
	case B:
		return A
	}
	return l
}

// A Side is one of the two things that are compared, or Neither.
type Side string

// The sides.
const (
	Challenger Side = "challenger"
	Champion   Side = "champion"
	Neither    Side = "neither"
)

// Unblind returns the side that a judge meant by pick, given the label under
// which it saw the challenger.
func Unblind(pick, challenger Label) Side {
	switch {
	case challenger != A && challenger != B:
	case pick == challenger:
		return Challenger
	case pick == challenger.Other():
		return Champion
	}
	return Neither
}

// A Ruling is one judge's finding on one criterion. There are no scores.
type Ruling struct {
	Criterion string `json:"criterion"`
	Pick      Label  `json:"pick"`
	Citation  string `json:"citation"`
}

// A Ballot is all that one judge found.
type Ballot struct {
	Judge       string   `json:"judge"`
	Model       string   `json:"model"`
	Challenger  Label    `json:"challenger"`  // its label for this judge, which gives the order
	Calibration *int     `json:"calibration"` // items right, of nine
	Rulings     []Ruling `json:"rulings"`
}

// A Panel is the ballots of one duel.
type Panel struct {
	Criteria     []string `json:"criteria"`
	BuilderModel string   `json:"builder_model"`
	SingleModel  bool     `json:"single_model,omitempty"` // no other model was available
	Escalation   bool     `json:"escalation,omitempty"`   // it is the second panel, and final
	MissingSeat  string   `json:"missing_seat,omitempty"` // why three judges may decide
	Ballots      []Ballot `json:"ballots"`
	// Keep names those of the criteria that may not be traded away: a challenger that most seated
	// judges rule against on one is discarded, whatever else it wins.
	Keep []string `json:"keep,omitempty"`
}

// A Verdict is how a duel ends. Only Promote moves the champion.
type Verdict string

// The verdicts.
const (
	Promote  Verdict = "promote"
	Discard  Verdict = "discard"
	Tied     Verdict = "tie"
	Unseated Verdict = "unseated"
	Invalid  Verdict = "invalid"
)

// A Result is a verdict and how it was reached.
type Result struct {
	Verdict  Verdict `json:"verdict"`
	Escalate bool    `json:"escalate"` // a second panel is needed
	Reason   string  `json:"reason"`
	Judges   []Vote  `json:"judges"`
}

// A Vote is one ballot, added up. Won and Lost count criteria, from the
// challenger's point of view.
type Vote struct {
	Judge   string `json:"judge"`
	Seated  bool   `json:"seated"`
	Prefers Side   `json:"prefers"`
	Won     int    `json:"won"`
	Lost    int    `json:"lost"`
}

// Seats is the size of a full panel: two judges in each order.
const Seats = 4

// Duel decides between the challenger and the champion.
func Duel(p Panel) Result {
	if err := p.check(); err != nil {
		return Result{Verdict: Invalid, Reason: err.Error(), Judges: []Vote{}}
	}
	r := Result{Judges: make([]Vote, len(p.Ballots))}
	count, backed, seated := map[Side]int{}, map[Label]bool{}, 0
	for i, b := range p.Ballots {
		v := b.vote()
		r.Judges[i] = v
		if v.Seated {
			seated++
			count[v.Prefers]++
			backed[b.Challenger] = backed[b.Challenger] || v.Prefers == Challenger
		}
	}
	tally := fmt.Sprintf(
		"of %d seated judges, %d prefer the challenger, %d the champion and %d neither",
		seated, count[Challenger], count[Champion], count[Neither])
	harmed := slices.IndexFunc(p.Keep, func(c string) bool { return p.Against(c) != nil })
	switch {
	case seated < Seats-1:
		r.Verdict, r.Reason = Unseated, fmt.Sprintf("%d of %d judges are seated", seated, Seats)
	case seated == Seats-1 && blank(p.MissingSeat):
		r.Verdict = Unseated
		r.Reason = "3 of 4 judges are seated, and the missing seat is not authorised"
	case harmed >= 0:
		r.Verdict = Discard
		r.Reason = fmt.Sprintf("%s; %d rule against the challenger on %.40q, which must be kept",
			tally, len(p.Against(p.Keep[harmed])), p.Keep[harmed])
	case count[Champion] >= 3:
		r.Verdict, r.Reason = Discard, tally
	case seated-count[Champion] < 3:
		r.Verdict, r.Reason = Tied, tally
	case !backed[A] || !backed[B]:
		r.Verdict, r.Reason = Tied, tally+"; the challenger needs a judge in each order"
	default:
		r.Verdict, r.Reason = Promote, tally
	}
	r.Escalate = r.Verdict == Tied && !p.Escalation && count[Challenger] > 0 && count[Champion] > 0
	return r
}

// Against returns the rulings for the champion on a criterion, if most seated judges made one.
func (p Panel) Against(criterion string) (rulings []Ruling) {
	seated := 0
	for _, b := range p.Ballots {
		if b.Calibration == nil || !Seated(*b.Calibration) {
			continue
		}
		seated++
		for _, r := range b.Rulings {
			if same(r.Criterion, criterion) && Unblind(r.Pick, b.Challenger) == Champion {
				rulings = append(rulings, r)
			}
		}
	}
	if 2*len(rulings) <= seated {
		return nil
	}
	return rulings
}

func (b Ballot) vote() Vote {
	v := Vote{Judge: b.Judge, Seated: Seated(*b.Calibration), Prefers: Neither}
	for _, r := range b.Rulings {
		switch Unblind(r.Pick, b.Challenger) {
		case Challenger:
			v.Won++
		case Champion:
			v.Lost++
		}
	}
	if v.Won > v.Lost {
		v.Prefers = Challenger
	} else if v.Lost > v.Won {
		v.Prefers = Champion
	}
	return v
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }

func same(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) }

// check looks at the form of the evidence, not at its truth.
func (p Panel) check() error {
	switch {
	case len(p.Criteria) == 0 || slices.ContainsFunc(p.Criteria, blank):
		return errors.New("criteria: name at least one, and leave none blank")
	case blank(p.BuilderModel):
		return errors.New("builder_model: name the model that built the challenger")
	}
	if err := Cover(p.Criteria, p.Criteria); err != nil {
		return fmt.Errorf("criteria: %w", err)
	}
	for _, kept := range p.Keep {
		if !slices.ContainsFunc(p.Criteria, func(c string) bool { return same(c, kept) }) {
			return fmt.Errorf("keep: %w", Cover(p.Criteria, []string{kept}))
		}
	}
	inOrder := map[Label]int{}
	for i, b := range p.Ballots {
		err := p.checkBallot(b)
		inOrder[b.Challenger]++
		if err == nil && inOrder[b.Challenger] > Seats/2 {
			err = fmt.Errorf("challenger: order %s has more than two ballots", b.Challenger)
		}
		sameJudge := func(earlier Ballot) bool { return same(earlier.Judge, b.Judge) }
		if slices.ContainsFunc(p.Ballots[:i], sameJudge) {
			err = fmt.Errorf("judge: %.40q is repeated", b.Judge)
		}
		if err != nil {
			return fmt.Errorf("ballots.%d.%w", i, err)
		}
	}
	return nil
}

func (p Panel) checkBallot(b Ballot) error {
	switch {
	case blank(b.Judge):
		return errors.New("judge: give the judge's id")
	case blank(b.Model):
		return errors.New("model: name the judge's model")
	case same(b.Model, p.BuilderModel) && !p.SingleModel:
		return fmt.Errorf("model: %.40q is the builder's, and others were on offer", b.Model)
	case b.Challenger != A && b.Challenger != B:
		return errors.New(`challenger: must be "A" or "B"`)
	case b.Calibration == nil || *b.Calibration < 0 || *b.Calibration > Counted:
		return errors.New("calibration: must be a number from 0 to 9")
	}
	return CheckRulings(p.Criteria, b.Rulings)
}

// CheckRulings returns an error, which names the field, unless each criterion
// is ruled on once and with a citation.
func CheckRulings(criteria []string, rulings []Ruling) error {
	var named []string
	for i, r := range rulings {
		switch {
		case r.Pick != A && r.Pick != B && r.Pick != Tie:
			return fmt.Errorf(`rulings.%d.pick: must be "A", "B" or "TIE"`, i)
		case blank(r.Citation):
			return fmt.Errorf("rulings.%d.citation: is blank; name the file and what it shows", i)
		}
		named = append(named, r.Criterion)
	}
	if err := Cover(criteria, named); err != nil {
		return fmt.Errorf("rulings: %w", err)
	}
	return nil
}

// Cover returns an error unless named has each of the criteria exactly once.
func Cover(criteria, named []string) error {
	key := func(s string) string { return strings.ToLower(strings.TrimSpace(s)) }
	times := make(map[string]int, len(criteria))
	for _, c := range criteria {
		times[key(c)] = 0
	}
	for _, name := range named {
		switch n, known := times[key(name)]; {
		case !known:
			return fmt.Errorf("criterion %.40q is unknown; the criteria are %.600s",
				name, strings.Join(criteria, ", "))
		case n > 0:
			return fmt.Errorf("criterion %.40q is repeated", name)
		}
		times[key(name)]++
	}
	for _, c := range criteria {
		if times[key(c)] == 0 {
			return fmt.Errorf("criterion %.40q is missing", c)
		}
	}
	return nil
}
