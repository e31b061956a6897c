package hook

import (
	"fmt"

	"ratchet/adapters"
	"ratchet/internal/task"
)

// turnedBack begins what a task's stop hook says. Some harnesses send that text to the agent as a
// prompt, which is recognised by these words.
const turnedBack = "ratchet holds this turn open"

// isMain reports whether the event is from a session's main agent that has no part in a run. If
// that is unknown, it returns false.
func (e *event) isMain(project *task.Project) bool {
	if project == nil || e.isChild() {
		return false
	}
	run := e.run(project)
	if run == "" {
		return true
	}
	p, err := run.Identify(e.who())
	return err == nil && (p.Owner == "" || p.Owner != e.Session || !p.Unfinished())
}

// taskStop turns an agent back while its task's checks have not passed. On any error it lets
// the agent stop.
func (e *event) taskStop() adapters.Response {
	project := e.project()
	if e.Leaving || !e.isMain(project) {
		return silence
	}
	t := project.Lookup(e.holder())
	cfg, err := t.Config()
	if err != nil {
		return silence
	}
	e.slow()
	obstacle, count, err := t.Stop(cfg, e.Session, e.Text, e.now)
	if err != nil || obstacle == "" {
		return silence
	}
	return adapters.TurnBack(e.Harness, fmt.Sprintf("%s (%d of %d): %s. "+
		"If the checks cannot be made to pass, tell the user why.",
		turnedBack, count, task.MaxTurnBacks, obstacle))
}
