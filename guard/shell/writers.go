package shell

import (
	"cmp"
	"path"
	"strings"
)

// This file has the programs that need code, beyond their table row, to find what they write.

func (c *call) tee() {
	in := c.stdin()
	c.printLazy(in.read)
	c.s.status = likely
	if c.has("-a --append") {
		in = nil
	}
	for _, name := range c.operands {
		c.write(name, lazy(in.read))
	}
}

func (c *call) dd() {
	for _, arg := range c.args {
		key, name, _ := strings.Cut(arg, "=")
		if rest, ok := strings.CutPrefix(name, "~/"); ok {
			name = c.folderVar("HOME") + "/" + rest
		}
		switch {
		case key == "if":
			c.look(name, Itself)
		case key == "of":
			c.write(name, nil)
		case unknown(key):
			c.markUnsure()
		}
	}
}

func (c *call) split() {
	c.look(c.operand(0), Itself)
	prefix := cmp.Or(c.operand(1), "x")
	if c.name == "csplit" {
		prefix = cmp.Or(c.value("-f --prefix"), "xx")
	}
	if !c.has("--filter") {
		c.write(prefix+someName+c.value("--additional-suffix"), nil)
	}
}

// urlName is the name under which a download is saved.
func urlName(url string) string {
	url, _, _ = strings.Cut(url, "?")
	return baseName(url)
}

func (c *call) curl() {
	names := c.all("-o --output")
	if c.has("-O --remote-name --remote-name-all") {
		for _, url := range append(c.all("--url"), c.operands...) {
			names = append(names, urlName(url))
		}
	}
	if c.has("-J --remote-header-name") || anyUnknown(c.args) {
		c.markUnsure()
	}
	for _, name := range names {
		if dir := c.value("--output-dir"); dir != "" {
			name = dir + "/" + name
		}
		if name != "-" {
			c.write(name, nil)
		}
	}
	for _, arg := range c.args {
		if _, name, ok := strings.Cut(arg, "file://"); ok {
			c.look(name, Itself)
		} else if name, ok := strings.CutPrefix(arg, "@"); ok {
			c.look(name, Itself)
		}
	}
}

func (c *call) wget() {
	dir := cmp.Or(c.value("-P --directory-prefix"), ".")
	switch out := c.value("-O --output-document"); {
	case out == "-" || c.has("--spider"):
	case out != "":
		c.write(out, nil)
	case c.has("-r --recursive -m --mirror -p -x -i"):
		c.writeBelow(dir)
	default:
		c.markUnsure() // wget adds a number to a name that is taken
		for _, url := range c.operands {
			c.write(dir+"/"+urlName(url), nil)
		}
	}
}

func (c *call) goTool() {
	if !listed("build test", c.operand(0)) {
		return
	}
	for _, name := range c.all("-o -coverprofile -cpuprofile -memprofile") {
		if strings.HasSuffix(name, "/") || c.isFolder(name) {
			name += "/" + someName
		}
		c.write(name, nil)
	}
}

func (c *call) mkdirs() {
	c.printed, c.s.status = !c.has("-v"), likely
	for _, name := range c.operands {
		if c.mkdir(name, c.has("-p --parents")) == failed {
			c.s.status = either
		}
	}
}

func (c *call) rmdir() {
	for _, name := range c.operands {
		for {
			// It only works on an empty folder, which git does not record.
			path := c.path(name, false)
			if !c.record(Effect{Op: Folder, Path: path}) || len(c.disk.list(path)) > 0 {
				break
			}
			c.disk.put(path, node{maybe: true})
			c.throwAway(show(path), false)
			name = dirName(name)
			if !c.has("-p --parents") || strings.Trim(name, "./") == "" || unknown(name) {
				break
			}
		}
	}
}

func (c *call) mktemp() {
	name := cmp.Or(c.operand(0), "tmp.XXXXXXXXXX") + c.value("--suffix")
	if len(c.operands) == 0 || c.has("-p -t --tmpdir") {
		name = cmp.Or(c.value("-p --tmpdir"), c.getenv("TMPDIR"), "/tmp") + "/" + name
	}
	c.makeTemp(name)
}

func (c *call) makeTemp(name string) {
	for c.exists(name) { // made earlier in this line
		name += "X"
	}
	switch {
	case c.has("-u --dry-run"):
	case c.has("-d --directory"):
		c.mkdir(name, false)
	default:
		c.write(name, literal(""))
	}
	c.print(name + "\n")
	c.s.status = likely
}

// chmod needs its own function, since a mode such as -x looks like an option.
func (c *call) chmod() {
	names := c.from(1)
	if c.has("--reference -r -w -x -X -s -t") {
		names = c.operands
	}
	for _, name := range names {
		c.alter(name, c.has("-R --recursive"))
	}
	c.printed, c.s.status = true, likely
}

// rename reads both Perl's and util-linux's rename. The new names are left to the sweep.
func (c *call) rename() {
	for _, name := range c.operands {
		if !c.has("-n --nono --no-act") && (unknown(name) || c.exists(name)) {
			c.remove(name, true)
		}
	}
}

func (c *call) vim() {
	commands := c.all("-c --cmd")
	var names []string
	for _, arg := range c.operands {
		if command, ok := strings.CutPrefix(arg, "+"); ok {
			commands = append(commands, command)
		} else {
			names = append(names, arg)
		}
	}
	commands = append(commands, c.stdin().read().lines()...)
	for _, command := range commands {
		for part := range strings.SplitSeq(command, "|") {
			if listed("w wq x wa wqa xa write update", strings.Trim(part, ":! ")) {
				for _, name := range names {
					c.write(name, nil)
				}
			}
		}
	}
}

func (c *call) perl() {
	if !c.has("-i") {
		return
	}
	names := c.operands
	if !c.has("-e -E") {
		names = c.from(1)
	}
	for _, name := range names {
		c.editUnless(name, c.value("-i"), c.perlKeeps)
	}
}

// editInPlace reads sed -i and the like. A "*" in the suffix is the file's name.
func (c *call) editInPlace(name, suffix string) {
	c.look(name, Itself)
	c.replace(name)
	switch {
	case strings.Contains(suffix, "*"):
		c.markUnsure()
		c.replace(dirName(name) + "/" + strings.ReplaceAll(suffix, "*", path.Base(name)))
	case suffix != "":
		c.replace(name + suffix)
	}
}
