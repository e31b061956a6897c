package adapters

import "encoding/json"

// A Child is a subagent that a call asks for.
type Child struct {
	Prompt, Model, Type string
	Moved               bool // it is to work in a tree or folder of the harness's choosing
}

// delegation notes whether the call starts another agent, or gives one words.
func (ev *Event) delegation(in input) {
	switch ev.Call.Tool {
	case "SendMessage", "Workflow", "workflow":
		ev.Steers = true
	case "Agent", "Task", "task", "spawn_subagent":
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(in, &fields) // what cannot be read is empty, and matches no ticket
		text := func(key string) (s string) {
			_ = json.Unmarshal(fields[key], &s)
			return s
		}
		isolation := text("isolation")
		ev.Child = &Child{text("prompt"), text("model"), text("subagent_type"), isolation != "" && isolation != "none" || text("cwd") != ""}
		ev.Steers = text("resume_from")+text("resume")+text("task_id") != ""
	}
}
