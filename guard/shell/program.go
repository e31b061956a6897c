package shell

import (
	"path"
	"slices"
	"strings"
)

// A program is one row of the table in programs.go. Lists are words separated
// by spaces. Only options that take a value, or that change what is written,
// need to be named.
type program struct {
	names string
	style style

	values   string // options with a value, other than those in the columns below
	attached string // options whose value, if any, is attached, as in -i.bak
	inputs   string // options whose value is a file that is read
	outputs  string // options whose value is a file that is written
	folders  string // options whose value is a folder that files are written into
	chdir    string // options whose value is the folder to work in

	skip      int    // how many leading operands are not files, such as a mode or a pattern
	noSkip    string // options that supply those instead, so that nothing is skipped
	operands  use    // what is done to the other operands
	when      string // if set, the operands are only read unless one of these options is given
	unless    string // options with which the operands are only read
	recursive string // options that make it descend into folders, or "always"

	opaque bool   // it runs code, or may write more than the row says
	runs   string // options that make it opaque

	risk    *risk    // which of its calls cannot be undone
	records []string // for git: patterns of the calls that change refs or remotes

	then func(*call) // handles what the columns cannot express; called last
}

// A use is what a program does to its operands.
type use uint8

const (
	ignores use = iota // they are not files, or the row's then function handles them
	reads
	writes   // opens them for writing, through symlinks
	alters   // changes their mode or times
	replaces // puts new files in their place
	removes
	formats  // rewrites the files, and any that it chooses below the folders
	converts // reads the first and writes the second
	wraps    // they are a command, which it runs
)

// readAs reads the call as the row describes it.
func (c *call) readAs(p *program) {
	c.parseAs(p)
	if c.has("--help --version") && len(c.operands) == 0 && c.only("--help --version") {
		return
	}
	for _, dir := range c.all(p.chdir) {
		c.s.dir = c.path(dir, true)
	}
	c.assess(p.risk)
	c.followOptions(p)
	if !c.has(p.noSkip) {
		c.operands = c.from(p.skip)
	}
	use := p.operands
	if use > reads && (p.when != "" && !c.has(p.when) || c.has(p.unless)) {
		use = reads
	}
	c.use(use, p.recursive == "always" || c.has(p.recursive))
	if p.then != nil {
		p.then(c)
	}
	if matchesOne(p.records, c.args) {
		c.Records = c.name
	}
	if p.opaque || c.has(p.runs) {
		c.opaque()
	}
}

func (c *call) followOptions(p *program) {
	for _, o := range c.options {
		switch {
		case listed(p.inputs, o.name):
			c.look(o.value, Itself)
		case listed(p.outputs, o.name) && o.value != "-":
			c.write(o.value, nil)
		case listed(p.folders, o.name):
			c.writeBelow(o.value)
		}
	}
	// An unknown word may turn out to be one of the options that write.
	canWrite := p.when != "" || p.outputs != "" || p.folders != "" || p.runs != ""
	if canWrite && slices.ContainsFunc(c.args, mayBeOption) {
		c.markUnsure()
	}
}

func mayBeOption(arg string) bool { return strings.HasPrefix(strings.TrimLeft(arg, "-"), anything) }

func (c *call) use(u use, recursive bool) {
	switch u {
	case ignores:
	case reads:
		c.search(c.operands, recursive)
	case converts:
		c.look(c.operand(0), Itself)
		if out := c.operand(1); out != "-" {
			c.write(out, nil)
		}
	case wraps:
		c.wrap(c.operands...)
	default:
		c.printed, c.s.status = !c.has("-v --verbose"), likely
		for _, name := range c.operands {
			c.change(u, name, recursive)
		}
	}
}

// wrap runs a command whose output and status become the call's own.
func (c *call) wrap(argv ...string) { c.printed, c.s.status = true, c.spawn(*c.s, argv) }

func (c *call) change(u use, name string, recursive bool) {
	switch u {
	case writes:
		c.write(name, nil)
	case alters:
		c.alter(name, recursive)
	case removes:
		c.remove(name, recursive)
	case replaces:
		c.look(name, Itself)
		c.replace(name)
	default:
		c.format(name)
	}
}

func (c *call) search(names []string, recursive bool) {
	reach := Itself
	if recursive {
		reach = Existing
		if len(names) == 0 && c.s.in == nil {
			names = []string{"."}
		}
	}
	for _, name := range names {
		c.look(name, reach)
	}
}

// format reads a formatter's operand. Only the sweep can tell which files it
// changes in a folder, or among those that a quoted glob matches.
func (c *call) format(name string) {
	c.printed, c.s.status = false, either
	if path.Base(name) == "..." {
		name = path.Dir(name)
	}
	switch k := c.node(name, true).kind; {
	case k == folder:
		c.markUnsure()
		c.record(Effect{Op: Folder, Path: c.path(name, true)})
	case k == file || unknown(name):
		c.write(name, nil)
	default:
		c.markUnsure()
	}
}
