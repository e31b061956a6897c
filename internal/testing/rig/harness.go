package rig

// A Harness is an agent's program: how to start it, and its names for the tools
// that all of them have.
type Harness interface {
	// Name is its program's, and the one that `ratchet install` knows it by.
	Name() string
	// Launch says how to run it headless, with no prompt for any permission.
	Launch(modelURL, prompt string) Launch
	// Aside reports whether a request is the harness's own, and no agent's turn.
	Aside(Conversation) bool

	Read(path string) Call
	Write(path, content string) Call
	Shell(command string) Call
	// Spawn starts a subagent and waits for it.
	Spawn(prompt string, in Isolation) Call
	// Denied reports whether an answer says that a hook refused the call.
	Denied(answer string) bool
}

// A Launch is what a harness needs to start.
type Launch struct {
	Program   string // if it is not the harness's name
	Args, Env []string
	Files     map[string]string // to write in the home folder
}

// Isolation says where a subagent works.
type Isolation string

// The places for a subagent.
const (
	SameTree Isolation = "none"
	Worktree Isolation = "worktree"
)
