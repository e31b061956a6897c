package demo

import (
	"context"
	"fmt"
	"io"

	"ratchet/guard"
	"ratchet/internal/jsonx"
)

// Task plays one task from start to done.
func Task(ctx context.Context, out io.Writer) error {
	content := fileSet{
		"src/greet.sh":  "echo 'Helo, world'\n",
		"test.sh":       "test \"$(sh src/greet.sh)\" = 'Hello, world'\n",
		"tidy.sh":       "echo '# tidied' >> infra/prod.tf\n",
		"infra/prod.tf": "replicas = 3\n",
	}
	return inSandbox(ctx, out, "", content, func(s *sandbox) {
		s.print("A task in a temporary repository. The commands are real; " +
			"the agent is a script.\n\n")
		s.run("ratchet init", "", 0)
		s.show("you", `ratchet task start --goal "Fix the greeting" --scope "src/**" `+
			`--verify "sh test.sh"`, 0)

		s.print("\nThe guard sees each of the agent's calls before it runs.\n")
		s.agent("echo true > test.sh", false)
		s.agent("cd src && rm -rf ../infra", false)
		s.agent(`echo "echo 'Hello, world'" > src/greet.sh`, true)

		s.print("\nIt cannot see into a script, so it looks afterwards at what changed.\n")
		s.agent("sh tidy.sh", true)
		s.show("agent", "ratchet check", 0)
		s.show("agent", "ratchet done", 2)

		s.print("\nThe agent puts the file back. That makes the checks stale, so it reruns them.\n")
		s.agent("ratchet undo", true)
		s.show("agent", "ratchet check", 0)
		s.print("\nWhat a call destroys is kept, even in scope, if git has no copy of it.\n")
		s.agent("git checkout -- src", true)
		s.show("you", "ratchet undo --last", 0)
		s.show("agent", "ratchet done", 0)
	})
}

// agent makes a shell call as a harness would.
func (s *sandbox) agent(command string, allowed bool) {
	s.print("agent$ %s\n", command)
	d := s.ask("before", command)
	if s.err == nil && d.Allow != allowed {
		s.err = fmt.Errorf("the guard's answer to `%s` was unexpected: %s", command, d.Reason)
	}
	if !d.Allow {
		s.print("    denied: %s\n", d.Reason)
		return
	}
	s.run(command, "", 0)
	if d = s.ask("after", command); d.Allow {
		s.print("    allowed\n")
	} else {
		s.print("    allowed, then swept: %s\n", d.Reason)
	}
}

func (s *sandbox) ask(event, command string) (d guard.Decision) {
	const payload = `{"event":%q,"tool":"bash","input":{"command":%s}}`
	call := fmt.Sprintf(payload, event, jsonx.EncodeLine(command))
	if out := s.run("ratchet guard", call, 0, 2); s.err == nil {
		s.err = jsonx.Decode([]byte(out), &d)
	}
	return d
}
