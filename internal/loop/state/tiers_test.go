package state_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ratchet/adjudicate"
	"ratchet/contract"
	"ratchet/internal/loop/state"
	"ratchet/internal/testing/sim"
)

func play(plan state.Plan, behave behaviour) *sim.World {
	w := sim.New(plan)
	w.Behave = behave
	return w.Finish()
}

// column lists one thing about each round after round 0.
func column[T any](w *sim.World, of func(*state.Round) T) string {
	var all []string
	for _, r := range w.Rounds[1:] {
		all = append(all, fmt.Sprint(of(r)))
	}
	return strings.Join(all, "; ")
}

func gapText(r *state.Round) string { return r.Aim.Text }

func gap(text string, criteria ...state.Name) state.Assignment {
	return state.Assignment{Text: text, Criteria: criteria}
}

func TestDefaultTier(t *testing.T) {
	equal(t, fmt.Sprint(state.TierFor(0), state.TierFor(3), state.TierFor(4)), "duelduelratchet")
}

func TestRunOff(t *testing.T) {
	for name, c := range map[string]struct {
		behave behaviour
		want   string // which builder's commit is promoted, and the tickets
	}{
		"the best goes on": {func(_ *state.Ticket, c *sim.Conduct) { c.Best = 2 },
			"2: build*3 capture run-off*2 judge*4 critique"},
		"level, the lowest": {func(t *state.Ticket, c *sim.Conduct) { c.Best = 1 + t.Index },
			"1: build*3 capture run-off*2 judge*4 critique"},
		"one answer, likewise": {func(t *state.Ticket, c *sim.Conduct) {
			c.Best, c.Dies = 2, t.Job == state.Choose && t.Index == 0
		}, "0: build*3 capture run-off*3 judge*4 critique"},
		"no-ops drop out": {func(t *state.Ticket, c *sim.Conduct) { c.NoOp = t.Index != 1 },
			"1: build*3 capture judge*4 critique"},
		"survivors go on": {dies(state.Build, 0),
			"1: build*4 capture run-off*2 judge*4 critique"},
		"it promotes nothing": {func(_ *state.Ticket, c *sim.Conduct) {
			c.Prefers = adjudicate.Champion
		}, "none: build*3 capture run-off*2 judge*4 critique"},
	} {
		t.Run(name, func(t *testing.T) {
			w, r := roundOne(state.Ratchet, c.behave)
			winner := "none"
			for _, ticket := range r.Tickets {
				if c := ticket.Candidate(); c != nil && c.Commit == w.Champion().Commit {
					winner = fmt.Sprint(ticket.Index)
				}
			}
			equal(t, winner+": "+jobs(r), c.want)
		})
	}
}

func TestRoundZerosLoserIsTheControl(t *testing.T) {
	for _, tier := range []state.Name{state.Ratchet, state.Duel} {
		w, control := sim.New(sim.Plan(tier, 1, 1)), ""
		w.Behave = func(ticket *state.Ticket, c *sim.Conduct) {
			if c.Best = 1; ticket.Job == state.WritePacks {
				control = w.Control(w.Rounds[0])
			}
		}
		builders := w.Finish().Rounds[0].Tickets
		if tier == state.Duel {
			equal(t, control, state.TheBar)
		} else {
			equal(t, control+w.Champion().Commit,
				builders[0].Candidate().Commit+builders[1].Candidate().Commit)
		}
	}
}

func TestPiecesTakeTurns(t *testing.T) {
	// Only the first piece is promoted, so after one rotation it goes last.
	w := sim.New(sim.Plan(state.Duel, 3, 8))
	w.Behave = func(ticket *state.Ticket, c *sim.Conduct) {
		if r := w.Rounds[ticket.Round]; r.Piece != "p0" {
			c.Prefers = adjudicate.Neither
		}
	}
	w.Finish()
	equal(t, column(w, func(r *state.Round) string {
		return fmt.Sprint(r.Piece, ":", strings.Contains(jobs(r), "coherence"))
	}),
		"p0:false; p1:false; p2:true; p1:false; p2:false; p0:true; :false")
	equal(t, w.Rounds[2].Base, w.Rounds[1].Closing.Champion.Commit)
	equal(t, fmt.Sprint(w.Panel(w.Rounds[2], 0, sim.Orders).Criteria), "[p1a p1b]")
	equal(t, len(w.Panel(w.Rounds[7], 0, sim.Orders).Criteria), 6)
	equal(t, w.Whole().Round, 0) // the assembly only tied
}

