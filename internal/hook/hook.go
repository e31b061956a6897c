// Package hook does what each hook event calls for. It is the whole of
// ratchet-hook and of `ratchet guard`, and runs on every tool call, so it and
// all that it imports must start quickly. Start with [Run].
package hook

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"ratchet/adapters"
	"ratchet/guard"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/plain"
	"ratchet/internal/task"
)

const (
	maxPayload = 32 << 20

	// A harness lets the call run if its hook takes too long, so the hook gives
	// up first, and denies.
	timeToDecide = 3 * time.Second
	timeToSweep  = 50 * time.Second
)

// A firing is the handling of one event.
type firing struct {
	adapters.Event
	payload  []byte
	dir      string // the process's own
	now      time.Time
	deadline *time.Timer
}

// Run answers the event on standard input and ends the process. Expected is the
// harness to answer if the payload does not show which sent it; it may be "".
func Run(expected adapters.Harness) {
	var mu sync.Mutex
	harness, moment := cmp.Or(expected, adapters.Script), adapters.Before
	exit := func(d guard.Decision) {
		mu.Lock() // and never unlocked: the first answer is the only one
		send(adapters.Reply(harness, moment, d))
	}
	defer func() {
		exit(guard.Deny(guard.Unreadable, fmt.Sprintf("the guard failed (%v). Try the call in a simpler form, and report this as a bug.", recover())))
	}()
	f := firing{now: time.Now()}
	f.dir, _ = os.Getwd() // if it is gone, only a payload with no cwd is affected, and that is denied
	f.deadline = time.AfterFunc(timeToDecide, func() {
		exit(guard.Deny(guard.Unreadable, "the guard ran out of time (3 s to read a call, 50 s for git). Try a simpler call, or one on fewer files."))
	})
	data, err := files.ReadAll(os.Stdin, maxPayload)
	if err != nil {
		exit(guard.Deny(guard.Unreadable, fmt.Sprintf("the payload is unreadable: %v; send the content in smaller parts", err)))
	}
	f.payload = data
	f.Event, err = adapters.Decode(expected, data, adapters.Env{Dir: f.dir, Getenv: os.Getenv})
	mu.Lock()
	harness, moment = f.Harness, f.Moment
	if err != nil && isPrompt(data) {
		harness, moment = cmp.Or(expected, adapters.Claude), adapters.Prompt
	}
	mu.Unlock()
	if err != nil {
		exit(guard.Deny(guard.Unreadable, err.Error()))
	}
	reply := f.answer()
	mu.Lock()
	send(reply)
}

func send(reply adapters.Response) {
	for w, text := range map[*os.File]string{os.Stdout: reply.Stdout, os.Stderr: reply.Stderr} {
		if text != "" {
			_, _ = io.WriteString(w, text) // the exit code says it too
		}
	}
	os.Exit(reply.Code)
}

var unguarded = guard.Decision{Allow: true, Rule: guard.Unguarded}

func (f *firing) answer() adapters.Response {
	var said adapters.Response
	d := unguarded
	switch f.Moment {
	case adapters.Before:
		d = f.before()
	case adapters.After, adapters.AfterFailure:
		project := f.project()
		d, said = f.afterTask(project)
		if run := f.run(project); run != "" {
			if f.afterInRun(run); d.Allow && said == (adapters.Response{}) {
				said = f.lateHandover(run)
			}
		}
	case adapters.SettingsEdit:
		d = f.settingsEdit()
	case adapters.Start, adapters.Compacted:
		said = f.started()
	case adapters.Stop:
		if said = f.stop(); said == (adapters.Response{}) {
			said = f.taskStop()
		}
	case adapters.Prompt:
		said = f.prompted()
	case adapters.ChildStart:
		f.childStarted()
	case adapters.ChildStop, adapters.End:
		said = f.childStop()
	}
	return cmp.Or(said, adapters.Reply(f.Harness, f.Moment, d))
}

// project finds the project of the session, which stays the same wherever the
// agent goes: by where it was started, else by where the call is made.
func (f *firing) project() *task.Project {
	here := task.Find(f.Call.Dir)
	if f.Home != "" && (here == nil || !sameDir(f.Home, here.Repo.Tree)) {
		if home := task.Find(f.Home); home != nil && (here == nil || here.Root != home.Root) {
			return home
		}
	}
	if here != nil || f.dir == f.Call.Dir {
		return here
	}
	if _, elsewhere := git.Locate(f.Call.Dir); elsewhere {
		return nil // another repository, which does not use ratchet
	}
	return task.Find(f.dir)
}

func sameDir(a, b string) bool { return a == b || a == b+"/" }

func (f *firing) caller() task.Caller { return task.Caller{Session: f.Session, Agent: f.Agent} }

// identity tells the call from others, and is the same before and after it.
func (f *firing) identity() []string {
	if f.CallID != "" {
		return []string{f.Session, f.Agent, f.CallID}
	}
	return []string{f.Session, f.Agent, f.Call.Tool, f.Call.Input}
}

func (f *firing) event(kind task.Kind, d guard.Decision) task.Event {
	const maxInput, maxPaths = 500, 20
	e := task.Event{
		Time: f.now, Kind: kind, Harness: f.Harness, Session: f.Session, Agent: f.Agent, Call: f.CallID, Tool: f.Call.Tool,
		Allow: d.Allow, Rule: d.Rule, Reason: d.Reason, Paths: d.Paths[:min(len(d.Paths), maxPaths)],
	}
	if f.Call.Action != guard.Patch {
		e.Input = plain.Clip(f.Call.Input, maxInput)
	}
	return e
}
