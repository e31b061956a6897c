package shell

import (
	"cmp"
	"slices"
	"strings"
)

// prefixedGNU names GNU's tools as Homebrew and MacPorts install them beside those of macOS.
const prefixedGNU = "gsed gcp gmv gln grm grmdir gmkdir gmktemp ginstall gtouch gchmod gchown " +
	"gtruncate gfind gxargs gtee gsort gsplit gcat gls gdate gstat greadlink grealpath genv gdd"

// optionsFirstOnBSD names the programs whose row differs on macOS only in that options end at the
// first operand.
const optionsFirstOnBSD = "rm unlink rmdir mkdir mkfifo tee truncate"

// bsdPrograms has the rows of macOS, which come before those in programs.go. Most turn their
// arguments into GNU's, and then share its code.
//
// After adding a row, add a command that uses it to testdata/shell/bsd.jsonl.
var bsdPrograms = []program{
	// Programs that touch no file, or only read.
	{names: "pbcopy pbpaste sw_vers vm_stat jot mdfind"},
	{names: "date", values: "-f -r -v -z -d", then: (*call).bsdDate},
	{names: "ls", values: "-D", then: (*call).ls},
	{names: "stat", values: "-f -t", operands: reads},
	{names: "tail", values: "-n --lines -c --bytes -b", then: (*call).bsdTail},
	{names: "md5 sha1 sha256 sha512", values: "-s -c", operands: reads},
	{names: "mdls otool", operands: reads},

	// Programs that write.
	{names: "cp", style: first, values: "-t", then: (*call).bsdCp},
	{names: "mv", style: first, values: "-t", then: (*call).bsdMv},
	{names: "ln link", style: first, then: (*call).bsdLn},
	{names: "install", style: first, values: "-B -D -f -g -h -l -m -N -o -T", outputs: "-M",
		then: (*call).bsdInstall},
	{names: "ditto", values: "--arch --bom --zlibCompressionLevel", then: (*call).ditto},
	{names: "touch", style: first, values: "-A -d -r -t", then: (*call).bsdTouch},
	{names: "mktemp", values: "-p -t", then: (*call).bsdMktemp},
	{names: "chmod", style: first, then: (*call).bsdChmod},
	{names: "chown chgrp chflags", style: first, skip: 1, then: (*call).alterOperands},
	{names: "xattr", style: first, then: (*call).xattr},
	{names: "split", values: "-a -b -l -n -p", then: (*call).split},
	{names: "base64", values: "-b --break -w", inputs: "-i --input", outputs: "-o --output",
		operands: reads},
	{names: "sed", style: first, values: "-e --expression -i -I", inputs: "-f --file",
		runs: "-f --file", then: (*call).bsdSed},
	{names: "plutil", style: wholeWord, values: "-convert -e", outputs: "-o", opaque: true,
		then: (*call).plutil},
	{names: "sips", outputs: "-o --out", opaque: true},

	// Programs that run other programs.
	{names: "arch", style: first, values: "-arch -d -e", then: (*call).arch},
	{names: "caffeinate", style: first, values: "-t -w", operands: wraps},
	{names: "env", style: first, values: "-u -S -P", chdir: "-C", runs: "-P", then: (*call).env},
	{names: "lockf", style: first, values: "-t", then: (*call).flock},
	{names: "script", style: first, values: "-t -T", then: (*call).bsdScript},
	{names: "xargs", style: first, then: (*call).xargs,
		values: "-E -I -J -L -n --max-args -P --max-procs -R -S -s --max-chars -d -a"},
}

// isBSD reports whether the call is of one of macOS's own tools.
func (c *call) isBSD() bool { return c.bsdPrograms != nil && !listed(prefixedGNU, c.name) }

// translate renames an option to the one that means the same to GNU, or to "" if none does.
func (c *call) translate(name, gnu string) {
	for i, o := range c.options {
		if o.name == name {
			c.options[i].name = gnu
		}
	}
}

// lateOption reports whether an option follows the operands, where macOS takes it for a file and
// fails. The call is then swept, since the tool may be GNU's after all.
func (c *call) lateOption() bool {
	last := c.operand(max(len(c.operands)-1, 0))
	late := c.dashes < 0 && len(c.operands) > 2 && len(last) > 1 && last[0] == '-'
	if late {
		c.markUnsure()
	}
	return late
}

func (c *call) bsdDate() {
	isInput := func(operand string) bool { return !strings.HasPrefix(operand, "+") }
	c.operands = slices.DeleteFunc(c.operands, isInput)
	c.date()
}

func (c *call) bsdTail() {
	if !c.has("-r -b") {
		c.headTail()
	} else if c.search(c.operands, false); c.only("-r") {
		c.reorder()
	}
}

func (c *call) bsdCp() {
	if c.lateOption() {
		return
	}
	c.translate("-S", "")
	if c.has("-r") && !c.has("-P") {
		c.options = append(c.options, option{name: "-L"})
	}
	c.operands = slices.Clone(c.operands)
	for i, from := range c.operands[:max(len(c.operands)-1, 0)] {
		if strings.HasSuffix(from, "/") { // the folder's contents
			c.operands[i] += "."
		}
	}
	c.cp()
}

func (c *call) bsdMv() {
	if !c.lateOption() {
		c.mv()
	}
}

