package shell

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

// This file works out what simple programs print, since it is often the name
// of the next file to be written. What it cannot work out stays unknown.

func (c *call) succeed() { c.printed, c.s.status = true, passed }

func (c *call) fail() { c.printed, c.s.status = true, failed }

func (c *call) bracket() {
	args := c.args
	if c.name == "[" && len(args) > 0 {
		args = args[:len(args)-1]
	}
	c.printed, c.s.status = true, c.test(args...)
}

func isEchoFlag(arg string) bool {
	return len(arg) > 1 && arg[0] == '-' && strings.Trim(arg[1:], "neE") == ""
}

func (c *call) echo() {
	args, flags := c.args, ""
	for len(args) > 0 && isEchoFlag(args[0]) {
		args, flags = args[1:], flags+args[0]
	}
	out := strings.Join(args, " ")
	if strings.LastIndex(flags, "e") > strings.LastIndex(flags, "E") {
		out = c.unescape(out)
	}
	if !strings.Contains(flags, "n") {
		out += "\n"
	}
	c.print(out)
	c.s.status = likely
}

// unescape reads the backslashes in what echo prints.
func (c *call) unescape(s string) string {
	if strings.Contains(s, `\c`) || strings.Contains(s, `\0`) {
		c.guess() // printf's rules, which are used here, differ for these
	}
	out, _, _ := expand.Format(new(expand.Config), s, nil) // cannot fail with no arguments
	return out
}

func (c *call) pwd() {
	c.s.status = likely
	if c.has("-P") {
		c.print(c.path(".", true) + "\n")
	} else {
		c.print(c.s.dir + "\n")
	}
}

// printName prints one line of unknown text that has no slash.
func (c *call) printName() { c.print(someName + "\n") }

func (c *call) date() {
	format := strings.Join(c.operands, " ")
	slashedDate := strings.Contains(format, "%D") || strings.Contains(format, "%x")
	if !slashedDate && !strings.ContainsAny(format, "/"+anything) {
		c.printName()
	}
}

func (c *call) wc() {
	if len(c.operands) == 0 {
		c.printName()
	}
}

func (c *call) checksum() {
	for _, name := range orDefault(c.operands, "-") {
		c.print(someName + "  " + name + "\n")
	}
}

func (c *call) seq() {
	const most = 1000
	if c.has("-f -s") {
		return
	}
	from, step, to := 1, 1, 1
	var numbers []int
	for _, arg := range c.args {
		n, err := strconv.Atoi(arg)
		if err != nil {
			c.printName()
			return
		}
		numbers, to = append(numbers, n), n
	}
	if len(numbers) > 1 {
		from = numbers[0]
	}
	if len(numbers) > 2 {
		step = numbers[1]
	}
	if step < 1 || from < 0 || to-from > most || step > most {
		c.printName()
		return
	}
	var out []string
	for n := from; n <= to && n >= from; n += step {
		out = append(out, strconv.Itoa(n))
	}
	c.print(joined(out, "\n"))
}

// baseName is path.Base for a name that may be unknown.
func baseName(name string) string { return strings.ReplaceAll(path.Base(name), anything, someName) }

func (c *call) basename() {
	names, suffix := c.operands, c.value("-s")
	if !c.has("-a -s") && len(names) > 1 {
		names, suffix = names[:1], names[1]
	}
	for _, name := range names {
		base := baseName(name)
		c.print(cmp.Or(strings.TrimSuffix(base, suffix), base) + "\n")
	}
}

// dirName is dirname(1), which unlike path.Dir leaves ".." alone.
func dirName(name string) string {
	dir, _ := path.Split(strings.TrimRight(name, "/"))
	switch trimmed := strings.TrimRight(dir, "/"); {
	case hasAnything(name):
		return anything
	case trimmed != "":
		return trimmed
	case strings.HasPrefix(name, "/"):
		return "/"
	}
	return "."
}

func (c *call) dirname() {
	for _, name := range c.operands {
		c.print(dirName(name) + "\n")
	}
}

func (c *call) realpath() {
	if !c.only("-f -e -m -q") || c.name == "readlink" && !c.has("-f -e -m") {
		return
	}
	for _, name := range c.operands {
		c.print(c.path(name, true) + "\n")
	}
}

func (c *call) cat() {
	in := c.inputs(c.operands)
	c.s.status = likely
	if len(c.options) == 0 {
		c.printLazy(in.read)
	}
}

// ls prints only plain lists of names, since scripts use nothing else.
func (c *call) ls() {
	names := orDefault(c.operands, ".")
	c.search(names, false)
	if !c.only("-1 -d -A -t -r -S -U") {
		return
	}
	here := c.clone()
	c.printLazy(func() text {
		var out []string
		for _, name := range names {
			switch k := here.node(name, true).kind; {
			case k == folder && !c.has("-d") && len(names) > 1:
				return unknownText
			case k == folder && !c.has("-d"):
				for _, e := range c.disk.list(here.path(name, true)) {
					if e.name[0] != '.' || c.has("-A") {
						out = append(out, e.name)
					}
				}
			case unknown(here.path(name, false)) || here.exists(name):
				out = append(out, name)
			}
		}
		return text{s: joined(out, "\n"), unordered: true}
	})
}

