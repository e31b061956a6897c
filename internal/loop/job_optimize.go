package loop

import (
	"fmt"
	"slices"

	"ratchet/internal/loop/report"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
	"ratchet/kit"
)

// This file has what a builder in the metric tier is told.

// metricLeads send a round's builders in different directions.
var metricLeads = []string{
	"Find the largest single cost, and make the smallest change that cuts it.",
	"Look for a better algorithm, data structure or design.",
	"Look for work that is done twice, or need not be done at all.",
	"Try a bold idea that no earlier attempt has come near.",
}

func (w *worker) tellMetric(p *kit.Packet) {
	s, m := w.State, w.State.Metric
	reading, start := s.ChampionsReading(), s.Forecast()
	p.Metric = &kit.Metric{
		Name: string(m.Name), Better: string(m.Better), Reading: state.Number(reading),
		Timed: m.From == state.FromTime, Frozen: m.Frozen,
	}
	// Round 0's noise is no guide to a champion that has moved far from it.
	if least := m.Least.Of(reading); len(s.Champions) == 1 && start.Findable > 0 {
		p.Metric.Findable = state.Share(start.Findable, reading)
	} else if least > 0 {
		p.Metric.Findable = state.Share(least, reading)
	}
	for _, g := range m.Guards {
		limit := fmt.Sprintf("%s is better, and it may worsen by %s", g.Better, g.Worsen)
		p.Metric.Guards = append(p.Metric.Guards, kit.Note{Head: string(g.Name), Text: limit})
	}
	p.Tried, p.Metric.LeftOut = history(report.Attempts(s))
}

// historyBytes is the room for earlier attempts in a packet.
const historyBytes = 12_000

// history returns every promotion, and as many of the latest other attempts as there is room for.
// Promotions get up to two thirds of it: first their directions are shortened, and only then are
// the oldest left out.
func history(attempts []report.Try) (notes []kit.Note, leftOut int) {
	const overhead, shortest = len("- \n  - \n"), 40
	promotions := 0
	for _, a := range attempts {
		if a.Fate == state.Promoted {
			promotions++
		}
	}
	forPromotions := historyBytes * 2 / 3
	each := forPromotions / max(promotions, 1)
	kept, room := make([]kit.Note, len(attempts)), historyBytes
	for _, promoted := range []bool{true, false} {
		for i, a := range slices.Backward(attempts) {
			if (a.Fate == state.Promoted) != promoted {
				continue
			}
			note := kit.Note{Head: plain.Line(a.Outcome()), Text: plain.Line(a.Direction)}
			if promoted {
				note.Head = fmt.Sprintf("Round %d, promote, %s", a.Round, a.Change())
				note.Text = plain.Clip(note.Text, max(each-len(note.Head)-overhead, shortest))
			}
			size := len(note.Head) + len(note.Text) + overhead
			if size > room || promoted && size > room-historyBytes+forPromotions {
				break
			}
			kept[i], room = note, room-size
		}
	}
	notes = slices.DeleteFunc(kept, func(n kit.Note) bool { return n == kit.Note{} })
	return notes, len(attempts) - len(notes)
}
