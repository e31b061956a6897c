package adjudicate_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	. "ratchet/adjudicate"
)

// panel seats a judge for each letter: + prefers the challenger, - the champion,
// = neither; x fails calibration, and . is an empty seat. The first two see the
// challenger as A.
func panel(seats string) Panel {
	p := Panel{Criteria: []string{"speed", "clarity", "size"}, BuilderModel: "m0"}
	for i, seat := range seats {
		own := []Label{A, B}[i/2]
		picks, sits := map[rune][]Label{
			'+': {own, own, own.Other()}, '-': {Tie, own.Other(), Tie},
			'=': {own, own.Other(), Tie}, 'x': {own, own, own},
		}[seat]
		if !sits {
			continue
		}
		b := Ballot{
			Judge: fmt.Sprint("j", i), Model: "m1", Challenger: own, Calibration: new(8 + i%2),
		}
		if seat == 'x' {
			b.Calibration = new(7)
		}
		for j, pick := range picks {
			b.Rulings = append(b.Rulings, Ruling{p.Criteria[j], pick, "cited"})
		}
		p.Ballots = append(p.Ballots, b)
	}
	return p
}

// byTable is the rule table, as it is written.
func byTable(seats string, authorised bool) Verdict {
	count := func(letter string) int { return strings.Count(seats, letter) }
	eachOrder := strings.Contains(seats[:2], "+") && strings.Contains(seats[2:], "+")
	switch seated := count("+") + count("-") + count("="); {
	case seated == 4 && count("+")+count("=") >= 3 && eachOrder, seated == 3 && authorised &&
		count("-") == 0 && eachOrder:
		return Promote
	case seated == 4 && count("-") >= 3, seated == 3 && authorised && count("-") == 3:
		return Discard
	case seated == 4, seated == 3 && authorised:
		return Tied
	}
	return Unseated
}

func TestEveryPanel(t *testing.T) {
	const kinds = "+-=x."
	for n := range 5 * 5 * 5 * 5 * 4 {
		seats := string([]byte{kinds[n%5], kinds[n/5%5], kinds[n/25%5], kinds[n/125%5]})
		p, authorised := panel(seats), n/625%2 == 1
		if p.Escalation = n/1250 == 1; authorised {
			p.MissingSeat = "died twice"
		}
		got, want := Duel(p), byTable(seats, authorised)
		escalate := want == Tied && !p.Escalation && strings.Contains(seats, "+") &&
			strings.Contains(seats, "-")
		if got.Verdict != want || got.Escalate != escalate {
			t.Errorf("%s, authorised %v: got %+v, want %s", seats, authorised, got, want)
		}
		for i, b := range p.Ballots {
			p.Ballots[i].Challenger = b.Challenger.Other()
			for j, r := range b.Rulings {
				b.Rulings[j].Pick = r.Pick.Other()
			}
		}
		if swapped := Duel(p); swapped.Verdict != got.Verdict ||
			!slices.Equal(swapped.Judges, got.Judges) {
			t.Errorf("%s: swapping the labels gave %+v", seats, swapped)
		}
	}
}

func TestInvalid(t *testing.T) {
	for want, spoil := range map[string]func(*Panel){
		`ballots.1.judge: "j0" is repeated`: func(p *Panel) { p.Ballots[1].Judge = "j0" },
		"order A has more than two":         func(p *Panel) { p.Ballots[3].Challenger = A },
		`criterion "size" is missing`: func(p *Panel) {
			p.Ballots[0].Rulings = p.Ballots[0].Rulings[:2]
		},
		`criterion "speed" is repeated`: func(p *Panel) {
			p.Ballots[0].Rulings[1].Criterion = "speed"
		},
		"the criteria are speed, clarity, size": func(p *Panel) {
			p.Ballots[0].Rulings[1].Criterion = "taste"
		},
		"ballots.2.rulings.1.citation: is blank": func(p *Panel) {
			p.Ballots[2].Rulings[1].Citation = " \n"
		},
		"ballots.0.rulings.0.pick": func(p *Panel) {
			p.Ballots[0].Rulings[0].Pick = "challenger"
		},
		"is the builder's, and others were": func(p *Panel) { p.Ballots[0].Model = "m0" },
		"ballots.0.calibration": func(p *Panel) {
			p.Ballots[0].Calibration = nil
		},
		"calibration: must be a number from 0 to ": func(p *Panel) {
			p.Ballots[0].Calibration = new(10)
		},
		"criteria: name at least one": func(p *Panel) { p.Criteria = nil },
	} {
		p := panel("++++")
		if spoil(&p); Duel(p).Verdict != Invalid || !strings.Contains(Duel(p).Reason, want) {
			t.Errorf("got %+v, want %q", Duel(p), want)
		}
	}
	p := panel("++++")
	if p.BuilderModel, p.SingleModel = "m1", true; Duel(p).Verdict != Promote {
		t.Errorf("with one model on offer: %+v", Duel(p))
	}
}

