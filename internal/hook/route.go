package hook

import (
	"cmp"
	"slices"
	"strings"

	"ratchet/adapters"
	"ratchet/contract"
	"ratchet/guard"
	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
	"ratchet/internal/task"
)

// This file starts a task from a prompt. Nothing here may block the prompt, or
// put its text anywhere.

// maxSession is the longest id that a contract can be bound to.
const maxSession = 256

// Automatic reports whether a prompt is empty, or is one that a harness sends
// by itself: to wake its agent, or to pass on a stop hook's answer.
func Automatic(prompt string) bool {
	prompt = strings.TrimSpace(prompt)
	return prompt == "" || slices.ContainsFunc([]string{"<task-notification>", "<system-reminder>", "Stop hook feedback:", turnedBack},
		func(lead string) bool { return strings.HasPrefix(prompt, lead) })
}

// isPrompt reports whether a payload that could not be decoded is a prompt's.
func isPrompt(payload []byte) bool {
	var head struct {
		Event adapters.Moment `json:"hook_event_name"`
	}
	return jsonx.Skim(payload, &head) == nil && head.Event == adapters.Prompt
}

func (f *firing) prompted() adapters.Response {
	project := f.project()
	if f.Session == "" || len(f.Session) > maxSession || Automatic(f.Text) || !f.leads(project) {
		return adapters.Response{}
	}
	cfg, err := project.Config()
	if err != nil {
		return adapters.Response{} // the first write is denied with the cause
	}
	text, err := f.route(project, cfg)
	if err != nil {
		text = "ratchet could not route this prompt: " + plain.Clip(err.Error(), 400) + ". Tell the user."
	}
	if text == "" || f.dropsPromptContext() {
		return adapters.Response{}
	}
	return adapters.Tell(f.Harness, f.Moment, text)
}

func (f *firing) dropsPromptContext() bool { return f.Harness == adapters.Grok }

// route returns what the agent is to be told, if anything.
func (f *firing) route(project *task.Project, cfg *contract.Config) (string, error) {
	routing, err := cfg.Routing()
	if err != nil || !routing.Enabled {
		return "", err
	}
	f.deadline.Reset(timeToSweep)
	m := routing.Match(f.Text)
	r, err := project.Route(cfg, m, f.Text, f.Session, f.now)
	if err != nil || r.Task == nil {
		return "", err
	}
	var text string
	switch k := r.Task.Contract; {
	case r.Started:
		text = "ratchet has started a task for the user's prompt, from profile " + plain.Code(k.Profile) + ".\n\n" + k.Brief()
	case r.Held != "":
		text = "This prompt would start a task from profile " + plain.Code(m.Profile) + ", but task " + k.ID +
			" stays open, with its limits: " + r.Held + ". Once it has ended, the user's next prompt starts another."
	case m.Rule > 0 && !slices.Equal(m.Skills, k.Skills):
		text = contract.SkillAdvice(m.Skills)
	}
	if text != "" && f.dropsPromptContext() {
		err = r.Task.Owe(text)
	}
	return text, err
}

// revoke ends a routed task that began while one of the main agent's commands
// was running: that prompt came from the command, and not from the user.
func (f *firing) revoke(t *task.Task) adapters.Response {
	if f.Agent == "" && f.Call.Action == guard.Shell && t.Use() {
		const why = "it was started during one of the agent's commands, and not by the user's prompt"
		if _, err := t.Abandon(why, f.now); err == nil {
			return adapters.Tell(f.Harness, f.Moment, "ratchet has ended task "+t.ID+": "+why+". Ask the user how to go on.")
		}
	}
	return adapters.Response{}
}

// afterTask answers the end of a call by the caller's task.
func (f *firing) afterTask(project *task.Project) (guard.Decision, adapters.Response) {
	if project == nil {
		return unguarded, adapters.Response{}
	}
	t := project.Lookup(f.caller())
	said := f.revoke(t)
	if said != (adapters.Response{}) {
		t = project.Lookup(f.caller())
	}
	d := f.after(t)
	if !d.Allow {
		return d, adapters.Response{}
	}
	return d, cmp.Or(said, f.lateBrief(t))
}

// lateBrief gives the words that the prompt hook could not.
func (f *firing) lateBrief(t *task.Task) adapters.Response {
	if f.Agent == "" {
		if text := t.Owed(); text != "" {
			return adapters.Tell(f.Harness, f.Moment, text)
		}
	}
	return adapters.Response{}
}
