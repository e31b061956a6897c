//go:build harnesses

package rig_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"ratchet/internal/loop/headless"
	"ratchet/internal/loop/report"
	"ratchet/internal/loop/state"
	"ratchet/internal/testing/rig"
)

// TestLoopUsageLimit has Claude Code meet its plan's limit while the judges of round 1 are at work.
func TestLoopUsageLimit(t *testing.T) {
	t.Parallel()
	const claude = `claude -p "$RATCHET_PROMPT" --output-format json --permission-mode bypassPermissions`
	for name, args := range map[string][]string{"spawned": {claude}, "prompted": {"--prompt", claude}} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, rig.Claude{Plan: true}, 2)
			// A wait ends by give_up at the latest, and Claude Code names its reset only to the
			// minute.
			s.Write("brief/BRIEF.toml", s.read("brief/BRIEF.toml")+"[retry]\nfirst = \"1s\"\ngive_up = \"15s\"\n")
			s.install("--user")
			var mu sync.Mutex
			var reset time.Time
			play := rig.Play(func(actor *rig.Actor) {
				a := &agent{Actor: actor, h: s.h}
				if find(askFor, a.Prompt) != "" {
					a.serve(nil)
					return
				}
				a.sh("ratchet loop resume")
				a.lead(nil)
			})
			s.Must("sh", "-c", begin)
			s.Through(rig.Session{Harness: s.h, Others: func(c rig.Conversation) rig.Reply {
				mu.Lock()
				defer mu.Unlock()
				if reset.IsZero() && told(c, "what a winner must show") > 0 {
					reset = time.Now().Add(6 * time.Second)
				}
				if time.Now().Before(reset) {
					return rig.Reply{Status: 429, Text: "limit", Reset: reset}
				}
				return play(c)
			}}, "sh", append([]string{"gauntlet/drive.sh"}, args...)...)
			s.checkSurvived("hit your")
		})
	}
}

// TestLoopJudgesOverloaded has only the judges fail. The orchestrator does not pass their error on.
func TestLoopJudgesOverloaded(t *testing.T) {
	s := newShop(t, rig.Claude{Plan: true}, 2)
	s.Write("brief/BRIEF.toml", s.read("brief/BRIEF.toml")+"[retry]\nfirst = \"100ms\"\n")
	var mu sync.Mutex
	failed := map[string]bool{}
	s.run(func(a *agent) {
		a.sh(begin)
		a.lead(nil)
	}, func(a *agent) {
		mu.Lock()
		defer mu.Unlock()
		if strings.Contains(a.title, "must show") && (failed[a.folder] || len(failed) < 4) {
			failed[a.folder] = true
			a.Send(rig.Reply{Status: 529, Text: "Overloaded"})
		}
	})
	s.checkSurvived("529")
}

func (s *shop) checkSurvived(cause string) {
	s.Helper()
	var said report.Report
	s.ask("report", &said)
	if len(said.Rounds) != 2 || said.Rounds[1].Verdict != state.Promoted || len(said.Dead) > 0 ||
		len(said.Outages) == 0 || !strings.Contains(said.Outages[0].Cause, cause) ||
		said.Calibration.Taken != 4 || !said.Champion.Landed {
		s.Errorf("want an outage that says %q, and no loss:\n%s", cause, &said)
	}
	s.expect("verify", true)
}

// TestHeadlessOutput reads each harness's own JSON, for a session that ends well and for a bad key.
func TestHeadlessOutput(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		h     rig.Harness
		flags string
		// dollars is the cost of a session, at a dollar a token. It is 0 for a harness that has
		// none.
		dollars float64
	}{
		{rig.Codex{}, "", 101}, {rig.Gemini{}, "", 1}, {rig.Pi{}, "--mode json", 101},
		{rig.OpenCode{}, "--format json", 101}, {rig.OpenCode{V2: true}, "--format json", 101},
		{rig.Copilot{}, "--output-format json", 0}, {rig.Grok{}, "", 0},
	} {
		t.Run(c.h.Name(), func(t *testing.T) {
			s := newScene(t, c.h)
			s.Write(s.Home+"/.gemini/settings.json", rig.GeminiSettings)
			play := func(r rig.Reply) (*headless.Output, state.Ending) {
				session := rig.Session{Harness: s.h, Script: func(rig.Conversation) rig.Reply { return r }}
				output, code := s.Headless(session, strings.Fields(c.flags)...)
				t.Log(output)
				return headless.Whole([]byte(output)), headless.Ending(nil, []byte(output), code, time.Now())
			}
			output, ending := play(rig.Reply{Text: "Done.", Tokens: 100})
			cost := output.Cost("", &state.Price{Input: 1e6, Output: 1e6})
			if ending.Kind != state.Unexplained || !output.Concluded() || (cost == nil) != (c.dollars == 0) ||
				cost != nil && cost.Dollars != c.dollars {
				t.Errorf("a good session gives %+v and %+v; concluded: %v", ending, cost, output.Concluded())
			}
			if _, ending = play(rig.Reply{Status: 401, Text: "No."}); ending.Kind != state.BadAccount {
				t.Errorf("a bad key gives %+v", ending)
			}
		})
	}
}
