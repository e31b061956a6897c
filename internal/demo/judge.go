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

func (a *agent) flaws(folder string, gauges ...gauge) (n int) {
	evidence := a.read(folder)
	for _, g := range gauges {
		n += g.flaws(evidence)
	}
	return n
}

func (a *agent) calibrate() []byte {
	var body state.CalibrationBody
	control := a.flaws("calibration/control", a.gauges...)
	for i := range 10 {
		rating := adjudicate.Equal
		if !a.careless && a.flaws(fmt.Sprint("calibration/", i+1), a.gauges...) > control {
			rating = adjudicate.Worse
		}
		body.Ratings = append(body.Ratings, rating)
	}
	return jsonx.Encode(body)
}

func (a *agent) expect() []byte {
	var body state.ExpectBody
	for _, g := range a.criteria() {
		body.Expect = append(body.Expect, state.Expectation{Criterion: state.Name(g.id), MustShow: g.text + ", in " + g.file})
	}
	return jsonx.Encode(body)
}

// best returns the label on the slate that has the fewest flaws, and says why.
func (a *agent) best(gauges ...gauge) (adjudicate.Label, string) {
	sides, err := os.ReadDir(filepath.Join(a.folder, "slate"))
	if a.err = errors.Join(a.err, err); err != nil {
		return adjudicate.Tie, ""
	}
	var flaws []int
	var cited []string
	for _, side := range sides {
		flaws = append(flaws, a.flaws("slate/"+side.Name(), gauges...))
		cited = append(cited, fmt.Sprintf("flaws in %s/%s: %d", side.Name(), gauges[0].file, flaws[len(flaws)-1]))
	}
	label, i := adjudicate.Tie, slices.Index(flaws, slices.Min(flaws))
	if !slices.Contains(flaws[i+1:], flaws[i]) {
		label = adjudicate.Label(sides[i].Name())
	}
	return label, strings.Join(cited, "; ")
}

func (a *agent) vote() []byte {
	var body state.BallotBody
	for _, g := range a.criteria() {
		pick, citation := a.best(g)
		body.Rulings = append(body.Rulings, adjudicate.Ruling{Criterion: g.id, Pick: pick, Citation: citation})
	}
	return jsonx.Encode(body)
}

func (a *agent) pick() []byte {
	pick, citation := a.best(a.criteria()...)
	return jsonx.Encode(state.PickBody{Pick: pick, Citation: citation})
}

// try runs the work, and returns a gap for each of the packet's criteria that it
// misses. There is always one.
func (a *agent) try() (gaps []state.Assignment, verdicts []state.Finding) {
	a.see("work")
	for _, g := range a.criteria() {
		met := a.flaws("seen", g) == 0
		verdicts = append(verdicts, state.Finding{Criterion: state.Name(g.id), Met: &met, Citation: "I ran it; see " + g.file})
		if !met {
			gaps = append(gaps, state.Assignment{Text: g.gap, Criteria: []state.Name{state.Name(g.id)}})
		}
	}
	if gaps == nil {
		gaps = []state.Assignment{{Text: flawless, Criteria: []state.Name{verdicts[0].Criterion}}}
	}
	return gaps, verdicts
}

const flawless = "Nothing is left but taste."

func (a *agent) criticise() []byte {
	gaps, verdicts := a.try()
	body := state.CritiqueBody{Gap: gaps[0], Seen: gaps[1:], Verdicts: verdicts, Reached: a.reached, ReachedEnd: new(true)}
	for _, name := range a.find(`\{"state": "(.+?)"`) {
		entered := strings.Contains(name, "/typical/") || strings.Contains(name, "/invalid/")
		body.States = append(body.States, state.Visit{State: state.Name(name), Entered: &entered, Evidence: "I tried one good input and one bad"})
	}
	return jsonx.Encode(body)
}

func (a *agent) seam() []byte {
	gaps, _ := a.try()
	if gaps[0].Criteria[0] == "heading" {
		gaps[0].Text = "The heading runs straight into the table."
	}
	return jsonx.Encode(state.SeamBody{Seam: gaps[0], Piece: gaps[0].Criteria[0], Evidence: "I ran it; see table.txt"})
}

func (a *agent) grade() []byte {
	gaps, _ := a.try()
	body := state.GradeBody{Verdict: state.Name(state.ReferenceWins), Gap: gaps[0], Weight: "material", Evidence: "I ran it; see table.txt"}
	if failed := a.find("(?m)^- The sealed check .+?: (.+)"); failed != nil {
		body.Gap.Text = "It rounds a half down: " + failed[0] + "."
	} else if body.Gap.Text == flawless {
		body.Verdict, body.Weight = state.Name(state.Parity), "cosmetic"
	}
	return jsonx.Encode(body)
}
