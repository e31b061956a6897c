package adapters

import (
	"cmp"
	"slices"

	"ratchet/guard"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
)

// A Response is what a hook's process prints, and its exit code.
type Response struct {
	Stdout, Stderr string
	Code           int
}

// denied is the exit code that stops a call in every harness.
const denied = 2

// allowing has the rules under which a reason is a notice, and not a denial that warn mode lifted.
var allowing = []guard.Rule{
	guard.NoWrites, guard.InScope, guard.Scratch, guard.Swept, guard.Approved,
}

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

// Reply formats a decision for a harness. After a call, a denial reports what the sweep found.
//
// An allowed call gets no output, since a harness takes an explicit "allow" as a reason to skip its
// own prompt to the user.
func Reply(h Harness, when Moment, d guard.Decision) Response {
	var r Response
	if !d.Allow {
		// Gemini CLI runs a call that is denied with no output.
		d.Reason = cmp.Or(d.Reason, "ratchet denied this call, and was given no reason.")
		r.Stderr, r.Code = d.Reason+"\n", denied
	}
	switch a := h.adapter(); {
	case h == Script:
		return Response{Stdout: line(d), Code: r.Code}
	case slices.Contains([]Moment{Prompt, Start, Compacted, Stop, ChildStop, End}, when):
		return Response{} // a failure here must not block a session
	case d.Reason == "" || when == SettingsEdit:
	case d.Allow && slices.Contains(allowing, d.Rule):
		return tell(h, when, "ratchet: "+d.Reason, a.warnsUser)
	case d.Allow:
		return tell(h, when, "ratchet would deny this, but is in warn mode: "+d.Reason, a.warnsUser)
	case when != Before:
		return Tell(h, when, d.Reason)
	case a.denial != nil:
		r.Stdout = line(a.denial(d.Reason))
	default:
		denial := hookSpecific{Event: when, Decision: "deny", Reason: d.Reason}
		r.Stdout = line(hookReply{Specific: denial})
	}
	return r
}

// Ask has the harness put a call to the user. It is only for an event with CanAsk set: elsewhere
// the call may run unasked.
func Ask(h Harness, question string) Response {
	if form := h.adapter().question; form != nil {
		return Response{Stdout: line(form(question))}
	}
	ask := hookSpecific{Event: Before, Decision: "ask", Reason: question}
	return Response{Stdout: line(hookReply{Specific: ask})}
}

// Tell adds text to what the model is sent, at the start of a session or after a call.
func Tell(h Harness, when Moment, text string) Response { return tell(h, when, text, false) }

func tell(h Harness, when Moment, text string, userToo bool) Response {
	if h == Script {
		return Reply(h, when, guard.Decision{Allow: true, Rule: guard.Role, Reason: text})
	}
	if key := h.adapter().contextKey; key != "" {
		return Response{Stdout: line(object{key: text})}
	}
	when = Moment(harness.Get(h).NameOf(string(when)))
	reply := hookReply{Specific: hookSpecific{Event: when, Context: text}}
	if userToo {
		reply.Message = text
	}
	return Response{Stdout: line(reply)}
}

// TurnBack keeps an agent from ending its turn, and tells it why.
func TurnBack(h Harness, reason string) Response {
	switch {
	case h == Script:
		return Reply(h, Stop, guard.Decision{Rule: guard.Role, Reason: reason})
	case h.adapter().stopsByExit:
		return Response{Stderr: reason + "\n", Code: denied}
	}
	return Response{Stdout: line(object{"decision": "block", "reason": reason})}
}

func line[T any](v T) string { return string(jsonx.EncodeLine(v)) }
