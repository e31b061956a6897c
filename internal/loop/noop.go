package loop

import (
	"path"
	"slices"
	"strings"

	"ratchet/internal/git"
	"ratchet/internal/plain"
)

// noOp reports whether two commits differ only in whitespace, if at all.
func noOp(repo git.Repo, from, to string) (bool, error) {
	diffs, err := repo.Diffs(from, to)
	for _, d := range diffs {
		if d.Modes[0] != d.Modes[1] || !strings.HasPrefix(d.Modes[0], "100") {
			return false, nil
		}
		before, after, err := d.Contents()
		if err != nil || material(d.Path, before, after) {
			return false, err
		}
	}
	return true, err
}

// indented lists the kinds of file in which indentation has meaning.
var indented = strings.Fields(".py .pyi .yaml .yml .md .rst .hs .elm .nim .fs .coffee .sass " +
	".styl .pug .haml .slim .gd .tsv .mk makefile gnumakefile justfile")

// material reports whether a change to a file is more than meaningless whitespace.
func material(name, before, after string) bool {
	name = strings.ToLower(path.Base(name))
	parts := strings.Fields
	switch {
	case !plain.IsText([]byte(before + after)):
		return true
	case slices.Contains(indented, name) || slices.Contains(indented, path.Ext(name)):
		parts = func(text string) (lines []string) {
			for line := range strings.Lines(text) {
				if words := strings.Fields(line); len(words) > 0 {
					indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
					lines = append(lines, indent+strings.Join(words, " "))
				}
			}
			return lines
		}
	}
	return !slices.Equal(parts(before), parts(after))
}