func TestAssembly(t *testing.T) {
	w := play(sim.Plan(state.Ratchet, 2, 4), nil)
	equal(t, jobs(w.Rounds[3]), "build capture judge*4")
	equal(t, w.Whole().Round, 3)
	equal(t, strings.HasSuffix(w.Rounds[3].Aim.Text, "a seam"), true)
	equal(t, play(sim.Plan(state.Duel, 1, 3), nil).Rounds[2].Purpose, state.Improve)

	w = sim.New(sim.Plan(state.Duel, 2, 0))
	w.Until(func() bool { return len(w.Rounds) == 6 })
	w.Add(&state.Assembly{})
	equal(t, column(w.Finish(), func(r *state.Round) state.Purpose { return r.Purpose }),
		strings.Repeat("improve; ", 5)+"assemble")
}

func TestSeamComesFirst(t *testing.T) {
	w := play(sim.Plan(state.Duel, 2, 8), func(t *state.Ticket, c *sim.Conduct) {
		c.Owner, c.Dies = 1, t.Job == state.Cohere && t.Round > 2
	})
	equal(t, gapText(w.Rounds[4]), "a seam")
	equal(t, gapText(w.Rounds[6]), "the gap seen in round 4") // it was fixed
}

func TestGapOrder(t *testing.T) {
	tying := func(t *state.Ticket, c *sim.Conduct) {
		c.Prefers, c.Critique = adjudicate.Neither, state.Critique{
			Gap: gap("Too  SLOW", "p0a"), Seen: []state.Assignment{gap("ugly", "p0b")},
		}
		if t.Round%2 == 1 {
			c.Critique.Gap.Text = "too slow"
		}
	}
	w := play(sim.Plan(state.Duel, 1, 8), tying)
	equal(t, column(w, func(r *state.Round) state.Name { return r.Gap.ID }),
		"g1; g1; g1; g2; g2; g2; g3")
	equal(t, strings.HasPrefix(gapText(w.Rounds[7]), "Reach the state main/"), true)
	equal(t, w.Gaps[0].Aside && w.Gaps[1].Aside, true)

	w = play(sim.Plan(state.Duel, 1, 4), func(t *state.Ticket, c *sim.Conduct) {
		c.Prefers, c.Critique.Failing = adjudicate.Champion,
			[][]state.Name{{"p0a", "p0b"}, {"p0b"}}[min(t.Round, 1)]
	})
	equal(t, column(w, gapText),
		"the gap seen in round 0; the gap seen in round 1; The bar keeps winning on this: p0b")

	w = play(sim.Plan(state.Duel, 1, 3), func(t *state.Ticket, c *sim.Conduct) {
		c.Dies = t.Job == state.Criticise && t.Round == 1
	})
	equal(t, strings.HasPrefix(gapText(w.Rounds[2]), "Reach the state"), true)
}

func TestGapsSaidToBeOneCountAsOne(t *testing.T) {
	w := sim.New(sim.Plan(state.Duel, 1, 5))
	for round := 2; round < 5; round++ {
		w.Until(func() bool { return len(w.Rounds) == round && len(w.Open()) == 0 })
		w.Add(&state.SameGap{Gap: w.Gaps[len(w.Gaps)-1].ID, As: "g1"})
	}
	equal(t, column(w.Finish(), func(r *state.Round) state.Name { return r.Gap.ID }),
		"g1; g1; g1; g5")
	equal(t, fmt.Sprint((&state.SameGap{Gap: "g5", As: "g1"}).Check(w.State)),
		"gap g5 has been assigned or matched already, and keeps its own count")
}

