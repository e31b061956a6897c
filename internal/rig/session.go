package rig

import (
	"errors"
	"maps"
	"net/http/httptest"
	"path/filepath"
	"slices"
)

// Lead is the main agent's prompt, and so its key in a [Transcript].
const Lead = "You lead this session."

// A Session is one headless run of a harness.
type Session struct {
	Harness Harness
	Script  Script            // the main agent's
	Agents  map[string]Script // the subagents', by a cue that only that one's prompt holds
	Dir     string            // where it starts, if not at the root
	ID      string            // a UUID for the session, if it needs a known one
}

// A Transcript is the last that the model was sent for each agent, by its cue.
type Transcript map[string]Conversation

// Run plays a session to its end. It fails the test unless the harness exits
// cleanly and every script was played.
func (p *Project) Run(s Session) Transcript {
	p.t.Helper()
	scripts := map[string]Script{Lead: s.Script}
	maps.Copy(scripts, s.Agents)
	return p.serve(s.Harness, scripts, func(launch Launch) (string, int) {
		if s.ID != "" {
			launch.Args = append(launch.Args, "--session-id", s.ID)
		}
		return p.exec(p.Abs(s.Dir), launch.Env, filepath.Join(p.Harnesses, s.Harness.Name()), launch.Args)
	})
}

// Spawn plays a loop's child with `ratchet spawn`. The brief's command starts the
// harness, which gets only its environment and settings from the rig. It fails
// the test unless ratchet exits cleanly and the script was played.
func (p *Project) Spawn(h Harness, ticket string, script Script) Conversation {
	p.t.Helper()
	return p.serve(h, map[string]Script{ticket: script}, func(launch Launch) (string, int) {
		env := slices.Concat(launch.Env, []string{"PATH=" + p.Harnesses + ":" + p.Path})
		return p.exec(p.Root, env, filepath.Join(p.Ratchet, "ratchet"), []string{"spawn", ticket})
	})[ticket]
}

// serve keeps a model of those scripts up while run runs the harness.
func (p *Project) serve(h Harness, scripts map[string]Script, run func(Launch) (output string, code int)) Transcript {
	p.t.Helper()
	m := &model{scripts: scripts, aside: h.Aside, heard: Transcript{}}
	server := httptest.NewServer(m)
	defer server.Close()

	launch := h.Launch(server.URL, Lead)
	for name, text := range launch.Files {
		p.Write(filepath.Join(p.Home, name), text)
	}
	output, code := run(launch)
	server.Close() // waits for requests, so that the model's record is whole

	for _, cue := range slices.Sorted(maps.Keys(m.heard)) {
		p.t.Logf("%s\n%s", cue, m.heard[cue])
	}
	must(p.t, errors.Join(m.faults...))
	if code != 0 || len(m.heard) < len(m.scripts) {
		p.t.Fatalf("%s: exit code %d, with %d of %d scripts played\n%s", h.Name(), code, len(m.heard), len(m.scripts), output)
	}
	return m.heard
}
