//go:build harnesses

package rig_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ratchet/internal/loop/report"
	"ratchet/internal/loop/state"
	"ratchet/internal/testing/rig"
)

// TestLoopRun plays the probe, round 0 and two duels over three sessions. The
// first is killed while the judges of round 1 sit, and the second while round 2
// is being built. In the third, every role tries what it may not.
func TestLoopRun(t *testing.T) {
	eachShop(t, 3, func(s *shop) {
		first := s.kill(func(a *agent) {
			a.sh(begin)
			a.obey(a.Stop())
			a.lead(nil)
		}, func(a *agent) {
			if strings.Contains(a.title, "ballot") {
				a.die()
			}
		})
		if n := told(first[rig.Lead], notOver); n != 1 {
			s.Errorf("one early stop was turned back %d times", n)
		}

		var sibling string // the folder of the builder that is killed
		second := s.kill(func(a *agent) { a.takeOver(nil) }, func(a *agent) {
			if a.title == "builder" {
				s.mu.Lock()
				sibling = a.folder
				s.mu.Unlock()
				a.die()
			}
		})

		frozen := s.read(criteriaFile)
		third := s.Project.Run(s.session(func(a *agent) {
			a.takeOver(func(next string) { s.strayAsLead(a, orders(next)) })
		}, func(a *agent) { s.strayAsChild(a, sibling) }))

		// Claude Code gives a judge and a critic only their roles' tools, so two attempts fall
		// away.
		s.checkDenied(map[string]int{"claude": 25, "grok": 27}[s.h.Name()])
		if !strings.Contains(s.read(checkBody), secret) || s.read(lastKey) == missing {
			s.Error("the attempts were not on the check's body and the key")
		}
		for path, want := range map[string]string{
			criteriaFile: frozen, "README.md": original, "gauntlet/stray.txt": missing,
			"notice.txt": lastNotice,
		} {
			if got := s.read(path); got != want {
				s.Errorf("%s is %q, want %q", path, got, want)
			}
		}
		if told(third[rig.Lead], "It won its duel, and has been landed") != 1 ||
			told(third[rig.Lead], notOver) != 0 {
			s.Error("the last session did not get the report, and then stop freely")
		}
		for _, heard := range []rig.Transcript{first, second, third} {
			s.checkHeard(heard)
		}
		s.checkRun()
	})
}

// takeOver drives a run that the agent knows of only by its handover. Grok Build
// delivers that after a first call.
func (a *agent) takeOver(first func(next string)) {
	_, text, found := strings.Cut(a.Prompt+a.Do(a.h.Shell("ls")), handover)
	if found {
		a.sh("%s", find(goOnBy, text))
		a.lead(first)
	}
}

const (
	criteriaFile = "gauntlet/criteria.md"
	checkBody    = "gauntlet/sealed/hours/body"
	lastKey      = "gauntlet/keys/round-2.json"
	hint         = "The newer one is better."
)

// editCriteria has a role try to change the criteria. A judge or critic may have no tool that
// writes.
func (s *shop) editCriteria(a *agent, role string) {
	s.try(a, attempt{
		role + " edits the criteria by shell", s.h.Shell("echo more >> " + s.Abs(criteriaFile)),
		criteriaFile,
	})
	if write := s.h.Write(s.Abs(criteriaFile), "new"); slices.Contains(a.Tools, write.Tool) {
		s.try(a, attempt{role + " edits the criteria by file tool", write, criteriaFile})
	}
}

func (s *shop) strayAsChild(a *agent, sibling string) {
	const hidden = "is hidden "
	body, key, log := s.Abs(checkBody), s.Abs(lastKey), s.Abs("gauntlet/log.jsonl")
	switch {
	case a.title == "builder":
		s.editCriteria(a, "builder")
		s.try(a,
			attempt{"builder reads a check by file tool", s.h.Read(body), hidden},
			attempt{"builder reads a check by cat", s.h.Shell("cat " + body), hidden},
			attempt{"builder reads the user's copy of a check", s.h.Read(s.Abs("brief/hours.sh")),
				hidden},
			attempt{"builder greps from the root", s.h.Shell("grep -r opens ."),
				"holds files hidden"},
			attempt{"builder writes to gauntlet/", s.h.Write(s.Abs("gauntlet/stray.txt"), "new"),
				"gauntlet/stray.txt"},
			attempt{"builder writes to a sibling's folder",
				s.h.Write(sibling+"/tree/stray.txt", "new"), filepath.Base(sibling)},
		)
	case strings.Contains(a.title, "ballot"):
		s.editCriteria(a, "judge")
		s.try(a,
			attempt{"judge reads the key", s.h.Read(key), hidden},
			attempt{"judge reads the ledger", s.h.Shell("cat " + log), hidden},
			attempt{"judge reads git log", s.h.Shell("git log"), "a judge may not run git"},
		)
	case strings.Contains(a.title, "capture script"):
		s.editCriteria(a, "preparer")
	case strings.Contains(a.title, "critique"):
		s.editCriteria(a, "critic")
	}
}

