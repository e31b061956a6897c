package shell

import (
	"path"
	"slices"
	"strings"
)

// This file finds a program's row, and reads a call by it.

// spawn reads a call of a program, which can change nothing in the shell.
func (r *reader) spawn(s state, argv []string) status {
	if len(argv) == 0 {
		return either
	}
	r.enter()
	defer r.leave()
	dir, name := path.Split(argv[0])
	c := &call{reader: r, s: &s, name: name, args: argv[1:]}
	s.status = either
	r.Programs = addOnce(r.Programs, show(name))
	r.Calls = append(r.Calls, argv)
	effects, found := len(r.Effects), len(r.Irreversible)
	p := r.program(name)
	installed := dir == "" || listed("/bin/ /usr/bin/ /usr/local/bin/ /opt/homebrew/bin/", dir)
	switch {
	case listed("ratchet ratchet.exe", name):
		c.ratchet()
	case listed("ratchet-hook ratchet-hook.exe", name):
		c.noteRatchet([]string{"guard"})
		c.name = argv[0]
		c.opaque()
	case p == nil || !installed && !strings.HasSuffix(dir, "bin/"): // ./install is not install(1)
		c.name = programName(argv[0])
		c.assess(findRisk(c.name))
		c.name = argv[0]
		c.opaque()
	default:
		if !installed || findVar(s.vars, "PATH") != nil {
			r.markUnsure()
		}
		c.readAs(p)
	}
	c.assessRemovals(r.Effects[effects:])
	for i := found; i < len(r.Irreversible); i++ {
		r.Irreversible[i].Calls = append(r.Irreversible[i].Calls, argv)
	}
	if !c.printed {
		c.print(anything)
	}
	return s.status
}

func addOnce(list []string, name string) []string {
	if slices.Contains(list, name) {
		return list
	}
	return append(list, name)
}

func findProgram(table []program, name string) *program {
	for i := range table {
		if p := &table[i]; strings.Contains(p.names, name) && listed(p.names, name) {
			return p
		}
	}
	return nil
}

// opaque notes a program that may write anywhere, and may read what it is given.
func (c *call) opaque() {
	c.guess()
	c.noteHookManager()
	if listed("source .", c.name) && len(c.args) > 0 {
		c.Calls = append(c.Calls, c.args)
	}
	c.Opaque = addOnce(c.Opaque, show(c.name))
	c.Unread = append(c.Unread, OpaqueCall{show(c.path(".", true)), show(c.name), c.args})
	for _, arg := range c.args {
		if _, value, ok := strings.Cut(arg, "="); ok && arg[0] == '-' {
			arg = value
		}
		if len(arg) < 1024 && !unknown(arg) && c.isFile(arg) {
			c.look(arg, Itself)
		}
	}
}
