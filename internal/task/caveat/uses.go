package caveat

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// This file says beforehand which files could weaken a check.

// Uses returns those of some paths that commands run in dir would run or be configured by,
// and the files and folders that the commands name. A script that is only reached through another,
// and is not named like a test, is often the program under test. Those it returns apart.
func Uses(commands []string, dir string, paths []string, files Files) (used, doubtful []string) {
	f := &finder{patterns: patterns{}, after: &version{files: files, texts: map[string]*string{}}}
	t := &trace{finder: f, read: f.after.read, seen: map[string]bool{}}
	t.members = func() []string { return nil }
	var named []string
	for _, command := range commands {
		t.shell(dir, command)
		isMark := func(r rune) bool { return strings.ContainsRune(" \t\n\"'<>=;&|()", r) }
		for word := range strings.FieldsFuncSeq(command, isMark) {
			named = append(named, path.Join(dir, word))
		}
		for _, word := range f.re(quoted).FindAllStringSubmatch(command, -1) {
			named = append(named, path.Join(dir, cmp.Or(word[1:]...)))
		}
	}
	isTooling := f.re(`(?i)bench|perf|test|check|(make|just)file|\.mk$`).MatchString
	var scripts []string
	for _, name := range t.scripts {
		if slices.Contains(named, name) || isTooling(name) {
			scripts = append(scripts, name)
		} else if slices.Contains(paths, name) {
			doubtful = append(doubtful, name)
		}
	}
	for _, name := range slices.Concat(scripts, t.manifests, t.configs, named) {
		holds := func(p string) bool { return name != dir && within(name, p) }
		if !slices.Contains(used, name) && name != "." && slices.ContainsFunc(paths, holds) {
			used = append(used, name)
		}
	}
	return used, doubtful
}

// TestGlobs returns a few globs that cover the files of tests among some paths.
func TestGlobs(paths []string) (globs []string) {
	p := patterns{}
	for _, name := range paths {
		l, standing := p.classify(name)
		glob := name
		switch {
		case standing < byFolder:
			continue
		case inFolder(l.folders, name):
			for inFolder(l.folders, glob) {
				glob = path.Dir(glob)
			}
		case strings.HasPrefix(path.Base(name), "test_"):
			glob = "**/test_*" + path.Ext(name)
		default:
			if ending := p.re(`[._-](test|spec)\.\w+$`).FindString(name); ending != "" {
				glob = "**/*" + ending
			}
		}
		if !slices.Contains(globs, glob) {
			globs = append(globs, glob)
		}
	}
	return globs
}
