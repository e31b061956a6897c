package hook

import (
	"slices"
	"strings"

	"ratchet/adapters"
	"ratchet/contract"
	"ratchet/internal/harness"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
	"ratchet/internal/task"
)

// This file starts a task from a prompt. Nothing here may block the prompt, or store its text.

// maxSession is the longest id that a contract can be bound to.
const maxSession = 256

// Automatic reports whether a prompt is empty, or is one that a harness sends
// by itself: to wake its agent, or to pass on a stop hook's answer.
func Automatic(prompt string) bool {
	prompt = strings.TrimSpace(prompt)
	leads := []string{"<task-notification>", "<system-reminder>", "Stop hook feedback:", turnedBack}
	startsWith := func(lead string) bool { return strings.HasPrefix(prompt, lead) }
	return prompt == "" || slices.ContainsFunc(leads, startsWith)
}

// isPrompt reports whether a payload that could not be decoded is a prompt's.
func isPrompt(payload []byte) bool {
	return string(harness.Lookup(payload, "hook_event_name")) == `"`+string(adapters.Prompt)+`"`
}

func (e *event) prompted() adapters.Response {
	project := e.project()
	if e.Session == "" || len(e.Session) > maxSession || Automatic(e.Text) || !e.isMain(project) {
		return silence
	}
	cfg, err := project.Lookup(e.holder()).Config()
	if err != nil {
		return silence // the first write is denied with the cause
	}
	text, err := e.route(project, cfg)
	if err != nil {
		text = "ratchet could not route this prompt: " + plain.Clip(err.Error(), 400) +
			". Tell the user."
	}
	if _, err := project.Config(); err != nil && layout.Has(project.Root, layout.Config) {
		text += "\nratchet goes on with the config that this task began with, as " +
			plain.Clip(err.Error(), 400) + ". Tell the user."
	}
	if text == "" || harness.Get(e.Harness).DropsContext {
		return silence
	}
	return adapters.Tell(e.Harness, e.Moment, text)
}

// sessionEnded ends the session's routed task, if nothing is pending in it.
func (e *event) sessionEnded() {
	project := e.project()
	if !e.isMain(project) {
		return
	}
	if cfg, err := project.Lookup(e.holder()).Config(); err == nil {
		e.slow()
		_ = project.EndSession(cfg, e.Session, e.now) // on failure, it stays open
	}
}

// route returns what the agent is to be told, if anything.
func (e *event) route(project *task.Project, cfg *contract.Config) (string, error) {
	routing, err := cfg.Routing()
	if err != nil || !routing.Enabled {
		return "", err
	}
	e.slow()
	m := routing.Match(e.Text)
	prompt := task.Prompt{Text: e.Text, Session: e.Session, Harness: e.Harness, Match: m}
	r, err := project.Route(cfg, prompt, e.now)
	if err != nil || r.Task == nil {
		return "", err
	}
	var text string
	switch k := r.Task.Contract; {
	case r.Started:
		text = "ratchet has started a task for the user's prompt, from profile " +
			plain.Code(k.Profile) + ".\n\n" + k.Brief()
	case r.Held != "":
		text = "This prompt would start a task from profile " + plain.Code(m.Profile) +
			", but task " + k.ID + " stays open, with its limits: " + r.Held +
			". Once it has ended, the user's next prompt starts another."
	case m.Rule > 0 && !slices.Equal(m.Skills, k.Skills):
		text = contract.SkillAdvice(m.Skills)
	}
	if text != "" && harness.Get(e.Harness).DropsContext {
		err = r.Task.Queue(e.Session, text)
	}
	return text, err
}
