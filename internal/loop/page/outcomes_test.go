package page

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"ratchet/adjudicate"
	"ratchet/internal/browser"
	"ratchet/internal/files"
	"ratchet/internal/loop/report"
	"ratchet/internal/loop/state"
	"ratchet/internal/testing/sim"
)

// A morning is a run as someone finds it, with what the first screen and the report must begin by saying.
type morning struct {
	run     report.Run
	outcome report.Outcome
	says    []string
}

func mornings() map[string]morning {
	with := func(w *sim.World, change func(*state.Ticket, *sim.Conduct)) *sim.World {
		usual := w.Behave
		w.Behave = func(t *state.Ticket, c *sim.Conduct) { usual(t, c); change(t, c) }
		w.Fails = nil
		return w
	}
	landed := func(w *sim.World) report.Run {
		if c := w.Finish().Champion(); c != nil {
			w.Add(&state.Landing{Commit: c.Commit})
		}
		return viewOf(w)
	}
	reaches := func(_ *state.Ticket, c *sim.Conduct) { c.Grade.Verdict = state.Parity }
	dropped := with(night(state.Gauntlet, 2, 9), func(t *state.Ticket, c *sim.Conduct) {
		reaches(t, c)
		c.Dies = t.Merge != ""
	})
	dropped.Conflicts = true
	limited := with(night(state.Duel, 1, 5), func(t *state.Ticket, c *sim.Conduct) {
		c.Dies, c.Error = t.Round == 1, state.Ending{Kind: state.Temporary, Message: "429 usage limit"}
	})
	limited.Until(limited.Troubled)
	faulted := viewOf(judging(night(state.Duel, 1, 12), 3))
	faulted.Fault, faulted.Answer.Status = errors.New("line 9 has changed"), state.Faulted
	flat, slower := night(state.ByMetric, 1, 4), night(state.ByMetric, 1, 4)
	flat.Read = func(want state.Want) (float64, string) {
		return map[bool]float64{true: 90, false: 100}[want.Ticket != ""], ""
	}
	slower.Read = func(want state.Want) (float64, string) {
		if want.Ticket == "" && want.Commit != slower.Start {
			return 120, ""
		}
		return flat.Read(want)
	}
	alone := sim.Plan(state.Duel, 1, 2)
	alone.Models = alone.Models[:1]
	_, alone.Limits = alone.Judges()
	holed := sim.New(alone)
	holed.Execute = func(string) (bool, state.Outcome) { return true, state.Unrunnable }
	return map[string]morning{
		"running":  {viewOf(judging(night(state.Ratchet, 3, 12), 7)), report.Running, []string{"improvements in 7 rounds"}},
		"waiting":  {viewOf(limited), report.Waiting, []string{"429 usage limit"}},
		"improved": {landed(night(state.Duel, 1, 9)), report.Improved, []string{"4 improvements in 9 rounds"}},
		"unlanded": {viewOf(func() *sim.World {
			w := night(state.Duel, 1, 2)
			w.Until(func() bool { return w.Next(w.Clock).Has(state.DoLand) })
			return w
		}()),
			report.Improved, []string{"Not landed", "ratchet land"}},
		"unchanged": {landed(with(night(state.Duel, 1, 4), func(_ *state.Ticket, c *sim.Conduct) { c.Prefers = adjudicate.Champion })),
			report.Unchanged, []string{"Nothing has beaten the first build in 4 rounds"}},
		"broken": {landed(with(night(state.Duel, 1, 4), func(_ *state.Ticket, c *sim.Conduct) {
			c.Dies, c.Error = true, state.Ending{How: "it ended", Kind: state.Unknown, Message: "agent: cannot open config"}
		})), report.NeedsYou, []string{"The agents failed", "agent: cannot open config", "ratchet loop extend --rounds 9 --dollars 72.00 && sh gauntlet/drive.sh"}},
		"judges-broken": {landed(with(night(state.Duel, 1, 4), func(t *state.Ticket, c *sim.Conduct) { c.Dies = t.Job == state.Judge })),
			report.NeedsYou, []string{"The agents failed", "a judge on"}},
		"uncalibrated": {landed(with(night(state.Duel, 1, 4), func(_ *state.Ticket, c *sim.Conduct) { c.Wrong = 9 })),
			report.NeedsYou, []string{"The judges failed calibration", "for any duel to count"}},
		"flawed": {landed(with(night(state.Duel, 1, 4), func(t *state.Ticket, c *sim.Conduct) {
			if c.Dies = t.Job == state.Criticise; t.Round == 1 {
				c.Wrong = 9
			}
		})), report.Improved, []string{"1 round came to nothing, as too few judges passed", "critic died in 4 rounds"}},
		"slower": {viewOf(func() *sim.World { slower.Finish(); return slower }()), report.Unchanged,
			[]string{"the champion measured worse", "Not landed", "ratchet land"}},
		"shipped": {landed(with(night(state.Gauntlet, 2, 9), reaches)), report.Improved, []string{"2 of 2 pieces reached the bar"}},
		"dropped": {landed(dropped), report.NeedsYou,
			[]string{"1 of those did not ship", "Not shipped", "conflict at the merge", "git merge refs/ratchet/20010909-014640-abcd/pieces/p1"}},
		"parked": {landed(with(night(state.Gauntlet, 2, 20), func(*state.Ticket, *sim.Conduct) {})), report.NeedsYou,
			[]string{"Parked", "piece p1", "fix the gap by hand", "git switch -c piece-p1"}},
		"escalated": {landed(with(night(state.Gauntlet, 1, 9), func(_ *state.Ticket, c *sim.Conduct) { c.Needs = "to drop the table" })),
			report.NeedsYou, []string{"Escalated", "to drop the table", "take that step yourself"}},
		"faulted": {faulted, report.Faulted, []string{"line 9 has changed", "ratchet land"}},
		"faster":  {landed(night(state.ByMetric, 1, 30)), report.Improved, []string{"ms is better by"}},
		"flat":    {landed(flat), report.Unchanged, []string{"No gain is shown in ms"}},
		"warned":  {landed(holed), report.Improved, []string{"check gate could not run", "are not attested", "model is on offer"}},
	}
}

