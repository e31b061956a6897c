// Package fence runs a command so that the kernel stops each of its writes for the path rule.
//
// Start with [Command.Run]. There are three processes. The front one is what the caller started and
// waits for; it passes on signals and the exit status. Its child is the supervisor, which answers
// the kernel, and stays for as long as any background job does. It is the command's ancestor, since
// many systems let only an ancestor read a process's memory.
//
// The decision on a write is in write_linux.go, and on a read in read_linux.go.
package fence

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"

	"ratchet/internal/command"
	"ratchet/internal/harness"
	"ratchet/internal/hook"
	"ratchet/internal/loop/hookstate"
	"ratchet/internal/plain"
	"ratchet/internal/task"
)

// A Command is one to run under the fence.
type Command struct {
	hook.Shell
	Argv []string
	// Line is the text that the agent wrote, if Argv only carries it to a shell.
	Line string
	// Wrapped says that a harness runs each of its session's commands like this. It then says
	// nothing if there can be no fence.
	Wrapped bool
}

// NewCommand returns a command to run here, for the caller that the environment names.
func NewCommand(argv []string) *Command {
	c := &Command{Argv: argv}
	c.Session, c.Agent = harness.Caller()
	c.Ticket = os.Getenv(hookstate.TicketVar)
	return c
}

// The exit codes of a command that did not start. The last two are a shell's.
const exitRefused, exitCannotRun, exitNotFound = 2, 126, 127

// Main runs the lean program's commands for the fence. It reports false for any other arguments.
func Main(args []string) (code int, ok bool) {
	switch Supervise(args); {
	case len(args) == 0:
	case args[0] == "shell":
		return wrap(args[1:]), true
	case strings.HasPrefix(args[0], "shell "): // a script's first line gives all its words as one
		return wrap(append(strings.SplitN(args[0]+" ", " ", 3)[1:], args[1:]...)), true
	case args[0] == "exec":
		call := command.Parse(args)
		if call.Err != nil || call.Name != "exec" || len(call.Args) == 0 {
			say("use it as `" + command.HookProgram + " exec [--session ID] -- COMMAND...`")
			return exitRefused, true
		}
		c := NewCommand(call.Args)
		if c.Exact = call.Has("session") || call.Has("agent"); c.Exact {
			c.Caller = task.Caller{Session: call.Value("session"), Agent: call.Value("agent")}
		}
		return c.Run(), true
	}
	return 0, false
}

func say(text string) { _, _ = os.Stderr.WriteString(line(text)) }

func line(text string) string { return command.Program + ": " + text + "\n" }

// text returns the command as a line for a shell.
func (c *Command) text() string {
	if c.Line != "" {
		return c.Line
	}
	return quote(c.Argv)
}

func quote(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = plain.Word(arg)
	}
	return strings.Join(words, " ")
}

// find returns the program's path, or else the exit code.
func (c *Command) find() (path string, code int) {
	path, err := exec.LookPath(c.Argv[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return "", c.failed(err)
	}
	return path, 0
}

func (c *Command) failed(err error) (code int) {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		say(plain.Clip(c.Argv[0], 200) + ": command not found")
		return exitNotFound
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	say(fmt.Sprintf("%s cannot be run: %v", plain.Clip(c.Argv[0], 200), err))
	return exitCannotRun
}

// unavailable says why the command runs with no fence.
func (c *Command) unavailable(why error) {
	if !c.Wrapped {
		say("there is no fence, as " + why.Error() + ". The command runs without one; " +
			"the sweep and `ratchet done` find its writes afterwards.")
	}
}