func TestCalibrate(t *testing.T) {
	key := []Item{{Kind: Twin}, {Kind: Defect, Criterion: "a"}, {Kind: Defect, Criterion: "b"},
		{Kind: Defect, Criterion: "c"},
		{Kind: Harmless}, {Kind: Harmless}, {Kind: Harmless}, {Kind: Harmless}, {Kind: Harmless},
		{Kind: Repeat, Of: 2}}
	for letters, want := range map[string]string{
		"=---=====-": "{9 false []} true",
		"----=====-": "{9 true []} true",        // the twin does not count
		"==--======": "{8 false [a]} true",      // the repeat need only be consistent
		"==--=====-": "{7 false [a]} false",     // and here it is not
		"==========": "{6 false [a b c]} false", // rating all alike never seats
		"----------": "{4 true []} false",
	} {
		var ratings []Rating
		for _, letter := range letters {
			ratings = append(ratings, map[rune]Rating{'=': Equal, '-': Worse}[letter])
		}
		if score, err := Calibrate(key, ratings); err != nil ||
			fmt.Sprint(score, Seated(score.Right)) != want {
			t.Errorf("%s: got %v, %v; want %s", letters, score, err, want)
		}
	}
}

func TestRunOff(t *testing.T) {
	forward, backward := []int{0, 1, 2}, []int{2, 1, 0}
	for want, choices := range map[string][]Choice{
		"{2 false 2 2 [0 1 3]}": {{forward, []Label{C, C}}, {backward, []Label{A, B}}},
		"{1 true 2 2 [0 1 1]}":  {{forward, []Label{B, Tie}}, {backward, []Label{A, Tie}}},
		// each took what it saw first
		"{0 true 2 2 [2 0 2]}": {{forward, []Label{A, A}}, {backward, []Label{A, A}}},
		"{0 true 2 1 [0 0 2]}": {{forward, []Label{C, C}}},
	} {
		if got := fmt.Sprint(RunOff(3, choices)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// promoted returns the chance of a promotion, given that of each kind of judge.
// Two judges who must agree are a panel in which each has both seats of an order.
func promoted(chance map[byte]float64, judges int, escalation bool) (total float64) {
	var seat func(seats string, p float64)
	seat = func(seats string, p float64) {
		if len(seats) < Seats {
			for kind, q := range chance {
				seat(seats+strings.Repeat(string(kind), Seats/judges), p*q)
			}
			return
		}
		duel := panel(seats)
		duel.Escalation = escalation
		if r := Duel(duel); r.Verdict == Promote {
			total += p
		} else if r.Escalate {
			total += p * promoted(chance, judges, true)
		}
	}
	seat("", 1)
	return total
}

func TestPromotionRatesInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../docs/loop.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range []float64{0.1, 0.2, 0.3} {
		row := fmt.Sprintf("| %v |", e)
		for _, chance := range []map[byte]float64{
			{'+': 1 - e, '-': e}, {'=': 1 - e, '+': e / 2, '-': e / 2},
		} {
			row += fmt.Sprintf(" %.2f%% | %.2f%% |", 100*promoted(chance, 2, true)+1e-9,
				100*promoted(chance, 4, false)+1e-9)
		}
		if !strings.Contains(string(manual), row) {
			t.Errorf("docs/loop.md lacks the row\n%s", row)
		}
	}
}

// A judge marked + rules against the challenger on size alone, and one marked - on clarity.
func TestKeep(t *testing.T) {
	for _, c := range []struct {
		seats, keep string
		want        Verdict
	}{
		{"++++", "speed", Promote}, {"++++", " Size", Discard}, {"+++-", "size", Discard},
		{"+=+=", "size", Promote}, {"+=+.", "size", Discard}, {"+=+x", "size", Discard},
		{"+-=-", "clarity", Discard}, {"+-+-", "clarity", Tied}, {"++xx", "size", Unseated},
		{"++++", "taste", Invalid},
	} {
		p := panel(c.seats)
		p.Keep, p.MissingSeat = []string{c.keep}, "died twice"
		got := Duel(p)
		if got.Verdict != c.want || got.Escalate != (c.want == Tied) ||
			strings.Contains(got.Reason, "must be kept") != (c.want == Discard) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