// TestFirstScreen checks that the page's title, its first screen and the report tell one story.
func TestFirstScreen(t *testing.T) {
	all, runs := mornings(), map[string]report.Run{}
	for name, m := range all {
		m.run.Capture = pictures
		runs[name] = m.run
	}
	url := serveFiles(t, runs)
	tab := newTab(t, url+"running")
	setClock(tab, runs["running"].Began)
	for name, m := range all {
		must(0, chromedp.Do(tab.Context, chromedp.Navigate(url+name)))
		screen := eval[string](tab, `[...document.querySelectorAll("#top, #alerts > :not([hidden])")]
			.filter(e => e.getBoundingClientRect().bottom < innerHeight).map(e => e.innerText).join("\n")`)
		p := report.New(m.run)
		lead, _, _ := strings.Cut(p.String(), "## The work")
		if title := eval[string](tab, "document.title"); p.Outcome != m.outcome || !strings.HasPrefix(title, m.outcome.Title()+": "+p.Headline) {
			t.Errorf("%s: the outcome is %s, and the title %q", name, p.Outcome, title)
		}
		for _, want := range append(m.says, m.outcome.Title()) {
			if !strings.Contains(screen, want) || !strings.Contains(lead, want) {
				t.Errorf("%s: %q is not in both\n%s\nand\n%s", name, want, screen, lead)
			}
		}
		if (m.outcome == report.NeedsYou || m.outcome == report.Faulted || name == "unlanded" || name == "slower") != (len(p.NeedsYou) > 0) {
			t.Errorf("%s needs %v", name, p.NeedsYou)
		}
		if working := eval[int](tab, `document.querySelectorAll(".worker").length`); (working > 0) != (name == "running") {
			t.Errorf("%s has %d agents at work", name, working)
		}
		if *shots != "" {
			shot := must(chromedp.Run(tab.Context, chromedp.CaptureScreenshot()))
			must(0, os.WriteFile(filepath.Join(*shots, name+".png"), shot, 0o600))
		}
	}
	for name, want := range map[string]string{
		"running": "p1 \\d wins? in \\d rounds.*Open gap: ", "dropped": "p1 reached the bar not shipped.*pieces/p1",
	} {
		must(0, chromedp.Do(tab.Context, chromedp.Navigate(url+name)))
		if board := text(eval[string](tab, `document.querySelector("#board").innerText`)); !regexp.MustCompile(want).MatchString(board) {
			t.Errorf("%s has the board %q", name, board)
		}
	}
}

func setClock(tab *browser.Tab, now time.Time) {
	source := fmt.Sprintf("Date.now = () => %d", now.UnixMilli())
	must(chromedp.Call(tab.Context, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: source}))
}

func TestOldNewsIsSaidToBeOld(t *testing.T) {
	run := viewOf(judging(night(state.Duel, 1, 12), 3))
	url := serveFiles(t, map[string]report.Run{"": run})
	tab := newTab(t, url)
	for _, later := range []time.Duration{20 * time.Minute, 40 * time.Minute} {
		setClock(tab, run.Last.Add(later))
		must(0, chromedp.Do(tab.Context, chromedp.Navigate(url)))
		shown, old := eval[string](tab, "document.title + document.body.innerText"), later > 30*time.Minute
		if strings.Contains(shown, "Running") == old || strings.Contains(shown, "no news since") != old ||
			strings.Contains(shown, "in place of AGENT COMMAND") != old ||
			!strings.Contains(shown, run.Last.Local().Format("15:04")) {
			t.Errorf("after %v it says %.400s", later, shown)
		}
	}
}

