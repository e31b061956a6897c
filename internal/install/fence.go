package install

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"ratchet/internal/command"
	"ratchet/internal/fence"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
)

// This file puts a harness's commands under the fence. That takes a small script, and a setting
// that names it. The setting has a path on this machine, so it never goes in a file that git
// tracks.

// addFences plans the fence if it is asked for, and otherwise keeps one that is there up to date.
func (p *Plan) addFences() error {
	for _, h := range p.Targets {
		has := func(e entry) bool { return e.Fence && e.Harness == h.ID }
		if h.Wrapper.Probe == nil || !p.Fence && !slices.ContainsFunc(p.manifest.Entries, has) {
			continue
		}
		if err := fence.Available(); err != nil {
			p.Note = plain.Squeeze(p.Note + " There can be no fence here, as " + err.Error() +
				". Opaque commands are swept instead.")
			return nil
		}
		if err := p.addFence(h); err != nil {
			return err
		}
	}
	return nil
}

// forFence marks the entries that add makes as the fence's.
func (p *Plan) forFence(mark bool, add func() error) error {
	before := slices.Clone(p.manifest.Entries)
	err := add()
	for i, e := range p.manifest.Entries {
		same := func(o entry) bool { return o.File == e.File && o.Harness == e.Harness && o.Line == e.Line }
		if mark && !slices.ContainsFunc(before, same) {
			p.manifest.Entries[i].Fence = true
		}
	}
	return err
}

func (p *Plan) addFence(h *harness.Facts) error {
	err := p.remove(func(e entry) bool { return e.Fence && e.Harness == h.ID })
	if err != nil {
		return err
	}
	script, theirs := p.place.wrapperPath(h), ""
	file, err := p.wrapperFile(h)
	if file != "" {
		var s *Step
		if s, err = p.step(file); err == nil {
			theirs = p.theirWrapper(h, s.data)
			err = p.setWrapper(h, s, script)
		}
		if err == nil && !p.User {
			err = p.forFence(true, func() error { return p.exclude(h.ID, file) })
		}
	} else if err == nil {
		p.Starts = append(p.Starts, Start{h.Title, startLine(h, script)})
	}
	if err != nil {
		return err
	}
	s, err := p.step(p.place.rel(script))
	if err != nil {
		return err
	}
	program, err := hookPath()
	if err != nil {
		return err
	}
	s.runnable = true
	p.record(s, entry{Harness: h.ID, Fence: true, Whole: true}, wrapperText(h, program, theirs))
	return nil
}

// A Start is how to start a harness whose commands no file can put under the fence.
type Start struct {
	Harness string `json:"harness"`
	Line    string `json:"line"`
}

func startLine(h *harness.Facts, script string) string {
	paths := strings.NewReplacer("WRAPPER", plain.Word(script), "FOLDER", plain.Word(filepath.Dir(script)))
	return paths.Replace(h.Wrapper.Start)
}

// wrapperPath returns where a harness's script goes. Some go by its name to tell which shell it is.
func (p place) wrapperPath(h *harness.Facts) string {
	name := "bash"
	if h.Wrapper.Sourced || h.Wrapper.Prefix {
		name = "fence.sh"
	} else if h.Shell == harness.ShellVar && strings.Contains(os.Getenv("SHELL"), "zsh") {
		name = "zsh"
	}
	return filepath.Join(filepath.Dir(p.manifest), layout.Wrappers, h.ID, name)
}

func wrapperText(h *harness.Facts, program, theirs string) []byte {
	const about = "# Written by ratchet (version 1). It runs an agent's commands under the fence.\n"
	start := "exec " + plain.Word(program) + " shell " + h.ID
	if h.Wrapper.Sourced {
		return []byte(about + `if [ -n "${BASH_EXECUTION_STRING+set}" ]; then` + "\n\tunset BASH_ENV\n\t" +
			start + ` "$BASH" "$BASH_SOURCE" -c "$BASH_EXECUTION_STRING" "$0" "$@"` + "\nfi\n")
	}
	// With no shell in between, a command starts a millisecond sooner. But that line has no
	// quoting.
	direct := strings.TrimSpace("#!" + program + " shell " + h.ID + " " + theirs)
	if len(direct) < 250 && plain.Word(program) == program && plain.Line(theirs) == theirs {
		return []byte(direct + "\n" + about)
	}
	return []byte("#!/bin/sh\n" + about + start + " " + plain.Word(theirs) + ` "$0" "$@"` + "\n")
}

