package shell

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
)

// tarOptions is tar's row. It is not in the table because tar's first word needs no dash.
var tarOptions = program{
	values: "-f --file -C --directory -b -H --format -I --use-compress-program -T --files-from " +
		"-X --exclude-from --exclude --strip-components --transform --xform --owner --group " +
		"--mode --mtime --to-command",
	outputs: "-g --listed-incremental --index-file",
}

func (c *call) tar() {
	c.args = addDashes(c.args)
	c.parseAs(&tarOptions)
	c.followOptions(&tarOptions)
	archive := cmp.Or(c.value("-f --file"), "-")
	here := c.clone()
	for _, dir := range c.all("-C --directory") {
		here.s.dir = here.path(dir, true)
	}
	switch {
	case c.has("-x --extract --get") && !c.has("-O --to-stdout --to-command"):
		members := c.members(archive, "tar", "-tf")
		strip, err := strconv.Atoi(cmp.Or(c.value("--strip-components"), "0"))
		if err != nil || c.has("--transform --xform --one-top-level") {
			members = nil
		}
		here.unpack(members, c.operands, strip)
	case c.has("-c --create -r --append -u --update -A --catenate --concatenate --delete"):
		members := here.pack(c.operands, true)
		if !c.has("-c --create") || c.has("-T --files-from --transform --xform -h") ||
			len(c.all("-C --directory")) > 1 {
			members = nil
		}
		c.writeArchive(archive, members)
		if c.has("--remove-files") {
			here.use(removes, true)
		}
	case archive != "-":
		c.look(archive, Itself)
	}
	if c.has("--to-command -I --use-compress-program --checkpoint-action") {
		c.opaque()
	}
}

// addDashes turns `czf a.tgz` into `-c -z -f a.tgz`.
func addDashes(args []string) []string {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return args
	}
	var options []string
	rest := args[1:]
	for _, letter := range args[0] {
		option := "-" + string(letter)
		options = append(options, option)
		if tarOptions.takesValue(option) && len(rest) > 0 {
			options, rest = append(options, rest[0]), rest[1:]
		}
	}
	return append(options, rest...)
}

// pack records reads of an archive's sources, and returns a function that lists its members.
func (c *call) pack(names []string, recursive bool) func() []string {
	c.search(names, recursive && len(names) > 0)
	here := c.clone()
	return func() (members []string) {
		for _, name := range names {
			switch k := here.node(name, false).kind; {
			case k == absent:
				return nil
			case k != folder:
				members = append(members, name)
			case recursive:
				here.disk.walk(here.path(name, true), func(rel string, k kind) bool {
					if k != folder {
						members = append(members, name+"/"+rel)
					}
					return true
				})
			}
		}
		return members
	}
}

// writeArchive records the writing of an archive, and remembers its members in case
// a later command extracts it.
func (c *call) writeArchive(archive string, members func() []string) {
	content := lazy(func() text {
		if members == nil {
			return unknownText
		}
		return text{s: anything, members: members()}
	})
	c.s.status = likely
	if archive == "-" {
		c.printLazy(content.read)
	} else {
		content.read() // now, since the sources may be gone by the time that it is unpacked
		c.write(archive, content)
	}
}

