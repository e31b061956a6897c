package install

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"

	"github.com/tidwall/gjson"

	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/plain"
)

// This file reads the settings that an administrator manages for the whole machine.

const askAdmin = "ask your administrator to "

// managedSources returns a harness's managed settings, as JSON, and those that it could not read.
func managedSources(h *harness.Facts) (all []source, unreadable []string) {
	for _, path := range h.Managed().Files(runtime.GOOS, os.Getenv) {
		data, err := files.ReadSmall(path, maxSettings)
		if errors.Is(err, fs.ErrNotExist) || err == nil && plain.Squeeze(unixText(data)) == "" {
			continue
		}
		if config := readConfig(h, path); config.IsObject() {
			all = append(all, source{path: path, file: path, data: []byte(config.Raw),
				ofUser: true, managed: true})
		} else {
			unreadable = append(unreadable, path)
		}
	}
	return all, unreadable
}

func isManaged(s source) bool { return s.managed }

// checkManaged reports the managed settings that turn off our hook, which is in the sources own.
func (d *doctor) checkManaged(h *harness.Facts, own []source) {
	all, unreadable := managedSources(h)
	for _, path := range unreadable {
		d.add(Warn, path+" cannot be read, and may turn hooks off", askAdmin+"check that file")
	}
	report := func(settings []harness.Setting, effect, fix string) {
		for _, s := range settings {
			file, value := "", ""
			for _, src := range all {
				if v := gjson.GetBytes(src.data, s.Key); v.Exists() {
					file, value = src.file, v.Raw
				}
			}
			if s.Holds(value) {
				d.add(Fail, file+" sets "+s.Key+", so "+h.Title+effect, askAdmin+fix)
			}
		}
	}
	report(h.Managed().Off, " skips the hook", "take that out")
	if !slices.ContainsFunc(own, isManaged) {
		report(h.Managed().Only, " runs only managed hooks", "add ratchet's hooks to that file")
	}
}
