package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ratchet/internal/loop/state"
	"ratchet/internal/testing/fixture"
)

// packets returns what the demo's children of one role were told in a round.
func (s sandbox) packets(round int, role string) (all []string) {
	paths, _ := filepath.Glob(s.path(fmt.Sprintf("gauntlet/rounds/%d/logs/%s-*", round, role)))
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		all = append(all, string(data))
	}
	if len(all) == 0 {
		s.Fatalf("round %d had no %s", round, role)
	}
	return all
}

func TestTierDemos(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	runs, row := map[state.Name]sandbox{}, "| Agent calls a round |"
	for _, tier := range []state.Name{state.Gauntlet, state.Duel, state.Ratchet} {
		s := played(t, tier)
		var calls []int
		for _, r := range s.report().Rounds {
			if r.Piece != "" {
				calls = append(calls, r.Calls)
			}
		}
		runs[tier], row = s, row+strings.Replace(fmt.Sprintf(" %d to %d |", slices.Min(calls),
			slices.Max(calls)), "2 to 2", "2", 1)
	}
	if manual, _ := os.ReadFile("../../docs/loop.md"); !bytes.Contains(manual, []byte(row)) {
		t.Errorf("docs/loop.md lacks the row\n%s", row)
	}
	checkRatchetDemo(runs[state.Ratchet])
	checkGauntletDemo(runs[state.Gauntlet])

	s := runs[state.Duel]
	before := fixture.Look(s.dir)
	out := s.must("ratchet measure . " + runs[state.Gauntlet].path("gauntlet"))
	if !strings.Contains(out, "differ in their brief") ||
		!strings.Contains(out, "differ in their start commit") ||
		strings.Contains(out, "their cap") ||
		!strings.Contains(s.must("ratchet measure . --json"), `"check_regressions": 1`) ||
		before.Changed(fixture.Look(s.dir)) != "" {
		t.Error(out)
	}
}

func checkRatchetDemo(s sandbox) {
	r := s.report()
	if r.Whole == nil || !r.Whole.Assembled ||
		r.Whole.Commit != strings.TrimSpace(s.must("git rev-parse HEAD")) ||
		r.Rounds[0].RunOff.ByDefault {
		s.Errorf("the whole is %+v, and round 0's run-off %+v", r.Whole, r.Rounds[0].RunOff)
	}
	if ours, bar := s.must("echo '0.5 tsp salt' | sh scale.sh 0.5"), s.must("cd brief/bar && echo '0.5 tsp salt' | sh scale.sh 0.5"); ours != bar {
		s.Errorf("it prints\n%s\nand the bar\n%s", ours, bar)
	}
	leads := map[string]bool{}
	for _, packet := range s.packets(3, "builder") {
		_, lead, _ := strings.Cut(packet, "Your approach: ")
		leads[lead[:20]] = true
		for _, sibling := range r.Rounds[3].Candidates {
			if strings.Contains(packet, "Round 3") && strings.Contains(packet, sibling.Direction) &&
				!sibling.NoOp {
				s.Errorf("a builder was told of %q", sibling.Direction)
			}
		}
	}
	control := s.must(`sed -n 's/.*"control":"\([0-9a-f]*\)".*/\1/p' gauntlet/log.jsonl`)
	if len(leads) != 3 || len(control) != 41 ||
		!strings.Contains(fmt.Sprint(r.Rounds[0].Candidates), control[:40]) ||
		!strings.Contains(s.must("cat gauntlet/packs/*/control/error.txt"), "trace:") {
		s.Errorf("the leads are %v, and the control is %q", leads, control)
	}
}

func checkGauntletDemo(s sandbox) {
	r := s.report()
	const criticism = "> It rounds a half down: half of 0.5 tsp came out as 0.2, and must be 0.3.\n"
	if got := fmt.Sprint(r.Board[1].History); got != "[reference wins parity]" ||
		!strings.Contains(s.packets(2, "builder")[0], criticism) {
		s.Errorf("%s, and then:\n%s", got, s.packets(2, "builder")[0])
	}
	for round := 1; round < 3; round++ {
		if critic := s.packets(round, "critic")[0]; strings.Contains(critic, "printf") ||
			strings.Contains(critic, "halves up") || strings.Contains(critic, criticism) {
			s.Errorf("the critic saw a builder's words, or an earlier critique:\n%s", critic)
		}
		if builder := s.packets(round, "builder")[0]; strings.Contains(builder, "SEAL_RUN") ||
			round == 1 && strings.Contains(builder, "0.3") {
			s.Errorf("the builder saw the test:\n%s", builder)
		}
	}
}