func TestCriticsAreSentToTheLeastVisited(t *testing.T) {
	w := play(sim.Plan(state.Duel, 1, 30), func(t *state.Ticket, c *sim.Conduct) {
		if t.Due() == state.PartCritique {
			c.Entered = t.Visit
		}
	})
	equal(t, len(w.Coverage.All()), 4*5*4)
	equal(t, len(w.Coverage.Visits), 80) // which takes 27 critics if none is sent to a state twice
	equal(t, w.Coverage.Visits[w.Coverage.All()[79]], 2)
}

func board(w *sim.World) string {
	var rows []string
	for _, b := range w.Board() {
		rows = append(rows, fmt.Sprintf("%s after %d", b.Stop, len(b.History)))
	}
	return strings.Join(rows, "; ")
}

func TestGauntletStops(t *testing.T) {
	for want, behave := range map[string]behaviour{
		"reached the bar after 1": func(_ *state.Ticket, c *sim.Conduct) {
			c.Grade.Verdict = state.OutputWins
		},
		"reached the bar after 2": func(t *state.Ticket, c *sim.Conduct) {
			c.Grade.Verdict = []state.Verdict{state.ReferenceWins, state.Parity}[t.Round]
		},
		"plateau after 3": func(t *state.Ticket, c *sim.Conduct) {
			c.Grade.Cosmetic = t.Round > 0
		},
		"no rounds left after 5": nil,
		"no rounds left after 2": func(_ *state.Ticket, c *sim.Conduct) {
			c.Takes = 25 * time.Minute
		},
		"parked after 2": func(_ *state.Ticket, c *sim.Conduct) {
			c.Grade.Gap.Text, c.Direction = "the same", "the same way"
		},
		"parked after 4": func(_ *state.Ticket, c *sim.Conduct) {
			c.Grade.Gap.Text = "the same"
		},
		"escalated after 1": func(_ *state.Ticket, c *sim.Conduct) { c.Needs = "a key" },
	} {
		plan := sim.Plan(state.Gauntlet, 1, 0)
		plan.Pieces[0].Time = contract.Duration(2 * time.Hour)
		w := play(plan, behave)
		equal(t, board(w), want)
		last := w.Rounds[len(w.Rounds)-1]
		equal(t, w.Champion().Commit, last.Tickets[0].Candidate().Commit) // the last build ships
		equal(t, len(w.Board()[0].Options) > 0,
			strings.HasPrefix(want, "parked") || strings.HasPrefix(want, "escalated"))
		equal(t, jobs(last), map[bool]string{true: "build",
			false: "build grade"}[strings.HasPrefix(want, "escalated")])
	}
}

func TestGauntletCheckOverrulesTheCritic(t *testing.T) {
	w := sim.New(sim.Plan(state.Gauntlet, 1, 0))
	w.Fails = func(t *state.Ticket) bool { return t.Round < 2 }
	w.Behave = func(_ *state.Ticket, c *sim.Conduct) {
		c.Grade.Verdict, c.Grade.Cosmetic = state.Parity, true
	}
	equal(t, fmt.Sprint(w.Finish().Board()[0].History), "[reference wins reference wins parity]")
}

func TestGauntletPiecesRunSideBySide(t *testing.T) {
	plan := sim.Plan(state.Gauntlet, 3, 0)
	plan.Pieces[2].Unready = "it lacks a ceiling"
	w := sim.New(plan)
	w.Behave = func(t *state.Ticket, c *sim.Conduct) {
		if t.Round == 0 {
			c.Needs = "a key"
		}
	}
	w.Do(w.Next(w.Clock).Steps[0])
	w.Do(w.Next(w.Clock).Steps[1])
	equal(t, fmt.Sprint(len(w.Open()), len(w.Next(w.Clock).Steps)), "2 2")
	equal(t, board(w.Finish()), "escalated after 1; no rounds left after 5; not started after 0")
	equal(t, w.Rounds[2].Base, w.Rounds[1].Closing.Head)
}

