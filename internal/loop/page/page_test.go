package page

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"ratchet/adjudicate"
	"ratchet/internal/files"
	"ratchet/internal/loop/report"
	"ratchet/internal/loop/state"
	"ratchet/internal/testing/sim"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// screenshot draws a picture that is the commit's own.
func screenshot(commit string) []byte {
	picture := image.NewRGBA(image.Rect(0, 0, 640, 400))
	for i, c := range []byte(files.Hash([]byte(commit))[:8]) {
		draw.Draw(picture, image.Rect(0, i*50, 640, 400),
			image.NewUniform(color.RGBA{c + 60, 170, 200 - c/2, 255}), image.Point{}, draw.Src)
	}
	var out bytes.Buffer
	must(0, png.Encode(&out, picture))
	return out.Bytes()
}

func words(_ *state.Round, commit string) files.Tree {
	return files.Tree{"output.txt": {Data: []byte("Pancakes\n250 g flour\nmade by " + commit + "\n")}}
}

func pictures(_ *state.Round, commit string) files.Tree {
	return files.Tree{
		"home.png":  {Data: screenshot(commit)},
		"page.html": {Data: []byte("<script>alert(1)</script>")},
	}
}

func viewOf(w *sim.World) report.Run {
	return report.Run{
		State: w.State, Answer: w.Next(w.Clock), Last: w.Log.Now(time.Time{}), Now: w.Clock,
		Capture: words, Served: func(string) bool { return false },
	}
}

func html(g report.Run) string { return string(must(File(g))) }

// night returns a run in which a little of everything happens.
func night(tier state.Name, pieces, rounds int) *sim.World {
	plan := sim.Plan(tier, pieces, rounds)
	plan.ID, plan.Goal, plan.Cap.Dollars = "20010909-014640-abcd",
		"A recipe page that a cook can use with floury hands, on a phone.", float64(rounds*9)
	w := sim.New(plan)
	w.Fails = func(t *state.Ticket) bool { return t.Round%11 == 4 }
	random, truth := rand.New(rand.NewPCG(1, 1)), map[string]float64{plan.Start: 410}
	w.Read = func(want state.Want) (float64, string) {
		if truth[want.Commit] == 0 {
			factors := []float64{1, 0.9, 1.03, 1, 1.1, 0.99, 3, 1, 1.05, 0.95, 1.02}
			truth[want.Commit] = truth[w.Champion().Commit] * factors[want.Round%len(factors)]
		}
		return truth[want.Commit] + 3*random.NormFloat64(), ""
	}
	w.Behave = func(t *state.Ticket, c *sim.Conduct) {
		c.Takes, c.Dollars, c.WordsPerCite = 40*time.Second, .4+float64(t.Round%4)/10, 12
		c.Direction, c.Entered = fmt.Sprintf("Lay the steps out in %d columns", t.Round+t.Index+1),
			t.Visit
		c.Grade.Gap.Text = "The amounts are not aligned"
		if t.Round%7 == 2 && t.Job == state.Build {
			c.Dollars = 0
		}
		if t.Round%3 == 2 || t.Round > 30 && t.Round < 40 ||
			t.Round == 6 && t.Index%2 == 0 && t.Panel == 0 {
			c.Prefers = adjudicate.Champion
		}
		if t.Round%9 == 1 && t.Index == 1 && t.Again == 0 {
			c.Wrong = 5
		}
		if w.Rounds[t.Round].Piece == "p0" && t.Round > 0 {
			c.Grade.Verdict = state.OutputWins
		}
	}
	return w
}

// judging plays until a round's judges have all been started.
func judging(w *sim.World, round int) *sim.World {
	w.Until(func() bool {
		return len(w.Rounds) > round && slices.ContainsFunc(w.Live(), func(t *state.Ticket) bool {
			return t.Job == state.Judge
		})
	})
	for _, step := range w.Next(w.Clock).Steps {
		if step.Do == state.DoSpawn {
			w.Do(step)
		}
	}
	return w
}

// TestBlindAtEveryStep plays two runs that differ only in what one round's judges
// and critic choose. Until that is counted, their pages must not differ at all.
func TestBlindAtEveryStep(t *testing.T) {
	for _, tier := range []state.Name{state.Duel, state.Gauntlet, state.Ratchet} {
		t.Run(string(tier), func(t *testing.T) {
			const round = 1
			one, other := night(tier, 1, 5), night(tier, 1, 5)
			usual := other.Behave
			other.Behave = func(ticket *state.Ticket, c *sim.Conduct) {
				if usual(ticket, c); ticket.Round == round {
					c.Prefers, c.WordsPerCite = adjudicate.Champion, 3
				}
			}
			for len(one.Rounds) <= round ||
				one.Rounds[round].Final() == nil && one.Rounds[round].Closing == nil {
				if html(viewOf(one)) != html(viewOf(other)) {
					t.Fatalf("after line %d, the page depends on a ballot that is not counted",
						one.Progress)
				}
				one.Do(one.Next(one.Clock).Steps[0])
				other.Do(other.Next(other.Clock).Steps[0])
			}
			if html(viewOf(one)) == html(viewOf(other)) {
				t.Error("the verdict changed nothing")
			}
		})
	}
}

