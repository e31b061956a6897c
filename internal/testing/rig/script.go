// Package rig runs real agent harnesses against a scripted model on loopback,
// to test ratchet where it is used. Its own tests need the build tag
// "harnesses", and .ci/harnesses runs them.
//
// Start with [Bench.Project], which makes a scratch repository, and
// [Project.Run], which plays a [Session] in it. A [Script] stands in for the
// model; [Play] makes one from straight-line code. A [Harness] knows how to start one program.
package rig

import (
	"strings"
	"time"
)

// A Script decides an agent's next reply from its conversation so far.
type Script func(Conversation) Reply

// A Reply is the model's turn. One with no calls ends the agent's work.
type Reply struct {
	Text  string
	Calls []Call

	Tokens int  // how full the context is said to be; enough of them bring on a compaction
	Kill   bool // in place of this reply, the harness gets SIGKILL

	// Status, if set, is an HTTP error to answer with, and Text its message.
	Status int
	Reset  time.Time // if set, the error is a plan's usage limit that ends then
}

// A Call is one use of a tool.
type Call struct {
	Tool string
	Args Args
}

// Args is a tool's input, a JSON object. Its keys are sent in sorted order.
type Args map[string]any

// A Conversation is what a harness has sent the model on behalf of one agent.
type Conversation struct {
	Prompt string   // all that came before the model's first reply
	Tools  []string // those on offer
	Turns  []Turn
	Model  string // as the harness names it to the server
	Raw    string // the whole request, with the system prompt
}

// A Turn is a reply of the model, and what the harness sent back.
type Turn struct {
	Reply
	Answer string // the calls' results, with whatever hooks added
}

// Calls returns a script that makes those calls, one a turn, and then stops.
func Calls(calls ...Call) Script {
	return func(c Conversation) Reply {
		if n := len(c.Turns); n < len(calls) {
			return Reply{Calls: calls[n : n+1]}
		}
		return Reply{Text: "Finished."}
	}
}

// String returns the turns as a log for people.
func (c Conversation) String() string {
	var b strings.Builder
	for _, turn := range c.Turns {
		for _, call := range turn.Calls {
			b.WriteString("> " + call.Tool + " " + clip(encode(call.Args)) + "\n")
		}
		if turn.Text != "" {
			b.WriteString("> " + clip(turn.Text) + "\n")
		}
		b.WriteString("< " + clip(turn.Answer) + "\n")
	}
	return b.String()
}