func TestGauntletMerge(t *testing.T) {
	for want, change := range map[string]func(*sim.World){
		": the pieces are merged":      func(*sim.World) {},
		"build: the pieces are merged": func(w *sim.World) { w.Conflicts = true },
		"build grade: the pieces are merged": func(w *sim.World) {
			w.Smooth, w.Pieces[0].BarHash = true, "its own"
		},
		"build*2: the pieces are merged; but not p1, whose conflict nobody settled": func(w *sim.World) {
			w.Conflicts, w.Behave = true, func(t *state.Ticket, c *sim.Conduct) {
				c.Dies = t.Merge != ""
			}
		},
		": the pieces are merged; the whole fails the sealed check gate": func(w *sim.World) {
			w.Fails = func(t *state.Ticket) bool { return t.ID == "merged" }
		},
		": the pieces are merged; no critic saw the last build of p0": func(w *sim.World) {
			w.Behave = func(t *state.Ticket, c *sim.Conduct) {
				c.Dies = t.Round == 0 && t.Job == state.Compare
			}
		},
		"build: the pieces are merged; the smoothing broke the sealed check gate, and was left out": func(w *sim.World) {
			w.Smooth, w.Fails = true, func(t *state.Ticket) bool { return t.Panel == 1 }
		},
	} {
		w := sim.New(sim.Plan(state.Gauntlet, 2, 3))
		change(w)
		r := w.Finish().Rounds[2]
		equal(t, jobs(r)+": "+r.Closing.Reason, want)
		equal(t, w.Champion().Commit == r.Checks[0].Commit, !strings.HasPrefix(want, "build grade"))
	}
}

func TestRaisedCapRestartsTheGauntlet(t *testing.T) {
	w := sim.New(sim.Plan(state.Gauntlet, 2, 3)).Finish()
	w.Add(&state.Extension{Cap: state.Cap{Rounds: 6}})
	equal(t, column(w.Finish(), func(r *state.Round) state.Purpose { return r.Purpose }),
		"attempt; gather; attempt; attempt; gather")
	equal(t, w.Champion().Round, 5)
}

func TestANewTierIsOneRowAndOneStage(t *testing.T) {
	tier := state.AddNumberTier(t, state.Retry{Tries: 2, PerRound: 3})
	w := play(sim.Plan(tier, 1, 4), func(ticket *state.Ticket, c *sim.Conduct) {
		c.Direction = []string{"5", "7", "6", "9", "9"}[ticket.Round]
		if ticket.Job.Role() == state.RoleJudge {
			t.Errorf("round %d has a judge", ticket.Round)
		}
	})
	got := column(w, func(r *state.Round) state.Verdict { return r.Closing.Verdict })
	if want := "promote; discard; promote"; !strings.HasPrefix(got, want) ||
		w.Champion().Round != 3 {
		t.Errorf("the verdicts are %s, and the champion is of round %d", got, w.Champion().Round)
	}
}

func TestATierSetsHowAChildIsReplaced(t *testing.T) {
	tier := state.AddNumberTier(t, state.Retry{Tries: 3, PerRound: 3})
	w := sim.New(sim.Plan(tier, 1, 1))
	w.Behave = func(_ *state.Ticket, c *sim.Conduct) { c.Dies = true }
	w.Do(w.Next(w.Clock).Steps[0])
	for try := range 3 {
		step := w.Next(w.Clock).Steps[0]
		if step.Do != state.DoSpawn {
			t.Fatalf("try %d: the step is %+v", try, step)
		}
		w.Do(step)
		w.Until(func() bool { return w.Ticket(step.Ticket).Fate == state.Dead })
	}
	if step := w.Next(w.Clock).Steps[0]; step.Do != state.DoPromote {
		t.Errorf("after three deaths, the step is %+v", step)
	}
}
