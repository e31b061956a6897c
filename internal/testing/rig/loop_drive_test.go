//go:build harnesses

package rig_test

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"

	"ratchet/internal/loop/report"
	"ratchet/internal/testing/rig"
)

// TestLoopDrive has an orchestrator that stops after every step, so that a run of
// one round needs more blocks than Grok Build honours in a turn.
func TestLoopDrive(t *testing.T) {
	eachShop(t, 1, func(s *shop) {
		var blocks int // the most in one prompt
		session := rig.Session{Harness: s.h, Others: rig.Play(func(actor *rig.Actor) {
			a := &agent{Actor: actor, h: s.h}
			if find(askFor, a.Prompt) != "" {
				a.serve(nil)
				return
			}
			blocks = max(blocks, told(a.Conversation, notOver))
			a.sh("%s", find(regexp.MustCompile("Run `(ratchet loop [^`]+)`"), a.Prompt))
			for {
				a.obey(a.Stop())
			}
		})}
		printed := s.Home + "/results.json"
		headless := func(more string) string {
			flags := s.h.Launch("", "").Args[2:] // after -p and the prompt
			return fmt.Sprintf(`%s -p "$RATCHET_PROMPT" %s %s | tee -a %s`, s.h.Name(),
				strings.Join(flags, " "), more, printed)
		}
		s.Must("sh", "-c", begin)
		s.Through(session, "sh", "gauntlet/drive.sh", "--prompt", headless(""))
		if s.expect("verify", true); s.read("notice.txt") != firstNotice {
			s.Fatal("the champion was not landed")
		}

		totals := s.totals(printed)
		if s.h.Name() == "grok" {
			if blocks != 8 || len(totals) < 2 {
				s.Errorf("the run took %d prompts, with up to %d blocks in one; want several, and 8", len(totals), blocks)
			}
			s.checkBill(printed, len(totals), nil) // it has no price for a scripted model
			return
		}
		if blocks <= 8 || len(totals) != 1 {
			s.Fatalf("the run took %d prompts, with up to %d blocks in one; want one, and over 8",
				len(totals), blocks)
		}
		s.checkBill(printed, 1, totals[0])

		// A resumed session's total includes what it had spent before.
		session.Others = func(rig.Conversation) rig.Reply {
			// a rise of under a cent is not logged
			return rig.Reply{Text: "The run is over.", Tokens: 50_000}
		}
		s.Through(session, "env", "RATCHET_PROMPT=Go on.", "ratchet", "cost", "--run",
			headless("--continue"))
		if totals = s.totals(printed); len(totals) != 2 || *totals[1] <= *totals[0] {
			s.Fatalf("a resumed session's total has not grown:\n%s", s.read(printed))
		}
		s.checkBill(printed, 1, totals[1])
	})
}

// totals returns the cost in each result that a harness has printed to a file.
func (s *shop) totals(file string) (totals []*float64) {
	s.Helper()
	for dec := json.NewDecoder(strings.NewReader(s.read(file))); dec.More(); {
		var result struct {
			Dollars *float64 `json:"total_cost_usd"`
		}
		if err := dec.Decode(&result); err != nil {
			s.Fatal(err)
		}
		totals = append(totals, result.Dollars)
	}
	return totals
}

// checkBill checks cost.json, and that counting the printed results again leaves it as it is.
func (s *shop) checkBill(printed string, sessions int, dollars *float64) {
	s.Helper()
	text := s.read("gauntlet/cost.json")
	var bill report.Bill
	if err := json.Unmarshal([]byte(text), &bill); err != nil {
		s.Fatal(err)
	}
	right := bill.Dollars == 0 && bill.Incomplete()
	if dollars != nil {
		right = *dollars > 0 && math.Abs(bill.Dollars-*dollars) < 1e-9 && !bill.Incomplete()
	}
	if !right || len(bill.Orchestrators) != sessions {
		s.Errorf("cost.json is\n%s\nafter %d sessions printed\n%s", text, sessions, s.read(printed))
	}
	if s.Must("ratchet", "cost", printed); s.read("gauntlet/cost.json") != text {
		s.Errorf("the same results were counted twice:\n%s", s.read("gauntlet/cost.json"))
	}
}
