package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// compileRegexp translates one of grep's or sed's regular expressions. It returns nil
// for what Go's engine would read differently or not at all.
func compileRegexp(expr string, extended, foldCase bool) *regexp.Regexp {
	if unknown(expr) || strings.Contains(expr, `[\`) || strings.Contains(expr, `[^\`) {
		return nil
	}
	var b strings.Builder
	b.WriteString("(?m)")
	if foldCase {
		b.WriteString("(?i)")
	}
	for i := 0; i < len(expr); i++ {
		escaped := expr[i] == '\\' && i+1 < len(expr)
		if escaped {
			i++
		}
		ch := expr[i : i+1]
		switch {
		case escaped && strings.ContainsAny(ch, "<>dD"):
			return nil
		case !extended && strings.ContainsAny(ch, "+?|(){}"):
			escaped = !escaped
		}
		if escaped {
			b.WriteByte('\\')
		}
		b.WriteString(ch)
	}
	rx, err := regexp.Compile(b.String())
	if err != nil {
		return nil
	}
	rx.Longest()
	return rx
}

// pattern returns what a call of grep looks for, or nil if that is not certain.
func (c *call) pattern() *regexp.Regexp {
	all := c.all("-e --regexp")
	if len(all) == 0 {
		p := findProgram(c.programs, c.name).parse(c.args)
		all = []string{p.operand(0)}
	}
	const understood = "-e --regexp -E -F -i -v -w -x -q --quiet -l -n -r -R -s -I -H -Z -0 " +
		"--null --recursive --files-with-matches --include --exclude --exclude-dir " +
		"-g --glob -t --type"
	if len(all) > 1 || strings.Contains(all[0], "\n") || !c.only(understood) {
		return nil
	}
	expr, extended := all[0], c.has("-E") || c.name != "grep"
	if c.has("-F") || c.name == "fgrep" {
		expr, extended = regexp.QuoteMeta(expr), true
	}
	rx := compileRegexp(expr, extended, c.has("-i"))
	switch {
	case rx != nil && c.has("-x"):
		return regexp.MustCompile("(?m)^(?:" + rx.String() + ")$")
	case rx != nil && c.has("-w"):
		return regexp.MustCompile(`(?m)(?:^|\W)(?:` + rx.String() + `)(?:\W|$)`)
	}
	return rx
}

// grep prints the two kinds of output that scripts use: the files that match,
// and the matching lines of a list.
func (c *call) grep() {
	const filterOptions = "-e --regexp -E -F -P -i -v -w -x -s"
	const searchOptions = "-e --regexp -E -F -P -i -w -x -s -n -c -H -I -r -R " +
		"--include --exclude --exclude-dir"
	switch {
	case c.has("-q --quiet"):
		c.printed = true
		if c.s.loops > 0 {
			c.s.status = c.quietStatus()
		}
	case c.has("-l -L --files-with-matches --files-without-match --files"):
		c.printLazy(c.clone().matchingFiles)
	case c.has("-c") && len(c.operands) < 2 && !c.has("-r -R"):
		c.printName()
	case len(c.operands) < 2 && c.only(filterOptions) &&
		(len(c.operands) == 0 || c.isFile(c.operands[0])):
		c.filter(c.operands, func(t *text, lines []string) []string {
			rx := c.pattern()
			t.superset = t.superset || rx == nil || unknown(t.s)
			return slices.DeleteFunc(lines, func(line string) bool {
				return rx != nil && !unknown(line) && rx.MatchString(line) == c.has("-v")
			})
		})
	case c.only(searchOptions) && c.name == "grep" &&
		(len(c.operands) > 1 || c.has("-r -R") && !c.isFile(c.operand(0))):
		here := c.clone()
		c.printLazy(func() text { // each line begins with its file's name
			t := here.matchingFiles()
			t.s, t.superset = strings.ReplaceAll(t.s, "\n", ":"+someName+"\n"), true
			return t
		})
	}
}

// quietStatus returns the status of a grep -q that selects files in a loop. It is undecided
// if the file may change first. Otherwise it is decided, and the sweep checks the result.
func (c *call) quietStatus() status {
	const understood = "-q --quiet -e --regexp -E -F -i -w -x -s"
	if c.name != "grep" || len(c.operands) != 1 || !c.only(understood) || !c.filesStable() {
		return either
	}
	rx, content := c.pattern(), c.content(c.operands[0]).read()
	c.work += len(content.s)
	if rx == nil || c.work > maxWork/2 || content.superset || unknown(content.s) || c.guessed {
		return either
	}
	c.Unsure = true
	return truth(slices.ContainsFunc(content.lines(), rx.MatchString))
}

// filesStable reports whether the commands so far neither wait for files to change
// nor change them in ways that the reader cannot see.
func (r *reader) filesStable() bool {
	waits := r.openLoops > 0 || slices.Contains(r.Programs, "sleep")
	return !waits && !r.guessed && len(r.Opaque) == 0 && r.Records == ""
}

func (c *call) matchingFiles() text {
	isGrep := strings.HasSuffix(c.name, "grep")
	rx := c.pattern()
	if c.has("-v") {
		rx = nil
	}
	t := text{unordered: true, superset: rx == nil || !isGrep || c.has("-R -I")}
	var found []string
	try := func(name string) {
		if !c.wanted(path.Base(name)) {
			return
		}
		if rx != nil {
			content := c.content(name).read()
			c.work += len(content.s)
			switch {
			case c.work > maxWork/2:
				t.superset, rx = true, nil
			case unknown(content.s):
				t.superset = true
			case !rx.MatchString(content.s):
				return
			}
		}
		found = append(found, name)
	}
	for _, root := range orDefault(c.operands, "") {
		if root != "" && !c.isFolder(root) {
			try(root)
		} else if !isGrep || c.has("-r -R --recursive") {
			c.walkMatches(root, !isGrep && !c.has("--hidden"), try)
		}
	}
	t.s = joined(found, "\n")
	if c.has("-Z -0 --null") {
		t.s = joined(found, "\x00")
	}
	return t
}

func (c *call) walkMatches(root string, skipHidden bool, try func(name string)) {
	if root != "" {
		root = strings.TrimSuffix(root, "/") + "/"
	}
	dir := c.path(root+".", true)
	if unknown(dir) {
		try(anything)
		return
	}
	c.disk.walk(dir, func(rel string, k kind) bool {
		name := path.Base(rel)
		if skipHidden && name[0] == '.' || k == folder && matchesAny(c.all("--exclude-dir"), name) {
			return false
		}
		if k == file {
			try(root + rel)
		}
		return true
	})
}

func (c *call) wanted(name string) bool {
	include := c.all("--include")
	included := len(include) == 0 || matchesAny(include, name)
	return unknown(name) || included && !matchesAny(c.all("--exclude"), name)
}

func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		ok, _ := path.Match(glob, name) // a bad pattern matches nothing
		return ok
	})
}
