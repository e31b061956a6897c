package demo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/adjudicate"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/state"
)

// This file is the stand-in as a judge or a critic. It decides by counting flaws
// in the evidence that it is shown.

func (a *agent) flaws(folder string, criteria ...criterion) (n int) {
	evidence := a.read(folder)
	for _, c := range criteria {
		key := [2]string{string(c.id), string(evidence[c.file].Data)}
		if _, ok := a.counted[key]; !ok { // pictures are slow to decode, and come many times
			a.counted[key] = c.count(key[1])
		}
		n += a.counted[key]
	}
	return n
}

func (a *agent) calibrate() []byte {
	var body state.CalibrationBody
	careless := os.Getenv("RATCHET_MODEL") == "careless" // it rates every item equal
	control := a.flaws("calibration/control", a.criteria...)
	for i := range 10 {
		rating := adjudicate.Equal
		if !careless && a.flaws(fmt.Sprint("calibration/", i+1), a.criteria...) > control {
			rating = adjudicate.Worse
		}
		body.Ratings = append(body.Ratings, rating)
	}
	return jsonx.Encode(body)
}

func (a *agent) expect() []byte {
	var body state.ExpectBody
	for _, c := range a.asked() {
		show := c.text + ", in " + c.file
		body.Expect = append(body.Expect, state.Expectation{Criterion: c.id, MustShow: show})
	}
	return jsonx.Encode(body)
}

// best returns the label on the slate that has the fewest flaws, and says why.
func (a *agent) best(criteria ...criterion) (adjudicate.Label, string) {
	sides, err := os.ReadDir(filepath.Join(a.folder, "slate"))
	if a.err = errors.Join(a.err, err); err != nil {
		return adjudicate.Tie, ""
	}
	var flaws []int
	var cited []string
	for _, side := range sides {
		n := a.flaws("slate/"+side.Name(), criteria...)
		flaws = append(flaws, n)
		cited = append(cited, fmt.Sprintf("flaws in %s/%s: %d", side.Name(), criteria[0].file, n))
	}
	label, i := adjudicate.Tie, slices.Index(flaws, slices.Min(flaws))
	if !slices.Contains(flaws[i+1:], flaws[i]) {
		label = adjudicate.Label(sides[i].Name())
	}
	return label, strings.Join(cited, "; ")
}

func (a *agent) vote() []byte {
	var body state.BallotBody
	for _, c := range a.asked() {
		ruling := state.Ruling{Ruling: adjudicate.Ruling{Criterion: string(c.id)}}
		ruling.Pick, ruling.Citation = a.best(c)
		body.Rulings = append(body.Rulings, ruling)
	}
	return jsonx.Encode(body)
}

func (a *agent) pick() []byte {
	pick, citation := a.best(a.asked()...)
	return jsonx.Encode(state.PickBody{Pick: pick, Citation: citation})
}

const (
	flawless = "Nothing is left but taste."
	cite     = "I ran it; see "
)

// try runs the work, and returns a gap for each criterion that it misses. There is always one.
func (a *agent) try() (gaps []state.Assignment, found []state.Finding) {
	a.see("work")
	for _, c := range a.asked() {
		met := a.flaws("seen", c) == 0
		found = append(found, state.Finding{Criterion: c.id, Met: &met, Citation: cite + c.file})
		if !met {
			gaps = append(gaps, state.Assignment{Text: c.gap, Criteria: []state.Name{c.id}})
		}
	}
	if gaps == nil {
		gaps = []state.Assignment{{Text: flawless, Criteria: []state.Name{found[0].Criterion}}}
	}
	return gaps, found
}

func (a *agent) criticise() []byte {
	gaps, found := a.try()
	body := state.CritiqueBody{Gap: gaps[0], Seen: gaps[1:], Verdicts: found,
		Reached: a.reached, ReachedEnd: new(true)}
	for _, name := range a.find(`\{"state": "(.+?)"`) {
		entered := strings.Contains(name, "/typical/") || strings.Contains(name, "/invalid/")
		body.States = append(body.States, state.Visit{State: state.Name(name), Entered: &entered,
			Evidence: "I tried one good input and one bad"})
	}
	return jsonx.Encode(body)
}

func (a *agent) seam() []byte {
	gaps, _ := a.try()
	if gaps[0].Criteria[0] == "heading" {
		gaps[0].Text = "The heading runs straight into the table."
	}
	return jsonx.Encode(state.SeamBody{
		Seam: gaps[0], Piece: gaps[0].Criteria[0], Evidence: cite + "table.txt",
	})
}

func (a *agent) grade() []byte {
	gaps, _ := a.try()
	body := state.GradeBody{Verdict: state.Name(state.ReferenceWins), Gap: gaps[0],
		Weight: "material", Evidence: cite + "table.txt"}
	if failed := a.find("(?m)^- The sealed check .+?: (.+)"); failed != nil {
		body.Gap.Text = "It rounds a half down: " + failed[0] + "."
	} else if body.Gap.Text == flawless {
		body.Verdict, body.Weight = state.Name(state.Parity), "cosmetic"
	}
	return jsonx.Encode(body)
}