func TestSecretsAtEveryStep(t *testing.T) {
	w, secondPanel := night(state.Ratchet, 2, 8), false
	w.Until(func() bool {
		g := viewOf(w)
		g.Capture = func(r *state.Round, commit string) files.Tree {
			if r.Closing == nil {
				t.Fatalf("a capture of the open round %d was asked for", r.Number)
			}
			return nil
		}
		page := html(g)
		for _, ticket := range w.Launched() {
			if strings.Contains(page, ticket.ID) {
				t.Fatalf("the page has the ticket %s", ticket.ID)
			}
		}
		for _, r := range w.Open() {
			_, row, _ := strings.Cut(page, fmt.Sprintf(`id="round-%d"`, r.Number))
			row, _, _ = strings.Cut(row, `class="round"`)
			final := r.Final() != nil && !r.Final().Escalate
			secondPanel = secondPanel || r.Final() != nil && !final
			if strings.Contains(row, "seen words") != final ||
				strings.Contains(row, "saw the challenger as") != final {
				t.Fatalf("round %d, with a final verdict %v, is shown as %s", r.Number, final, row)
			}
		}
		return false
	})
	if !secondPanel {
		t.Error("no duel was escalated")
	}
}

func TestWhatIsShown(t *testing.T) {
	after := func(w *sim.World, e state.Event) report.Run { w.Add(e); return viewOf(w) }
	live, stalled := judging(night(state.Duel, 1, 12), 7), judging(night(state.Duel, 1, 12), 1)
	faulted := viewOf(live)
	faulted.Fault, faulted.Answer.Status = errors.New("line 9 has changed"), state.Faulted
	for name, c := range map[string]struct {
		g    report.Run
		want []string
	}{
		"empty": {viewOf(night(state.Duel, 1, 5)),
			[]string{"No round has begun yet", "Not started"}},
		"live": {viewOf(live), []string{
			"Running", "judging the duel", "due by", "3 improvements in 7 rounds",
			"won 2, lost 0, margin &#43;2", "Second panel", "failed checks",
			"of unknown cost", "cap $108.00", "the cap allows 4 more", "failed calibration",
			"states entered", `<span class="good">&#43;made by`,
		}},
		"over": {viewOf(night(state.Duel, 1, 50).Finish()),
			[]string{"Improved", "Set aside, not solved"}},
		"gauntlet": {viewOf(night(state.Gauntlet, 3, 20).Finish()),
			[]string{"The board", "1 of 3 pieces reached the bar"}},
		"paused": {after(night(state.Duel, 1, 5), &state.Pause{}),
			[]string{"Paused", "ratchet loop resume"}},
		"stalled": {after(stalled, &state.Stall{Round: 1, After: stalled.Progress}),
			[]string{"Stalled", "stalled in round 1"}},
		"faulted": {faulted, []string{"Faulted", "line 9 has changed"}},
	} {
		page := html(c.g)
		for _, want := range c.want {
			if !strings.Contains(page, want) {
				t.Errorf("the %s run's page lacks %q", name, want)
			}
		}
	}
	late := viewOf(live)
	late.Now = late.Now.Add(3 * time.Hour)
	if v := newView(late, new(album)); v.Outcome != report.NeedsYou || !v.Workers[0].Late {
		t.Errorf("three hours on, the run is %v, with %v", v.Status, v.Workers)
	}
}

func TestImagesAreBounded(t *testing.T) {
	g := viewOf(night(state.Duel, 1, 20).Finish())
	g.Capture = func(_ *state.Round, commit string) files.Tree {
		return files.Tree{"home.png": {Data: append(screenshot(commit), make([]byte, 1<<20)...)}}
	}
	page := html(g)
	if n := strings.Count(page, "data:image/png"); n != 7 || len(page) > 2*fileImages ||
		!strings.Contains(page, "It is in gauntlet/rounds/") {
		t.Errorf("%d images, in %d bytes", n, len(page))
	}
}

func BenchmarkFile(b *testing.B) {
	g := viewOf(night(state.Duel, 1, 50).Finish())
	for b.Loop() {
		b.ReportMetric(float64(len(html(g)))/1024, "KB")
	}
}