// wrapperFile returns the file for the setting, or "" if it must be given as the harness starts.
func (p *Plan) wrapperFile(h *harness.Facts) (string, error) {
	w := &h.Wrapper
	if w.Files == nil {
		return "", nil
	}
	names := w.Files
	if p.User {
		names = []string{inHome(h, w.UserFile)}
		if len(w.Files) > 1 {
			names = append(names, names[0]+"c")
		}
	}
	file := names[max(slices.IndexFunc(names, func(name string) bool { return files.Exists(p.place.abs(name)) }), 0)]
	s, err := p.step(file)
	if err != nil {
		return "", err
	}
	var tracked []string
	if !p.User {
		if tracked, err = p.place.repo.Names("ls-files", "-z", "--", file); err != nil {
			return "", err
		}
	}
	switch {
	case w.Table != "" && (len(tracked) > 0 || toml.Unmarshal(plain.TrimBOM(addTable(w, s.data, "")), new(map[string]any)) != nil):
		return "", nil // such a table is there already
	case len(tracked) > 0:
		return "", fmt.Errorf("git tracks %s, so the fence's path on this machine does not belong in "+
			"it; add --user", file)
	}
	return file, nil
}

// theirWrapper returns the program that the setting names so far, in a file or in one that it
// outranks.
func (p *Plan) theirWrapper(h *harness.Facts, data []byte) string {
	sources := [][]byte{data}
	if !p.User {
		for _, path := range []string{p.place.abs(h.Shared), inHome(h, h.Wrapper.UserFile)} {
			data, _ := files.ReadSmall(path, maxSettings) // a missing file sets nothing
			sources = append(sources, data)
		}
	}
	for _, data := range sources {
		if value := wrapperIn(h, data); value != "" && !isOurWrapper(h, value) {
			return value
		}
	}
	return ""
}

// wrapperIn returns the program that a harness's settings name, or "".
func wrapperIn(h *harness.Facts, data []byte) (value string) {
	if h.Wrapper.Table != "" {
		_, rest, _ := bytes.Cut(data, []byte("BASH_ENV = "))
		data, _, _ = bytes.Cut(rest, []byte("\n"))
	} else {
		data = harness.Lookup(h.Uncomment(data), strings.Split(h.Wrapper.Key, ".")...)
	}
	_ = jsonx.Skim(data, &value) // anything else names none
	return value
}

func isOurWrapper(h *harness.Facts, path string) bool {
	return strings.HasSuffix(filepath.ToSlash(filepath.Dir(path)), "/"+command.Program+"/"+layout.Wrappers+"/"+h.ID)
}

func jsonText(s string) string { return strings.TrimSpace(string(jsonx.EncodeLine(s))) }

func addTable(w *harness.Wrapper, data []byte, script string) []byte {
	return addLine(data, strings.TrimSpace(fmt.Sprintf(w.Table, jsonText(script))))
}

func (p *Plan) setWrapper(h *harness.Facts, s *Step, script string) error {
	e, w := entry{Harness: h.ID, Fence: true, Wrapper: script}, &h.Wrapper
	if w.Table != "" {
		p.record(s, e, addTable(w, s.data, script))
		return nil
	}
	doc, err := parse(h, s.data)
	if err != nil {
		return unusable(s.File, err)
	}
	object, key, nested := strings.Cut(w.Key, ".")
	switch own, parent := doc.get(w.Key), doc.get(object); {
	case own.Exists():
		if !isOurWrapper(h, own.Str) {
			e.Shell = own.Raw
		}
		doc.text = doc.text[:own.Index] + jsonText(script) + doc.text[own.Index+len(own.Raw):]
	case !nested:
		doc.add("", w.Key, []byte(jsonText(script)))
	case parent.Exists() && !parent.IsObject():
		return unusable(s.File, fmt.Errorf("%q must be a JSON object", object))
	default:
		if !parent.Exists() {
			doc.add("", object, []byte("{}"))
		}
		doc.add(object, key, []byte(jsonText(script)))
	}
	p.record(s, e, doc.bytes())
	return nil
}

// unsetWrapper takes the setting out of a file that has changed since, unless it is no longer ours.
func unsetWrapper(e entry, s *Step) error {
	h := harness.Get(e.Harness)
	w := &h.Wrapper
	if wrapperIn(h, s.data) != e.Wrapper {
		return nil
	} else if w.Table != "" { // the table stays, since it may have gained keys
		for _, line := range strings.Split(strings.TrimSpace(string(addTable(w, nil, e.Wrapper))), "\n")[1:] {
			s.data = removeLine(s.data, line)
		}
		return nil
	}
	doc, err := parse(h, s.data)
	if err != nil {
		return unusable(e.File, err)
	}
	if own := doc.get(w.Key); e.Shell != "" {
		doc.text = doc.text[:own.Index] + e.Shell + doc.text[own.Index+len(own.Raw):]
	} else {
		object, _, _ := strings.Cut(w.Key, ".")
		doc.delete(w.Key)
		doc.prune(object, e.Before)
	}
	if s.data, s.gone = doc.bytes(), e.Created && strings.Trim(doc.text, "{}"+blank) == ""; s.gone {
		s.data = nil
	}
	return nil
}
