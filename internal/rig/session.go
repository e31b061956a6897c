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
	m := &model{scripts: map[string]Script{Lead: s.Script}, aside: s.Harness.Aside, heard: Transcript{}}
	maps.Copy(m.scripts, s.Agents)
	server := httptest.NewServer(m)
	defer server.Close()

	launch := s.Harness.Launch(server.URL, Lead)
	for name, text := range launch.Files {
		p.Write(filepath.Join(p.Home, name), text)
	}
	if s.ID != "" {
		launch.Args = append(launch.Args, "--session-id", s.ID)
	}
	output, code := p.exec(p.Abs(s.Dir), launch.Env, filepath.Join(p.Harnesses, s.Harness.Name()), launch.Args)
	server.Close() // waits for requests, so that the model's record is whole

	for _, cue := range slices.Sorted(maps.Keys(m.heard)) {
		p.t.Logf("%s\n%s", cue, m.heard[cue])
	}
	must(p.t, errors.Join(m.faults...))
	if code != 0 || len(m.heard) < len(m.scripts) {
		p.t.Fatalf("%s: exit code %d, with %d of %d scripts played\n%s", s.Harness.Name(), code, len(m.heard), len(m.scripts), output)
	}
	return m.heard
}
