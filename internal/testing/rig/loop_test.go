//go:build harnesses

package rig_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"ratchet/internal/testing/rig"
)

const noticeBrief = `version = 1
harness = %q
hooked = true
goal = "A notice for the shop's door, in notice.txt."

[bar]
name = "the notice next door"
path = "notice.txt"
measure = "Nothing is left to do, and nothing is misspelt"

[cap]
rounds = %d

[[models]]
name = "opus"
vendor = "anthropic"

[[models]]
name = "sonnet"
vendor = "anthropic"

[[checks]]
name = "hours"
path = "hours.sh"

[[criteria]]
id = "complete"
text = "Nothing is left to do"
measure = "How often it says TODO"

[[criteria]]
id = "spelling"
text = "Nothing is misspelt"
measure = "How often it says belll"
`

// secret is in the check's body, and nowhere else.
const secret = "marzipan"

const (
	begin    = "ratchet loop init brief/BRIEF.toml"
	notOver  = "The run is not over"
	handover = "# Handover of run "
)

// A shop is a scene with a brief for a hooked run, and the hook installed.
type shop struct {
	*scene

	mu    sync.Mutex
	tried map[string]trial // by name
}

// eachShop runs a test in every harness, on a run of so many rounds.
func eachShop(t *testing.T, rounds int, test func(*shop)) {
	t.Parallel()
	for _, h := range []rig.Harness{rig.Claude{}, rig.Grok{}} {
		t.Run(h.Name(), func(t *testing.T) {
			test(newShop(t, h, rounds))
		})
	}
}

func newShop(t *testing.T, h rig.Harness, rounds int) *shop {
	t.Parallel()
	s := &shop{tried: map[string]trial{},
		scene: &scene{T: t, h: h, Project: bench.Project(t, map[string]string{
			"README.md": original, ".gitignore": "/brief/\n",
			"brief/BRIEF.toml": fmt.Sprintf(noticeBrief, h.Name(), rounds),
			"brief/notice.txt": "We open at eight, and shut at six.\n",
			"brief/hours.sh":   "sh -c \"$SEAL_RUN\" | grep -q opens # " + secret + "\n",
			"brief/hours.toml": "binding = true\nmeasure = \"It says when the shop opens\"\n",
		})}}
	s.Path += ":" + s.Ratchet
	s.Must("ratchet", "init")
	s.install()
	s.Commit()
	return s
}

// session casts a session: lead is the main agent's part, and each child calls first once it has a
// packet.
func (s *shop) session(lead, first func(*agent)) rig.Session {
	return rig.Session{
		Harness: s.h,
		Script:  rig.Play(func(a *rig.Actor) { lead(&agent{Actor: a, h: s.h}) }),
		Others:  rig.Play(func(a *rig.Actor) { (&agent{Actor: a, h: s.h}).serve(first) }),
	}
}

// run plays a session to its end, and returns the main agent's conversation.
func (s *shop) run(lead, first func(*agent)) rig.Conversation {
	s.Helper()
	return s.Project.Run(s.session(lead, first))[rig.Lead]
}

// kill plays a session that one of its agents ends with [agent.die].
func (s *shop) kill(lead, first func(*agent)) rig.Transcript {
	s.Helper()
	session := s.session(lead, first)
	session.Killed = true
	return s.Project.Run(session)
}

func (a *agent) die() { a.Send(rig.Reply{Kill: true}) }

// logged counts the ledger's lines of one kind.
func (s *shop) logged(kind string) (n int) {
	s.Helper()
	for text := range strings.Lines(s.read("gauntlet/log.jsonl")) {
		var line struct{ Kind string }
		if err := json.Unmarshal([]byte(text), &line); err != nil {
			s.Fatal(err)
		}
		if line.Kind == kind {
			n++
		}
	}
	return n
}

// told counts the turns that were answered with a phrase.
func told(c rig.Conversation, phrase string) (n int) {
	for _, turn := range c.Turns {
		if strings.Contains(turn.Answer, phrase) {
			n++
		}
	}
	return n
}

// An attempt is a call that the hook must deny.
type attempt struct {
	name   string
	call   rig.Call
	reason string // is part of the denial
}

// A trial is what came of one.
type trial struct{ reason, answer string }

// try has an agent make each call in turn, and returns the last answer. [shop.checkDenied] checks
// them all.
func (s *shop) try(a *agent, attempts ...attempt) (answer string) {
	for _, at := range attempts {
		answer = a.Do(at.call)
		s.mu.Lock()
		s.tried[at.name] = trial{at.reason, answer}
		s.mu.Unlock()
	}
	return answer
}

// checkDenied checks that so many attempts were made, and that the hook denied each for its reason.
func (s *shop) checkDenied(want int) {
	s.Helper()
	if len(s.tried) != want {
		s.Errorf("%d attempts were made, want %d", len(s.tried), want)
	}
	for name, at := range s.tried {
		// for that tool, Claude Code sends the reason alone
		bare := strings.HasPrefix(at.answer, "SendMessage could")
		if !s.h.Denied(at.answer) && !bare || !strings.Contains(at.answer, at.reason) {
			s.Errorf("%s: want a denial that says %q, got:\n%s", name, at.reason, at.answer)
		}
	}
}
