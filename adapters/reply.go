package adapters

import (
	"slices"

	"ratchet/guard"
	"ratchet/internal/jsonx"
)

// A Response is what a hook's process prints, and its exit code.
type Response struct {
	Stdout, Stderr string
	Code           int
}

// denied is the exit code that stops a call in every harness.
const denied = 2

type hookReply struct {
	Specific hookSpecific `json:"hookSpecificOutput"`
	Message  string       `json:"systemMessage,omitempty"`
}

type hookSpecific struct {
	Event    Moment `json:"hookEventName"`
	Decision string `json:"permissionDecision,omitempty"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
	Context  string `json:"additionalContext,omitempty"`
}

// Reply words a decision for a harness. After a call, a decision that does not
// allow is what the sweep found.
//
// To allow is to say nothing, since a harness takes an explicit "allow" as
// leave to skip the user's own permission prompt.
func Reply(h Harness, when Moment, d guard.Decision) Response {
	var r Response
	if !d.Allow {
		r.Stderr, r.Code = d.Reason+"\n", denied
	}
	reply := hookReply{Specific: hookSpecific{Event: when}}
	switch {
	case h == Script:
		return Response{Stdout: string(jsonx.EncodeLine(d)), Code: r.Code}
	case slices.Contains([]Moment{Prompt, Start, Compacted, Stop, ChildStop, End}, when):
		return Response{} // a failure here must not hold a session up
	case d.Reason == "" || when == SettingsEdit:
		return r
	case d.Allow:
		reply.Specific.Context = "ratchet would deny this, but is in warn mode: " + d.Reason
		if h == Claude {
			reply.Message = reply.Specific.Context
		}
	case when == Before:
		reply.Specific.Decision, reply.Specific.Reason = "deny", d.Reason
	default:
		r, reply.Specific.Context = Response{}, d.Reason
	}
	r.Stdout = string(jsonx.EncodeLine(reply))
	return r
}

// Tell adds text to what the model is sent, at the start of a session or after a call.
func Tell(h Harness, when Moment, text string) Response {
	if h == Script {
		return Reply(h, when, guard.Decision{Allow: true, Rule: guard.Role, Reason: text})
	}
	return Response{Stdout: string(jsonx.EncodeLine(hookReply{Specific: hookSpecific{Event: when, Context: text}}))}
}

// TurnBack keeps an agent from ending its turn, and tells it why.
func TurnBack(h Harness, reason string) Response {
	if h == Script {
		return Reply(h, Stop, guard.Decision{Rule: guard.Role, Reason: reason})
	}
	if h == Codex {
		return Response{Stderr: reason + "\n", Code: denied}
	}
	return Response{Stdout: string(jsonx.EncodeLine(map[string]string{"decision": "block", "reason": reason}))}
}
