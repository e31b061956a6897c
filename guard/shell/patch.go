package shell

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A patchFile is a file that a patch changes or removes.
type patchFile struct {
	name    string
	removed bool
}

func (c *call) recordPatch(all []patchFile) {
	if len(all) > maxPatched {
		refuse("the patch changes over 20000 files; send it in parts")
	}
	if slices.ContainsFunc(all, func(f patchFile) bool { return len(f.name) > maxName }) {
		refuse("the patch has a path of over 4096 bytes; use a shorter path")
	}
	for _, f := range all {
		if f.removed {
			c.remove(f.name, false)
		} else {
			c.write(f.name, nil)
		}
	}
}

// applyPatchFiles reads the format of apply_patch. Any line that looks like a
// header counts as one, indented or not, except inside an update, where an
// indented line is context.
func applyPatchFiles(patch string) (all []patchFile) {
	updating := false
	for line := range strings.Lines(patch) {
		if !updating {
			line = strings.TrimLeft(line, " \t")
		}
		header, name, _ := strings.Cut(strings.TrimRight(line, " \t\r\n"), ":")
		switch header {
		case "*** Add File", "*** Delete File":
			updating = false
		case "*** Update File", "*** Move to":
			updating = true
		default:
			continue
		}
		all = append(all, patchFile{strings.TrimPrefix(name, " "), header == "*** Delete File"})
	}
	return all
}

// diffFiles reads a unified or context diff. It removes strip leading folders from
// each name; a negative strip leaves only the last part.
func diffFiles(diff string, strip int) (all []patchFile) {
	add := func(name string, strip int, removed bool) {
		if name = diffName(name, strip); name != "" {
			all = append(all, patchFile{name, removed})
		}
	}
	var old string
	left := 0 // lines left in the hunk; a context line counts twice
	for line := range strings.Lines(diff) {
		line = strings.TrimRight(line, "\r\n")
		head, rest, _ := strings.Cut(line, " ")
		switch {
		case left > 0 && (line == "" || line[0] == ' '):
			left -= 2
		case left > 0 && (line[0] == '-' || line[0] == '+'):
			left--
		case head == "@@":
			left = hunkLines(rest)
		case head == "***" && !strings.HasSuffix(rest, "***"), head == "---" && old == "":
			old = rest
		case head == "+++" || head == "---":
			if old != "" && !strings.HasSuffix(rest, "----") {
				all = append(all, patchPair(diffName(old, strip), diffName(rest, strip))...)
			}
			old = ""
		case head == "diff" && strings.HasPrefix(rest, "--git "):
			// Only a change of mode, or a binary or empty file, has no other header.
			names := rest[len("--git "):]
			half := len(names) / 2
			if strings.HasPrefix(names, "a/") && len(names) >= len("a/x b/x") &&
				len(names)%2 == 1 && names[2:half] == names[half+3:] {
				add(names[:half], strip, false)
			}
			left = 0
		case head == "rename" || head == "copy":
			side, name, _ := strings.Cut(rest, " ")
			if side == "to" || side == "from" && head == "rename" {
				add(name, max(strip-1, 0), side == "from")
			}
		}
	}
	return all
}

// patchPair picks the files that a diff's two names stand for. The old name matters
// if the file is removed, or if the new name may be only that of a copy.
func patchPair(old, changed string) []patchFile {
	switch {
	case changed == "":
		return []patchFile{{old, true}}
	case old == "" || old == changed || strings.HasPrefix(old, changed+"."):
		return []patchFile{{changed, false}}
	case strings.HasPrefix(changed, old+"."):
		return []patchFile{{old, false}}
	}
	return []patchFile{{old, false}, {changed, false}}
}

// hunkLines adds up the two lengths in "-1,3 +1,4 @@".
func hunkLines(header string) (total int) {
	fields := strings.Fields(header)
	for _, side := range fields[:min(2, len(fields))] {
		n := 1
		if _, length, given := strings.Cut(side, ","); given {
			n, _ = strconv.Atoi(length)
		}
		total += n
	}
	return total
}

func diffName(name string, strip int) string {
	if quoted, err := strconv.QuotedPrefix(name); err == nil && name[0] == '"' {
		name, _ = strconv.Unquote(quoted)
	} else {
		name, _, _ = strings.Cut(name, "\t")
	}
	if name = strings.TrimSpace(name); name == "/dev/null" || name == "" {
		return ""
	}
	if strip < 0 {
		return path.Base(name)
	}
	parts := strings.SplitN(name, "/", min(strip, 4096)+1)
	return parts[len(parts)-1]
}

// diffTargets returns the files that a diff changes, or one unknown file.
func (c *call) diffTargets(diff text, strip int) (all []patchFile) {
	if diff.superset || strings.Contains(diff.s, "mode 120000") {
		c.markUnsure()
	}
	for _, member := range diff.members {
		c.markUnsure()
		all = append(all, patchFile{name: diffName(member, strip)})
	}
	all = append(all, diffFiles(diff.s, strip)...)
	if !diff.known() {
		c.markUnsure()
		if len(all) == 0 && diff.members == nil {
			all = []patchFile{{name: anything}}
		}
	}
	return all
}

func (c *call) patch() {
	in := c.stdin()
	if name := cmp.Or(c.value("-i --input"), c.operand(1), "-"); name != "-" {
		in = c.input(name)
	}
	if c.has("--dry-run -C --check -o --output") {
		return
	}
	all := []patchFile{{name: c.operand(0)}}
	if len(c.operands) == 0 {
		all = c.diffTargets(in.read(), c.intValue("-p --strip", -1))
	}
	c.recordPatch(all)
	c.markUnsure() // it may leave .orig and .rej files
}

func (c *call) applyPatch() {
	patch := text{s: c.operand(0)}
	if patch.s == "" {
		patch = c.stdin().read()
	}
	all := applyPatchFiles(patch.s)
	if !patch.known() {
		c.markUnsure()
		if len(all) == 0 {
			all = []patchFile{{name: anything}}
		}
	}
	c.recordPatch(all)
}

// diff prints a patch for its first operand.
func (c *call) diff() {
	if len(c.operands) == 2 && c.isFile(c.operands[0]) && !c.has("-L --label") {
		c.printLazy(func() text { return text{s: anything, members: c.operands[:1]} })
	}
}
