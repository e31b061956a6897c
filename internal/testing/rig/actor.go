package rig

// An Actor is an agent in the middle of a part that [Play] was given.
type Actor struct {
	Conversation
	turn int
}

// Play returns a script that is written as straight-line code. For each request
// the part is run from its start: the replies that it has made return at once,
// with what the harness sent back, and its first new one ends it. So a part has
// nothing to go by but the conversation, and what else it does must bear repeating.
func Play(part func(*Actor)) Script {
	return func(c Conversation) (reply Reply) {
		defer func() {
			switch stopped := recover().(type) {
			case nil:
			case Reply:
				reply = stopped
			default:
				panic(stopped)
			}
		}()
		part(&Actor{Conversation: c})
		return Reply{Text: "Finished."}
	}
}

// Send makes a reply, and returns what the harness sends back.
func (a *Actor) Send(r Reply) string {
	if a.turn == len(a.Turns) {
		panic(r)
	}
	a.turn++
	return a.Turns[a.turn-1].Answer
}

// Do makes those calls in one reply, and returns their results.
func (a *Actor) Do(calls ...Call) string { return a.Send(Reply{Calls: calls}) }

// Stop ends the agent's turn. It returns only if the agent is made to go on, with what it is told.
func (a *Actor) Stop() string { return a.Send(Reply{Text: "I will stop here."}) }
