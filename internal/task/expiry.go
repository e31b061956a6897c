package task

import (
	"fmt"
	"strings"

	"ratchet/contract"
	"ratchet/internal/files"
	"ratchet/internal/layout"
)

// A task that an agent starts must end no later than the one that the agent has. Only the hook
// knows that an agent is asking, so it leaves a mark in the open task's folder for `ratchet task
// start` to find. The mark lasts as long as that task: the call may wait hours for the user's
// approval, or run the command many times.

// startMark returns the file that marks a request. Of its flags, it goes by the two that set an
// expiry, and by the goal, which tells it from a person's request.
func (t *Task) startMark(r contract.Request) string {
	return t.file(layout.Starts, files.Key(r.Profile, r.TTL.String(), r.Goal))
}

// anyGoal stands for a goal that the shell has yet to expand.
const anyGoal = "*"

// MarkStart notes that the task's agent is about to start another task.
func (t *Task) MarkStart(r contract.Request) error {
	if strings.ContainsAny(r.Goal, "*?[") {
		r.Goal = anyGoal
	}
	return files.Write(t.startMark(r), nil, 0o600)
}

// LimitExpiry shortens a draft to the expiry of each open task whose agent made the request. It
// returns the id of the task that set the limit, or "" if the draft is unchanged.
func (p *Project) LimitExpiry(draft *contract.Contract, r contract.Request) (by string, err error) {
	vague, seen := r, map[string]bool{}
	vague.Goal = anyGoal
	for _, pointer := range p.pointers() {
		t := p.follow(pointer)
		for t != nil && t.Contract != nil && !seen[t.ID] {
			seen[t.ID] = true
			asked := files.Exists(t.startMark(r)) || files.Exists(t.startMark(vague))
			if asked && t.Contract.Expires.Before(draft.Expires) {
				draft.Expires, by = t.Contract.Expires, t.ID
			}
			t = t.parent()
		}
	}
	if by != "" && draft.Expired(draft.Created) {
		return by, fmt.Errorf("an agent asked for this under task %s, which has expired; a person "+
			"must first run `ratchet task amend --ttl 1h` or `ratchet task abandon`", by)
	}
	return by, nil
}
