package rig

import (
	"cmp"
	"context"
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
	Others  Script            // for any number of agents whose prompts hold no cue
	Dir     string            // where it starts, if not at the root
	ID      string            // a UUID for the session, if it needs a known one
	Resume  bool              // go on with the earlier session of that ID
	Killed  bool              // a script ends it, by [Reply.Kill]
}

// A Transcript is the last that the model was sent for each agent: by its cue,
// or else by its whole prompt.
type Transcript map[string]Conversation

// Run plays a session to its end. It fails the test unless the harness exits
// cleanly, or is killed as planned, and every script with a cue was played.
func (p *Project) Run(s Session) Transcript {
	p.t.Helper()
	return p.serve(s, func(ctx context.Context, launch Launch) (string, int) {
		switch {
		case s.Resume:
			launch.Args = append(launch.Args, "--resume", s.ID)
		case s.ID != "":
			launch.Args = append(launch.Args, "--session-id", s.ID)
		}
		return p.exec(ctx, p.Abs(s.Dir), launch.Env,
			filepath.Join(p.Harnesses, cmp.Or(launch.Program, s.Harness.Name())), launch.Args)
	})
}

// Headless plays a session with more flags, and returns what the harness printed and its exit code.
func (p *Project) Headless(s Session, flags ...string) (output string, code int) {
	p.t.Helper()
	p.serve(s, func(ctx context.Context, launch Launch) (string, int) {
		program := filepath.Join(p.Harnesses, cmp.Or(launch.Program, s.Harness.Name()))
		output, code = p.exec(ctx, p.Root, launch.Env, program, append(launch.Args, flags...))
		return output, 0
	})
	return output, code
}

// Spawn plays a loop's child with `ratchet spawn`, which starts the harness by
// the brief's command.
func (p *Project) Spawn(h Harness, ticket string, script Script) Conversation {
	p.t.Helper()
	return p.Through(Session{Harness: h, Agents: map[string]Script{ticket: script}},
		filepath.Join(p.Ratchet, "ratchet"), "spawn", ticket)[ticket]
}

// Through is [Project.Run] for a program that starts the harness itself, any
// number of times. The harness gets only its environment and settings from the rig.
func (p *Project) Through(s Session, program string, args ...string) Transcript {
	p.t.Helper()
	return p.serve(s, func(ctx context.Context, launch Launch) (string, int) {
		return p.exec(ctx, p.Root, slices.Concat(launch.Env,
			[]string{"PATH=" + p.Harnesses + ":" + p.Path}), program, args)
	})
}

// serve keeps a model of the session's scripts up while run runs the harness.
func (p *Project) serve(s Session,
	run func(context.Context, Launch) (output string, code int)) Transcript {
	p.t.Helper()
	ctx, kill := context.WithCancel(p.t.Context())
	defer kill()
	m := &model{
		scripts: map[string]Script{}, others: s.Others, aside: s.Harness.Aside, kill: kill,
		heard: Transcript{},
	}
	if maps.Copy(m.scripts, s.Agents); s.Script != nil {
		m.scripts[Lead] = s.Script
	}
	server := httptest.NewServer(m)
	defer server.Close()

	launch := s.Harness.Launch(server.URL, Lead)
	for name, text := range launch.Files {
		p.Write(filepath.Join(p.Home, name), text)
	}
	output, code := run(ctx, launch)
	server.Close() // waits for requests, so that the model's record is whole

	for _, key := range slices.Sorted(maps.Keys(m.heard)) {
		who := "Another agent:"
		if m.scripts[key] != nil {
			who = key
		}
		p.t.Logf("%s\n%s", who, m.heard[key])
	}
	must(p.t, errors.Join(m.faults...))
	if killed := ctx.Err() != nil; killed != s.Killed || !killed && code != 0 {
		p.t.Fatalf("%s: exit code %d; killed by a script: %v, want %v\n%s", s.Harness.Name(), code,
			killed, s.Killed, output)
	}
	for cue := range m.scripts {
		if _, played := m.heard[cue]; !played {
			p.t.Fatalf("%s: the script for %q was not played\n%s", s.Harness.Name(), cue, output)
		}
	}
	return m.heard
}