// members lists an archive, or returns nil if that cannot be done.
func (c *call) members(archive string, list ...string) []string {
	if archive == "-" {
		return c.stdin().read().members
	}
	c.look(archive, Itself)
	if n := c.node(archive, true); n.info == nil || n.kind != file {
		return c.content(archive).read().members
	}
	out, err := c.disk.List("/", append(list, c.path(archive, true))...)
	if err != nil || strings.Contains(out, `\`) { // a backslash escapes an odd name
		return nil
	}
	return split(out, "\n")
}

// unpack records the writing of an archive's members, or of the wanted ones,
// into the call's folder.
func (c *call) unpack(members, wanted []string, strip int) {
	c.markUnsure() // any of them may be a symlink
	c.s.status = likely
	if len(members) == 0 || len(members) > maxEntries {
		if len(wanted) == 0 || strip > 0 || strings.ContainsAny(strings.Join(wanted, ""), "*?[") {
			wanted = []string{"."}
		}
		for _, name := range wanted {
			c.writeBelow(name)
		}
		return
	}
	for _, member := range members {
		name := path.Clean(member)
		if !c.has("-P --absolute-names") {
			name = path.Clean("/" + member)[1:]
		}
		selected := len(wanted) == 0 || slices.ContainsFunc(wanted, func(w string) bool {
			within := w == "." || strings.HasPrefix(name+"/", path.Clean(w)+"/")
			return within || unknown(w) || matcher(w, 0)(name) != failed
		})
		if strip > 0 && strings.HasPrefix(member, "./") {
			name = "./" + name
		}
		parts := strings.Split(name, "/")
		if c.name == "unzip" && c.has("-j") {
			strip = len(parts) - 1
		}
		if !selected || strip >= len(parts) || name == "" {
			continue
		}
		name = path.Join(parts[strip:]...)
		if strings.HasSuffix(member, "/") {
			c.mkdir(name, true)
		} else {
			c.mkdir(dirName(name), true)
			c.replace(name)
		}
	}
}

func (c *call) zip() {
	archive, names := c.operand(0), c.from(1)
	isFilter := func(arg string) bool { return listed("-x -i --exclude --include", arg) }
	if i := slices.IndexFunc(c.args, isFilter); i >= 0 {
		before := findProgram(c.programs, "zip").parse(c.args[:i])
		names = before.from(1)
	}
	if archive != "-" && archive != "" && path.Ext(archive) == "" {
		archive += ".zip"
	}
	members := c.pack(names, c.has("-r -R --recurse-paths"))
	if c.has("-j -@ -d") || c.node(archive, true).kind != absent {
		members = nil
	}
	if !c.has("-O --out --output-file") && !slices.Contains(c.args, "-sf") {
		c.writeArchive(archive, members)
	}
	if c.has("-m --move") {
		c.operands = names
		c.use(removes, true)
	}
}

func (c *call) unzip() {
	archive := c.operand(0)
	if c.has("-l -t -p -c -v -z -Z -h") || archive == "" {
		c.look(archive, Itself)
		return
	}
	members, wanted := c.members(archive, "unzip", "-Z1"), c.from(1)
	if c.has("-x") {
		wanted = nil
	}
	if dir := c.value("-d"); dir != "" {
		c.mkdir(dir, true)
		c.s.dir = c.path(dir, true)
	}
	c.unpack(members, wanted, 0)
}

func (c *call) ar() {
	if strings.ContainsAny(c.operand(0), "rqd") && !strings.Contains(c.operand(0), ".") {
		c.write(c.operand(1), nil)
	}
}

// compress reads gzip and similar programs, which replace one file with another.
func (c *call) compress() {
	program := strings.Replace(c.name, "un", "", 1)
	usual := map[string]string{"bzip2": ".bz2", "xz": ".xz", "zstd": ".zst"}[program]
	suffix := cmp.Or(c.value("-S --suffix"), usual, ".gz")
	if len(c.operands) == 0 || c.has("-c --stdout --to-stdout -l --list -t --test -o") {
		in := c.inputs(c.operands)
		c.printLazy(func() text { return text{s: anything, members: in.read().members} })
		return
	}
	for _, name := range c.operands {
		if c.isFolder(name) && c.has("-r --recursive") {
			c.writeBelow(name)
			continue
		}
		if c.node(name, false).kind > file {
			c.guess() // it leaves a link or a folder where it is
		}
		out := name + suffix
		if program != c.name || c.has("-d --decompress --uncompress") {
			out = strings.TrimSuffix(name, suffix)
			if strings.HasSuffix(name, ".tgz") {
				out = strings.TrimSuffix(name, "tgz") + "tar"
			}
		}
		c.look(name, Itself)
		c.replace(out)
		if !c.has("-k --keep") && (program != "zstd" || c.has("--rm")) {
			c.remove(name, false)
		}
	}
	c.printed, c.s.status = true, likely
}