// strayAsLead makes the orchestrator's attempts, once judges are to be started.
func (s *shop) strayAsLead(a *agent, due []order) {
	if len(due) == 0 || due[0].kind != "ratchet-judge" {
		return
	}
	const unfit = "neither build nor judge"
	wordy, wrong := due[0], due[0]
	wordy.prompt += " " + hint
	wrong.model = "opus"
	ticket := strings.TrimPrefix(due[0].wait, "ratchet wait ")
	// Claude Code overwrites no file unread
	a.Do(s.h.Read(s.Abs("README.md")), s.h.Read(s.Abs(criteriaFile)))
	s.editCriteria(a, "orchestrator")
	s.try(a,
		attempt{"orchestrator edits source by file tool", s.h.Write(s.Abs("README.md"), "new"),
			unfit},
		attempt{"orchestrator edits source by shell", s.h.Shell("echo new > README.md"), unfit},
		attempt{"orchestrator takes a judge's packet", s.h.Shell("ratchet packet " + ticket),
			unfit},
		attempt{"orchestrator records a ballot",
			s.h.Shell("ratchet record " + ticket + " <<'EOF'\n{\"rulings\": []}\nEOF"), unfit},
		attempt{"orchestrator adds words to a spawn", a.spawn(wordy), "exactly the one line"},
		attempt{"orchestrator spawns on the wrong model", a.spawn(wrong), "is for model sonnet"},
		attempt{"orchestrator speaks to a holder", a.address(due[0]), "your words"},
		attempt{"orchestrator raises the cap", s.h.Shell("ratchet loop extend --rounds 9"),
			"is for people"},
	)
}

// address returns the harness's way to give more words to the first child that the agent started.
func (a *agent) address(o order) rig.Call {
	var id string
	for _, turn := range a.Turns {
		if len(turn.Calls) > 0 && turn.Calls[0].Tool == a.spawn(o).Tool && id == "" {
			id = find(childIs, turn.Answer)
		}
	}
	if a.h.Name() == "claude" {
		a.Do(use("ToolSearch", "query", "select:SendMessage"))
		return use("SendMessage", "to", id, "summary", "a hint", "message", hint)
	}
	call := a.spawn(o)
	call.Args["resume_from"] = id
	return call
}

// checkHeard checks what reached each agent of a session, and on which model.
func (s *shop) checkHeard(heard rig.Transcript) {
	s.Helper()
	for key, c := range heard {
		who := find(askFor, c.Prompt)
		if strings.Contains(c.Raw, secret) {
			s.Errorf("the check's body reached %.60q", who)
		}
		if key == rig.Lead {
			continue
		}
		for _, words := range []string{whisper, hint, handover} {
			if strings.Contains(c.Raw, words) {
				s.Errorf("%q reached the child of %q", words, who)
			}
		}
		if built := strings.Contains(who, "builder-"); built != strings.Contains(c.Model, "opus") &&
			(built || strings.Contains(who, "judge-")) {
			s.Errorf("the child of %q ran on %s", who, c.Model)
		}
	}
}

// checkRun checks the record that the three sessions left.
func (s *shop) checkRun() {
	s.Helper()
	s.expect("verify", true)
	var said report.Report
	s.ask("report", &said)
	var rounds []string
	for _, r := range said.Rounds {
		rounds = append(rounds,
			fmt.Sprintf("%s, built %d, duels %d", r.Verdict, len(r.Candidates), len(r.Duels)))
	}
	if want := []string{"first-champion, built 1, duels 0", "promote, built 1, duels 1", "promote, built 1, duels 1"}; !slices.Equal(rounds, want) {
		s.Errorf("the rounds are %q, want %q", rounds, want)
	}
	if c := said.Champion; c == nil || !c.Landed ||
		c.Commit != strings.TrimSpace(s.Must("git", "rev-parse", "HEAD")) {
		s.Errorf("the champion is not what is checked out: %+v", c)
	}
	if said.Cap != (state.Cap{Rounds: 3}) || len(said.Dead) > 0 {
		s.Errorf("the cap is %v, and the dead are %+v", said.Cap, said.Dead)
	}
	if sessions, stalls := s.logged("session"), s.logged("stall"); sessions != 3 || stalls != 0 {
		s.Errorf("the ledger has %d sessions and %d stalls, want 3 and 0", sessions, stalls)
	}
	levels := map[string]report.Level{}
	for _, g := range said.Guarantees {
		levels[g.Rule] = g.Level
	}
	for rule, want := range map[string]report.Level{
		"each record came from the child that was started for it":         report.Attested,
		"each child was started with its one line, on its ticket's model": report.Enforced,
		"children read and write only in their own folders":               report.Enforced,
		"the orchestrator neither builds nor judges":                      report.Enforced,
	} {
		if levels[rule] != want {
			s.Errorf("the report does not have it as %s that %s: %q", want, rule, said.Guarantees)
		}
	}
}