// clone copies the call and its current state, for output that is worked out later.
func (c *call) clone() *call {
	here, s := *c, *c.s
	here.s = &s
	return &here
}

// filter prints its input's lines after passing them through edit, if they are known.
func (c *call) filter(names []string, edit func(t *text, lines []string) []string) {
	in := c.inputs(names)
	c.printLazy(func() text {
		t := in.read()
		if !t.known() {
			return unknownText
		}
		t.s = joined(edit(&t, t.lines()), "\n")
		return t
	})
}

func (c *call) headTail() {
	count := c.value("-n --lines")
	for _, o := range c.options {
		if len(o.name) == 2 && o.name[1] >= '0' && o.name[1] <= '9' {
			count += o.name[1:]
		}
	}
	n, err := strconv.Atoi(cmp.Or(count, "10"))
	if err != nil || c.has("-c --bytes -z -v") || len(c.operands) > 1 {
		c.search(c.operands, false)
		return
	}
	c.filter(c.operands, func(t *text, lines []string) []string {
		switch {
		case t.unordered, t.superset, n < 0, c.name == "head" && strings.HasPrefix(count, "+"):
			t.superset = t.superset || len(lines) > 1
			return lines
		case c.name == "head":
			return lines[:min(n, len(lines))]
		case strings.HasPrefix(count, "+"):
			return lines[min(max(n-1, 0), len(lines)):]
		}
		return lines[max(len(lines)-n, 0):]
	})
}

// reorder reads sort and tac: the same lines, or with -u some of them, in an unknown order.
func (c *call) reorder() {
	if c.has("-o --output -z -s -c") {
		return
	}
	c.filter(c.operands, func(t *text, lines []string) []string {
		t.unordered = true
		slices.Sort(lines)
		if c.has("-u --unique") {
			t.superset = t.superset || len(c.options) > 1
			return slices.Compact(lines)
		}
		return lines
	})
}

func (c *call) uniq() {
	if len(c.options) == 0 && len(c.operands) < 2 {
		c.filter(c.operands, func(_ *text, all []string) []string { return slices.Compact(all) })
	}
}

func (c *call) cut() {
	width := strings.TrimPrefix(strings.TrimPrefix(c.value("-c -b"), "1"), "-") // N in 1-N or -N
	if last, err := strconv.Atoi(width); err == nil && last <= 32 {
		c.filter(c.operands, func(_ *text, lines []string) []string {
			if len(lines) == 1 && strings.HasPrefix(lines[0], someName+"  ") { // a checksum line
				return []string{someName}
			}
			return []string{anything}
		})
		return
	}
	sep := c.value("-d --delimiter")
	from, to, ranged := strings.Cut(c.value("-f --fields"), "-")
	n, err := strconv.Atoi(from)
	if err != nil || n < 1 || to != "" || sep == "" || !c.only("-d --delimiter -f --fields") {
		return
	}
	c.filter(c.operands, func(_ *text, lines []string) []string {
		for i, line := range lines {
			fields := strings.Split(line, sep)
			if len(fields) > 1 {
				fields = fields[min(n-1, len(fields)):]
				if !ranged {
					fields = fields[:min(1, len(fields))]
				}
			}
			lines[i] = strings.Join(fields, sep)
		}
		return lines
	})
}

func (c *call) tr() {
	from, ok := trSet(c.operand(0))
	to, alsoOK := trSet(c.operand(1))
	if !ok || !alsoOK || !c.only("-d") || (len(to) == 0) != c.has("-d") {
		return
	}
	in := c.stdin()
	c.printLazy(func() text {
		t := in.read()
		t.members = nil
		t.s = strings.Map(func(r rune) rune {
			switch i := slices.Index(from, r); {
			case i < 0:
				return r
			case len(to) == 0:
				return -1
			default:
				return to[min(i, len(to)-1)]
			}
		}, t.s)
		return t
	})
}

// trSet expands one of tr's character sets, and reports whether it could.
func trSet(set string) (all []rune, ok bool) {
	set = strings.NewReplacer("[:lower:]", "a-z", "[:upper:]", "A-Z",
		`\n`, "\n", `\0`, "\x00", `\t`, "\t", `\r`, "\r").Replace(set)
	if strings.ContainsFunc(set, func(r rune) bool { return r == '[' || r == '\\' || r > '~' }) {
		return nil, false
	}
	for i := 0; i < len(set); i++ {
		all = append(all, rune(set[i]))
		if i+2 < len(set) && set[i+1] == '-' {
			for r := set[i] + 1; r <= set[i+2]; r++ {
				all = append(all, rune(r))
			}
			i += 2
		}
	}
	return all, true
}
