package install

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/plain"
)

// This file takes the gate out of a folder of hooks and puts it in, around the files of the user
// and of hook managers.

// The names in a folder of hooks.
const (
	preCommit    = "pre-commit"
	keptSuffix   = ".before-ratchet"
	keptHook     = preCommit + keptSuffix // the hook that was there before ours
	legacySuffix = ".legacy"
	legacyHook   = preCommit + legacySuffix // the pre-commit framework runs it before its own hooks
	oldHook      = preCommit + ".old"       // lefthook's name for a hook that it has replaced
	keptOldHook  = keptHook + ".old"        // the oldHook that was there before ours
	restoreHook  = git.RestoreHook
)

type hookFile struct {
	data []byte      // nil if there is no such file
	mode fs.FileMode // of the link, if it is one
}

func (h hookFile) manager() string { return git.HookManager(h.data) }

// A hookFolder is a folder of hooks, with edits that are planned and not yet made.
type hookFolder struct {
	dir      string
	stub     string // under husky, the file that git runs, and that runs this folder's hook
	was, now map[string]hookFile
	edits    []func() error
}

func readHookFolder(dir string) (*hookFolder, error) {
	f := &hookFolder{dir: dir, was: map[string]hookFile{}}
	entries, _ := os.ReadDir(dir) // a missing folder has no hooks
	for _, e := range entries {
		name := e.Name()
		if e.IsDir() || !strings.HasPrefix(name, preCommit) && name != restoreHook {
			continue
		}
		data, err := os.ReadFile(f.path(name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // a link may lead nowhere
			return nil, err
		}
		f.was[name] = hookFile{append([]byte{}, data...), e.Type()}
	}
	f.now = maps.Clone(f.was)
	return f, nil
}

func (f *hookFolder) path(name string) string { return filepath.Join(f.dir, name) }
func (f *hookFolder) has(name string) bool    { return f.now[name].data != nil }

// restores reports whether the folder has our [restoreScript].
func (f *hookFolder) restores() bool { return unixText(f.now[restoreHook].data) == restoreScript }

func (f *hookFolder) move(from, to string) {
	f.now[to] = f.now[from]
	delete(f.now, from)
	f.edits = append(f.edits, func() error { return os.Rename(f.path(from), f.path(to)) })
}

func (f *hookFolder) remove(name string) {
	delete(f.now, name)
	f.edits = append(f.edits, func() error { return os.Remove(f.path(name)) })
}

func (f *hookFolder) write(name string, data []byte) {
	f.now[name] = hookFile{data: data}
	f.edits = append(f.edits, func() error { return files.Write(f.path(name), data, 0o755) })
}

// named returns the names of the files that pass the test, in order.
func (f *hookFolder) named(test func(data []byte) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.now)),
		func(name string) bool { return !test(f.now[name].data) })
}

// gates returns the names that our script has in the folder.
func (f *hookFolder) gates() []string {
	return f.named(func(data []byte) bool {
		_, ours := parseGateScript(data)
		return ours
	})
}

// slot returns the name that the gate must have for git to reach it. The pre-commit framework
// cannot be run from another hook, since its next install would have it run itself.
func (f *hookFolder) slot() string {
	if f.now[preCommit].manager() == "pre-commit" {
		return legacyHook
	}
	return preCommit
}

// byHand reports whether the user's own hook runs the gate, or a renamed copy of our script.
func (f *hookFolder) byHand() bool {
	data, gates := f.now[f.slot()].data, f.gates()
	calls := func(name string) bool {
		return name != preCommit && bytes.Contains(data, []byte(name))
	}
	return !slices.Contains(gates, f.slot()) &&
		(runsGate(data) || slices.ContainsFunc(gates, calls))
}

// takeOut leaves the folder as it would be if the gate had never been there: the earlier hook gets
// the name that the gate has now. If the gate was overwritten, that hook stays aside.
func (f *hookFolder) takeOut() {
	gates := f.gates()
	for _, name := range gates {
		f.remove(name)
	}
	if f.restores() {
		f.remove(restoreHook)
	}
	kept, active := f.now[keptHook], f.now[preCommit]
	switch {
	case kept.data == nil:
	case active.data == nil:
		f.move(keptHook, preCommit)
	case bytes.Equal(kept.data, active.data),
		kept.manager() == active.manager() && kept.manager() != "":
		f.remove(keptHook) // it has been written afresh
	case len(gates) > 0:
		f.move(keptHook, gates[0])
	}
	if f.has(keptOldHook) && !f.has(oldHook) {
		f.move(keptOldHook, oldHook)
	}
}

// keepAdded moves the lines that were added to the end of a gate into the hook that has taken its
// name, or else into a new one.
func (f *hookFolder) keepAdded(name, lines string) {
	hook, mode := f.now[name].data, f.now[name].mode
	switch {
	case lines == "":
	case hook == nil:
		f.write(name, []byte("#!/bin/sh\n"+lines))
	case mode.IsRegular() && f.now[name].manager() == "" && isShellScript(hook):
		f.write(name, slices.Concat(bytes.TrimSuffix(hook, []byte("\n")), []byte("\n"+lines)))
	default: // they cannot go into that hook, so they are only kept
		f.write(name+".added", []byte(lines))
	}
}

func isShellScript(hook []byte) bool {
	first, _, _ := strings.Cut(unixText(hook), "\n")
	return plain.IsText(hook) && (!strings.HasPrefix(first, "#!") || strings.Contains(first, "sh"))
}

// putIn adds the gate to a folder that has none. It returns the new name, if any, of an earlier
// hook that no longer runs.
func (f *hookFolder) putIn(script gateScript) (spare string) {
	for n := 1; f.has(keptHook); n++ {
		if spare = keptHook + "." + strconv.Itoa(n); !f.has(spare) {
			f.move(keptHook, spare)
		}
	}
	slot := f.slot()
	if f.has(slot) {
		f.move(slot, keptHook)
	}
	if f.now[keptHook].manager() == "lefthook" {
		if f.has(oldHook) && !f.has(keptOldHook) { // or `lefthook install` would fail
			f.move(oldHook, keptOldHook)
		}
		if !f.has(restoreHook) {
			f.write(restoreHook, []byte(restoreScript))
		}
	}
	script.chain = f.chain()
	f.write(slot, script.bytes())
	return spare
}

// skipped returns the files on the way to the gate that are not executable, and so are skipped.
func (f *hookFolder) skipped() []string {
	paths := []string{f.stub}
	if f.stub == "" {
		paths = slices.Compact([]string{f.path(preCommit), f.path(f.slot())})
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.Mode()&0o100 != 0 || filepath.Separator != '/'
	})
}
