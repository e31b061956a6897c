package state_test

import (
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"ratchet/internal/loop/state"
	"ratchet/internal/testing/sim"
)

func cents(dollars float64) int { return int(math.Round(dollars * 100)) }

func closed(w *sim.World, rounds int) func() bool {
	return func() bool { return len(w.Rounds) == rounds && len(w.Open()) == 0 }
}

func TestLateReadingIsSpreadOverItsRounds(t *testing.T) {
	plan := sim.Plan("duel", 1, 99)
	plan.Cap.Dollars = 100
	w := sim.New(plan)
	w.Add(&state.Session{ID: "s"})
	w.Add(&state.Reading{Session: "s", Dollars: new(50.0)}) // spent before the run
	w.Until(closed(w, 1))
	w.Add(&state.Reading{Session: "s", Dollars: new(52.0)})
	equal(t, cents(w.Rounds[0].Spend().Dollars), 200)

	w.Until(closed(w, 5))
	progress := w.Progress
	w.Add(&state.Reading{Session: "s", Dollars: new(84.0)})
	equal(t, w.Progress, progress)
	equal(t, w.Spend(), state.Spend{Dollars: 84})
	for _, r := range w.Rounds[1:] {
		if got := r.Spend().Dollars; got < 6 || got > 10 {
			t.Errorf("round %d has $%.2f of the $32 that four rounds took", r.Number, got)
		}
	}
	equal(t, w.Capped(), "")

	w.Until(closed(w, 6))
	w.Add(&state.Reading{Session: "s", Dollars: new(93.0)})
	equal(t, w.Capped(),
		"$93.00 is spent, and another round at $9.00 would cross the cap of $100.00")
}

func TestProbeIsCounted(t *testing.T) {
	plan := sim.Plan("duel", 1, 1)
	plan.Hooked = true
	w := sim.New(plan)
	w.Add(&state.Session{ID: "s"})
	w.Do(w.Next(w.Clock).Steps[0])
	equal(t, w.Spend(), state.Spend{Unknown: 1, Unread: 1})
	w.Add(&state.Reading{Session: "s", Dollars: new(2.0)})
	equal(t, w.Spend(), state.Spend{Dollars: 2})
}

// TestSpendAddsUp plays sessions that take turns at a run, and whose readings
// come late, twice or not at all. It keeps its own books, in cents.
func TestSpendAddsUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := sim.New(sim.Plan(rapid.SampledFrom(state.Tiers()).Draw(t, "tier"), 2, 6))
		sessions := rapid.SampledFrom([]string{"total-1", "total-2", "prompts"})
		var (
			given   []state.Reading
			spawned int
			spent   = map[string]int{}
			waiting = map[string]int{} // subagents since their session's last reading
			unknown int
			gap     bool
		)
		t.Repeat(map[string]func(*rapid.T){
			"take over": func(t *rapid.T) {
				w.Add(&state.Session{ID: sessions.Draw(t, "session")})
			},
			"work": func(t *rapid.T) {
				for range rapid.IntRange(1, 30).Draw(t, "steps") {
					step := w.Next(w.Clock).Steps[0]
					if step.Do != state.DoSpawn {
						w.Do(step)
						continue
					}
					launch, price := w.Offer(step.Ticket, w.Clock),
						rapid.IntRange(-2, 3).Draw(t, "price")
					if price >= 0 {
						launch.Attest = "by spawn"
					}
					w.Add(launch)
					switch {
					case price > 0:
						w.Add(&state.Cost{
							Ticket: launch.ID, Dollars: float64(price) / 100, Session: launch.ID,
						})
						given, spawned = append(given,
							state.Reading{Session: launch.ID, Dollars: new(1.0)}), spawned+price
					case price < 0:
						waiting[w.Driver().ID]++
						fallthrough
					default:
						unknown++
					}
				}
			},
			"read": func(t *rapid.T) {
				e, rise := state.Reading{Session: sessions.Draw(t, "session")},
					rapid.IntRange(1, 900).Draw(t, "rise")
				e.Dollars = new(float64(spent[e.Session]+rise) / 100)
				if e.Session == "prompts" {
					if e.Prompt, e.Dollars = fmt.Sprint(len(given)), new(float64(rise)/100); rapid.Bool().Draw(t, "unpriced") {
						e.Dollars, rise, gap = nil, 0, true
					}
				}
				if !w.NeedsLogging(e) {
					t.Fatalf("%+v is no news", e)
				}
				if w.Add(&e); e.Dollars != nil {
					unknown -= waiting[e.Session]
				}
				given, spent[e.Session], waiting[e.Session] = append(given, e),
					spent[e.Session]+rise, 0
			},
			"": func(t *rapid.T) {
				want, inRounds := spawned, 0.0
				for _, a := range w.Accounts() {
					want += spent[a.Session]
					if known := spent[a.Session] > 0; (a.Dollars != nil) != known ||
						a.Incomplete != (!known || gap && a.Session == "prompts") {
						t.Fatalf("%+v, after %d cents", a, spent[a.Session])
					}
				}
				for _, r := range w.Rounds {
					inRounds += r.Spend().Dollars
				}
				if got := w.Spend(); cents(got.Dollars) != want || got.Unknown != unknown ||
					cents(inRounds) > want {
					t.Fatalf("%+v, with $%f in rounds; want %d cents and %d unknown", got, inRounds,
						want, unknown)
				}
				for _, e := range given {
					if w.NeedsLogging(e) {
						t.Fatalf("%+v would be counted twice", e)
					}
				}
			},
		})
	})
}
