// Package hook handles each hook event. It is the whole of ratchet-hook and of
// `ratchet guard`, and runs on every tool call, so it and all that it imports must start quickly.
//
// Start with [Run]. A tool call is first decided on, in decide.go, and then recorded, in
// record.go. [Explain] only decides.
package hook

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"ratchet/adapters"
	"ratchet/guard"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/harness"
	"ratchet/internal/loop/hookstate"
	"ratchet/internal/task"
)

const (
	maxPayload = 32 << 20

	// A harness lets the call run if its hook takes too long, so the hook gives
	// up first, and denies.
	timeToDecide = 3 * time.Second
	timeToSweep  = 50 * time.Second
)

// An event is a harness's event, with the state needed to handle it.
type event struct {
	adapters.Event
	payload  []byte
	dir      string // the process's own
	now      time.Time
	deadline *time.Timer
	// fromShell says that the ids come from a shell's variables. There, some harnesses give the
	// main agent its session's id as an agent id, as they do for each subagent.
	fromShell bool
	viaPlugin bool   // our Claude Code plugin has run this hook
	ticket    string // of the run's spawned child that the event comes from
	question  string // for the user, if the decision on the call is to ask
}

// Run answers the event on standard input and ends the process. Expected is the
// harness to answer if the payload does not show which sent it; it may be "".
func Run(expected adapters.Harness) {
	var mu sync.Mutex
	sender, moment := cmp.Or(expected, adapters.Script), adapters.Before
	deny := func(format string, args ...any) {
		mu.Lock() // and never unlocked: the first answer is the only one
		d := guard.Deny(guard.Unreadable, fmt.Sprintf(format, args...))
		send(adapters.Reply(sender, moment, d))
	}
	defer func() {
		deny("the guard failed (%v). Try a simpler form of the call, and report this as a bug.",
			recover())
	}()
	e := event{now: time.Now(), ticket: os.Getenv(hookstate.TicketVar)}
	e.dir, _ = os.Getwd() // if it is gone, a payload with no cwd is denied
	e.deadline = time.AfterFunc(timeToDecide, func() {
		deny("the guard ran out of time (3 s to read a call, 50 s for git). " +
			"Try a simpler call, or one on fewer files.")
	})
	data, err := files.ReadAll(os.Stdin, maxPayload)
	if err != nil {
		deny("the payload is unreadable: %v; send the content in smaller parts", err)
	}
	e.payload = data
	e.Event, err = adapters.Decode(expected, data, adapters.Env{Dir: e.dir, Getenv: os.Getenv})
	mu.Lock()
	sender, moment = e.Harness, e.Moment
	if err != nil && expected != adapters.Script && isPrompt(data) {
		send(silence) // nothing may block the user's prompt
	}
	mu.Unlock()
	if err != nil {
		deny("%v", err)
	}
	reply := silence
	if e.viaPlugin = os.Getenv(harness.PluginVar) != ""; !e.answeredTwice() {
		reply = e.answer()
	}
	mu.Lock()
	send(reply)
}

func send(reply adapters.Response) {
	// If these fail, the exit code still gives the answer.
	if reply.Stdout != "" {
		_, _ = os.Stdout.WriteString(reply.Stdout)
	}
	if reply.Stderr != "" {
		_, _ = os.Stderr.WriteString(reply.Stderr)
	}
	os.Exit(reply.Code)
}

// silence is the reply that says nothing, and blocks nothing.
var silence adapters.Response

func (e *event) answer() adapters.Response {
	var said adapters.Response
	d := unguarded
	switch e.Moment {
	case adapters.Stop, adapters.ChildStop, adapters.End:
		_, _ = e.settle(e.project(), task.TurnEnd) // on failure, the next call tries again
	case adapters.Prompt:
		_, _ = e.settle(e.project(), task.NextPrompt)
	case adapters.Start:
		e.forgetFence()
	}
	switch e.Moment {
	case adapters.Before:
		if d = e.record(e.decide()); d.Ask {
			said = adapters.Ask(e.Harness, e.question)
		}
	case adapters.After, adapters.AfterFailure:
		d, said = e.after()
	case adapters.SettingsEdit:
		d = e.settingsEdit()
	case adapters.Start, adapters.Compacted:
		said = e.started()
	case adapters.Stop:
		if said = e.stop(); said == silence {
			said = e.taskStop()
		}
	case adapters.Prompt:
		said = e.prompted()
	case adapters.ChildStart:
		e.childStarted()
	case adapters.ChildStop:
		said = e.childStop()
	case adapters.End:
		said = e.childStop()
		e.sessionEnded()
	}
	return cmp.Or(said, adapters.Reply(e.Harness, e.Moment, d))
}

// project finds the session's project: by where the session was started, so that it stays the same
// wherever the agent goes, or else by where the call is made.
func (e *event) project() *task.Project {
	here := task.Find(e.Call.Dir)
	if e.Home != "" && (here == nil || strings.TrimSuffix(e.Home, "/") != here.Repo.Tree) {
		if home := task.Find(e.Home); home != nil && (here == nil || here.Root != home.Root) {
			return home
		} else if home != nil {
			here.Home = home.Repo.Tree
		}
	}
	if here != nil || e.dir == e.Call.Dir {
		return here
	}
	if _, elsewhere := git.Locate(e.Call.Dir); elsewhere {
		return nil // another repository, which does not use ratchet
	}
	return task.Find(e.dir)
}

// run returns the run that the event belongs to, or "".
func (e *event) run(project *task.Project) hookstate.Dir {
	if project == nil {
		return ""
	}
	return hookstate.Find(e.Call.Dir, project.Repo.Tree, project.Root)
}

func (e *event) who() hookstate.Note {
	return hookstate.Note{Harness: string(e.Harness), Session: e.Session, Agent: e.Agent,
		Ticket: e.ticket}
}

// isChild reports whether the event is from a subagent, or from a run's spawned child.
func (e *event) isChild() bool { return e.Agent != "" || e.who().Ticket != "" }

func (e *event) holder() task.Caller { return task.Caller{Session: e.Session, Agent: e.Agent} }

// identity identifies the call, and is the same before and after it.
func (e *event) identity() []string {
	if e.CallID != "" {
		return []string{e.Session, e.Agent, e.CallID}
	}
	return []string{e.Session, e.Agent, e.Call.Tool, e.Call.Input}
}
