package hook

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/roster"
	"ratchet/internal/task"
)

// This file holds tool calls to a run of the loop.

// run returns the run that the event belongs to, or "".
func (f *firing) run(project *task.Project) roster.Dir {
	if project == nil {
		return ""
	}
	return roster.Find(f.Call.Dir, project.Repo.Tree, project.Root)
}

func (f *firing) who() roster.Note {
	return roster.Note{Harness: string(f.Harness), Session: f.Session, Agent: f.Agent, Ticket: os.Getenv("RATCHET_TICKET")}
}

// A standing is a caller's post in a run, for one call.
type standing struct {
	roster.Post
	was  roster.Post // before the call
	act  roster.Act
	flaw error // the post cannot be told
}

func (f *firing) standing(run roster.Dir, reading *shell.Reading) *standing {
	if run == "" {
		return nil
	}
	s := &standing{act: roster.Act{Event: &f.Event, Reading: reading, Payload: f.payload}}
	s.was, s.flaw = run.Post(f.who())
	if s.Post = s.was; s.flaw != nil {
		s.Role = roster.Newcomer // it may be anybody, so all is hidden that is hidden from any
	} else if reading != nil {
		s.Post = s.Assume(s.act)
		s.act.Restarted = s.act.Count("loop resume") > 0 && run.Restarted().IsSet()
	}
	return s
}

// takesPart reports whether the run alone rules on the call, and no task.
func (s *standing) takesPart() bool {
	return s != nil && s.Role != roster.Bystander
}

func (f *firing) inRun(s *standing, project *task.Project) guard.Decision {
	if s.flaw != nil && (!harmless(s.act.Reading) || s.act.Child != nil || s.act.Steers) && !s.act.Only("loop repair,next") {
		return guard.Deny(guard.Unreadable, s.flaw.Error())
	}
	policy := project.RunPolicy(s.Contract(f.now), string(s.Dir), s.Folder(), s.act.Reading)
	if len(s.act.Opaque) > 0 { // the one thing on which the config has a say
		cfg, err := project.Config()
		if err != nil {
			return guard.Deny(guard.Unreadable, err.Error())
		}
		policy.Config.Opaque = cfg.Opaque
	}
	policy.Secret = s.Secrets()
	if s.Role == roster.Orchestrator && !strings.Contains(f.Call.Input, "--no-index") && !strings.Contains(f.Call.Input, "--untracked") {
		// Git shows only tracked files, and nothing that a run hides is tracked.
		s.act.Effects = slices.DeleteFunc(s.act.Effects, func(e shell.Effect) bool {
			return e.Op == shell.Look && strings.HasPrefix(e.By, "git ") && e.Path == string(s.Dir)
		})
	}
	d := policy.Decide(s.act.Reading)
	d.Sweep = false // the project's tree is shared with the user and the other children
	if s.flaw != nil {
		return d
	}
	if reason := s.Refusal(s.act); reason != "" {
		d = guard.Deny(guard.Role, reason, d.Paths...)
	}
	var err error
	switch {
	case d.Allow:
		err = f.witness(s)
	case d.Rule == guard.ReadOnly && len(d.Paths) > 0:
		d = guard.Deny(d.Rule, d.Paths[0]+" cannot be written: "+roster.Unfit, d.Paths...)
	case s.Ticket.Probe:
		for _, e := range s.act.Effects {
			err = errors.Join(err, s.Dir.Denied(s.Ticket.ID, e.Path).Set())
		}
	}
	if errors.Is(err, roster.ErrTaken) {
		return guard.Deny(guard.Role, err.Error())
	} else if err != nil {
		return guard.Deny(guard.Unreadable, err.Error()+". If that does not say what to do, ask the user to run `ratchet doctor`.")
	}
	return d
}

// witness notes what an allowed call does in the run, for the command that it
// runs to find.
func (f *firing) witness(s *standing) (err error) {
	if s.Role == roster.Orchestrator {
		if s.Owner != f.Session {
			err = s.Dir.SetOwner(s.Caller)
		}
		if s.act.Count("loop resume") > 0 {
			s.Dir.Restarted().Take()
			err = errors.Join(err, s.Dir.Resuming().Set())
		}
		if t, ok := s.Spawned(s.act); ok {
			err = errors.Join(err, s.Dir.Briefed(t.ID).Set())
		}
	}
	if !s.Holds() {
		return err
	}
	if !s.was.Holds() || s.Caller.Ticket != "" && s.Caller.Agent == "" && s.act.Count("packet") > 0 {
		err = s.Dir.Bind(s.Caller, s.Ticket)
	}
	for i := 0; err == nil && i < s.act.Count("record"); i++ {
		err = f.attestation(s.Post, i).Set()
	}
	return err
}

func (f *firing) attestation(p roster.Post, i int) roster.Mark {
	return p.Dir.Attestation(p.Ticket.ID, append(f.identity(), strconv.Itoa(i))...)
}

// afterInRun withdraws the attestations that a call did not use, and gives a
// hooked run to the session that has just started it.
func (f *firing) afterInRun(run roster.Dir) {
	if f.Call.Action != guard.Shell || !strings.Contains(f.Call.Input, "ratchet") {
		return
	}
	reading, err := guard.Read(shell.Local(), f.Call)
	s := f.standing(run, reading)
	if err != nil || s.flaw != nil {
		return
	}
	for i := range s.act.Count("record") {
		f.attestation(s.was, i).Take()
	}
	if s.act.Count("loop init") > 0 && s.Hooked && s.Fresh && s.Owner == "" && s.Caller.Agent+s.Caller.Ticket == "" {
		_ = run.SetOwner(s.Caller) // if this fails, its first step tries again and says why
	}
}
