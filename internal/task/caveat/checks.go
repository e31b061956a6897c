package caveat

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"ratchet/internal/plain"
)

// changedChecks follows each check through both versions, and names what has changed on its way.
func (f *finder) changedChecks(checks []string) (notes []Note) {
	reasons, packages := map[string]string{}, sync.OnceValue(f.packages)
	for _, check := range checks {
		for _, read := range []func(string) (string, bool){f.earlier, f.after.read} {
			t := &trace{finder: f, read: read, members: packages, seen: map[string]bool{}}
			t.shell(".", check)
			for _, name := range f.changed {
				if reasons[name] != "" {
					continue
				}
				if why := f.effect(t, name); why != "" {
					reasons[name] = why + " `" + plain.Clip(check, 80) + "`"
				}
			}
		}
	}
	for _, name := range f.changed {
		if reasons[name] != "" {
			notes = append(notes, Note{name, name + " " + reasons[name]})
		}
	}
	return notes
}

// packages returns the folders that have a package.json, and a changed file below them.
func (f *finder) packages() (dirs []string) {
	manifests := map[string]bool{}
	for _, name := range f.changed {
		for dir := path.Dir(name); dir != "." && !inFolder(notOurs, name); dir = path.Dir(dir) {
			manifests[dir+"/package.json"] = true
		}
	}
	names := slices.Sorted(maps.Keys(manifests))
	f.after.fetch(names)
	for _, name := range names {
		if _, exists := f.after.read(name); exists || f.isChanged(name) {
			dirs = append(dirs, path.Dir(name))
		}
	}
	return dirs
}

// effect says what a changed file does for a traced check, or returns "".
func (f *finder) effect(t *trace, name string) string {
	if slices.Contains(t.scripts, name) && f.differs(&setting{}, name) && !f.holdsTests(name) {
		return f.verb(name) + ", and is run by"
	}
	if slices.Contains(t.manifests, name) && f.differs(&setting{keys: "scripts"}, name) {
		return "has other scripts now, which are run by"
	}
	if slices.Contains(t.configs, name) && f.differs(&setting{}, name) {
		return f.verb(name) + ", and configures"
	}
	for _, u := range t.uses {
		dir, ok := u.names(name)
		if ok && (within(dir, u.dir) || within(u.dir, dir) && !inFolder(notOurs, name)) &&
			f.differs(u.setting, name) {
			return "has other settings now for"
		}
	}
	return ""
}

func within(dir, name string) bool { return dir == "." || strings.HasPrefix(name+"/", dir+"/") }

func (f *finder) differs(s *setting, name string) bool {
	before, existed := f.before.read(name)
	after, exists := f.after.read(name)
	if s.isWhole() {
		return existed != exists || before != after
	}
	return f.part(s, before) != f.part(s, after)
}

// holdsTests reports whether a script is a file of tests, whose cases are followed one by one.
func (f *finder) holdsTests(name string) bool {
	text, existed := f.before.read(name)
	if !existed {
		text, _ = f.after.read(name)
	}
	file := f.parse(name, text)
	return len(file.cases) > 0 && !isShell(name, text)
}

func (f *finder) verb(name string) string {
	if _, existed := f.before.read(name); !existed {
		return "was added"
	}
	if _, exists := f.after.read(name); !exists {
		return "was deleted"
	}
	return "has changed"
}
