package hook

import (
	"fmt"
	"os"

	"ratchet/adapters"
	"ratchet/internal/task"
)

// turnedBack begins what a task's stop hook says. Some harnesses send that to
// the agent as a prompt, which is known by it.
const turnedBack = "ratchet holds this turn open"

// leads reports whether the event is from a session's main agent that has no
// part in a run of the loop. If that cannot be told, it is false.
func (f *firing) leads(project *task.Project) bool {
	if project == nil || f.Agent != "" || os.Getenv("RATCHET_TICKET") != "" {
		return false
	}
	run := f.run(project)
	if run == "" {
		return true
	}
	p, err := run.Post(f.who())
	return err == nil && (p.Owner == "" || p.Owner != f.Session || !p.Unfinished())
}

// taskStop turns an agent back while its task's checks do not hold. On any
// trouble it lets go.
func (f *firing) taskStop() adapters.Response {
	project := f.project()
	if f.Leaving || !f.leads(project) {
		return adapters.Response{}
	}
	cfg, err := project.Config()
	if err != nil {
		return adapters.Response{}
	}
	f.deadline.Reset(timeToSweep)
	obstacle, count, err := project.Lookup(f.caller()).Stop(cfg, f.Session, f.now)
	if err != nil || obstacle == "" {
		return adapters.Response{}
	}
	return adapters.TurnBack(f.Harness, fmt.Sprintf("%s (%d of %d): %s. If the checks cannot be made to pass, tell the user why.",
		turnedBack, count, task.MaxTurnBacks, obstacle))
}
