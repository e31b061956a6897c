//go:build harnesses

package rig_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"ratchet/internal/loop/state"
	"ratchet/internal/testing/rig"
)

// stubborn stops as often as it is turned back.
func stubborn(a *agent) {
	for {
		a.Stop()
	}
}

func TestLoopStall(t *testing.T) {
	eachShop(t, 1, func(s *shop) {
		const id = "7c1d9e52-3b64-4f0a-8d27-5a9e6b1c2f30"
		owner := s.session(func(a *agent) { a.sh(begin); stubborn(a) }, nil)
		owner.ID = id
		if blocks, stalls := told(s.Project.Run(owner)[rig.Lead], notOver), s.logged("stall"); blocks != 3 || stalls != 1 {
			s.Fatalf("%d stops were turned back and %d stalls logged, want 3 and 1", blocks, stalls)
		}

		// The same session is resumed, and is told again where the run stands.
		earlier := 0
		owner.Resume, owner.Killed, owner.Others = true, true, nil
		owner.Script = func(c rig.Conversation) rig.Reply {
			if earlier == 0 {
				earlier = len(c.Turns)
				return rig.Reply{Calls: []rig.Call{s.h.Shell("ls")}}
			}
			return rig.Reply{Kill: true}
		}
		c := s.Project.Run(owner)[rig.Lead]
		if earlier < 5 {
			s.Fatalf("the resumed session has only %d of its turns", earlier)
		}
		if c.Turns = c.Turns[earlier-1:]; told(c, handover) != 1 {
			s.Errorf("the handover reached the resumed session %d times", told(c, handover))
		}
	})
}

func TestLoopSecondSession(t *testing.T) {
	eachShop(t, 1, func(s *shop) {
		s.kill(func(a *agent) { a.sh(begin); a.die() }, nil)
		before := s.read("gauntlet/log.jsonl")
		c := s.run(func(a *agent) { a.sh("ratchet next"); stubborn(a) }, nil)
		if len(c.Turns) != 1 || told(c, "the run is running") != 1 {
			s.Errorf("a second session did not see a running run, and stop freely:\n%s", c)
		}
		if s.read("gauntlet/log.jsonl") != before {
			s.Error("a second session changed the ledger")
		}
	})
}

// TestLoopBackground has children in the background, as both harnesses start them
// by default. The builder stops before its record, and the orchestrator before the builder.
func TestLoopBackground(t *testing.T) {
	eachShop(t, 1, func(s *shop) {
		const atWork, stillOpen = "children are at work", "Your ticket is still open"
		building, turned := s.signal(), s.signal()
		heard := s.Project.Run(s.session(func(a *agent) {
			a.background = true
			a.sh(begin)
			for range 2 { // the probe, and the opening of round 0
				a.obey(a.sh("ratchet next"))
			}
			for _, builder := range orders(a.sh("ratchet next")) {
				a.Do(a.spawn(builder))
			}
			building.wait()
			next := a.Stop()
			turned.send()
			a.obey(next)
			a.lead(nil)
		}, func(a *agent) {
			if a.title == "builder" {
				building.send()
				turned.wait()
				a.Stop()
			}
		}))
		s.checkHeard(heard)
		children := 0
		for _, c := range heard {
			children += told(c, stillOpen)
		}
		if lead := told(heard[rig.Lead], atWork); lead != 1 || children != 1 {
			s.Errorf("the orchestrator was turned back %d times and a child %d, want once each",
				lead, children)
		}
		if s.read("notice.txt") != firstNotice || s.logged("death")+s.logged("stall") > 0 {
			s.Errorf("want a landed champion, with no death or stall:\n%s",
				s.Must("ratchet", "report"))
		}
	})
}

// A signal lets one agent's reply wait for another's.
type signal struct{ send, wait func() }

func (s *shop) signal() signal {
	sent := make(chan struct{})
	return signal{sync.OnceFunc(func() { close(sent) }), sync.OnceFunc(func() {
		select {
		case <-sent:
		case <-time.After(2 * time.Minute):
			s.Error("an agent has waited in vain for another")
		}
	})}
}

func TestLoopCompaction(t *testing.T) {
	eachShop(t, 1, func(s *shop) {
		const summary = "We were at work on the notice. "
		var after rig.Conversation
		before := rig.Play(func(a *rig.Actor) {
			a.Do(s.h.Shell(begin))
			a.Do(s.h.Shell("ls"))
			a.Send(rig.Reply{Calls: []rig.Call{s.h.Shell("ls")}, Tokens: 1_900_000})
			a.Send(rig.Reply{Kill: true}) // there was no compaction
		})
		script := func(c rig.Conversation) rig.Reply {
			last := c.Prompt
			if n := len(c.Turns); n > 0 {
				last = c.Turns[n-1].Answer
			}
			switch {
			case strings.Contains(c.Prompt, summary) && !strings.Contains(last, "woken"):
				return rig.Reply{Calls: []rig.Call{s.h.Shell("echo woken")}}
			case strings.Contains(c.Prompt, summary):
				after = c
				return rig.Reply{Kill: true}
			case strings.Contains(last, "<summary>"):
				return rig.Reply{Text: "<summary>" + strings.Repeat(summary, 30) + "</summary>"}
			}
			return before(c)
		}
		s.Project.Run(rig.Session{Harness: s.h, Script: script, Others: script, Killed: true})
		if n := strings.Count(after.Raw, handover); n != 1 {
			s.Errorf("after a compaction the model has the handover %d times:\n%s", n, after)
		}
	})
}

// TestLoopUnguarded has the hook installed, and a harness that does not load it.
func TestLoopUnguarded(t *testing.T) {
	eachShop(t, 1, func(s *shop) {
		guarded := s.h
		if s.h = (rig.Claude{NoHooks: true}); guarded.Name() == "grok" {
			s.h = rig.Grok{Untrusted: true}
		}
		c := s.run(func(a *agent) { a.sh(begin); a.lead(nil) }, nil)
		if told(c, "the probe was not denied") == 0 || told(c, "`ratchet doctor`") == 0 {
			s.Errorf("the orchestrator was not told the cause and the cure:\n%s", c)
		}
		s.expect("next", false, "the run is "+string(state.Unguarded))
		s.expect("report", true,
			"only asked for: children read and write only in their own folders",
			"no probe was denied")
		s.expect("next-round", false, "ratchet doctor")
		if s.logged("open") > 0 {
			s.Fatal("a round has opened")
		}

		s.h = guarded
		s.kill(func(a *agent) {
			a.sh("ratchet loop resume")
			a.lead(func(next string) {
				if strings.Contains(next, "ratchet next-round") {
					a.obey(next)
					a.die()
				}
			})
		}, nil)
		if s.logged("open") != 1 {
			s.Error("round 0 did not open once the hook was loaded")
		}
	})
}
