package adapters

import "encoding/json"

// A Child is a subagent that a call asks for.
type Child struct {
	Prompt, Model, Type string
	Moved               bool // it is to work in another work tree or folder
}

// noteDelegation records whether the call starts another agent, or messages one.
func (ev *Event) noteDelegation(in input) {
	switch ev.Call.Tool {
	case "SendMessage", "Workflow", "workflow":
		ev.Steers = true
	case "Agent", "Task", "task", "spawn_subagent":
		var args payload
		_ = json.Unmarshal(in, &args.fields) // if unreadable it is empty, and matches no ticket
		text := args.lenient
		isolation := text("isolation")
		moved := isolation != "" && isolation != "none" || text("cwd") != ""
		ev.Child = &Child{text("prompt"), text("model"), text("subagent_type"), moved}
		ev.Steers = text("resume_from")+text("resume")+text("task_id") != ""
	}
}
