package shell

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// This file reads a command that an opaque program runs, such as `uv run` or `ssh`, only to see
// whether it can be undone. Its files may be on another machine, so its effects are dropped.

// A runner is one way in which a program runs a command.
type runner struct {
	after  string // the pattern of the subcommand that does it
	values string // options with a value, between that and the command
	skip   int    // how many operands come before the command, such as a host
	option string // options whose value is the command, as shell text
	dashes bool   // the command is what follows "--", if that is given
	shell  bool   // the words are joined, and read by a shell
	login  bool   // with no command, a shell reads standard input
	image  bool   // the skipped operand is an image, whose entry point may have its name
	remote bool   // the command runs in a container or on another host

	command func(*call) []string // returns the command, where the columns cannot say it
}

// runInner reads the command in the arguments from start on, and reports whether there was one.
func (c *call) runInner(how *runner, start int) bool {
	own := *c
	argv := own.innerCommand(how, c.args[start:])
	if len(argv) == 0 {
		return false
	}
	s := *own.s
	if how.remote {
		s = state{dir: anything, name: "sh", in: s.in, offset: s.offset}
	}
	s.out = nil
	for _, setting := range own.all("-e --env") {
		if name, value, ok := strings.Cut(setting, "="); ok {
			s.set(name, exported(value))
		}
	}
	c.readApart(s, argv, how.remote)
	return true
}

func (c *call) innerCommand(how *runner, args []string) []string {
	p := program{style: first, values: how.values + " " + how.option}
	c.commandLine = p.parse(args)
	subject := c.operand(0)
	for range how.skip { // more options may follow each
		more := p.parse(c.from(1))
		c.options, c.operands = append(c.options, more.options...), more.operands
	}
	argv := c.operands
	if i := slices.Index(args, "--"); how.dashes && i >= 0 {
		argv = args[i+1:]
	}
	switch {
	case how.command != nil:
		return how.command(c)
	case how.option != "" && c.has(how.option):
		return []string{"sh", "-c", c.value(how.option)}
	case len(argv) == 0 && how.login:
		return []string{"sh"}
	case how.image && c.has("--entrypoint"):
		return append(strings.Fields(c.value("--entrypoint")), argv...)
	case len(argv) == 0:
		return nil
	case how.shell:
		return []string{"sh", "-c", strings.Join(argv, " ")}
	case strings.Contains(argv[0], "=") && !strings.Contains(argv[0], "=="):
		return append([]string{"env"}, argv...)
	case how.image && c.program(baseName(argv[0])) == nil && findRisk(programName(argv[0])) == nil:
		name, _, _ := strings.Cut(baseName(subject), ":")
		if k := findRisk(name); k != nil && k.runs == nil || listed("kubectl aws-cli", name) {
			return append([]string{name}, argv...)
		}
	}
	return argv
}

// readApart reads a command with a reader of its own, and keeps only its calls, whether it skips
// git's hooks, and what it does that cannot be undone.
// Text that is not valid shell is left to the shell that will get it.
func (r *reader) readApart(s state, argv []string, remote bool) {
	apart := *r
	apart.Reading, apart.seen, apart.guessed = Reading{}, map[Effect]bool{}, true
	if remote {
		apart.disk, apart.pipes = newDisk(nowhere{}, apart.guess), nil
	} else {
		d := *r.disk
		d.guess, d.made, d.changes = apart.guess, maps.Clone(d.made), slices.Clip(d.changes)
		for dir, names := range d.made {
			d.made[dir] = maps.Clone(names)
		}
		apart.disk, apart.Git, apart.pipes = &d, slices.Clip(r.Git), slices.Clip(r.pipes)
	}
	defer func() {
		r.steps, r.work = apart.steps, apart.work
		r.Calls = append(r.Calls, apart.Calls...)
		r.Irreversible = append(r.Irreversible, apart.Irreversible...)
		// A project's own set-up script may name its hooks folder, and the sweep sees that.
		if !remote && apart.SkipsHooks != hooksPath {
			r.SkipsHooks = cmp.Or(r.SkipsHooks, apart.SkipsHooks)
		}
		p := recover()
		why, _ := p.(refusal)
		if _, badSyntax := errors.AsType[syntaxError](why.error); p != nil && !badSyntax {
			panic(p)
		}
	}()
	apart.spawn(s, argv)
}

// nowhere is a machine of which nothing is known.
type nowhere struct{}

func (nowhere) LookupEnv(string) (string, bool)        { return "", false }
func (nowhere) Lstat(string) (fs.FileInfo, error)      { return nil, fs.ErrNotExist }
func (nowhere) Readlink(string) (string, error)        { return "", fs.ErrNotExist }
func (nowhere) ReadDir(string) ([]fs.DirEntry, error)  { return nil, fs.ErrNotExist }
func (nowhere) ReadFile(string) ([]byte, error)        { return nil, fs.ErrNotExist }
func (nowhere) List(string, ...string) (string, error) { return "", fs.ErrNotExist }