func TestComparison(t *testing.T) {
	run := viewOf(night(state.Duel, 1, 9).Finish())
	run.Goal = strings.Repeat("A long goal. ", 100) + "Its end."
	run.Capture = func(r *state.Round, commit string) files.Tree {
		tree := pictures(r, commit)
		for i := range 14 {
			tree[fmt.Sprintf("same-%d.txt", i)] = files.File{Data: []byte(strings.Repeat("the same\n", 9000*i/13+1))}
		}
		tree["total.txt"] = files.File{Data: []byte("made by " + commit)}
		return tree
	}
	tab := newTab(t, serveFiles(t, map[string]report.Run{"": run}))
	const shown = `[...document.querySelectorAll(".comparison figure")].filter(e => e.checkVisibility())
		.sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top || a.offsetLeft - b.offsetLeft)
		.map(e => e.querySelector("figcaption").innerText + (e.querySelector("img") ? " picture" : " " + e.querySelector("pre").innerText.slice(0, 11))).join("|")`
	champion, first := run.Champion(), run.Champions[0]
	want := fmt.Sprintf("Champion, round %d picture|The bar picture|The start, round 0 picture|"+
		"Champion, round %[1]d made by %.3s|The bar made by bar|The start, round 0 made by %.3s", champion.Round, champion.Commit, first.Commit)
	if got := eval[string](tab, shown); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	eval[bool](tab, `document.querySelectorAll("select").forEach((list, i) => list.value = 4 - i); dispatchEvent(new Event("change"))`)
	if got := eval[string](tab, shown); !strings.HasPrefix(got, "Round 3 picture|Round 6 picture|The start") {
		t.Errorf("after a choice, it shows %s", got)
	}
	const zoomed = `[...document.querySelectorAll(".picture")].find(e => e.checkVisibility()).click(); true`
	eval[bool](tab, zoomed)
	await(t, tab, `document.querySelector("#zoom[open] img").getBoundingClientRect().width == 640`)
	all := eval[string](tab, `zoom.close(); document.querySelectorAll("details").forEach(e => e.open = true); document.body.innerText`)
	for _, want := range []string{"Its end.", "15 more files", "The rest is in gauntlet/rounds/8/evidence/"} {
		if !strings.Contains(all, want) {
			t.Errorf("it lacks %q", want)
		}
	}
}

func TestGauntletShowsWhatShipped(t *testing.T) {
	run := mornings()["dropped"].run
	c := newView(run, &album{embed: true}).Comparisons
	if len(c) != 2 || !strings.HasPrefix(c[0].Versions[0].Name, "Shipped") || !strings.HasPrefix(c[1].Versions[0].Name, "Not shipped") {
		t.Errorf("%+v", c)
	}
}

// At each step, the forecast is the number of rounds that next-round goes on to open.
func TestForecastAgreesWithTheCap(t *testing.T) {
	for _, dollars := range []float64{4.7, 5.4, 5.41, 6.09} {
		plan := sim.Plan(state.Duel, 1, 0)
		plan.Cap.Dollars = dollars
		w := sim.New(plan)
		w.Behave = func(_ *state.Ticket, c *sim.Conduct) { c.Dollars = 0.1 }
		totals := map[int]bool{}
		w.Until(func() bool {
			if _, ahead := w.Outlook(); len(w.Rounds)-len(w.Open()) > 1 {
				totals[len(w.Rounds)+ahead] = true
			}
			return false
		})
		if len(totals) != 1 || !totals[len(w.Rounds)] {
			t.Errorf("$%v: it forecast %v, and had %d rounds", dollars, totals, len(w.Rounds))
		}
	}
}

// Neither a gain whose interval includes zero nor pieces short of the bar count as an improvement.
func TestNotImproved(t *testing.T) {
	unsure := night(state.ByMetric, 1, 2)
	unsure.Read = func(want state.Want) (float64, string) {
		if want.Commit == unsure.Start {
			return 100, ""
		} else if want.Series == state.Reporting && want.Pair < 4 {
			return 110, ""
		}
		return 90, ""
	}
	short := night(state.Gauntlet, 2, 2)
	short.Behave = func(*state.Ticket, *sim.Conduct) {}
	for i, w := range []*sim.World{unsure, short} {
		if s := report.Summarise(viewOf(w.Finish())); s.Outcome != report.Unchanged {
			t.Errorf("%d: %v", i, s)
		}
	}
}