func (c *call) bsdLn() {
	if c.lateOption() {
		return
	}
	c.translate("-h", "-n")
	if c.has("-s") {
		c.translate("-F", "-T")
	} else if c.node(c.operand(0), false).kind == link {
		c.markUnsure() // a hard link is made to what the symlink leads to
	}
	c.ln()
}

func (c *call) bsdInstall() {
	if c.has("-D -l") {
		c.markUnsure() // -l makes links, and -D may be GNU's, which takes no value
	}
	c.translate("-S", "")
	c.translate("-T", "")
	c.translate("-D", "")
	c.options = append(c.options, option{"--suffix", cmp.Or(c.value("-B"), ".old")})
	if !c.lateOption() {
		c.install()
	}
}

// ditto copies files into a folder, and merges the contents of folders into it.
func (c *call) ditto() {
	if len(c.operands) < 2 {
		return
	}
	sources, dest := c.operands[:len(c.operands)-1], c.operands[len(c.operands)-1]
	switch {
	case c.has("-c"):
		c.search(sources, true)
		if dest != "-" {
			c.write(dest, nil)
		}
	case c.has("-x"):
		c.search(sources, false)
		c.writeBelow(dest)
	default:
		intoFolder := len(sources) > 1 || c.isFolder(dest) || strings.HasSuffix(dest, "/")
		for _, from := range sources {
			to := dest
			if intoFolder && !c.isFolder(from) {
				to += "/" + baseName(from)
			}
			c.mkdir(dirName(to), true)
			copier{call: c, recursive: true, keepLinks: true}.copy(pair{c.path(from, true), to})
		}
	}
}

func (c *call) bsdTouch() {
	if c.has("-h") {
		c.alterOperands()
	} else {
		c.use(writes, false)
	}
}

func (c *call) bsdMktemp() {
	dir, templates := c.value("-p --tmpdir"), c.operands
	if dir != "" || c.has("--tmpdir") {
		dir = cmp.Or(dir, c.getenv("TMPDIR"), "/tmp") + "/"
	}
	if c.has("-t") || len(templates) == 0 {
		temp := cmp.Or(c.getenv("TMPDIR"), dir, "/tmp")
		if dir != "" {
			c.markUnsure() // releases differ in which of the two they prefer
		}
		c.makeTemp(temp + "/" + cmp.Or(c.value("-t"), "tmp") + ".XXXXXXXXXX")
	}
	for _, template := range templates {
		c.makeTemp(dir + template)
	}
}

func (c *call) bsdChmod() {
	skip := 1
	switch mode := c.operand(0); {
	case c.has("-#"): // -a# INDEX
	case listed("+a# =a# +ai#", mode):
		skip = 3
	case listed("+a +ai", mode):
		skip = 2
	case c.has("-r -w -x -X -s -t -N -E -I -i"):
		skip = 0
	case c.has("-C"):
		return
	}
	c.operands = c.from(skip)
	c.alterOperands()
}

// alterOperands records a change of mode, owner or flags. With -h, it is a symlink's own.
func (c *call) alterOperands() {
	c.printed, c.s.status = !c.has("-v"), likely
	for _, name := range c.operands {
		if c.has("-h") && c.node(name, false).kind == link {
			c.record(Effect{Op: Write, Path: c.path(name, false)})
		} else {
			c.alter(name, c.has("-R"))
		}
	}
}

func (c *call) xattr() {
	if c.has("-w") {
		c.operands = c.from(2)
	} else if c.has("-d -p") {
		c.operands = c.from(1)
	}
	if !c.has("-w -d -c") {
		c.search(c.operands, false)
		return
	}
	c.translate("-r", "-R")
	c.translate("-s", "-h")
	c.alterOperands()
}

// bsdSed reads a sed whose -i takes the next word as its suffix.
func (c *call) bsdSed() {
	c.translate("-I", "-i")
	files := len(c.operands)
	if !c.has("-e --expression -f --file") {
		files--
	}
	isOption := func(word string) bool { return len(word) > 1 && word[0] == '-' }
	if c.has("-i") && (files < 1 || strings.ContainsAny(c.value("-i"), "/ ;")) ||
		c.dashes < 0 && slices.ContainsFunc(c.operands, isOption) {
		// The sed of macOS fails on this, but GNU's may be first on the PATH.
		c.Unsure = true
		c.parseAs(findProgram(c.programs, "sed"))
	}
	c.sed()
}

func (c *call) plutil() {
	edits := c.has("-convert -insert -replace -remove -create")
	if edits && !c.has("-o -e") && len(c.operands) > 0 {
		c.write(c.operands[len(c.operands)-1], nil)
	}
}

func (c *call) arch() {
	if len(c.operands) == 0 {
		c.printName()
	} else {
		c.wrap(c.operands...)
	}
}

// bsdScript reads script, whose first operand is the log and whose others are a command.
func (c *call) bsdScript() {
	log := cmp.Or(c.operand(0), "typescript")
	if c.has("-p") {
		c.look(log, Itself)
		return
	}
	if c.write(log, nil); len(c.operands) < 2 || c.has("-c") {
		c.opaque()
	} else {
		c.guess() // a terminal ends each line with a carriage return
		c.wrap(c.from(1)...)
	}
}
